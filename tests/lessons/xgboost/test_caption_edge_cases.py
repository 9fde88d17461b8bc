"""Captions of the xgboost lesson on data and settings where the usual conclusion is false."""

import re

import checks
import numpy as np
import pandas as pd
from step_helpers import (
    create_checked_lesson,
    create_long_name_lesson,
    join_step_text,
    list_labels,
    select_steps,
)

X, Z = np.random.default_rng(0).normal(size=(2, 200))


def test_large_gains_are_formatted_in_powers_of_ten():
    lesson = create_long_name_lesson("xgboost", class_count=0, reg_lambda=1, n_estimators=3)
    checks.assert_valid_numbers(lesson.timeline)
    checks.assert_legible(lesson.timeline)
    split_steps = select_steps(lesson, "sums")
    assert "parabola: 1.85×10¹⁰." in join_step_text(split_steps)
    assert "gains 4.15×10¹⁰" in join_step_text(split_steps)
    assert "4.19×10¹⁰" in list_labels(split_steps[6], "below")
    assert "gamma 1.5×10⁹" in join_step_text(select_steps(lesson, "limits"))
    assert not re.search(r"(?<![.\d])\d{8}", join_step_text(lesson.steps))


def test_perfect_fit_reports_no_overfitting():
    frame = pd.DataFrame({"x": X, "y": np.where(X > 0, "a", "b")})
    lesson = create_checked_lesson("xgboost", frame, "y", n_estimators=3)
    regularization_text = join_step_text(select_steps(lesson, "limits"))
    assert "no worse on new rows" in regularization_text
    assert "reg_lambda 10 treats these leaves about alike" in regularization_text
    assert "fitted noise" not in join_step_text(lesson.steps)


def test_weaker_regularization_than_default_reports_added_leaves():
    lesson = create_checked_lesson("xgboost", "moons", n_estimators=3, min_child_weight=0, subsample=1)
    assert "leaves gained  =  13 − 9  =  4" in join_step_text(select_steps(lesson, "limits"))
    assert "different noise" not in join_step_text(lesson.steps)


def test_generalization_gap_that_changes_sign_is_reported_as_reversed():
    frame = pd.DataFrame({"x": X, "z": Z, "y": (X + Z) / 100})
    lesson = create_checked_lesson("xgboost", frame, "y", n_estimators=3)
    assert select_steps(lesson, "gap")[0].title.startswith("A new depth and rate: a reversed gap")
