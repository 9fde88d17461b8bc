"""Lessons whose later steps need slow fits that the earlier ones do not."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from explainer.animation.timeline import Step, Timeline
from explainer.lessons.base import LessonDefinition


class IncrementalLesson(LessonDefinition):
    """A preview stops at its step. Fits go through `ScopedFitCache`, so the full build reuses them."""

    def iter_steps(self) -> Iterator[Step]:
        raise NotImplementedError

    def create_timeline(self, steps: tuple[Step, ...]) -> Timeline:
        raise NotImplementedError

    def build_timeline(self) -> Timeline:
        return self.create_timeline(tuple(self.iter_steps()))

    def build_preview(self, step_index: int) -> Timeline | None:
        if not self.source.is_bundled or step_index < 0:
            return None
        steps = tuple(islice(self.iter_steps(), step_index, step_index + 1))
        return replace(self.create_timeline(steps), first_step_index=step_index) if steps else None
