"""The weight, impurity and prediction of both children, vectorized over candidate splits.

`impurity_name` is one of the values of `split_search.IMPURITY_NAMES`, and `rows` is a mask or indices.
"""

from typing import NamedTuple

import numpy as np

from explainer.datasets import Dataset
from explainer.formatting.numbers import choose_decimals

_MAX_BLOCK_SIZE = 1_000_000  # candidates × rows in memory at once
_MEDIAN_TOLERANCE = 1e-12  # relative to half of the total weight


class ChildStatistics(NamedTuple):
    """The left or the right child of each candidate split, for one output."""

    weight: np.ndarray  # (n_candidates,)
    impurity: np.ndarray  # (n_candidates,)
    value: np.ndarray  # (n_candidates, prediction_width), like `Tree.value`


class CandidateBins(NamedTuple):
    """Rows binned by ascending thresholds: candidate k sends bins 0 to k left.

    The second-to-last bin is above all thresholds, and the last bin holds the missing values.
    """

    bin_indices: np.ndarray  # (n_rows,)
    missing_left: np.ndarray  # (n_candidates,)

    @property
    def size(self) -> int:
        return len(self.missing_left) + 2

    def compute_left_masks(self, candidate_indices: np.ndarray) -> np.ndarray:
        """Return a (len(candidate_indices), n_rows) array that is true where the row goes left."""
        is_missing = self.bin_indices == self.size - 1
        missing_left = self.missing_left[candidate_indices, None] > 0
        return np.where(is_missing, missing_left, self.bin_indices <= candidate_indices[:, None])


def choose_weight_decimals(weights: np.ndarray) -> int:
    """Return the decimals for displaying sums of `weights`, which is 0 if all are integers."""
    return max(1, choose_decimals(weights.sum())) if (weights % 1).any() else 0


def sum_class_weights(data: Dataset, rows: np.ndarray) -> np.ndarray:
    return np.bincount(data.y[rows].astype(int), data.training_data.weight[rows], data.task.class_count)


def compute_impurity_from_sums(sums: np.ndarray, impurity_name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the weight and the impurity for each row of `sums`, an array from `compute_child_sums`."""
    if impurity_name == "variance":
        weight = sums[:, 0]
        return weight, np.maximum(0, sums[:, 2] / weight - (sums[:, 1] / weight) ** 2)
    if impurity_name == "deviance":
        weight = sums[:, 0]
        return weight, np.maximum(0, sums[:, 2] / weight - _compute_x_log_x(sums[:, 1] / weight))
    weight = sums.sum(axis=1)
    proportions = sums / weight[:, None]
    if impurity_name == "Gini":
        return weight, 1 - (proportions**2).sum(axis=1)
    return weight, -(proportions * np.log2(np.where(proportions > 0, proportions, 1))).sum(axis=1)


def compute_child_sums(
    data: Dataset, rows: np.ndarray, impurity_name: str, bins: CandidateBins
) -> tuple[np.ndarray, np.ndarray]:
    """Return the sufficient statistics of the left and the right children, one row per candidate.

    The columns are class weights, or the weighted sums of 1, y and y ln y for deviance, or of 1, y and y²
    for variance, where y is centered on its mean.
    """
    y = data.y[rows]
    weights = data.training_data.weight[rows]
    if class_count := data.task.class_count:
        cell_indices = bins.bin_indices * class_count + y.astype(int)
        bin_sums = np.bincount(cell_indices, weights, bins.size * class_count).reshape(-1, class_count)
    else:
        if impurity_name == "deviance":
            terms = (1, y, _compute_x_log_x(y))
        else:
            centered_y = y - y.mean()
            terms = (1, centered_y, centered_y**2)
        bin_sums = np.column_stack(
            [np.bincount(bins.bin_indices, weights * term, bins.size) for term in terms]
        )
    sums_below = bin_sums[:-2].cumsum(axis=0)
    sums_above = bin_sums[-2:0:-1].cumsum(axis=0)[::-1]
    missing_sums = bin_sums[-1]
    missing_left = bins.missing_left[:, None] > 0
    return sums_below + missing_left * missing_sums, sums_above + ~missing_left * missing_sums


def compute_child_statistics(
    data: Dataset, rows: np.ndarray, impurity_name: str, bins: CandidateBins
) -> list[ChildStatistics]:
    """Return the statistics of the left children and of the right children."""
    if impurity_name == "absolute error":
        return _compute_median_statistics(data.y[rows], data.training_data.weight[rows], bins)
    children = []
    for sums in compute_child_sums(data, rows, impurity_name, bins):
        weight, impurity = compute_impurity_from_sums(sums, impurity_name)
        target_sums = sums if data.task.is_classification else sums[:, 1:2]
        value = target_sums / weight[:, None]
        if impurity_name == "variance":
            value += data.y[rows].mean()
        children.append(ChildStatistics(weight, impurity, value))
    return children


def compute_node_impurity(data: Dataset, rows: np.ndarray, impurity_name: str) -> float:
    # The node equals the left child of a candidate that sends every row left.
    bins = CandidateBins(np.zeros(len(data.y[rows]), int), np.zeros(1))
    with np.errstate(invalid="ignore"):
        left, _ = compute_child_statistics(data, rows, impurity_name, bins)
    return float(left.impurity[0])


def _compute_median_statistics(
    y: np.ndarray, weights: np.ndarray, bins: CandidateBins
) -> list[ChildStatistics]:
    order = np.argsort(y)
    y = y[order]
    weights = weights[order]
    bins = bins._replace(bin_indices=bins.bin_indices[order])
    candidate_count = len(bins.missing_left)
    block_count = 1 + candidate_count * len(y) // _MAX_BLOCK_SIZE
    blocks = []
    for candidate_indices in np.array_split(np.arange(candidate_count), block_count):
        left_masks = bins.compute_left_masks(candidate_indices)
        child_weights = np.array([left_masks, ~left_masks]) * weights  # (2, block size, n_rows)
        cumulative_weights = child_weights.cumsum(axis=2)
        total_weights = cumulative_weights[..., -1]
        half_weights = total_weights[..., None] / 2
        # As in the kernel, the median is the midpoint of two targets if each side has half of the weight.
        lower_medians, upper_medians = (
            y[(cumulative_weights > half_weights * (1 + tolerance)).argmax(axis=2)]
            for tolerance in (-_MEDIAN_TOLERANCE, _MEDIAN_TOLERANCE)
        )
        medians = (lower_medians + upper_medians) / 2
        error_sums = (child_weights * np.abs(y - medians[..., None])).sum(axis=2)
        blocks.append(np.stack([total_weights, error_sums / total_weights, medians], axis=1))
    return [
        ChildStatistics(weight, impurity, median[:, None])
        for weight, impurity, median in np.concatenate(blocks, axis=2)
    ]


def _compute_x_log_x(x: np.ndarray) -> np.ndarray:
    """Return x ln x, with 0 ln 0 = 0."""
    return x * np.log(np.where(x > 0, x, 1))
