"""Axes, plots and the basic marks that charts share. Positions are pixels from a pane's top left corner."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from explainer.animation.marks import Mark, Marks, create_mark, create_span, create_text
from explainer.animation.timeline import Pane
from explainer.datasets import Dataset
from explainer.formatting.numbers import SCIENTIFIC_THRESHOLD, format_compact, format_superscript
from explainer.plotting.text_metrics import (
    MIN_LABEL_WIDTH,
    list_label_variants,
    measure_text_width,
    truncate_labels,
    truncate_text,
)
from explainer.plotting.theme import (
    BACKGROUND,
    FOREGROUND,
    GRID_COLOR,
    HEADING_FONT_SIZE,
    LABEL_FONT_SIZE,
    MUTED,
)

HEADING_Y = 14
DEFAULT_LEFT_MARGIN = 68
MISSING_BAND_SIZE = 44
# Points fill 60% of a band, so a band of this height has space for its label above them.
MIN_LABELED_BAND_HEIGHT = 80
MAX_LEGEND_CLASSES = 10  # up to this many classes, every class is labeled
_MIN_TITLE_LENGTH = 90
_MAX_BAND_LABEL_STRIDE = 4
_TITLE_THICKNESS = 17  # the part of the left margin that the rotated y title occupies
# The increments of the two-dimensional R2 low-discrepancy sequence.
_JITTER_INCREMENTS = (0.7548776662, 0.5698402910)


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def from_pane(
        cls, pane: Pane, left_margin: float = DEFAULT_LEFT_MARGIN, bottom_margin: float = 46
    ) -> Box:
        """Return the plot area of `pane`: below the heading, with margins for the axis labels."""
        return cls(left_margin, 32, pane.width - 12, pane.height - bottom_margin)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def center_x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def x_range(self) -> tuple[float, float]:
        return self.left, self.right

    @property
    def y_range(self) -> tuple[float, float]:
        """Bottom first, so that the values of a y axis increase upward."""
        return self.bottom, self.top


class Tick(NamedTuple):
    position: float
    label: str


@dataclass(frozen=True)
class Axis:
    """A callable that maps values in [`low`, `high`] to pixels from `start` to `end`, clipping the rest."""

    low: float
    high: float
    start: float
    end: float
    title: str = ""
    band_labels: tuple[str, ...] = ()  # on a band axis, value k is the center of band k
    missing_position: float | None = None  # the pixel for NaN: the center of an extra band beyond `end`
    is_integer: bool = False
    band_indices: tuple[int, ...] = ()  # for a categorical feature, the band of each category code
    tick_unit: float = 1  # tick labels show value / tick_unit
    is_log: bool = False

    @classmethod
    def from_values(
        cls, values: Any, pixel_range: tuple[float, float], title: str = "", padding: float = 0.05
    ) -> Axis:
        """Cover the non-missing `values`, extended at both ends by `padding` times their range."""
        values = np.asarray(values, float)
        non_missing = values[~np.isnan(values)]
        low, high = (non_missing.min(), non_missing.max()) if len(non_missing) else (0, 1)
        margin = padding * (high - low) if high > low else max(0.5, abs(low) * 1e-3)
        return cls(low - margin, high + margin, *pixel_range, title)

    @classmethod
    def from_values_on_log_scale(cls, values: Any, pixel_range: tuple[float, float], title: str) -> Axis:
        """Cover the positive `values`. The axis has no ticks of its own: a LineChart labels its x values."""
        exponents = cls.from_values(np.log(values), pixel_range)
        low, high = np.exp([exponents.low, exponents.high])
        return cls(low, high, *pixel_range, f"{title} (log scale)", is_log=True)

    @classmethod
    def from_bands(cls, labels: Sequence[str], pixel_range: tuple[float, float], title: str = "") -> Axis:
        return cls(-0.5, len(labels) - 0.5, *pixel_range, title, tuple(labels))

    @classmethod
    def from_feature(
        cls,
        data: Dataset,
        feature_index: int,
        pixel_range: tuple[float, float],
        category_ranks: np.ndarray | None = None,
    ) -> Axis:
        """Cover one feature of `data`. `category_ranks` gives the sort key of each category code."""
        feature = data.features[feature_index]
        values = data.X[:, feature_index]
        start, end = pixel_range
        missing_position = None
        if np.isnan(values).any():
            band_size = math.copysign(min(MISSING_BAND_SIZE, abs(end - start) / 5), end - start)
            missing_position = end - band_size / 2
            end -= band_size
        if feature.is_category:
            codes = np.arange(len(feature.levels))
            if category_ranks is not None:
                codes = np.argsort(category_ranks[codes], kind="stable")
            axis = cls.from_bands([feature.levels[code] for code in codes], (start, end))
            axis = replace(axis, band_indices=tuple(np.argsort(codes).tolist()))
        elif feature.level is not None:
            axis = cls.from_bands(["no", "yes"], (start, end))
        else:
            axis = cls.from_values(values, (start, end))
        return replace(axis, title=feature.title, missing_position=missing_position)

    def __call__(self, values: Any) -> Any:
        clipped = np.clip(np.asarray(values, float), self.low, self.high)
        if self.is_log:
            fraction = np.log(clipped / self.low) / np.log(self.high / self.low)
        else:
            fraction = (clipped - self.low) / (self.high - self.low)
        pixels = self.start + fraction * (self.end - self.start)
        if self.missing_position is None:
            return pixels
        return np.where(np.isnan(pixels), self.missing_position, pixels)

    @property
    def length(self) -> float:
        return abs(self.end - self.start)

    @property
    def missing_range(self) -> tuple[float, float] | None:
        """The pixel range of the band for missing values."""
        if self.missing_position is None:
            return None
        return self.end, 2 * self.missing_position - self.end

    def scale_with_jitter(self, values: np.ndarray, dimension: int = 0) -> np.ndarray:
        """Map `values` to pixels, spreading those that share a band. `dimension` is 0 for x and 1 for y."""
        if not self.band_labels and self.missing_position is None:
            return self(values)
        is_missing = np.isnan(values)
        if self.band_indices:
            bands = np.interp(values, np.arange(len(self.band_indices)), self.band_indices)
            values = np.where(is_missing, np.nan, bands)
        band_spread = 0.6 * (self.end - self.start) / len(self.band_labels) if self.band_labels else 0
        missing_spread = 0 if self.missing_position is None else abs(self.missing_position - self.end)
        spreads = np.where(is_missing, missing_spread, band_spread)
        return self(values) + spreads * compute_jitter(len(values), dimension)

    def compute_ticks(self, is_vertical: bool, max_label_width: float = 44) -> list[Tick]:
        """`max_label_width` applies to the band labels of a vertical axis."""
        if self.is_log:
            return []
        if self.band_labels:
            ticks = self._compute_band_ticks(is_vertical, max_label_width)
        else:
            ticks = self._compute_numeric_ticks(is_vertical)
        if self.missing_position is None:
            return ticks
        visible_ticks = []
        for tick in ticks:
            clearance = 20 if is_vertical else 20 + measure_text_width(tick.label) / 2
            if abs(tick.position - self.missing_position) > clearance:
                visible_ticks.append(tick)
        return [*visible_ticks, Tick(self.missing_position, "gap")]

    def _compute_band_ticks(self, is_vertical: bool, max_label_width: float) -> list[Tick]:
        """Label every band, or every n-th band if the bands are too narrow."""
        band_size = self.length / len(self.band_labels)
        min_spacing: float = LABEL_FONT_SIZE
        if not is_vertical:
            shortest_labels = list_label_variants(self.band_labels)[-1]
            min_spacing = 5 + min(MIN_LABEL_WIDTH, max(map(measure_text_width, shortest_labels)))
        if len(self.band_labels) <= MAX_LEGEND_CLASSES:  # the bands may be classes that have no legend
            min_spacing = min(min_spacing, 34)
        stride = math.ceil(min_spacing / band_size)
        if stride > _MAX_BAND_LABEL_STRIDE:
            return []
        labels = truncate_labels(self.band_labels, max_label_width if is_vertical else stride * band_size - 5)
        labeled_bands = range((stride - 1) // 2, len(labels), stride)
        return [Tick(float(self(band)), labels[band]) for band in labeled_bands]

    def _compute_numeric_ticks(self, is_vertical: bool) -> list[Tick]:
        """Use the smallest step of 1, 2 or 5 times a power of ten whose labels do not overlap."""
        value_range = self.high - self.low
        min_step = value_range * (34 if is_vertical else 72) / self.length
        power_of_ten = 10.0 ** math.floor(math.log10(max(min_step, 1) if self.is_integer else min_step))
        for multiple in (1, 2, 5, 10, 20, 50, 100):
            step = power_of_ten * multiple
            if step < min_step:
                continue
            first_index = math.ceil(self.low / step - 1e-9)
            last_index = math.floor(self.high / step + 1e-9)
            values = np.arange(first_index, last_index + 1) * step
            labels = _format_tick_labels((values / self.tick_unit).tolist(), step / self.tick_unit)
            spacing = self.length * step / value_range
            if is_vertical or max(map(measure_text_width, labels), default=0) + 16 < spacing:
                break
        return list(map(Tick, self(values).tolist(), labels, strict=True))


def _format_tick_labels(values: list[float], step: float) -> list[str]:
    """From SCIENTIFIC_THRESHOLD up, all labels share one power of ten, as numbers in captions do."""
    magnitude = max(map(abs, values), default=0)
    if magnitude < SCIENTIFIC_THRESHOLD:
        return [
            f"{format_compact(value / 1e3)}k" if abs(value) >= 1e3 and step >= 500 else format_compact(value)
            for value in values
        ]
    if magnitude < 1e9 and step < magnitude / 1e4:  # most digits are significant: an exponent saves nothing
        return [format_compact(value) for value in values]
    exponent = math.floor(math.log10(magnitude))
    suffix = f"×10{format_superscript(exponent)}"
    return [format_compact(value / 10.0**exponent) + suffix if value else "0" for value in values]


@dataclass(frozen=True, eq=False)
class Plot:
    box: Box
    x_axis: Axis
    y_axis: Axis

    def draw_axes(self, heading: str) -> Marks:
        return self._axis_marks | draw_heading(heading, self.box.left, self.box.right + 12)

    @cached_property
    def _axis_marks(self) -> Marks:
        left, top, right, bottom = self.box
        y_ticks, y_title_mark = self._lay_out_y_axis()
        marks = {
            "axes": create_span(
                "rules", left, [top, bottom], [left, right], bottom, stroke=GRID_COLOR, width=1
            ),
            "x ticks": self._draw_x_ticks(),
            "y ticks": self._draw_y_ticks(y_ticks),
        }
        if self._has_inner_band_labels:
            band_tops = self.y_axis(np.arange(len(self.y_axis.band_labels)) + 0.5)
            labels = truncate_labels(self.y_axis.band_labels, self.box.width / 2)
            marks["band labels"] = create_text(
                left + 6, band_tops + 10, labels, align="left", stroke=BACKGROUND
            )
        if self.x_axis.title:
            marks["x title"] = _draw_title(self.box.center_x, bottom + 33, self.x_axis.title, self.box.width)
        if y_title_mark:
            marks["y title"] = y_title_mark
        if self.x_axis.missing_position is not None:
            x = self.x_axis.end
            marks["x missing divider"] = draw_dashed_line(x, top, x, bottom, stroke=GRID_COLOR)
        if self.y_axis.missing_position is not None:
            y = self.y_axis.end
            marks["y missing divider"] = draw_dashed_line(left, y, right, y, stroke=GRID_COLOR)
        return marks

    @property
    def _max_y_label_width(self) -> float:
        return self.box.left - 8

    @property
    def _has_inner_band_labels(self) -> bool:
        """Whether the y band labels are too wide for the margin, and the bands tall enough to hold them."""
        labels = self.y_axis.band_labels
        is_too_wide = any(measure_text_width(label) > self._max_y_label_width for label in labels)
        return is_too_wide and self.y_axis.start - self.y_axis.end >= MIN_LABELED_BAND_HEIGHT * len(labels)

    def _draw_x_ticks(self) -> Mark:
        left, _, right, bottom = self.box
        ticks = [
            tick
            for tick in self.x_axis.compute_ticks(is_vertical=False)
            if measure_text_width(tick.label) / 2 <= min(right + 12 - tick.position, tick.position - left + 6)
        ]
        return create_text([tick.position for tick in ticks], bottom + 14, [tick.label for tick in ticks])

    def _draw_y_ticks(self, ticks: list[Tick]) -> Mark:
        if _measure_widest_label(ticks) <= self._max_y_label_width:
            y = [tick.position for tick in ticks]
            return create_text(self.box.left - 6, y, [tick.label for tick in ticks], align="right")
        # The labels do not fit the margin, so only the first and last are drawn, inside the plot.
        if len(ticks) > 2:
            ticks = [ticks[0], ticks[-1]]
        y = [min(tick.position, self.box.bottom - 1) for tick in ticks]  # above the x tick labels
        return create_text(self.box.left + 6, y, [tick.label for tick in ticks], align="left")

    def _lay_out_y_axis(self) -> tuple[list[Tick], Mark | None]:
        """Return the y ticks and the y title, which compete for the left margin."""
        axis = self.y_axis
        ticks, title_suffix = self._compute_y_ticks()
        if self._has_inner_band_labels:
            ticks = ticks[len(axis.band_labels) :]
        if not axis.title:
            return ticks, None
        label_width = _measure_widest_label(ticks)
        width_beside_title = self._max_y_label_width - _TITLE_THICKNESS
        bottom, top = self.box.y_range
        if width_beside_title < label_width <= self._max_y_label_width:
            # The title goes between the first and last numeric ticks, and hides wide labels between them.
            numeric_ticks = [tick for tick in ticks if tick.position != axis.missing_position]
            if axis.band_labels or not numeric_ticks:
                return ticks, None
            bottom = numeric_ticks[0].position - 12
            top = numeric_ticks[-1].position + 12
            if bottom - top < _MIN_TITLE_LENGTH:
                return ticks, None
            hidden = [tick for tick in numeric_ticks[1:-1] if self._overlaps_y_title(tick, bottom, top)]
            ticks = [tick for tick in ticks if tick not in hidden]
        x = max(10, self.box.left - 24 - label_width)
        title = _draw_title(x, (bottom + top) / 2, axis.title, bottom - top, title_suffix)
        return ticks, title.with_columns(angle=90)

    def _overlaps_y_title(self, tick: Tick, bottom: float, top: float) -> bool:
        """Return whether the label of `tick` overlaps a y title centered between `bottom` and `top`."""
        is_beside = abs(tick.position - (bottom + top) / 2) < measure_text_width(self.y_axis.title) / 2 + 10
        return is_beside and measure_text_width(tick.label) > self._max_y_label_width - _TITLE_THICKNESS

    def _compute_y_ticks(self) -> tuple[list[Tick], str]:
        """Return the ticks and a title suffix, which holds their power of ten if that shortens them."""
        axis = self.y_axis
        ticks = axis.compute_ticks(is_vertical=True, max_label_width=self._max_y_label_width)
        if axis.band_labels or not axis.title:
            return ticks, ""
        if axis.start - axis.end < min(measure_text_width(f"{axis.title} (×10⁶)"), 2 * _MIN_TITLE_LENGTH):
            return ticks, ""
        fits_margin = _measure_widest_label(ticks) <= self._max_y_label_width
        if fits_margin and not any(self._overlaps_y_title(tick, axis.start, axis.end) for tick in ticks):
            return ticks, ""
        exponent = math.floor(math.log10(max(abs(axis.low), abs(axis.high))))
        scaled_ticks = replace(axis, tick_unit=10.0**exponent).compute_ticks(is_vertical=True)
        if _measure_widest_label(scaled_ticks) <= self._max_y_label_width - _TITLE_THICKNESS:
            return scaled_ticks, f" (×10{format_superscript(exponent)})"
        return ticks, ""


def _measure_widest_label(ticks: Sequence[Tick]) -> float:
    return max((measure_text_width(tick.label) for tick in ticks), default=0)


def _draw_title(x: float, y: float, title: str, width: float, suffix: str = "") -> Mark:
    # At LABEL_FONT_SIZE, subscript digits are 6 px tall and hard to read.
    size = 21 if re.fullmatch(r"\w[₀-₉]+", title) else LABEL_FONT_SIZE
    truncated = truncate_text(title, width - measure_text_width(suffix, size), size)
    return create_text(x, y, truncated + suffix, size=size)


def compute_feature_margin(data: Dataset, feature_index: int | None) -> float:
    """Return the left margin for a y axis that shows this feature."""
    if feature_index is None or not data.features[feature_index].is_category:
        return DEFAULT_LEFT_MARGIN
    return compute_label_margin(data.features[feature_index].levels)


def compute_label_margin(band_labels: Sequence[str]) -> float:
    """Return the left margin for a y axis with a title and `band_labels`: at most 164 pixels."""
    label_width = max(map(measure_text_width, truncate_labels(band_labels, 156)))
    return max(DEFAULT_LEFT_MARGIN, 34 + min(130, label_width))


def compute_jitter(count: int, dimension: int = 0) -> np.ndarray:
    """Return `count` quasi-random offsets in [-0.5, 0.5). Dimensions 0 and 1 are uncorrelated."""
    return (np.arange(count) * _JITTER_INCREMENTS[dimension] + 0.5) % 1 - 0.5


def translate_marks(marks: Marks, prefix: str, dx: float = 0, dy: float = 0) -> Marks:
    """Shift `marks` and prefix their names, so that they can share a pane with another plot."""
    offsets = {"x": dx, "x1": dx, "y": dy, "y1": dy, "base": dy}

    def translate_columns(columns: Mapping[str, Any]) -> dict[str, Any]:
        return {
            name: np.add(values, offsets[name]) if name in offsets else values
            for name, values in columns.items()
        }

    return {
        f"{prefix} {name}": Mark(mark.layer, translate_columns(mark.columns), translate_columns(mark.start))
        for name, mark in marks.items()
    }


def draw_heading(heading: str, left: float, right: float) -> Marks:
    text = truncate_text(heading, right - left, HEADING_FONT_SIZE, bold=True)
    mark = create_text(left, HEADING_Y, text, size=HEADING_FONT_SIZE, bold=1, align="left", fill=FOREGROUND)
    return {"heading": mark}


def draw_dashed_line(x: float, y: float, x1: float, y1: float, stroke: int = MUTED, **columns: Any) -> Mark:
    dx = x1 - x
    dy = y1 - y
    dash_count = max(1, round(math.hypot(dx, dy) / 12))
    starts = np.arange(dash_count) / dash_count
    ends = starts + 0.55 / dash_count
    endpoints = (x + dx * starts, y + dy * starts, x + dx * ends, y + dy * ends)
    return create_span("rules", *endpoints, stroke=stroke, width=1.5, **columns)


def draw_step_line(x_edges: np.ndarray, y: np.ndarray, layer: str = "lines", **columns: Any) -> Mark:
    """Draw a step function from n + 1 `x_edges` and n `y` positions."""
    return create_mark(layer, np.repeat(x_edges, 2)[1:-1], np.repeat(y, 2), **columns)
