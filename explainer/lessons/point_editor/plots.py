"""The editor's two panes: the tools and the plane to draw on, and the fitted model."""

import numpy as np

from explainer.animation.marks import Mark, Marks, create_mark, create_span, create_text
from explainer.animation.timeline import Scene
from explainer.datasets.drawn_points import MAX_COORDINATE, POINT_CLASSES, ClickPosition
from explainer.lessons.point_editor import captions
from explainer.lessons.point_editor.compute import ModelKind, PointsFit
from explainer.plotting.axes import Axis, Box, Plot, draw_heading
from explainer.plotting.layout import RIGHT_SIDEBAR
from explainer.plotting.legend import draw_axes_with_legend
from explainer.plotting.scatter import PredictionGrid, compute_prediction_colors
from explainer.plotting.theme import (
    ACCENT,
    BACKGROUND,
    FOREGROUND,
    GRID_COLOR,
    MUTED,
    PANEL_COLOR,
    TRANSPARENT,
    get_class_style,
)
from explainer.plotting.tree_diagram import TreeDiagram
from explainer.plotting.tree_layout import compute_node_regions
from explainer.text import format_count
from explainer.trees import Ensemble

PLANE_PANE, MODEL_PANE = PANES = RIGHT_SIDEBAR.create_panes("plane", "fit")
TOOL_BOXES = {
    name: Box(2, top, 104, top + 52)
    for name, top in zip((*POINT_CLASSES, "erase", "clear"), (32, 92, 152, 232, 412), strict=True)
}
PLANE_PADDING = 3  # in data units, so that a point on the edge is not clipped
_PLANE_BOX = Box.from_pane(PLANE_PANE, left_margin=176)
PLANE_PLOT = Plot(
    _PLANE_BOX,
    Axis(-PLANE_PADDING, MAX_COORDINATE + PLANE_PADDING, *_PLANE_BOX.x_range, "x"),
    Axis(-PLANE_PADDING, MAX_COORDINATE + PLANE_PADDING, *_PLANE_BOX.y_range, "y"),
)
THUMBNAIL_LEFTS = (4, 254)
THUMBNAIL_TOPS = (32, 190, 348)
THUMBNAIL_WIDTH = 234
THUMBNAIL_HEIGHT = 128
THUMBNAIL_RESOLUTION = 50  # cells along each side


def find_click_target(x: float, y: float) -> str | ClickPosition | None:
    """Return the name of the tool, or the position in data units, at these pixels of the plane's pane."""
    for name, box in TOOL_BOXES.items():
        if box.left <= x <= box.right and box.top <= y <= box.bottom:
            return name
    box = PLANE_PLOT.box
    if not (box.left <= x <= box.right and box.top <= y <= box.bottom):
        return None
    fractions = (x - box.left) / box.width, (box.bottom - y) / box.height
    return ClickPosition(
        *(fraction * (MAX_COORDINATE + 2 * PLANE_PADDING) - PLANE_PADDING for fraction in fractions)
    )


def draw_empty_editor(pen: str, kind: ModelKind) -> Scene:
    box = PLANE_PLOT.box
    center_y = (box.top + box.bottom) / 2
    hint = captions.format_pen_hint(pen)
    plane = PLANE_PLOT.draw_axes(captions.EMPTY_PLANE_HEADING) | {
        "background": create_span("regions", *box, fill=PANEL_COLOR),
        "hint": create_text(box.center_x, center_y, hint, size=22, bold=1, fill=ACCENT, when="served"),
    }
    outline = Box(4, box.top, MODEL_PANE.width - 4, box.bottom)
    model = draw_heading(f"The {kind}", 4, MODEL_PANE.width) | {
        "outline": create_span("cards", *outline, fill=TRANSPARENT, stroke=GRID_COLOR, width=1.5),
        "note": create_text(outline.center_x, center_y, captions.EMPTY_MODEL_NOTE, size=20),
    }
    return {PLANE_PANE.name: _draw_tools(pen) | plane, MODEL_PANE.name: model}


def draw_editor(pen: str, fit: PointsFit) -> Scene:
    plane = _draw_tools(pen) | _draw_points(fit)
    if not fit.is_single_tree:
        return {PLANE_PANE.name: plane, MODEL_PANE.name: _draw_thumbnails(fit)}
    split_nodes = set(fit.tree.split_nodes.tolist())
    _, split_lines = compute_node_regions(fit.tree, split_nodes, {0: 0, 1: 1}, ((), ()))
    x, y, x1, y1 = np.reshape([bounds for _, bounds in split_lines], (-1, 4)).T
    x_axis, y_axis = PLANE_PLOT.x_axis, PLANE_PLOT.y_axis
    plane["splits"] = create_span(
        "rules", x_axis(x), y_axis(y), x_axis(x1), y_axis(y1), stroke=MUTED, width=1.5
    )
    diagram = TreeDiagram(MODEL_PANE, fit.dataset, fit.tree)
    plane["points"] = plane["points"].with_columns(
        first_leaf=diagram.leaf_indices, last_leaf=diagram.leaf_indices
    )
    model = diagram.draw_tree(split_nodes, dict.fromkeys(fit.tree.leaves.tolist(), ""), None)
    model |= draw_heading(captions.format_tree_heading(fit), 4, MODEL_PANE.width)
    return {PLANE_PANE.name: plane, MODEL_PANE.name: model}


