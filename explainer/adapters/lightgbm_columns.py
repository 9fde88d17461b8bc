"""LightGBM's input columns. A model stores the labels of its category columns, but not their indices."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from explainer.adapters.input_encoder import (
    ColumnEncoder,
    LabelMatcher,
    format_label,
    is_missing_token,
    parse_scalar,
)
from explainer.errors import InputError
from explainer.text import format_count

ZERO_THRESHOLD = float(np.float32(1e-35))  # LightGBM treats a magnitude of at most this as zero
_RANGE = re.compile(r"\[(.+):(.+)\]")
_COST_SAMPLE_ROW_COUNT = 2_000
# Added to a mismatch fraction in [0, 1], to rank assignments that fit the cells equally well.
_UNLABELLED_CATEGORY_COST = 0.25
_UNUSED_LABEL_COST = 0.01


@dataclass(frozen=True)
class LightGBMColumns(ColumnEncoder):
    label_lists: Sequence[Sequence[Any]] = ()  # `pandas_categorical`, in column order
    # By feature, the least and greatest training value or code; None for a feature that was not binned.
    value_ranges: Sequence[tuple[float, float] | None] = ()

    def normalize_name(self, name: Any) -> str:
        return str(name).replace(" ", "_").strip("_")

    def encode_values(self, X: Any) -> np.ndarray:
        return super().encode_values(
            X.astype(np.float32) if isinstance(X, np.ndarray) and X.dtype.kind in "iub" else X
        )

    def get_category_labels(self, X: pd.DataFrame | np.ndarray) -> Mapping[int, Sequence[Any] | None]:
        indices = list(self.categories)
        if isinstance(X, pd.DataFrame):
            indices = [
                index for index, dtype in enumerate(X.dtypes) if isinstance(dtype, pd.CategoricalDtype)
            ]
            if len(indices) != len(self.label_lists):
                indices = self._infer_category_indices(X)
        elif len(indices) != len(self.label_lists):
            return self.categories
        return {**self.categories, **dict(zip(indices, self.label_lists, strict=True))}

    def _infer_category_indices(self, X: pd.DataFrame) -> list[int]:
        """Align `label_lists` with the columns whose cells and training ranges fit them best.

        `feature_infos` alone cannot: it shows an ordered category as a number, and a constant one as `none`.
        """
        if not self.label_lists:
            return []
        sample = X.iloc[:: 1 + len(X) // _COST_SAMPLE_ROW_COUNT]
        costs = np.array(
            [self._compute_costs(index, sample.iloc[:, index]) for index in range(self.feature_count)]
        ).T
        earliest = _align_in_order(costs)
        latest = [self.feature_count - 1 - index for index in reversed(_align_in_order(costs[::-1, ::-1]))]
        for first, last in zip(earliest, latest, strict=True):
            if first != last and (self.value_ranges[first] or self.value_ranges[last]):
                raise InputError(
                    f"The model does not record whether “{X.columns[first]}” or “{X.columns[last]}” was a "
                    "category column, and these rows fit both. Add rows, or use the category dtype."
                )
        return earliest

    @cached_property
    def _label_index(self) -> tuple[LabelMatcher, sparse.csr_array]:
        """A matcher for the labels of all lists, and a (labels, lists) matrix of which lists hold each."""
        all_labels = [value for labels in self.label_lists for value in labels]
        # Strings first, so that a number with the same text replaces it and matches more spellings.
        by_text = {
            format_label(value): value
            for value in sorted(all_labels, key=lambda value: not isinstance(value, str))
        }
        matcher = LabelMatcher(list(by_text.values()))
        codes = np.array([matcher.find_code(value) for value in all_labels], int)
        list_indices = np.repeat(np.arange(len(self.label_lists)), list(map(len, self.label_lists)))
        shape = len(by_text), len(self.label_lists)
        return matcher, sparse.csr_array((np.ones(len(codes), bool), (codes, list_indices)), shape)

    def _compute_costs(self, index: int, column: pd.Series) -> np.ndarray:
        """Return, per label list, the cost of applying it to `column` less that of reading numbers."""
        value_range = self.value_ranges[index]
        low, high = value_range or (-np.inf, np.inf)
        if value_range and not (low >= 0 and low.is_integer() and high.is_integer()):
            return np.full(len(self.label_lists), np.inf)
        cells = list(column.dropna().unique())
        cell_count = max(1, len(cells))
        numbers = np.array([parse_scalar(cell) for cell in cells if not is_missing_token(cell)], float)
        # A number outside the training range is possible in a numeric column. Text is not.
        numeric_cost = (
            np.isnan(numbers).sum() + 0.5 * ((numbers < low) | (numbers > high)).sum()
        ) / cell_count
        if index in self.categories:
            numeric_cost += _UNLABELLED_CATEGORY_COST

        matcher, membership = self._label_index
        codes = np.array([matcher.find_code(cell) for cell in cells if not is_missing_token(cell)], float)
        unseen_counts = len(codes) - membership[codes[codes >= 0].astype(int)].sum(axis=0)
        costs = 0.5 * unseen_counts / cell_count - numeric_cost
        label_counts = np.array(list(map(len, self.label_lists)))
        costs += _UNUSED_LABEL_COST * ((low != 0) | (high != label_counts - 1))
        return np.where(high < label_counts, costs, np.inf) if value_range else costs


def _align_in_order(costs: np.ndarray) -> list[int]:
    """Return increasing column indices, one per row of `costs`, of least total. Ties take the earliest."""
    totals = costs.copy()
    for row in range(1, len(costs)):
        totals[row] += np.append(np.inf, np.minimum.accumulate(totals[row - 1])[:-1])
    if not np.isfinite(totals[-1].min()):
        raise InputError(
            f"The model's {format_count(len(costs), 'category column')} match none of its features."
        )
    indices = [costs.shape[1]]
    for row_totals in totals[::-1].round(9):
        indices.append(int(row_totals[: indices[-1]].argmin()))
    return indices[:0:-1]


def read_columns(names: list[str], feature_infos: list[str], trailer: str) -> LightGBMColumns:
    """`trailer` is the text after the last tree."""
    stored_labels = re.search(r"^pandas_categorical:(.*)$", trailer, re.MULTILINE)
    label_lists = [list(labels) for labels in (stored_labels and json.loads(stored_labels[1])) or ()]
    if len(feature_infos) != len(names) or len(label_lists) > len(names):
        raise ValueError("feature_infos or pandas_categorical does not match feature_names")
    categories: dict[int, None] = {}
    value_ranges: list[tuple[float, float] | None] = []
    for index, info in enumerate(feature_infos):
        if info == "none":
            value_ranges.append(None)
        elif bounds := _RANGE.fullmatch(info):
            value_ranges.append((float(bounds[1]), float(bounds[2])))
        else:
            categories[index] = None
            value_ranges.append((0.0, max(map(float, info.split(":")))))
    has_names = names != [f"Column_{index}" for index in range(len(names))]
    return LightGBMColumns(
        len(names),
        names if has_names else None,
        categories,
        label_lists=label_lists,
        value_ranges=value_ranges,
    )
