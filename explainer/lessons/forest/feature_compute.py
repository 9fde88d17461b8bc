"""The features that were sampled at a split, and the gain that each feature could have given."""

from dataclasses import dataclass, replace

import numpy as np

from explainer.formatting.numbers import NumberFormat
from explainer.lessons.forest.compute import ForestComparison, ForestEvaluation
from explainer.training.decision_tree import list_candidates_by_feature
from explainer.training.random_forest import fit_seeded_forest
from explainer.training.training_data import TrainingData
from explainer.training.tree_params import TreeParams


@dataclass(frozen=True, eq=False)
class FeatureSample:
    sampled_features: list[int]
    split_feature: int
    gains: np.ndarray  # (n_features,), of each feature's best split, whether or not it was sampled

    @property
    def gain_format(self) -> NumberFormat:
        return NumberFormat.for_magnitude(float(self.gains.max()))

    @property
    def best_feature(self) -> int:
        """`split_feature`, unless another feature's gain is higher as displayed."""
        best_feature = int(self.gains.argmax())
        if self.gain_format.compare_values(self.gains[best_feature], self.gains[self.split_feature]) > 0:
            return best_feature
        return self.split_feature

    @property
    def omits_best_feature(self) -> bool:
        return self.best_feature != self.split_feature


def compute_root_gains(comparison: ForestComparison) -> FeatureSample:
    """Return the gains at the root of the single tree, where every feature is a candidate."""
    train = comparison.train
    all_rows = np.ones(len(train), bool)
    gains = _compute_best_gains(train.training_data, comparison.bagging.tree_params, all_rows)
    return FeatureSample(list(range(len(gains))), int(comparison.single_tree.tree.feature[0]), gains)


def list_feature_samples(forest: ForestEvaluation, tree_index: int, max_count: int) -> list[FeatureSample]:
    """Refit one tree, and return its first `max_count` splits in breadth-first order."""
    data = forest.holdout.train.training_data
    refitted = fit_seeded_forest(data, forest.tree_params, forest.seeds[tree_index : tree_index + 1])
    (tree,) = refitted.ensemble.trees
    features_by_node = refitted.get_sampled_features(data, forest.tree_params, 0)
    sample_counts = np.bincount(forest.get_bag(tree_index), minlength=len(data.y))
    bag_data = replace(data, sample_weight=sample_counts.astype(float))
    leaf_indices = tree.apply(data.X)
    nodes = np.sort(tree.split_nodes)
    nodes = nodes[np.argsort(tree.depth[nodes], kind="stable")]
    samples = []
    for node in nodes[:max_count].tolist():
        gains = _compute_best_gains(bag_data, forest.tree_params, tree.is_in_subtree(node, leaf_indices))
        samples.append(FeatureSample(features_by_node[node], int(tree.feature[node]), gains))
    return samples


def _compute_best_gains(data: TrainingData, tree_params: TreeParams, row_mask: np.ndarray) -> np.ndarray:
    candidates_by_feature = list_candidates_by_feature(
        data, tree_params._replace(max_features=None), row_mask
    )
    return np.array([candidates["gain"].max(initial=0) for candidates in candidates_by_feature])
