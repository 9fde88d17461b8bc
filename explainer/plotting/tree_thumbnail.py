"""A whole tree of any size without text: its structure, with leaves colored by their predictions."""

from collections.abc import Sequence

import numpy as np

from explainer.analysis.evaluation import TreeEvaluation
from explainer.animation.marks import Mark, Marks, create_span, create_text
from explainer.animation.timeline import Pane
from explainer.plotting.axes import HEADING_Y, Box, draw_heading
from explainer.plotting.scatter import compute_prediction_colors
from explainer.plotting.theme import ACCENT, GRID_COLOR, MUTED
from explainer.plotting.tree_layout import TreeLayout
from explainer.text import format_count
from explainer.trees import Tree

MAX_NODE_COUNT = 1_200


class TreeThumbnail:
    def __init__(self, box: Box) -> None:
        self.box = box
        self._id_by_edge: dict[tuple[int, bool], int] = {}  # keyed by (the parent's id, is a left child)
        self._ids_by_tree: dict[Tree, np.ndarray] = {}

    def get_node_ids(self, tree: Tree) -> np.ndarray:
        """Return an id per node. Equal paths from the root have equal ids, so nodes tween between trees."""
        if tree not in self._ids_by_tree:
            ids = [0]
            for node, parent in enumerate(tree.parent.tolist()[1:], 1):
                edge = (ids[parent], node == parent + 1)
                ids.append(self._id_by_edge.setdefault(edge, len(self._id_by_edge) + 1))
            self._ids_by_tree[tree] = np.array(ids)
        return self._ids_by_tree[tree]

    def draw_tree(
        self, evaluation: TreeEvaluation, highlighted_nodes: Sequence[int] = (), node_offset: int = 0
    ) -> Marks:
        """Highlight the subtrees of `highlighted_nodes`. Links add `node_offset` to each node index."""
        tree = evaluation.tree
        nodes = _select_visible_nodes(evaluation)
        x, y = self._compute_positions(evaluation)
        ids = self.get_node_ids(tree)
        is_highlighted = np.zeros(len(tree), bool)
        for node in highlighted_nodes:
            is_highlighted[node : tree.last_descendant[node] + 1] = True

        def link_to_nodes(mark: Mark, linked_nodes: np.ndarray) -> Mark:
            return mark.with_columns(
                id=ids[linked_nodes],
                first_leaf=node_offset + linked_nodes,
                last_leaf=node_offset + tree.last_descendant[linked_nodes],
            )

        is_leaf = np.isin(nodes, evaluation.leaf_nodes)
        leaf_radius = np.clip(0.4 * self.box.width / evaluation.leaf_count, 2, 8)
        radii = np.where(is_leaf, leaf_radius, 0.7 * leaf_radius - 0.8)
        leaf_colors, confidence = compute_prediction_colors(evaluation.holdout.train, tree.value[nodes])
        split_colors = np.where(is_highlighted[nodes], ACCENT, MUTED)
        squares = create_span(
            "cards",
            *(x[nodes] - radii, y[nodes] - radii, x[nodes] + radii, y[nodes] + radii),
            fill=np.where(is_leaf, leaf_colors, split_colors),
            saturation=np.where(is_leaf, 0.35 + 0.65 * confidence, 1),
        )
        marks = {"nodes": link_to_nodes(squares, nodes)}
        children = nodes[1:]
        if len(children):
            parents = tree.parent[children]
            edges = create_span(
                "rules",
                *(x[parents], y[parents], x[children], y[children]),
                stroke=np.where(is_highlighted[parents], ACCENT, GRID_COLOR),
                width=np.where(is_highlighted[parents], 2.5, 1.5)
                + 7 * tree.row_count[children] / tree.row_count[0],
            )
            marks["branches"] = link_to_nodes(edges, children)
        return marks

    def _compute_positions(self, evaluation: TreeEvaluation) -> tuple[np.ndarray, np.ndarray]:
        """Return x and y, indexed by node of the full tree. Pruned nodes have NaN."""
        tree = evaluation.tree
        nodes = evaluation.remaining_nodes
        max_depth = max(3, int(tree.depth[_select_visible_nodes(evaluation)].max()))
        x, y = np.full((2, len(tree)), np.nan)
        x[nodes], y[nodes] = TreeLayout.from_tree(tree, nodes).compute_points(self.box, max_depth)
        return x, y


def _select_visible_nodes(evaluation: TreeEvaluation) -> np.ndarray:
    """Return the nodes of as many whole levels as total at most MAX_NODE_COUNT."""
    depths = evaluation.tree.depth[evaluation.remaining_nodes]
    level_count = np.searchsorted(np.bincount(depths).cumsum(), MAX_NODE_COUNT, "right")
    return evaluation.remaining_nodes[depths < level_count]


class TreeOverview(TreeThumbnail):
    """A thumbnail that fills a pane, under a heading with the tree's `name` and size."""

    def __init__(self, pane: Pane, name: str = "The tree") -> None:
        super().__init__(Box(68, 42, pane.width - 12, pane.height - 14))
        self.name = name

    def draw_overview(
        self,
        evaluation: TreeEvaluation,
        highlighted_nodes: Sequence[int] = (),
        previous: TreeEvaluation | None = None,
    ) -> Marks:
        """`previous` is the same tree before pruning. Its extra edges collapse into the new leaves."""
        depth = evaluation.tree.depth[evaluation.remaining_nodes].max()
        visible_depth = evaluation.tree.depth[_select_visible_nodes(evaluation)].max()
        if visible_depth < depth:
            note = f"top {visible_depth} levels drawn"
        else:
            note = "thicker: more rows" if depth else ""
        heading = f"{self.name}: {format_count(evaluation.leaf_count, 'leaf')}, depth {depth}"
        marks = draw_heading(heading, self.box.left, self.box.right - 160)
        marks["note"] = create_text(self.box.right, HEADING_Y, note, align="right")
        marks |= self.draw_tree(evaluation, highlighted_nodes)
        if previous:
            marks |= self._draw_pruned_edges(previous, evaluation)
        return marks

    def _draw_pruned_edges(self, previous: TreeEvaluation, current: TreeEvaluation) -> Marks:
        pruned_nodes = np.setdiff1d(_select_visible_nodes(previous), current.remaining_nodes)
        if not len(pruned_nodes):
            return {}
        old_x, old_y = self._compute_positions(previous)
        x, y = self._compute_positions(current)
        leaves = current.map_to_leaves(pruned_nodes)
        parents = current.tree.parent[pruned_nodes]
        edges = create_span(
            "rules", x[leaves], y[leaves], x[leaves], y[leaves], stroke=ACCENT, width=3, when="moving"
        )
        start = {
            "x": old_x[parents],
            "y": old_y[parents],
            "x1": old_x[pruned_nodes],
            "y1": old_y[pruned_nodes],
        }
        return {"pruned edges": edges.with_start(**start)}
