"""Caption length, number format and labels in the missing values lesson."""

import checks
import numpy as np
import pandas as pd
import pytest
from step_helpers import (
    assert_large_numbers_use_powers_of_ten,
    assert_text_within_limits,
    create_checked_lesson,
    create_long_name_lesson,
    find_step,
    join_step_text,
    list_excerpt_cells,
    select_steps,
)

import explainer


@pytest.mark.parametrize("class_count", [9, 2, 0])
def test_long_names_keep_captions_and_titles_within_limits(class_count):
    assert_text_within_limits(create_long_name_lesson("missing", class_count))


def test_large_errors_are_formatted_in_powers_of_ten():
    assert_large_numbers_use_powers_of_ten(create_long_name_lesson("missing", class_count=0))


def test_excerpt_shows_missing_then_imputed_values():
    lesson = explainer.lesson("missing")
    original_cells = list_excerpt_cells(select_steps(lesson, "look")[0], "income")
    imputation_step = find_step(lesson, "look", "The usual repair")
    median = imputation_step.title.split()[-1]
    expected = [median if cell == "gap" else cell for cell in original_cells]
    assert 0 < original_cells.count("gap") < len(original_cells)
    assert list_excerpt_cells(imputation_step, "as given") == original_cells
    assert list_excerpt_cells(imputation_step, "filled") == expected


def test_look_steps_fill_height_of_tree_pane():
    steps = select_steps(explainer.lesson("missing"), "look")
    assert steps
    for step in steps:
        assert max(bottom for *_, bottom in checks.iter_label_boxes(step.scene["tree"])) > 450, step


def test_variance_is_described_as_spread():
    captions = " ".join(step.caption for step in create_long_name_lesson("missing", class_count=0).steps)
    assert "how spread out the rows are" in captions
    assert "mixed" not in captions


@pytest.mark.parametrize(("class_count", "is_shaded"), [(2, True), (0, False)])
def test_one_hot_leaves_are_shaded_only_with_class_legend(class_count, is_shaded):
    step = find_step(create_long_name_lesson("missing", class_count), "try", "One-hot")
    assert np.any(step.scene["tree"]["leaves"].columns["fill_alpha"]) == is_shaded


def test_imputed_rows_are_reported_as_inseparable_from_rows_at_median():
    x = np.tile([np.nan, 1, 2, 3], 30)
    frame = pd.DataFrame({"x": x, "y": np.where(np.isnan(x), "a", "b")})
    steps = select_steps(create_checked_lesson("missing", frame, "y"), "try")
    assert "from the 30 rows whose value really is the median" in join_step_text(steps)
