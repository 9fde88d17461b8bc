"""The effect of XGBoost's regularization parameters, one at a time and then combined."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from explainer.lessons.common.newton.compute import NewtonRound
from explainer.lessons.common.newton.evaluation import DEFAULT_PARAMS, ModelEvaluation, ModelEvaluator
from explainer.lessons.xgboost.compute import get_tree_sample
from explainer.training.newton_params import NewtonParams
from explainer.trees import Tree

PENALTY_PARAMS = ("reg_lambda", "gamma", "min_child_weight")
SAMPLING_PARAMS = ("subsample", "colsample_bytree")
REGULARIZATION_PARAMS = PENALTY_PARAMS + SAMPLING_PARAMS
CAPACITY_PARAMS = ("max_depth", "learning_rate", "n_estimators")
# Tuning changes the defaults by one of these groups at a time.
TUNING_GROUPS = (CAPACITY_PARAMS, SAMPLING_PARAMS, PENALTY_PARAMS)
SCORED_ROUNDS = (1, 3, 10, 30, 100, 300)


def copy_params(params: NewtonParams, source: NewtonParams, names: tuple[str, ...]) -> NewtonParams:
    """Return `params` with the values that `source` has for `names`."""
    return params._replace(**{name: getattr(source, name) for name in names})


@dataclass(frozen=True, eq=False)
class RegularizationEffects:
    """Each of REGULARIZATION_PARAMS changed alone. The dicts are keyed by parameter name."""

    default_round: NewtonRound
    default_model: ModelEvaluation
    params: NewtonParams  # the changed values
    is_gamma_automatic: bool
    rounds: dict[str, NewtonRound]  # without reg_lambda, for which see `reweighted_tree`
    models: dict[str, ModelEvaluation]

    @classmethod
    def fit(
        cls, evaluator: ModelEvaluator, default_round: NewtonRound, params: NewtonParams
    ) -> RegularizationEffects:
        """A `params.gamma` of 0 is replaced by the tree's median gain, to two significant digits."""
        is_gamma_automatic = params.gamma == 0
        if is_gamma_automatic:
            median_gain = np.median(default_round.gains[default_round.tree.split_nodes])
            params = params._replace(gamma=float(f"{median_gain:.2g}"))
        rounds = {
            name: default_round.replace_params(**{name: getattr(params, name)})
            for name in REGULARIZATION_PARAMS
            if name != "reg_lambda"
        }
        models = {
            name: evaluator.evaluate_model(copy_params(DEFAULT_PARAMS, params, (name,)))
            for name in REGULARIZATION_PARAMS
        }
        default_model = evaluator.evaluate_model(DEFAULT_PARAMS, SCORED_ROUNDS)
        return cls(default_round, default_model, params, is_gamma_automatic, rounds, models)

    @property
    def default_tree(self) -> Tree:
        return self.default_round.tree

    def compute_weight_ratio[T: (float, np.ndarray)](self, hessian_sum: T) -> T:
        """Return the factor by which `params.reg_lambda` changes the weight of a leaf with this H."""
        return (hessian_sum + self.default_round.params.reg_lambda) / (hessian_sum + self.params.reg_lambda)

    @cached_property
    def reweighted_tree(self) -> Tree:
        """The splits of `default_tree`, with the leaf weights that `params.reg_lambda` gives."""
        tree = self.default_tree
        return replace(tree, value=tree.value * self.compute_weight_ratio(tree.weight)[:, None])

    @cached_property
    def unpruned_splits(self) -> list[int]:
        """The split nodes of `default_tree` that remain after pruning with `params.gamma`."""
        tree = self.default_tree
        pruned_tree = self.rounds["gamma"].tree
        splits = []
        stack = [(0, 0)]  # nodes at the same position in the two trees
        while stack:
            node, pruned_node = stack.pop()
            if tree.feature[node] >= 0 and pruned_tree.feature[pruned_node] >= 0:
                splits.append(int(node))
                stack.append((tree.left[node], pruned_tree.left[pruned_node]))
                stack.append((tree.right[node], pruned_tree.right[pruned_node]))
        return splits

    @cached_property
    def sampled_row_mask(self) -> np.ndarray:
        """The (n_samples,) mask of the rows that `params.subsample` gives the tree."""
        row_mask, _ = get_tree_sample(self.rounds["subsample"])
        return row_mask

    @cached_property
    def sampled_features(self) -> list[int]:
        """The features that `params.colsample_bytree` gives the tree."""
        _, features = get_tree_sample(self.rounds["colsample_bytree"])
        return features

    @cached_property
    def root_gains(self) -> np.ndarray:
        """The (n_features,) best gain of each feature at the root of `default_tree`, or 0 if it has none."""
        gains = np.zeros(len(self.default_round.data.features))
        for scan in self.default_round.root_scans:
            gains[scan.feature] = max(0, scan.gain)
        return gains


def evaluate_tuning_stages(evaluator: ModelEvaluator, tuned_params: NewtonParams) -> list[ModelEvaluation]:
    """Return the default model, and the model after each of TUNING_GROUPS is also set to `tuned_params`."""
    stages = [DEFAULT_PARAMS]
    for names in TUNING_GROUPS:
        stages.append(copy_params(stages[-1], tuned_params, names))
    return [evaluator.evaluate_model(params, SCORED_ROUNDS) for params in stages]
