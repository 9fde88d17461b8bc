"""Repeats a node's split search with the kernel's own scan, and keeps every candidate split."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explainer.analysis.impurity import (
    CandidateBins,
    ChildStatistics,
    choose_weight_decimals,
    compute_child_statistics,
    compute_impurity_from_sums,
    compute_node_impurity,
)
from explainer.analysis.multi_output import get_joint_training_data, get_output_datasets, is_weighted
from explainer.datasets import Dataset
from explainer.formatting.formulas import FormulaTemplate, GainTerm, build_gain_formula
from explainer.formatting.numbers import NumberFormat, choose_decimals
from explainer.formatting.split_conditions import format_subset_condition, format_threshold_conditions
from explainer.training.decision_tree import find_split_candidates
from explainer.training.tree_params import TreeParams
from explainer.trees import StopReason, Tree

MAX_PLOTTED_CANDIDATES = 300
# Gains that differ by at most this fraction of the node's impurity differ only by rounding error.
TIE_TOLERANCE = 1e-9
# A gain of at most this fraction of the node's impurity gets no extra decimals.
_NEGLIGIBLE_GAIN_FRACTION = 1e-6
_ELIGIBILITY_TOLERANCE = 1e-12  # as in the kernel
IMPURITY_NAMES = frozendict(
    gini="Gini",
    entropy="entropy",
    log_loss="entropy",
    gain_ratio="entropy",
    squared_error="variance",
    absolute_error="absolute error",
    poisson="deviance",
)


@dataclass(frozen=True, eq=False)
class NodeSamples:
    """The rows of `data` in one node. Rows with zero weight, such as out-of-bag rows, are excluded."""

    data: Dataset
    tree_params: TreeParams
    row_mask: np.ndarray  # (n_samples,) bool
    impurity: float  # the mean over the outputs

    def __post_init__(self) -> None:
        if is_weighted(self.data):
            object.__setattr__(self, "row_mask", self.row_mask & (self.data.training_data.weight > 0))

    @property
    def leaf_statistic(self) -> str:
        """The statistic of the target that a regression leaf predicts."""
        return "median" if self.tree_params.criterion == "absolute_error" else "mean"

    @property
    def uses_gain_ratio(self) -> bool:
        return self.tree_params.criterion == "gain_ratio"

    @cached_property
    def total_weight(self) -> float:
        return float(self.data.training_data.weight[self.row_mask].sum())

    @cached_property
    def weight_decimals(self) -> int:
        return choose_weight_decimals(self.data.training_data.weight)

    @cached_property
    def output_impurities(self) -> list[float]:
        outputs = get_output_datasets(self.data)
        if len(outputs) == 1:
            return [self.impurity]
        return [compute_node_impurity(output, self.row_mask, self.impurity_name) for output in outputs]

    @property
    def impurity_name(self) -> str:
        return IMPURITY_NAMES[str(self.tree_params.criterion)]

    @property
    def impurity_format(self) -> NumberFormat:
        if self.data.task.is_classification:
            return NumberFormat(3)
        return NumberFormat.for_magnitude(self.impurity)

    def format_gain(self, gain: float, decimals: int) -> str:
        return self.impurity_format.with_decimals(decimals)(gain)

    def are_tied(self, first_gain: float, second_gain: float) -> bool:
        return abs(first_gain - second_gain) <= TIE_TOLERANCE * self.impurity

    def scan_features(self, tree: Tree | None = None, node: int = 0) -> list[FeatureScan]:
        """Return a scan of each feature that has a valid split, by descending gain.

        If `tree` is given, the feature that it splits `node` on comes first, with that split as its best.
        """
        search = find_split_candidates(get_joint_training_data(self.data), self.tree_params, self.row_mask)
        chosen_feature = -1 if tree is None else tree.feature[node]
        scans = []
        for feature, candidates in enumerate(search.by_feature):
            if not len(candidates):
                continue
            category_ranks = search.category_ranks.get(feature)
            if tree is not None and feature == chosen_feature:
                best_index = _find_chosen_candidate(candidates, tree, node, category_ranks is not None)
            else:
                best_index = int(candidates["gain"].argmax())
            scans.append(FeatureScan(self, feature, candidates, candidates[best_index], category_ranks))
        return sorted(scans, key=lambda scan: (scan.feature != chosen_feature, -scan.gain))


def _find_chosen_candidate(candidates: np.ndarray, tree: Tree, node: int, is_ranked: bool) -> int:
    """Return the index of the candidate that equals the split of `node`, or else of the highest gain."""
    threshold = tree.threshold[node]
    if is_ranked and (left_categories := tree.get_left_categories(node)) is not None:
        threshold = left_categories.sum() - 0.5
    is_match = (candidates["threshold"] == threshold) & (
        candidates["missing_left"] == tree.missing_left[node]
    )
    return int(is_match.argmax() if is_match.any() else candidates["gain"].argmax())


@dataclass(frozen=True, eq=False)
class FeatureScan:
    """The candidate splits on one feature in one node: records of threshold, gain and missing_left."""

    node: NodeSamples
    feature: int
    all_candidates: np.ndarray
    best_candidate: np.void
    # For a nominal feature, the rank of each category code. `values` and thresholds are then ranks too.
    category_ranks: np.ndarray | None = None
    strict: bool = False  # conditions use < instead of ≤

    @property
    def gain(self) -> float:
        return float(self.best_candidate["gain"])

    @property
    def feature_name(self) -> str:
        return self.node.data.features[self.feature].name

    @cached_property
    def values(self) -> np.ndarray:
        """The feature value of each row in the node."""
        values = self.node.data.X[self.node.row_mask, self.feature]
        if self.category_ranks is None:
            return values
        return np.where(np.isnan(values), values, self.category_ranks[np.nan_to_num(values).astype(int)])

    @cached_property
    def missing_count(self) -> int:
        return int(np.isnan(self.values).sum())

    @cached_property
    def distinct_candidates(self) -> np.ndarray:
        """One candidate per threshold, ascending, with the missing values on the side of higher gain."""
        candidates = self.all_candidates
        if self.missing_count:
            candidates = candidates[np.lexsort((-candidates["gain"], candidates["threshold"]))]
        is_first = np.append(True, candidates["threshold"][1:] != candidates["threshold"][:-1])
        candidates = candidates[is_first]
        candidates[candidates["threshold"] == self.best_candidate["threshold"]] = self.best_candidate
        return candidates

    @cached_property
    def plotted_candidates(self) -> np.ndarray:
        """An evenly spaced sample of `distinct_candidates`, plus `best_candidate` and the highest gain."""
        candidates = self.distinct_candidates
        is_plotted = candidates["threshold"] == self.best_candidate["threshold"]
        is_plotted[candidates["gain"].argmax()] = True
        is_plotted[np.linspace(0, len(candidates) - 1, MAX_PLOTTED_CANDIDATES).round().astype(int)] = True
        return candidates[is_plotted]

    @cached_property
    def best_index(self) -> int:
        """The index of `best_candidate` in `plotted_candidates`."""
        return int(np.argmax(self.plotted_candidates["threshold"] == self.best_candidate["threshold"]))

    @cached_property
    def conditions(self) -> list[str]:
        """The split condition of each plotted candidate."""
        feature = self.node.data.features[self.feature]
        thresholds = self.plotted_candidates["threshold"]
        conditions = format_threshold_conditions(feature, thresholds, self.values, self.strict)
        if self.category_ranks is not None:
            for index in np.flatnonzero(np.isfinite(thresholds)):
                conditions[index] = format_subset_condition(feature, self.category_ranks <= thresholds[index])
        return conditions

    @property
    def best_condition(self) -> str:
        return self.conditions[self.best_index]

    @cached_property
    def candidate_bins(self) -> CandidateBins:
        candidates = self.plotted_candidates
        bin_indices = np.searchsorted(candidates["threshold"], self.values)
        bin_indices[np.isnan(self.values)] = len(candidates) + 1
        return CandidateBins(bin_indices, candidates["missing_left"])

    @cached_property
    def child_statistics(self) -> list[list[ChildStatistics]]:
        """Statistics of the plotted candidates, indexed by output and then by child (left, right)."""
        node = self.node
        return [
            compute_child_statistics(output, node.row_mask, node.impurity_name, self.candidate_bins)
            for output in get_output_datasets(node.data)
        ]

    @cached_property
    def child_weights(self) -> list[float]:
        """The weights of the left and the right child of `best_candidate`."""
        return [float(child.weight[self.best_index]) for child in self.child_statistics[0]]

    @cached_property
    def split_information(self) -> float:
        """The entropy of `child_weights`, in bits."""
        _, entropy = compute_impurity_from_sums(np.array([self.child_weights]), "entropy")
        return float(entropy[0])

    @property
    def gain_ratio(self) -> float:
        return self.gain / self.split_information

    @cached_property
    def gain_format(self) -> NumberFormat:
        """The node's `impurity_format`, with enough decimals for two significant digits of `gain`."""
        number_format = self.node.impurity_format
        if self.gain <= _NEGLIGIBLE_GAIN_FRACTION * self.node.impurity:
            return number_format
        decimals = choose_decimals(self.gain / number_format.unit, 2)
        return number_format.with_decimals(max(number_format.decimals, decimals))

    @cached_property
    def gain_formula(self) -> FormulaTemplate:
        """The gain of each plotted candidate, in terms of the impurities of its children."""
        node = self.node
        left, right = (
            GainTerm(by_output[0].weight, [child.impurity for child in by_output])
            for by_output in zip(*self.child_statistics, strict=True)
        )
        return build_gain_formula(
            "gain by weight" if is_weighted(node.data) else "gain",
            GainTerm(node.total_weight, node.output_impurities),
            left,
            right,
            self.plotted_candidates["gain"],
            self.gain_format,
            node.weight_decimals,
        )

    def format_candidate_gain(self, candidate_index: int) -> str:
        return self.gain_formula.format_result(candidate_index)

    @property
    def formatted_gain(self) -> str:
        return self.format_candidate_gain(self.best_index)


