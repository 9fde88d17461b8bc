from itertools import product

import checks
import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import permutation_importance as compute_reference_importance

from explainer.lessons.importance.lesson import ImportanceLesson
from explainer.training import permutation_importance
from explainer.training.random_forest import fit_forest
from explainer.training.tree_params import TreeParams
from explainer.trees.packed_ensemble import PackedEnsemble


def fit_reference_forest(importances):
    tree_params = TreeParams(max_features="sqrt" if importances.samples_features else None)
    return fit_forest(importances.train.training_data, tree_params, importances.tree_count, 0).ensemble


def predict_permuted(forest, X, features, permutation):
    permuted = X.copy()
    permuted[:, features] = X[permutation][:, features]
    return forest.compute_margin(permuted)


def test_impurity_importances_match_published_values():
    training_data = ImportanceLesson().dataset.training_data
    forest = fit_forest(training_data, TreeParams(max_features="sqrt"), 300, 42).ensemble
    actual = permutation_importance.compute_impurity_importances(forest.trees, [[0], [1], [2]], 3)
    assert actual.mean(axis=0) == pytest.approx([0.5739, 0.0035, 0.4225], abs=5e-5)


def test_both_measures_match_scikit_learn():
    importances = ImportanceLesson(n_estimators=20, n_repeats=4).importances
    reference = RandomForestClassifier(20, random_state=0).fit(importances.train.X, importances.train.y)
    order = [features[0] for features in importances.column_features]
    expected = compute_reference_importance(
        reference, importances.test.X, importances.test.y, scoring="roc_auc", n_repeats=4, random_state=0
    )
    assert importances.impurity_importances == pytest.approx(reference.feature_importances_[order])
    assert importances.losses == pytest.approx(expected.importances[order])


def test_uncorrelated_columns_are_not_permuted_as_pair():
    importances = ImportanceLesson(n_estimators=5, n_repeats=2).importances
    assert importances.pair is None
    assert len(importances.permuted_scores) == 3


def test_row_formula_shows_predictions_before_and_after_permutation():
    lesson = ImportanceLesson(n_estimators=20, n_repeats=3)
    importances = lesson.importances
    X = importances.test.X
    forest = fit_reference_forest(importances)
    before = forest.compute_margin(X)[:, 1]
    after = predict_permuted(forest, X, importances.column_features[0], importances.permutations[-1])[:, 1]
    step = next(step for step in lesson.run_lesson().steps if step.phase == "repeat")
    for row in step.scene["source"]["picks"].columns["row"]:
        assert step.row_formula[row].endswith(f"{before[row]:.2f} before the shuffle, {after[row]:.2f} after")


def test_feature_group_is_permuted_together_in_small_chunks(monkeypatch):
    importances = ImportanceLesson("penguins", n_estimators=5, n_repeats=3).importances
    forest = fit_reference_forest(importances)
    test = importances.test
    features = [0, 1, 4]
    expected = [predict_permuted(forest, test.X, features, order) for order in importances.permutations]
    monkeypatch.setattr(permutation_importance, "MAX_CELL_COUNT", 2 * len(test) * test.task.class_count)
    _, actual = permutation_importance.compute_permuted_predictions(
        [forest], test.X, [features], importances.permutations
    )
    assert np.array_equal(actual[0], expected)


@pytest.mark.parametrize("is_efficient", [True, False])
@pytest.mark.parametrize("class_count", [0, 7])
def test_permuted_predictions_equal_predictions_on_permuted_table(class_count, is_efficient, monkeypatch):
    monkeypatch.setattr(PackedEnsemble, "is_efficient", is_efficient)
    frame = checks.create_long_name_table(400, class_count)
    importances = ImportanceLesson(frame, checks.LONG_TARGET_NAME, n_estimators=9).importances
    X = importances.test.X
    forest = fit_reference_forest(importances)
    assert np.isnan(X).any()
    assert any(tree.subset.any() for tree in forest.trees)
    groups = [[feature] for feature in range(X.shape[1])] + [[0, 1]]
    permutations = permutation_importance.draw_permutations(len(X), 17, 0)
    _, predictions = permutation_importance.compute_permuted_predictions([forest], X, groups, permutations)
    for (group, order), actual in zip(
        product(groups, permutations), np.concatenate(predictions), strict=True
    ):
        assert np.array_equal(actual, predict_permuted(forest, X, group, order))
