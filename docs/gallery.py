"""Writes gallery.md from the lesson definitions, and with --pictures each lesson's thumbnail."""

import sys
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path

import param

import explainer
from explainer.io.limits import MAX_ROW_COUNT
from explainer.lessons.base import LessonDefinition
from explainer.lessons.explain.lesson import ExplainLesson
from explainer.lessons.registry import get_lessons

DOCS_DIRECTORY = Path(__file__).parent
IMAGE_SIZE = (960, 540)


def format_parameter_row(name: str, parameter: param.Parameter) -> str:
    if not isinstance(parameter, param.Number):
        return f"| `{name}` |  |  | {parameter.doc} |"
    default = "`none`" if parameter.default is None else parameter.default
    minimum, maximum = parameter.bounds
    value_range = f"{minimum:,} to {maximum:,}"
    if parameter.allow_None:
        value_range += ", or `none`"
    return f"| `{name}` | {default} | {value_range} | {parameter.doc} |"


def render_parameter_table(parameters: Mapping[str, param.Parameter]) -> str:
    rows = [format_parameter_row(name, parameter) for name, parameter in parameters.items()]
    return "\n".join(["| Setting | Default | Range | Meaning |", "|---|---|---|---|", *rows])


def describe_data_requirements(lesson_class: type[LessonDefinition]) -> str:
    sentences = [f"Opens on `{lesson_class.default_dataset}`."]
    if lesson_class.data_requirements:
        sentences.append(f"Needs {lesson_class.data_requirements}.")
    max_row_count = lesson_class.fit_budget.max_row_count
    if max_row_count < MAX_ROW_COUNT:
        sentences.append(f"Samples a table of more than {max_row_count:,} rows.")
    if lesson_class.estimate_budget_fraction is not LessonDefinition.estimate_budget_fraction:
        sentences.append("[Costly settings](performance.md#request-bounds) reduce the number of rows used.")
    return " ".join(sentences)


def render_lesson_blocks(lesson_class: type[LessonDefinition]) -> list[str]:
    key = lesson_class.key
    common_parameters = LessonDefinition.get_parameters()
    specific_parameters = {
        name: parameter
        for name, parameter in lesson_class.get_parameters().items()
        if name not in common_parameters or parameter.default != common_parameters[name].default
    }
    return [
        f"### `{key}`: {lesson_class.question}",
        f"![A step of the {key} lesson](gallery/{key}.png)",
        lesson_class.summary,
        describe_data_requirements(lesson_class),
        render_parameter_table(specific_parameters),
    ]


def render_gallery() -> str:
    blocks = [
        "# Gallery",
        "<!-- Written by gallery.py. -->",
        "A setting with no range is text, or a choice that depends on the table; "
        "the first choice named is the default.",
    ]
    for group, lesson_classes in groupby(get_lessons().values(), lambda lesson_class: lesson_class.group):
        blocks.append(f"## {group}")
        for lesson_class in lesson_classes:
            blocks += render_lesson_blocks(lesson_class)
    blocks += [
        "## Settings of every lesson",
        "`none` leaves a generated table as its recipe has it.",
        render_parameter_table(LessonDefinition.get_parameters()),
        "## Settings of `explain`",
        render_parameter_table(ExplainLesson.get_parameters()),
    ]
    return "\n\n".join(blocks) + "\n"


def write_images() -> None:
    for key, lesson_class in get_lessons().items():
        path = DOCS_DIRECTORY / "gallery" / f"{key}.png"
        explainer.lesson(key).save(path, lesson_class.thumbnail_step, size=IMAGE_SIZE)
    explainer.lesson("boosting").save(DOCS_DIRECTORY / "boosting.gif", range(13), size=IMAGE_SIZE)


if __name__ == "__main__":
    (DOCS_DIRECTORY / "gallery.md").write_text(render_gallery(), "utf-8")
    if "--pictures" in sys.argv:
        write_images()
