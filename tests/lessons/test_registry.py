import sys

import checks
import pytest
from plugin_package import install_example_plugin, read_code_block

import explainer
from explainer.cli import main
from explainer.lessons import registry
from explainer.lessons.registry import get_lesson_class, get_lessons


@pytest.fixture
def plugin_directory(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    get_lessons.cache_clear()
    yield tmp_path
    get_lessons.cache_clear()
    sys.modules.pop("class_sizes", None)


@pytest.mark.parametrize("key", registry._BUILT_IN_LESSONS)
def test_built_in_lesson_is_in_the_directory_of_its_key(key):
    lesson_class = get_lesson_class(key)
    assert lesson_class.key == key
    assert lesson_class.__module__ == f"explainer.lessons.{key.replace('-', '_')}.lesson"


def test_plugin_follows_its_group_and_runs(plugin_directory):
    install_example_plugin(plugin_directory)
    keys = list(get_lessons())
    assert keys[keys.index("class-sizes") - 1] == "invariance"
    lesson = explainer.lesson("class-sizes")
    assert lesson.steps[0].title == "Adelie is the most common class"
    checks.assert_legible(lesson.timeline)


def test_plugin_is_in_the_command_line_and_the_site(plugin_directory, monkeypatch, capsys):
    install_example_plugin(plugin_directory)
    monkeypatch.setattr(registry, "_BUILT_IN_LESSONS", {})  # keeps the site small
    assert main(["lessons"]) == 0
    assert "class-sizes" in capsys.readouterr().out
    assert main(["export", "class-sizes", "-o", str(plugin_directory / "lesson.md")]) == 0
    assert "Adelie is the most common class" in (plugin_directory / "lesson.md").read_text("utf-8")
    assert main(["site", str(plugin_directory / "site")]) == 0
    assert "class-sizes.html" in (plugin_directory / "site" / "index.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('key = "class-sizes"', 'key = "split"', "'split' is already in use"),
        ('key = "class-sizes"', 'key = "../x"', "lowercase letters"),
        ('group = "Trees"', "", "does not define group"),
        ("(LessonDefinition)", "", "not a subclass"),
        ("import numpy as np", "import absent_library", "absent_library"),
    ],
)
def test_invalid_plugin_is_skipped_with_a_warning(old, new, expected, plugin_directory):
    install_example_plugin(plugin_directory, read_code_block("python").replace(old, new))
    with pytest.warns(UserWarning, match=expected):
        lessons = get_lessons()
    assert list(lessons) == list(registry._BUILT_IN_LESSONS)
