"""Trees of each depth on different encodings of the same rows, scored on the test rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np

from explainer.analysis.evaluation import TreeEvaluation
from explainer.analysis.predictions import get_scalar_predictions
from explainer.datasets import Dataset, Feature
from explainer.datasets.train_test_split import Holdout
from explainer.formatting.scores import ScoreFormat
from explainer.lessons.missing.compute import impute_medians
from explainer.training.decision_tree import fit_tree
from explainer.training.tree_params import TreeParams

MIN_CLEAR_LEAD_FRACTION = 0.02  # of the alternative's score


class Encoding(Enum):
    MISSING_KEPT = auto()
    IMPUTED = auto()
    IMPUTED_WITH_INDICATORS = auto()
    NATIVE_CATEGORIES = auto()
    ONE_HOT = auto()


MISSING_VALUE_ENCODINGS = (Encoding.MISSING_KEPT, Encoding.IMPUTED, Encoding.IMPUTED_WITH_INDICATORS)
CATEGORY_ENCODINGS = (Encoding.NATIVE_CATEGORIES, Encoding.ONE_HOT)


def encode_dataset(data: Dataset, encoding: Encoding, train: Dataset) -> Dataset:
    """The medians, and the features that get an indicator, come from `train`."""
    match encoding:
        case Encoding.IMPUTED:
            return impute_medians(data, train)
        case Encoding.IMPUTED_WITH_INDICATORS:
            has_missing = np.isnan(train.X).any(axis=0)
            indices = [index for index in np.flatnonzero(has_missing) if not data.features[index].levels]
            indicators = [Feature(data.features[index].column, "gap") for index in indices]
            X = np.hstack([impute_medians(data, train).X, np.isnan(data.X[:, indices])])
            return data.with_features(X, [*data.features, *indicators])
        case Encoding.ONE_HOT:
            return data.one_hot
        case _:
            return data


class EncodingRun(NamedTuple):
    encoding: Encoding
    evaluations: list[TreeEvaluation]  # by depth index, which is max_depth − 1

    @property
    def test_scores(self) -> np.ndarray:
        """(n_depths,)"""
        return np.array([evaluation.test_score for evaluation in self.evaluations])

    def predict_plotted_test_rows(self, depth_index: int) -> np.ndarray:
        """Return (n_plotted,) values of `get_scalar_predictions`."""
        evaluation = self.evaluations[depth_index]
        test = evaluation.holdout.test
        return get_scalar_predictions(test, evaluation.predict(test.X))[test.plotted_indices]


@dataclass(frozen=True, eq=False)
class EncodingComparison:
    """`runs` has the original encoding, the alternative to it, and optionally a third."""

    runs: Sequence[EncodingRun]

    @property
    def original(self) -> EncodingRun:
        return self.runs[0]

    @property
    def alternative(self) -> EncodingRun:
        return self.runs[1]

    @property
    def holdout(self) -> Holdout:
        return self.original.evaluations[0].holdout

    @property
    def depth_count(self) -> int:
        return len(self.original.evaluations)

    @cached_property
    def score_format(self) -> ScoreFormat:
        return ScoreFormat(self.holdout.train)

    def compute_lead(self, run: EncodingRun, other: EncodingRun, depth_index: int) -> float:
        """Return the difference of the rounded test scores, which is positive if `run` is better."""
        return self.score_format.compute_improvement(
            other.test_scores[depth_index], run.test_scores[depth_index]
        )

    @cached_property
    def leads(self) -> np.ndarray:
        """(n_depths,): the lead of `original` over `alternative`."""
        indices = range(self.depth_count)
        return np.array([self.compute_lead(self.original, self.alternative, index) for index in indices])

    @property
    def win_count(self) -> int:
        return int((self.leads > 0).sum())

    @property
    def loss_count(self) -> int:
        return int((self.leads < 0).sum())

    @property
    def widest_lead_index(self) -> int:
        """The depth index of the widest lead of the run that wins more often, or of either in a tie."""
        if self.win_count == self.loss_count:
            return int(np.abs(self.leads).argmax())
        return int(self.leads.argmax() if self.win_count > self.loss_count else self.leads.argmin())

    @property
    def has_clear_lead(self) -> bool:
        index = self.widest_lead_index
        alternative_score = self.score_format.round_value(self.alternative.test_scores[index])
        return bool(self.leads[index] > MIN_CLEAR_LEAD_FRACTION * abs(alternative_score))


def compare_encodings(
    holdout: Holdout, encodings: Sequence[Encoding], tree_params: TreeParams, seed: int
) -> EncodingComparison:
    """Fit a tree of each depth from 1 to `tree_params.max_depth`, for each of `encodings`."""
    runs = []
    for encoding in encodings:
        train = encode_dataset(holdout.train, encoding, holdout.train)
        encoded = Holdout(train, encode_dataset(holdout.test, encoding, holdout.train))
        depths = range(1, (tree_params.max_depth or 1) + 1)
        trees = [
            fit_tree(train.training_data, tree_params._replace(max_depth=depth), seed) for depth in depths
        ]
        runs.append(EncodingRun(encoding, [TreeEvaluation.from_full_tree(encoded, tree) for tree in trees]))
    return EncodingComparison(runs)
