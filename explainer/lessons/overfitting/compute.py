"""Trees fitted over the values of one parameter, and over a rare class with and without class weights."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from explainer.analysis.evaluation import TreeEvaluation
from explainer.datasets import Dataset
from explainer.datasets.train_test_split import Holdout
from explainer.formatting.scores import ScoreFormat
from explainer.lessons.common.class_weights import apply_balanced_weights
from explainer.training.decision_tree import fit_tree
from explainer.training.tree_params import TreeParams

type ParameterValues = tuple[float | None, ...]  # from the most restrictive to the least

# The rare class is undersampled to at most this many rows per row of the largest class.
MAX_RARE_CLASS_RATIO = 0.12


@dataclass(frozen=True)
class ScoreImprovement:
    """Differences of rounded scores between two trees. Positive is better, whatever the metric."""

    train: float
    test: float

    @property
    def is_overfitting(self) -> bool:
        return self.train > 0 > self.test


@dataclass(frozen=True, eq=False)
class ParameterSweep:
    """One evaluated tree per value of the `TreeParams` field `parameter`. Indices refer to `values`."""

    parameter: str
    values: ParameterValues
    evaluations: tuple[TreeEvaluation, ...]
    is_balanced: bool  # fitted with class_weight="balanced"

    @property
    def holdout(self) -> Holdout:
        return self.evaluations[0].holdout

    @property
    def last_index(self) -> int:
        return len(self.values) - 1

    @cached_property
    def score_format(self) -> ScoreFormat:
        return ScoreFormat(self.holdout.train)

    @cached_property
    def best_index(self) -> int:
        return self.evaluations.index(self.score_format.select_best(self.evaluations))

    @property
    def has_underfitting_tree(self) -> bool:
        """Whether some tree is smaller than the best one and has a worse training score."""
        best = self.evaluations[self.best_index]
        return any(
            evaluation.leaf_count < best.leaf_count and self.compare_trees(index, self.best_index).train > 0
            for index, evaluation in enumerate(self.evaluations)
        )

    def compare_trees(self, from_index: int, to_index: int) -> ScoreImprovement:
        before = self.evaluations[from_index]
        after = self.evaluations[to_index]
        return ScoreImprovement(
            train=self.score_format.compute_improvement(before.train_score, after.train_score),
            test=self.score_format.compute_improvement(before.test_score, after.test_score),
        )

    def has_better_earlier_tree(self, index: int) -> bool:
        return any(self.compare_trees(index, earlier_index).test > 0 for earlier_index in range(index))

    def has_negative_generalization_gap(self, index: int) -> bool:
        evaluation = self.evaluations[index]
        return self.score_format.compute_improvement(evaluation.train_score, evaluation.test_score) > 0

    def repeats_previous_tree(self, index: int) -> bool:
        """Return whether this tree has the previous one's split features and partition of training rows."""
        if index == 0:
            return False
        previous_tree = self.evaluations[index - 1].tree
        tree = self.evaluations[index].tree
        if not np.array_equal(previous_tree.feature, tree.feature):
            return False
        X = self.holdout.train.X
        return np.array_equal(previous_tree.apply(X), tree.apply(X))


@dataclass(frozen=True)
class Recall:
    correct_count: int
    row_count: int

    @property
    def fraction(self) -> float:
        return self.correct_count / self.row_count


@dataclass(frozen=True, eq=False)
class RareClassFit:
    """A tree, and its recall on the test rows of the rare class and on all other test rows."""

    evaluation: TreeEvaluation
    rare_recall: Recall
    other_recall: Recall


@dataclass(frozen=True, eq=False)
class ClassWeightComparison:
    """Two trees fitted to `train`, in which class `class_index` is rare."""

    train: Dataset
    class_index: int
    is_undersampled: bool  # false if the class was already rare
    min_samples_leaf: int
    unweighted: RareClassFit
    balanced: RareClassFit

    @property
    def rare_row_count(self) -> int:
        return int(np.count_nonzero(self.train.y == self.class_index))

    @property
    def rare_row_weight(self) -> float:
        return len(self.train) / (self.train.task.class_count * self.rare_row_count)

    @property
    def row_counts(self) -> np.ndarray:
        """(2,): the training rows of the rare class, and of all other classes."""
        return np.bincount(self.train.y != self.class_index)

    @property
    def total_weights(self) -> np.ndarray:
        """(2,): the balanced weight of the rare class, and of all other classes."""
        class_count = self.train.task.class_count
        return np.array([1, class_count - 1]) * len(self.train) / class_count

    @property
    def improves_rare_recall(self) -> bool:
        return self.balanced.rare_recall.correct_count > self.unweighted.rare_recall.correct_count

    @property
    def reduces_other_recall(self) -> bool:
        return self.balanced.other_recall.correct_count < self.unweighted.other_recall.correct_count


