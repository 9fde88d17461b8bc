"""AdaBoost (SAMME) on decision stumps."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from explainer.errors import InputError
from explainer.training.param_validation import validate_float, validate_integer
from explainer.training.seeds import RandomSource, draw_seeds
from explainer.training.training_data import TrainingData
from explainer.training.tree_params import TreeParams
from explainer.trees import Ensemble, Tree


class WeightedStump(NamedTuple):
    stump: Tree
    error: float  # the weighted fraction of misclassified rows
    estimator_weight: float


def iter_weighted_stumps(
    data: TrainingData, n_estimators: int, learning_rate: float, random_state: RandomSource
) -> Iterator[tuple[WeightedStump, np.ndarray]]:
    """Yield each stump with the sample weights that it was fitted to.

    Iteration ends after a stump with error 0, or before one that is no better than random guessing.
    """
    learning_rate = validate_float("learning_rate", learning_rate, 1e-300, np.inf)
    n_classes = data.n_classes
    builder = TreeParams(max_depth=1).create_tree_builder(data.indexed_features, n_classes)
    weight = data.weight / data.weight.sum()
    has_weight = weight > 0
    for seed in draw_seeds(random_state, validate_integer("n_estimators", n_estimators, 1)).tolist():
        np.maximum(weight, np.finfo(float).eps, out=weight, where=has_weight)
        stump = Tree(*builder.build_tree(data.y, weight, draw_seeds(seed)))
        class_by_node = stump.value.argmax(axis=1).astype(np.int32)
        is_misclassified = class_by_node[stump.apply(data.X)] != data.y
        error = float((weight * is_misclassified).sum() / weight.sum())
        if error <= 0:
            yield WeightedStump(stump, 0.0, 1.0), weight
            return
        if error >= 1 - 1 / n_classes:
            return
        estimator_weight = learning_rate * float(np.log((1 - error) / error) + np.log(n_classes - 1))
        yield WeightedStump(stump, error, estimator_weight), weight
        # After normalization this equals increasing the misclassified rows' weights, but cannot overflow.
        factor = np.where(is_misclassified, 1, np.exp(-estimator_weight))
        weight = np.multiply(weight, factor, out=factor)
        weight /= weight.sum()


def build_voting_ensemble(stumps: list[WeightedStump], classes: np.ndarray) -> Ensemble:
    """A stump adds `estimator_weight` to its predicted class, and subtracts it evenly from the others."""
    if not stumps:
        raise InputError("No stump does better than guessing on this table, so AdaBoost cannot start.")
    n_classes = len(classes)
    other_class_count = max(1, n_classes - 1)
    rounds = []
    for stump, _, estimator_weight in stumps:
        is_predicted = np.arange(n_classes) == stump.value.argmax(axis=1)[:, None]
        votes = np.where(is_predicted, estimator_weight, -estimator_weight / other_class_count)
        rounds.append((replace(stump, value=votes),))
    scale = 1 / (other_class_count * sum(weighted.estimator_weight for weighted in stumps))
    return Ensemble(tuple(rounds), np.zeros(n_classes), scale, "softmax", classes=classes)
