import numpy as np
import pandas as pd
import pytest

from explainer import InputError
from explainer.io import ReadOptions, read_bytes, read_data_frame

CONTENT = b"code;kind;flag;mass;price;day\n01; Fixed;True;1.234;0,5;13.01.2024\n10;NA;false;NA;2;\n"


@pytest.fixture
def table():
    return read_bytes("table.csv", CONTENT, ReadOptions())


def test_cells_are_unmodified_text(table):
    assert table.cells[["code", "kind", "day"]].to_numpy().tolist() == [
        ["01", " Fixed", "13.01.2024"],
        ["10", "NA", ""],
    ]


@pytest.mark.parametrize(
    ("name", "expected"), [("code", [1, 10]), ("flag", [1, 0]), ("mass", [1_234, np.nan])]
)
def test_parse_numbers_follows_the_file_conventions(table, name, expected):
    np.testing.assert_array_equal(table.parse_numbers(name), expected)


@pytest.mark.parametrize(
    "values",
    [[True, False, None], pd.Categorical([1, 0, None]), pd.array([True, False, None]), [1, "0", "?"]],
)
def test_parse_numbers_accepts_typed_cells(values):
    np.testing.assert_array_equal(
        read_data_frame(pd.DataFrame({"x": values})).parse_numbers("x"), [1, 0, np.nan]
    )


def test_parse_dates_is_indexed_by_line(table):
    assert table.parse_dates("day").to_dict() == {2: pd.Timestamp("2024-01-13"), 3: pd.NaT}


@pytest.mark.parametrize("type_name", ["numbers", "dates"])
def test_parse_error_names_column_line_and_value(table, type_name):
    with pytest.raises(InputError, match=f"“kind” must hold {type_name}, but line 2 has “Fixed”"):
        getattr(table, f"parse_{type_name}")("kind")
