"""Formatted numbers: 1.234,50 €, $1,234.50, (12), 15 %, 70 kg."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from explainer.errors import InputError
from explainer.io.distinct_values import DistinctValues
from explainer.io.missing_values import find_missing_tokens

# With at most this many distinct values, “0, 1, 2, 3+” and “2WD, 4WD” are categories.
MAX_CATEGORY_LIKE_COUNT = 12
_PROBE_SIZE = 100

_SYMBOL = r"[%\p{Sc}]|[A-Z]{1,2}\$"
_UNFORMATTED = r"[-+]?(?:\d[\d.,' ]*|[.,]\d+)(?:[eE][-+]?\d+)?|[-+]?(?:inf|Inf|INF)(?:inity|INITY)?"
# Indian grouping, as in 12,34,567, has pairs before the last three digits.
_PATTERN_BY_DECIMAL_MARK = {
    mark: rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group}' ]\d{{2,3}})*[{group}' ]\d{{3}})(?:[{mark}]\d*)?"
    rf"|[{mark}]\d+)(?:[eE][-+]?\d+)?|[-+]?(?:inf|Inf|INF)(?:inity|INITY)?"
    for mark, group in (".,", ",.")
}
_AMBIGUOUS_POINT = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"
_NUMBER = r"[-+]?[.,]?\d(?:[\d.,' ]*\d)?"
_UNIT_SUFFIX = r"[\pL°][\pL°/\d]{0,11}"
_QUANTITY = rf"[A-Z]{{3}} {_NUMBER}|{_NUMBER} ?{_UNIT_SUFFIX}"
_SHORT_SPACED_QUANTITY = rf"[A-Z]{{3}} {_NUMBER}|{_NUMBER} [\pL°][\pL°/\d]{{0,4}}"
_CENSORED_NUMBER = rf"(?:[<>]=?|[≤≥~≈]) ?{_NUMBER}(?: ?{_UNIT_SUFFIX})?|{_NUMBER} ?[+*]"
_MAX_MIXED_UNIT_COUNT = 3  # more suffixes than this indicate codes or addresses


def cast_plain_numbers(column: pd.Series) -> np.ndarray | None:
    """The fast path: return the values if every cell is blank or an unambiguous literal, otherwise None."""
    if not isinstance(column.dtype, pd.StringDtype):
        return None
    texts = pa.array(column)
    probe = texts[:_PROBE_SIZE]
    try:
        _cast_to_float(probe)  # a failing cast is slow, so most text columns should fail here
        values = _cast_to_float(texts)
    except pa.ArrowInvalid:
        return None
    if _has_decimal_point(probe) or _has_decimal_point(texts):
        return values
    return None if pc.any(pc.match_substring(texts, ".")).as_py() else values


def _cast_to_float(texts: pa.Array) -> np.ndarray:
    is_blank = pc.equal(texts, "")
    if pc.any(is_blank).as_py():
        texts = pc.if_else(is_blank, None, texts)
    return np.array(texts.cast(pa.float64()))


def _has_decimal_point(texts: pa.Array) -> bool:
    """Whether some value has a point that cannot be a thousands separator."""
    with_point = texts.filter(pc.match_substring(texts, "."))
    return bool(pc.any(pc.invert(pc.match_substring_regex(with_point, _AMBIGUOUS_POINT))).as_py())


class NumberParser:
    """Parses the distinct values of one column. Every Series is indexed like `values.texts`."""

    def __init__(self, values: DistinctValues) -> None:
        self.values = values
        self.is_stored_number = ~np.isnan(values.stored_numbers)

    @cached_property
    def is_number(self) -> pd.Series:
        """For each non-missing value, whether it can be parsed."""
        stored = pd.Series(True, np.flatnonzero(self.is_stored_number))
        return pd.concat([self._matches["."] | self._matches[","], stored]).sort_index()

    @cached_property
    def resembles_number(self) -> pd.Series:
        """`is_number`, extended to censored values such as <0.1 and to quantities in mixed units."""
        texts = self._digits
        resembles = texts.str.fullmatch(_CENSORED_NUMBER)
        quantities = texts[texts.str.fullmatch(_QUANTITY)]
        # Without a space or a decimal mark, 12A and 14B are codes.
        if (
            _extract_units(quantities).nunique() <= _MAX_MIXED_UNIT_COUNT
            and quantities.str.contains("[ .,]").any()
        ):
            resembles[quantities.index] = True
        return self.is_number | resembles.reindex(self.is_number.index, fill_value=False)

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The decimal marks that some value requires."""
        return {mark for mark, other in (".,", ",.") if (self._matches[mark] & ~self._matches[other]).any()}

    def parse_values(
        self, get_file_marks: Callable[[], set[str]], delimiter: str | None, notes: list[str]
    ) -> np.ndarray:
        """Return one float per row. `get_file_marks` gives the decimal marks that all columns require."""
        self._check_symbols()
        mark = self._select_decimal_mark(get_file_marks, delimiter, notes)
        group_separator = "," if mark == "." else "."
        literals = self._digits.str.replace(f"[{group_separator}' ]", "", regex=True).str.replace(",", ".")
        numbers = self.values.stored_numbers.copy()
        numbers[literals.index] = _cast_to_float(pa.array(literals, pa.large_string()))
        return np.append(numbers, np.nan)[self.values.codes]

    @cached_property
    def _digits(self) -> pd.Series:
        """The non-missing text cells without symbols or their common unit, and with a leading sign."""
        texts = self.values.non_missing_texts
        texts = texts[~self.is_stored_number[texts.index]]
        is_formatted = ~texts.str.fullmatch(_UNFORMATTED)
        if not is_formatted.any():
            return texts
        formatted = texts[is_formatted].str.normalize("NFKC")
        for pattern, replacement in (
            (r"\p{Zs}+", " "),
            ("−", "-"),
            ("’", "'"),
            (rf" ?(?:{_SYMBOL}) ?", ""),
            (r"^'", ""),
            (r"^\((.+)\)$|^(.*\d) ?-$", r"-\1\2"),
            (r"^([-+]) ", r"\1"),
        ):
            formatted = formatted.str.replace(pattern, replacement, regex=True)
        return self._remove_common_unit(texts.mask(is_formatted, formatted))

    def _remove_common_unit(self, texts: pd.Series) -> pd.Series:
        """Only zero may lack the unit. A unit without a number is a missing value."""
        pattern = _QUANTITY if len(texts) > MAX_CATEGORY_LIKE_COUNT else _SHORT_SPACED_QUANTITY
        is_quantity = texts.str.fullmatch(pattern) & ~texts.str.fullmatch(_UNFORMATTED)
        units = _extract_units(texts[is_quantity])
        if len(units) < 2 or units.nunique() > 1 or np.any(self.values.stored_numbers[self.is_stored_number]):
            return texts
        others = texts[~is_quantity].str.replace(rf" ?{units.iloc[0]}s?$", "", regex=True)
        is_zero = others.str.fullmatch(r"0+(?:[.,]0+)?")
        if not (is_zero | find_missing_tokens(others)).all():
            return texts
        numbers = texts[is_quantity].str.replace(rf"^[A-Z]{{3}} | ?{_UNIT_SUFFIX}$", "", regex=True)
        return pd.concat([numbers, others[is_zero]]).sort_index()

    @cached_property
    def _matches(self) -> dict[str, pd.Series]:
        return {
            mark: self._digits.str.fullmatch(pattern) for mark, pattern in _PATTERN_BY_DECIMAL_MARK.items()
        }

    def _check_symbols(self) -> None:
        texts = self.values.non_missing_texts
        symbols = texts.str.replace(r"[^%\p{Sc}]", "", regex=True)
        distinct_symbols = sorted(set(symbols.unique()) - {""})
        name = self.values.name
        if len(distinct_symbols) > 1:
            raise InputError(
                f"“{name}” mixes {distinct_symbols[0]} and {distinct_symbols[1]}. Convert it to one unit."
            )
        if distinct_symbols == ["%"] and texts[symbols == ""].str.match(r"-?0?[.,]\d*[1-9]").any():
            raise InputError(f"“{name}” mixes percentages and fractions. Write them all in one way.")

    def _select_decimal_mark(
        self, get_file_marks: Callable[[], set[str]], delimiter: str | None, notes: list[str]
    ) -> str:
        name = self.values.name
        if len(self.decimal_marks) == 2:
            with_point = self.values.texts[(~self._matches[","]).idxmax()]
            with_comma = self.values.texts[(~self._matches["."]).idxmax()]
            raise InputError(
                f"“{name}” has both a decimal point ({with_point}) "
                f"and a decimal comma ({with_comma}). Use one."
            )
        ambiguous = self._digits[self._digits.str.contains("[.,]")]
        if self.decimal_marks or ambiguous.empty:
            return next(iter(self.decimal_marks), ".")

        # Every mark in this column precedes three digits, so it could be either kind.
        file_marks = get_file_marks()
        if len(file_marks) == 1:
            return next(iter(file_marks))
        example = ambiguous.iloc[0]
        has_point = "." in example
        if delimiter == "," and not has_point:
            notes.append(f"In “{name}”, commas separate thousands, as in {example}.")
        if delimiter == "," or (has_point and delimiter != ";" and not file_marks):
            return "."
        raise InputError(
            f"In “{name}”, the {'point' if has_point else 'comma'} in {example} "
            "could mark decimals or thousands. "
            "Save the file without thousands separators, or with a fourth decimal in one value."
        )


def _extract_units(quantities: pd.Series) -> pd.Series:
    """Return the unit of each quantity. The plural of a word counts as its singular."""
    units = quantities.str.replace(rf"^{_NUMBER} ?| {_NUMBER}$", "", regex=True)
    return units.str.replace(r"^(\pL{3,})s$", r"\1", regex=True)
