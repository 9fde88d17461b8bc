"""Validating and encoding the per-row inputs of a lesson: `y`, `sample_weight` and `base_margin`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from explainer.adapters.imported_model import ImportedModel
from explainer.adapters.input_encoder import (
    UNSEEN_CODE,
    convert_frame,
    format_label,
    is_missing_token,
    match_labels,
    parse_scalar,
)
from explainer.errors import InputError
from explainer.text import format_count, join_with_conjunction, quote_value

_MAX_MAGNITUDE = 1e38  # the kernel stores float32


class Target(NamedTuple):
    name: str
    values: np.ndarray  # numbers or class indices, with NaN where missing
    class_names: tuple[str, ...]
    notes: tuple[str, ...] = ()


def get_class_names(model: ImportedModel, class_names: Sequence[Any] | None) -> tuple[str, ...]:
    """Return `class_names` as text, or by default the model's own labels."""
    if class_names is None:
        return () if model.classes is None else tuple(map(format_label, model.classes))
    if model.classes is None:
        raise InputError("class_names applies only to a classifier, and this model predicts a number.")
    names = tuple(map(format_label, class_names))
    if isinstance(class_names, str) or not len(names) == len(set(names)) == len(model.classes):
        raise InputError(
            f"class_names must list {len(model.classes)} distinct names in the model's class order, "
            f"not {quote_value(', '.join(names))}."
        )
    return names


def encode_target(
    model: ImportedModel, y: Any, predictions: np.ndarray, class_names: Sequence[Any] | None
) -> Target:
    """`predictions` has one row per value of `y`: a number, or a probability per class."""
    column = _as_series(y, len(predictions))
    name = "y" if column.name is None else str(column.name)
    names = get_class_names(model, class_names)
    if model.classes is None:
        values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
        if (is_invalid := ~(np.abs(values) < _MAX_MAGNITUDE) & column.notna().to_numpy()).any():
            value = quote_value(column.iloc[is_invalid.argmax()])
            raise InputError(f"The model predicts a number, but “{name}” has {value}.")
        return Target(name, values, ())
    for labels in (model.classes.tolist(),) if class_names is None else (names, model.classes.tolist()):
        class_indices = match_labels(column, labels)
        if not (is_unknown := class_indices == UNSEEN_CODE).any():
            return Target(name, class_indices, names)
    if class_names is None and (target := _infer_classes(model, name, column, predictions)):
        return target
    raise InputError(
        f"“{name}” has the class {quote_value(column.iloc[is_unknown.argmax()])}, and the model's are "
        f"{', '.join(names[:10])}. Code it as it was for training, or list the labels in the model's order "
        "in class_names."
    )


def _as_series(y: Any, row_count: int) -> pd.Series:
    y = convert_frame(y)
    if np.shape(y) not in ((row_count,), (row_count, 1)):
        raise InputError(
            f"X has {format_count(row_count, 'row')}, so y needs as many values. Its shape is {np.shape(y)}."
        )
    if isinstance(y, pd.DataFrame):
        return y.iloc[:, 0]
    return y if isinstance(y, pd.Series) else pd.Series(np.ravel(y))


def _infer_classes(
    model: ImportedModel, name: str, column: pd.Series, probabilities: np.ndarray
) -> Target | None:
    """Number the labels in sorted order, as encoders do, unless the predictions contradict that order."""
    class_count = probabilities.shape[1]
    labels = [value for value in column.dropna().unique() if str(value).strip()]
    if len(labels) > class_count:
        labels = [value for value in labels if not is_missing_token(value)]
    if model.stores_class_labels or len(labels) != class_count:
        return None
    is_numeric = all(parse_scalar(value) is not None for value in labels)
    orders = [sorted(labels, key=str)]
    if is_numeric:
        orders.insert(0, sorted(labels, key=lambda value: parse_scalar(value) or 0))
    for order in orders:
        class_indices = match_labels(column, order)
        if _supports_class_order(class_indices, probabilities):
            names = tuple(map(format_label, order))
            name_list = join_with_conjunction(list(map(quote_value, names)))
            note = f"Took the model's classes to be {name_list}, in that order."
            return Target(name, class_indices, names, (note,))
    return None


def _supports_class_order(class_indices: np.ndarray, probabilities: np.ndarray) -> bool:
    """Whether no permutation raises the expected number of correct rows by more than sampling noise."""
    is_class = class_indices[:, None] == np.arange(probabilities.shape[1])
    expected_counts = is_class.T @ probabilities
    classes, best_classes = linear_sum_assignment(expected_counts, maximize=True)
    improvement = expected_counts[classes, best_classes].sum() - expected_counts.trace()
    permuted_row_count = is_class[:, classes != best_classes].sum()
    return bool(improvement <= np.sqrt(permuted_row_count) / 2 + 1e-9)


def validate_sample_weight(sample_weight: Any, row_count: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    weights = _as_finite_matrix("sample_weight", sample_weight, row_count, 1)[:, 0]
    if weights.min() < 0 or not weights.any():
        raise InputError("sample_weight must be non-negative, with at least one positive value.")
    return weights


def validate_base_margin(model: ImportedModel, base_margin: Any, row_count: int) -> np.ndarray | None:
    if base_margin is None:
        return None
    if model.library not in ("xgboost", "lightgbm") or model.is_averaged:
        raise InputError(
            f"base_margin applies only to boosted XGBoost and LightGBM models, not to this {model.name}."
        )
    margins = _as_finite_matrix("base_margin", base_margin, row_count, len(model.intercept))
    if model.link == "log" and margins.max() > np.log(_MAX_MAGNITUDE):
        raise InputError(f"base_margin is a logarithm for this model, so {margins.max():g} is too large.")
    return margins


def _as_finite_matrix(parameter: str, values: Any, row_count: int, column_count: int) -> np.ndarray:
    try:
        matrix = np.array(convert_frame(values), float)
    except ValueError, TypeError:
        raise InputError(f"{parameter} must hold numbers.") from None
    shape = matrix.shape
    matrix = matrix[:, None] if matrix.ndim == 1 else matrix
    if matrix.shape != (row_count, column_count):
        raise InputError(
            f"{parameter} needs {format_count(row_count, 'row')} and {format_count(column_count, 'column')}, "
            f"and its shape is {shape}."
        )
    if (is_invalid := ~(np.abs(matrix) < _MAX_MAGNITUDE)).any():
        raise InputError(f"{parameter} is missing or infinite in row {is_invalid.any(axis=1).argmax() + 1}.")
    return matrix
