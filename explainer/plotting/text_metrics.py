"""Measuring and fitting labels. The player carries its own font, so these widths hold everywhere."""

import json
import re
import unicodedata
from collections.abc import Sequence
from importlib.resources import files
from itertools import accumulate

from explainer.formatting.abbreviation import strip_common_words
from explainer.plotting.theme import LABEL_FONT_SIZE

# Advance widths in ems, read from player/font/.
_TABLE = json.loads((files("explainer.plotting") / "widths.json").read_bytes())
_WIDTHS = [dict(zip(_TABLE["characters"], _TABLE[weight], strict=True)) for weight in ("regular", "bold")]
MIN_LABEL_WIDTH = 48  # about five letters: a name cut to less says nothing


def measure_text_width(words: str, size: float = LABEL_FONT_SIZE, bold: bool = False) -> float:
    known = _WIDTHS[bold]
    return size * sum(
        known.get(c) or (1.0 if unicodedata.east_asian_width(c) in "WF" else 0.7) for c in words
    )


def truncate_text(words: str, width: float, size: float = LABEL_FONT_SIZE, bold: bool = False) -> str:
    """Shorten from the middle, since names often differ only at their ends."""
    words = " ".join(words.splitlines())
    if measure_text_width(words, size, bold) <= width:
        return words
    options = (
        f"{words[: (keep + 1) // 2]}…{words[len(words) - keep // 2 :]}"
        for keep in range(min(len(words), 160), 0, -1)
    )
    return next((option for option in options if measure_text_width(option, size, bold) <= width), "…")


def list_label_variants(names: Sequence[str]) -> list[list[str]]:
    """Ever briefer ways to write a set of names with no word cut."""
    names = [" ".join(name.splitlines()) for name in names]
    return [names, strip_common_words(names), strip_common_words(names, allow_short=True)]


def truncate_labels(
    names: Sequence[str], width: float, size: float = LABEL_FONT_SIZE, bold: bool = False
) -> list[str]:
    """Shorten a set of names so that they can still be told apart."""
    for form in list_label_variants(names):
        if all(measure_text_width(name, size, bold) <= width for name in form):
            return form
    cut = [_beginning(name, width, size, bold) for name in form]
    for alike in {short for short in cut if cut.count(short) > 1}:
        places = [k for k, short in enumerate(cut) if short == alike]
        group = [form[k] for k in places]
        shorter = [truncate_text(name, width, size, bold) for name in group]
        if len(set(shorter)) < len(set(group)):
            same = next(k for k in range(max(map(len, group))) if len({n[k : k + 1] for n in group}) > 1)
            rests = [f"…{name[same:]}" for name in group]
            shorter = [_beginning(rest, width, size, bold) for rest in rests]
        for k, short in zip(places, shorter, strict=True):
            cut[k] = short
    return cut


def _beginning(words: str, width: float, size: float, bold: bool) -> str:
    if measure_text_width(words, size, bold) <= width:
        return words
    ends = accumulate(measure_text_width(letter, size, bold) for letter in words)
    room = width - measure_text_width("…", size, bold)
    return words[: sum(end <= room for end in ends)].rstrip() + "…"


def truncate_rule(rule: str, width: float) -> str:
    """The column's name gives way first, since the limit or category is what tells rules apart."""
    parts = re.fullmatch(r"(.+?)( [≤<=≠] .+)", " ".join(rule.splitlines()))
    if not parts or measure_text_width(rule) <= width:
        return truncate_text(rule, width)
    column, test = parts.groups()
    room = width - min(measure_text_width(column), MIN_LABEL_WIDTH)
    if test.startswith((" = ", " ≠ ")) and room >= 1.5 * MIN_LABEL_WIDTH:
        test = _beginning(test, room, LABEL_FONT_SIZE, False)
    return (
        truncate_text(column, width - measure_text_width(test)) + test
        if measure_text_width(test) <= room
        else truncate_text(rule, width)
    )


def wrap_text(words: str, width: float, bold: bool = False) -> list[str]:
    """One line or two. A comparison stays whole, and a name is shortened only as a last resort."""
    if lines := wrap_without_truncation(words, width, bold):
        return lines
    breaks = _breaks(words)
    at = breaks[-1] if breaks else len(words) // 2
    return [truncate_text(line.strip(), width, LABEL_FONT_SIZE, bold) for line in (words[:at], words[at:])]


def wrap_without_truncation(words: str, width: float, bold: bool = False) -> list[str]:
    """One line or two with nothing shortened, or none if that cannot be done."""
    words = " ".join(words.splitlines())
    if measure_text_width(words, LABEL_FONT_SIZE, bold) <= width:
        return [words]
    in_list = [match.end() for match in re.finditer(r", | (?=or )", words)]
    after_equals = [match.end() for match in re.finditer(" [=≠] ", words)]
    for at in (*after_equals, *reversed(in_list), *reversed(_breaks(words))):
        lines = [words[:at].rstrip(), words[at:]]
        if max(measure_text_width(line, LABEL_FONT_SIZE, bold) for line in lines) <= width:
            return lines
    return []


def _breaks(words: str) -> list[int]:
    comparison = re.search(r" (≤|>|=|≠|is) ", words)
    head = words[: comparison.start() + 1] if comparison else words
    return [match.end() for match in re.finditer(r"[ _-]", head)]
