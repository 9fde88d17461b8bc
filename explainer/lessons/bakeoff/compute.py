"""Cross-validates several models on the same folds of a dataset, and ranks them."""

import os
from collections.abc import Callable, Hashable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
lazy from sklearn.model_selection import KFold, StratifiedKFold

from explainer.analysis.fit_cache import ScopedFitCache
from explainer.datasets import Dataset
from explainer.datasets.train_test_split import Holdout, compute_score, find_rare_classes, format_class_sizes
from explainer.errors import UnsuitableTable
from explainer.formatting.scores import ScoreFormat
from explainer.lessons.bakeoff.model_compute import ENSEMBLES, Model, ModelSpec

FOLD_COUNT = 5
TRAINING_ONLY = -1  # the fold index of a row whose class has fewer than FOLD_COUNT rows

type Grid = tuple[tuple[float, float, int], ...]  # the arguments of `np.linspace`, for each feature


@dataclass(frozen=True, eq=False)
class Folds:
    data: Dataset
    fold_indices: np.ndarray  # (n_samples,): the fold in which each row is tested, or TRAINING_ONLY
    seed: int

    @property
    def sizes(self) -> list[int]:
        return [int(np.count_nonzero(self.fold_indices == fold)) for fold in range(FOLD_COUNT)]

    @cached_property
    def holdouts(self) -> tuple[Holdout, ...]:
        return tuple(map(self._create_holdout, range(FOLD_COUNT)))

    def _create_holdout(self, fold: int) -> Holdout:
        is_test = self.fold_indices == fold
        train = self.data.select_rows(np.flatnonzero(~is_test))
        return Holdout(train, self.data.select_rows(np.flatnonzero(is_test)))


def assign_folds(data: Dataset, seed: int) -> Folds:
    if len(data) < 2 * FOLD_COUNT:
        raise UnsuitableTable(
            f"{FOLD_COUNT} folds need at least {2 * FOLD_COUNT} rows, and this table has {len(data)}."
        )
    rare_classes = find_rare_classes(data, FOLD_COUNT)
    if data.task.is_classification and data.task.class_count - len(rare_classes) < 2:
        raise UnsuitableTable(
            f"{FOLD_COUNT} folds need two classes with at least {FOLD_COUNT} rows each, "
            f"and there are too few of {format_class_sizes(data, rare_classes)}."
        )
    fold_indices = np.full(len(data), TRAINING_ONLY)
    tested_rows = np.flatnonzero(~np.isin(data.y, rare_classes))
    splitter_class = StratifiedKFold if data.task.is_classification else KFold
    splitter = splitter_class(FOLD_COUNT, shuffle=True, random_state=seed)
    for fold, (_, test_indices) in enumerate(splitter.split(tested_rows, data.y[tested_rows])):
        fold_indices[tested_rows[test_indices]] = fold
    return Folds(data, fold_indices, seed)


class CrossValidationResult(NamedTuple):
    predictions: np.ndarray  # (n_samples, prediction_width): out-of-fold, or 0 for TRAINING_ONLY rows
    scores: np.ndarray  # (FOLD_COUNT,)

    @property
    def mean(self) -> float:
        return float(self.scores.mean())

    @property
    def std(self) -> float:
        return float(self.scores.std(ddof=1))


def cross_validate(folds: Folds, spec: ModelSpec) -> CrossValidationResult:
    def predict_fold(holdout: Holdout) -> np.ndarray:
        return spec.fit(holdout.train, folds.seed)(holdout.test.X)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        predictions_by_fold = list(pool.map(predict_fold, folds.holdouts))
    predictions = np.zeros((len(folds.data), predictions_by_fold[0].shape[1]))
    scores = np.zeros(FOLD_COUNT)
    for fold, fold_predictions in enumerate(predictions_by_fold):
        predictions[folds.fold_indices == fold] = fold_predictions
        scores[fold] = compute_score(folds.holdouts[fold].test, fold_predictions)
    return CrossValidationResult(predictions, scores)


