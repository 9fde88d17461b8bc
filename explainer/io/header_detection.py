"""Finds the column names and the first data row among a file's first records."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from explainer.errors import InputError
from explainer.io.limits import MAX_MARGIN_ROW_COUNT
from explainer.io.missing_values import is_missing_token
from explainer.text import format_count

HEADER_SAMPLE_SIZE = 2 * MAX_MARGIN_ROW_COUNT
_LOOKAHEAD_ROW_COUNT = 10
_NO_UNIT = ("", "-", "–")

_NUMERIC_CELL = re.compile(r"[-+−(]?[$€£¥]? ?[.,]?\d[\d\s.,'/:-]*(e[-+]?\d+)? ?[%$€£)]?", re.IGNORECASE)
_ORANGE_TYPE = re.compile(r"|[cdst]|continuous|discrete|string|text|time|\S+( \S+)+")
_ORANGE_FLAGS = re.compile(r"(?:(?:[cimw]|class|ignore|meta|weight|[^\s=]+=\S*)(?: |$))*+")

type Record = list[str]


class Header(NamedTuple):
    names: list[str]  # empty if the file has none
    data_start: int  # the index of the first data record
    # Column indices, from the type and flag rows of an Orange file.
    categorical_indices: tuple[int, ...] = ()
    ignored_indices: tuple[int, ...] = ()
    target_index: int | None = None


def detect_header(sample: Sequence[Sequence[str]], has_header: bool | None, notes: list[str]) -> Header:
    """`has_header` overrides the decision whether the table's first row holds names or data."""
    records = [[" ".join(cell.split()) for cell in record] for record in sample]
    filled_counts = [sum(map(bool, record)) for record in records]
    nonzero_counts = list(filter(None, filled_counts))
    if not nonzero_counts:
        raise InputError("The file is empty. It needs a line of column names, and rows below it.")
    if has_header is not False and (orange_header := _parse_orange_header(records)):
        return orange_header

    # The median over the second half of the sample, which titles do not reach.
    typical_count = sorted(nonzero_counts[len(nonzero_counts) // 2 :])[len(nonzero_counts) // 4]
    row_indices = [index for index, filled in enumerate(filled_counts) if filled >= min(2, typical_count)]
    full_indices = [index for index in row_indices if 2 * filled_counts[index] > typical_count]
    start = row_indices[0] if has_header is False else _find_first_row(records, filled_counts, full_indices)
    if has_header is None:
        has_header = not _is_data_row(
            records[start], [records[index] for index in full_indices if index > start]
        )
        if not has_header:
            notes.append("The file has no column names, so its columns are numbered.")
    if skipped_count := sum(map(bool, filled_counts[:start])):
        notes.append(
            f"Skipped {format_count(skipped_count, 'line')} "
            f"above the {'column names' if has_header else 'table'}."
        )
    if not has_header:
        return Header([], start)

    following_rows = records[start + 2 : start + 2 + _LOOKAHEAD_ROW_COUNT]
    if following_rows and _is_units_row(records[start + 1], following_rows):
        notes.append("Skipped a line of units below the column names.")
        return Header(records[start], start + 2)
    return Header(records[start], start + 1)


def is_numeric_cell(cell: str) -> bool:
    """Whether the cell resembles a number, date or time."""
    return bool(_NUMERIC_CELL.fullmatch(cell))


def _has_numeric_cell(record: Record) -> bool:
    return any(map(is_numeric_cell, record))


def _parse_orange_header(records: list[Record]) -> Header | None:
    """Orange writes a row of names, a row of types and a row of flags."""
    if len(records) < 4:
        return None
    names, types, flag_cells = records[:3]
    type_matches = [_ORANGE_TYPE.fullmatch(cell) for cell in types]
    if (
        len(names) < 2
        or not any(types)
        or not all(type_matches)
        or not all(map(_ORANGE_FLAGS.fullmatch, flag_cells))
    ):
        return None
    flags = [set(cell.split()) for cell in flag_cells]
    has_class_flag = any("class" in column_flags for column_flags in flags)
    # Data can consist of single letters or of phrases too, but then it has no blank flags.
    has_type_keywords = len(types) == len(names) and all(types) and any(" " not in cell for cell in types)
    if not has_class_flag and not (has_type_keywords and sum(map(bool, flags)) < len(names)):
        return None
    return Header(
        names,
        3,
        tuple(index for index, cell in enumerate(types) if cell in ("d", "discrete") or " " in cell),
        tuple(
            index
            for index, values in enumerate(flags)
            if values & {"i", "ignore", "m", "meta", "w", "weight"}
        ),
        next((index for index, values in enumerate(flags) if values & {"c", "class"}), None),
    )


def _find_first_row(records: list[Record], filled_counts: list[int], full_indices: list[int]) -> int:
    """Return the first full record, unless it is a note such as “Author, Finance” and a header follows."""
    best_index = full_indices[0]
    for index, next_index in pairwise(full_indices[1 : _LOOKAHEAD_ROW_COUNT + 2]):
        record = records[index]
        if _has_numeric_cell(record) or _count_recurring_cells(record, records[index + 1 :]):
            continue
        precedes_numbers = _has_numeric_cell(records[next_index])
        extra_cell_count = filled_counts[index] - filled_counts[best_index]
        is_wider = extra_cell_count >= (1 if precedes_numbers else 2)
        starts_block = not filled_counts[index - 1] and filled_counts[next_index - 1]
        if is_wider or (precedes_numbers and extra_cell_count >= 0 and starts_block):
            best_index = index
    return best_index


def _count_recurring_cells(record: Record, rows: list[Record]) -> int:
    columns = zip_longest(*rows, fillvalue="")
    return sum(bool(cell) and cell in column for cell, column in zip(record, columns, strict=False))


def _is_data_row(record: Record, rows: list[Record]) -> bool:
    """Whether `record` resembles `rows`: numbers above numbers, and words that recur in their columns."""
    distinct_rows = [row for row in rows if row != record]
    if not distinct_rows:
        return bool(rows)
    # A few copies are a repeated header, as in concatenated files. Many copies are data.
    if len(rows) - len(distinct_rows) < max(2, len(rows) / 5):
        rows = distinct_rows

    recurring_count = 0
    novel_count = 0
    for cell, column in zip(record, zip_longest(*rows, fillvalue=""), strict=False):
        if is_missing_token(cell) or is_numeric_cell(cell):
            continue
        values = [value for value in column if not is_missing_token(value)]
        other_values = [value for value in values if value != cell]
        if other_values and all(map(is_numeric_cell, other_values)):
            return False
        if cell in values:
            recurring_count += 1
        elif values and 3 * len(set(values)) <= len(values):
            novel_count += 1
    if recurring_count or novel_count:
        return recurring_count > novel_count
    numbers = list(filter(is_numeric_cell, record))
    return bool(numbers) and not _is_name_sequence(numbers)


def _is_name_sequence(numbers: list[str]) -> bool:
    """Consecutive positions or years are column names."""
    if len(numbers) < 2 or not all(number.isdecimal() and len(number) <= 4 for number in numbers):
        return False
    values = [int(number) for number in numbers]
    is_consecutive = all(second - first == 1 for first, second in pairwise(values))
    return is_consecutive and (len(values) > 2 or values[0] <= 1 or values[0] >= 1_000)


def _is_units_row(record: Record, rows: list[Record]) -> bool:
    """Whether it has text above most numeric columns, and no unit above the others."""
    unit_cells = [cell for cell in record if cell not in _NO_UNIT]
    if _has_numeric_cell(record) or (unit_cells and all(map(is_missing_token, unit_cells))):
        return False
    is_numeric = [
        sum(map(is_numeric_cell, column)) > len(rows) / 2 for column in zip_longest(*rows, fillvalue="")
    ]
    pairs = list(zip(record, is_numeric, strict=False))
    if any(cell not in _NO_UNIT and not numeric for cell, numeric in pairs):
        return False
    return 2 * sum(bool(cell) and numeric for cell, numeric in pairs) > max(2, sum(is_numeric))
