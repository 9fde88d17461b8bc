"""The same table must give the same model, however it was saved."""

import csv
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import explainer
from explainer import InputError
from explainer.cli import main
from explainer.datasets import Table
from explainer.errors import TableNote

rng = np.random.default_rng(0)
EXPECTED_FRAME = pd.DataFrame(
    {
        "income": rng.uniform(-900, 90_000, 40).round(2),
        "share": np.where(np.arange(40) % 9 == 1, np.nan, rng.integers(1, 99, 40)),
        "größe": rng.choice(["None", "NA", "Köln, Süd"], 40),
        "since": pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(0, 2_000, 40), "D"),
        "plan": rng.choice(["month-to-month", "yearly"], 40),
    }
)
SWAP_SEPARATORS = str.maketrans(",.", ".,")


def format_csv(
    sep=",", income="{:.2f}".format, share="{:.0f}".format, missing="", day="%Y-%m-%d", pad="", **options
):
    rows = [
        [income(a), missing if np.isnan(b) else share(b), c, d.strftime(day), e]
        for a, b, c, d, e in EXPECTED_FRAME.to_numpy()
    ]
    text = io.StringIO()
    csv.writer(text, delimiter=sep, **{"lineterminator": "\n"} | options).writerows(
        [pad + cell + pad for cell in row] for row in [EXPECTED_FRAME.columns, *rows]
    )
    return text.getvalue()


def read_table_bytes(text, name="t.csv"):
    return Table.from_bytes(name, text.encode() if isinstance(text, str) else text)


def create_workbook(rows, **cells):
    book = openpyxl.Workbook()
    buffer = io.BytesIO()
    for row in rows:
        book.active.append(row)
    for address, value in cells.items():
        book.active[address] = value
    book.save(buffer)
    return buffer.getvalue()


def assert_expected_dataset(table):
    actual, expected = table.to_dataset("plan"), Table.from_source(EXPECTED_FRAME).to_dataset("plan")
    assert actual.features == expected.features
    assert actual.class_names == expected.class_names
    assert np.array_equal(actual.X, expected.X, equal_nan=True)
    assert np.array_equal(actual.y, expected.y)


