"""How a tree, a forest and a boosted model each arrive at their prediction for one row."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from explainer.datasets import Dataset
from explainer.lessons.path.decision_path import DecisionPath, QuerySample, trace_decision_path
from explainer.training.decision_tree import fit_tree
from explainer.training.gradient_boosting import fit_boosting
from explainer.training.random_forest import fit_forest
from explainer.training.tree_params import TreeParams
from explainer.trees import Ensemble, Tree

# The first trees get a step each, and the rest come in batches of increasing size.
BATCH_ENDS = (1, 2, 3, 6, 10, 20, 50)


class FittedModels(NamedTuple):
    tree: Tree
    forest: Ensemble
    boosting: Ensemble

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Return the predictions for one row, of shape (3, n_outputs). For classes they are probabilities."""
        boosted = self.boosting.apply_inverse_link(self.boosting.compute_margin(X))
        return np.vstack([self.tree.predict(X), self.forest.compute_margin(X), boosted])


@dataclass(frozen=True, eq=False)
class TreeBatch:
    """The trees `trees[start:end]` of an ensemble, which one step adds."""

    start: int
    end: int
    path: DecisionPath  # through the last of them

    @property
    def size(self) -> int:
        return self.end - self.start


@dataclass(frozen=True, eq=False)
class TreeTrace:
    tree: Tree
    path: DecisionPath
    prediction: np.ndarray  # (n_outputs,)

    @property
    def leaf(self) -> int:
        return self.path[-1].child if self.path else 0


@dataclass(frozen=True, eq=False)
class ForestTrace:
    batches: tuple[TreeBatch, ...]
    votes: np.ndarray  # (n_trees, n_outputs)
    prediction: np.ndarray  # (n_outputs,)

    @property
    def agreeing_tree_count(self) -> int:
        """The number of trees whose most probable class is the forest's."""
        return int(np.count_nonzero(self.votes.argmax(axis=1) == self.prediction.argmax()))


@dataclass(frozen=True, eq=False)
class BoostingTrace:
    batches: tuple[TreeBatch, ...]
    link: str
    learning_rate: float
    sums: np.ndarray  # (n_rounds + 1,): the followed output's margin, initially and after each round
    final_margins: np.ndarray  # (trees_per_round,)
    prediction: np.ndarray  # (n_outputs,)

    def sum_leaf_values(self, start: int, end: int) -> float:
        """Return the total of the row's leaves in `rounds[start:end]`, without the learning rate."""
        return (self.sums[end] - self.sums[start]) / self.learning_rate


@dataclass(frozen=True, eq=False)
class ModelComparison:
    sample: QuerySample
    class_index: int  # the class whose probability is displayed; 0 for regression
    tree: TreeTrace
    forest: ForestTrace
    boosting: BoostingTrace
    predictions: np.ndarray  # (3, n_outputs), in the order of `FittedModels`
    original_predictions: np.ndarray  # the same, for the row without its overrides

    @property
    def paths(self) -> list[DecisionPath]:
        """Every decision path that the lesson displays."""
        batches = (*self.forest.batches, *self.boosting.batches)
        return [self.tree.path, *(batch.path for batch in batches)]


def fit_models(
    data: Dataset, tree_params: TreeParams, n_estimators: int, learning_rate: float, random_state: int
) -> FittedModels:
    training_data = data.training_data
    forest_params = tree_params._replace(max_features=data.task.default_max_features)
    tree = fit_tree(training_data, tree_params, random_state)
    forest = fit_forest(training_data, forest_params, n_estimators, random_state).ensemble
    boosting, _ = fit_boosting(training_data, tree_params, n_estimators, learning_rate, random_state)
    return FittedModels(tree, forest, boosting)


def compare_models(sample: QuerySample, models: FittedModels) -> ModelComparison:
    predictions = models.predict(sample.X)
    class_index = _select_class(sample, predictions)
    tree_count = len(models.forest.trees)
    batch_ends = [*(end for end in BATCH_ENDS if end < tree_count), tree_count]
    return ModelComparison(
        sample=sample,
        class_index=class_index,
        tree=trace_tree(sample, models.tree),
        forest=trace_forest(sample, models.forest, batch_ends),
        boosting=trace_boosting(sample, models.boosting, class_index, batch_ends),
        predictions=predictions,
        original_predictions=models.predict(sample.dataset.X[[sample.row_index]]),
    )


def trace_tree(sample: QuerySample, tree: Tree) -> TreeTrace:
    return TreeTrace(tree, trace_decision_path(sample, tree), tree.predict(sample.X)[0])


def trace_forest(sample: QuerySample, forest: Ensemble, batch_ends: Sequence[int]) -> ForestTrace:
    return ForestTrace(
        batches=trace_batches(sample, forest.trees, batch_ends),
        votes=np.array([tree.predict(sample.X)[0] for tree in forest.trees]),
        prediction=forest.compute_margin(sample.X)[0],
    )


def trace_boosting(
    sample: QuerySample, model: Ensemble, class_index: int, batch_ends: Sequence[int]
) -> BoostingTrace:
    output_index = class_index if model.link == "softmax" else 0
    staged_margins = [margins[0] for margins in model.iter_staged_margins(sample.X)]
    margins = np.array([model.intercept, *staged_margins])
    return BoostingTrace(
        batches=trace_batches(sample, [trees[output_index] for trees in model.rounds], batch_ends),
        link=model.link,
        learning_rate=model.scale,
        sums=margins[:, output_index],
        final_margins=margins[-1],
        prediction=model.apply_inverse_link(margins[-1:])[0],
    )


def trace_batches(
    sample: QuerySample, trees: Sequence[Tree], batch_ends: Sequence[int]
) -> tuple[TreeBatch, ...]:
    """`batch_ends` must increase from 1 to `len(trees)`."""
    return tuple(
        TreeBatch(start, end, trace_decision_path(sample, trees[end - 1]))
        for start, end in pairwise([0, *batch_ends])
    )


def select_plot_features(data: Dataset, model: Ensemble) -> tuple[int, int | None]:
    """Return the x and y feature indices: those with the most gain. Numeric ones separate rows better."""
    features = data.features
    gains = np.sum([tree.sum_gain_by_feature(len(features)) for tree in model.trees], axis=0)
    ranking = sorted(range(len(features)), key=lambda index: (bool(features[index].levels), -gains[index]))
    # The x axis has more space for category names.
    selected = sorted(ranking[:2], key=lambda index: not features[index].levels)
    return selected[0], selected[1] if len(selected) > 1 else None


def _select_class(sample: QuerySample, predictions: np.ndarray) -> int:
    """Return the second of two classes. Of more, return the true one, or else the most probable."""
    task = sample.dataset.task
    if not task.is_multiclass:
        return task.prediction_width - 1
    if sample.y_true is None:
        return int(predictions.sum(axis=0).argmax())
    return int(sample.y_true)
