"""Excel, Parquet and polars."""

import io
from datetime import date, datetime, time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

import explainer
from explainer import InputError


def create_workbook(**rows_by_sheet):
    """A sheet named “hidden” is hidden."""
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in rows_by_sheet.items():
        sheet = workbook.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    output = io.BytesIO()
    workbook.save(output)
    return output.getvalue()


def create_rows(column_name, row_count):
    return [[column_name, "y"], *([index, 1] for index in range(row_count))]


THREE_SHEETS = create_workbook(
    small=create_rows("a", 2), hidden=create_rows("b", 9), large=create_rows("c", 4)
)


@pytest.mark.parametrize(("sheet", "column_name"), [(None, "c"), ("Small", "a"), (0, "a"), ("1", "c")])
def test_sheet_is_selected_among_visible_sheets(read_content, sheet, column_name):
    assert list(read_content(THREE_SHEETS, sheet=sheet)) == [column_name, "y"]


@pytest.mark.parametrize("sheet", ["hidden", 2, -1])
def test_unknown_sheet_lists_the_visible_sheets(read_content, sheet):
    with pytest.raises(InputError, match="sheet must be “small” or “large”"):
        read_content(THREE_SHEETS, sheet=sheet)


def test_typed_numbers_keep_their_value_beside_decimal_commas(read_content):
    rows = [["mass", "price"], [1.234, "1,5"], ["N/A", 2.345], [2.345, "3,5"]]
    frame = read_content(create_workbook(data=rows))
    np.testing.assert_array_equal(frame, [[1.234, 1.5], [np.nan, 2.345], [2.345, 3.5]])


def test_typed_dates_durations_and_booleans(read_content):
    rows = [
        ["day", "until", "elapsed", "start", "paid", "rooms"],
        [date(2024, 1, 2), date(2024, 1, 2), timedelta(hours=30), time(0, 1), True, 1],
        [datetime(2024, 1, 3, 4), "N/A", timedelta(minutes=2), time(1), False, "3+"],
        [None, date(2024, 1, 4), "-", None, None, 1],
    ]
    assert read_content(create_workbook(data=rows)).astype(object).fillna("").to_dict("list") == {
        "day": [datetime(2024, 1, 2), datetime(2024, 1, 3, 4), ""],
        "until": [datetime(2024, 1, 2), "", datetime(2024, 1, 4)],
        "elapsed": [108_000, 120, ""],
        "start": [60, 3_600, ""],
        "paid": ["True", "False", ""],
        "rooms": ["1", "3+", "1"],
    }


def test_parquet_keeps_the_order_of_an_ordered_category(read_content):
    dtype = pd.CategoricalDtype(["low", "medium", "high"], ordered=True)
    frame = pd.DataFrame({"grade": ["high", "low", "medium", "low"]}, dtype=dtype)
    assert read_content(frame.to_parquet())["grade"].dtype == dtype
    assert read_content(frame.to_parquet(row_group_size=1))["grade"].dtype == dtype


def test_year_after_9999_is_rejected(read_content):
    frame = pd.DataFrame({"until": np.array(["11159-01-01", "2020-01-01"], "datetime64[us]")})
    with pytest.raises(InputError, match="“until” has the year 11159"):
        read_content(frame.to_parquet())


def test_int96_timestamp_keeps_year_9999(read_content):
    dates = [datetime(9999, 12, 31), datetime(2020, 1, 1)]
    output = io.BytesIO()
    parquet.write_table(pa.table({"until": dates}), output, use_deprecated_int96_timestamps=True)
    assert read_content(output.getvalue())["until"].tolist() == dates


def test_parquet_interval_period_duration_and_named_index(read_content):
    frame = pd.DataFrame(
        {
            "band": pd.arrays.IntervalArray.from_tuples([(10, 20), (5, 10)]),
            "month": pd.period_range("2024-01", periods=2, freq="M"),
            "elapsed": pd.to_timedelta([1, 2], "min"),
            "tags": [["a"], ["b"]],
        },
        pd.Index(["north", "south"], name="site"),
    )
    actual = read_content(frame.to_parquet())
    assert actual.to_dict("list") == {
        "band": ["(10, 20]", "(5, 10]"],
        "month": [datetime(2024, 1, 1), datetime(2024, 2, 1)],
        "elapsed": [60, 120],
        "site": ["north", "south"],
    }
    assert actual["band"].min() == "(5, 10]"


@pytest.mark.parametrize("index", [[7, 3], pd.MultiIndex.from_tuples([(1, "a"), (2, "b")])])
def test_unnamed_parquet_index_is_not_a_column(read_content, index):
    assert list(read_content(pd.DataFrame({"x": [1, 2]}, index).to_parquet())) == ["x"]


def test_polars_frame_gives_the_same_dataset_as_pandas():
    levels = ["low", "high"]
    columns = {"x": [1.5, None, 3, 4], "grade": levels * 2, "day": [date(2024, 1, 2)] * 4, "y": list("bbaa")}
    polars_frame = pl.DataFrame(columns, schema_overrides={"grade": pl.Enum(levels), "y": pl.Categorical})
    pandas_frame = pd.DataFrame(columns).astype({"grade": pd.CategoricalDtype(levels, ordered=True)})
    actual, expected = (
        explainer.lesson("split", frame, "y").definition.dataset for frame in (polars_frame, pandas_frame)
    )
    assert actual.features == expected.features
    assert actual.class_names == expected.class_names
    np.testing.assert_array_equal(actual.X, expected.X)
