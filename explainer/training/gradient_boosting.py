"""Gradient boosting. The loop over rounds is in ext/gradient_boosting.pxi.

The kernel's margins have shape (n_outputs, n_samples), the transpose of `Ensemble`'s.
"""

from dataclasses import replace
from itertools import batched
from typing import NamedTuple

import numpy as np
lazy from sklearn.model_selection import train_test_split

from explainer._kernel import tree_training
from explainer._kernel.tree_training import TreeBuilder
from explainer.training.decision_tree import slice_into_trees
from explainer.training.param_validation import validate_float, validate_integer
from explainer.training.seeds import RandomSource, draw_seeds, get_random_state
from explainer.training.training_data import TrainingData
from explainer.training.tree_params import TreeParams
from explainer.trees import Ensemble, Tree
from explainer.trees.ensemble import Rounds

EARLY_STOPPING_TOLERANCE = 1e-4


class EarlyStopping(NamedTuple):
    """Stop when the validation loss improves on none of the last `n_iter_no_change` rounds."""

    validation_data: TrainingData
    n_iter_no_change: int


def fit_boosting(
    data: TrainingData,
    params: TreeParams,
    n_estimators: int,
    learning_rate: float,
    random_state: RandomSource,
    subsample: float = 1.0,
    early_stopping: EarlyStopping | None = None,
) -> tuple[Ensemble, np.ndarray]:
    """Return the model, and the mean loss before the first round and after each, on that round's rows."""
    learning_rate = validate_float("learning_rate", learning_rate, 0, np.inf)
    n_estimators = validate_integer("n_estimators", n_estimators, 1)
    model = fit_intercept(data, learning_rate)
    builder = params.create_tree_builder(data.indexed_features, 0)
    margins = _tile_intercept(model, data)
    n_outputs = len(margins)
    if validate_float("subsample", subsample, 1e-300, 1) == 1 and early_stopping is None:
        seeds = draw_seeds(random_state, n_estimators * n_outputs)
        all_rounds, all_losses = _run_rounds(builder, params, data, margins, learning_rate, seeds)
        return replace(model, rounds=all_rounds), all_losses

    # Subsampling and early stopping run between rounds, so the kernel fits one round per call.
    generator = get_random_state(random_state)
    weight = data.weight
    monitor = _ValidationMonitor(early_stopping, model) if early_stopping else None
    rounds = []
    losses = [compute_mean_loss(data, margins)]
    for round_index in range(n_estimators):
        is_sampled = _draw_sample_mask(generator, len(weight), subsample)
        round_data = replace(data, sample_weight=weight * is_sampled)
        if not round_data.weight.any():
            raise ValueError(
                f"Round {round_index + 1} sampled only rows with sample_weight 0. "
                f"Increase subsample, which is {subsample}."
            )
        seeds = draw_seeds(generator, n_outputs)
        (trees,), round_losses = _run_rounds(builder, params, round_data, margins, learning_rate, seeds)
        rounds.append(trees)
        losses.append(round_losses[-1])
        if subsample < 1:  # the kernel updates only the margins of the sampled rows
            margins += _predict_round(trees, data, learning_rate) * ~is_sampled
        if monitor and not monitor.record_round(trees):
            break
    return replace(model, rounds=tuple(rounds)), np.array(losses)


class _ValidationMonitor:
    def __init__(self, early_stopping: EarlyStopping, model: Ensemble) -> None:
        self.data = early_stopping.validation_data
        self.learning_rate = model.scale
        self.margins = _tile_intercept(model, self.data)
        self.recent_losses = np.full(early_stopping.n_iter_no_change, np.inf)  # a ring buffer
        self.round_count = 0

    def record_round(self, trees: tuple[Tree, ...]) -> bool:
        """Return whether the validation loss improved on any of `recent_losses`."""
        self.margins += _predict_round(trees, self.data, self.learning_rate)
        loss = compute_mean_loss(self.data, self.margins) * get_deviance_factor(self.data)
        has_improved = bool((loss + EARLY_STOPPING_TOLERANCE < self.recent_losses).any())
        self.recent_losses[self.round_count % len(self.recent_losses)] = loss
        self.round_count += 1
        return has_improved


