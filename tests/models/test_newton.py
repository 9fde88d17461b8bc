"""The exact method equals XGBoost's or first differs at a verified tie. The hist method's loss is close."""

import json
from itertools import batched

import numpy as np
import oracle
import pytest
import xgboost
from sklearn.metrics import log_loss, mean_squared_error
from training_cases import assert_same_trees, fit_newton_on_arrays

from explainer import models
from explainer.training.newton_params import NewtonParams

CONSTANT_FEATURE = 3  # with missing values XGBoost mirrors its split, so the subtrees cannot be compared


def create_estimator(n_classes, **params):
    return (models.NewtonBoostingClassifier if n_classes else models.NewtonBoostingRegressor)(**params)


def create_xgboost_estimator(n_classes, **params):
    return (xgboost.XGBClassifier if n_classes else xgboost.XGBRegressor)(n_jobs=1, **params)


def read_xgboost_trees(estimator):
    document = json.loads(estimator.get_booster().save_raw("json"))
    return document["learner"]["gradient_booster"]["model"]["trees"]


def compare_with_xgboost_tree(actual, expected, X, gradients, hessians, params):
    """Return True if the trees are identical, or False if they first differ at a tie. Otherwise fail."""
    stack = [(0, 0, np.flatnonzero(hessians))]
    while stack:
        node, expected_node, rows = stack.pop()
        condition = expected["split_conditions"][expected_node]  # in a leaf, its value
        assert (actual.feature[node] < 0) == (expected["left_children"][expected_node] < 0)
        assert actual.weight[node] == pytest.approx(expected["sum_hessian"][expected_node], rel=1e-5)
        if actual.feature[node] < 0:
            assert actual.value[node, 0] * params.learning_rate == pytest.approx(
                condition, rel=1e-5, abs=1e-6
            )
            continue
        x = X[rows, expected["split_indices"][expected_node]].astype(np.float32)
        missing_left = expected["default_left"][expected_node] > 0
        expected_is_left = np.where(np.isnan(x), missing_left, x < np.float32(condition))
        is_left = oracle.apply_node_split(actual, node, X[rows])
        if not np.array_equal(is_left, expected_is_left):
            score, expected_score = (
                oracle.compute_children_newton_score(gradients, hessians, rows, mask, params.reg_lambda)
                for mask in (is_left, expected_is_left)
            )
            assert abs(score - expected_score) <= 1e-6 * score
            assert (
                min(hessians[rows[is_left]].sum(), hessians[rows[~is_left]].sum()) >= params.min_child_weight
            )
            return False
        stack.append((actual.left[node], expected["left_children"][expected_node], rows[is_left]))
        stack.append((actual.right[node], expected["right_children"][expected_node], rows[~is_left]))
    return True


def compare_round(trees, xgboost_trees, X, fit, round_index):
    """Yield `compare_with_xgboost_tree` for each output, with the gradients of that round of `fit`."""
    gradients, hessians = fit.compute_gradients(round_index)
    for output, (actual, expected) in enumerate(zip(trees, xgboost_trees, strict=True)):
        yield compare_with_xgboost_tree(
            actual, expected, X, gradients[:, output], hessians[:, output], fit.params
        )


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"gamma": 1.5},
        {"reg_lambda": 10, "min_child_weight": 5},
        {"reg_lambda": 0, "max_depth": 3, "learning_rate": 0.1},
    ],
    ids=str,
)
@pytest.mark.parametrize("has_missing", [False, True])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_exact_method_equals_xgboost(params, has_missing, n_classes):
    params = {"n_estimators": 8, "tree_method": "exact"} | params
    identical_count = 0
    for seed in range(4):
        X, y = oracle.generate_dataset(seed, 300, n_classes, has_missing)
        X = np.delete(X, CONSTANT_FEATURE, axis=1)
        weight = np.random.default_rng(seed).choice([0.5, 1, 2], 300) if seed == 3 else None
        actual = create_estimator(n_classes, **params).fit(X, y, sample_weight=weight)
        expected = create_xgboost_estimator(n_classes, **params).fit(X, y, sample_weight=weight)
        fit = fit_newton_on_arrays(X, y, n_classes, weight, **params)
        xgboost_rounds = batched(read_xgboost_trees(expected), len(actual.intercept_), strict=True)
        rounds = enumerate(zip(actual.ensemble_.rounds, xgboost_rounds, strict=True))
        if all(all(compare_round(*trees, X, fit, round_index)) for round_index, trees in rounds):
            identical_count += 1
            expected_margin = expected.predict(X, output_margin=True).reshape(300, -1)
            np.testing.assert_allclose(actual.ensemble_.compute_margin(X), expected_margin, atol=1e-5)
    assert identical_count >= 2


