"""Captions of the boosting lesson on data and settings where the usual conclusion is false."""

import numpy as np
import pandas as pd
import pytest
from step_helpers import create_checked_lesson, select_steps

import explainer


def test_rare_class_prior_is_not_rounded_to_zero():
    frame = pd.DataFrame({"x": np.arange(1_000), "y": ["common"] * 997 + ["rare"] * 3})
    (step,) = select_steps(create_checked_lesson("boosting", frame, "y", n_estimators=1), "start")
    assert "every row 0.3% for “rare”" in step.title


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"n_estimators": 1}, "no later tree makes up the rest"),
        ({"n_estimators": 2, "learning_rate": 2}, "further than the tree asks"),
        ({"n_estimators": 2, "min_samples_leaf": 200}, "moves every row alike"),
    ],
)
def test_update_caption_matches_settings(settings, expected):
    steps = select_steps(explainer.lesson("boosting", "sine", **settings), "add")
    assert len(steps) == settings["n_estimators"]
    for step in steps:
        assert expected in step.caption
