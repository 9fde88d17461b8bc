"""One tree of an imported model, with the given rows counted into its nodes and its splits scored again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from explainer.adapters.model_with_data import ModelWithData
from explainer.analysis.impurity import compute_node_impurity
from explainer.analysis.split_search import IMPURITY_NAMES, FeatureScan, NodeSamples
from explainer.datasets import Dataset
from explainer.lessons.explain.adaboost_compute import reconstruct_estimators
from explainer.lessons.explain.compute import StoredStatistics, encode_votes_as_one_hot, sum_by_node
from explainer.lessons.explain.split_compute import scan_stored_split
from explainer.training.training_data import TrainingData
from explainer.training.tree_params import TreeParams
from explainer.trees import Tree

# A node with fewer training rows than multiplier × the hyperparameter cannot be split.
_MIN_ROW_MULTIPLIERS = frozendict({"min_samples_split": 1, "min_samples_leaf": 2, "min_data_in_leaf": 2})
_FEATURE_SAMPLING_PARAMETERS = ("max_features", "colsample_bytree", "feature_fraction")


class StoppingCriteria(NamedTuple):
    """The criteria that a leaf provably meets, given the hyperparameters and the stored statistics."""

    is_pure: bool
    is_at_max_depth: bool
    min_rows_parameter: str | None  # the hyperparameter that the leaf has too few rows for


@dataclass(frozen=True, eq=False)
class OpenedTree:
    fitted: ModelWithData
    number: int  # of the tree or round, from 1
    data: Dataset  # what the tree is drawn over: the rows, a bootstrap sample, or a round's residuals
    stored_tree: Tree  # with the statistics from training
    is_bootstrap_sample: bool = False

    @property
    def is_boosted(self) -> bool:
        return self.fitted.imported_model.kind == "boosting"

    @property
    def is_whole_model(self) -> bool:
        return self.fitted.imported_model.kind == "tree"

    @property
    def is_target_known(self) -> bool:
        """Whether `data.y` is what the tree was fitted to. Otherwise no gain can be reconstructed."""
        return not self.is_boosted or self.fitted.has_residuals

    @cached_property
    def stored_statistics(self) -> StoredStatistics:
        return StoredStatistics.from_tree(self.fitted.imported_model, self.stored_tree)

    @property
    def uses_stored_weights(self) -> bool:
        """Without targets there are no classes to count, so nodes keep their weights from training."""
        return self.stored_statistics.has_target_statistics and not self.fitted.has_target_distribution

    @property
    def hyperparameters(self) -> Mapping[str, Any]:
        return self.fitted.imported_model.hyperparameters

    @property
    def samples_features(self) -> bool:
        """Whether training considered only a random subset of the features."""
        values = (self.hyperparameters.get(name) for name in _FEATURE_SAMPLING_PARAMETERS)
        # repr tells the fraction 1.0, which is every feature, from the count 1.
        all_features = ("1.0", repr(len(self.data.features)))
        return any(value is not None and repr(value) not in all_features for value in values)

    @cached_property
    def tree_params(self) -> TreeParams:
        """The parameters with which splits are scored again."""
        parameters = self.hyperparameters
        min_data_in_leaf = max(1, int(parameters.get("min_data_in_leaf", 1)))
        return TreeParams(
            self._select_criterion(),
            min_samples_leaf=parameters.get("min_samples_leaf") or min_data_in_leaf,
            min_weight_fraction_leaf=parameters.get("min_weight_fraction_leaf", 0.0),
        )

    @cached_property
    def leaf_indices(self) -> np.ndarray:
        return self.stored_tree.apply(self.data.X)

    @cached_property
    def tree(self) -> Tree:
        """`stored_tree` with the counts of `data`. A boosted tree's split nodes get their mean target."""
        stored = self.stored_tree
        weights = self.data.training_data.weight
        nodes = stored.nodes.copy()
        if not self.uses_stored_weights:
            nodes["weight"] = sum_by_node(stored, self.leaf_indices, weights)
        draw_counts = weights if self.is_bootstrap_sample else None
        nodes["row_count"] = sum_by_node(stored, self.leaf_indices, draw_counts)
        nodes["impurity"][0] = self.select_node_samples(0).impurity
        if not self.is_boosted:
            return replace(stored, nodes=nodes)
        target_sums = sum_by_node(stored, self.leaf_indices, weights * self.data.y)
        means = target_sums / np.where(nodes["weight"] > 0, nodes["weight"], 1)
        values = np.where(stored.feature < 0, stored.value[:, 0], means)
        return replace(stored, nodes=nodes, value=values[:, None])

    def select_node_samples(self, node: int) -> NodeSamples:
        row_mask = self.stored_tree.is_in_subtree(node, self.leaf_indices)
        samples = NodeSamples(self.data, self.tree_params, row_mask, impurity=0)
        targets = self.data.y[samples.row_mask & (self.data.training_data.weight > 0)]
        if len(np.unique(targets)) < 2:
            return samples
        impurity = compute_node_impurity(self.data, samples.row_mask, samples.impurity_name)
        return replace(samples, impurity=impurity)

    def scan_node(self, node: int) -> list[FeatureScan]:
        """Return the stored split's scan, then the other features'. Empty if the split can gain nothing."""
        tree = self.tree
        if tree.feature[node] < 0 or not self.is_target_known:
            return []
        samples = self.select_node_samples(node)
        children = [tree.left[node], tree.right[node]]
        if not samples.impurity or not tree.weight[children].all():
            return []
        scans = {scan.feature: replace(scan, strict=tree.is_strict) for scan in samples.scan_features()}
        split_feature_scan = scans.pop(int(tree.feature[node]), None)
        return [scan_stored_split(samples, tree, node, split_feature_scan), *scans.values()]

    def get_stored_gain(self, node: int) -> float:
        """Return the split's gain on the library's own scale."""
        gain = self.stored_tree.gain[node]
        return gain * self.stored_tree.weight[node] if self.stored_statistics.has_hessian_gains else gain

    def check_stopping_criteria(self, leaf: int) -> StoppingCriteria:
        stored = self.stored_tree
        has_zero_impurity = stored.impurity[leaf] <= np.finfo(float).eps
        return StoppingCriteria(
            is_pure=self.stored_statistics.has_target_statistics and has_zero_impurity,
            is_at_max_depth=stored.depth[leaf] == (self.hyperparameters.get("max_depth") or -1),
            min_rows_parameter=self._find_min_rows_parameter(int(stored.row_count[leaf])),
        )

    def sum_node_targets(self, node: int) -> tuple[float, float]:
        """Return the weighted sum of the node's targets, and the sum of its weights."""
        row_mask = self.select_node_samples(node).row_mask
        weights = self.data.training_data.weight[row_mask]
        return weights @ self.data.y[row_mask], weights.sum()

    def sum_losses(self) -> tuple[float, int]:
        """Return the total 0-1 loss or squared error, and the number of rows or draws that it covers."""
        data = self.data
        counts = data.training_data.weight if self.is_bootstrap_sample else np.ones(len(data))
        predictions = data.task.decode_predictions(self.tree.value[self.leaf_indices])
        losses = predictions != data.y if data.task.is_classification else (predictions - data.y) ** 2
        return counts @ losses, round(counts.sum())

    def _select_criterion(self) -> str:
        criterion = self.hyperparameters.get("criterion")
        if self.is_boosted or criterion not in IMPURITY_NAMES:
            return self.data.task.default_criterion
        if criterion == "poisson" and (self.data.y.min() < 0 or not self.data.y.any()):
            return self.data.task.default_criterion
        return "entropy" if criterion == "gain_ratio" else str(criterion)

    def _find_min_rows_parameter(self, row_count: int) -> str | None:
        for name, multiplier in _MIN_ROW_MULTIPLIERS.items():
            minimum = self.hyperparameters.get(name, 0)
            is_count = isinstance(minimum, Integral) or minimum > 1  # otherwise a fraction of the rows
            if is_count and 0 < row_count < multiplier * minimum:
                return name
        return None


