"""Plots of all trees or bags together."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from explainer.animation.marks import Mark, Marks, create_span, create_text
from explainer.animation.timeline import StepName
from explainer.datasets import Dataset
from explainer.lessons.bootstrap import plot_captions
from explainer.lessons.bootstrap.compute import Bag, ScoreCounts
from explainer.plotting.axes import Axis, Box, Plot, draw_dashed_line, draw_step_line
from explainer.plotting.line_chart import LineChart, Series
from explainer.plotting.scatter import REGION_FILL_ALPHA, FeatureScatter, compute_prediction_colors
from explainer.plotting.theme import FOREGROUND, GRID_COLOR, MUTED
from explainer.trees import Ensemble

_BAR_HALF_WIDTH = 0.36  # in bags


class MeanPredictionPlot:
    """The mean prediction of the first trees, for each of `tree_counts`. `scatter` shows all features."""

    def __init__(self, scatter: FeatureScatter, forest: Ensemble, tree_counts: Collection[int]) -> None:
        self._scatter = scatter
        self._grid = scatter.create_grid(forest.trees)
        self._mean_by_tree_count = {
            tree_count: self._draw_mean(predictions)
            for tree_count, predictions in enumerate(forest.iter_staged_margins(self._grid.X), 1)
            if tree_count in tree_counts
        }

    def draw_ensemble(self, tree_count: int) -> Marks:
        scatter = self._scatter
        marks = scatter.plot.draw_axes(plot_captions.format_average_heading(scatter.data, tree_count))
        if not tree_count:
            return marks | {"rows": scatter.dots.with_columns(alpha=0.3)}
        return marks | {
            "rows": scatter.dots.with_columns(alpha=0.85),
            "mean": self._mean_by_tree_count[tree_count],
        }

    def draw_tree_score(self, number: int) -> Marks:
        """This plot has no scores, so testing a tree adds no marks."""
        return {}

    def _draw_mean(self, predictions: np.ndarray) -> Mark:
        if self._scatter.is_curve:
            y = self._scatter.plot.y_axis(predictions[:, 0])
            return draw_step_line(self._grid.edges[0], y, stroke=FOREGROUND, width=2)
        fill, confidence = compute_prediction_colors(self._scatter.data, predictions)
        return self._grid.draw_surface(fill, (REGION_FILL_ALPHA + 0.06) * confidence)


class ScoreCurvePlot:
    """The ensemble's out-of-bag score by tree count, with the score of each single tree."""

    def __init__(
        self, box: Box, data: Dataset, bags: Sequence[Bag], heading: str, seek_steps: Mapping[int, StepName]
    ) -> None:
        def get_value(score: ScoreCounts) -> float:
            return score.auc if data.task.is_binary else score.mean

        tree_scores = np.array([get_value(bag.out_of_bag_score) for bag in bags])
        ensemble_scores = np.array([get_value(bag.vote.score) for bag in bags])
        perfect_score = 1 if data.task.is_classification else 0
        x_axis = Axis(
            0.5, len(bags) + 0.5, *box.x_range, plot_captions.TREE_COUNT_AXIS_TITLE, is_integer=True
        )
        y_axis = Axis.from_values([*ensemble_scores, *tree_scores, perfect_score], box.y_range)
        series = [
            Series(plot_captions.SINGLE_TREE_SERIES, tree_scores, MUTED, shape=3, line_width=0),
            Series(plot_captions.ENSEMBLE_SERIES, ensemble_scores, FOREGROUND, show_points=False),
        ]
        tree_counts = range(1, len(bags) + 1)
        self._chart = LineChart(Plot(box, x_axis, y_axis), heading, tree_counts, series, seek_steps)

    def draw_ensemble(self, tree_count: int) -> Marks:
        return self._chart.draw_series(tree_count)

    def draw_tree_score(self, number: int) -> Marks:
        """Reveal the score of tree `number`, which has not voted yet."""
        return self._chart.draw_series(
            {plot_captions.SINGLE_TREE_SERIES: number, plot_captions.ENSEMBLE_SERIES: number - 1}
        )


def draw_bag_fractions(
    box: Box, fractions: np.ndarray, expected_fraction: float, seek_steps: list[StepName]
) -> Marks:
    """Draw a bar for the fraction of the rows in each bag, and a line at `expected_fraction`."""
    numbers = np.arange(1, len(fractions) + 1)
    x_axis = Axis(0.4, len(fractions) + 0.6, *box.x_range, plot_captions.BAG_AXIS_TITLE, is_integer=True)
    y_axis = Axis(0, 100, *box.y_range, plot_captions.PERCENT_AXIS_TITLE)
    left = x_axis(numbers - _BAR_HALF_WIDTH)
    right = x_axis(numbers + _BAR_HALF_WIDTH)
    top = y_axis(100 * fractions)
    bars = create_span("regions", left, top, right, box.bottom, fill=GRID_COLOR, seek=seek_steps)
    expected_y = float(y_axis(100 * expected_fraction))
    label = plot_captions.format_expected_fraction_label(expected_fraction)
    return Plot(box, x_axis, y_axis).draw_axes(plot_captions.BAG_FRACTIONS_HEADING) | {
        "fractions": bars.with_start(y=box.bottom),
        "expected": draw_dashed_line(box.left, expected_y, box.right, expected_y, stroke=FOREGROUND),
        "expected label": create_text(box.right, box.top + 6, label, align="right", fill=FOREGROUND),
    }
