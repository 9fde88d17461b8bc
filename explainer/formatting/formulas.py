"""Formulas with substituted values, for one row or candidate split or for each of many."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from explainer.formatting.numbers import NumberFormat, RoundedNumbers, format_percent, round_operands

# A constant, or a value for each row or candidate split.
type FormulaPart = str | Sequence[str] | RoundedNumbers

EQUALS = "  =  "


class FormulaTemplate:
    """One line of text for each row or candidate split, of which indexing formats one."""

    def __init__(self, *parts: FormulaPart) -> None:
        self.parts = parts

    def __getitem__(self, index: int) -> str:
        return "".join(part if isinstance(part, str) else part[index] for part in self.parts)

    def format_result(self, index: int) -> str:
        """Return the right-hand side of the last equation in line `index`."""
        return self[index].rpartition(EQUALS)[2]

    def restrict_to_rows(self, row_indices: np.ndarray) -> FormulaTemplate:
        """Blank all other rows, so that an export contains no data of rows that it does not plot."""
        return FormulaTemplate(*(_restrict_part(part, row_indices) for part in self.parts))


def _restrict_part(part: FormulaPart, row_indices: np.ndarray) -> FormulaPart:
    if isinstance(part, str):
        return part
    row_count = len(part.scaled_integers if isinstance(part, RoundedNumbers) else part)
    if row_count == 1 or row_count <= len(row_indices):
        return part
    is_selected = np.isin(np.arange(row_count), row_indices)
    if isinstance(part, RoundedNumbers):
        return RoundedNumbers(
            part.scaled_integers * is_selected, part.decimals * is_selected, part.parenthesize_negatives
        )
    return [text if selected else "" for text, selected in zip(part, is_selected, strict=True)]


def format_proportion(name: str, numerator: int, denominator: int) -> str:
    return f"{name}  =  {numerator} / {denominator}  =  {format_percent(numerator / denominator)}"


class GainTerm(NamedTuple):
    """A node in a gain formula. Each value is a scalar, or an array with one element per candidate split."""

    weight: Any
    impurities: Sequence[Any]  # one per output, of which there are one or two


def build_gain_formula(
    name: str,
    parent: GainTerm,
    left: GainTerm,
    right: GainTerm,
    gains: np.ndarray,
    number_format: NumberFormat,
    weight_decimals: int,
) -> FormulaTemplate:
    """Return “`name` = parent − w_left/w × left − w_right/w × right = gain” for each of `gains`."""
    output_count = len(parent.impurities)
    unit, decimals, suffix = number_format.unit, number_format.decimals, number_format.suffix
    scaled_gains = gains / unit
    impurities = [impurity / unit for term in (parent, left, right) for impurity in term.impurities]
    weights = [left.weight, right.weight, parent.weight]

    def group_by_node[T](values: Sequence[T]) -> list[Sequence[T]]:
        return [values[start : start + output_count] for start in range(0, len(values), output_count)]

    def compute_gain(weights: Sequence[Any], impurities: Sequence[Any]) -> Any:
        parent_mean, left_mean, right_mean = (
            sum(group) / output_count for group in group_by_node(impurities)
        )
        left_weight, right_weight, total_weight = weights
        return parent_mean - left_weight / total_weight * left_mean - right_weight / total_weight * right_mean

    def build_mean_parts(group: Sequence[RoundedNumbers]) -> list[FormulaPart]:
        if output_count == 1:
            return [group[0], suffix]
        return ["(", group[0], " + ", group[1], f")/2{suffix}"]

    # The weights are rounded first, and the impurities then compensate for their rounding error.
    if weight_decimals:
        *rounded_weights, _ = round_operands(
            lambda *values: compute_gain(values, impurities), weights, scaled_gains, decimals, weight_decimals
        )
    else:
        rounded_weights = [RoundedNumbers.from_values(weight) for weight in weights]
    displayed_weights = [weight.scaled_integers / 10.0**weight.decimals for weight in rounded_weights]
    *rounded_impurities, rounded_gains = round_operands(
        lambda *values: compute_gain(displayed_weights, values), impurities, scaled_gains, decimals
    )

    parent_parts, *child_parts = map(build_mean_parts, group_by_node(rounded_impurities))
    *child_weights, total_weight = rounded_weights
    parts: list[FormulaPart] = [name + EQUALS, *parent_parts]
    for child_weight, impurity_parts in zip(child_weights, child_parts, strict=True):
        parts += ["  −  ", child_weight, "/", total_weight, " × ", *impurity_parts]
    return FormulaTemplate(*parts, EQUALS, rounded_gains, suffix)
