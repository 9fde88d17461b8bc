import numpy as np
import pandas as pd
import pytest

from explainer import InputError
from explainer.datasets import Table

MEASUREMENTS = [f"{index / 10:.1f}" for index in range(2, 42)]


@pytest.mark.parametrize(
    "levels",
    [
        ["AA", "Aa", "aa"],
        ["AA", "Aa", "aa", "untested"],
        ["AABB", "AaBb", "aabb"],
        ["MW", "mW"],
        ["CO", "Co"],
    ],
)
def test_case_distinguishes_codes(read_column, levels):
    assert read_column(levels * 3).tolist() == levels * 3


@pytest.mark.parametrize(
    ("variants", "levels"),
    [
        (["yes", "NO", "no"], ["Yes", "No"]),
        (["m", "f"], ["M", "F"]),
        (["new  york", "Dr."], ["New York", "Dr"]),
    ],
)
def test_spelling_variants_of_words_merge(read_column, variants, levels):
    assert set(read_column(levels * 3 + variants)) == set(levels)


@pytest.mark.parametrize("file_format", ["frame", "parquet"])
def test_declared_categories_are_not_cleaned(file_format):
    levels = ["yes", "Yes", "?", "1"]
    frame = pd.DataFrame({"x": pd.Categorical(levels * 2, levels), "code": pd.Categorical([3, 5] * 4)})
    table = (
        Table.from_source(frame)
        if file_format == "frame"
        else Table.from_bytes("t.parquet", frame.to_parquet())
    )
    assert list(table.frame["x"].cat.categories) == levels
    assert list(table.frame["code"].cat.categories) == ["3", "5"]


def test_zero_padded_digits_are_categories(read_column):
    codes = ["02139", "94110", "00501", "02139-4307"]
    assert read_column(codes[:3] * 2).tolist() == codes[:3] * 2
    assert read_column(codes * 2).tolist() == codes * 2


def test_non_ascii_digits_are_numbers(read_column):
    assert read_column(["٣٤", "１２", "5"]).tolist() == [34, 12, 5]


def test_zero_padded_decimals_are_numbers(read_column):
    assert read_column(["01.5", "07", "12.25"]).tolist() == [1.5, 7, 12.25]


@pytest.mark.parametrize("template", ["{} kW", "{}kW", "EUR {}", "{} minutes"])
def test_common_unit_is_removed_beside_a_bare_zero(read_column, template):
    assert read_column([*map(template.format, range(60, 90)), "0"]).tolist() == [*range(60, 90), 0]


def test_unit_without_a_number_is_missing(read_column):
    np.testing.assert_array_equal(read_column(["132 kW", " kW", "null kW", "7 kW"]), [132, np.nan, np.nan, 7])


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (MEASUREMENTS + ["<0.1"] * 40, "line 42 has “<0.1”"),
        (MEASUREMENTS + ["n.d."] * 40, "line 42 has “n.d.”"),
        ([*MEASUREMENTS, *(f"<0.0{digit}" for digit in range(1, 10))], "line 42 has “<0.01”"),
        ([*(f"{text} kW" for text in MEASUREMENTS), "55"], "line 42 has “55”"),
        ([*(f"{text} kW" for text in MEASUREMENTS), "55 hp"], "line 42 has “55 hp”"),
        (["1.5", "2.5", "3.5", "4.5", "5.5", "6..5"], "line 7 has “6..5”"),
    ],
)
def test_exception_among_numbers_is_named(read_column, texts, message):
    with pytest.raises(InputError, match=f"“x” holds numbers, but {message}"):
        read_column(texts)


@pytest.mark.parametrize(
    "levels",
    [["0", "1", "2", "3+"], ["2WD", "4WD"], [f"{row}{seat}" for row in range(1, 9) for seat in "AB"]],
)
def test_codes_with_digits_stay_categories(read_column, levels):
    assert read_column(levels * 3).tolist() == levels * 3


def test_question_mark_among_categories_is_missing(read_column):
    assert read_column(["clerk", " ?", "None", "#N/A", "NA"]).isna().tolist() == [
        False,
        True,
        False,
        True,
        False,
    ]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["25/12/55", "14/02/75", "01/03/80"], ["1955-12-25", "1975-02-14", "1980-03-01"]),
        (["25-Dec-55", "14-Feb-99", "01-Mar-04"], ["1955-12-25", "1999-02-14", "2004-03-01"]),
        (["99-01-15", "04-02-20"], ["1999-01-15", "2004-02-20"]),
        (["15/01/24", "20/02/2024"], ["2024-01-15", "2024-02-20"]),
        (["2024-01-01 10:00 GMT+2", "2024-01-01 10:00 UTC-05:30"], ["2024-01-01 08:00", "2024-01-01 15:30"]),
        (
            ["Mon Jan 15 2024 10:00:00 GMT+0100 (CET)", "15/01/2024 10:00 PM UTC+1"],
            ["2024-01-15 09:00", "2024-01-15 21:00"],
        ),
        (["9999-12-31", "2024/1/5"], ["9999-12-31", "2024-01-05"]),
    ],
)
def test_dates_are_parsed(read_column, texts, expected):
    assert read_column(texts).tolist() == list(map(pd.Timestamp, expected))


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["24-01-15", "23-02-20"], "24-01-15 could have the year first or last"),
        (["24/01/15", "24/02/20"], "24/01/15 could have the year first or last"),
        (["25/12/55", "14/02/61"], "25/12/55 could be in 1955 or 2055"),
        (["25/12/35", "14/02/45", "14/02/75"], "14/02/45 could be in 1945 or 2045"),
        (["2024-02-30", "2024-02-01"], "line 2 has “2024-02-30”"),
    ],
)
def test_ambiguous_dates_are_rejected(read_column, texts, message):
    with pytest.raises(InputError, match=message):
        read_column(texts)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["1:02:03", "59:30.5"], [3_723, 3_570.5]),
        (["1 days 01:00:00", "0 days 00:00:30"], [90_000, 30]),
        (["12:30 AM", "1:00 PM"], [1_800, 46_800]),
        (["08:15", "12:30"], [495, 750]),
    ],
)
def test_durations_are_numbers(read_column, texts, expected):
    assert read_column(texts).tolist() == expected
