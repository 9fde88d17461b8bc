"""Counts, lists and quotations in messages and captions."""

from collections.abc import Sequence
from typing import Any

MAX_QUOTED_LENGTH = 40  # characters


def format_count(count: int, noun: str) -> str:
    """Return `count` with `noun` in the singular or plural, as in “1 leaf” or “2,000 rows”."""
    if count == 1:
        return f"{count:,} {noun}"
    plural = "leaves" if noun == "leaf" else f"{noun}s"
    return f"{count:,} {plural}"


def join_with_conjunction(items: Sequence[str], conjunction: str = "and") -> str:
    if len(items) == 1:
        return items[0]
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}"


def join_sentences(*sentences: str) -> str:
    """Join with spaces, omitting empty strings."""
    return " ".join(filter(None, sentences))


def quote_value(value: Any) -> str:
    text = str(value)
    if len(text) > MAX_QUOTED_LENGTH:
        text = text[:MAX_QUOTED_LENGTH] + "…"
    return f"“{text}”"


def capitalize_first(text: str) -> str:
    """Unlike `str.capitalize`, preserve the case of the other characters, as in “AUC” or a column name."""
    return text[:1].upper() + text[1:]
