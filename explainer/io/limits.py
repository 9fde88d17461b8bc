"""Size limits on tables and files."""

from explainer.errors import InputError

MAX_ROW_COUNT = 1_000_000
MAX_COLUMN_COUNT = 2_000
MAX_CELL_COUNT = 50_000_000
MAX_FILE_BYTES = 2**31  # on disk, and after an Excel or Parquet file is decompressed
# Titles, notes and blank lines may precede the header, and summary rows may follow the data.
MAX_MARGIN_ROW_COUNT = 100


def check_table_size(row_count: int, column_count: int, margin: int = 0) -> None:
    """`margin` is the number of rows and columns that may turn out not to belong to the table."""
    data_row_count = row_count - margin
    for size, limit, unit, remedy in (
        (column_count - margin, MAX_COLUMN_COUNT, "columns", "Leave some out."),
        (data_row_count, MAX_ROW_COUNT, "rows", "Take a sample."),
        (data_row_count * column_count, MAX_CELL_COUNT, "cells", "Take a sample, or leave out some columns."),
    ):
        if size > limit:
            raise InputError(f"The table has more than {limit:,} {unit}, which is the limit. {remedy}")


def check_byte_count(byte_count: int, message_prefix: str) -> None:
    if byte_count > MAX_FILE_BYTES:
        raise InputError(
            f"{message_prefix} more than {MAX_FILE_BYTES // 2**30} GB, which is the limit. Take a sample."
        )
