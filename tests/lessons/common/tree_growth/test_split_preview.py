"""The preview of the root's children follows the dragged threshold."""

import numpy as np
import pytest

import explainer


def select_rows(mark, names, candidate=None):
    rows = zip(*(mark.columns[name] for name in names), strict=True)
    if candidate is None:
        return sorted(rows)
    return sorted(
        row
        for row, row_candidate in zip(rows, mark.columns["candidate"], strict=True)
        if row_candidate in (candidate, -1)
    )


def test_dragged_preview_shows_condition_and_counts_of_each_candidate():
    lesson = explainer.lesson("split", data="iris")
    step = next(step for step in lesson.steps if step.phase == "scan")
    data = lesson.definition.dataset
    values = data.X[:, 0]
    for candidate, condition in enumerate(step.scrub.formula.parts[1]):
        labels = [text for (text,) in select_rows(step.scene["tree"]["dragged words"], ["text"], candidate)]
        threshold = condition.split()[-1]
        left_count = np.count_nonzero(values <= float(threshold))
        assert any(label.endswith(f"≤ {threshold}") for label in labels)
        for row_count in (left_count, len(values) - left_count):
            assert any(label.startswith(f"{row_count} {data.row_noun}") for label in labels)


@pytest.mark.parametrize("name", ["iris", "sine", "gaps", "churn"])
def test_dragging_to_best_candidate_matches_static_preview(name):
    steps = explainer.lesson("split", data=name, max_depth=1).steps
    for step in (step for step in steps if step.phase == "scan"):
        marks = step.scene["tree"]
        for mark_name, columns in (("words", ["text", "x", "y"]), ("bars", ["x", "x1", "y", "fill"])):
            actual = select_rows(marks[f"dragged {mark_name}"], columns, step.scrub.initial_index)
            assert actual == select_rows(marks[mark_name], columns)


def test_xgboost_stump_follows_drag():
    step = explainer.lesson("xgboost", data="moons").definition.build_preview(5).steps[0]
    labels = [text for (text,) in select_rows(step.scene["side"]["dragged sums"], ["text"], 0)]
    assert step.scrub.initial_index != 0
    assert step.scrub.formula.parts[0][0] in labels
