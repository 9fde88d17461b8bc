"""A fitted tree as labeled boxes and branches. A large tree shows the subtree around the active node."""

from collections.abc import Collection, Mapping
from functools import cache, cached_property
from typing import Any

import numpy as np

from explainer.analysis.impurity import choose_weight_decimals
from explainer.analysis.multi_output import is_weighted, offset_class_indices, split_by_output
from explainer.animation.marks import Mark, Marks, create_mark, create_mark_from_rows, create_text
from explainer.animation.timeline import Pane
from explainer.datasets import Dataset
from explainer.formatting.numbers import choose_decimals, format_fixed
from explainer.formatting.split_conditions import BRANCH_LABELS, abbreviate_condition, format_node_condition
from explainer.plotting.axes import HEADING_Y, Axis, Box, compute_jitter, draw_heading
from explainer.plotting.node_link import draw_edge, draw_nodes
from explainer.plotting.scatter import compute_row_style
from explainer.plotting.text_metrics import (
    measure_text_width,
    truncate_text,
    wrap_text,
    wrap_without_truncation,
)
from explainer.plotting.theme import (
    BACKGROUND,
    FOREGROUND,
    GRID_COLOR,
    LABEL_FONT_SIZE,
    MUTED,
    get_class_color,
)
from explainer.plotting.tree_layout import MAX_VISIBLE_LEVELS, TreeLayout, select_visible_subtree
from explainer.text import format_count, join_with_conjunction
from explainer.trees import Tree

_NODE_HEIGHT = 76
_TWO_OUTPUT_NODE_HEIGHT = 82
_MAX_NODE_WIDTH = 216
_MAX_LEVEL_PITCH = 170
_TITLE_FONT_SIZE = 18
_TITLE_LINE_HEIGHT = 18
# The id of a bar segment is node * _IDS_PER_NODE + output * _IDS_PER_OUTPUT + segment index.
_IDS_PER_NODE = 1000
_IDS_PER_OUTPUT = 500
_MAX_ANIMATED_ROWS = 80
_ROW_DURATION_MS = 500
_MAX_ROW_DELAY_MS = 600

# The rows of a mark, for `create_mark_from_rows`.
type MarkRows = list[dict[str, Any]]


