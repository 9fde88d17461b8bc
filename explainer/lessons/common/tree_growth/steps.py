"""The order of the steps in which one tree is grown greedily, and then pruned."""

from collections.abc import Iterator

from explainer.analysis.split_search import FeatureScan
from explainer.animation.timeline import Step, StepText, Timeline
from explainer.datasets import Dataset
from explainer.lessons.common.tree_growth import captions, gain_ratio_captions, result_captions
from explainer.lessons.common.tree_growth.compute import (
    GrownTree,
    compare_gain_ratios,
    compare_gains,
    evaluate_fit,
)
from explainer.lessons.common.tree_growth.leaf_captions import STOP_LABELS, describe_leaf, get_leaf_labels
from explainer.lessons.common.tree_growth.lookahead import find_better_two_levels
from explainer.lessons.common.tree_growth.pane_captions import UNPRUNED_HEADING, build_row_formula
from explainer.lessons.common.tree_growth.panes import TREE_PANE, draw_tree_heading
from explainer.lessons.common.tree_growth.pruning import replay_pruning
from explainer.lessons.common.tree_growth.step_factory import GrowthStepFactory
from explainer.plotting.table_excerpt import TableExcerpt
from explainer.plotting.tree_diagram import TreeDiagram
from explainer.training.tree_params import TreeParams
from explainer.trees import StopReason, Tree

# The first splits show the scans of several features, later ones only the best scan, and the rest no step.
MAX_DETAILED_SPLIT_COUNT = 7
MAX_SHOWN_SPLIT_COUNT = 31
# A detailed split shows all scans up to the first count, and otherwise the second count of the best.
MAX_COMPLETE_SCAN_COUNT = 4
TOP_SCAN_COUNT = 3


