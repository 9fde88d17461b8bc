import numpy as np
import pytest

import explainer
from explainer.lessons.common.newton.captions import format_full_condition
from explainer.lessons.common.newton.compute import EXAMPLE_ROUND, NewtonRound
from explainer.lessons.histograms.compute import BinnedFeature, HistogramSubtraction, find_root_scan
from explainer.lessons.histograms.grow_policy_compute import PolicyRun


@pytest.fixture(scope="module")
def example_round():
    train = explainer.lesson("histograms").definition.holdout.train
    return NewtonRound.fit(train, EXAMPLE_ROUND, random_state=0)


def bin_total_charges(round_, max_bin):
    feature_names = [feature.name for feature in round_.data.features]
    return BinnedFeature.from_exact_round(round_, feature_names.index("total_charges"), max_bin)


def test_more_bins_approach_exact_gain_with_fewer_candidates(example_round):
    coarse = bin_total_charges(example_round, 2).scan
    fine = bin_total_charges(example_round, 256).scan
    exact = find_root_scan(example_round, fine.feature)
    assert exact.gain > 0
    assert coarse.gain < 0.8 * exact.gain
    assert 0.95 * exact.gain < fine.gain <= exact.gain
    assert len(fine.distinct_candidates) <= 256
    assert len(exact.distinct_candidates) > 5 * 256


@pytest.mark.parametrize("max_bin", [8, 256])
def test_histogram_reproduces_kernel_gains(example_round, max_bin):
    binned = bin_total_charges(example_round, max_bin)
    assert binned.has_missing
    sums = np.column_stack([binned.root_histogram.gradient_sums, binned.root_histogram.hessian_sums])
    candidates = binned.scan.all_candidates
    candidates = candidates[np.isfinite(candidates["threshold"])]
    last_left_bins = np.searchsorted(binned.lower_bounds, candidates["threshold"]) - 1
    left_sums = sums.cumsum(axis=0)[last_left_bins] + np.outer(candidates["missing_left"], sums[-1])
    parent_sums = sums.sum(axis=0)
    right_sums = parent_sums - left_sums
    left, right, parent = (G**2 / (H + 1) for G, H in (left_sums.T, right_sums.T, parent_sums))
    np.testing.assert_allclose(candidates["gain"], left + right - parent, atol=1e-4)


def test_condition_names_child_whose_sums_include_missing_values(example_round):
    scan = bin_total_charges(example_round, 32).scan
    left_sums, _ = scan.child_sums
    last_index = len(scan.plotted_candidates) - 1
    for index, candidate in enumerate(scan.plotted_candidates[:last_index]):
        non_missing_sum = example_round.hessians[scan.values <= candidate["threshold"]].sum()
        expected_suffix = "(gaps left)" if non_missing_sum + 1 < left_sums[index, 1] else "(gaps right)"
        assert format_full_condition(scan, index).endswith(expected_suffix)
    assert format_full_condition(scan, last_index) == "total_charges is known"


def test_subtraction_equals_histogram_of_larger_child(example_round):
    binned = bin_total_charges(example_round, 256)
    tree = binned.round_.tree
    larger_child = max(tree.left[0], tree.right[0], key=lambda child: tree.row_count[child])
    expected = binned.build_histogram(tree.is_in_subtree(larger_child, binned.round_.leaf_indices))
    np.testing.assert_array_equal(HistogramSubtraction.from_feature(binned).larger_child, expected)


def test_leaf_wise_growth_splits_leaf_with_highest_gain(example_round):
    round_ = example_round.replace_params(
        tree_method="hist", grow_policy="lossguide", max_leaves=10, max_depth=0
    )
    run = PolicyRun(round_, model=None)
    assert len(run.split_order) == 9
    for split_count, node in enumerate(run.split_order[1:], 1):
        split_nodes = run.split_order[:split_count]
        children = np.flatnonzero(np.isin(round_.tree.parent, split_nodes))
        leaves = np.setdiff1d(children, split_nodes)
        assert node == leaves[run.best_gains[leaves].argmax()]
