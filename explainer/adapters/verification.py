"""Comparing rows with what a model recorded, to establish whether they are its training data."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from explainer.adapters.imported_model import ImportedModel
from explainer.adapters.leaf_values import compute_residuals, iter_leaf_sums, reproduces_leaf_values
from explainer.datasets import Dataset
from explainer.trees import Ensemble, Tree

_SAMPLING_HYPERPARAMETERS = ("subsample", "bagging_fraction", "pos_bagging_fraction", "neg_bagging_fraction")


class TrainingDataMatch(Enum):
    """Whether these are the rows that the model was trained on."""

    SAME = auto()
    WEIGHTED = auto()  # the leaves' row counts match, and their weights do not
    SAME_COUNTS = auto()  # the leaves' sizes match, and their values do not
    DIFFERENT = auto()
    DIFFERENT_OR_WEIGHTED = auto()  # the hessians differ, and the model records no row counts
    UNKNOWN = auto()  # it may have been fitted to a random subsample of them
    NO_TARGET = auto()


class Verification(NamedTuple):
    match: TrainingDataMatch
    weights: np.ndarray | None = None  # the training weights, if they were confirmed and are not all 1
    # The model whose every leaf value was recomputed from the rows' residuals, if any.
    confirmed_model: Ensemble | None = None


def count_draws(imported_model: ImportedModel, tree_index: int, row_count: int) -> np.ndarray:
    """Return how often a tree drew each row. The result is longer if its bag indexes a longer table."""
    if imported_model.get_bag_indices is None:
        return np.ones(row_count, int)
    return np.bincount(imported_model.get_bag_indices(tree_index), minlength=row_count)


def has_reconstructible_gradients(imported_model: ImportedModel) -> bool:
    return imported_model.is_sequential and imported_model.loss in ("squared_error", "log_loss")


@dataclass(frozen=True, eq=False)
class Verifier:
    imported_model: ImportedModel
    model: Ensemble  # in the units of `data`; boosted leaves include the learning rate
    data: Dataset
    sample_weight: np.ndarray | None
    base_margin: np.ndarray | None
    # A step such as TargetEncoder gives the training rows other values in `fit` than in `transform`.
    has_untraced_features: bool

    def verify_rows(self) -> Verification:
        imported_model = self.imported_model
        row_count = len(self.data)
        if imported_model.kind == "forest" and not imported_model.get_bag_indices:
            return Verification(TrainingDataMatch.UNKNOWN)
        draws = count_draws(imported_model, 0, row_count)
        # Unless `max_samples` is set, a bag has as many draws as the training table has rows.
        if len(draws) > row_count or (
            imported_model.hyperparameters.get("max_samples") is None and draws.sum() != row_count
        ):
            return Verification(TrainingDataMatch.DIFFERENT)
        if not self._first_tree.row_count[0]:
            return self._verify_boosting() or Verification(self._classify_by_hessians())
        # scikit-learn's trees do not count rows of zero weight, and histogram boosters do.
        is_counted = [draws > 0, *(draws * weights > 0 for weights in self._iter_weights())]
        if not any(self._matches_record(self._first_tree.row_count, mask, 0) for mask in is_counted):
            return Verification(self._classify_count_mismatch(int(np.count_nonzero(draws))))
        if imported_model.kind in ("tree", "forest"):
            return self._verify_tree(draws)
        if not has_reconstructible_gradients(imported_model):
            return Verification(TrainingDataMatch.SAME)
        return self._verify_boosting() or Verification(TrainingDataMatch.SAME_COUNTS)

    @property
    def _first_tree(self) -> Tree:
        return self.model.rounds[0][0]

    @property
    def _offsets(self) -> np.ndarray:
        if self.base_margin is None:
            return np.zeros((len(self.data), len(self.model.intercept)))
        return self.base_margin

    def _iter_weights(self) -> Iterator[np.ndarray]:
        """Yield the possible training weights. `sample_weight` may already include the class weights."""
        weights = np.ones(len(self.data)) if self.sample_weight is None else self.sample_weight
        if self.imported_model.compute_class_weights:
            yield weights * self.imported_model.compute_class_weights(self.data.y)
        yield weights

    def _matches_record(self, recorded: np.ndarray, row_values: Any, tolerance: float = 1e-4) -> bool:
        """Whether `row_values`, summed over each leaf of the first tree, equal `recorded`."""
        tree = self._first_tree
        sums = np.bincount(tree.apply(self.data.X), row_values, len(tree))
        return np.allclose(sums[tree.leaves], recorded[tree.leaves], tolerance)

    def _classify_count_mismatch(self, row_count: int) -> TrainingDataMatch:
        tree = self._first_tree
        hyperparameters = self.imported_model.hyperparameters
        if tree.row_count[0] >= row_count:
            is_explicable = tree.row_count[0] == row_count and self.has_untraced_features
            return TrainingDataMatch.UNKNOWN if is_explicable else TrainingDataMatch.DIFFERENT
        early_stopping = hyperparameters.get("early_stopping", hyperparameters.get("n_iter_no_change"))
        may_omit_rows = (
            not hyperparameters
            or any((hyperparameters.get(name) or 1) < 1 for name in _SAMPLING_HYPERPARAMETERS)
            or (row_count > 10_000 if early_stopping == "auto" else bool(early_stopping))
            # Rows of zero weight are not counted, as in a tree that was taken from a forest.
            or (self.imported_model.kind == "tree" and tree.weight[0] != tree.row_count[0])
        )
        return TrainingDataMatch.UNKNOWN if may_omit_rows else TrainingDataMatch.DIFFERENT

    def _verify_tree(self, draws: np.ndarray) -> Verification:
        tree = self._first_tree
        data = self.data
        # With bags, weights set the probabilities of the draws and are not applied again.
        candidates = [draws, *self._iter_weights()] if (draws == 1).all() else [draws]
        weights = next(
            (candidate for candidate in candidates if self._matches_record(tree.weight, candidate)), None
        )
        if weights is None:
            return Verification(TrainingDataMatch.WEIGHTED)
        targets = [data.y == index for index in range(data.task.class_count)] or [data.y]
        has_same_values = self.imported_model.hyperparameters.get("criterion") == "absolute_error" or all(
            self._matches_record(tree.value[:, index] * tree.weight, weights * target)
            for index, target in enumerate(targets)
        )
        return Verification(
            TrainingDataMatch.SAME if has_same_values else TrainingDataMatch.SAME_COUNTS,
            None if weights is draws else weights,
        )

    def _matches_hessians(self, model: Ensemble, weights: np.ndarray) -> bool:
        assert self.imported_model.leaf_formula is not None
        _, hessians = compute_residuals(self.data, model, model.intercept + self._offsets)
        scaled_hessians = self.imported_model.leaf_formula.hessian_scale * hessians[:, 0]
        return self._matches_record(self._first_tree.weight, weights * scaled_hessians)

    def _classify_by_hessians(self) -> TrainingDataMatch:
        if len(self.data) < len(self._first_tree.leaves):
            return TrainingDataMatch.DIFFERENT
        if (
            self.imported_model.loss not in ("squared_error", "log_loss")
            or self.imported_model.node_weight_kind != "hessian"
        ):
            return TrainingDataMatch.UNKNOWN
        if not any(self._matches_hessians(self.model, weights) for weights in self._iter_weights()):
            return TrainingDataMatch.DIFFERENT_OR_WEIGHTED
        return TrainingDataMatch.SAME_COUNTS if self.imported_model.is_sequential else TrainingDataMatch.SAME

    def _verify_boosting(self) -> Verification | None:
        formula = self.imported_model.leaf_formula
        if formula is None or not has_reconstructible_gradients(self.imported_model):
            return None
        for weights in self._iter_weights():
            for model in self._iter_initializations():
                if self.imported_model.library == "xgboost" and not self._matches_hessians(model, weights):
                    continue
                if reproduces_leaf_values(iter_leaf_sums(self.data, model, self._offsets, weights), formula):
                    return Verification(
                        TrainingDataMatch.SAME, None if (weights == 1).all() else weights, model
                    )
        return None

    def _iter_initializations(self) -> Iterator[Ensemble]:
        """LightGBM adds its initial score to the first leaves and does not store it, so recompute it."""
        if self.imported_model.library != "lightgbm":
            yield self.model
            return
        data = self.data
        for weights in self._iter_weights():
            if data.task.is_regression:
                yield _replace_intercept(self.model, np.array([np.average(data.y, weights=weights)]))
                continue
            priors = np.bincount(data.y.astype(int), weights, data.task.class_count) / weights.sum()
            scores = np.log(priors.clip(1e-15))
            yield _replace_intercept(self.model, scores if len(self.model.intercept) > 1 else np.diff(scores))
        yield _replace_intercept(self.model, np.zeros_like(self.model.intercept))


def _replace_intercept(model: Ensemble, intercept: np.ndarray) -> Ensemble:
    """Return an equivalent model that starts at `intercept`. The first round absorbs the difference."""
    first_round = tuple(
        replace(tree, value=tree.value + shift * (tree.feature < 0)[:, None])
        for tree, shift in zip(model.rounds[0], model.intercept - intercept, strict=True)
    )
    return replace(model, intercept=intercept, rounds=(first_round, *model.rounds[1:]))
