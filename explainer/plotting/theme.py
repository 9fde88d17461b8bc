"""Colors, marker shapes and font sizes. A mark's color is an index into the palette of the active theme."""

from typing import Any

import numpy as np

TRANSPARENT, FOREGROUND, MUTED, GRID_COLOR, PANEL_COLOR, BACKGROUND, ACCENT, BLUE, ORANGE = range(9)
# The class colors are the last entries of a palette, starting at BLUE.
_CLASS_COLOR_COUNT = 9

THEMES = {
    "light": [
        *("#00000000", "#1b1e23", "#596273", "#d5dae1", "#f1f3f6", "#ffffff", "#6a3db8"),
        *("#0072b2", "#d55e00", "#007d5a", "#b8478c", "#8f7100", "#00838f", "#8a4b2d", "#c62839", "#3f4fb0"),
    ],
    "dark": [
        *("#00000000", "#f0f2f5", "#a6afbd", "#3d4450", "#22262e", "#14171c", "#bb9bff"),
        *("#56b4e9", "#f58a3c", "#3cc79b", "#e78ac3", "#e3c441", "#4dd4e0", "#cfa083", "#ff7480", "#93a0ff"),
    ],
}
# (Bokeh marker type, the size factor that gives it the apparent size of a circle)
SHAPES = [
    ("circle", 1),
    ("triangle", 1.25),
    ("square", 0.9),
    ("diamond", 1.35),
    ("inverted_triangle", 1.25),
    ("hex", 1.1),
    ("plus", 1.2),
    ("star", 1.4),
]

LABEL_FONT_SIZE = 16
HEADING_FONT_SIZE = 19


def get_class_color(class_index: Any) -> Any:
    return BLUE + np.asarray(class_index, int) % _CLASS_COLOR_COUNT


def get_class_style(class_index: Any) -> dict[str, Any]:
    """Return the `fill` and `shape` columns for a class index or an array of them."""
    return {"fill": get_class_color(class_index), "shape": np.asarray(class_index, int) % len(SHAPES)}


def compute_diverging_colors(offsets: Any, max_offset: float) -> tuple[np.ndarray, np.ndarray]:
    """Return colors (ORANGE for positive `offsets`, else BLUE) and intensities that are 1 at `max_offset`."""
    return np.where(offsets > 0, ORANGE, BLUE), np.minimum(1, np.abs(offsets) / (max_offset or 1))
