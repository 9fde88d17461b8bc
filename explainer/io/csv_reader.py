"""Delimited text, as cells of unmodified text."""

import csv
import io
from dataclasses import replace
from itertools import islice

import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv

from explainer.errors import InputError
from explainer.io.csv_dialect import Dialect, detect_dialect, parse_delimiter_declaration
from explainer.io.header_detection import HEADER_SAMPLE_SIZE, Header, detect_header
from explainer.io.limits import MAX_MARGIN_ROW_COUNT, check_table_size
from explainer.io.raw_table import RawTable
from explainer.io.trimming import is_filled, trim_table

_BLOCK_BYTES = 2**24  # also the upper bound on one record


def read_csv(text: str, encoding: str, has_header: bool | None, notes: list[str]) -> RawTable:
    content = text.encode(errors="replace")
    lines = list(islice(_open_lines(content), HEADER_SAMPLE_SIZE))
    declared_delimiter = parse_delimiter_declaration(lines[0]) if lines else None
    if declared_delimiter:
        lines[0] = "\n"
    try:
        dialect = detect_dialect(lines, declared_delimiter)
        records, line_offsets = _parse_sample(lines, dialect)
    except csv.Error as error:
        raise _create_syntax_error(error) from None
    check_table_size(0, max(map(len, records), default=0), MAX_MARGIN_ROW_COUNT)
    header = _insert_index_name(records, detect_header(records, has_header, notes))
    column_count = max(len(header.names), *map(len, records[header.data_start :]), 1)

    skipped_line_count = line_offsets[header.data_start]
    data_offset = sum(len(line.encode()) for line in islice(_open_lines(content), skipped_line_count))
    cells = split_cells(content[data_offset:], dialect, column_count, skipped_line_count + 1)
    if header.names:
        _check_extra_cells(cells.iloc[:, len(header.names) :], dialect)
    table = trim_table(cells, header, notes)
    return replace(table, encoding=encoding, delimiter=dialect.delimiter)


def split_cells(content: bytes, dialect: Dialect, column_count: int, first_line_number: int) -> pd.DataFrame:
    """Split UTF-8 `content` into `column_count` text columns, indexed by line number."""
    content = content.rstrip(b"\r\n\x1a" + dialect.delimiter.encode())  # spreadsheets append empty rows
    try:
        _check_record_count(content, dialect, column_count)
        if dialect.skip_initial_space or dialect.escape_character:
            content = _rewrite_as_standard_csv(content, dialect, first_line_number)
    except csv.Error as error:
        raise _create_syntax_error(error) from None

    long_row_numbers = []

    def record_long_row(row: arrow_csv.InvalidRow) -> str:
        long_row_numbers.append(row.number)
        return "error"

    names = [str(index) for index in range(column_count)]
    try:
        # The appended empty line becomes the last row, unless an unclosed quote consumes it.
        table = arrow_csv.read_csv(
            pa.BufferReader(content + b"\n\n"),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
            arrow_csv.ParseOptions(
                delimiter=dialect.delimiter,
                quote_char=dialect.quote_character,
                newlines_in_values=True,
                ignore_empty_lines=False,
                pad_short_rows=True,
                invalid_row_handler=record_long_row,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        if long_row_numbers:
            raise _create_long_line_error(first_line_number + long_row_numbers[0] - 1, dialect) from None
        raise _create_syntax_error(error) from None
    last_index = len(table) - 1
    if any(column[last_index].as_py() for column in table.columns):
        raise _create_unclosed_quote_error(first_line_number + last_index)
    columns = [column.fill_null("") if column.null_count else column for column in table[:-1].columns]
    cells = pa.table(columns, names).to_pandas(use_threads=False)
    return cells.set_axis(pd.RangeIndex(first_line_number, first_line_number + len(cells)))


def _open_lines(content: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")


def _parse_sample(lines: list[str], dialect: Dialect) -> tuple[list[list[str]], list[int]]:
    """Return the records, and the number of lines before each record and after the last."""
    reader = dialect.create_reader(lines)
    records = []
    line_offsets = [0]
    for record in reader:
        records.append(record)
        line_offsets.append(reader.line_num)
    return records, line_offsets


def _insert_index_name(records: list[list[str]], header: Header) -> Header:
    """R writes no name above its row names, so every row is one field longer than the header."""
    # The last record of the sample may be truncated.
    rows = [row for row in records[header.data_start : -1] or records[header.data_start :] if any(row)]
    if not header.names or not rows:
        return header
    is_longer = all(len(row) == len(header.names) + 1 and row[-1].strip() for row in rows)
    if is_longer and len({row[0] for row in rows}) == len(rows):
        return header._replace(names=["", *header.names])
    return header


def _check_record_count(content: bytes, dialect: Dialect, column_count: int) -> None:
    """Line breaks are quick to count. Records are counted only if those exceed the limit."""
    line_count = content.count(b"\n")
    if b"\r" in content:
        line_count += content.count(b"\r") - content.count(b"\r\n")
    try:
        check_table_size(line_count, column_count, MAX_MARGIN_ROW_COUNT)
    except InputError:
        for record_count, _ in enumerate(dialect.create_reader(_open_lines(content)), 1):
            check_table_size(record_count, column_count, MAX_MARGIN_ROW_COUNT)


def _rewrite_as_standard_csv(content: bytes, dialect: Dialect, first_line_number: int) -> bytes:
    """Remove padding after delimiters and backslash escapes, which PyArrow's options do not cover."""
    output = io.StringIO()
    writer = csv.writer(output, delimiter=dialect.delimiter, quotechar=dialect.quote_character)
    record: list[str] = []
    record_count = 0
    for record in dialect.create_reader(_open_lines(content + b"\n\n")):
        writer.writerow(record)
        record_count += 1
    if record:
        raise _create_unclosed_quote_error(first_line_number + record_count - 1)
    return output.getvalue().rstrip("\r\n").encode()


def _check_extra_cells(extra_cells: pd.DataFrame, dialect: Dialect) -> None:
    line_numbers = [
        extra_cells.index[filled.argmax()]
        for _, column in extra_cells.items()
        if (filled := is_filled(column)).any()
    ]
    if line_numbers:
        raise _create_long_line_error(min(line_numbers), dialect)


def _create_long_line_error(line_number: int, dialect: Dialect) -> InputError:
    delimiter_name = {"\t": "a tab", " ": "a space"}.get(dialect.delimiter, f"“{dialect.delimiter}”")
    return InputError(
        f"Line {line_number} has more values than there are column names. "
        f"Put quotation marks around any value that contains {delimiter_name}."
    )


def _create_unclosed_quote_error(line_number: int) -> InputError:
    return InputError(f"A quotation mark in line {line_number} is never closed.")


def _create_syntax_error(error: Exception) -> InputError:
    return InputError(f"The file cannot be read as a table: {error}. Is a quotation mark left open?")
