"""The data source for drawn points. While a pen is active, the editor replaces the lesson."""

from dataclasses import replace
from typing import Any

from explainer.animation.timeline import Timeline
from explainer.datasets import Dataset
from explainer.datasets.drawn_points import (
    EDITOR_TOOLS,
    PLACEHOLDER_DATASET,
    ClickPosition,
    apply_click,
    create_points_dataset,
    list_point_classes,
    parse_points,
)
from explainer.errors import UnsuitableTable
from explainer.lessons.data_source import DataSource
from explainer.lessons.point_editor.compute import DEFAULT_SETTINGS, ModelKind
from explainer.lessons.point_editor.steps import EDIT_ACTION, build_editor_timeline

EDITOR_SETTINGS = ("pen", "points")


class DrawnPointsSource(DataSource):
    allows_suggestions = False

    def __init__(self, points_text: str, pen: str | None, lesson_group: str) -> None:
        self.points_text = points_text
        self.points = parse_points(points_text)
        self.pen = pen or EDITOR_TOOLS[0]
        self.model_kind = ModelKind.from_lesson_group(lesson_group)

    @property
    def replaces_lesson(self) -> bool:
        return self.pen != "off"

    def load_dataset(self) -> Dataset:
        class_names = list_point_classes(self.points)
        return (
            create_points_dataset(self.points, class_names) if len(class_names) > 1 else PLACEHOLDER_DATASET
        )

    def list_options(self, name: str) -> list[str]:
        return list(EDITOR_TOOLS) if name == "pen" else []

    def is_setting_used(self, name: str) -> bool:
        return self._is_used_by_editor(name) if self.replaces_lesson else super().is_setting_used(name)

    def create_replacement_timeline(self, lesson: Any) -> Timeline | None:
        if self.replaces_lesson:
            names = [name for name in DEFAULT_SETTINGS[self.model_kind] if name in lesson.param]
            settings = {name: lesson.get_effective_value(name) for name in names}
            return build_editor_timeline(self.points, self.pen, self.model_kind, settings)
        if len(list_point_classes(self.points)) < 2:
            raise UnsuitableTable("Draw points of at least two classes first.")
        return None

    def extend_timeline(self, timeline: Timeline) -> Timeline:
        steps = tuple(replace(step, actions=(*step.actions, EDIT_ACTION)) for step in timeline.steps)
        return replace(timeline, steps=steps)

    def apply_click(self, lesson: Any, click: Any) -> dict[str, Any]:
        """Also reset the settings that select a row or a class, which may no longer exist."""
        if not (self.replaces_lesson and isinstance(click, ClickPosition)):
            return {}
        defaults = {
            name: lesson.param[name].default
            for name in lesson.get_changed_settings()
            if lesson.depends_on_dataset(name) and not self._is_used_by_editor(name)
        }
        return defaults | {"points": apply_click(self.points_text, self.pen, click)}

    def _is_used_by_editor(self, name: str) -> bool:
        return name in EDITOR_SETTINGS or name in DEFAULT_SETTINGS[self.model_kind]
