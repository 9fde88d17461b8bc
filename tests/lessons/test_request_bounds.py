"""Batched forests equal whole ones, and costly settings sample the table."""

import weakref

import numpy as np
import pytest

from explainer import datasets
from explainer.lessons.common.newton.evaluation import DEFAULT_PARAMS
from explainer.lessons.extrapolation.step_function import StepFunction
from explainer.lessons.fit_budget import FitBudget
from explainer.lessons.registry import get_lessons
from explainer.player.serialization import serialize_timeline
from explainer.training import forest_batches
from explainer.training.forest_batches import ForestBatches, estimate_tree_bytes
from explainer.training.random_forest import fit_forest
from explainer.training.seeds import draw_seeds
from explainer.training.tree_params import TreeParams


def set_batch_size(monkeypatch, tree_count):
    monkeypatch.setattr(forest_batches, "estimate_tree_bytes", lambda *_: 1)
    monkeypatch.setattr(forest_batches, "MAX_BATCH_BYTES", tree_count)


def test_batches_hold_the_trees_of_the_whole_forest(monkeypatch):
    data = datasets.load_dataset("diabetes")
    set_batch_size(monkeypatch, 4)
    batches = [batch.ensemble.trees for batch in ForestBatches(data.training_data, TreeParams(), 10, 0)]
    expected = fit_forest(data.training_data, TreeParams(), 10, 0).ensemble.trees
    assert list(map(len, batches)) == [4, 4, 2]
    assert np.array_equal(
        [tree.predict(data.X) for trees in batches for tree in trees],
        [tree.predict(data.X) for tree in expected],
    )


def test_earlier_batches_are_freed(monkeypatch):
    data = datasets.load_dataset("diabetes")
    set_batch_size(monkeypatch, 4)
    batches = ForestBatches(data.training_data, TreeParams(), 10, 0)
    references = [weakref.ref(batch) for batch in batches]
    assert [reference() is None for reference in references] == [True, True, False]


def test_single_batch_is_fitted_once():
    batches = ForestBatches(datasets.load_dataset("iris").training_data, TreeParams(), 10, 0)
    assert next(iter(batches)) is next(iter(batches))


@pytest.mark.parametrize("limits", [TreeParams(), TreeParams(max_depth=4), TreeParams(min_samples_leaf=20)])
def test_tree_size_estimate_covers_the_mean_tree(limits):
    data = datasets.load_dataset("sine", size=2_000)
    trees = fit_forest(data.training_data, limits, 20, 0).ensemble.trees
    mean_bytes = np.mean([tree.nodes.nbytes + tree.value.nbytes for tree in trees])
    assert 0.7 < mean_bytes / estimate_tree_bytes(len(data), 0, limits) < 1.01


@pytest.mark.parametrize(
    ("key", "data"),
    [
        ("forest", "diabetes"),
        ("learning-rate", "diabetes"),
        ("importance", "penguins"),
        ("importance", "diabetes"),
        ("extrapolation", "sine"),
    ],
)
def test_timeline_does_not_depend_on_batch_size(key, data, monkeypatch):
    expected = serialize_timeline(get_lessons()[key](data, n_estimators=12).run_lesson())
    lesson = get_lessons()[key](data, n_estimators=12)
    set_batch_size(monkeypatch, 4)
    assert serialize_timeline(lesson.run_lesson()) == expected


def test_step_function_equals_forest_on_and_beside_every_threshold():
    forest = fit_forest(datasets.load_dataset("sine").training_data, TreeParams(), 9, 0).ensemble
    function = StepFunction.from_tree_batches([forest.trees[:4], forest.trees[4:]])
    thresholds = function.thresholds.astype(np.float32)
    neighbours = [np.nextafter(thresholds, limit) for limit in (-np.inf, np.inf)]
    x = np.concatenate([function.thresholds, *neighbours, [-100, 100]])
    assert np.array_equal(function.predict(x), forest.predict(x[:, None]))
    assert function.split_count == sum(len(tree.split_nodes) for tree in forest.trees)


def test_step_function_of_trees_without_splits_is_constant():
    forest = fit_forest(
        datasets.load_dataset("sine").training_data, TreeParams(min_samples_leaf=300), 3, 0
    ).ensemble
    x = np.array([-1.0, 9.0])
    assert StepFunction.from_tree_batches([forest.trees]).predict(x) == pytest.approx(
        forest.predict(x[:, None])
    )


