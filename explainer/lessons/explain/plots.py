"""An overview of an imported model: some of its trees, its hyperparameters, and its splits by feature."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from explainer.adapters.model_with_data import ModelWithData
from explainer.animation.marks import Marks, create_text
from explainer.animation.timeline import Pane
from explainer.lessons.explain import captions
from explainer.lessons.explain.compute import count_splits_by_feature, prepare_thumbnail_tree
from explainer.lessons.path.compute import select_plot_features
from explainer.lessons.path.decision_path import QuerySample
from explainer.lessons.path.plots import draw_notes, draw_row_values, get_line_capacity
from explainer.lessons.path.row_captions import format_row_values
from explainer.lessons.path.row_picker import draw_row_picker
from explainer.plotting.axes import Box, draw_heading, translate_marks
from explainer.plotting.bar_chart import draw_gain_fractions
from explainer.plotting.folded_tree import FoldedTree
from explainer.plotting.theme import FOREGROUND, MUTED

MAX_THUMBNAIL_COUNT = 6
MIN_THUMBNAIL_LEVELS = 3  # a thumbnail divides its height among at least this many levels
# In pixels.
MIN_THUMBNAIL_WIDTH = 190
MAX_LEVEL_HEIGHT = 140
MIN_TWO_LIST_WIDTH = 570
SUMMARY_HEIGHT = 140  # of the lists, and of the bar chart


def draw_rows(pane: Pane, fitted: ModelWithData, sample: QuerySample) -> Marks:
    """Draw the row picker, or the row's values if the dataset has no other row."""
    if len(fitted.data) == 1:
        return draw_row_values(pane, sample, format_row_values(sample, []))
    return draw_row_picker(pane, sample, select_plot_features(fitted.data, fitted.model))


def draw_dataset_facts(panes: Sequence[Pane], fitted: ModelWithData, row_number: int) -> dict[str, Marks]:
    facts = captions.list_dataset_facts(fitted, row_number)
    return {pane.name: draw_notes(pane, captions.DATASET_HEADING, facts) for pane in panes}


def draw_thumbnails(
    pane: Pane, fitted: ModelWithData, numbers: Sequence[int], output_index: int, row_index: int
) -> Marks:
    """Draw the trees of the first few rounds in `numbers`, with the row's path through each."""
    numbers = numbers[:MAX_THUMBNAIL_COUNT]
    rounds = fitted.model.rounds
    trees = [prepare_thumbnail_tree(fitted, rounds[number - 1][output_index]) for number in numbers]
    boxes = _compute_thumbnail_boxes(pane, len(trees), max(tree.depth.max() for tree in trees))
    marks: Marks = {}
    has_stacked_bars = False
    for index, (tree, box) in enumerate(zip(trees, boxes, strict=True)):
        thumbnail = FoldedTree(box, fitted.data, trees, fitted.imported_model.kind != "boosting")
        leaf = int(tree.apply(fitted.data.X[[row_index]])[0])
        tree_marks = thumbnail.draw_tree(tree, thumbnail.needs_folding(trees), highlighted_leaf=leaf)
        has_stacked_bars |= "stacks" in tree_marks
        # Links are removed, because a node index is ambiguous among several trees.
        for name, mark in tree_marks.items():
            marks[f"{name} {index}"] = mark.with_columns(first_leaf=-1, last_leaf=-1)
    labels = [
        captions.format_thumbnail_label(fitted, number, len(tree.leaves))
        for number, tree in zip(numbers, trees, strict=True)
    ]
    label_x = np.array([box.center_x for box in boxes])
    label_y = np.array([box.top - 20 for box in boxes])
    legend = captions.format_thumbnails_legend(row_index + 1, has_stacked_bars)
    marks |= draw_heading(captions.format_thumbnails_heading(fitted, len(trees)), 4, 220)
    marks["tree names"] = create_text(label_x, label_y, labels, fill=FOREGROUND)
    marks["tree key"] = create_text(pane.width - 12, 14, legend, align="right")
    return marks


def draw_model_summary(panes: Sequence[Pane], fitted: ModelWithData) -> dict[str, Marks]:
    """Draw the lists in the first pane. The bar chart goes in the second, or under the lists if it fits."""
    pane = panes[0]
    if len(panes) > 1:
        return {pane.name: _draw_lists(pane, fitted), panes[1].name: _draw_split_counts(panes[1], fitted)}
    if pane.height < 2 * SUMMARY_HEIGHT:
        return {pane.name: _draw_lists(pane, fitted)}
    upper_pane = pane._replace(height=SUMMARY_HEIGHT)
    bar_chart = translate_marks(_draw_split_counts(upper_pane, fitted), "split counts", dy=SUMMARY_HEIGHT)
    return {pane.name: _draw_lists(upper_pane, fitted) | bar_chart}


def _compute_thumbnail_boxes(pane: Pane, tree_count: int, max_depth: int) -> list[Box]:
    row_count = ceil(tree_count / (pane.width // MIN_THUMBNAIL_WIDTH))
    column_count = ceil(tree_count / row_count)
    cell_width = pane.width / column_count
    cell_height = (pane.height - 28) / row_count
    # A shallow tree gets a box taller than its cell, so that its own levels fill the cell.
    stretched_height = (cell_height - 52) * MIN_THUMBNAIL_LEVELS / np.clip(max_depth, 1, MIN_THUMBNAIL_LEVELS)
    height = min(stretched_height, MAX_LEVEL_HEIGHT * max(MIN_THUMBNAIL_LEVELS, max_depth))
    boxes = []
    for index in range(tree_count):
        row, column = divmod(index, column_count)
        left = cell_width * column
        top = 64 + cell_height * row
        boxes.append(Box(left + 10, top, left + cell_width - 10, top + height))
    return boxes


def _draw_lists(pane: Pane, fitted: ModelWithData) -> Marks:
    """List the hyperparameters. A wide pane also lists what the model does not store."""
    capacity = get_line_capacity(pane)
    hyperparameters = captions.list_hyperparameters(fitted)[:capacity]
    if pane.width < MIN_TWO_LIST_WIDTH:
        return draw_notes(pane, captions.HYPERPARAMETERS_HEADING, hyperparameters)
    half_pane = pane._replace(width=pane.width // 2)
    unstored = captions.list_unstored_statistics(fitted)[:capacity]
    left_list = draw_notes(half_pane, captions.HYPERPARAMETERS_HEADING, hyperparameters)
    right_list = draw_notes(half_pane, captions.UNSTORED_HEADING, unstored)
    return left_list | translate_marks(right_list, "unstored", dx=half_pane.width)


def _draw_split_counts(pane: Pane, fitted: ModelWithData) -> Marks:
    split_counts = count_splits_by_feature(fitted)
    total_count = int(split_counts.sum())
    if not total_count:
        return draw_notes(pane, captions.NO_SPLITS_HEADING, [captions.NO_SPLITS_NOTE])
    box = Box.from_pane(pane)._replace(top=26)
    feature_names = [feature.name for feature in fitted.data.features]
    marks = draw_gain_fractions(box, feature_names, split_counts / total_count)
    marks["bars"] = marks["bars"].with_columns(fill=MUTED)
    return marks | draw_heading(captions.format_split_counts_heading(total_count), 4, box.right)
