"""The estimators' base classes: input validation, and prediction from an Ensemble."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from explainer._kernel.tree_predictor import overflows_float32
from explainer._kernel.tree_training import FeatureIndex
from explainer.training.permutation_importance import compute_importances_by_tree
from explainer.training.training_data import TrainingData
from explainer.training.tree_params import TreeParams
from explainer.trees import Ensemble
from explainer.trees.tree import as_kernel_array

_FEATURE_CHECKS = frozendict(dtype=np.float32, ensure_all_finite="allow-nan")
_MAX_TARGET_MAGNITUDE = 1e100  # so that squared sums cannot overflow


class BaseTreeEstimator(BaseEstimator):
    """scikit-learn's validation takes longer than a small fit, so plain numeric arrays bypass it."""

    ensemble_: Ensemble
    _supports_multi_output = False

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = self._supports_multi_output
        if tags.classifier_tags:
            tags.classifier_tags.multi_label = self._supports_multi_output
        return tags

    def predict(self, X: Any) -> np.ndarray:
        return self._predict_from_margin(self._compute_margin(X))

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each feature's fraction of the total decrease in impurity."""
        check_is_fitted(self, "ensemble_")
        importances = self._compute_raw_importances()
        return importances / (importances.sum() or 1)

    def _compute_margin(self, X: Any) -> np.ndarray:
        X = self._validate_features(X)
        n_jobs = vars(self).get("n_jobs")
        return self.ensemble_.compute_margin(X, effective_n_jobs(n_jobs) if n_jobs else 1)

    def _predict_from_margin(self, margin: np.ndarray) -> np.ndarray:
        return self.ensemble_.predict_from_margin(margin)

    def _compute_raw_importances(self) -> np.ndarray:
        return compute_importances_by_tree(self.ensemble_.trees, self.n_features_in_).sum(axis=0)

    def _store_params(self, arguments: dict[str, Any]) -> None:
        """Store the constructor's `locals()` unchanged, as scikit-learn requires."""
        self.__dict__.update((name, value) for name, value in arguments.items() if name != "self")

    def _get_tree_params(self) -> TreeParams:
        return TreeParams._make(map(vars(self).get, TreeParams._fields))

    def _build_feature_index(self, X: np.ndarray) -> FeatureIndex:
        return FeatureIndex(X)

    def _validate_features(self, X: Any) -> np.ndarray:
        """Validate the input of a prediction."""
        attributes = vars(self)
        is_fitted_without_names = "ensemble_" in attributes and "feature_names_in_" not in attributes
        if (
            is_fitted_without_names
            and _is_numeric_matrix(X)
            and X.shape[1] == attributes.get("n_features_in_")
        ):
            X = as_kernel_array(X)
            if not overflows_float32(X.ravel("K")):
                return X
        check_is_fitted(self, "ensemble_")
        return validate_data(self, X, reset=False, **_FEATURE_CHECKS)

    def _validate_training_arrays(self, X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """Validate the input of `fit`, and set `n_features_in_` and `feature_names_in_`."""
        if _is_numeric_matrix(X) and _is_target_vector(y, len(X)):
            X = as_kernel_array(X)
            if not overflows_float32(X.ravel("K")):
                self.n_features_in_ = X.shape[1]
                self.__dict__.pop("feature_names_in_", None)
                return X, y
        X, y = validate_data(
            self, X, y, order="F", multi_output=self._supports_multi_output, **_FEATURE_CHECKS
        )
        y = check_array(y, ensure_2d=False, dtype=None, input_name="y")  # rejects a sparse y
        return X, y[:, 0] if y.shape[1:] == (1,) else y

    def _build_training_data(self, X: Any, y: Any, sample_weight: Any) -> TrainingData:
        X, y = self._validate_training_arrays(X, y)
        self.n_outputs_ = y.size // len(y)
        weight = None if sample_weight is None else _validate_sample_weight(sample_weight, len(y))
        if isinstance(self, ClassifierMixin):
            targets, classes = self._encode_classes(y)
            if (class_weight := vars(self).get("class_weight")) is not None:
                weight = self._apply_class_weight(class_weight, y, weight)
            return TrainingData(self._build_feature_index(X), targets, classes, weight, self.n_outputs_)
        targets = np.ascontiguousarray(y, float)
        if not np.abs(targets).max() < _MAX_TARGET_MAGNITUDE:  # np.dot would leave BLAS threads spinning
            raise ValueError(f"Input y contains NaN, infinity or a magnitude >= {_MAX_TARGET_MAGNITUDE}.")
        return TrainingData(self._build_feature_index(X), targets, None, weight, self.n_outputs_)

    def _encode_classes(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Set `classes_` and `n_classes_`, and return the `y` and `classes` of a TrainingData."""
        if y.dtype.kind not in "biuU":
            check_classification_targets(check_array(y, ensure_2d=False, dtype=None, input_name="y"))
        if y.ndim == 1:
            self.classes_: Any = np.unique(y)
            self.n_classes_: Any = len(self.classes_)
            return self.classes_.searchsorted(y).astype(float), self.classes_
        self.classes_ = [np.unique(column) for column in y.T]
        self.n_classes_ = [len(classes) for classes in self.classes_]
        one_hot = [column[:, None] == classes for column, classes in zip(y.T, self.classes_, strict=True)]
        return np.hstack(one_hot).astype(float), np.concatenate(self.classes_)

    def _apply_class_weight(self, class_weight: Any, y: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
        factors = compute_sample_weight(class_weight, y)
        return _validate_sample_weight(factors if weight is None else factors * weight, len(y))


class BaseRegressor(RegressorMixin, BaseTreeEstimator):
    pass


class BaseClassifier(ClassifierMixin, BaseTreeEstimator):
    def predict_proba(self, X: Any) -> np.ndarray | list[np.ndarray]:
        """Return an (n_samples, n_classes) array, or with several outputs a list of one per output."""
        margin = self._compute_margin(X)
        probabilities = self.ensemble_.apply_inverse_link(margin)
        return probabilities if self.n_outputs_ == 1 else self._split_by_output(probabilities)

    def _split_by_output(self, probabilities: np.ndarray) -> list[np.ndarray]:
        return np.split(probabilities, np.cumsum(self.n_classes_)[:-1], axis=1)

    def _predict_from_margin(self, margin: np.ndarray) -> np.ndarray:
        if self.n_outputs_ == 1:
            return self.ensemble_.predict_from_margin(margin)
        outputs = zip(self.classes_, self._split_by_output(margin), strict=True)
        return np.column_stack([classes[probabilities.argmax(axis=1)] for classes, probabilities in outputs])


class BaseBoosting(BaseTreeEstimator):
    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        X = self._validate_features(X)
        return map(self.ensemble_.predict_from_margin, self.ensemble_.iter_staged_margins(X))


class BaseBoostingClassifier(BaseBoosting, BaseClassifier):
    def decision_function(self, X: Any) -> np.ndarray:
        margin = self._compute_margin(X)
        return margin[:, 0] if margin.shape[1] == 1 else margin

    def staged_predict_proba(self, X: Any) -> Iterator[np.ndarray]:
        X = self._validate_features(X)
        return map(self.ensemble_.apply_inverse_link, self.ensemble_.iter_staged_margins(X))


def _is_numeric_matrix(X: Any) -> bool:
    return type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype.kind in "biuf"


def _is_target_vector(y: Any, n_samples: int) -> bool:
    return type(y) is np.ndarray and y.shape == (n_samples,) and y.dtype.kind in "biufU"


def _validate_sample_weight(sample_weight: Any, n_samples: int) -> np.ndarray:
    if np.isscalar(sample_weight):
        sample_weight = np.full(n_samples, sample_weight)
    weight = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, order="C", input_name="sample_weight"
    )
    if weight.shape != (n_samples,):
        raise ValueError(f"sample_weight must have shape ({n_samples},), got {weight.shape}.")
    if weight.min() < 0:
        raise ValueError(f"sample_weight must not be negative, got {weight.min()} in row {weight.argmin()}.")
    if weight.max() == 0:
        raise ValueError("Every sample_weight is zero: at least one must be positive.")
    return weight
