"""The geometry of trees: node positions in a drawing, and node regions in a feature plane."""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from explainer.plotting.axes import Box
from explainer.trees import Tree

MAX_VISIBLE_LEVELS = 4
_MAX_NODES_PER_LEVEL = 4
_MIN_SLOTS_PER_LEVEL = 3  # nodes of one level are at least 1 / max(3, node count) of the width apart
_NODE_GAP = 10


@dataclass(frozen=True, eq=False)
class TreeLayout:
    """Positions for an ordered tree with any number of children per node. Leaves are evenly spaced.

    Nodes are indexed in preorder. Both fields have shape (n_nodes,), and the root has depth 0.
    """

    depths: np.ndarray
    last_descendants: np.ndarray

    @classmethod
    def from_parents(cls, parents: Sequence[int]) -> TreeLayout:
        """`parents` has each node's parent in preorder: [-1, 0, 0, 0] is a root with three children."""
        if len(parents) == 0 or parents[0] != -1:
            raise ValueError(f"parents must start with -1 for the root, got {list(parents)}.")
        depths = np.zeros(len(parents), int)
        last_descendants = np.zeros(len(parents), int)
        path = [0]
        for node in range(1, len(parents)):
            if parents[node] not in path:
                raise ValueError(f"parents must be in preorder, but parents[{node}] is {parents[node]}.")
            path = [*path[: path.index(parents[node]) + 1], node]
            depths[node] = len(path) - 1
            last_descendants[path] = node
        return cls(depths, last_descendants)

    @classmethod
    def from_tree(cls, tree: Tree, nodes: np.ndarray) -> TreeLayout:
        """Lay out the sorted, connected `nodes` of `tree`. Node k of the layout is `nodes[k]`."""
        last_descendants = np.searchsorted(nodes, tree.last_descendant[nodes], "right") - 1
        return cls(tree.depth[nodes] - tree.depth[nodes[0]], last_descendants)

    @cached_property
    def leaves(self) -> np.ndarray:
        return np.flatnonzero(self.last_descendants == np.arange(len(self.depths)))

    def compute_points(self, box: Box, max_depth: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the x and y of nodes drawn as points, with `max_depth` at the bottom of `box`.

        Each node is centered over the leaves of its subtree.
        """
        first_leaf = np.searchsorted(self.leaves, np.arange(len(self.depths)))
        end_leaf = np.searchsorted(self.leaves, self.last_descendants, "right")
        x = box.left + box.width * (first_leaf + end_leaf) / 2 / len(self.leaves)
        return x, box.top + box.height * self.depths / max_depth

    def compute_boxes(
        self, box: Box, node_height: float, max_node_width: float, level_pitch: float | None = None
    ) -> list[Box]:
        """Return non-overlapping boxes for nodes that contain text. Each is centered over its children.

        `level_pitch` is the distance between the tops of two levels. By default, the levels fill `box`.
        """
        if level_pitch is None:
            level_pitch = (box.height - node_height) / max(1, self.depths.max())
        boxes = []
        for center, slot_width, depth in zip(*self._compute_slots(), self.depths, strict=True):
            x = box.left + center * box.width
            half_width = min(max_node_width, slot_width * box.width - _NODE_GAP) / 2
            top = box.top + level_pitch * depth
            boxes.append(Box(x - half_width, top, x + half_width, top + node_height))
        return boxes

    def _compute_slots(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each node's center and available width, as fractions of the total width."""
        centers = self._center_over_children() / len(self.leaves)
        widths = np.zeros(len(centers))
        for depth in range(self.depths.max() + 1):
            level = np.flatnonzero(self.depths == depth)
            level_centers = _separate_centers(centers[level], 1 / max(_MIN_SLOTS_PER_LEVEL, len(level)))
            # The outer nodes' neighbors are their mirror images in the edges 0 and 1.
            distances = np.diff([-level_centers[0], *level_centers, 2 - level_centers[-1]])
            centers[level] = level_centers
            widths[level] = np.minimum(distances[:-1], distances[1:])
        return centers, widths

    def _center_over_children(self) -> np.ndarray:
        """Return x in leaf widths: k + 0.5 for leaf k, else the midpoint of the first and last child."""
        centers = np.zeros(len(self.depths))
        centers[self.leaves] = np.arange(len(self.leaves)) + 0.5
        last_descendants = self.last_descendants.tolist()
        for node in reversed(range(len(centers))):
            if last_descendants[node] == node:
                continue
            last_child = node + 1
            while last_descendants[last_child] < last_descendants[node]:
                last_child = last_descendants[last_child] + 1
            centers[node] = (centers[node + 1] + centers[last_child]) / 2
        return centers


def _separate_centers(centers: np.ndarray, min_distance: float) -> np.ndarray:
    """Move sorted `centers` at least `min_distance` apart, and half of that from the edges 0 and 1."""
    offsets = min_distance * np.arange(len(centers))
    shifted = centers - offsets
    pushed_right = np.maximum.accumulate(shifted)
    pushed_left = np.minimum.accumulate(shifted[::-1])[::-1]
    balanced = (pushed_right + pushed_left) / 2
    return balanced.clip(min_distance / 2, 1 - min_distance / 2 - offsets[-1]) + offsets


def select_visible_subtree(
    tree: Tree, split_nodes: Collection[int], active_node: int
) -> tuple[int, set[int]]:
    """Return the top node and the expanded nodes of a subtree that shows `active_node` and its children.

    The subtree has at most MAX_VISIBLE_LEVELS levels of at most four nodes.
    """
    path = [node for node in tree.get_path(active_node) if node in split_nodes][1 - MAX_VISIBLE_LEVELS :]
    top_node = path[0] if path else 0
    expanded = set(path)
    count_by_depth = Counter({tree.depth[node] + 1: 2 for node in path})

    def can_expand(node: int) -> bool:
        child_depth = tree.depth[node] + 1
        if child_depth - tree.depth[top_node] >= MAX_VISIBLE_LEVELS:
            return False
        if count_by_depth[child_depth] >= _MAX_NODES_PER_LEVEL:
            return False
        if count_by_depth[tree.depth[node]] < _MAX_NODES_PER_LEVEL:
            return True
        # In a full level, the edges of two expanded siblings would pass under the other pair of siblings.
        parent = tree.parent[node]
        return tree.left[parent] not in expanded and tree.right[parent] not in expanded

    queue = [top_node]
    for node in queue:
        if node in split_nodes and node not in expanded and can_expand(node):
            expanded.add(node)
            count_by_depth[tree.depth[node] + 1] += 2
        if node in expanded:
            queue += [int(tree.left[node]), int(tree.right[node])]
    return top_node, expanded


# A node, and [x_min, y_min, x_max, y_max] in data coordinates.
type NodeRegion = tuple[int, list[float]]


def compute_node_regions(
    tree: Tree,
    split_nodes: Collection[int],
    axis_by_feature: Mapping[int, int],
    band_indices: Sequence[Sequence[int]],
) -> tuple[list[NodeRegion], list[NodeRegion]]:
    """Return the regions of the nodes that depend only on the plotted features, and their split lines.

    `axis_by_feature` maps a feature to 0 (x) or 1 (y). `band_indices[axis]` has the band of each category
    code, or is empty for a numeric axis. A node whose categories are not adjacent has several regions.
    """
    regions = [(0, [-np.inf, -np.inf, np.inf, np.inf])]
    split_lines = []
    features = tree.feature.tolist()
    thresholds = tree.threshold.tolist()
    right_children = tree.right.tolist()
    for node, bounds in regions:
        if node not in split_nodes or features[node] not in axis_by_feature:
            continue
        axis = axis_by_feature[features[node]]
        low, high = bounds[axis::2]
        if math.isnan(thresholds[node]):
            positions, sides = _find_band_runs(tree.get_left_categories(node), band_indices[axis], low, high)
        else:
            positions = [max(low, min(thresholds[node], high))]
            sides = [0, 1]
        children = (node + 1, right_children[node])
        for side, (start, end) in zip(sides, pairwise([low, *positions, high]), strict=True):
            regions.append((children[side], _replace_interval(bounds, axis, start, end)))
        split_lines += [(node, _replace_interval(bounds, axis, position, position)) for position in positions]
    return sorted(regions), split_lines


def _replace_interval(bounds: list[float], axis: int, start: float, end: float) -> list[float]:
    return [bounds[0], start, bounds[2], end] if axis else [start, bounds[1], end, bounds[3]]


def _find_band_runs(
    goes_left: Any, band_indices: Sequence[int], low: float, high: float
) -> tuple[list[float], list[int]]:
    """Return the boundaries between runs of bands that go to one child, and each run's child (0 is left)."""
    codes = [code for code in np.argsort(band_indices).tolist() if low < band_indices[code] < high]
    goes_right = ~goes_left.take(codes, mode="clip") if codes else np.zeros(1, bool)
    run_ends = np.flatnonzero(np.diff(goes_right))
    boundaries = [band_indices[codes[index]] + 0.5 for index in run_ends]
    return boundaries, goes_right[np.append(0, run_ends + 1)].astype(int).tolist()
