"""The functions that worker processes run. Arguments and results are pickled."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from explainer import api
from explainer.animation.timeline import Step
from explainer.app import upload_reader, worker
from explainer.app.controls import Control, describe_controls
from explainer.app.state import EXPLAIN, BuildRequest
from explainer.errors import InputError, UnsuitableTable
from explainer.lessons.base import LessonDefinition
from explainer.lessons.explain.lesson import ExplainLesson
from explainer.lessons.registry import get_lesson_class
from explainer.player.serialization import serialize_timeline


@dataclass(frozen=True)
class BuildResult:
    serialized_timeline: bytes
    steps: tuple[Step, ...]  # without their marks; the server needs only their actions
    controls: tuple[Control, ...]
    notes: tuple[str, ...]


def create_lesson(request: BuildRequest) -> LessonDefinition:
    uploads = request.uploads
    if uploads is None:
        return get_lesson_class(request.lesson)(request.dataset, **request.settings)
    if request.lesson == EXPLAIN:
        return ExplainLesson(upload_reader.bind_model(uploads), **request.settings)
    assert uploads.table
    target = upload_reader.resolve_target(uploads)
    if not target:
        raise UnsuitableTable(f"The {request.lesson} lesson needs a target. Choose one for your table.")
    columns = {"task": uploads.table.task, "keep": uploads.table.keep, "drop": uploads.table.drop}
    return get_lesson_class(request.lesson)(
        upload_reader.load_table(uploads), target, **request.settings | columns
    )


def build_lesson(request: BuildRequest) -> BuildResult:
    lesson = create_lesson(request)
    timeline = lesson.run_lesson()
    steps = tuple(replace(step, scene={}, row_formula=None, scrub=None) for step in timeline.steps)
    return BuildResult(
        serialize_timeline(timeline), steps, describe_controls(lesson), api.Lesson(lesson).notes
    )


def build_preview(request: BuildRequest, step_index: int) -> bytes:
    """Serialize one step alone. Return b"" if the lesson has no preview; the full build reports errors."""
    with suppress(InputError):
        if timeline := create_lesson(request).build_preview(step_index):
            return serialize_timeline(timeline.resolve_seek_targets(is_preview=True))
    return b""


def export_lesson(request: BuildRequest, path: Path, steps: slice | int, theme: str) -> Path:
    lesson = api.Lesson(create_lesson(request))
    (written_path,) = lesson.save(path, steps, theme=theme, progress=worker.report_progress)
    return written_path
