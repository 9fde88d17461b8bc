"""Weka's ARFF format: attribute declarations, then comma-separated rows."""

import re

from explainer.errors import InputError
from explainer.io.csv_dialect import Dialect
from explainer.io.csv_reader import split_cells
from explainer.io.limits import check_table_size
from explainer.io.raw_table import RawTable
from explainer.io.trimming import deduplicate_names, find_filled_rows

_START = re.compile(r"(?:\s++|%[^\r\n]*+)*+@relation\b", re.IGNORECASE)
_DATA_MARKER = re.compile(r"^[ \t]*@data\b.*\n?", re.IGNORECASE | re.MULTILINE)
_ATTRIBUTE = re.compile(
    r"""^[ \t]*@attribute\s+(?:'(?P<single>(?:\\.|[^'\\\n])*)'|"(?P<double>[^"\n]*)"|(?P<bare>[^\s{]+))"""
    r"\s*(?P<type>\{|\w+)",
    re.IGNORECASE | re.MULTILINE,
)
_COMMENT = re.compile(r"^[ \t]*%.*", re.MULTILINE)
_SPARSE_ROW = re.compile(r"^[ \t]*\{", re.MULTILINE)
_DOUBLE_QUOTED_FIELD = re.compile(r'(?:^|,)[ \t]*"', re.MULTILINE)


def is_arff(text: str) -> bool:
    return bool(_START.match(text))


def read_arff(text: str, encoding: str, notes: list[str]) -> RawTable:
    text = _COMMENT.sub("", text.replace("\r\n", "\n").replace("\r", "\n"))
    marker = _DATA_MARKER.search(text)
    attributes = list(_ATTRIBUTE.finditer(text, 0, marker.start())) if marker else []
    if not marker or not attributes:
        raise InputError("The ARFF file needs @attribute lines, followed by @data.")
    check_table_size(0, len(attributes))
    data = text[marker.end() :]
    if _SPARSE_ROW.search(data) or any(match["type"].lower() == "relational" for match in attributes):
        raise InputError("Sparse and relational ARFF files are not supported. Save the table as CSV.")

    quote_character = '"' if _DOUBLE_QUOTED_FIELD.search(data) else "'"
    dialect = Dialect(",", quote_character, skip_initial_space=True, escape_character="\\")
    first_line_number = text.count("\n", 0, marker.end()) + 1
    cells = split_cells(data.encode(errors="replace"), dialect, len(attributes), first_line_number)
    cells = cells[find_filled_rows(cells)]
    if cells.empty:
        raise InputError("The file has column names but no rows.")

    names = deduplicate_names(
        [match["single"] or match["double"] or match["bare"] for match in attributes], notes
    )
    nominal_names = [name for name, match in zip(names, attributes, strict=True) if match["type"] == "{"]
    return RawTable(
        cells.set_axis(names, axis=1), tuple(notes), encoding, categorical_columns=frozenset(nominal_names)
    )
