"""The example tree of one round, from each row's loss to the root's split."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from explainer.lessons.common.newton.compute import GradientSums, NewtonRound, NewtonScan

MIN_CURVE_CANDIDATES = 8  # a feature with fewer candidate splits has no visible gain curve
LOSS_CURVE_POINT_COUNT = 61  # odd, so that the middle point is w = 0
MAX_LOG_ODDS_CHANGE = 3


class RowLoss(NamedTuple):
    """One row's loss and its approximations if w is added to its margin. Shapes are (n_points,)."""

    margin_changes: np.ndarray
    losses: np.ndarray
    first_order: np.ndarray
    second_order: np.ndarray

    @property
    def current_loss(self) -> float:
        return float(self.losses[len(self.losses) // 2])


@dataclass(frozen=True, eq=False)
class ExampleTree:
    round_: NewtonRound

    @cached_property
    def predictions(self) -> np.ndarray:
        """The (n_samples,) predictions before the round: values, or probabilities of the second class."""
        predictions = self.round_.newton_fit.ensemble.apply_inverse_link(self.round_.margins)
        return predictions[:, 1 if self.round_.data.task.is_classification else 0]

    @cached_property
    def y_true(self) -> np.ndarray:
        """The (n_samples,) targets: values, or 1 for the second class and 0 for any other."""
        data = self.round_.data
        return (data.y == 1).astype(float) if data.task.is_classification else data.y

    @cached_property
    def row_loss(self) -> RowLoss:
        """The loss of the round's example row."""
        round_ = self.round_
        data = round_.data
        row = int(data.plotted_indices[round_.example_row_index])
        gradient = round_.gradients[row]
        max_change = MAX_LOG_ODDS_CHANGE if data.task.is_classification else 2 * abs(gradient) or 1
        changes = np.linspace(-max_change, max_change, LOSS_CURVE_POINT_COUNT)
        margins = np.tile(round_.margins[row], (len(changes), 1))
        margins[:, round_.output_index] += changes
        predictions = round_.newton_fit.ensemble.apply_inverse_link(margins)
        if data.task.is_classification:
            losses = -np.log(predictions[:, int(data.y[row])])
        else:
            losses = (predictions[:, 0] - data.y[row]) ** 2 / 2
        first_order = losses[len(losses) // 2] + gradient * changes
        return RowLoss(changes, losses, first_order, first_order + round_.hessians[row] * changes**2 / 2)

    @cached_property
    def scans(self) -> list[NewtonScan]:
        """The scans of the root, best first."""
        best_scan = self.round_.root_scans[0]
        # Plots take the exponent of gains from the node's impurity. This node has none, so it gets its gain.
        root = replace(best_scan.node, impurity=best_scan.gain)
        return [replace(scan, node=root) for scan in self.round_.root_scans]

    @cached_property
    def example_scan(self) -> NewtonScan:
        """The best scan with a visible gain curve, or else the best of all."""
        curves = (scan for scan in self.scans if has_gain_curve(scan) and scan.gain > 0)
        return next(curves, self.scans[0])

    @cached_property
    def stump_sums(self) -> list[GradientSums]:
        """The sums of the root, and of the left and right child of the best split in `example_scan`."""
        left_mask = self.example_scan.best_left_mask
        sum_gradients = self.round_.sum_gradients
        return [sum_gradients(), sum_gradients(left_mask), sum_gradients(~left_mask)]


def get_tree_sample(round_: NewtonRound) -> tuple[np.ndarray, list[int]]:
    """Return the (n_samples,) mask of the rows, and the features, that the tree was grown on."""
    return round_.newton_fit.get_tree_sample(round_.number - 1, round_.output_index)


def has_gain_curve(scan: NewtonScan) -> bool:
    return len(scan.plotted_candidates) >= MIN_CURVE_CANDIDATES


def select_plotted_feature(round_: NewtonRound) -> int:
    """Return the feature with the highest gain at the root, preferring those with a visible gain curve."""
    return max(round_.root_scans, key=lambda scan: (has_gain_curve(scan), scan.gain)).feature
