"""Progress reporting, and cancellation through the progress callback."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager

from tqdm import tqdm

from explainer.export.job import ProgressCallback


def run_in_thread(task: Callable[[ProgressCallback], None], report_progress: ProgressCallback) -> None:
    """Run `task` in a new thread, and wait. If the wait is interrupted, its next progress report raises.

    Playwright's synchronous API fails in a thread that runs an event loop, such as a notebook's main thread.
    """
    is_cancelled = threading.Event()

    def report_unless_cancelled(completed_count: int, total_count: int) -> None:
        if is_cancelled.is_set():
            raise CancelledError
        report_progress(completed_count, total_count)

    with ThreadPoolExecutor(1) as executor:
        try:
            executor.submit(task, report_unless_cancelled).result()
        finally:
            is_cancelled.set()


@contextmanager
def show_progress_bar(label: str) -> Iterator[ProgressCallback]:
    """Yield the callback for a progress bar that appears after one second."""
    with tqdm(desc=label, bar_format="{l_bar}{bar}| {remaining} left", delay=1, mininterval=0.5) as bar:

        def update_bar(completed_count: int, total_count: int) -> None:
            bar.total = total_count
            bar.update(completed_count - bar.n)

        yield update_bar
