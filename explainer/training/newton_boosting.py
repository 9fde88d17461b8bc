"""Newton boosting, which is XGBoost's algorithm. The loop over rounds is in ext/newton_boosting.pxi.

Margins in this module are float32 with shape (n_outputs, n_samples), the transpose of `Ensemble`'s.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from explainer._kernel import tree_training
from explainer._kernel.tree_training import SplitReducer
from explainer.errors import InputError
from explainer.training.decision_tree import SplitCandidates
from explainer.training.gradient_boosting import fit_intercept, slice_into_rounds
from explainer.training.newton_params import NewtonParams
from explainer.training.param_validation import validate_float, validate_integer
from explainer.training.seeds import RandomSource, draw_seeds
from explainer.training.training_data import TrainingData
from explainer.trees import Ensemble, Tree
from explainer.trees.ensemble import Rounds

MAX_THREAD_COUNT = 8  # the limit of SplitReducer
MIN_FEATURES_PER_THREAD = 2
MIN_CELLS_PER_THREAD = 10_000


@dataclass(frozen=True, eq=False)
class NewtonFit:
    """A fitted model, with the inputs needed to recompute any of its rounds.

    In its trees, a node's `weight` is H, its value is −G / (H + λ), and gain × weight is XGBoost's gain.
    """

    ensemble: Ensemble
    training_data: TrainingData  # quantized if params.tree_method is "hist"
    params: NewtonParams
    seeds: np.ndarray  # (n_estimators, n_outputs)

    def compute_margin_before(self, round_index: int) -> np.ndarray:
        margins = _tile_intercept(self.ensemble, self.training_data)
        for trees in self.ensemble.rounds[:round_index]:
            leaf_values = np.array([tree.predict(self.training_data.X)[:, 0] for tree in trees], np.float32)
            margins += leaf_values * np.float32(self.ensemble.scale)
        return margins

    def compute_gradients(self, round_index: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the (gradients, hessians) that the round was fitted to: (n_samples, n_outputs) each."""
        data = self.training_data
        margins = self.compute_margin_before(round_index)
        residuals, hessians = tree_training.compute_gradients(data.loss, data.y, data.weight, margins)
        return -residuals.T, hessians.T

    def replace_params(self, **changes: Any) -> NewtonFit:
        """Return a copy with the same trees and other params. The fit must have tree_method="exact"."""
        params = self.params._replace(**changes)
        index = params.reindex_features(self.training_data.indexed_features)
        return replace(self, training_data=replace(self.training_data, indexed_features=index), params=params)

    def refit_round(self, round_index: int) -> tuple[Tree, ...]:
        """Return the trees that `params` produce from the round's gradients."""
        margins = self.compute_margin_before(round_index)
        seeds = self.seeds[round_index : round_index + 1]
        return _run_rounds(self.training_data, self.params, margins, seeds)[0]

    def get_tree_sample(self, round_index: int, output: int = 0) -> tuple[np.ndarray, list[int]]:
        """Return the row mask and the features that were sampled for one tree."""
        n_features = self.training_data.indexed_features.n_features
        return tree_training.draw_tree_sample(
            self.seeds[round_index, output],
            self.training_data.weight,
            self.params.subsample,
            n_features,
            self.params.count_features_per_tree(n_features),
        )

    def find_split_candidates(
        self, gradients: np.ndarray, hessians: np.ndarray, row_mask: np.ndarray
    ) -> SplitCandidates:
        """Scan the node that holds the rows in `row_mask`. Gains are divided by H, and may be negative."""
        builder = self.params.create_tree_builder(self.training_data.indexed_features)
        return SplitCandidates(*builder.find_split_candidates(-gradients * row_mask, hessians * row_mask))


def fit_newton(data: TrainingData, params: NewtonParams, random_state: RandomSource) -> NewtonFit:
    if not data.indexed_features.is_quantized:
        data = replace(data, indexed_features=params.reindex_features(data.indexed_features))
    model, seeds = _initialize_fit(data, params, random_state)
    rounds = _run_rounds(data, params, _tile_intercept(model, data), seeds)
    return NewtonFit(replace(model, rounds=rounds), data, params, seeds)