HEADER, BODY = format_csv().split("\n", 1)
FORMS = {
    "plain": format_csv(),
    "semicolons and decimal commas": format_csv(
        ";", lambda x: f"{x:.2f}".translate(SWAP_SEPARATORS), day="%d.%m.%Y"
    ),
    "european thousands": format_csv(";", lambda x: f"{x:,.2f} €".translate(SWAP_SEPARATORS)),
    "quoted decimal commas": format_csv(income=lambda x: f"{x:.2f}".translate(SWAP_SEPARATORS)),
    "spaced thousands": format_csv(";", lambda x: f"{x:,.2f}".replace(",", "\u202f").replace(".", ",")),
    "dollars": format_csv(income=lambda x: f"${x:,.2f}" if x > 0 else f"(${-x:,.2f})"),
    "currency code": format_csv(income="USD {:.2f}".format),
    "percent": format_csv(share="{:.0f} %".format),
    "unit": format_csv(share="{:.0f} kg".format),
    "exponents": format_csv(income="{:.9e}".format),
    "tabs": format_csv("\t"),
    "bars": format_csv("|"),
    "declared separator": "sep=;\n" + format_csv(";"),
    "all quoted": format_csv(quoting=csv.QUOTE_ALL),
    "windows lines": format_csv(lineterminator="\r\n"),
    "old mac lines": format_csv(lineterminator="\r"),
    "spaces": format_csv(pad=" "),
    **{
        f"missing as {token}": format_csv(missing=token)
        for token in ("N/A", "NULL", "-", "..", "***", "#DIV/0!")
    },
    **{
        f"dates as {day}": format_csv(day=day)
        for day in ("%m/%d/%Y", "%d/%m/%y", "%d %b %Y", "%B %d, %Y", "%Y-%m-%dT00:00Z")
    },
    **{name: format_csv().encode(name) for name in ("utf-8-sig", "utf-16", "cp1252")},
    "title": "Customers, by plan\n\n\n" + format_csv(),
    "padded title": "Customers,,,,\nExported,2024-01-02,,,\n,,,,\n" + format_csv(),
    "comments": "# from the survey; do not edit\n" + format_csv(),
    "units": f"{HEADER}\n$,%,,,\n{BODY}",
    "dimensionless units": f"{HEADER}\n-,-,,,\n{BODY}",
    "units and dashes": f"{HEADER}\n$,%,-,-,-\n{BODY}",
    "empty rows": format_csv().replace("yearly\n", "yearly\n\n,,,,\n"),
    "empty columns": "".join(f",{line},,\n" for line in format_csv().splitlines()),
    "trailing separators": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "row numbers": EXPECTED_FRAME.to_csv(),
    "row names from R": EXPECTED_FRAME.to_csv(index_label=False),
    "repeated header": format_csv().replace("yearly\n", f"yearly\n{HEADER}\n", 1),
    "total and source": format_csv() + "Total,2000,,,\n\nSource: our books\n",
    "another case": format_csv().replace("month-to-month", " Month-To-Month ", 2),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_file_form_gives_expected_dataset(form):
    assert_expected_dataset(read_table_bytes(FORMS[form], "T.CSV"))


def test_excel_and_parquet(tmp_path):
    EXPECTED_FRAME.to_excel(tmp_path / "t.xlsx", index=False, startrow=3, startcol=1)
    EXPECTED_FRAME.to_parquet(tmp_path / "t.parquet")
    for name in ("t.xlsx", "t.parquet"):
        assert_expected_dataset(Table.from_source(tmp_path / name))
    assert_expected_dataset(
        read_table_bytes(
            create_workbook([["A title"], [], *csv.reader(io.StringIO(FORMS["dollars"]))]), "t.xlsx"
        )
    )


def test_reader_reports_merges_and_exclusions(tmp_path, capsys):
    path = tmp_path / "t.csv"
    frame = EXPECTED_FRAME.assign(customer_id=range(40), remark=[f"said so {k} times" for k in range(40)])
    frame.loc[:2, "plan"] = [None, " Month-to-month ", None]
    frame.to_csv(path, index=False)
    with pytest.warns(TableNote, match="merged “Month-to-month” into “month-to-month”"):
        lesson = explainer.lesson("split", path, target="PLAN")
    assert lesson.notes[1:] == (
        "Left out “customer_id” (ID) and “remark” (text).",
        "Left out 2 rows with no “plan”.",
    )
    assert [feature.name for feature in lesson.definition.dataset.features] == [
        "income",
        "share",
        "größe",
        "since (year)",
    ]
    modified = lesson.but(keep=["customer_id"], drop="share, größe").definition.dataset
    assert [feature.name for feature in modified.features] == ["income", "since (year)", "customer_id"]
    assert main(["describe", str(path)]) == 0
    assert "größe        category  3 values: Köln, Süd, NA, None\n" in capsys.readouterr().out
    typed = explainer.read_table(path)
    assert [kind.kind for kind in typed.dtypes] == list("ffOMOiO")
    assert typed.attrs["notes"] == [lesson.notes[0]]


def test_task_is_proposed_and_can_be_changed():
    table = read_table_bytes("x,rating\n" + "".join(f"{k},{k % 5}\n" for k in range(30)))
    assert table.default_target == "rating"
    assert table.list_tasks("rating") == ["classification", "regression"]
    assert table.to_dataset("rating").class_names == tuple("01234")
    assert not table.to_dataset("rating", "regression").class_names


@pytest.mark.parametrize(
    ("text", "names", "first"),
    [
        ("5.1,3,a\n4.9,2,b\n", ["column 1", "column 2", "column 3"], [5.1, 3, "a"]),
        ("land,2019,2020\na,5,7\nb,6,8\n", ["land", "2019", "2020"], ["a", 5, 7]),
        ("2020,kind\n" + "5,x\n6,y\n" * 3, ["2020", "kind"], [5, "x"]),
        ("Author,Finance\n\nx,y\n1,2\n3,4\n", ["x", "y"], [1, 2]),
        ("a,b\nx,p\ny,q\nx,q\n", ["a", "b"], ["x", "p"]),
        ("x y\n1.5  2\n3 4\n", ["x", "y"], [1.5, 2]),
        ('pay,n\n"52,000",3+\n"1,500",1\n', ["pay", "n"], [52_000, "3+"]),
        ("a;b\n1.234;0,5\n950;2\n", ["a", "b"], [1_234, 0.5]),
        ("a\tb\n1.234\t1\n5.678\t2\n", ["a", "b"], [1.234, 1]),
        ("a,a,b\n1,2,3\n4,5\n", ["a", "a (2)", "b"], [1, 2, 3]),
    ],
)
def test_small_files(text, names, first):
    frame = read_table_bytes(text).frame
    assert list(frame.columns) == names
    assert frame.iloc[0].tolist() == first


def test_timestamps_a_second_apart_can_be_split():
    lesson = explainer.lesson(
        "split", pd.DataFrame({"t": 1.7e9 + np.arange(8), "y": [0] * 4 + [1] * 4}), target="y"
    )
    assert "Split on t − 1700000000 ≤ 3.5" in [step.title for step in lesson.steps]


def test_rare_levels_of_large_category_are_merged():
    data = Table.from_source(
        pd.DataFrame({"town": [f"t{k % 150}" for k in range(600)], "y": np.arange(600.0)})
    ).to_dataset("y")
    assert len(data.features[0].levels) == 100
    assert "All but the commonest 99" in data.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "The file is empty"),
        ("a,y\n", "no rows"),
        ("a,y\n1,2\n", "1 row with a value for “y”"),
        ("a,y\n1,2\n2,2\n", "fewer than two different values.*Choose another target"),
        ("a,y\n1,2\n-inf,3\n", "“a” is infinite or too large in row 2"),
        ("a;y\n1.234;1\n950;2\n", "In “a”, the point in 1.234 could mark decimals or thousands"),
        ("a;y\n1.5;1\n2,5;2\n", r"“a” has both a decimal point \(1.5\) and a decimal comma \(2,5\)"),
        ("a,y\n$1,1\n€2,2\n", r"“a” mixes \$ and €"),
        ("a,y\n5%,1\n0.2,2\n", "“a” mixes percentages and fractions"),
        ("a,y\n01/02/2024,1\n03/04/2024,2\n", "In “a”, 01/02/2024 could have the day or the month first"),
        (
            "a,y\n" + "".join(f"{k},1\n" for k in range(30)) + "about 5,2\n",
            "“a” holds numbers, but line 32 has “about 5”",
        ),
        ("a,y\n1,2\n3,Köln, Süd\n4,5\n", "Line 3 has more values"),
        ("a,y\n" + "1,2\n" * 300 + "3,4,5\n", "Line 302 has more values"),
        ('a,y\n1,"2\n3,4\n', "quotation mark in line 2"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not text"),
        ("a,y\n" + "1,2\n" * 1_000_200, "more than 1,000,000 rows"),
        (",".join(["a"] * 2_200), "more than 2,000 columns"),
        (",".join(f"c{k}" for k in range(1_000)) + "\n" + "1,2\n" * 50_200, "more than 50,000,000 cells"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_invalid_file_is_rejected_with_cause(text, message):
    with pytest.raises(InputError, match=message):
        read_table_bytes(text).to_dataset("y")


def test_compressed_file_size_is_checked_before_decompression():
    with pytest.raises(InputError, match="more than 50,000,000 cells"):
        read_table_bytes(create_workbook([["a", "y"], [1, 2]], ALL900000=1), "t.xlsx")
    with pytest.raises(InputError, match="more than 1,000,000 rows"):
        read_table_bytes(pd.DataFrame({"a": np.zeros(1_000_001)}).to_parquet(), "t.parquet")
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("xl/workbook.xml", "")
        archive.filelist[0].file_size = 3 * 2**30
    with pytest.raises(InputError, match="unpacks to more than 2 GB"):
        read_table_bytes(buffer.getvalue(), "t.xlsx")


TOKENS = [
    *',,,;;\t\n\n\n\r"" .-%$()\0é',
    "1",
    "23",
    "4.5",
    "1,000",
    "a",
    "y",
    "NA",
    "2024-01-31",
    "1/2/24",
    "1e999",
    "Total",
    "9999-99-99",
]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(TOKENS), max_size=30))
def test_any_text_is_read_or_rejected(tokens):
    try:
        table = read_table_bytes("".join(tokens))
        assert list(table.iter_description_lines())
        assert len(table.to_dataset(table.default_target))
    except InputError as error:
        assert str(error)


BINARY_FILES = {
    "t.parquet": EXPECTED_FRAME.to_parquet(compression=None),
    "t.xlsx": create_workbook([["a", "y"], [1, 2], [3, 4]]),
}


@settings(max_examples=300)
@given(st.sampled_from(list(BINARY_FILES)), st.integers(0, 5_000), st.binary(max_size=3))
def test_corrupted_file_is_read_or_rejected(name, offset, replacement):
    try:
        assert list(
            read_table_bytes(
                BINARY_FILES[name][:offset] + replacement + BINARY_FILES[name][offset + 1 :], name
            ).iter_description_lines()
        )
    except InputError as error:
        assert str(error)
