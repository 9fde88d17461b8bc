"""Captions of the bootstrap lesson where the two-class description is false."""

from step_helpers import create_checked_lesson, join_step_text, select_steps


def test_multiclass_tie_is_described_as_going_to_first_tied_class():
    lesson = create_checked_lesson("bootstrap", "iris")
    assert "go to the first tied class" in join_step_text(select_steps(lesson, "vote"))
    assert "go to the first class" not in join_step_text(lesson.steps)
