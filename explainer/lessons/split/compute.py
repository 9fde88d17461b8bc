"""The options that a dataset supports, and the tree that the lesson grows."""

from explainer.analysis.multi_output import find_second_targets, get_joint_training_data, get_output_datasets
from explainer.datasets import Dataset
from explainer.lessons.common.tree_growth.compute import GrownTree
from explainer.training.decision_tree import fit_tree
from explainer.training.tree_params import TreeParams

NO_SECOND_TARGET = "none"


def list_split_criteria(data: Dataset) -> list[str]:
    """Return the criteria that are valid for every output of `data`, with the default first."""
    if data.task.is_classification:
        return ["gini", "entropy", "gain_ratio"]
    criteria = ["squared_error", "absolute_error"]
    if all(output.y.min() >= 0 for output in get_output_datasets(data)):
        criteria.append("poisson")
    return criteria


def find_selectable_targets(data: Dataset) -> dict[str, int]:
    """Map name to feature index for the values of `second_target` other than `NO_SECOND_TARGET`."""
    return {name: index for name, index in find_second_targets(data).items() if name != NO_SECOND_TARGET}


def grow_tree(data: Dataset, tree_params: TreeParams, random_state: int) -> GrownTree:
    """Fit without `tree_params.ccp_alpha`, because pruning is shown in steps of its own."""
    tree = fit_tree(get_joint_training_data(data), tree_params._replace(ccp_alpha=None), random_state)
    return GrownTree(data, tree_params, tree)
