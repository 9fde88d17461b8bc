"""The widgets for a lesson's settings."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import panel as pn

from explainer.app.controls import Control, SelectControl, SliderControl, TextControl
from explainer.app.slider import Slider
from explainer.app.widgets import CSS, WIDGET_LAYOUT, BoundWidget


class SettingWidgets:
    """`on_change` receives a setting's name and value, and from a slider the index of the step on screen."""

    def __init__(self, on_change: Callable[..., None]) -> None:
        self.layout = pn.Column(sizing_mode="stretch_width")
        self._on_change = on_change
        self._widgets: dict[Control, Slider | BoundWidget] = {}

    def show_controls(self, controls: Sequence[Control]) -> None:
        """An existing widget is updated in place, because a replacement would lose the keyboard focus."""
        previous_values = {control: control.value for control in self._widgets}
        self._widgets = {
            control: self._widgets.get(control) or self._create_widget(control) for control in controls
        }
        for control, widget in self._widgets.items():
            # Rejected text stays in its box, so that the visitor can correct it.
            if not isinstance(control, TextControl) or control.value != previous_values.get(control):
                widget.set_value(control.value)
        objects = [
            widget.widget if isinstance(widget, BoundWidget) else widget for widget in self._widgets.values()
        ]
        if objects != self.layout.objects:
            self.layout.objects = objects

    def _create_widget(self, control: Control) -> Slider | BoundWidget:
        on_change = partial(self._on_change, control.name)
        options: dict[str, Any] = {"label": control.label, "value": control.value, **WIDGET_LAYOUT}
        match control:
            case SliderControl(start=start, end=end, step=step, has_none=has_none):
                return Slider(
                    on_change,
                    start=start,
                    end=end,
                    step=step,
                    has_none=has_none,
                    stylesheets=[CSS],
                    **options,
                )
            case SelectControl():
                return BoundWidget(pn.widgets.Select(options=list(control.options), **options), on_change)
        assert isinstance(control, TextControl)
        text_input = pn.widgets.TextInput(
            max_length=control.max_length, placeholder=control.placeholder, **options
        )
        return BoundWidget(text_input, on_change)
