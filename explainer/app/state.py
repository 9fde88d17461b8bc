"""The session state: everything that determines the lesson on screen, and its transitions."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from explainer.app.uploads import ModelUpload, TableUpload, Uploads
from explainer.datasets.drawn_points import POINTS_DATASET_NAME
from explainer.lessons.base import LessonDefinition
from explainer.lessons.explain.lesson import ExplainLesson
from explainer.lessons.point_editor.source import EDITOR_SETTINGS
from explainer.lessons.registry import get_lesson_class

UPLOAD = "upload"  # the dataset name of the visitor's table
EXPLAIN = ExplainLesson.key
DEFAULT_LESSON = "split"
type Settings = frozendict[str, Any]


@dataclass(frozen=True)
class BuildRequest:
    """The part of a `SessionState` that a build depends on. `uploads` is None for bundled data."""

    lesson: str
    dataset: str
    settings: Settings
    uploads: Uploads | None = None


@dataclass(frozen=True)
class SessionState:
    """The controls, the URL and the build request are all derived from one instance."""

    lesson: str = DEFAULT_LESSON
    # The dataset that the visitor chose, which every lesson uses. None selects each lesson's default.
    chosen_dataset: str | None = None
    # Overrides `chosen_dataset` in this lesson only: set by a prompt, or when the lesson declines the choice.
    temporary_dataset: str | None = None
    # Values that differ from the lesson's defaults.
    settings: Settings = field(default_factory=frozendict)
    # The values of EDITOR_SETTINGS. They persist while another dataset is in use.
    drawing: Settings = field(default_factory=frozendict)
    uploads: Uploads = field(default_factory=Uploads)

    @property
    def lesson_class(self) -> type[LessonDefinition]:
        return ExplainLesson if self.lesson == EXPLAIN else get_lesson_class(self.lesson)

    @property
    def dataset(self) -> str:
        """The name of the dataset on screen."""
        return self.temporary_dataset or self.chosen_dataset or self.lesson_class.default_dataset

    @property
    def build_request(self) -> BuildRequest:
        settings = self.settings | self.drawing if self.dataset == POINTS_DATASET_NAME else self.settings
        uploads = self.uploads if self.dataset == UPLOAD else None
        return BuildRequest(self.lesson, self.dataset, settings, uploads)

    def open_lesson(self, lesson: str) -> SessionState:
        if lesson == self.lesson:
            return self
        chosen_dataset = UPLOAD if lesson == EXPLAIN else self.chosen_dataset
        return SessionState(lesson, chosen_dataset, drawing=self.drawing, uploads=self.uploads)

    def choose_dataset(self, dataset: str | None) -> SessionState:
        """Leave `explain`, if it is open, because it only runs on the uploaded model."""
        state = self.open_lesson(DEFAULT_LESSON) if self.lesson == EXPLAIN else self
        changed = replace(state, chosen_dataset=dataset, temporary_dataset=None)
        return changed if changed.dataset == state.dataset else changed.reset_dataset_settings()

    def substitute_dataset(self, dataset: str) -> SessionState:
        """Use `dataset` in this lesson without changing the visitor's choice."""
        changed = replace(self, temporary_dataset=None)
        if changed.dataset != dataset:
            changed = replace(self, temporary_dataset=dataset)
        return changed if changed.dataset == self.dataset else changed.reset_dataset_settings()

    def reset_dataset_settings(self) -> SessionState:
        """Drop the settings whose meaning or options depend on the dataset."""
        depends_on_dataset = self.lesson_class.depends_on_dataset
        settings = {name: value for name, value in self.settings.items() if not depends_on_dataset(name)}
        return replace(self, settings=frozendict(settings))

    def update_settings(self, changes: Mapping[str, Any]) -> SessionState:
        """Apply the changes of a control or of a lesson's `Action`, which may include `data` and `click`.

        Types and ranges are checked here. Options that depend on the dataset are checked by the build.
        """
        changes = dict(changes)
        state = self.substitute_dataset(changes.pop("data")) if "data" in changes else self
        if "click" in changes:
            return state._apply_click(changes["click"])
        lesson_class = state.lesson_class
        settings, drawing = dict(state.settings), dict(state.drawing)
        for name, value in changes.items():
            value = lesson_class.check_setting(name, value)
            if name in EDITOR_SETTINGS and state.dataset != POINTS_DATASET_NAME:
                continue
            values = drawing if name in EDITOR_SETTINGS else settings
            values[name] = value
            if value == lesson_class.param[name].default:
                del values[name]
        return replace(state, settings=frozendict(settings), drawing=frozendict(drawing))

    def _apply_click(self, click: Any) -> SessionState:
        if self.dataset != POINTS_DATASET_NAME:
            return self
        lesson = self.lesson_class(POINTS_DATASET_NAME, **self.build_request.settings).with_settings(
            click=click
        )
        return replace(self, settings=frozendict(), drawing=frozendict()).update_settings(
            lesson.get_changed_settings()
        )

    def set_table(self, table: TableUpload | None) -> SessionState:
        """Use `table` in the open lesson, or with None remove it. The first table for a model explains it."""
        is_model_waiting = self.uploads.model is not None and self.uploads.table is None
        state = replace(self, uploads=replace(self.uploads, table=table))
        if table is None:
            return state.drop_missing_uploads()
        if is_model_waiting or self.lesson == EXPLAIN:
            return state.open_lesson(EXPLAIN).reset_dataset_settings()
        return state.choose_dataset(UPLOAD).reset_dataset_settings()

    def set_model(self, model: ModelUpload | None) -> SessionState:
        """Explain `model` if there is a table, or with None remove it."""
        state = replace(self, uploads=replace(self.uploads, model=model))
        if model is None or self.uploads.table is None:
            return state.drop_missing_uploads()
        return replace(state.open_lesson(EXPLAIN), settings=frozendict())

    def drop_missing_uploads(self) -> SessionState:
        """Fall back to the default lesson or dataset where the state refers to an upload that is absent."""
        state = self
        if state.lesson == EXPLAIN and not (state.uploads.table and state.uploads.model):
            state = state.open_lesson(DEFAULT_LESSON)
        if state.chosen_dataset == UPLOAD and not state.uploads.table:
            if state.temporary_dataset:
                return replace(state, chosen_dataset=None).substitute_dataset(state.temporary_dataset)
            return state.choose_dataset(None)
        return state
