"""Recomputing a boosted model's leaf values from rows, to check that it was fitted to their residuals."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from explainer.adapters.imported_model import LeafFormula
from explainer.datasets import Dataset
from explainer.trees import Ensemble

# XGBoost accumulates margins in float32, and every library stores gradients in it.
_EPSILON = float(np.finfo(np.float32).eps)
_RELATIVE_TOLERANCE = 2e-5


class LeafSums(NamedTuple):
    """Arrays with one element per leaf. Sums are weighted; errors bound the library's rounding."""

    value: np.ndarray
    residual: np.ndarray
    hessian: np.ndarray
    residual_error: np.ndarray
    hessian_error: np.ndarray
    is_under_category_split: np.ndarray


def compute_residuals(data: Dataset, model: Ensemble, margins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the unweighted negative gradients and hessians, each in the shape of `margins`."""
    if data.task.is_regression:
        return data.y[:, None] - margins, np.ones_like(margins)
    output_count = margins.shape[1]
    probabilities = model.apply_inverse_link(margins)[:, -output_count:]
    is_class = data.y[:, None] == np.arange(data.task.class_count)[-output_count:]
    return is_class - probabilities, probabilities * (1 - probabilities)


def iter_leaf_sums(
    data: Dataset, model: Ensemble, offsets: np.ndarray, weights: np.ndarray
) -> Iterator[LeafSums]:
    """Yield each tree's sums. The leaves of `model` must include the learning rate."""
    margins = model.intercept + offsets
    is_category = np.array([feature.is_category for feature in data.features] + [False])
    label_errors = _EPSILON * (2 if data.task.is_classification else np.abs(data.y))
    for round_index, trees in enumerate(model.rounds):
        residuals, hessians = compute_residuals(data, model, margins)
        margin_errors = _EPSILON * (4 + round_index) * np.abs(margins).max(axis=1)
        for output, tree in enumerate(trees):
            leaf_indices = tree.apply(data.X)
            margins[:, output] += tree.value[leaf_indices, 0]
            if len(tree) == 1 and round_index > 0 and tree.value[0, 0] == 0:
                continue  # a placeholder for a tree that could not be grown
            residual = residuals[:, output]
            hessian = hessians[:, output]
            rounding_errors = label_errors + hessian * margin_errors
            row_terms = (
                residual,
                hessian,
                rounding_errors + _RELATIVE_TOLERANCE * np.abs(residual),
                rounding_errors if data.task.is_classification else 0,
            )
            sums = [np.bincount(leaf_indices, weights * term, len(tree))[tree.leaves] for term in row_terms]
            parent_features = tree.feature[tree.parent[tree.leaves]]
            yield LeafSums(tree.value[tree.leaves, 0], *sums, is_category[parent_features])  # type: ignore[call-arg]


def reproduces_leaf_values(tree_sums: Iterator[LeafSums], formula: LeafFormula) -> bool:
    """Whether one learning rate and one pair of penalties give every leaf value of every tree."""
    if formula.is_recorded:
        return all(_matches_formula(sums, formula) for sums in tree_sums)
    sums = LeafSums(*map(np.concatenate, zip(*tree_sums, strict=True)))
    return any(_matches_formula(sums, candidate) for candidate in _iter_candidate_formulas(sums, formula))


def _matches_formula(sums: LeafSums, formula: LeafFormula) -> bool:
    def match_leaves(l2: float) -> np.ndarray:
        denominator = formula.hessian_scale * sums.hessian + l2
        numerator = np.sign(sums.residual) * np.maximum(np.abs(sums.residual) - formula.l1, 0)
        if formula.max_delta_step > 0:
            limit = formula.max_delta_step * denominator
            numerator = numerator.clip(-limit, limit)
        denominator_error = formula.hessian_scale * sums.hessian_error + _RELATIVE_TOLERANCE * denominator
        tolerance = formula.learning_rate * sums.residual_error + np.abs(sums.value) * denominator_error
        return np.abs(sums.value * denominator - formula.learning_rate * numerator) <= tolerance

    matches = match_leaves(formula.l2)
    if formula.categorical_l2:
        matches |= sums.is_under_category_split & match_leaves(formula.l2 + formula.categorical_l2)
    return bool(matches.all())


def _iter_candidate_formulas(sums: LeafSums, default: LeafFormula) -> Iterator[LeafFormula]:
    """Yield `default`, then least-squares estimates of one, two and three of its parameters.

    The formula is linear in them: value·H = rate·R − l2·value − rate·l1·sign(value).
    """
    yield default
    is_used = (sums.value != 0) & (sums.residual_error > 0)
    if default.categorical_l2:
        is_used &= ~sums.is_under_category_split
    value = sums.value[is_used]
    errors = sums.residual_error[is_used]
    design = np.column_stack([sums.residual[is_used], -value, -np.sign(value)]) / errors[:, None]
    response = value * default.hessian_scale * sums.hessian[is_used] / errors
    # Two spare equations, so that an estimate cannot fit by construction.
    for free_count in range(1, min(3, len(value) - 2) + 1):
        parameters = np.array([default.learning_rate, default.l2, 0.0])
        fixed_terms = design[:, free_count:] @ parameters[free_count:]
        parameters[:free_count] = np.linalg.lstsq(design[:, :free_count], response - fixed_terms)[0]
        learning_rate, l2, scaled_l1 = parameters.clip(0).tolist()
        if learning_rate > 0:
            yield replace(default, learning_rate=learning_rate, l2=l2, l1=scaled_l1 / learning_rate)
