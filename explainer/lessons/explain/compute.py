"""What an imported model stores, which of its rounds are displayed, and statistics of the whole model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from explainer.adapters.imported_model import ImportedModel
from explainer.adapters.model_with_data import ModelWithData
from explainer.lessons.path.compute import BoostingTrace, trace_batches
from explainer.lessons.path.decision_path import QuerySample
from explainer.trees import Tree

MAX_UNSAMPLED_ROUNDS = 10


@dataclass(frozen=True)
class StoredStatistics:
    """What the library recorded in a tree's nodes during training. Captions claim nothing else."""

    has_row_counts: bool
    # Every node has the impurity of its training rows, and their class proportions or mean target.
    has_target_statistics: bool
    # Gains come from gradients and hessians, and are not a decrease in impurity.
    has_hessian_gains: bool

    @classmethod
    def from_tree(cls, model: ImportedModel, tree: Tree) -> Self:
        uses_hessians = model.node_weight_kind == "hessian" or not tree.impurity[0]
        return cls(
            has_row_counts=bool(tree.row_count[0]),
            has_target_statistics=model.kind in ("tree", "forest"),
            has_hessian_gains=model.kind == "boosting" and uses_hessians,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class AdaBoostTrace(BoostingTrace):
    """`sums` is the running total of the weighted votes for the displayed class."""

    votes: np.ndarray  # (n_trees, n_classes): each tree's weight at the class that it predicts, else 0


def select_round_numbers(round_count: int) -> list[int]:
    """Return the 1-based rounds to display: all of a few, or else 1, 2, 3, 5, 10, 20, 50, … and the last."""
    if round_count <= MAX_UNSAMPLED_ROUNDS:
        return list(range(1, round_count + 1))
    series = (digit * 10**power for power in range(len(str(round_count))) for digit in (1, 2, 5))
    return sorted({3, round_count, *(number for number in series if number < round_count)})


def sum_by_node(tree: Tree, leaf_indices: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Return the (n_nodes,) sums of `weights` over each node's rows, or the row counts if it is None."""
    cumulative_sums = np.append(0, np.bincount(leaf_indices, weights, len(tree)).cumsum())
    return cumulative_sums[tree.last_descendant + 1] - cumulative_sums[:-1]


def encode_votes_as_one_hot(tree: Tree) -> Tree:
    """Return an AdaBoost tree with 1 at the class that each node votes for, and 0 elsewhere."""
    return replace(tree, value=(tree.value > 0).astype(float))


def prepare_thumbnail_tree(fitted: ModelWithData, tree: Tree) -> Tree:
    """Return `tree` with the row counts of `fitted.data`, and node values in the shape of predictions."""
    nodes = tree.nodes.copy()
    nodes["row_count"] = sum_by_node(tree, tree.apply(fitted.data.X))
    tree = replace(tree, nodes=nodes)
    if fitted.imported_model.kind == "adaboost":
        return encode_votes_as_one_hot(tree)
    if fitted.imported_model.kind == "boosting":
        return replace(tree, value=np.zeros((len(tree), fitted.data.task.prediction_width)))
    return tree


def count_splits_by_feature(fitted: ModelWithData) -> np.ndarray:
    split_features = np.concatenate([tree.feature[tree.split_nodes] for tree in fitted.model.trees])
    return np.bincount(split_features, minlength=len(fitted.data.features))


def trace_adaboost(
    sample: QuerySample, fitted: ModelWithData, class_index: int, batch_ends: Sequence[int]
) -> AdaBoostTrace:
    trees = fitted.model.trees
    votes = np.array([tree.predict(sample.X)[0].clip(0) for tree in trees])
    probabilities, _ = fitted.predict_row(sample.row_index)
    return AdaBoostTrace(
        batches=trace_batches(sample, trees, batch_ends),
        link=fitted.model.link,
        learning_rate=1.0,
        sums=np.append(0, votes[:, class_index].cumsum()),
        final_margins=votes.sum(axis=0),
        prediction=probabilities,
        votes=votes,
    )
