"""An ensemble's prediction for one row, tree by tree: a forest's votes and a boosted model's running sum."""

from collections.abc import Sequence

import numpy as np

from explainer.animation.marks import Marks, create_mark, create_span, create_text
from explainer.animation.timeline import Pane, StepName
from explainer.lessons.path import boosting_captions
from explainer.lessons.path.boosting_captions import BoostingPathCaptions
from explainer.lessons.path.captions import DECISION_BOUNDARY_LABEL, TREE_AXIS_TITLE, format_output_axis_title
from explainer.lessons.path.compute import BoostingTrace, ForestTrace, TreeBatch
from explainer.lessons.path.forest_captions import ForestPathCaptions
from explainer.lessons.path.prediction_format import PredictionFormat
from explainer.plotting.axes import Axis, Box, Plot, draw_dashed_line
from explainer.plotting.legend import draw_axes_with_legend
from explainer.plotting.text_metrics import truncate_text
from explainer.plotting.theme import ACCENT, FOREGROUND, GRID_COLOR, MUTED, get_class_style

MAX_BAR_COUNT = 100
BAR_HALF_WIDTH = 0.38  # in trees
LABEL_MARGIN = 128  # in pixels, on the right of the plot
BATCH_DELAY_MS = 500  # between the first and the last tree of a batch


def create_output_axis(
    prediction_format: PredictionFormat, values: np.ndarray, pixel_range: tuple[float, float]
) -> Axis:
    """Return a probability axis, or one that covers `values` and the central 80% of the target."""
    title = format_output_axis_title(prediction_format)
    if prediction_format.is_classification:
        return Axis(-0.03, 1.03, *pixel_range, title)
    target_range = np.quantile(prediction_format.data.y, [0.1, 0.9])
    return Axis.from_values(np.append(values, target_range), pixel_range, title)


def draw_votes(
    pane: Pane, trace: ForestTrace, captions: ForestPathCaptions, batch: TreeBatch, phase: str
) -> Marks:
    """Draw the votes up to `batch` as stems from their mean. Later votes are faint.

    A click on a tree seeks to the step of `phase` that adds it.
    """
    prediction_format = captions.prediction_format
    data = prediction_format.data
    votes = trace.votes[:, prediction_format.class_index]
    box = _create_box(pane)
    y_axis = create_output_axis(prediction_format, votes, box.y_range)
    plot = Plot(box, _create_tree_axis(box, 1, len(votes)), y_axis)
    dot_size = float(np.interp(len(votes), [30, 100, 500], [16, 8, 5]))
    mean = float(votes[: batch.end].mean())

    pending = np.arange(batch.end, len(votes))
    marks = {
        "pending": create_mark(
            "dots",
            plot.x_axis(pending + 1),
            y_axis(votes[pending]),
            size=0.6 * dot_size,
            fill=GRID_COLOR,
            id=pending,
        )
    }
    if data.task.is_binary:
        marks |= _draw_decision_boundary(plot, 0.5, mean)
    if data.task.is_classification:
        marks |= draw_axes_with_legend(plot, data, captions.heading)
        style = get_class_style(trace.votes[: batch.end].argmax(axis=1))
    else:
        marks |= plot.draw_axes(captions.heading)
        style = {"fill": MUTED}
    marks |= _draw_seek_regions(plot, [0, *(batch.end for batch in trace.batches)], phase)
    marks |= _draw_level(plot, mean, captions.format_mean_label(mean))

    indices = np.arange(batch.end)
    x = plot.x_axis(indices + 1)
    y = y_axis(votes[indices])
    mean_y = y_axis(mean)
    delay = _compute_delays(indices, batch)
    marks["stems"] = create_span(
        "rules", x, mean_y, x, y, stroke=GRID_COLOR, width=2, id=indices, delay=delay
    )
    marks["votes"] = create_mark("pins", x, y, size=dot_size, id=indices, delay=delay, **style).with_start(
        y=mean_y
    )
    return marks


