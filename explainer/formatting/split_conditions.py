"""Formats the condition of a split, which is always true for the rows of the left child."""

from collections.abc import Callable

import numpy as np

from explainer.datasets import Dataset, Feature
from explainer.formatting.abbreviation import strip_common_words
from explainer.formatting.numbers import format_compact
from explainer.text import join_with_conjunction
from explainer.trees import Tree

BRANCH_LABELS = ("yes", "no")  # left, right
MISSING_SIDE_NAMES = ("right", "left")  # indexed by missing_left
MAX_LISTED_CATEGORIES = 4
MAX_TITLE_CONDITION_LENGTH = 50  # characters
_MAX_SECOND_CATEGORY_LENGTH = 12
_MIN_THRESHOLD_DIGITS = 3
_MAX_THRESHOLD_DIGITS = 10
_FLOAT32_BOUND = 3.4e38


class SubsetCondition(str):
    """A condition on a set of categories."""

    abbreviations: tuple[str, ...] = ()  # equivalent conditions that list progressively fewer categories


def list_condition_variants(condition: str) -> tuple[str, ...]:
    """Return `condition` and its abbreviations, longest first."""
    if isinstance(condition, SubsetCondition):
        return condition, *condition.abbreviations
    return (condition,)


def abbreviate_condition(condition: str, fits: Callable[[str], object]) -> str:
    """Return the longest variant for which `fits` is true, or the shortest if there is none."""
    variants = list_condition_variants(condition)
    return next(filter(fits, variants), variants[-1])


def format_thresholds(thresholds: np.ndarray, values: np.ndarray, strict: bool = False) -> list[str]:
    """Format each threshold with the fewest significant digits, at least 3, that split `values` identically.

    If `strict`, the comparison is < instead of ≤.
    """
    sorted_values = np.sort(values[~np.isnan(values)])
    edges = np.concatenate([[-np.inf], sorted_values, [np.inf]])
    max_value = edges[-2] if len(sorted_values) else 0
    finite_thresholds = np.where(np.isinf(thresholds), max_value, thresholds)
    upper_indices = np.searchsorted(edges, finite_thresholds, "right")
    lower_bounds = edges[upper_indices - 1]
    upper_bounds = edges[upper_indices]
    magnitudes = np.maximum(np.abs(finite_thresholds), 1e-30)
    exponents = np.floor(np.log10(magnitudes))
    shortest = finite_thresholds
    for digits in range(_MAX_THRESHOLD_DIGITS, _MIN_THRESHOLD_DIGITS - 1, -1):
        scale = 10.0 ** (digits - 1 - exponents)
        rounded = np.rint(finite_thresholds * scale) / scale
        # Trees compare features as float32, so a value typed from the display is compared likewise.
        as_float32 = rounded.clip(-_FLOAT32_BOUND, _FLOAT32_BOUND).astype(np.float32)
        is_below_upper_bound = as_float32 <= upper_bounds if strict else as_float32 < upper_bounds
        shortest = np.where((lower_bounds < as_float32) & is_below_upper_bound, rounded, shortest)
    return [format_compact(threshold) for threshold in shortest.tolist()]


def format_negated_level(feature: Feature) -> str:
    """Return the condition of a split on a one-hot column, which sends its category right."""
    return f"{feature.column} ≠ {feature.level}"


def format_threshold_conditions(
    feature: Feature, thresholds: np.ndarray, values: np.ndarray, strict: bool = False
) -> list[str]:
    """Return the condition of each threshold, for a node whose rows have these feature `values`.

    An infinite threshold separates the missing values from all others.
    """
    if feature.is_ordered:
        conditions = [_format_ordered_condition(feature, value, strict) for value in thresholds.tolist()]
    elif feature.level is not None:
        conditions = [format_negated_level(feature)] * len(thresholds)
    else:
        operator = "<" if strict else "≤"
        conditions = [
            f"{feature.name} {operator} {threshold}"
            for threshold in format_thresholds(thresholds, values, strict)
        ]
    for index in np.flatnonzero(np.isinf(thresholds)):
        conditions[index] = f"{feature.column} is known"
    return conditions


def _format_ordered_condition(feature: Feature, threshold: float, strict: bool) -> str:
    """Name the last level that goes left, since `threshold` is only an index into `feature.levels`."""
    left_count = np.searchsorted(np.arange(len(feature.levels)), threshold, "left" if strict else "right")
    if left_count == 0:
        return f"{feature.column} < {feature.levels[0]}"
    return f"{feature.column} ≤ {feature.levels[left_count - 1]}"


def format_subset_condition(feature: Feature, left_categories: np.ndarray) -> SubsetCondition:
    """List the categories of the child that has fewer: after = for the left, and after ≠ for the right.

    `left_categories` is a boolean mask over category codes.
    """
    goes_left = left_categories.take(np.arange(len(feature.levels)), mode="clip")
    lists_left = bool(goes_left.any() and (2 * goes_left.sum() <= len(goes_left) or goes_left.all()))
    codes = np.flatnonzero(goes_left == lists_left)
    stripped_levels = strip_common_words(feature.levels)
    name_lists = _list_truncations([feature.levels[code] for code in codes])
    stripped_lists = _list_truncations([stripped_levels[code] for code in codes])
    if stripped_lists != name_lists:
        name_lists = [name_lists[0], *stripped_lists]
    operator = "=" if lists_left else "≠"
    variants = [f"{feature.column} {operator} {join_with_conjunction(names, 'or')}" for names in name_lists]
    condition = SubsetCondition(variants[0])
    condition.abbreviations = tuple(variants[1:])
    return condition


def _list_truncations(names: list[str]) -> list[list[str]]:
    """Return progressively shorter lists of `names`, in which a count replaces the omitted ones."""
    if len(names) == 2 and len(names[1]) > _MAX_SECOND_CATEGORY_LENGTH:
        # If a label truncated two long names in the middle, they would read as one name.
        max_listed_count = 1
    else:
        max_listed_count = min(len(names) - 2, MAX_LISTED_CATEGORIES - 1)
    truncations = [[*names[:count], f"{len(names) - count} more"] for count in range(max_listed_count, 0, -1)]
    return [names, *truncations] if len(names) <= MAX_LISTED_CATEGORIES else truncations


def format_node_condition(data: Dataset, tree: Tree, node: int, rows: np.ndarray) -> str:
    """`rows` selects the rows of `data` in `node`, as a mask or as indices."""
    feature_index = tree.feature[node]
    feature = data.features[feature_index]
    if (left_categories := tree.get_left_categories(node)) is not None:
        return format_subset_condition(feature, left_categories)
    thresholds = tree.threshold[node : node + 1]
    return format_threshold_conditions(feature, thresholds, data.X[rows, feature_index], tree.is_strict)[0]


def get_row_category(data: Dataset, column: str, row_index: int) -> str:
    """Decode a row's category from its code or its one-hot columns. The value must not be missing."""
    encoded = [
        (feature, data.X[row_index, index])
        for index, feature in enumerate(data.features)
        if feature.column == column
    ]
    first_feature, first_value = encoded[0]
    if first_feature.is_category:
        return first_feature.levels[int(first_value)]
    for feature, value in encoded:
        if value:
            return str(feature.level)
    # The first of two categories has no one-hot column, and a pipeline may have dropped others.
    dropped_levels = set(first_feature.levels) - {feature.level for feature, _ in encoded}
    return dropped_levels.pop() if len(dropped_levels) == 1 else "(another)"
