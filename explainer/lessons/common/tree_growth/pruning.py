"""Replays the cost-complexity pruning of a grown tree."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from explainer.analysis.split_search import TIE_TOLERANCE
from explainer.lessons.common.tree_growth.compute import GrownTree
from explainer.trees import Tree
from explainer.trees.pruning import collapse_nodes, iter_weakest_links

# Decisions are reported for this many of the first branches, for the last pruned one, and for the kept one.
LEADING_DECISION_COUNT = 2


@dataclass(frozen=True, eq=False)
class PruningDecision:
    """The weakest link of a partly pruned tree. A cost is impurity times the fraction of the total weight."""

    node: int
    is_pruned: bool
    ccp_alpha: float
    leaf_cost: float  # with the branch collapsed into a leaf
    branch_cost: float  # the sum over the branch's leaves
    extra_leaf_count: int
    # For each remaining split, the cost that its branch saves per extra leaf: `node` first, then ascending.
    effective_alphas: dict[int, float]
    pruned_count: int  # branches pruned before this decision
    skipped_count: int  # those of them since the previous reported decision

    @property
    def effective_alpha(self) -> float:
        return self.effective_alphas[self.node]


@dataclass(frozen=True, eq=False)
class PruningResult:
    tree: Tree
    pruned_nodes: list[int]  # node indices of the grown tree, in the order of pruning
    decisions: list[PruningDecision]


def replay_pruning(grown: GrownTree) -> PruningResult:
    tree = grown.tree
    nodes_to_prune = grown.tree_params.find_nodes_to_prune(tree)
    total_count = len(nodes_to_prune)
    is_split = tree.feature >= 0
    pruned_nodes = []
    decisions = []
    skipped_count = 0
    for index, link in enumerate(islice(iter_weakest_links(tree), total_count + 1)):
        is_pruned = index < total_count
        if index < LEADING_DECISION_COUNT or index >= total_count - 1:
            decisions.append(_evaluate_branch(grown, is_split, link.node, is_pruned, index, skipped_count))
            skipped_count = 0
        else:
            skipped_count += 1
        if is_pruned:
            pruned_nodes.append(link.node)
            is_split[link.node : tree.last_descendant[link.node] + 1] = False
    return PruningResult(collapse_nodes(tree, nodes_to_prune), pruned_nodes, decisions)


def _evaluate_branch(
    grown: GrownTree, is_split: np.ndarray, node: int, is_pruned: bool, pruned_count: int, skipped_count: int
) -> PruningDecision:
    """`is_split` is a mask of the nodes that are still split."""
    tree = grown.tree
    split_nodes = np.flatnonzero(is_split)
    is_leaf = np.zeros(len(tree), bool)
    is_leaf[tree.left[split_nodes]] = True
    is_leaf[tree.right[split_nodes]] = True
    is_leaf[split_nodes] = False

    leaf_costs = tree.impurity * tree.weight / tree.weight[0]
    branch_costs = _sum_over_subtrees(tree, leaf_costs * is_leaf)
    extra_leaf_counts = _sum_over_subtrees(tree, is_leaf) - 1
    savings = (leaf_costs - branch_costs)[split_nodes]
    savings[savings <= TIE_TOLERANCE * grown.root.impurity] = 0
    alphas = savings / extra_leaf_counts[split_nodes]
    order = np.lexsort((alphas, split_nodes != node))
    return PruningDecision(
        node=node,
        is_pruned=is_pruned,
        ccp_alpha=float(grown.tree_params.ccp_alpha or 0),
        leaf_cost=leaf_costs[node],
        branch_cost=branch_costs[node],
        extra_leaf_count=int(extra_leaf_counts[node]),
        effective_alphas=dict(zip(split_nodes[order].tolist(), alphas[order].tolist(), strict=True)),
        pruned_count=pruned_count,
        skipped_count=skipped_count,
    )


def _sum_over_subtrees(tree: Tree, node_values: np.ndarray) -> np.ndarray:
    # Nodes are in preorder, so a subtree is a contiguous range.
    cumulative_sums = np.append(0, node_values.cumsum())
    return cumulative_sums[tree.last_descendant + 1] - cumulative_sums[:-1]
