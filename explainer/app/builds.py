"""The server's queues and their limits, and the builds of bundled data that visitors share."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

from cachetools import LRUCache

from explainer.app.scheduler import SLOT_COUNT, Job, Queue, Scheduler
from explainer.app.state import BuildRequest
from explainer.app.tasks import BuildResult, build_lesson

MAX_CACHE_BYTES = 100 * 2**20
STEP_OVERHEAD_BYTES = 2_000  # an upper estimate of one `Step` without its marks

SCHEDULER = Scheduler()
# A slow build leaves the main queue after a few seconds, so that it cannot block quick ones.
SLOW_QUEUE = Queue(SLOT_COUNT, timeout_seconds=120)
MAIN_QUEUE = Queue(SLOT_COUNT, timeout_seconds=2, overflow=SLOW_QUEUE)
SLOW_UPLOAD_QUEUE = Queue(2, timeout_seconds=600)
UPLOAD_QUEUE = Queue(2, timeout_seconds=10, overflow=SLOW_UPLOAD_QUEUE)


def estimate_result_bytes(result: BuildResult) -> int:
    return len(result.serialized_timeline) + STEP_OVERHEAD_BYTES * len(result.steps)


class SharedBuilds:
    """Visitors who make the same request share one job and its cached result."""

    def __init__(self, max_cache_bytes: int = MAX_CACHE_BYTES) -> None:
        self.cache = LRUCache[BuildRequest, BuildResult](max_cache_bytes, estimate_result_bytes)
        self._running_jobs: dict[BuildRequest, Job[BuildResult]] = {}
        self._lock = threading.RLock()

    def get_cached_result(self, request: BuildRequest) -> BuildResult | None:
        with self._lock:
            return self.cache.get(request)

    def submit_build(self, request: BuildRequest, is_waiting: Callable[[], bool]) -> Future[BuildResult]:
        assert request.uploads is None
        with self._lock:
            if result := self.cache.get(request):
                future = Future[BuildResult]()
                future.set_result(result)
                return future
            if job := self._running_jobs.get(request):
                job.waiters.append(is_waiting)
                return job.future
            job = self._running_jobs[request] = Job(build_lesson, (request,), [is_waiting])
            job.future.add_done_callback(partial(self._store_result, request))
            return SCHEDULER.submit_job(job, MAIN_QUEUE).future

    def _store_result(self, request: BuildRequest, future: Future[BuildResult]) -> None:
        with self._lock:
            del self._running_jobs[request]
            if not future.exception() and estimate_result_bytes(future.result()) <= self.cache.maxsize:
                self.cache[request] = future.result()


SHARED_BUILDS = SharedBuilds()
