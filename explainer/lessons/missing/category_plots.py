"""A categorical feature's bands and their means, its native split, and its one-hot splits."""

from collections.abc import Sequence

import numpy as np

from explainer.animation.marks import Marks, create_span, create_text
from explainer.animation.timeline import DragHandle, Scene, StepName
from explainer.lessons.common.tree_growth.plots import PartitionPlot
from explainer.lessons.missing import category_captions
from explainer.lessons.missing.captions import format_dataset_heading, format_mean
from explainer.lessons.missing.category_compute import MAX_DISPLAYED_SPLIT_COUNT, CategorySplits
from explainer.lessons.missing.plots import (
    CHART_BOX,
    CHART_PANE,
    ROWS_BOX,
    ROWS_PANE,
    TREE_PANE,
    compute_region_style,
    create_scene,
    draw_tree_heading,
    get_mean_color,
)
from explainer.plotting.axes import Axis, Box, draw_heading
from explainer.plotting.gain_curve import GainCurve
from explainer.plotting.node_link import draw_nodes
from explainer.plotting.scatter import FeatureScatter
from explainer.plotting.table_excerpt import TableExcerpt
from explainer.plotting.text_metrics import measure_text_width, truncate_text
from explainer.plotting.theme import ACCENT, BACKGROUND, FOREGROUND, GRID_COLOR, MUTED
from explainer.plotting.tree_diagram import TreeDiagram

NODE_HALF_HEIGHT = 21
GAIN_BAR_HALF_HEIGHT = 18


