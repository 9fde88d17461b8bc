"""The app in headless Chromium, against Panel's Player widget with DynamicMaps."""

import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import Page, sync_playwright
from timing import (
    measure_interleaved,
    measure_seconds,
    print_comparison,
    print_comparison_header,
    print_header,
    print_row,
)

from explainer.export.browser import BROWSER_FLAGS, find_browser
from explainer.lessons.registry import get_lessons

BENCHMARK_DIRECTORY = Path(__file__).parent
STEPS_PER_ROUND = 3

# The three latency scripts return a list of milliseconds, each from an input until every plot has rendered.
STEP_LATENCY_SCRIPT = """async ({ stride, pauseMs }) => {
  await treereel.ready;
  const latencies = [];
  for (let index = 1; index < 40; index++) {
    await new Promise((resolve) => setTimeout(resolve, pauseMs));
    const startTime = performance.now();
    await treereel.goto((stride * index) % treereel.count);
    latencies.push(performance.now() - startTime);
  }
  return latencies;
}"""
SLIDER_LATENCY_SCRIPT = """async (slider) => {
  const { player } = treereel;
  const { loadTimeline, loadPreview } = player;
  const latencies = [];
  for (let index = 1; index < 8; index++) {
    await new Promise((resolve) => setTimeout(resolve, 400));
    const startTime = performance.now();
    await new Promise((resolve) => {
      player.loadTimeline = (...args) => resolve(loadTimeline.apply(player, args));
      player.loadPreview = (...args) => resolve(loadPreview.apply(player, args));
      history.replaceState = (_, __, url) => {
        if (url?.[0] === "?") setTimeout(() => resolve(player.requestRender()));
      };
      slider.stepUp();
      slider.dispatchEvent(new Event("input"));
    });
    latencies.push(performance.now() - startTime);
  }
  Object.assign(player, { loadTimeline, loadPreview });
  return latencies;
}"""
PEER_LATENCY_SCRIPT = """async (isRefit) => {
  const plotViews = [...Bokeh.index.all_views()].filter((view) => view.model.type === "Figure");
  const models = [...Bokeh.documents[0].all_models];
  const widget = models.find((model) => model.type.endsWith(isRefit ? "Slider" : ".Player"));
  const waitForRepaint = (view) => new Promise((resolve) => {
    const getData = () => view.model.renderers.at(-1).data_source.data;
    const previousData = getData();
    const { paint } = view;
    view.paint = () => {
      paint.call(view);
      if (getData() === previousData) return;
      view.paint = paint;
      resolve();
    };
  });
  const latencies = [];
  for (let index = 1; index < (isRefit ? 8 : 40); index++) {
    await new Promise((resolve) => setTimeout(resolve, 100));
    const startTime = performance.now();
    const repaints = Promise.all(plotViews.map(waitForRepaint));
    widget.value = isRefit ? 0.3 + index / 100 : index;
    await repaints;
    latencies.push(performance.now() - startTime);
  }
  return latencies;
}"""
FRAME_RATE_SCRIPT = """async () => {
  const { player } = treereel;
  const { renderFrame } = player;
  let frameCount = 0;
  let elapsedMs = 0;
  player.renderFrame = () => {
    frameCount++;
    return renderFrame.call(player);
  };
  for (let stepIndex = 1; stepIndex < Math.min(treereel.count, 40); stepIndex += 4) {
    await treereel.goto(stepIndex - 1);
    frameCount--; // that frame is not part of the transition
    const startTime = performance.now();
    await player.animateToStep(stepIndex);
    elapsedMs += performance.now() - startTime;
  }
  return (1000 * frameCount) / elapsedMs;
}"""


