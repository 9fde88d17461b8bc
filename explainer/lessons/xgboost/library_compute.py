"""Compares this package's Newton boosting with the XGBoost library on the test rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy import xgboost

from explainer.analysis.predictions import get_scalar_predictions
from explainer.datasets import Dataset
from explainer.datasets.train_test_split import Holdout, compute_score
from explainer.lessons.common.newton.evaluation import DEFAULT_PARAMS, ModelEvaluation, ModelEvaluator
from explainer.lessons.xgboost.regularization_compute import PENALTY_PARAMS, SCORED_ROUNDS, copy_params
from explainer.training.newton_params import NewtonParams

# Bounds the rounding error of float32 sums over 100 rounds, relative to the largest prediction.
RELATIVE_TOLERANCE = 1e-5


class LibraryEvaluation(NamedTuple):
    version: str
    test_score: float
    test_predictions: np.ndarray  # (n_test_samples,), from `get_scalar_predictions`


def fit_library_model(holdout: Holdout, params: NewtonParams, random_state: int) -> LibraryEvaluation:
    train = holdout.train
    test = holdout.test
    arguments = {"n_jobs": 1, "random_state": random_state, **params._asdict()}
    if train.task.is_classification:
        predictions = xgboost.XGBClassifier(**arguments).fit(train.X, train.y).predict_proba(test.X)
    else:
        predictions = xgboost.XGBRegressor(**arguments).fit(train.X, train.y).predict(test.X)[:, None]
    predictions = predictions.astype(float)
    return LibraryEvaluation(
        xgboost.__version__, compute_score(test, predictions), get_scalar_predictions(test, predictions)
    )


@dataclass(frozen=True, eq=False)
class LibraryComparison:
    test: Dataset
    model: ModelEvaluation
    library: LibraryEvaluation

    @classmethod
    def fit(cls, evaluator: ModelEvaluator, model: ModelEvaluation, tree_method: str) -> LibraryComparison:
        """The library gets `model.params`, except for `tree_method`."""
        params = model.params._replace(tree_method=tree_method)
        library = evaluator.cache.get_or_compute(
            ("library", evaluator.random_state, params),
            lambda: fit_library_model(evaluator.holdout, params, evaluator.random_state),
        )
        return cls(evaluator.holdout.test, model, library)

    @cached_property
    def absolute_differences(self) -> np.ndarray:
        """Shape (n_test_samples,)."""
        return np.abs(self.model.test_predictions - self.library.test_predictions)

    @property
    def mismatch_count(self) -> int:
        """The number of test rows whose predictions differ by more than rounding error."""
        magnitude = 1 if self.test.task.is_classification else np.abs(self.test.y).max()
        return int(np.sum(self.absolute_differences > RELATIVE_TOLERANCE * magnitude))

    @cached_property
    def ranked_row_indices(self) -> np.ndarray:
        """Indices into `test.plotted_indices`, by descending absolute difference."""
        return np.argsort(-self.absolute_differences[self.test.plotted_indices], kind="stable")

    @property
    def example_row_index(self) -> int:
        return int(self.ranked_row_indices[0])

    @property
    def plotted_predictions(self) -> np.ndarray:
        """The (2, n_plotted_rows) predictions of `model` and of `library`."""
        predictions = np.array([self.model.test_predictions, self.library.test_predictions])
        return predictions[:, self.test.plotted_indices]


class LibraryComparisons(NamedTuple):
    """The library's exact search is slow over many rounds, so only `exact` uses it."""

    exact: LibraryComparison  # the defaults, with the tuned penalties
    default: LibraryComparison
    tuned: LibraryComparison

    @classmethod
    def fit(cls, evaluator: ModelEvaluator, tuned_params: NewtonParams) -> LibraryComparisons:
        penalized_model = evaluator.evaluate_model(copy_params(DEFAULT_PARAMS, tuned_params, PENALTY_PARAMS))
        default_model = evaluator.evaluate_model(DEFAULT_PARAMS, SCORED_ROUNDS)
        tuned_model = evaluator.evaluate_model(tuned_params, SCORED_ROUNDS)
        return cls(
            exact=LibraryComparison.fit(evaluator, penalized_model, "exact"),
            default=LibraryComparison.fit(evaluator, default_model, "hist"),
            tuned=LibraryComparison.fit(evaluator, tuned_model, "hist"),
        )
