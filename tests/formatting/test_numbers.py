import numpy as np
import pytest

from explainer.datasets import load_dataset
from explainer.formatting.numbers import (
    NumberFormat,
    choose_named_unit,
    format_compact,
    format_significant,
    parse_compact,
    round_operands,
)


@pytest.mark.parametrize(("value", "text"), [(4.08e12, "4.08×10¹²"), (-2e-5, "−2×10⁻⁵"), (0.25, "0.25")])
def test_parse_compact_inverts_format_compact(value, text):
    assert format_compact(value) == text
    assert parse_compact(text) == value


@pytest.mark.parametrize(
    ("value", "expected"),
    [(-0.012345, "−0.0123"), (999_999, "999999"), (1.234e6, "1.23×10⁶"), (1e-12, "0.000000000")],
)
def test_format_significant(value, expected):
    assert format_significant(value) == expected


@pytest.mark.parametrize(
    ("magnitude", "expected"),
    [(2e5, (3, "thousands")), (1e9, (9, "billions")), (5e13, (12, "units of 1e12"))],
)
def test_choose_named_unit(magnitude, expected):
    assert choose_named_unit(magnitude) == expected


@pytest.mark.parametrize(
    ("dataset_name", "expected"), [("iris", "0.57"), ("sine", "0.57"), ("diabetes", "1")]
)
def test_prediction_precision_depends_on_dataset(dataset_name, expected):
    assert NumberFormat.for_predictions(load_dataset(dataset_name))(0.5678) == expected


@pytest.mark.parametrize(
    ("first", "second", "expected"), [(0.124, 0.121, 0), (0.126, 0.124, 1), (0.1, 0.2, -1)]
)
def test_values_are_compared_after_rounding(first, second, expected):
    assert NumberFormat(2).compare_values(first, second) == expected


def test_close_values_get_extra_decimals():
    assert NumberFormat(1, exponent=6).distinguish_values(1.231e6, 1.234e6) == NumberFormat(3, exponent=6)


def test_difference_is_computed_from_displayed_values():
    assert NumberFormat(2).format_difference(0.126, 0.114) == "0.13 − 0.11  =  0.02"


def test_operands_get_decimals_until_they_give_the_result():
    terms = round_operands(np.subtract, [0.126, 0.114], 0.012, decimals=2)
    assert [term[0] for term in terms] == ["0.126", "0.114", "0.01"]
