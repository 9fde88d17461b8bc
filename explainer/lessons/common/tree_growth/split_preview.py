"""The root and its two children for every candidate split, shown while the threshold is dragged."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from explainer.analysis.split_search import FeatureScan, build_stump
from explainer.animation.marks import Mark, Marks, create_mark_from_rows
from explainer.animation.timeline import Pane
from explainer.plotting.axes import Box
from explainer.plotting.tree_diagram import MarkRows, TreeDiagram
from explainer.trees import Tree

# The band of a child's middle 80% is drawn from a strided sample of at most this many rows.
MAX_QUANTILE_SAMPLE_SIZE = 2_000


def _stack_stumps(tree: Tree, scan: FeatureScan) -> Tree:
    """Return the stumps of all candidates. Candidate k has nodes 3k (the root), 3k + 1 and 3k + 2."""
    best_stump = build_stump(tree, scan)
    candidate_count = len(scan.plotted_candidates)
    nodes = np.tile(best_stump.nodes, candidate_count)
    values = np.tile(best_stump.value, (candidate_count, 1))
    roots = 3 * np.arange(candidate_count)
    nodes["left"][roots] = roots + 1
    nodes["right"][roots] = roots + 2
    nodes["threshold"][roots] = scan.plotted_candidates["threshold"]
    nodes["missing_left"][roots] = scan.plotted_candidates["missing_left"]
    bin_counts = np.bincount(scan.candidate_bins.bin_indices, minlength=scan.candidate_bins.size)
    left_counts = bin_counts[:-2].cumsum() + bin_counts[-1] * (scan.candidate_bins.missing_left > 0)
    nodes["row_count"][roots + 1] = left_counts
    nodes["row_count"][roots + 2] = len(scan.values) - left_counts
    for offset, child_by_output in enumerate(zip(*scan.child_statistics, strict=True), 1):
        nodes["weight"][roots + offset] = child_by_output[0].weight
        nodes["impurity"][roots + offset] = np.mean([child.impurity for child in child_by_output], axis=0)
        values[roots + offset] = np.hstack([child.value for child in child_by_output])
    return replace(best_stump, nodes=nodes, value=values)


def _remove_leaf_links(mark: Mark) -> Mark:
    columns = {
        name: column for name, column in mark.columns.items() if name not in ("first_leaf", "last_leaf")
    }
    return Mark(mark.layer, columns)


class SplitPreview(TreeDiagram):
    """Draws the best candidate, and the candidate that the threshold is being dragged to."""

    def __init__(self, pane: Pane, tree: Tree, scan: FeatureScan, impurity_name: str) -> None:
        root = scan.node
        conditions = {3 * candidate: condition for candidate, condition in enumerate(scan.conditions)}
        super().__init__(pane, root.data, _stack_stumps(tree, scan), root.leaf_statistic, conditions)
        self.scan = scan
        self.impurity_name = impurity_name
        self.best_diagram = TreeDiagram(pane, root.data, build_stump(tree, scan), root.leaf_statistic)
        order = np.argsort(scan.candidate_bins.bin_indices, kind="stable")
        self._row_indices_by_bin = np.flatnonzero(root.row_mask)[order]
        self._get_row_indices = cache(self._sample_row_indices)

    def draw_candidates(self) -> Marks:
        notes = {child: self._format_impurity(3 * self.scan.best_index + child) for child in (1, 2)}
        best_marks = self.best_diagram.draw_tree({0}, {}, 0, notes=notes)
        # These children are not nodes of the fitted tree, so they link to nothing.
        marks = {name: _remove_leaf_links(mark) for name, mark in best_marks.items()}
        for child in (1, 2):
            widths = self.compute_branch_width(np.arange(child, len(self.tree), 3))
            marks[f"branch {child}"] = marks[f"branch {child}"].with_columns(dragged_width=widths)
        bars, labels = self._draw_dragged_rows()
        return marks | {
            "bars": marks["bars"].with_columns(when="still"),
            "words": marks["words"].with_columns(when="still"),
            "dragged bars": create_mark_from_rows("bars", bars).with_columns(when="dragged", id=-1),
            "dragged words": create_mark_from_rows("text", labels).with_columns(when="dragged", id=-1),
        }

    def _draw_dragged_rows(self) -> tuple[MarkRows, MarkRows]:
        """Return bars and labels, each with its `candidate`. The root's bars have -1, for all candidates."""
        boxes = self.best_diagram.compute_node_boxes(0, {0})
        all_bars: MarkRows = []
        all_labels: MarkRows = []
        for candidate in range(-1, len(self.scan.plotted_candidates)):
            bars, labels = (
                self._draw_root_bars(boxes) if candidate < 0 else self._draw_stump(candidate, boxes)
            )
            all_bars += [row | {"candidate": candidate} for row in bars]
            all_labels += [row | {"candidate": candidate} for row in labels]
        return all_bars, all_labels

    def _draw_root_bars(self, boxes: Mapping[int, Box]) -> tuple[MarkRows, MarkRows]:
        bars: MarkRows = []
        labels: MarkRows = []
        for output in range(len(self.outputs)):
            bars += self.draw_node_bars(0, output, boxes[0], labels)
        return bars, labels

    def _draw_stump(self, candidate: int, boxes: Mapping[int, Box]) -> tuple[MarkRows, MarkRows]:
        """Return the children's bars, and all labels that depend on `candidate`."""
        root = 3 * candidate
        child_boxes = {root + 1: boxes[1], root + 2: boxes[2]}
        bars: MarkRows = []
        labels: MarkRows = []
        for child, box in child_boxes.items():
            for output in range(len(self.outputs)):
                bars += self.draw_node_bars(child, output, box, labels)
        self.draw_node_title(root, boxes[0], True, None, labels)
        for child, box in child_boxes.items():
            self.draw_node_title(child, box, False, None, labels)
            labels.append(self.draw_node_note(child, box, self._format_impurity(child)))
        labels += self.draw_branch_labels(root, boxes[1], boxes[2])
        return bars, labels

    def _format_impurity(self, node: int) -> str:
        return f"{self.impurity_name} {self.scan.node.impurity_format(self.tree.impurity[node])}"

    def has_missing_values(self, node: int) -> bool:
        return bool(self.scan.missing_count)

    def select_rows(self, node: int) -> np.ndarray:
        """Return row indices, not a mask: `TreeDiagram` needs them here only for quantiles."""
        return self._get_row_indices(node)

    def _sample_row_indices(self, node: int) -> np.ndarray:
        candidate, offset = divmod(node, 3)
        indices = self._row_indices_by_bin
        if not offset:
            return indices
        missing_count = self.scan.missing_count
        # Missing values sort last, so a child that is on their side starts or ends with them.
        start = -missing_count if self.tree.missing_left[3 * candidate] else 0
        if offset == 2:
            start += int(self.tree.row_count[node - 1])
        row_count = int(self.tree.row_count[node])
        return indices[np.arange(start, start + row_count, 1 + row_count // MAX_QUANTILE_SAMPLE_SIZE)]
