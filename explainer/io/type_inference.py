"""Decides whether each column holds numbers, dates, durations or categories."""

from collections.abc import Callable
from datetime import MAXYEAR, MINYEAR
from typing import NamedTuple

import numpy as np
import pandas as pd

from explainer.errors import InputError
from explainer.io.category_parsing import convert_declared_categories, parse_categories
from explainer.io.date_parsing import find_dates, parse_dates
from explainer.io.distinct_values import DistinctValues
from explainer.io.duration_parsing import find_durations, format_seconds_note, parse_durations
from explainer.io.number_parsing import MAX_CATEGORY_LIKE_COUNT, NumberParser, cast_plain_numbers
from explainer.io.raw_table import RawTable, convert_stored_dates, convert_stored_numbers

# A column in which this fraction of the rows or distinct values has one type is meant to hold no other.
_DOMINANT_FRACTION = 0.9
_REMEDY = "Correct it, leave it blank, or drop the column."

type ColumnValues = pd.Series | pd.Categorical | np.ndarray


class TypedTable(NamedTuple):
    """`frame` has float, datetime and category columns. A column named in `errors` is all missing."""

    frame: pd.DataFrame
    notes: tuple[str, ...]
    errors: dict[str, str]


def infer_types(table: RawTable) -> TypedTable:
    columns = {}
    notes: list[str] = []
    errors = {}
    for name in table.cells.columns:
        try:
            values = _infer_column(table, name, notes)
        except InputError as error:
            errors[name] = str(error)
        except (OverflowError, UnicodeEncodeError) as error:  # Python objects in a data frame
            errors[name] = f"“{name}” cannot be read: {error}. {_REMEDY}"
        if name in errors:
            values = np.full(len(table.cells), np.nan)
        columns[name] = values.array if isinstance(values, pd.Series) else values
    return TypedTable(
        pd.DataFrame(columns, pd.RangeIndex(len(table.cells)), copy=False), tuple(notes), errors
    )


def _infer_column(table: RawTable, name: str, notes: list[str]) -> ColumnValues:
    column = table.cells[name]
    if name in table.categorical_columns:
        if isinstance(column.dtype, pd.CategoricalDtype):
            return convert_declared_categories(column)
        return parse_categories(table.factorize_column(name), notes, merge_variants=False)
    if isinstance(column.dtype, pd.IntervalDtype):
        return convert_declared_categories(column.astype(pd.CategoricalDtype(ordered=True)))
    if column.dtype.kind == "b":
        return convert_declared_categories(column)
    if column.dtype.kind == "m":
        notes.append(format_seconds_note(name))
    if (dates := convert_stored_dates(column)) is not None:
        return _check_year_range(dates, name)
    if (numbers := convert_stored_numbers(column)) is not None:
        return numbers
    numbers = cast_plain_numbers(column)
    if numbers is not None and not (_is_integral(numbers) and _has_zero_padding(column)):
        return numbers
    return _infer_text_column(table, table.factorize_column(name), notes)


def _infer_text_column(table: RawTable, values: DistinctValues, notes: list[str]) -> ColumnValues:
    texts = values.non_missing_texts
    if (values.texts == "").all():
        return np.full(len(values.codes), np.nan)
    has_digits = texts.str.contains(r"\pN").any()
    if not has_digits or _is_code_column(texts):
        return parse_categories(values, notes)

    parser = NumberParser(values)
    if _has_type(values, parser.is_number, "numbers", lambda: parser.resembles_number):
        return table.apply_number_parser(parser, notes)
    if _has_type(values, find_dates(texts), "dates"):
        return _check_year_range(parse_dates(values), values.name)
    if _has_type(values, find_durations(texts), "durations"):
        return values.expand_to_rows(parse_durations(texts, values.name, notes))
    return parse_categories(values, notes)


def _check_year_range(dates: pd.Series, column_name: str) -> pd.Series:
    """Return `dates`. pandas stores years that Python's datetime cannot format."""
    for bound in (dates.min(), dates.max()):
        if bound is not pd.NaT and not MINYEAR <= bound.year <= MAXYEAR:
            raise InputError(
                f"“{column_name}” has the year {bound.year}, outside {MINYEAR} to {MAXYEAR}. {_REMEDY}"
            )
    return dates


def _is_integral(numbers: np.ndarray) -> bool:
    return not (np.floor(numbers) < numbers).any()


def _has_zero_padding(texts: pd.Series) -> bool:
    return bool(texts[texts.str.startswith("0") & (texts != "0")].str.fullmatch(r"0\d+").any())


def _is_code_column(texts: pd.Series) -> bool:
    """Zero-padded digits are codes, such as zip codes, unless signs or decimals occur beside them."""
    return _has_zero_padding(texts) and not texts.str.fullmatch(r"[-+]\d+|[-+]?\d*[.,]\d+").any()


def _has_type(
    values: DistinctValues,
    is_valid: pd.Series,
    type_name: str,
    find_similar: Callable[[], pd.Series] | None = None,
) -> bool:
    """Return whether all values are valid. Raise InputError if the column has that type with exceptions.

    `find_similar` returns a superset of `is_valid`: the values that indicate the type.
    """
    if is_valid.all():
        return len(is_valid) > 0
    is_similar = find_similar() if find_similar else is_valid
    row_counts = values.row_counts[is_similar.index]
    similar_count = is_similar.sum()
    is_varied = similar_count > min(MAX_CATEGORY_LIKE_COUNT, max(3, 0.75 * row_counts.sum()))
    is_dominant = (
        similar_count >= min(_DOMINANT_FRACTION * len(is_similar), len(is_similar) - 1)
        or row_counts[is_similar.to_numpy()].sum() >= _DOMINANT_FRACTION * row_counts.sum()
    )
    if is_varied and is_dominant:
        raise values.create_value_error(_find_exception(values, is_valid), f"holds {type_name}", _REMEDY)
    return False


def _find_exception(values: DistinctValues, is_valid: pd.Series) -> int:
    """Return the index of the value to report: one whose format is rare, such as “7” among “7 kW”."""
    formats = values.texts[is_valid.index].str.replace(r"[-+]?\d[\d.,]*", "0", regex=True)
    if is_valid.mean() < 0.5 and formats.nunique() > 1:
        return formats.map(formats.value_counts()).idxmin()
    return is_valid.idxmin()
