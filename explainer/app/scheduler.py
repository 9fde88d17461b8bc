"""Runs jobs in worker processes, within limits on concurrency and time, and stops those nobody awaits."""

import os
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from explainer.app.worker import Worker
from explainer.errors import InputError

POLL_INTERVAL_SECONDS = 0.1
SLOT_COUNT = min(max(os.process_cpu_count() or 1, 2), 4)
MAX_IDLE_UPLOAD_WORKERS = 4


class JobLimitError(InputError):
    """A job exceeded its time limit, or its process was killed by the operating system."""


class JobAbandoned(Exception):
    """A job was stopped because nobody awaited it."""


class Queue:
    """At most `slot_count` jobs run at a time, in order of submission.

    A job that exceeds `timeout_seconds` moves to the `overflow` queue, or fails if there is none.
    """

    def __init__(self, slot_count: int, timeout_seconds: float, overflow: Queue | None = None) -> None:
        self.timeout_seconds, self.overflow = timeout_seconds, overflow
        self._free_slot_count = slot_count
        self._waiting_jobs: list[Job[Any]] = []
        self._condition = threading.Condition()

    def acquire_slot(self, job: Job[Any], *, blocking: bool = True) -> bool:
        with self._condition:
            self._waiting_jobs.append(job)
            try:
                while not (self._free_slot_count and self._waiting_jobs[0] is job):
                    if not blocking:
                        return False
                    self._condition.wait(POLL_INTERVAL_SECONDS)
                    job.raise_if_abandoned()
                self._free_slot_count -= 1
                return True
            finally:
                self._waiting_jobs.remove(job)
                self._condition.notify_all()

    def release_slot(self) -> None:
        with self._condition:
            self._free_slot_count += 1
            self._condition.notify_all()


@dataclass(eq=False)
class Job[Result]:
    """A call of `function`. It continues while any of the predicates in `waiters` returns True."""

    function: Callable[..., Result]
    arguments: tuple[Any, ...]
    waiters: list[Callable[[], bool]]
    files: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    future: Future[Result] = field(default_factory=Future)
    worker: Worker | None = None  # None while the job is queued

    def raise_if_abandoned(self) -> None:
        if not any(is_waiting() for is_waiting in self.waiters):
            raise JobAbandoned


class Scheduler:
    """Starts no thread or process before the first job, so a server can fork after importing it."""

    def __init__(self) -> None:
        self._idle_workers: list[Worker] = []  # the most recently used is last
        self._lock = threading.Lock()

    def submit_job[Result](self, job: Job[Result], queue: Queue) -> Job[Result]:
        job.future.set_running_or_notify_cancel()  # one waiter must not cancel a future that others share
        threading.Thread(target=self._complete_job, args=(job, queue), daemon=True).start()
        return job

    def discard_files(self, tokens: set[str]) -> None:
        """Kill the idle workers that hold any of these files."""
        with self._lock:
            for worker in [worker for worker in self._idle_workers if worker.tokens & tokens]:
                self._idle_workers.remove(worker)
                worker.kill_process()

    def _complete_job(self, job: Job[Any], queue: Queue) -> None:
        try:
            job.future.set_result(self._run_job(job, queue))
        except BrokenProcessPool:
            job.future.set_exception(
                JobLimitError(
                    "The worker process stopped, perhaps for lack of memory. Try a smaller request."
                )
            )
        except Exception as error:
            job.future.set_exception(error)
        finally:
            # A traceback refers to the job, and would keep uploads alive until the next garbage collection.
            job.files, job.waiters = {}, []

    def _run_job[Result](self, job: Job[Result], queue: Queue) -> Result:
        queue.acquire_slot(job)
        try:
            job.raise_if_abandoned()
            job.worker = self._acquire_worker(job.files)
            task = job.worker.submit_task(job.function, *job.arguments)
            is_finished = _wait_for_task(job, task, queue.timeout_seconds)
            if not is_finished and queue.overflow and queue.overflow.acquire_slot(job, blocking=False):
                queue.release_slot()
                queue = queue.overflow
                is_finished = _wait_for_task(job, task, queue.timeout_seconds)
            if is_finished:
                self._release_worker(job, task)
                return task.result()
        finally:
            if job.worker:
                job.worker.kill_process()
                job.worker = None
            queue.release_slot()
        if queue.overflow:  # it had no free slot, so the job waits for one and starts again
            return self._run_job(job, queue.overflow)
        raise JobLimitError(
            f"The request was stopped at the server's limit of {queue.timeout_seconds:g} seconds. "
            "Use fewer rows, columns or trees, or run it with treereel export."
        )

    def _acquire_worker(self, files: Mapping[str, bytes]) -> Worker:
        while worker := self._pop_idle_worker(frozenset(files)):
            with suppress(BrokenProcessPool):  # the operating system killed it while it was idle
                worker.wait_until_started()
                return worker
        worker = Worker(files)
        worker.wait_until_started()
        return worker

    def _pop_idle_worker(self, tokens: frozenset[str]) -> Worker | None:
        with self._lock:
            for index in reversed(range(len(self._idle_workers))):
                if self._idle_workers[index].tokens == tokens:
                    return self._idle_workers.pop(index)
        return None

    def _release_worker(self, job: Job[Any], task: Future[Any]) -> None:
        """Move the job's worker to the idle list, unless its process has died."""
        if job.worker is None or isinstance(task.exception(), BrokenProcessPool):
            return
        with self._lock:
            if job.files:
                job.raise_if_abandoned()  # the visitor may have left after `discard_files`
            worker, job.worker = job.worker, None
            self._idle_workers.append(worker)
            same_kind = [idle for idle in self._idle_workers if bool(idle.tokens) == bool(worker.tokens)]
            if len(same_kind) > (MAX_IDLE_UPLOAD_WORKERS if worker.tokens else SLOT_COUNT):
                self._idle_workers.remove(same_kind[0])
                same_kind[0].kill_process()


def _wait_for_task(job: Job[Any], task: Future[Any], timeout_seconds: float) -> bool:
    """Return whether `task` finished within `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    while not wait([task], POLL_INTERVAL_SECONDS).done:
        job.raise_if_abandoned()
        if time.monotonic() > deadline:
            return False
    return True
