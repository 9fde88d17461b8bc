"""Selects a reader by a file's content, since suffixes are unreliable."""

import re
from pathlib import Path

from explainer.errors import InputError
from explainer.io.arff_reader import is_arff, read_arff
from explainer.io.csv_reader import read_csv
from explainer.io.decoding import decode_text
from explainer.io.limits import check_byte_count, check_table_size
from explainer.io.options import ReadOptions
from explainer.io.raw_table import RawTable
from explainer.text import quote_value
lazy from explainer.io.excel_reader import read_excel
lazy from explainer.io.parquet_reader import read_parquet

_PARQUET_SIGNATURE = b"PAR1"
_EXCEL_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # ZIP for .xlsx, OLE for .xls
# JSON, XML, HTML, PDF and RTF decode as text, but splitting them at a delimiter gives no table.
_DOCUMENT_START = re.compile(
    r'\s*(?:\{\s*"|\[\s*[\[{]|<\?xml|<!doctype|<html|<table|%PDF-|\{\\rtf)', re.IGNORECASE
)


def read_file(path: Path, options: ReadOptions) -> RawTable:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    check_byte_count(path.stat().st_size, "The file holds")
    return read_bytes(path.name, path.read_bytes(), options)


def read_bytes(file_name: str, content: bytes, options: ReadOptions) -> RawTable:
    if content.startswith(_PARQUET_SIGNATURE) and content.endswith(_PARQUET_SIGNATURE):
        options.check_applicable("a Parquet file")
        table = read_parquet(content)
    elif content.startswith(_EXCEL_SIGNATURES):
        options.check_applicable("a workbook", "header", "sheet")
        table = read_excel(content, options)
    else:
        table = _read_text(file_name, content, options)
    check_table_size(*table.cells.shape)
    return table


def _read_text(file_name: str, content: bytes, options: ReadOptions) -> RawTable:
    text, encoding = decode_text(content, options.encoding)
    if _DOCUMENT_START.match(text):
        raise InputError(
            f"{quote_value(file_name)} is a JSON, XML, HTML, PDF or RTF document. "
            "Save the table as CSV, Excel (.xlsx) or Parquet."
        )
    notes = []
    if options.encoding is None and encoding == "cp1252":
        notes.append("Decoded the file as Windows-1252. If its text is garbled, set encoding.")
    if is_arff(text):
        options.check_applicable("an ARFF file", "encoding")
        return read_arff(text, encoding, notes)
    options.check_applicable("a text file", "header", "encoding")
    return read_csv(text, encoding, options.header, notes)
