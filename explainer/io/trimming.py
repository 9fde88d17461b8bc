"""Names the columns of a grid of cells, and removes the rows and columns that are not data."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from explainer.errors import InputError
from explainer.io.footer_detection import count_footer_rows
from explainer.io.header_detection import Header
from explainer.io.raw_table import RawTable
from explainer.text import format_count, quote_value


def trim_table(cells: pd.DataFrame, header: Header, notes: list[str]) -> RawTable:
    """`cells` starts at the first data row."""
    names = header.names + [""] * (cells.shape[1] - len(header.names))
    indices = [
        index for index in range(cells.shape[1]) if names[index] or is_filled(cells.iloc[:, index]).any()
    ]
    cells = cells.iloc[:, indices]
    names = [names[index] for index in indices]

    is_data = find_filled_rows(cells)
    if len(repeated_indices := _find_repeated_headers(cells, names)):
        is_data[repeated_indices] = False
        notes.append(f"Skipped {format_count(len(repeated_indices), 'repeated header')}.")
    if not is_data.any():
        raise InputError("The file has column names but no rows.")
    if not is_data.all():
        cells = cells[is_data]
    if footer_count := count_footer_rows(cells):
        cells = cells.iloc[:-footer_count]
        notes.append(f"Skipped {format_count(footer_count, 'line')} below the table.")

    name_by_index = dict(zip(indices, deduplicate_names(names, notes), strict=True))
    ignored_names = [name for index, name in name_by_index.items() if index in header.ignored_indices]
    notes += [
        f"Left out {quote_value(name)}, which the file marks as not a feature." for name in ignored_names
    ]
    return RawTable(
        cells.set_axis(list(name_by_index.values()), axis=1).drop(columns=ignored_names),
        tuple(notes),
        has_header=bool(header.names),
        categorical_columns=frozenset(
            name for index, name in name_by_index.items() if index in header.categorical_indices
        ),
        declared_target=next(
            (name for index, name in name_by_index.items() if index == header.target_index), None
        ),
    )


def is_filled(column: pd.Series) -> np.ndarray:
    """Return a mask of the cells that hold more than whitespace."""
    return np.array(_strip_cells(column).ne("") & column.notna(), bool)


def find_filled_rows(cells: pd.DataFrame) -> np.ndarray:
    """Return a mask of the rows with a filled cell. The first column usually decides nearly all of them."""
    if cells.empty:
        return np.zeros(len(cells), bool)
    mask = is_filled(cells.iloc[:, 0])
    for column_index in range(1, cells.shape[1]):
        if mask.all():
            break
        undecided_indices = np.flatnonzero(~mask)
        mask[undecided_indices] = is_filled(cells.iloc[undecided_indices, column_index])
    return mask


def deduplicate_names(names: Sequence[str], notes: list[str]) -> list[str]:
    """Number the unnamed columns, and append the position to a repeated name."""
    unique_names: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        unique_name = name or f"column {position}"
        while unique_name in unique_names:
            unique_name = f"{unique_name} ({position})"
        if name and unique_name != name:
            notes.append(f"Two columns are named “{name}”. The later one is now “{unique_name}”.")
        unique_names[unique_name] = None
    return list(unique_names)


def _strip_cells(column: pd.Series) -> pd.Series:
    if column.dtype == object:
        return column.map(lambda cell: cell.strip() if isinstance(cell, str) else cell)
    return column.str.strip()


def _find_repeated_headers(cells: pd.DataFrame, names: list[str]) -> np.ndarray:
    row_indices = np.arange(len(cells) if any(names) else 0)
    for column_index, name in enumerate(names):
        if name and len(row_indices):
            values = _strip_cells(cells.iloc[row_indices, column_index])
            row_indices = row_indices[values.eq(name).to_numpy(bool, na_value=False)]
    return row_indices
