"""A strip with one column per row: its sample count in a bag, its test result, or its votes."""

from collections.abc import Sequence

import numpy as np

from explainer.animation.marks import Mark, Marks, create_mark, create_span, create_text
from explainer.datasets import Dataset
from explainer.formatting.numbers import format_percent
from explainer.lessons.bootstrap import plot_captions
from explainer.lessons.bootstrap.compute import Bag
from explainer.plotting.axes import draw_heading
from explainer.plotting.legend import draw_target_legend
from explainer.plotting.scatter import compute_row_style, make_hollow
from explainer.plotting.text_metrics import measure_text_width
from explainer.plotting.theme import ACCENT, FOREGROUND, GRID_COLOR, MUTED, PANEL_COLOR, get_class_color

MAX_COLUMN_COUNT = 30
MAX_VOTE_LINE_COUNT = 10

# In pixels. From top to bottom: stacks of sampled rows, row numbers, and a band for the out-of-bag rows.
_STACK_TOP = 38
_STACK_BASE = 158
_STACK_HEIGHT = _STACK_BASE - _STACK_TOP
_BAR_BASE = _STACK_BASE + 9
_ROW_NUMBER_Y = 182
_BAND_Y = 209
_LABEL_LEFT = 4
_COLUMNS_LEFT = 104
_HISTOGRAM_WIDTH = 280

_SAMPLING_DURATION_MS = 1400
_TRANSITION_DURATION_MS = 300


