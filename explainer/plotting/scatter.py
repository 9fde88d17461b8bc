"""A scatter plot of a dataset on two axes, and the regions and surfaces of models over it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from explainer.analysis.multi_output import offset_class_indices
from explainer.animation.marks import Mark, Marks, create_mark, create_span
from explainer.datasets import Dataset
from explainer.plotting.axes import (
    MIN_LABELED_BAND_HEIGHT,
    MISSING_BAND_SIZE,
    Axis,
    Box,
    Plot,
    compute_feature_margin,
)
from explainer.plotting.legend import MAX_DIRECT_LABELS, LabelPlacer, draw_axes_with_legend, draw_class_labels
from explainer.plotting.theme import MUTED, compute_diverging_colors, get_class_color, get_class_style
from explainer.plotting.tree_layout import NodeRegion, compute_node_regions
from explainer.trees import Tree

REGION_FILL_ALPHA = 0.18
MAX_REGION_COUNT = 1_000  # more regions are too small to click, and are drawn as one surface
_MIN_DIRECT_LABEL_PLOT_HEIGHT = 140
_MIN_NEAREST_CENTROID_ACCURACY = 0.7  # for classes to be labeled directly
_MAX_GRID_EDGES = 110  # per axis of a two-dimensional grid
_REGION_ID_STRIDE = 100_000

# Node indices with shape (n,), and their pixel corners (x, y, x1, y1) with shape (4, n).
type NodeBoxes = tuple[np.ndarray, np.ndarray]


def compute_row_style(data: Dataset, values: np.ndarray) -> dict[str, Any]:
    """Return mark columns for targets or predictions: class styles, or colors diverging from the mean."""
    if data.task.is_classification:
        return get_class_style(offset_class_indices(data, values))
    fill, saturation = compute_diverging_colors(values - data.y.mean(), 1.5 * data.y.std())
    return {"fill": fill, "saturation": saturation}


def make_hollow(dots: Mark, mask: Any) -> Mark:
    return dots.with_columns(
        stroke=dots.columns["fill"], width=np.where(mask, 2, 0), fill_alpha=np.where(mask, 0, 1)
    )


def compute_prediction_colors(data: Dataset, predictions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a color and an intensity in [0, 1] per row of the (n, prediction_width) `predictions`.

    For classification, the intensity is the difference between the two largest probabilities.
    """
    if data.task.is_regression:
        return compute_diverging_colors(predictions[:, 0] - data.y.mean(), 2 * data.y.std())
    second_largest, largest = np.partition(predictions, -2, axis=1)[:, -2:].T
    classes = offset_class_indices(data, predictions.argmax(axis=1))
    return get_class_color(classes), largest - second_largest


def compute_dot_size(data: Dataset) -> float:
    return float(np.interp(len(data.plotted_indices), [30, 150, 400, 1000], [12, 9, 7, 5.5]))


def compute_region_ids(nodes: np.ndarray) -> np.ndarray:
    """Return unique ids for the sorted `nodes`. A node's first region has the node's index, so it tweens."""
    occurrences = np.arange(len(nodes)) - np.searchsorted(nodes, nodes)
    return nodes + _REGION_ID_STRIDE * occurrences


def _widen_margin_for_bands(box: Box, data: Dataset, y_feature: int | None) -> Box:
    """Widen the left margin, up to a third of the pane, if the bands are too low to hold their labels."""
    if y_feature is None or not data.features[y_feature].is_category:
        return box
    if box.height - MISSING_BAND_SIZE >= MIN_LABELED_BAND_HEIGHT * len(data.features[y_feature].levels):
        return box
    margin = min(compute_feature_margin(data, y_feature), box.right / 3)
    return box._replace(left=max(box.left, margin))


def _route_as_missing(tree: Tree, features: Collection[int]) -> Tree:
    """Return a copy whose splits on `features` send every value to the child that missing values go to."""
    nodes = tree.nodes.copy()
    uses_feature = np.isin(tree.feature, list(features))
    nodes["threshold"][uses_feature] = np.where(tree.missing_left[uses_feature], np.inf, -np.inf)
    return replace(tree, nodes=nodes)


