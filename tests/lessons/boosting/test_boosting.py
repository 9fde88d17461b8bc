import re

import checks
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingClassifier

import explainer
from explainer import datasets
from explainer.animation.timeline import StepName, find_step_index
from explainer.player.serialization import serialize_timeline


def find_step(steps, phase, round_number):
    return steps[find_step_index(steps, StepName(phase, round_number))]


def test_sine_on_its_defaults():
    steps = explainer.lesson("boosting", data="sine", learning_rate=0.3, n_estimators=40).steps
    assert len(steps) == 121
    assert [step.phase for step in steps[7:10]] == ["residuals", "fit", "add"]
    assert "negative gradient" in find_step(steps, "residuals", 1).caption
    assert find_step(steps, "add", 3).title == "Round 3: add 30% of the new tree"
    assert "falls from 0.292 to 0.191" in find_step(steps, "add", 3).caption
    assert (
        find_step(steps, "add", 3)
        .row_formula[168]
        .endswith("1.83 + 0.3 × 0.65  =  2.03      (true value 2.81)")
    )


def test_an_overshoot_is_called_one():
    captions = [
        step.caption for step in explainer.lesson("boosting", "dose", learning_rate=2, n_estimators=4).steps
    ]
    assert any("overshoots" in caption and "rises from" in caption for caption in captions)


@pytest.mark.parametrize(("data", "column"), [("breast-cancer", 1), ("iris", 1)])
def test_a_row_ends_at_the_probability_that_scikit_learn_gives(data, column):
    table = datasets.load_dataset(data)
    # Tiny leaves tie on these tables; test_parity.py covers that case.
    settings = {"learning_rate": 0.3, "max_depth": 2, "n_estimators": 3, "min_samples_leaf": 10}
    model = GradientBoostingClassifier(random_state=0, **settings)
    expected = model.fit(table.X, table.y).predict_proba(table.X)[:, column]
    row_formula = explainer.lesson("boosting", data, **settings).steps[-1].row_formula
    shown = [float(re.search(r"\(new p = (.*)\)", row_formula[row])[1]) for row in range(len(table))]
    assert shown == pytest.approx(expected, abs=0.005)


def test_a_round_opens_on_the_scan_of_its_own_tree_and_closes_again():
    lesson = explainer.lesson("boosting", "diabetes")
    fit_index = find_step_index(lesson.steps, StepName("fit", 3))
    (action,) = lesson.steps[fit_index].actions
    opened = lesson.but(**action.settings)
    root = next(step for step in opened.steps if step.phase == "split").title.removeprefix("Split on ")
    assert f"whether {root}." in lesson.steps[fit_index].caption
    (back,) = opened.steps[0].actions
    assert find_step_index(opened.but(**back.settings).steps, back.target) == fit_index


@pytest.mark.parametrize("data", ["sine", "moons", "diabetes", "churn"])
def test_the_followed_row_still_moves_in_the_last_rounds(data):
    for step in explainer.lesson("boosting", data).steps[-7::3]:
        move = re.search(r"=  0.3 × \S+  =  −?(\S+)", step.formula)[1]
        assert float(move) > 0, step.formula


def test_leaves_of_rows_that_the_model_is_sure_of_print_no_false_sum():
    frame = pd.DataFrame({"x": range(12), "y": [f"c{k % 11}" for k in range(12)]})
    checks.assert_valid_numbers(
        explainer.lesson("boosting", frame, "y", learning_rate=2, max_depth=8, n_estimators=4).timeline
    )


@pytest.mark.parametrize("data", ["sine", "moons", "iris"])
def test_preview_equals_that_step_of_the_full_timeline(data):
    definition = explainer.lesson("boosting", data, n_estimators=3).definition
    timeline = definition.build_timeline()
    for index in range(len(timeline.steps)):
        actual = definition.build_preview(index).resolve_seek_targets(is_preview=True)
        expected = timeline.select_steps(index).resolve_seek_targets(is_preview=True)
        assert serialize_timeline(actual) == serialize_timeline(expected)
    assert definition.build_preview(len(timeline.steps)) is None


def test_filmstrip_and_loss_curve_seek_to_their_rounds():
    steps = explainer.lesson("boosting", n_estimators=4).steps
    filmstrip_targets = [steps[index] for index in steps[-1].scene["trees"]["slots"].columns["seek"]]
    loss_targets = [steps[index] for index in steps[-1].scene["loss"]["seek"].columns["seek"]]
    assert [(step.phase, step.chapter) for step in filmstrip_targets] == [("fit", n) for n in range(1, 5)]
    assert [(step.phase, step.chapter) for step in loss_targets] == [
        ("start", 0),
        *(("add", n) for n in range(1, 5)),
    ]


def test_late_rounds_show_the_move_and_not_a_long_sum():
    steps = explainer.lesson("boosting").steps
    assert "F₅  =  F₄ + " in find_step(steps, "add", 5).formula
    assert "only how far F moves" in find_step(steps, "add", 6).caption
    assert steps[-1].formula.endswith("0.3 × 0.0008  =  0.0002      to F₄₀ = 2.60 (true value 2.86)")
    assert all(checks.check_equations(step.formula) for step in steps)


def test_errors_in_large_units_are_powers_of_ten():
    steps = explainer.lesson(
        "boosting", checks.create_long_name_table(classes=0), checks.LONG_TARGET_NAME
    ).steps
    assert steps[0].caption.endswith("is 4.21×10⁹.")
    assert "from 4.06×10⁸ to 3.99×10⁸" in steps[-1].caption
    assert not any(re.search(r"\d{8}", step.caption) for step in steps)


def test_a_rare_class_is_followed_by_one_of_its_own_rows():
    frame = checks.create_long_name_table()
    steps = explainer.lesson("boosting", frame, checks.LONG_TARGET_NAME).steps
    assert frame[checks.LONG_TARGET_NAME][find_step(steps, "residuals", 1).row_index] in steps[0].title


def test_many_classes_start_from_their_centered_log_priors():
    logs = np.log(np.bincount(datasets.load_dataset("penguins").y.astype(int)) / 344)
    formula = explainer.lesson("boosting", "penguins", n_estimators=1).steps[0].formula.replace("−", "-")
    shown = re.search(r"=  (\S+) - \((\S+)\)  =  (\S+)$", formula).groups()
    assert list(map(float, shown)) == pytest.approx([logs[1], logs.mean(), logs[1] - logs.mean()], abs=0.005)
