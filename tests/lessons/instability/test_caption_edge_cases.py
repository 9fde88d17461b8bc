"""Captions of the instability lesson where the usual conclusion is false."""

from step_helpers import create_checked_lesson, find_step


def test_unlimited_trees_are_described_as_having_pure_leaves_of_several_rows():
    step = find_step(create_checked_lesson("instability", "moons"), "grow", "No limit: each tree")
    rows_per_leaf = float(step.formula.split()[-1])
    assert rows_per_leaf > 2
    assert "until the rows in each leaf agree" in step.caption
