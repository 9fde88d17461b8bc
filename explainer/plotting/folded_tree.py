"""A thumbnail for a small box. A large tree shows its top levels, and a stacked bar per hidden subtree."""

from collections.abc import Iterable

import numpy as np

from explainer.analysis.evaluation import TreeEvaluation
from explainer.animation.marks import Mark, Marks, create_span
from explainer.datasets import Dataset
from explainer.datasets.train_test_split import Holdout
from explainer.plotting.axes import Box
from explainer.plotting.scatter import compute_prediction_colors
from explainer.plotting.theme import ACCENT, FOREGROUND, MUTED
from explainer.plotting.tree_thumbnail import TreeThumbnail
from explainer.trees import Tree

_MIN_LEAF_PITCH = 5.5
_MIN_BAR_PITCH = 20
_MIN_LEVEL_PITCH = 9
_BAR_WIDTH = 14
_TOP_LEVELS_HEIGHT_FRACTION = 0.36  # of the box, when the tree is folded


class FoldedTree:
    """The bars of all `trees` share one scale. Without `color_by_prediction`, leaves have one color."""

    def __init__(
        self, box: Box, data: Dataset, trees: Iterable[Tree], color_by_prediction: bool = True
    ) -> None:
        self.box = box
        self._data = data
        self._color_by_prediction = color_by_prediction
        self._thumbnail = TreeThumbnail(box)
        self._folded_depth = min(4, int(np.log2(box.width / _MIN_BAR_PITCH)))
        self._max_leaves_per_bar = max(
            np.bincount(self._select_top_levels(tree, is_folded=True).map_to_leaves(tree.leaves)).max()
            for tree in trees
        )

    def needs_folding(self, trees: Iterable[Tree]) -> bool:
        """Return whether any of `trees` is too large. Trees that are compared should then all be folded."""
        return any(
            _MIN_LEAF_PITCH * len(tree.leaves) > self.box.width
            or _MIN_LEVEL_PITCH * tree.depth.max() > self.box.height
            for tree in trees
        )

    def draw_tree(
        self, tree: Tree, is_folded: bool, node_offset: int = 0, highlighted_leaf: int | None = None
    ) -> Marks:
        """Highlight the path to `highlighted_leaf`. Links add `node_offset` to each node index."""
        top_levels = self._select_top_levels(tree, is_folded)
        self._thumbnail.box = self.box
        if is_folded:
            bottom = self.box.top + _TOP_LEVELS_HEIGHT_FRACTION * self.box.height
            self._thumbnail.box = self.box._replace(bottom=bottom)
        marks = self._thumbnail.draw_tree(top_levels, node_offset=node_offset)
        nodes = marks["nodes"].columns["first_leaf"] - node_offset
        marks["nodes"] = self._restyle_nodes(marks["nodes"], top_levels, nodes)
        if highlighted_leaf is not None and "branches" in marks:
            edges = marks["branches"]
            is_on_path = np.isin(nodes[1:], tree.get_path(highlighted_leaf))
            marks["branches"] = edges.with_columns(
                stroke=np.where(is_on_path, ACCENT, edges.columns["stroke"]),
                width=edges.columns["width"] + is_on_path,
            )
        if top_levels.leaf_count < len(tree.leaves):
            marks["stacks"] = self._draw_stacked_bars(top_levels, marks["nodes"], node_offset)
        return marks

    def _select_top_levels(self, tree: Tree, is_folded: bool) -> TreeEvaluation:
        split_nodes = tree.split_nodes
        if is_folded:
            split_nodes = split_nodes[tree.depth[split_nodes] < self._folded_depth]
        return TreeEvaluation(Holdout(self._data, self._data), tree, frozenset(split_nodes.tolist()))

    def _get_leaf_colors(self, tree: Tree, nodes: np.ndarray) -> np.ndarray:
        if not self._color_by_prediction:
            return np.full(len(nodes), FOREGROUND)
        return compute_prediction_colors(self._data, tree.value[nodes])[0]

    def _restyle_nodes(self, squares: Mark, top_levels: TreeEvaluation, nodes: np.ndarray) -> Mark:
        """Shrink and gray out the roots of hidden subtrees, which the thumbnail draws as leaves."""
        columns = squares.columns
        is_leaf = top_levels.tree.feature[nodes] < 0
        has_hidden_subtree = ~is_leaf & np.isin(nodes, top_levels.leaf_nodes)
        inset = np.where(has_hidden_subtree, (columns["x1"] - columns["x"]) / 4, 0)
        return squares.with_columns(
            x=columns["x"] + inset,
            y=columns["y"] + inset,
            x1=columns["x1"] - inset,
            y1=columns["y1"] - inset,
            fill=np.where(is_leaf, self._get_leaf_colors(top_levels.tree, nodes), MUTED),
            saturation=np.where(is_leaf & self._color_by_prediction, columns["saturation"], 1),
        )

    def _draw_stacked_bars(self, top_levels: TreeEvaluation, squares: Mark, node_offset: int) -> Mark:
        """Draw one segment per hidden subtree and leaf color, sized by its leaf count."""
        tree = top_levels.tree
        hidden_leaves = np.setdiff1d(tree.leaves, top_levels.leaf_nodes)
        segment_keys = [top_levels.map_to_leaves(hidden_leaves), self._get_leaf_colors(tree, hidden_leaves)]
        (roots, colors), leaf_counts = np.unique(segment_keys, axis=1, return_counts=True)
        offsets = leaf_counts.cumsum() - leaf_counts
        offsets -= offsets[np.searchsorted(roots, roots)]  # each subtree's first segment starts at 0
        columns = squares.columns
        square_indices = np.searchsorted(columns["first_leaf"], node_offset + roots)
        x = (columns["x"] + columns["x1"])[square_indices] / 2
        top = columns["y1"][square_indices] + 2
        leaf_height = (self.box.bottom - top.max()) / self._max_leaves_per_bar
        segments = create_span(
            "bars",
            x - _BAR_WIDTH / 2,
            top + leaf_height * offsets,
            x + _BAR_WIDTH / 2,
            top + leaf_height * (offsets + leaf_counts),
            fill=colors,
            id=100 * self._thumbnail.get_node_ids(tree)[roots] + colors,
            first_leaf=node_offset + roots,
            last_leaf=node_offset + tree.last_descendant[roots],
        )
        return segments.with_start(y=top, y1=top)
