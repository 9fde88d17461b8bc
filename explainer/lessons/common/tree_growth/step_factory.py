"""Creates the steps that reveal a fitted tree node by node. The caller chooses their order and text."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache

import numpy as np

from explainer.analysis.split_search import FeatureScan
from explainer.animation.marks import Marks
from explainer.animation.timeline import DragHandle, Scene, Scrub, Step, StepText, Timeline
from explainer.formatting.formulas import FormulaTemplate
from explainer.formatting.numbers import NumberFormat
from explainer.lessons.common.tree_growth import pane_captions
from explainer.lessons.common.tree_growth.captions import choose_ranking_decimals
from explainer.lessons.common.tree_growth.lookahead import LookaheadTree
from explainer.lessons.common.tree_growth.pane_captions import DEFAULT_PANE_CAPTIONS, PaneCaptions
from explainer.lessons.common.tree_growth.panes import (
    BAR_CHART_BOX,
    PANES,
    GrowthPanes,
    create_scene,
    draw_scanned_gains,
)
from explainer.lessons.common.tree_growth.pruning import PruningDecision
from explainer.plotting.axes import draw_heading
from explainer.plotting.gain_curve import draw_gain_ranking, draw_gain_ratio_table
from explainer.plotting.tree_diagram import TreeDiagram

_LOOKAHEAD_TREE_ID = 1


def create_scrub(scan: FeatureScan, *handles: DragHandle) -> Scrub:
    """Let the viewer drag the threshold of `scan` with any of `handles`, and read the gain there."""
    return Scrub(handles, pane_captions.build_drag_formula(scan), scan.best_index)


class GrowthStepFactory:
    """Tracks which nodes of the tree of `diagram` are revealed, so steps must be created in display order.

    `scan_node(node)` returns the node's scans, the chosen feature first, and is called once per node.
    `row_formula` has one line per plotted row, and may be reassigned between steps.
    """

    def __init__(
        self,
        diagram: TreeDiagram,
        scan_node: Callable[[int], list[FeatureScan]],
        row_formula: FormulaTemplate,
        captions: PaneCaptions = DEFAULT_PANE_CAPTIONS,
    ) -> None:
        self.get_scans = cache(scan_node)
        self.row_formula = row_formula
        self.split_nodes: set[int] = set()
        self.leaf_labels: dict[int, str] = {}
        self._diagram = diagram
        self._tree = diagram.tree
        self._captions = captions
        self._chapter = 0
        self._panes = GrowthPanes(diagram, self.get_scans)
        self._get_root_preview = cache(self._panes.draw_root_preview)
        # The steps of one node's search are consecutive, and share these marks.
        self._get_search_tree = cache(lambda node, is_split: self._draw_tree(node))

    def start_chapter(self) -> None:
        self._chapter += 1

    def reveal_all_nodes(self, leaf_labels: Mapping[int, str]) -> None:
        self.split_nodes.update(self._tree.split_nodes.tolist())
        self.leaf_labels |= leaf_labels

    def collapse_branch(self, node: int, label: str) -> None:
        self.split_nodes.difference_update(range(node, self._tree.last_descendant[node] + 1))
        self.leaf_labels[node] = label

    def create_timeline(self, steps: Iterable[Step], phases: tuple[str, ...]) -> Timeline:
        return Timeline(tuple(steps), PANES, phases, "node", self._diagram.data.attribution)

    def create_start_step(self, text: StepText, tree_overlay: Marks | None = None) -> Step:
        return self._create_node_step(text, "start", 0, pane_captions.NODE_DISTRIBUTION_HEADING, tree_overlay)

    def create_scan_step(
        self, text: StepText, node: int, scan: FeatureScan, previous_scans: list[FeatureScan]
    ) -> Step:
        """`previous_scans` are those of `node` that already had a step."""
        leader = max(previous_scans, key=lambda previous: previous.gain, default=None)
        gains, gains_handle = self._panes.draw_gain_curve(node, scan, leader, sweep=True)
        tree = self._draw_search_tree(node, scan)
        if node == 0:
            tree = tree | draw_scanned_gains([*previous_scans, scan])
        return self._create_draggable_step(text, "scan", node, scan, gains, tree, gains_handle)

    def create_ranking_step(self, text: StepText, node: int) -> Step:
        """Compare the best gains of all features, before or after the split step of `node`."""
        scans = self.get_scans(node)
        gains = draw_gain_ranking(BAR_CHART_BOX, scans, choose_ranking_decimals(scans))
        if heading := self._captions.ranking_heading:
            gains |= draw_heading(heading, BAR_CHART_BOX.left, BAR_CHART_BOX.right)
        return self._create_comparison_step(text, node, gains)

    def create_ratio_table_step(
        self, text: StepText, node: int, gain_decimals: int, ratio_decimals: int | None
    ) -> Step:
        """Tabulate the gains of all features, and their gain ratios unless `ratio_decimals` is None."""
        gains = draw_gain_ratio_table(BAR_CHART_BOX, self.get_scans(node), gain_decimals, ratio_decimals)
        return self._create_comparison_step(text, node, gains)

    def create_split_step(self, text: StepText, node: int) -> Step:
        """Reveal the children of `node`. If it has no scans, its target distribution replaces the curve."""
        self.split_nodes.add(node)
        if not self.get_scans(node):
            return self._create_node_step(text, "split", node, pane_captions.NODE_DISTRIBUTION_HEADING)
        best, *others = self.get_scans(node)
        gains, gains_handle = self._panes.draw_gain_curve(node, best, next(iter(others), None), sweep=False)
        if heading := self._captions.gain_curve_heading:
            gains["heading"] = gains["heading"].with_columns(text=heading)
        tree = self._diagram.draw_tree(self.split_nodes, self.leaf_labels, node, animate_rows=True)
        return self._create_draggable_step(text, "split", node, best, gains, tree, gains_handle)

    def create_leaf_step(self, text: StepText, leaf: int, label: str) -> Step:
        """`label` is displayed below the leaf from this step on."""
        self.leaf_labels[leaf] = label
        return self._create_node_step(text, "leaf", leaf, pane_captions.LEAF_DISTRIBUTION_HEADING)

    def create_pruning_step(
        self, text: StepText, decision: PruningDecision, alpha_format: NumberFormat
    ) -> Step:
        node = decision.node
        axes = self._panes.choose_axes(node)
        scene = create_scene(
            self._panes.draw_rows(axes, self.split_nodes, node, self._format_rows_heading(node)),
            self._panes.draw_effective_alphas(decision, alpha_format),
            self._draw_tree(node),
        )
        return self._create_step(text, "prune", scene)

    def create_result_step(
        self, text: StepText, feature_gains: np.ndarray, tree_overlay: Marks | None = None
    ) -> Step:
        """`feature_gains` is the non-negative total gain of each feature."""
        axes = self._panes.choose_result_axes(feature_gains)
        scene = create_scene(
            self._panes.draw_result_rows(axes, self.split_nodes, self._format_rows_heading(0)),
            self._panes.draw_feature_gains(feature_gains, has_splits=bool(self.split_nodes)),
            self._draw_tree(None) | (tree_overlay or {}),
        )
        return self._create_step(text, "result", scene)

    def create_lookahead_step(self, text: StepText, lookahead: LookaheadTree) -> Step:
        scene = self._panes.draw_lookahead_scene(lookahead)
        return Step(text=text, phase="result", chapter=self._chapter, scene=scene, tree_id=_LOOKAHEAD_TREE_ID)

    def _create_node_step(
        self, text: StepText, phase: str, node: int, targets_heading: str, tree_overlay: Marks | None = None
    ) -> Step:
        """Highlight the rows of `node`, on the axes of its parent's split."""
        axes = self._panes.choose_axes(max(0, int(self._tree.parent[node])))
        scene = create_scene(
            self._panes.draw_rows(axes, self.split_nodes, node, self._format_rows_heading(node)),
            self._panes.draw_node_targets(node, targets_heading),
            self._draw_tree(node) | (tree_overlay or {}),
        )
        return self._create_step(text, phase, scene)

    def _create_comparison_step(self, text: StepText, node: int, gains: Marks) -> Step:
        best = self.get_scans(node)[0]
        return self._create_draggable_step(
            text, "compare", node, best, gains, self._draw_search_tree(node, best)
        )

    def _create_draggable_step(
        self,
        text: StepText,
        phase: str,
        node: int,
        scan: FeatureScan,
        gains: Marks,
        tree: Marks,
        *gains_handles: DragHandle,
    ) -> Step:
        rows, rows_handle = self._panes.draw_scanned_rows(
            self.split_nodes, node, scan, self._format_rows_heading(node), sweep=phase == "scan"
        )
        scrub = create_scrub(scan, rows_handle, *gains_handles)
        return self._create_step(text, phase, create_scene(rows, gains, tree), scrub)

    def _create_step(self, text: StepText, phase: str, scene: Scene, scrub: Scrub | None = None) -> Step:
        return Step(
            text=text,
            phase=phase,
            chapter=self._chapter,
            scene=scene,
            row_formula=self.row_formula,
            scrub=scrub,
        )

    def _draw_tree(self, active_node: int | None) -> Marks:
        return self._diagram.draw_tree(self.split_nodes, self.leaf_labels, active_node)

    def _draw_search_tree(self, node: int, scan: FeatureScan) -> Marks:
        """Until the root is split, the tree pane has space for a preview of `scan`."""
        if not self.split_nodes:
            return self._get_root_preview(scan)
        return self._get_search_tree(node, node in self.split_nodes)

    def _format_rows_heading(self, node: int) -> str:
        row_count = int(self._tree.row_count[node])
        if not row_count and self._captions.empty_node_heading:
            return self._captions.empty_node_heading
        is_leaf = node in self.leaf_labels and node not in self.split_nodes
        return pane_captions.format_rows_heading(self._diagram.data, row_count, node == 0, is_leaf)
