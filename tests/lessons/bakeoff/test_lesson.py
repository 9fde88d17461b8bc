import checks
import numpy as np
import pandas as pd
import pytest

from explainer.lessons.bakeoff import trend_compute
from explainer.lessons.bakeoff.compute import FOLD_COUNT
from explainer.lessons.bakeoff.lesson import BakeoffLesson
from explainer.lessons.bakeoff.model_compute import Model


def build_checked_steps(lesson):
    timeline = lesson.run_lesson()
    checks.assert_valid_numbers(timeline)
    checks.assert_legible(timeline)
    assert max(len(step.caption) for step in timeline.steps) <= 240
    return timeline.steps


def select_titles(steps, phase):
    return [step.title for step in steps if step.phase == phase]


def test_default_findings_on_churn():
    steps = build_checked_steps(BakeoffLesson())
    assert 10 <= len(steps) <= 40
    assert select_titles(steps, "judge")[-1] == "No ensemble beats logistic regression"
    assert {
        "A tree draws a staircase",
        "With an interaction, logistic regression comes last",
        "The order reverses: now the trees win",
        "XGBoost finds the interaction unaided",
        "Given it as a column, logistic regression leads",
    } <= set(select_titles(steps, "why"))


def test_no_reversal_is_reported_when_trees_already_lead():
    lesson = BakeoffLesson("xor", min_samples_leaf=5)
    steps = build_checked_steps(lesson)
    assert lesson.comparison.has_clear_ensemble_lead
    assert select_titles(steps, "judge")[-1].endswith("clearly beats logistic regression")
    assert "Here the trees win" in select_titles(steps, "why")


def test_weak_interaction_and_constant_tree_are_reported():
    steps = build_checked_steps(BakeoffLesson("iris", interaction=0.01, min_samples_leaf=150))
    titles = select_titles(steps, "why")
    assert "This interaction is too weak to give trees a clear lead" in titles
    assert "The tree stays flat" in titles


def test_conclusion_reports_uninformative_features():
    frame = pd.DataFrame({"constant": np.ones(40), "y": ["a", "b"] * 20})
    steps = build_checked_steps(BakeoffLesson(frame, "y"))
    assert select_titles(steps, "judge")[-1] == "No model beats the baseline"


def test_sample_of_large_table_is_reported():
    steps = BakeoffLesson("noise", n_samples=20_000, n_estimators=5).run_lesson().steps
    introduction = next(step for step in steps if step.phase == "start")
    assert "a random sample of 3,000 of the 20,000 rows" in introduction.caption


def test_score_pane_is_filled_before_first_score():
    steps = [step for step in BakeoffLesson().run_lesson().steps if step.phase == "start"]
    summaries, placeholders = (list(checks.iter_label_boxes(step.scene["scores"])) for step in steps)
    assert sum(right > 450 for _, _, _, right, _ in summaries) >= 6
    assert [label[0] for label in placeholders].count("?") == 6 * FOLD_COUNT


@pytest.mark.parametrize("dataset_name", ["churn", "iris"])
def test_each_step_attributes_its_displayed_dataset(dataset_name):
    timeline = BakeoffLesson(dataset_name).run_lesson()
    actual = [(step.attribution or timeline.attribution).split()[0].rstrip(",") for step in timeline.steps]
    assert actual == [dataset_name] * (len(actual) - 6) + ["interaction"] * 2 + ["churn"] * 4


def test_clicks_seek_to_steps_of_folds_and_models():
    steps = BakeoffLesson().run_lesson().steps
    scene = next(step.scene for step in steps if step.phase == "test")
    fold_titles = [steps[index].title for index in scene["rows"]["fold boxes"].columns["seek"]]
    model_titles = [steps[index].title for index in scene["scores"]["bands"].columns["seek"]]
    assert [title.split(":")[0] for title in fold_titles] == [f"Fold {fold}" for fold in range(1, 6)]
    assert model_titles[Model.FOREST].startswith("Fold 1: the forest scores")


def test_preview_of_cross_validation_fits_no_later_part(monkeypatch):
    steps = BakeoffLesson().run_lesson().steps
    index = max(index for index, step in enumerate(steps) if step.phase == "judge")
    monkeypatch.delattr(trend_compute, "fit_single_feature")
    monkeypatch.delattr(trend_compute, "load_synthetic_dataset")
    (preview,) = BakeoffLesson().build_preview(index).steps
    assert preview.text == steps[index].text
