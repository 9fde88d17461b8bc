"""The partition of a scatter plot by a partly grown tree."""

from collections.abc import Collection, Mapping

import numpy as np

from explainer.analysis.multi_output import SecondOutputDataset, is_weighted
from explainer.analysis.split_search import FeatureScan
from explainer.animation.marks import Mark, Marks, create_mark, create_span, create_text
from explainer.animation.timeline import DragHandle
from explainer.lessons.common.tree_growth.pane_captions import CHILD_VALUES_LABEL, UNDECIDED_HEADING
from explainer.plotting.axes import draw_heading
from explainer.plotting.gain_curve import AFTER_SWEEP_TIMING, SWEEP_TIMING
from explainer.plotting.scatter import FeatureScatter, compute_dot_size, compute_region_ids, make_hollow
from explainer.plotting.text_metrics import measure_text_width
from explainer.plotting.theme import ACCENT, FOREGROUND, GRID_COLOR, MUTED
from explainer.trees import Tree

_ACTIVE_ROW_ALPHA = 0.88
_INACTIVE_ROW_ALPHA = 0.16
_DOT_SCALE_RANGE = (0.55, 2.2)
_SPLIT_LINE_STYLE = frozendict(stroke=ACCENT, width=3.5)
_CHILD_VALUE_STYLE = frozendict(stroke=ACCENT, width=2)
# Class labels avoid split lines, each of which is represented by this many points.
_OBSTACLE_POINTS_PER_LINE = 80
# In pixels.
_LEGEND_Y = 14
_LEGEND_SPACING = 16
_CHILD_LEGEND_WIDTH = 124
_UNDECIDED_HEADING_WIDTH = 270
_LEAF_VALUE_HALF_HEIGHT = 2


