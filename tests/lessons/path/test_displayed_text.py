"""Caption length and labels in the path lesson."""

import pytest
from step_helpers import assert_text_within_limits, create_long_name_lesson, list_labels, select_steps


@pytest.mark.parametrize("class_count", [9, 2, 0])
def test_long_names_keep_captions_and_titles_within_limits(class_count):
    assert_text_within_limits(create_long_name_lesson("path", class_count))


def test_two_long_categories_stay_distinct():
    step = select_steps(create_long_name_lesson("path", class_count=9), "tree")[2]
    assert list_labels(step, "rules")[-1].endswith("Southern or Western")
