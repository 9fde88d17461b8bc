import gc
import weakref

import checks
import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics import mean_squared_error

import explainer
from explainer.datasets import Table, registry
from explainer.errors import UnsuitableTable
from explainer.lessons.forest import compute
from explainer.lessons.forest.compute import evaluate_forest
from explainer.lessons.forest.feature_compute import list_feature_samples
from explainer.lessons.forest.lesson import ForestLesson
from explainer.lessons.forest.plots import SCORES_PANE
from explainer.player.serialization import serialize_timeline
from explainer.plotting.axes import Axis, Box, Plot
from explainer.plotting.line_chart import LineChart, Series
from explainer.training.tree_params import TreeParams
from explainer.trees import Tree


@pytest.fixture(scope="module")
def churn_lesson():
    return explainer.lesson("forest")


@pytest.fixture(scope="module")
def churn_comparison(churn_lesson):
    return churn_lesson.definition.compare_models()


def list_titles(lesson, phase):
    return [step.title for step in lesson.steps if step.phase == phase]


def test_forest_outperforms_bagging_and_single_tree_on_churn(churn_lesson, churn_comparison):
    assert churn_comparison.bagging.final_score > churn_comparison.single_tree.test_score + 0.1
    assert churn_comparison.forest.final_score > churn_comparison.bagging.final_score
    assert "Bagging 300 trees beats one tree" in list_titles(churn_lesson, "bag")
    assert "A forest of 300 trees beats bagging" in list_titles(churn_lesson, "forest")


def test_feature_sampling_varies_root_features(churn_lesson, churn_comparison):
    bagging_count = churn_comparison.bagging.count_root_features().max()
    assert bagging_count > 0.8 * 300
    assert churn_comparison.forest.count_root_features().max() < 0.4 * 300
    assert f"{bagging_count} of 300 bagged trees open on one feature" in list_titles(churn_lesson, "bag")
    assert "The forest's first questions vary more" in list_titles(churn_lesson, "forest")


def test_leaf_size_of_five_improves_score_on_churn(churn_lesson, churn_comparison):
    results = churn_lesson.definition.evaluate_leaf_sizes(churn_comparison.forest)
    scores = {result.min_samples_leaf: result.test_score for result in results}
    assert scores[5] > scores[1]
    assert f"Leaves of 5: test AUC rises to {scores[5]:.3f}" in list_titles(churn_lesson, "tune")


def test_score_reaches_plateau_on_churn(churn_lesson, churn_comparison):
    plateau = churn_comparison.forest.find_plateau()
    assert plateau < 300
    assert f"The score levels off by {plateau} trees" in list_titles(churn_lesson, "tune")


def test_step_count_and_text_lengths_are_bounded(churn_lesson):
    assert 10 <= len(churn_lesson.steps) <= 40
    assert max(len(step.title) for step in churn_lesson.steps) <= 54
    assert max(len(step.caption) for step in churn_lesson.steps) <= 225


def test_sampling_every_feature_equals_bagging():
    lesson = explainer.lesson("forest", "iris", max_features=4, n_estimators=20)
    comparison = lesson.definition.compare_models()
    assert comparison.forest.final_score == comparison.bagging.final_score
    assert comparison.forest.error_correlations == pytest.approx(comparison.bagging.error_correlations)
    assert list_titles(lesson, "draw")[-1].startswith("The best feature was withheld from 0 of")
    assert list_titles(lesson, "forest")[-3:] == [
        "A forest of 20 trees ties with bagging",
        "The forest's first questions vary no more",
        "The forest's trees are no less alike",
    ]


def test_forest_with_larger_error_than_bagging_is_reported():
    lesson = explainer.lesson("forest", "hills", n_estimators=30, min_samples_leaf=20)
    comparison = lesson.definition.compare_models()
    assert comparison.forest.final_score > comparison.bagging.final_score
    assert comparison.bagging.final_score >= comparison.single_tree.test_score
    assert "A forest of 30 trees trails bagging" in list_titles(lesson, "forest")
    assert list_titles(lesson, "result") == ["Here many trees do no better than one"]


def test_each_split_uses_best_sampled_feature():
    forest = evaluate_forest(ForestLesson().holdout, TreeParams(max_features=3), [3], 0)
    samples = list_feature_samples(forest, 1, 10)
    assert len(samples) == 10
    for sample in samples:
        assert sample.split_feature in sample.sampled_features
        assert len(sample.sampled_features) <= 3
        assert sample.gains[sample.split_feature] == pytest.approx(
            sample.gains[sample.sampled_features].max()
        )


