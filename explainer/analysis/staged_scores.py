"""Scores of an ensemble at several numbers of trees."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from explainer.datasets import Dataset
from explainer.datasets.train_test_split import Holdout, compute_score
from explainer.trees import Ensemble


def list_checkpoints(last: int, candidates: Sequence[int]) -> list[int]:
    """Return the `candidates` below `last`, followed by `last`."""
    return [*(candidate for candidate in candidates if candidate < last), last]


class StagedScores(NamedTuple):
    """Each array has one score per tree count."""

    train: np.ndarray
    test: np.ndarray

    @classmethod
    def from_ensemble(cls, model: Ensemble, holdout: Holdout, tree_counts: Sequence[int]) -> StagedScores:
        return cls(
            _compute_staged_scores(model, holdout.train, tree_counts),
            _compute_staged_scores(model, holdout.test, tree_counts),
        )


def _compute_staged_scores(model: Ensemble, data: Dataset, tree_counts: Sequence[int]) -> np.ndarray:
    staged_predictions = model.apply_inverse_link(model.compute_margins_after(tree_counts, data.X))
    return np.array([compute_score(data, predictions) for predictions in staged_predictions])
