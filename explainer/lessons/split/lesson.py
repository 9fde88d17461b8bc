"""How does a tree choose its splits?"""

from functools import cached_property
from typing import Any

import param

from explainer.analysis.multi_output import (
    with_second_target,
)
from explainer.animation.timeline import Timeline
from explainer.datasets import Dataset
from explainer.lessons.base import LessonDefinition
from explainer.lessons.common.class_weights import apply_balanced_weights, describe_balanced_weights
from explainer.lessons.common.tree_growth.compute import GrownTree
from explainer.lessons.common.tree_growth.steps import TreeGrowthStepBuilder
from explainer.lessons.parameters import (
    Choice,
    create_ccp_alpha_parameter,
    create_class_weight_parameter,
    create_max_depth_parameter,
    create_min_samples_leaf_parameter,
)
from explainer.lessons.split.compute import (
    NO_SECOND_TARGET,
    find_selectable_targets,
    grow_tree,
    list_split_criteria,
)
from explainer.training.tree_params import TreeParams


class SplitLesson(LessonDefinition):
    key = "split"
    question = "How does a tree choose its splits?"
    group = "Trees"
    summary = (
        "For each node: scan each feature, compare their best cuts, split. Each leaf says why it stopped, "
        "and with ccp_alpha the tree is then pruned. On xor, a last step shows the better tree that the "
        "greedy search missed."
    )
    default_dataset = "iris"
    thumbnail_step = 13
    suggested_settings = frozendict(
        {
            "Can it solve xor?": {"data": "xor"},
            "Grow until every leaf is pure, then prune": {"max_depth": None, "ccp_alpha": 0.02},
            "Predict a number instead": {"data": "sine", "max_depth": 3},
        }
    )

    criterion = Choice(
        label="Criterion",
        doc=(
            "gini, entropy (or log_loss) or gain_ratio for classes; squared_error, absolute_error or, "
            "if the target is never negative, poisson for numbers."
        ),
    )
    max_depth = create_max_depth_parameter(2)
    min_samples_leaf = create_min_samples_leaf_parameter()
    max_leaf_nodes = param.Integer(
        None,
        bounds=(2, 1_000),
        softbounds=(2, 16),
        label="Leaf limit",
        doc="With a limit, the tree grows best first.",
    )
    min_samples_split = param.Integer(
        2,
        bounds=(2, 10_000),
        softbounds=(2, 100),
        label="Smallest node to split",
        doc="The fewest rows that a node needs to be split.",
    )
    min_weight_fraction_leaf = param.Number(
        0.0,
        bounds=(0, 0.5),
        step=0.01,
        label="Lightest leaf",
        doc="The least share of all the weight that a leaf may hold.",
    )
    class_weight = create_class_weight_parameter()
    ccp_alpha = create_ccp_alpha_parameter(
        0.0, "Once the tree has grown, branches that save no more than this per leaf are pruned."
    )
    second_target = Choice(
        label="Second target",
        doc="none, or a column to predict as well: one of the target's kind that has no gaps.",
    )

    @classmethod
    def check_setting(cls, name: str, value: Any) -> Any:
        """Accept scikit-learn's synonym log_loss, which is not listed as an option."""
        value = super().check_setting(name, value)
        return "entropy" if name == "criterion" and value == "log_loss" else value

    def get_choices(self, name: str) -> list[str]:
        match name:
            case "criterion":
                return list_split_criteria(self.dataset)
            case "class_weight":
                return ["none", "balanced"] if self.full_dataset.task.is_classification else []
            case "second_target":
                return [NO_SECOND_TARGET, *self._second_target_indices]
        return super().get_choices(name)

    @cached_property
    def _second_target_indices(self) -> dict[str, int]:
        return find_selectable_targets(self.full_dataset)

    @cached_property
    def dataset(self) -> Dataset:
        data = self.full_dataset
        if self.second_target in self._second_target_indices:
            data = with_second_target(data, self._second_target_indices[self.second_target])
        if self.class_weight == "balanced" and data.task.is_classification:
            data = apply_balanced_weights(data)
        return data.one_hot if self.get_effective_value("categories") == "one-hot" else data

    def grow_tree(self) -> GrownTree:
        tree_params = TreeParams(
            criterion=self.get_effective_value("criterion"),
            max_depth=self.max_depth,
            min_samples_split=self.min_samples_split,
            min_samples_leaf=self.min_samples_leaf,
            min_weight_fraction_leaf=self.min_weight_fraction_leaf,
            max_leaf_nodes=self.max_leaf_nodes,
            ccp_alpha=self.ccp_alpha,
        )
        return grow_tree(self.dataset, tree_params, self.random_state)

    def build_timeline(self) -> Timeline:
        grown = self.grow_tree()
        introduction = describe_balanced_weights(grown.data) if self.class_weight == "balanced" else None
        return TreeGrowthStepBuilder(grown.data, grown.tree_params, grown.tree, introduction).build_timeline()
