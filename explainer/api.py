"""The Python API: `lesson`, `explain`, and the object that they return."""

import html
import warnings
from collections.abc import Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from explainer.animation.timeline import Click, Step, Timeline, find_action_step
from explainer.datasets import DATASET_NAMES, Table
from explainer.datasets.drawn_points import POINTS_DATASET_NAME
from explainer.errors import InputError, TableNote
from explainer.export import formats
from explainer.export.files import write_atomically
from explainer.export.job import ExportJob, ProgressCallback, RenderOptions
from explainer.io import ReadOptions
from explainer.lessons.base import LessonDefinition
from explainer.lessons.registry import get_lesson_class
from explainer.player.serialization import serialize_timeline
lazy from explainer.adapters import replay
lazy from explainer.adapters.model_with_data import ModelWithData
lazy from explainer.export.html_page import render_page
lazy from explainer.export.progress import show_progress_bar
lazy from explainer.export.snippets import render_snippet
lazy from explainer.lessons.explain.lesson import ExplainLesson
lazy from explainer.player.component import PlayerPane


class Lesson:
    """A lesson with a fixed dataset and settings. Its models are fitted on first use."""

    def __init__(self, definition: LessonDefinition) -> None:
        self.definition = definition

    def __repr__(self) -> str:
        return f"<lesson {self.definition.key} on {self.definition.dataset.source}: {len(self.steps)} steps>"

    @cached_property
    def timeline(self) -> Timeline:
        return self.definition.run_lesson()

    @cached_property
    def serialized_timeline(self) -> bytes:
        return serialize_timeline(self.timeline)

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.timeline.steps

    @property
    def notes(self) -> tuple[str, ...]:
        """Messages about skipped rows, merged labels, omitted columns, and classes too rare to test."""
        return self.definition.notes

    def but(self, **settings: Any) -> Lesson:
        """Return a copy with `settings`, which may include `data`, replaced."""
        data = resolve_data(settings.pop("data", None))
        return Lesson(self.definition.with_settings(data, **settings))

    def save(
        self,
        path: str | PathLike[str],
        steps: slice | range | int = slice(None),
        *,
        size: tuple[int, int] = RenderOptions.size,
        theme: str = RenderOptions.theme,
        captions: bool = True,
        progress: ProgressCallback | None = None,
    ) -> list[Path]:
        """Export `steps` in the format that the suffix of `path` selects, and return the written paths.

        `progress` replaces the progress bar. It is called with the completed and the total count.
        """
        path = Path(path).expanduser()
        options = RenderOptions(size, theme, captions)
        formats.get_format(path)  # rejects an unsupported suffix before the fit
        with write_atomically(path) as temporary_path, show_progress_bar(path.name) as update_bar:
            timeline = self.timeline.select_steps(steps)
            job = ExportJob(timeline, self.definition.question, options, progress or update_bar)
            formats.run_export(job, temporary_path)
            return [path.with_name(output.name) for output in sorted(temporary_path.parent.iterdir())]

    def snippet(self, kind: str, path: str | PathLike[str], steps: slice | range | int = slice(None)) -> str:
        """Return the markup that embeds the output of `save(path, steps)` in a slide deck."""
        step_count = len(self.timeline.select_steps(steps).steps)
        return render_snippet(kind, Path(path), step_count, self.definition.question)

    def __panel__(self) -> Any:
        current_lesson = self

        def apply_action(step_index: int, request: int | Click) -> None:
            nonlocal current_lesson
            try:
                if action := current_lesson.steps[step_index].get_action(request):
                    next_lesson = current_lesson.but(**action.settings)
                    pane.param.update(
                        target_step_index=find_action_step(next_lesson.steps, action.target),
                        serialized_timeline=next_lesson.serialized_timeline,
                        notice="",
                    )
                    current_lesson = next_lesson
            except InputError as error:
                pane.notice = str(error)

        pane = PlayerPane(
            apply_action,
            serialized_timeline=self.serialized_timeline,
            sizing_mode="stretch_width",
            styles={"aspect-ratio": "16 / 9"},
        )
        return pane

    def servable(self, **options: Any) -> Any:
        """Add the lesson to a Panel application."""
        return self.__panel__().servable(**options)

    def _repr_html_(self) -> str:
        title = self.definition.question
        document = html.escape(render_page(self.serialized_timeline, title))
        style = "width: 100%; aspect-ratio: 16 / 9; border: 0"
        attributes = f'title="{html.escape(title)}" style="{style}" allow="fullscreen"'
        return f'<iframe {attributes} srcdoc="{document}"></iframe>'


def resolve_data(data: Any, options: ReadOptions = ReadOptions()) -> Any:
    """Read `data` as a Table if it is a file path. Return a dataset name, or any other object, unchanged."""
    if _is_file_path(data):
        return Table.from_source(data, options)
    options.check_applicable("a bundled data set")
    return data


def _is_file_path(data: Any) -> bool:
    if not isinstance(data, str):
        return isinstance(data, PathLike)
    if data in DATASET_NAMES or data == POINTS_DATASET_NAME:
        return False
    return bool(Path(data).suffix) or Path(data).is_file()


def lesson(name: str, data: Any = None, target: str | None = None, **settings: Any) -> Lesson:
    """Return a lesson on `data`: a dataset name, a data frame or a path. `treereel lessons` lists `name`."""
    lesson_class = get_lesson_class(name)
    return _create_lesson(lesson_class(resolve_data(data), target, **settings))


def explain(
    model: Any,
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    base_margin: Any = None,
    missing: float | None = None,
    feature_names: Sequence[str] | None = None,
    class_names: Sequence[str] | None = None,
    **settings: Any,
) -> Lesson:
    """Return the lesson for a fitted model, or for the path of a saved XGBoost or LightGBM model, on `X`.

    Without `y`, or on one row, it shows a row's path and prediction. No model stores `sample_weight` or
    `base_margin` (LightGBM's `init_score`), and no file stores `missing`: pass those used in training.
    `feature_names` and `class_names` are in the model's order.
    """
    model_with_data = ModelWithData.from_data(
        replay(model, missing),
        X,
        y,
        sample_weight=sample_weight,
        base_margin=base_margin,
        feature_names=feature_names,
        class_names=class_names,
    )
    return _create_lesson(ExplainLesson(model_with_data, **settings))


def _create_lesson(definition: LessonDefinition) -> Lesson:
    """Load the dataset eagerly, so that its errors and warnings point to the user's call."""
    if definition.notes:
        warnings.warn(" ".join(definition.notes), TableNote, stacklevel=3)
    return Lesson(definition)
