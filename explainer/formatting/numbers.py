"""Formats numbers for display, rounded so that displayed arithmetic is correct to its last digit."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

lazy from explainer.datasets import Dataset

# From this magnitude, numbers are displayed as multiples of a power of ten.
SCIENTIFIC_THRESHOLD = 1e6
MAX_DECIMALS = 60

_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_TO_ASCII = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789")
_UNIT_NAMES = frozendict({3: "thousands", 6: "millions", 9: "billions"})
_MAX_EXTRA_OPERAND_DECIMALS = 8
_MAX_EXTRA_DISTINGUISHING_DECIMALS = 4
# A scaled operand above this has more significant digits than float64 arithmetic preserves.
_MAX_EXACT_SCALED_VALUE = 1e14


def choose_decimals(magnitude: float, digits: int = 3) -> int:
    """Return the decimals that display a number of this `magnitude` with `digits` significant digits."""
    if magnitude == 0:
        return digits
    decimals = digits - 1 - math.floor(math.log10(abs(magnitude)))
    return min(MAX_DECIMALS, max(0, decimals))


def choose_distinguishing_decimals(first: float, second: float, min_decimals: int) -> int:
    """Return the fewest decimals at which the values differ, or `min_decimals` if four more are too few."""
    for decimals in range(min_decimals, min_decimals + _MAX_EXTRA_DISTINGUISHING_DECIMALS + 1):
        if format_fixed(first, decimals) != format_fixed(second, decimals):
            return decimals
    return min_decimals


def choose_named_unit(magnitude: float) -> tuple[int, str]:
    """Return the exponent and name of the largest power of 1,000 within `magnitude`: (6, "millions")."""
    exponent = 3 * int(np.log10(magnitude) // 3)
    return exponent, _UNIT_NAMES.get(exponent, f"units of 1e{exponent}")


def format_fixed(value: float, decimals: int) -> str:
    # Adding 0.0 converts a negative zero to zero.
    rounded = np.rint(value * 10.0**decimals) / 10.0**decimals + 0.0
    return f"{rounded:.{decimals}f}".replace("-", "−")


def format_compact(value: float) -> str:
    """Format with up to 12 significant digits and no trailing zeros, as in “0.25” or “4.08×10¹²”."""
    mantissa, _, exponent = f"{value + 0.0:.12g}".partition("e")
    return mantissa.replace("-", "−") + _format_power_of_ten(int(exponent or 0))


def parse_compact(text: str) -> float:
    """The inverse of `format_compact`."""
    return float(text.replace("×10", "e").translate(_TO_ASCII))


def format_significant(value: float, digits: int = 3, max_decimals: int = 9) -> str:
    """Format a number that is not compared with others, with `digits` significant digits."""
    return NumberFormat.for_magnitude(abs(value), digits, max_decimals)(value)


def format_percent(fraction: float, decimals: int = 1) -> str:
    return f"{format_fixed(100 * fraction, decimals)}%"


def format_tick_labels(values: Sequence[float], step: float) -> list[str]:
    """Format axis ticks that are `step` apart. From `SCIENTIFIC_THRESHOLD`, they share a power of ten."""
    magnitude = max(map(abs, values), default=0)
    if magnitude < SCIENTIFIC_THRESHOLD:
        return [
            f"{format_compact(value / 1e3)}k" if abs(value) >= 1e3 and step >= 500 else format_compact(value)
            for value in values
        ]
    if magnitude < 1e9 and step < magnitude / 1e4:  # nearly all digits are significant
        return [format_compact(value) for value in values]
    number_format = NumberFormat.for_magnitude(magnitude)
    return [number_format.format_compact(value) if value else "0" for value in values]


def format_subscript(integer: int) -> str:
    return str(integer).translate(_SUBSCRIPTS)


def format_superscript(integer: int) -> str:
    return str(integer).translate(_SUPERSCRIPTS)


def _format_power_of_ten(exponent: int) -> str:
    return f"×10{format_superscript(exponent)}" if exponent else ""


@dataclass(frozen=True, eq=False)
class RoundedNumbers:
    """An array of rounded numbers, of which indexing formats one. Arrays of length 1 are broadcast."""

    scaled_integers: np.ndarray  # value × 10**decimals
    decimals: np.ndarray
    parenthesize_negatives: bool = False

    @classmethod
    def from_values(cls, values: Any, decimals: Any = 0) -> RoundedNumbers:
        return cls(np.rint(np.atleast_1d(values) * 10.0**decimals), np.atleast_1d(decimals))

    def with_parentheses(self) -> RoundedNumbers:
        """Return a copy for use after an operator, where a negative number needs parentheses."""
        return replace(self, parenthesize_negatives=True)

    def __getitem__(self, index: int) -> str:
        scaled_integer = self.scaled_integers[index % len(self.scaled_integers)]
        decimals = self.decimals[index % len(self.decimals)]
        text = format_fixed(scaled_integer / 10.0**decimals, decimals)
        return f"({text})" if self.parenthesize_negatives and scaled_integer < 0 else text


def round_operands(
    function: Callable[..., Any],
    operands: Sequence[Any],
    result: Any,
    decimals: int,
    min_decimals: int | None = None,
) -> list[RoundedNumbers]:
    """Return the rounded `operands`, followed by `result` rounded to `decimals`.

    The operands start at `min_decimals` (by default `decimals`), and get more until `function` of the rounded
    operands gives the rounded result. Operands and `result` are scalars or arrays of one length.
    """
    expected = RoundedNumbers.from_values(result, decimals).scaled_integers
    operand_decimals = np.full(len(expected), decimals if min_decimals is None else min_decimals)
    magnitude = reduce(np.maximum, map(np.abs, operands))
    for _ in range(_MAX_EXTRA_OPERAND_DECIMALS):
        scale = 10.0**operand_decimals
        with np.errstate(divide="ignore", invalid="ignore"):
            actual = function(*(np.rint(operand * scale) / scale for operand in operands))
        is_mismatch = ~(np.abs(actual * 10.0**decimals - expected) <= 0.5 + 1e-9)
        # At the limit of float64, the last digits of `result` are rounding error, so `actual` replaces it.
        is_at_precision_limit = (
            is_mismatch
            & (magnitude * scale >= _MAX_EXACT_SCALED_VALUE)
            & (np.abs(actual - result) <= 1e-9 * magnitude)
        )
        needs_decimal = is_mismatch & ~is_at_precision_limit
        if not needs_decimal.any():
            break
        operand_decimals = operand_decimals + needs_decimal
    rounded_operands = [RoundedNumbers.from_values(operand, operand_decimals) for operand in operands]
    rounded_result = RoundedNumbers.from_values(np.where(is_at_precision_limit, actual, result), decimals)
    return [*rounded_operands, rounded_result]


class NumberFormat(NamedTuple):
    """The precision and power of ten shared by numbers that are compared. Calling it formats a value."""

    decimals: int
    exponent: int = 0

    @classmethod
    def for_magnitude(
        cls, magnitude: float, digits: int = 3, max_decimals: int = MAX_DECIMALS
    ) -> NumberFormat:
        """Return the format that displays the non-negative `magnitude` with `digits` significant digits."""
        if magnitude < SCIENTIFIC_THRESHOLD:
            return cls(min(max_decimals, choose_decimals(magnitude, digits)))
        return cls(min(max_decimals, digits - 1), math.floor(math.log10(magnitude)))

    @classmethod
    def for_target(cls, data: Dataset, digits: int = 3) -> NumberFormat:
        """Return the format of a numeric target: `digits` significant digits of 3 standard deviations."""
        return cls(choose_decimals(3 * float(data.y.std()), digits))

    @classmethod
    def for_predictions(cls, data: Dataset, probability_decimals: int = 2) -> NumberFormat:
        """Return the format of class probabilities for classification, or of the target for regression."""
        return cls(probability_decimals) if data.task.is_classification else cls.for_target(data)

    @classmethod
    def for_scores(cls, data: Dataset) -> NumberFormat:
        """Return the format of scores and losses."""
        return cls(3) if data.task.is_classification else cls.for_magnitude(float(data.y.var()), 4)

    @property
    def unit(self) -> float:
        return 10.0**self.exponent

    @property
    def suffix(self) -> str:
        return _format_power_of_ten(self.exponent)

    def __call__(self, value: float) -> str:
        return format_fixed(value / self.unit, self.decimals) + self.suffix

    def with_decimals(self, decimals: int) -> NumberFormat:
        return self._replace(decimals=decimals)

    def add_decimals(self, extra_decimals: int) -> NumberFormat:
        return self.with_decimals(self.decimals + extra_decimals)

    def distinguish_values(self, first: float, second: float) -> NumberFormat:
        """Return this format with the extra decimals, at most four, at which the two values differ."""
        return self.with_decimals(
            choose_distinguishing_decimals(first / self.unit, second / self.unit, self.decimals)
        )

    def round_value(self, value: float) -> float:
        return float(np.rint(value / self.unit * 10.0**self.decimals) / 10.0**self.decimals * self.unit)

    def compare_values(self, first: float, second: float) -> int:
        """Return the sign (-1, 0 or 1) of `first` − `second`, after rounding both as they are displayed."""
        difference = self.round_value(first) - self.round_value(second)
        return (difference > 0) - (difference < 0)

    def format_compact(self, value: float) -> str:
        """Format with this power of ten, but with all significant digits instead of `decimals`."""
        return format_compact(value / self.unit) + self.suffix

    def format_difference(self, minuend: float, subtrahend: float) -> str:
        difference = self.round_value(minuend) - self.round_value(subtrahend)
        return f"{self(minuend)} − {self(subtrahend)}  =  {self(difference)}"

    def format_operands(
        self, function: Callable[..., Any], operands: Sequence[float], result: float
    ) -> list[str]:
        """Format the output of `round_operands`, with negative operands after the first in parentheses.

        `function` receives the operands divided by `unit`.
        """
        first, *others, rounded_result = round_operands(
            function, [operand / self.unit for operand in operands], result / self.unit, self.decimals
        )
        terms = [first, *(operand.with_parentheses() for operand in others), rounded_result]
        return [term[0] + self.suffix for term in terms]
