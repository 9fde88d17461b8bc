"""One visitor's session: it builds the requested state and displays it. It does not depend on Panel."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, replace
from typing import Any, Protocol

from explainer.adapters import is_model_file
from explainer.animation.timeline import Click, StepName
from explainer.app import tasks
from explainer.app.builds import MAIN_QUEUE, SCHEDULER, SHARED_BUILDS, UPLOAD_QUEUE
from explainer.app.file_store import FileStore
from explainer.app.recovery import recover_from_build_error
from explainer.app.scheduler import POLL_INTERVAL_SECONDS, Job, JobAbandoned, JobLimitError
from explainer.app.state import SessionState
from explainer.app.tasks import BuildResult
from explainer.app.upload_reader import TableSummary, UploadSummary, summarize_uploads
from explainer.app.uploads import ModelUpload, TableUpload, Uploads
from explainer.app.url import parse_query
from explainer.errors import InputError

BUSY_DELAY_SECONDS = 0.5  # until a build shows that it is under way
# A superseded job may finish within this time, so that a dragged slider shows intermediate results.
SUPERSEDED_TIMEOUT_SECONDS = 0.75
# Killing an upload's worker discards its parsed table, so its timeout grows by about the parsing time.
PARSED_BYTES_PER_SECOND = 10 * 2**20
SLIDER_IDLE_SECONDS = 0.03  # between a preview and the full build
MODEL_SUFFIXES = (".json", ".ubj", ".pkl", ".pickle", ".joblib")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Display:
    """A state with everything computed from it."""

    state: SessionState
    result: BuildResult
    table_summary: TableSummary | None = None


@dataclass
class PendingUpdate:
    """What accompanies the next display. A `step_index` of None keeps the visitor's step."""

    step_index: int | StepName | None = None
    adds_history_entry: bool = False
    messages: tuple[str, ...] = ()


class SessionView(Protocol):
    def show_lesson(self, display: Display, update: PendingUpdate) -> None: ...
    def show_controls(self, display: Display, unreadable_table: TableUpload | None) -> None: ...
    def show_preview(self, serialized_step: bytes) -> None: ...
    def show_message(self, message: str) -> None: ...
    def set_busy(self, is_busy: bool) -> None: ...
    def is_connected(self) -> bool: ...
    def schedule_coroutine(self, coroutine_function: Callable[[], Awaitable[None]]) -> None: ...


