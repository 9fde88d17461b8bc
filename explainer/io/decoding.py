"""Bytes to text."""

import chardet

from explainer.errors import InputError
from explainer.text import quote_value

# No detector can tell legacy code pages apart in a table of numbers, so only the commonest is a candidate.
_DETECTED_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def decode_text(content: bytes, encoding: str | None) -> tuple[str, str]:
    """Return the text without its byte order mark, and the name of the codec."""
    if encoding is None:
        encoding = chardet.detect(
            content, max_bytes=len(content) + 1, include_encodings=_DETECTED_ENCODINGS, compat_names=False
        )["encoding"]
    if encoding is None:
        raise InputError("The file is not text, or is damaged. Save it as CSV, Excel (.xlsx) or Parquet.")
    try:
        return content.decode(encoding).removeprefix("\ufeff"), encoding
    except UnicodeDecodeError as error:
        line_number = content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"Line {line_number} is not valid {encoding}. Set encoding to the file's own, "
            "such as cp1251, shift_jis or gb18030, or save the file as UTF-8."
        ) from None
    except LookupError, ValueError:
        raise InputError(
            "encoding must name a text encoding, such as utf-8, cp1251 or shift_jis, "
            f"not {quote_value(encoding)}."
        ) from None
