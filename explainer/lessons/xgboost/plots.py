"""Scenes for the example tree, and the diagram of a tree with its leaf weights."""

from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np

from explainer.animation.marks import Mark, Marks, create_mark, create_span, create_text
from explainer.animation.timeline import Pane, Scene
from explainer.datasets import Dataset
from explainer.formatting.numbers import NumberFormat, choose_decimals
from explainer.lessons.common.newton.captions import GRADIENTS_HEADING
from explainer.lessons.common.newton.compute import NewtonRound, NewtonScan
from explainer.lessons.common.newton.plots import (
    GradientScatter,
    NewtonThumbnail,
    compute_row_style,
    draw_threshold,
    select_colors,
)
from explainer.lessons.xgboost import captions
from explainer.lessons.xgboost.compute import ExampleTree, get_tree_sample
from explainer.lessons.xgboost.stump_plots import draw_draggable_stump, draw_stump
from explainer.plotting.axes import Axis, Box, Plot, compute_jitter, draw_dashed_line, draw_heading
from explainer.plotting.gain_curve import GainCurve, draw_gain_ranking
from explainer.plotting.layout import SPLIT_LEFT
from explainer.plotting.legend import draw_legend
from explainer.plotting.scatter import make_hollow
from explainer.plotting.table import draw_table
from explainer.plotting.text_metrics import measure_text_width
from explainer.plotting.theme import ACCENT, FOREGROUND, GRID_COLOR
from explainer.trees import Tree

MAIN_PANE, BELOW_PANE, SIDE_PANE = PANES = SPLIT_LEFT.create_panes("main", "below", "side")
MAIN_BOX = Box.from_pane(MAIN_PANE)
BELOW_BOX = Box.from_pane(BELOW_PANE)
TABLE_ROW_COUNT = 15
# The side pane holds a short table above the stump.
SHORT_TABLE_ROW_COUNT = 5
SHORT_TABLE_PANE = SIDE_PANE._replace(height=212)
STUMP_BOX = Box(8, SHORT_TABLE_PANE.height + 28, SIDE_PANE.width - 12, SIDE_PANE.height - 10)


def create_scene(main: Marks, below: Marks, side: Marks) -> Scene:
    return {MAIN_PANE.name: main, BELOW_PANE.name: below, SIDE_PANE.name: side}


def draw_rows_by_leaf(round_: NewtonRound, feature: int) -> Marks:
    """Draw the gradients by `feature`, with each row linked to its leaf. Unsampled rows are hollow."""
    row_mask, _ = get_tree_sample(round_)
    is_unsampled = ~row_mask[round_.data.plotted_indices]
    heading = captions.UNSAMPLED_ROWS_HEADING if is_unsampled.any() else GRADIENTS_HEADING
    marks = GradientScatter(MAIN_BOX, round_).draw_by_feature(feature, heading)
    leaves = round_.leaf_indices[round_.data.plotted_indices]
    dots = make_hollow(marks["rows"], is_unsampled).with_columns(first_leaf=leaves, last_leaf=leaves)
    if is_unsampled.any():
        dots = dots.with_columns(alpha=np.where(is_unsampled, 1, 0.35))
    return marks | {"rows": dots}


class LeafWeightDiagram:
    """Draws any of `trees` in the side pane. A leaf's opacity shows its |weight|, on one scale for all."""

    def __init__(self, data: Dataset, trees: Sequence[Tree]) -> None:
        self.thumbnail = NewtonThumbnail(Box(40, 48, SIDE_PANE.width - 12, SIDE_PANE.height - 76), data)
        self.all_weights = np.concatenate([[0], *(tree.value[tree.leaves, 0] for tree in trees)])

    def draw_tree(self, tree: Tree, name: str, split_nodes: Collection[int] | None = None) -> Marks:
        """`split_nodes` selects a subtree."""
        if split_nodes is None:
            split_nodes = tree.split_nodes.tolist()
        box = self.thumbnail.box
        leaf_count = len(split_nodes) + 1
        drawn = self.thumbnail.draw_subtree(tree, split_nodes)
        weights = tree.value[drawn.nodes, 0]
        max_weight = np.abs(self.all_weights).max()
        fractions = np.minimum(1, np.abs(weights) / (max_weight or 1))
        fill_alpha = np.where(drawn.is_leaf, fractions**0.5, 1)
        marks = dict(drawn.marks)
        nodes = marks["nodes"]
        marks["nodes"] = nodes.with_columns(fill_alpha=fill_alpha, stroke=nodes.columns["fill"], width=1)
        footer_y = box.bottom + 58
        marks["note"] = create_text(box.left, footer_y, captions.WEIGHT_OPACITY_NOTE, align="left")

        weight_format = NumberFormat(choose_decimals(max_weight))
        labels = [weight_format(weight) for weight in weights[drawn.is_leaf]]
        if max(map(measure_text_width, labels)) + 6 < box.width / leaf_count:
            ids = self.thumbnail.get_node_ids(tree)[drawn.nodes[drawn.is_leaf]]
            y = drawn.bottom[drawn.is_leaf] + 14
            marks["weights"] = create_text(drawn.center_x[drawn.is_leaf], y, labels, fill=FOREGROUND, id=ids)
        marks |= draw_heading(captions.format_tree_heading(name, leaf_count), *box.x_range)
        return marks | self.thumbnail.draw_sign_legend(footer_y)


