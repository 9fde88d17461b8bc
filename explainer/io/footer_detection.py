"""Finds summary rows and notes below a table's data."""

import re
from typing import Any

import numpy as np
import pandas as pd

from explainer.io.header_detection import is_numeric_cell
from explainer.io.limits import MAX_MARGIN_ROW_COUNT
from explainer.io.missing_values import is_missing_token

_TOTAL_LABEL = re.compile(
    r"((grand |sub-?)?totals?|sum|summe|gesamt|totale|totaal)( \(.*\))?:?", re.IGNORECASE
)
# These are also ordinary values (a rating of “Average”, a person named Max), so numbers must confirm them.
# Each group is named after the pandas aggregation.
_STATISTIC_LABEL = re.compile(
    r"(?:overall )?(?:(?P<mean>average|avg|mean)|(?P<median>median)|(?P<min>min|minimum)|(?P<max>max|maximum)"
    r"|(?P<count>count)|(?P<std>std|sd|std?\.? ?dev|standard deviation))[.:]?",
    re.IGNORECASE,
)


def count_footer_rows(cells: pd.DataFrame) -> int:
    """`cells` has no empty rows. Its index holds line numbers, so a blank line shows as a jump."""
    candidate_count = 0
    while candidate_count < min(len(cells) - 1, MAX_MARGIN_ROW_COUNT):
        if not _is_footer_candidate(cells, len(cells) - 1 - candidate_count):
            break
        candidate_count += 1
    for footer_count in range(candidate_count, 0, -1):
        row = cells.iloc[-footer_count]
        label = row.iloc[_find_filled_indices(row)[0]].strip()
        match = _STATISTIC_LABEL.fullmatch(label)
        if not match or _is_statistic_row(row, cells.iloc[:-footer_count], str(match.lastgroup)):
            return footer_count
    return 0


def _find_filled_indices(row: pd.Series) -> list[int]:
    return [index for index, cell in enumerate(row) if not pd.isna(cell) and str(cell).strip()]


def _is_footer_candidate(cells: pd.DataFrame, row_index: int) -> bool:
    """A labelled summary, or a note in one cell. In two columns, a note must follow a blank line."""
    row = cells.iloc[row_index]
    filled_indices = _find_filled_indices(row)
    label = row.iloc[filled_indices[0]]
    if not isinstance(label, str) or is_numeric_cell(label.strip()):
        return False
    follows_blank_line = cells.index[row_index] - cells.index[row_index - 1] > 1
    is_note = filled_indices == [0] and len(row) > (1 if follows_blank_line else 2)
    is_summary = _TOTAL_LABEL.fullmatch(label.strip()) or _STATISTIC_LABEL.fullmatch(label.strip())
    if not is_note and not is_summary:
        return False
    return bool(cells.iloc[:, filled_indices[0]].eq(label).sum() == 1)  # a recurring label is a category


def _is_statistic_row(row: pd.Series, data: pd.DataFrame, statistic: str) -> bool:
    """Whether most of the row's values are that statistic of their columns, to the precision shown."""
    matches = [
        _is_statistic(row.iloc[index], data.iloc[:, index], statistic)
        for index in _find_filled_indices(row)[1:]
        if not is_missing_token(str(row.iloc[index]).strip())
    ]
    return 2 * sum(matches) > len(matches) or not matches


def _is_statistic(cell: Any, column: pd.Series, statistic: str) -> bool:
    texts = pd.Series([*column, cell], dtype=str).str.replace(r"[^-\d.,]", "", regex=True)
    for decimal_mark, group_separator in (".,", ",."):
        normalized = texts.str.replace(group_separator, "").str.replace(decimal_mark, ".")
        numbers = pd.to_numeric(normalized, errors="coerce").astype(float)
        values = numbers.iloc[:-1].dropna()
        if values.empty or not np.isfinite(numbers.iloc[-1]):
            continue
        tolerance = 0.5001 * 10.0 ** -min(6, len(normalized.iloc[-1].partition(".")[2]))
        with np.errstate(all="ignore"):
            if abs(values.agg(statistic) - numbers.iloc[-1]) <= tolerance:
                return True
    return False