def open_tree(fitted: ModelWithData, number: int, output_index: int) -> OpenedTree:
    """`number` counts trees or rounds from 1. `output_index` selects among a boosting round's trees."""
    if fitted.imported_model.kind == "boosting":
        return _open_boosted_tree(fitted, number, output_index)
    data = fitted.data
    tree = fitted.model.trees[number - 1]
    if fitted.imported_model.kind == "adaboost":
        _, sample_weight = reconstruct_estimators(fitted).estimators[number - 1]
        data = _apply_weights(data, len(data) * sample_weight)
        return OpenedTree(fitted, number, data, encode_votes_as_one_hot(tree))
    if fitted.training_weights is not None:
        return OpenedTree(fitted, number, _apply_weights(data, fitted.training_weights), tree)
    data = _apply_weights(data, fitted.get_sample_counts(number - 1))
    if data.training_data.sample_weight is None:
        return OpenedTree(fitted, number, data, tree)
    return OpenedTree(fitted, number, replace(data, row_noun="draw"), tree, is_bootstrap_sample=True)


def _open_boosted_tree(fitted: ModelWithData, number: int, output_index: int) -> OpenedTree:
    """The target is the round's residuals, or the tree's own output where those were not confirmed."""
    data = fitted.data
    tree = fitted.scaled_ensemble.rounds[number - 1][output_index]
    if fitted.has_residuals:
        margins = next(islice(fitted.iter_margins(), number - 1, None))
        target = fitted.compute_residuals(margins)[:, output_index]
        target_name = "residual"
    else:
        target = tree.predict(data.X)[:, 0]
        target_name = "amount added"
    training_data = TrainingData(
        data.training_data.indexed_features,
        np.ascontiguousarray(target),
        sample_weight=fitted.training_weights,
    )
    data = replace(data, training_data=training_data, target_name=target_name, class_names=())
    return OpenedTree(fitted, number, data, tree)


def _apply_weights(data: Dataset, sample_weight: np.ndarray | None) -> Dataset:
    if sample_weight is None or np.allclose(sample_weight, 1):
        return data
    return replace(data, training_data=replace(data.training_data, sample_weight=sample_weight.astype(float)))
