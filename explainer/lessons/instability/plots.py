"""The trees' predictions for the same test rows, and their disagreement under each limit."""

from collections.abc import Sequence

import numpy as np

from explainer.animation.marks import Mark, Marks, create_mark, create_span, create_text
from explainer.animation.timeline import Pane, StepName
from explainer.lessons.instability import plot_captions
from explainer.lessons.instability.compute import TREE_COUNT, ResampledTrees, ResamplingExperiment
from explainer.lessons.instability.tree_plots import compute_node_offsets
from explainer.plotting.axes import Axis, Box, Plot, draw_dashed_line, draw_heading
from explainer.plotting.layout import SPLIT_BOTTOM
from explainer.plotting.line_chart import LineChart, Series
from explainer.plotting.scatter import compute_row_style
from explainer.plotting.theme import ACCENT, FOREGROUND, GRID_COLOR, MUTED

PANES = SPLIT_BOTTOM.with_bottom_height(252).create_panes("trees", "answers", "curve")
TREE_PANE, PREDICTION_PANE, CURVE_PANE = PANES


class PredictionPlot:
    """A column per plotted test row, with a dot per tree. The dots move between a grid and a value axis."""

    def __init__(self, pane: Pane, experiment: ResamplingExperiment) -> None:
        self.test = experiment.test
        self.rows = experiment.plotted_test_indices
        self.box = box = Box.from_pane(pane, bottom_margin=30)
        self.column_width = box.width / len(self.rows)
        self.column_x = box.left + self.column_width * (np.arange(len(self.rows)) + 0.5)
        self.tree_y = np.linspace(box.top + 12, box.bottom - 12, TREE_COUNT)
        # (n_trees × n_plotted,), with the rows of one tree adjacent.
        self.grid_x = np.tile(self.column_x, TREE_COUNT)
        self.grid_y = np.repeat(self.tree_y, len(self.rows))
        if self.test.task.is_classification:
            y_axis = Axis(-0.06, 1.06, *box.y_range)
        else:
            predictions = [fit.select_scalar_predictions(self.rows) for fit in experiment.fits]
            y_axis = Axis.from_values(predictions, box.y_range)
        self.plot = Plot(box, Axis.from_bands([""], box.x_range), y_axis)

    def draw_placeholders(self) -> Marks:
        marks = self._draw_grid_labels(plot_captions.format_pending_heading(len(self.rows)))
        return marks | {"placeholders": create_text(self.grid_x, self.grid_y, "?")}

    def draw_predictions(self, fit: ResampledTrees) -> Marks:
        marks = self._draw_grid_labels(plot_captions.format_predictions_heading(fit, len(self.rows)))
        return marks | {"predictions": self._draw_dots(fit, self.grid_y, size=11)}

    def draw_label_mismatches(self, fit: ResampledTrees) -> Marks:
        columns = np.flatnonzero(fit.has_conflicting_labels[self.rows])
        left = self.column_x[columns] - self.column_width / 2 + 1
        right = self.column_x[columns] + self.column_width / 2 - 1
        bands = create_span(
            "regions", left, self.box.top, right, self.box.bottom, fill=ACCENT, fill_alpha=0.2, id=columns
        )
        marks = self._draw_grid_labels(plot_captions.format_mismatch_heading(fit, len(self.rows)))
        return marks | {"predictions": self._draw_dots(fit, self.grid_y, size=11), "mismatches": bands}

    def draw_distances(self, fit: ResampledTrees) -> Marks:
        x = self.column_x
        y = self.plot.y_axis(fit.select_scalar_predictions(self.rows))
        return {
            **self.plot.draw_axes(plot_captions.format_distance_heading(fit)),
            **self._draw_targets(),
            "ranges": create_span("rules", x, y.min(axis=0), x, y.max(axis=0), stroke=MUTED, width=2),
            "predictions": self._draw_dots(fit, y.ravel(), size=9),
        }

    def _draw_grid_labels(self, heading: str) -> Marks:
        return {
            **draw_heading(heading, 4, self.box.right + 12),
            **self._draw_targets(),
            "trees": create_text(
                self.box.left - 8, self.tree_y, list(plot_captions.TREE_LABELS), align="right"
            ),
        }

    def _draw_targets(self) -> Marks:
        y = self.box.bottom + 16
        style = compute_row_style(self.test, self.test.y[self.rows])
        label = create_text(self.box.left - 8, y, plot_captions.TARGET_LABEL, align="right", fill=FOREGROUND)
        return {
            "targets": create_mark("dots", self.column_x, y, size=11, row=np.arange(len(self.rows)), **style),
            "target label": label,
        }

    def _draw_dots(self, fit: ResampledTrees, y: np.ndarray, size: float) -> Mark:
        predictions = self.test.task.decode_predictions(fit.predictions[:, self.rows])
        style = compute_row_style(self.test, predictions.ravel())
        X = self.test.X[self.rows]
        leaves = np.array([tree.apply(X) for tree in fit.trees]) + compute_node_offsets(fit.trees)[:, None]
        links = {
            "row": np.tile(np.arange(len(X)), TREE_COUNT),
            "first_leaf": leaves.ravel(),
            "last_leaf": leaves.ravel(),
        }
        return create_mark("dots", self.grid_x, y, size=size, **style, **links)


