"""Selecting and encoding a table's columns as a model expects them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from explainer.adapters.imported_model import FeatureOrigin
from explainer.datasets import Feature
from explainer.errors import InputError
from explainer.text import format_count, join_with_conjunction, quote_value

# What pandas, R, SQL dumps and spreadsheets write for a missing value, in lower case.
_MISSING_TOKENS = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n", "?"})
UNSEEN_CODE = -1


def format_label(value: Any) -> str:
    """Return `str(value)`, except that an integer-valued float has no decimal point."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def create_default_names(column_count: int) -> list[str]:
    """Return the names that scikit-learn gives to unnamed columns."""
    return [f"x{index}" for index in range(column_count)]


def convert_frame(X: Any) -> Any:
    """Return a polars or Arrow table or column as its pandas equivalent, and anything else unchanged."""
    return X.to_pandas() if hasattr(X, "to_pandas") else X


def is_missing_token(value: Any) -> bool:
    return isinstance(value, str) and value.strip().lower() in _MISSING_TOKENS


def parse_scalar(value: Any) -> float | None:
    """Return the number or Boolean that `value` spells, as a float, or None."""
    if isinstance(value, str):
        value = {"true": 1, "false": 0}.get(value.strip().lower(), value)
    try:
        return float(value)
    except ValueError, TypeError, OverflowError:
        return None


class LabelMatcher:
    """Finds cells among a model's labels.

    An exact match has priority, so `01`, ` a` and `NA` are categories if the model has them. Only labels
    that are numbers or Booleans match other spellings of their value, such as `1.0` or `TRUE`.
    """

    def __init__(self, labels: Sequence[Any]) -> None:
        self.codes_by_text = {format_label(value): code for code, value in enumerate(labels)}
        self.codes_by_number = {
            parse_scalar(value): code for code, value in enumerate(labels) if not isinstance(value, str)
        }
        self.codes_by_number.pop(None, None)

    def find_code(self, value: Any) -> float:
        """Return the label's index: NaN if `value` is missing, UNSEEN_CODE if it matches no label."""
        for text in (format_label(value), format_label(value).strip()):
            if text in self.codes_by_text:
                return self.codes_by_text[text]
        if is_missing_token(value):
            return np.nan
        return self.codes_by_number.get(parse_scalar(value), UNSEEN_CODE)


def match_labels(column: pd.Series, labels: Sequence[Any]) -> np.ndarray:
    """Return the result of `LabelMatcher.find_code` for each cell."""
    value_indices, distinct_values = pd.factorize(column)
    return np.array([*map(LabelMatcher(labels).find_code, distinct_values), np.nan], float)[value_indices]


