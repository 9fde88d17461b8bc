"""The three panes of the extrapolation lesson, with the prediction curves and the split thresholds."""

from collections.abc import Collection, Mapping

import numpy as np

from explainer.animation.marks import Marks, create_mark, create_span, create_text
from explainer.datasets import Dataset
from explainer.lessons.extrapolation import captions
from explainer.lessons.extrapolation.compute import (
    MODEL_NAMES,
    TREE_MODEL_NAMES,
    FittedModels,
    get_feature_values,
)
from explainer.plotting.axes import Axis, Box, Plot, draw_dashed_line, draw_heading
from explainer.plotting.layout import SPLIT_LEFT
from explainer.plotting.scatter import compute_dot_size, make_hollow
from explainer.plotting.theme import ACCENT, GRID_COLOR, MUTED, PANEL_COLOR, get_class_color

CURVES_PANE, THRESHOLDS_PANE, TABLE_PANE = PANES = SPLIT_LEFT.with_bottom_height(106).create_panes(
    "curves", "cuts", "answers"
)
MODEL_COLORS = frozendict(
    zip(MODEL_NAMES, get_class_color(np.arange(len(MODEL_NAMES))).tolist(), strict=True)
)

_CURVE_SAMPLE_COUNT = 500
_LINE_HEIGHT = 19
_TRANSITION_DURATION_MS = 800


