"""Boosting at several learning rates, with early stopping, and against a random forest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from explainer.analysis.staged_scores import StagedScores, list_checkpoints
from explainer.datasets import Dataset
from explainer.datasets.train_test_split import Holdout, compute_score, count_class_rows
from explainer.errors import UnsuitableTable
from explainer.training.forest_batches import ForestBatches
from explainer.training.gradient_boosting import (
    EARLY_STOPPING_TOLERANCE,
    EarlyStopping,
    compute_mean_loss,
    fit_boosting,
    get_deviance_factor,
    split_validation_data,
)
from explainer.training.training_data import TrainingData
from explainer.training.tree_params import TreeParams
from explainer.trees import Ensemble

LEARNING_RATES = (1.0, 0.3, 0.1, 0.05)
FOREST_MIN_SAMPLES_LEAF = 5
# Scoring is slow, so it is limited to these rounds, which are densest where scores change fastest.
SCORED_ROUNDS = (1, 2, 3, 5, 7, 10, 15, 25, 35, 50, 75, 100, 150, 200, 250)
MAX_LOSS = 1e100  # replaces overflow and NaN, so that every loss can be compared and rounded
MAX_NEW_MINIMUM_ROUNDS = 5  # see `EarlyStoppingRun.select_key_rounds`


@dataclass(frozen=True, kw_only=True)
class BoostingParams:
    learning_rate: float
    n_estimators: int
    max_depth: int
    random_state: int

    def fit_model(
        self, rows: TrainingData, early_stopping: EarlyStopping | None = None
    ) -> tuple[Ensemble, np.ndarray]:
        """Return the model and its (n_rounds + 1,) training losses."""
        model, losses = fit_boosting(
            rows,
            TreeParams("squared_error", self.max_depth),
            self.n_estimators,
            self.learning_rate,
            self.random_state,
            early_stopping=early_stopping,
        )
        return model, np.fmin(losses, MAX_LOSS)


def compute_staged_losses(model: Ensemble, rows: TrainingData) -> np.ndarray:
    """Return the (n_rounds + 1,) mean losses on `rows`: before the first round, and after each."""
    initial_margin = np.tile(model.intercept, (len(rows.y), 1))
    margins = chain([initial_margin], model.iter_staged_margins(rows.indexed_features.X))
    losses = [compute_mean_loss(rows, np.ascontiguousarray(margin.T)) for margin in margins]
    return np.fmin(losses, MAX_LOSS)


@dataclass(frozen=True, eq=False)
class LearningRateRun:
    learning_rate: float
    model: Ensemble
    train_losses: np.ndarray  # (n_rounds + 1,), indexed by round; round 0 has no trees
    test_losses: np.ndarray  # (n_rounds + 1,)

    @classmethod
    def fit(cls, holdout: Holdout, params: BoostingParams) -> LearningRateRun:
        model, train_losses = params.fit_model(holdout.train.training_data)
        test_losses = compute_staged_losses(model, holdout.test.training_data)
        return cls(params.learning_rate, model, train_losses, test_losses)

    @property
    def round_count(self) -> int:
        return len(self.test_losses) - 1

    @property
    def best_round(self) -> int:
        return int(self.test_losses.argmin())

    @property
    def best_test_loss(self) -> float:
        return float(self.test_losses.min())


@dataclass(frozen=True, eq=False)
class RateComparison:
    """One run per element of LEARNING_RATES, of which the nearest is replaced by the selected rate."""

    runs: tuple[LearningRateRun, ...]
    selected_index: int

    @classmethod
    def fit(cls, holdout: Holdout, params: BoostingParams) -> RateComparison:
        log_ratios = np.log(np.divide(LEARNING_RATES, params.learning_rate))
        selected_index = int(np.abs(log_ratios).argmin())
        rates = list(LEARNING_RATES)
        rates[selected_index] = params.learning_rate
        runs = tuple(LearningRateRun.fit(holdout, replace(params, learning_rate=rate)) for rate in rates)
        return cls(runs, selected_index)

    @property
    def selected_run(self) -> LearningRateRun:
        return self.runs[self.selected_index]

    @property
    def initial_test_loss(self) -> float:
        return float(self.runs[0].test_losses[0])


def _split_validation_rows(
    train: Dataset, validation_fraction: float, n_iter_no_change: int, random_state: int
) -> tuple[TrainingData, EarlyStopping]:
    """Split as scikit-learn does. If it cannot stratify, split at random and train on a row of each class."""
    rows = train.training_data
    class_sizes = count_class_rows(train)
    validation_count = int(np.ceil(validation_fraction * len(train)))
    if (class_sizes > 1).all() and len(class_sizes) <= min(validation_count, len(train) - validation_count):
        return split_validation_data(rows, validation_fraction, n_iter_no_change, random_state)
    order = np.random.default_rng(random_state).permutation(len(train))
    _, first_positions = np.unique(train.y[order], return_index=True)
    validation_indices = np.delete(order, first_positions)[:validation_count]
    training_rows = rows.select_rows(np.setdiff1d(order, validation_indices))
    return training_rows, EarlyStopping(rows.select_rows(validation_indices), n_iter_no_change)


@dataclass(frozen=True, eq=False, kw_only=True)
class EarlyStoppingRun:
    """Training stops at a round whose validation loss beats none of the previous `n_iter_no_change`."""

    learning_rate: float
    n_iter_no_change: int
    training_row_count: int  # without the validation rows
    validation_row_count: int
    tolerance: float  # a loss beats another if it is lower by more than this
    train_losses: np.ndarray  # (last_round + 1,), indexed by round
    validation_losses: np.ndarray  # (last_round + 1,)
    test_losses: np.ndarray  # (last_round + 1,)

    @classmethod
    def fit(
        cls, holdout: Holdout, params: BoostingParams, validation_fraction: float, n_iter_no_change: int
    ) -> EarlyStoppingRun:
        try:
            training_rows, early_stopping = _split_validation_rows(
                holdout.train, validation_fraction, n_iter_no_change, params.random_state
            )
            model, train_losses = params.fit_model(training_rows, early_stopping)
        except ValueError:
            raise UnsuitableTable("There are too few rows to set some aside for early stopping.") from None
        return cls(
            learning_rate=params.learning_rate,
            n_iter_no_change=n_iter_no_change,
            training_row_count=len(training_rows.y),
            validation_row_count=len(early_stopping.validation_data.y),
            tolerance=EARLY_STOPPING_TOLERANCE / get_deviance_factor(training_rows),
            train_losses=train_losses,
            validation_losses=compute_staged_losses(model, early_stopping.validation_data),
            test_losses=compute_staged_losses(model, holdout.test.training_data),
        )

    @property
    def last_round(self) -> int:
        return len(self.validation_losses) - 1

    def get_window_rounds(self, round_number: int) -> range:
        """Return the earlier rounds that `round_number` is compared with: at most `n_iter_no_change`."""
        return range(max(1, round_number - self.n_iter_no_change), round_number)

    def compute_beaten_mask(self, round_number: int) -> np.ndarray:
        """Return an (n_iter_no_change,) mask over the window. Its leading empty slots count as beaten."""
        losses = self.validation_losses[self.get_window_rounds(round_number)]
        window = np.append(np.full(self.n_iter_no_change - len(losses), np.inf), losses)
        return self.validation_losses[round_number] + self.tolerance < window

    def count_beaten_rounds(self, round_number: int) -> int:
        return int(self.compute_beaten_mask(round_number).sum())

    def select_key_rounds(self) -> list[int]:
        """Return the first, best and last rounds, and some where the beaten count reaches a new minimum."""
        best_round = 1 + int(self.validation_losses[1:].argmin())
        counts = [self.count_beaten_rounds(number) for number in range(best_round, self.last_round + 1)]
        running_minimum = np.minimum.accumulate(counts)
        minimum_rounds = best_round + 1 + np.flatnonzero(np.diff(running_minimum))
        if len(minimum_rounds) > MAX_NEW_MINIMUM_ROUNDS:
            positions = np.linspace(0, len(minimum_rounds) - 1, MAX_NEW_MINIMUM_ROUNDS)
            minimum_rounds = minimum_rounds[positions.round().astype(int)]
        return sorted({1, best_round, *minimum_rounds.tolist(), self.last_round})


def score_forest(holdout: Holdout, tree_counts: Sequence[int], random_state: int) -> StagedScores:
    """Return a random forest's scores at each of the ascending `tree_counts`."""
    task = holdout.train.task
    tree_params = TreeParams(min_samples_leaf=FOREST_MIN_SAMPLES_LEAF, max_features=task.default_max_features)
    batches = ForestBatches(holdout.train.training_data, tree_params, tree_counts[-1], random_state)
    totals = [(data, np.zeros((len(data), task.prediction_width))) for data in (holdout.train, holdout.test)]
    scores = []
    for tree_count, trees in batches.iter_segments(tree_counts):
        for data, total in totals:
            total += replace(trees, is_averaged=False).compute_margin(data.X)
        if tree_count in tree_counts:
            scores.append([compute_score(data, total / tree_count) for data, total in totals])
    return StagedScores(*np.transpose(scores))


@dataclass(frozen=True, eq=False)
class ForestComparison:
    """A boosted model, and a random forest with one tree per round. Scores have shape (len(rounds),)."""

    learning_rate: float
    rounds: list[int]
    boosting: StagedScores
    forest: StagedScores

    @classmethod
    def fit(cls, holdout: Holdout, run: LearningRateRun, random_state: int) -> ForestComparison:
        rounds = list_checkpoints(run.round_count, SCORED_ROUNDS)
        boosting = StagedScores.from_ensemble(run.model, holdout, rounds)
        return cls(run.learning_rate, rounds, boosting, score_forest(holdout, rounds, random_state))

    def get_test_scores(self, round_number: int) -> tuple[float, float]:
        """Return the scores of boosting and of the forest at `round_number`, which is in `rounds`."""
        index = self.rounds.index(round_number)
        return self.boosting.test[index], self.forest.test[index]