class PartitionPlot:
    """The regions of `tree` restricted to `split_nodes`, with the rows of `node` highlighted.

    `leaf_indices` holds the leaf of every row. `leaf_statistic` names the values of a regression tree.
    """

    def __init__(
        self,
        scatter: FeatureScatter,
        tree: Tree,
        leaf_indices: np.ndarray,
        split_nodes: Collection[int],
        node: int,
        leaf_statistic: str = "mean",
    ) -> None:
        self.scatter = scatter
        self.tree = tree
        self.split_nodes = split_nodes
        self.node = node
        self._leaf_legend = f"— {leaf_statistic}"
        self._plotted_leaves = leaf_indices[scatter.data.plotted_indices]
        self._boxed_nodes, self._corners = scatter.compute_node_boxes(tree, split_nodes)
        # A node has no box if one of its ancestors splits on a feature that is not plotted.
        self._has_box = node in self._boxed_nodes
        self._bounds = self._compute_bounds()

    def _compute_bounds(self) -> np.ndarray:
        """Return the left, bottom, right and top of `node` in pixels, or of the plot if it has no box."""
        if self.node and self._has_box:
            left, bottom, right, top = self._corners[:, self._boxed_nodes == self.node]
            return np.array([left.min(), bottom.max(), right.max(), top.min()])
        box = self.scatter.box
        return np.array([box.left, box.bottom, box.right, box.top])

    def draw_regions(self, heading: str, scan: FeatureScan | None = None) -> Marks:
        """If `scan` is given, class labels also avoid the line of its best split."""
        scatter = self.scatter
        line_nodes, lines = scatter.compute_split_lines(self.tree, self.split_nodes)
        obstacles = lines
        if not scatter.data.class_names:
            obstacles = lines[:, :0]  # a regression has no class labels, and can have one line per row
        elif scan is not None:
            obstacles = np.column_stack([lines, self._compute_candidate_lines(scan)[:, scan.best_index]])
        regions = scatter.draw_regions(self.tree, self.split_nodes)
        marks = scatter.draw_axes_with_class_labels(heading, *_sample_line_points(obstacles)) | {
            "regions": regions,
            "borders": create_span(
                "rules", *lines, stroke=MUTED, width=1.5, id=compute_region_ids(line_nodes)
            ),
            "rows": self._draw_rows(),
        }
        if scatter.is_curve:
            heading_right = scatter.box.right - _CHILD_LEGEND_WIDTH - measure_text_width(self._leaf_legend)
            marks |= draw_heading(heading, scatter.box.left, heading_right)
            marks["means"] = self._draw_leaf_values(regions.columns)
            marks["mean name"] = create_text(
                scatter.box.right, _LEGEND_Y, self._leaf_legend, align="right", fill=FOREGROUND
            )
        return marks

    def draw_split(self, scan: FeatureScan, sweep: bool) -> Marks:
        """Draw the best and the dragged split, and with `sweep` an animation over all candidates."""
        lines = self._compute_candidate_lines(scan)
        first, best, last = (
            {"x": lines[::2, index], "y": lines[1::2, index]} for index in (0, scan.best_index, -1)
        )
        marks = {
            "cut": create_mark("lines", **best, when="still", **_SPLIT_LINE_STYLE),
            "tried": create_span("rules", *lines, when="dragged", **_SPLIT_LINE_STYLE),
        }
        if self.scatter.is_curve:
            marks |= self._draw_child_values(scan, sweep)
        if scan.missing_count and self._is_on_x_axis(scan) and scan.best_candidate["missing_left"]:
            box = self.scatter.box
            marks["missing direction"] = create_text(
                box.right - 22, box.top + 12, "←", size=24, bold=1, fill=ACCENT, when="still"
            )
        if sweep:
            marks["cut"] = _reveal_after_sweep(marks["cut"])
            sweep_line = create_mark("lines", **last, when="moving", **_SPLIT_LINE_STYLE, **SWEEP_TIMING)
            marks["sweep"] = sweep_line.with_start(**first)
        return marks

    def draw_undecided_regions(self) -> Marks:
        """Shade the regions in which the tree next splits on a feature that is not plotted."""
        is_undecided = np.array(
            [
                node in self.split_nodes and self.tree.feature[node] not in self.scatter.axis_by_feature
                for node in self._boxed_nodes.tolist()
            ]
        )
        if self.scatter.is_curve or not is_undecided.any():
            return {}
        regions = create_span("regions", *self._corners[:, is_undecided], fill=GRID_COLOR, fill_alpha=0.45)
        left = self.scatter.box.left
        return {"undecided": regions} | draw_heading(UNDECIDED_HEADING, left, left + _UNDECIDED_HEADING_WIDTH)

    def create_handle(self, pane_name: str, scan: FeatureScan) -> DragHandle:
        axis_name = "x" if self._is_on_x_axis(scan) else "y"
        return DragHandle(pane_name, axis_name, self._compute_candidate_positions(scan))

    def _draw_rows(self) -> Mark:
        """A dot's area is proportional to the row's weight. A row with zero weight is hollow."""
        data = self.scatter.data
        dots = self.scatter.dots
        if is_weighted(data):
            weights = data.training_data.weight[data.plotted_indices]
            scales = np.sqrt(np.where(weights > 0, weights / weights.mean(), 1)).clip(*_DOT_SCALE_RANGE)
            dots = make_hollow(dots, weights == 0).with_columns(size=compute_dot_size(data) * scales)
        leaves = self._plotted_leaves
        alphas = np.where(self.tree.is_in_subtree(self.node, leaves), _ACTIVE_ROW_ALPHA, _INACTIVE_ROW_ALPHA)
        return dots.with_columns(alpha=alphas, first_leaf=leaves, last_leaf=leaves)

    def _draw_child_values(self, scan: FeatureScan, sweep: bool) -> Marks:
        """Draw the predictions of both children as horizontal lines, for each candidate."""
        output_index = 1 if isinstance(self.scatter.data, SecondOutputDataset) else 0
        positions = self._compute_candidate_positions(scan)
        left, _, right, _ = self._bounds
        x_ranges = {"left": (left, positions), "right": (positions, right)}
        marks = {}
        for (side, (x_start, x_end)), child in zip(
            x_ranges.items(), scan.child_statistics[output_index], strict=True
        ):
            y = self.scatter.plot.y_axis(child.value[:, 0])
            lines = np.array(np.broadcast_arrays(x_start, y, x_end, y))
            marks[f"tried {side}"] = create_span("rules", *lines, **_CHILD_VALUE_STYLE, when="dragged")
            if self.node not in self.split_nodes:
                best = create_span("rules", *lines[:, scan.best_index], **_CHILD_VALUE_STYLE, when="still")
                marks[f"best {side}"] = _reveal_after_sweep(best) if sweep else best
                marks["child legend"] = self._draw_child_legend()
        return marks

    def _draw_child_legend(self) -> Mark:
        x = self.scatter.box.right - _LEGEND_SPACING - measure_text_width(self._leaf_legend)
        return create_text(x, _LEGEND_Y, f"— {CHILD_VALUES_LABEL}", align="right", fill=ACCENT)

    def _draw_leaf_values(self, regions: Mapping[str, np.ndarray]) -> Mark:
        """Draw each region's value, or without a box the values of `node` or its children over their rows."""
        tree = self.tree
        if self._has_box:
            nodes = regions["first_leaf"].tolist()
            x_starts = regions["x"].tolist()
            x_ends = regions["x1"].tolist()
        else:
            is_split = self.node in self.split_nodes
            nodes = [tree.left[self.node], tree.right[self.node]] if is_split else [self.node]
            x_starts, x_ends = map(list, zip(*map(self._compute_row_extent, nodes), strict=True))
        y = self.scatter.plot.y_axis(tree.value[nodes, 0])
        return create_span(
            "bars",
            x_starts,
            y - _LEAF_VALUE_HALF_HEIGHT,
            x_ends,
            y + _LEAF_VALUE_HALF_HEIGHT,
            fill=FOREGROUND,
            id=compute_region_ids(np.array(nodes)),
            first_leaf=nodes,
            last_leaf=tree.last_descendant[nodes],
        )

    def _compute_row_extent(self, node: int) -> tuple[float, float]:
        """Return the minimum and maximum x, in pixels, of the plotted rows in `node`."""
        x = self.scatter.x[self.tree.is_in_subtree(node, self._plotted_leaves)]
        if not len(x):
            return self.scatter.box.left, self.scatter.box.left
        return x.min(), x.max()

    def _is_on_x_axis(self, scan: FeatureScan) -> bool:
        return self.scatter.axis_by_feature[scan.feature] == 0

    def _compute_candidate_positions(self, scan: FeatureScan) -> np.ndarray:
        """Return the threshold of each plotted candidate, in pixels along its feature's axis."""
        plot = self.scatter.plot
        axis = plot.x_axis if self._is_on_x_axis(scan) else plot.y_axis
        return axis(scan.plotted_candidates["threshold"])

    def _compute_candidate_lines(self, scan: FeatureScan) -> np.ndarray:
        """Return a (4, n_candidates) array of x, y, x1 and y1 for lines that span the node."""
        positions = self._compute_candidate_positions(scan)
        left, bottom, right, top = self._bounds
        if self._is_on_x_axis(scan):
            return np.array(np.broadcast_arrays(positions, bottom, positions, top))
        return np.array(np.broadcast_arrays(left, positions, right, positions))


def _sample_line_points(lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the x and y of evenly spaced points on `lines`, a (4, n_lines) array of x, y, x1 and y1."""
    x, y, x1, y1 = lines
    fractions = np.linspace(0, 1, _OBSTACLE_POINTS_PER_LINE)[:, None]
    return (x + fractions * (x1 - x)).ravel(), (y + fractions * (y1 - y)).ravel()


def _reveal_after_sweep(mark: Mark) -> Mark:
    return mark.with_columns(**AFTER_SWEEP_TIMING).with_start(alpha=0)
