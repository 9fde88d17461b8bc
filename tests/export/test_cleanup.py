"""An export survives a damaged cache, and leaves nothing behind when it is terminated."""

import signal
import subprocess
import sys

import pytest

from explainer.player import assets

# The writer signals its own process twice, as `timeout` does, and then reports progress until cancelled.
TERMINATED_EXPORT = """
import os, sys, time
from explainer import cli
from explainer.export import markdown

def write_until_cancelled(job, path):
    path.write_text("partial")
    time.sleep(0.3)  # until the main thread has returned from starting this one
    for _ in range(2):
        os.kill(os.getpid(), int(sys.argv[2]))
        time.sleep(0.05)
    for _ in range(1000):
        job.report_progress(0, 1)
        time.sleep(0.01)

markdown.write_markdown = write_until_cancelled
sys.exit(cli.main(["export", "impurity", "-o", sys.argv[1]]))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not deliver SIGTERM to a handler")
def test_sigterm_removes_temporary_directory(tmp_path):
    arguments = [sys.executable, "-c", TERMINATED_EXPORT, tmp_path / "lesson.md", str(signal.SIGTERM.value)]
    process = subprocess.run(arguments, timeout=120, check=False)
    assert process.returncode == 128 + signal.SIGTERM
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda content: b"{}",
        lambda content: b"null",
        lambda content: b"",
        lambda content: b"\xff" + b"[" * 100_000,
        lambda content: content[:-20],
        lambda content: content.replace(b"Figure", b"Fugure"),
    ],
)
def test_damaged_plot_template_cache_is_rebuilt(corrupt, tmp_path, monkeypatch):
    monkeypatch.setattr(assets, "user_cache_path", lambda name: tmp_path)
    expected_template = assets.load_plot_template()
    (cache_path,) = tmp_path.iterdir()
    expected_content = cache_path.read_bytes()
    assert corrupt(expected_content) != expected_content
    cache_path.write_bytes(corrupt(expected_content))
    assert assets.load_plot_template() == expected_template
    assert cache_path.read_bytes() == expected_content
