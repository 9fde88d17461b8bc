"""A tree's regions over transformed rows, on axes that show the transform, and the trees' split counts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from explainer.animation.marks import Marks, create_mark, create_span, create_text
from explainer.animation.timeline import StepName
from explainer.datasets import Dataset
from explainer.lessons.common.tree_growth.plots import PartitionPlot
from explainer.lessons.invariance import captions
from explainer.lessons.invariance.compute import FittedTree, MonotoneTransform, TransformKind
from explainer.lessons.invariance.rotation_compute import SYNTHETIC_CLASS_NAMES, RotationExperiment
from explainer.plotting.axes import Axis, Box, Plot, draw_heading
from explainer.plotting.bar_chart import BarChart
from explainer.plotting.layout import TWO_COLUMNS
from explainer.plotting.legend import draw_legend
from explainer.plotting.scatter import FeatureScatter
from explainer.plotting.theme import ACCENT, FOREGROUND, GRID_COLOR, MUTED, get_class_style
from explainer.plotting.tree_diagram import TreeDiagram
from explainer.trees import Tree

ROWS_PANE, TREE_PANE = PANES = TWO_COLUMNS.create_panes("rows", "tree")
_DASH_COUNT = 36
_TREE_HEADING_RIGHT = 290
_BAR_LEFT = 190
_BAR_ROW_HEIGHT = 36


class SplitCountBar(NamedTuple):
    label: str
    split_count: int
    seek_step: StepName


class FixedAxesScatter(FeatureScatter):
    """A scatter plot of two features on the axes of `plot`, instead of axes fitted to the rows."""

    def __init__(self, dataset: Dataset, plot: Plot, x_feature: int = 0) -> None:
        y_feature = 1 - x_feature
        super().__init__(dataset, plot.box, x_feature, y_feature)
        x_axis = replace(plot.x_axis, title=dataset.features[x_feature].title)
        y_axis = replace(plot.y_axis, title=dataset.features[y_feature].title)
        self.plot = Plot(plot.box, x_axis, y_axis)
        self.x = x_axis(dataset.X[dataset.plotted_indices, x_feature])
        self.y = y_axis(dataset.X[dataset.plotted_indices, y_feature])

    def draw_axes_with_class_labels(self, heading: str, x: np.ndarray, y: np.ndarray) -> Marks:
        """The synthetic target has a legend of its last two classes, because the others are empty."""
        if self.data.class_names[-2:] != SYNTHETIC_CLASS_NAMES:
            return super().draw_axes_with_class_labels(heading, x, y)
        style = get_class_style(np.arange(self.data.task.class_count)[-2:])
        legend, legend_left = draw_legend(list(SYNTHETIC_CLASS_NAMES), style, self.box.right, 300)
        return self.plot.draw_axes(heading) | legend | draw_heading(heading, self.box.left, legend_left)


class TransformPlot:
    """The original rows and their monotone transforms, with the root's feature on the x axis."""

    def __init__(self, original: FittedTree) -> None:
        self.original = original
        x_feature = int(original.tree.feature[0])
        self.scatter = FeatureScatter(original.dataset, Box.from_pane(ROWS_PANE), x_feature, 1 - x_feature)

    def draw_original(self) -> Marks:
        return _draw_partition(self.scatter, self.original.tree, captions.ORIGINAL_ROWS_HEADING)

    def draw_transformed(self, transform: MonotoneTransform, tree: Tree, heading: str) -> Marks:
        plot = Plot(self.scatter.box, self._create_x_axis(transform), self.scatter.plot.y_axis)
        scatter = FixedAxesScatter(transform.refitted.dataset, plot, transform.feature_index)
        marks = _draw_partition(scatter, tree, heading)
        if transform.kind is TransformKind.OUTLIER:
            return marks | self._draw_outlier_marker(transform)
        return marks

    def _create_x_axis(self, transform: MonotoneTransform) -> Axis:
        """Cover the old and the new values, unless the new ones would take at most a quarter of the axis."""
        old_values = self.original.dataset.X[:, transform.feature_index]
        new_values = transform.refitted.dataset.X[:, transform.feature_index]
        if transform.kind is TransformKind.OUTLIER:
            x_axis = self.scatter.plot.x_axis
            return replace(x_axis, high=x_axis.high + 0.2 * float(np.ptp(old_values)))
        all_values = np.append(old_values, new_values)
        values = all_values if np.ptp(new_values) > np.ptp(all_values) / 4 else new_values
        return Axis.from_values(values, self.scatter.box.x_range)

    def _draw_outlier_marker(self, transform: MonotoneTransform) -> Marks:
        """The outlier is beyond the x axis, so its marker is on the right edge."""
        x = self.scatter.box.right
        y_value = self.original.dataset.X[transform.max_row_index, 1 - transform.feature_index]
        y = float(self.scatter.plot.y_axis(y_value))
        return {
            "outlier": create_mark(
                "pins", x, y, size=20, fill=ACCENT, fill_alpha=0, stroke=ACCENT, width=2.5
            ),
            "outlier label": create_text(
                x - 14, y, captions.OUTLIER_LABEL, align="right", fill=ACCENT, bold=1
            ),
        }


