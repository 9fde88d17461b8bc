"""Exports that need no browser."""

import base64
import gzip
import html
import json
import re

import checks
import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import explainer
from explainer import InputError
from explainer.cli import main
from explainer.lessons.registry import get_lessons
from explainer.player.serialization import serialize_timeline


def read_serialized_timeline(path):
    payload = re.search(r'id="timeline">(.*?)<', path.read_text("utf-8"))[1]
    return gzip.decompress(base64.a85decode(payload.replace("~", "<")))


def parse_header(serialized_timeline):
    """Return the JSON header, and the byte offset of the arrays."""
    body_offset = 4 + int.from_bytes(serialized_timeline[:4], "little")
    return json.loads(serialized_timeline[4:body_offset]), body_offset


def test_markdown_escapes_markup_in_column_names(tmp_path):
    lesson = explainer.lesson("split", checks.create_special_character_table(), target="kind")
    source = lesson.save(tmp_path / "a.md")[0].read_text("utf-8")
    page = MarkdownIt("gfm-like").render(source)
    assert set(re.findall(r"<(\w+)", page)) == {"h1", "h2", "p", "blockquote"}
    assert not re.search(r"(?<!\\)\$", source)
    for step in lesson.steps:
        assert all(
            " ".join(text.split()) in html.unescape(page) for text in (step.title, step.caption, step.formula)
        )


@pytest.mark.parametrize("name", ["split", "bootstrap", "boosting"])
def test_page_contains_no_unused_column_or_unplotted_row(name, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(3000, 5)), columns=list("abcde"))
    frame["y"] = frame.sum(axis=1)
    frame["secret_column"] = 7654321.0
    plotted_indices = explainer.lesson(name, frame, target="y").definition.dataset.plotted_indices
    first, second = np.setdiff1d(np.arange(3000), plotted_indices)[:2]
    # If the page held an unplotted row, swapping two such rows would change it.
    order = np.arange(3000)
    order[[first, second]] = second, first
    tables = [frame] if name == "bootstrap" else [frame, frame.iloc[order]]  # bags are drawn by position
    serialized_timelines = [
        read_serialized_timeline(explainer.lesson(name, table, target="y").save(tmp_path / "a.html")[0])
        for table in tables
    ]
    assert serialized_timelines[0] == serialized_timelines[-1]
    assert b"secret" not in serialized_timelines[0]
    assert b"7654321" not in serialized_timelines[0]
    header, _ = parse_header(serialized_timelines[0])
    # A mark with a `candidate` column has several rows per candidate split, and none per row of the table.
    candidate_arrays = {
        column["array"]
        for mark in header["marks"]
        if "candidate" in mark["columns"]
        for column in mark["columns"].values()
        if isinstance(column, dict)
    }
    lengths = [array[2] for index, array in enumerate(header["arrays"]) if index not in candidate_arrays]
    assert max(lengths) <= 1000


def test_step_range_excludes_other_steps(tmp_path):
    serialized_timeline = read_serialized_timeline(
        explainer.lesson("boosting").save(tmp_path / "a.html", slice(7, 10))[0]
    )
    assert set(re.findall(rb"Round (\d+):", serialized_timeline)) == {b"3"}


@pytest.mark.parametrize(
    ("kind", "name", "expected"),
    [
        (
            "quarto",
            'a "b".html',
            ["```{=html}\n<div", 'src="a%20%22b%22.html"', 'data-external="1"', 'data-steps="3"'],
        ),
        ("marp", "sub/a.html", ['src="sub/a.html"', "data-marpit-fragment"]),
        ("iframe", "/somewhere/a.html", ['<iframe src="a.html"']),
        ("beamer", "a_b.pdf", [r"\includegraphics<3>[page=3,", "{a_b.pdf}"]),
    ],
)
def test_snippet_uses_a_relative_path(kind, name, expected):
    snippet = explainer.lesson("split").snippet(kind, name, slice(3))
    assert all(part in snippet for part in expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "a.png", "--snippet", "reveal"], "needs a file that ends in .html"),
        (["-o", "a.html", "--snippet", "keynote"], "snippet must be one of reveal"),
        (["-o", "50%.pdf", "--snippet", "beamer"], "LaTeX cannot read a file name with “%”"),
        (["-o", "a.png", "--size", "10x10"], "size must be"),
        (["-o", "a.mp4", "--steps", "5:5"], "steps selects nothing"),
        (["-o", "missing/a.mp4"], "Cannot write in missing"),
        (["-o", "a.html", "--theme", "blue"], "theme must be light or dark"),
    ],
)
def test_invalid_request_is_rejected_before_the_export_starts(
    options, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("explainer.export.formats.run_export", lambda *_: pytest.fail("the export started"))
    assert main(["export", "split", *options]) == 2
    output = capsys.readouterr()
    assert message in output.err
    assert output.out == ""
    assert not list(tmp_path.iterdir())


def test_missing_extra_is_named_in_the_error(tmp_path, monkeypatch):
    monkeypatch.setattr("explainer.export.formats.find_spec", lambda name: None)
    with pytest.raises(InputError, match="needs the slides extra"):
        explainer.lesson("split").save(tmp_path / "a.pptx")


def test_site_does_not_overwrite_a_foreign_index(tmp_path, capsys):
    (tmp_path / "index.html").write_text("my course")
    assert main(["site", str(tmp_path)]) == 2
    assert "was not written by treereel" in capsys.readouterr().err
    assert (tmp_path / "index.html").read_text() == "my course"


@pytest.mark.parametrize("name", get_lessons())
def test_row_formulas_of_one_step_cover_only_its_plotted_rows(name):
    timeline = explainer.lesson(
        name, {"extrapolation": "diabetes", "missing": "churn"}.get(name, "noise")
    ).timeline
    for index, step in list(enumerate(timeline.steps))[:6]:
        rows = [mark.columns.get("row", []) for marks in step.scene.values() for mark in marks.values()]
        assert max(map(np.size, rows)) <= 1000
        serialized_timeline = serialize_timeline(timeline.select_steps(index))
        header, body_offset = parse_header(serialized_timeline)
        for part in (
            header["formula_templates"][header["steps"][0]["row_formula"]] if step.row_formula else []
        ):
            if isinstance(part, dict):
                dtype, offset, length, _ = header["arrays"][part["scaled_integers"]["array"]]
                part = np.frombuffer(serialized_timeline, dtype, length, body_offset + offset).tolist()
            if isinstance(part, list) and len(part) > 1:
                assert {row for row, value in enumerate(part) if value} <= set(np.hstack(rows))
