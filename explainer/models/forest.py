"""Random forest estimators."""

import warnings
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils.class_weight import compute_class_weight

from explainer._kernel.tree_training import FeatureIndex
from explainer.models.base import BaseClassifier, BaseRegressor, BaseTreeEstimator
from explainer.training.random_forest import Forest, fit_forest
from explainer.training.seeds import RandomSource, draw_bag
from explainer.training.training_data import TrainingData, index_feature_matrix


class _RandomForest(BaseTreeEstimator):
    _supports_multi_output = True

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        for name in ("bootstrap", "oob_score"):
            if not isinstance(getattr(self, name), bool | np.bool_):
                raise ValueError(f"{name} must be True or False, got {getattr(self, name)!r}.")
        if self.oob_score and not self.bootstrap:
            raise ValueError("oob_score=True needs bootstrap=True, because otherwise no row is out-of-bag.")
        data = self._build_training_data(X, y, sample_weight)
        thread_count = effective_n_jobs(self.n_jobs)
        forest = fit_forest(
            data, self._get_tree_params(), self.n_estimators, self.random_state, self.bootstrap, thread_count
        )
        self.ensemble_ = forest.ensemble
        self._seeds = forest.seeds
        self._n_samples = len(data.y)
        self._sample_weight = data.sample_weight
        if self.oob_score:
            self._set_oob_attributes(forest, data)
        return self

    def _build_feature_index(self, X: np.ndarray) -> FeatureIndex:
        return index_feature_matrix(X)  # a copy of X is small compared with the trees

    def _get_bag(self, tree_index: int) -> np.ndarray:
        if not self.bootstrap:
            return np.arange(self._n_samples)
        return draw_bag(self._seeds[tree_index], self._n_samples, self._sample_weight)

    def _apply_class_weight(self, class_weight: Any, y: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
        """Unlike its tree, scikit-learn's forest balances the classes' total weights and not their counts."""
        if isinstance(class_weight, str) and y.ndim == 1:
            factors = compute_class_weight(class_weight, classes=self.classes_, y=y, sample_weight=weight)
            class_weight = dict(zip(self.classes_.tolist(), factors, strict=True))
        return super()._apply_class_weight(class_weight, y, weight)

    def _set_oob_attributes(self, forest: Forest, data: TrainingData) -> None:
        """As in scikit-learn, a row that is in every bag is predicted as 0 and is still scored."""
        votes = forest.compute_out_of_bag_votes(data)
        if not votes.counts.all():
            warnings.warn(
                "Some rows were in every bag, so oob_score_ is unreliable. Increase n_estimators.",
                stacklevel=3,
            )
        margin = votes.totals / np.maximum(votes.counts, 1)[:, None]
        if not isinstance(self, BaseClassifier):
            self.oob_prediction_ = forest.ensemble.predict_from_margin(margin)
            self.oob_score_ = r2_score(data.y, self.oob_prediction_)
        elif data.n_outputs == 1:
            self.oob_decision_function_ = margin
            self.oob_score_ = accuracy_score(data.y, margin.argmax(axis=1))
        else:  # subset accuracy: a row is correct only if every output is
            is_correct = self._predict_from_margin(margin) == self._predict_from_margin(data.y)
            self.oob_score_ = is_correct.all(axis=1).mean()


class RandomForestClassifier(_RandomForest, BaseClassifier):
    """Equivalent to scikit-learn's RandomForestClassifier."""

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = "sqrt",
        max_leaf_nodes: int | None = None,
        bootstrap: bool = True,
        oob_score: bool = False,
        n_jobs: int | None = None,
        random_state: RandomSource = None,
        class_weight: dict[Any, float] | str | None = None,
        ccp_alpha: float = 0.0,
    ) -> None:
        self._store_params(locals())


class RandomForestRegressor(_RandomForest, BaseRegressor):
    """Equivalent to scikit-learn's RandomForestRegressor."""

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = 1.0,
        max_leaf_nodes: int | None = None,
        bootstrap: bool = True,
        oob_score: bool = False,
        n_jobs: int | None = None,
        random_state: RandomSource = None,
        ccp_alpha: float = 0.0,
    ) -> None:
        self._store_params(locals())
