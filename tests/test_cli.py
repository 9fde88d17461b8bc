import re
import subprocess
import sys

import pytest

import explainer
from explainer.cli import main
from explainer.lessons.registry import get_lessons


def test_lessons_command_lists_keys_in_course_order(capsys):
    assert main(["lessons"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == list(get_lessons())


@pytest.mark.parametrize("name", get_lessons())
def test_page_is_within_its_size_budget_and_includes_licenses(name, tmp_path):
    assert main(["export", name, "-o", str(tmp_path / "a.html")]) == 0
    page = (tmp_path / "a.html").read_bytes()
    assert len(page) <= (800_000 if name == "boosting" else 2_000_000)
    assert b"Bokeh Contributors" in page
    assert b"SIL Open Font License" in page


def test_command_and_api_write_identical_pages(tmp_path):
    options = ["--data", "dose", "--set", "learning_rate=0.5", "--set", "n_estimators=4", "--steps", "2:5"]
    main(["export", "boosting", "-o", str(tmp_path / "a.html"), *options])
    explainer.lesson("boosting", "dose", learning_rate=0.5, n_estimators=4).save(
        tmp_path / "b.html", steps=slice(2, 5)
    )
    assert (tmp_path / "a.html").read_bytes() == (tmp_path / "b.html").read_bytes()


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("old.html", ["--set", "max_depth=0"], "max_depth must be a whole number from 1"),
        ("old.html", ["--steps", "500:"], "steps selects nothing"),
        ("old.doc", [], r"must end in .*\.html"),
        ("nowhere/old.html", [], "Cannot write in .*nowhere"),
    ],
)
def test_rejected_export_keeps_the_existing_file(name, options, message, tmp_path, capsys):
    (tmp_path / "old.html").write_text("old")
    assert main(["export", "split", "-o", str(tmp_path / name), *options]) == 2
    assert re.search(message, capsys.readouterr().err)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old.html", "old")]


@pytest.mark.parametrize(
    ("code", "module_names"),
    [
        ("import explainer, explainer.cli", "numpy panel sklearn"),
        ("import explainer; explainer.lesson('boosting').steps", "bokeh panel sklearn"),
    ],
)
def test_heavy_libraries_are_imported_lazily(code, module_names):
    report_code = f"; import sys; print(*[name for name in {module_names.split()} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code + report_code], text=True).strip() == ""
