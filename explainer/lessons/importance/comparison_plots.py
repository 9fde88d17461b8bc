"""The right pane of the importance lesson: two charts side by side, with one band per column."""

from collections.abc import Collection, Sequence

import numpy as np

from explainer.animation.marks import Marks, create_mark, create_span, create_text
from explainer.animation.timeline import StepName
from explainer.formatting.numbers import format_percent
from explainer.formatting.scores import ScoreFormat
from explainer.lessons.importance import captions, permutation_captions
from explainer.lessons.importance.compute import TABLE_ROW_COUNT, ForestImportances
from explainer.lessons.importance.plots import CHART_PANE
from explainer.plotting.axes import Axis, Box, compute_jitter, draw_heading, translate_marks
from explainer.plotting.bar_chart import BarChart
from explainer.plotting.scatter import compute_row_style
from explainer.plotting.text_metrics import measure_text_width, truncate_text
from explainer.plotting.theme import ACCENT, FOREGROUND, GRID_COLOR, MUTED, PANEL_COLOR

# Both charts are in one pane, so that a phone keeps each band beside its name.
LEFT_WIDTH = 340
RIGHT_WIDTH = 254
BANDS_TOP = 52
STRIP_ROW_COUNT = 200
MAX_BANDED_VALUE_COUNT = 10  # a column with more distinct values gets a continuous axis


def combine_charts(left: Marks, right: Marks) -> Marks:
    return left | translate_marks(right, "right", CHART_PANE.width - RIGHT_WIDTH)


