import re

import checks
import numpy as np
import pytest
import xgboost
from sklearn.metrics import roc_auc_score
from step_helpers import select_steps

import explainer
from explainer.lessons.common.newton.evaluation import ModelEvaluator
from explainer.lessons.xgboost import library_compute
from explainer.plotting.theme import HEADING_FONT_SIZE


@pytest.fixture(scope="module")
def default_lesson():
    return explainer.lesson("xgboost")


def list_titles(lesson, phase):
    """Omit the amount by which a score is better or worse."""
    return [re.sub(r"[\d.]+ (?=better|worse)", "", step.title) for step in select_steps(lesson, phase)]


def test_default_step_count(default_lesson):
    assert 10 <= len(default_lesson.steps) <= 40


def test_regularization_helps_on_churn(default_lesson):
    assert "reg_lambda 10 shrinks light leaves most" in list_titles(default_lesson, "limits")
    capacity, _, penalties = list_titles(default_lesson, "gap")
    assert capacity == "A new depth and rate: a narrower gap, better on test"
    assert penalties == "Penalties: a narrower gap, better on test"


def test_exact_search_agrees_with_library(default_lesson):
    exact, _, _ = list_titles(default_lesson, "library")
    assert exact == "With the exact search, real XGBoost agrees with ours"


def test_tuned_step_reports_score_of_library(default_lesson):
    holdout = default_lesson.definition.holdout
    model = xgboost.XGBClassifier(n_estimators=600, max_depth=3, learning_rate=0.03, n_jobs=1, random_state=0)
    model.set_params(subsample=0.8, colsample_bytree=0.8, reg_lambda=10, min_child_weight=10)
    probabilities = model.fit(holdout.train.X, holdout.train.y).predict_proba(holdout.test.X)[:, 1]
    expected_score = roc_auc_score(holdout.test.y, probabilities)
    _, _, tuned = list_titles(default_lesson, "library")
    assert tuned.startswith(f"Tuned, XGBoost scores {expected_score:.3f}")


def test_excessive_penalties_are_reported_as_worse():
    lesson = explainer.lesson("xgboost", reg_lambda=1000, min_child_weight=300)
    assert "Penalties: a narrower gap, worse on test" in list_titles(lesson, "gap")
    assert "min_child_weight 300 leaves a tree of 1 leaf" in list_titles(lesson, "limits")


def test_disabled_penalty_and_sampling_are_not_reported_to_regularize():
    lesson = explainer.lesson("xgboost", "sine", reg_lambda=0, subsample=1, colsample_bytree=1)
    assert "reg_lambda 0 lets light leaves grow" in list_titles(lesson, "limits")
    assert "Sampling: the same gap, the same on test" in list_titles(lesson, "gap")


def test_library_is_refitted_only_for_changed_params(monkeypatch):
    explainer.lesson("xgboost", "iris", n_estimators=5).definition.run_lesson()
    fitted_rates = []
    fit_library_model = library_compute.fit_library_model

    def record_fit(holdout, params, random_state):
        fitted_rates.append(params.learning_rate)
        return fit_library_model(holdout, params, random_state)

    monkeypatch.setattr(library_compute, "fit_library_model", record_fit)
    explainer.lesson("xgboost", "iris", n_estimators=5, learning_rate=0.23).definition.run_lesson()
    assert fitted_rates == [0.23]


def test_preview_of_example_tree_evaluates_no_model(default_lesson, monkeypatch):
    expected = select_steps(default_lesson, "sums")[-1]
    monkeypatch.delattr(ModelEvaluator, "evaluate_model")
    [actual] = default_lesson.definition.build_preview(default_lesson.steps.index(expected)).steps
    assert actual.text == expected.text


@pytest.mark.parametrize("phase", ["limits", "gap"])
def test_each_model_seeks_to_step_that_adds_it(default_lesson, phase):
    marks = select_steps(default_lesson, phase)[-1].scene["below"]
    for label, target in zip(marks["models"].columns["text"], marks["seek"].columns["seek"], strict=True):
        before, after = default_lesson.steps[target - 1 : target + 1]
        assert after.scene["below"]["models"].columns["text"][-1] == label
        if "models" in before.scene["below"]:
            assert label not in before.scene["below"]["models"].columns["text"]


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        ("iris", {"gamma": 1e6, "reg_lambda": 1e6, "min_child_weight": 1e6, "n_estimators": 1}),
        ("diabetes", {"reg_lambda": 0, "min_child_weight": 0, "subsample": 0.1, "colsample_bytree": 0.1}),
        ("moons", {"reg_lambda": 0, "min_child_weight": 0, "learning_rate": 1, "max_depth": 8}),
    ],
    ids=str,
)
def test_extreme_settings_are_correct_and_legible(data, settings):
    lesson = explainer.lesson("xgboost", data, **settings)
    checks.assert_valid_numbers(lesson.timeline)
    checks.assert_legible(lesson.timeline)
    assert lesson.serialized_timeline


def test_every_step_has_three_plots(default_lesson):
    for step in default_lesson.steps:
        texts = [mark for marks in step.scene.values() for mark in marks.values() if mark.layer == "text"]
        assert sum(mark.columns.get("size") == HEADING_FONT_SIZE for mark in texts) == 3


def test_reg_lambda_lowers_opacity_of_leaves(default_lesson):
    default_step, reg_lambda_step, *_ = select_steps(default_lesson, "limits")
    before = default_step.scene["side"]["nodes"].columns["fill_alpha"]
    after = reg_lambda_step.scene["side"]["nodes"].columns["fill_alpha"]
    assert np.sum(after < before) == 40


@pytest.mark.parametrize(("settings", "expected_lambda"), [({}, 10), ({"reg_lambda": 3}, 3)])
def test_example_tree_uses_lesson_settings(settings, expected_lambda):
    lesson = explainer.lesson("xgboost", data="moons", n_estimators=5, **settings)
    _, _, *node_steps, update_step = select_steps(lesson, "sums")
    for step in node_steps:
        assert f" + {expected_lambda})" in step.formula
    assert " + 0.03 × " in update_step.formula
