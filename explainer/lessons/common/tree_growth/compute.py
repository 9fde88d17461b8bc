"""A fitted tree with its split searches, and the comparisons and scores that its steps report."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from explainer.analysis.multi_output import split_by_output
from explainer.analysis.split_search import (
    TIE_TOLERANCE,
    FeatureScan,
    NodeSamples,
    compute_average_gain,
    compute_impurity_at_depth,
    select_eligible_scans,
)
from explainer.datasets import Dataset
from explainer.training.tree_params import TreeParams
from explainer.trees import Tree

# A split is weak if its gain is below this fraction of the node's impurity.
WEAK_GAIN_FRACTION = 0.1
# The runner-up is close if it has at least this fraction of the best gain.
CLOSE_GAIN_FRACTION = 0.9


@dataclass(frozen=True, eq=False)
class GrownTree:
    """`tree` was fitted to `data` with `tree_params`, but is not yet pruned by their `ccp_alpha`."""

    data: Dataset
    tree_params: TreeParams
    tree: Tree
    _scans_by_node: dict[int, list[FeatureScan]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def root(self) -> NodeSamples:
        row_mask = np.ones(len(self.data), bool)
        return NodeSamples(self.data, self.tree_params, row_mask, float(self.tree.impurity[0]))

    @property
    def needs_pruning(self) -> bool:
        return bool(self.tree_params.ccp_alpha) and len(self.tree) > 1

    @cached_property
    def _leaf_by_row(self) -> np.ndarray:
        return self.tree.apply(self.data.X)

    def get_node_samples(self, node: int) -> NodeSamples:
        row_mask = self.tree.is_in_subtree(node, self._leaf_by_row)
        return NodeSamples(self.data, self.tree_params, row_mask, float(self.tree.impurity[node]))

    def get_scans(self, node: int) -> list[FeatureScan]:
        """Return the scan of the chosen feature, followed by the others by descending gain."""
        if node not in self._scans_by_node:
            self._scans_by_node[node] = self.get_node_samples(node).scan_features(self.tree, node)
        return self._scans_by_node[node]


@dataclass(frozen=True, eq=False)
class GainComparison:
    best: FeatureScan
    runner_up: FeatureScan | None
    tied_scans: list[FeatureScan]  # of other features
    tied_threshold_count: int  # of other thresholds on the best feature

    @property
    def is_runner_up_close(self) -> bool:
        return self.runner_up is not None and self.runner_up.gain >= CLOSE_GAIN_FRACTION * self.best.gain

    @property
    def is_weak(self) -> bool:
        return self.best.gain < WEAK_GAIN_FRACTION * self.best.node.impurity


def compare_gains(scans: list[FeatureScan]) -> GainComparison:
    """`scans` is ordered as by `GrownTree.get_scans`."""
    best, *others = scans
    are_tied = best.node.are_tied
    return GainComparison(
        best=best,
        runner_up=next(iter(others), None),
        tied_scans=[scan for scan in others if are_tied(scan.gain, best.gain)],
        tied_threshold_count=sum(
            are_tied(gain, best.gain) for gain in best.distinct_candidates["gain"].tolist()
        )
        - 1,
    )


@dataclass(frozen=True, eq=False)
class GainRatioComparison:
    """C4.5's choice: the highest gain ratio among the features with at least the average gain."""

    scans: list[FeatureScan]  # the chosen one first
    average_gain: float
    eligible_scans: list[FeatureScan]
    tied_scans: list[FeatureScan]  # other eligible features with the best ratio
    runner_up: FeatureScan | None  # the other eligible feature with the highest ratio
    higher_gain_scan: FeatureScan | None  # the highest gain, if it exceeds that of `best`
    higher_ratio_scan: FeatureScan | None  # the highest ratio, if it exceeds that of `best`

    @property
    def best(self) -> FeatureScan:
        return self.scans[0]


def compare_gain_ratios(scans: list[FeatureScan]) -> GainRatioComparison:
    """`scans` is ordered as by `GrownTree.get_scans`."""
    best = scans[0]
    eligible_scans = select_eligible_scans(scans)
    competitors = eligible_scans[1:]
    highest_gain = max(scans, key=lambda scan: scan.gain)
    highest_ratio = max(scans, key=lambda scan: scan.gain_ratio)
    return GainRatioComparison(
        scans=scans,
        average_gain=compute_average_gain(scans),
        eligible_scans=eligible_scans,
        tied_scans=[scan for scan in competitors if scan.gain_ratio >= best.gain_ratio - TIE_TOLERANCE],
        runner_up=max(competitors, key=lambda scan: scan.gain_ratio, default=None),
        higher_gain_scan=None if best.node.are_tied(highest_gain.gain, best.gain) else highest_gain,
        higher_ratio_scan=highest_ratio
        if highest_ratio.gain_ratio > best.gain_ratio + TIE_TOLERANCE
        else None,
    )


@dataclass(frozen=True, eq=False)
class ClassificationFit:
    """Accuracy on the training rows. Each list has one element per output."""

    root: NodeSamples
    leaf_count: int
    row_count: int
    correct_weights: list[float]
    baseline_accuracies: list[float]  # of always predicting the class with the most weight
    correct_row_count: int | None  # unweighted; None for two outputs

    @property
    def accuracy(self) -> float:
        """The weighted accuracy, averaged over the outputs."""
        return sum(self.correct_weights) / len(self.correct_weights) / self.root.total_weight


@dataclass(frozen=True, eq=False)
class RegressionFit:
    """Error on the training rows."""

    root: NodeSamples
    leaf_count: int
    leaf_impurity: float  # the weighted mean over the leaves

    @property
    def removed_fraction(self) -> float:
        """The fraction of the root's impurity that the splits remove, which for variance is R²."""
        return 1 - self.leaf_impurity / self.root.impurity


def evaluate_fit(root: NodeSamples, tree: Tree) -> ClassificationFit | RegressionFit:
    data, leaves = root.data, tree.leaves
    if data.task.is_regression:
        return RegressionFit(root, len(leaves), compute_impurity_at_depth(tree, int(tree.depth.max())))
    output_values = [output_tree.value for _, output_tree in split_by_output(data, tree)]
    correct_row_count = None
    if len(output_values) == 1:
        is_correct = tree.predict(data.X).argmax(axis=1) == data.y
        correct_row_count = int(np.count_nonzero(is_correct[root.row_mask]))
    return ClassificationFit(
        root=root,
        leaf_count=len(leaves),
        row_count=int(tree.row_count[0]),
        correct_weights=[float(values[leaves].max(axis=1) @ tree.weight[leaves]) for values in output_values],
        baseline_accuracies=[float(values[0].max()) for values in output_values],
        correct_row_count=correct_row_count,
    )
