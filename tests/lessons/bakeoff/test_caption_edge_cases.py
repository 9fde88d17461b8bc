"""Captions of the bakeoff lesson on data and settings where the usual conclusion is false."""

import numpy as np
import pandas as pd
import pytest
from step_helpers import create_checked_lesson, find_step, join_step_text


@pytest.fixture(scope="module")
def lesson():
    """Missing values predict the target, and `min_samples_leaf` allows the single tree no split."""
    x = np.random.default_rng(0).normal(size=200)
    is_missing = np.arange(200) < 60
    frame = pd.DataFrame({"x": np.where(is_missing, np.nan, x), "y": x + 20 * is_missing})
    return create_checked_lesson("bakeoff", frame, "y", n_estimators=1, min_samples_leaf=150)


def test_tree_without_splits_is_not_described_as_step_function(lesson):
    assert "steps" not in join_step_text([find_step(lesson, "why", "The tree stays flat")])


def test_xgboost_advantage_is_attributed_to_informative_missing_values(lesson):
    assert "or the gaps carry meaning" in find_step(lesson, "why", "XGBoost adds up").caption
