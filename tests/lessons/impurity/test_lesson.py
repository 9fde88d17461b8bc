import checks
import pandas as pd
import pytest

import explainer
from explainer.errors import UnsuitableTable


def build_phase_steps(phase, data=None, **settings):
    return [step for step in explainer.lesson("impurity", data, **settings).steps if step.phase == phase]


@pytest.mark.parametrize(
    ("phase", "data", "settings", "expected_title"),
    [
        ("gain", "churn", {}, "Information gain picks the useless ID"),
        ("ratio", "churn", {}, "Gain ratio picks tenure_months"),
        ("CART", "churn", {}, "With two branches each, the ID loses"),
        ("CART", "churn", {"random_state": 0}, "Even with two branches, the ID wins"),
        ("gain", "iris", {}, "Gain cannot tell the ID from a real column"),
        ("CART", "iris", {}, "Even with two branches, the ID ties"),
        ("ratio", "xor", {}, "Even gain ratio picks the ID here"),
    ],
)
def test_last_title_of_phase_states_rank_of_id(phase, data, settings, expected_title):
    assert build_phase_steps(phase, data, **settings)[-1].title == expected_title


def test_title_states_that_criteria_agree_on_default_sample():
    assert build_phase_steps("result")[0].title == "Gini and entropy pick the same cut"


def test_formulas_show_published_gini_of_four_rows():
    steps = build_phase_steps("mix", rows_per_class=4)
    results = [step.formula.split()[-1] for step in steps if step.formula.startswith("Gini")]
    assert results == ["0.000", "0.375", "0.500", "0.000"]


@pytest.mark.parametrize("rows_per_class", [3, 5, 8])
@pytest.mark.parametrize(("data", "settings"), [("gaps", {}), ("churn", {"n_samples": 50_000})])
def test_steps_are_correct_and_legible_at_other_sample_sizes(rows_per_class, data, settings):
    timeline = explainer.lesson("impurity", data, rows_per_class=rows_per_class, **settings).timeline
    checks.assert_valid_numbers(timeline)
    checks.assert_legible(timeline)
    assert max(len(step.caption) for step in timeline.steps) <= 220


@pytest.mark.parametrize(
    ("categories", "expected_text"),
    [("native", "set of categories"), ("one-hot", "one category against the rest")],
)
def test_cart_caption_matches_category_encoding(categories, expected_text):
    assert expected_text in build_phase_steps("CART", categories=categories)[0].caption


@pytest.mark.parametrize(
    ("is_ordered", "expected_sentences", "expected_branch_names"),
    [
        (
            True,
            "These categories are ordered, so it sends the lower ones one way. "
            "The gain falls from 1.000 to 0.459.",
            {"low", "high or medium"},
        ),
        (
            False,
            "It sends the best set of categories one way, and the rest the other. The gain stays at 1.000.",
            {"medium", "high or low"},
        ),
    ],
    ids=["ordered", "unordered"],
)
def test_cart_caption_and_split_respect_category_order(is_ordered, expected_sentences, expected_branch_names):
    # Only the middle category is positive, so no threshold on the order separates the classes.
    # The best threshold isolates the 4 "low" rows, and gains 1 − 8/12 × H(2/8) = 0.459 bits.
    values = ["low"] * 4 + ["medium"] * 6 + ["high"] * 2
    grade = pd.Categorical(values, categories=["low", "medium", "high"], ordered=is_ordered)
    frame = pd.DataFrame({"grade": grade, "y": ["yes" if value == "medium" else "no" for value in values]})
    step = build_phase_steps("CART", frame, target="y")[0]
    assert step.title == "CART cuts grade in two"
    assert step.caption == (
        f"CART, the algorithm behind these lessons' trees, always makes two branches. {expected_sentences}"
    )
    assert set(step.scene["node"]["branch names"].columns["text"]) == expected_branch_names


def test_regression_dataset_is_rejected():
    with pytest.raises(UnsuitableTable, match="a mix needs classes"):
        build_phase_steps("mix", "sine")


def test_gini_increase_equals_difference_of_displayed_values():
    before, after = (step for step in build_phase_steps("mix") if "Gini rises" in step.title)
    expected = float(after.title.split()[-1]) - float(before.title.split()[-1])
    assert after.caption.endswith(f"{expected:.3f}.")


def test_caption_limits_mean_gain_to_listed_columns():
    assert "for those listed" in build_phase_steps("ratio", "breast-cancer")[-1].caption


def test_id_column_is_renamed_if_target_has_its_name():
    frame = checks.create_special_character_table(60, 2).rename(columns={"kind": "row number"})
    table = build_phase_steps("mix", frame, target="row number")[0].scene["scores"]
    assert {"cells of row number", "cells of row number (ID)"} <= set(table)


def test_widest_node_fits_phone_without_scrolling():
    timeline = explainer.lesson("impurity", rows_per_class=8).timeline
    node = timeline.steps[0].scene["node"]["node"].columns
    assert 0 < node["x"][0] < node["x1"][0] < timeline.panes[0].width <= 600
