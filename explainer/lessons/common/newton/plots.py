"""A scatter plot of gradients, a tree colored by leaf weight, and train and test scores of whole models."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from explainer.analysis.evaluation import TreeEvaluation
from explainer.animation.marks import Mark, Marks, create_mark, create_span, create_text
from explainer.animation.timeline import DragHandle, Pane, Scrub, StepName
from explainer.datasets import Dataset
from explainer.datasets.train_test_split import Holdout
from explainer.formatting.scores import ScoreFormat
from explainer.lessons.common.newton import captions
from explainer.lessons.common.newton.compute import NewtonRound, NewtonScan
from explainer.lessons.common.newton.evaluation import ModelEvaluation
from explainer.plotting.axes import Axis, Box, Plot, draw_heading
from explainer.plotting.legend import draw_legend
from explainer.plotting.scatter import compute_dot_size
from explainer.plotting.text_metrics import measure_text_width, truncate_text
from explainer.plotting.theme import ACCENT, BLUE, FOREGROUND, GRID_COLOR, MUTED, ORANGE
from explainer.plotting.tree_thumbnail import TreeThumbnail
from explainer.trees import Tree

TRAIN_STYLE = frozendict(fill=MUTED, shape=3)
TEST_STYLE = frozendict(fill=FOREGROUND, shape=2)
MAX_CLASS_LABEL_WIDTH = 110


def select_colors(data: Dataset, is_positive: np.ndarray) -> np.ndarray:
    """Return the color of the second class where `is_positive`, and of all other classes elsewhere."""
    negative_color = MUTED if data.task.is_multiclass else BLUE  # BLUE would denote only the first class
    return np.where(is_positive, ORANGE, negative_color)


def compute_row_style(data: Dataset, row_indices: np.ndarray) -> dict[str, Any]:
    if data.task.is_regression:
        return {"fill": MUTED}
    is_positive = data.y[row_indices] == 1
    return {"fill": select_colors(data, is_positive), "shape": is_positive.astype(int)}


def draw_zero_line(plot: Plot) -> Mark:
    y = float(plot.y_axis(0))
    return create_span("rules", plot.box.left, y, plot.box.right, y, stroke=GRID_COLOR, width=1)


def draw_threshold(box: Box, candidate_x: np.ndarray, best_index: int) -> Marks:
    """Draw a vertical line at the best candidate, or at the dragged one during a drag."""
    lines = create_span("rules", candidate_x, box.top, candidate_x, box.bottom, stroke=ACCENT, width=3)
    best_x = candidate_x[best_index]
    return {
        "threshold": lines.with_columns(x=best_x, x1=best_x, when="still"),
        "dragged threshold": lines.with_columns(when="dragged"),
    }


def create_scrub(scan: NewtonScan, candidate_x: np.ndarray, panes: Sequence[Pane]) -> Scrub:
    handles = tuple(DragHandle(pane.name, "x", candidate_x) for pane in panes)
    return Scrub(handles, captions.build_scrub_formula(scan), scan.best_index)


class GradientScatter:
    """The plotted rows. They are always the mark "rows", so they tween when the axes change."""

    def __init__(self, box: Box, round_: NewtonRound) -> None:
        self.box = box
        self.data = round_.data
        self.gradients = round_.gradients
        self.gradient_axis = Axis.from_values(
            np.append(self.gradients, 0), box.y_range, captions.GRADIENT_AXIS_TITLE
        )

    def draw_by_feature(self, feature: int, heading: str = captions.GRADIENTS_HEADING) -> Marks:
        x_axis = Axis.from_feature(self.data, feature, self.box.x_range)
        x = x_axis.scale_with_jitter(self.data.X[self.data.plotted_indices, feature])
        return self.draw_rows(Plot(self.box, x_axis, self.gradient_axis), heading, x, self.gradients)

    def draw_rows(self, plot: Plot, heading: str, x: np.ndarray, values: np.ndarray) -> Marks:
        """`x` has a pixel per plotted row, and `values` has shape (n_samples,)."""
        data = self.data
        dots = create_mark(
            "dots",
            x,
            plot.y_axis(values[data.plotted_indices]),
            size=compute_dot_size(data),
            row=np.arange(len(x)),
            duration_ms=700,
            **compute_row_style(data, data.plotted_indices),
        )
        marks = plot.draw_axes(heading) | {"zero": draw_zero_line(plot), "rows": dots}
        if data.task.is_regression:
            return marks
        labels = [truncate_text(name, MAX_CLASS_LABEL_WIDTH) for name in data.class_names[:2]]
        if data.task.is_multiclass:
            labels[0] = captions.OTHER_CLASSES_LABEL
        style = {"fill": select_colors(data, np.array([False, True])), "shape": np.arange(2)}
        legend, legend_left = draw_legend(labels, style, self.box.right, 300)
        return marks | legend | draw_heading(heading, self.box.left, legend_left)


class DrawnTree(NamedTuple):
    """The marks of a thumbnail, and arrays with one element per row of its mark "nodes"."""

    marks: Marks
    nodes: np.ndarray
    is_leaf: np.ndarray
    center_x: np.ndarray
    center_y: np.ndarray
    bottom: np.ndarray


class NewtonThumbnail(TreeThumbnail):
    """A thumbnail whose leaves are colored by the sign of their weight."""

    def __init__(self, box: Box, data: Dataset) -> None:
        super().__init__(box)
        self.data = data

    def draw_subtree(
        self,
        tree: Tree,
        split_nodes: Collection[int],
        highlighted_nodes: Sequence[int] = (),
        node_offset: int = 0,
    ) -> DrawnTree:
        regression_data = replace(self.data, class_names=())  # a leaf holds one number for any task
        evaluation = TreeEvaluation(Holdout(regression_data, regression_data), tree, frozenset(split_nodes))
        marks = self.draw_tree(evaluation, highlighted_nodes, node_offset)
        columns = marks["nodes"].columns
        nodes = columns["first_leaf"] - node_offset
        is_leaf = ~np.isin(nodes, list(split_nodes))
        leaf_colors = select_colors(self.data, tree.value[nodes, 0] > 0)
        fill = np.where(is_leaf, leaf_colors, columns["fill"])
        marks["nodes"] = marks["nodes"].with_columns(fill=fill, saturation=1)
        center_x = (columns["x"] + columns["x1"]) / 2
        center_y = (columns["y"] + columns["y1"]) / 2
        return DrawnTree(marks, nodes, is_leaf, center_x, center_y, columns["y1"])

    def draw_sign_legend(self, y: float) -> Marks:
        class_name = None
        if self.data.task.is_classification:
            class_name = truncate_text(self.data.class_names[1], MAX_CLASS_LABEL_WIDTH)
        style = {"fill": select_colors(self.data, np.array([False, True]))}
        legend, _ = draw_legend(captions.list_weight_sign_labels(class_name), style, self.box.right, 280, y)
        return legend


def draw_generalization_gaps(
    box: Box,
    heading: str,
    score_format: ScoreFormat,
    models: Mapping[str, ModelEvaluation],
    visible_count: int,
    seek_steps: Sequence[StepName] = (),
) -> Marks:
    """Draw a line from train score to test score for the first `visible_count` models. All set the scale."""
    all_scores = np.array([(model.train_score, model.test_score) for model in models.values()])
    labels_right = max(box.left + 50, max(map(measure_text_width, models)) + 8)
    score_width = max(measure_text_width(score_format(score)) for score in all_scores.ravel()) + 14
    x_range = (labels_right + score_width + 8, box.right - score_width)
    x_axis = Axis.from_values(all_scores, x_range, padding=0)

    ids = np.arange(visible_count)
    y = box.top + 10 + min(30, box.height / len(models)) * ids
    scores = all_scores[:visible_count]
    train_x, test_x = x_axis(scores).T
    lower, higher = np.sort(scores).T
    line_colors = np.where(ids == visible_count - 1, ACCENT, GRID_COLOR)
    labels = list(models)[:visible_count]
    marks = {
        "models": create_text(labels_right, y, labels, align="right", fill=FOREGROUND, id=ids),
        "gaps": create_span("rules", train_x, y, test_x, y, stroke=line_colors, width=4, id=ids),
        "train": create_mark("pins", train_x, y, size=11, id=ids, **TRAIN_STYLE),
        "test": create_mark("pins", test_x, y, size=11, id=ids, **TEST_STYLE),
        "lower": create_text(x_axis(lower) - 12, y, list(map(score_format, lower)), align="right"),
        "higher": create_text(x_axis(higher) + 12, y, list(map(score_format, higher)), align="left"),
    }
    if seek_steps:
        targets = list(seek_steps[:visible_count])
        marks["seek"] = create_span("regions", 0, y - 10, box.right, y + 10, seek=targets)
    style = {column: np.array([TRAIN_STYLE[column], TEST_STYLE[column]]) for column in TRAIN_STYLE}
    legend, legend_left = draw_legend(list(captions.SCORE_LABELS), style, box.right, 200)
    return marks | legend | draw_heading(heading, box.left, legend_left)