class DisagreementChart:
    """The mean distance, and for classification the label mismatch rate, by index of the fit."""

    def __init__(self, pane: Pane, experiment: ResamplingExperiment, seek_steps: Sequence[StepName]) -> None:
        fits = experiment.fits
        series = [Series(plot_captions.DISTANCE_SERIES_NAME, [fit.mean_distance for fit in fits], FOREGROUND)]
        if experiment.test.task.is_classification:
            rates = [fit.label_mismatch_rate for fit in fits]
            series.append(Series(plot_captions.MISMATCH_SERIES_NAME, rates, ACCENT, shape=3))
        box = Box.from_pane(pane)
        max_value = max(max(line.values) for line in series)
        x_axis = Axis.from_bands([""] * len(fits), box.x_range)
        plot = Plot(box, x_axis, Axis(0, 1.12 * max_value or 1, *box.y_range))
        self.chart = LineChart(
            plot,
            plot_captions.DISAGREEMENT_HEADING,
            range(len(fits)),
            series,
            dict(enumerate(seek_steps)),
            tick_labels=[plot_captions.format_limit_tick(fit) for fit in fits],
        )
        self.axis_sections = _draw_axis_sections(plot, experiment)

    def draw_series(self, distance_limit: int, mismatch_limit: int, highlight: Sequence[int] = ()) -> Marks:
        """Reveal each series up to a fit index, where -1 reveals nothing."""
        limits = {
            plot_captions.DISTANCE_SERIES_NAME: distance_limit,
            plot_captions.MISMATCH_SERIES_NAME: mismatch_limit,
        }
        reveal_limits = {series.name: limits[series.name] for series in self.chart.series}
        return self.axis_sections | self.chart.draw_series(reveal_limits, highlight)


def _draw_axis_sections(plot: Plot, experiment: ResamplingExperiment) -> Marks:
    """Title the max_depth and min_samples_leaf parts of the x axis, and draw a line between them."""
    box = plot.box
    y = box.bottom + 33
    divider_x = float(plot.x_axis(experiment.unlimited_index + 0.5))
    marks = {"depth title": create_text((box.left + divider_x) / 2, y, plot_captions.MAX_DEPTH_AXIS_TITLE)}
    if experiment.fits[-1].limits_leaf_size:
        marks["divider"] = draw_dashed_line(divider_x, box.top, divider_x, box.bottom, stroke=GRID_COLOR)
        x = min((divider_x + box.right) / 2, box.right - 38)
        marks["leaf size title"] = create_text(x, y, plot_captions.MIN_SAMPLES_LEAF_AXIS_TITLE)
    return marks
