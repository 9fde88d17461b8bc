"""One numeric feature with missing values: the default direction of each split, and median imputation."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from explainer.analysis.split_search import FeatureScan, NodeSamples
from explainer.datasets import Dataset
from explainer.errors import UnsuitableTable
from explainer.training.decision_tree import fit_tree
from explainer.training.tree_params import TreeParams
from explainer.trees import Tree

RIGHT, LEFT = range(2)  # the values of a node's `missing_left`
PRESENT, MISSING = range(2)  # the groups of `GroupMeans` over a mask of missing values


def create_no_split_error(data: Dataset) -> UnsuitableTable:
    name = data.features[0].name
    return UnsuitableTable(f"“{name}” or the target varies too little for any cut. Rescale it.")


def list_columns_with_missing_values(data: Dataset) -> list[str]:
    """Return the numeric features that can be split, by descending count of missing values."""
    missing_counts = {}
    for feature, values in zip(data.features, data.X.T, strict=True):
        is_missing = np.isnan(values)
        if not feature.levels and is_missing.any() and is_varying(values[~is_missing]) and is_varying(data.y):
            missing_counts[feature.name] = int(is_missing.sum())
    return sorted(missing_counts, key=lambda name: -missing_counts[name])


def is_varying(values: np.ndarray) -> bool:
    return len(values) > 0 and bool(np.ptp(values))


def impute_medians(data: Dataset, reference: Dataset) -> Dataset:
    """Replace the missing values of each numeric feature by its median in `reference`."""
    X = data.X.copy()
    for index, feature in enumerate(data.features):
        values = reference.X[:, index]
        present_values = values[~np.isnan(values)]
        if len(present_values) and not feature.levels:
            X[np.isnan(X[:, index]), index] = np.median(present_values)
    return data.with_features(X, data.features)


@dataclass(frozen=True, eq=False)
class GroupMeans:
    """The mean target in each group of rows. For classification, it is the proportion of one class."""

    data: Dataset
    group_indices: np.ndarray  # (n_samples,)
    class_index: int | None  # None for regression
    values: np.ndarray  # (n_samples,): the target, or whether it equals `class_index`
    means: np.ndarray  # (n_groups,)

    @classmethod
    def from_groups(cls, data: Dataset, groups: np.ndarray) -> GroupMeans:
        group_indices = groups.astype(int)

        def compute_means(values: np.ndarray) -> np.ndarray:
            return np.bincount(group_indices, values) / np.bincount(group_indices)

        if data.task.is_regression:
            return cls(data, group_indices, None, data.y, compute_means(data.y))
        indicators = data.y == np.arange(data.task.class_count)[:, None]
        if data.task.is_binary:
            class_index = 1  # the class by which the kernel orders categories
        else:
            class_index = int(np.argmax([np.ptp(compute_means(indicator)) for indicator in indicators]))
        values = indicators[class_index]
        return cls(data, group_indices, class_index, values, compute_means(values))

    @property
    def is_difference_significant(self) -> bool:
        """Whether the means of two groups are more than two standard errors apart."""
        group_sizes = np.bincount(self.group_indices)
        standard_error = self.values.std() * np.sqrt((1 / group_sizes).sum())
        return bool(np.ptp(self.means) > 2 * standard_error)


@dataclass(frozen=True, eq=False)
class DirectionSearch:
    """A split node of a tree on one feature, with a scan for each side that its missing values can take."""

    data: Dataset
    tree: Tree
    node: int
    row_mask: np.ndarray  # (n_samples,) bool: the rows in `node`
    best_scan: FeatureScan  # over both sides
    scans_by_side: Mapping[int, FeatureScan]  # omits a side that has no candidate

    @classmethod
    def from_node(cls, data: Dataset, tree_params: TreeParams, tree: Tree, node: int) -> DirectionSearch:
        row_mask = tree.is_in_subtree(node, tree.apply(data.X))
        samples = NodeSamples(data, tree_params, row_mask, float(tree.impurity[node]))
        scan = samples.scan_features(tree, node)[0]
        scans_by_side = {}
        for side in (LEFT, RIGHT):
            candidates = scan.all_candidates[scan.all_candidates["missing_left"] == side]
            if side == scan.best_candidate["missing_left"]:
                scans_by_side[side] = replace(scan, all_candidates=candidates)
            elif len(candidates):
                best_candidate = candidates[candidates["gain"].argmax()]
                scans_by_side[side] = replace(scan, all_candidates=candidates, best_candidate=best_candidate)
        return cls(data, tree, node, row_mask, scan, scans_by_side)

    @property
    def chosen_side(self) -> int:
        return int(self.best_scan.best_candidate["missing_left"])

    def build_tree(self, side: int) -> Tree:
        """Return `tree` with the best split for `side` at `node`. It is valid down to the node's children."""
        tree = self.tree
        task = self.data.task
        threshold = self.scans_by_side[side].best_candidate["threshold"]
        nodes = tree.nodes.copy()
        nodes["threshold"][self.node] = threshold
        nodes["missing_left"][self.node] = side
        value = tree.value.copy()
        x = self.data.X[:, 0]
        goes_left = np.where(np.isnan(x), side == LEFT, x <= threshold)
        for child, mask in ((tree.left[self.node], goes_left), (tree.right[self.node], ~goes_left)):
            y = self.data.y[self.row_mask & mask]
            nodes["row_count"][child] = nodes["weight"][child] = len(y)
            if task.is_classification:
                value[child] = np.bincount(y.astype(int), minlength=task.class_count) / len(y)
            else:
                value[child] = y.mean()
        return replace(tree, nodes=nodes, value=value)


def search_directions(data: Dataset, tree_params: TreeParams) -> list[DirectionSearch]:
    """Search the root and then the child that gets its missing values, while both sides have candidates."""
    tree = fit_tree(data.training_data, tree_params._replace(max_depth=2), 0)
    missing_child = int(tree.left[0] if tree.missing_left[0] else tree.right[0])
    searches = []
    for node in (0, missing_child):
        if tree.feature[node] < 0:
            break
        search = DirectionSearch.from_node(data, tree_params, tree, node)
        if len(search.scans_by_side) < 2:
            break
        searches.append(search)
    if not searches:
        raise create_no_split_error(data)
    return searches


@dataclass(frozen=True, eq=False, kw_only=True)
class MedianImputation:
    median: float
    imputed_count: int
    observed_median_count: int  # the rows whose value was the median before imputation
    original_scan: FeatureScan  # of the root before imputation, for the chosen side
    search: DirectionSearch  # of the root of a stump on the imputed feature


def refit_after_imputation(root: DirectionSearch, tree_params: TreeParams) -> MedianImputation:
    x = root.data.X[:, 0]
    median = np.nanmedian(x)
    imputed = impute_medians(root.data, root.data)
    stump = fit_tree(imputed.training_data, tree_params._replace(max_depth=1), 0)
    return MedianImputation(
        median=float(median),
        imputed_count=int(np.isnan(x).sum()),
        observed_median_count=int((x == median).sum()),
        original_scan=root.scans_by_side[root.chosen_side],
        search=DirectionSearch.from_node(imputed, tree_params, stump, 0),
    )
