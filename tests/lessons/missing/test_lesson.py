import checks
import numpy as np
import pandas as pd
import pytest

from explainer.datasets import registry
from explainer.errors import UnsuitableTable
from explainer.lessons.missing.lesson import MissingLesson


def list_checked_titles(lesson):
    timeline = lesson.run_lesson()
    checks.assert_valid_numbers(timeline)
    checks.assert_legible(timeline)
    assert max(len(step.caption) for step in timeline.steps) <= 240
    return [step.title for step in timeline.steps]


def select_one_hot_steps(steps):
    return [step for step in steps if "split nodes" in step.scene["tree"]]


def create_lesson_with_ten_one_hot_splits():
    codes = np.arange(600) % 20
    return MissingLesson(pd.DataFrame({"kind": [f"k{code}" for code in codes], "y": codes % 2}), "y")


def test_default_findings():
    titles = list_checked_titles(MissingLesson())
    assert 10 <= len(titles) <= 40
    assert {
        "Here, a gap carries meaning",
        "The split sends the gaps left",
        "This split sends the gaps right",
        "“Gaps kept” wins at 4 of 4 depths",
        "One-hot needs 4 splits to do the same",
        "“Native” wins at 3 of 4 depths",
    } <= set(titles)


def test_only_rows_with_missing_values_move_between_sides():
    lesson = MissingLesson()
    is_missing = np.isnan(lesson.dataset.X[:, 0])
    steps = [step for step in lesson.run_lesson().steps if step.phase in ("try", "keep")]
    left_x, right_x, chosen_x = (step.scene["rows"]["rows"].columns["x"] for step in steps[:3])
    assert left_x[is_missing].max() < left_x[~is_missing].min()
    assert right_x[is_missing].min() > right_x[~is_missing].max()
    assert np.array_equal(left_x[~is_missing], right_x[~is_missing])
    assert np.array_equal(chosen_x, left_x)


def test_decision_list_shows_every_one_hot_split():
    marks = select_one_hot_steps(MissingLesson().run_lesson().steps)[-1].scene["tree"]
    expected = [f"trade ≠ {name}" for name in ("welder", "farmer", "painter", "builder")]
    assert marks["conditions"].columns["text"] == expected


def test_truncated_decision_list_counts_every_row():
    marks = select_one_hot_steps(create_lesson_with_ten_one_hot_splits().run_lesson().steps)[-1].scene["tree"]
    assert marks["conditions"].columns["text"][-1] == "5 more splits"
    assert [int(label.split()[0]) for label in marks["leaf labels"].columns["text"]] == [30] * 5 + [150, 300]


def test_click_on_gain_segment_seeks_to_step_of_its_split():
    steps = create_lesson_with_ten_one_hot_splits().run_lesson().steps
    one_hot_steps = select_one_hot_steps(steps)
    targets = one_hot_steps[-1].scene["chart"]["segments"].columns["seek"]
    assert [steps[index] for index in targets] == one_hot_steps + [one_hot_steps[-1]] * 4


def test_uninformative_missing_values_and_lossless_one_hot_are_reported():
    titles = list_checked_titles(MissingLesson("churn", category_column="has_dependents"))
    assert "Here, a gap shows no clear meaning" in titles
    assert "One-hot does the same in one split" in titles


def test_conclusion_reports_tie():
    generator = np.random.default_rng(0)
    categories = generator.choice(["a", "b"], 200)
    frame = pd.DataFrame({"kind": categories, "y": (categories == "a") + generator.normal(size=200)})
    assert list_checked_titles(MissingLesson(frame, "y"))[-1] == "Here, neither way wins"


@pytest.mark.parametrize(("dropped_column", "absent_term"), [("trade", "one-hot"), ("income", "gap")])
def test_only_applicable_part_is_shown(dropped_column, absent_term):
    frame = registry.load_frame("gaps").drop(columns=dropped_column)
    titles = list_checked_titles(MissingLesson(frame, "loan"))
    assert len(titles) >= 10
    assert absent_term not in " ".join(titles).lower()


@pytest.mark.parametrize("class_count", [0, 2, 12])
def test_many_categories_and_special_characters(class_count):
    frame = checks.create_special_character_table(600, class_count or 2)
    frame["a<b"] = pd.qcut(frame["年齢"], 30).astype(str).mask(frame["größe"] > 1.5)
    frame["$$z$$"] = frame["$$z$$"].mask(frame["</script>"] > 1)
    lesson = MissingLesson(frame, "kind" if class_count else "</script>", max_depth=8)
    assert len(list_checked_titles(lesson)) <= 40


def test_table_without_missing_values_or_categories_is_rejected():
    with pytest.raises(UnsuitableTable, match="neither a number with gaps nor a category"):
        MissingLesson("iris").run_lesson()


@pytest.mark.parametrize("dropped_column", ["income", "trade"])
def test_nearly_constant_target_is_rejected(dropped_column):
    frame = registry.load_frame("gaps").drop(columns=dropped_column).assign(loan=np.arange(600) * 1e-14)
    with pytest.raises(UnsuitableTable, match="varies too little"):
        MissingLesson(frame, "loan").run_lesson()