def fit_newton_parallel(
    data: TrainingData, params: NewtonParams, random_state: RandomSource, thread_count: int
) -> Ensemble:
    """Fit the same model as `fit_newton`. Each thread indexes and scans its own subset of the features."""
    X = data.X
    n_features = X.shape[1]
    limits = MAX_THREAD_COUNT, n_features // MIN_FEATURES_PER_THREAD, X.size // MIN_CELLS_PER_THREAD
    thread_count = max(1, min(thread_count, *limits))
    model, seeds = _initialize_fit(data, params, random_state)
    reducer = SplitReducer(thread_count)

    def run_thread(thread_index: int) -> Rounds:
        try:
            features = range(thread_index, n_features, thread_count)
            index = params.build_feature_index(X, assigned_features=features)
            thread_data = replace(data, indexed_features=index)
            return _run_rounds(
                thread_data, params, _tile_intercept(model, data), seeds, reducer, thread_index
            )
        except BaseException:
            reducer.abort()
            raise

    with ThreadPoolExecutor(thread_count) as pool:
        try:
            futures = [pool.submit(run_thread, thread_index) for thread_index in range(1, thread_count)]
            rounds = run_thread(0)
        except BaseException:
            reducer.abort()
            raise
        for future in futures:
            future.result()
    return replace(model, rounds=rounds)


def _initialize_fit(
    data: TrainingData, params: NewtonParams, random_state: RandomSource
) -> tuple[Ensemble, np.ndarray]:
    """Return an ensemble with no trees, and seeds of shape (n_estimators, n_outputs)."""
    model = _fit_float32_intercept(data, validate_float("learning_rate", params.learning_rate, 0, 1e30))
    n_estimators = validate_integer("n_estimators", params.n_estimators, 1)
    seeds = draw_seeds(random_state, n_estimators * len(model.intercept))
    return model, seeds.reshape(n_estimators, -1)


def _run_rounds(
    data: TrainingData,
    params: NewtonParams,
    margins: np.ndarray,
    seeds: np.ndarray,
    reducer: SplitReducer | None = None,
    thread_index: int = 0,
) -> Rounds:
    """Fit one tree per seed, and update `margins` in place."""
    builder = params.create_tree_builder(data.indexed_features)
    if reducer is not None:
        builder.attach_reducer(reducer, thread_index)
    arrays = tree_training.run_newton_boosting(
        builder,
        data.loss,
        data.y,
        data.weight,
        margins,
        params.learning_rate,
        validate_float("subsample", params.subsample, 1e-30, 1),
        params.count_features_per_tree(data.indexed_features.n_features),
        seeds,
    )
    if not np.isfinite(margins).all():
        raise InputError(
            "The model's numbers overflowed. Lower learning_rate, raise reg_lambda or rescale the target."
        )
    return slice_into_rounds(*arrays, len(margins), is_strict=True)


def _fit_float32_intercept(data: TrainingData, learning_rate: float) -> Ensemble:
    """`fit_intercept`, with each intermediate value rounded to float32 as in XGBoost."""
    model = fit_intercept(data, learning_rate)
    if not data.n_classes:
        if data.weight.sum() * np.ptp(data.y) > 1e18:
            raise InputError(
                "The target is too large for Newton boosting, which squares it in float32. Rescale it."
            )
        return replace(model, intercept=model.intercept.astype(np.float32).astype(float))
    class_weights = np.bincount(data.y.astype(int), data.weight, data.n_classes)
    priors = (class_weights / data.weight.sum()).astype(np.float32)
    if data.n_classes == 2:
        one = np.float32(1)
        intercept = -_compute_float32_log(one / priors[1:].clip(1e-6, 1 - 1e-6) - one)
    else:
        log_priors = _compute_float32_log(priors + np.float32(1e-6))
        intercept = log_priors - sum(log_priors / np.float32(len(log_priors)))
    return replace(model, intercept=intercept.astype(float))


def _compute_float32_log(values: np.ndarray) -> np.ndarray:
    """Computed in float64, because NumPy's float32 logarithm can be off by several ulps."""
    return np.log(values.astype(float)).astype(np.float32)


def _tile_intercept(model: Ensemble, data: TrainingData) -> np.ndarray:
    return np.repeat(model.intercept[:, None].astype(np.float32), len(data.y), axis=1)
