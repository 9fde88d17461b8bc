"""Comparisons of splits, the training fit, lookahead and pruning."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

from explainer.lessons.common.tree_growth.compute import compare_gain_ratios, compare_gains, evaluate_fit
from explainer.lessons.common.tree_growth.lookahead import find_better_two_levels
from explainer.lessons.common.tree_growth.pruning import replay_pruning
from explainer.lessons.split.lesson import SplitLesson
from explainer.trees import StopReason


def grow_tree(*arguments, **settings):
    return SplitLesson(*arguments, **settings).grow_tree()


def get_stop_reasons(tree):
    return [StopReason(stop) for stop in tree.stop_reason[tree.leaves]]


def test_iris_root_is_tie_between_petal_features():
    comparison = compare_gains(grow_tree("iris").get_scans(0))
    conditions = {scan.best_condition for scan in (comparison.best, *comparison.tied_scans)}
    assert conditions == {"petal width ≤ 0.8", "petal length ≤ 2.45"}


def test_iris_second_split_has_close_runner_up():
    grown = grow_tree("iris")
    comparison = compare_gains(grown.get_scans(grown.tree.right[0]))
    assert comparison.best.best_condition == "petal width ≤ 1.75"
    assert comparison.runner_up.gain == pytest.approx(0.374, abs=5e-4)
    assert comparison.is_runner_up_close


def test_iris_fit():
    grown = grow_tree("iris")
    fit = evaluate_fit(grown.root, grown.tree)
    assert fit.correct_row_count == 144
    assert fit.accuracy == pytest.approx(144 / 150)
    assert get_stop_reasons(grown.tree) == [StopReason.PURE, StopReason.MAX_DEPTH, StopReason.MAX_DEPTH]


def test_removed_fraction_of_variance_is_r2():
    grown = grow_tree("diabetes")
    X, y = grown.data.X, grown.data.y
    expected = DecisionTreeRegressor(max_depth=2).fit(X, y).score(X, y)
    assert evaluate_fit(grown.root, grown.tree).removed_fraction == pytest.approx(expected)


def test_max_leaf_nodes_stops_every_leaf():
    tree = grow_tree("sine", max_depth=None, max_leaf_nodes=5).tree
    assert get_stop_reasons(tree) == [StopReason.MAX_LEAF_NODES] * 5


def test_absolute_error_predicts_medians():
    frame = pd.DataFrame({"x": [0, 0, 0, 1, 1, 1], "y": [1.5, 2.5, 9.5, 20.5, 21.5, 30.5]})
    tree = grow_tree(frame, "y", criterion="absolute_error").tree
    assert tree.value[tree.leaves, 0].tolist() == [2.5, 21.5]


def test_lookahead_solves_xor():
    grown = grow_tree("xor")
    assert compare_gains(grown.get_scans(0)).is_weak
    assert find_better_two_levels(grown).impurity == pytest.approx(0)


def test_lookahead_is_omitted_for_pure_noise():
    assert find_better_two_levels(grow_tree("xor", noise=0.5)) is None


def test_gain_ratio_prefers_unbalanced_split(gain_ratio_frame):
    assert (
        grow_tree(gain_ratio_frame, "y", criterion="entropy").get_scans(0)[0].best_condition == "even ≤ 0.5"
    )
    comparison = compare_gain_ratios(grow_tree(gain_ratio_frame, "y", criterion="gain_ratio").get_scans(0))
    assert comparison.best.best_condition == "lopsided ≤ 0.5"
    assert comparison.best.child_weights == [29, 11]
    assert [scan.feature_name for scan in comparison.eligible_scans] == ["lopsided", "even"]
    assert comparison.higher_gain_scan.feature_name == "even"


def test_pruning_stops_at_first_link_above_ccp_alpha():
    *pruned, kept = replay_pruning(grow_tree("iris", max_depth=None, ccp_alpha=0.02)).decisions
    alphas = [decision.effective_alpha for decision in (*pruned, kept)]
    assert alphas == sorted(alphas)
    assert pruned[-1].effective_alpha <= 0.02 < kept.effective_alpha
    assert all(decision.is_pruned for decision in pruned)
    assert not kept.is_pruned


def test_small_ccp_alpha_prunes_nothing():
    pruning = replay_pruning(grow_tree("iris", ccp_alpha=0.001))
    assert pruning.pruned_nodes == []
    assert [decision.is_pruned for decision in pruning.decisions] == [False]


def test_effective_alphas_equal_scikit_learn_path():
    grown = grow_tree("diabetes", max_depth=4, ccp_alpha=100)
    estimator = DecisionTreeRegressor(max_depth=4)
    path_alphas = estimator.cost_complexity_pruning_path(grown.data.X, grown.data.y).ccp_alphas[1:]
    decisions = replay_pruning(grown).decisions
    np.testing.assert_allclose(
        [decision.effective_alpha for decision in decisions],
        path_alphas[[decision.pruned_count for decision in decisions]],
    )
    assert (
        sum(decision.skipped_count + 1 for decision in decisions) == np.count_nonzero(path_alphas <= 100) + 1
    )
