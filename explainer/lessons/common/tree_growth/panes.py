"""Draws the three panes of a growing tree: its rows, the gains of its splits, and its diagram."""

from collections.abc import Callable, Collection
from functools import cache
from itertools import islice

import numpy as np

from explainer.analysis.split_search import FeatureScan
from explainer.animation.marks import Marks
from explainer.animation.timeline import DragHandle, Scene
from explainer.datasets import Dataset
from explainer.formatting.numbers import NumberFormat
from explainer.lessons.common.tree_growth import pane_captions
from explainer.lessons.common.tree_growth.formulas import format_impurity_name
from explainer.lessons.common.tree_growth.leaf_captions import get_leaf_labels
from explainer.lessons.common.tree_growth.lookahead import LookaheadTree
from explainer.lessons.common.tree_growth.plots import PartitionPlot
from explainer.lessons.common.tree_growth.pruning import PruningDecision
from explainer.lessons.common.tree_growth.split_preview import SplitPreview
from explainer.plotting.axes import Box, compute_feature_margin, draw_heading, translate_marks
from explainer.plotting.bar_chart import (
    MAX_BAR_COUNT,
    MAX_BAR_LABEL_WIDTH,
    draw_bar_chart,
    draw_gain_fractions,
    draw_target_distribution,
)
from explainer.plotting.gain_curve import GainCurve, abbreviate_rule
from explainer.plotting.layout import SPLIT_LEFT
from explainer.plotting.scatter import FeatureScatter
from explainer.plotting.theme import ACCENT, FOREGROUND, GRID_COLOR
from explainer.plotting.tree_diagram import TreeDiagram

PANES = SPLIT_LEFT.with_bottom_height(160).create_panes("rows", "gains", "tree")
ROWS_PANE, GAINS_PANE, TREE_PANE = PANES
BAR_CHART_BOX = Box.from_pane(GAINS_PANE)
# In pixels.
_AXIS_MARGIN = 28  # below a plot in the gains pane
_OUTPUT_PLOT_HEIGHT = 152  # of each scatter plot, when two outputs share the rows pane
_TREE_HEADING_RANGE = (4, 230)

# The features on the x and the y axis. With None, the y axis shows the target.
type AxisFeatures = tuple[int, int | None]


