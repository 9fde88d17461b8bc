"""One categorical feature: its native subset split, and the one-hot splits that reproduce it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from explainer.analysis.split_search import FeatureScan, NodeSamples
from explainer.datasets import Dataset, Feature
from explainer.lessons.missing.compute import GroupMeans, create_no_split_error, is_varying
from explainer.training.decision_tree import fit_tree
from explainer.training.tree_params import TreeParams
from explainer.trees import Tree

MAX_DISPLAYED_SPLIT_COUNT = 6  # the last displayed level stands for all the remaining one-hot splits


def list_category_columns(data: Dataset) -> list[str]:
    """Return the nominal features that can be split, by descending number of categories."""
    category_counts = {}
    for feature, codes in zip(data.features, data.X.T, strict=True):
        is_present = ~np.isnan(codes)
        is_nominal = feature.levels and not feature.is_ordered
        if is_nominal and is_varying(codes[is_present]) and is_varying(data.y[is_present]):
            category_counts[feature.name] = len(feature.levels)
    return sorted(category_counts, key=lambda name: -category_counts[name])


@dataclass(frozen=True, eq=False)
class DecisionList:
    """The first splits of a one-hot tree. Each level has a leaf, and one more leaf has the remaining rows."""

    split_nodes: np.ndarray  # (n_levels,)
    last_level_split_count: int  # more than 1 if the last level stands for several splits
    # Each leaf of the list is a range of the tree's nodes.
    first_nodes: np.ndarray  # (n_levels + 1,)
    last_nodes: np.ndarray  # (n_levels + 1,)
    row_counts: np.ndarray  # (n_levels + 1,)
    means: np.ndarray  # (n_levels + 1,): of `GroupMeans.values`
    predictions: np.ndarray  # (n_levels + 1, prediction_width)


@dataclass(frozen=True, eq=False, kw_only=True)
class CategorySplits:
    """`one_hot_tree` separates the categories of `smaller_subset` from the others, one split each."""

    data: Dataset  # only this feature, in the rows where it is not missing
    missing_count: int
    groups: GroupMeans  # by category
    stump: Tree
    scan: FeatureScan
    smaller_subset: np.ndarray  # the category codes in the child of `stump` that has fewer categories
    one_hot_data: Dataset  # one feature for each of `smaller_subset`
    one_hot_tree: Tree
    leaf_by_category: np.ndarray  # (n_categories,): in `one_hot_tree`

    @property
    def feature(self) -> Feature:
        return self.data.features[0]

    @property
    def one_hot_split_count(self) -> int:
        return len(self.one_hot_tree.split_nodes)

    @cached_property
    def one_hot_gains(self) -> np.ndarray:
        """(one_hot_split_count,): weighted by each node's fraction of the rows, so that they add up."""
        tree = self.one_hot_tree
        return (tree.gain * tree.weight)[tree.split_nodes] / len(self.data)

    @cached_property
    def split_categories(self) -> np.ndarray:
        """(one_hot_split_count,): the code of the category that each one-hot split separates."""
        return self.smaller_subset[self.one_hot_tree.feature[self.one_hot_tree.split_nodes]]

    @cached_property
    def leaf_by_row(self) -> np.ndarray:
        """(n_samples,): in `one_hot_tree`."""
        return self.leaf_by_category[self.data.X[:, 0].astype(int)]

    def get_remainder_node(self, split_count: int) -> int:
        """Return the node with the categories that the first `split_count` one-hot splits leave together."""
        return int(self.one_hot_tree.left[self.one_hot_tree.split_nodes[split_count - 1]])

    def find_category_nodes(self, split_count: int) -> np.ndarray:
        """Return (n_categories,): the node of each category after the first `split_count` one-hot splits."""
        tree = self.one_hot_tree
        split_nodes = set(tree.split_nodes[:split_count].tolist())
        paths = map(tree.get_path, self.leaf_by_category)
        return np.array([next(node for node in path if node not in split_nodes) for path in paths])

    def build_decision_list(self, split_count: int) -> DecisionList:
        tree = self.one_hot_tree
        level_count = min(split_count, MAX_DISPLAYED_SPLIT_COUNT)
        split_nodes = tree.split_nodes[:level_count]
        remainder = self.get_remainder_node(split_count)
        first_nodes = np.array([*tree.right[split_nodes], remainder])
        last_nodes = tree.last_descendant[first_nodes]
        if split_count > level_count:
            # In preorder, the deeper splits' leaves lie between the remainder and the last level's leaf.
            first_nodes[-2] = tree.last_descendant[remainder] + 1
        row_masks = (first_nodes[:, None] <= self.leaf_by_row) & (self.leaf_by_row <= last_nodes[:, None])
        row_predictions = tree.value[self.leaf_by_row]
        return DecisionList(
            split_nodes=split_nodes,
            last_level_split_count=split_count - level_count + 1,
            first_nodes=first_nodes,
            last_nodes=last_nodes,
            row_counts=row_masks.sum(axis=1),
            means=np.array([self.groups.values[mask].mean() for mask in row_masks]),
            predictions=np.array([row_predictions[mask].mean(axis=0) for mask in row_masks]),
        )


def fit_category_splits(dataset: Dataset, feature_index: int, tree_params: TreeParams) -> CategorySplits:
    data = _select_present_categories(dataset, feature_index)
    feature = data.features[0]
    stump = fit_tree(data.training_data, tree_params._replace(max_depth=1), 0)
    if len(stump) == 1:
        raise create_no_split_error(data)
    root = NodeSamples(data, tree_params, np.ones(len(data), bool), float(stump.impurity[0]))

    codes = np.arange(len(feature.levels))
    stump_leaves = stump.apply(codes[:, None])
    smaller_subset = min((codes[stump_leaves == leaf] for leaf in stump.leaves), key=len)
    one_hot_features = [replace(feature, level=feature.levels[code]) for code in smaller_subset]
    one_hot_data = data.with_features(smaller_subset == data.X, one_hot_features)
    one_hot_tree = fit_tree(one_hot_data.training_data, tree_params, 0)
    return CategorySplits(
        data=data,
        missing_count=len(dataset) - len(data),
        groups=GroupMeans.from_groups(data, data.X[:, 0]),
        stump=stump,
        scan=root.scan_features(stump)[0],
        smaller_subset=smaller_subset,
        one_hot_data=one_hot_data,
        one_hot_tree=one_hot_tree,
        leaf_by_category=one_hot_tree.apply(smaller_subset == codes[:, None]),
    )


def _select_present_categories(dataset: Dataset, feature_index: int) -> Dataset:
    """Return the feature alone, without its missing rows, and recoded to the categories that occur."""
    feature = dataset.features[feature_index]
    data = dataset.select_rows(np.flatnonzero(~np.isnan(dataset.X[:, feature_index])))
    present_codes, codes = np.unique(data.X[:, feature_index], return_inverse=True)
    levels = tuple(feature.levels[int(code)] for code in present_codes)
    return data.with_features(codes[:, None], [replace(feature, levels=levels)])
