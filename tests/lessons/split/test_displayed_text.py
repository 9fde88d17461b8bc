"""Caption length, number format and labels in the split lesson."""

import re

import checks
import numpy as np
import pandas as pd
import pytest
from step_helpers import (
    assert_large_numbers_use_powers_of_ten,
    assert_text_within_limits,
    create_long_name_lesson,
    list_excerpt_cells,
    list_labels,
    select_steps,
)

import explainer
from explainer import datasets


@pytest.mark.parametrize("class_count", [9, 2, 0])
def test_long_names_keep_captions_and_titles_within_limits(class_count):
    assert_text_within_limits(create_long_name_lesson("split", class_count))


@pytest.mark.parametrize("settings", [{}, {"max_depth": 4, "ccp_alpha": 1.25e8}], ids=str)
def test_large_errors_are_formatted_in_powers_of_ten(settings):
    assert_large_numbers_use_powers_of_ten(create_long_name_lesson("split", class_count=0, **settings))


def test_ccp_alpha_and_thresholds_keep_user_units():
    lesson = create_long_name_lesson("split", class_count=0, max_depth=4, ccp_alpha=1.25e8)
    last_pruning_step = select_steps(lesson, "prune")[-1]
    assert "ccp_alpha = 125000000 (1.25×10⁸)" in last_pruning_step.caption
    assert "1.25×10⁸" in list_labels(last_pruning_step, "gains")
    assert "last_year ≤ 55050." in select_steps(lesson, "scan")[0].caption


def test_formulas_are_correct_for_two_large_targets():
    x, rent_noise, price_noise = np.random.default_rng(0).normal(size=(3, 80))
    frame = pd.DataFrame({"x": x, "rent": 3e4 * (x + rent_noise), "price": 5e4 * (x + price_noise)})
    for step in explainer.lesson("split", frame, "price", second_target="rent").steps:
        assert "×10" in step.formula
        assert checks.check_equations(step.formula)


def test_excerpt_has_actual_rows_of_every_class():
    iris = datasets.load_dataset("iris")
    step = select_steps(explainer.lesson("split", "iris"), "start")[0]
    row_indices = step.scene["tree"]["excerpt picks"].columns["row"]
    petal_widths = [float(cell) for cell in list_excerpt_cells(step, "petal width")]
    assert set(iris.y[row_indices]) == {0, 1, 2}
    assert petal_widths == pytest.approx(iris.X[row_indices, 3])


def test_terms_are_defined_at_first_use_with_missing_values():
    lesson = create_long_name_lesson("split", class_count=2)
    assert select_steps(lesson, "start")[0].caption.startswith("A node is")
    assert "A cut's gain is" in select_steps(lesson, "scan")[0].caption
    has_definition = ["A leaf is" in step.caption for step in select_steps(lesson, "leaf")]
    assert has_definition == [True, False, False, False]


def test_displayed_impurity_decrease_equals_displayed_gain():
    steps = select_steps(explainer.lesson("split", "churn"), "split")
    assert steps
    for step in steps:
        before, after = re.search(r"from (\S+) to (\S+)\.$", step.caption).groups()
        assert checks.check_equations(f"{before} − {after}  =  {step.formula.split()[-1]}")


def test_two_long_categories_stay_distinct():
    step = select_steps(create_long_name_lesson("split", class_count=9), "result")[0]
    assert "≠ Southern or Western" in list_labels(step, "tree")


def test_competing_feature_label_does_not_overlap_best_split():
    marks = select_steps(create_long_name_lesson("split", class_count=9), "scan")[2].scene["gains"]
    ((_, left, _, right, _),) = checks.iter_label_boxes({"name": marks["rival name"]})
    assert not left < marks["best"].columns["x"] < right