def fit_intercept(data: TrainingData, learning_rate: float) -> Ensemble:
    """Return an ensemble with no trees, whose intercept minimizes the loss."""
    weight = data.weight
    if not data.n_classes:
        return Ensemble((), np.array([(data.y * weight).sum() / weight.sum()]), learning_rate)
    class_weights = np.bincount(data.y.astype(int), weight, data.n_classes)
    if np.count_nonzero(class_weights) < 2:
        raise ValueError("y has only 1 class with non-zero weight, but boosting needs at least 2 classes.")
    priors = np.maximum(class_weights / class_weights.sum(), np.finfo(float).eps)
    log_priors = np.log(priors)
    if data.n_classes == 2:
        return Ensemble((), np.diff(log_priors), learning_rate, "logistic", classes=data.classes)
    return Ensemble((), log_priors - log_priors.mean(), learning_rate, "softmax", classes=data.classes)


def split_validation_data(
    data: TrainingData, validation_fraction: float, n_iter_no_change: int, random_state: RandomSource
) -> tuple[TrainingData, EarlyStopping]:
    """Hold out the same validation rows as scikit-learn, and return the remaining rows first."""
    n_iter_no_change = validate_integer("n_iter_no_change", n_iter_no_change, 1)
    train_rows, validation_rows = train_test_split(
        np.arange(len(data.y)),
        test_size=validate_float("validation_fraction", validation_fraction, 1e-9, 1 - 1e-9),
        random_state=random_state,
        stratify=data.y if data.n_classes else None,
    )
    return data.select_rows(train_rows), EarlyStopping(data.select_rows(validation_rows), n_iter_no_change)


def get_deviance_factor(data: TrainingData) -> int:
    """For two classes scikit-learn reports the deviance, which is twice the log loss."""
    return 2 if data.n_classes == 2 else 1


def compute_mean_loss(data: TrainingData, margins: np.ndarray) -> float:
    """`margins` has shape (n_outputs, n_samples)."""
    _, mean_loss = tree_training.compute_residuals(data.loss, data.y, data.weight, margins)
    return mean_loss


def compute_residuals(data: TrainingData, margin: np.ndarray) -> np.ndarray:
    """Return the targets of the next round's trees. They and `margin` have shape (n_samples, n_outputs)."""
    margins = np.ascontiguousarray(margin.T)
    residuals, _ = tree_training.compute_residuals(data.loss, data.y, data.weight, margins)
    return residuals.T


def slice_into_rounds(
    nodes: np.ndarray,
    values: np.ndarray,
    subsets: np.ndarray,
    tree_ends: list[int],
    n_outputs: int,
    is_strict: bool = False,
) -> Rounds:
    return tuple(
        batched(slice_into_trees(nodes, values, subsets, tree_ends, is_strict), n_outputs, strict=True)
    )


def _run_rounds(
    builder: TreeBuilder,
    params: TreeParams,
    data: TrainingData,
    margins: np.ndarray,
    learning_rate: float,
    seeds: np.ndarray,
) -> tuple[Rounds, np.ndarray]:
    """Fit one tree per seed, and update `margins` in place."""

    def find_nodes_to_prune(nodes: np.ndarray) -> list[int]:
        return params.find_nodes_to_prune(Tree(nodes, value=nodes["weight"]))  # pruning never reads `value`

    n_outputs = len(margins)
    nodes, values, subsets, tree_ends, losses = tree_training.run_gradient_boosting(
        builder,
        data.loss,
        data.y,
        data.weight,
        margins,
        learning_rate,
        seeds.reshape(-1, n_outputs),
        find_nodes_to_prune if params.ccp_alpha else None,
    )
    return slice_into_rounds(nodes, values, subsets, tree_ends, n_outputs), losses


def _draw_sample_mask(generator: np.random.RandomState, n_samples: int, subsample: float) -> np.ndarray:
    if subsample == 1:
        return np.ones(n_samples, bool)
    sample_size = max(1, int(subsample * n_samples))
    return tree_training.draw_sample_mask(generator.uniform(size=n_samples), sample_size)


def _tile_intercept(model: Ensemble, data: TrainingData) -> np.ndarray:
    return np.repeat(model.intercept[:, None], len(data.y), axis=1)


def _predict_round(trees: tuple[Tree, ...], data: TrainingData, learning_rate: float) -> np.ndarray:
    return learning_rate * np.array([tree.predict(data.X)[:, 0] for tree in trees])
