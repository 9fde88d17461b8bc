"""Two features of a dataset, and trees refitted after order-preserving transforms of one of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np
lazy from sklearn.metrics.cluster import contingency_matrix

from explainer.datasets import Dataset, Feature
from explainer.errors import UnsuitableTable
from explainer.formatting.numbers import choose_decimals, format_compact
from explainer.training.decision_tree import fit_tree
from explainer.training.tree_params import TreeParams
from explainer.trees import Tree

MIN_ROW_COUNT = 10
SCALE_FACTOR = 3
OUTLIER_OFFSET = 1_000  # in multiples of the feature's range
MAX_MAGNITUDE = 1e30  # keeps the outlier within the range of float32


@dataclass(frozen=True, eq=False)
class FittedTree:
    """A tree and its training set."""

    dataset: Dataset
    tree: Tree

    @classmethod
    def from_dataset(cls, dataset: Dataset, tree_params: TreeParams, random_state: int) -> FittedTree:
        return cls(dataset, fit_tree(dataset.training_data, tree_params, random_state))

    @cached_property
    def leaf_indices(self) -> np.ndarray:
        """(n_samples,)"""
        return self.tree.apply(self.dataset.X)

    @property
    def split_count(self) -> int:
        return len(self.tree.split_nodes)

    @property
    def training_error(self) -> float:
        """The number of misclassified rows, or for regression the mean squared error."""
        if self.dataset.task.is_classification:
            return self.count_misclassified_rows(self.dataset)
        residuals = self.tree.predict(self.dataset.X)[:, 0] - self.dataset.y
        return float(np.mean(residuals**2))

    def count_rerouted_rows(self, transformed: Dataset) -> int:
        """Count the training rows that reach a different leaf with their `transformed` values."""
        return int((self.tree.apply(transformed.X) != self.leaf_indices).sum())

    def count_misclassified_rows(self, dataset: Dataset) -> int:
        labels = self.tree.predict(dataset.X).argmax(axis=1)
        return int((labels != dataset.y).sum())

    def count_regrouped_rows(self, other: FittedTree) -> int:
        """Match each leaf to the one of the other tree that shares most rows, and count the other rows.

        The result is the larger of the counts in the two directions, and is 0 for equal partitions.
        """
        # Sparse, because a tree without limits can have one leaf per row.
        overlaps = contingency_matrix(self.leaf_indices, other.leaf_indices, sparse=True)
        matched_count = min(overlaps.max(axis=0).sum(), overlaps.max(axis=1).sum())
        return len(self.dataset) - int(matched_count)


class TransformKind(Enum):
    SCALE = auto()
    LOGARITHM = auto()
    OUTLIER = auto()


@dataclass(frozen=True, eq=False)
class MonotoneTransform:
    """An order-preserving transform of one feature, with the trees fitted before and after it."""

    kind: TransformKind
    feature_index: int
    original: FittedTree
    refitted: FittedTree
    shift: float = 0.0  # added before a logarithm, to make every value positive

    @property
    def original_values(self) -> np.ndarray:
        """(n_samples,)"""
        return self.original.dataset.X[:, self.feature_index].astype(float)

    @property
    def transformed_values(self) -> np.ndarray:
        """(n_samples,)"""
        return self.refitted.dataset.X[:, self.feature_index].astype(float)

    @property
    def max_row_index(self) -> int:
        """The row with the largest value, which becomes the outlier."""
        return int(self.original_values.argmax())

    @property
    def rerouted_count(self) -> int:
        return self.original.count_rerouted_rows(self.refitted.dataset)

    @cached_property
    def regrouped_count(self) -> int:
        return self.original.count_regrouped_rows(self.refitted)


def select_feature_pair(dataset: Dataset, random_state: int) -> Dataset:
    """Keep the two numeric features with the most gain in an unlimited tree, and the rows that have both."""
    candidates = [index for index in range(len(dataset.features)) if _is_continuous(dataset, index)]
    if len(candidates) < 2:
        raise UnsuitableTable("Rotating needs two numeric features, each with three or more values.")
    tree = fit_tree(dataset.training_data, TreeParams(), random_state)
    gains = tree.sum_gain_by_feature(len(dataset.features))
    candidates.sort(key=lambda index: -gains[index])
    indices = sorted(candidates[:2])
    features = tuple(dataset.features[index] for index in indices)
    names = " and ".join(feature.name for feature in features)
    complete_rows = np.flatnonzero(~np.isnan(dataset.X[:, indices]).any(axis=1))
    if len(complete_rows) < MIN_ROW_COUNT:
        raise UnsuitableTable(f"Fewer than {MIN_ROW_COUNT} rows have both {names}.")
    X = dataset.X[complete_rows][:, indices].astype(float)
    if np.abs(X).max() > MAX_MAGNITUDE:
        raise UnsuitableTable(f"The values of {names} are too large to transform. Use larger units.")
    if not np.ptp(X, axis=0).all() or abs(np.corrcoef(X.T)[0, 1]) > 1 - 1e-6:
        raise UnsuitableTable(f"The rows lie on one line in {names}, so there is no cloud to rotate.")
    return dataset.select_rows(complete_rows).with_features(X, features)


def fit_original_tree(dataset: Dataset, tree_params: TreeParams, random_state: int) -> FittedTree:
    """Fit a tree to `select_feature_pair(dataset)`. It has at least one split."""
    fit = FittedTree.from_dataset(select_feature_pair(dataset, random_state), tree_params, random_state)
    if not fit.split_count:
        raise UnsuitableTable("The rows that have both features all have the same target.")
    return fit


def iter_monotone_transforms(
    original: FittedTree, tree_params: TreeParams, random_state: int
) -> Iterator[MonotoneTransform]:
    """Apply each `TransformKind` to the original values of the root's feature, and refit."""
    dataset = original.dataset
    index = int(original.tree.feature[0])
    feature = dataset.features[index]
    values = dataset.X[:, index].astype(float)

    def refit_tree(new_values: np.ndarray, new_feature: Feature) -> FittedTree:
        X = dataset.X.copy()
        X[:, index] = new_values
        features = list(dataset.features)
        features[index] = new_feature
        return FittedTree.from_dataset(dataset.with_features(X, tuple(features)), tree_params, random_state)

    refitted = refit_tree(SCALE_FACTOR * values, Feature(f"{SCALE_FACTOR} × {feature.name}"))
    yield MonotoneTransform(TransformKind.SCALE, index, original, refitted)

    shift = _choose_logarithm_shift(values)
    argument = f"{feature.name} + {format_compact(shift)}" if shift else feature.name
    refitted = refit_tree(np.log(values + shift), Feature(f"ln({argument})"))
    yield MonotoneTransform(TransformKind.LOGARITHM, index, original, refitted, shift)

    with_outlier = values.copy()
    with_outlier[values.argmax()] += OUTLIER_OFFSET * np.ptp(values)
    yield MonotoneTransform(TransformKind.OUTLIER, index, original, refit_tree(with_outlier, feature))


def _is_continuous(dataset: Dataset, feature_index: int) -> bool:
    """Whether the feature is numeric, with at least three distinct values."""
    if dataset.features[feature_index].levels:
        return False
    values = dataset.X[:, feature_index]
    return len(np.unique(values[~np.isnan(values)])) > 2


def _choose_logarithm_shift(values: np.ndarray) -> float:
    """Return 0 for positive `values`, else a two-digit shift that raises their minimum to 5% of the range."""
    if values.min() > 0:
        return 0.0
    min_shift = np.ptp(values) / 20 - values.min()
    unit = 10.0 ** -choose_decimals(min_shift, 2)
    return float(np.ceil(min_shift / unit) * unit)
