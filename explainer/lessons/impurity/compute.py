"""A small sample of two classes, and the splits of it that C4.5 and CART consider."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from explainer.analysis.split_search import (
    IMPURITY_NAMES,
    TIE_TOLERANCE,
    FeatureScan,
    NodeSamples,
    compute_impurity_from_sums,
)
from explainer.datasets import Dataset, Feature
from explainer.errors import UnsuitableTable
from explainer.formatting.split_conditions import get_row_category
from explainer.training.training_data import TrainingData
from explainer.training.tree_params import TreeParams

MAX_COLUMN_COUNT = 8  # besides the ID
MIN_ROWS_PER_CLASS = 3


@dataclass(frozen=True, eq=False)
class BalancedSample:
    """Equally many rows of the two most frequent classes, sorted by class."""

    full_dataset: Dataset
    # The sampled rows, with targets 0 and 1. The last feature is the ID: the row number in `full_dataset`.
    dataset: Dataset
    row_indices: np.ndarray  # (n_rows,): into `full_dataset`
    class_indices: np.ndarray  # (2,): into `full_dataset.class_names`

    def __len__(self) -> int:
        return len(self.row_indices)

    @property
    def rows_per_class(self) -> int:
        return len(self) // 2

    @property
    def y(self) -> np.ndarray:
        return self.dataset.y.astype(int)

    @property
    def row_numbers(self) -> np.ndarray:
        return self.row_indices + 1

    @property
    def id_column(self) -> str:
        return self.dataset.features[-1].column

    def select_mix(self, positive_count: int) -> np.ndarray:
        """Return an (n_rows,) mask of `rows_per_class` rows, of which `positive_count` have y = 1."""
        indices = np.arange(len(self))
        return (indices >= positive_count) & (indices < self.rows_per_class + positive_count)

    def create_node(self, criterion: str, positive_count: int | None = None) -> NodeSamples:
        """Return the node of `select_mix(positive_count)`, or of all rows if `positive_count` is None."""
        row_mask = np.ones(len(self), bool) if positive_count is None else self.select_mix(positive_count)
        impurity = _compute_impurity(np.bincount(self.y[row_mask]), IMPURITY_NAMES[criterion])
        return NodeSamples(self.dataset, TreeParams(criterion), row_mask, impurity)

    def compute_variance(self, positive_count: int) -> float:
        return float(self.y[self.select_mix(positive_count)].var())

    def list_categories(self, column: str) -> list[str]:
        """Return each row's category in `column`, which may be one-hot encoded."""
        return [get_row_category(self.full_dataset, column, row) for row in self.row_indices]


@dataclass(frozen=True, eq=False)
class MultiwaySplit:
    """A split of the sample into two or more branches, by one column. Entropies are in bits."""

    column: str
    branch_indices: np.ndarray  # (n_rows,)
    y: np.ndarray  # (n_rows,): 0 or 1
    values: np.ndarray  # (n_rows,): numbers if there is a `threshold`, else categories
    threshold: float | None = None

    @cached_property
    def branch_sizes(self) -> np.ndarray:
        return np.bincount(self.branch_indices)

    @property
    def branch_count(self) -> int:
        return len(self.branch_sizes)

    @cached_property
    def branch_categories(self) -> list[list[str]]:
        return [
            sorted(set(map(str, self.values[self.branch_indices == branch])))
            for branch in range(self.branch_count)
        ]

    @cached_property
    def branch_entropies(self) -> np.ndarray:
        positive_counts = np.bincount(self.branch_indices, self.y)
        class_counts = np.column_stack([self.branch_sizes - positive_counts, positive_counts])
        return compute_impurity_from_sums(class_counts, "entropy")[1]

    @property
    def pure_branch_count(self) -> int:
        return int((self.branch_entropies < TIE_TOLERANCE).sum())

    @property
    def parent_entropy(self) -> float:
        return _compute_impurity(np.bincount(self.y), "entropy")

    @property
    def gain(self) -> float:
        child_entropy = float(self.branch_sizes @ self.branch_entropies) / len(self.y)
        return max(0.0, self.parent_entropy - child_entropy)

    @property
    def split_information(self) -> float:
        return _compute_impurity(self.branch_sizes, "entropy")

    @property
    def gain_ratio(self) -> float:
        return self.gain / self.split_information


@dataclass(frozen=True, eq=False)
class SplitComparison:
    """The splits of one sample by C4.5, which makes a branch per category, and by CART, which makes two."""

    feature_splits: tuple[MultiwaySplit, ...]  # C4.5's, for the best columns, by decreasing gain
    id_split: MultiwaySplit  # C4.5's, with a branch per row
    binary_split_by_column: Mapping[str, MultiwaySplit]  # CART's, for every column

    @property
    def c45_splits(self) -> list[MultiwaySplit]:
        return [*self.feature_splits, self.id_split]

    @property
    def cart_splits(self) -> list[MultiwaySplit]:
        """CART's splits on the columns of `c45_splits`."""
        return [self.binary_split_by_column[split.column] for split in self.c45_splits]

    @property
    def example_splits(self) -> list[MultiwaySplit]:
        """The best feature split with two branches, and the one with the most branches, where they exist."""
        examples = [split for split in self.feature_splits if split.branch_count == 2][:1]
        widest_split = max(self.feature_splits, key=lambda split: split.branch_count)
        if widest_split.branch_count > 2:
            examples.append(widest_split)
        return examples

    @property
    def mean_gain(self) -> float:
        return float(np.mean([split.gain for split in self.c45_splits]))

    @property
    def eligible_splits(self) -> list[MultiwaySplit]:
        """C4.5 ranks by gain ratio only the splits with at least the mean gain."""
        min_gain = self.mean_gain - TIE_TOLERANCE
        return [split for split in self.c45_splits if split.gain >= min_gain]

    @property
    def best_c45_splits(self) -> list[MultiwaySplit]:
        return _select_best_splits(self.eligible_splits, lambda split: split.gain_ratio)

    @property
    def best_cart_splits(self) -> list[MultiwaySplit]:
        return _select_best_splits(self.cart_splits, lambda split: split.gain)

    @property
    def best_binary_split(self) -> MultiwaySplit:
        """The first split with the highest gain, among all columns."""
        return _select_best_splits(list(self.binary_split_by_column.values()), lambda split: split.gain)[0]


