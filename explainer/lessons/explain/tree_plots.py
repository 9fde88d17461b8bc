"""The diagram of an imported tree: its stored splits and leaves, with bars that count the given rows."""

from collections.abc import Mapping
from typing import override

import numpy as np

from explainer.adapters.model_with_data import TrainingDataMatch
from explainer.analysis.impurity import sum_class_weights
from explainer.animation.timeline import Pane
from explainer.formatting.numbers import choose_decimals
from explainer.lessons.explain import leaf_captions
from explainer.lessons.explain.captions import choose_constant_target_decimals
from explainer.lessons.explain.split_captions import MAX_DECIMALS
from explainer.lessons.explain.tree_compute import OpenedTree
from explainer.plotting.axes import Box
from explainer.plotting.tree_diagram import MarkRows, TreeDiagram


class OpenedTreeDiagram(TreeDiagram):
    def __init__(self, pane: Pane, opened: OpenedTree, rules: Mapping[int, str] | None = None) -> None:
        self._opened = opened
        tree = opened.tree
        decimals = choose_constant_target_decimals(opened.fitted)
        if opened.is_boosted:
            self.leaf_verb = leaf_captions.BOOSTED_LEAF_VERB
            statistic_name = leaf_captions.BOOSTED_STATISTIC_NAME
            decimals = min(MAX_DECIMALS, choose_decimals(np.abs(tree.value[tree.leaves]).max()))
        elif opened.fitted.training_data_match is TrainingDataMatch.SAME:
            statistic_name = opened.select_node_samples(0).leaf_statistic
        else:
            statistic_name = leaf_captions.STORED_STATISTIC_NAME
        self._has_stored_class_bars = opened.uses_stored_weights and opened.data.task.is_classification
        self._has_bars = (
            opened.fitted.has_target_distribution or opened.is_boosted or self._has_stored_class_bars
        )
        super().__init__(pane, opened.data, tree, statistic_name, rules, decimals)

    @property
    @override
    def weight_unit(self) -> str:
        return (
            leaf_captions.BOOTSTRAP_WEIGHT_UNIT if self._opened.is_bootstrap_sample else super().weight_unit
        )

    @override
    def format_pending_node(self, node: int) -> str:
        if not self._opened.is_boosted:
            return super().format_pending_node(node)
        return leaf_captions.format_boosted_node(self.format_prediction(node), self.tree.feature[node] < 0)

    @override
    def format_legend(self) -> str:
        if self._has_stored_class_bars:
            return leaf_captions.STORED_WEIGHTS_LEGEND
        return super().format_legend() if self._has_bars else ""

    @override
    def draw_node_bars(self, node: int, output: int, box: Box, labels: MarkRows) -> MarkRows:
        return super().draw_node_bars(node, output, box, labels) if self._has_bars else []

    @override
    def get_class_proportions(self, node: int, output: int) -> np.ndarray:
        if self._opened.uses_stored_weights:
            return super().get_class_proportions(node, output)
        weights = sum_class_weights(self.data, self.select_rows(node))
        return weights / (weights.sum() or 1)

    @override
    def compute_target_range(self, node: int, output: int) -> np.ndarray:
        if self.select_rows(node).any():
            return super().compute_target_range(node, output)
        return np.repeat(self.tree.value[node], 2)
