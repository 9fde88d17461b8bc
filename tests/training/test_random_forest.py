import numpy as np
import oracle
import pytest
from training_cases import assert_same_trees, make_training_data

from explainer.training.random_forest import fit_forest
from explainer.training.tree_params import TreeParams


def test_trees_do_not_depend_on_the_thread_count():
    data = make_training_data(*oracle.generate_dataset(0, 500, has_missing=True))
    serial = fit_forest(data, TreeParams(max_features=3), 12, 0, thread_count=1)
    parallel = fit_forest(data, TreeParams(max_features=3), 12, 0, thread_count=3)
    assert_same_trees(parallel.ensemble, serial.ensemble)


@pytest.mark.parametrize("max_leaf_nodes", [None, 12])
def test_each_split_is_the_best_among_the_sampled_features(max_leaf_nodes):
    X, y = oracle.generate_dataset(0, 60, 2)
    data = make_training_data(X, y, 2)
    params = TreeParams(max_features=2, max_leaf_nodes=max_leaf_nodes)
    forest = fit_forest(data, params, 1, 0)
    (tree,) = forest.ensemble.trees
    weight = np.bincount(next(forest.iter_bags(data)), minlength=60).astype(float)
    sampled_features = forest.get_sampled_features(data, params, 0)
    for node in tree.split_nodes:
        row_mask = tree.is_in_subtree(node, tree.apply(X)) & (weight > 0)
        assert tree.feature[node] in sampled_features[node]
        assert len(sampled_features[node]) <= 2
        gains = [
            oracle.compute_gain(y[row_mask], weight[row_mask], is_left, "gini")
            for feature in sampled_features[node]
            for is_left in oracle.list_threshold_masks(X[row_mask, feature])
        ]
        assert tree.gain[node] == pytest.approx(float(max(gains)))
