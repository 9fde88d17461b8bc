import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import explainer
from explainer.export.browser import BROWSER_FLAGS, find_browser

ROOT = Path(__file__).parents[2]
FRAME_WIDTH = 1280
# Generous, because a cold server on a busy machine is slow. The benchmarks measure speed.
TIMEOUT_MS = 30_000
expect.set_options(timeout=TIMEOUT_MS)


class PlayerPage:
    """A page object for a browser page that contains one player."""

    def __init__(self, page):
        self.page = page

    def open_url(self, url):
        self.page.goto("about:blank")
        self.page.goto(url)
        self.page.wait_for_function("window.treereel")
        self.page.evaluate("treereel.ready")
        return self

    def open_second_page(self, url):
        return PlayerPage(self.page.context.new_page()).open_url(url)

    @property
    def step_index(self):
        return self.page.evaluate("treereel.step")

    def go_to_step(self, step_index):
        self.page.evaluate("stepIndex => treereel.goto(stepIndex)", step_index)

    def wait_until_rendered(self):
        self.page.wait_for_function("treereel.player.position === treereel.step")
        self.page.evaluate("treereel.player.requestRender()")

    def get_text(self, class_name):
        return self.page.locator(f".frame .{class_name}").text_content()

    def get_slider(self, label):
        return self.page.get_by_role("slider", name=label)

    def upload_file(self, name, content):
        buffer = content.encode() if isinstance(content, str) else content
        self.page.locator("input[type=file]").set_input_files(
            {"name": name, "mimeType": "", "buffer": buffer}
        )

    def to_page_coordinates(self, pane_name, x, y):
        box = self.page.locator(f"[data-pane={pane_name}]").bounding_box()
        scale = self.page.locator(".frame").bounding_box()["width"] / FRAME_WIDTH
        return box["x"] + scale * float(x), box["y"] + scale * float(y)

    def click_pane(self, pane_name, x, y):
        self.page.mouse.click(*self.to_page_coordinates(pane_name, x, y))
        self.wait_until_rendered()

    def capture_pixels(self, pane_name=None):
        """Return a pane, or the page, as a (height, width, 3) RGB array."""
        target = self.page.locator(f"[data-pane={pane_name}]") if pane_name else self.page
        return np.asarray(Image.open(BytesIO(target.screenshot())).convert("RGB")).astype(int)

    def get_color(self, pane_name, x, y):
        return self.capture_pixels(pane_name)[round(float(y)), round(float(x))]


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="session")
def browser(playwright):
    path = find_browser(playwright.chromium.executable_path)
    # A partial raster antialiases an icon's edge differently, and tests compare screenshots exactly.
    return playwright.chromium.launch(executable_path=path, args=[*BROWSER_FLAGS, "--disable-partial-raster"])


@pytest.fixture(scope="session")
def browser_context(browser):
    """Shared by the tests, because creating a context costs more than loading a lesson."""
    context = browser.new_context(viewport={"width": FRAME_WIDTH, "height": 720})
    context.set_default_timeout(TIMEOUT_MS)
    context.new_page()  # keeps the window open between tests
    return context


@pytest.fixture
def player(browser_context):
    """Fails the test on any console error, and on any request to a host other than localhost."""
    errors = []

    def record_console_error(message):
        if message.type == "error":
            errors.append(message.text)

    def record_external_request(request):
        if urlsplit(request.url).hostname not in (None, "localhost"):
            errors.append(request.url)

    listeners = {
        "console": record_console_error,
        "weberror": lambda web_error: errors.append(web_error.error.stack),
        "request": record_external_request,
    }
    for event, listener in listeners.items():
        browser_context.on(event, listener)
    yield PlayerPage(browser_context.new_page())
    for page in browser_context.pages[1:]:
        page.close()
    browser_context.clear_permissions()
    for event, listener in listeners.items():
        browser_context.remove_listener(event, listener)
    assert errors == []


@pytest.fixture
def open_exported_lesson(player, tmp_path):
    def export_and_open(name, data=None, fragment="", **settings):
        lesson = explainer.lesson(name, data, **settings)
        (path,) = lesson.save(tmp_path / "lesson.html")
        player.open_url(path.as_uri() + fragment)
        return lesson

    return export_and_open


class Server(NamedTuple):
    url: str
    process: subprocess.Popen


@contextmanager
def _run_server(program, *arguments):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [Path(sys.executable).with_name(program), *arguments, "--port", str(port)]
    with subprocess.Popen(command, cwd=ROOT, process_group=0) as process:
        try:
            for _ in range(600):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0 or process.poll() is not None:
                        break
                time.sleep(0.1)
            yield Server(f"http://localhost:{port}", process)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGTERM)  # with --num-procs there are several servers


@pytest.fixture(scope="session")
def run_server():
    return _run_server


@pytest.fixture(scope="session")
def app_url():
    with _run_server("panel", "serve", "serve.py", "--address", "127.0.0.1") as server:
        yield f"{server.url}/serve"
