"""Excel workbooks. Typed cells keep their values."""

import io
import zipfile
import zlib
from dataclasses import replace

import pandas as pd
from pandas.api.types import infer_dtype
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from explainer.errors import InputError
from explainer.io.distinct_values import format_cell
from explainer.io.header_detection import HEADER_SAMPLE_SIZE, detect_header
from explainer.io.options import ReadOptions
from explainer.io.raw_table import RawTable
from explainer.io.trimming import trim_table
from explainer.io.workbook_limits import check_archive_size
from explainer.text import join_with_conjunction, quote_value

_LOAD_ERRORS = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)
_DTYPE_BY_CELL_TYPE = {
    "floating": float,
    "integer": float,
    "mixed-integer-float": float,
    "string": str,
    "date": "datetime64[us]",
    "datetime": "datetime64[us]",
    "timedelta": "timedelta64[us]",
}


def read_excel(content: bytes, options: ReadOptions) -> RawTable:
    try:
        sheet, sheet_names = _load_sheet(content, options.sheet)
        rows = sheet.to_python(empty_as_none=True)
    except InputError:
        raise
    except _LOAD_ERRORS as error:
        raise InputError(
            f"The file cannot be opened as a workbook ({error}). Save it again, without a password."
        ) from None
    if not rows:
        raise InputError(
            f"The sheet {quote_value(sheet.name)} is empty. It needs column names, and rows below them."
        )
    notes = []
    if options.sheet is None and len(sheet_names) > 1:
        notes.append(
            f"Read “{sheet.name}”, the largest of {len(sheet_names)} sheets. Set sheet to read another."
        )

    sample = [list(map(format_cell, row)) for row in rows[:HEADER_SAMPLE_SIZE]]
    header = detect_header(sample, options.header, notes)
    cells = pd.DataFrame(rows, dtype=object).iloc[header.data_start :]
    cells.index += (sheet.start or (0, 0))[0] + 1
    table = trim_table(cells, header, notes)
    typed_cells = pd.DataFrame({name: _narrow_dtype(column) for name, column in table.cells.items()})
    return replace(table, cells=typed_cells, sheet=sheet.name, sheet_names=sheet_names, delimiter=None)


def _load_sheet(content: bytes, requested: str | int | None) -> tuple[CalamineSheet, tuple[str, ...]]:
    """Return the requested visible worksheet, by default the largest, and the names of all visible ones."""
    if zipfile.is_zipfile(io.BytesIO(content)):
        check_archive_size(zipfile.ZipFile(io.BytesIO(content)))
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    names = tuple(
        metadata.name
        for metadata in workbook.sheets_metadata
        if metadata.typ == SheetTypeEnum.WorkSheet and metadata.visible == SheetVisibleEnum.Visible
    )
    if not names:
        raise InputError("The workbook has no visible worksheet.")
    candidates = names if requested is None else [_find_sheet_name(names, requested)]
    sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in candidates)
    return max(sheets, key=lambda sheet: sheet.height * sheet.width), names


def _find_sheet_name(names: tuple[str, ...], requested: str | int) -> str:
    """The command line gives an index as text, so digits are an index unless they name a sheet."""
    names_by_key: dict[str | int, str] = {}
    for index, name in enumerate(names):
        names_by_key[index] = name
        names_by_key[str(index)] = name
    names_by_key.update({name.casefold(): name for name in names})  # as in Excel, case is ignored
    key = requested.casefold() if isinstance(requested, str) else requested
    if key not in names_by_key:
        raise InputError(
            f"sheet must be {join_with_conjunction(list(map(quote_value, names)), 'or')}, "
            f"or an index from 0 to {len(names) - 1}, not {quote_value(requested)}."
        )
    return names_by_key[key]


def _narrow_dtype(column: pd.Series) -> pd.Series:
    """A column of mixed cell types keeps the object dtype."""
    return column.astype(_DTYPE_BY_CELL_TYPE.get(infer_dtype(column), object))
