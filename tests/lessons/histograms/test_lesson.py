import checks
import numpy as np
import pandas as pd
import pytest
from step_helpers import select_steps

import explainer
from explainer.errors import UnsuitableTable


@pytest.fixture(scope="module")
def default_lesson():
    return explainer.lesson("histograms")


def test_default_step_count(default_lesson):
    assert 10 <= len(default_lesson.steps) <= 40


def test_leaf_wise_growth_gains_more_on_churn(default_lesson):
    assert select_steps(default_lesson, "grow")[-1].title.startswith("Leaf-wise gains more")


def test_lossless_bins_and_equal_trees_are_reported_as_equal():
    x = np.arange(400) % 4
    frame = pd.DataFrame({"x": x, "y": np.array([0.5, 3.5, 20.5, 21.5])[x]})
    lesson = explainer.lesson("histograms", frame, target="y")
    *_, finest_search, scores = select_steps(lesson, "bins")
    assert finest_search.title == "With 4 bins, the best cut is still found"
    assert scores.title == "max_bin 256 tries 100% of the cuts, and tests the same"
    assert select_steps(lesson, "grow")[-1].title == "Leaf-wise gains the same here, and tests the same"


def test_table_without_numeric_feature_is_rejected():
    frame = pd.DataFrame({"kind": list("abc") * 20, "y": list("ppq") * 20})
    with pytest.raises(UnsuitableTable, match="column of numbers"):
        explainer.lesson("histograms", frame, target="y").definition.run_lesson()


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        ("diabetes", {"max_bin": 2, "max_leaves": 16}),
        ("iris", {"max_bin": 255, "max_leaves": 3}),
        ("churn", {"max_bin": 2, "shown_feature": "support_calls"}),
    ],
    ids=str,
)
def test_extreme_settings_are_correct_and_legible(data, settings):
    lesson = explainer.lesson("histograms", data, **settings)
    checks.assert_valid_numbers(lesson.timeline)
    checks.assert_legible(lesson.timeline)
    assert len(lesson.steps) <= 40
    assert lesson.serialized_timeline


def test_large_target_is_rescaled_so_that_every_leaf_gain_fits():
    lesson = explainer.lesson(
        "histograms", checks.create_long_name_table(classes=0), target=checks.LONG_TARGET_NAME
    )
    labels = select_steps(lesson, "grow")[-1].scene["top"]["level-wise gains"].columns["text"]
    assert "target in thousands" in lesson.timeline.attribution
    assert len(labels) == 10
    assert max(map(len, labels)) <= 5


def test_small_fraction_of_candidates_is_not_rounded_to_zero():
    scores = select_steps(explainer.lesson("histograms", max_bin=2), "bins")[-1]
    assert scores.title.startswith("max_bin 2 tries under 1% of the cuts")


def test_first_caption_defines_gap_only_if_values_are_missing(default_lesson):
    assert select_steps(default_lesson, "bins")[0].caption.endswith("(gaps left). A gap is a missing value.")
    assert "gap" not in select_steps(explainer.lesson("histograms", "iris"), "bins")[0].caption
