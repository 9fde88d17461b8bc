"""One tree grown level-wise and leaf-wise, with the same `max_leaves`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from explainer.lessons.common.newton.compute import NewtonRound
from explainer.lessons.common.newton.evaluation import ModelEvaluation, ModelEvaluator
from explainer.lessons.histograms.compute import MODEL_PARAMS


@dataclass(frozen=True, eq=False)
class PolicyRun:
    """The example round's tree and a whole model, both limited by max_leaves and not by depth."""

    round_: NewtonRound
    model: ModelEvaluation

    @classmethod
    def fit(
        cls, evaluator: ModelEvaluator, round_: NewtonRound, grow_policy: str, max_bin: int, max_leaves: int
    ) -> PolicyRun:
        params: dict[str, Any] = {
            "tree_method": "hist",
            "grow_policy": grow_policy,
            "max_bin": max_bin,
            "max_leaves": max_leaves,
            "max_depth": 0,
        }
        return cls(round_.replace_params(**params), evaluator.evaluate_model(MODEL_PARAMS._replace(**params)))

    @property
    def split_order(self) -> list[int]:
        """The split nodes, in the order in which they were split."""
        return self.round_.tree.split_nodes.tolist()

    @cached_property
    def best_gains(self) -> np.ndarray:
        """The (n_nodes,) gain of each node's best split, including leaves that max_leaves left unsplit."""
        gains = self.round_.gains.copy()
        for leaf in self.round_.tree.leaves.tolist():
            gains[leaf] = max([0, *(scan.gain for scan in self.round_.scan_features(leaf))])
        return gains

    def get_split_node(self, split_number: int) -> int | None:
        """`split_number` starts at 1. Return None if the tree has fewer splits."""
        return self.split_order[split_number - 1] if split_number <= len(self.split_order) else None

    def get_split_gain(self, split_number: int) -> float:
        node = self.get_split_node(split_number)
        return 0 if node is None else float(self.round_.gains[node])

    def sum_gains(self, split_count: int) -> float:
        return float(self.round_.gains[self.split_order[:split_count]].sum())


class PolicyComparison(NamedTuple):
    level_wise: PolicyRun
    leaf_wise: PolicyRun

    @classmethod
    def fit(
        cls, evaluator: ModelEvaluator, round_: NewtonRound, max_bin: int, max_leaves: int
    ) -> PolicyComparison:
        return cls(
            level_wise=PolicyRun.fit(evaluator, round_, "depthwise", max_bin, max_leaves),
            leaf_wise=PolicyRun.fit(evaluator, round_, "lossguide", max_bin, max_leaves),
        )

    @property
    def split_count(self) -> int:
        return max(len(run.split_order) for run in self)
