"""Strided, read-only, empty and constant inputs. tests/sanitize.sh runs these with memory checks."""

import pickle

import numpy as np
import oracle
import pytest

from explainer import models

ESTIMATORS = [
    *((name, {}) for name in models.__all__),
    (
        "NewtonBoostingClassifier",
        {"tree_method": "exact", "subsample": 0.3, "gamma": 0.1, "min_child_weight": 0, "reg_lambda": 0},
    ),
    ("NewtonBoostingRegressor", {"max_bin": 2, "colsample_bytree": 0.1, "max_leaves": 1}),
    ("DecisionTreeRegressor", {"criterion": "absolute_error"}),
    ("DecisionTreeClassifier", {"max_features": 2, "max_leaf_nodes": 40}),
    ("GradientBoostingRegressor", {"subsample": 0.7, "max_features": 3, "n_iter_no_change": 2}),
    ("RandomForestRegressor", {"criterion": "poisson", "max_features": 1}),
    ("RandomForestClassifier", {"criterion": "gain_ratio", "max_features": 1, "n_jobs": 2}),
]

pytestmark = pytest.mark.parametrize(("name", "params"), ESTIMATORS, ids=str)


def create_estimator(name, params):
    if not name.startswith("DecisionTree"):
        params = params | {"n_estimators": 4}
    return getattr(models, name)(random_state=0, **params)


def copy_read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def copy_with_negative_stride(array):
    return array[::-1].copy()[::-1]


def copy_with_double_stride(array):
    return np.repeat(array, 2, axis=-1)[..., ::2]


def copy_unaligned(X):
    records = np.zeros(len(X), [("padding", "u1"), ("X", float, X.shape[1])])
    records["X"] = X
    return records["X"]


def test_memory_layout_does_not_change_predictions(name, params):
    X, y = oracle.generate_dataset(0, 61, 3, has_missing=True)
    X = X.astype(np.float32)
    y = y.astype(float)
    weight = np.arange(61) % 3 + 1.0
    expected = create_estimator(name, params).fit(X, y, weight).predict(X)
    for convert in (copy_read_only, np.asfortranarray, copy_with_negative_stride, copy_with_double_stride):
        model = create_estimator(name, params).fit(convert(X), convert(y), convert(weight))
        assert np.array_equal(model.predict(convert(X)), expected)
        assert np.array_equal(pickle.loads(pickle.dumps(model)).predict(X), expected)


def test_matrix_read_in_place_gives_the_trees_of_its_float32_copy(name, params):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 11))
    X[:, 1::3] = X[:, 1::3].round()
    X[:, 2] = 2**24 + rng.uniform(0, 900, 1500)  # many of these values are equal in float32
    y = (X[:, 0] + X[:, 1] + X[:, 9] + X[:, 2] % 450 / 150 > 1) + 1.0 * (X[:, 3] > 0)
    X[(rng.random(1500) < 0.3) & (y < 1), 0] = np.nan
    X[(rng.random(1500) < 0.3) & (y > 1), 9] = np.nan
    weight = np.arange(1500) % 4
    X32 = X.astype(np.float32, order="F")
    expected = create_estimator(name, params).fit(X32, y, weight)
    for matrix in (
        copy_read_only(X),
        np.asfortranarray(X),
        X32.copy("C"),
        X.astype(">f8"),
        copy_unaligned(X),
    ):
        actual = create_estimator(name, params).fit(matrix, y, weight)
        for tree, expected_tree in zip(actual.ensemble_.trees, expected.ensemble_.trees, strict=True):
            assert np.array_equal(tree.threshold, expected_tree.threshold)
            assert np.array_equal(tree.row_count, expected_tree.row_count)
        assert np.array_equal(actual.predict(matrix), expected.predict(X32))


@pytest.mark.filterwarnings("ignore:overflow encountered in cast")
@pytest.mark.parametrize("value", [np.inf, -np.inf, 3.5e38])
def test_values_that_overflow_float32_are_rejected(name, params, value):
    X, y = oracle.generate_dataset(0, 61, 3, has_missing=True)
    model = create_estimator(name, params).fit(X, y)
    X[-1, -1] = value
    with pytest.raises(ValueError, match="infinity or a value too large"):
        model.predict(X)
    with pytest.raises(ValueError, match="infinity or a value too large"):
        model.fit(X, y)


@pytest.mark.parametrize("value", [0, np.nan, 3e38])
@pytest.mark.parametrize("n_samples", [3, 70])
def test_constant_features_give_a_constant_prediction(name, params, value, n_samples):
    X = np.full((n_samples, 2), value)
    model = create_estimator(name, params).fit(X, np.arange(n_samples) % 3 > 0)
    predictions = model.predict(np.vstack([X, [[1, -1]]]))
    assert len(set(predictions)) == 1
    assert 0 <= predictions[0] <= 1


def test_empty_matrices_are_rejected(name, params):
    for shape in ((0, 2), (3, 0)):
        with pytest.raises(ValueError, match="minimum of 1"):
            create_estimator(name, params).fit(np.zeros(shape), np.zeros(shape[0]))
