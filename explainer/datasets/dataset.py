"""A table encoded for the kernel, with the names that captions need."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from explainer._kernel.tree_training import FeatureIndex
from explainer.datasets.task import Task
from explainer.errors import UnsuitableTable
from explainer.io.limits import MAX_CELL_COUNT
from explainer.training.training_data import TrainingData, index_feature_matrix

MAX_PLOTTED_ROWS = 1_000
MIN_SAMPLED_ROWS_PER_CLASS = 10


@dataclass(frozen=True)
class Feature:
    """A numeric column, a categorical one (values index `levels`), or the one-hot column of one `level`."""

    column: str
    level: str | None = None
    unit: str = ""
    levels: tuple[str, ...] = ()  # all categories of `column`
    is_ordered: bool = False  # splits are thresholds on the index into `levels`

    @property
    def is_category(self) -> bool:
        return bool(self.levels) and self.level is None

    @property
    def is_nominal(self) -> bool:
        """Whether a split selects any subset of `levels`."""
        return self.is_category and not self.is_ordered

    @property
    def name(self) -> str:
        return self.column if self.level is None else f"{self.column} = {self.level}"

    @property
    def title(self) -> str:
        return f"{self.name} ({self.unit})" if self.unit else self.name


@dataclass(frozen=True, eq=False)
class Dataset:
    training_data: TrainingData
    features: tuple[Feature, ...]
    target_name: str
    class_names: tuple[str, ...] = ()  # empty for regression
    row_noun: str = "row"
    source: str = "your table"
    source_indices: np.ndarray | None = None  # for a subset, each row's index in the full dataset
    notes: tuple[str, ...] = ()  # messages about merged categories and excluded rows or columns

    @property
    def X(self) -> np.ndarray:
        """(n_samples, n_features) float32, with NaN for missing values."""
        return self.training_data.indexed_features.X

    @property
    def y(self) -> np.ndarray:
        """(n_samples,) float64 target values, or indices into `class_names`."""
        return self.training_data.y

    @cached_property
    def task(self) -> Task:
        return Task(len(self.class_names))

    def __len__(self) -> int:
        return len(self.y)

    def select_rows(self, row_indices: np.ndarray) -> Dataset:
        source_indices = row_indices if self.source_indices is None else self.source_indices[row_indices]
        return replace(
            self, training_data=self.training_data.select_rows(row_indices), source_indices=source_indices
        )

    def sample_rows(self, max_row_count: int) -> Dataset:
        """Return `max_row_count` random rows, plus those needed for `MIN_SAMPLED_ROWS_PER_CLASS`."""
        if len(self) <= max_row_count:
            return self
        permutation = np.random.default_rng(0).permutation(len(self))
        indices_by_class = [
            permutation[self.y[permutation] == class_index][:MIN_SAMPLED_ROWS_PER_CLASS]
            for class_index in range(self.task.class_count)
        ]
        row_indices = np.unique(np.concatenate([permutation[:max_row_count], *indices_by_class]))
        source = f"{len(row_indices):,} sampled of the {len(self):,} rows of {self.source}"
        return replace(self.select_rows(row_indices), source=source)

    def with_features(self, X: Any, features: Sequence[Feature]) -> Dataset:
        training_data = replace(self.training_data, indexed_features=index_features(X, features))
        return replace(self, training_data=training_data, features=tuple(features))

    @cached_property
    def one_hot(self) -> Dataset:
        """A copy in which each nominal feature is replaced by one indicator column per category."""
        if not self.training_data.indexed_features.categorical_features:
            return self
        column_count = sum(len(feature.levels) if feature.is_nominal else 1 for feature in self.features)
        cell_count = column_count * len(self)
        if cell_count > MAX_CELL_COUNT:
            raise UnsuitableTable(
                f"As one-hot columns this table has {cell_count:,} cells, "
                f"and the limit is {MAX_CELL_COUNT:,}."
            )
        encoded = [
            pair
            for feature, values in zip(self.features, self.X.T, strict=True)
            for pair in _encode_one_hot(feature, values)
        ]
        features, columns = zip(*encoded, strict=True)
        return self.with_features(np.array(columns).T, features)

    @cached_property
    def plotted_indices(self) -> np.ndarray:
        """All row indices, or a deterministic sample of `MAX_PLOTTED_ROWS`, in ascending order."""
        if len(self) <= MAX_PLOTTED_ROWS:
            return np.arange(len(self))
        return np.sort(np.random.default_rng(0).choice(len(self), MAX_PLOTTED_ROWS, replace=False))

    @property
    def attribution(self) -> str:
        plotted_count = len(self.plotted_indices)
        if plotted_count == len(self):
            return self.source
        return f"{self.source}, {plotted_count:,} of {len(self):,} rows drawn"


def select_single_feature(data: Dataset, feature_index: int) -> Dataset:
    return data.with_features(data.X[:, [feature_index]], [data.features[feature_index]])


def index_features(X: Any, features: Sequence[Feature]) -> FeatureIndex:
    nominal_indices = [index for index, feature in enumerate(features) if feature.is_nominal]
    return index_feature_matrix(X, nominal_indices)


def _encode_one_hot(feature: Feature, values: np.ndarray) -> list[tuple[Feature, np.ndarray]]:
    if not feature.is_nominal:
        return [(feature, values)]
    # The indicators of two levels are complementary, and would tie at every node.
    first_code = 1 if len(feature.levels) == 2 else 0
    return [
        (replace(feature, level=level), np.where(np.isnan(values), values, values == code))
        for code, level in enumerate(feature.levels[first_code:], first_code)
    ]
