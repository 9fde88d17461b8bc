"""Fits and scores whole Newton-boosted models, and caches the results between builds."""

from dataclasses import dataclass

import numpy as np

from explainer.analysis.fit_cache import ScopedFitCache
from explainer.analysis.predictions import get_scalar_predictions
from explainer.analysis.staged_scores import StagedScores, list_checkpoints
from explainer.datasets.train_test_split import Holdout, compute_score
from explainer.training.decision_tree import copy_tree
from explainer.training.newton_boosting import fit_newton
from explainer.training.newton_params import NewtonParams
from explainer.trees import Tree

# XGBoost's defaults except for `tree_method`, because only its exact search can be reproduced exactly.
DEFAULT_PARAMS = NewtonParams(tree_method="exact")


@dataclass(frozen=True, eq=False)
class ModelEvaluation:
    params: NewtonParams
    first_trees: tuple[Tree, ...]  # those of round 1, one per output
    rounds: tuple[int, ...]  # ascending, and ending at `params.n_estimators`
    scores: StagedScores  # each of shape (len(rounds),)
    test_predictions: np.ndarray  # (n_test_samples,), from `get_scalar_predictions`

    @property
    def train_score(self) -> float:
        return float(self.scores.train[-1])

    @property
    def test_score(self) -> float:
        return float(self.scores.test[-1])


@dataclass(frozen=True, eq=False)
class ModelEvaluator:
    """The scope of `cache` must identify the rows of `holdout`, given `random_state`."""

    holdout: Holdout
    random_state: int
    cache: ScopedFitCache

    def evaluate_model(self, params: NewtonParams, scored_rounds: tuple[int, ...] = ()) -> ModelEvaluation:
        """Score the model after its last round, and after each earlier one of `scored_rounds`."""
        rounds = tuple(list_checkpoints(params.n_estimators, scored_rounds))
        return self.cache.get_or_compute(
            ("model", self.random_state, params, rounds),
            lambda: compute_evaluation(self.holdout, params, rounds, self.random_state),
        )


def compute_evaluation(
    holdout: Holdout, params: NewtonParams, rounds: tuple[int, ...], random_state: int
) -> ModelEvaluation:
    train = holdout.train
    test = holdout.test
    model = fit_newton(train.training_data, params, random_state).ensemble
    margins = model.compute_margins_after(rounds, np.vstack([train.X, test.X]))
    staged_train, staged_test = np.split(model.apply_inverse_link(margins), [len(train)], axis=1)
    scores = StagedScores(
        np.array([compute_score(train, predictions) for predictions in staged_train]),
        np.array([compute_score(test, predictions) for predictions in staged_test]),
    )
    # A cached view would keep the nodes and predictions of every round in memory.
    first_trees = tuple(map(copy_tree, model.rounds[0]))
    test_predictions = get_scalar_predictions(test, staged_test[-1]).copy()
    return ModelEvaluation(params, first_trees, rounds, scores, test_predictions)