@contextmanager
def run_server(*options: str) -> Iterator[tuple[str, int]]:
    """Serve the app and its peer. Yield the base URL and the server's process ID."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    apps = [BENCHMARK_DIRECTORY.parent / "serve.py", BENCHMARK_DIRECTORY / "peer_app.py"]
    command = [sys.executable, "-m", "panel", "serve", *apps, "--address", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen([*command, *options, "--log-level", "error"], stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield f"http://localhost:{port}", server.pid
        finally:
            server.terminate()


@contextmanager
def open_page() -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser_path = find_browser(playwright.chromium.executable_path)
        browser = playwright.chromium.launch(executable_path=browser_path, args=BROWSER_FLAGS)
        yield browser.new_page(viewport={"width": 1280, "height": 720})


def list_processes(server_pid: int) -> list[psutil.Process]:
    """Return the server and its worker processes."""
    server = psutil.Process(server_pid)
    return [server, *server.children(recursive=True)]


def measure_cpu_seconds(server_pid: int) -> float:
    return sum(sum(process.cpu_times()[:4]) for process in list_processes(server_pid))


def load_url(page: Page, url: str) -> None:
    page.goto(url)
    page.wait_for_function("Bokeh.documents[0]?.is_idle" if "peer_app" in url else "window.treereel?.ready")


def measure_latency_seconds(page: Page, script: str, argument: object) -> float:
    return median(page.evaluate(script, argument)) / 1e3


def measure_slider_seconds(page: Page, label: str) -> float:
    slider = page.get_by_role("slider", name=label).element_handle()
    return measure_latency_seconds(page, SLIDER_LATENCY_SCRIPT, slider)


def measure_session(page: Page, url: str, server_pid: int) -> tuple[float, float, float]:
    """Return the latency of a round and of a changed setting, and the server's CPU time, in seconds."""
    is_peer = "peer_app" in url
    load_url(page, url)  # warms the server's caches
    page.wait_for_timeout(500)
    initial_cpu_seconds = measure_cpu_seconds(server_pid)
    load_url(page, url)
    # Both apps advance by whole rounds, so that all four plots change.
    if is_peer:
        round_seconds = measure_latency_seconds(page, PEER_LATENCY_SCRIPT, False)
    else:
        round_seconds = measure_latency_seconds(
            page, STEP_LATENCY_SCRIPT, {"stride": STEPS_PER_ROUND, "pauseMs": 100}
        )
    cpu_seconds = measure_cpu_seconds(server_pid) - initial_cpu_seconds
    if is_peer:
        setting_seconds = measure_latency_seconds(page, PEER_LATENCY_SCRIPT, True)
    else:
        setting_seconds = measure_slider_seconds(page, "Learning rate")
    return round_seconds, setting_seconds, cpu_seconds


def measure_against_peer() -> None:
    target_speedups = {
        "A round until painted": 8,
        "A changed setting until painted": 4,
        "Server CPU for a visit and 39 rounds": 5,
    }
    print_comparison_header("`boosting` in the app, against Panel's Player with DynamicMaps and scikit-learn")
    with run_server() as (base_url, server_pid), open_page() as page:
        urls_by_row_count = {
            row_count: (
                f"{base_url}/serve?lesson=boosting&n_samples={row_count}",
                f"{base_url}/peer_app?rows={row_count}",
            )
            for row_count in (300, 3_000)
        }
        load_app, load_peer = (partial(load_url, page, url) for url in urls_by_row_count[300])
        print_comparison(
            "The server's first visit", measure_seconds(load_app), measure_seconds(load_peer), None
        )
        print_comparison(
            "A later visit", *measure_interleaved(load_app, load_peer, min_total_seconds=8), None
        )
        for row_count, (url, peer_url) in urls_by_row_count.items():
            results = measure_session(page, url, server_pid)
            peer_results = measure_session(page, peer_url, server_pid)
            for label, seconds, peer_seconds in zip(target_speedups, results, peer_results, strict=True):
                print_comparison(
                    f"{label}, {row_count:,} rows", seconds, peer_seconds, target_speedups[label]
                )


def measure_lessons() -> None:
    print_header(
        "Each lesson in the app",
        "Lesson",
        "A new seed until painted (ms)",
        "A step until painted (ms)",
        "Frames a second",
    )
    with run_server() as (base_url, _), open_page() as page:
        for key in get_lessons():
            load_url(page, f"{base_url}/serve?lesson={key}")
            page.wait_for_timeout(300)
            seed_seconds = measure_slider_seconds(page, "Random state")
            step_seconds = measure_latency_seconds(page, STEP_LATENCY_SCRIPT, {"stride": 1, "pauseMs": 20})
            frame_rate = page.evaluate(FRAME_RATE_SCRIPT)
            print_row(key, f"{seed_seconds * 1e3:.0f}", f"{step_seconds * 1e3:.0f}", f"{frame_rate:.0f}")