def list_sweep_values(feature_count: int) -> dict[str, ParameterValues]:
    """Return the values of each parameter that can be swept. `max_features` needs two features."""
    values: dict[str, ParameterValues] = {
        "max_depth": (1, 2, 3, 5, 8, 12, None),
        "min_samples_leaf": (150, 50, 20, 5, 1),
        "min_samples_split": (150, 50, 20, 5, 2),
        "max_leaf_nodes": (2, 4, 8, 16, 32, 64, None),
        "min_weight_fraction_leaf": (0.3, 0.1, 0.05, 0.02, 0.01, 0),
    }
    if feature_count > 1:
        sample_sizes = {1, math.isqrt(feature_count), math.ceil(feature_count / 2), feature_count}
        values["max_features"] = tuple(sorted(sample_sizes))
    return values


def fit_sweep(holdout: Holdout, parameter: str, random_state: int, *, is_balanced: bool) -> ParameterSweep:
    values = list_sweep_values(len(holdout.train.features))[parameter]
    evaluations = []
    for value in values:
        settings: dict[str, Any] = {parameter: value}
        evaluations.append(
            _fit_and_evaluate(holdout, TreeParams(**settings), random_state, is_balanced=is_balanced)
        )
    return ParameterSweep(parameter, values, tuple(evaluations), is_balanced)


def compare_class_weights(holdout: Holdout, random_state: int) -> ClassWeightComparison:
    """Undersample the smallest class, then fit one tree without class weights and one with."""
    class_index = _find_smallest_tested_class(holdout)
    train = _undersample_class(holdout.train, class_index, random_state)
    # Weights cannot change a pure leaf's prediction, so the leaves must be large enough to stay impure.
    min_samples_leaf = int(np.clip(len(train) // 5, 2, 20))
    tree_params = TreeParams(min_samples_leaf=min_samples_leaf)
    undersampled_holdout = Holdout(train, holdout.test)
    unweighted = _fit_and_evaluate(undersampled_holdout, tree_params, random_state, is_balanced=False)
    balanced = _fit_and_evaluate(undersampled_holdout, tree_params, random_state, is_balanced=True)
    return ClassWeightComparison(
        train=train,
        class_index=class_index,
        is_undersampled=len(train) < len(holdout.train),
        min_samples_leaf=min_samples_leaf,
        unweighted=_compute_recalls(unweighted, class_index),
        balanced=_compute_recalls(balanced, class_index),
    )


def _fit_and_evaluate(
    holdout: Holdout, tree_params: TreeParams, random_state: int, *, is_balanced: bool
) -> TreeEvaluation:
    train = apply_balanced_weights(holdout.train) if is_balanced else holdout.train
    return TreeEvaluation.from_full_tree(holdout, fit_tree(train.training_data, tree_params, random_state))


def _find_smallest_tested_class(holdout: Holdout) -> int:
    """Recall needs test rows, so classes without any are skipped. The highest class index wins a tie."""
    class_sizes = np.bincount(holdout.train.y.astype(int))
    tested_classes = np.unique(holdout.test.y).astype(int)[::-1]
    return int(tested_classes[class_sizes[tested_classes].argmin()])


def _undersample_class(train: Dataset, class_index: int, random_state: int) -> Dataset:
    max_class_size = np.bincount(train.y.astype(int)).max()
    max_row_count = max(2, round(MAX_RARE_CLASS_RATIO * max_class_size))
    class_rows = np.flatnonzero(train.y == class_index)
    dropped_rows = np.random.default_rng(random_state).permutation(class_rows)[max_row_count:]
    return train.select_rows(np.setdiff1d(np.arange(len(train)), dropped_rows))


def _compute_recalls(evaluation: TreeEvaluation, class_index: int) -> RareClassFit:
    test = evaluation.holdout.test
    is_correct = test.task.decode_predictions(evaluation.predict(test.X)) == test.y
    is_rare = test.y == class_index
    return RareClassFit(
        evaluation,
        rare_recall=Recall(int(is_correct[is_rare].sum()), int(is_rare.sum())),
        other_recall=Recall(int(is_correct[~is_rare].sum()), int((~is_rare).sum())),
    )
