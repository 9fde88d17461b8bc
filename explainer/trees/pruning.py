"""Minimal cost-complexity pruning. A tree's cost is the sum over its leaves of weight fraction × impurity."""

import heapq
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from explainer._kernel.tree_training import StopReason
from explainer.trees.tree import Tree

_PRUNED_NODE_FIELDS = frozendict(
    feature=-1, left=-1, right=-1, threshold=0, gain=0, subset=0, stop_reason=StopReason.PRUNED
)


class PruningStep(NamedTuple):
    """The collapse of one subtree into a leaf."""

    node: int
    alpha: float  # the increase in cost per removed leaf
    removed_leaf_count: int
    cost: float  # of the whole tree after this step


def iter_weakest_links(tree: Tree) -> Iterator[PruningStep]:
    """Yield the steps that prune `tree` to its root. As in scikit-learn, the earliest created wins a tie."""
    is_leaf = tree.feature < 0
    costs = tree.impurity * tree.weight / tree.weight[0]
    # Lists, because indexing them one element at a time is faster than indexing arrays.
    cost_as_leaf = costs.tolist()
    subtree_cost = np.where(is_leaf, costs, 0).tolist()
    leaf_count = is_leaf.astype(int).tolist()
    parent = tree.parent.tolist()
    creation_order = tree.creation_order.tolist()
    for node in range(len(tree) - 1, 0, -1):
        subtree_cost[parent[node]] += subtree_cost[node]
        leaf_count[parent[node]] += leaf_count[node]

    def make_heap_entry(node: int) -> tuple[float, int, int]:
        alpha = (cost_as_leaf[node] - subtree_cost[node]) / (leaf_count[node] - 1)
        return alpha, creation_order[node], node

    # A collapse can only increase its ancestors' alphas, so a stale entry is popped early enough to update.
    heap = sorted(map(make_heap_entry, tree.split_nodes.tolist()))
    is_removed = np.zeros(len(tree), bool)
    while heap:
        entry = heapq.heappop(heap)
        alpha, _, node = entry
        if is_removed[node]:
            continue
        if (current_entry := make_heap_entry(node)) != entry:
            heapq.heappush(heap, current_entry)
            continue
        is_removed[node : tree.last_descendant[node] + 1] = True
        added_cost = cost_as_leaf[node] - subtree_cost[node]
        removed_leaf_count = leaf_count[node] - 1
        ancestor = node
        while ancestor >= 0:
            subtree_cost[ancestor] += added_cost
            leaf_count[ancestor] -= removed_leaf_count
            ancestor = parent[ancestor]
        yield PruningStep(node, alpha, removed_leaf_count, subtree_cost[0])


def find_nodes_to_prune(tree: Tree, ccp_alpha: float) -> list[int]:
    steps = takewhile(lambda step: step.alpha <= ccp_alpha, iter_weakest_links(tree))
    return [step.node for step in steps]


def collapse_nodes(tree: Tree, nodes: Collection[int]) -> Tree:
    """Return a copy of `tree` in which `nodes` are leaves. The remaining nodes are renumbered."""
    pruned_nodes = list(nodes)
    is_retained = np.ones(len(tree), bool)
    for node in pruned_nodes:
        is_retained[node + 1 : tree.last_descendant[node] + 1] = False
    records = np.array(tree.nodes, dtype=tree.nodes.dtype)
    for name, value in _PRUNED_NODE_FIELDS.items():
        records[name][pruned_nodes] = value
    records = records[is_retained]
    new_ids = np.append(np.cumsum(is_retained) - 1, -1)  # the last entry maps child -1 to itself
    records["left"] = new_ids[records["left"]]
    records["right"] = new_ids[records["right"]]
    records["creation_order"] = np.argsort(np.argsort(records["creation_order"]))
    return replace(tree, nodes=records, value=tree.value[is_retained])
