"""Two trees that grow side by side, with each leaf's best gain, above their total gains."""

from collections.abc import Mapping

import numpy as np

from explainer.animation.marks import Mark, Marks, create_mark, create_text
from explainer.animation.timeline import Scene, StepName
from explainer.lessons.common.newton.plots import DrawnTree, NewtonThumbnail, draw_generalization_gaps
from explainer.lessons.histograms.grow_policy_captions import (
    POLICY_HEADINGS,
    POLICY_LABELS,
    SPLIT_AXIS_TITLE,
    TOTAL_GAIN_HEADING,
    PolicyCaptions,
)
from explainer.lessons.histograms.grow_policy_compute import PolicyComparison, PolicyRun
from explainer.lessons.histograms.plots import BOTTOM_BOX, BOTTOM_PANE, TOP_PANE, create_scene
from explainer.plotting.axes import DEFAULT_LEFT_MARGIN, HEADING_Y, Axis, Box, Plot, draw_heading
from explainer.plotting.line_chart import LineChart, Series
from explainer.plotting.text_metrics import measure_text_width
from explainer.plotting.theme import ACCENT, FOREGROUND, LABEL_FONT_SIZE, MUTED, TRANSPARENT


class PolicyScenes:
    """`seek_steps` maps each split number, from 1, to its step."""

    def __init__(
        self, comparison: PolicyComparison, captions: PolicyCaptions, seek_steps: Mapping[int, StepName]
    ) -> None:
        self.comparison = comparison
        self.captions = captions
        half_width = TOP_PANE.width / 2
        self.thumbnails = [
            NewtonThumbnail(
                Box(left + DEFAULT_LEFT_MARGIN, 48, left + half_width - 24, TOP_PANE.height - 36),
                comparison.level_wise.round_.data,
            )
            for left in (0, half_width)
        ]
        self.gain_chart = self._create_gain_chart(seek_steps)

    def draw_split(self, split_number: int) -> Scene:
        total_gains = self.gain_chart.draw_series(split_number, highlight=[split_number])
        return create_scene(self._draw_trees(split_number), total_gains)

    def draw_result(self) -> Scene:
        models = {label: run.model for label, run in zip(POLICY_LABELS, self.comparison, strict=True)}
        gaps = draw_generalization_gaps(
            BOTTOM_BOX._replace(top=52),
            self.captions.scores_heading,
            self.captions.score_format,
            models,
            len(models),
        )
        return create_scene(self._draw_trees(self.comparison.split_count), gaps)

    def _create_gain_chart(self, seek_steps: Mapping[int, StepName]) -> LineChart:
        box = Box.from_pane(BOTTOM_PANE)
        split_numbers = list(seek_steps)
        level_totals, leaf_totals = (
            np.array(list(map(run.sum_gains, split_numbers))) for run in self.comparison
        )
        x_axis = Axis(0.7, split_numbers[-1] + 0.3, *box.x_range, SPLIT_AXIS_TITLE, is_integer=True)
        y_axis = Axis.from_values([level_totals, leaf_totals], box.y_range, padding=0.1)
        level_label, leaf_label = POLICY_LABELS
        series = [
            Series(level_label, level_totals, MUTED, shape=3),
            Series(leaf_label, leaf_totals, FOREGROUND, shape=2),
        ]
        plot = Plot(box, x_axis, y_axis)
        return LineChart(
            plot,
            TOTAL_GAIN_HEADING,
            split_numbers,
            series,
            seek_steps,
            format_value=self.captions.format_gain,
        )

    def _draw_trees(self, split_count: int) -> Marks:
        marks: Marks = {}
        node_offset = 0  # keeps the links of the two trees distinct
        for label, heading, thumbnail, run in zip(
            POLICY_LABELS, POLICY_HEADINGS, self.thumbnails, self.comparison, strict=True
        ):
            tree_marks = self._draw_tree(thumbnail, run, split_count, node_offset)
            tree_marks |= draw_heading(heading, *thumbnail.box.x_range)
            marks |= {f"{label} {name}": mark for name, mark in tree_marks.items()}
            node_offset += len(run.round_.tree)
        return marks | self.thumbnails[-1].draw_sign_legend(HEADING_Y)

    def _draw_tree(
        self, thumbnail: NewtonThumbnail, run: PolicyRun, split_count: int, node_offset: int
    ) -> Marks:
        split_nodes = run.split_order[:split_count]
        newest_split = split_nodes[split_count - 1 :]  # empty once the tree is complete
        drawn = thumbnail.draw_subtree(run.round_.tree, split_nodes, newest_split, node_offset)
        is_next = drawn.nodes == run.get_split_node(split_count + 1)
        marks = drawn.marks | {"gains": self._draw_leaf_gains(drawn, run.best_gains[drawn.nodes], is_next)}
        if is_next.any():
            x = drawn.center_x[is_next]
            y = drawn.center_y[is_next]
            marks["next"] = create_mark("pins", x, y, size=26, fill=TRANSPARENT, stroke=ACCENT, width=2.5)
        return marks

    def _draw_leaf_gains(self, drawn: DrawnTree, gains: np.ndarray, is_next: np.ndarray) -> Mark:
        """Label the leaves by descending gain, and omit each label that would overlap an earlier one."""
        x = drawn.center_x
        y = drawn.bottom + 13
        labels: dict[int, str] = {}  # by index into `drawn.nodes`

        def are_overlapping(index: int, labeled_index: int) -> bool:
            width = measure_text_width(labels[labeled_index], bold=True) + 4
            is_same_line = abs(y[index] - y[labeled_index]) <= LABEL_FONT_SIZE
            return is_same_line and abs(x[index] - x[labeled_index]) <= width

        for index in sorted(np.flatnonzero(drawn.is_leaf).tolist(), key=lambda index: -gains[index]):
            if not any(are_overlapping(index, labeled_index) for labeled_index in labels):
                labels[index] = self.captions.format_gain(gains[index])
        indices = list(labels)
        return create_text(
            x[indices],
            y[indices],
            list(labels.values()),
            id=drawn.nodes[indices],
            fill=np.where(is_next[indices], ACCENT, FOREGROUND),
            bold=is_next[indices].astype(int),
        )
