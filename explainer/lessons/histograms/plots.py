"""Scenes for binning and for histogram subtraction."""

from dataclasses import replace
from typing import Any

import numpy as np

from explainer.animation.marks import Mark, Marks, create_mark, create_span
from explainer.animation.timeline import Scene, StepName
from explainer.formatting.scores import ScoreFormat
from explainer.lessons.common.newton.compute import NewtonScan
from explainer.lessons.common.newton.plots import GradientScatter, draw_threshold
from explainer.lessons.histograms import captions
from explainer.lessons.histograms.compute import BinnedFeature, HistogramSubtraction, MaxBinComparison
from explainer.plotting.axes import MISSING_BAND_SIZE, Axis, Box, Plot, compute_jitter, draw_heading
from explainer.plotting.bar_chart import draw_bar_chart
from explainer.plotting.gain_curve import SWEEP_TIMING, GainCurve
from explainer.plotting.layout import TWO_ROWS
from explainer.plotting.legend import draw_legend
from explainer.plotting.line_chart import LineChart, Series
from explainer.plotting.theme import ACCENT, BACKGROUND, FOREGROUND, MUTED

TOP_PANE, BOTTOM_PANE = PANES = TWO_ROWS.create_panes("top", "bottom")
TOP_BOX = Box.from_pane(TOP_PANE)
BOTTOM_BOX = Box.from_pane(BOTTOM_PANE, bottom_margin=28)
_RING_STYLE = frozendict(fill=BACKGROUND, width=3, size=12)
_HEADROOM = 1.08  # the y axis of a histogram ends at this multiple of its tallest bar


def create_scene(top: Marks, bottom: Marks) -> Scene:
    return {TOP_PANE.name: top, BOTTOM_PANE.name: bottom}


def create_gain_curve(scan: NewtonScan, exact_scan: NewtonScan) -> GainCurve:
    return GainCurve(BOTTOM_BOX, scan, exact_scan.gain)


def draw_exact_search(curve: GainCurve, scan: NewtonScan) -> Scene:
    rows = GradientScatter(TOP_BOX, scan.round_).draw_by_feature(scan.feature)
    threshold = draw_threshold(TOP_BOX, curve.x, scan.best_index)
    return create_scene(rows | threshold, curve.draw_curve(None, sweep=True))


class BinScenes:
    """The bins of a feature, on that feature's axis."""

    def __init__(self, binned: BinnedFeature) -> None:
        self.binned = binned
        self.bins = np.arange(binned.bin_count)
        self.x_axis = Axis.from_feature(binned.round_.data, binned.feature, TOP_BOX.x_range)
        edges = self.x_axis(np.append(binned.lower_bounds, np.nanmax(binned.values)))
        edges[-1] += 16  # the last bin has no width if it holds only the maximum
        self.left = edges[:-1]
        self.right = edges[1:]
        if self.x_axis.missing_position is not None:
            self.left = np.append(self.left, self.x_axis.missing_position - MISSING_BAND_SIZE / 3)
            self.right = np.append(self.right, self.x_axis.missing_position + MISSING_BAND_SIZE / 3)

    def draw_edges(self) -> Scene:
        return create_scene(self._draw_rows(), self._draw_row_counts(is_new=True))

    def draw_assignment(self) -> Scene:
        return create_scene(self._draw_binned_rows(), self._draw_row_counts(is_new=False))

    def draw_histogram(self) -> Scene:
        histogram = self.binned.root_histogram
        example_bin = self.binned.example_bin
        return create_scene(
            self._draw_bars(TOP_BOX, captions.GRADIENT_SUMS_HEADING, histogram.gradient_sums, example_bin),
            self._draw_bars(BOTTOM_BOX, captions.HESSIAN_SUMS_HEADING, histogram.hessian_sums, example_bin),
        )

    def draw_search(self, exact_curve: GainCurve, binned_curve: GainCurve | None) -> Scene:
        rows = self._draw_binned_rows()
        gains = _draw_exact_gains(exact_curve)
        if binned_curve:
            rows |= draw_threshold(TOP_BOX, binned_curve.x, binned_curve.scan.best_index)
            gains |= _draw_binned_gains(binned_curve)
        return create_scene(rows, gains)

    @property
    def _plotted_bin_indices(self) -> np.ndarray:
        return self.binned.bin_indices[self.binned.round_.data.plotted_indices]

    def _draw_rows(self) -> Marks:
        scatter = GradientScatter(TOP_BOX, self.binned.round_)
        marks = scatter.draw_by_feature(self.binned.feature, captions.format_bins_heading(self.binned))
        marks["rows"] = _link_to_bins(marks["rows"], self._plotted_bin_indices)
        fill_alpha = 0.04 + 0.12 * (self.bins % 2)
        bands = create_span(
            "regions", self.left, TOP_BOX.top, self.right, TOP_BOX.bottom, fill=MUTED, fill_alpha=fill_alpha
        )
        return marks | {f"bins {len(self.bins)}": _link_to_bins(bands, self.bins)}

    def _draw_binned_rows(self) -> Marks:
        """Draw each row at the center of its bin."""
        marks = self._draw_rows()
        indices = self._plotted_bin_indices
        centers = (self.left + self.right) / 2
        spreads = np.minimum(12, 0.5 * (self.right - self.left))
        x = centers[indices] + spreads[indices] * compute_jitter(len(indices))
        return marks | {"rows": marks["rows"].with_columns(x=x)}

    def _draw_row_counts(self, is_new: bool) -> Marks:
        row_counts = self.binned.root_histogram.row_counts
        return self._draw_bars(BOTTOM_BOX, captions.ROW_COUNTS_HEADING, row_counts, is_new=is_new)

    def _draw_bars(
        self,
        box: Box,
        heading: str,
        heights: np.ndarray,
        highlighted_bin: int | None = None,
        is_new: bool = True,
    ) -> Marks:
        """New bars grow from 0."""
        x_axis = self.x_axis if box == TOP_BOX else replace(self.x_axis, title="")
        y_axis = Axis.from_values(np.append(heights, 0), box.y_range)
        inset = np.where(self.right - self.left > 6, 1, 0)
        baseline = float(y_axis(0))
        fill = np.where(self.bins == highlighted_bin, ACCENT, MUTED)
        bars = create_span(
            "bars",
            self.left + inset,
            baseline,
            self.right - inset,
            y_axis(heights),
            fill=fill,
            fill_alpha=0.6,
        )
        if is_new:
            bars = bars.with_start(y1=baseline)
        axes = Plot(box, x_axis, y_axis).draw_axes(heading)
        return axes | {f"sums {len(self.bins)}": _link_to_bins(bars, self.bins)}


