"""Summarizes a typed column, and recognizes the IDs and free text that are not features."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from explainer.text import format_count, quote_value

_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|key|index|idx|no\.?|nr\.?|#)|id[\W_].*|row([\W_]?number)?|unnamed: 0|[rt]id)"
    r"|.*[a-z](Id|ID)"
)
# These name an ID only above consecutive integers.
_COUNTER_NAME = re.compile(
    r"example|instance|case|obs(ervation)?|record|sample|subject|patient", re.IGNORECASE
)
_GENERATED_NAME = re.compile(r"column \d+")
_MAX_LISTED_LEVEL_COUNT = 8
# From this many rows, text that never repeats is an ID: in any table, and beside another feature.
_MIN_ID_ROW_COUNT = 20
_MIN_SMALL_TABLE_ID_ROW_COUNT = 6
_MIN_SERIAL_NUMBER = 10_000


class ColumnSummary(NamedTuple):
    name: str
    kind: str  # number, date, category, ID, text, empty or unreadable
    value_summary: str  # the range or the levels; for an unreadable column, the error message
    missing_count: int

    @property
    def is_usable(self) -> bool:
        """Whether the column is a feature unless it is dropped."""
        return self.kind not in ("ID", "text")


def summarize_column(name: str, values: pd.Series, is_only_feature: bool) -> ColumnSummary:
    non_missing = values.dropna()
    missing_count = len(values) - len(non_missing)
    if non_missing.empty:
        return ColumnSummary(name, "empty", "no values", missing_count)
    if values.dtype.kind == "M":
        return ColumnSummary(
            name, "date", f"{non_missing.min().date()} to {non_missing.max().date()}", missing_count
        )
    if values.dtype.kind == "f":
        kind = "ID" if not missing_count and _is_numeric_id(name, values, is_only_feature) else "number"
        return ColumnSummary(
            name, kind, f"{non_missing.min():.10g} to {non_missing.max():.10g}", missing_count
        )
    kind = _classify_text(name, non_missing, is_only_feature)
    return ColumnSummary(name, kind, _format_levels(values), missing_count)


def _is_numeric_id(name: str, values: pd.Series, is_only_feature: bool) -> bool:
    is_unnamed = bool(_GENERATED_NAME.fullmatch(name)) and not is_only_feature
    has_id_name = bool(_ID_NAME.fullmatch(name))
    if not (is_unnamed or has_id_name or _COUNTER_NAME.fullmatch(name)):
        return False
    if not (np.isfinite(values) & (values == values.round())).all():
        return False
    if has_id_name:
        return values.is_unique
    if len(values) > 2 and (np.diff(values) == 1).all():
        return not is_only_feature
    if not is_unnamed or name != "column 1":
        return False
    # Serial numbers are long and rarely repeat. Unlike prices, they are not rounded.
    is_serial_number = (
        values.median() >= _MIN_SERIAL_NUMBER
        and values.nunique() >= 0.9 * len(values)
        and (values % 10 == 0).mean() < 0.5
    )
    return is_serial_number or (values.is_unique and values.is_monotonic_increasing)


def _classify_text(name: str, values: pd.Series, is_only_feature: bool) -> str:
    levels = values.cat.categories
    if values.cat.ordered:
        return "category"
    if len(levels) == len(values) and _is_text_id(name, levels, is_only_feature):
        return "text" if levels[:20].str.contains(" ").any() else "ID"
    return "text" if len(levels) > max(_MIN_ID_ROW_COUNT, len(values) / 2) else "category"


def _is_text_id(name: str, levels: pd.Index, is_only_feature: bool) -> bool:
    """Each of `levels` occurs in one row."""
    if len(levels) >= _MIN_ID_ROW_COUNT or _ID_NAME.fullmatch(name):
        return True
    if is_only_feature or len(levels) < 3:
        return False
    is_numbered = levels.str.replace(r"\d+", "0", regex=True).nunique() == 1  # D1, D2, D3
    return is_numbered or name == "column 1" or len(levels) >= _MIN_SMALL_TABLE_ID_ROW_COUNT


def _format_levels(values: pd.Series) -> str:
    levels = values.cat.categories
    names = [quote_value(level)[1:-1] for level in levels[:_MAX_LISTED_LEVEL_COUNT]]
    if len(levels) > _MAX_LISTED_LEVEL_COUNT:
        names.append("…")
    separator = " < " if values.cat.ordered else ", "
    return f"{format_count(len(levels), 'value')}: {separator.join(names)}"
