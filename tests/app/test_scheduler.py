"""Jobs here are standard library calls, which run in real worker processes."""

import os
import signal
import time

import psutil
import pytest

from explainer.app.builds import SharedBuilds, estimate_result_bytes
from explainer.app.scheduler import Job, JobAbandoned, JobLimitError, Queue, Scheduler
from explainer.app.state import SessionState
from explainer.app.tasks import build_lesson

TIMEOUT_SECONDS = 120
ENDLESS_SECONDS = 3_600


def wait_until(predicate):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not predicate():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def submit_call(scheduler, queue, function, *arguments, files=None):
    return scheduler.submit_job(Job(function, arguments, [lambda: True], files or {}), queue)


def get_worker_pid(scheduler, queue, files=None):
    return submit_call(scheduler, queue, os.getpid, files=files).future.result(TIMEOUT_SECONDS)


def test_abandoned_job_is_killed_and_abandoned_queued_jobs_never_start(tmp_path):
    scheduler, queue = Scheduler(), Queue(1, ENDLESS_SECONDS)
    pid = get_worker_pid(scheduler, queue)
    running_job = submit_call(scheduler, queue, time.sleep, ENDLESS_SECONDS)
    wait_until(lambda: running_job.worker)
    queued_jobs = [submit_call(scheduler, queue, os.mkdir, tmp_path / str(index)) for index in range(7)]
    for job in [*queued_jobs, running_job]:
        job.waiters[:] = [lambda: False]
    for job in [*queued_jobs, running_job]:
        assert isinstance(job.future.exception(TIMEOUT_SECONDS), JobAbandoned)
    wait_until(lambda: not psutil.pid_exists(pid))
    assert get_worker_pid(scheduler, queue) != pid
    assert list(tmp_path.iterdir()) == []


def test_job_past_the_time_limit_fails_with_the_limit():
    job = submit_call(Scheduler(), Queue(1, 0.2), time.sleep, ENDLESS_SECONDS)
    with pytest.raises(JobLimitError, match=r"limit of 0\.2 seconds"):
        job.future.result(TIMEOUT_SECONDS)


def test_slow_jobs_do_not_block_a_quick_one():
    scheduler, queue = Scheduler(), Queue(1, 0.2, overflow=Queue(1, ENDLESS_SECONDS))
    slow_jobs = [submit_call(scheduler, queue, time.sleep, ENDLESS_SECONDS) for _ in range(3)]
    wait_until(lambda: any(job.worker for job in slow_jobs))
    try:
        quick_queue_job = submit_call(scheduler, queue, abs, -3)
        assert quick_queue_job.future.result(TIMEOUT_SECONDS) == 3
        assert not any(job.future.done() for job in slow_jobs)
    finally:
        for job in slow_jobs:
            job.waiters[:] = [lambda: False]


def test_job_that_overflows_to_a_full_queue_restarts_and_finishes():
    scheduler, queue = Scheduler(), Queue(1, 0.1, overflow=Queue(1, ENDLESS_SECONDS))
    jobs = [submit_call(scheduler, queue, time.sleep, 0.6) for _ in range(2)]
    assert [job.future.exception(TIMEOUT_SECONDS) for job in jobs] == [None, None]


def test_crashed_worker_fails_its_job_only():
    scheduler, queue = Scheduler(), Queue(1, ENDLESS_SECONDS)
    with pytest.raises(JobLimitError, match="worker process stopped"):
        submit_call(scheduler, queue, os._exit, 1).future.result(TIMEOUT_SECONDS)
    idle_pid = get_worker_pid(scheduler, queue)
    os.kill(idle_pid, signal.SIGTERM)
    wait_until(lambda: not psutil.pid_exists(idle_pid))
    assert get_worker_pid(scheduler, queue) != idle_pid


def test_worker_with_files_serves_no_other_visitor_and_exits_when_they_are_discarded():
    scheduler, queue = Scheduler(), Queue(1, ENDLESS_SECONDS)
    pid = get_worker_pid(scheduler, queue, {"first": b"1"})
    assert pid not in (get_worker_pid(scheduler, queue), get_worker_pid(scheduler, queue, {"second": b"2"}))
    assert get_worker_pid(scheduler, queue, {"first": b"1"}) == pid
    scheduler.discard_files({"first", "second"})
    wait_until(lambda: not psutil.pid_exists(pid))


def test_shared_build_continues_for_its_remaining_waiter():
    builds, request = SharedBuilds(), SessionState("bootstrap").build_request
    waiting = [True]
    first_future = builds.submit_build(request, lambda: waiting[0])
    second_future = builds.submit_build(request, lambda: True)
    waiting[0] = False
    assert second_future is first_future
    assert (
        second_future.result(TIMEOUT_SECONDS).serialized_timeline == build_lesson(request).serialized_timeline
    )


def test_timeline_cache_is_bounded_in_bytes():
    requests = [SessionState().update_settings({"random_state": seed}).build_request for seed in range(4)]
    max_bytes = int(2.5 * estimate_result_bytes(build_lesson(requests[0])))
    builds = SharedBuilds(max_bytes)
    for request in requests:
        builds.submit_build(request, lambda: True).result(TIMEOUT_SECONDS)
        wait_until(lambda request=request: request in builds.cache)
    assert set(builds.cache) == set(requests[2:])
    assert builds.cache.currsize <= max_bytes
