"""The input of an exporter."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from explainer.animation.timeline import Timeline
from explainer.errors import InputError
from explainer.plotting.theme import THEMES

# It receives the completed and the total count of work items, and may raise to cancel the export.
type ProgressCallback = Callable[[int, int], None]

MIN_SIZE = (320, 180)
MAX_SIZE = (7680, 4320)


@dataclass(frozen=True)
class RenderOptions:
    size: tuple[int, int] = (1920, 1080)  # width and height in pixels
    theme: str = "light"
    captions: bool = True

    def __post_init__(self) -> None:
        if self.theme not in THEMES:
            raise InputError(f"theme must be {' or '.join(THEMES)}, not “{self.theme}”.")
        if not _is_valid_size(self.size):
            raise InputError(
                f"size must be a width and height from {MIN_SIZE} to {MAX_SIZE} pixels, not {self.size}."
            )


def _is_valid_size(size: Any) -> bool:
    match size:
        case [int(width), int(height)]:
            return MIN_SIZE[0] <= width <= MAX_SIZE[0] and MIN_SIZE[1] <= height <= MAX_SIZE[1]
    return False


@dataclass(frozen=True)
class ExportJob:
    timeline: Timeline
    title: str
    render_options: RenderOptions
    report_progress: ProgressCallback = lambda completed_count, total_count: None

    def iter_with_progress[Item](self, items: Sequence[Item]) -> Iterator[Item]:
        for completed_count, item in enumerate(items):
            self.report_progress(completed_count, len(items))
            yield item
        self.report_progress(len(items), len(items))

    def iter_step_indices(self) -> Iterator[int]:
        return self.iter_with_progress(range(len(self.timeline.steps)))
