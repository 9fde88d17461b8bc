"""The server's processes, observed while real visitors use it."""

import os
import re
import time

import psutil
from playwright.sync_api import expect
from plugin_package import install_example_plugin

from explainer.datasets import synthetic

TIMEOUT_SECONDS = 60
STATUS_APP = """
import panel as pn
from explainer.app.builds import SHARED_BUILDS
from explainer.app.file_store import FileStore

counts = FileStore.total_bytes, len(SHARED_BUILDS._running_jobs), len(SHARED_BUILDS.cache)
pn.state.curdoc.title = "bytes %d running %d cached %d" % counts
pn.Spacer().servable()
"""


def wait_until(predicate):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not predicate():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_leaving_frees_the_upload_and_stops_the_build_and_workers_exit_with_the_server(
    run_server, player, tmp_path
):
    (tmp_path / "status.py").write_text(STATUS_APP)
    options = "--address=127.0.0.1", "--unused-session-lifetime=3000", "--check-unused-sessions=300"
    with run_server("panel", "serve", "serve.py", tmp_path / "status.py", *options) as server:
        page = player.page
        server_process = psutil.Process(server.process.pid)

        def get_count(name):
            return int(
                re.search(rf"<title>.*?{name} (\d+)", page.request.get(f"{server.url}/status").text())[1]
            )

        player.open_url(f"{server.url}/serve")
        processes_before_upload = set(server_process.children(recursive=True))
        content = synthetic.make_churn(400).to_csv(index=False).encode()
        player.upload_file("a.csv", content)
        expect(page.locator(".attribution")).to_have_text("a.csv")
        (upload_worker,) = set(server_process.children(recursive=True)) - processes_before_upload
        assert get_count("bytes") == len(content)

        cached_count = get_count("cached")
        page.goto(f"{server.url}/serve?lesson=bootstrap&data=churn&n_samples=50000&n_estimators=100&noise=2")
        expect(page.get_by_role("progressbar")).to_be_visible()
        assert get_count("running") == 1
        page.goto("about:blank")
        wait_until(lambda: get_count("running") == 0)
        assert get_count("cached") == cached_count

        wait_until(lambda: get_count("bytes") == 0 and not is_running(upload_worker))
        processes = server_process.children(recursive=True)
        server_process.kill()
        wait_until(lambda: not any(map(is_running, processes)))


def test_several_warmed_processes_serve(run_server, player):
    with run_server("panel", "serve", "serve.py", "--address=127.0.0.1", "--num-procs=2", "--warm") as server:
        player.open_url(f"{server.url}/serve?lesson=split&data=penguins")
        expect(player.page.locator(".title")).to_have_text("All 344 penguins start in one node")
        player.page.goto("about:blank")


def test_lesson_from_another_package_is_served(run_server, player, tmp_path, monkeypatch):
    install_example_plugin(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with run_server("treereel", "serve") as server:
        player.open_url(f"{server.url}/serve")
        player.page.get_by_role("button", name="class-sizes").click()
        expect(player.page.locator(".title")).to_have_text("Adelie is the most common class")
        player.page.goto("about:blank")
