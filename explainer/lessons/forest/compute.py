"""The scores of a forest by tree count, and the correlation of its trees' errors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from explainer.analysis.evaluation import TreeEvaluation
from explainer.analysis.predictions import get_true_class_probabilities
from explainer.datasets import Dataset
from explainer.datasets.train_test_split import Holdout, compute_score
from explainer.formatting.scores import ScoreFormat
from explainer.training.decision_tree import copy_tree
from explainer.training.forest_batches import ForestBatches
from explainer.training.random_forest import OutOfBagVotes
from explainer.training.seeds import draw_bag
from explainer.training.tree_params import TreeParams
from explainer.trees import Tree

# Two scores are close if they differ by at most: this much AUC or accuracy; this fraction of an error.
SCORE_TOLERANCE = 0.02
RELATIVE_ERROR_TOLERANCE = 0.05
PLATEAU_TOLERANCE_FACTOR = 0.5


@dataclass(frozen=True, eq=False)
class OutOfBagResult:
    score: float  # over the rows that are out of at least one bag; NaN if they are too few to score
    tree_counts: np.ndarray  # (n_train,), the number of trees for which each row is out of bag

    @property
    def row_count(self) -> int:
        return int(np.count_nonzero(self.tree_counts))


@dataclass(frozen=True, eq=False, kw_only=True)
class LeafSizeResult:
    """The summary of a forest for one `min_samples_leaf`. It refers to no dataset, so it can be cached."""

    min_samples_leaf: int
    tree_count: int
    first_tree: Tree
    mean_leaf_count: int
    test_predictions: np.ndarray  # (n_test, prediction_width)
    test_score: float


@dataclass(frozen=True, eq=False, kw_only=True)
class ForestEvaluation:
    """The mappings are keyed by checkpoint: ascending tree counts, of which the last is the whole forest."""

    holdout: Holdout
    tree_params: TreeParams
    seeds: np.ndarray  # (n_trees,)
    first_tree: Tree
    root_features: np.ndarray  # (n_trees,), negative for a tree without splits
    leaf_counts: np.ndarray  # (n_trees,)
    test_errors: np.ndarray  # (n_trees, n_test): the residual, or 1 − the probability of the true class
    test_predictions: Mapping[int, np.ndarray]  # each (n_test, prediction_width)
    test_scores: Mapping[int, float]
    out_of_bag: Mapping[int, OutOfBagResult]  # empty unless evaluated with `oob_score`

    @property
    def checkpoints(self) -> list[int]:
        return list(self.test_scores)

    @property
    def tree_count(self) -> int:
        return len(self.seeds)

    @property
    def final_score(self) -> float:
        return self.test_scores[self.tree_count]

    @property
    def has_splits(self) -> bool:
        return bool((self.root_features >= 0).any())

    @cached_property
    def error_correlations(self) -> np.ndarray:
        """The correlation of `test_errors` for each pair of trees whose errors are not constant."""
        errors = self.test_errors[np.ptp(self.test_errors, axis=1) > 0]
        if len(errors) < 2:
            return np.empty(0)
        return np.corrcoef(errors)[np.triu_indices(len(errors), 1)]

    def get_bag(self, tree_index: int) -> np.ndarray:
        return _draw_training_bag(self.holdout.train, self.seeds[tree_index])

    def count_root_features(self, tree_count: int | None = None) -> np.ndarray:
        """Return the (n_features,) counts of the root splits of the first `tree_count` trees, or of all."""
        features = self.root_features[:tree_count]
        return np.bincount(features[features >= 0], minlength=len(self.holdout.train.features))

    def summarize_leaf_size(self, tree_count: int) -> LeafSizeResult:
        return LeafSizeResult(
            min_samples_leaf=int(self.tree_params.min_samples_leaf),
            tree_count=tree_count,
            first_tree=self.first_tree,
            mean_leaf_count=round(float(self.leaf_counts[:tree_count].mean())),
            test_predictions=self.test_predictions[tree_count],
            test_score=self.test_scores[tree_count],
        )

    def find_plateau(self) -> int:
        """Return the first checkpoint from which every test score is close to the final one."""
        plateau = self.tree_count
        for checkpoint, score in reversed(list(self.test_scores.items())):
            if not are_scores_close(self.holdout.train, score, self.final_score, PLATEAU_TOLERANCE_FACTOR):
                break
            plateau = checkpoint
        return plateau


@dataclass(frozen=True, eq=False, kw_only=True)
class ForestComparison:
    single_tree: TreeEvaluation
    bagging: ForestEvaluation
    forest: ForestEvaluation  # the same bags as `bagging`, with `max_features` candidates per split
    max_features: int

    @property
    def train(self) -> Dataset:
        return self.single_tree.holdout.train

    @property
    def test(self) -> Dataset:
        return self.single_tree.holdout.test


def evaluate_forest(
    holdout: Holdout,
    tree_params: TreeParams,
    checkpoints: Sequence[int],
    random_state: int,
    *,
    oob_score: bool = False,
) -> ForestEvaluation:
    """Fit `checkpoints[-1]` trees in batches, and evaluate them in one pass. Only the first tree is kept."""
    train = holdout.train
    test = holdout.test
    tree_count = checkpoints[-1]
    batches = ForestBatches(train.training_data, tree_params, tree_count, random_state)
    root_features = np.empty(tree_count, int)
    leaf_counts = np.empty(tree_count)
    test_errors = np.empty((tree_count, len(test)))
    prediction_sums = np.zeros((len(test), test.task.prediction_width))
    votes = OutOfBagVotes(train.training_data)
    test_predictions = {}
    out_of_bag = {}
    for index, tree in enumerate(tree for batch in batches for tree in batch.ensemble.trees):
        if index == 0:
            first_tree = copy_tree(tree)  # a view would keep its whole batch in memory
        root_features[index] = tree.feature[0]
        leaf_counts[index] = (len(tree) + 1) / 2
        predictions = tree.predict(test.X)
        prediction_sums += predictions
        test_errors[index] = _compute_errors(test, predictions)
        if oob_score:
            votes.add_tree(tree, _draw_training_bag(train, batches.seeds[index]))
        if (checkpoint := index + 1) in checkpoints:
            test_predictions[checkpoint] = prediction_sums / checkpoint
            if oob_score:
                out_of_bag[checkpoint] = OutOfBagResult(_score_votes(train, votes), votes.counts.copy())
    return ForestEvaluation(
        holdout=holdout,
        tree_params=tree_params,
        seeds=batches.seeds,
        first_tree=first_tree,
        root_features=root_features,
        leaf_counts=leaf_counts,
        test_errors=test_errors,
        test_predictions=test_predictions,
        test_scores={count: compute_score(test, means) for count, means in test_predictions.items()},
        out_of_bag=out_of_bag,
    )


def _draw_training_bag(train: Dataset, seed: int) -> np.ndarray:
    return draw_bag(seed, len(train), train.training_data.sample_weight)


def _compute_errors(test: Dataset, predictions: np.ndarray) -> np.ndarray:
    if test.task.is_classification:
        return 1 - get_true_class_probabilities(test, predictions)
    return predictions[:, 0] - test.y


def _score_votes(train: Dataset, votes: OutOfBagVotes) -> float:
    row_indices = np.flatnonzero(votes.counts)
    y = train.y[row_indices]
    if not len(y) or (train.task.is_binary and np.ptp(y) == 0):
        return math.nan
    # `compute_score` reads only the targets, so the features are not indexed again.
    scored_rows = replace(train, training_data=replace(train.training_data, y=y))
    return compute_score(scored_rows, votes.totals[row_indices] / votes.counts[row_indices, None])


def are_scores_close(data: Dataset, score: float, reference: float, tolerance_factor: float = 1) -> bool:
    """Compare the scores after rounding them as they are displayed."""
    score_format = ScoreFormat(data)
    if data.task.is_classification:
        tolerance = SCORE_TOLERANCE
    else:
        tolerance = RELATIVE_ERROR_TOLERANCE * score_format.round_value(reference)
    difference = abs(score_format.compute_improvement(score, reference))
    return difference <= tolerance_factor * tolerance * (1 + 1e-9)


def select_best_leaf_size(data: Dataset, results: Sequence[LeafSizeResult]) -> LeafSizeResult:
    """Return the first of `results` with the best test score, as displayed."""
    score_format = ScoreFormat(data)
    return max(results, key=lambda result: score_format.sign * score_format.round_value(result.test_score))
