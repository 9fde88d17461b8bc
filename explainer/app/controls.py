"""Plain descriptions of the controls for a lesson's settings. They are computed with each build."""

from dataclasses import dataclass, field
from typing import Any

import param

from explainer.lessons.base import LessonDefinition
from explainer.lessons.parameters import AutomaticNumber, Choice


@dataclass(frozen=True)
class Control:
    """Equality ignores `value`, so two equal controls can share a widget."""

    name: str
    label: str
    value: Any = field(compare=False)


@dataclass(frozen=True)
class SliderControl(Control):
    start: float
    end: float
    step: float
    has_none: bool


@dataclass(frozen=True)
class SelectControl(Control):
    options: tuple[str, ...]


@dataclass(frozen=True)
class TextControl(Control):
    max_length: int
    placeholder: str


def describe_controls(lesson: LessonDefinition) -> tuple[Control, ...]:
    """Describe each setting that is not hidden and that affects `lesson` on its dataset."""
    visible_names = [
        name for name, setting in lesson.get_parameters().items() if (setting.precedence or 0) >= 0
    ]
    return tuple(_describe_control(lesson, name) for name in visible_names if lesson.is_applicable(name))


def _describe_control(lesson: LessonDefinition, name: str) -> Control:
    setting, value = lesson.param[name], lesson.get_effective_value(name)
    if isinstance(setting, param.Number):
        has_none = setting.allow_None and not (
            lesson.depends_on_dataset(name) or isinstance(setting, AutomaticNumber)
        )
        return SliderControl(name, setting.label, value, *lesson.get_slider_range(name), has_none)
    if isinstance(setting, Choice):
        return SelectControl(name, setting.label, value, tuple(lesson.get_choices(name)))
    return TextControl(name, setting.label, value, setting.max_length, setting.placeholder)
