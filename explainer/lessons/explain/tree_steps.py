"""The steps through one tree of an imported model, split by split."""

from collections.abc import Iterator

from explainer.animation.timeline import Step, Timeline
from explainer.lessons.common.tree_growth.panes import TREE_PANE
from explainer.lessons.common.tree_growth.step_factory import GrowthStepFactory
from explainer.lessons.explain import leaf_captions, split_captions
from explainer.lessons.explain.split_compute import find_better_split
from explainer.lessons.explain.tree_compute import OpenedTree
from explainer.lessons.explain.tree_plots import OpenedTreeDiagram
from explainer.trees import Tree

PHASES = ("split", "compare", "leaf")
MAX_UNSAMPLED_SPLITS = 15
TOP_SPLIT_COUNT = 7
MAX_PATH_SPLITS = 16


class OpenedTreeStepBuilder:
    def __init__(self, opened: OpenedTree) -> None:
        self._opened = opened
        self._diagram = OpenedTreeDiagram(TREE_PANE, opened)
        row_formula = leaf_captions.build_row_formula(opened, self._diagram.decimals)
        self._factory = GrowthStepFactory(
            self._diagram, opened.scan_node, row_formula, split_captions.PANE_CAPTIONS
        )

    def build_timeline(self, row_index: int) -> Timeline:
        """In a large tree, the displayed splits include the path of the row at `row_index`."""
        nodes = select_split_nodes(self._opened.tree, int(self._opened.leaf_indices[row_index]))
        return self._factory.create_timeline(self._iter_steps(nodes), PHASES)

    def _iter_steps(self, nodes: list[int]) -> Iterator[Step]:
        tree = self._opened.tree
        yield self._factory.create_start_step(split_captions.describe_root(self._opened, len(nodes)))
        if len(tree) == 1:
            yield self._create_leaf_step(0)
        for node in nodes:
            self._factory.start_chapter()
            yield from self._iter_split_steps(node)
            for child in (int(tree.left[node]), int(tree.right[node])):
                if tree.feature[child] < 0:
                    yield self._create_leaf_step(child)
        self._factory.start_chapter()
        yield self._create_result_step(omitted_split_count=len(tree.split_nodes) - len(nodes))

    def _iter_split_steps(self, node: int) -> Iterator[Step]:
        opened = self._opened
        scans = self._factory.get_scans(node)
        if not scans:
            text = split_captions.describe_unscored_split(opened, node, self._diagram.format_rule(node))
            yield self._factory.create_split_step(text, node)
            return
        yield self._factory.create_split_step(split_captions.describe_split(opened, node, scans[0]), node)
        text = split_captions.describe_ranking(opened, node, scans, find_better_split(scans[0]))
        yield self._factory.create_ranking_step(text, node)

    def _create_leaf_step(self, leaf: int) -> Step:
        text = leaf_captions.describe_leaf(self._opened, leaf, self._diagram.format_prediction(leaf))
        return self._factory.create_leaf_step(text, leaf, leaf_captions.format_leaf_label(self._opened, leaf))

    def _create_result_step(self, omitted_split_count: int) -> Step:
        opened = self._opened
        leaves = opened.tree.leaves.tolist()
        self._factory.reveal_all_nodes(
            {leaf: leaf_captions.format_leaf_label(opened, leaf) for leaf in leaves}
        )
        text = leaf_captions.describe_result(opened, omitted_split_count, self._diagram.decimals)
        feature_gains = opened.stored_tree.sum_gain_by_feature(len(opened.data.features)).clip(0)
        return self._factory.create_result_step(text, feature_gains)


def select_split_nodes(tree: Tree, leaf: int) -> list[int]:
    """Return all splits of a small tree, level by level. Of a larger one, the top and the path to `leaf`."""
    nodes = sorted(tree.split_nodes.tolist(), key=lambda node: (tree.depth[node], node))
    if len(nodes) <= MAX_UNSAMPLED_SPLITS:
        return nodes
    ancestors = tree.get_path(leaf)[:-1]
    return list(dict.fromkeys([*nodes[:TOP_SPLIT_COUNT], *ancestors[:MAX_PATH_SPLITS]]))
