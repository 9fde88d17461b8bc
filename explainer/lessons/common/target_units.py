"""Lessons that restate a large target in thousands, millions or more."""

from dataclasses import replace
from functools import cached_property
from typing import ClassVar

from explainer.datasets import Dataset
from explainer.formatting.numbers import choose_named_unit
from explainer.lessons.base import LessonDefinition


class RescaledTargetLesson(LessonDefinition):
    """Gains and errors are squares, whose digits would overflow a label and then a float."""

    max_target_std: ClassVar[int] = 100_000

    @cached_property
    def dataset(self) -> Dataset:
        data = super().dataset
        if (std := data.y.std()) < self.max_target_std:
            return data
        exponent, unit = choose_named_unit(std)
        return replace(
            data,
            training_data=replace(data.training_data, y=data.y / 10.0**exponent),
            target_name=f"{data.target_name} ({unit})",
            source=f"{data.source}, target in {unit}",
        )
