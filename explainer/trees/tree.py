"""A fitted decision tree."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from explainer._kernel.tree_predictor import find_leaves
from explainer._kernel.tree_training import NO_SUBSETS


class _NodeField:
    """Exposes the field of `Tree.nodes` with the same name, as an array of shape (node_count,)."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, tree: Tree, owner: type) -> np.ndarray:
        return tree.nodes[self.name]


def as_kernel_array(X: np.ndarray, precision: type[np.floating] = np.float32) -> np.ndarray:
    """Return `X` if it is aligned float32 or float64, otherwise a copy of dtype `precision`."""
    X = np.asarray(X)
    return X if X.dtype in (np.float32, np.float64) and X.flags.aligned else np.array(X, precision)


def validate_feature_count(X: np.ndarray, min_feature_count: int) -> None:
    if X.ndim != 2 or X.shape[1] < min_feature_count:
        raise ValueError(f"X must be 2-D with at least {min_feature_count} features, got shape {X.shape}.")


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes are in preorder, so the subtree of `node` is the range [node, last_descendant[node]].

    nodes: records of shape (node_count,), read-only if from the kernel. ext/records.pxd lists the fields.
    value: shape (node_count, n_outputs or n_classes), each node's prediction or class proportions.
    subsets: one row of flags per categorical split, whose threshold is NaN. See `get_left_categories`.
    is_strict: whether the source model tests x < t, as XGBoost does. `threshold` is then the float64 just
        below t, so that x <= threshold is equivalent.
    precision: the dtype to which feature values are rounded before they are compared.
    """

    nodes: np.ndarray
    value: np.ndarray
    subsets: np.ndarray = field(default_factory=lambda: NO_SUBSETS)
    is_strict: bool = False
    precision: type[np.floating] = np.float32

    feature = _NodeField()
    threshold = _NodeField()
    missing_left = _NodeField()
    zero_missing = _NodeField()
    subset = _NodeField()
    left = _NodeField()
    right = _NodeField()
    depth = _NodeField()
    creation_order = _NodeField()
    stop_reason = _NodeField()
    row_count = _NodeField()
    weight = _NodeField()
    impurity = _NodeField()
    gain = _NodeField()

    def __len__(self) -> int:
        return len(self.nodes)

    @cached_property
    def leaves(self) -> np.ndarray:
        return np.flatnonzero(self.feature < 0)

    @cached_property
    def split_nodes(self) -> np.ndarray:
        """The internal nodes, in the order in which they were split."""
        internal_nodes = np.flatnonzero(self.feature >= 0)
        split_order = self.creation_order[self.left[internal_nodes]]
        return internal_nodes[np.argsort(split_order)]

    @cached_property
    def parent(self) -> np.ndarray:
        """Each node's parent, or -1 for the root."""
        parent = np.full(len(self), -1)
        parent[self.left[self.split_nodes]] = self.split_nodes
        parent[self.right[self.split_nodes]] = self.split_nodes
        return parent

    @cached_property
    def last_descendant(self) -> np.ndarray:
        """Each node's rightmost leaf, found by pointer jumping."""
        descendant = np.where(self.feature < 0, np.arange(len(self)), self.right)
        while not np.array_equal(next_descendant := descendant[descendant], descendant):
            descendant = next_descendant
        return descendant

    def get_left_categories(self, node: int) -> np.ndarray | None:
        """Return whether each category code goes left, or None for a threshold split.

        The last flag applies to all higher codes.
        """
        return self.subsets[self.subset[node] - 1].view(bool) if self.subset[node] else None

    def get_path(self, node: int) -> list[int]:
        """Return the nodes from the root to `node`, inclusive."""
        path = [int(node)]
        while path[-1] != 0:
            path.append(int(self.parent[path[-1]]))
        return path[::-1]

    def sum_gain_by_feature(self, n_features: int) -> np.ndarray:
        """Return the total gain × weight of each feature's splits, with shape (n_features,)."""
        splits = self.nodes[self.split_nodes]
        return np.bincount(splits["feature"], splits["gain"] * splits["weight"], n_features)

    def is_in_subtree(self, node: int, leaves: np.ndarray) -> np.ndarray:
        """Return a mask of the `leaves` that are in the subtree of `node`."""
        return (leaves >= node) & (leaves <= self.last_descendant[node])

    def apply(self, X: np.ndarray) -> np.ndarray:
        """Return each row's leaf, with shape (n_samples,)."""
        X = as_kernel_array(X, self.precision)
        validate_feature_count(X, self._min_feature_count)
        return find_leaves(self.nodes, self.subsets, X, self.precision is np.float32)

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return the value of each row's leaf, with shape (n_samples, value.shape[1])."""
        return self.value.take(self.apply(X), axis=0)

    @cached_property
    def _min_feature_count(self) -> int:
        return int(self.feature.max()) + 1
