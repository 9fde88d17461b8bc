"""The files that the Share menu offers. Worker processes write them."""

import asyncio
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import panel as pn

from explainer.app.builds import SCHEDULER
from explainer.app.scheduler import Job, JobAbandoned, Queue
from explainer.app.session import Session
from explainer.app.state import BuildRequest
from explainer.app.tasks import export_lesson
from explainer.errors import InputError
from explainer.export.formats import FORMATS, list_available_suffixes
from explainer.player.component import PlayerPane

SINGLE_STEP_SUFFIXES = (".png", ".svg")
PROGRESS_INTERVAL_SECONDS = 0.5
# All visitors share these, so at most two browsers run, and a video delays only other videos.
VIDEO_QUEUE = Queue(1, timeout_seconds=1_800)
IMAGE_QUEUE = Queue(1, timeout_seconds=900)
TEXT_QUEUE = Queue(1, timeout_seconds=600)


def list_formats() -> list[tuple[str, str]]:
    """Return the suffix and menu label of each format that this installation can write."""
    return [
        (suffix, FORMATS[suffix].label + (" of this step" if suffix in SINGLE_STEP_SUFFIXES else ""))
        for suffix in list_available_suffixes()
    ]


def _select_queue(suffix: str) -> Queue:
    requirements = FORMATS[suffix].required_modules
    if "av" in requirements:
        return VIDEO_QUEUE
    return IMAGE_QUEUE if requirements else TEXT_QUEUE


class Downloads:
    """One visitor's downloads, one at a time. They stop when the visitor leaves."""

    def __init__(self, session: Session, player: PlayerPane) -> None:
        self._session, self._player = session, player

    def start_download(self, suffix: str, step_index: int, is_dark: bool) -> None:
        display = self._session.display
        if display is None or suffix not in list_available_suffixes() or self._player.progress:
            return
        self._player.progress = f"Making the {suffix} file"
        request = display.state.build_request
        files = self._session.files.get_contents(request.uploads.tokens if request.uploads else ())
        theme = "dark" if is_dark else "light"
        pn.state.execute(partial(self._deliver_file, request, files, suffix, step_index, theme))

    async def _deliver_file(
        self, request: BuildRequest, files: dict[str, bytes], suffix: str, step_index: int, theme: str
    ) -> None:
        stem, steps = f"{request.lesson}-{request.dataset}", slice(None)
        if suffix in SINGLE_STEP_SUFFIXES:
            stem, steps = f"{stem}-{step_index:03}", slice(step_index, step_index + 1)
        try:
            with TemporaryDirectory(ignore_cleanup_errors=True) as directory:
                arguments = (request, Path(directory, stem + suffix), steps, theme)
                job = Job(export_lesson, arguments, [self._session.is_active], files)
                path = await self._report_progress(SCHEDULER.submit_job(job, _select_queue(suffix)), suffix)
                self._player.send_file(stem + suffix, path.read_bytes())
        except JobAbandoned:
            pass
        except InputError as error:
            self._player.notice = str(error)
        except Exception:
            self._player.notice = f"The {suffix} file could not be made. The server's log has the reason."
            raise
        finally:
            self._player.progress = ""
            self._session.free_unused_files()

    async def _report_progress(self, job: Job[Path], suffix: str) -> Path:
        task = asyncio.wrap_future(job.future)
        while not (await asyncio.wait([task], timeout=PROGRESS_INTERVAL_SECONDS))[0]:
            if worker := job.worker:
                self._player.progress = f"Making the {suffix} file: {worker.progress:.0%}"
            else:
                self._player.progress = "Waiting for another visitor's export"
        return task.result()
