"""Newton boosting estimators."""

from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs

from explainer._kernel.tree_training import FeatureIndex
from explainer.models.base import BaseBoosting, BaseBoostingClassifier, BaseRegressor
from explainer.training.newton_boosting import fit_newton_parallel
from explainer.training.newton_params import NewtonParams
from explainer.training.seeds import RandomSource
from explainer.training.training_data import index_feature_matrix


class _NewtonBoosting(BaseBoosting):
    def __init__(
        self,
        *,
        n_estimators: int | None = None,
        learning_rate: float | None = None,
        max_depth: int | None = None,
        reg_lambda: float | None = None,
        gamma: float | None = None,
        min_child_weight: float | None = None,
        subsample: float | None = None,
        colsample_bytree: float | None = None,
        tree_method: str | None = None,
        max_bin: int | None = None,
        grow_policy: str | None = None,
        max_leaves: int | None = None,
        n_jobs: int | None = None,
        random_state: RandomSource = None,
    ) -> None:
        """As in XGBoost, None selects the default of `NewtonParams`, and random_state=None is seed 0."""
        self._store_params(locals())

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        data = self._build_training_data(X, y, sample_weight)
        self.ensemble_ = fit_newton_parallel(
            data, self._get_newton_params(), self.random_state or 0, effective_n_jobs(self.n_jobs)
        )
        self.intercept_ = self.ensemble_.intercept
        return self

    def _get_newton_params(self) -> NewtonParams:
        values = {name: getattr(self, name) for name in NewtonParams._fields}
        return NewtonParams(**{name: value for name, value in values.items() if value is not None})

    def _build_feature_index(self, X: np.ndarray) -> FeatureIndex:
        return index_feature_matrix(
            X, assigned_features=range(0)
        )  # each thread indexes its own features later

    def _compute_raw_importances(self) -> np.ndarray:
        """XGBoost's default importance: the mean gain of a feature's splits."""
        trees = self.ensemble_.trees
        split_features = np.concatenate([tree.feature[tree.split_nodes] for tree in trees])
        split_counts = np.bincount(split_features, minlength=self.n_features_in_)
        total_gains = sum(tree.sum_gain_by_feature(self.n_features_in_) for tree in trees)
        return total_gains / np.maximum(split_counts, 1)


class NewtonBoostingClassifier(_NewtonBoosting, BaseBoostingClassifier):
    """Equivalent to XGBClassifier. It also accepts class labels of any type."""


class NewtonBoostingRegressor(_NewtonBoosting, BaseRegressor):
    """Equivalent to XGBRegressor with squared error."""
