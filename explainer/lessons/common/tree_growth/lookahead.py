"""Searches for the best tree of depth 2, which the greedy search can miss."""

from dataclasses import dataclass, replace

import numpy as np

from explainer.analysis.multi_output import get_output_datasets
from explainer.analysis.split_search import FeatureScan, compute_impurity_at_depth
from explainer.lessons.common.tree_growth.compute import WEAK_GAIN_FRACTION, GrownTree
from explainer.training.decision_tree import fit_tree
from explainer.trees import Tree

MAX_ROW_COUNT = 5_000
# The lookahead tree is reported only if its impurity is below this fraction of the greedy tree's.
MAX_IMPURITY_RATIO = 0.8


@dataclass(frozen=True)
class LookaheadTree:
    tree: Tree
    root_scan: FeatureScan
    candidate_index: int  # of the root's split, in `root_scan.plotted_candidates`

    @property
    def impurity(self) -> float:
        return compute_impurity_at_depth(self.tree, 2)


def find_better_two_levels(grown: GrownTree) -> LookaheadTree | None:
    """Return a clearly better tree of depth 2, if the root's split is weak and the search is supported."""
    tree = grown.tree
    if not _is_search_supported(grown) or tree.depth.max() < 2:
        return None
    if tree.gain[0] >= WEAK_GAIN_FRACTION * grown.root.impurity:
        return None
    best = search_two_levels(tree, grown.get_scans(0))
    return best if best.impurity < MAX_IMPURITY_RATIO * compute_impurity_at_depth(tree, 2) else None


def _is_search_supported(grown: GrownTree) -> bool:
    data = grown.data
    return (
        len(data.features) == 2
        and len(data) <= MAX_ROW_COUNT
        and len(get_output_datasets(data)) == 1
        and not data.training_data.indexed_features.categorical_features
        and not grown.tree_params.min_weight_fraction_leaf
    )


def search_two_levels(greedy_tree: Tree, root_scans: list[FeatureScan]) -> LookaheadTree:
    """Combine each plotted candidate of the root with the best splits of its children."""
    trees = (
        LookaheadTree(_fit_two_levels(greedy_tree, scan, index), scan, index)
        for scan in root_scans
        for index in range(len(scan.plotted_candidates))
    )
    return min(trees, key=lambda lookahead: lookahead.impurity)


def _fit_two_levels(greedy_tree: Tree, scan: FeatureScan, candidate_index: int) -> Tree:
    root = scan.node
    training_data = root.data.training_data
    left_mask = np.zeros(len(root.data), bool)
    left_mask[root.row_mask] = scan.candidate_bins.compute_left_masks(np.array([candidate_index]))[0]
    stump_params = root.tree_params._replace(max_depth=1)
    left, right = (
        fit_tree(replace(training_data, sample_weight=mask * training_data.weight), stump_params, 0)
        for mask in (left_mask, ~left_mask)
    )

    nodes = np.concatenate([greedy_tree.nodes[:1], left.nodes, right.nodes], dtype=greedy_tree.nodes.dtype)
    nodes["creation_order"] = np.arange(len(nodes))
    nodes["depth"][1:] += 1
    split_nodes = np.flatnonzero(nodes["feature"] >= 0)
    nodes["left"][split_nodes] = split_nodes + 1
    nodes["right"][split_nodes] = split_nodes + 2
    nodes["right"][0] = 1 + len(left)
    nodes["feature"][0] = scan.feature
    for field_name in ("threshold", "gain", "missing_left"):
        nodes[field_name][0] = scan.plotted_candidates[candidate_index][field_name]
    return Tree(nodes, np.concatenate([greedy_tree.value[:1], left.value, right.value]))
