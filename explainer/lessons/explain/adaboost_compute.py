"""Reconstructs the sample weights of each round of an imported AdaBoost model."""

from dataclasses import dataclass

import numpy as np

from explainer.adapters.model_with_data import ModelWithData, TrainingDataMatch
from explainer.lessons.adaboost.compute import FittedEstimator, predict_classes
from explainer.training.adaboost import WeightedStump


@dataclass(frozen=True, eq=False)
class ReconstructedEstimators:
    estimators: list[FittedEstimator]  # the sample weights of each sum to 1
    has_sample_weights: bool  # if False, the sample weights are uniform and each error is 0


def reconstruct_estimators(fitted: ModelWithData) -> ReconstructedEstimators:
    trees = fitted.model.trees
    estimator_weights = np.asarray(fitted.imported_model.estimator_weights)[: len(trees)].tolist()
    if estimators := _replay_weight_updates(fitted, estimator_weights):
        return ReconstructedEstimators(estimators, has_sample_weights=True)
    uniform_weight = _create_uniform_weights(len(fitted.data))
    estimators = [
        (WeightedStump(tree, 0, estimator_weight), uniform_weight)
        for tree, estimator_weight in zip(trees, estimator_weights, strict=True)
    ]
    return ReconstructedEstimators(estimators, has_sample_weights=False)


def _replay_weight_updates(
    fitted: ModelWithData, estimator_weights: list[float]
) -> list[FittedEstimator] | None:
    """Run the SAMME updates. Return None unless they reproduce each of the stored `estimator_weights`."""
    if fitted.training_data_match is not TrainingDataMatch.SAME:
        return None
    data = fitted.data
    if fitted.sample_weight is None:
        sample_weight = _create_uniform_weights(len(data))
    else:
        sample_weight = fitted.sample_weight / fitted.sample_weight.sum()
    estimators = []
    for tree, estimator_weight in zip(fitted.model.trees, estimator_weights, strict=True):
        sample_weight = np.maximum(sample_weight, np.finfo(float).eps)
        is_wrong = predict_classes(tree, data.X) != data.y
        error = float(sample_weight @ is_wrong / sample_weight.sum())
        if not np.isclose(_compute_estimator_weight(fitted, error), estimator_weight, rtol=1e-7, atol=1e-12):
            return None
        estimators.append((WeightedStump(tree, error, estimator_weight), sample_weight))
        sample_weight = np.where(is_wrong, sample_weight, sample_weight * np.exp(-estimator_weight))
        sample_weight /= sample_weight.sum()
    return estimators


def _compute_estimator_weight(fitted: ModelWithData, error: float) -> float:
    if not 0 < error < 1:
        return 1
    odds = (1 - error) / error * (fitted.data.task.class_count - 1)
    return fitted.imported_model.hyperparameters["learning_rate"] * np.log(odds)


def _create_uniform_weights(row_count: int) -> np.ndarray:
    return np.full(row_count, 1 / row_count)