@dataclass(frozen=True)
class ColumnEncoder:
    """Matches columns by name if the model and the input both have names, and otherwise by position."""

    feature_count: int
    names: Sequence[str] | None = None
    # By feature, the labels in the order of their codes. None is a category whose labels were not saved.
    categories: Mapping[int, Sequence[Any] | None] = field(default_factory=dict)
    sparse_fill_value: float = 0  # the value of a sparse matrix's implicit entries
    missing: float = np.nan  # a sentinel that is converted to NaN
    rejects_unseen_categories: bool = False

    def select_columns(self, X: Any) -> pd.DataFrame | np.ndarray:
        """Return the model's columns of `X`, dense and in the model's order."""
        if hasattr(X, "tocoo"):
            entries = X.tocoo()
            X = np.full(X.shape, self.sparse_fill_value, float)
            X[entries.row, entries.col] = entries.data
        X = convert_frame(X)
        if has_column_names(X) and self.names is not None:
            return X.iloc[:, self.find_columns(X.columns, self.names)]
        if not isinstance(X, pd.DataFrame):
            X = np.asarray(X)
        if X.ndim != 2 or X.shape[1] != self.feature_count:
            raise InputError(
                f"The model needs a table with {format_count(self.feature_count, 'column')}, "
                f"not one of shape {X.shape}."
            )
        return X

    def find_columns(self, column_names: Sequence[Any], required_names: Sequence[str]) -> list[int]:
        """Return the index in `column_names` of each required name. An exact match has priority."""
        exact = {str(name): index for index, name in enumerate(column_names)}
        normalized = {self.normalize_name(name): index for index, name in enumerate(column_names)}
        indices = [exact.get(name, normalized.get(self.normalize_name(name), -1)) for name in required_names]
        absent = [quote_value(name) for name, index in zip(required_names, indices, strict=True) if index < 0]
        if len(absent) > 5:
            absent[5:] = [f"{len(absent) - 5:,} more"]
        if absent:
            raise InputError(
                f"The model needs {join_with_conjunction(absent)}, which the table does not have."
            )
        if len(set(indices)) < len(set(required_names)):
            raise InputError("Two of the model's features match one column. Restore the training names.")
        return indices

    def normalize_name(self, name: Any) -> str:
        return str(name).strip()

    def get_category_labels(self, X: pd.DataFrame | np.ndarray) -> Mapping[int, Sequence[Any] | None]:
        return self.categories

    def encode_values(self, X: Any) -> np.ndarray:
        X = self.select_columns(X)
        if isinstance(X, pd.DataFrame):
            labels_by_index = self.get_category_labels(X)
            values = np.empty(X.shape)
            for index, (name, column) in enumerate(X.items()):
                if index in labels_by_index:
                    values[:, index] = self._encode_categories(column, labels_by_index[index])
                else:
                    values[:, index] = _convert_to_float(name, column)
        else:
            values = X if X.dtype.kind == "f" else _convert_to_float("X", X)
        if np.isnan(self.missing):
            return values
        with np.errstate(over="ignore"):
            return np.where(np.float32(values) == np.float32(self.missing), np.nan, values)

    def trace_features(
        self, X: Any, input_origins: Sequence[FeatureOrigin] | None = None
    ) -> list[FeatureOrigin]:
        X = self.select_columns(X)
        names = pd.DataFrame(X).columns if has_column_names(X) else self.names
        if names is None:
            names = create_default_names(self.feature_count)
        origins = list(input_origins or (FeatureOrigin(Feature(str(name))) for name in names))
        for index, labels in self.get_category_labels(X).items():
            feature = origins[index].feature
            column = X.iloc[:, index] if isinstance(X, pd.DataFrame) else pd.Series(X[:, index])
            if labels is None and isinstance(column.dtype, pd.CategoricalDtype):
                labels = column.cat.categories
            if labels is not None:
                levels = tuple(map(format_label, labels))
                origins[index] = FeatureOrigin(Feature(feature.column, levels=levels))
            elif not feature.levels:
                origins[index] = FeatureOrigin(Feature(feature.column), is_category_code=True)
        return origins

    def _encode_categories(self, column: pd.Series, labels: Sequence[Any] | None) -> np.ndarray:
        if labels is None:
            if isinstance(column.dtype, pd.CategoricalDtype):
                return column.cat.codes.replace(-1, np.nan).to_numpy(float)
            return _convert_to_float(column.name, column)
        codes = match_labels(column, labels)
        is_unseen = codes == UNSEEN_CODE
        # Several values and no match means another encoding, not new categories.
        has_other_encoding = not (codes >= 0).any() and column[is_unseen].nunique() > 1
        if is_unseen.any() and (self.rejects_unseen_categories or has_other_encoding):
            examples = ", ".join(map(quote_value, labels[:5]))
            raise InputError(
                f"“{column.name}” has the category {quote_value(column[is_unseen].iloc[0])}, which the model "
                f"never saw. Its categories include {examples}."
            )
        return np.where(is_unseen, np.nan, codes)


def has_column_names(X: Any) -> bool:
    return isinstance(X, pd.DataFrame) and not isinstance(X.columns, pd.RangeIndex)


def _convert_to_float(name: Any, values: Any) -> np.ndarray:
    try:
        if isinstance(values, pd.Series):
            return values.to_numpy(float, na_value=np.nan)
        return values.astype(float)
    except ValueError, TypeError:
        raise InputError(f"The model needs numbers in “{name}”. Encode it as it was for training.") from None
