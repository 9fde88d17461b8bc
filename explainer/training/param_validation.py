"""Range checks for hyperparameters. Each error names the parameter and its value."""

import math
from numbers import Integral, Real
from typing import Any

UNLIMITED = 2**31 - 1


def validate_integer(name: str, value: Any, minimum: int) -> int:
    """Return `value` as an int, capped at UNLIMITED so that it fits the kernel's types."""
    if not isinstance(value, int | Integral) or value < minimum:
        raise ValueError(f"{name} must be an integer >= {minimum}, got {value!r}.")
    return min(int(value), UNLIMITED)


def validate_float(name: str, value: Any, minimum: float, maximum: float) -> float:
    if not isinstance(value, float | Real) or not minimum <= float(value) <= maximum or math.isinf(value):
        raise ValueError(f"{name} must be a finite number in [{minimum}, {maximum}], got {value!r}.")
    return float(value)