class GrowthPanes:
    """Draws the rows pane and the gains pane for the tree of `diagram`.

    `get_scans(node)` returns the node's scans, the chosen feature first. It is called repeatedly.
    """

    def __init__(self, diagram: TreeDiagram, get_scans: Callable[[int], list[FeatureScan]]) -> None:
        self._diagram = diagram
        self._data = diagram.data
        self._tree = diagram.tree
        self._get_scans = get_scans
        self._has_two_outputs = len(diagram.outputs) > 1
        self._get_scatter = cache(self._create_scatter)

    def choose_axes(self, node: int, feature: int | None = None) -> AxisFeatures:
        """Put `feature`, by default the one that `node` splits on, on the x axis.

        The y axis gets the feature of the nearest ancestor, or else the next best. A dataset with only two
        features always keeps its axes.
        """
        features = self._data.features
        if len(features) == 2 and not self._has_two_outputs:
            return 0, 1
        if feature is None:
            feature = max(0, int(self._tree.feature[node]))
        if self._data.task.is_regression:
            return feature, None
        ancestors = reversed(self._tree.get_path(node)[:-1])
        candidates = [
            *(int(self._tree.feature[ancestor]) for ancestor in ancestors),
            *(scan.feature for scan in self._get_scans(node)),
            *range(len(features)),
        ]
        if self._has_two_outputs:  # half of the pane is too low for labeled category bands
            candidates.sort(key=lambda candidate: features[candidate].is_category)
        return feature, next((candidate for candidate in candidates if candidate != feature), None)

    def choose_result_axes(self, feature_gains: np.ndarray) -> AxisFeatures:
        """Return the two features with the highest total gain, if there is a choice."""
        if len(self._data.features) > 2 and np.count_nonzero(feature_gains) > 1:
            first, second = np.argsort(-feature_gains, kind="stable")[:2].tolist()
            return first, second
        return self.choose_axes(0)

    def draw_rows(self, axes: AxisFeatures, split_nodes: Collection[int], node: int, heading: str) -> Marks:
        plots = self._create_partition_plots(axes, split_nodes, node)
        return _stack_output_plots([plot.draw_regions(self._choose_heading(plot, heading)) for plot in plots])

    def draw_result_rows(self, axes: AxisFeatures, split_nodes: Collection[int], heading: str) -> Marks:
        """Like `draw_rows` for the root, but shade the regions that depend on other features."""
        plots = self._create_partition_plots(axes, split_nodes, 0)
        return _stack_output_plots([self._draw_result_plot(plot, heading) for plot in plots])

    def draw_scanned_rows(
        self, split_nodes: Collection[int], node: int, scan: FeatureScan, heading: str, sweep: bool
    ) -> tuple[Marks, DragHandle]:
        """Like `draw_rows`, with the draggable split line of `scan`."""
        plots = self._create_partition_plots(self.choose_axes(node, scan.feature), split_nodes, node, scan)
        marks = [
            plot.draw_regions(self._choose_heading(plot, heading), scan) | plot.draw_split(scan, sweep=sweep)
            for plot in plots
        ]
        return _stack_output_plots(marks), plots[0].create_handle(ROWS_PANE.name, scan)

    def draw_gain_curve(
        self, node: int, scan: FeatureScan, competing_scan: FeatureScan | None, sweep: bool
    ) -> tuple[Marks, DragHandle]:
        x_feature, y_feature = self.choose_axes(node, scan.feature)
        box = Box.from_pane(GAINS_PANE, bottom_margin=_AXIS_MARGIN)
        if x_feature == scan.feature:  # aligns the thresholds with those of the scatter plot above
            left_margin = compute_feature_margin(self._data, y_feature)
            box = Box.from_pane(GAINS_PANE, left_margin, bottom_margin=_AXIS_MARGIN)
        max_gain = max(other.all_candidates["gain"].max() for other in self._get_scans(node))
        curve = GainCurve(box, scan, max_gain)
        return curve.draw_curve(competing_scan, sweep=sweep), DragHandle(GAINS_PANE.name, "x", curve.x)

    def draw_node_targets(self, node: int, heading: str) -> Marks:
        box = Box.from_pane(GAINS_PANE, bottom_margin=_AXIS_MARGIN)
        return draw_target_distribution(box, self._data, self._diagram.select_rows(node), heading)

    def draw_feature_gains(self, feature_gains: np.ndarray, has_splits: bool) -> Marks:
        box = Box.from_pane(GAINS_PANE, bottom_margin=_AXIS_MARGIN)
        if not feature_gains.any():
            heading = pane_captions.ZERO_GAIN_HEADING if has_splits else pane_captions.NO_SPLIT_HEADING
            return draw_heading(heading, box.left, box.right)
        names = [feature.name for feature in self._data.features]
        return draw_gain_fractions(box, names, feature_gains / feature_gains.sum())

    def draw_effective_alphas(self, decision: PruningDecision, number_format: NumberFormat) -> Marks:
        """Draw a bar for `ccp_alpha`, followed by bars for the weakest links."""
        alphas = dict(islice(decision.effective_alphas.items(), MAX_BAR_COUNT - 1))
        conditions = [
            abbreviate_rule(self._diagram.format_rule(node), MAX_BAR_LABEL_WIDTH) for node in alphas
        ]
        return draw_bar_chart(
            BAR_CHART_BOX,
            pane_captions.EFFECTIVE_ALPHAS_HEADING,
            [pane_captions.CCP_ALPHA_LABEL, *conditions],
            np.array([decision.ccp_alpha, *alphas.values()]),
            [
                number_format.format_compact(decision.ccp_alpha),
                *(number_format(alpha) for alpha in alphas.values()),
            ],
            [FOREGROUND, ACCENT, *[GRID_COLOR] * (len(alphas) - 1)],
        )

    def draw_root_preview(self, scan: FeatureScan) -> Marks:
        """Draw in the tree pane the children that the best or the dragged split of `scan` would create."""
        impurity_name = format_impurity_name(scan.node, mention_weights=False)
        marks = SplitPreview(TREE_PANE, self._tree, scan, impurity_name).draw_candidates()
        return marks | draw_tree_heading(pane_captions.PREVIEW_HEADING)

    def draw_lookahead_scene(self, lookahead: LookaheadTree) -> Scene:
        tree = lookahead.tree
        scans = self._get_scans(0)
        split_nodes = set(tree.split_nodes.tolist())
        diagram = TreeDiagram(TREE_PANE, self._data, tree, scans[0].node.leaf_statistic)
        partition = PartitionPlot(
            self._get_scatter(self._data, 0, 1), tree, diagram.leaf_indices, split_nodes, 0
        )
        box = Box.from_pane(GAINS_PANE, bottom_margin=_AXIS_MARGIN)
        curve = GainCurve(box, lookahead.root_scan, max(scan.gain for scan in scans))
        tree_marks = diagram.draw_tree(split_nodes, get_leaf_labels(tree), None)
        return create_scene(
            partition.draw_regions(pane_captions.LOOKAHEAD_ROWS_HEADING),
            curve.draw_rejected_split(lookahead.candidate_index, scans[0]),
            tree_marks | draw_tree_heading(pane_captions.LOOKAHEAD_TREE_HEADING),
        )

    def _create_scatter(self, output: Dataset, x_feature: int, y_feature: int | None) -> FeatureScatter:
        box = Box.from_pane(ROWS_PANE, compute_feature_margin(output, y_feature))
        if self._has_two_outputs:
            box = box._replace(bottom=_OUTPUT_PLOT_HEIGHT)
        return FeatureScatter(output, box, x_feature, y_feature)

    def _create_partition_plots(
        self, axes: AxisFeatures, split_nodes: Collection[int], node: int, scan: FeatureScan | None = None
    ) -> list[PartitionPlot]:
        """Return one plot per output, with categories in the order in which `scan` ranks them."""
        diagram = self._diagram
        plots = []
        for output, output_tree in diagram.outputs:
            scatter = self._get_scatter(output, *axes)
            if scan is not None and scan.category_ranks is not None:
                scatter = scatter.reorder_categories(scan.feature, scan.category_ranks)
            plots.append(
                PartitionPlot(
                    scatter, output_tree, diagram.leaf_indices, split_nodes, node, diagram.leaf_statistic
                )
            )
        return plots

    def _choose_heading(self, plot: PartitionPlot, heading: str) -> str:
        return plot.scatter.data.target_name if self._has_two_outputs else heading

    def _draw_result_plot(self, plot: PartitionPlot, heading: str) -> Marks:
        undecided = plot.draw_undecided_regions()
        if not undecided:
            return plot.draw_regions(self._choose_heading(plot, heading))
        if self._has_two_outputs:
            heading = pane_captions.format_undecided_output_heading(plot.scatter.data)
        else:
            heading = pane_captions.UNDECIDED_HEADING
        return plot.draw_regions(heading) | {"undecided": undecided["undecided"]}