class RowStrip:
    """A table of more than `MAX_COLUMN_COUNT` rows is sampled, and gets a histogram of all sample counts."""

    def __init__(self, width: float, data: Dataset, bags: Sequence[Bag], has_bags: bool) -> None:
        self._width = width
        self._data = data
        self._bags = bags
        self._has_bags = has_bags
        self._is_sampled = len(data) > MAX_COLUMN_COUNT
        self._has_histogram = has_bags and self._is_sampled
        self._right = width - 12 - (_HISTOGRAM_WIDTH if self._has_histogram else 0)

        column_count = min(MAX_COLUMN_COUNT, len(data))
        # Each column's index into `data.plotted_indices`.
        self._rows = np.linspace(0, len(data.plotted_indices) - 1, column_count).round().astype(int)
        self._targets = data.y[data.plotted_indices[self._rows]]
        column_width = (self._right - _COLUMNS_LEFT) / column_count
        self._x = _COLUMNS_LEFT + column_width * (np.arange(column_count) + 0.5)
        max_sample_count = max(bag.sample_counts[self._rows].max() for bag in bags)
        self._stack_pitch = min(22, _STACK_HEIGHT / max(1, max_sample_count - 1))
        self._dot_size = min(18, column_width - 9, self._stack_pitch - 2)
        self._row_numbers = self._draw_row_numbers(column_width)

    def draw_table(self) -> Marks:
        dots = self._draw_dots(np.arange(len(self._rows)), _STACK_BASE, self._targets)
        return self._draw_frame(plot_captions.TABLE_HEADING) | {"table": dots}

    def draw_bag(self, bag: Bag) -> Marks:
        shown_draws = bag.sampled_indices[np.isin(bag.sampled_indices, self._rows)]
        columns = np.searchsorted(self._rows, shown_draws)
        earlier_draw_counts = np.tril(columns[:, None] == columns, -1).sum(axis=1)
        stack_y = _STACK_BASE - self._stack_pitch * earlier_draw_counts
        out_of_bag_dots = self._draw_linked_dots(self._find_out_of_bag_columns(bag), _BAND_Y, bag)
        labels = [plot_captions.IN_BAG_LABEL, plot_captions.OUT_OF_BAG_LABEL]
        marks = self._draw_frame(plot_captions.SAMPLE_COUNTS_HEADING) | {
            "band labels": create_text(_LABEL_LEFT, [_STACK_BASE, _BAND_Y], labels, align="left"),
            "stack": self._draw_linked_dots(columns, stack_y, bag),
            "out of bag": make_hollow(out_of_bag_dots, True),
        }
        return marks | self._draw_histogram(bag)

    def draw_sampling(self, bag: Bag) -> Marks:
        """Like `draw_bag`, but the draws appear in order, followed by the out-of-bag rows."""
        marks = self.draw_bag(bag)
        delays = np.linspace(0, _SAMPLING_DURATION_MS, len(marks["stack"].columns["x"]))
        stack = marks["stack"].with_columns(delay=delays, duration_ms=_TRANSITION_DURATION_MS)
        out_of_bag = marks["out of bag"].with_columns(delay=_SAMPLING_DURATION_MS + _TRANSITION_DURATION_MS)
        return marks | {
            "stack": stack.with_start(y=_STACK_TOP - 8, alpha=0),
            "out of bag": out_of_bag.with_start(y=_STACK_BASE, alpha=0),
        }

    def draw_test(self, bag: Bag) -> Marks:
        marks = self.draw_bag(bag) | self._draw_frame(plot_captions.format_strip_test_heading(bag.number))
        marks["stack"] = marks["stack"].with_columns(alpha=0.1)
        labels = [plot_captions.get_test_label(self._data), plot_captions.OUT_OF_BAG_LABEL]
        marks["band labels"] = marks["band labels"].with_columns(text=labels)
        columns = self._find_out_of_bag_columns(bag)
        x = self._x[columns]
        errors = self._compute_absolute_errors(bag)[columns]
        if self._data.task.is_classification:
            symbols = ["✗" if error else "✓" for error in errors]
            fill = np.where(errors, ACCENT, MUTED)
            return marks | {"test results": create_text(x, _STACK_BASE, symbols, size=22, bold=1, fill=fill)}
        max_error = max(self._compute_absolute_errors(other).max() for other in self._bags) or 1
        top = _BAR_BASE - 1 - _STACK_HEIGHT * errors / max_error
        bars = create_span("bars", x - 5, top, x + 5, _BAR_BASE, fill=ACCENT)
        return marks | {"errors": bars.with_start(y=_BAR_BASE)}

    def draw_votes(self, bag: Bag) -> Marks:
        """Draw a line of out-of-bag predictions for each recent tree, and the ensemble's vote below."""
        recent_bags = self._bags[max(0, bag.number - MAX_VOTE_LINE_COUNT) : bag.number]
        heading = plot_captions.format_votes_heading(self._data, len(recent_bags), bag.number, self._has_bags)
        return (
            self._draw_frame(heading)
            | self._draw_histogram(bag)
            | self._draw_tree_votes(recent_bags)
            | self._draw_ensemble_vote(bag)
        )

    def _draw_tree_votes(self, bags: Sequence[Bag]) -> Marks:
        line_height = min(24, (_STACK_HEIGHT + 18) / min(MAX_VOTE_LINE_COUNT, len(self._bags)))
        y = _STACK_TOP - 6 + line_height * (np.arange(len(bags)) + 0.5)
        top = y - line_height / 2 + 1
        bottom = y + line_height / 2 - 1
        backgrounds = create_span(
            "cards", _COLUMNS_LEFT - 4, top, self._right, bottom, fill=PANEL_COLOR, id=np.arange(len(bags))
        )

        lines, columns = np.nonzero([bag.is_out_of_bag[self._rows] for bag in bags])
        predictions = np.array([bag.predictions[self._rows] for bag in bags])[lines, columns]
        probabilities = np.array([bag.probabilities[self._rows] for bag in bags])[lines, columns]
        dots = self._draw_dots(columns, y[lines], predictions)
        dots = dots.with_columns(size=min(13, line_height - 3.5), alpha=probabilities**2)
        last_line = len(bags) - 1

        labeled_lines = [last_line, 0] if y[-1] - y[0] > 18 else [last_line]
        labels = [plot_captions.format_tree_label(bags[line].number) for line in labeled_lines]
        labels.append(plot_captions.ENSEMBLE_VOTE_LABEL)
        return {
            "lines": backgrounds,
            "tree votes": dots.with_start(y=np.where(lines == last_line, _BAND_Y, y[lines])),
            "band labels": create_text(_LABEL_LEFT, [*y[labeled_lines], _BAND_Y], labels, align="left"),
        }

    def _draw_ensemble_vote(self, bag: Bag) -> Marks:
        columns = np.flatnonzero(bag.vote.tree_counts[self._rows])
        predictions = bag.vote.predictions[self._rows[columns]]
        dots = self._draw_dots(columns, _BAND_Y, predictions)
        marks = {"ensemble vote": dots.with_columns(delay=_TRANSITION_DURATION_MS)}
        if self._data.task.is_classification:
            x = self._x[columns[predictions != self._targets[columns]]]
            outlines = create_span("cards", x - 13, _BAND_Y - 15, x + 13, _BAND_Y + 13)
            marks["wrong"] = outlines.with_columns(stroke=ACCENT, width=2.5, delay=_TRANSITION_DURATION_MS)
        return marks

    def _find_out_of_bag_columns(self, bag: Bag) -> np.ndarray:
        return np.flatnonzero(bag.is_out_of_bag[self._rows])

    def _compute_absolute_errors(self, bag: Bag) -> np.ndarray:
        return np.abs(bag.predictions[self._rows] - self._targets)

    def _draw_row_numbers(self, column_width: float) -> Mark:
        labels = [str(index + 1) for index in self._data.plotted_indices[self._rows]]
        label_width = max(map(measure_text_width, labels))
        stride = int((label_width + 8) // column_width) + 1
        fill = get_class_color(self._targets[::stride]) if self._data.task.is_classification else MUTED
        return create_text(self._x[::stride], _ROW_NUMBER_Y, labels[::stride], fill=fill)

    def _draw_frame(self, heading: str) -> Marks:
        """Draw the legend, `heading` and the row numbers."""
        legend, legend_left = draw_target_legend(self._data, self._right, 330)
        if self._is_sampled:
            heading = plot_captions.append_sample_size(heading, MAX_COLUMN_COUNT)
        return {
            **legend,
            **draw_heading(heading, _LABEL_LEFT, legend_left),
            "row numbers": self._row_numbers,
            "row label": create_text(_LABEL_LEFT, _ROW_NUMBER_Y, plot_captions.ROW_LABEL, align="left"),
        }

    def _draw_dots(self, columns: np.ndarray, y: float | np.ndarray, values: np.ndarray) -> Mark:
        """`values` are encoded like `Dataset.y`, and select each dot's color and shape."""
        style = compute_row_style(self._data, values)
        return create_mark("dots", self._x[columns], y, size=self._dot_size, row=self._rows[columns], **style)

    def _draw_linked_dots(self, columns: np.ndarray, y: float | np.ndarray, bag: Bag) -> Mark:
        """Draw the rows' targets, linked to their leaves in the tree of `bag`."""
        leaf_indices = bag.leaf_indices[self._rows[columns]]
        dots = self._draw_dots(columns, y, self._targets[columns])
        return dots.with_columns(first_leaf=leaf_indices, last_leaf=leaf_indices)

    def _draw_histogram(self, bag: Bag) -> Marks:
        if not self._has_histogram:
            return {}
        bin_count = len(plot_captions.HISTOGRAM_BIN_LABELS)
        fractions = bag.compute_sample_count_fractions(bin_count)
        left = self._right + 36
        x = left + 25 + 50 * np.arange(bin_count)
        top = _BAR_BASE - (_STACK_HEIGHT - 12) * fractions / max(0.4, fractions.max())
        fill = np.where(np.arange(bin_count) == 0, GRID_COLOR, MUTED)
        percentages = [format_percent(fraction, 0) for fraction in fractions]
        heading = draw_heading(plot_captions.format_histogram_heading(self._data), left, self._width)
        return {
            "histogram heading": heading["heading"],
            "histogram": create_span("bars", x - 19, top, x + 19, _BAR_BASE, fill=fill),
            "histogram percentages": create_text(x, top - 11, percentages, fill=FOREGROUND),
            "histogram labels": create_text(
                [*x, x.mean()],
                [*[_ROW_NUMBER_Y] * bin_count, _BAND_Y - 4],
                [*plot_captions.HISTOGRAM_BIN_LABELS, plot_captions.format_histogram_axis_title(bag.number)],
            ),
        }