class PredictionPlot:
    """The rows of `data` and the curves of `models`, from the smallest feature value to `max_x`.

    `models` may have been fitted to only some of the rows. The others are drawn hollow.
    """

    def __init__(self, data: Dataset, models: FittedModels, max_x: float) -> None:
        self._data = data
        self._models = models
        self._box = Box(84, 32, CURVES_PANE.width - 84, CURVES_PANE.height - 46)
        x = get_feature_values(data)
        self._curve_x = np.append(np.linspace(x.min(), x.max(), _CURVE_SAMPLE_COUNT), max_x)
        end_values = [models.predict(name, self._curve_x[[0, -1]]) for name in MODEL_NAMES]
        self._x_axis = Axis.from_values(self._curve_x, self._box.x_range, data.features[0].title, 0.02)
        self._y_axis = Axis.from_values(
            np.concatenate([data.y, *end_values]), self._box.y_range, data.target_name
        )
        self._plot = Plot(self._box, self._x_axis, self._y_axis)
        self._plotted_x = x[data.plotted_indices]
        self._plotted_y = data.y[data.plotted_indices]
        self._is_out_of_range = self._plotted_x > models.x.max()
        self._edge_pixel = float(self._x_axis(models.x.max()))

    def draw_curves(self, max_x_by_model: Mapping[str, float], active_name: str | None = None) -> Marks:
        """Draw each named model up to its x value. If there is an `active_name`, the others are faint."""
        box = self._box
        marks = self._draw_rows()
        end_points = {}
        for name, max_x in max_x_by_model.items():
            values = np.minimum(self._curve_x, max_x)
            x = self._x_axis(values)
            y = self._y_axis(self._models.predict(name, values))
            style = (
                {"width": 3.5, "alpha": 1} if active_name in (None, name) else {"width": 2.5, "alpha": 0.4}
            )
            marks[name] = create_mark(
                "lines", x, y, stroke=MODEL_COLORS[name], duration_ms=_TRANSITION_DURATION_MS, **style
            )
            end_points[name] = (float(x[-1]), float(y[-1]))
        if end_points:
            return marks | self._draw_curve_labels(end_points)
        center_x = (self._edge_pixel + box.right) / 2
        center_y = (box.top + box.bottom) / 2
        marks["unknown"] = create_text(
            center_x, center_y, captions.UNKNOWN_LABEL, size=72, bold=1, fill=ACCENT
        )
        return marks

    def draw_query(self, name: str, value: float) -> Marks:
        x = float(self._x_axis(value))
        y = self._y_axis(self._models.predict_scalar(name, value))
        line = create_span("rules", x, self._box.top, x, self._box.bottom, stroke=ACCENT, width=1.5)
        return {
            "query": line.with_columns(duration_ms=_TRANSITION_DURATION_MS),
            "prediction": create_mark(
                "pins", x, y, fill=ACCENT, size=15, duration_ms=_TRANSITION_DURATION_MS
            ),
        }

    def draw_leaf(self, value: float) -> Marks:
        left, right = self._x_axis(self._models.find_leaf_interval(value))
        band = create_span("cards", left, self._box.top, right, self._box.bottom, fill=ACCENT, fill_alpha=0.1)
        return {"leaf": band}

    def draw_residuals(self, name: str) -> Marks:
        """Draw one model's errors on the rows outside its training range."""
        values = self._plotted_x[self._is_out_of_range]
        x = self._x_axis(values)
        prediction_y = self._y_axis(self._models.predict(name, values))
        target_y = self._y_axis(self._plotted_y[self._is_out_of_range])
        color = MODEL_COLORS[name]
        lines = create_span("rules", x, prediction_y, x, target_y, stroke=color, width=1, alpha=0.6)
        note = captions.format_residuals_note(name)
        return {
            "residuals": lines.with_start(y1=prediction_y),
            "residuals note": create_text(self._box.left + 124, 14, note, align="left", fill=color),
        }

    def draw_thresholds(self, names: Collection[str]) -> Marks:
        """Draw rug plots of the training rows and of the named tree models' thresholds, on this x axis."""
        left, right = self._box.x_range
        marks = draw_heading(captions.THRESHOLDS_HEADING, left, right)
        marks["edge"] = draw_dashed_line(self._edge_pixel, 28, self._edge_pixel, 104, stroke=GRID_COLOR)
        values_by_label = {captions.ROWS_LABEL: self._models.x}
        for name in TREE_MODEL_NAMES:
            values_by_label[name] = self._models.list_thresholds(name) if name in names else np.empty(0)
        for line, (label, values) in enumerate(values_by_label.items()):
            y = 37 + _LINE_HEIGHT * line
            color = MODEL_COLORS.get(label, MUTED)
            marks[f"{label} label"] = create_text(left - 8, y, label, align="right", fill=color)
            marks[f"{label} baseline"] = create_span("rules", left, y, right, y, stroke=GRID_COLOR, width=1)
            if len(values):
                x = np.unique(self._x_axis(values).round())
                ticks = create_span("rules", x, y - 7, x, y + 7, stroke=color, width=1.5)
                marks[f"{label} ticks"] = ticks.with_start(y=y, y1=y)
        return marks

    def _draw_rows(self) -> Marks:
        box = self._box
        dots = create_mark("dots", self._x_axis(self._plotted_x), self._y_axis(self._plotted_y))
        dots = dots.with_columns(
            fill=MUTED, size=compute_dot_size(self._data), row=np.arange(len(self._plotted_x)), alpha=0.5
        )
        region = create_span("regions", self._edge_pixel, box.top, box.right, box.bottom, fill=PANEL_COLOR)
        return self._plot.draw_axes(captions.PREDICTIONS_HEADING) | {
            "out of range": region,
            "note": create_text(box.right + 76, 14, captions.OUT_OF_RANGE_NOTE, align="right"),
            "rows": make_hollow(dots, self._is_out_of_range),
        }

    def _draw_curve_labels(self, end_points: Mapping[str, tuple[float, float]]) -> Marks:
        """Label each curve at its end point, with the labels at least `_LINE_HEIGHT` apart."""
        names = sorted(end_points, key=lambda name: end_points[name][1])
        x, y = np.array([end_points[name] for name in names]).T
        offsets = _LINE_HEIGHT * np.arange(len(names))
        # The mean of shifting labels down and shifting them up centers each cluster on its curves.
        shifted_down = np.maximum.accumulate(y - offsets)
        shifted_up = np.minimum.accumulate((y - offsets)[::-1])[::-1]
        max_y = self._box.bottom - 6 - offsets[-1]
        y = np.clip((shifted_down + shifted_up) / 2, self._box.top + 4, max_y) + offsets
        labels = create_text(x + 14, y, names, align="left", bold=1, duration_ms=_TRANSITION_DURATION_MS)
        colors = [MODEL_COLORS[name] for name in names]
        return {"names": labels.with_columns(fill=colors, id=[MODEL_NAMES.index(name) for name in names])}
