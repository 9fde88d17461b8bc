import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from training_cases import fit_newton_on_arrays

from explainer.training.newton_params import compute_bin_lower_bounds
from explainer.trees import StopReason


def compute_newton_gain(gradients, hessians, rows, is_left, reg_lambda):
    children_score = oracle.compute_children_newton_score(gradients, hessians, rows, is_left, reg_lambda)
    return float(children_score - oracle.compute_newton_score(gradients, hessians, rows, reg_lambda))


@given(st.integers(0, 10**6), st.sampled_from([0, 2, 3]), st.sampled_from(["exact", "hist"]), st.booleans())
def test_every_node_selects_the_best_split_of_its_sample(seed, n_classes, tree_method, has_missing):
    X, y = oracle.generate_dataset(seed, 40, n_classes, has_missing)
    params = {
        "n_estimators": 2,
        "max_depth": 2,
        "min_child_weight": 0.5,
        "subsample": 0.7,
        "colsample_bytree": 0.6,
    }
    fit = fit_newton_on_arrays(X, y, n_classes, tree_method=tree_method, **params)
    tree = fit.ensemble.rounds[1][0]
    is_sampled, features = fit.get_tree_sample(1)
    gradients, hessians = (array[:, 0] for array in fit.compute_gradients(1))
    assert len(features) == 4
    assert tree.row_count[0] == is_sampled.sum()
    for node in np.flatnonzero(tree.depth < 2):
        row_mask = tree.is_in_subtree(node, tree.apply(X)) & is_sampled
        rows = np.flatnonzero(row_mask)
        expected_gains = [
            compute_newton_gain(gradients, hessians, rows, is_left, reg_lambda=1)
            for feature in features
            for is_left in oracle.list_threshold_masks(X[rows, feature])
            if min(hessians[rows[is_left]].sum(), hessians[rows[~is_left]].sum()) >= 0.5
        ]
        assert tree.gain[node] * tree.weight[node] == pytest.approx(max([0, *expected_gains]), abs=1e-4)
        by_feature = fit.find_split_candidates(gradients, hessians, row_mask).by_feature
        gains = np.concatenate([by_feature[feature]["gain"] for feature in features])
        np.testing.assert_allclose(gains * tree.weight[node], expected_gains, atol=1e-4)
        if tree.weight[node] >= 0.5:
            newton_step = -gradients[rows].sum() / (hessians[rows].sum() + 1)
            assert tree.value[node, 0] == pytest.approx(newton_step, abs=1e-6)


@pytest.mark.parametrize("tree_method", ["exact", "hist"])
def test_categorical_split_is_the_best_of_all_subsets(tree_method):
    rng = np.random.default_rng(0)
    codes = np.where(rng.random(300) < 0.1, np.nan, rng.integers(0, 6, 300))
    y = (np.nan_to_num(codes) % 2 + rng.normal(size=300) > 0.5).astype(int)
    params = {
        "n_estimators": 2,
        "max_depth": 1,
        "reg_lambda": 0,
        "subsample": 0.7,
        "tree_method": tree_method,
    }
    fit = fit_newton_on_arrays(codes[:, None], y, 2, categorical_features=[0], **params)
    tree = fit.ensemble.trees[1]
    gradients, hessians = (array[:, 0] for array in fit.compute_gradients(1))
    is_sampled, _ = fit.get_tree_sample(1)
    rows = np.flatnonzero(is_sampled)
    masks = oracle.list_subset_masks(codes[rows])
    best_gain = max(compute_newton_gain(gradients, hessians, rows, mask, reg_lambda=0) for mask in masks)
    assert tree.subset[0]
    assert tree.gain[0] * tree.weight[0] == pytest.approx(best_gain, rel=1e-5)


def fit_single_tree(X, y, n_classes, **params):
    return fit_newton_on_arrays(X, y, n_classes, n_estimators=1, **params).ensemble.trees[0]


def test_gamma_prunes_after_exact_search_but_stops_histogram_search():
    X = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], [20, 21, 22, 24], axis=0)
    y = X[:, 0] ^ X[:, 1]
    assert len(fit_single_tree(X, y, 2, gamma=5, tree_method="exact").leaves) == 4
    assert fit_single_tree(X, y, 2, gamma=5, tree_method="hist").stop_reason.tolist() == [StopReason.MIN_GAIN]


def test_grow_policy_splits_by_level_or_by_gain():
    X, y = oracle.generate_dataset(0, 2_000)
    depthwise = fit_single_tree(X, np.exp(y), 0, max_leaves=8, max_depth=0, grow_policy="depthwise")
    lossguide = fit_single_tree(X, np.exp(y), 0, max_leaves=8, max_depth=0, grow_policy="lossguide")
    assert len(depthwise.leaves) == len(lossguide.leaves) == 8
    assert np.all(np.diff(depthwise.depth[depthwise.split_nodes]) >= 0)
    assert lossguide.depth.max() > depthwise.depth.max()


def test_bins_have_equal_counts_or_one_value_each():
    values = np.random.default_rng(0).normal(size=1_024).astype(np.float32)
    bin_indices = np.searchsorted(compute_bin_lower_bounds(values, 256), values, "right") - 1
    assert set(np.bincount(bin_indices)) == {4}
    assert compute_bin_lower_bounds(np.float32([2, np.nan, 1, 2]), 2).tolist() == [1, 2]
    assert compute_bin_lower_bounds(np.float32([np.nan]), 2).tolist() == []
