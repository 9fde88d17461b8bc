"""Lessons that fit many models, on tables with many rows, classes, columns or digits."""

import re

import checks
import numpy as np
import pandas as pd
import pytest

from explainer.lessons.fit_budget import FitBudget
from explainer.lessons.registry import get_lessons

SAMPLING_LESSONS = ["overfitting", "pruning", "instability", "forest", "learning-rate", "importance"]


def limit_tree_count(name):
    return {"n_estimators": 3} if "n_estimators" in get_lessons()[name].get_parameters() else {}


@pytest.mark.parametrize("name", [*SAMPLING_LESSONS, "extrapolation"])
def test_a_sample_is_stated(name, monkeypatch):
    monkeypatch.setattr(get_lessons()[name], "fit_budget", FitBudget(max_row_count=200))
    lesson = get_lessons()[name](
        checks.create_long_name_table(classes=0), checks.LONG_TARGET_NAME, **limit_tree_count(name)
    )
    assert "200 sampled of the 400 rows" in lesson.run_lesson().attribution


def test_more_classes_reduce_the_sample_size():
    binary, multiclass = (
        get_lessons()["forest"](checks.create_long_name_table(5_000, k), checks.LONG_TARGET_NAME)
        for k in (2, 100)
    )
    assert len(binary.dataset) == 5_000
    assert 800 <= len(multiclass.dataset) < 2_000
    assert len(np.unique(multiclass.dataset.y)) == 100


@pytest.mark.parametrize("name", [*SAMPLING_LESSONS, "extrapolation"])
def test_huge_errors_use_powers_of_ten_and_add_up(name):
    frame = checks.create_long_name_table(classes=0)
    frame[checks.LONG_TARGET_NAME] *= 1e4
    timeline = get_lessons()[name](frame, checks.LONG_TARGET_NAME, **limit_tree_count(name)).run_lesson()
    checks.assert_valid_numbers(timeline)
    checks.assert_legible(timeline)
    assert any("×10¹" in step.formula for step in timeline.steps)
    assert not any(re.search(r"\d{15}", step.title + step.caption + step.formula) for step in timeline.steps)


def test_impurity_states_when_it_compares_only_some_features():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 60))).add_prefix("f")
    timeline = get_lessons()["impurity"](frame.assign(y=["a", "b"] * 20), "y").run_lesson()
    assert "20 rows and 40 features" in timeline.steps[-1].caption
