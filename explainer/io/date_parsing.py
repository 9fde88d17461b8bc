"""Formatted dates. Where the order of the fields or the century is ambiguous, parsing fails."""

import warnings

import pandas as pd

from explainer.errors import InputError
from explainer.io.distinct_values import DistinctValues

_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_WEEKDAY = r"(?:[A-Za-z]{3,9},? )?"
_TIME = r"(?:,?[ T]\d{1,2}:\d\d.{0,60})?"
_YEAR_FIRST = rf"\d{{4}}(?:[-/.]\d{{1,2}}[-/.]\d{{1,2}}{_TIME}|-(?:0[1-9]|1[0-2]))"
_DAY_AND_MONTH = rf"{_WEEKDAY}{_DAY}\.?[- ]{_MONTH}[-, ]+"
_NAMED_MONTH = (
    rf"(?:{_DAY_AND_MONTH}\d\d(?:\d\d)?|{_WEEKDAY}(?:{_MONTH} {_DAY},? \d{{4}}|{_MONTH}[- ]\d{{4}})){_TIME}"
)
_SHORT_FIELD_FIRST = (
    rf"(?:\d{{1,2}}[-/]\d{{1,2}}[-/]\d\d(?:\d\d)?|\d{{1,2}}\.\d{{1,2}}\.\d{{4}}|\d\d\.\d\d\.\d\d){_TIME}"
)
_REMEDY = "Write the dates as year-month-day, such as 2024-02-01."

# Two-digit years up to the first bound are in the 2000s, and from the second in the 1900s.
_MAX_RECENT_YEAR = 39
_MIN_PAST_YEAR = 69
_MIN_CENTURY_GAP = 20


class _AmbiguousDateError(ValueError):
    """The message completes the sentence “In COLUMN, …”."""


def find_dates(texts: pd.Series) -> pd.Series:
    return texts.str.fullmatch(f"{_YEAR_FIRST}|{_NAMED_MONTH}|{_SHORT_FIELD_FIRST}")


def parse_dates(values: DistinctValues) -> pd.Series:
    """Return one naive timestamp per row, converted to UTC where the text has an offset."""
    texts = _normalize_offsets(values.non_missing_texts)
    try:
        if (needs_order := texts.str.fullmatch(_SHORT_FIELD_FIRST)).any():
            texts = texts.mask(needs_order, _convert_to_iso(texts[needs_order]))
        if (needs_century := texts.str.fullmatch(rf"{_DAY_AND_MONTH}\d\d{_TIME}")).any():
            texts = texts.mask(needs_century, _insert_centuries(texts[needs_century]))
    except _AmbiguousDateError as error:
        raise InputError(f"In “{values.name}”, {error}. {_REMEDY}") from None
    dates = _parse_timestamps(texts, "ISO8601")
    if dates.isna().any():
        dates = dates.fillna(_parse_timestamps(texts[dates.isna()], "mixed"))
    if dates.isna().any():
        raise values.create_value_error(dates.isna().idxmax(), "holds dates", _REMEDY)
    return values.expand_to_rows(dates)


def _parse_timestamps(texts: pd.Series, date_format: str) -> pd.Series:
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        dates = pd.to_datetime(texts, format=date_format, utc=True, errors="coerce")
    return dates.dt.as_unit("us").dt.tz_localize(None)


def _normalize_offsets(texts: pd.Series) -> pd.Series:
    """Rewrite GMT+2 as +02:00. pandas would apply the POSIX convention, which has the opposite sign."""
    if not texts.str.contains("(?i)GMT|UTC").any():
        return texts
    for pattern, replacement in (
        (r" ?\(?(?i:GMT|UTC) ?([-+])(\d{1,2}):?(\d\d)\)?(?: \(.*\))?$", r" \1\2:\3"),
        (r" ?\(?(?i:GMT|UTC) ?([-+])(\d{1,2})\)?$", r" \1\2:00"),
        (r" ([-+])(\d:\d\d)$", r" \g<1>0\2"),
    ):
        texts = texts.str.replace(pattern, replacement, regex=True)
    return texts


def _convert_to_iso(texts: pd.Series) -> pd.Series:
    fields = texts.str.extract(r"^(\d+)\D(\d+)\D(\d+),?(.*)$")
    first, second, third = (fields[index].astype(int) for index in range(3))
    is_short_year = fields[2].str.len() == 2
    if is_short_year.all() and _is_year_first(texts, first, second, third):
        years, months, days = first, second, third
    elif _is_day_first(texts, first, second):
        years, months, days = third, second, first
    else:
        years, months, days = third, first, second
    years = years.mask(is_short_year, _expand_years(years[is_short_year], texts)).astype(int)
    month_and_day = months.astype(str).str.zfill(2) + "-" + days.astype(str).str.zfill(2)
    return years.astype(str).str.zfill(4) + "-" + month_and_day + fields[3]


def _is_year_first(texts: pd.Series, first: pd.Series, second: pd.Series, third: pd.Series) -> bool:
    """Decide between 24-01-15 as 2024 and as 2015."""
    if not (second.between(1, 12).all() and third.between(1, 31).all() and texts.str.match(r"\d\d").all()):
        return False
    if not first.between(1, 31).all():
        return True
    # Days vary more than years. With hyphens both orders are common, so more evidence is required.
    is_hyphenated = texts.str.match(r"\d+-").all()
    varies_like_days = first.nunique() >= third.nunique() and (not is_hyphenated or first.nunique() > 12)
    if varies_like_days or (first == third).all():
        return False
    raise _AmbiguousDateError(f"{texts[(first != third).idxmax()]} could have the year first or last")


def _is_day_first(texts: pd.Series, first: pd.Series, second: pd.Series) -> bool:
    if first.max() > 12 and second.max() > 12:
        raise _AmbiguousDateError(
            f"{texts[first.idxmax()]} has the day first and {texts[second.idxmax()]} the month"
        )
    is_dotted = texts.str.match(r"\d+\.").all()  # every locale that uses dots puts the day first
    if max(first.max(), second.max()) <= 12 and (first != second).any() and not is_dotted:
        raise _AmbiguousDateError(
            f"{texts[(first != second).idxmax()]} could have the day or the month first"
        )
    return bool(second.max() <= 12)


def _insert_centuries(texts: pd.Series) -> pd.Series:
    fields = texts.str.extract(rf"^({_DAY_AND_MONTH})(\d\d)(.*)$")
    return fields[0] + _expand_years(fields[1].astype(int), texts).astype(str) + fields[2]


def _expand_years(years: pd.Series, texts: pd.Series) -> pd.Series:
    """A year between the bounds is in the 1900s if later years of that century and no near ones occur."""
    is_recent = years <= _MAX_RECENT_YEAR
    uncertain = years[~is_recent & (years < _MIN_PAST_YEAR)]
    if len(uncertain):
        has_near_year = (years[is_recent] > uncertain.min() - _MIN_CENTURY_GAP).any()
        if has_near_year or years.max() < _MIN_PAST_YEAR:
            year = uncertain.min()
            raise _AmbiguousDateError(f"{texts[uncertain.idxmin()]} could be in 19{year} or 20{year}")
    return years + 1900 + 100 * is_recent