def _link_to_bins(mark: Mark, bins: np.ndarray) -> Mark:
    """Make each bin selectable, as a leaf of a tree is."""
    return mark.with_columns(first_leaf=bins, last_leaf=bins)


def _draw_exact_gains(curve: GainCurve) -> Marks:
    labels = [captions.EXACT_LABEL, captions.BINNED_LABEL]
    legend, legend_left = draw_legend(labels, {"fill": np.array([MUTED, ACCENT])}, BOTTOM_BOX.right, 300)
    heading = draw_heading(captions.GAIN_CURVES_HEADING, BOTTOM_BOX.left, legend_left)
    best = curve.scan.best_index
    marks = curve.plot.draw_axes("") | legend | heading
    marks["exact"] = create_mark("curves", curve.x, curve.y, stroke=MUTED, width=2)
    marks["exact best"] = create_mark("pins", curve.x[best], curve.y[best], stroke=MUTED, **_RING_STYLE)
    return marks


def _draw_binned_gains(curve: GainCurve) -> Marks:
    x = curve.x
    y = curve.y
    best = curve.scan.best_index

    def add_sweep(mark: Mark) -> Mark:
        return mark.with_columns(order=x, reveal_limit=x[-1], **SWEEP_TIMING).with_start(
            reveal_limit=x[0] - 1
        )

    return {
        "binned": add_sweep(create_mark("lines", x, y, stroke=ACCENT, width=2)),
        "edges": add_sweep(create_mark("dots", x, y, fill=ACCENT, size=8 if len(x) <= 60 else 4)),
        "binned best": create_mark("pins", x[best], y[best], stroke=ACCENT, when="still", **_RING_STYLE),
        "tried gain": create_mark("pins", x, y, stroke=ACCENT, when="dragged", **_RING_STYLE),
    }


def draw_max_bin_scores(comparison: MaxBinComparison, score_format: ScoreFormat, step: StepName) -> Scene:
    max_bins = list(comparison.models)
    scores = np.array([model.test_score for model in comparison.models.values()])
    exact_score = comparison.exact_model.test_score
    x_axis = Axis.from_values_on_log_scale(max_bins, TOP_BOX.x_range, "max_bin")
    # The axis spans at least ±2% of the exact score, so that a negligible difference looks small.
    y_axis = Axis.from_values([*scores, 0.98 * exact_score, 1.02 * exact_score], TOP_BOX.y_range, padding=0.2)
    chart = LineChart(
        Plot(TOP_BOX, x_axis, y_axis),
        captions.format_score_heading(score_format),
        max_bins,
        [Series(captions.BINNED_LABEL, scores, ACCENT)],
        {max_bins[0]: step},
        format_value=score_format,
    )
    top = chart.draw_series(highlight=[comparison.max_bin])
    top |= chart.draw_reference_line(
        exact_score, captions.format_exact_score_label(score_format, exact_score)
    )

    counts = [*comparison.candidate_counts.values(), comparison.exact_candidate_count]
    bottom = draw_bar_chart(
        BOTTOM_BOX,
        captions.CANDIDATE_COUNTS_HEADING,
        [*map(captions.format_max_bin_label, comparison.candidate_counts), captions.EXACT_LABEL],
        np.array(counts),
        [f"{count:,}" for count in counts],
        [ACCENT] * len(comparison.candidate_counts) + [MUTED],
    )
    return create_scene(top, bottom)