def compute_impurity_curve(measure: str, proportions: np.ndarray) -> np.ndarray:
    """Return "Gini", "entropy" or "variance" at each of the (n,) `proportions` of rows with y = 1."""
    if measure == "variance":
        # The sums are the count, the sum of y and the sum of y². For y in {0, 1}, y² equals y.
        sums = [np.ones_like(proportions), proportions, proportions]
    else:
        sums = [1 - proportions, proportions]
    return compute_impurity_from_sums(np.column_stack(sums), measure)[1]


def draw_balanced_sample(dataset: Dataset, rows_per_class: int, rng: np.random.Generator) -> BalancedSample:
    """Sample up to `rows_per_class` rows per class, and drop features that are constant or missing there."""
    if dataset.task.is_regression:
        raise UnsuitableTable(f"“{dataset.target_name}” is a number, and a mix needs classes.")
    class_counts = np.bincount(dataset.y.astype(int))
    class_indices = np.sort(np.argsort(-class_counts, kind="stable")[:2])
    rows_per_class = min(rows_per_class, int(class_counts[class_indices].min()))
    if rows_per_class < MIN_ROWS_PER_CLASS:
        raise UnsuitableTable(f"A mix needs two classes with at least {MIN_ROWS_PER_CLASS} rows each.")
    row_indices = np.concatenate(
        [_draw_class_rows(dataset, int(class_index), rows_per_class, rng) for class_index in class_indices]
    )

    X = dataset.X[row_indices]
    is_complete = ~np.isnan(X).any(axis=0)
    usable_features = np.flatnonzero(is_complete & (X[0] != X).any(axis=0)).tolist()
    if not usable_features:
        raise UnsuitableTable("Every column is constant, or has gaps, in the rows drawn.")
    class_names = tuple(dataset.class_names[class_index] for class_index in class_indices)
    y = np.repeat([0.0, 1.0], rows_per_class)
    training_data = TrainingData(dataset.training_data.indexed_features, y, np.array(class_names))
    sampled_dataset = replace(dataset, training_data=training_data, class_names=class_names).with_features(
        np.column_stack([X[:, usable_features], row_indices + 1]),
        (*(dataset.features[index] for index in usable_features), Feature(_choose_id_column(dataset))),
    )
    return BalancedSample(dataset, sampled_dataset, row_indices, class_indices)


def compare_splits(sample: BalancedSample) -> SplitComparison:
    binary_splits: dict[str, MultiwaySplit] = {}
    for scan in sample.create_node("entropy").scan_features():
        column = sample.dataset.features[scan.feature].column
        if column not in binary_splits:
            binary_splits[column] = _split_at_best_threshold(sample, scan)

    feature_splits = []
    for column, split in binary_splits.items():
        if split.threshold is None:
            feature_splits.append(_split_by_value(sample, column, split.values))
        elif column != sample.id_column:
            feature_splits.append(split)  # C4.5 also splits a numeric column in two
    feature_splits.sort(key=lambda split: -round(split.gain, 9))
    id_split = _split_by_value(sample, sample.id_column, sample.row_numbers)
    return SplitComparison(tuple(feature_splits[:MAX_COLUMN_COUNT]), id_split, binary_splits)


def _compute_impurity(counts: np.ndarray, measure: str) -> float:
    return float(compute_impurity_from_sums(counts[None], measure)[1][0])


def _select_best_splits(
    splits: Sequence[MultiwaySplit], get_score: Callable[[MultiwaySplit], float]
) -> list[MultiwaySplit]:
    best_score = max(map(get_score, splits))
    return [split for split in splits if get_score(split) >= best_score - TIE_TOLERANCE]


def _draw_class_rows(
    dataset: Dataset, class_index: int, row_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Sample among the rows with the fewest missing values, which this lesson does not handle."""
    rows = np.flatnonzero(dataset.y == class_index)
    missing_counts = np.isnan(dataset.X[rows]).sum(axis=1)
    candidates = rows[missing_counts <= np.sort(missing_counts)[row_count - 1]]
    return np.sort(rng.choice(candidates, row_count, replace=False))


def _choose_id_column(dataset: Dataset) -> str:
    existing_columns = {dataset.target_name, *(feature.column for feature in dataset.features)}
    column = "row number"
    while column in existing_columns:
        column += " (ID)"
    return column


def _split_at_best_threshold(sample: BalancedSample, scan: FeatureScan) -> MultiwaySplit:
    feature = sample.dataset.features[scan.feature]
    threshold = scan.best_candidate["threshold"]
    branch_indices = (scan.values > threshold).astype(int)
    if feature.levels:
        categories = np.array(sample.list_categories(feature.column))
        return MultiwaySplit(feature.column, branch_indices, sample.y, categories)
    return MultiwaySplit(feature.column, branch_indices, sample.y, scan.values, threshold)


def _split_by_value(sample: BalancedSample, column: str, values: np.ndarray) -> MultiwaySplit:
    _, branch_indices = np.unique(values, return_inverse=True)
    return MultiwaySplit(column, branch_indices, sample.y, values)