@pytest.mark.parametrize("has_missing", [False, True])
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_rounds_after_a_tie_equal_xgboost_restarted_from_the_same_margins(has_missing, n_classes):
    X, y = oracle.generate_dataset(5, 300, n_classes, has_missing)
    X = np.delete(X, CONSTANT_FEATURE, axis=1)
    fit = fit_newton_on_arrays(X, y, n_classes, n_estimators=30, max_depth=4, tree_method="exact")
    is_identical = []
    for round_index, trees in enumerate(fit.ensemble.rounds):
        expected = create_xgboost_estimator(n_classes, n_estimators=1, max_depth=4, tree_method="exact")
        expected.fit(X, y, base_margin=fit.compute_margin_before(round_index).T)
        is_identical += compare_round(trees, read_xgboost_trees(expected), X, fit, round_index)
    assert np.mean(is_identical) > 0.9


@pytest.mark.parametrize("n_classes", [0, 2])
def test_binning_hundreds_of_values_gives_the_same_trees_as_presorting(n_classes):
    X, y = oracle.generate_dataset(2, 3_000, n_classes, has_missing=True)
    X[:, 0] = X[:, 0].round(2)
    assert 400 < len(np.unique(X[:, 0])) < 700
    params = {"n_estimators": 10, "max_depth": 3, "tree_method": "exact"}
    binned = create_estimator(n_classes, **params).fit(X, y)  # only the estimator indexes with max_depth
    presorted = fit_newton_on_arrays(X, y, n_classes, **params)
    assert_same_trees(binned.ensemble_, presorted.ensemble)


@pytest.mark.parametrize("has_missing", [False, True])
def test_unseen_rows_and_importances_equal_xgboost(has_missing):
    X, y = oracle.generate_dataset(1, 3_000, 2, has_missing)
    X = X[:, :3]
    actual = create_estimator(2, tree_method="exact", max_depth=3).fit(X[:2000], y[:2000])
    expected = create_xgboost_estimator(2, tree_method="exact", max_depth=3).fit(X[:2000], y[:2000])
    X[::7, 0] = np.nan
    np.testing.assert_allclose(actual.predict_proba(X), expected.predict_proba(X), atol=1e-5)
    np.testing.assert_allclose(actual.feature_importances_, expected.feature_importances_, atol=1e-5)


def sum_holdout_losses(create, n_classes, params):
    total_loss = 0
    for seed in range(12):
        X, y = oracle.generate_dataset(seed, 6_000, n_classes, has_missing=seed % 2)
        model = create(n_classes, n_estimators=20, random_state=seed, **params).fit(X[:3_000], y[:3_000])
        if n_classes:
            total_loss += log_loss(y[3_000:], model.predict_proba(X[3_000:]))
        else:
            total_loss += mean_squared_error(y[3_000:], model.predict(X[3_000:]))
    return total_loss


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"max_bin": 16},
        {"grow_policy": "lossguide", "max_leaves": 12, "max_depth": 0},
        {"max_leaves": 11, "gamma": 1},
        {"subsample": 0.8, "colsample_bytree": 0.8},
    ],
    ids=str,
)
@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_hist_loss_is_within_a_percent_of_xgboost(params, n_classes):
    expected = sum_holdout_losses(create_xgboost_estimator, n_classes, params)
    assert sum_holdout_losses(create_estimator, n_classes, params) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    "params",
    [
        {"tree_method": "approx"},
        {"max_bin": 1},
        {"subsample": 0},
        {"gamma": -1},
        {"grow_policy": "x"},
        {"max_leaves": 4, "tree_method": "exact"},
    ],
    ids=str,
)
def test_error_names_the_invalid_parameter(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        models.NewtonBoostingClassifier(**params).fit([[0], [1]], [0, 1])


@pytest.mark.parametrize(
    "params",
    [{}, {"tree_method": "exact", "gamma": 1}, {"max_leaves": 9, "subsample": 0.7, "colsample_bytree": 0.5}],
    ids=str,
)
def test_trees_do_not_depend_on_the_thread_count(params):
    X, y = oracle.generate_dataset(0, 3_000, 3, has_missing=True)
    X = np.hstack([X, X[:, ::-1]])  # so that features on different threads tie
    serial = models.NewtonBoostingClassifier(n_estimators=3, n_jobs=1, **params).fit(X, y)
    for n_jobs in (2, 3):
        parallel = models.NewtonBoostingClassifier(n_estimators=3, n_jobs=n_jobs, **params).fit(X, y)
        assert_same_trees(parallel.ensemble_, serial.ensemble_)


def test_exception_in_one_thread_aborts_the_fit(monkeypatch):
    build_feature_index = NewtonParams.build_feature_index

    def fail_in_second_thread(self, X, assigned_features):
        if assigned_features.start:
            raise MemoryError
        return build_feature_index(self, X, assigned_features=assigned_features)

    monkeypatch.setattr(NewtonParams, "build_feature_index", fail_in_second_thread)
    with pytest.raises(MemoryError):
        models.NewtonBoostingRegressor(n_jobs=2).fit(*oracle.generate_dataset(0, 4_000))
