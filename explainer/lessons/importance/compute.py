"""The impurity importance and the permutation importance of a random forest's columns."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from explainer.analysis.predictions import get_scalar_predictions
from explainer.datasets import Dataset
from explainer.datasets.train_test_split import Holdout, compute_score
from explainer.errors import UnsuitableTable
from explainer.training.decision_tree import copy_tree
from explainer.training.forest_batches import ForestBatches
from explainer.training.permutation_importance import (
    compute_importances_by_tree,
    compute_permuted_predictions,
    draw_permutations,
)
from explainer.training.tree_params import TreeParams
from explainer.trees import Tree

MAX_COLUMN_COUNT = 8
TABLE_ROW_COUNT = 14
CORRELATION_THRESHOLD = 0.5  # above this absolute correlation, two columns are also permuted together


class CorrelatedPair(NamedTuple):
    first_column: int
    second_column: int
    correlation: float

    @property
    def columns(self) -> list[int]:
        return [self.first_column, self.second_column]


@dataclass(frozen=True, eq=False, kw_only=True)
class ForestImportances:
    """Both measures for the displayed columns, which are ordered by descending impurity importance.

    A column is one feature, or several if it is one-hot encoded. A group is a set of columns that are
    permuted together: group `i` is column `i`, and `pair`, if any, is one more group after them.
    """

    train: Dataset
    test: Dataset
    first_tree: Tree
    samples_features: bool  # whether each split considers a random subset of the features
    column_names: list[str]
    column_features: list[list[int]]  # the feature indices of each column
    omitted_column_count: int
    pair: CorrelatedPair | None
    tree_importances: np.ndarray  # (n_trees, n_features): each row sums to 1, or is 0
    permutations: np.ndarray  # (n_repeats, n_test_rows)
    predictions: np.ndarray  # (n_test_rows, n_outputs)
    permuted_predictions: np.ndarray  # (n_groups, n_repeats, n_test_rows, n_outputs)

    @property
    def tree_count(self) -> int:
        return len(self.tree_importances)

    @property
    def column_count(self) -> int:
        return len(self.column_names)

    @property
    def group_count(self) -> int:
        return len(self.permuted_predictions)

    @property
    def repeat_count(self) -> int:
        return len(self.permutations)

    def get_group_columns(self, group: int) -> list[int]:
        return self.pair.columns if self.pair and group == self.column_count else [group]

    def decode_column(self, column: int) -> np.ndarray:
        """Return (n_train_rows,) values, with one number per category whatever the encoding."""
        features = self.column_features[column]
        return self.train.X[:, features] @ np.arange(1, len(features) + 1)

    @cached_property
    def cardinalities(self) -> list[int]:
        """The number of distinct non-missing training values of each column."""
        columns = map(self.decode_column, range(self.column_count))
        return [len(np.unique(values[~np.isnan(values)])) for values in columns]

    def compute_split_importances(self, nodes: np.ndarray) -> np.ndarray:
        """Return (n_columns,): the fraction of the first tree's gain that comes from the splits `nodes`."""
        tree = self.first_tree
        gains = tree.gain * tree.weight
        nodes_by_column = [nodes[np.isin(tree.feature[nodes], features)] for features in self.column_features]
        column_gains = [gains[column_nodes].sum() for column_nodes in nodes_by_column]
        return np.array(column_gains) / gains[tree.split_nodes].sum()

    def count_trees_with_splits(self, tree_count: int) -> int:
        """Count the trees among the first `tree_count` that have importances to average."""
        return int(self.tree_importances[:tree_count].any(axis=1).sum())

    def average_by_feature(self, tree_count: int) -> np.ndarray:
        """Return (n_features,): the impurity importances of the first `tree_count` trees."""
        return self.tree_importances[:tree_count].sum(axis=0) / self.count_trees_with_splits(tree_count)

    def average_by_column(self, tree_count: int) -> np.ndarray:
        """Return (n_columns,): `average_by_feature`, summed over the features of each column."""
        importances = self.average_by_feature(tree_count)
        return np.array([importances[features].sum() for features in self.column_features])

    @cached_property
    def impurity_importances(self) -> np.ndarray:
        """(n_columns,), for the whole forest."""
        return self.average_by_column(self.tree_count)

    @property
    def top_one_hot_column(self) -> int | None:
        columns = [column for column, features in enumerate(self.column_features) if len(features) > 1]
        return max(columns, key=self.impurity_importances.item, default=None)

    @cached_property
    def baseline_score(self) -> float:
        return compute_score(self.test, self.predictions)

    @cached_property
    def permuted_scores(self) -> np.ndarray:
        """(n_groups, n_repeats)"""
        scores = [
            [compute_score(self.test, predictions) for predictions in repeats]
            for repeats in self.permuted_predictions
        ]
        return np.array(scores)

    @cached_property
    def losses(self) -> np.ndarray:
        """(n_groups, n_repeats): how much worse than `baseline_score` each permuted score is."""
        return (self.baseline_score - self.permuted_scores) * self.test.task.score_sign

    @cached_property
    def mean_losses(self) -> np.ndarray:
        """(n_groups,): the permutation importances."""
        return self.losses.mean(axis=1)

    def is_significant(self, group: int) -> bool:
        """Return whether the mean loss is more than two standard deviations above zero."""
        return bool(self.losses[group].mean() > 2 * self.losses[group].std())

    @property
    def pair_excess_sign(self) -> int:
        """The sign of the pair's loss less its columns' losses, or 0 if within one standard deviation."""
        if self.pair is None:
            return 0
        excess = self.losses[-1] - self.losses[self.pair.columns].sum(axis=0)
        return int(np.sign(excess.mean())) if abs(excess.mean()) > excess.std() else 0

    @property
    def is_pair_redundant(self) -> bool:
        """Whether each column of the pair substitutes for the other when only one is permuted."""
        return self.pair_excess_sign > 0 and self.is_significant(-1)

    @property
    def top_permutation_column(self) -> int:
        return int(self.mean_losses[: self.column_count].argmax())

    @property
    def overrated_column(self) -> int | None:
        """The top column by impurity whose fraction of all losses is at most a third of its importance."""
        if self.is_pair_redundant:  # a small loss then does not show that a column is useless
            return None
        importances = self.impurity_importances
        losses = self.mean_losses[: self.column_count].clip(0)
        columns = np.flatnonzero((importances > 0.1) & (losses <= losses.sum() * importances / 3))
        return int(columns[importances[columns].argmax()]) if len(columns) else None

    @property
    def conclusion_column(self) -> int:
        column = self.overrated_column
        return self.top_permutation_column if column is None else column

    def get_table_predictions(self, group: int | None = None, repeat: int = 0) -> np.ndarray:
        """Return a value for each of the first TABLE_ROW_COUNT test rows, with `group` permuted if given."""
        predictions = self.predictions if group is None else self.permuted_predictions[group, repeat]
        return get_scalar_predictions(self.test, predictions)[:TABLE_ROW_COUNT]


