"""Parses and applies overrides of a row's values, such as `tenure_months = 3, contract = two year`."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from explainer.datasets.dataset import Dataset, Feature
from explainer.errors import InputError
from explainer.text import join_with_conjunction, quote_value

MAX_LISTED_NAME_COUNT = 40
_MISSING_TOKENS = ("missing", "")
_VALUE_TERMINATOR = ",|$"
# A thousands separator is part of the number. Any other comma terminates it.
_NUMBER_PATTERN = re.compile(
    r'\s*("?)([+−-]?(?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d*)?(?:[eE][+−-]?\d+)?)\1\s*(?:,|$)'
)


class _NameMatch(NamedTuple):
    name: str
    remainder: str  # the text after the terminator


def parse_overrides(text: str, data: Dataset) -> dict[str, float]:
    """Map each column name in `text` to a number, a category code, or NaN for a missing value.

    `text` is matched against the names in `data`, so those may contain commas and equals signs.
    """
    features = {feature.column: feature for feature in data.features}
    column_names = list(features)
    overrides = {}
    remainder = text
    while remainder := re.sub(r"^[\s,]+", "", remainder):
        match = _match_leading_name(remainder, column_names, "=")
        if match is None:
            name = re.split("[=,]", remainder)[0].strip()
            is_column = _match_leading_name(name, column_names, "$") is not None
            cause = "needs a value" if is_column else "is not a column to change"
            raise InputError(
                f"typed: {quote_value(name)} {cause}. "
                f"Write column = value, with {_format_alternatives(column_names)}."
            )
        overrides[match.name], remainder = _parse_value(match.remainder, features[match.name])
    return overrides


def apply_overrides(data: Dataset, row_index: int, overrides: Mapping[str, float]) -> Dataset:
    """Return a dataset of that one row, with `overrides` encoded like the features of `data`."""
    X = data.X[[row_index]]
    for feature_index, feature in enumerate(data.features):
        value = overrides.get(feature.column)
        if value is None:
            continue
        if feature.level is None or math.isnan(value):
            X[0, feature_index] = value
        else:
            X[0, feature_index] = feature.levels[int(value)] == feature.level
    return data.select_rows(np.array([row_index])).with_features(X, data.features)


def _parse_value(text: str, feature: Feature) -> tuple[float, str]:
    """Return the value at the start of `text`, and the remaining text."""
    if match := _match_leading_name(text, feature.levels, _VALUE_TERMINATOR):
        return feature.levels.index(match.name), match.remainder
    if match := _match_leading_name(text, _MISSING_TOKENS, _VALUE_TERMINATOR):
        return math.nan, match.remainder
    if not feature.levels and (number := _NUMBER_PATTERN.match(text)) and re.match(r"[^eE]*\d", number[2]):
        value = float(number[2].replace(",", "").replace("−", "-"))
        if abs(value) <= float(np.finfo(np.float32).max):
            return value, text[number.end() :]
    allowed = _format_alternatives(feature.levels) if feature.levels else "a number from −3.4e38 to 3.4e38"
    raise InputError(
        f"typed: {feature.column} cannot be {quote_value(text.partition(',')[0].strip())}. "
        f"It takes {allowed}, or “missing” for a gap."
    )


def _match_leading_name(text: str, names: Sequence[str], terminator: str) -> _NameMatch | None:
    """Find the longest of `names` that starts `text`, bare or quoted, and is followed by `terminator`.

    `terminator` is a regular expression. Case matters only between names that differ in nothing else.
    """
    text = text.lstrip()
    terminator_pattern = re.compile(rf"\s*(?:{terminator})")
    ranked_matches = []
    for name in names:
        quoted_name = '"{}"'.format(name.replace('"', '""'))
        for spelling in (name.strip(), quoted_name):
            prefix = text[: len(spelling)]
            if prefix.casefold() != spelling.casefold():
                continue
            if terminator_match := terminator_pattern.match(text, len(spelling)):
                rank = (len(spelling), prefix == spelling, len(name))
                ranked_matches.append((rank, _NameMatch(name, text[terminator_match.end() :])))
    return max(ranked_matches)[1] if ranked_matches else None


def _format_alternatives(names: Sequence[str]) -> str:
    items = [quote_value(name) for name in names[:MAX_LISTED_NAME_COUNT]]
    if len(names) > MAX_LISTED_NAME_COUNT:
        items.append(f"{len(names) - MAX_LISTED_NAME_COUNT:,} more")
    return join_with_conjunction(items, "or")
