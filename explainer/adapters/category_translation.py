"""Converts a categorical or one-hot feature to the levels and codes that lessons plot."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from explainer.adapters.imported_model import FeatureOrigin
from explainer.adapters.numeric_translation import restore_original_units
from explainer.datasets import Feature
from explainer.errors import InputError
from explainer.trees import Tree

MAX_CATEGORY_COUNT = 126


def as_binary_category(origin: FeatureOrigin, values: np.ndarray, thresholds: np.ndarray) -> FeatureOrigin:
    """Treat a numeric column of 0s and 1s, such as `get_dummies` creates, as one-hot. Keep any other."""
    if origin.feature.levels or origin.is_category_code or origin.inverse_transform:
        return origin
    if np.isin(values, (0, 1)).all() and ((thresholds >= 0) & (thresholds < 1)).all():
        return FeatureOrigin(replace(origin.feature, level="1", levels=("0", "1")))
    return origin


def encode_levels(
    origin: FeatureOrigin,
    values: np.ndarray,
    sparse_fill_value: float,
    left_category_masks: Sequence[np.ndarray | None],
) -> tuple[Feature, np.ndarray, np.ndarray]:
    """Return the feature, each row's level index, and for each level the value that the trees receive.

    `left_category_masks` has one entry per split on the feature: None for a threshold.
    """
    feature = origin.feature
    codes = np.round(restore_original_units(origin, values), 6)
    if feature.level is not None:
        if np.isnan(sparse_fill_value):  # XGBoost reads a sparse matrix's zeros as missing values
            codes = np.nan_to_num(codes)
        if not np.isin(codes[~np.isnan(codes)], (0, 1)).all():
            raise InputError(f"“{feature.name}” should be 0 or 1 when it reaches the model, and is not.")
        level_codes = np.arange(2)
    else:
        if origin.is_category_code:  # the libraries truncate a code to an integer
            codes = np.trunc(values)
        level_codes = _select_codes(feature, codes, left_category_masks)
        levels = [feature.levels[code] if feature.levels else str(code) for code in level_codes.tolist()]
        is_other = ~np.isin(codes, level_codes) & ~np.isnan(codes)
        codes = np.where(np.isnan(codes), np.nan, np.searchsorted(level_codes, codes))
        # The extra level keeps a split meaningful when it lists every selected level.
        if is_other.any() or len(level_codes) != len(feature.levels):
            codes[is_other] = len(levels)
            levels.append("(another)")
            level_codes = np.append(level_codes, -1)
        feature = replace(feature, levels=tuple(levels))

    level_values = level_codes.astype(float)
    if origin.inverse_transform:  # scale the codes linearly, for the levels that no row has
        start, end = origin.inverse_transform(np.array([0.0, 1.0]))
        level_values = (level_values - start) / ((end - start) or 1)
    has_code = ~np.isnan(codes)
    level_values[codes[has_code].astype(int)] = values[has_code]
    return feature, codes, level_values


def _select_codes(
    feature: Feature, codes: np.ndarray, left_category_masks: Sequence[np.ndarray | None]
) -> np.ndarray:
    """Return the ascending codes that get a level each. All others take the same branch at every split."""
    level_count = len(feature.levels)
    if 0 < level_count <= MAX_CATEGORY_COUNT:
        return np.arange(level_count)
    limit = level_count or np.iinfo(np.int32).max
    present = np.unique(codes[(codes >= 0) & (codes < limit)].astype(int))
    required = np.zeros(0, int)
    for mask in left_category_masks:
        # A threshold on ordered codes can separate any two of them.
        separated = present if mask is None else np.flatnonzero(mask != mask[-1])
        required = np.union1d(required, separated[separated < limit])
    for selected in (np.union1d(required, present), required):
        if len(selected) <= MAX_CATEGORY_COUNT:
            return selected
    raise InputError(
        f"The model's splits distinguish {len(required):,} categories of “{feature.name}”, "
        f"and a lesson can draw {MAX_CATEGORY_COUNT}."
    )


def route_values(tree: Tree, node: int, values: np.ndarray) -> np.ndarray:
    """Return whether each of `values` goes left at a split."""
    left_category_mask = tree.get_left_categories(node)
    numbers = np.nan_to_num(values).astype(float)
    if left_category_mask is None:
        goes_left = numbers <= tree.threshold[node]
    else:
        is_in_range = (numbers >= 0) & (numbers < len(left_category_mask))
        goes_left = left_category_mask[np.where(is_in_range, numbers, -1).astype(int)]
    return np.where(np.isnan(values), tree.missing_left[node] > 0, goes_left)
