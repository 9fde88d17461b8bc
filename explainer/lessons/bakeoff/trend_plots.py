"""Model predictions as curves over one feature, as a surface over two, and as a line per group of rows."""

import numpy as np

from explainer.animation.marks import Mark, Marks, create_mark, create_text
from explainer.datasets import Dataset
from explainer.lessons.bakeoff import trend_captions
from explainer.lessons.bakeoff.captions import ComparisonCaptions
from explainer.lessons.bakeoff.compute import Grid
from explainer.lessons.bakeoff.model_compute import Model
from explainer.lessons.bakeoff.plots import ROWS_PANE
from explainer.lessons.bakeoff.trend_compute import (
    TENURE_COLUMN,
    SingleFeatureTrend,
    TenureTrend,
    find_feature,
)
from explainer.plotting.axes import Axis, Box, Plot, draw_heading, draw_step_line
from explainer.plotting.gain_curve import SWEEP_TIMING
from explainer.plotting.legend import draw_legend
from explainer.plotting.scatter import FeatureScatter, compute_prediction_colors
from explainer.plotting.theme import ACCENT, FOREGROUND, MUTED

BOX = Box.from_pane(ROWS_PANE)
SURFACE_CELL_COUNT = 90  # along each axis
TREND_DURATION_MS = 900


def draw_curves(trend: SingleFeatureTrend, model: Model) -> Marks:
    """Draw the curve of `model` over the binned means and the linear model. The axes cover all curves."""
    y_title = trend_captions.format_output_axis_title(trend.comparison.data, trend.output_index)
    x_axis = Axis.from_values(trend.curve_x, BOX.x_range, trend.feature.title)
    y_axis = Axis.from_values(np.hstack([trend.bin_y, *trend.curve_y.values()]), BOX.y_range, y_title)
    marks = Plot(BOX, x_axis, y_axis).draw_axes("")
    marks["bin means"] = create_mark("dots", x_axis(trend.bin_x), y_axis(trend.bin_y), fill=MUTED, size=11)

    x = x_axis(trend.curve_x)
    linear_curve = create_mark("lines", x, y_axis(trend.curve_y[Model.LINEAR]), stroke=FOREGROUND, width=2)
    curves = {Model.LINEAR: linear_curve}
    if model != Model.LINEAR:
        edges = np.concatenate([x[:1], (x[1:] + x[:-1]) / 2, x[-1:]])
        curves[model] = draw_step_line(edges, y_axis(trend.curve_y[model]))
    curve = curves[model].with_columns(stroke=ACCENT, width=3.5)
    curve = curve.with_columns(order=curve.columns["x"], reveal_limit=x[-1] + 1, **SWEEP_TIMING)
    curves[model] = curve.with_start(reveal_limit=x[0] - 1)
    marks |= {f"curve {key.name}": mark for key, mark in curves.items()}

    names = ComparisonCaptions(trend.comparison).names
    colors = np.array([mark.columns["stroke"] for mark in curves.values()])
    style = {"fill": colors, "shape": np.full(len(curves), 2)}
    legend, legend_left = draw_legend([names[key] for key in curves], style, BOX.right, 330)
    return marks | legend | draw_heading(trend_captions.CURVES_HEADING, BOX.left, legend_left)


class SurfacePlot:
    """The rows of a dataset with two features, over a model's predictions at the cell centers `grid`."""

    def __init__(self, data: Dataset) -> None:
        self.scatter = FeatureScatter(data, BOX, 0, 1)
        left, right = _compute_outer_cell_centers(self.scatter.plot.x_axis)
        bottom, top = _compute_outer_cell_centers(self.scatter.plot.y_axis)
        self.grid: Grid = ((left, right, SURFACE_CELL_COUNT), (top, bottom, SURFACE_CELL_COUNT))

    def draw_surface(self, heading: str, predictions: np.ndarray) -> Marks:
        box = self.scatter.box
        fill, confidence = compute_prediction_colors(self.scatter.data, predictions)
        columns = {
            "x_edges": np.linspace(*box.x_range, SURFACE_CELL_COUNT + 1),
            "y_edges": np.linspace(box.top, box.bottom, SURFACE_CELL_COUNT + 1),
            "fill": fill,
            "fill_alpha": 0.1 + 0.25 * confidence,
        }
        return self.scatter.draw_axes_with_legend(heading) | {
            "surface": Mark("surface", columns),
            "surface rows": self.scatter.dots.with_columns(alpha=0.88),
        }


def _compute_outer_cell_centers(axis: Axis) -> tuple[float, float]:
    half_cell = (axis.high - axis.low) / SURFACE_CELL_COUNT / 2
    return axis.low + half_cell, axis.high - half_cell


def draw_tenure_trends(heading: str, data: Dataset, trends: list[TenureTrend]) -> Marks:
    """Draw the observed rates of both `trends` as points, and the predicted rates as lines."""
    x_title = trend_captions.format_tenure_axis_title(data.features[find_feature(data, TENURE_COLUMN)])
    x_axis = Axis.from_values(np.hstack([trend.tenure for trend in trends]), BOX.x_range, x_title)
    y_axis = Axis(0, 1.05, *BOX.y_range, trend_captions.format_output_axis_title(data, 1))
    colors = np.array([MUTED, ACCENT])
    shapes = np.array([2, 3])
    marks = Plot(BOX, x_axis, y_axis).draw_axes(heading)
    for group, trend in enumerate(trends):
        x = x_axis(trend.tenure)
        points = create_mark("pins", x, y_axis(trend.observed_rate), fill=colors[group], shape=shapes[group])
        line = create_mark("lines", x, y_axis(trend.predicted_rate), stroke=colors[group])
        marks[f"observed {group}"] = points.with_columns(size=13, duration_ms=TREND_DURATION_MS)
        marks[f"predicted {group}"] = line.with_columns(width=3.5, duration_ms=TREND_DURATION_MS)
    legend_x = BOX.left + 22
    legend_y = BOX.top + np.array([16, 40])
    labels = list(trend_captions.DEPENDENTS_LABELS)
    return marks | {
        "group markers": create_mark("pins", legend_x, legend_y, fill=colors, shape=shapes, size=13),
        "group names": create_text(legend_x + 14, legend_y, labels, align="left", fill=colors),
    }
