"""Encodings, headers, footers and the text formats."""

import itertools

import pytest

from explainer import InputError
from explainer.cli import main
from explainer.datasets import Table

WORD_ROWS = [
    list(row) for row in itertools.product(["clear", "rain"], ["calm", "gusty"], ["sail", "stay"])
] * 3


def join_rows(rows, delimiter=",", quote=""):
    return "".join(delimiter.join(f"{quote}{cell}{quote}" for cell in row) + "\n" for row in rows)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("name", ["año", "durée", "größe", "price in £"])
def test_unicode_and_windows_1252_are_detected(read_content, name, encoding):
    frame = read_content(f"{name},cost\n1990,£461.12\n2001,£90.50\n".encode(encoding))
    assert frame.to_dict("list") == {name: [1990, 2001], "cost": [461.12, 90.5]}


@pytest.mark.parametrize(
    ("encoding", "name"), [("cp1251", "цена"), ("shift_jis", "価格"), ("gb18030", "价格")]
)
def test_encoding_option_selects_another_code_page(read_content, encoding, name):
    assert list(read_content(f"{name},y\n1,2\n3,4\n".encode(encoding), encoding=encoding)) == [name, "y"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "utf-8"}, "Line 2 is not valid utf-8"),
        ({"encoding": "klingon"}, "encoding must name a text encoding"),
        ({"encoding": "base64"}, "encoding must name a text encoding"),
        ({"sheet": "Data"}, "sheet='Data' does not apply to a text file"),
        ({"header": 0}, "header must be True, False or None"),
    ],
)
def test_invalid_option_is_rejected(read_content, options, message):
    with pytest.raises(InputError, match=message):
        read_content("x,y\né,1\n".encode("cp1252"), **options)


def test_describe_names_the_encoding_and_takes_options(tmp_path, capsys):
    path = tmp_path / "table.csv"
    path.write_bytes("año,y\n1,2\n3,4\n".encode("cp1252"))
    main(["describe", str(path)])
    assert capsys.readouterr().out.startswith("2 rows, 2 columns, encoding Windows-1252\naño ")
    main(["describe", str(path), "--no-header", "--encoding", "cp1251"])
    assert capsys.readouterr().out.startswith("3 rows, 2 columns, encoding cp1251\ncolumn 1 ")


@pytest.mark.parametrize(
    ("delimiter", "quote"), [(",", ""), (",", "'"), (", ", "'"), (", ", '"'), (" ", "'"), ("\t", "")]
)
def test_headerless_words_keep_every_row(read_content, delimiter, quote):
    assert read_content(join_rows(WORD_ROWS, delimiter, quote)).to_numpy().tolist() == WORD_ROWS


@pytest.mark.parametrize(
    ("text", "row_count"),
    [
        ("0,1,a\n5,2,b\n7,1,a\n", 3),
        ("3,4\n8,1\n", 2),
        ("?,4.5,a\n2,1.5,b\n3,2.5,a\n", 3),
        ("a,x\nb,z\n" * 5, 10),
    ],
)
def test_first_row_that_resembles_the_rest_is_data(read_content, text, row_count):
    assert len(read_content(text)) == row_count


def test_header_above_words_is_detected_and_its_repetition_skipped(read_content):
    names = ["sky", "wind", "trip"]
    frame = read_content(join_rows([names, *WORD_ROWS, names, *WORD_ROWS]))
    assert list(frame) == names
    assert frame.to_numpy().tolist() == WORD_ROWS * 2


def test_header_option_overrides_detection(read_content):
    assert list(read_content("400,410\n1,2\n3,4\n", header=True)) == ["400", "410"]
    assert len(read_content("ant,red\nbee,gold\n", header=False)) == 2


def test_apostrophes_are_not_quotes(read_content):
    frame = read_content("name,era\n\"O'Neil\",'90s\nD'Arcy,'80s\n")
    assert frame.to_numpy().tolist() == [["O'Neil", "'90s"], ["D'Arcy", "'80s"]]


def test_quoted_line_break_above_the_header_does_not_shift_the_rows(read_content):
    assert read_content('"A\ntitle"\n"x\n(cm)",y\n1,2\n3,4\n').to_dict("list") == {
        "x (cm)": [1, 3],
        "y": [2, 4],
    }


def test_orange_header_gives_types_and_target():
    header = [["trip", "level", "mass", "remark"], ["d", "1 2", "c", "string"], ["class", "", "", "meta"]]
    rows = [["sail", 1, 1.5, "a"], ["stay", 2, 2.5, "b"], ["sail", 2, "?", "c"]]
    table = Table.from_bytes("trips.tab", join_rows(header + rows, "\t").encode())
    data = table.to_dataset(None)
    assert data.class_names == ("sail", "stay")
    assert [(feature.name, feature.levels) for feature in data.features] == [
        ("level", ("1", "2")),
        ("mass", ()),
    ]


def test_single_letter_data_is_not_an_orange_header(read_content):
    assert len(read_content("cap,root\nc,s\nw,m\nc,m\nw,s\n")) == 4


def test_arff_attributes_name_and_type_the_columns(read_content):
    frame = read_content(
        "% comment\r\n@RELATION trips\r\n@attribute 'sky type' {'clear, dry', 'it\\'s wet'}\r\n"
        "@attribute level{1,2}\r\n@attribute mass REAL\r\n\r\n@DATA\r\n"
        "'clear, dry', 1, 1.5\r\n% comment\r\n'it\\'s wet',2,?\r\n?,1,3\r\n",
        "trips.arff",
    )
    assert frame.astype(object).fillna("").to_dict("list") == {
        "sky type": ["clear, dry", "it's wet", ""],
        "level": ["1", "2", "1"],
        "mass": [1.5, "", 3],
    }


@pytest.mark.parametrize("file_name", ["adult.test", "table", "export.xls"])
def test_text_is_read_whatever_the_suffix(read_content, file_name):
    assert read_content("x,y\n1,2\n3,4\n", file_name).shape == (2, 2)


@pytest.mark.parametrize("text", ['[{"x": 1, "y": 2},\n{"x": 3, "y": 4}]', "<html><p>a, b</p>\n<p>c, d</p>"])
def test_structured_document_is_rejected(read_content, text):
    with pytest.raises(InputError, match="Save the table as CSV"):
        read_content(text)


@pytest.mark.parametrize(
    "footer", ["Total,9,7\nAverage,3,2.33\n", "Mean,3.0,2.3\nMax,4,4\n", "Average,3,2\nTotal,9,7\n"]
)
def test_summary_rows_are_skipped_with_a_note(read_content, footer):
    frame = read_content("team,goals,y\nA,3,1\nB,4,2\nC,2,4\n" + footer)
    assert frame["goals"].tolist() == [3, 4, 2]
    assert frame.attrs["notes"] == ["Skipped 2 lines below the table."]


@pytest.mark.parametrize("last_row", ["Max,31,7", "Average,9,8"])
def test_summary_label_without_matching_numbers_is_data(read_content, last_row):
    assert len(read_content(f"name,age,y\nAnn,30,1\nBo,45,2\n{last_row}\n")) == 3
