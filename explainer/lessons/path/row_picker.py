"""A scatter plot of the dataset in which a click selects the row to follow."""

import numpy as np

from explainer.animation.marks import Mark, Marks, create_mark, create_span, create_text
from explainer.animation.timeline import Pane
from explainer.datasets.dataset import MAX_PLOTTED_ROWS
from explainer.lessons.path import row_captions
from explainer.lessons.path.decision_path import QuerySample
from explainer.plotting.axes import Box, draw_heading
from explainer.plotting.legend import LEGEND_LINE_HEIGHT, draw_target_legend
from explainer.plotting.scatter import FeatureScatter, compute_dot_size, compute_row_style
from explainer.plotting.text_metrics import measure_text_width
from explainer.plotting.theme import ACCENT, BACKGROUND, HEADING_FONT_SIZE, MUTED

# In a narrower pane, or with more classes, the legend goes under the heading instead of beside it.
MAX_NARROW_WIDTH = 500
MAX_INLINE_CLASSES = 3


def draw_row_picker(
    pane: Pane,
    sample: QuerySample,
    feature_indices: tuple[int, int | None],
    max_other_count: int = MAX_PLOTTED_ROWS - 1,
) -> Marks:
    """Plot the query sample, without revealing its target, among at most `max_other_count` other rows."""
    data = sample.dataset
    box = Box.from_pane(pane)
    is_wide = pane.width > MAX_NARROW_WIDTH
    has_legend = data.task.is_classification or feature_indices[1] is not None
    has_legend_row = has_legend and (not is_wide or data.task.class_count > MAX_INLINE_CLASSES)
    legend_row: Marks = {}
    if has_legend_row:
        legend_row, _ = draw_target_legend(data, box.right, box.right - 4, 42)
        box = box._replace(top=legend_row["key"].columns["y"].max() + LEGEND_LINE_HEIGHT)

    other_indices = _sample_other_rows(sample, max_other_count)
    # The query sample is the last plotted row.
    plotted_data = data.select_rows(np.append(other_indices, sample.row_index))
    plotted_X = np.vstack([data.X[other_indices], sample.X])
    scatter = FeatureScatter(plotted_data.with_features(plotted_X, data.features), box, *feature_indices)
    style = {"fill": MUTED} if scatter.is_curve else compute_row_style(data, data.y[other_indices])
    dot_size = compute_dot_size(plotted_data) if is_wide else 6.5
    heading = row_captions.format_picker_heading(sample, len(other_indices), is_wide)

    marks = scatter.plot.draw_axes("") | draw_heading(heading, 4, pane.width) | legend_row
    marks["rows"] = create_mark(
        "dots", scatter.x[:-1], scatter.y[:-1], size=dot_size, row=other_indices, **style
    )
    marks["query row"] = _draw_query_marker(scatter, box, 22 if is_wide else 16)
    if not is_wide:
        marks["hint"] = _draw_hint(pane.width - 4, row_captions.SHORT_PICKER_HINT, "right")
        return marks
    hint_left = 16 + measure_text_width(heading, HEADING_FONT_SIZE, True)
    marks["hint"] = _draw_hint(hint_left, row_captions.PICKER_HINT, "left")
    if not scatter.is_curve and not has_legend_row:
        available_width = box.right - hint_left - measure_text_width(row_captions.PICKER_HINT) - 16
        marks |= draw_target_legend(data, box.right, min(310, available_width))[0]
    return marks


def _sample_other_rows(sample: QuerySample, max_count: int) -> np.ndarray:
    indices = np.delete(np.arange(len(sample.dataset)), sample.row_index)
    return np.sort(np.random.default_rng(0).permutation(indices)[:max_count])


def _draw_query_marker(scatter: FeatureScatter, box: Box, size: float) -> Mark:
    x = scatter.x[-1]
    if scatter.y_feature is None:
        return create_span("rules", x, box.top, x, box.bottom, stroke=ACCENT, width=3)
    return create_mark("pins", x, scatter.y[-1], size=size, fill=ACCENT, stroke=BACKGROUND, width=3)


def _draw_hint(x: float, text: str, align: str) -> Mark:
    return create_text(x, 14, text, align=align, fill=ACCENT, when="served")
