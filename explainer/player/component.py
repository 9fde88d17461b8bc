"""The player as a Panel component. js/component.js is its browser side."""

from collections.abc import Callable
from typing import Any

import param
from panel.custom import JSComponent

from explainer.animation.timeline import Click
from explainer.player.assets import build_script


class PlayerPane(JSComponent):
    serialized_timeline = param.Bytes(b"", doc="The first non-empty value starts the player.")
    serialized_preview = param.Bytes(b"", doc="The current step alone, until its full timeline is ready.")
    target_step_index = param.Integer(
        None, doc="The step at which to show the next timeline. None keeps the current step."
    )
    notice = param.String(doc="A message to show over the lesson.")
    busy = param.Boolean(doc="Whether a slow refit is running.")
    owns_page = param.Boolean(doc="Whether the player handles the page's keys and writes the URL.")
    query = param.String(doc="The query string for the page's URL.")

    history_query = param.String(doc="The query that restores this state on Back. It is never in a URL.")
    history_entry_count = param.Integer(doc="Incremented to add an entry to the browser's history.")
    revision = param.Integer(
        doc="Incremented to apply `target_step_index`, `notice` and `query` even if they are unchanged."
    )

    link_warning = param.String(doc="Names the state that a shared link omits.")
    formats = param.List(doc="The suffix and label of each download. If empty, there is no Share menu.")
    progress = param.String(doc="The status of the running download, or empty.")

    _esm = build_script("component")

    def __init__(
        self,
        on_action: Callable[[int, int | Click], None],
        on_download: Callable[[str, int, bool], None] | None = None,
        on_history_change: Callable[[str, int], None] | None = None,
        **params: Any,
    ) -> None:
        super().__init__(margin=0, **params)
        self._on_action = on_action
        self._on_download = on_download
        self._on_history_change = on_history_change

    def send_file(self, name: str, content: bytes) -> None:
        """Start a download in the browser."""
        self._send_msg({"name": name, "content": content})

    def _handle_msg(self, data: Any) -> None:
        match data:
            case {"step": int(step_index), "action": int(action_index)}:
                self._on_action(step_index, action_index)
            case {"step": int(step_index), "x": int(x) | float(x), "y": int(y) | float(y), "row": int(row)}:
                self._on_action(step_index, Click(x, y, None if row < 0 else row))
            case {"step": int(step_index), "download": str(suffix), "dark": bool(is_dark)}:
                if self._on_download:
                    self._on_download(suffix, step_index, is_dark)
            case {"step": int(step_index), "query": str(query)} if self._on_history_change:
                self._on_history_change(query, step_index)