class TreeGrowthStepBuilder:
    """Builds the timeline, once. `tree` must not yet be pruned by `tree_params.ccp_alpha`.

    `introduction` is the text of an optional first step, such as an explanation of the sample weights.
    """

    def __init__(
        self, data: Dataset, tree_params: TreeParams, tree: Tree, introduction: StepText | None = None
    ) -> None:
        self.grown = GrownTree(data, tree_params, tree)
        self.diagram = TreeDiagram(TREE_PANE, data, tree, self.grown.root.leaf_statistic)
        self._introduction = introduction
        self._leaf_labels = get_leaf_labels(tree)
        tree_name = "grown tree" if self.grown.needs_pruning else "finished tree"
        row_formula = build_row_formula(data, tree, tree_name)
        self._factory = GrowthStepFactory(self.diagram, self.grown.get_scans, row_formula)

    def build_timeline(self) -> Timeline:
        phases: tuple[str, ...] = ("scan", "compare", "split", "leaf")
        if self.grown.needs_pruning:
            phases += ("prune",)
        return self._factory.create_timeline(self._iter_steps(), phases)

    def _iter_steps(self) -> Iterator[Step]:
        factory = self._factory
        tree = self.grown.tree
        split_nodes = tree.split_nodes.tolist()
        skipped_split_count = max(0, len(split_nodes) - MAX_SHOWN_SPLIT_COUNT)

        yield from self._iter_start_steps()
        for split_index, node in enumerate(split_nodes[:MAX_SHOWN_SPLIT_COUNT]):
            factory.start_chapter()
            is_detailed = split_index < MAX_DETAILED_SPLIT_COUNT
            yield from self._iter_scan_steps(node, is_detailed)
            yield from self._iter_comparison_steps(node, is_detailed)
            yield factory.create_split_step(
                captions.describe_split(self.grown.get_scans(node)[0], tree, node), node
            )
            for child in (int(tree.left[node]), int(tree.right[node])):
                # That a node is stopped by max_leaf_nodes is known only after the last split.
                if tree.stop_reason[child] not in (StopReason.SPLIT, StopReason.MAX_LEAF_NODES):
                    yield self._create_leaf_step(child)

        factory.start_chapter()
        if not skipped_split_count:
            for leaf in tree.leaves.tolist():
                if leaf not in factory.leaf_labels:
                    yield self._create_leaf_step(leaf)
        factory.reveal_all_nodes(self._leaf_labels)
        yield from self._iter_result_steps(skipped_split_count)

    def _iter_start_steps(self) -> Iterator[Step]:
        table = TableExcerpt(TREE_PANE, self.grown.data).draw_table()
        if self._introduction is not None:
            yield self._factory.create_start_step(self._introduction, table)
        text = captions.describe_root(self.grown.root, self.diagram.format_prediction(0))
        yield self._factory.create_start_step(text, table)

    def _iter_scan_steps(self, node: int, is_detailed: bool) -> Iterator[Step]:
        scans = self.grown.get_scans(node)
        shown_scans = _select_shown_scans(scans, is_detailed)
        for index, scan in enumerate(shown_scans):
            is_first = node == 0 and index == 0
            text = captions.describe_scan(scan, is_first, len(shown_scans), len(scans))
            yield self._factory.create_scan_step(text, node, scan, shown_scans[:index])

    def _iter_comparison_steps(self, node: int, is_detailed: bool) -> Iterator[Step]:
        scans = self.grown.get_scans(node)
        if not self.grown.root.uses_gain_ratio:
            text = captions.describe_comparison(compare_gains(scans), captions.choose_ranking_decimals(scans))
            yield self._factory.create_ranking_step(text, node)
            return
        comparison = compare_gain_ratios(scans)
        gain_decimals = gain_ratio_captions.choose_gain_decimals(comparison)
        if is_detailed and len(scans) > 1:
            text = gain_ratio_captions.describe_eligibility(comparison)
            yield self._factory.create_ratio_table_step(text, node, gain_decimals, None)
        text = gain_ratio_captions.describe_ratio_comparison(comparison)
        ratio_decimals = gain_ratio_captions.choose_ratio_decimals(comparison)
        yield self._factory.create_ratio_table_step(text, node, gain_decimals, ratio_decimals)

    def _create_leaf_step(self, leaf: int) -> Step:
        text = describe_leaf(
            self.grown.get_node_samples(leaf),
            self.grown.tree,
            leaf,
            self.diagram.format_prediction(leaf),
            is_first=not self._factory.leaf_labels,
        )
        return self._factory.create_leaf_step(text, leaf, self._leaf_labels[leaf])

    def _iter_result_steps(self, skipped_split_count: int) -> Iterator[Step]:
        grown = self.grown
        fit = evaluate_fit(grown.root, grown.tree)
        feature_gains = grown.tree.sum_gain_by_feature(len(grown.data.features))
        if grown.needs_pruning:
            text = result_captions.describe_fit(fit, skipped_split_count, "grown tree")
            yield self._factory.create_result_step(text, feature_gains, draw_tree_heading(UNPRUNED_HEADING))
            yield from self._iter_pruning_steps()
            return
        yield self._factory.create_result_step(
            result_captions.describe_fit(fit, skipped_split_count), feature_gains
        )
        if lookahead := find_better_two_levels(grown):
            yield self._factory.create_lookahead_step(
                result_captions.describe_lookahead(lookahead, grown), lookahead
            )

    def _iter_pruning_steps(self) -> Iterator[Step]:
        grown = self.grown
        factory = self._factory
        pruning = replay_pruning(grown)
        factory.row_formula = build_row_formula(grown.data, pruning.tree, "pruned tree")
        for decision in pruning.decisions:
            factory.start_chapter()
            self._collapse_branches(pruning.pruned_nodes[: decision.pruned_count])
            text = result_captions.describe_pruning_decision(
                decision, grown.root, self.diagram.format_rule(decision.node)
            )
            yield factory.create_pruning_step(text, decision, result_captions.choose_alpha_format(decision))

        factory.start_chapter()
        self._collapse_branches(pruning.pruned_nodes)
        tree_name = "pruned tree" if pruning.pruned_nodes else "tree"
        text = result_captions.describe_fit(evaluate_fit(grown.root, pruning.tree), tree_name=tree_name)
        yield factory.create_result_step(text, pruning.tree.sum_gain_by_feature(len(grown.data.features)))

    def _collapse_branches(self, nodes: list[int]) -> None:
        for node in nodes:
            self._factory.collapse_branch(node, STOP_LABELS[StopReason.PRUNED])


def _select_shown_scans(scans: list[FeatureScan], is_detailed: bool) -> list[FeatureScan]:
    """Return the scans that get a step, in feature order."""
    if not is_detailed:
        return scans[:1]
    if len(scans) > MAX_COMPLETE_SCAN_COUNT:
        scans = scans[:TOP_SCAN_COUNT]
    return sorted(scans, key=lambda scan: scan.feature)
