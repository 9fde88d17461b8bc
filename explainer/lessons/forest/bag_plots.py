"""A matrix of the first training rows by the first trees, which shows the rows that are out of bag."""

import numpy as np

from explainer.animation.marks import Marks, create_mark, create_text
from explainer.animation.timeline import Pane
from explainer.lessons.forest import plot_captions
from explainer.lessons.forest.compute import ForestEvaluation
from explainer.plotting.axes import draw_heading
from explainer.plotting.legend import draw_legend
from explainer.plotting.theme import ACCENT, FOREGROUND, GRID_COLOR
from explainer.text import format_count

MAX_SHOWN_ROW_COUNT = 14
MAX_SHOWN_TREE_COUNT = 12
_HEADER_Y = 72
_COLUMN_DELAY_MS = 60

# Indexed by 0 for in bag, and 1 for out of bag.
_FILLS = np.array([GRID_COLOR, ACCENT])
_SHAPES = np.array([0, 1])
_SIZES = np.array([9, 14])


def draw_bag_membership(pane: Pane, forest: ForestEvaluation, tree_count: int) -> Marks:
    """Each row's total counts all of the first `tree_count` trees, whether or not they are shown."""
    right = pane.width - 12
    row_indices = np.arange(min(MAX_SHOWN_ROW_COUNT, len(forest.holdout.train)))
    tree_indices = np.arange(min(MAX_SHOWN_TREE_COUNT, tree_count))
    x = 84 + 372 * (tree_indices + 0.5) / len(tree_indices)
    y = 100.0 + 30 * row_indices

    is_out_of_bag = [~np.isin(row_indices, forest.get_bag(index)) for index in tree_indices.tolist()]
    states = np.ravel(is_out_of_bag).astype(int)
    cell_ids = np.arange(len(states))
    cell_trees, cell_rows = np.divmod(cell_ids, len(row_indices))
    dots = create_mark("dots", x[cell_trees], y[cell_rows], id=cell_ids, delay=_COLUMN_DELAY_MS * cell_trees)
    dots = dots.with_columns(fill=_FILLS[states], shape=_SHAPES[states], size=_SIZES[states])

    heading = plot_captions.format_bag_membership_heading(len(row_indices), len(tree_indices), tree_count)
    legend_labels = [plot_captions.IN_BAG_LABEL, plot_captions.OUT_OF_BAG_LABEL]
    legend, _ = draw_legend(legend_labels, {"fill": _FILLS, "shape": _SHAPES}, right, 330, 42)
    tree_labels = [plot_captions.TREE_LABEL, *map(str, tree_indices + 1)]
    row_labels = [plot_captions.format_row_label(index) for index in row_indices.tolist()]
    tree_counts = forest.out_of_bag[tree_count].tree_counts[row_indices].tolist()
    totals = [plot_captions.TREE_COUNT_LABEL, *(format_count(count, "tree") for count in tree_counts)]
    return {
        **draw_heading(heading, 8, right),
        **legend,
        "membership": dots.with_start(size=0),
        "tree numbers": create_text(np.append(48, x), _HEADER_Y, tree_labels),
        "row names": create_text(72, y, row_labels, align="right", fill=FOREGROUND),
        "totals": create_text(right - 8, np.append(_HEADER_Y, y), totals, align="right", fill=FOREGROUND),
    }
