"""Binned features, their gradient histograms, and histogram subtraction."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from explainer.analysis.staged_scores import list_checkpoints
from explainer.datasets import Dataset
from explainer.errors import UnsuitableTable
from explainer.lessons.common.newton.compute import NewtonRound, NewtonScan
from explainer.lessons.common.newton.evaluation import ModelEvaluation, ModelEvaluator
from explainer.training.newton_params import NewtonParams, compute_bin_lower_bounds

# Values of max_bin whose bins are wide enough to see. They are shown before the selected max_bin.
COARSE_MAX_BINS = (8, 32)
SCORED_MAX_BINS = (2, 8, 32, 256)
MODEL_PARAMS = NewtonParams(n_estimators=50, learning_rate=0.1, max_depth=3)


def rank_numeric_features(data: Dataset) -> dict[str, int]:
    """Map the names of non-constant numeric features to their indices, by descending distinct value count."""
    value_counts = [len(np.unique(column[~np.isnan(column)])) for column in data.X.T]
    ranking = sorted(range(len(data.features)), key=lambda index: -value_counts[index])
    return {
        data.features[index].name: index
        for index in ranking
        if data.features[index].level is None and value_counts[index] > 1
    }


def find_root_scan(round_: NewtonRound, feature: int) -> NewtonScan | None:
    return next((scan for scan in round_.root_scans if scan.feature == feature), None)


def count_root_candidates(round_: NewtonRound) -> int:
    return sum(len(scan.distinct_candidates) for scan in round_.root_scans)


class Histogram(NamedTuple):
    """Arrays of shape (bin_count,)."""

    row_counts: np.ndarray
    gradient_sums: np.ndarray
    hessian_sums: np.ndarray


@dataclass(frozen=True, eq=False)
class BinnedFeature:
    """Missing values, if there are any, are in an extra last bin."""

    round_: NewtonRound  # with tree_method="hist"
    feature: int

    @classmethod
    def from_exact_round(cls, round_: NewtonRound, feature: int, max_bin: int) -> BinnedFeature:
        return cls(round_.replace_params(tree_method="hist", max_bin=max_bin), feature)

    @property
    def max_bin(self) -> int:
        return self.round_.params.max_bin

    @property
    def values(self) -> np.ndarray:
        """Shape (n_samples,)."""
        return self.round_.data.X[:, self.feature]

    @cached_property
    def lower_bounds(self) -> np.ndarray:
        """Shape (value_bin_count,)."""
        return compute_bin_lower_bounds(self.values, self.max_bin)

    @cached_property
    def bin_indices(self) -> np.ndarray:
        """Shape (n_samples,)."""
        indices = np.searchsorted(self.lower_bounds, self.values, "right") - 1
        return np.where(np.isnan(self.values), self.value_bin_count, indices)

    @property
    def value_bin_count(self) -> int:
        """The number of bins for non-missing values."""
        return len(self.lower_bounds)

    @cached_property
    def bin_count(self) -> int:
        return int(self.bin_indices.max()) + 1

    @property
    def has_missing(self) -> bool:
        return self.bin_count > self.value_bin_count

    @property
    def has_bin_per_value(self) -> bool:
        return self.value_bin_count == len(np.unique(self.values[~np.isnan(self.values)]))

    def build_histogram(self, row_mask: np.ndarray) -> Histogram:
        weights = (np.ones(len(row_mask)), self.round_.gradients, self.round_.hessians)
        return Histogram(*(np.bincount(self.bin_indices, weight * row_mask) for weight in weights))

    @cached_property
    def root_histogram(self) -> Histogram:
        return self.build_histogram(np.ones(len(self.values), bool))

    @property
    def example_bin(self) -> int:
        """The bin of non-missing values with the largest |G|."""
        return int(np.abs(self.root_histogram.gradient_sums[: self.value_bin_count]).argmax())

    @cached_property
    def scan(self) -> NewtonScan | None:
        """None if no bin edge is a valid split."""
        return find_root_scan(self.round_, self.feature)


@dataclass(frozen=True, eq=False)
class Binning:
    """The root's exact search on one feature, and the same feature at ascending values of max_bin."""

    exact_scan: NewtonScan
    binned_features: tuple[BinnedFeature, ...]

    @classmethod
    def from_round(cls, round_: NewtonRound, feature: int, max_bin: int) -> Binning:
        exact_scan = find_root_scan(round_, feature)
        if exact_scan is None or exact_scan.gain <= 0:
            name = round_.data.features[feature].name
            raise UnsuitableTable(f"No cut on “{name}” gains anything, so its bins have nothing to lose.")
        binned_features = tuple(
            BinnedFeature.from_exact_round(round_, feature, bin_limit)
            for bin_limit in list_checkpoints(max_bin, COARSE_MAX_BINS)
        )
        binning = cls(exact_scan, binned_features)
        if not (binning.finest_visible.round_.has_splits and binning.finest.round_.has_splits):
            raise UnsuitableTable("Once the values are binned, no cut is worth making.")
        return binning

    @property
    def coarsest(self) -> BinnedFeature:
        return self.binned_features[0]

    @property
    def finest_visible(self) -> BinnedFeature:
        """The last one whose max_bin does not exceed those in COARSE_MAX_BINS."""
        return self.binned_features[: len(COARSE_MAX_BINS)][-1]

    @property
    def finest(self) -> BinnedFeature:
        return self.binned_features[-1]


@dataclass(frozen=True, eq=False)
class MaxBinComparison:
    """Whole models with binned and with exact search. The dicts are keyed by ascending max_bin."""

    max_bin: int  # the selected value, which is a key of both dicts
    models: dict[int, ModelEvaluation]
    exact_model: ModelEvaluation
    candidate_counts: dict[int, int]  # at the root of the example round, on all features
    exact_candidate_count: int

    @classmethod
    def fit(cls, evaluator: ModelEvaluator, binning: Binning) -> MaxBinComparison:
        max_bin = binning.finest.max_bin
        return cls(
            max_bin,
            models={
                bin_limit: evaluator.evaluate_model(MODEL_PARAMS._replace(max_bin=bin_limit))
                for bin_limit in sorted({*SCORED_MAX_BINS, max_bin})
            },
            exact_model=evaluator.evaluate_model(MODEL_PARAMS._replace(tree_method="exact")),
            candidate_counts={
                binned.max_bin: count_root_candidates(binned.round_) for binned in binning.binned_features
            },
            exact_candidate_count=count_root_candidates(binning.exact_scan.round_),
        )


@dataclass(frozen=True, eq=False)
class HistogramSubtraction:
    """The histograms of the root and its children. The larger child's is the difference of the others."""

    binned: BinnedFeature
    is_left_smaller: bool
    parent: Histogram
    smaller_child: Histogram
    larger_child: Histogram

    @classmethod
    def from_feature(cls, binned: BinnedFeature) -> HistogramSubtraction:
        round_ = binned.round_
        left_mask = round_.leaf_indices < round_.tree.right[0]
        is_left_smaller = bool(2 * left_mask.sum() <= len(left_mask))
        parent = binned.root_histogram
        smaller_child = binned.build_histogram(left_mask == is_left_smaller)
        return cls(
            binned, is_left_smaller, parent, smaller_child, Histogram(*np.subtract(parent, smaller_child))
        )

    @property
    def example_bin(self) -> int:
        """The bin of non-missing values in which both children have the most rows."""
        row_counts = np.minimum(self.smaller_child.row_counts, self.larger_child.row_counts)
        return int(row_counts[: self.binned.value_bin_count].argmax())
