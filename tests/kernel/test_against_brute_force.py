import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from training_cases import assert_leaf_row_counts_match, make_training_data, numeric_cases

from explainer.training.decision_tree import fit_tree, list_candidates_by_feature
from explainer.training.tree_params import TreeParams
from explainer.trees import StopReason

TASKS = [("squared_error", 0), ("gini", 2), ("gini", 4), ("entropy", 2), ("entropy", 3)]


@given(numeric_cases(TASKS), st.integers(1, 5), st.integers(1, 3), st.sampled_from([None, 100]))
def test_every_node_selects_the_best_split(case, max_depth, min_samples_leaf, max_leaf_nodes):
    X, y, weight, criterion, _ = case
    params = TreeParams(
        criterion, max_depth, min_samples_leaf=min_samples_leaf, max_leaf_nodes=max_leaf_nodes
    )
    tree = fit_tree(case.to_training_data(), params, 0)
    oracle.assert_splits_are_optimal(tree, X, y, weight, criterion, min_samples_leaf, max_depth)
    assert np.array_equal(tree.left[tree.split_nodes], tree.split_nodes + 1)  # preorder
    assert_leaf_row_counts_match(tree, X, weight)


@given(numeric_cases(TASKS), st.integers(1, 3))
def test_candidates_include_every_valid_split(case, min_samples_leaf):
    X, y, weight, criterion, _ = case
    row_mask = (np.arange(len(y)) % 5 < 4) & (weight > 0)
    params = TreeParams(criterion, min_samples_leaf=min_samples_leaf)
    by_feature = list_candidates_by_feature(case.to_training_data(), params, row_mask)
    for x, candidates in zip(X[row_mask].T, by_feature, strict=True):
        splits = oracle.list_threshold_splits(x, min_samples_leaf)
        assert candidates["threshold"].tolist() == [threshold for threshold, _ in splits]
        gains = [
            float(oracle.compute_gain(y[row_mask], weight[row_mask], mask, criterion)) for _, mask in splits
        ]
        np.testing.assert_allclose(candidates["gain"], gains, atol=1e-11)


def test_large_target_offset_does_not_change_the_splits():
    X, y = oracle.generate_dataset(1, 200)
    expected = fit_tree(make_training_data(X, y), TreeParams(max_depth=3), 0)
    actual = fit_tree(make_training_data(X, y + 1.7e9), TreeParams(max_depth=3), 0)
    assert np.array_equal(actual.apply(X), expected.apply(X))
    np.testing.assert_allclose(actual.gain, expected.gain, rtol=1e-5)


def test_values_closer_than_the_feature_threshold_are_not_split():
    X = np.tile([0.0, 5e-8, -0.0], 20)[:, None]
    tree = fit_tree(make_training_data(X, X[:, 0] > 0, 2), TreeParams(), 0)
    assert tree.stop_reason.tolist() == [StopReason.NO_VALID_SPLIT]


@pytest.mark.parametrize(
    ("params", "reason"),
    [
        (TreeParams(), StopReason.PURE),
        (TreeParams(max_depth=1), StopReason.MAX_DEPTH),
        (TreeParams(min_samples_split=99), StopReason.MIN_SAMPLES_SPLIT),
        (TreeParams(min_samples_leaf=30), StopReason.MIN_SAMPLES_LEAF),
        (TreeParams(min_weight_fraction_leaf=0.5), StopReason.MIN_WEIGHT_LEAF),
        (TreeParams(max_leaf_nodes=3), StopReason.MAX_LEAF_NODES),
    ],
)
def test_leaves_record_their_stop_reason(params, reason):
    tree = fit_tree(make_training_data(*oracle.generate_dataset(0, 60)), params, 0)
    assert set(tree.stop_reason[tree.leaves]) == {reason}
