import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from training_cases import (
    DISCRETE_FEATURES,
    assert_leaf_row_counts_match,
    categorical_cases,
    make_training_data,
)

from explainer._kernel.tree_training import FeatureIndex
from explainer.training.decision_tree import find_split_candidates, fit_tree
from explainer.training.tree_params import TreeParams

# Each task is (criterion, n_classes, n_outputs).
MEDIAN_AND_POISSON_TASKS = [
    (name, 0, n_outputs) for name in ("absolute_error", "poisson") for n_outputs in (1, 2)
]
MULTI_OUTPUT_TASKS = [("squared_error", 0, 2), ("gini", 3, 2), ("entropy", 2, 2)]
SUBSET_TASKS = [
    ("squared_error", 0, 1),
    ("gini", 2, 1),
    ("entropy", 2, 1),
    ("gini", 4, 1),
    ("squared_error", 0, 2),
]


@given(categorical_cases(MEDIAN_AND_POISSON_TASKS + MULTI_OUTPUT_TASKS), st.integers(1, 3))
def test_vector_and_median_targets_select_the_best_split(case, min_samples_leaf):
    X, y, weight, criterion, _ = case
    tree = fit_tree(case.to_training_data(), TreeParams(criterion, 3, min_samples_leaf=min_samples_leaf), 0)
    oracle.assert_splits_are_optimal(tree, X, y, weight, criterion, min_samples_leaf, max_depth=3)


@given(categorical_cases(SUBSET_TASKS))
def test_categorical_split_is_the_best_of_all_subsets(case):
    X, y, weight, criterion, _ = case
    tree = fit_tree(case.to_training_data(DISCRETE_FEATURES), TreeParams(criterion, max_depth=3), 0)
    oracle.assert_splits_are_optimal(
        tree, X, y, weight, criterion, max_depth=3, categorical_features=DISCRETE_FEATURES
    )
    assert_leaf_row_counts_match(tree, X, weight)


@given(
    categorical_cases([*MEDIAN_AND_POISSON_TASKS, ("squared_error", 0, 1), ("gini", 4, 1), ("entropy", 2, 1)])
)
def test_categorical_candidate_thresholds_apply_to_ranks(case):
    X, y, weight, criterion, n_classes = case
    data = make_training_data(X[:, 3:4], y, n_classes, weight, categorical_features=[0])
    row_mask = weight > 0
    (candidates,), category_ranks = find_split_candidates(data, TreeParams(criterion), row_mask)
    stump = fit_tree(data, TreeParams(criterion, max_depth=1), 0)
    assert stump.gain[0] == pytest.approx(candidates["gain"].max(initial=0), abs=1e-12)
    for threshold, gain, missing_left in candidates.tolist():
        ranks = np.array(
            [code if np.isnan(code) else category_ranks[0][int(code)] for code in X[row_mask, 3]]
        )
        is_left = oracle.apply_threshold(ranks, threshold, missing_left)
        expected_gain = oracle.compute_gain(y[row_mask], weight[row_mask], is_left, criterion)
        assert gain == pytest.approx(float(expected_gain), abs=1e-10)


def test_many_categories_are_ordered_once_per_class():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 30, 900)
    y = np.where(codes % 3 == 1, 2, rng.integers(0, 2, 900))
    data = make_training_data(codes[:, None], y, 3, categorical_features=[0])
    stump = fit_tree(data, TreeParams(max_depth=1), 0)
    assert stump.get_left_categories(0).tolist() == [code % 3 == 1 for code in range(30)] + [False]
    assert stump.apply([[30], [-1], [1e9]]).tolist() == [2, 2, 2]


@pytest.mark.parametrize("codes", [[0, 0.5], [-1, 1], [0, 127]])
def test_invalid_category_codes_are_rejected(codes):
    with pytest.raises(ValueError, match="Feature 0 is categorical"):
        FeatureIndex(np.array([codes], np.float32).T, [0])


@given(categorical_cases([("gain_ratio", 2, 1), ("gain_ratio", 4, 1)]))
def test_gain_ratio_follows_c45(case):
    stump = fit_tree(case.to_training_data(), TreeParams(case.criterion, max_depth=1), 0)
    X, y, weight = (array[case.weight > 0] for array in (case.X, case.y, case.weight))
    masks_by_feature = [oracle.list_threshold_masks(x) for x in X.T]
    if len(stump) == 1:
        assert len(set(y)) == 1 or not any(masks_by_feature)
        return

    def compute_gain_and_ratio(is_left):
        gain = float(oracle.compute_gain(y, weight, is_left, "entropy"))
        return gain, gain / oracle.compute_impurity(is_left, weight, "entropy")

    def find_best_splits(masks):
        """Return the (gain, ratio) of each split that ties for the highest gain."""
        scores = np.array([compute_gain_and_ratio(mask) for mask in masks])
        return scores[scores[:, 0] > scores[:, 0].max() - 1e-12]

    best_by_feature = [find_best_splits(masks) for masks in masks_by_feature if masks]
    mean_gain = np.mean([best[0, 0] for best in best_by_feature])
    eligible_ratios = [best[:, 1].min() for best in best_by_feature if best[0, 0] > mean_gain - 1e-13]
    gain, ratio = compute_gain_and_ratio(oracle.apply_node_split(stump, 0, X))
    assert gain == pytest.approx(stump.gain[0])
    assert gain > mean_gain - 1e-9
    assert gain == pytest.approx(find_best_splits(masks_by_feature[stump.feature[0]])[:, 0].max())
    assert ratio > max(eligible_ratios) - 1e-9
