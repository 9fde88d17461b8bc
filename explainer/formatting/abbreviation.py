"""Shortens captions, and sets of names that have words in common."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile

MAX_CAPTION_LENGTH = 230  # characters in two lines at the full font size
_MIN_STRIPPED_LENGTH = 3


def select_fitting_caption(*captions: str) -> str:
    """Return the first of `captions` within `MAX_CAPTION_LENGTH`, or the last if all are longer."""
    return next((caption for caption in captions if len(caption) <= MAX_CAPTION_LENGTH), captions[-1])


def strip_common_words(names: Sequence[str], allow_short: bool = False) -> list[str]:
    """Remove the leading and trailing words that all `names` have, provided that they stay distinct.

    Unless `allow_short`, one common word is kept if a result would be numeric or very short: “team 7”.
    """
    word_lists = [re.findall(r"[\s_]*[^\s_]+", name) for name in names]
    if len(names) < 2 or not all(word_lists):
        return list(names)
    max_removed_count = min(map(len, word_lists)) - 1
    prefix_count = min(max_removed_count, _count_common_leading_words(word_lists))
    suffix_count = min(
        max_removed_count - prefix_count, _count_common_leading_words(map(reversed, word_lists))
    )

    stripped_names = _remove_words(word_lists, prefix_count, suffix_count)
    if not allow_short and any(len(name) < _MIN_STRIPPED_LENGTH or name.isdigit() for name in stripped_names):
        if prefix_count:
            prefix_count -= 1
        elif suffix_count:
            suffix_count -= 1
        stripped_names = _remove_words(word_lists, prefix_count, suffix_count)
    return stripped_names if len(set(stripped_names)) == len(set(names)) else list(names)


def _count_common_leading_words(word_lists: Iterable[Iterable[str]]) -> int:
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*word_lists, strict=False))))


def _remove_words(word_lists: list[list[str]], prefix_count: int, suffix_count: int) -> list[str]:
    return ["".join(words[prefix_count : len(words) - suffix_count]).lstrip(" _") for words in word_lists]
