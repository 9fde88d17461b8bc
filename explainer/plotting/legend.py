"""Legends, and class labels that are drawn next to their points instead of a legend."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from explainer.analysis.multi_output import offset_class_indices
from explainer.animation.marks import Marks, create_mark, create_mark_from_rows, create_text
from explainer.datasets import Dataset
from explainer.plotting.axes import HEADING_Y, MAX_LEGEND_CLASSES, Box, Plot, draw_heading
from explainer.plotting.text_metrics import (
    MIN_LABEL_WIDTH,
    list_label_variants,
    measure_text_width,
    truncate_labels,
    truncate_text,
)
from explainer.plotting.theme import BLUE, HEADING_FONT_SIZE, ORANGE, get_class_color, get_class_style

MAX_DIRECT_LABELS = 6
LEGEND_LINE_HEIGHT = 16  # two lines fit above a plot
_SWATCH_WIDTH = 17
_CLASS_LABEL_FONT_SIZE = 17
_CELL_SIZE = 8  # pixels per cell of the occupancy grid
# Costs of a label position, in pixels of distance from the requested position.
_COVERED_POINT_COST = 90
_OUT_OF_BOUNDS_COST = 300
_RESERVED_CELL_COUNT = 1000  # a cell under an earlier label counts as this many points


class LabelPlacer:
    """An occupancy grid over `box`, filled with the points at pixels (`x`, `y`)."""

    def __init__(self, box: Box, x: np.ndarray, y: np.ndarray) -> None:
        self.box = box
        row_count = int(box.height) // _CELL_SIZE
        column_count = int(box.width) // _CELL_SIZE
        rows = ((y - box.top) // _CELL_SIZE).astype(int).clip(0, row_count - 1)
        columns = ((x - box.left) // _CELL_SIZE).astype(int).clip(0, column_count - 1)
        counts = np.bincount(rows * column_count + columns, minlength=row_count * column_count)
        self._point_counts = counts.reshape(row_count, column_count)

    def find_enclosing_box(self, x: float, y: float, boundary_points: tuple[np.ndarray, np.ndarray]) -> Box:
        """Return the box that extends from (`x`, `y`) to the nearest boundary point in each direction."""
        boundary_x, boundary_y = boundary_points
        x_in_row = boundary_x[np.abs(boundary_y - y) <= _CELL_SIZE / 2]
        y_in_column = boundary_y[np.abs(boundary_x - x) <= _CELL_SIZE / 2]
        return Box(
            x_in_row[x_in_row < x].max(initial=self.box.left),
            y_in_column[y_in_column < y].max(initial=self.box.top),
            x_in_row[x_in_row >= x].min(initial=self.box.right),
            y_in_column[y_in_column >= y].min(initial=self.box.bottom),
        )

    def reserve_position(
        self, width: float, x: float, y: float, bounds: Box | None = None
    ) -> tuple[float, float]:
        """Reserve the emptiest area near (`x`, `y`), inside `bounds` if possible, and return its center."""
        row_span = 4
        column_span = min(int(width) // _CELL_SIZE + 3, self._point_counts.shape[1])
        covered_counts = self._sum_windows(row_span, column_span)
        center_y = self.box.top + _CELL_SIZE * (np.arange(covered_counts.shape[0]) + row_span / 2)
        center_x = self.box.left + _CELL_SIZE * (np.arange(covered_counts.shape[1]) + column_span / 2)
        costs = _COVERED_POINT_COST * covered_counts + np.hypot(center_x - x, (center_y - y)[:, None])
        if bounds is not None:
            costs[~_contains_label(bounds, width, center_x, center_y[:, None])] += _OUT_OF_BOUNDS_COST
        row, column = np.unravel_index(costs.argmin(), costs.shape)
        self._point_counts[row : row + row_span, column : column + column_span] += _RESERVED_CELL_COUNT
        return float(center_x[column]), float(center_y[row])

    def _sum_windows(self, row_span: int, column_span: int) -> np.ndarray:
        """Return the point count of every window of this many cells, using a summed-area table."""
        table = np.zeros(np.add(self._point_counts.shape, 1))
        table[1:, 1:] = self._point_counts.cumsum(axis=0).cumsum(axis=1)
        row_sums = table[row_span:] - table[:-row_span]
        return row_sums[:, column_span:] - row_sums[:, :-column_span]


def _contains_label(box: Box, width: float, x: Any, y: Any) -> Any:
    fits_x = (box.left <= x - width / 2) & (x + width / 2 <= box.right)
    fits_y = (box.top <= y - 8) & (y + 8 <= box.bottom)
    return fits_x & fits_y


def draw_class_labels(
    placer: LabelPlacer,
    class_names: Sequence[str],
    classes: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    boundary_points: tuple[np.ndarray, np.ndarray] | None = None,
) -> Marks:
    """Label the largest classes near their median point. Return no marks if a label crosses a boundary."""
    counts = np.bincount(classes)
    labels = truncate_labels(class_names, 170, _CLASS_LABEL_FONT_SIZE, bold=True)
    label_count = min(MAX_DIRECT_LABELS, np.count_nonzero(counts))
    rows = []
    for class_index in np.argsort(-counts, kind="stable")[:label_count].tolist():
        label = labels[class_index]
        width = measure_text_width(label, _CLASS_LABEL_FONT_SIZE, bold=True)
        median_x = float(np.median(x[classes == class_index]))
        median_y = float(np.median(y[classes == class_index]))
        bounds = placer.find_enclosing_box(median_x, median_y, boundary_points) if boundary_points else None
        label_x, label_y = placer.reserve_position(width, median_x, median_y, bounds)
        if bounds and not _contains_label(bounds, width, label_x, label_y):
            return {}
        color = get_class_color(class_index)
        rows.append({"x": label_x, "y": label_y, "text": label, "fill": color, "id": class_index})
    mark = create_mark_from_rows("text", rows)
    return {"class names": mark.with_columns(size=_CLASS_LABEL_FONT_SIZE, bold=1)}


class _LegendLayout(NamedTuple):
    """Legend entries in row-major order."""

    labels: list[str]
    line_count: int
    column_gap: float = 7

    @property
    def column_edges(self) -> np.ndarray:
        column_count = math.ceil(len(self.labels) / self.line_count)
        widths = [
            _SWATCH_WIDTH + max(map(measure_text_width, self.labels[column::column_count])) + self.column_gap
            for column in range(column_count)
        ]
        return np.append(0, np.cumsum(widths))

    @property
    def width(self) -> float:
        return float(self.column_edges[-1] - self.column_gap)


def _iter_layouts(labels: list[str]) -> Iterator[_LegendLayout]:
    """Yield layouts from the most legible to the narrowest, whose last entry counts the omitted labels."""
    for variant in list_label_variants(labels):
        for line_count in (1, 2):
            yield _LegendLayout(variant, line_count, column_gap=13)
            yield _LegendLayout(variant, line_count)
    for width in (200, 150, 110, 85, 70, 58, MIN_LABEL_WIDTH):
        truncated = truncate_labels(labels, width)
        yield _LegendLayout(truncated, 2)
    for entry_count in range(min(len(labels) - 2, 2 * MAX_LEGEND_CLASSES), 0, -1):
        yield _LegendLayout([*truncated[:entry_count], f"+{len(labels) - entry_count} more"], 2)


def draw_legend(
    labels: list[str], style: dict[str, np.ndarray], right: float, max_width: float, y: float = HEADING_Y
) -> tuple[Marks, float]:
    """Return a legend that ends at `right`, and the x where the free space to its left ends.

    `style` holds the swatches' mark columns, with one value per label.
    """
    for layout in _iter_layouts(labels):
        if layout.width <= max_width:
            break
    is_partial = len(layout.labels) < len(labels)
    entry_count = len(layout.labels) - 1 if is_partial else len(labels)
    edges = layout.column_edges
    lines, columns = np.divmod(np.arange(len(layout.labels)), len(edges) - 1)
    cell_x = right - layout.width + edges[columns]
    cell_y = y + LEGEND_LINE_HEIGHT * lines - 6 * lines.max()
    entry_x = cell_x[:entry_count]
    entry_y = cell_y[:entry_count]
    entry_style = {name: values[:entry_count] for name, values in style.items()}
    marks = {
        "key": create_mark("pins", entry_x + 6, entry_y, size=11, **entry_style),
        "key names": create_text(entry_x + _SWATCH_WIDTH, entry_y, layout.labels[:entry_count], align="left"),
    }
    if is_partial:
        marks["key more"] = create_text(cell_x[-1], cell_y[-1], layout.labels[-1], align="left")
    return marks, cell_x[0] - 8


def draw_target_legend(
    data: Dataset, right: float, max_width: float, y: float = HEADING_Y
) -> tuple[Marks, float]:
    """Call `draw_legend` for the target's colors. `max_width` is exceeded if that lists every class."""
    if data.task.is_regression:
        labels = [f"{truncate_text(data.target_name, max_width - 116)} low", "high"]
        style = {"fill": np.array([BLUE, ORANGE]), "shape": np.zeros(2)}
        return draw_legend(labels, style, right, max_width, y)
    labels = list(data.class_names)
    if len(labels) <= MAX_LEGEND_CLASSES:
        max_width = max(max_width, _LegendLayout(truncate_labels(labels, MIN_LABEL_WIDTH), 2).width)
    style = get_class_style(offset_class_indices(data, np.arange(len(labels))))
    return draw_legend(labels, style, right, max_width, y)


def draw_axes_with_legend(plot: Plot, data: Dataset, heading: str) -> Marks:
    """Draw the axes and `heading`, with the target's legend in the remaining width."""
    left, right = plot.box.x_range
    heading_width = measure_text_width(heading, HEADING_FONT_SIZE, bold=True) + 1
    # With many classes, the heading may move into the left margin.
    min_heading_left = 4 if len(data.class_names) > MAX_DIRECT_LABELS else left
    max_width = max(190, right - min_heading_left - heading_width - 15)
    legend, legend_left = draw_target_legend(data, right, max_width)
    heading_left = max(4, min(left, legend_left - heading_width))
    return plot.draw_axes(heading) | legend | draw_heading(heading, heading_left, legend_left)
