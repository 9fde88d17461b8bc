"""Parquet files. Their size is checked before they are decompressed."""

import pyarrow as pa
from pyarrow import parquet

from explainer.errors import InputError
from explainer.io.frame_reader import convert_arrow_table, select_scalar_columns
from explainer.io.limits import check_byte_count, check_table_size
from explainer.io.raw_table import RawTable


def read_parquet(content: bytes) -> RawTable:
    # Importing this registers the Arrow extension types of pandas' interval and period columns.
    import pandas.core.arrays.arrow.extension_types  # noqa: F401

    notes: list[str] = []
    try:
        file = parquet.ParquetFile(pa.BufferReader(content))
        schema = file.schema_arrow
        row_groups = [file.metadata.row_group(index) for index in range(file.num_row_groups)]
        row_count = max(file.metadata.num_rows, sum(group.num_rows for group in row_groups))
        check_table_size(row_count, len(schema))
        check_byte_count(sum(group.total_byte_size for group in row_groups), "The file unpacks to")

        names = select_scalar_columns(schema, notes)
        # Dictionary encoding stores a long, repeated text once. Nanoseconds overflow after the year 2262.
        text_paths = [column.path for column in file.schema if column.physical_type == "BYTE_ARRAY"]
        reader = parquet.ParquetFile(
            pa.BufferReader(content), read_dictionary=text_paths, coerce_int96_timestamp_unit="us"
        )
        # The reader treats a name as a path, so “a.b” also loads a struct named “a”.
        return convert_arrow_table(reader.read(names).select(names), schema, notes)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"The file cannot be read as Parquet: {error}") from None
