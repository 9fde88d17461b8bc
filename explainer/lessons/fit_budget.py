"""Limits on the size of the dataset that a lesson fits."""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass

from explainer.datasets import Dataset
from explainer.errors import UnsuitableTable
from explainer.io.limits import MAX_ROW_COUNT
from explainer.text import format_count

SAMPLE_SIZE_STEP = 100
ROUND_OVERHEAD_LEVELS = 2  # residuals and predictions cost about as much as this many levels of a tree
FEATURES_PER_COST_UNIT = 16  # up to this many features, the cost per row dominates the cost per feature


@dataclass(frozen=True, kw_only=True)
class FitBudget:
    """A lesson samples a dataset that has too many rows, and declines one that is still too large."""

    max_row_count: int = MAX_ROW_COUNT
    # Nodes store a value per class, so `max_row_count` shrinks in proportion above this many classes.
    max_class_count_at_full_size: int = 8
    # The limit on rows × features × trees per boosting round, after sampling.
    max_boosted_cell_count: int | None = None

    def choose_row_count(self, dataset: Dataset, estimate_budget_fraction: Callable[[int], float]) -> int:
        """Return the largest sample size whose fraction of the budget is at most 1.

        `estimate_budget_fraction` gives the cost of a lesson's settings, and must not decrease with rows.
        """
        max_row_count = self.max_row_count
        if max_row_count < MAX_ROW_COUNT:
            class_factor = max(1, dataset.task.class_count / self.max_class_count_at_full_size)
            max_row_count = round(max_row_count / class_factor)
        row_count = min(len(dataset), max_row_count)
        if estimate_budget_fraction(row_count) <= 1:
            return row_count
        sample_sizes = range(SAMPLE_SIZE_STEP, row_count, SAMPLE_SIZE_STEP)
        return SAMPLE_SIZE_STEP * max(1, bisect_right(sample_sizes, 1.0, key=estimate_budget_fraction))

    def check_boosting_cost(self, dataset: Dataset) -> None:
        tree_count = dataset.task.trees_per_round
        if self.max_boosted_cell_count is None or dataset.X.size * tree_count <= self.max_boosted_cell_count:
            return
        size = f"{format_count(len(dataset), 'row')} by {format_count(len(dataset.features), 'column')}"
        if tree_count > 1:
            raise UnsuitableTable(
                f"Boosting {size} for each of {tree_count} classes would take too long, since this lesson "
                "fits many models. Leave out some columns, or merge some classes."
            )
        raise UnsuitableTable(
            f"Boosting {size} would take too long, since this lesson fits many models. "
            "Leave out some columns."
        )


def estimate_boosting_cost_per_row(dataset: Dataset, n_estimators: int, max_depth: int) -> float:
    """Return the number of passes over a row, at one pass for each level of each tree."""
    feature_factor = max(1, len(dataset.features) / FEATURES_PER_COST_UNIT)
    return n_estimators * dataset.task.trees_per_round * (max_depth + ROUND_OVERHEAD_LEVELS) * feature_factor
