"""The Panel application: it lays out the controls and the player, and is the view of one `Session`."""

import time
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import parse_qsl

import panel as pn

from explainer.animation.timeline import find_action_step
from explainer.app.dataset_picker import DatasetPicker
from explainer.app.downloads import Downloads, list_formats
from explainer.app.file_upload import FileUpload
from explainer.app.lesson_menu import LessonMenu
from explainer.app.session import Display, PendingUpdate, Session
from explainer.app.setting_widgets import SettingWidgets
from explainer.app.state import UPLOAD, SessionState
from explainer.app.upload_panel import UploadPanel
from explainer.app.uploads import TableUpload
from explainer.app.url import UPLOAD_NOT_IN_LINK, format_query, parse_embed_flag, parse_query
from explainer.app.widgets import CSS, WIDGET_LAYOUT
from explainer.player.component import PlayerPane

PAGE_LOAD_TIMEOUT_SECONDS = 10  # how long a prefetched build runs before the browser connects
VIEWPORT = "width=device-width, initial-scale=1"
TOGGLE_SIDEBAR_SCRIPT = """
    const isToggled = sidebar.css_classes.includes("toggled");
    sidebar.css_classes = isToggled ? ["side-panel", "sidebar"] : ["side-panel", "sidebar", "toggled"];
"""


class App(pn.viewable.Viewer):
    def __init__(self) -> None:
        super().__init__()
        query = {name: values[-1].decode(errors="replace") for name, values in pn.state.session_args.items()}
        state, messages = parse_query(query, SessionState())
        self.is_embedded, embed_messages = parse_embed_flag(query)
        self.session = session = Session(self, state, (*embed_messages, *messages))
        self.player = PlayerPane(
            session.apply_action,
            on_download=lambda *request: self.downloads.start_download(*request),
            on_history_change=lambda query, step: session.restore_query(dict(parse_qsl(query)), step),
            formats=[] if self.is_embedded else list_formats(),
            owns_page=True,
            sizing_mode="stretch_both",
        )
        self.downloads: Downloads = Downloads(session, self.player)
        self.lesson_menu = LessonMenu(
            lambda key: session.navigate_to(session.state.open_lesson(key)),
            stylesheets=[CSS],
            sizing_mode="stretch_width",
            margin=0,
        )
        self.dataset_picker = DatasetPicker(session)
        self.file_upload = FileUpload(session.add_file, self.show_message, stylesheets=[CSS], **WIDGET_LAYOUT)
        self.upload_panel = UploadPanel(session)
        self.setting_widgets = SettingWidgets(session.change_setting)

        self._context = pn.state.curdoc.session_context if pn.state.curdoc else None
        self._connection_deadline = time.monotonic() + PAGE_LOAD_TIMEOUT_SECONDS
        # `panel serve --warm` runs a session with no server before it forks; that must start no process.
        if self._context and self._context.server_context:
            pn.state.curdoc.template_variables["meta"] = {"viewport": VIEWPORT}
            pn.state.on_session_destroyed(self._close_session)
            session.prefetch_lesson()
            pn.state.onload(self._handle_page_load)

    def __panel__(self) -> pn.Row:
        page_options = {
            "sizing_mode": "stretch_both",
            "styles": {"height": "100dvh"},
            "stylesheets": [CSS],
            "margin": 0,
        }
        if self.is_embedded:
            return pn.Row(self.player, **page_options)
        sidebar = pn.Column(
            pn.pane.HTML("<h2 class='brand'>treereel</h2>", stylesheets=[CSS], margin=0),
            self.lesson_menu,
            self.dataset_picker.widget,
            self.file_upload,
            self.upload_panel.toggle_button,
            self.setting_widgets.layout,
            css_classes=["side-panel", "sidebar"],
            stylesheets=[CSS],
        )
        toggle_button = pn.widgets.Button(
            label="Show or hide the lessons and settings",
            css_classes=["sidebar-toggle", "works-offline"],
            stylesheets=[CSS],
            margin=0,
        )
        toggle_button.js_on_click(args={"sidebar": sidebar}, code=TOGGLE_SIDEBAR_SCRIPT)
        return pn.Row(toggle_button, sidebar, self.upload_panel.layout, self.player, **page_options)

    def show_lesson(self, display: Display, update: PendingUpdate) -> None:
        state, player = display.state, self.player
        suffix = "&embed=1" if self.is_embedded else ""
        # An embedded lesson shares its history with the deck around it, so it adds no entries.
        adds_history_entry = update.adds_history_entry and not self.is_embedded
        with pn.io.hold():
            player.param.update(
                revision=player.revision + 1,
                target_step_index=find_action_step(display.result.steps, update.step_index),
                serialized_timeline=display.result.serialized_timeline,
                serialized_preview=b"",
                notice="\n".join(dict.fromkeys(update.messages)),
                query=format_query(state) + suffix,
                history_query=format_query(state, is_public=False),
                history_entry_count=player.history_entry_count + adds_history_entry,
                link_warning=f"{UPLOAD_NOT_IN_LINK}: it opens the lesson on its own table."
                if state.dataset == UPLOAD
                else "",
            )

    def show_controls(self, display: Display, unreadable_table: TableUpload | None) -> None:
        if self.is_embedded:
            return
        with pn.io.hold():
            self.lesson_menu.param.update(
                current=display.state.lesson, question=display.state.lesson_class.question
            )
            self.dataset_picker.show_state(display.state)
            self.setting_widgets.show_controls(display.result.controls)
            self.upload_panel.show_uploads(display, unreadable_table)

    def show_preview(self, serialized_step: bytes) -> None:
        self.player.param.update(target_step_index=None, serialized_preview=serialized_step)

    def show_message(self, message: str) -> None:
        self.player.notice = ""  # so that a message shows again after it was dismissed
        self.player.notice = message

    def set_busy(self, is_busy: bool) -> None:
        self.player.busy = is_busy

    def is_connected(self) -> bool:
        server_session = self._context and self._context.session
        has_connection = bool(server_session and server_session.connection_count)
        return has_connection or time.monotonic() < self._connection_deadline

    def schedule_coroutine(self, coroutine_function: Callable[[], Awaitable[None]]) -> None:
        pn.state.execute(coroutine_function)

    def _handle_page_load(self) -> None:
        self._connection_deadline = 0
        self.session.start_updating()

    def _close_session(self, _context: Any) -> None:
        self.file_upload.discard_buffer()
        self.session.close_session()