def compute_forest_importances(
    holdout: Holdout, *, n_estimators: int, n_repeats: int, min_samples_leaf: int, random_state: int
) -> ForestImportances:
    train = holdout.train
    test = _limit_test_rows(holdout.test)
    features_by_name: dict[str, list[int]] = {}
    for index, feature in enumerate(train.features):
        features_by_name.setdefault(feature.column, []).append(index)
    if len(features_by_name) < 2:
        raise UnsuitableTable("Ranking columns needs at least two besides the target.")
    names = list(features_by_name)
    features = list(features_by_name.values())

    tree_params = TreeParams(min_samples_leaf=min_samples_leaf, max_features=train.task.default_max_features)
    batches = ForestBatches(train.training_data, tree_params, n_estimators, random_state)
    first_tree, tree_importances = _compute_tree_importances(batches, len(train.features))
    if not tree_importances[0].any():
        raise UnsuitableTable(
            "The first tree found no useful split, so no column earns credit. "
            "Lower min_samples_leaf, or use more rows."
        )

    pair = _find_correlated_pair(train, features)
    columns = _select_columns(tree_importances.sum(axis=0), features, pair)
    groups = [features[column] for column in columns]
    if pair:
        groups.append(features[pair.first_column] + features[pair.second_column])
        pair = CorrelatedPair(
            columns.index(pair.first_column), columns.index(pair.second_column), pair.correlation
        )
    permutations = draw_permutations(len(test), n_repeats, random_state)
    ensembles = (batch.ensemble for batch in batches)
    predictions, permuted_predictions = compute_permuted_predictions(ensembles, test.X, groups, permutations)
    return ForestImportances(
        train=train,
        test=test,
        first_tree=first_tree,
        samples_features=tree_params.max_features is not None,
        column_names=[names[column] for column in columns],
        column_features=groups[: len(columns)],
        omitted_column_count=len(names) - len(columns),
        pair=pair,
        tree_importances=tree_importances,
        permutations=permutations,
        predictions=predictions,
        permuted_predictions=permuted_predictions,
    )


def _limit_test_rows(test: Dataset) -> Dataset:
    """Return only the plotted rows, unless their target is constant and so cannot be scored."""
    if len(test.plotted_indices) < len(test) and np.ptp(test.y[test.plotted_indices]):
        return test.select_rows(test.plotted_indices)
    return test


def _compute_tree_importances(batches: ForestBatches, feature_count: int) -> tuple[Tree, np.ndarray]:
    """Return the first tree, and an (n_estimators, feature_count) array of every tree's importances."""
    importances: list[np.ndarray] = []
    for batch in batches:
        if not importances:
            first_tree = copy_tree(batch.ensemble.trees[0])
        importances.append(compute_importances_by_tree(batch.ensemble.trees, feature_count))
    return first_tree, np.concatenate(importances)


def _find_correlated_pair(data: Dataset, column_features: list[list[int]]) -> CorrelatedPair | None:
    """Return the two most correlated numeric columns, if they exceed CORRELATION_THRESHOLD."""
    first_features = [features[0] for features in column_features]
    columns = [column for column, feature in enumerate(first_features) if not data.features[feature].levels]
    X = data.X[data.plotted_indices][:, [first_features[column] for column in columns]]
    correlations = np.triu(pd.DataFrame(X).corr().fillna(0).to_numpy(), 1)
    if np.abs(correlations).max(initial=0) <= CORRELATION_THRESHOLD:
        return None
    first, second = np.unravel_index(np.abs(correlations).argmax(), correlations.shape)
    return CorrelatedPair(columns[first], columns[second], float(correlations[first, second]))


def _select_columns(
    feature_importances: np.ndarray, column_features: list[list[int]], pair: CorrelatedPair | None
) -> list[int]:
    """Return at most MAX_COLUMN_COUNT columns, including those of `pair`, by descending importance."""
    importances = [feature_importances[features].sum() for features in column_features]
    ranking = sorted(range(len(importances)), key=lambda column: -importances[column])
    required = pair.columns if pair else []
    selected = list(dict.fromkeys([*required, *ranking]))[:MAX_COLUMN_COUNT]
    return [column for column in ranking if column in selected]