class FeatureScatter:
    """`x_feature` against `y_feature`, or against the target if that is None.

    The attributes `x` and `y` are the pixels of the plotted rows. Unless `hide_axes` is set, the attribute
    `box` may have a wider left margin than the argument. `category_ranks` maps a feature to the sort keys
    of its categories. Classes on the y axis get a band each, which `label_class_bands` labels.
    """

    def __init__(
        self,
        data: Dataset,
        box: Box,
        x_feature: int,
        y_feature: int | None,
        category_ranks: Mapping[int, np.ndarray] = frozendict(),
        hide_axes: bool = False,
        label_class_bands: bool = False,
    ) -> None:
        self.data = data
        self.box = box if hide_axes else _widen_margin_for_bands(box, data, y_feature)
        self.x_feature = x_feature
        self.y_feature = y_feature
        self.axis_by_feature = {x_feature: 0} if y_feature is None else {x_feature: 0, y_feature: 1}
        # With a numeric target on the y axis, a model is a curve and not a set of regions.
        self.is_curve = y_feature is None and data.task.is_regression
        x_axis = Axis.from_feature(data, x_feature, self.box.x_range, category_ranks.get(x_feature))
        if y_feature is not None:
            y_axis = Axis.from_feature(data, y_feature, self.box.y_range, category_ranks.get(y_feature))
        elif data.task.is_classification:
            labels = data.class_names if label_class_bands else [""] * len(data.class_names)
            y_axis = Axis.from_bands(labels, self.box.y_range, data.target_name)
        else:
            y_axis = Axis.from_values(data.y, self.box.y_range, data.target_name)
        self.plot = Plot(self.box, x_axis, y_axis)
        self.x, self.y = self._compute_positions(data)

    @classmethod
    def from_ranked_features(cls, data: Dataset, box: Box, ranked_features: Sequence[int]) -> FeatureScatter:
        """Plot the first two features. A categorical second feature goes on x, which fits longer labels."""
        if len(data.features) == 1:
            return cls(data, box, 0, None)
        first, second = ranked_features[:2]
        if data.features[second].is_category:
            return cls(data, box, second, first)
        return cls(data, box, first, second)

    def reorder_categories(self, feature: int, ranks: np.ndarray) -> FeatureScatter:
        return FeatureScatter(self.data, self.box, self.x_feature, self.y_feature, {feature: ranks})

    def _compute_positions(self, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
        rows = data.plotted_indices
        y_values = data.y[rows] if self.y_feature is None else data.X[rows, self.y_feature]
        x = self.plot.x_axis.scale_with_jitter(data.X[rows, self.x_feature])
        return x, self.plot.y_axis.scale_with_jitter(y_values, dimension=1)

    @cached_property
    def dots(self) -> Mark:
        """The plotted rows, each linked to its index."""
        return self._draw_dots(self.data, self.x, self.y).with_columns(row=np.arange(len(self.x)))

    def draw_points(self, data: Dataset) -> Mark:
        """Draw the plotted rows of another dataset with the same features, such as a test set."""
        return self._draw_dots(data, *self._compute_positions(data))

    def _draw_dots(self, data: Dataset, x: np.ndarray, y: np.ndarray) -> Mark:
        targets = data.y[data.plotted_indices]
        style = {"fill": MUTED} if self.is_curve else compute_row_style(self.data, targets)
        return create_mark("dots", x, y, size=compute_dot_size(data), **style)

    def draw_axes_with_legend(self, heading: str) -> Marks:
        if self.is_curve:
            return self.plot.draw_axes(heading)
        return draw_axes_with_legend(self.plot, self.data, heading)

    def draw_axes_with_class_labels(self, heading: str, x: np.ndarray, y: np.ndarray) -> Marks:
        """Label well-separated classes next to their points, or else draw a legend.

        `x` and `y` are pixels along the split lines, which a label must not cross.
        """
        has_space = not self.plot.y_axis.band_indices and self.box.height >= _MIN_DIRECT_LABEL_PLOT_HEIGHT
        if has_space and self._are_classes_separated:
            placer = LabelPlacer(self.box, np.append(self.x, x), np.append(self.y, y))
            classes = self.data.y[self.data.plotted_indices].astype(int)
            if labels := draw_class_labels(placer, self.data.class_names, classes, self.x, self.y, (x, y)):
                return self.plot.draw_axes(heading) | labels
        return self.draw_axes_with_legend(heading)

    @cached_property
    def _are_classes_separated(self) -> bool:
        """Whether most points are nearest to the centroid of their own class."""
        if not 0 < len(self.data.class_names) <= MAX_DIRECT_LABELS:
            return False
        _, classes = np.unique(self.data.y[self.data.plotted_indices], return_inverse=True)
        counts = np.bincount(classes)
        centroid_x = np.bincount(classes, self.x) / counts
        centroid_y = np.bincount(classes, self.y) / counts
        nearest = np.hypot(self.x[:, None] - centroid_x, self.y[:, None] - centroid_y).argmin(axis=1)
        return len(counts) > 1 and bool(np.mean(nearest == classes) > _MIN_NEAREST_CENTROID_ACCURACY)

    def compute_node_boxes(self, tree: Tree, split_nodes: Collection[int]) -> NodeBoxes:
        """Return the boxes of the nodes that depend only on the plotted features. A node may have several."""
        regions, _ = self._compute_regions(tree, split_nodes)
        return self._scale_regions(regions)

    def compute_node_boxes_with_missing(self, tree: Tree, split_nodes: Collection[int]) -> NodeBoxes:
        """Return `compute_node_boxes`, plus each node's parts of the bands for missing values."""
        features = [feature for feature in self.axis_by_feature if self._get_axis(feature).missing_range]
        parts = [self.compute_node_boxes(tree, split_nodes)]
        for missing_features in (*combinations(features, 1), *combinations(features, 2)):
            parts.append(self._compute_missing_band_boxes(tree, split_nodes, missing_features))
        nodes = np.hstack([part_nodes for part_nodes, _ in parts])
        corners = np.hstack([part_corners for _, part_corners in parts])
        order = np.argsort(nodes, kind="stable")
        return nodes[order], corners[:, order]

    def _compute_missing_band_boxes(
        self, tree: Tree, split_nodes: Collection[int], missing_features: Sequence[int]
    ) -> NodeBoxes:
        regions, _ = self._compute_regions(_route_as_missing(tree, missing_features), split_nodes)
        axes = [self.axis_by_feature[feature] for feature in missing_features]
        non_empty_regions = [
            (node, bounds)
            for node, bounds in regions
            if all(bounds[axis] < bounds[axis + 2] for axis in axes)
        ]
        nodes, corners = self._scale_regions(non_empty_regions)
        for feature, axis in zip(missing_features, axes, strict=True):
            corners[axis::2] = np.array(self._get_axis(feature).missing_range)[:, None]
        return nodes, corners

    def compute_leaf_boxes(self, tree: Tree, split_nodes: Collection[int] | None = None) -> NodeBoxes:
        """Return the boxes of the leaves after the splits in `split_nodes`, which defaults to all splits."""
        if split_nodes is None:
            split_nodes = set(tree.split_nodes.tolist())
        nodes, corners = self.compute_node_boxes_with_missing(tree, split_nodes)
        is_leaf = np.array([node not in split_nodes for node in nodes.tolist()])
        return nodes[is_leaf], corners[:, is_leaf]

    def compute_split_lines(self, tree: Tree, split_nodes: Collection[int]) -> NodeBoxes:
        _, split_lines = self._compute_regions(tree, split_nodes)
        return self._scale_regions(sorted(split_lines))

    def _get_axis(self, feature: int) -> Axis:
        return self.plot.y_axis if self.axis_by_feature[feature] else self.plot.x_axis

    def _compute_regions(
        self, tree: Tree, split_nodes: Collection[int]
    ) -> tuple[list[NodeRegion], list[NodeRegion]]:
        band_indices = (self.plot.x_axis.band_indices, self.plot.y_axis.band_indices)
        return compute_node_regions(tree, split_nodes, self.axis_by_feature, band_indices)

    def _scale_regions(self, regions: list[NodeRegion]) -> NodeBoxes:
        nodes = np.array([node for node, _ in regions], int)
        x_min, y_min, x_max, y_max = np.reshape([bounds for _, bounds in regions], (-1, 4)).T
        x_axis = self.plot.x_axis
        y_axis = self.plot.y_axis
        return nodes, np.array([x_axis(x_min), y_axis(y_min), x_axis(x_max), y_axis(y_max)])

    def draw_regions(
        self, tree: Tree, split_nodes: Collection[int], max_alpha: float = REGION_FILL_ALPHA
    ) -> Mark:
        """Shade the current leaves by their predictions. Leaves that depend on other features are omitted."""
        nodes, corners = self.compute_leaf_boxes(tree, split_nodes)
        fill, intensity = compute_prediction_colors(self.data, tree.value[nodes])
        alpha = max_alpha * np.where(intensity > 0, 0.25 + 0.75 * intensity, 0)
        return create_span(
            "regions",
            *corners,
            fill=fill,
            fill_alpha=alpha if split_nodes and not self.is_curve else 0,
            id=compute_region_ids(nodes),
            first_leaf=nodes,
            last_leaf=tree.last_descendant[nodes],
        )

    def create_grid(self, trees: Iterable[Tree]) -> PredictionGrid:
        return PredictionGrid(self.plot, list(self.axis_by_feature), list(trees), len(self.data.features))


class PredictionGrid:
    """Cells, aligned to whole pixels, within which every one of `trees` is constant.

    `features` has the feature of the x axis and optionally that of the y axis. The attribute `edges` has the
    cells' x and y edges in pixels, and `X` has one (n_features,) row per cell, in row-major order.
    """

    def __init__(self, plot: Plot, features: list[int], trees: list[Tree], n_features: int) -> None:
        splits = np.concatenate([tree.nodes[["feature", "threshold"]] for tree in trees])
        max_edge_count = _MAX_GRID_EDGES if len(features) > 1 else None
        self.edges = []
        cell_values = []
        for axis, feature in zip((plot.x_axis, plot.y_axis), features, strict=False):
            thresholds = splits["threshold"][splits["feature"] == feature]
            edges, values = _divide_axis(axis, thresholds, max_edge_count)
            self.edges.append(edges)
            cell_values.append(values)
        if len(features) == 1:
            self.edges.append(np.array([plot.box.top, plot.box.bottom]))
        mesh = np.meshgrid(*cell_values)
        self.X = np.zeros((mesh[0].size, n_features), np.float32)
        self.X[:, features] = np.column_stack([coordinates.ravel() for coordinates in mesh])

    def draw_surface(self, fill: np.ndarray, fill_alpha: np.ndarray) -> Mark:
        """Draw the cells, given a palette index and an opacity for each row of `X`."""
        x_edges, y_edges = self.edges
        fill = fill.astype(np.uint8)  # a timeline can hold hundreds of surfaces
        return Mark(
            "surface", {"x_edges": x_edges, "y_edges": y_edges, "fill": fill, "fill_alpha": fill_alpha}
        )


def _divide_axis(
    axis: Axis, thresholds: np.ndarray, max_edge_count: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return n + 1 increasing pixel edges, and the feature value at the center of each of the n cells."""
    if axis.band_indices:
        positions = axis(np.arange(len(axis.band_indices) + 1) - 0.5)
    else:
        positions = np.append(axis(thresholds), [axis.start, axis.end])
    edges = np.unique(positions.round())
    if max_edge_count and len(edges) > max_edge_count:
        edges = edges[np.linspace(0, len(edges) - 1, max_edge_count).round().astype(int)]
    centers = (edges[1:] + edges[:-1]) / 2
    values = axis.low + (centers - axis.start) / (axis.end - axis.start) * (axis.high - axis.low)
    if axis.band_indices:
        code_by_band = np.argsort(axis.band_indices)
        values = code_by_band[values.round().astype(int)]
    if axis.missing_range is None:
        return edges, values
    outer_edge = round(axis.missing_range[1])
    if axis.end > axis.start:
        return np.append(edges, outer_edge), np.append(values, np.nan)
    return np.append(outer_edge, edges), np.append(np.nan, values)
