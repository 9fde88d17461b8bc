"""The estimators equal scikit-learn's, or first differ at a verified tie."""

import numpy as np
import oracle
import pytest
import xgboost
from sklearn import ensemble, tree
from sklearn.utils.estimator_checks import parametrize_with_checks

from explainer import datasets, models

TREE_PARAMS = [
    {},
    {"max_depth": 4},
    {"min_samples_leaf": 7, "min_samples_split": 0.1},
    {"max_features": 2},
    {"max_features": 1},
    {"max_features": "sqrt", "min_weight_fraction_leaf": 0.03},
    {"max_leaf_nodes": 9},
    {"max_depth": 5, "ccp_alpha": 0.0071},
]


def get_reference_class(name):
    if name.startswith("NewtonBoosting"):
        return getattr(xgboost, name.replace("NewtonBoosting", "XGB"))
    return getattr(tree if name.startswith("DecisionTree") else ensemble, name)


def fit_with_reference(name, X, y, sample_weight=None, **params):
    """Return (treereel's estimator, the reference estimator), both fitted."""
    estimator_classes = getattr(models, name), get_reference_class(name)
    return [estimator_class(**params).fit(X, y, sample_weight) for estimator_class in estimator_classes]


@pytest.mark.parametrize("params", TREE_PARAMS, ids=str)
@pytest.mark.parametrize("has_missing", [False, True])
@pytest.mark.parametrize("n_classes", [2, 5])
def test_gini_trees_are_identical(params, has_missing, n_classes):
    for seed in range(5):
        X, y = oracle.generate_dataset(seed, 900, n_classes, has_missing)
        actual, expected = fit_with_reference(
            "DecisionTreeClassifier", X[:600], y[:600], random_state=seed, **params
        )
        X_unseen = oracle.generate_dataset(seed + 9, 300, has_missing=True)[0]
        assert np.array_equal(actual.apply(X), expected.apply(X))
        assert np.array_equal(actual.predict_proba(X_unseen), expected.predict_proba(X_unseen))


@pytest.mark.parametrize("params", TREE_PARAMS, ids=str)
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(
    ("criterion", "n_classes"), [("squared_error", 0), ("entropy", 2), ("entropy", 4), ("gini", 3)]
)
def test_trees_differ_only_at_ties(params, is_weighted, criterion, n_classes):
    name = "DecisionTreeClassifier" if n_classes else "DecisionTreeRegressor"
    for seed in range(4):
        X, y = oracle.generate_dataset(seed, 300, n_classes, has_missing=seed % 2)
        weight = np.random.default_rng(seed).choice([0, 0.3, 1, 2.7], 300) if is_weighted else np.ones(300)
        actual, expected = fit_with_reference(
            name, X, y, weight, criterion=criterion, random_state=seed, **params
        )
        if oracle.compare_with_sklearn_tree(actual.tree_, expected.tree_, X, y, weight, criterion):
            np.testing.assert_allclose(actual.predict(X), expected.predict(X))


@pytest.mark.parametrize(
    "params", [{}, {"bootstrap": False, "oob_score": False}, {"min_samples_leaf": 0.02}], ids=str
)
@pytest.mark.parametrize("weight", [None, np.arange(400) % 3 + 1.0])
def test_forest_classifiers_are_identical(params, weight):
    X, y = oracle.generate_dataset(0, 400, 3, has_missing=True)
    params = {"n_estimators": 40, "oob_score": True, "random_state": 5, "n_jobs": 2} | params
    actual, expected = fit_with_reference("RandomForestClassifier", X, y, weight, **params)
    np.testing.assert_allclose(actual.predict_proba(X), expected.predict_proba(X), atol=1e-12)
    if params["oob_score"]:
        np.testing.assert_allclose(actual.oob_decision_function_, expected.oob_decision_function_, atol=1e-12)
        assert actual.oob_score_ == expected.oob_score_


def test_forest_regressors_differ_only_at_ties():
    X, y = oracle.generate_dataset(1, 300)
    actual, expected = fit_with_reference("RandomForestRegressor", X, y, n_estimators=10, random_state=1)
    for actual_tree, estimator, bag in zip(
        actual.ensemble_.trees, expected.estimators_, expected.estimators_samples_, strict=True
    ):
        weight = np.bincount(bag, minlength=300).astype(float)
        oracle.compare_with_sklearn_tree(actual_tree, estimator.tree_, X, y, weight, "squared_error")
    y_integer = (10 * y).round()  # integer sums are exact, so ties resolve identically
    actual, expected = fit_with_reference(
        "RandomForestRegressor", X, y_integer, n_estimators=30, random_state=1, oob_score=True
    )
    np.testing.assert_allclose(actual.predict(X), expected.predict(X), atol=1e-12)
    assert actual.oob_score_ == pytest.approx(expected.oob_score_)


