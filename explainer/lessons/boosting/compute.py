"""The fit of a gradient-boosted model, and what happened in each of its rounds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from explainer.datasets import Dataset
from explainer.training.gradient_boosting import compute_residuals, fit_boosting
from explainer.training.training_data import TrainingData
from explainer.training.tree_params import TreeParams
from explainer.trees import Ensemble, Tree


@dataclass(frozen=True, eq=False)
class BoostingFit:
    model: Ensemble
    losses: np.ndarray  # (n_rounds + 1,): the training loss before the first round and after each

    @property
    def has_diverged(self) -> bool:
        return not self.losses.max() < 1e6 * self.losses[0]


@dataclass(frozen=True, eq=False)
class BoostingRound:
    """One round, for the output that the lesson follows."""

    number: int  # from 1
    tree: Tree
    # Over the plotted rows.
    leaf_indices: np.ndarray  # (n_plotted,)
    residuals: np.ndarray  # (n_plotted,)
    margins_before: np.ndarray  # (n_plotted, n_outputs)
    margins_after: np.ndarray  # (n_plotted, n_outputs)
    # Over all rows.
    residual_sums: np.ndarray  # (n_nodes,)
    hessian_sums: np.ndarray  # (n_nodes,): for squared error, the row counts
    leaf_levels: np.ndarray  # (n_nodes,): the value at which to draw a leaf among the residuals, or NaN
    mean_absolute_residual: float

    @property
    def tree_outputs(self) -> np.ndarray:
        """(n_plotted,): the value of each row's leaf."""
        return self.tree.value[self.leaf_indices, 0]


@dataclass(frozen=True, eq=False)
class BoostingRun:
    """A boosted model on a dataset. `rounds` may be a selection of the model's, and `losses` covers all."""

    dataset: Dataset
    model: Ensemble
    losses: np.ndarray
    output_index: int
    rounds: Sequence[BoostingRound]
    base_margin: np.ndarray | None = None  # (n_samples, n_outputs), if each row starts at its own margin

    @property
    def is_classifier(self) -> bool:
        return self.dataset.task.is_classification

    @property
    def output_count(self) -> int:
        return len(self.model.intercept)

    @property
    def class_index(self) -> int:
        """The class that the lesson follows. A two-class model has one output, for the second class."""
        return self.output_index if self.output_count > 1 else 1

    @property
    def output_name(self) -> str:
        return self.dataset.class_names[self.class_index] if self.is_classifier else self.dataset.target_name

    @property
    def plotted_targets(self) -> np.ndarray:
        """(n_plotted,): the target, or 1 for the followed class and 0 for the others."""
        y_true = self.dataset.y[self.dataset.plotted_indices]
        return (y_true == self.class_index).astype(float) if self.is_classifier else y_true

    def predict_output(self, margins: np.ndarray) -> np.ndarray:
        """Map (n, n_outputs) margins to (n,) predictions, or probabilities of the followed class."""
        return self.model.apply_inverse_link(margins)[:, self.class_index if self.is_classifier else 0]

    def iter_margins(self, X: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
        """Yield a round count and the margins of `X` after it, just before and after each of `rounds`."""
        round_counts = {round_.number - offset for round_ in self.rounds for offset in (0, 1)}
        initial_margins = np.tile(self.model.intercept, (len(X), 1))
        for round_count, margins in enumerate(chain([initial_margins], self.model.iter_staged_margins(X))):
            if round_count in round_counts:
                yield round_count, margins

    def choose_followed_row(self) -> int:
        """Among the plotted rows with the largest first residuals, return one that the trees keep moving."""
        residuals = self.rounds[0].residuals
        # A rare class has fewer than a fifth of the rows, and only its own have positive residuals.
        candidate_count = np.clip(np.sum(residuals > 0), 1, 1 + len(residuals) // 5)
        candidates = np.argsort(-residuals, kind="stable")[:candidate_count]
        moves = np.abs([round_.tree_outputs[candidates] for round_ in self.rounds])
        sustained_moves = np.minimum(np.quantile(moves, 0.25, axis=0), moves[-3:].min(axis=0))
        return int(candidates[sustained_moves.argmax()])


def fit_first_stable_rate(
    dataset: Dataset, tree_params: TreeParams, n_estimators: int, rates: Sequence[float], random_state: int
) -> BoostingFit:
    """Return the fit at the first of `rates` whose loss never exceeds its initial value, or at the last."""
    for rate in rates:
        model, losses = fit_boosting(dataset.training_data, tree_params, n_estimators, rate, random_state)
        if losses.max() <= losses[0] * (1 + 1e-9):
            break
    return BoostingFit(model, losses)


def iter_residuals(dataset: Dataset, model: Ensemble) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Yield each round's margins before, residuals, and margins after, all (n_samples, n_outputs)."""
    margins_before = np.tile(model.intercept, (len(dataset), 1))
    for margins_after in model.iter_staged_margins(dataset.X):
        yield margins_before, compute_residuals(dataset.training_data, margins_before), margins_after
        margins_before = margins_after


def summarize_round(
    dataset: Dataset,
    number: int,
    tree: Tree,
    margins_before: np.ndarray,
    residuals: np.ndarray,
    margins_after: np.ndarray,
) -> BoostingRound:
    """`residuals` is (n_samples,), and the margins are (n_samples, n_outputs)."""
    leaf_indices = tree.apply(dataset.X)
    absolute_residuals = np.abs(residuals)
    residual_sums = np.bincount(leaf_indices, residuals, len(tree))
    row_counts = np.bincount(leaf_indices, minlength=len(tree))
    hessian_sums = row_counts
    if dataset.task.is_classification:  # |y − p| is p or 1 − p, so this is Σ p(1 − p)
        hessian_sums = np.bincount(leaf_indices, absolute_residuals * (1 - absolute_residuals), len(tree))
    plotted = dataset.plotted_indices
    return BoostingRound(
        number=number,
        tree=tree,
        leaf_indices=leaf_indices[plotted],
        residuals=residuals[plotted],
        margins_before=margins_before[plotted],
        margins_after=margins_after[plotted],
        residual_sums=residual_sums,
        hessian_sums=hessian_sums,
        leaf_levels=residual_sums / np.where(row_counts, row_counts, np.nan),
        mean_absolute_residual=absolute_residuals.mean(),
    )


def replay_rounds(dataset: Dataset, fit: BoostingFit, output_index: int) -> BoostingRun:
    rounds = []
    for index, (before, residuals, after) in enumerate(iter_residuals(dataset, fit.model)):
        tree = fit.model.rounds[index][output_index]
        rounds.append(summarize_round(dataset, index + 1, tree, before, residuals[:, output_index], after))
    return BoostingRun(dataset, fit.model, fit.losses, output_index, rounds)


def extract_round_tree(
    dataset: Dataset, model: Ensemble, number: int, output_index: int
) -> tuple[Dataset, Tree]:
    """Return the dataset with round `number`'s residuals as its target, and the tree fitted to them."""
    _, residuals, _ = next(islice(iter_residuals(dataset, model), number - 1, None))
    target = np.ascontiguousarray(residuals[:, output_index])
    training_data = TrainingData(dataset.training_data.indexed_features, target)
    # A classifier's leaves hold Newton steps, but the split search worked on mean residuals.
    tree = model.rounds[number - 1][output_index]
    residual_sums = np.bincount(tree.apply(dataset.X), target)
    mean_residuals = tree.value.copy()
    mean_residuals[tree.leaves, 0] = residual_sums[tree.leaves] / tree.row_count[tree.leaves]
    return replace(dataset, training_data=training_data, class_names=()), replace(tree, value=mean_residuals)
