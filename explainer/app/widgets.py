"""Styles and helpers that the app's widgets share."""

import html
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import panel as pn

CSS = files("explainer.app").joinpath("app.css").read_text("utf-8")
WIDGET_LAYOUT: frozendict[str, Any] = frozendict(sizing_mode="stretch_width", margin=(5, 0))


class BoundWidget:
    """A Panel widget whose `on_change` is called for the visitor's changes, and not for `set_value`."""

    def __init__(self, widget: Any, on_change: Callable[[Any], None]) -> None:
        self.widget, self._on_change = widget, on_change
        self._is_setting_value = False
        widget.param.watch(self._handle_change, "value")

    def set_value(self, value: Any, **other_parameters: Any) -> None:
        self._is_setting_value = True
        try:
            self.widget.param.update(value=value, **other_parameters)
        finally:
            self._is_setting_value = False

    def _handle_change(self, event: Any) -> None:
        if not self._is_setting_value:
            self._on_change(event.new)


def create_button(label: str, on_click: Callable[[], None]) -> pn.widgets.Button:
    button = pn.widgets.Button(
        label=label, css_classes=["compact-button"], stylesheets=[CSS], margin=(5, 4, 5, 0)
    )
    button.on_click(lambda _: on_click())
    return button


def create_html_pane(markup: str = "") -> pn.pane.HTML:
    return pn.pane.HTML(markup, stylesheets=[CSS], disable_math=True, **WIDGET_LAYOUT)


def format_element(tag: str, text: str, css_class: str = "") -> str:
    attribute = f' class="{css_class}"' if css_class else ""
    return f"<{tag}{attribute}>{html.escape(text)}</{tag}>"
