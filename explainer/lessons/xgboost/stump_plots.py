"""The root (node 0) and its left and right child (nodes 1 and 2), each with its sums and weight."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from explainer.animation.marks import Marks, create_mark_from_rows
from explainer.formatting.split_conditions import BRANCH_LABELS
from explainer.lessons.common.newton.compute import NewtonScan
from explainer.lessons.xgboost import captions
from explainer.plotting.axes import Box
from explainer.plotting.node_link import draw_edge, draw_nodes
from explainer.plotting.text_metrics import truncate_text
from explainer.plotting.theme import FOREGROUND, LABEL_FONT_SIZE, MUTED
from explainer.plotting.tree_layout import TreeLayout

NODE_COUNT = 3
NODE_HEIGHT = 104
LINE_HEIGHT = 23


def draw_stump(box: Box, scan: NewtonScan, active_node: int | None, node_count: int = NODE_COUNT) -> Marks:
    """Draw the first `node_count` nodes for the best split of `scan`."""
    boxes = _compute_node_boxes(box)[:node_count]
    nodes = np.arange(node_count)
    last_descendants = np.where(nodes == 0, NODE_COUNT - 1, nodes)
    marks = {
        "cards": draw_nodes(boxes, active_node, id=nodes, first_leaf=nodes, last_leaf=last_descendants),
        "sums": create_mark_from_rows("text", _list_text_rows(boxes, scan, scan.best_index)),
    }
    for child in range(1, node_count):
        marks[f"branch {child}"] = draw_edge(boxes[0], boxes[child], 5)
    return marks


def draw_draggable_stump(box: Box, scan: NewtonScan) -> Marks:
    """Draw a stump whose text follows the dragged threshold."""
    marks = draw_stump(box, scan, active_node=None)
    boxes = _compute_node_boxes(box)
    text_rows = [
        text_row | {"candidate": candidate_index}
        for candidate_index in range(len(scan.plotted_candidates))
        for text_row in _list_text_rows(boxes, scan, candidate_index)
    ]
    return marks | {
        "sums": marks["sums"].with_columns(when="still"),
        "dragged sums": create_mark_from_rows("text", text_rows).with_columns(when="dragged"),
    }


def _compute_node_boxes(box: Box) -> list[Box]:
    return TreeLayout.from_parents([-1, 0, 0]).compute_boxes(box, NODE_HEIGHT, 0.48 * box.width)


def _list_text_rows(boxes: Sequence[Box], scan: NewtonScan, candidate_index: int) -> list[dict[str, Any]]:
    """Return a row of mark columns for each line of text in `boxes`."""
    round_ = scan.round_
    left_mask = scan.compute_left_mask(scan.plotted_candidates[candidate_index])
    row_masks = (np.ones(len(left_mask), bool), left_mask, ~left_mask)
    root_name = scan.conditions[candidate_index] if len(boxes) > 1 else captions.ROOT_LABEL
    text_rows: list[dict[str, Any]] = []
    for box, name, row_mask in zip(boxes, (root_name, *BRANCH_LABELS), row_masks, strict=False):
        sums = round_.sum_gradients(row_mask)
        lines = captions.format_node_lines(name, int(row_mask.sum()), sums, round_.params.reg_lambda)
        for line_index, line in enumerate(lines):
            is_title = line_index == 0
            text_row = {
                "x": box.center_x,
                "y": box.top + 17 + LINE_HEIGHT * line_index,
                "id": len(text_rows),
                "bold": int(is_title),
                "fill": MUTED if line_index == 1 else FOREGROUND,
                "text": truncate_text(line, box.width - 10, LABEL_FONT_SIZE, is_title),
            }
            text_rows.append(text_row)
    return text_rows
