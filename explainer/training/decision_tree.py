"""Fitting a single tree, and listing the split candidates of one node."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from explainer.training.seeds import RandomSource, draw_seeds
from explainer.training.training_data import TrainingData
from explainer.training.tree_params import TreeParams
from explainer.trees import Tree


class SplitCandidates(NamedTuple):
    """Every valid split of one node."""

    by_feature: list[np.ndarray]  # records with the fields threshold, gain and missing_left
    category_ranks: dict[int, np.ndarray]  # by categorical feature and code; its thresholds apply to these


def fit_tree(data: TrainingData, params: TreeParams, random_state: RandomSource) -> Tree:
    builder = data.create_tree_builder(params)
    tree = Tree(*builder.build_tree(data.y.ravel(), data.weight, draw_seeds(random_state)))
    return params.prune_tree(tree)


def find_split_candidates(data: TrainingData, params: TreeParams, row_mask: np.ndarray) -> SplitCandidates:
    """Scan the node that holds the rows in `row_mask`, with the same code that `fit_tree` uses."""
    weight = data.weight
    node_weight = weight * row_mask
    # The kernel treats the node as a root, so the fraction is rescaled to the node's weight.
    min_fraction = params.min_weight_fraction_leaf * weight.sum() / node_weight.sum()
    builder = data.create_tree_builder(params._replace(min_weight_fraction_leaf=min(min_fraction, 0.5)))
    return SplitCandidates(*builder.find_split_candidates(data.y.ravel(), node_weight))


def list_candidates_by_feature(
    data: TrainingData, params: TreeParams, row_mask: np.ndarray
) -> list[np.ndarray]:
    return find_split_candidates(data, params, row_mask).by_feature


def slice_into_trees(
    nodes: np.ndarray, values: np.ndarray, subsets: np.ndarray, tree_ends: list[int], is_strict: bool = False
) -> list[Tree]:
    """Return views of the concatenated trees that the kernel returns."""
    bounds = pairwise([0, *tree_ends])
    return [Tree(nodes[start:end], values[start:end], subsets, is_strict) for start, end in bounds]


def copy_tree(tree: Tree) -> Tree:
    """Unlike a view from `slice_into_trees`, the copy does not keep the other trees in memory."""
    return replace(tree, nodes=tree.nodes.copy(), value=tree.value.copy())