class CategoryScenes:
    def __init__(self, splits: CategorySplits) -> None:
        self.splits = splits
        self.heading = format_dataset_heading(splits.data)
        self.diagram = TreeDiagram(TREE_PANE, splits.data, splits.stump)
        self.unsorted_scatter = FeatureScatter(splits.data, ROWS_BOX, 0, None)
        self.sorted_scatter = self.unsorted_scatter
        if splits.scan.category_ranks is not None:
            self.sorted_scatter = self.unsorted_scatter.reorder_categories(0, splits.scan.category_ranks)
        self.partition = PartitionPlot(self.sorted_scatter, splits.stump, self.diagram.leaf_indices, {0}, 0)
        self.gain_curve = GainCurve(CHART_BOX, splits.scan, splits.scan.gain)

    def draw_categories(self, *, is_sorted: bool) -> Scene:
        scatter = self.sorted_scatter if is_sorted else self.unsorted_scatter
        return create_scene(
            scatter.draw_axes_with_legend(self.heading) | {"rows": scatter.dots.with_columns(alpha=0.88)},
            self._draw_category_means(scatter.plot.x_axis),
            self.diagram.draw_tree((), {}, 0) | TableExcerpt(TREE_PANE, self.splits.data).draw_table(),
        )

    def draw_native_split(self) -> Scene:
        tree = self.diagram.draw_tree({0}, {}, 0, animate_rows=True)
        return create_scene(
            self.partition.draw_regions(self.heading)
            | self.partition.draw_split(self.splits.scan, sweep=True),
            self.gain_curve.draw_curve(None, sweep=True),
            tree | draw_tree_heading(category_captions.NATIVE_SPLIT_HEADING),
        )

    def create_handles(self) -> list[DragHandle]:
        return [
            self.partition.create_handle(ROWS_PANE.name, self.splits.scan),
            DragHandle(CHART_PANE.name, "x", self.gain_curve.x),
        ]

    def draw_one_hot_splits(self, seek_steps: Sequence[StepName]) -> Scene:
        """Draw one split for each of `seek_steps`. A click on a split's gain seeks to its step."""
        split_count = len(seek_steps)
        return create_scene(
            self.sorted_scatter.draw_axes_with_legend(self.heading) | self._draw_category_bands(split_count),
            self._draw_stacked_gains(seek_steps),
            self._draw_decision_list(split_count),
        )

    def _draw_category_means(self, x_axis: Axis) -> Marks:
        """Draw a bar under each band of `x_axis`. Its id makes it follow the band when they are sorted."""
        box = CHART_BOX
        means = self.splits.groups.means
        codes = np.arange(len(means))
        x = x_axis(x_axis.band_indices)
        band_width = (x_axis.end - x_axis.start) / len(means)
        low = min(0, means.min())
        high = max(0, means.max())
        y_axis = Axis(low, high if high > low else 1, box.bottom, box.top + 20)
        bars = create_span("bars", x - 0.3 * band_width, y_axis(0), x + 0.3 * band_width, y_axis(means))
        marks = draw_heading(category_captions.format_means_heading(self.splits), box.left, box.right)
        marks["means"] = bars.with_columns(fill=get_mean_color(self.splits.groups), id=codes)
        labels = [format_mean(self.splits.data, mean) for mean in means]
        if max(map(measure_text_width, labels)) < band_width:
            marks["numbers"] = create_text(x, y_axis(np.maximum(0, means)) - 11, labels, id=codes)
        return marks

    def _draw_category_bands(self, split_count: int) -> Marks:
        """Draw the prediction of each category's node, and outline the categories that are separated."""
        splits = self.splits
        tree = splits.one_hot_tree
        scatter = self.sorted_scatter
        box = scatter.box
        band_indices = np.array(scatter.plot.x_axis.band_indices)
        left = scatter.plot.x_axis(band_indices - 0.5)
        right = scatter.plot.x_axis(band_indices + 0.5)
        leaves = splits.leaf_by_row[splits.data.plotted_indices]
        codes = splits.split_categories[:split_count]
        outlines = create_span("cards", left[codes], box.top, right[codes], box.bottom, id=codes)
        marks = {
            "rows": scatter.dots.with_columns(alpha=0.88, first_leaf=leaves, last_leaf=leaves),
            "separated bands": outlines.with_columns(stroke=ACCENT, width=3),
        }
        nodes = splits.find_category_nodes(split_count)
        links = {"first_leaf": nodes, "last_leaf": tree.last_descendant[nodes]}
        if scatter.is_curve:
            y = scatter.plot.y_axis(tree.value[nodes, 0])
            ids = np.arange(len(nodes))
            marks["band means"] = create_span(
                "bars", left, y - 2, right, y + 2, fill=FOREGROUND, id=ids, **links
            )
        else:
            style = compute_region_style(splits.data, tree.value[nodes])
            marks["bands"] = create_span("regions", left, box.top, right, box.bottom, **style, **links)
        return marks

    def _draw_decision_list(self, split_count: int) -> Marks:
        """Draw the conditions in a column, each beside the leaf that it separates."""
        splits = self.splits
        pane = TREE_PANE
        decision_list = splits.build_decision_list(split_count)
        split_nodes = decision_list.split_nodes
        level_count = len(split_nodes)
        level_height = min(
            100, (pane.height - 108) / min(splits.one_hot_split_count, MAX_DISPLAYED_SPLIT_COUNT)
        )
        leaf_y = 82 + level_height * np.arange(level_count + 1)
        split_y = leaf_y[:-1]
        split_right = 0.56 * pane.width
        split_x = split_right / 2
        side_left = split_right + 60
        side_right = pane.width - 4
        leaf_ids = np.append(np.arange(level_count), MAX_DISPLAYED_SPLIT_COUNT)

        leaf_style = compute_region_style(splits.data, decision_list.predictions)
        if splits.data.task.is_regression:  # this scene has no legend for a color scale
            leaf_style["fill_alpha"] = np.zeros(level_count + 1)
        split_boxes = [_create_node_box(4, split_right, y) for y in split_y]
        leaf_boxes = [_create_node_box(side_left, side_right, y) for y in split_y]
        leaf_boxes.append(_create_node_box(4, split_right, leaf_y[-1]))  # the remaining rows
        leaf_x = [box.center_x for box in leaf_boxes]
        conditions = [
            truncate_text(condition, split_right - 16, bold=True)
            for condition in category_captions.format_level_conditions(splits, decision_list)
        ]
        leaf_labels = [
            truncate_text(label, side_right - side_left - 8)
            for label in category_captions.format_leaf_labels(splits, decision_list)
        ]
        legend = truncate_text(category_captions.format_leaf_legend(splits), pane.width - 8)
        edge_top = split_y + NODE_HALF_HEIGHT
        edge_bottom = leaf_y[1:] - NODE_HALF_HEIGHT
        return draw_heading(category_captions.ONE_HOT_SPLITS_HEADING, 4, pane.width) | {
            "key": create_text(4, 40, legend, align="left"),
            "true edges": create_span(
                "rules", split_x, edge_top, split_x, edge_bottom, stroke=GRID_COLOR, width=6
            ),
            "false edges": create_span(
                "rules", split_right, split_y, side_left, split_y, stroke=GRID_COLOR, width=3
            ),
            "split nodes": draw_nodes(
                split_boxes,
                active_index=level_count - 1,
                first_leaf=split_nodes,
                last_leaf=splits.one_hot_tree.last_descendant[split_nodes],
            ),
            "leaves": draw_nodes(
                leaf_boxes,
                id=leaf_ids,
                first_leaf=decision_list.first_nodes,
                last_leaf=decision_list.last_nodes,
                **leaf_style,
            ),
            "conditions": create_text(split_x, split_y, conditions, bold=1, fill=FOREGROUND),
            "leaf labels": create_text(leaf_x, leaf_y, leaf_labels, id=leaf_ids, fill=FOREGROUND),
            "true labels": create_text(
                split_x + 26, (edge_top + edge_bottom) / 2, category_captions.TRUE_BRANCH_LABEL
            ),
            "false labels": create_text(
                (split_right + side_left) / 2, split_y - 13, category_captions.FALSE_BRANCH_LABEL
            ),
        }

    def _draw_stacked_gains(self, seek_steps: Sequence[StepName]) -> Marks:
        """Draw the native gain as one bar, above a bar with a segment for each one-hot split."""
        box = CHART_BOX
        scan = self.splits.scan
        cumulative_gains = np.append(0, self.splits.one_hot_gains.cumsum())
        totals = [scan.formatted_gain, scan.gain_format(cumulative_gains[len(seek_steps)])]
        right = box.right - max(map(measure_text_width, totals)) - 8
        x_axis = Axis(0, max(cumulative_gains[-1], scan.gain) or 1, box.left + 70, right)
        edges = x_axis(cumulative_gains[: len(seek_steps) + 1])
        native_right = x_axis(scan.gain)
        y = box.top + np.array([28, 80])
        top = y - GAIN_BAR_HALF_HEIGHT
        bottom = y + GAIN_BAR_HALF_HEIGHT
        segments = create_span("bars", edges[:-1], top[1], edges[1:], bottom[1], seek=list(seek_steps))
        segments = segments.with_columns(fill=MUTED, stroke=BACKGROUND, width=2)
        labels = [category_captions.NATIVE_LABEL, category_captions.ONE_HOT_LABEL]
        return draw_heading(category_captions.GAINS_HEADING, box.left, box.right) | {
            "native": create_span("bars", x_axis.start, top[0], native_right, bottom[0], fill=ACCENT),
            "segments": segments.with_start(x1=np.append(edges[1:-1], edges[-2])),  # only the last grows
            "names": create_text(x_axis.start - 8, y, labels, align="right", fill=FOREGROUND),
            "totals": create_text([native_right + 6, edges[-1] + 6], y, totals, align="left"),
        }


def _create_node_box(left: float, right: float, center_y: float) -> Box:
    return Box(left, center_y - NODE_HALF_HEIGHT, right, center_y + NODE_HALF_HEIGHT)
