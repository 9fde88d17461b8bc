"""The trees of different encodings: their test predictions, their test scores and their structure."""

from collections.abc import Sequence

import numpy as np

from explainer.animation.marks import Marks, create_mark, create_span, create_text
from explainer.animation.timeline import Scene, StepName
from explainer.lessons.missing import encoding_captions
from explainer.lessons.missing.encoding_captions import EncodingCaptions, get_label
from explainer.lessons.missing.encoding_compute import EncodingComparison, EncodingRun
from explainer.lessons.missing.plots import CHART_PANE, ROWS_PANE, TREE_PANE, create_scene
from explainer.plotting.axes import Axis, Box, Plot, compute_jitter
from explainer.plotting.legend import draw_axes_with_legend
from explainer.plotting.line_chart import LineChart, Series
from explainer.plotting.scatter import compute_dot_size, compute_row_style
from explainer.plotting.text_metrics import truncate_text
from explainer.plotting.theme import ACCENT, FOREGROUND, GRID_COLOR, HEADING_FONT_SIZE, MUTED
from explainer.plotting.tree_thumbnail import TreeThumbnail

RUN_COLORS = (ACCENT, MUTED, FOREGROUND)
RUN_SHAPES = (0, 2, 3)
NODE_OFFSET_PER_RUN = 100_000  # keeps the node indices of different trees distinct


class EncodingScenes:
    """A click on a depth seeks to its step in `seek_steps`.

    `is_missing` is (n_test_rows,). If it selects any row, the other rows are dimmed.
    """

    def __init__(
        self, comparison: EncodingComparison, seek_steps: Sequence[StepName], is_missing: np.ndarray | None
    ) -> None:
        self.comparison = comparison
        self.captions = EncodingCaptions(comparison)
        self.seek_steps = dict(enumerate(seek_steps))
        self.test = comparison.holdout.test
        if is_missing is not None and is_missing.any():
            self.rows_heading = encoding_captions.HIGHLIGHTED_TEST_ROWS_HEADING
            self.is_highlighted = is_missing[self.test.plotted_indices]
        else:
            self.rows_heading = encoding_captions.TEST_ROWS_HEADING
            self.is_highlighted = np.ones(len(self.test.plotted_indices), bool)

    def draw_depth(self, runs: Sequence[EncodingRun], depth_index: int, reveal_limit: int) -> Scene:
        """Draw `runs` at `depth_index`, with their score curves up to the depth index `reveal_limit`."""
        return create_scene(
            self._draw_predictions(runs, depth_index),
            self._create_score_chart(runs).draw_series(reveal_limit, highlight=[depth_index]),
            self._draw_trees(runs, depth_index),
        )

    def _draw_predictions(self, runs: Sequence[EncodingRun], depth_index: int) -> Marks:
        box = Box.from_pane(ROWS_PANE, left_margin=16)
        test = self.test
        x_values = [0, 1] if test.task.is_classification else self.comparison.holdout.train.y
        x_axis = Axis.from_values(x_values, box.x_range, encoding_captions.format_prediction_axis_title(test))
        plot = Plot(box, x_axis, Axis.from_bands([""], box.y_range))
        marks = draw_axes_with_legend(plot, test, self.rows_heading)
        y_true = test.y[test.plotted_indices]
        row_count = len(y_true)
        band_height = box.height / len(runs)
        # Rows in one leaf have one prediction, so they are sorted by target in y and jittered in x.
        y_fractions = np.argsort(np.argsort(y_true, kind="stable")) / row_count
        for index, run in enumerate(runs):
            top = box.top + index * band_height
            evaluation = run.evaluations[depth_index]
            leaves = evaluation.tree.apply(evaluation.holdout.test.X[test.plotted_indices])
            leaves = leaves + index * NODE_OFFSET_PER_RUN
            marks[f"band {index}"] = create_span(
                "rules", box.left, top, box.right, top, stroke=GRID_COLOR, width=1
            )
            marks[f"name {index}"] = create_text(
                box.left + 8, top + 13, get_label(run), align="left", bold=1, fill=RUN_COLORS[index]
            )
            marks[f"predictions {index}"] = create_mark(
                "dots",
                x_axis(run.predict_plotted_test_rows(depth_index)) + 22 * compute_jitter(row_count),
                top + 30 + (band_height - 38) * y_fractions,
                size=0.85 * compute_dot_size(test),
                alpha=np.where(self.is_highlighted, 0.88, 0.2),
                row=np.arange(row_count),
                first_leaf=leaves,
                last_leaf=leaves,
                **compute_row_style(test, y_true),
            )
        return marks

    def _create_score_chart(self, runs: Sequence[EncodingRun]) -> LineChart:
        """The y axis covers all runs of the comparison, so it does not move when one is added."""
        box = Box.from_pane(CHART_PANE)
        depth_indices = list(range(self.comparison.depth_count))
        x_axis = Axis.from_bands([""] * len(depth_indices), box.x_range, encoding_captions.DEPTH_AXIS_TITLE)
        y_axis = Axis.from_values(
            [run.test_scores for run in self.comparison.runs], box.y_range, padding=0.15
        )
        series = [
            Series(get_label(run), run.test_scores, RUN_COLORS[index], RUN_SHAPES[index])
            for index, run in enumerate(runs)
        ]
        tick_labels = [str(index + 1) for index in depth_indices]
        heading = self.captions.format_score_heading()
        return LineChart(
            Plot(box, x_axis, y_axis), heading, depth_indices, series, self.seek_steps, tick_labels
        )

    def _draw_trees(self, runs: Sequence[EncodingRun], depth_index: int) -> Marks:
        marks: Marks = {}
        band_height = TREE_PANE.height / len(runs)
        left = 24
        right = TREE_PANE.width - 12
        for index, run in enumerate(runs):
            top = index * band_height
            evaluation = run.evaluations[depth_index]
            thumbnail = TreeThumbnail(Box(left, top + 58, right, top + band_height - 22))
            # The deepest tree assigns the ids, so that nodes tween between depths.
            thumbnail.get_node_ids(run.evaluations[-1].tree)
            tree_marks = thumbnail.draw_tree(evaluation, node_offset=index * NODE_OFFSET_PER_RUN)
            marks |= {f"{name} {index}": mark for name, mark in tree_marks.items()}
            heading = encoding_captions.format_tree_heading(run, depth_index)
            marks[f"title {index}"] = create_text(
                left, top + 14, heading, size=HEADING_FONT_SIZE, bold=1, align="left", fill=RUN_COLORS[index]
            )
            score_label = self.captions.format_score_label(evaluation)
            marks[f"score {index}"] = create_text(right, top + 14, score_label, align="right")
            if evaluation.split_nodes:
                condition = truncate_text(encoding_captions.format_root_condition(evaluation), right - left)
                marks[f"condition {index}"] = create_text(left, top + 36, condition, align="left")
        return marks
