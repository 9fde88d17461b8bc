"""Converts a numeric feature and its thresholds to float32 in the original units."""

from dataclasses import replace
from typing import Any

import numpy as np

from explainer.adapters.imported_model import FeatureOrigin
from explainer.datasets import Feature

_SIGNIFICANT_DIGITS = 12


def restore_original_units(origin: FeatureOrigin, values: np.ndarray) -> np.ndarray:
    """Invert a pipeline's scaling, and round away the floating-point error of the round trip."""
    is_finite = np.isfinite(values)
    if origin.inverse_transform is None or not is_finite.any():
        return values
    values = values.copy()
    with np.errstate(invalid="ignore"):
        values[is_finite] = origin.inverse_transform(values[is_finite])
    magnitudes = np.abs(values[is_finite])
    max_magnitude = float(np.nanmax(magnitudes, initial=1e-30))
    resolution = 10.0 ** np.floor(np.log10(max_magnitude) - (_SIGNIFICANT_DIGITS - 1))
    return np.rint(values / resolution) * resolution


def convert_numeric_feature(
    origin: FeatureOrigin, values: np.ndarray, thresholds: np.ndarray, precision: Any
) -> tuple[Feature, np.ndarray, np.ndarray]:
    """Return the feature, its float32 values and its thresholds. Every row stays on its side of each one.

    `thresholds` are finite, and `precision` is the dtype in which the imported trees compare `values`.
    """
    compared = values.astype(precision).astype(float)
    order = np.argsort(compared)[: np.count_nonzero(~np.isnan(compared))]
    left_counts = np.searchsorted(compared[order], thresholds, "right")
    boundaries = np.unique(left_counts[(left_counts > 0) & (left_counts < len(order))])

    feature = origin.feature
    original_values = restore_original_units(origin, values)
    original_thresholds = restore_original_units(origin, thresholds)
    rounded = original_values[order].astype(np.float32)
    has_collision = (rounded[boundaries - 1] >= rounded[boundaries]).any()
    # Values in a narrow range far from 0, such as timestamps, become offsets from their minimum.
    if has_collision and rounded[-1] - rounded[0] < abs(rounded[0]) / 10:
        minimum = original_values[order[0]]
        sign = "−" if minimum > 0 else "+"
        feature = replace(feature, column=f"{feature.column} {sign} {abs(minimum):.15g}")
        original_values = original_values - minimum
        original_thresholds = original_thresholds - minimum
    converted = original_values.astype(np.float32)
    if has_collision:
        converted[order] = _separate_at_boundaries(converted[order], boundaries)

    sorted_values = converted[order].astype(float)
    max_left_values = np.append(-np.inf, np.fmax.accumulate(sorted_values))[left_counts]
    min_right_values = np.append(np.fmin.accumulate(sorted_values[::-1])[::-1], np.inf)[left_counts]
    clipped_thresholds = np.fmin(
        np.fmax(original_thresholds, max_left_values), np.nextafter(min_right_values, -np.inf)
    )
    return feature, converted, clipped_thresholds


def _separate_at_boundaries(ascending: np.ndarray, boundaries: np.ndarray) -> np.ndarray:
    """Raise float32 values by the fewest units in the last place that make them increase at `boundaries`."""
    ranks = np.abs(ascending).view(np.int32).astype(np.int64) * np.where(ascending < 0, -1, 1)
    minimum_increase = np.bincount(boundaries, minlength=len(ranks)).cumsum()
    ranks = np.maximum.accumulate(ranks - minimum_increase) + minimum_increase
    return np.copysign(np.abs(ranks).astype(np.int32).view(np.float32), ranks)