class RotationPlot:
    """All datasets of `experiment` share axes with an equal aspect ratio, which preserves angles."""

    def __init__(self, experiment: RotationExperiment) -> None:
        self.experiment = experiment
        box = Box.from_pane(ROWS_PANE)
        extents = [np.abs(fit.dataset.X).max(axis=0) for fit in experiment.synthetic_fits]
        max_x, max_y = np.max(extents, axis=0)
        scale = 1.06 * float(max(max_x / box.width, max_y / box.height))
        x_axis = Axis(-scale * box.width, scale * box.width, *box.x_range)
        y_axis = Axis(-scale * box.height, scale * box.height, *box.y_range)
        self.plot = Plot(box, x_axis, y_axis)

    def draw_partition(self, dataset: Dataset, tree: Tree, heading: str) -> Marks:
        scatter = FixedAxesScatter(dataset, self.plot)
        return _draw_partition(scatter, tree, heading) | self._draw_boundary(dataset)

    def draw_rows(self, dataset: Dataset, heading: str) -> Marks:
        scatter = FixedAxesScatter(dataset, self.plot)
        axes = scatter.draw_axes_with_class_labels(heading, np.empty(0), np.empty(0))
        return axes | {"rows": scatter.dots.with_columns(alpha=0.88)} | self._draw_boundary(dataset)

    def draw_real_target(self, heading: str) -> Marks:
        fit = self.experiment.real_target
        return _draw_partition(FixedAxesScatter(fit.dataset, self.plot), fit.tree, heading)

    def _draw_boundary(self, dataset: Dataset) -> Marks:
        points = self.experiment.compute_boundary(dataset, 2 * _DASH_COUNT)
        x = self.plot.x_axis(points[:, 0])
        y = self.plot.y_axis(points[:, 1])
        return {"boundary": create_span("rules", x[::2], y[::2], x[1::2], y[1::2], stroke=ACCENT, width=2.5)}


def draw_tree(fit: FittedTree, heading: str) -> Marks:
    split_nodes = set(fit.tree.split_nodes.tolist())
    leaf_labels = dict.fromkeys(fit.tree.leaves.tolist(), "")
    marks = TreeDiagram(TREE_PANE, fit.dataset, fit.tree).draw_tree(split_nodes, leaf_labels, None)
    return marks | draw_heading(heading, 4, _TREE_HEADING_RIGHT)


def draw_split_counts(bars_by_title: Mapping[str, Sequence[SplitCountBar]]) -> Marks:
    """Draw groups of bars on one scale, and highlight the bars that differ from their group's first."""
    marks = draw_heading(captions.SPLIT_COUNT_HEADING, 4, _TREE_HEADING_RIGHT)
    marks["note"] = create_text(TREE_PANE.width - 4, 14, captions.SPLIT_COUNT_NOTE, align="right")
    max_count = max(bar.split_count for bars in bars_by_title.values() for bar in bars)
    title_y = 54.0
    for index, (title, bars) in enumerate(bars_by_title.items()):
        counts = np.array([bar.split_count for bar in bars])
        fill = np.where(counts == counts[0], GRID_COLOR, ACCENT)
        top = title_y + _BAR_ROW_HEIGHT / 2
        box = Box(_BAR_LEFT, top, TREE_PANE.width - 60, top + _BAR_ROW_HEIGHT * len(bars))
        chart = BarChart(box, counts, max_count, bar_height=24)
        marks |= {
            f"group {index}": create_text(4, title_y, title, align="left", fill=FOREGROUND, size=18),
            f"names {index}": chart.draw_labels([bar.label for bar in bars], fill=MUTED),
            f"bars {index}": chart.draw_bars(fill),
            f"numbers {index}": chart.draw_value_labels([f"{count:,}" for count in counts], fill=FOREGROUND),
            f"seek {index}": chart.draw_seek_targets([bar.seek_step for bar in bars], TREE_PANE.width),
        }
        title_y = box.bottom + 34
    return marks


def _draw_partition(scatter: FeatureScatter, tree: Tree, heading: str) -> Marks:
    """The rows of `scatter` need not be those that `tree` was fitted to."""
    split_nodes = set(tree.split_nodes.tolist())
    return PartitionPlot(scatter, tree, tree.apply(scatter.data.X), split_nodes, 0).draw_regions(heading)
