"""reveal.js, opened from file:// and navigated with the keys that a presentation remote sends."""

import os
import runpy
import shutil
from pathlib import Path

import pytest

from explainer.cli import main

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(
    not shutil.which("npm") and not os.environ.get("CI"), reason="reveal.js needs npm"
)


@pytest.fixture(scope="module")
def lecture_path(tmp_path_factory):
    return runpy.run_path(str(ROOT / "examples/lecture/build.py"))["build_lecture"](
        tmp_path_factory.mktemp("lecture")
    )


class DeckPage:
    def __init__(self, player, url):
        self.page = player.page
        self.page.goto(url)
        self.page.wait_for_function("Reveal.isReady()")

    def press_key(self, key, repeat_count=1):
        for _ in range(repeat_count):
            self.page.keyboard.press(key)
        return self

    def wait_for_position(self, slide_index, step_index=None):
        self.page.wait_for_function("slide => Reveal.getIndices().h === slide", arg=slide_index)
        if step_index is not None:
            self.lesson_frame.wait_for_function(
                "step => window.treereel?.player?.position === step", arg=step_index
            )

    @property
    def lesson_frame(self):
        return self.page.locator("section.present iframe").element_handle().content_frame()


@pytest.fixture
def open_deck(lecture_path, player, capsys, monkeypatch):
    """The deck has two short lessons, embedded by the command's snippets, between two text slides."""

    def build_and_open(kind, fragment=""):
        monkeypatch.chdir(lecture_path.parent)
        Path("my lessons").mkdir(exist_ok=True)
        slides = ["<h1>First</h1>"]
        for name, steps in (("split", "0:3"), ("boosting", "0:10")):
            assert (
                main(
                    ["export", name, "-o", f"my lessons/{name} #1.html", "--steps", steps, "--snippet", kind]
                )
                == 0
            )
            slides.append(capsys.readouterr().out)
        sections = "".join(f"<section>{slide}</section>" for slide in [*slides, "<h1>Last</h1>"])
        Path("deck_under_test.html").write_text(
            '<!doctype html><link rel="stylesheet" href="reveal/reveal.css"><div '
            f'class="reveal"><div class="slides">{sections}'
            "</div></div><script "
            'src="reveal/reveal.js"></script><script>Reveal.initialize({transition: "none"})</script>'
        )
        return DeckPage(player, Path("deck_under_test.html").resolve().as_uri() + fragment)

    return build_and_open


def test_page_keys_navigate_two_lessons_in_both_directions(open_deck):
    deck = open_deck("reveal")
    positions = [(0, None), (1, 0), (1, 1), (1, 2), *((2, step_index) for step_index in range(10)), (3, None)]
    for position in positions[1:]:
        deck.press_key("PageDown").wait_for_position(*position)
    for position in reversed(positions[:-1]):
        deck.press_key("PageUp").wait_for_position(*position)


def test_page_keys_work_after_clicks_inside_the_lesson(open_deck):
    deck = open_deck("reveal", "#/2")
    deck.wait_for_position(2, 0)
    deck.lesson_frame.get_by_role("button", name="Next round").click()
    deck.wait_for_position(2, 1)
    deck.press_key("PageDown").wait_for_position(2, 2)
    deck.lesson_frame.get_by_role("slider").fill("8")
    deck.page.wait_for_function("Reveal.getIndices().f === 7")
    deck.press_key("ArrowRight").wait_for_position(2, 9)
    deck.press_key("PageDown").wait_for_position(3)
    deck.page.wait_for_function("document.activeElement.tagName !== 'IFRAME'")
    deck.press_key("PageUp").wait_for_position(2, 9)
    deck.lesson_frame.locator(".title").click()
    deck.press_key("PageUp", 10).wait_for_position(1, 2)


def test_plain_iframe_advances_the_deck_after_its_last_step(open_deck):
    deck = open_deck("iframe", "#/1")
    deck.wait_for_position(1, 0)
    deck.lesson_frame.locator(".title").click()
    deck.press_key("PageDown", 2).wait_for_position(1, 2)
    deck.press_key("PageDown").wait_for_position(2)


def test_example_lecture_renders_lessons_that_loaded_while_hidden(lecture_path, player):
    deck = DeckPage(player, lecture_path.as_uri() + "#/7")
    deck.press_key("PageUp").wait_for_position(6, 24)
    deck.page.wait_for_timeout(900)  # the slide fades in
    assert deck.lesson_frame.locator(".title").text_content() == "Round 8: add 30% of the new tree"
    plot_pixels = player.capture_pixels()[150:430]
    assert (plot_pixels[:, :640, 2] - plot_pixels[:, :640, 0] > 120).sum() > 1500  # the blue model
    assert (plot_pixels[:, 640:, 0] - plot_pixels[:, 640:, 2] > 120).sum() > 1500  # the orange tree
