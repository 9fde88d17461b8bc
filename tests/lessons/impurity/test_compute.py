import numpy as np
import pytest
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score
from sklearn.tree import DecisionTreeClassifier

from explainer import datasets
from explainer.datasets import registry
from explainer.lessons.impurity.agreement_compute import CandidateGains, run_agreement_trials
from explainer.lessons.impurity.compute import compare_splits, draw_balanced_sample

DATASET_NAMES = ["churn", "penguins", "gaps"]


def draw_sample(name, rows_per_class=6):
    return draw_balanced_sample(datasets.load_dataset(name), rows_per_class, np.random.default_rng(1))


def test_id_has_highest_gain_but_loses_by_gain_ratio_and_with_two_branches():
    splits = compare_splits(draw_sample("churn"))
    assert splits.id_split.gain > splits.feature_splits[0].gain
    assert [split.column for split in splits.best_c45_splits] == ["tenure_months"]
    assert splits.id_split.column not in [split.column for split in splits.best_cart_splits]


@pytest.mark.parametrize(("positive_count", "expected"), [(0, 0), (1, 0.375), (2, 0.5), (4, 0)])
def test_gini_of_four_rows_matches_published_value(positive_count, expected):
    node = draw_sample("churn", rows_per_class=4).create_node("gini", positive_count)
    assert node.impurity == pytest.approx(expected)


@pytest.mark.parametrize("name", DATASET_NAMES)
def test_c45_scores_match_scikit_learn_and_scipy(name):
    sample = draw_sample(name)
    frame = registry.load_frame(name).iloc[sample.row_indices]
    for split in compare_splits(sample).c45_splits:
        is_categorical = split.branch_count > 2 and split.column in frame
        values = frame[split.column] if is_categorical else split.branch_indices
        expected_gain = mutual_info_score(values, sample.y) / np.log(2)
        _, branch_sizes = np.unique(values, return_counts=True)
        assert split.gain == pytest.approx(expected_gain)
        assert split.gain_ratio == pytest.approx(expected_gain / entropy(branch_sizes, base=2))


@pytest.mark.parametrize("name", DATASET_NAMES)
def test_cart_gains_match_scikit_learn_stump(name):
    sample = draw_sample(name)
    frame = registry.load_frame(name)
    for column, split in compare_splits(sample).binary_split_by_column.items():
        X = sample.dataset.X[:, [feature.column == column for feature in sample.dataset.features]]
        if column in frame and frame[column].dtype.kind not in "iuf":
            # The best subset of categories is a threshold on their mean target.
            X = np.array([[sample.y[X[:, 0] == code].mean()] for code in X[:, 0]])
        stump = DecisionTreeClassifier(criterion="entropy", max_depth=1).fit(X, sample.y)
        assert split.gain == pytest.approx(mutual_info_score(stump.apply(X), sample.y) / np.log(2))


@pytest.mark.parametrize(("gini_gains", "expected"), [([0.2, 0.1], False), ([0.2, 0.2], True)])
def test_criteria_agree_only_if_one_split_is_best_by_both(gini_gains, expected):
    assert CandidateGains(np.array(gini_gains), np.array([0.3, 0.4])).criteria_agree is expected


def test_criteria_agree_in_most_trials():
    trials = run_agreement_trials(datasets.load_dataset("churn"), np.random.default_rng(1))
    assert trials.agreements.mean() > 0.75
