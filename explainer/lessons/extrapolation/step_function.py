"""A regression forest of one feature, reduced to its prediction on each interval."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from explainer.trees import Tree


def get_thresholds(tree: Tree) -> np.ndarray:
    """The thresholds of a tree of one feature, ascending."""
    return np.sort(tree.threshold[tree.feature >= 0])


@dataclass(frozen=True, eq=False)
class StepFunction:
    """`values[i]` is the prediction for `thresholds[i - 1] < x <= thresholds[i]`."""

    thresholds: np.ndarray  # distinct and ascending
    values: np.ndarray
    tree_count: int
    split_count: int

    @classmethod
    def from_tree_batches(cls, batches: Iterable[Sequence[Tree]]) -> StepFunction:
        """The mean of trees fitted without missing values. No batch is kept."""
        thresholds, totals = np.empty(0), np.zeros(1)
        tree_count = split_count = 0
        for trees in batches:
            tree_thresholds = [get_thresholds(tree) for tree in trees]
            merged = np.unique(np.concatenate([thresholds, *tree_thresholds]))
            totals = _refine_intervals(thresholds, totals, merged)
            for tree, splits in zip(trees, tree_thresholds, strict=True):
                # Leaves in preorder are in ascending order of x.
                totals += _refine_intervals(splits, tree.value[tree.leaves, 0], merged)
                split_count += len(splits)
            tree_count += len(trees)
            thresholds = merged
        return cls(thresholds, totals / tree_count, tree_count, split_count)

    def predict(self, x: np.ndarray) -> np.ndarray:
        """`x` is compared in float32, as a tree compares it."""
        return self.values[np.searchsorted(self.thresholds, x.astype(np.float32))]


def _refine_intervals(thresholds: np.ndarray, values: np.ndarray, superset: np.ndarray) -> np.ndarray:
    """`values`, given for the intervals of `thresholds`, repeated for the intervals of `superset`."""
    ends = np.searchsorted(superset, thresholds)
    return np.repeat(values, np.diff(ends, prepend=-1, append=len(superset)))