class SubtractionScenes:
    """Bins of equal width, numbered from 1. The top pane has the root's H, divided between its children."""

    def __init__(self, subtraction: HistogramSubtraction) -> None:
        self.subtraction = subtraction
        bin_count = subtraction.binned.bin_count
        self.bin_numbers = np.arange(1, bin_count + 1)
        x_title = captions.format_bin_axis_title(subtraction.binned)
        x_axis = Axis(0.5, bin_count + 0.5, *TOP_BOX.x_range, x_title, is_integer=True)
        max_hessian = _HEADROOM * subtraction.parent.hessian_sums.max()
        self.top_plot = Plot(TOP_BOX, x_axis, Axis(0, max_hessian, *TOP_BOX.y_range))
        self.bottom_plot = Plot(
            BOTTOM_BOX, replace(x_axis, title=""), Axis(0, max_hessian, *BOTTOM_BOX.y_range)
        )

    def draw_parent(self) -> Scene:
        row_counts = self.subtraction.parent.row_counts
        return create_scene(
            self._draw_root(shows_child=False),
            self._draw_row_counts(captions.PARENT_ROWS_HEADING, row_counts, MUTED),
        )

    def draw_smaller_child(self) -> Scene:
        row_counts = self.subtraction.smaller_child.row_counts
        return create_scene(
            self._draw_root(), self._draw_row_counts(captions.SMALLER_CHILD_ROWS_HEADING, row_counts, ACCENT)
        )

    def draw_larger_child(self) -> Scene:
        bottom = self._draw_difference()
        bars = bottom["difference"]
        # The bars move down from the top pane.
        bottom["difference"] = bars.with_start(y=0, y1=bars.columns["y1"] - BOTTOM_BOX.bottom)
        return create_scene(self._draw_root(is_subtracted=True), bottom)

    def draw_example_bin(self) -> Scene:
        index = self.subtraction.example_bin
        alpha = np.where(self.bin_numbers == index + 1, 1, 0.25)
        top = self._draw_root(is_subtracted=True, alpha=alpha)
        x = float(self.top_plot.x_axis(index + 1))
        y = float(self.top_plot.y_axis(self.subtraction.parent.hessian_sums[index])) - 12
        top["pointer"] = create_mark("pins", x, y, shape=4, size=14, fill=FOREGROUND)
        return create_scene(top, self._draw_difference(alpha))

    def _draw_root(self, shows_child: bool = True, is_subtracted: bool = False, alpha: Any = 1) -> Marks:
        y_axis = self.top_plot.y_axis
        parent_y = y_axis(self.subtraction.parent.hessian_sums)
        child_sums = self.subtraction.smaller_child.hessian_sums
        child_y = y_axis(child_sums if shows_child else np.zeros_like(child_sums))
        style = {"fill": np.array([ACCENT, MUTED])}
        legend, legend_left = draw_legend(list(captions.CHILD_LABELS), style, TOP_BOX.right, 400)
        marks = self.top_plot.draw_axes("") | draw_heading(captions.PARENT_HEADING, TOP_BOX.left, legend_left)
        if shows_child:
            marks |= legend
        marks["smaller child"] = self._draw_bars(TOP_BOX.bottom, child_y, ACCENT, alpha)
        marks["remainder"] = self._draw_bars(child_y, parent_y, MUTED, alpha)
        if is_subtracted:
            marks["remainder"] = marks["remainder"].with_columns(fill_alpha=0.4)
        return marks

    def _draw_row_counts(self, heading: str, row_counts: np.ndarray, fill: int) -> Marks:
        max_count = _HEADROOM * self.subtraction.parent.row_counts.max()
        plot = replace(self.bottom_plot, y_axis=Axis(0, max_count, *BOTTOM_BOX.y_range, is_integer=True))
        bars = self._draw_bars(BOTTOM_BOX.bottom, plot.y_axis(row_counts), fill)
        return plot.draw_axes(heading) | {"row counts": bars}

    def _draw_difference(self, alpha: Any = 1) -> Marks:
        y = self.bottom_plot.y_axis(self.subtraction.larger_child.hessian_sums)
        bars = self._draw_bars(BOTTOM_BOX.bottom, y, MUTED, alpha).with_columns(duration_ms=900)
        return self.bottom_plot.draw_axes(captions.LARGER_CHILD_HEADING) | {"difference": bars}

    def _draw_bars(self, bottom: Any, top: np.ndarray, fill: int, alpha: Any = 1) -> Mark:
        left = self.top_plot.x_axis(self.bin_numbers - 0.42)
        right = self.top_plot.x_axis(self.bin_numbers + 0.42)
        bars = create_span("bars", left, bottom, right, top, fill=fill, alpha=np.full(len(left), alpha))
        return _link_to_bins(bars, self.bin_numbers)
