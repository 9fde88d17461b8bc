import checks
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_squared_error, recall_score, roc_auc_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from explainer.lessons.overfitting.compute import compare_class_weights, list_sweep_values
from explainer.lessons.overfitting.lesson import OverfittingLesson

PARAMETERS = list(list_sweep_values(feature_count=2))


def select_steps(lesson, phase):
    return [step for step in lesson.run_lesson().steps if step.phase == phase]


def test_test_score_peaks_while_training_score_increases_on_moons():
    sweep = OverfittingLesson().sweep_parameter("max_depth")
    train_scores = [evaluation.train_score for evaluation in sweep.evaluations]
    test_scores = [evaluation.test_score for evaluation in sweep.evaluations]
    assert train_scores == sorted(train_scores)
    assert train_scores[-1] == 1
    assert max(test_scores) > max(test_scores[0], test_scores[-1]) + 0.03
    assert sweep.best_index == np.argmax(test_scores)
    assert sweep.compare_trees(sweep.best_index, sweep.last_index).is_overfitting


def test_result_reports_best_value_and_overfitting_on_moons():
    lesson = OverfittingLesson()
    sweep = lesson.sweep_parameter("max_depth")
    result = select_steps(lesson, "result")[0]
    assert result.title == f"max_depth = {sweep.values[sweep.best_index]} tests best"
    assert "it overfits" in result.caption


def test_default_step_count_is_within_limits():
    assert 10 <= len(OverfittingLesson().run_lesson().steps) <= 40


def test_noiseless_line_reports_no_overfitting():
    lesson = OverfittingLesson("line")
    assert select_steps(lesson, "result")[0].title == "Here no tighter limit beats the loosest"
    assert not any("overfit" in step.caption for step in lesson.run_lesson().steps)


@pytest.mark.parametrize("parameter", list_sweep_values(feature_count=1))
def test_sweep_matches_scikit_learn(parameter):
    sweep = OverfittingLesson("sine").sweep_parameter(parameter)
    train = sweep.holdout.train
    test = sweep.holdout.test
    for value, evaluation in zip(sweep.values, sweep.evaluations, strict=True):
        reference = DecisionTreeRegressor(**{parameter: value}, random_state=0).fit(train.X, train.y)
        assert evaluation.leaf_count == reference.get_n_leaves()
        assert evaluation.test_score == pytest.approx(mean_squared_error(test.y, reference.predict(test.X)))


def test_balanced_sweep_matches_scikit_learn():
    sweep = OverfittingLesson("churn", class_weight="balanced").sweep_parameter("max_depth")
    train = sweep.holdout.train
    test = sweep.holdout.test
    reference = DecisionTreeClassifier(max_depth=3, class_weight="balanced", random_state=0)
    probabilities = reference.fit(train.X, train.y).predict_proba(test.X)[:, 1]
    evaluation = sweep.evaluations[sweep.values.index(3)]
    assert evaluation.test_score == pytest.approx(roc_auc_score(test.y, probabilities))


def test_rare_class_recall_matches_scikit_learn():
    holdout = OverfittingLesson().holdout
    comparison = compare_class_weights(holdout, random_state=0)
    for fit, class_weight in ((comparison.unweighted, None), (comparison.balanced, "balanced")):
        reference = DecisionTreeClassifier(
            min_samples_leaf=comparison.min_samples_leaf, class_weight=class_weight, random_state=0
        )
        predictions = reference.fit(comparison.train.X, comparison.train.y).predict(holdout.test.X)
        expected = recall_score(holdout.test.y, predictions, pos_label=comparison.class_index)
        assert fit.rare_recall.fraction == pytest.approx(expected)


def test_balanced_weights_increase_rare_class_recall():
    comparison = compare_class_weights(OverfittingLesson().holdout, random_state=0)
    assert comparison.balanced.rare_recall.fraction > comparison.unweighted.rare_recall.fraction + 0.3


def test_balanced_weights_report_no_improvement_on_separable_classes():
    labels = np.arange(800) % 2
    lesson = OverfittingLesson(pd.DataFrame({"größe": labels, "y": labels}), "y")
    assert not compare_class_weights(lesson.holdout, random_state=0).improves_rare_recall
    assert "do not help" in select_steps(lesson, "test")[-1].caption


@pytest.mark.parametrize("data", ["moons", "churn", "diabetes"])
@pytest.mark.parametrize("limit", PARAMETERS)
def test_every_limit_builds_valid_timeline(limit, data):
    timeline = OverfittingLesson(data, limit=limit).run_lesson()
    checks.assert_valid_numbers(timeline)
    checks.assert_legible(timeline)
    assert max(len(step.title) for step in timeline.steps) <= 54
    assert max(len(step.caption) for step in timeline.steps) <= 220


def test_score_chart_seeks_to_test_step_of_clicked_tree():
    steps = OverfittingLesson().run_lesson().steps
    seek_marks = [step.scene["scores"]["seek"] for step in steps if "seek" in step.scene["scores"]]
    assert seek_marks
    for mark in seek_marks:
        for left, step_index in zip(mark.columns["x"], mark.columns["seek"], strict=True):
            assert steps[step_index].phase == "test"
            assert steps[step_index].scene["scores"]["now"].columns["x"] == left


def test_improvement_below_earlier_best_score_is_reported():
    steps = select_steps(OverfittingLesson("diabetes"), "test")
    assert any(step.caption.endswith("a tighter limit tested better.") for step in steps)


def test_start_step_mentions_class_weight_only_when_balanced():
    (unweighted,) = select_steps(OverfittingLesson(class_weight="none"), "start")
    (balanced,) = select_steps(OverfittingLesson(class_weight="balanced"), "start")
    assert "class_weight" not in unweighted.caption
    assert "class_weight = balanced" in balanced.caption


def test_negative_first_generalization_gap_is_attributed_to_chance():
    lessons = [OverfittingLesson(data_seed=seed) for seed in range(6)]
    steps = [select_steps(lesson, "test")[0] for lesson in lessons]
    expected = [lesson.sweep_parameter("max_depth").has_negative_generalization_gap(0) for lesson in lessons]
    assert any(expected)
    assert [step.formula.split()[-1].startswith("−") for step in steps] == expected
    assert [step.caption.endswith("only by chance.") for step in steps] == expected


def test_long_rare_class_name_is_not_truncated():
    frame = checks.create_long_name_table(classes=2)
    frame[checks.LONG_TARGET_NAME] = "patient " + frame[checks.LONG_TARGET_NAME]
    *_, unweighted_fit, _ = select_steps(OverfittingLesson(frame, checks.LONG_TARGET_NAME), "grow")
    assert "“patient referred to specialist team 2”" in unweighted_fit.caption
