"""Encodes a typed data frame as a `Dataset`."""

import numpy as np
import pandas as pd

from explainer.datasets.dataset import Dataset, Feature, index_features
from explainer.datasets.sizes import MAX_CLASS_COUNT
from explainer.errors import InputError
from explainer.training.training_data import TrainingData

MAX_LEVEL_COUNT = 100
MAX_INTEGER_CLASS_COUNT = 10
# Below this range relative to its minimum, float32 cannot distinguish a column's values (timestamps).
_MIN_RELATIVE_RANGE = 1e-5
_MIN_DAY_COUNT_FOR_YEARS = 3 * 365


def is_class_like(values: pd.Series) -> bool:
    """Class labels are a few integers that repeat: twice on average, or at all if they are consecutive."""
    distinct_count = values.nunique()
    if distinct_count > MAX_INTEGER_CLASS_COUNT or not (values == values.round()).all():
        return False
    if distinct_count <= max(2, len(values) / 2):
        return True
    return bool(distinct_count < len(values) and values.max() - values.min() + 1 == distinct_count)


def encode_frame(
    frame: pd.DataFrame, target: str, task: str | None = None, notes: list[str] | None = None
) -> Dataset:
    """Encode the rows whose `target` is not missing, and append messages about merged categories to `notes`.

    `task` is "classification", "regression", or None to infer it from the target's values.
    """
    if target not in frame:
        raise InputError(f"target must name a column ({', '.join(frame.columns[:20])}), not {target!r}.")
    if notes is None:
        notes = []
    frame = frame[frame[target].notna()]
    target_values = frame.pop(target)
    if target_values.nunique() < 2:
        raise InputError(
            f"“{target}” has fewer than two different values, so there is nothing to learn. "
            "Choose another target."
        )
    X = np.empty(frame.shape, np.float32, order="F")
    features = []
    for index, (name, column) in enumerate(frame.items()):
        feature, X[:, index] = _encode_feature(name, column, notes)
        features.append(feature)
    indexed_features = index_features(X, features)

    if target_values.dtype.kind == "M":
        target_feature, y = _encode_dates(target, target_values)
        return Dataset(TrainingData(indexed_features, y), tuple(features), target_feature.name)
    if target_values.dtype.kind in "fiu":
        y = _convert_to_floats(target, target_values)
        is_regression = task == "regression" if task else not is_class_like(target_values)
        if is_regression:
            return Dataset(TrainingData(indexed_features, y), tuple(features), target)
    y, class_names = _encode_classes(target, target_values)
    return Dataset(
        TrainingData(indexed_features, y, np.array(class_names)), tuple(features), target, class_names
    )


def _encode_classes(name: str, values: pd.Series) -> tuple[np.ndarray, tuple[str, ...]]:
    codes, levels = pd.factorize(values, sort=True)
    if len(levels) > MAX_CLASS_COUNT:
        raise InputError(
            f"“{name}” has {len(levels):,} classes, and the limit is {MAX_CLASS_COUNT}. "
            "Choose another target, or merge some classes."
        )
    class_names = tuple(f"{level:.15g}" if isinstance(level, float) else str(level) for level in levels)
    return codes.astype(float), class_names


def _encode_feature(name: str, values: pd.Series, notes: list[str]) -> tuple[Feature, np.ndarray]:
    if values.dtype.kind == "M":
        return _encode_dates(name, values)
    if values.dtype.kind in "fiu" or values.isna().all():
        return _encode_numbers(name, values)
    return _encode_categories(name, values, notes)


def _convert_to_floats(name: str, values: pd.Series) -> np.ndarray:
    numbers = values.to_numpy(float, na_value=np.nan, copy=True)
    is_out_of_range = np.abs(numbers) > np.finfo(np.float32).max
    if is_out_of_range.any():
        raise InputError(
            f"“{name}” is infinite or too large in row {is_out_of_range.argmax() + 1}. "
            "Replace that value, or leave it blank."
        )
    return numbers


def _encode_numbers(name: str, values: pd.Series) -> tuple[Feature, np.ndarray]:
    numbers = _convert_to_floats(name, values)
    minimum = np.fmin.reduce(numbers)
    if 0 < np.fmax.reduce(numbers) - minimum < _MIN_RELATIVE_RANGE * minimum:
        return Feature(f"{name} − {minimum:.15g}"), numbers - minimum
    return Feature(name), numbers


def _encode_categories(name: str, values: pd.Series, notes: list[str]) -> tuple[Feature, np.ndarray]:
    codes, levels = pd.factorize(values, sort=True)  # a missing value has code -1
    is_ordered = isinstance(values.dtype, pd.CategoricalDtype) and bool(values.cat.ordered)
    if len(levels) <= MAX_LEVEL_COUNT:
        feature = Feature(name, levels=tuple(map(str, levels)), is_ordered=is_ordered)
        return feature, np.where(codes < 0, np.nan, codes)
    if is_ordered:  # merging the rare levels would break the order
        return Feature(f"{name} (rank)"), np.where(codes < 0, np.nan, codes + 1)
    codes_by_frequency = np.argsort(-np.bincount(codes[codes >= 0]), kind="stable")
    frequent_codes = np.sort(codes_by_frequency[: MAX_LEVEL_COUNT - 1])
    merged_codes = np.full(len(levels), len(frequent_codes))
    merged_codes[frequent_codes] = np.arange(len(frequent_codes))
    notes.append(
        f"“{name}” has {len(levels):,} categories. All but the commonest {len(frequent_codes)} count as one."
    )
    feature = Feature(name, levels=(*map(str, levels[frequent_codes]), "(any other)"))
    return feature, np.where(codes < 0, np.nan, merged_codes[codes])


def _encode_dates(name: str, values: pd.Series) -> tuple[Feature, np.ndarray]:
    """Encode as fractional years, or for a short range as days, which float32 resolves more finely."""
    if values.isna().all():
        return Feature(name), np.full(len(values), np.nan)
    first_date = values.min().normalize()
    days = ((values - first_date) / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)
    if np.nanmax(days) < _MIN_DAY_COUNT_FOR_YEARS:
        return Feature(f"{name} (days from {first_date:%Y-%m-%d})"), days
    years = values.dt.year + (values.dt.day_of_year - 1 + days % 1) / (365 + values.dt.is_leap_year)
    return Feature(f"{name} (year)"), years.to_numpy(float, na_value=np.nan)
