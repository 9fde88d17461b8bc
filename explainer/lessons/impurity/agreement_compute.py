"""How often Gini and entropy select the same split."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explainer.analysis.split_search import TIE_TOLERANCE
from explainer.datasets import Dataset
from explainer.training.decision_tree import list_candidates_by_feature
from explainer.training.tree_params import TreeParams

# The criteria rarely differ on a small balanced sample, so they are compared on larger samples.
TRIAL_COUNT = 200
MAX_TRIAL_ROW_COUNT = 500
MAX_TRIAL_FEATURE_COUNT = 40


@dataclass(frozen=True, eq=False)
class CandidateGains:
    """The gain of every binary split of a dataset, by both criteria."""

    gini: np.ndarray  # (n_candidates,)
    entropy: np.ndarray  # (n_candidates,)

    @classmethod
    def from_dataset(cls, dataset: Dataset) -> CandidateGains:
        return cls(_compute_gains(dataset, "gini"), _compute_gains(dataset, "entropy"))

    @cached_property
    def jointly_best_indices(self) -> np.ndarray:
        """The candidates that have the highest gain by both criteria."""
        is_best_by_gini = self.gini >= self.gini.max(initial=0) - TIE_TOLERANCE
        is_best_by_entropy = self.entropy >= self.entropy.max(initial=0) - TIE_TOLERANCE
        return np.flatnonzero(is_best_by_gini & is_best_by_entropy)

    @property
    def criteria_agree(self) -> bool:
        """Whether one candidate is best by both criteria, or there is no candidate."""
        return len(self.gini) == 0 or len(self.jointly_best_indices) > 0

    @property
    def relative_information_gain(self) -> float:
        """The information gain of Gini's best split, as a fraction of the highest information gain."""
        return float(self.entropy[self.gini.argmax()] / self.entropy.max())


@dataclass(frozen=True, eq=False)
class AgreementTrials:
    """Each trial compares the criteria on a new random sample."""

    row_count: int  # per trial
    samples_features: bool  # whether a trial has only MAX_TRIAL_FEATURE_COUNT of the features
    agreements: np.ndarray  # (n_trials,) bool
    relative_information_gains: np.ndarray  # (n_disagreements,): see `CandidateGains`


def run_agreement_trials(dataset: Dataset, rng: np.random.Generator) -> AgreementTrials:
    row_count = min(MAX_TRIAL_ROW_COUNT, len(dataset) // 2)
    feature_count = len(dataset.features)
    samples_features = feature_count > MAX_TRIAL_FEATURE_COUNT
    agreements = []
    relative_gains = []
    for _ in range(TRIAL_COUNT):
        sample = dataset.select_rows(rng.choice(len(dataset), row_count, replace=False))
        if samples_features:
            indices = np.sort(rng.choice(feature_count, MAX_TRIAL_FEATURE_COUNT, replace=False))
            sample = sample.with_features(sample.X[:, indices], [dataset.features[i] for i in indices])
        gains = CandidateGains.from_dataset(sample)
        agreements.append(gains.criteria_agree)
        if not gains.criteria_agree:
            relative_gains.append(gains.relative_information_gain)
    return AgreementTrials(row_count, samples_features, np.array(agreements), np.array(relative_gains))


def _compute_gains(dataset: Dataset, criterion: str) -> np.ndarray:
    row_mask = np.ones(len(dataset), bool)
    candidates = list_candidates_by_feature(dataset.training_data, TreeParams(criterion), row_mask)
    return np.concatenate(candidates)["gain"]
