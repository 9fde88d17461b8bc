"""The four panes of the boosting lesson, and the scene of each phase of a round."""

from bisect import bisect_left
from functools import cache

import numpy as np

from explainer.animation.timeline import Scene, StepName
from explainer.lessons.boosting.band_plot import BandPlot
from explainer.lessons.boosting.base_plot import ModelPlot
from explainer.lessons.boosting.captions import RoundCaptions, format_filmstrip_heading, format_loss_heading
from explainer.lessons.boosting.compute import BoostingRound, BoostingRun
from explainer.lessons.boosting.curve_plot import CurvePlot
from explainer.lessons.boosting.filmstrip import Filmstrip
from explainer.lessons.boosting.surface_plot import SurfacePlot
from explainer.plotting.axes import Axis, Box, Plot
from explainer.plotting.layout import TWO_BY_TWO
from explainer.plotting.line_chart import LineChart, Series
from explainer.plotting.theme import BLUE, FOREGROUND

MODEL_PANE, RESIDUALS_PANE, LOSS_PANE, TREES_PANE = PANES = TWO_BY_TWO.create_panes(
    "model", "residuals", "loss", "trees"
)


class BoostingScenes:
    """Consecutive scenes share most of their panes, so each pane's marks are drawn once and cached."""

    def __init__(self, run: BoostingRun, captions: RoundCaptions) -> None:
        self._plot = _create_model_plot(Box.from_pane(MODEL_PANE), run, captions)
        lower_box = Box.from_pane(LOSS_PANE, bottom_margin=28)
        filmstrip = Filmstrip(
            lower_box,
            format_filmstrip_heading(run),
            run.rounds,
            self._plot.draw_thumbnail,
            self._plot.tree_color,
        )
        self._draw_model = cache(self._plot.draw_model)
        self._draw_fitted_tree = cache(self._plot.draw_fitted_tree)
        self._draw_trees = cache(filmstrip.draw_trees)
        self._draw_loss = cache(_create_loss_chart(lower_box, run).draw_series)

    def draw_start(self) -> Scene:
        return {
            MODEL_PANE.name: self._draw_model(0),
            LOSS_PANE.name: self._draw_loss(0),
            RESIDUALS_PANE.name: self._plot.draw_pending_residuals(),
            TREES_PANE.name: self._draw_trees(0, highlights_last=False),
        }

    def draw_residuals(self, round_: BoostingRound) -> Scene:
        return {
            MODEL_PANE.name: self._draw_model(round_.number - 1),
            LOSS_PANE.name: self._draw_loss(round_.number - 1),
            RESIDUALS_PANE.name: self._plot.draw_residuals(round_),
            TREES_PANE.name: self._draw_trees(round_.number - 1, highlights_last=False),
        }

    def draw_fit(self, round_: BoostingRound) -> Scene:
        return {
            MODEL_PANE.name: self._draw_model(round_.number - 1),
            LOSS_PANE.name: self._draw_loss(round_.number - 1),
            RESIDUALS_PANE.name: self._draw_fitted_tree(round_),
            TREES_PANE.name: self._draw_trees(round_.number, highlights_last=True),
        }

    def draw_update(self, round_: BoostingRound) -> Scene:
        return {
            **self.draw_fit(round_),
            MODEL_PANE.name: self._draw_model(round_.number) | self._plot.draw_update(round_),
            LOSS_PANE.name: self._draw_loss(round_.number),
        }


def _create_model_plot(box: Box, run: BoostingRun, captions: RoundCaptions) -> ModelPlot:
    feature_count = len(run.dataset.features)
    # With a base margin, the prediction is not a function of the features alone.
    if feature_count > 2 or run.base_margin is not None:
        return BandPlot(box, run, captions)
    return CurvePlot(box, run, captions) if feature_count == 1 else SurfacePlot(box, run, captions)


def _create_loss_chart(box: Box, run: BoostingRun) -> LineChart:
    """A click on a round that is not shown seeks to the next one that is."""
    round_counts = np.arange(len(run.losses))
    shown_numbers = [round_.number for round_ in run.rounds]
    seek_steps = {0: StepName("start", occurrence=-1)}
    for count in range(1, len(run.losses)):
        seek_steps[count] = StepName("add", shown_numbers[bisect_left(shown_numbers, count)])
    x_axis = Axis(0, len(run.losses) - 1, *box.x_range, is_integer=True)
    y_axis = Axis(0, 1.05 * (run.losses.max() or 1), *box.y_range)
    color = FOREGROUND if run.is_classifier else BLUE
    series = Series("", run.losses, color, line_width=3.5, show_points=False)
    return LineChart(Plot(box, x_axis, y_axis), format_loss_heading(run), round_counts, [series], seek_steps)