@dataclass(frozen=True, eq=False)
class ModelEvaluator:
    """Fits a model when its result is first requested, and keeps the result in `cache`."""

    folds: Folds
    specs: Mapping[Model, ModelSpec]
    cache: ScopedFitCache

    @classmethod
    def from_dataset(
        cls, data: Dataset, seed: int, specs: Mapping[Model, ModelSpec], cache: ScopedFitCache
    ) -> ModelEvaluator:
        # Only the indices are cached, because a cached result must not refer to its dataset.
        fold_indices = cache.get_or_compute(
            (seed, assign_folds), lambda: assign_folds(data, seed).fold_indices
        )
        return cls(Folds(data, fold_indices, seed), specs, cache)

    def evaluate_model(self, model: Model) -> CrossValidationResult:
        spec = self.specs[model]
        return self.cache.get_or_compute((self.folds.seed, spec), lambda: cross_validate(self.folds, spec))

    def compare_models(self, models: Iterable[Model]) -> ModelComparison:
        return ModelComparison(self, {model: self.evaluate_model(model) for model in models})

    def predict_grid(self, model: Model, grid: Grid) -> np.ndarray:
        """Fit `model` to all rows. Return (n_grid_points, prediction_width), the first feature fastest."""
        spec = self.specs[model]

        def fit_and_predict() -> np.ndarray:
            coordinates = np.meshgrid(*(np.linspace(*axis) for axis in grid))
            X = np.column_stack([values.ravel() for values in coordinates])
            return spec.fit(self.folds.data, self.folds.seed)(X)

        return self.cache.get_or_compute((self.folds.seed, spec, grid), fit_and_predict)

    def transform_features(self, transform: Callable[..., Dataset], *arguments: Hashable) -> ModelEvaluator:
        """Return an evaluator of `transform(data, *arguments)`, with the same folds."""
        folds = replace(self.folds, data=transform(self.folds.data, *arguments))
        return ModelEvaluator(folds, self.specs, self.cache.with_scope(transform, arguments))


@dataclass(frozen=True, eq=False)
class ModelComparison:
    """Scores are compared as they are displayed, so that no ranking depends on hidden digits."""

    evaluator: ModelEvaluator
    results: Mapping[Model, CrossValidationResult]

    @property
    def data(self) -> Dataset:
        return self.evaluator.folds.data

    @cached_property
    def score_format(self) -> ScoreFormat:
        return ScoreFormat(self.data)

    @cached_property
    def ranking(self) -> list[Model]:
        """The models other than the baseline, from the best mean score to the worst."""
        means = {model: result.mean for model, result in self.results.items()}
        return [model for model in self._rank_scores(means) if model != Model.BASELINE]

    @property
    def best_ensemble(self) -> Model:
        return next(model for model in self.ranking if model in ENSEMBLES)

    @property
    def ensemble_lead(self) -> float:
        return self.compute_lead(self.best_ensemble, Model.LINEAR)

    @property
    def lead_threshold(self) -> float:
        """The larger standard deviation of the two models in `ensemble_lead`. A clear lead exceeds it."""
        std = max(self.results[Model.LINEAR].std, self.results[self.best_ensemble].std)
        return self.score_format.round_value(std)

    @property
    def has_clear_ensemble_lead(self) -> bool:
        return self.ensemble_lead > self.lead_threshold

    @property
    def ensemble_fold_leads(self) -> np.ndarray:
        """(FOLD_COUNT,): the lead of `best_ensemble` over the linear model on each fold."""
        model = self.best_ensemble
        return np.array([self.compute_lead(model, Model.LINEAR, fold) for fold in range(FOLD_COUNT)])

    def get_score(self, model: Model, fold: int | None = None) -> float:
        """Return the score on `fold`, or the mean score if `fold` is None."""
        result = self.results[model]
        return result.mean if fold is None else result.scores[fold]

    def compute_lead(self, model: Model, other: Model, fold: int | None = None) -> float:
        """Return the difference of the rounded scores, which is positive if `model` is better."""
        return self.score_format.compute_improvement(self.get_score(other, fold), self.get_score(model, fold))

    def rank_on_fold(self, fold: int) -> list[Model]:
        return self._rank_scores({model: self.get_score(model, fold) for model in self.results})

    def _rank_scores(self, scores: Mapping[Model, float]) -> list[Model]:
        sign = self.score_format.sign
        return sorted(scores, key=lambda model: -sign * self.score_format.round_value(scores[model]))
