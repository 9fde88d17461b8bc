"""The plot template that every pane embeds: a HoloViews overlay with one glyph renderer per layer."""

from functools import cache
from typing import Any

import holoviews as hv
import holoviews.plotting.bokeh
import numpy as np
from bokeh.core.properties import field, value
from bokeh.embed import json_item

from explainer.animation.marks import LAYERS

FONT_FAMILY = "Treereel Inter, Inter, Arial, sans-serif"
_STROKE_PROPERTIES = ("line_color", "line_width")
_TEXT_PROPERTIES = (
    "text_color",
    "text_font_size",
    "text_font_style",
    "text_align",
    "angle",
    "background_fill_color",
)


def _create_placeholder(kind: str) -> tuple[hv.Element, tuple[str, ...], dict[str, Any]]:
    """Return an element with one row, the glyph properties that vary by row, and the constant properties."""
    path = {"x": [0.0, 1.0, 1.0], "y": [0.0, 0.0, 1.0]}
    match kind:
        case "image":
            return hv.RGB(np.zeros((2, 2, 4), np.uint8)), (), {}
        case "box":
            return hv.Rectangles([(0, 0, 1, 1)]), ("fill_color", *_STROKE_PROPERTIES), {}
        case "area":
            return hv.Polygons([path]), ("fill_color",), {"line_color": None}
        case "path":
            return hv.Path([path]), _STROKE_PROPERTIES, {"line_join": "round"}
        case "segment":
            return hv.Segments([(0, 0, 1, 1)]), _STROKE_PROPERTIES, {}
        case "dot":
            return hv.Points([(0, 0)]), ("fill_color", "size", "marker", *_STROKE_PROPERTIES), {}
    return hv.Labels([(0, 0, "")], vdims="text"), _TEXT_PROPERTIES, {"text_font": value(FONT_FAMILY)}


def _create_layer(name: str, kind: str) -> hv.Element:
    element, row_properties, constant_properties = _create_placeholder(kind)

    def configure_renderer(plot: Any, _: hv.Element) -> None:
        renderer = plot.handles["glyph_renderer"]
        renderer.update(name=f"layer:{name}", visible=False)
        renderer.update(selection_glyph=None, nonselection_glyph=None, muted_glyph=None)
        renderer.glyph.update(**{column: field(column) for column in row_properties}, **constant_properties)
        source = plot.handles["source"]
        source.data = {column: [] for column in (*source.data, *row_properties)}

    return element.opts(hooks=[configure_renderer], default_tools=[], backend="bokeh")


def _configure_figure(plot: Any, _: hv.Overlay) -> None:
    """Remove Bokeh's axes. Ours are marks, so that they are interpolated and never trigger a layout."""
    plot.state.update(left=[], below=[], center=[], title=None, context_menu=None, lod_threshold=None)
    plot.state.update(background_fill_color=None, border_fill_color=None, outline_line_color=None)
    # Without a GPU, WebGL takes twice as long as canvas.
    plot.state.update(output_backend="canvas", tools=[])


@cache
def build_plot_template() -> dict[str, Any]:
    """Return the argument for `Bokeh.embed.embed_item`."""
    overlay = hv.Overlay([_create_layer(name, kind) for name, kind in LAYERS.items()])
    overlay.opts(
        toolbar=None,
        default_tools=[],
        border=0,
        show_legend=False,
        hooks=[_configure_figure],
        backend="bokeh",
    )
    return dict(json_item(hv.render(overlay, backend="bokeh")))
