"""A line chart that is revealed from left to right over the steps of a lesson."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from explainer.animation.marks import Mark, Marks, create_mark, create_span, create_text
from explainer.animation.timeline import StepName
from explainer.plotting.axes import Plot, draw_dashed_line, draw_heading
from explainer.plotting.legend import draw_legend
from explainer.plotting.text_metrics import measure_text_width
from explainer.plotting.theme import ACCENT, FOREGROUND, GRID_COLOR

_MAX_LEGEND_WIDTH = 380


class Series(NamedTuple):
    """One value per x value of the chart, or NaN for none. A chart's only series may have the name "".

    With `show_points` false, a single marker is drawn at the end of the revealed part.
    """

    name: str
    values: Any
    color: int
    shape: int = 0
    line_width: float = 3
    show_points: bool = True


@dataclass(frozen=True, eq=False)
class LineChart:
    """Series over common, increasing `x_values`. Every x and y argument is in data coordinates.

    A click seeks to the step of the nearest x value in `seek_steps`, whose keys are increasing.
    `tick_labels` has a label per x value, and replaces the axis's ticks. On a log axis it defaults to the
    x values. With `format_value`, the legend shows each series' value at the highlighted x.
    A value outside the y axis is not drawn, and an arrow points toward it.
    """

    plot: Plot
    heading: str
    x_values: Any
    series: Sequence[Series]
    seek_steps: Mapping[Any, int | StepName]
    tick_labels: Sequence[str] = ()
    format_value: Callable[[float], str] | None = None

    def draw_series(
        self,
        reveal_limit: float | Mapping[str, float] = np.inf,
        highlight: Sequence[float] = (),
        marker_x: Mapping[str, float] = frozendict(),
    ) -> Marks:
        """Draw the axes, the legend and the series, which are faint beyond x = `reveal_limit`.

        A mapping from series names to limits draws only those series. `highlight` lists consecutive
        x values to shade. `marker_x` moves the marker of the named series that have `show_points` false.
        """
        if isinstance(reveal_limit, Mapping):
            series_by_name = {series.name: series for series in self.series}
            visible = [(series_by_name[name], limit) for name, limit in reveal_limit.items()]
        else:
            visible = [(series, reveal_limit) for series in self.series]
        marks = dict(self._static_marks)
        for series, limit in visible:
            marks |= self._draw_line(series, limit, marker_x.get(series.name, limit))
        if highlight:
            edges = self._compute_band_edges(self._x_pixels)
            left = edges[self._find_index(highlight[0])]
            right = edges[self._find_index(highlight[-1]) + 1]
            marks["now"] = self._draw_band(left, right, fill=ACCENT, fill_alpha=0.12)
        if any(series.name for series, _ in visible):
            marks |= self._draw_legend(visible, highlight)
        return marks

    def draw_reference_line(self, value: float, label: str) -> Marks:
        """Draw a dashed line at y = `value`, with `label` at the rightmost position clear of all series."""
        box = self.plot.box
        line_y = float(self.plot.y_axis(value))
        label_width = measure_text_width(label)
        series_y = [self.plot.y_axis(series.values) for series in self.series]

        def measure_clearance(position: tuple[float, float]) -> float:
            right, y = position
            sample_x = np.linspace(right - label_width - 6, right + 6, 24)
            sample_y = np.array([np.interp(sample_x, self._x_pixels, pixels) for pixels in series_y])
            return float(np.nanmin(np.abs(sample_y - y), initial=16))

        candidate_x = np.linspace(box.right, box.left + label_width + 8, 8)
        candidate_y = [y for y in (line_y - 12, line_y + 12) if box.top + 4 <= y <= box.bottom - 4]
        label_x, label_y = max(product(candidate_x, candidate_y), key=measure_clearance)
        return {
            "reference line": draw_dashed_line(box.left, line_y, box.right, line_y, stroke=FOREGROUND),
            "reference label": create_text(label_x, label_y, label, align="right", fill=FOREGROUND),
        }

    @cached_property
    def _x_array(self) -> np.ndarray:
        return np.asarray(self.x_values)

    @cached_property
    def _x_pixels(self) -> np.ndarray:
        return self.plot.x_axis(self._x_array)

    def _find_index(self, x: float) -> int:
        """Return the index of the last x value that is at most `x`, or -1."""
        return int(np.searchsorted(self._x_array, x, "right")) - 1

    @cached_property
    def _static_marks(self) -> Marks:
        marks = self.plot.draw_axes(self.heading)
        edges = self._compute_band_edges(self.plot.x_axis(list(self.seek_steps)))
        marks["seek"] = self._draw_band(edges[:-1], edges[1:], seek=list(self.seek_steps.values()))
        if self.tick_labels:
            marks["x ticks"] = self._draw_ticks(self.tick_labels)
        elif self.plot.x_axis.is_log:
            marks["x ticks"] = self._draw_ticks([str(x) for x in self.x_values])
        values = np.array([series.values for series in self.series], float)
        is_below = (values < self.plot.y_axis.low).any(axis=0)
        is_above = (values > self.plot.y_axis.high).any(axis=0)
        for index in np.flatnonzero(is_below | is_above):
            marks[f"overflow arrow {index}"] = self._draw_arrow(self._x_pixels[index], is_below[index])
        return marks

    @cached_property
    def _points_by_name(self) -> dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each series, the indices, x pixels and y pixels of its values inside the y axis."""
        y_axis = self.plot.y_axis
        points = {}
        for series in self.series:
            values = np.asarray(series.values, float)
            indices = np.flatnonzero((values >= y_axis.low) & (values <= y_axis.high))
            points[series.name] = (indices, self._x_pixels[indices], y_axis(values[indices]))
        return points

    def _draw_line(self, series: Series, reveal_limit: float, marker_x: float) -> Marks:
        indices, x, y = self._points_by_name[series.name]
        if not len(indices):
            return {}
        # Mark names include the chart's titles, so that unrelated charts in one pane fade and do not tween.
        prefix = f"{self.heading} by {self.plot.x_axis.title}: {series.name} " if series.name else ""
        reveal = {"order": indices, "reveal_limit": self._find_index(reveal_limit)}
        marker_style = {"fill": series.color, "shape": series.shape}
        marks = {}
        if series.line_width:
            faint_style = {"stroke": series.color, "alpha": 0.2} if series.name else {"stroke": GRID_COLOR}
            marks[f"{prefix}whole"] = create_mark("curves", x, y, width=3, **faint_style)
            marks[f"{prefix}so far"] = create_mark(
                "lines", x, y, stroke=series.color, width=series.line_width, **reveal
            )
        if series.show_points:
            marks[f"{prefix}points"] = create_mark("pins", x, y, size=10, **marker_style, **reveal)
            return marks
        last = np.searchsorted(indices, self._find_index(marker_x), "right") - 1
        if last >= 0:
            marks[f"{prefix}marker"] = create_mark("pins", x[last], y[last], size=13, **marker_style)
        return marks

    def _draw_legend(self, visible: Sequence[tuple[Series, float]], highlight: Sequence[float]) -> Marks:
        """Draw the legend, and the heading truncated to the remaining width."""
        labels = []
        for series, reveal_limit in visible:
            label = series.name
            if self.format_value and highlight and highlight[-1] <= reveal_limit:
                label += f" {self.format_value(series.values[self._find_index(highlight[-1])])}"
            labels.append(label)
        style = {
            "fill": np.array([series.color for series, _ in visible]),
            "shape": np.array([series.shape for series, _ in visible]),
        }
        legend, legend_left = draw_legend(labels, style, self.plot.box.right, _MAX_LEGEND_WIDTH)
        return legend | draw_heading(self.heading, self.plot.box.left, legend_left)

    def _compute_band_edges(self, x_pixels: np.ndarray) -> np.ndarray:
        midpoints = (x_pixels[1:] + x_pixels[:-1]) / 2
        return np.concatenate([[self.plot.box.left], midpoints, [self.plot.box.right]])

    def _draw_band(self, left: Any, right: Any, **columns: Any) -> Mark:
        return create_span("regions", left, self.plot.box.top, right, self.plot.box.bottom, **columns)

    def _draw_ticks(self, labels: Sequence[str]) -> Mark:
        """Drop overlapping labels from right to left, so that the last x value always has one."""
        indices = []
        max_right = np.inf
        for index in reversed(range(len(labels))):
            half_width = measure_text_width(labels[index]) / 2
            if self._x_pixels[index] + half_width < max_right:
                indices.append(index)
                max_right = self._x_pixels[index] - half_width - 6
        y = self.plot.box.bottom + 14
        return create_text(self._x_pixels[indices], y, [labels[index] for index in indices])

    def _draw_arrow(self, x: float, points_down: bool) -> Mark:
        x_offsets = np.array([0, 0, -6, 0, 6])
        distances_from_tip = np.array([22, 0, 8, 0, 8])
        if points_down:
            y = self.plot.box.bottom - 3 - distances_from_tip
        else:
            y = self.plot.box.top + 3 + distances_from_tip
        return create_mark("lines", x + x_offsets, y, stroke=FOREGROUND, width=2.5)
