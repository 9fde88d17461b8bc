"""Captions of the adaboost lesson for values that the usual precision would round to 0 or 1."""

import numpy as np
import pandas as pd
from step_helpers import create_checked_lesson, select_steps


def test_small_weighted_error_is_not_rounded_to_zero():
    x = np.arange(4_000)
    frame = pd.DataFrame({"x": x, "y": np.where((x < 2_000) ^ (x == 7), "a", "b")})
    lesson = create_checked_lesson("adaboost", frame, "y", n_estimators=2, learning_rate=1.5)
    assert select_steps(lesson, "fit")[0].title == "Stump 1 gets under 0.1% of the weight wrong"


def test_small_weight_factor_is_not_rounded_to_one():
    lesson = create_checked_lesson("adaboost", "xor", n_estimators=2, learning_rate=0.01)
    assert "a factor of about 1.002." in select_steps(lesson, "reweight")[0].caption
