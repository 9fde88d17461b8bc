"""Captions of the encoding comparison, for given test errors."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import explainer
from explainer.lessons.missing.encoding_captions import EncodingCaptions
from explainer.lessons.missing.encoding_compute import (
    MISSING_VALUE_ENCODINGS,
    EncodingComparison,
    EncodingRun,
)


def create_captions(target_scale, *errors_by_encoding):
    """Each of MISSING_VALUE_ENCODINGS has a mean squared error per depth, in `target_scale` squared."""
    x, z = np.random.default_rng(0).normal(size=(2, 200))
    frame = pd.DataFrame({"x": np.where(z > 1, np.nan, x), "y": target_scale * x})
    holdout = explainer.lesson("missing", frame, "y").definition.holdout
    runs = []
    for encoding, errors in zip(MISSING_VALUE_ENCODINGS, errors_by_encoding, strict=False):
        evaluations = [
            SimpleNamespace(holdout=holdout, test_score=error * target_scale**2) for error in errors
        ]
        runs.append(EncodingRun(encoding, evaluations))
    return EncodingCaptions(EncodingComparison(runs))


def test_imputation_that_is_worse_at_one_depth_is_not_reported_as_harmless():
    text = create_captions(1, [0.1, 0.5, 0.5], [0.9, 0.4, 0.4]).describe_conclusion()
    assert "But “gaps kept” leads at 1 depth." in text.caption
    assert "no harm" not in text.caption


@pytest.mark.parametrize("target_scale", [1, 1e-6])
@pytest.mark.parametrize(
    ("indicator_error", "expected"), [(0.4, "part of the loss"), (0.2, "all of the loss")]
)
def test_missing_indicator_result_is_independent_of_target_scale(target_scale, indicator_error, expected):
    captions = create_captions(target_scale, [0.2], [0.6], [indicator_error])
    assert expected in captions.describe_indicators(0).title
