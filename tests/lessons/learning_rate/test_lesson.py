import checks
import numpy as np
import pytest
from step_helpers import select_steps

import explainer
from explainer.lessons.learning_rate.captions import LossFormat, RateCaptions
from explainer.lessons.learning_rate.compute import LearningRateRun, RateComparison


@pytest.fixture(scope="module")
def default_lesson():
    return explainer.lesson("learning-rate")


@pytest.fixture(scope="module")
def diverging_lesson():
    return explainer.lesson(
        "learning-rate", checks.create_special_character_table(300, 12), target="kind", learning_rate=1
    )


def test_default_step_count(default_lesson):
    assert 10 <= len(default_lesson.steps) <= 40


def test_largest_rate_leads_first_and_smallest_rate_leads_last(default_lesson):
    _, first_round, *_, last_round, _ = select_steps(default_lesson, "race")
    assert first_round.title == "Round 1: rate 1 leads on the test rows"
    assert last_round.title == "Round 200: rate 0.05 leads on the test rows"


def test_early_stopping_improves_test_loss(default_lesson):
    *_, last_round, result = select_steps(default_lesson, "stop")
    assert last_round.title.endswith("so training stops")
    assert result.title.endswith("and tests better")


def test_boosting_overfits_and_forest_does_not(default_lesson):
    assert select_steps(default_lesson, "forest")[-1].title == "The forest levels off; boosting overfits"


@pytest.mark.parametrize("phase", ["race", "stop", "forest"])
def test_curves_seek_to_steps_of_their_own_phase(default_lesson, phase):
    *round_steps, result = select_steps(default_lesson, phase)
    targets = result.scene["test"]["seek"].columns["seek"]
    assert [default_lesson.steps[index] for index in targets] == round_steps


def test_short_run_reports_no_stop_and_no_overfitting():
    steps = explainer.lesson("learning-rate", n_estimators=5, learning_rate=0.05).steps
    titles = [step.title for step in steps]
    assert "Early stopping saves no rounds here" in titles
    assert not any("training stops" in title for title in titles)
    assert not any("overfits" in title for title in titles)


def test_diverged_loss_is_not_displayed_as_number(diverging_lesson):
    *_, last_round, result = select_steps(diverging_lesson, "stop")
    assert result.title.endswith("comes too late")
    assert last_round.formula.endswith("over 100 times the start")
    assert result.formula.endswith("over 100 times the start")
    bars = result.scene["standings"]
    assert bars["bar numbers"].columns["text"] == ["diverged"] * 2
    assert [label[0] for label in checks.iter_label_boxes(bars)].count("bar cut short") == 2


def test_diverged_run_has_no_lowest_validation_loss_step(diverging_lesson):
    assert not any("lowest validation loss" in step.title for step in diverging_lesson.steps)


def test_diverged_run_is_correct_and_legible(diverging_lesson):
    checks.assert_valid_numbers(diverging_lesson.timeline)
    checks.assert_legible(diverging_lesson.timeline)


def test_training_is_not_reported_to_continue_after_last_round():
    *_, last_round, _ = select_steps(explainer.lesson("learning-rate", n_estimators=5), "stop")
    assert last_round.title.startswith("Round 5")
    assert "the last round allowed" in last_round.caption


def test_lowest_loss_within_tolerance_of_earlier_round_is_explained(default_lesson):
    [step] = [step for step in default_lesson.steps if "lowest validation loss" in step.title]
    assert "beats 19 of the last 20" in step.caption
    assert "by more than 0.00005" in step.caption


def test_change_of_one_test_row_is_not_reported_as_overfitting():
    lesson = explainer.lesson(
        "learning-rate", checks.create_long_name_table(), target=checks.LONG_TARGET_NAME
    )
    result = select_steps(lesson, "forest")[-1]
    assert result.formula.endswith("−0.010")
    assert result.title.endswith("boosting holds up")


def test_rate_that_ties_after_rounding_is_not_reported_as_worse(default_lesson):
    runs = (
        LearningRateRun(1, None, train_losses=np.array([1, 0.1]), test_losses=np.array([1, 0.5002])),
        LearningRateRun(0.3, None, train_losses=np.array([1, 0.2]), test_losses=np.array([1, 0.5001])),
    )
    loss_format = LossFormat(default_lesson.definition.dataset, initial_loss=1)
    captions = RateCaptions(RateComparison(runs, selected_index=0), loss_format)
    assert "and the test rows too" in captions.describe_round(1).caption
