"""In-memory tables: pandas frames, and anything that exports an Arrow stream, such as a polars frame."""

import re
from collections import Counter
from typing import Any

import pandas as pd
import pyarrow as pa

from explainer.errors import InputError
from explainer.io.limits import check_table_size
from explainer.io.raw_table import RawTable
from explainer.io.trimming import deduplicate_names

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__")


def is_data_frame(data: Any) -> bool:
    return isinstance(data, pd.DataFrame) or (
        hasattr(data, "__arrow_c_stream__") and hasattr(data, "columns")
    )


def read_data_frame(data: Any) -> RawTable:
    if not isinstance(data, pd.DataFrame):
        try:
            table = pa.table(data)
        except pa.ArrowException as error:
            raise InputError(f"The frame cannot be converted to Arrow: {error}") from None
        check_table_size(*table.shape)
        notes: list[str] = []
        return convert_arrow_table(
            table.select(select_scalar_columns(table.schema, notes)), table.schema, notes
        )
    check_table_size(*data.shape)
    names = [str(name) for name in data.columns]
    _check_unique_names(names)
    cells = data.set_axis(names, axis=1).set_axis(pd.RangeIndex(1, len(data) + 1))
    cells.attrs = {}
    categorical_names = [
        name for name, dtype in cells.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)
    ]
    return RawTable(cells, categorical_columns=frozenset(categorical_names))


def select_scalar_columns(schema: pa.Schema, notes: list[str]) -> list[str]:
    """Return the names of the columns that hold one number, date or text per row."""
    _check_unique_names(schema.names)
    names = []
    for field in schema:
        is_pandas_type = getattr(field.type, "extension_name", "").startswith("pandas.")
        storage_type = getattr(field.type, "storage_type", field.type)
        if not is_pandas_type and (pa.types.is_nested(storage_type) or "binary" in str(storage_type)):
            notes.append(f"Left out “{field.name}”, which holds {field.type}.")
        elif not _UNNAMED_INDEX.fullmatch(field.name):
            names.append(field.name)
    return names


def convert_arrow_table(table: pa.Table, source_schema: pa.Schema, notes: list[str]) -> RawTable:
    """`source_schema` distinguishes declared categories from text that was loaded as a dictionary."""
    pandas_categories = _get_pandas_categories(source_schema)
    names = deduplicate_names([" ".join(name.split()) for name in table.column_names], notes)
    columns = {}
    categorical_names = set()
    for name, source_name in zip(names, table.column_names, strict=True):
        values = _convert_arrow_column(table[source_name])
        source_type = source_schema.field(source_name).type
        is_dictionary = pa.types.is_dictionary(source_type)
        if is_dictionary and source_type.ordered:  # Parquet's read_dictionary option drops this flag
            values = values.astype("category").cat.as_ordered()
        if source_name in pandas_categories and not is_dictionary:  # Parquet keeps dictionaries only of text
            values = values.astype(pd.CategoricalDtype(ordered=pandas_categories[source_name]))
        elif source_name not in pandas_categories and is_dictionary and not values.cat.ordered:
            values = values.cat.reorder_categories(values.cat.categories.sort_values())
        if is_dictionary or source_name in pandas_categories:
            categorical_names.add(name)
        columns[name] = values
    cells = pd.DataFrame(columns)
    cells.index = pd.RangeIndex(1, len(cells) + 1)
    return RawTable(cells, tuple(notes), categorical_columns=frozenset(categorical_names))


def _check_unique_names(names: list[str]) -> None:
    for name, occurrence_count in Counter(names).items():
        if occurrence_count > 1:
            raise InputError(f"Two columns are named “{name}”. Rename one.")


def _get_pandas_categories(schema: pa.Schema) -> dict[str, bool]:
    """Return whether each column that pandas wrote as a category is ordered."""
    try:
        return {
            column["field_name"]: bool(column["metadata"]["ordered"])
            for column in schema.pandas_metadata["columns"]
            if column["pandas_type"] == "categorical"
        }
    except KeyError, TypeError, ValueError:  # the metadata is optional
        return {}


def _convert_arrow_column(column: pa.ChunkedArray) -> pd.Series:
    if pa.types.is_decimal(column.type):
        column = column.cast(pa.float64())
    elif pa.types.is_dictionary(column.type) and pa.types.is_string_view(column.type.value_type):
        column = column.cast(pa.dictionary(pa.int32(), pa.large_string(), column.type.ordered))
    column.validate(full=True)
    return column.to_pandas(date_as_object=False)