class TreeDiagram:
    """`leaf_statistic` names a regression tree's node values. `rules` replaces the given nodes' conditions.

    Methods with a `labels` parameter append their text rows to it.
    """

    leaf_verb = "predict"

    def __init__(
        self,
        pane: Pane,
        data: Dataset,
        tree: Tree,
        leaf_statistic: str = "mean",
        rules: Mapping[int, str] | None = None,
        decimals: int | None = None,
    ) -> None:
        self.pane = pane
        self.data = data
        self.tree = tree
        self.leaf_statistic = leaf_statistic
        self.leaf_indices = tree.apply(data.X)
        self.outputs = split_by_output(data, tree)  # a (Dataset, Tree) pair per output
        self._has_one_output = len(self.outputs) == 1
        self._rules = dict(rules or {})
        self._decimals_override = decimals
        self._weight_decimals = choose_weight_decimals(data.training_data.weight)
        self._get_target_range = cache(self.compute_target_range)

    @property
    def decimals(self) -> int:
        return self._default_decimals[0] if self._decimals_override is None else self._decimals_override

    def get_output_decimals(self, output: int) -> int:
        return self._default_decimals[output] if output else self.decimals

    @cached_property
    def _default_decimals(self) -> list[int]:
        return [choose_decimals(3 * float(data.y.std())) for data, _ in self.outputs]

    @cached_property
    def _target_extents(self) -> list[list[float]]:
        return [[data.y.min(), data.y.max()] for data, _ in self.outputs]

    @property
    def weight_unit(self) -> str:
        return "weight" if is_weighted(self.data) else "rows"

    def select_rows(self, node: int) -> np.ndarray:
        """Return an (n_samples,) mask of the rows with positive weight that reach `node`."""
        return self.tree.is_in_subtree(node, self.leaf_indices) & (self.data.training_data.weight > 0)

    def has_missing_values(self, node: int) -> bool:
        return bool(np.isnan(self.data.X[self.select_rows(node), self.tree.feature[node]]).any())

    def get_class_proportions(self, node: int, output: int) -> np.ndarray:
        _, tree = self.outputs[output]
        return tree.value[node]

    def compute_target_range(self, node: int, output: int) -> np.ndarray:
        """Return the weighted 10th and 90th percentiles of the targets in `node`."""
        data, _ = self.outputs[output]
        rows = self.select_rows(node)
        if not is_weighted(data):
            return np.quantile(data.y[rows], [0.1, 0.9])
        weights = data.training_data.weight[rows]
        return np.quantile(data.y[rows], [0.1, 0.9], weights=weights, method="inverted_cdf")

    def format_rule(self, node: int) -> str:
        if not self._rules.get(node):
            self._rules[node] = format_node_condition(self.data, self.tree, node, self.select_rows(node))
        return self._rules[node]

    def format_prediction(self, node: int) -> str:
        outputs = range(len(self.outputs))
        return join_with_conjunction([self._format_output_prediction(node, output) for output in outputs])

    def _format_output_prediction(self, node: int, output: int) -> str:
        data, tree = self.outputs[output]
        if data.task.is_classification:
            return data.class_names[tree.value[node].argmax()]
        return format_fixed(tree.value[node, 0], self.get_output_decimals(output))

    def format_pending_node(self, node: int) -> str:
        """Return the title of a regression node that is neither split nor a finished leaf."""
        return f"{self.leaf_statistic} {self.format_prediction(node)}"

    def format_legend(self) -> str:
        weighted = is_weighted(self.data)
        if not self._has_one_output:
            width = 76 if weighted else 120
            first, second = (truncate_text(data.target_name, width) for data, _ in self.outputs)
            legend = f"upper bar {first}, lower {second}"
            return f"{legend}; by weight" if weighted else legend
        if self.data.task.is_classification:
            return f"bars show {self.weight_unit}, not rows" if weighted else ""
        return f"bar: middle 80% of {self.weight_unit}; tick: {self.leaf_statistic}"

    def draw_tree(
        self,
        split_nodes: Collection[int],
        stop_reasons: Mapping[int, str],
        active_node: int | None,
        animate_rows: bool = False,
        notes: Mapping[int, str] | None = None,
    ) -> Marks:
        """Draw the tree after the splits in `split_nodes`. `active_node` is None once it is finished.

        `stop_reasons` has the text under each finished leaf, and `notes` the text under pending nodes.
        `animate_rows` moves a sample of rows from `active_node` to its children.
        """
        top_node, expanded_nodes = select_visible_subtree(self.tree, split_nodes, active_node or 0)
        boxes = self.compute_node_boxes(top_node, expanded_nodes)
        notes = {**(notes or {}), **stop_reasons}
        heading = "The finished tree" if active_node is None else "The tree so far"
        marks = draw_heading(heading, 4, self.pane.width)
        bars: MarkRows = []
        labels: MarkRows = []
        for node, box in boxes.items():
            for output in range(len(self.outputs)):
                bars += self.draw_node_bars(node, output, box, labels)
            self.draw_node_title(node, box, node in split_nodes, stop_reasons.get(node), labels)
            if node in expanded_nodes:
                marks |= self._draw_branches(node, boxes, labels)
            elif node in split_nodes:
                labels.append(self.draw_node_note(node, box, self._format_hidden_leaves(node, split_nodes)))
            elif note := notes.get(node):
                labels.append(self.draw_node_note(node, box, note))
        marks |= self._draw_legend(top_node)
        marks["cards"] = self._draw_node_outlines(boxes, active_node)
        marks["bars"] = create_mark_from_rows("bars", bars)
        marks["words"] = create_mark_from_rows("text", labels)
        if animate_rows and active_node is not None:
            marks["flow"] = self._draw_moving_rows(active_node, boxes)
        return marks

    def compute_node_boxes(self, top_node: int, expanded_nodes: set[int]) -> dict[int, Box]:
        """Return the boxes of `top_node` and the children of `expanded_nodes`, in preorder."""
        tree = self.tree
        children = [int(side[node]) for node in expanded_nodes for side in (tree.left, tree.right)]
        nodes = sorted([top_node, *children])
        area = Box(0, 38, self.pane.width, self.pane.height - 24)
        node_height = _NODE_HEIGHT if self._has_one_output else _TWO_OUTPUT_NODE_HEIGHT
        # The pitch depends on the finished tree, so that levels keep their y while the tree grows.
        max_depth = min(MAX_VISIBLE_LEVELS - 1, int(tree.depth.max()))
        level_pitch = min(_MAX_LEVEL_PITCH, (area.height - node_height) / max(1, max_depth))
        layout = TreeLayout.from_tree(tree, np.array(nodes))
        boxes = layout.compute_boxes(area, node_height, _MAX_NODE_WIDTH, level_pitch)
        return dict(zip(nodes, boxes, strict=True))

    def _draw_node_outlines(self, boxes: dict[int, Box], active_node: int | None) -> Mark:
        nodes = list(boxes)
        active_index = nodes.index(active_node) if active_node in boxes else None
        last_descendants = self.tree.last_descendant[nodes].tolist()
        return draw_nodes(
            list(boxes.values()), active_index, id=nodes, first_leaf=nodes, last_leaf=last_descendants
        )

    def _draw_legend(self, top_node: int) -> Marks:
        right = self.pane.width - 4
        if top_node:
            note = f"{format_count(self.tree.depth[top_node], 'level')} above"
            if is_weighted(self.data):
                note += f"; bars show {self.weight_unit}"
            return {"above": create_text(right, HEADING_Y, note, align="right")}
        legend = self.format_legend()
        if not legend:
            return {}
        legend = truncate_text(legend, max(300, self.pane.width - 230))
        return {"key": create_text(right, HEADING_Y, legend, align="right")}

    def draw_node_title(
        self, node: int, box: Box, is_split: bool, stop_reason: str | None, labels: MarkRows
    ) -> None:
        """Append the condition of a split node, the prediction of a leaf, or a pending node's summary."""
        width = box.width - 10
        is_leaf = stop_reason is not None and not is_split
        bold = is_split or is_leaf
        if is_split:
            rule = self.format_rule(node)
            title = abbreviate_condition(rule, lambda text: wrap_without_truncation(text, width, bold=True))
        elif is_leaf and self.data.task.is_classification:
            title = self.format_prediction(node)
        elif is_leaf:
            title = f"{self.leaf_verb} {self.format_prediction(node)}"
        elif self.data.task.is_classification or not self._has_one_output or not self.tree.row_count[node]:
            title = format_count(self.tree.row_count[node], self.data.row_noun)
        else:
            title = self.format_pending_node(node)
        lines = wrap_text(title, width, bold)
        if len(lines) > 1 and is_leaf and not self._has_one_output:
            lines = self._split_title_by_output(node, width)
        fits_large = measure_text_width(title, _TITLE_FONT_SIZE, bold) <= box.width - 12
        size = _TITLE_FONT_SIZE if fits_large else LABEL_FONT_SIZE
        center_y = box.top + (24 if self._has_one_output else 22)
        fill = FOREGROUND if bold else MUTED
        for index, line in enumerate(lines):
            y = center_y + _TITLE_LINE_HEIGHT * (index - (len(lines) - 1) / 2)
            labels.append(
                _create_label(box.center_x, y, line, node, fill) | {"bold": int(bold), "size": size}
            )

    def _split_title_by_output(self, node: int, width: float) -> list[str]:
        if self.data.task.is_regression:
            return ["predict"]  # each number is already drawn next to its bar
        predictions = [self._format_output_prediction(node, output) for output in range(len(self.outputs))]
        return [truncate_text(prediction, width, bold=True) for prediction in predictions]

    def draw_node_bars(self, node: int, output: int, box: Box, labels: MarkRows) -> MarkRows:
        """Return the segments of a bar with the class proportions, or with the range of the targets."""
        if self._has_one_output:
            bar = Box(box.left + 9, box.bottom - 29, box.right - 9, box.bottom - 8)
        else:
            top = box.bottom - 39 + 18 * output
            bar = Box(box.left + 9, top, box.right - 9, top + 17)
        data, _ = self.outputs[output]
        draw_bar = self._draw_class_bar if data.task.is_classification else self._draw_range_bar
        return draw_bar(node, output, bar, labels)

    def _draw_class_bar(self, node: int, output: int, bar: Box, labels: MarkRows) -> MarkRows:
        data, tree = self.outputs[output]
        proportions = self.get_class_proportions(node, output)
        edges = (bar.left + bar.width * np.append(0, proportions.cumsum())).tolist()
        label_y = (bar.top + bar.bottom + 1) / 2
        segments = []
        for class_index in np.flatnonzero(proportions).tolist():
            segment = Box(edges[class_index], bar.top, edges[class_index + 1], bar.bottom)
            segment_id = node * _IDS_PER_NODE + output * _IDS_PER_OUTPUT + class_index
            color = get_class_color(offset_class_indices(data, class_index))
            segments.append(_create_segment(segment, color, segment_id))
            weight = format_fixed(proportions[class_index] * tree.weight[node], self._weight_decimals)
            if measure_text_width(weight) + 4 <= segment.width:
                labels.append(_create_label(segment.center_x, label_y, weight, segment_id, BACKGROUND))
        return segments

    def _draw_range_bar(self, node: int, output: int, bar: Box, labels: MarkRows) -> MarkRows:
        """Return a track for all targets, a band for the node's middle 80% and a tick at its prediction."""
        data, tree = self.outputs[output]
        first_id = node * _IDS_PER_NODE + output * _IDS_PER_OUTPUT
        if self._has_one_output:
            label = f"n = {tree.row_count[node]}"
            label_width = measure_text_width(f"n = {len(data)}")
        else:
            label = self._format_output_prediction(node, output)
            label_width = max(48, measure_text_width(label))
        label_x = bar.right - measure_text_width(label) / 2
        label_y = (bar.top + bar.bottom + 1) / 2
        labels.append(_create_label(label_x, label_y, label, first_id if output else node))
        axis = Axis.from_values(
            self._target_extents[output], (bar.left, bar.right - label_width - 6), padding=0
        )
        low, high = axis(self._get_target_range(node, output))
        prediction = axis(tree.value[node, 0])
        center_y = (bar.top + bar.bottom) / 2
        track = Box(axis.start, center_y - 2.5, axis.end, center_y + 2.5)
        band = Box(low, center_y - 4.5, high, center_y + 4.5)
        tick = Box(prediction - 1.5, bar.top + 1, prediction + 1.5, bar.bottom - 1)
        return [
            _create_segment(track, GRID_COLOR, first_id),
            _create_segment(band, MUTED, first_id + 1),
            _create_segment(tick, FOREGROUND, first_id + 2),
        ]

    def draw_node_note(self, node: int, box: Box, note: str) -> dict[str, Any]:
        return _create_label(box.center_x, box.bottom + 12, truncate_text(note, box.width + 6), node)

    def _format_hidden_leaves(self, node: int, split_nodes: Collection[int]) -> str:
        last_descendant = self.tree.last_descendant[node]
        split_count = sum(node <= split_node <= last_descendant for split_node in split_nodes)
        return f"{format_count(split_count + 1, 'leaf')} below"

    def compute_branch_width(self, child: int | np.ndarray) -> Any:
        return 2 + 18 * self.tree.weight[child] / self.tree.weight[0]

    def _draw_branches(self, node: int, boxes: dict[int, Box], labels: MarkRows) -> Marks:
        left_child = self.tree.left[node]
        right_child = self.tree.right[node]
        labels += self.draw_branch_labels(node, boxes[left_child], boxes[right_child])
        return {
            f"branch {child}": draw_edge(
                boxes[node],
                boxes[child],
                self.compute_branch_width(child),
                first_leaf=child,
                last_leaf=self.tree.last_descendant[child],
            )
            for child in (left_child, right_child)
        }

    def draw_branch_labels(self, node: int, left_box: Box, right_box: Box) -> MarkRows:
        tree = self.tree
        texts = list(BRANCH_LABELS)
        if not np.isinf(tree.threshold[node]) and self.has_missing_values(node):
            texts[0 if tree.missing_left[node] else 1] += ", gap"
        children = (tree.left[node], tree.right[node])
        labels = []
        for child, box, text, direction in zip(children, (left_box, right_box), texts, (-1, 1), strict=True):
            half_width = measure_text_width(text) / 2
            x = box.center_x + direction * (half_width + self.compute_branch_width(child) / 2 + 3)
            x = min(max(x, half_width), self.pane.width - half_width)
            labels.append(_create_label(x, box.top - 12, text, -child))
        return labels

    def _draw_moving_rows(self, node: int, boxes: dict[int, Box]) -> Mark:
        data = self.data
        rows = data.plotted_indices[self.select_rows(node)[data.plotted_indices]]
        rows = rows[np.argsort(compute_jitter(len(rows)))[:_MAX_ANIMATED_ROWS]]
        left_box = boxes[self.tree.left[node]]
        right_box = boxes[self.tree.right[node]]
        goes_left = self.leaf_indices[rows] < self.tree.right[node]
        x = np.where(goes_left, left_box.center_x, right_box.center_x) + 70 * compute_jitter(len(rows), 1)
        style = compute_row_style(data, data.y[rows]) if data.task.is_classification else {"fill": MUTED}
        delays = np.random.default_rng(0).uniform(0, _MAX_ROW_DELAY_MS, len(rows))
        dots = create_mark("pins", x, left_box.top + 4, size=9, **style)
        dots = dots.with_columns(when="moving", delay=delays, duration_ms=_ROW_DURATION_MS)
        return dots.with_start(x=boxes[node].center_x, y=boxes[node].bottom)


def _create_label(x: float, y: float, text: str, label_id: int, fill: int = MUTED) -> dict[str, Any]:
    return {"x": x, "y": y, "text": text, "id": label_id, "fill": fill, "bold": 0, "size": LABEL_FONT_SIZE}


def _create_segment(box: Box, fill: int, segment_id: int) -> dict[str, Any]:
    return {"x": box.left, "y": box.top, "x1": box.right, "y1": box.bottom, "fill": fill, "id": segment_id}
