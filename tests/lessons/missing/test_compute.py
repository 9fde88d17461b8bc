import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from explainer.datasets import registry
from explainer.datasets.dataset import select_single_feature
from explainer.lessons.missing.category_compute import fit_category_splits
from explainer.lessons.missing.compute import LEFT, RIGHT, search_directions
from explainer.lessons.missing.encoding_compute import CATEGORY_ENCODINGS, MISSING_VALUE_ENCODINGS
from explainer.lessons.missing.lesson import MissingLesson
from explainer.training.tree_params import TreeParams


def compute_reference_gain(x, y):
    stump = DecisionTreeClassifier(max_depth=1).fit(x[:, None], y).tree_
    return stump.impurity[0] - stump.impurity[1:] @ stump.n_node_samples[1:] / len(y)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("encodings", [MISSING_VALUE_ENCODINGS, CATEGORY_ENCODINGS])
def test_original_encoding_leads_at_depth_two_for_every_seed(encodings, seed):
    assert MissingLesson(data_seed=seed).compare_encodings(encodings).leads[1] > 0.04


def test_gain_of_each_side_equals_gain_with_extreme_imputed_value():
    data = select_single_feature(MissingLesson().dataset, 0)
    for search in search_directions(data, TreeParams("gini")):
        x = data.X[search.row_mask, 0]
        y = data.y[search.row_mask]
        expected_left = compute_reference_gain(np.nan_to_num(x, nan=-1e6), y)
        expected_right = compute_reference_gain(np.nan_to_num(x, nan=1e6), y)
        assert search.best_scan.gain == pytest.approx(max(expected_left, expected_right))
        assert search.scans_by_side[RIGHT].gain == pytest.approx(expected_right)
        # The split that isolates the missing values is a candidate only on the right.
        assert search.scans_by_side[LEFT].gain <= expected_left + 1e-12


def test_imputation_uses_median_of_training_rows():
    lesson = MissingLesson(registry.load_frame("gaps").drop(columns="trade"), "loan")
    train = lesson.holdout.train
    test = lesson.holdout.test
    median = np.nanmedian(train.X)
    reference = DecisionTreeClassifier(max_depth=2).fit(np.nan_to_num(train.X, nan=median), train.y)
    expected = roc_auc_score(test.y, reference.predict_proba(np.nan_to_num(test.X, nan=median))[:, 1])
    actual = lesson.compare_encodings(MISSING_VALUE_ENCODINGS).alternative.test_scores[1]
    assert actual == pytest.approx(expected)


def test_one_hot_splits_separate_exactly_native_subset():
    splits = fit_category_splits(MissingLesson().dataset, 1, TreeParams("gini"))
    categories = {splits.feature.levels[code] for code in splits.split_categories}
    assert categories == {"builder", "farmer", "painter", "welder"}
    assert splits.one_hot_gains[:-1].sum() < splits.scan.gain <= splits.one_hot_gains.sum()
