from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explainer.datasets import load_dataset
from explainer.plotting.axes import Box
from explainer.plotting.node_link import draw_edge, draw_nodes
from explainer.plotting.theme import ACCENT, GRID_COLOR
from explainer.plotting.tree_layout import MAX_VISIBLE_LEVELS, TreeLayout, select_visible_subtree
from explainer.training.decision_tree import fit_tree
from explainer.training.tree_params import TreeParams

BOX = Box(20, 10, 620, 410)
# The root has three children. The first has three leaves, the second is a leaf, and the third has one.
MULTIWAY_PARENTS = [-1, 0, 1, 1, 1, 0, 0, 6]


@st.composite
def preorder_parents(draw):
    parents = [-1]
    path = [0]
    for node in range(1, draw(st.integers(1, 30))):
        path = path[: draw(st.integers(1, len(path)))]
        parents.append(path[-1])
        path.append(node)
    return parents


@pytest.fixture(scope="module")
def tree():
    return fit_tree(load_dataset("diabetes").training_data, TreeParams(max_depth=6), 0)


def test_structure_is_derived_from_parents():
    layout = TreeLayout.from_parents(MULTIWAY_PARENTS)
    assert layout.depths.tolist() == [0, 1, 2, 2, 2, 1, 1, 2]
    assert layout.last_descendants.tolist() == [7, 4, 2, 3, 4, 5, 7, 7]
    assert layout.leaves.tolist() == [2, 3, 4, 5, 7]


@pytest.mark.parametrize("parents", [[], [0], [-1, -1], [-1, 2, 0], [-1, 0, 0, 1]])
def test_parents_not_in_preorder_are_rejected(parents):
    with pytest.raises(ValueError, match="parents must"):
        TreeLayout.from_parents(parents)


def test_points_are_centered_over_their_leaves():
    x, y = TreeLayout.from_parents(MULTIWAY_PARENTS).compute_points(BOX, max_depth=4)
    assert x.tolist() == [320, 200, 80, 200, 320, 440, 560, 560]
    assert y.tolist() == [10, 110, 210, 210, 210, 110, 110, 210]


@pytest.mark.parametrize("child_count", [1, 2, 3, 7, 12])
def test_children_of_stump_divide_width_equally(child_count):
    root, *children = TreeLayout.from_parents([-1] + [0] * child_count).compute_boxes(BOX, 50, 200)
    slot_width = BOX.width / child_count
    assert root == pytest.approx((220, 10, 420, 60))
    for index, child in enumerate(children):
        assert child.center_x == pytest.approx(BOX.left + slot_width * (index + 0.5))
        assert child.width == pytest.approx(min(200, slot_width - 10))
        assert child.bottom == BOX.bottom


def test_box_is_centered_between_first_and_last_child():
    boxes = TreeLayout.from_parents([-1, 0, 1, 1, 1, 0]).compute_boxes(BOX, 50, 200)
    assert boxes[0].center_x == pytest.approx(20 + 600 * (1.5 + 3.5) / 2 / 4)


@given(preorder_parents())
def test_boxes_of_level_are_ordered_and_inside_bounds(parents):
    layout = TreeLayout.from_parents(parents)
    boxes = layout.compute_boxes(BOX, 10, 200, level_pitch=12)
    for depth in set(layout.depths):
        level = [boxes[node] for node in np.flatnonzero(layout.depths == depth)]
        edges = [BOX.left, *(x for box in level for x in box.x_range), BOX.right]
        assert all(left < right for left, right in pairwise(edges))
        assert {box.top for box in level} == {BOX.top + 12 * depth}


def test_subtree_layout_matches_layout_from_parents(tree):
    top_node = tree.right[0]
    nodes = np.arange(top_node, len(tree))
    nodes = nodes[tree.depth[nodes] <= 4]
    parents = [-1, *np.searchsorted(nodes, tree.parent[nodes[1:]])]
    actual = TreeLayout.from_tree(tree, nodes)
    expected = TreeLayout.from_parents(parents)
    np.testing.assert_array_equal(actual.depths, expected.depths)
    np.testing.assert_array_equal(actual.last_descendants, expected.last_descendants)


def test_visible_subtree_expands_active_node_within_size_limits(tree):
    split_nodes = set(tree.split_nodes.tolist())
    for active_node in split_nodes:
        top_node, expanded = select_visible_subtree(tree, split_nodes, active_node)
        expanded_by_level = np.bincount(tree.depth[list(expanded)] - tree.depth[top_node])
        assert active_node in expanded
        assert len(expanded_by_level) < MAX_VISIBLE_LEVELS
        assert expanded_by_level.max() <= 2


def test_only_active_node_is_highlighted():
    boxes = TreeLayout.from_parents([-1, 0, 0]).compute_boxes(BOX, 50, 200)
    assert draw_nodes(boxes, active_index=1).columns["stroke"] == [GRID_COLOR, ACCENT, GRID_COLOR]


def test_edge_ends_inside_both_boxes():
    parent = Box(100, 0, 200, 50)
    child = Box(0, 150, 60, 200)
    columns = draw_edge(parent, child, width=5).columns
    assert (columns["x"][0], columns["y"][0]) == (150, 42)
    assert (columns["x"][-1], columns["y"][-1]) == (30, 158)
