"""A column as its distinct values, so that each text is parsed once."""

from datetime import date, time, timedelta
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from explainer.errors import InputError
from explainer.io.missing_values import find_missing_tokens
from explainer.text import quote_value


class DistinctValues:
    """`texts` holds each distinct cell as stripped text, and `codes` each row's index into it, or -1.

    `stored_numbers` is parallel to `texts`: the value of a cell that is stored as a number, otherwise NaN.
    `row_unit` is what the column's index counts in messages: "line" or "row".
    """

    def __init__(self, column: pd.Series, row_unit: str) -> None:
        self.name = str(column.name)
        self.row_numbers = column.index
        self.row_unit = row_unit
        if column.dtype == object or column.dtype.type in (list, dict):  # or a nested Arrow type
            column = pd.Series([_convert_to_hashable(cell) for cell in column], dtype=object)
        self.codes, uniques = pd.factorize(column)
        if isinstance(uniques, pd.CategoricalIndex):
            uniques = uniques.categories.take(uniques.codes)
        if isinstance(uniques.dtype, pd.StringDtype):
            self.texts = pd.Series(uniques, dtype=str).str.strip()
            self.stored_numbers = np.full(len(uniques), np.nan)
        else:
            self.texts = pd.Series([format_cell(cell) for cell in uniques], dtype=str).str.strip()
            self.stored_numbers = np.array([cell if _is_number(cell) else np.nan for cell in uniques], float)

    @cached_property
    def row_counts(self) -> np.ndarray:
        return np.bincount(self.codes[self.codes >= 0], minlength=len(self.texts))

    @cached_property
    def non_missing_texts(self) -> pd.Series:
        """`texts` without the tokens that are missing among numbers or dates, and with ASCII digits."""
        texts = self.texts[~find_missing_tokens(self.texts)]
        if texts.str.contains(r"[^\P{Nd}0-9]").any():
            return texts.str.replace(r"\d", lambda match: str(int(match[0])), regex=True)
        return texts

    def expand_to_rows(self, values: pd.Series) -> pd.Series:
        """Return one value per row. `values` is indexed like a subset of `texts`; the rest is missing."""
        return pd.Series(values.reindex(self.texts.index).array.take(self.codes, allow_fill=True))

    def create_value_error(self, text_index: int, expectation: str, remedy: str) -> InputError:
        """Return an error that names the column, and the first row with `texts[text_index]`."""
        row_number = self.row_numbers[np.argmax(self.codes == text_index)]
        return InputError(
            f"“{self.name}” {expectation}, but {self.row_unit} {row_number} has "
            f"{quote_value(self.texts[text_index])}. {remedy}"
        )


def format_cell(cell: Any) -> str:
    """Return a typed cell as text that parses back to the same value."""
    if cell is None:
        return ""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return str(int(cell))
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, timedelta):
        return str(pd.Timedelta(cell))
    return str(cell)


def _is_number(cell: Any) -> bool:
    return isinstance(cell, Real | Decimal) and not isinstance(cell, bool)


def _convert_to_hashable(cell: Any) -> Any:
    """Booleans become text too, because True and 1 are equal as keys."""
    if pd.api.types.is_scalar(cell) and not isinstance(cell, bool | np.bool_):
        return cell
    return str(cell)
