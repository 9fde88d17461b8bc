"""One row's decision path, with values and thresholds rounded so that every displayed comparison holds."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from explainer.datasets import Dataset, Feature
from explainer.datasets.typed_row import apply_overrides
from explainer.formatting.numbers import format_compact, parse_compact
from explainer.formatting.split_conditions import BRANCH_LABELS, format_node_condition, format_thresholds
from explainer.trees import Tree

MAX_UNROUNDED_DIGITS = 6  # a value with at most this many significant digits is displayed in full
MIN_UNROUNDED_MAGNITUDE = 1e4  # so is one this large, since rounding would not shorten it
FLOAT32_RELATIVE_TOLERANCE = 3e-7


@dataclass(frozen=True, eq=False)
class QuerySample:
    """The row whose prediction is explained."""

    dataset: Dataset
    row_index: int
    row: Dataset  # that row alone, with the overrides applied
    overridden_columns: tuple[str, ...]
    reference_data: Dataset  # `dataset`, without the row if it is held out of training

    @classmethod
    def from_dataset(
        cls,
        dataset: Dataset,
        row_index: int,
        overrides: Mapping[str, float] = frozendict(),
        is_held_out: bool = True,
    ) -> Self:
        """`overrides` maps column names to encoded values, as `parse_overrides` returns them."""
        reference_data = dataset
        if is_held_out:
            reference_data = dataset.select_rows(np.delete(np.arange(len(dataset)), row_index))
        row = apply_overrides(dataset, row_index, overrides)
        return cls(dataset, row_index, row, tuple(overrides), reference_data)

    @property
    def X(self) -> np.ndarray:
        """The feature values, of shape (1, n_features)."""
        return self.row.X

    @property
    def y_true(self) -> float | None:
        """The target, or None if any value is overridden."""
        return None if self.overridden_columns else float(self.dataset.y[self.row_index])


@dataclass(frozen=True, kw_only=True)
class PathDecision:
    """One split on a decision path, and the branch that the row takes."""

    node: int
    child: int
    feature: Feature
    condition: str  # true of the rows that go left
    goes_left: bool
    rounded_threshold: float | None = None  # None for a split on categories or on missingness
    is_strict: bool = False  # the condition is x < t, so a value equal to t goes right
    is_missing: bool = False
    is_missingness_split: bool = False
    node_has_missing: bool = False  # whether a reference row in `node` lacks the feature

    @property
    def branch_label(self) -> str:
        return BRANCH_LABELS[not self.goes_left]

    @property
    def operator(self) -> str:
        """The comparison that holds between the row's value and the threshold."""
        if self.is_strict:
            return "<" if self.goes_left else "≥"
        return "≤" if self.goes_left else ">"


type DecisionPath = Sequence[PathDecision]


def trace_decision_path(sample: QuerySample, tree: Tree) -> DecisionPath:
    nodes = tree.get_path(tree.apply(sample.X)[0])
    leaf_indices = tree.apply(sample.reference_data.X)
    return tuple(
        _create_decision(sample, tree, node, child, tree.is_in_subtree(node, leaf_indices))
        for node, child in pairwise(nodes)
    )


def round_feature_value(value: np.float32, decisions: Iterable[PathDecision]) -> float:
    """Round `value` to the fewest digits, at least 4, that keep it on its side of each rounded threshold."""
    shortest = to_shortest_decimal(value)
    candidates = [_round_to_digits(shortest, digits) for digits in range(4, 10)]
    is_short = _round_to_digits(shortest, MAX_UNROUNDED_DIGITS) == shortest
    if is_short or abs(shortest) >= MIN_UNROUNDED_MAGNITUDE:
        candidates.insert(0, shortest)
    for decision in decisions:
        if decision.rounded_threshold is not None:
            candidates = [
                candidate
                for candidate in candidates
                if _is_left(candidate, decision.rounded_threshold, decision.is_strict) == decision.goes_left
            ]
    return candidates[0] if candidates else float(value)


def to_shortest_decimal(value: float | np.float32) -> float:
    """Return the number with the fewest digits that has the same float32 representation as `value`."""
    return float(str(np.float32(value)))


def _create_decision(
    sample: QuerySample, tree: Tree, node: int, child: int, row_mask: np.ndarray
) -> PathDecision:
    """`row_mask` selects the reference rows in `node`."""
    feature_index = tree.feature[node]
    feature = sample.dataset.features[feature_index]
    value = sample.X[0, feature_index]
    node_values = sample.reference_data.X[row_mask, feature_index]
    goes_left = bool(child == tree.left[node])
    if not feature.levels and np.isfinite(tree.threshold[node]):
        threshold = _round_threshold(tree, node, node_values, value, goes_left)
        condition = f"{feature.name} {'<' if tree.is_strict else '≤'} {format_compact(threshold)}"
    else:
        threshold = None
        condition = format_node_condition(sample.reference_data, tree, node, row_mask)
    return PathDecision(
        node=node,
        child=child,
        feature=feature,
        condition=condition,
        goes_left=goes_left,
        rounded_threshold=threshold,
        is_strict=tree.is_strict,
        is_missing=bool(np.isnan(value)),
        is_missingness_split=bool(np.isinf(tree.threshold[node])),
        node_has_missing=bool(np.isnan(node_values).any()),
    )


def _round_threshold(
    tree: Tree, node: int, node_values: np.ndarray, value: np.float32, goes_left: bool
) -> float:
    """Round the node's threshold without moving it past `value` or any of `node_values`."""
    (text,) = format_thresholds(tree.threshold[[node]], np.append(node_values, value), tree.is_strict)
    rounded = parse_compact(text)
    shortest_value = to_shortest_decimal(value)
    # A threshold at some row's value differs from that value only by float32 rounding error.
    short_threshold = _round_to_digits(tree.threshold[node], MAX_UNROUNDED_DIGITS)
    is_equivalent = np.isclose(short_threshold, rounded, rtol=FLOAT32_RELATIVE_TOLERANCE, atol=0)
    if is_equivalent and _is_left(shortest_value, short_threshold, tree.is_strict) == goes_left:
        return short_threshold
    allows_equality = goes_left != tree.is_strict
    if allows_equality and value == np.float32(rounded):
        return shortest_value
    return rounded


def _round_to_digits(value: float, significant_digits: int) -> float:
    return float(f"{value:.{significant_digits}g}")


def _is_left(value: float, threshold: float, is_strict: bool) -> bool:
    return value < threshold if is_strict else value <= threshold
