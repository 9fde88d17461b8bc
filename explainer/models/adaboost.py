"""The AdaBoost estimator."""

from typing import Any, Self

import numpy as np

from explainer.models.base import BaseBoosting, BaseClassifier
from explainer.training.adaboost import build_voting_ensemble, iter_weighted_stumps
from explainer.training.permutation_importance import compute_importances_by_tree
from explainer.training.seeds import RandomSource


class AdaBoostClassifier(BaseBoosting, BaseClassifier):
    """Equivalent to scikit-learn's AdaBoostClassifier on stumps. It also accepts NaN."""

    def __init__(
        self, *, n_estimators: int = 50, learning_rate: float = 1.0, random_state: RandomSource = None
    ) -> None:
        self._store_params(locals())

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        data = self._build_training_data(X, y, sample_weight)
        rounds = iter_weighted_stumps(data, self.n_estimators, self.learning_rate, self.random_state)
        stumps = [stump for stump, _ in rounds]
        self.ensemble_ = build_voting_ensemble(stumps, self.classes_)
        # As in scikit-learn, the rounds after an early end have weight 0 and error 1.
        self.estimator_weights_ = np.zeros(int(self.n_estimators))
        self.estimator_errors_ = np.ones_like(self.estimator_weights_)
        self.estimator_weights_[: len(stumps)] = [stump.estimator_weight for stump in stumps]
        self.estimator_errors_[: len(stumps)] = [stump.error for stump in stumps]
        return self

    def _compute_raw_importances(self) -> np.ndarray:
        trees = self.ensemble_.trees
        return self.estimator_weights_[: len(trees)] @ compute_importances_by_tree(trees, self.n_features_in_)
