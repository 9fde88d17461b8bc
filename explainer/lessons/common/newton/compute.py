"""One round of Newton boosting: each row's gradient g and hessian h, and their sums G and H."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from explainer.analysis.split_search import FeatureScan, NodeSamples
from explainer.datasets import Dataset
from explainer.errors import UnsuitableTable
from explainer.formatting.formulas import FormulaTemplate
from explainer.lessons.common.newton.evaluation import DEFAULT_PARAMS
from explainer.lessons.common.newton.formulas import build_gain_formula
from explainer.training.newton_boosting import NewtonFit, fit_newton
from explainer.training.newton_params import NewtonParams
from explainer.training.tree_params import TreeParams
from explainer.trees import Tree

# Round 1 would be a poor example: every row has the same prediction, and so the same hessian.
EXAMPLE_ROUND = 4
# The quantile of |g| at which the example row lies: a large error, but no outlier.
EXAMPLE_ROW_QUANTILE = 0.85


class GradientSums(NamedTuple):
    G: float
    H: float

    def compute_weight(self, reg_lambda: float) -> float:
        return -self.G / (self.H + reg_lambda)

    def compute_structure_score(self, reg_lambda: float) -> float:
        return self.G**2 / (self.H + reg_lambda)


@dataclass(frozen=True, eq=False)
class NewtonRound:
    """One tree of a round. With more than two classes, it is the tree of the second class."""

    data: Dataset
    newton_fit: NewtonFit
    number: int  # starts at 1

    @classmethod
    def fit(cls, data: Dataset, number: int, random_state: int) -> NewtonRound:
        """Fit `number` rounds with DEFAULT_PARAMS, and return the last."""
        params = DEFAULT_PARAMS._replace(n_estimators=number)
        round_ = cls(data, fit_newton(data.training_data, params, random_state), number)
        if not round_.has_splits:
            raise UnsuitableTable(f"In round {number} XGBoost's defaults find no cut worth making.")
        return round_

    def replace_params(self, **params: Any) -> NewtonRound:
        """Return a round with the same gradients, whose tree is grown with `params`."""
        return replace(self, newton_fit=self.newton_fit.replace_params(**params))

    @property
    def params(self) -> NewtonParams:
        return self.newton_fit.params

    @property
    def output_index(self) -> int:
        return 1 if self.data.task.is_multiclass else 0

    @cached_property
    def tree(self) -> Tree:
        """Each node's `weight` is its H, and its `value` is its leaf weight −G / (H + λ)."""
        return self.newton_fit.refit_round(self.number - 1)[self.output_index]

    @property
    def has_splits(self) -> bool:
        return len(self.tree.split_nodes) > 0

    @cached_property
    def gains(self) -> np.ndarray:
        """The (n_nodes,) gains, as XGBoost reports them."""
        return self.tree.gain * self.tree.weight

    @cached_property
    def leaf_indices(self) -> np.ndarray:
        """The (n_samples,) leaf of each row."""
        return self.tree.apply(self.data.X)

    @cached_property
    def margins(self) -> np.ndarray:
        """The (n_samples, n_outputs) margins before this round."""
        return self.newton_fit.compute_margin_before(self.number - 1).T.astype(float)

    @cached_property
    def _derivatives(self) -> tuple[np.ndarray, np.ndarray]:
        return self.newton_fit.compute_gradients(self.number - 1)

    @property
    def gradients(self) -> np.ndarray:
        """Shape (n_samples,)."""
        return self._derivatives[0][:, self.output_index]

    @property
    def hessians(self) -> np.ndarray:
        """Shape (n_samples,)."""
        return self._derivatives[1][:, self.output_index]

    @cached_property
    def example_row_index(self) -> int:
        """An index into `data.plotted_indices`."""
        order = np.argsort(np.abs(self.gradients[self.data.plotted_indices]), kind="stable")
        return int(order[int(EXAMPLE_ROW_QUANTILE * len(order))])

    def sum_gradients(self, row_mask: np.ndarray | slice = slice(None)) -> GradientSums:
        return GradientSums(float(self.gradients[row_mask].sum()), float(self.hessians[row_mask].sum()))

    @cached_property
    def root_scans(self) -> list[NewtonScan]:
        return self.scan_features(0)

    def scan_features(self, node: int) -> list[NewtonScan]:
        """Return a scan of each feature with a valid split: the tree's choice, then by descending gain."""
        row_mask = self.tree.is_in_subtree(node, self.leaf_indices)
        samples = NodeSamples(self.data, TreeParams(), row_mask, 0)
        search = self.newton_fit.find_split_candidates(self.gradients, self.hessians, row_mask)
        scans = []
        for feature, unsorted in enumerate(search.by_feature):
            if not len(unsorted):
                continue
            candidates = unsorted[np.argsort(unsorted["threshold"], kind="stable")]
            candidates["gain"] *= self.tree.weight[node]
            best = candidates[candidates["gain"].argmax()]
            scans.append(NewtonScan(samples, feature, candidates, best, strict=True, round_=self))
        return sorted(scans, key=lambda scan: (scan.feature != self.tree.feature[node], -scan.gain))


@dataclass(frozen=True, eq=False)
class NewtonScan(FeatureScan):
    """A scan with XGBoost's gains."""

    round_: NewtonRound = field(kw_only=True)

    def compute_left_mask(self, candidate: np.void) -> np.ndarray:
        """Return, for each row in the node, whether `candidate` sends it to the left child."""
        is_missing = np.isnan(self.values)
        return np.where(is_missing, candidate["missing_left"] > 0, self.values <= candidate["threshold"])

    @cached_property
    def best_left_mask(self) -> np.ndarray:
        return self.compute_left_mask(self.best_candidate)

    def has_default_direction(self, candidate: np.void) -> bool:
        """Return whether rows with a missing value share a child with other rows."""
        return bool(self.missing_count and np.isfinite(candidate["threshold"]))

    @cached_property
    def child_sums(self) -> tuple[np.ndarray, np.ndarray]:
        """G and H of the left and of the right child, each of shape (len(plotted_candidates), 2)."""
        derivatives = np.column_stack([self.round_.gradients, self.round_.hessians])[self.node.row_mask]
        left = np.array(
            [self.compute_left_mask(candidate) @ derivatives for candidate in self.plotted_candidates]
        )
        return left, derivatives.sum(axis=0) - left

    @cached_property
    def gain_formula(self) -> FormulaTemplate:
        return build_gain_formula(*self.child_sums, self.round_.params.reg_lambda, self.gain)
