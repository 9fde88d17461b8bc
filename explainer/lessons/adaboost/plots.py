"""The four panes of the AdaBoost lesson, and the scene of each phase of a round."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cache

import numpy as np

from explainer.animation.marks import Mark, Marks, create_span
from explainer.animation.timeline import Scene, StepName
from explainer.lessons.adaboost.captions import AdaBoostCaptions
from explainer.lessons.adaboost.compute import AdaBoostRound, HoldoutEvaluation
from explainer.lessons.adaboost.row_plots import WeightedRowsPlot, create_vote_plot
from explainer.plotting.axes import Axis, Box, Plot
from explainer.plotting.layout import TWO_BY_TWO
from explainer.plotting.line_chart import LineChart, Series
from explainer.plotting.theme import ACCENT, FOREGROUND, MUTED, PANEL_COLOR

ROWS_PANE, VOTE_PANE, WEIGHTS_PANE, ERRORS_PANE = PANES = TWO_BY_TWO.create_panes(
    "rows", "vote", "says", "errors"
)
_BAR_HALF_WIDTH = 0.35  # in rounds


class AdaBoostScenes:
    """The charts cover all rounds. A click on one outside `shown_numbers` seeks to the next shown one."""

    def __init__(self, captions: AdaBoostCaptions, shown_numbers: Sequence[int]) -> None:
        self._captions = captions
        self._rounds = captions.rounds
        self._rows_plot = WeightedRowsPlot(Box.from_pane(ROWS_PANE), captions)
        self._vote_plot = create_vote_plot(Box.from_pane(VOTE_PANE), captions)
        self._chart_box = Box.from_pane(WEIGHTS_PANE, bottom_margin=28)
        self._round_numbers = np.arange(1, len(self._rounds) + 1)
        self._round_axis = Axis(0.5, len(self._rounds) + 0.5, *self._chart_box.x_range, is_integer=True)
        self._seek_steps = {
            round_.number: StepName("vote", shown_numbers[bisect_left(shown_numbers, round_.number)])
            for round_ in self._rounds
        }
        error_counts = np.array([round_.ensemble_error_count for round_ in self._rounds], float)
        error_axis = Axis(0, 1.1 * max(1, error_counts.max()), *self._chart_box.y_range, is_integer=True)
        self._error_chart = self._create_line_chart(captions.error_curve_heading, error_counts, error_axis)
        # Consecutive scenes share these marks.
        self._get_ensemble_panes = cache(self._draw_ensemble_panes)
        self._get_fitted_tree = cache(self._rows_plot.draw_fitted_tree)

    def draw_start(self) -> Scene:
        return {**self._get_ensemble_panes(0), ROWS_PANE.name: self._rows_plot.draw_rows(self._rounds[0])}

    def draw_fit(self, round_: AdaBoostRound) -> Scene:
        return {**self._get_ensemble_panes(round_.number - 1), ROWS_PANE.name: self._get_fitted_tree(round_)}

    def draw_vote(self, round_: AdaBoostRound) -> Scene:
        return {**self._get_ensemble_panes(round_.number), ROWS_PANE.name: self._get_fitted_tree(round_)}

    def draw_reweighting(self, round_: AdaBoostRound, next_round: AdaBoostRound) -> Scene:
        rows = self._rows_plot.draw_fitted_tree(round_, next_round.sample_weight)
        return {**self._get_ensemble_panes(round_.number), ROWS_PANE.name: rows}

    def draw_result(self, evaluation: HoldoutEvaluation) -> Scene:
        scores = evaluation.staged_scores
        score_axis = Axis.from_values(scores, self._chart_box.y_range, padding=0.25)
        chart = self._create_line_chart(self._captions.format_holdout_heading(evaluation), scores, score_axis)
        return {
            **self._get_ensemble_panes(len(self._rounds)),
            ROWS_PANE.name: self._rows_plot.draw_rows(self._rounds[-1]),
            ERRORS_PANE.name: chart.draw_series(),
        }

    def _draw_ensemble_panes(self, round_count: int) -> Scene:
        """Draw the panes that describe the first `round_count` rounds together."""
        last_round = self._rounds[round_count - 1] if round_count else None
        return {
            VOTE_PANE.name: self._vote_plot.draw_vote(last_round),
            WEIGHTS_PANE.name: self._draw_estimator_weights(round_count),
            ERRORS_PANE.name: self._error_chart.draw_series(round_count),
        }

    def _create_line_chart(self, heading: str, values: np.ndarray, y_axis: Axis) -> LineChart:
        plot = Plot(self._chart_box, self._round_axis, y_axis)
        series = Series("", values, FOREGROUND, line_width=3.5, show_points=False)
        return LineChart(plot, heading, self._round_numbers, [series], self._seek_steps)

    def _draw_estimator_weights(self, round_count: int) -> Marks:
        """Draw a bar per round, which is faint after the first `round_count`."""
        box = self._chart_box
        numbers = self._round_numbers
        weights = np.array([round_.estimator_weight for round_ in self._rounds])
        plot = Plot(box, self._round_axis, Axis(0, 1.05 * weights.max(), *box.y_range))

        def draw_bars(layer: str, top: np.ndarray | float, half_width: float = _BAR_HALF_WIDTH) -> Mark:
            left = plot.x_axis(numbers - half_width)
            right = plot.x_axis(numbers + half_width)
            return create_span(layer, left, top, right, box.bottom)

        revealed_weights = np.where(numbers <= round_count, weights, 0)
        fill = np.where(numbers == round_count, ACCENT, MUTED)
        return plot.draw_axes(self._captions.estimator_weights_heading) | {
            "all weights": draw_bars("regions", plot.y_axis(weights)).with_columns(fill=PANEL_COLOR),
            "revealed weights": draw_bars("bars", plot.y_axis(revealed_weights)).with_columns(fill=fill),
            "seek": draw_bars("regions", box.top, 0.5).with_columns(seek=list(self._seek_steps.values())),
        }
