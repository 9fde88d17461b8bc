"""Gradient boosting estimators."""

from typing import Any, Self

import numpy as np

from explainer.models.base import BaseBoosting, BaseBoostingClassifier, BaseRegressor
from explainer.training.gradient_boosting import fit_boosting, get_deviance_factor, split_validation_data
from explainer.training.seeds import RandomSource


class _GradientBoosting(BaseBoosting):
    def __init__(
        self,
        *,
        learning_rate: float = 0.1,
        n_estimators: int = 100,
        max_depth: int | None = 3,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        max_leaf_nodes: int | None = None,
        subsample: float = 1.0,
        validation_fraction: float = 0.1,
        n_iter_no_change: int | None = None,
        random_state: RandomSource = None,
        ccp_alpha: float = 0.0,
    ) -> None:
        self._store_params(locals())

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        data = self._build_training_data(X, y, sample_weight)
        early_stopping = None
        if self.n_iter_no_change is not None:
            data, early_stopping = split_validation_data(
                data, self.validation_fraction, self.n_iter_no_change, self.random_state
            )
        self.ensemble_, losses = fit_boosting(
            data,
            self._get_tree_params(),
            self.n_estimators,
            self.learning_rate,
            self.random_state,
            self.subsample,
            early_stopping,
        )
        self.n_estimators_ = len(self.ensemble_.rounds)
        self.train_score_ = losses[1:] * get_deviance_factor(data)
        return self

    def _compute_raw_importances(self) -> np.ndarray:
        """Gains are not normalized per tree, so early trees contribute more."""
        trees = self.ensemble_.trees
        return np.sum(
            [tree.sum_gain_by_feature(self.n_features_in_) / tree.weight[0] for tree in trees], axis=0
        )


class GradientBoostingClassifier(_GradientBoosting, BaseBoostingClassifier):
    """Equivalent to scikit-learn's GradientBoostingClassifier with log loss. It also accepts NaN."""


class GradientBoostingRegressor(_GradientBoosting, BaseRegressor):
    """Equivalent to scikit-learn's GradientBoostingRegressor with squared error. It also accepts NaN."""
