"""Scores a tree, or a pruned subtree of it, on a training set and a test set."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explainer.datasets.train_test_split import Holdout, compute_score
from explainer.trees import Tree


@dataclass(frozen=True, eq=False)
class TreeEvaluation:
    """The subtree of `tree` whose internal nodes are `split_nodes`. Node indices are those of `tree`."""

    holdout: Holdout
    tree: Tree
    split_nodes: frozenset[int]

    @classmethod
    def from_full_tree(cls, holdout: Holdout, tree: Tree) -> TreeEvaluation:
        return cls(holdout, tree, frozenset(tree.split_nodes.tolist()))

    @property
    def leaf_count(self) -> int:
        return len(self.split_nodes) + 1

    @cached_property
    def remaining_nodes(self) -> np.ndarray:
        """The nodes of the subtree, in preorder."""
        return np.flatnonzero(np.isin(self.tree.parent, [-1, *self.split_nodes]))

    @cached_property
    def leaf_nodes(self) -> np.ndarray:
        """The leaves of the subtree, from left to right."""
        return self.remaining_nodes[~np.isin(self.remaining_nodes, list(self.split_nodes))]

    def map_to_leaves(self, nodes: np.ndarray) -> np.ndarray:
        """Return the subtree's leaf at or above each of `nodes`, none of which may be in `split_nodes`."""
        return self.leaf_nodes[np.searchsorted(self.leaf_nodes, nodes, "right") - 1]

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return an (n_samples, prediction_width) array."""
        return self.tree.value[self.map_to_leaves(self.tree.apply(X))]

    @cached_property
    def train_score(self) -> float:
        return compute_score(self.holdout.train, self.predict(self.holdout.train.X))

    @cached_property
    def test_score(self) -> float:
        return compute_score(self.holdout.test, self.predict(self.holdout.test.X))

    def predict_plotted_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the targets and predictions of the plotted training rows, then of the plotted test rows."""
        datasets = (self.holdout.train, self.holdout.test)
        y_true = np.concatenate([data.y[data.plotted_indices] for data in datasets])
        predictions = np.concatenate([self.predict(data.X[data.plotted_indices]) for data in datasets])
        return y_true, predictions
