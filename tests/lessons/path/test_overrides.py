"""Parsing of the `typed` setting."""

import pandas as pd
import pytest

import explainer
from explainer import InputError, datasets
from explainer.datasets.typed_row import parse_overrides


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("TOWN, state = paris, texas, =1+1 = −1,200.5, A = 2", {"town, state": 1, "=1+1": -1200.5, "A": 2}),
        ('"town, state" = "Paris", a=1e3,', {"town, state": 0, "a": 1000}),
        ("town, state = missing", {"town, state": 2}),
    ],
)
def test_names_and_values_may_contain_commas(text, expected):
    columns = {"town, state": ["Paris", "Paris, Texas", "missing"], "=1+1": 1.0, "a": 1.0, "A": 1.0}
    data = datasets.encode_frame(pd.DataFrame(columns | {"y": list("pqp")}), "y")
    assert parse_overrides(text, data) == expected


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("tenure = 3", "“tenure” is not a column.*“contract”, “tenure_months”"),
        ("churned = stayed", "“churned” is not a column to change"),
        ("contract", "“contract” needs a value"),
        ("contract = ten year", "contract cannot be “ten year”.*“one year” or “two year”"),
        *(
            (f"tenure_months = {value}", f"tenure_months cannot be “{value}”. It takes a number")
            for value in ("three", "nan", "inf", "1e39", "-", "e5", "3 4")
        ),
    ],
)
def test_invalid_override_is_rejected(typed, message):
    with pytest.raises(InputError, match=message):
        explainer.lesson("path", typed=typed)
