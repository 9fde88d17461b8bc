import checks
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import AdaBoostClassifier
from sklearn.metrics import roc_auc_score

import explainer
from explainer.animation.timeline import StepName, find_step_index
from explainer.errors import UnsuitableTable
from explainer.lessons.adaboost.compute import compute_weight_update, evaluate_holdout, fit_rounds


def get_step(lesson, phase, chapter=None):
    return lesson.steps[find_step_index(lesson.steps, StepName(phase, chapter))]


def fit_reference(train, learning_rate=1):
    estimator = AdaBoostClassifier(n_estimators=12, learning_rate=learning_rate, random_state=0)
    return estimator.fit(train.X, train.y)


def test_ensemble_outperforms_first_stump_on_moons():
    lesson = explainer.lesson("adaboost")
    assert 10 <= len(lesson.steps) <= 40
    assert get_step(lesson, "result").title == "12 stumps together beat the first"


def test_every_formula_has_correct_arithmetic():
    assert all(checks.check_equations(step.formula) for step in explainer.lesson("adaboost").steps)


def test_misclassified_rows_get_half_of_the_weight():
    lesson = explainer.lesson("adaboost")
    train = lesson.definition.holdout.train
    first_round, second_round = fit_rounds(train, 2, 1, 0)
    update = compute_weight_update(train, first_round, second_round)
    assert update.wrong_weight_fraction == pytest.approx(0.5)
    assert update.old_weights * update.factors / update.normalizer == pytest.approx(
        second_round.sample_weight
    )
    assert all("50.0%" in step.title for step in lesson.steps if step.phase == "reweight")


def test_only_outlined_rows_grow_when_reweighted():
    lesson = explainer.lesson("adaboost")
    before = get_step(lesson, "vote", 1).scene["rows"]["rows"].columns
    after = get_step(lesson, "reweight", 1).scene["rows"]["rows"].columns
    np.testing.assert_array_equal(after["size"] > before["size"], before["width"] > 0)


@pytest.mark.parametrize(("data", "learning_rate"), [("moons", 1), ("moons", 0.5), ("iris", 1)])
def test_rounds_match_scikit_learn(data, learning_rate):
    lesson = explainer.lesson("adaboost", data, learning_rate=learning_rate)
    holdout = lesson.definition.holdout
    reference = fit_reference(holdout.train, learning_rate)
    rounds = fit_rounds(holdout.train, 12, learning_rate, 0)
    correct_count = np.sum(reference.predict(holdout.test.X) == holdout.test.y)
    assert [round_.estimator_weight for round_ in rounds] == pytest.approx(reference.estimator_weights_)
    assert [round_.weighted_error for round_ in rounds] == pytest.approx(reference.estimator_errors_)
    assert evaluate_holdout(holdout.test, rounds).correct_count == correct_count
    assert f"  {correct_count} / {len(holdout.test)}  " in get_step(lesson, "result").formula


@pytest.mark.parametrize("learning_rate", [1, 0.5])
def test_auc_gain_matches_scikit_learn(learning_rate):
    lesson = explainer.lesson("adaboost", learning_rate=learning_rate)
    holdout = lesson.definition.holdout
    staged_margins = fit_reference(holdout.train, learning_rate).staged_decision_function(holdout.test.X)
    first_auc, *_, last_auc = (roc_auc_score(holdout.test.y, margins) for margins in staged_margins)
    assert get_step(lesson, "result").formula.startswith(f"AUC gained  =  {last_auc:.3f} − {first_auc:.3f}")


def test_result_reports_no_improvement():
    # At learning_rate=0.01 the weights barely change, so the second stump repeats the first.
    x = np.tile(np.arange(10.0), 8)
    frame = pd.DataFrame({"x": x, "y": np.array(list("aaaabbbbbc"))[x.astype(int)]})
    result = get_step(explainer.lesson("adaboost", frame, "y", n_estimators=2, learning_rate=0.01), "result")
    assert result.title == "2 stumps together only match the first"
    assert "did not help" in result.caption


def test_perfect_stump_stops_boosting():
    frame = checks.create_special_character_table().assign(
        kind=lambda table: np.where(table["a<b"] > 0, "up", "down")
    )
    lesson = explainer.lesson("adaboost", frame, target="kind")
    assert [step.phase for step in lesson.steps] == ["start", "fit", "vote", "result"]
    assert get_step(lesson, "vote").title == "Stump 1 is perfect, so boosting stops"
    assert get_step(lesson, "result").title == "One stump is the whole vote"


def test_more_than_two_features_have_no_decision_regions():
    assert all("vote" not in step.scene["vote"] for step in explainer.lesson("adaboost", "iris").steps)


def test_outlined_rows_are_left_of_zero_margin():
    marks = get_step(explainer.lesson("adaboost", "penguins"), "result").scene["vote"]
    rows = marks["rows"].columns
    is_outlined = rows["width"] > 0
    assert is_outlined.any()
    np.testing.assert_array_equal(rows["x"] < marks["tie"].columns["x"][0], is_outlined)


def test_numeric_target_is_rejected():
    with pytest.raises(UnsuitableTable, match="target is a number"):
        assert explainer.lesson("adaboost", "sine").steps
