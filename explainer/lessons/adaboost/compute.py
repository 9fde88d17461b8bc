"""The rounds of AdaBoost: sample weights, weighted errors and the cumulative vote."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from explainer.datasets import Dataset
from explainer.datasets.train_test_split import compute_score
from explainer.training.adaboost import WeightedStump, iter_weighted_stumps
from explainer.trees import Tree

# Rounding error can give a positive weight below this to a stump that is no better than chance.
MIN_ESTIMATOR_WEIGHT = 1e-9
STUMP_NODE_COUNT = 3

# An estimator, and the (n_samples,) sample weights to which it was fitted.
type FittedEstimator = tuple[WeightedStump, np.ndarray]


@dataclass(frozen=True, eq=False, kw_only=True)
class AdaBoostRound:
    number: int  # 1-based
    tree: Tree
    weighted_error: float
    estimator_weight: float
    sample_weight: np.ndarray  # (n_samples,), scaled to a mean of 1
    is_tree_wrong: np.ndarray  # (n_samples,)
    is_ensemble_wrong: np.ndarray  # (n_samples,), for the vote of rounds 1 to `number`
    votes: np.ndarray  # (n_plotted, n_classes), the summed estimator weights of rounds 1 to `number`

    @property
    def is_stump(self) -> bool:
        return len(self.tree) <= STUMP_NODE_COUNT

    @property
    def tree_error_count(self) -> int:
        return int(self.is_tree_wrong.sum())

    @property
    def ensemble_error_count(self) -> int:
        return int(self.is_ensemble_wrong.sum())

    @property
    def leaf_classes(self) -> np.ndarray:
        """The (n_leaves,) predicted class indices."""
        return self.tree.value[self.tree.leaves].argmax(axis=1)


@dataclass(frozen=True, eq=False, kw_only=True)
class WeightUpdate:
    """The update after one round: new weight = old weight × factor / normalizer."""

    old_weights: np.ndarray  # (n_plotted,)
    factors: np.ndarray  # (n_plotted,), `wrong_factor` for a misclassified row, else 1
    wrong_factor: float
    normalizer: float  # the mean of old weight × factor over all rows
    wrong_weight_fraction: float  # of the misclassified rows, after the update
    example_row_index: int  # the misclassified plotted row with the largest old weight


@dataclass(frozen=True, eq=False, kw_only=True)
class HoldoutEvaluation:
    staged_scores: np.ndarray  # (n_rounds,)
    correct_count: int  # after the last round
    row_count: int


def predict_classes(tree: Tree, X: np.ndarray) -> np.ndarray:
    return tree.value.argmax(axis=1)[tree.apply(X)]


def compute_weighted_votes(tree: Tree, estimator_weight: float, X: np.ndarray) -> np.ndarray:
    """Return an (n_samples, n_classes) array with `estimator_weight` at each predicted class, else 0."""
    one_hot = np.eye(tree.value.shape[1])
    return estimator_weight * one_hot[predict_classes(tree, X)]


def iter_staged_votes(rounds: Iterable[AdaBoostRound], X: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the (n_samples, n_classes) cumulative votes after each round."""
    votes = np.zeros(1)
    for round_ in rounds:
        votes = votes + compute_weighted_votes(round_.tree, round_.estimator_weight, X)
        yield votes


def fit_rounds(
    data: Dataset, n_estimators: int, learning_rate: float, random_state: int
) -> list[AdaBoostRound]:
    """Fit at most `n_estimators` stumps. The result is empty if the first is no better than chance."""
    estimators = iter_weighted_stumps(data.training_data, n_estimators, learning_rate, random_state)
    return build_rounds(data, takewhile(_is_better_than_chance, estimators))


def _is_better_than_chance(estimator: FittedEstimator) -> bool:
    stump, _ = estimator
    return stump.estimator_weight >= MIN_ESTIMATOR_WEIGHT


def build_rounds(data: Dataset, estimators: Iterable[FittedEstimator]) -> list[AdaBoostRound]:
    rounds = []
    votes = np.zeros((len(data), data.task.class_count))
    for number, ((tree, weighted_error, estimator_weight), sample_weight) in enumerate(estimators, 1):
        votes += compute_weighted_votes(tree, estimator_weight, data.X)
        rounds.append(
            AdaBoostRound(
                number=number,
                tree=tree,
                weighted_error=weighted_error,
                estimator_weight=estimator_weight,
                sample_weight=sample_weight / sample_weight.mean(),
                is_tree_wrong=predict_classes(tree, data.X) != data.y,
                is_ensemble_wrong=votes.argmax(axis=1) != data.y,
                votes=votes[data.plotted_indices],
            )
        )
    return rounds


def compute_weight_update(data: Dataset, round_: AdaBoostRound, next_round: AdaBoostRound) -> WeightUpdate:
    old_weights = round_.sample_weight[data.plotted_indices]
    is_wrong = round_.is_tree_wrong[data.plotted_indices]
    wrong_factor = float(np.exp(round_.estimator_weight))
    new_weights = next_round.sample_weight
    return WeightUpdate(
        old_weights=old_weights,
        factors=np.where(is_wrong, wrong_factor, 1),
        wrong_factor=wrong_factor,
        normalizer=1 - round_.weighted_error + round_.weighted_error * wrong_factor,
        wrong_weight_fraction=new_weights[round_.is_tree_wrong].sum() / new_weights.sum(),
        example_row_index=int(np.argmax(old_weights * is_wrong)),
    )


def get_true_class_votes(data: Dataset, round_: AdaBoostRound) -> np.ndarray:
    """Return the (n_plotted,) votes for each row's true class."""
    return round_.votes[_get_true_class_mask(data)]


def compute_vote_margins(data: Dataset, round_: AdaBoostRound) -> np.ndarray:
    """Return the (n_plotted,) true class's votes minus the best other class's, divided by all votes."""
    other_votes = np.where(_get_true_class_mask(data), 0, round_.votes)
    margins = get_true_class_votes(data, round_) - other_votes.max(axis=1)
    return margins / round_.votes.sum(axis=1)


def _get_true_class_mask(data: Dataset) -> np.ndarray:
    return np.arange(data.task.class_count) == data.y[data.plotted_indices, None]


def evaluate_holdout(test: Dataset, rounds: Iterable[AdaBoostRound]) -> HoldoutEvaluation:
    scores = []
    for votes in iter_staged_votes(rounds, test.X):
        scores.append(compute_score(test, votes))
    is_correct = votes.argmax(axis=1) == test.y
    return HoldoutEvaluation(
        staged_scores=np.array(scores), correct_count=int(is_correct.sum()), row_count=len(test)
    )
