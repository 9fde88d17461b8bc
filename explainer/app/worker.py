"""One worker process, which the server can kill at any time."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ProcessPoolExecutor
from ctypes import c_double
from typing import Any

from explainer.app.memory import release_memory

UPLOAD_NICENESS = 10

# Set inside the worker process: the uploaded files by token, and the fraction of the task that is done.
file_contents: dict[str, bytes] = {}
_progress = c_double()


class Worker:
    """A worker that holds `files` serves only the visitor who uploaded them."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.tokens = frozenset(files)
        # Where the start method is forkserver, a new worker then starts in milliseconds.
        multiprocessing.set_forkserver_preload(["__main__", "explainer.app.worker_preload"])
        self._progress = multiprocessing.RawValue(c_double)
        self._executor = ProcessPoolExecutor(
            1, initializer=_initialize_process, initargs=(dict(files), self._progress)
        )

    @property
    def progress(self) -> float:
        return self._progress.value

    def wait_until_started(self) -> None:
        self._executor.submit(int).result()

    def submit_task[Result](self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        self._progress.value = 0
        task = self._executor.submit(function, *arguments)
        self._executor.submit(release_memory)  # runs while the result is on its way to the browser
        return task

    def kill_process(self) -> None:
        self._executor.kill_workers()


def report_progress(done_count: int, total_count: int) -> None:
    _progress.value = done_count / total_count


def _initialize_process(files: dict[str, bytes], progress: c_double) -> None:
    import explainer.app.worker_preload  # noqa: F401

    global _progress
    _progress = progress
    file_contents.update(files)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server, and workers exit with it
    if files and hasattr(os, "nice"):
        os.nice(UPLOAD_NICENESS)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(0)
