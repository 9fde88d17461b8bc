"""The three panes of the bootstrap lesson, and the scene of each phase of a bag."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cache

import numpy as np

from explainer.animation.marks import Marks
from explainer.animation.timeline import Scene, StepName
from explainer.datasets import Dataset
from explainer.lessons.bootstrap.compute import Bag
from explainer.lessons.bootstrap.forest_plots import MeanPredictionPlot, ScoreCurvePlot, draw_bag_fractions
from explainer.lessons.bootstrap.plot_captions import format_score_heading
from explainer.lessons.bootstrap.sample_plots import RowStrip
from explainer.lessons.bootstrap.tree_plots import TreePlot
from explainer.plotting.axes import Box
from explainer.plotting.layout import SPLIT_BOTTOM
from explainer.trees import Ensemble

BAG_PANE, TREE_PANE, FOREST_PANE = PANES = SPLIT_BOTTOM.create_panes("bag", "tree", "forest")


class BootstrapScenes:
    """The charts cover all `bags`. A click on one that is not in `shown_numbers` seeks to the next that is.

    If `has_bags` is false, every tree votes on every row, and only `draw_vote` applies.
    """

    def __init__(
        self,
        data: Dataset,
        forest: Ensemble,
        bags: Sequence[Bag],
        shown_numbers: Sequence[int],
        *,
        has_bags: bool = True,
    ) -> None:
        self._data = data
        self._bags = bags
        self._shown_numbers = shown_numbers
        self._strip = RowStrip(BAG_PANE.width, data, bags, has_bags)
        self._tree_plot = TreePlot(Box.from_pane(TREE_PANE), data, bags)
        self._forest_plot: MeanPredictionPlot | ScoreCurvePlot
        if self._tree_plot.shows_all_features:
            self._forest_plot = MeanPredictionPlot(self._tree_plot.scatter, forest, shown_numbers)
        else:
            seek_steps = dict(enumerate(self._list_seek_steps("vote"), 1))
            heading = format_score_heading(data, has_bags)
            self._forest_plot = ScoreCurvePlot(Box.from_pane(FOREST_PANE), data, bags, heading, seek_steps)
        # Consecutive scenes share these marks.
        self._draw_ensemble = cache(self._forest_plot.draw_ensemble)
        self._draw_tree = cache(self._tree_plot.draw_fit if has_bags else self._tree_plot.draw_without_bag)

    def draw_start(self) -> Scene:
        return _create_scene(self._strip.draw_table(), self._tree_plot.draw_rows(), self._draw_ensemble(0))

    def draw_sampling(self, bag: Bag) -> Scene:
        return _create_scene(
            self._strip.draw_sampling(bag), self._tree_plot.draw_bag(bag), self._draw_previous_ensemble(bag)
        )

    def draw_fit(self, bag: Bag) -> Scene:
        return _create_scene(
            self._strip.draw_bag(bag), self._draw_tree(bag), self._draw_previous_ensemble(bag)
        )

    def draw_test(self, bag: Bag) -> Scene:
        forest_marks = self._draw_previous_ensemble(bag) | self._forest_plot.draw_tree_score(bag.number)
        return _create_scene(self._strip.draw_test(bag), self._tree_plot.draw_test(bag), forest_marks)

    def draw_vote(self, bag: Bag) -> Scene:
        return _create_scene(
            self._strip.draw_votes(bag), self._draw_tree(bag), self._draw_ensemble(bag.number)
        )

    def draw_result(self, expected_fraction: float) -> Scene:
        fractions = np.array([bag.distinct_row_count for bag in self._bags]) / len(self._data)
        bars = draw_bag_fractions(
            Box.from_pane(TREE_PANE), fractions, expected_fraction, self._list_seek_steps("draw")
        )
        return {**self.draw_vote(self._bags[-1]), TREE_PANE.name: bars}

    def _draw_previous_ensemble(self, bag: Bag) -> Marks:
        """Draw the ensemble as it was after the shown bag that precedes `bag`."""
        index = bisect_left(self._shown_numbers, bag.number)
        return self._draw_ensemble(self._shown_numbers[index - 1] if index else 0)

    def _list_seek_steps(self, phase: str) -> list[StepName]:
        shown_numbers = self._shown_numbers
        return [StepName(phase, shown_numbers[bisect_left(shown_numbers, bag.number)]) for bag in self._bags]


def _create_scene(bag_marks: Marks, tree_marks: Marks, forest_marks: Marks) -> Scene:
    return {BAG_PANE.name: bag_marks, TREE_PANE.name: tree_marks, FOREST_PANE.name: forest_marks}