def compute_average_gain(scans: Sequence[FeatureScan]) -> float:
    return sum(scan.gain for scan in scans) / len(scans)


def select_eligible_scans(scans: Sequence[FeatureScan]) -> list[FeatureScan]:
    """Return the scans with at least the average gain, among which C4.5 maximizes the gain ratio."""
    min_gain = compute_average_gain(scans) - _ELIGIBILITY_TOLERANCE
    return [scan for scan in scans if scan.gain >= min_gain]


def build_stump(tree: Tree, scan: FeatureScan) -> Tree:
    """Return the tree of depth 1 that splits the root of `tree` at `scan.best_candidate`."""
    candidate = scan.best_candidate
    row_count = len(scan.values)
    left_count = int(scan.candidate_bins.compute_left_masks(np.array([scan.best_index])).sum())
    is_subset = scan.category_ranks is not None and np.isfinite(candidate["threshold"])
    children = list(zip(*scan.child_statistics, strict=True))  # by child, then by output

    nodes = np.array(tree.nodes[[0, 0, 0]], dtype=tree.nodes.dtype)
    nodes["feature"] = scan.feature, -1, -1
    nodes["threshold"] = np.nan if is_subset else candidate["threshold"], 0, 0
    nodes["missing_left"] = candidate["missing_left"], 0, 0
    nodes["subset"] = is_subset, 0, 0
    nodes["gain"] = scan.gain, 0, 0
    nodes["left"] = 1, -1, -1
    nodes["right"] = 2, -1, -1
    nodes["depth"] = 0, 1, 1
    nodes["creation_order"] = 0, 1, 2
    nodes["stop_reason"] = StopReason.SPLIT, StopReason.MAX_DEPTH, StopReason.MAX_DEPTH
    nodes["row_count"] = row_count, left_count, row_count - left_count
    nodes["weight"] = tree.weight[0], *scan.child_weights
    nodes["impurity"][1:] = [
        np.mean([output.impurity[scan.best_index] for output in child]) for child in children
    ]

    child_values = [np.hstack([output.value[scan.best_index] for output in child]) for child in children]
    values = np.array([tree.value[0], *child_values])
    if scan.category_ranks is None:
        return Tree(nodes, values)
    left_categories = scan.category_ranks[None] <= candidate["threshold"]
    return Tree(nodes, values, left_categories.astype(np.uint8))


def compute_impurity_at_depth(tree: Tree, depth: int) -> float:
    """Return the weighted mean impurity of the leaves of `tree` truncated at `depth`."""
    is_leaf = (tree.depth == depth) | ((tree.depth < depth) & (tree.feature < 0))
    return float(tree.impurity[is_leaf] @ tree.weight[is_leaf] / tree.weight[0])
