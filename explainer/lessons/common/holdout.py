"""Lessons that score models on held-out rows."""

from dataclasses import replace

from explainer.animation.timeline import Timeline
from explainer.datasets.train_test_split import describe_rare_classes
from explainer.lessons.base import LessonDefinition


class HoldoutLesson(LessonDefinition):
    """Reports the classes that are too rare to test, in `notes` and in the first step's caption."""

    @property
    def rare_class_notes(self) -> tuple[str, ...]:
        return describe_rare_classes(self.dataset)

    @property
    def notes(self) -> tuple[str, ...]:
        return (*super().notes, *self.rare_class_notes)

    def run_lesson(self) -> Timeline:
        timeline = super().run_lesson()
        if self.source.replaces_lesson or not self.rare_class_notes:
            return timeline
        first_step, *later_steps = timeline.steps
        caption = " ".join([first_step.caption, *self.rare_class_notes])
        return replace(timeline, steps=(first_step.with_text(caption=caption), *later_steps))
