"""Detects the delimiter and the quote character of delimited text."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

_DELIMITERS = "\t;,| "  # earlier ones win a tie
_DELIMITER_DECLARATION = re.compile(r'"?sep=([ -~\t])"?\s*', re.IGNORECASE)
_SINGLE_QUOTED_FIELD = re.compile(r"(?:^|(?<=[\t;,| ]))'(?:[^'\r\n]|'')*'(?=[\t;,| \r]|$)", re.MULTILINE)


class Dialect(NamedTuple):
    delimiter: str
    quote_character: str = '"'
    skip_initial_space: bool = False
    escape_character: str | None = None

    def create_reader(self, lines: Iterable[str]) -> Any:
        """Return a `csv.reader`, whose type is private."""
        if self.delimiter == " ":
            lines = (line.strip() + "\n" for line in lines)
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quotechar=self.quote_character,
            skipinitialspace=self.skip_initial_space,
            escapechar=self.escape_character,
        )


def parse_delimiter_declaration(line: str) -> str | None:
    """Return the delimiter of Excel's `sep=;` line."""
    match = _DELIMITER_DECLARATION.fullmatch(line)
    return match[1] if match and match[1] not in "\"'" else None


def detect_dialect(lines: list[str], delimiter: str | None = None) -> Dialect:
    sample = "".join(lines)
    quote_character = detect_quote_character(sample)
    candidates = [
        Dialect(candidate, quote_character, candidate == " " or f"{candidate} {quote_character}" in sample)
        for candidate in delimiter or _DELIMITERS
    ]
    return max(candidates, key=lambda dialect: _score_dialect(lines, dialect))


def detect_quote_character(sample: str) -> str:
    """An apostrophe is the quote character if nearly all apostrophes enclose whole fields."""
    enclosing_count = sum(field.count("'") for field in _SINGLE_QUOTED_FIELD.findall(sample))
    is_single_quoted = enclosing_count > max(0.9 * sample.count("'"), sample.count('"'))
    return "'" if is_single_quoted else '"'


def _score_dialect(lines: list[str], dialect: Dialect) -> tuple[bool, float]:
    """Return whether the delimiter is plausible, and the fraction of records with the modal field count."""
    records = [record for record in dialect.create_reader(lines) if any(record)]
    field_counts = Counter(len(record) for record in records if len(record) > 1)
    if not field_counts:
        return False, 0 if dialect.delimiter == "," else -1
    fraction = max(field_counts.values()) / len(records)
    if dialect.delimiter == " ":  # common within values, so it delimits only where nothing else does
        return False, fraction if fraction > 0.9 else -1
    return fraction > 0.4, fraction
