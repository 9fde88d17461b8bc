"""The models that the bakeoff lesson compares, and how each is fitted."""

from collections.abc import Callable, Mapping
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
lazy from sklearn.impute import SimpleImputer
lazy from sklearn.linear_model import LinearRegression, LogisticRegression
lazy from sklearn.pipeline import make_pipeline
lazy from sklearn.preprocessing import StandardScaler
lazy from xgboost import XGBClassifier, XGBRegressor

from explainer.datasets import Dataset
from explainer.training.decision_tree import fit_tree
from explainer.training.newton_boosting import fit_newton
from explainer.training.newton_params import NewtonParams
from explainer.training.random_forest import fit_forest
from explainer.training.training_data import TrainingData
from explainer.training.tree_params import TreeParams

FOREST_MIN_SAMPLES_LEAF = 5
HISTOGRAM_MIN_SAMPLES_LEAF = 20
# The defaults of scikit-learn's histogram boosting. `fit_histogram_boosting` sets the minimum leaf size.
HISTOGRAM_PARAMS = NewtonParams(
    100, 0.1, 0, reg_lambda=0, max_bin=255, grow_policy="lossguide", max_leaves=31
)
XGBOOST_PARAMS = frozendict(n_estimators=400, max_depth=3, learning_rate=0.05, subsample=0.8)

# Maps (n_samples, n_features) to (n_samples, prediction_width): class probabilities, or one target value.
type Predictor = Callable[[np.ndarray], np.ndarray]


class Model(IntEnum):
    BASELINE = 0
    LINEAR = 1
    TREE = 2
    FOREST = 3
    HISTOGRAM = 4
    XGBOOST = 5
    LINEAR_WITH_PRODUCT = 6  # LINEAR on a dataset that has the interaction as a feature


ENSEMBLES = (Model.FOREST, Model.HISTOGRAM, Model.XGBOOST)


class ModelSpec(NamedTuple):
    """A fit function and its extra arguments. Equal specs give equal results, so a spec is a cache key."""

    fit_function: Callable[..., Predictor]
    arguments: tuple[int, ...] = ()

    def fit(self, data: Dataset, seed: int) -> Predictor:
        return self.fit_function(data.training_data, seed, *self.arguments)


def create_model_specs(min_samples_leaf: int, n_estimators: int) -> Mapping[Model, ModelSpec]:
    """`min_samples_leaf` applies to the single tree, and `n_estimators` to the forest."""
    return {
        Model.BASELINE: ModelSpec(fit_baseline),
        Model.LINEAR: ModelSpec(fit_linear_model),
        Model.TREE: ModelSpec(fit_single_tree, (min_samples_leaf,)),
        Model.FOREST: ModelSpec(fit_random_forest, (n_estimators,)),
        Model.HISTOGRAM: ModelSpec(fit_histogram_boosting),
        Model.XGBOOST: ModelSpec(fit_xgboost),
    }


def fit_baseline(data: TrainingData, seed: int) -> Predictor:
    prediction = _compute_class_proportions(data) if data.n_classes else data.y.mean()
    return lambda X: np.tile(prediction, (len(X), 1))


def fit_linear_model(data: TrainingData, seed: int) -> Predictor:
    """The medians and scales come from the training rows alone, so nothing leaks from a test fold."""
    estimator = LogisticRegression(max_iter=1_000) if data.n_classes else LinearRegression()
    imputer = SimpleImputer(strategy="median", keep_empty_features=True)
    return _fit_estimator(make_pipeline(imputer, StandardScaler(), estimator), data)


def fit_single_tree(data: TrainingData, seed: int, min_samples_leaf: int) -> Predictor:
    return fit_tree(data, TreeParams(min_samples_leaf=min_samples_leaf), seed).predict


def fit_random_forest(data: TrainingData, seed: int, n_estimators: int) -> Predictor:
    max_features = "sqrt" if data.n_classes else None
    tree_params = TreeParams(min_samples_leaf=FOREST_MIN_SAMPLES_LEAF, max_features=max_features)
    return fit_forest(data, tree_params, n_estimators, seed).ensemble.compute_margin


def fit_histogram_boosting(data: TrainingData, seed: int) -> Predictor:
    """`NewtonParams` bounds a leaf's hessian sum, so the row limit is converted at the initial hessian."""
    hessian = 1.0
    if data.n_classes:
        proportions = _compute_class_proportions(data)
        hessian = float(np.min(proportions * (1 - proportions)))
    params = HISTOGRAM_PARAMS._replace(min_child_weight=HISTOGRAM_MIN_SAMPLES_LEAF * hessian)
    ensemble = fit_newton(data, params, seed).ensemble
    return lambda X: ensemble.apply_inverse_link(ensemble.compute_margin(X))


def fit_xgboost(data: TrainingData, seed: int) -> Predictor:
    estimator_class = XGBClassifier if data.n_classes else XGBRegressor
    return _fit_estimator(estimator_class(**XGBOOST_PARAMS, n_jobs=1, random_state=seed), data)


def _compute_class_proportions(data: TrainingData) -> np.ndarray:
    return np.bincount(data.y.astype(int)) / len(data.y)


def _fit_estimator(estimator: Any, data: TrainingData) -> Predictor:
    estimator.fit(data.X.astype(float), data.y)
    predict = estimator.predict_proba if data.n_classes else estimator.predict
    return lambda X: predict(X.astype(float)).reshape(len(X), -1).astype(float)
