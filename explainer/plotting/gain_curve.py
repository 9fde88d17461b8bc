"""The gain of every candidate split on one feature, and comparisons of several features' best splits."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from explainer.analysis.split_search import FeatureScan, compute_average_gain, select_eligible_scans
from explainer.animation.marks import Mark, Marks, create_mark, create_span, create_text
from explainer.formatting.numbers import format_fixed
from explainer.formatting.split_conditions import abbreviate_condition
from explainer.plotting.axes import HEADING_Y, Axis, Box, Plot, draw_dashed_line, draw_heading
from explainer.plotting.bar_chart import MAX_BAR_COUNT, MAX_BAR_LABEL_WIDTH, BarChart, draw_bar_chart
from explainer.plotting.legend import LabelPlacer
from explainer.plotting.text_metrics import measure_text_width, truncate_rule, truncate_text
from explainer.plotting.theme import ACCENT, BACKGROUND, FOREGROUND, GRID_COLOR, HEADING_FONT_SIZE, MUTED

SWEEP_TIMING = frozendict(delay=400, duration_ms=1100)
AFTER_SWEEP_TIMING = frozendict(delay=1500, duration_ms=250)
_MAX_CANDIDATE_DOTS = 60
_RATIO_TABLE_BAR_LEFT = 218
_RATIO_TABLE_ROW_HEIGHT = 26


class GainCurve:
    """`max_gain` is the node's best gain, so that the curves of all its features share a y axis.

    The attributes `x` and `y` are the pixels of the plotted candidates.
    """

    def __init__(self, box: Box, scan: FeatureScan, max_gain: float) -> None:
        feature_axis = Axis.from_feature(scan.node.data, scan.feature, box.x_range, scan.category_ranks)
        y_axis = Axis(0, 1.15 * (max_gain or 1), *box.y_range, tick_unit=scan.node.impurity_format.unit)
        self.scan = scan
        self.plot = Plot(box, replace(feature_axis, title=""), y_axis)
        self.x = feature_axis(scan.plotted_candidates["threshold"])
        self.y = y_axis(scan.plotted_candidates["gain"])

    def draw_curve(self, competing_scan: FeatureScan | None, sweep: bool) -> Marks:
        """Draw the best gain of `competing_scan` as a dashed line. `sweep` animates the curve."""
        marks = self._draw_axes()
        curve = self._draw_gains()
        best = self._draw_cursor(self.x[self.scan.best_index], when="still")
        if sweep:
            first_x = self.x[0]
            last_x = self.x[-1]
            cursor = self._draw_cursor(last_x, when="moving", **SWEEP_TIMING)
            marks["sweep"] = cursor.with_start(x=first_x, x1=first_x)
            for name, mark in curve.items():
                revealed = mark.with_columns(order=self.x, reveal_limit=last_x, **SWEEP_TIMING)
                curve[name] = revealed.with_start(reveal_limit=first_x - 1)
            best = best.with_columns(**AFTER_SWEEP_TIMING).with_start(alpha=0)
        marks |= curve
        marks["best"] = best
        marks["tried"] = self._draw_cursor(self.x, when="dragged")
        marks["tried gain"] = _draw_ring(self.x, self.y, size=12, when="dragged")
        if len(self.x) > 1:
            right = self.plot.box.right + 10
            hint = create_text(right, HEADING_Y, "drag the cut", align="right", fill=ACCENT)
            marks["hint"] = hint.with_columns(when="live")
        if competing_scan:
            marks |= self._draw_competing_gain(competing_scan)
        return marks

    def draw_rejected_split(self, candidate_index: int, best_scan: FeatureScan) -> Marks:
        """Draw a static curve with a ring on one candidate, below the gain of `best_scan`."""
        marks = self._draw_axes() | self._draw_gains() | self._draw_competing_gain(best_scan)
        marks["rejected split"] = _draw_ring(self.x[candidate_index], self.y[candidate_index], size=13)
        return marks

    def _draw_axes(self) -> Marks:
        box = self.plot.box
        heading = f"Gain of every cut on {self.scan.feature_name}"
        if measure_text_width(heading, HEADING_FONT_SIZE, bold=True) > box.width - 96:
            heading = "Gain of every cut"
        marks = self.plot.draw_axes(heading)
        if suffix := self.scan.node.impurity_format.suffix:
            marks["unit"] = create_text(box.left - 6, HEADING_Y, suffix, align="right")
        return marks

    def _draw_gains(self) -> Marks:
        feature = self.scan.feature
        bottom = self.plot.box.bottom
        dot_size = 6 if len(self.x) <= _MAX_CANDIDATE_DOTS else 0
        return {
            f"area {feature}": create_mark(
                "areas", self.x, self.y, base=bottom, fill=ACCENT, fill_alpha=0.14
            ),
            f"curve {feature}": create_mark("lines", self.x, self.y, stroke=ACCENT, width=2),
            f"cuts {feature}": create_mark("dots", self.x, self.y, fill=ACCENT, size=dot_size),
        }

    def _draw_cursor(self, x: Any, **columns: Any) -> Mark:
        box = self.plot.box
        return create_span("rules", x, box.top, x, box.bottom, stroke=ACCENT, width=3, **columns)

    def _draw_competing_gain(self, scan: FeatureScan) -> Marks:
        box = self.plot.box
        line_y = float(self.plot.y_axis(scan.gain))
        cursor_x = self.x[self.scan.best_index]
        available_width = max(cursor_x - box.left, box.right - cursor_x) - 24
        name_width = available_width - measure_text_width(f"- - best on : {scan.formatted_gain}")
        feature_name = truncate_text(scan.feature_name, np.clip(name_width, 70, 170))
        label = f"- - best on {feature_name}: {scan.formatted_gain}"
        # The label avoids points sampled along the curve, the dashed line and the cursor.
        line_x = np.arange(box.left, box.right, 4)
        cursor_y = np.arange(box.top, box.bottom, 4)
        curve_x = line_x[(line_x >= self.x[0]) & (line_x <= self.x[-1])]
        curve_y = np.interp(curve_x, self.x, self.y)
        obstacle_x = np.concatenate([curve_x, line_x, np.full(len(cursor_y), cursor_x)])
        obstacle_y = np.concatenate([curve_y, np.full(len(line_x), line_y), cursor_y])
        placer = LabelPlacer(box, obstacle_x, obstacle_y)
        label_x, label_y = placer.reserve_position(measure_text_width(label), box.left + 100, line_y)
        return {
            "rival": draw_dashed_line(box.left, line_y, box.right, line_y),
            "rival name": create_text(label_x, label_y, label, stroke=BACKGROUND),
        }


def _draw_ring(x: Any, y: Any, **columns: Any) -> Mark:
    return create_mark("pins", x, y, fill=BACKGROUND, stroke=ACCENT, width=3, **columns)


def abbreviate_rule(rule: str, width: float) -> str:
    """Return the longest variant of a split condition that fits `width`, or else truncate the shortest."""
    return truncate_rule(abbreviate_condition(rule, lambda text: measure_text_width(text) <= width), width)


def draw_gain_ranking(box: Box, scans: Sequence[FeatureScan], decimals: int) -> Marks:
    """Draw the first few `scans`, which are sorted by gain. Ties with the best are highlighted too."""
    heading = "Gain of each feature's best cut"
    if len(scans) > MAX_BAR_COUNT:
        heading = f"The best {MAX_BAR_COUNT} of {len(scans)} features"
    node = scans[0].node
    gains = np.array([scan.gain for scan in scans[:MAX_BAR_COUNT]])
    rules = [abbreviate_rule(scan.best_condition, MAX_BAR_LABEL_WIDTH) for scan in scans[:MAX_BAR_COUNT]]
    value_labels = [node.format_gain(gain, decimals) for gain in gains]
    fill = [ACCENT if node.are_tied(gain, gains[0]) else GRID_COLOR for gain in gains]
    return draw_bar_chart(box, heading, rules, gains, value_labels, fill)


def _select_ratio_table_scans(scans: Sequence[FeatureScan]) -> list[FeatureScan]:
    """Return up to MAX_BAR_COUNT scans by descending gain, including those that explain the choice."""
    by_gain = sorted(scans, key=lambda scan: -scan.gain)
    highest_ratio = max(scans, key=lambda scan: scan.gain_ratio)
    runner_up = max(select_eligible_scans(scans)[1:] or scans, key=lambda scan: scan.gain_ratio)
    by_priority = dict.fromkeys([scans[0], by_gain[0], highest_ratio, runner_up, *by_gain])
    selected = list(by_priority)[:MAX_BAR_COUNT]
    return [scan for scan in by_gain if scan in selected]


def draw_gain_ratio_table(
    box: Box, scans: Sequence[FeatureScan], decimals: int, ratio_decimals: int | None
) -> Marks:
    """Draw gains against their average. With `ratio_decimals`, add the ratios and highlight `scans[0]`."""
    eligible = select_eligible_scans(scans)
    visible = _select_ratio_table_scans(scans)
    text_colors = [FOREGROUND if scan in eligible else MUTED for scan in visible]
    bar_colors = [MUTED if scan in eligible else GRID_COLOR for scan in visible]
    if ratio_decimals is not None:
        best_index = visible.index(scans[0])
        text_colors[best_index] = ACCENT
        bar_colors[best_index] = ACCENT
    gains = np.array([scan.gain for scan in visible])
    gain_labels = [format_fixed(gain, decimals) for gain in gains]
    rules = [abbreviate_rule(scan.best_condition, _RATIO_TABLE_BAR_LEFT - 10) for scan in visible]
    gain_right = box.right - 190
    bar_right = gain_right - max(map(measure_text_width, gain_labels)) - 8
    top = box.top - 3
    bar_box = Box(_RATIO_TABLE_BAR_LEFT, top, bar_right, top + _RATIO_TABLE_ROW_HEIGHT * len(visible))
    chart = BarChart(bar_box, gains, gains.max(), bar_height=18)
    heading = "Best cuts" if len(visible) == len(scans) else f"{len(visible)} of {len(scans)} features"
    marks = draw_heading(heading, box.left, gain_right - 50) | {
        "bars": chart.draw_bars(bar_colors),
        "bar names": chart.draw_labels(rules, fill=text_colors),
        "bar numbers": chart.draw_value_labels(gain_labels, right=gain_right, fill=text_colors),
        "gain name": create_text(gain_right, HEADING_Y, "gain", align="right"),
        **_draw_average_gain(chart, compute_average_gain(scans), decimals),
    }
    if ratio_decimals is None:
        statuses = ["eligible" if scan in eligible else "below average" for scan in visible]
        x = gain_right + 24
        marks["eligibility"] = create_text(x, chart.row_centers, statuses, align="left", fill=text_colors)
        return marks
    information_right = gain_right + 100
    split_information = [format_fixed(scan.split_information, 3) for scan in visible]
    ratios = [
        format_fixed(scan.gain_ratio, ratio_decimals) if scan in eligible else "ineligible"
        for scan in visible
    ]
    header = create_text([information_right, box.right], HEADING_Y, ["split info", "ratio"], align="right")
    return marks | {
        "column names": header,
        "split information": chart.draw_value_labels(
            split_information, right=information_right, fill=text_colors
        ),
        "ratios": chart.draw_value_labels(ratios, right=box.right, fill=text_colors),
    }


def _draw_average_gain(chart: BarChart, average_gain: float, decimals: int) -> Marks:
    x = float(chart.scale_values(average_gain))
    top = chart.box.top - 1
    bottom = chart.box.bottom + 3
    label = f"average gain {format_fixed(average_gain, decimals)}"
    return {
        "average": create_mark("lines", [x, x], [top, bottom], stroke=FOREGROUND, width=1.5),
        "average name": create_text(x, bottom + 11, label, fill=FOREGROUND),
    }
