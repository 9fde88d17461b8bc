"""Measures an .xlsx archive before it is loaded, since a small file can expand to gigabytes."""

import re
import zipfile
from typing import IO

from explainer.errors import InputError
from explainer.io.limits import MAX_MARGIN_ROW_COUNT, check_byte_count, check_table_size

# A cell with content. Cells that only have a style are self-closing, and take no memory.
_CELL_TAG = re.compile(rb"<(?:\w+:)?c(?:\s[^>]*?r=.([A-Z]+)(\d+))?(?:[^>\w][^>]*)?(?<!/)>")
_ROW_TAG = re.compile(rb"<(?:\w+:)?row\s[^>]*?r=.(\d+)")
_BLOCK_BYTES = 2**22


def check_archive_size(archive: zipfile.ZipFile) -> None:
    check_byte_count(sum(member.file_size for member in archive.infolist()), "The workbook unpacks to")
    if not any(name.lower() == "xl/workbook.xml" for name in archive.namelist()):
        raise InputError("The file is not an .xlsx workbook. Save it as one, or as CSV.")
    for member in archive.infolist():
        with archive.open(member) as stream:
            _check_sheet_size(stream)


def _check_sheet_size(stream: IO[bytes]) -> None:
    """A sheet is loaded as a dense rectangle, so one distant cell costs as much as all cells before it."""
    row_count = 0
    column_count = 0
    remainder = b""
    while block := stream.read(_BLOCK_BYTES):
        complete_rows, _, remainder = (remainder + block).rpartition(b"row>")
        remainder = remainder[-_BLOCK_BYTES:]
        if references := _CELL_TAG.findall(complete_rows):
            column_letters, row_numbers = map(set, zip(*references, strict=True))
            column_count = max(column_count, *map(_parse_column_number, column_letters))
            if b"" in column_letters:  # cells without a reference are consecutive
                rows = complete_rows.split(b"row>")
                row_numbers.update(_ROW_TAG.findall(complete_rows), [b"%d" % (row_count + len(rows))])
                column_count = max(column_count, *(len(_CELL_TAG.findall(row)) for row in rows))
            row_count = max(row_count, *(int(number[:12] or 0) for number in row_numbers))
            check_table_size(row_count, column_count, MAX_MARGIN_ROW_COUNT)


def _parse_column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**exponent for exponent, letter in enumerate(letters[:8][::-1]))
