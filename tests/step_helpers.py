"""Selects steps and reads their text, for the tests of individual lessons."""

import re

import checks

import explainer
from explainer.plotting.text_metrics import measure_text_width

CAPTION_WIDTH = 1200  # pixels
CAPTION_FONT_SIZE = 20


def create_long_name_lesson(key, class_count, **settings):
    """Use a table with long names, categories and missing values. A `class_count` of 0 is regression."""
    return explainer.lesson(
        key, checks.create_long_name_table(classes=class_count), checks.LONG_TARGET_NAME, **settings
    )


def create_checked_lesson(*arguments, **settings):
    """Return `explainer.lesson(...)`, after asserting that all of its formulas are correct."""
    lesson = explainer.lesson(*arguments, **settings)
    checks.assert_valid_numbers(lesson.timeline)
    return lesson


def select_steps(lesson, phase):
    return [step for step in lesson.steps if step.phase == phase]


def find_step(lesson, phase, title_prefix):
    """Return the first step of `phase` whose title starts with `title_prefix`."""
    steps = [step for step in select_steps(lesson, phase) if step.title.startswith(title_prefix)]
    assert steps, f"No {phase!r} step has a title that starts with {title_prefix!r}."
    return steps[0]


def join_step_text(steps):
    """Return the title, caption and formula of each step, one per line."""
    return "\n".join(text for step in steps for text in step.text)


def list_labels(step, pane_name):
    return [label[0] for label in checks.iter_label_boxes(step.scene[pane_name])]


def list_excerpt_cells(step, column_name):
    return list(step.scene["tree"][f"excerpt cells of {column_name}"].columns["text"])


def count_caption_lines(caption):
    lines = [""]
    for word in caption.split():
        if measure_text_width(lines[-1] + word, CAPTION_FONT_SIZE) > CAPTION_WIDTH:
            lines.append("")
        lines[-1] += word + " "
    return len(lines)


def assert_text_within_limits(lesson):
    for step in lesson.steps:
        assert count_caption_lines(step.caption) <= 2, step.caption
        assert len(step.title) <= 75, step.title


def assert_large_numbers_use_powers_of_ten(lesson):
    """No number has seven integer digits, except a `ccp_alpha` as the user gave it."""
    checks.assert_valid_numbers(lesson.timeline)
    checks.assert_legible(lesson.timeline)
    for step in lesson.steps:
        texts = list(step.text)
        if step.scrub:
            texts.append(step.scrub.formula[0])
        for pane in lesson.timeline.panes:
            texts += list_labels(step, pane.name)
        assert not re.search(r"(?<![\d.])(?<!ccp_alpha = )\d{7}", " ".join(texts)), step