class TreeScenes:
    def __init__(self, example: ExampleTree) -> None:
        self.example = example
        self.round_ = example.round_
        self.data = example.round_.data
        self.scatter = GradientScatter(MAIN_BOX, example.round_)

    @cached_property
    def gain_curve(self) -> GainCurve:
        scan = self.example.example_scan
        return GainCurve(Box.from_pane(BELOW_PANE, bottom_margin=28), scan, scan.gain)

    def draw_gradients(self) -> Scene:
        return create_scene(
            self._draw_by_prediction(GRADIENTS_HEADING, self.round_.gradients, self.scatter.gradient_axis),
            self._draw_row_loss(captions.FIRST_ORDER_LABEL, self.example.row_loss.first_order),
            self._draw_table(SIDE_PANE, TABLE_ROW_COUNT, has_hessians=False),
        )

    def draw_hessians(self) -> Scene:
        hessians = self.round_.hessians
        y_axis = Axis(0, 1.15 * hessians.max(), *MAIN_BOX.y_range, captions.HESSIAN_AXIS_TITLE)
        return create_scene(
            self._draw_by_prediction(captions.HESSIANS_HEADING, hessians, y_axis),
            self._draw_row_loss(captions.SECOND_ORDER_LABEL, self.example.row_loss.second_order),
            self._draw_table(SIDE_PANE, TABLE_ROW_COUNT, has_hessians=True),
        )

    def draw_root_weight(self) -> Scene:
        return self._draw_node_weight(0, self.scatter.draw_by_feature(self.example.example_scan.feature))

    def draw_child_weight(self, is_left: bool) -> Scene:
        scan = self.example.example_scan
        marks = self._draw_split(scan)
        is_in_child = scan.best_left_mask[self.data.plotted_indices] == is_left
        marks["rows"] = marks["rows"].with_columns(alpha=np.where(is_in_child, 1, 0.15))
        return self._draw_node_weight(1 if is_left else 2, marks)

    def draw_gain(self) -> Scene:
        scan = self.example.example_scan
        side = self._short_table | draw_draggable_stump(STUMP_BOX, scan)
        return create_scene(self._draw_split(scan), self.gain_curve.draw_curve(None, sweep=True), side)

    def draw_best_split(self) -> Scene:
        best_scan = self.example.scans[0]
        positive_scans = [scan for scan in self.example.scans if scan.gain > 0]
        decimals = NumberFormat.for_magnitude(positive_scans[0].gain).decimals
        ranking = draw_gain_ranking(BELOW_BOX, positive_scans, decimals)
        ranking |= draw_heading(captions.RANKING_HEADING, *BELOW_BOX.x_range)
        side = self._short_table | draw_stump(STUMP_BOX, best_scan, active_node=0)
        return create_scene(self._draw_split(best_scan), ranking, side)

    def draw_update(self, feature: int, tree_name: str) -> Scene:
        tree = self.round_.tree
        diagram = LeafWeightDiagram(self.data, [tree]).draw_tree(tree, tree_name)
        return create_scene(draw_rows_by_leaf(self.round_, feature), self._draw_leaf_weights(), diagram)

    def _draw_by_prediction(self, heading: str, values: np.ndarray, y_axis: Axis) -> Marks:
        title = captions.format_prediction_axis_title(self.data)
        if self.data.task.is_classification:
            x_axis = Axis(0, 1, *MAIN_BOX.x_range, title)
        else:
            x_axis = Axis.from_values(self.example.predictions, MAIN_BOX.x_range, title)
        x = x_axis(self.example.predictions[self.data.plotted_indices])
        return self.scatter.draw_rows(Plot(MAIN_BOX, x_axis, y_axis), heading, x, values)

    def _draw_split(self, scan: NewtonScan) -> Marks:
        """Draw the best threshold of `scan`, with each row linked to node 1 or 2 of the stump."""
        marks = self.scatter.draw_by_feature(scan.feature)
        x_axis = Axis.from_feature(self.data, scan.feature, MAIN_BOX.x_range)
        leaves = np.where(scan.best_left_mask[self.data.plotted_indices], 1, 2)
        marks["rows"] = marks["rows"].with_columns(alpha=1, first_leaf=leaves, last_leaf=leaves)
        return marks | draw_threshold(MAIN_BOX, x_axis(scan.plotted_candidates["threshold"]), scan.best_index)

    def _draw_row_loss(self, approximation_label: str, approximation: np.ndarray) -> Marks:
        box = BELOW_BOX
        row_loss = self.example.row_loss
        changes = row_loss.margin_changes
        max_loss = row_loss.losses.max()
        x_axis = Axis(changes[0], changes[-1], *box.x_range, captions.MARGIN_CHANGE_AXIS_TITLE)
        y_axis = Axis(-0.25 * max_loss, 1.1 * max_loss, *box.y_range)
        plot = Plot(box, x_axis, y_axis)
        marks = plot.draw_axes("") | {
            "loss": create_mark(
                "curves", x_axis(changes), y_axis(row_loss.losses), stroke=FOREGROUND, width=3
            ),
            "approximation": _draw_clipped_curve(plot, changes, approximation),
            "marker": create_mark("pins", x_axis(0), y_axis(row_loss.current_loss), size=11, fill=FOREGROUND),
        }
        labels = [captions.LOSS_LABEL, approximation_label]
        legend, legend_left = draw_legend(labels, {"fill": np.array([FOREGROUND, ACCENT])}, box.right, 300)
        return marks | legend | draw_heading(captions.ROW_LOSS_HEADING, box.left, legend_left)

    def _draw_node_weight(self, node: int, main: Marks) -> Scene:
        stump = draw_stump(STUMP_BOX, self.example.example_scan, active_node=node, node_count=node + 1)
        return create_scene(main, self._draw_node_losses(node), self._short_table | stump)

    def _draw_node_losses(self, active_node: int) -> Marks:
        """Draw the parabola of each node of the stump up to `active_node`. All three set the axes."""
        box = BELOW_BOX
        reg_lambda = self.round_.params.reg_lambda
        stump_sums = self.example.stump_sums
        best_weights = np.array([sums.compute_weight(reg_lambda) for sums in stump_sums])
        min_losses = np.array([-sums.compute_structure_score(reg_lambda) / 2 for sums in stump_sums])
        max_weight = 2.2 * np.abs(best_weights).max()
        weights = np.linspace(-max_weight, max_weight, 201)
        x_axis = Axis(-max_weight, max_weight, *box.x_range, captions.WEIGHT_AXIS_TITLE)
        y_axis = Axis(1.25 * min_losses.min(), -0.8 * min_losses.min(), *box.y_range)
        plot = Plot(box, x_axis, y_axis)
        marks = plot.draw_axes(captions.NODE_LOSS_HEADING)
        for node, (G, H) in enumerate(stump_sums[: active_node + 1]):
            curve = _draw_clipped_curve(plot, weights, G * weights + (H + reg_lambda) * weights**2 / 2)
            if node == active_node:
                marks["approximation"] = curve.with_columns(alpha=1)
            else:
                marks[f"earlier {node}"] = curve.with_columns(alpha=0.25)
        zero_y = float(y_axis(0))
        marks["zero"] = draw_dashed_line(box.left, zero_y, box.right, zero_y, stroke=GRID_COLOR)
        marks["marker"] = create_mark(
            "pins", x_axis(best_weights[active_node]), y_axis(min_losses[active_node]), size=13, fill=ACCENT
        )
        return marks

    def _draw_leaf_weights(self) -> Marks:
        box = Box.from_pane(BELOW_PANE, bottom_margin=12)
        leaves = self.round_.tree.leaves
        weights = self.round_.tree.value[leaves, 0]
        x_axis = Axis.from_bands([""] * len(leaves), box.x_range)
        y_axis = Axis.from_values(np.append(weights, 0), box.y_range)
        x = x_axis(np.arange(len(leaves)))
        half_width = min(14, 0.4 * box.width / len(leaves))
        bars = create_span("bars", x - half_width, float(y_axis(0)), x + half_width, y_axis(weights))
        bars = bars.with_columns(
            fill=select_colors(self.data, weights > 0), first_leaf=leaves, last_leaf=leaves
        )
        return Plot(box, x_axis, y_axis).draw_axes(captions.LEAF_WEIGHTS_HEADING) | {"weights": bars}

    @cached_property
    def _short_table(self) -> Marks:
        return self._draw_table(SHORT_TABLE_PANE, SHORT_TABLE_ROW_COUNT, has_hessians=True)

    def _draw_table(self, pane: Pane, row_count: int, has_hessians: bool) -> Marks:
        """List the example row, and then rows in a shuffled order, since `data` may be sorted by class."""
        shuffled = np.argsort(compute_jitter(len(self.data.plotted_indices))).tolist()
        order = list(dict.fromkeys([self.round_.example_row_index, *shuffled]))
        indices = np.array(order[:row_count])
        rows = self.data.plotted_indices[indices]
        heading = captions.format_table_heading(len(rows), self.data)
        columns = captions.format_table_columns(self.example, rows, has_hessians)
        return draw_table(pane, heading, columns, indices, compute_row_style(self.data, rows))


def _draw_clipped_curve(plot: Plot, x: np.ndarray, y: np.ndarray) -> Mark:
    """Points beyond the y axis repeat the last one inside it, since a tween needs a constant point count."""
    inside = np.flatnonzero((y >= plot.y_axis.low) & (y <= plot.y_axis.high))
    indices = np.arange(len(x)).clip(inside[0], inside[-1])
    return create_mark("lines", plot.x_axis(x[indices]), plot.y_axis(y[indices]), stroke=ACCENT, width=3)
