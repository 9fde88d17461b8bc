"""Horizontal bar charts, and the distribution of the target in a set of rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from explainer.analysis.impurity import choose_weight_decimals, sum_class_weights
from explainer.analysis.multi_output import get_output_datasets, is_weighted, offset_class_indices
from explainer.animation.marks import Mark, Marks, create_span, create_text
from explainer.animation.timeline import StepName
from explainer.datasets import Dataset
from explainer.formatting.numbers import format_percent
from explainer.plotting.axes import Axis, Box, Plot, draw_heading, translate_marks
from explainer.plotting.text_metrics import measure_text_width, truncate_labels, truncate_text
from explainer.plotting.theme import ACCENT, FOREGROUND, GRID_COLOR, MUTED, get_class_color

MAX_BAR_COUNT = 4
MAX_BAR_LABEL_WIDTH = 300
_ROW_HEIGHT = 29
_MIN_VALUE_COLUMN_WIDTH = 84
_CLIPPED_NOTE = "bar cut short"
_HISTOGRAM_BIN_COUNT = 40


@dataclass(frozen=True, eq=False)
class BarChart:
    """One row per value, top to bottom. The rows divide the height of `box` equally.

    Bars start at `box.left`, and `max_value` is at `box.right`; larger values are clipped and NaN has
    length 0. Labels are outside `box`. With `ids`, rows tween to their new position when they are reordered.
    The `columns` of each method add or override mark columns.
    """

    box: Box
    values: Any
    max_value: float
    bar_height: float = 20
    ids: Any = None

    @property
    def row_height(self) -> float:
        return self.box.height / len(self.values)

    @cached_property
    def row_centers(self) -> np.ndarray:
        return self.box.top + self.row_height * (np.arange(len(self.values)) + 0.5)

    def scale_values(self, values: Any) -> Any:
        """Return the x pixel at which a bar of each value ends."""
        fractions = np.nan_to_num(np.asarray(values, float)) / (self.max_value or 1)
        return self.box.left + self.box.width * np.minimum(fractions, 1)

    def draw_bars(self, fill: Any, **columns: Any) -> Mark:
        top = self.row_centers - self.bar_height / 2
        bottom = self.row_centers + self.bar_height / 2
        bars = create_span("bars", self.box.left, top, self.scale_values(self.values), bottom, fill=fill)
        return self._add_columns(bars, columns).with_start(x1=self.box.left)

    def draw_labels(self, labels: Sequence[str], **columns: Any) -> Mark:
        """Draw `labels` right-aligned to the left of the bars. They are not truncated."""
        text = create_text(self.box.left - 8, self.row_centers, list(labels), align="right", fill=FOREGROUND)
        return self._add_columns(text, columns)

    def draw_value_labels(self, labels: Sequence[str], right: float | None = None, **columns: Any) -> Mark:
        """Draw `labels` after the end of each bar, or in a column that is right-aligned at x = `right`."""
        if right is None:
            text = create_text(
                self.scale_values(self.values) + 6, self.row_centers, list(labels), align="left"
            )
        else:
            text = create_text(right, self.row_centers, list(labels), align="right")
        return self._add_columns(text, columns)

    def draw_seek_targets(self, steps: Sequence[int | StepName], pane_width: float) -> Mark:
        """Draw an invisible click target across the pane for each row. A step of -1 disables the row."""
        top = self.row_centers - self.row_height / 2
        return create_span("regions", 0, top, pane_width, top + self.row_height, seek=list(steps))

    def _add_columns(self, mark: Mark, columns: dict[str, Any]) -> Mark:
        if self.ids is not None:
            mark = mark.with_columns(id=self.ids)
        return mark.with_columns(**columns)


def draw_bar_chart(
    box: Box,
    heading: str,
    labels: Sequence[str],
    values: np.ndarray,
    value_labels: Sequence[str],
    fill: Any,
    max_label_width: float = MAX_BAR_LABEL_WIDTH,
    max_value: float | None = None,
) -> Marks:
    """Draw a complete BarChart whose margins fit its labels.

    `max_value` fixes the scale. The value labels then precede the bars, so that a phone shows them without
    scrolling, and a longer bar is clipped and annotated.
    """
    labels = [truncate_text(label, max_label_width) for label in labels]
    label_edge = max(box.left + 80, max(map(measure_text_width, labels)) + 12)
    value_width = max(map(measure_text_width, value_labels))
    top = box.top + 14 - _ROW_HEIGHT / 2
    bottom = top + _ROW_HEIGHT * len(labels)
    if max_value is None:
        chart = BarChart(Box(label_edge, top, box.right - value_width, bottom), values, values.max())
        annotations = {"bar numbers": chart.draw_value_labels(value_labels)}
    else:
        left = label_edge + max(_MIN_VALUE_COLUMN_WIDTH, value_width) + 8
        right = box.right - measure_text_width(_CLIPPED_NOTE)
        chart = BarChart(Box(left, top, right, bottom), values, max_value)
        annotations = {"bar numbers": chart.draw_value_labels(value_labels, right=left - 8)}
        is_clipped = values > max_value
        if is_clipped.any():
            x = chart.scale_values(values[is_clipped]) + 6
            annotations["cut short"] = create_text(
                x, chart.row_centers[is_clipped], _CLIPPED_NOTE, align="left"
            )
    return {
        **draw_heading(heading, box.left, box.right),
        "bar names": chart.draw_labels(labels, x=label_edge - 8),
        **annotations,
        "bars": chart.draw_bars(fill),
    }


def draw_gain_fractions(box: Box, feature_names: Sequence[str], fractions: np.ndarray) -> Marks:
    """Draw the largest non-zero `fractions`, which has one entry per feature."""
    features = np.argsort(-fractions, kind="stable")[: min(MAX_BAR_COUNT, np.count_nonzero(fractions))]
    labels = [feature_names[feature] for feature in features]
    percentages = [format_percent(fraction, 0) for fraction in fractions[features]]
    heading = "Share of all the tree's gain"
    return draw_bar_chart(box, heading, labels, fractions[features], percentages, ACCENT)


def draw_target_distribution(box: Box, data: Dataset, rows: np.ndarray, heading: str) -> Marks:
    """Draw the class weights of `rows`, or a histogram of their targets over that of the whole dataset.

    Two outputs are drawn side by side, each with its target's name in place of `heading`.
    """
    outputs = get_output_datasets(data)
    class_suffix = ", by weight" if is_weighted(data) else ""
    if len(outputs) == 1:
        if data.task.is_classification:
            return _draw_class_weights(box, data, rows, heading + class_suffix, is_compact=False)
        unit = "weight" if is_weighted(data) else "rows"
        return _draw_histogram(box, data, rows, f"{heading}: {unit} by {data.target_name}")
    left_half = box._replace(left=4 if data.task.is_classification else 48, right=box.right / 2 - 14)

    def draw_output(output: Dataset) -> Marks:
        if data.task.is_classification:
            return _draw_class_weights(
                left_half, output, rows, output.target_name + class_suffix, is_compact=True
            )
        return _draw_histogram(left_half, output, rows, output.target_name)

    first, second = map(draw_output, outputs)
    return first | translate_marks(second, "second", dx=box.right - left_half.right)


def _draw_class_weights(box: Box, data: Dataset, rows: np.ndarray, heading: str, is_compact: bool) -> Marks:
    weights = sum_class_weights(data, rows)
    classes = np.sort(np.argsort(-weights, kind="stable")[:MAX_BAR_COUNT])
    class_count = np.count_nonzero(weights)
    if class_count > MAX_BAR_COUNT and is_compact:
        heading += f": top {MAX_BAR_COUNT} of {class_count}"
    elif class_count > MAX_BAR_COUNT:
        heading += f": the largest {MAX_BAR_COUNT} of {class_count} classes"
    max_label_width = 130 if is_compact else MAX_BAR_LABEL_WIDTH
    class_labels = truncate_labels(data.class_names, max_label_width)
    labels = [class_labels[class_index] for class_index in classes]
    decimals = choose_weight_decimals(data.training_data.weight)
    value_labels = [f"{weight:,.{decimals}f}" for weight in weights[classes]]
    fill = get_class_color(offset_class_indices(data, classes))
    return draw_bar_chart(box, heading, labels, weights[classes], value_labels, fill, max_label_width)


def _draw_histogram(box: Box, data: Dataset, rows: np.ndarray, heading: str) -> Marks:
    x_axis = Axis.from_values(data.y, box.x_range)
    edges = np.linspace(x_axis.low, x_axis.high, _HISTOGRAM_BIN_COUNT + 1)
    weight = data.training_data.weight
    dataset_weights, _ = np.histogram(data.y, edges, weights=weight)
    row_weights, _ = np.histogram(data.y[rows], edges, weights=weight[rows])
    y_axis = Axis(0, 1.1 * dataset_weights.max(), *box.y_range, is_integer=True)
    left = x_axis(edges[:-1]) + 1
    right = x_axis(edges[1:]) - 1
    return Plot(box, x_axis, y_axis).draw_axes(heading) | {
        "whole": create_span("regions", left, box.bottom, right, y_axis(dataset_weights), fill=GRID_COLOR),
        "part": create_span("bars", left, box.bottom, right, y_axis(row_weights), fill=MUTED),
    }