def _draw_tools(pen: str) -> Marks:
    """The tools need Python, so they are hidden in exported pages."""
    left, top, right, bottom = np.array(list(TOOL_BOXES.values())).T
    is_selected = np.array(list(TOOL_BOXES)) == pen
    y = (top + bottom) / 2
    pen_indices = np.arange(len(POINT_CLASSES))
    label_x = np.where(np.arange(len(TOOL_BOXES)) < len(POINT_CLASSES), 68, 53)
    marks = {
        "pen": draw_heading(captions.TOOLS_HEADING, 2, 104)["heading"],
        # Seeking to the only step does nothing, but it gives the buttons a pointer cursor.
        "tools": create_span("cards", left, top, right, bottom, seek=0).with_columns(
            fill=np.where(is_selected, BACKGROUND, PANEL_COLOR),
            stroke=np.where(is_selected, ACCENT, GRID_COLOR),
            width=np.where(is_selected, 3, 1),
        ),
        "pen markers": create_mark("pins", 36, y[pen_indices], size=18, **get_class_style(pen_indices)),
        "tool names": create_text(
            label_x, y, list(TOOL_BOXES), size=20, fill=FOREGROUND, bold=is_selected.astype(int)
        ),
    }
    return {name: mark.with_columns(when="served") for name, mark in marks.items()}


def _draw_points(fit: PointsFit) -> Marks:
    dataset = fit.dataset
    grid = PredictionGrid(PLANE_PLOT, [0, 1], fit.model.trees, 2)
    x = PLANE_PLOT.x_axis(dataset.X[:, 0])
    y = PLANE_PLOT.y_axis(dataset.X[:, 1])
    size = float(np.interp(len(dataset), [30, 300], [15, 9]))
    rings = create_mark("pins", x[fit.is_misclassified], y[fit.is_misclassified], size=size + 13)
    return draw_axes_with_legend(PLANE_PLOT, dataset, format_count(len(dataset), "point")) | {
        "surface": grid.draw_surface(*_compute_colors(fit, fit.model, grid.X)),
        "points": create_mark(
            "dots", x, y, size=size, row=np.arange(len(dataset)), **get_class_style(dataset.y)
        ),
        "errors": rings.with_columns(fill=TRANSPARENT, stroke=FOREGROUND, width=1.5),
    }


def _compute_colors(fit: PointsFit, model: Ensemble, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's color and opacity. An ensemble fades where it is unsure, and a tree does not."""
    colors, confidence = compute_prediction_colors(fit.dataset, fit.predict_probabilities(model, X))
    return colors, np.where(fit.is_single_tree, 0.2, 0.05 + 0.27 * confidence)


def _draw_thumbnails(fit: PointsFit) -> Marks:
    """A pane has one surface, so the thumbnails are tiles in it, each followed by a blank row and column."""
    models = fit.select_partial_models(len(THUMBNAIL_LEFTS) * len(THUMBNAIL_TOPS))
    size = THUMBNAIL_RESOLUTION
    centers = (np.arange(size) + 0.5) * MAX_COORDINATE / size
    X = np.column_stack([coordinates.ravel() for coordinates in np.meshgrid(centers, centers[::-1])])
    colors, alphas = np.zeros((2, len(THUMBNAIL_TOPS), size + 1, len(THUMBNAIL_LEFTS), size + 1))
    marks = draw_heading(captions.format_thumbnails_heading(fit, len(models)), 4, MODEL_PANE.width)
    for index, (number, model) in enumerate(models.items()):
        row, column = divmod(index, len(THUMBNAIL_LEFTS))
        tile_colors, tile_alphas = _compute_colors(fit, model, X)
        colors[row, :-1, column, :-1] = tile_colors.reshape(size, size)
        alphas[row, :-1, column, :-1] = tile_alphas.reshape(size, size)
        x = THUMBNAIL_LEFTS[column] + THUMBNAIL_WIDTH / 2
        y = THUMBNAIL_TOPS[row] + THUMBNAIL_HEIGHT + 14
        marks[f"name {index}"] = create_text(x, y, captions.format_thumbnail_label(fit, number))
    surface = {
        "x_edges": _compute_tile_edges(THUMBNAIL_LEFTS, THUMBNAIL_WIDTH),
        "y_edges": _compute_tile_edges(THUMBNAIL_TOPS, THUMBNAIL_HEIGHT),
        "fill": colors.ravel(),
        "fill_alpha": 1.7 * alphas.ravel(),
    }
    return marks | {"thumbnails": Mark("surface", surface)}


def _compute_tile_edges(starts: tuple[int, ...], length: int) -> np.ndarray:
    edges = np.add.outer(starts, np.linspace(0, length, THUMBNAIL_RESOLUTION + 1))
    return np.append(edges.round(), starts[-1] + length + 1)
