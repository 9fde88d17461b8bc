"""A located table, before type inference."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_numeric_dtype

from explainer.errors import InputError
from explainer.io.date_parsing import find_dates, parse_dates
from explainer.io.distinct_values import DistinctValues
from explainer.io.duration_parsing import find_durations, parse_durations
from explainer.io.number_parsing import NumberParser, cast_plain_numbers

_REMEDY = "Correct it, or leave it blank."
_NUMERIC_CELL_TYPES = ("integer", "floating", "mixed-integer-float", "decimal", "empty")


@dataclass(frozen=True, eq=False)
class RawTable:
    """`cells` holds the values as stored, indexed by one-based line or row number.

    Text is unmodified, and a blank field of a text file is "". Typed cells keep their values.
    """

    cells: pd.DataFrame
    notes: tuple[str, ...] = ()
    encoding: str | None = None  # None unless the source is a text file
    has_header: bool = True
    sheet: str | None = None
    sheet_names: tuple[str, ...] = ()  # the visible worksheets
    delimiter: str | None = ","  # evidence for the decimal mark; a workbook gives none
    categorical_columns: frozenset[str] = frozenset()  # declared as such by the source
    declared_target: str | None = None

    def __reduce__(self) -> tuple[type[RawTable], tuple[Any, ...]]:
        """Pickle the fields without the cached properties."""
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    def parse_numbers(self, column_name: str) -> np.ndarray:
        """Return the column as floats. Zero-padded digits and booleans count as numbers."""
        column = self.cells[column_name]
        if (numbers := convert_stored_numbers(column)) is not None:
            return numbers
        if (numbers := cast_plain_numbers(column)) is not None:
            return numbers
        values = self.factorize_column(column_name)
        lowercase_texts = values.texts.str.lower()
        values.stored_numbers[(lowercase_texts == "false").to_numpy()] = 0
        values.stored_numbers[(lowercase_texts == "true").to_numpy()] = 1
        parser = NumberParser(values)
        if parser.is_number.all():
            return self.apply_number_parser(parser, [])
        if find_durations(values.non_missing_texts).all():
            return values.expand_to_rows(
                parse_durations(values.non_missing_texts, column_name, [])
            ).to_numpy()
        raise values.create_value_error(parser.is_number.idxmin(), "must hold numbers", _REMEDY)

    def parse_dates(self, column_name: str) -> pd.Series:
        """Return the column as naive timestamps, in UTC where it has offsets, indexed like `cells`."""
        dates = convert_stored_dates(self.cells[column_name])
        if dates is None:
            values = self.factorize_column(column_name)
            is_date = find_dates(values.non_missing_texts)
            if not is_date.all():
                raise values.create_value_error(is_date.idxmin(), "must hold dates", _REMEDY)
            dates = parse_dates(values)
        return dates.set_axis(self.cells.index).rename(column_name)

    def factorize_column(self, column_name: str) -> DistinctValues:
        return DistinctValues(self.cells[column_name], "line" if self.encoding else "row")

    def apply_number_parser(self, parser: NumberParser, notes: list[str]) -> np.ndarray:
        """Parse one column, consulting the other columns only if its decimal mark is ambiguous."""
        return parser.parse_values(lambda: self._decimal_marks, self.delimiter, notes)

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """The decimal marks that the text cells of numeric columns require."""
        marks: set[str] = set()
        for name, column in self.cells.items():
            if column.dtype.kind == "O" and name not in self.categorical_columns:
                parser = NumberParser(self.factorize_column(name))
                if parser.is_number.all():
                    marks |= parser.decimal_marks
        return marks


def convert_stored_numbers(column: pd.Series) -> np.ndarray | None:
    """Return floats if the cells are stored as numbers or durations (in seconds), otherwise None."""
    if column.dtype.kind == "c":
        raise InputError(f"“{column.name}” holds complex numbers. Give their parts as two columns.")
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if is_numeric_dtype(column) or (column.dtype == object and infer_dtype(column) in _NUMERIC_CELL_TYPES):
        return column.to_numpy(float, na_value=np.nan, copy=True)
    return None


def convert_stored_dates(column: pd.Series) -> pd.Series | None:
    """Return naive UTC timestamps if the cells are stored as dates or periods, otherwise None."""
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if column.dtype.kind == "M" or (column.dtype == object and infer_dtype(column) in ("date", "datetime")):
        return pd.to_datetime(column, utc=True).dt.tz_localize(None)
    return None