def create_scene(rows: Marks, gains: Marks, tree: Marks) -> Scene:
    return {ROWS_PANE.name: rows, GAINS_PANE.name: gains, TREE_PANE.name: tree}


def draw_tree_heading(heading: str) -> Marks:
    """Return marks that replace the heading of the tree diagram."""
    return draw_heading(heading, *_TREE_HEADING_RANGE)


def draw_scanned_gains(scans: list[FeatureScan]) -> Marks:
    """Draw the best gain of each of `scans` at the bottom of the tree pane, with the last highlighted."""
    bars = draw_bar_chart(
        Box.from_pane(GAINS_PANE, left_margin=4),
        pane_captions.SCANNED_GAINS_HEADING,
        [abbreviate_rule(scan.best_condition, MAX_BAR_LABEL_WIDTH) for scan in scans],
        np.array([scan.gain for scan in scans]),
        [scan.formatted_gain for scan in scans],
        [*[GRID_COLOR] * (len(scans) - 1), ACCENT],
    )
    return translate_marks(bars, "scanned gains", dy=GAINS_PANE.top - TREE_PANE.top)


def _stack_output_plots(plots: list[Marks]) -> Marks:
    """Stack the plots of two outputs vertically. They share the x axis of the lower one."""
    if len(plots) == 1:
        return plots[0]
    upper, lower = plots
    upper = {name: mark for name, mark in upper.items() if name not in ("x ticks", "x title")}
    return upper | translate_marks(lower, "second", dy=_OUTPUT_PLOT_HEIGHT)
