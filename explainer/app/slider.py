"""A slider with an accessible name, which Bokeh's lacks. slider.js is its browser side."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

import param
from panel.custom import JSComponent


class Slider(JSComponent):
    label = param.String()
    value = param.Parameter(doc="The last value that the server set: a number, or None for no limit.")
    revision = param.Integer(doc="Incremented when the browser must move the slider to `value`.")
    start = param.Number()
    end = param.Number()
    step = param.Number(1)
    has_none = param.Boolean(doc="Whether the position after `end` selects None.")

    _esm = files("explainer.app").joinpath("slider.js").read_text("utf-8")

    def __init__(self, on_move: Callable[[Any, int | None], None], **params: Any) -> None:
        """`on_move` receives the value, and the index of the step on screen."""
        super().__init__(**params)
        self._on_move = on_move
        self._browser_value = self.value

    def set_value(self, value: float | None) -> None:
        """The browser's own value is not sent back, because that would move a dragged slider."""
        if value != self._browser_value:
            self._browser_value = value
            self.param.update(value=value, revision=self.revision + 1)

    def _handle_msg(self, data: Any) -> None:
        match data:
            case {"value": int() | float() | None as value}:
                self._browser_value = value
                step_index = data.get("step")
                self._on_move(value, step_index if isinstance(step_index, int) else None)
