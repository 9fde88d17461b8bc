"""The steps through a selection of an imported boosted model's rounds."""

from collections.abc import Collection
from dataclasses import replace
from itertools import pairwise

import numpy as np

from explainer.adapters.model_with_data import ModelWithData
from explainer.animation.timeline import Timeline
from explainer.datasets import Dataset
from explainer.lessons.boosting.compute import BoostingRound, BoostingRun, summarize_round
from explainer.lessons.boosting.lesson import BoostingStepBuilder
from explainer.lessons.boosting.plots import PANES
from explainer.lessons.explain.boosting_captions import ImportedBoostingCaptions


def build_boosting_timeline(imported: ModelWithData, numbers: Collection[int], output_index: int) -> Timeline:
    run = replay_imported_rounds(imported, numbers, output_index)
    captions = ImportedBoostingCaptions(imported, run)
    builder = BoostingStepBuilder(run, captions, shows_residuals=imported.has_residuals)
    return Timeline(tuple(builder.iter_steps(run.rounds)), PANES, builder.phases, "round", "")


def replay_imported_rounds(
    imported: ModelWithData, numbers: Collection[int], output_index: int
) -> BoostingRun:
    """Summarize the rounds with these `numbers`, and compute the loss after every round."""
    dataset, model = imported.data, imported.scaled_ensemble
    losses = [_compute_loss(dataset, model.apply_inverse_link(next(imported.iter_margins())))]
    rounds = []
    for number, (before, after) in enumerate(pairwise(imported.iter_margins()), 1):
        losses.append(_compute_loss(dataset, model.apply_inverse_link(after)))
        if number in numbers:
            rounds.append(_summarize_imported_round(imported, number, output_index, before, after))
    return BoostingRun(dataset, model, np.array(losses), output_index, rounds, imported.base_margin)


def _summarize_imported_round(
    imported: ModelWithData, number: int, output_index: int, before: np.ndarray, after: np.ndarray
) -> BoostingRound:
    """Where the residuals were not confirmed, the tree's output for each row is plotted instead."""
    dataset = imported.data
    tree = imported.scaled_ensemble.rounds[number - 1][output_index]
    if imported.has_residuals:
        residuals = imported.compute_residuals(before)[:, output_index]
    else:
        residuals = tree.predict(dataset.X)[:, 0]
    round_ = summarize_round(dataset, number, tree, before, residuals, after)
    if not (imported.has_residuals and dataset.task.is_classification):
        return replace(round_, leaf_levels=tree.value[:, 0])
    # A step in log-odds is not on the scale of the residuals, so a classifier's lines stay at their means.
    weights = imported.training_weights
    if weights is None:
        return round_
    leaf_indices = tree.apply(dataset.X)
    weight_sums = np.bincount(leaf_indices, weights, len(tree))
    residual_sums = np.bincount(leaf_indices, weights * residuals, len(tree))
    return replace(round_, leaf_levels=residual_sums / np.where(weight_sums, weight_sums, np.nan))


def _compute_loss(dataset: Dataset, predictions: np.ndarray) -> float:
    """Return the mean squared error or the log loss of (n_samples, n_outputs) `predictions`."""
    if dataset.task.is_regression:
        return float(np.mean((predictions[:, 0] - dataset.y) ** 2))
    probabilities = predictions[np.arange(len(dataset)), dataset.y.astype(int)]
    return float(-np.log(probabilities.clip(1e-300)).mean())
