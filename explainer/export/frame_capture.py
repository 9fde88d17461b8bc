"""Captures the player's frames in a headless browser, for every image, slide and video format."""

import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Error, Page, sync_playwright

from explainer.errors import InputError
from explainer.export.browser import BROWSER_FLAGS, find_browser
from explainer.export.html_page import render_page
from explainer.export.job import ExportJob
from explainer.player.serialization import serialize_timeline

_INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def replace_invalid_xml_characters(text: str) -> str:
    return _INVALID_XML_CHARACTER.sub("\N{REPLACEMENT CHARACTER}", text)


@contextmanager
def open_browser_page() -> Iterator[Page]:
    with sync_playwright() as playwright:
        path = find_browser(playwright.chromium.executable_path)
        try:
            browser = playwright.chromium.launch(executable_path=path, args=BROWSER_FLAGS)
        except Error as error:
            reason = error.message.splitlines()[0]
            raise InputError(
                f"The browser {path} did not start ({reason}). Set TREEREEL_BROWSER to another."
            ) from error
        yield browser.new_context(offline=True).new_page()


class FrameCapturer:
    def __init__(self, page: Page, job: ExportJob, backend: str = "canvas") -> None:
        """`backend` is Bokeh's `output_backend`: "canvas" for PNG frames, or "svg" for SVG frames."""
        options = job.render_options
        width, height = options.size
        document = render_page(
            serialize_timeline(job.timeline),
            job.title,
            backend=backend,
            theme=options.theme,
            captions=options.captions,
            isStatic=True,
        )
        page.goto("about:blank")  # `set_content` alone would keep a previous lesson's globals
        page.set_viewport_size({"width": width, "height": height})
        page.set_content(document)
        page.evaluate("treereel.ready")
        self.page = page
        self._cdp_session = page.context.new_cdp_session(page)

    def capture_png(self, position: float, optimize_for_speed: bool = False) -> bytes:
        """A fractional `position` is in a transition. `optimize_for_speed` only lowers the compression."""
        self.page.evaluate("position => treereel.player.renderAt(position)", position)
        response = self._cdp_session.send("Page.captureScreenshot", {"optimizeForSpeed": optimize_for_speed})
        return b64decode(response["data"])

    def capture_svg(self, step_index: int) -> str:
        svg = self.page.evaluate("stepIndex => treereel.goto(stepIndex).then(treereel.getSvg)", step_index)
        return replace_invalid_xml_characters(svg)

    def get_font_css(self) -> str:
        return str(self.page.evaluate("treereel.getFontCss()"))

    def get_transition_seconds(self) -> list[float]:
        """Return the duration of the transition into each step."""
        script = """() => {
            const { timeline, interpolator } = treereel.player;
            return timeline.steps.map((_, stepIndex) => interpolator.getDurationMs(stepIndex) / 1000);
        }"""
        return list(self.page.evaluate(script))


@contextmanager
def open_frame_capturer(job: ExportJob, backend: str = "canvas") -> Iterator[FrameCapturer]:
    with open_browser_page() as page:
        yield FrameCapturer(page, job, backend)