@pytest.mark.parametrize("n_classes", [0, 2, 4])
@pytest.mark.parametrize("params", [{}, {"max_leaf_nodes": 5}, {"max_features": 3, "max_depth": 2}], ids=str)
@pytest.mark.parametrize("weight", [None, np.random.default_rng(0).uniform(0.5, 2, 500)])
def test_boosting_matches_round_by_round(n_classes, params, weight):
    X, y = oracle.generate_dataset(2, 500, n_classes)
    name = "GradientBoostingClassifier" if n_classes else "GradientBoostingRegressor"
    actual, expected = fit_with_reference(
        name, X, y, weight, n_estimators=20, min_samples_leaf=5, random_state=3, **params
    )
    method_name = "staged_predict_proba" if n_classes else "staged_predict"
    np.testing.assert_allclose(
        list(getattr(actual, method_name)(X)), list(getattr(expected, method_name)(X)), atol=1e-10
    )
    np.testing.assert_allclose(actual.train_score_, expected.train_score_)
    if n_classes:
        np.testing.assert_allclose(actual.decision_function(X), expected.decision_function(X), atol=1e-10)


@pytest.mark.parametrize("seed", range(3))
def test_boosting_on_real_data_first_differs_at_a_tie(seed):
    data = datasets.load_dataset("breast-cancer")
    X, y = data.X, data.y
    actual, expected = fit_with_reference(
        "GradientBoostingClassifier", X, y, learning_rate=0.3, max_depth=2, n_estimators=6, random_state=seed
    )
    expected_by_round = [np.full(len(y), y.mean()), *(p[:, 1] for p in expected.staged_predict_proba(X))]
    for round_index, probabilities in enumerate(actual.staged_predict_proba(X)):
        trees = actual.ensemble_.trees[round_index], expected.estimators_[round_index, 0].tree_
        residuals = y - expected_by_round[round_index]
        is_identical = oracle.compare_with_sklearn_tree(
            *trees, X, residuals, np.ones(len(y)), "squared_error"
        )
        if not np.allclose(probabilities[:, 1], expected_by_round[round_index + 1], atol=1e-12):
            assert not is_identical
            break


@pytest.mark.parametrize("class_weight", ["balanced", {0: 5, 2: 0.5}], ids=str)
@pytest.mark.parametrize("weight", [None, np.arange(400) % 3 + 1.0])
@pytest.mark.parametrize("name", ["DecisionTreeClassifier", "RandomForestClassifier"])
def test_class_weight_matches(name, weight, class_weight):
    X, y = oracle.generate_dataset(0, 400, 8)
    y = np.minimum(y, 2)
    actual, expected = fit_with_reference(
        name, X, y, weight, class_weight=class_weight, max_depth=2, min_samples_leaf=9, random_state=0
    )
    np.testing.assert_allclose(actual.predict_proba(X), expected.predict_proba(X), atol=1e-12)
    np.testing.assert_allclose(actual.feature_importances_, expected.feature_importances_, atol=1e-12)


@pytest.mark.parametrize(("name", "n_classes"), [("DecisionTreeClassifier", 3), ("DecisionTreeRegressor", 0)])
def test_pruning_path_matches(name, n_classes):
    X, y = oracle.generate_dataset(4, 300, n_classes)

    def compute_path_without_ties(estimator):
        """Links with equal alpha may be pruned in any order, so only the last of each run is comparable."""
        path = estimator.cost_complexity_pruning_path(X, y)
        is_last_of_run = np.diff(path.ccp_alphas, append=np.inf) > 1e-12
        return np.array([path.ccp_alphas, path.impurities])[:, is_last_of_run]

    actual, expected = map(
        compute_path_without_ties, fit_with_reference(name, X, y, min_samples_leaf=3, random_state=0)
    )
    assert actual.shape[1] > 20
    np.testing.assert_allclose(actual, expected, atol=1e-12)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
@pytest.mark.parametrize(
    "params",
    [
        {"subsample": 0.6, "n_estimators": 15},
        {"n_iter_no_change": 3},
        {"subsample": 0.8, "n_iter_no_change": 2, "validation_fraction": 0.2},
    ],
    ids=str,
)
def test_subsampling_and_early_stopping_match(n_classes, params):
    X, y = oracle.generate_dataset(5, 600, n_classes)
    name = "GradientBoostingClassifier" if n_classes else "GradientBoostingRegressor"
    actual, expected = fit_with_reference(
        name, X[:, :4], y, learning_rate=0.5, max_depth=2, min_samples_leaf=25, random_state=1, **params
    )
    assert actual.n_estimators_ == expected.n_estimators_
    assert actual.n_estimators_ < 100
    np.testing.assert_allclose(actual.train_score_, expected.train_score_)
    np.testing.assert_allclose(actual.feature_importances_, expected.feature_importances_, atol=1e-10)
    assert actual.score(X[:, :4], y) == pytest.approx(expected.score(X[:, :4], y))


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("learning_rate", [1.0, 0.3])
def test_adaboost_matches(n_classes, learning_rate):
    X, y = oracle.generate_dataset(6, 400, n_classes)
    actual, expected = fit_with_reference(
        "AdaBoostClassifier", X, y, learning_rate=learning_rate, random_state=0
    )
    for name in ("estimator_weights_", "estimator_errors_", "feature_importances_"):
        np.testing.assert_allclose(getattr(actual, name), getattr(expected, name), atol=1e-10)
    np.testing.assert_allclose(actual.predict_proba(X), expected.predict_proba(X), atol=1e-10)
    assert np.array_equal(list(actual.staged_predict(X)), list(expected.staged_predict(X)))