class ImportanceCharts:
    """Charts that share their bands, one per group. `highlighted` arguments hold group indices."""

    def __init__(self, importances: ForestImportances, max_importance: float) -> None:
        self.importances = importances
        self.score_format = ScoreFormat(importances.test)
        self.band_height = min(140, (CHART_PANE.height - 72) / importances.group_count)
        self.bar_height = min(36, 2 * self.band_height / 3)
        self.group_y = BANDS_TOP + self.band_height * (np.arange(importances.group_count) + 0.5)
        self.column_y = self.group_y[: importances.column_count]
        self.labels = [truncate_text(name, 150) for name in importances.column_names]
        self.bars_left = max(map(measure_text_width, self.labels)) + 16
        self.max_importance = max_importance
        loss_labels = map(self.score_format, importances.mean_losses)
        loss_right = RIGHT_WIDTH - max(map(measure_text_width, loss_labels)) - 20
        self.loss_axis = Axis.from_values(np.append(importances.losses, 0), (12, loss_right))

    def draw_value_strips(self) -> Marks:
        """Draw a sample of the training rows along each column, at a height given by their target."""
        data = self.importances.train
        rows = _sample_rows(len(data))
        y_true = data.y[rows]
        half_height = 0.42 * self.band_height
        if data.task.is_classification:
            target_axis = Axis.from_bands(data.class_names, (half_height, -half_height))
        else:
            target_axis = Axis.from_values(y_true, (half_height, -half_height))
        y_offsets = target_axis.scale_with_jitter(y_true, 1)
        table_rows = np.where(rows < TABLE_ROW_COUNT, rows, -1)
        right = LEFT_WIDTH - 12

        subheading = captions.format_values_subheading(len(rows), truncate_text(data.target_name, 140))
        marks = self._draw_left_labels(captions.VALUES_HEADING, subheading, ())
        top = self.column_y - half_height
        bottom = self.column_y + half_height
        marks["strips"] = create_span("regions", self.bars_left, top, right, bottom, fill=PANEL_COLOR)
        for column, center_y in enumerate(self.column_y):
            values = self.importances.decode_column(column)
            is_present = ~np.isnan(values[rows])
            marks[f"strip {column}"] = create_mark(
                "dots",
                _scale_strip_values(values, rows[is_present], (self.bars_left + 6, right - 6)),
                center_y + y_offsets[is_present],
                size=4 + self.band_height / 70,
                row=table_rows[is_present],
                **compute_row_style(data, y_true[is_present]),
            )
        return marks

    def draw_cardinalities(self, highlighted: Collection[int]) -> Marks:
        counts = self.importances.cardinalities
        chart = self._create_bar_chart(8, RIGHT_WIDTH - 68, counts, max(counts))
        return _draw_headings(captions.CARDINALITY_HEADING, captions.CARDINALITY_SUBHEADING, RIGHT_WIDTH) | {
            "values": chart.draw_bars(self._choose_colors(highlighted, MUTED), fill_alpha=0.45),
            "counts": chart.draw_value_labels([f"{count:,}" for count in counts]),
        }

    def draw_impurity_importances(
        self, values: np.ndarray, subheading: str, highlighted: Collection[int], *, labels_pair: bool
    ) -> Marks:
        chart = self._create_bar_chart(self.bars_left, LEFT_WIDTH - 64, values, self.max_importance)
        marks = self._draw_left_labels(captions.IMPURITY_HEADING, subheading, highlighted) | {
            "bars": chart.draw_bars(self._choose_colors(highlighted, MUTED)),
            "numbers": chart.draw_value_labels([format_percent(value) for value in values]),
        }
        if labels_pair and (pair := self.importances.pair):
            label = truncate_text(" + ".join(self.labels[column] for column in pair.columns), LEFT_WIDTH - 12)
            marks["pair"] = create_text(8, self.group_y[-1], label, align="left", fill=FOREGROUND)
        return marks

    def draw_permutation_importances(
        self, repeat_counts: Sequence[int], highlighted: Collection[int], seek_steps: list[StepName]
    ) -> Marks:
        """Draw the first `repeat_counts[group]` losses of each group. A click seeks to the group's step."""
        zero_x = float(self.loss_axis(0))
        top = self.group_y - self.band_height / 2
        subheading = permutation_captions.format_permutation_subheading(self.score_format)
        marks = _draw_headings(permutation_captions.PERMUTATION_HEADING, subheading, RIGHT_WIDTH) | {
            "zero": create_span(
                "rules", zero_x, BANDS_TOP, zero_x, CHART_PANE.height - 22, stroke=GRID_COLOR, width=1.5
            ),
            "zero name": create_text(zero_x, CHART_PANE.height - 10, "0"),
            "seek": create_span("regions", 0, top, RIGHT_WIDTH, top + self.band_height, seek=seek_steps),
        }
        if pending := [column for column in range(len(self.column_y)) if not repeat_counts[column]]:
            marks["pending"] = create_text(
                RIGHT_WIDTH - 4, self.group_y[pending], "?", align="right", id=pending
            )
        for group, repeat_count in enumerate(repeat_counts):
            if repeat_count:
                marks |= self._draw_losses(group, repeat_count, ACCENT if group in highlighted else MUTED)
        return marks

    def _draw_losses(self, group: int, repeat_count: int, fill: int) -> Marks:
        losses = self.importances.losses[group, :repeat_count]
        repeats = np.arange(repeat_count)
        center_y = self.group_y[group]
        zero_x = float(self.loss_axis(0))
        x = self.loss_axis(losses)
        y = center_y + min(44, self.band_height * 0.6) * compute_jitter(repeat_count)
        dots = create_mark("dots", x, y, fill=fill, size=8, delay=500 * repeats / repeat_count)
        # New dots start at zero. The first of several was drawn in the previous step, so it stays.
        is_new = (repeats > 0) | (repeat_count == 1)
        top = center_y - self.bar_height / 2
        mean_x = self.loss_axis(losses.mean())
        return {
            f"dots {group} {repeat_count}": dots.with_start(x=np.where(is_new, zero_x, x)),
            f"mean {group}": create_span(
                "cards", zero_x, top, mean_x, top + self.bar_height, fill=fill, fill_alpha=0.25
            ),
            f"number {group}": create_text(
                RIGHT_WIDTH - 4, center_y, self.score_format(losses.mean()), align="right", fill=fill
            ),
        }

    def _create_bar_chart(
        self, left: float, right: float, values: np.ndarray | list[int], max_value: float
    ) -> BarChart:
        box = Box(left, BANDS_TOP, right, BANDS_TOP + self.band_height * len(values))
        return BarChart(box, values, max_value, self.bar_height)

    def _choose_colors(self, highlighted: Collection[int], default_color: int) -> np.ndarray:
        is_highlighted = np.isin(np.arange(len(self.column_y)), list(highlighted))
        return np.where(is_highlighted, ACCENT, default_color)

    def _draw_left_labels(self, heading: str, subheading: str, highlighted: Collection[int]) -> Marks:
        fill = self._choose_colors(highlighted, FOREGROUND)
        names = create_text(self.bars_left - 8, self.column_y, self.labels, align="right", fill=fill)
        subheading = truncate_text(subheading, LEFT_WIDTH - 12)
        return _draw_headings(heading, subheading, LEFT_WIDTH) | {"names": names}


def _draw_headings(heading: str, subheading: str, width: float) -> Marks:
    return draw_heading(heading, 8, width) | {"subheading": create_text(8, 37, subheading, align="left")}


def _sample_rows(row_count: int) -> np.ndarray:
    """Return the rows of the displayed table, then evenly spaced ones, because a dataset may be sorted."""
    if row_count <= STRIP_ROW_COUNT:
        return np.arange(row_count)
    other_rows = np.linspace(TABLE_ROW_COUNT, row_count - 1, STRIP_ROW_COUNT - TABLE_ROW_COUNT)
    return np.append(np.arange(TABLE_ROW_COUNT), other_rows.astype(int))


def _scale_strip_values(values: np.ndarray, rows: np.ndarray, x_range: tuple[float, float]) -> np.ndarray:
    """Return the x pixel of `values[rows]`, none of which may be NaN."""
    levels = np.unique(values[~np.isnan(values)])
    if 0 < len(levels) <= MAX_BANDED_VALUE_COUNT:
        axis = Axis.from_bands([""] * len(levels), x_range)
        return axis.scale_with_jitter(np.searchsorted(levels, values[rows]))
    return Axis.from_values(values[rows], x_range, padding=0).scale_with_jitter(values[rows])
