import re
import runpy
import shlex
from pathlib import Path

import pytest

from explainer.cli import main
from explainer.lessons.registry import get_lessons

ROOT = Path(__file__).parents[1]
PAGE_PATHS = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def run_python_examples(markdown):
    """The examples share a namespace, because one may continue the previous one."""
    namespace = {}
    for example in re.findall(r"^```python\n(.*?)^```", markdown, re.S | re.M):
        exec(example, namespace)


@pytest.mark.parametrize("page", PAGE_PATHS, ids=lambda page: page.name)
def test_examples_run_and_relative_links_resolve(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text("utf-8")
    run_python_examples(text)
    assert [
        link for link in re.findall(r"\]\((?!http)([^)#]+)", text) if not (page.parent / link).exists()
    ] == []


def test_gallery_is_up_to_date():
    gallery = runpy.run_path(str(ROOT / "docs/gallery.py"))["render_gallery"]()
    assert gallery == (ROOT / "docs/gallery.md").read_text("utf-8"), "Run docs/gallery.py."
    assert all(
        f"`{name}`" in gallery
        for key, lesson in get_lessons().items()
        for name in (key, *lesson.get_parameters())
    )


def test_documented_commands_succeed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs/models.md").read_text("utf-8")
    run_python_examples(page)  # writes the files that the commands read
    text = page + (ROOT / "docs/tables.md").read_text("utf-8")
    commands = re.findall(r"^treereel (.*)", text, re.M)
    assert len(commands) == 3
    assert [main(shlex.split(command)) for command in commands] == [0, 0, 0]