def test_largest_extrapolation_request_keeps_one_value_per_interval():
    lesson = get_lessons()["extrapolation"]("line", n_samples=50_000, n_estimators=300)
    data = lesson.feature_dataset
    forest = lesson.fit_models(data).forest
    bags = [np.random.RandomState(seed).randint(0, len(data), len(data)) for seed in draw_seeds(0, 300)]
    assert data.source.startswith("30,000 sampled of the 50,000 rows")
    assert forest.tree_count == 300
    # Without noise, each distinct row of a bag has its own leaf, and the last leaf holds the largest y.
    assert forest.split_count == sum(np.count_nonzero(np.bincount(bag)) - 1 for bag in bags)
    assert forest.predict(np.array([15.0])) == pytest.approx(np.mean([data.y[bag].max() for bag in bags]))
    assert forest.thresholds.nbytes + forest.values.nbytes < 8 * 2**20


@pytest.mark.parametrize(
    ("row_count", "expected"), [(1_234, 1_234), (1_250, 1_250), (1_251, 1_200), (50_000, 1_200)]
)
def test_max_row_count_is_the_largest_within_budget(row_count, expected):
    dataset = datasets.load_dataset("sine", size=row_count)
    assert FitBudget().choose_row_count(dataset, lambda size: size / 1_250) == expected


@pytest.mark.parametrize(
    ("key", "data", "target", "settings", "expected"),
    [
        ("bootstrap", "sine", None, {}, 50_000),
        ("bootstrap", "sine", None, {"n_estimators": 100}, 7_300),
        ("bootstrap", "sine", None, {"n_estimators": 100, "max_depth": 8}, 50_000),
        ("boosting", "sine", None, {"n_estimators": 300, "max_depth": 8}, 50_000),
        ("boosting", "churn", "payment_method", {}, 50_000),
        ("boosting", "churn", "payment_method", {"n_estimators": 300, "max_depth": 8}, 16_600),
        ("importance", "noise", None, {}, 20_000),
        ("importance", "noise", None, {"n_estimators": 500}, 12_000),
        ("xgboost", "churn", "payment_method", {}, 5_000),
        ("xgboost", "churn", "payment_method", {"n_estimators": 1_000, "max_depth": 8}, 1_500),
        ("xgboost", "churn", "payment_method", {"n_estimators": 1_000, "max_depth": 6}, 3_700),
        ("invariance", "hills", None, {"max_depth": 12}, 50_000),
        ("invariance", "hills", None, {"max_depth": None}, 20_000),
        ("instability", "churn", None, {}, 50_000),
        ("instability", "gaps", "trade", {}, 25_000),
    ],
)
def test_sample_size_follows_the_settings(key, data, target, settings, expected):
    assert len(get_lessons()[key](data, target, n_samples=50_000, **settings).dataset) == expected


@pytest.mark.parametrize(
    ("key", "budget_name"),
    [
        ("bootstrap", "bootstrap.lesson.MAX_FOREST_BYTES"),
        ("boosting", "boosting.lesson.MAX_FIT_COST"),
        ("xgboost", "xgboost.lesson.MAX_FIT_COST"),
    ],
)
def test_sample_forced_by_budget_is_stated(key, budget_name, monkeypatch):
    monkeypatch.setattr(f"explainer.lessons.{budget_name}", 1)
    timeline = get_lessons()[key]("sine", n_estimators=2).run_lesson()
    assert "100 sampled of the 300 rows" in timeline.attribution


def test_invariance_states_its_sample(monkeypatch):
    monkeypatch.setattr("explainer.lessons.invariance.lesson.MAX_LEAF_COUNT", 200)
    assert (
        "200 sampled of the 400 rows"
        in get_lessons()["invariance"]("hills", max_depth=None).run_lesson().attribution
    )


def test_leaf_means_of_a_large_boosted_tree_are_one_mark():
    lesson = get_lessons()["boosting"]("diabetes", n_estimators=1, max_depth=8)
    marks = next(step for step in lesson.run_lesson().steps if step.phase == "fit").scene["residuals"]
    leaf_count = len(marks["leaves"].columns["first_leaf"])
    assert [name for name in marks if name.startswith("mean")] == ["means 1"]
    assert len(marks["means 1"].columns["y"]) == leaf_count > 64


def test_xgboost_does_not_reuse_fits_of_another_sample_size():
    full = get_lessons()["xgboost"]("churn", "payment_method", n_samples=5_000)
    sampled = full.with_settings(n_estimators=1_000, max_depth=8)
    parameters = DEFAULT_PARAMS._replace(n_estimators=1)
    full.evaluator.evaluate_model(parameters)
    predictions = sampled.evaluator.evaluate_model(parameters).test_predictions
    assert len(predictions) == len(sampled.holdout.test) < len(full.holdout.test)