def draw_waterfall(
    pane: Pane, trace: BoostingTrace, captions: BoostingPathCaptions, batch: TreeBatch, phase: str
) -> Marks:
    """Draw the running sum up to `batch`, which may be empty, as a waterfall chart. Later bars are faint.

    A click on a tree seeks to the step of `phase` that adds it.
    """
    sums = trace.sums
    tree_count = len(sums) - 1
    box = _create_box(pane)
    y_values = np.append(sums, 0) if trace.link == "logistic" else sums
    y_axis = Axis.from_values(y_values, box.y_range, captions.axis_title, padding=0.1)
    plot = Plot(box, _create_tree_axis(box, 0, tree_count), y_axis)
    # Beyond MAX_BAR_COUNT, one bar sums several trees. It never spans two batches.
    batch_ends = [batch.end for batch in trace.batches]
    even_edges = np.linspace(0, tree_count, MAX_BAR_COUNT + 1).round()
    bar_edges = np.union1d(even_edges, batch_ends).astype(int)
    is_grouped = len(bar_edges) <= tree_count

    current_sum = sums[batch.end]
    marks = plot.draw_axes(boosting_captions.GROUPED_HEADING if is_grouped else boosting_captions.HEADING)
    marks |= _draw_seek_regions(plot, [-1, 0, *batch_ends], phase)
    marks |= _draw_level(
        plot, current_sum, boosting_captions.format_sum_label(current_sum, captions.prediction_format)
    )
    marks["start"] = create_mark("pins", plot.x_axis(0), y_axis(sums[0]), fill=FOREGROUND, size=14)
    if trace.link == "logistic":
        marks |= _draw_decision_boundary(plot, 0, current_sum)
    marks |= _draw_pending_bars(plot, sums, bar_edges[bar_edges >= batch.end])
    if batch.end:
        marks |= _draw_added_bars(plot, sums, bar_edges[bar_edges <= batch.end], batch)
    return marks


def _compute_bar_corners(plot: Plot, sums: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the left x, start y, right x and end y of each bar. Bar `i` sums trees edges[i]:edges[i + 1]."""
    starts = edges[:-1]
    ends = edges[1:]
    left = plot.x_axis(starts + 1 - BAR_HALF_WIDTH)
    right = plot.x_axis(ends + BAR_HALF_WIDTH)
    return left, plot.y_axis(sums[starts]), right, plot.y_axis(sums[ends])


def _draw_pending_bars(plot: Plot, sums: np.ndarray, edges: np.ndarray) -> Marks:
    left, start_y, right, end_y = _compute_bar_corners(plot, sums, edges)
    return {
        "pending": create_span("cards", left, start_y, right, end_y, fill=GRID_COLOR, alpha=0.6, id=edges[1:])
    }


def _draw_added_bars(plot: Plot, sums: np.ndarray, edges: np.ndarray, batch: TreeBatch) -> Marks:
    left, start_y, right, end_y = _compute_bar_corners(plot, sums, edges)
    ends = edges[1:]
    connectors = create_span(
        "rules", plot.x_axis(edges[:-1]), start_y, plot.x_axis(ends), start_y, stroke=MUTED, width=1, id=ends
    )
    # Each bar is at least 2 pixels wide and 1 high.
    bars = create_span(
        "bars",
        left,
        np.minimum(start_y, end_y) - 0.5,
        np.maximum(right, left + 2),
        np.maximum(start_y, end_y) + 0.5,
        fill=np.where(ends > batch.start, ACCENT, MUTED),
        id=ends,
        delay=_compute_delays(ends - 1, batch),
    )
    return {"connectors": connectors, "corrections": bars.with_start(y=start_y, y1=start_y)}


def _compute_delays(tree_indices: np.ndarray, batch: TreeBatch) -> np.ndarray:
    return BATCH_DELAY_MS * np.maximum(0, tree_indices - batch.start) / max(1, batch.size)


def _create_box(pane: Pane) -> Box:
    return Box.from_pane(pane)._replace(right=pane.width - LABEL_MARGIN)


def _create_tree_axis(box: Box, first_number: int, last_number: int) -> Axis:
    return Axis(first_number - 0.6, last_number + 0.6, *box.x_range, TREE_AXIS_TITLE, is_integer=True)


def _draw_seek_regions(plot: Plot, edges: Sequence[int], phase: str) -> Marks:
    """Region `i` covers the tree numbers in (edges[i], edges[i + 1]], and seeks to step `i` of `phase`."""
    x = plot.x_axis(np.add(edges, 0.5))
    targets = [StepName(phase, occurrence=index) for index in range(len(edges) - 1)]
    return {"seek": create_span("regions", x[:-1], plot.box.top, x[1:], plot.box.bottom, seek=targets)}


def _draw_level(plot: Plot, value: float, label: str) -> Marks:
    """Draw a horizontal line at `value`, with `label` in the right margin."""
    box = plot.box
    y = plot.y_axis(value)
    label = truncate_text(label, LABEL_MARGIN - 12, 16, True)
    return {
        "level": create_span("rules", box.left, y, box.right + 6, y, stroke=ACCENT, width=2.5),
        "level name": create_text(box.right + 10, y, label, align="left", fill=ACCENT, bold=1),
    }


def _draw_decision_boundary(plot: Plot, value: float, level: float) -> Marks:
    """Draw a dashed line at `value`. Its label is omitted if it would overlap the label of `level`."""
    box = plot.box
    y = plot.y_axis(value)
    marks = {"boundary": draw_dashed_line(box.left, y, box.right, y)}
    if abs(y - plot.y_axis(level)) > 18:
        marks["boundary name"] = create_text(box.right + 10, y, DECISION_BOUNDARY_LABEL, align="left")
    return marks
