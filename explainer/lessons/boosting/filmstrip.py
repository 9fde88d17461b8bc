"""Thumbnails of the latest trees of an ensemble. A click on one seeks to the step that fits it."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from explainer.animation.marks import Mark, Marks, create_span, create_text
from explainer.animation.timeline import StepName
from explainer.lessons.boosting.compute import BoostingRound
from explainer.plotting.axes import Box, draw_heading
from explainer.plotting.theme import FOREGROUND, MUTED, PANEL_COLOR, TRANSPARENT

SLOT_COUNT = 6
SLOT_SPACING = 8


class Filmstrip:
    def __init__(
        self,
        box: Box,
        heading: str,
        rounds: Sequence[BoostingRound],
        draw_thumbnail: Callable[[BoostingRound, Box, int], Mark],
        highlight_color: int,
    ) -> None:
        self.box = box
        self.heading = heading
        self.rounds = rounds
        self.highlight_color = highlight_color
        self._draw_thumbnail = cache(draw_thumbnail)

    def draw_trees(self, last_number: int, *, highlights_last: bool) -> Marks:
        """Draw the trees up to round `last_number`. Slots for later trees are empty."""
        fitted_count = sum(round_.number <= last_number for round_ in self.rounds)
        rounds = self.rounds[max(0, fitted_count - SLOT_COUNT) :][:SLOT_COUNT]
        numbers = np.array([round_.number for round_ in rounds])
        is_highlighted = (numbers == last_number) & highlights_last
        box = self.box
        pitch = (box.right - box.left + SLOT_SPACING) / SLOT_COUNT
        lefts = box.left + pitch * np.arange(len(rounds))
        rights = lefts + pitch - SLOT_SPACING
        marks = draw_heading(self.heading, box.left, box.right)
        marks["slots"] = create_span("cards", lefts, box.top, rights, box.bottom).with_columns(
            fill=PANEL_COLOR,
            stroke=np.where(is_highlighted, self.highlight_color, TRANSPARENT),
            width=2.5,
            id=numbers,
            seek=[StepName("fit", round_.number) for round_ in rounds],
        )
        label_colors = np.where(is_highlighted, FOREGROUND, MUTED)
        labels = [str(number) for number in numbers]
        marks["numbers"] = create_text(
            (lefts + rights) / 2, box.bottom + 14, labels, id=numbers, fill=label_colors
        )
        for index, round_ in enumerate(rounds):
            if round_.number <= last_number:
                slot = Box(lefts[index], box.top, rights[index], box.bottom)
                color = self.highlight_color if is_highlighted[index] else MUTED
                marks[f"tree {round_.number}"] = self._draw_thumbnail(round_, slot, color)
        return marks