class Session:
    """`state` is the latest request. The view is updated until `display.state` equals it."""

    def __init__(self, view: SessionView, state: SessionState, messages: tuple[str, ...] = ()) -> None:
        self.view, self.state = view, state
        self.display: Display | None = None
        self.files = FileStore()
        # The last table that failed to parse. It is kept so that the visitor can change its read options.
        self.unreadable_table: TableUpload | None = None
        self.is_updating = self.is_closed = False
        self._pending: PendingUpdate | None = PendingUpdate(messages=messages)
        self._preview_step_index: int | None = None
        self._summary = Uploads(), UploadSummary()

    def prefetch_lesson(self) -> None:
        """Display a cached result at once, or start the build while the page loads."""
        request = self.state.build_request
        if result := SHARED_BUILDS.get_cached_result(request):
            self._show_display(Display(self.state, result))
        else:
            SHARED_BUILDS.submit_build(request, self._create_waiter(self.state))

    def close_session(self) -> None:
        self.is_closed = True
        self.display, self._summary = None, (Uploads(), UploadSummary())
        self.files.retain_files(())

    def is_active(self) -> bool:
        return not self.is_closed and self.view.is_connected()

    def navigate_to(self, state: SessionState) -> None:
        """Show another lesson or dataset from its first step, as a new entry in the browser's history."""
        if state != self.state:
            self._request_state(state, step_index=0, adds_history_entry=True)

    def restore_query(self, query: Mapping[str, str], step_index: int) -> None:
        """Show the history entry that Back or Forward selected."""
        state, messages = parse_query(query, self.state)
        self._pending = PendingUpdate(step_index, messages=tuple(messages))
        self._request_state(state)

    def change_setting(self, name: str, value: Any, visible_step_index: int | None = None) -> None:
        self._preview_step_index = visible_step_index
        self._apply_settings({name: value}, None)

    def apply_action(self, step_index: int, request: int | Click) -> None:
        """Respond to a button of the displayed lesson, by index, or to a click in its plot."""
        if self.display is None or self.display.state.lesson != self.state.lesson:
            return
        steps = self.display.result.steps
        if 0 <= step_index < len(steps) and (action := steps[step_index].get_action(request)):
            self._apply_settings(action.settings, action.target)

    def add_file(self, name: str, content: bytes) -> None:
        try:
            file = self.files.add_file(name, content)
        except InputError as error:
            return self.view.show_message(str(error))
        if not (is_model_file(content) or name.lower().endswith(MODEL_SUFFIXES)):
            return self.set_table(TableUpload(file))
        if table := self.state.uploads.table:  # the model proposes the target again
            table = replace(table, target=None, task=None)
            self.state = replace(self.state, uploads=replace(self.state.uploads, table=table))
        return self.set_model(ModelUpload(file))

    def set_table(self, table: TableUpload | None) -> None:
        self.unreadable_table = None
        self._change_uploads(self.state.set_table(table))

    def set_model(self, model: ModelUpload | None) -> None:
        self._change_uploads(self.state.set_model(model))

    def discard_unreadable_table(self) -> None:
        self.unreadable_table = None
        self._request_state(self.state)

    def reject_change(self, message: str) -> None:
        """Show `message`, and restore the controls to the current state."""
        self._add_message(message)
        self.start_updating()

    def free_unused_files(self) -> None:
        in_use = (self.state.uploads, self._displayed_uploads, Uploads(self.unreadable_table))
        self.files.retain_files([token for uploads in in_use for token in uploads.tokens])

    def start_updating(self) -> None:
        if self._pending and not self.is_updating:
            self.is_updating = True
            self.view.schedule_coroutine(self._update_view)

    def _change_uploads(self, state: SessionState) -> None:
        if state.build_request == self.state.build_request:
            return self._request_state(state)
        is_new_page = (state.lesson, state.dataset) != (self.state.lesson, self.state.dataset)
        return self._request_state(state, step_index=0, adds_history_entry=is_new_page)

    def _apply_settings(self, settings: Mapping[str, Any], step_index: int | StepName | None) -> None:
        try:
            state = self.state.update_settings(settings)
        except InputError as error:
            return self.reject_change(str(error))
        return self._request_state(state, step_index, adds_history_entry="data" in settings)

    def _request_state(
        self, state: SessionState, step_index: int | StepName | None = None, adds_history_entry: bool = False
    ) -> None:
        self.state = state
        self._pending = self._pending or PendingUpdate()
        self._pending.adds_history_entry |= adds_history_entry
        if step_index is not None:
            self._pending.step_index = step_index
        self.start_updating()

    def _add_message(self, message: str) -> None:
        self._pending = self._pending or PendingUpdate()
        self._pending.messages += (message,)

    async def _update_view(self) -> None:
        try:
            while self._pending and self.is_active():
                state = self.state
                try:
                    await self._display_state(state)
                except JobAbandoned:
                    continue
                except InputError as error:
                    self._handle_build_error(state, error)
                except Exception:
                    logger.exception("The build of lesson %s failed.", state.lesson)
                    message = "That could not be fitted. The server's log has the reason."
                    self._handle_build_error(state, InputError(message))
        finally:
            self.is_updating = False
            if not self.is_closed:
                self.view.set_busy(False)

    async def _display_state(self, state: SessionState) -> None:
        summary = await self._summarize_uploads(state)
        if summary.table_error or summary.model_error:
            return self._reject_upload(state.uploads, summary)
        request = state.build_request
        if self.display and self.display.state.build_request == request:
            result = self.display.result
        else:
            await self._show_preview(state)
            if request.uploads:
                result = await self._run_job(state, request.uploads, tasks.build_lesson, request)
            else:
                is_waiting = self._create_waiter(state)
                result = await self._await_job(SHARED_BUILDS.submit_build(request, is_waiting), is_waiting)
        return self._show_display(Display(state, result, summary.table))

    async def _summarize_uploads(self, state: SessionState) -> UploadSummary:
        uploads = state.uploads
        if uploads != self._summary[0]:
            summary = UploadSummary()
            try:
                if uploads.tokens:
                    summary = await self._run_job(state, uploads, summarize_uploads, uploads)
            except JobAbandoned:
                raise
            except Exception as error:
                summary = self._describe_parse_failure(uploads, error)
            self._summary = uploads, summary
        return self._summary[1]

    def _describe_parse_failure(self, uploads: Uploads, error: Exception) -> UploadSummary:
        message = str(error)
        if not isinstance(error, JobLimitError):
            logger.error("An upload could not be parsed.", exc_info=error)
            message = "The file could not be read. The server's log has the reason."
        is_new_table = uploads.table and uploads.table != self._displayed_uploads.table
        return UploadSummary(table_error=message) if is_new_table else UploadSummary(model_error=message)

    @property
    def _displayed_uploads(self) -> Uploads:
        return self.display.state.uploads if self.display else Uploads()

    def _reject_upload(self, uploads: Uploads, summary: UploadSummary) -> None:
        """Return to the displayed state, and keep the other file if it was added at the same time."""
        if uploads != self.state.uploads:
            return
        state = self.display.state if self.display else SessionState()
        if summary.table_error:
            self.unreadable_table = uploads.table
            if uploads.table == state.uploads.table:
                state = state.set_table(None)
            if uploads.model != state.uploads.model:
                state = state.set_model(uploads.model)
        else:
            if uploads.model == state.uploads.model:
                state = state.set_model(None)
            if uploads.table and uploads.table.file.token not in state.uploads.tokens:
                state = state.set_table(uploads.table)
        self._add_message(summary.table_error or summary.model_error)
        self._replace_failed_state(state)

    def _handle_build_error(self, state: SessionState, error: InputError) -> None:
        if state != self.state:
            return
        fallback = recover_from_build_error(state, self.display.state if self.display else None, error)
        if fallback == state:  # even the default lesson fails
            self._pending = None
            self.view.show_message(str(error))
        else:
            self._add_message(str(error))
            self._replace_failed_state(fallback)

    def _replace_failed_state(self, state: SessionState) -> None:
        self.state = state
        if self._pending and self.display and state.build_request == self.display.state.build_request:
            self._pending = PendingUpdate(messages=self._pending.messages)

    async def _show_preview(self, state: SessionState) -> None:
        """While a slider is dragged, only the step on screen is built."""
        step_index, self._preview_step_index = self._preview_step_index, None
        request = state.build_request
        if step_index is None or request.uploads or (self._pending and self._pending.step_index is not None):
            return
        if preview := await self._run_job(state, Uploads(), tasks.build_preview, request, step_index):
            self.view.show_preview(preview)
            await asyncio.sleep(SLIDER_IDLE_SECONDS)
            if state != self.state:
                raise JobAbandoned

    def _show_display(self, display: Display) -> None:
        update = self._pending or PendingUpdate()
        if display.state != self.state:
            # An intermediate result is shown only while settings change within one page.
            if self.display and update.step_index is None and display.state.uploads == self.state.uploads:
                self.display = display
                self.view.show_lesson(display, PendingUpdate())
            return
        uploads = display.state.uploads
        if uploads.model and not uploads.table and uploads.model != self._displayed_uploads.model:
            update.messages += ("The model is read. Now open a table with some rows for it.",)
        self.display, self._pending = display, None
        self.free_unused_files()
        self.view.show_lesson(display, update)
        self.view.show_controls(display, self.unreadable_table)

    def _create_waiter(self, state: SessionState, extra_seconds: float = 0) -> Callable[[], bool]:
        """Return a predicate that is True while this session needs the job for `state`."""
        deadline = time.monotonic() + SUPERSEDED_TIMEOUT_SECONDS + extra_seconds
        return lambda: self.is_active() and (self.state == state or time.monotonic() < deadline)

    async def _run_job[Result](
        self, state: SessionState, uploads: Uploads, function: Callable[..., Result], *arguments: Any
    ) -> Result:
        files = self.files.get_contents(uploads.tokens)
        is_waiting = self._create_waiter(state, sum(map(len, files.values())) / PARSED_BYTES_PER_SECOND)
        job = Job(function, arguments, [is_waiting], files)
        SCHEDULER.submit_job(job, UPLOAD_QUEUE if files else MAIN_QUEUE)
        return await self._await_job(job.future, is_waiting)

    async def _await_job[Result](self, future: Future[Result], is_waiting: Callable[[], bool]) -> Result:
        busy_time = time.monotonic() + BUSY_DELAY_SECONDS
        task = asyncio.wrap_future(future)
        while not (await asyncio.wait([task], timeout=POLL_INTERVAL_SECONDS))[0] and is_waiting():
            if time.monotonic() > busy_time:
                self.view.set_busy(True)
        if not task.done() or self.is_closed:
            task.cancel()
            raise JobAbandoned
        return task.result()