@pytest.mark.parametrize("n_outputs", [1, 3])
@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error", "poisson", "gini", "entropy"])
def test_all_criteria_and_output_counts_differ_only_at_ties(criterion, n_outputs):
    n_classes = 3 if criterion in ("gini", "entropy") else 0
    name = "DecisionTreeClassifier" if n_classes else "DecisionTreeRegressor"
    identical_count = 0
    for seed in range(6):
        X, y = oracle.generate_dataset(seed, 150, n_classes)
        outputs = np.column_stack([y, y[::-1], (y + X[:, 2].astype(int)) % 2])
        y = np.abs(outputs[:, :n_outputs].squeeze())
        weight = np.arange(150) % 3 * 1.0 if seed % 2 else np.ones(150)
        actual, expected = fit_with_reference(
            name, X, y, weight, criterion=criterion, random_state=seed, max_depth=3, min_samples_leaf=8
        )
        if oracle.compare_with_sklearn_tree(actual.tree_, expected.tree_, X, y, weight, criterion):
            identical_count += 1
            np.testing.assert_allclose(actual.predict(X), expected.predict(X))
            np.testing.assert_allclose(actual.tree_.impurity, expected.tree_.impurity, atol=1e-12)
            if n_classes:
                for probabilities in zip(actual.predict_proba(X), expected.predict_proba(X), strict=True):
                    np.testing.assert_allclose(*probabilities)
    assert identical_count > 0


@pytest.mark.parametrize("name", ["RandomForestClassifier", "RandomForestRegressor"])
def test_multi_output_forests_match(name):
    X, y = oracle.generate_dataset(0, 300, 2)
    y = np.column_stack([y, X[:, 1] > 0])
    actual, expected = fit_with_reference(
        name, X[:, :2], y, n_estimators=30, max_depth=2, oob_score=True, random_state=0
    )
    np.testing.assert_allclose(actual.predict(X[:, :2]), expected.predict(X[:, :2]))
    assert actual.oob_score_ == pytest.approx(expected.oob_score_)


@pytest.mark.parametrize("n_classes", [0, 2])
def test_boosting_prunes_each_tree(n_classes):
    X, y = oracle.generate_dataset(2, 400, n_classes)
    name = "GradientBoostingClassifier" if n_classes else "GradientBoostingRegressor"
    actual, expected = fit_with_reference(
        name,
        X[:, :3],
        y,
        n_estimators=15,
        min_samples_leaf=20,
        ccp_alpha=0.004 if n_classes else 0.04,
        random_state=0,
    )
    node_counts = list(map(len, actual.ensemble_.trees))
    assert node_counts == [estimator.tree_.node_count for estimator in expected.estimators_[:, 0]]
    assert len(set(node_counts)) > 1
    np.testing.assert_allclose(actual.train_score_, expected.train_score_)


@pytest.mark.parametrize("name", models.__all__)
def test_default_parameters_equal_the_reference_estimators(name):
    actual = getattr(models, name)().get_params()
    expected = get_reference_class(name)().get_params()
    assert actual == {key: expected[key] for key in actual}
    with pytest.raises(TypeError, match="monotonic_cst"):
        getattr(models, name)(monotonic_cst=None)


@pytest.mark.parametrize(
    "params",
    [
        {"max_depth": 0},
        {"max_depth": 2.5},
        {"criterion": "poisson"},
        {"max_features": "all"},
        {"random_state": -1},
    ],
    ids=str,
)
def test_error_names_the_invalid_parameter(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        models.DecisionTreeClassifier(**params).fit([[0], [1]], [0, 1])


def get_expected_failed_checks(estimator):
    if not hasattr(estimator, "n_estimators"):
        return {}
    reason = (
        "repeating rows changes the bags, and the rounding at ties; scikit-learn's ensembles fail this too"
    )
    return {"check_sample_weight_equivalence_on_dense_data": reason}


@parametrize_with_checks(
    [getattr(models, name)(**({} if "Tree" in name else {"n_estimators": 20})) for name in models.__all__],
    expected_failed_checks=get_expected_failed_checks,
)
def test_estimator_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("max_features", [1, 8, 20])
def test_wide_forests_are_identical_whether_they_sort_or_partition(max_features):
    rng = np.random.default_rng(0)
    X = np.where(rng.random((5_000, 40)) < 0.02, np.nan, rng.normal(size=(5_000, 40)))
    y = np.nan_to_num(X[:, :3]).sum(axis=1) + rng.normal(size=5_000) > 0
    actual, expected = fit_with_reference(
        "RandomForestClassifier", X, y, n_estimators=3, max_features=max_features, random_state=0, n_jobs=2
    )
    X_test = np.tile(X[::-1] + 0.1, (8, 1))  # enough rows to predict on 2 threads
    np.testing.assert_allclose(actual.predict_proba(X_test), expected.predict_proba(X_test))