@pytest.mark.filterwarnings("ignore:Some inputs do not have OOB")
@pytest.mark.parametrize("n_estimators", [3, 30])
def test_scores_and_correlations_match_scikit_learn(n_estimators):
    comparison = ForestLesson("diabetes", n_estimators=n_estimators, min_samples_leaf=20).compare_models()
    train = comparison.train
    test = comparison.test
    reference = RandomForestRegressor(
        n_estimators, max_features="sqrt", min_samples_leaf=20, oob_score=True, random_state=0
    ).fit(train.X, train.y)
    is_out_of_bag = [~np.isin(np.arange(len(train)), bag) for bag in reference.estimators_samples_]
    has_vote = np.any(is_out_of_bag, axis=0)
    expected_oob_error = mean_squared_error(train.y[has_vote], reference.oob_prediction_[has_vote])
    correlations = np.corrcoef([tree.predict(test.X) - test.y for tree in reference.estimators_])

    forest = comparison.forest
    assert forest.final_score == pytest.approx(mean_squared_error(test.y, reference.predict(test.X)))
    assert forest.out_of_bag[n_estimators].score == pytest.approx(expected_oob_error)
    assert forest.out_of_bag[n_estimators].row_count == has_vote.sum()
    assert forest.error_correlations == pytest.approx(correlations[np.triu_indices(n_estimators, 1)])


@pytest.mark.parametrize("n_estimators", [2, 31, 500])
def test_formulas_and_labels_at_other_tree_counts(n_estimators):
    timeline = explainer.lesson("forest", "iris", n_estimators=n_estimators).timeline
    checks.assert_valid_numbers(timeline)
    checks.assert_legible(timeline)


@pytest.mark.parametrize(
    ("data", "settings", "reason"), [("sine", {}, "only one"), ("iris", {"min_samples_leaf": 99}, "no split")]
)
def test_single_feature_or_no_split_is_rejected(data, settings, reason):
    with pytest.raises(UnsuitableTable, match=reason):
        assert explainer.lesson("forest", data, **settings).steps


def test_leaf_sizes_are_compared_at_one_tree_count():
    lesson = explainer.lesson("forest", "diabetes", n_estimators=120)
    definition = lesson.definition
    for leaf_size in (1, 20):
        tree_params = TreeParams(max_features=definition.sampled_feature_count, min_samples_leaf=leaf_size)
        expected = evaluate_forest(definition.holdout, tree_params, [100], 0).final_score
        (title,) = (title for title in list_titles(lesson, "tune") if f"Leaves of {leaf_size}:" in title)
        assert title.endswith(f" {expected:.0f}")


def test_only_out_of_bag_rows_are_predicted(monkeypatch):
    holdout = ForestLesson().holdout
    row_counts = []
    original_apply = Tree.apply

    def record_apply(tree, X):
        row_counts.append(len(X))
        return original_apply(tree, X)

    monkeypatch.setattr(Tree, "apply", record_apply)
    forest = evaluate_forest(holdout, TreeParams(max_features=2), [3], 0, oob_score=True)
    training_row_count = sum(row_counts) - 3 * len(holdout.test)
    assert training_row_count == forest.out_of_bag[3].tree_counts.sum()
    assert training_row_count < 1.2 * len(holdout.train)


def test_leaf_size_results_are_cached_and_freed_with_the_dataset(monkeypatch):
    lesson = ForestLesson(Table.from_source(registry.load_frame("penguins")), "species", n_estimators=101)
    lesson.run_lesson()
    fitted_tree_counts = []
    original_batches = compute.ForestBatches

    def record_batches(data, tree_params, n_estimators, random_state):
        fitted_tree_counts.append(n_estimators)
        return original_batches(data, tree_params, n_estimators, random_state)

    monkeypatch.setattr(compute, "ForestBatches", record_batches)
    cached_timeline = lesson.with_settings(n_estimators=102).run_lesson()
    assert fitted_tree_counts == [102, 102]
    expected = ForestLesson(registry.load_frame("penguins"), "species", n_estimators=102).run_lesson()
    assert serialize_timeline(cached_timeline) == serialize_timeline(expected)

    for settings in ({"random_state": 1}, {"max_features": "1"}, {"categories": "one-hot"}):
        fitted_tree_counts.clear()
        lesson.with_settings(**settings).run_lesson()
        assert 100 in fitted_tree_counts

    dataset_reference = weakref.ref(lesson.full_dataset)
    del lesson, cached_timeline
    gc.collect()
    assert dataset_reference() is None


@pytest.mark.parametrize("score", [0.45, 0.5, 0.55])
def test_reference_label_does_not_overlap_series(score):
    box = Box.from_pane(SCORES_PANE)
    tree_counts = [1, 10, 100]
    x_axis = Axis.from_values_on_log_scale(tree_counts, box.x_range, "trees")
    plot = Plot(box, x_axis, Axis.from_values([0, score, 0.5], box.y_range, padding=0.15))
    chart = LineChart(plot, "AUC", tree_counts, [Series("forest", [0, score, score], 0)], {1: 0})
    ((_, left, top, right, bottom),) = checks.iter_label_boxes(chart.draw_reference_line(0.5, "one tree"))
    (line,) = (mark.columns for mark in chart.draw_series().values() if mark.layer == "curves")
    line_y = np.interp(np.linspace(left, right), line["x"], line["y"])
    assert not np.any((top < line_y) & (line_y < bottom))
