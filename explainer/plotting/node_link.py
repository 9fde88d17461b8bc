"""The nodes and edges of a tree diagram, for boxes from `TreeLayout.compute_boxes`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from explainer.animation.marks import Mark, create_mark, create_span
from explainer.plotting.axes import Box
from explainer.plotting.theme import ACCENT, BACKGROUND, GRID_COLOR

# An edge is a cubic Bézier curve with vertical tangents: 16 samples of its x and y, each from 0 to 1.
_T = np.linspace(0, 1, 16)
_EDGE_X = 3 * _T**2 - 2 * _T**3
_EDGE_Y = 1.5 * _T - 1.5 * _T**2 + _T**3
_EDGE_OVERLAP = 8  # an edge ends this far inside a box, which hides its end


def draw_nodes(boxes: Sequence[Box], active_index: int | None = None, **columns: Any) -> Mark:
    """Draw an outlined box per node, with `boxes[active_index]` highlighted. `columns` override the style."""
    is_active = [index == active_index for index in range(len(boxes))]
    style = {
        "fill": BACKGROUND,
        "stroke": [ACCENT if active else GRID_COLOR for active in is_active],
        "width": [3 if active else 1.5 for active in is_active],
    }
    left, top, right, bottom = map(list, zip(*boxes, strict=True))
    return create_span("cards", left, top, right, bottom, **(style | columns))


def draw_edge(parent: Box, child: Box, width: float, **columns: Any) -> Mark:
    """Draw a curve from the bottom of `parent` to the top of `child`."""
    start_y = parent.bottom - _EDGE_OVERLAP
    end_y = child.top + _EDGE_OVERLAP
    x = parent.center_x + (child.center_x - parent.center_x) * _EDGE_X
    y = start_y + (end_y - start_y) * _EDGE_Y
    return create_mark("curves", x, y, stroke=GRID_COLOR, width=width, **columns)
