"""The types of lesson settings, their parsing, and the settings that several lessons share."""

import csv
import math
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any

import param

from explainer.datasets import Dataset
from explainer.errors import InputError
from explainer.text import quote_value


class AutomaticNumber(param.Number):
    """A number for which None means a value chosen for the dataset, and not the absence of a limit."""


class ScaledNumber(param.Number):
    """A number in units of impurity, whose useful range grows with the variance of a numeric target."""

    @staticmethod
    def compute_scale(dataset: Dataset) -> float:
        return 1 if dataset.task.is_classification else 10.0 ** round(math.log10(dataset.y.var()))


class Choice(param.Parameter):
    """One of the options that `list_options(lesson)` returns. None selects the first.

    A lesson can override `get_choices` instead of passing `list_options`.
    """

    __slots__ = ("list_options",)

    def __init__(self, list_options: Callable[[Any], list[str]] | None = None, **options: Any) -> None:
        super().__init__(**options)
        self.list_options = list_options


class Text(param.String):
    """Text of at most `max_length` characters. An empty text box shows `placeholder`."""

    __slots__ = ("max_length", "placeholder")

    def __init__(self, max_length: int = 2_000, placeholder: str = "", **options: Any) -> None:
        super().__init__("", **options)
        self.max_length = max_length
        self.placeholder = placeholder


def split_names(text: str) -> tuple[str, ...]:
    """Parse names that are separated by commas. A name that contains a comma is in double quotes."""
    fields = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])
    return tuple(name for field in fields if (name := field.strip()))


def join_names(names: Iterable[Any]) -> str:
    escaped_names = (str(name).replace('"', '""') for name in names)
    return ",".join(f'"{name}"' for name in escaped_names)


def parse_setting(name: str, parameter: param.Parameter, value: Any) -> Any:
    """Convert `value`, which may be text, to the type of `parameter`. Raise InputError if it is invalid."""
    if isinstance(parameter, Choice):
        return None if value is None else str(value)
    if isinstance(parameter, Text):
        text = join_names(value) if isinstance(value, list | tuple) else value
        if not isinstance(text, str) or len(text) > parameter.max_length:
            raise InputError(f"{name} must be text of at most {parameter.max_length:,} characters.")
        return text
    if parameter.allow_None and (value is None or str(value).strip().lower() == "none"):
        return None
    number = _parse_number(value)
    is_integer = isinstance(parameter, param.Integer)
    if not parameter.bounds[0] <= number <= parameter.bounds[1] or (is_integer and number % 1):
        raise InputError(f"{name} must be {describe_range(parameter)}, not {quote_value(value)}.")
    return int(number) if is_integer else number


def _parse_number(value: Any) -> float:
    """Return NaN for a value that is not a number."""
    if isinstance(value, bool) or not isinstance(value, str | Real):
        return math.nan
    try:
        return float(value)
    except ValueError, OverflowError:
        return math.nan


def describe_range(parameter: param.Number) -> str:
    low, high = parameter.bounds
    kind = "a whole number" if isinstance(parameter, param.Integer) else "a number"
    description = f"{kind} from {low:,} to {high:,}"
    return f"{description} (or none)" if parameter.allow_None else description


def list_criteria(dataset: Dataset) -> list[str]:
    return ["gini", "entropy"] if dataset.task.is_classification else ["squared_error"]


def create_max_depth_parameter(default: int | None) -> param.Integer:
    return param.Integer(
        default,
        bounds=(1, 30),
        softbounds=(1, 12),
        allow_None=True,
        label="Depth limit",
        doc="The most questions on any path.",
    )


def create_criterion_parameter() -> Choice:
    return Choice(
        lambda lesson: list_criteria(lesson.dataset),
        label="Criterion",
        doc="gini or entropy for classes; squared_error for numbers.",
    )


def create_class_weight_parameter() -> Choice:
    return Choice(label="Class weight", doc="none, or balanced to give every class the same total weight.")


def create_ccp_alpha_parameter(default: float, doc: str) -> ScaledNumber:
    return ScaledNumber(
        default, bounds=(0, 10**9), softbounds=(0, 0.1), step=0.001, label="Price of a leaf", doc=doc
    )


def create_min_samples_leaf_parameter() -> param.Integer:
    return param.Integer(
        1,
        bounds=(1, 1_000),
        softbounds=(1, 50),
        label="Smallest leaf",
        doc="The fewest rows that a leaf may hold.",
    )
