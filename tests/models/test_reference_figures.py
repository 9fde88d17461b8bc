"""The estimators reproduce published results, each of which scikit-learn also reproduces."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.metrics import f1_score, mean_absolute_error
from sklearn.model_selection import train_test_split

from explainer import datasets
from explainer.models import (
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from explainer.training.seeds import draw_bag


def load_arrays(name, **options):
    data = datasets.load_dataset(name, **options)
    return data.X, data.y


@pytest.mark.parametrize(("y", "gini"), [([0, 0, 0, 0], 0), ([0, 0, 0, 1], 0.375), ([0, 0, 1, 1], 0.5)])
def test_gini_of_small_samples(y, gini):
    assert DecisionTreeClassifier().fit(np.zeros((4, 1)), y).tree_.impurity[0] == gini


def test_iris_petals():
    X, y = load_arrays("iris")
    model = DecisionTreeClassifier(max_depth=2, random_state=29).fit(X[:, 2:], y)
    tree = model.tree_
    assert tree.feature[tree.split_nodes].tolist() == [1, 1]
    assert tree.threshold[tree.split_nodes] == pytest.approx([0.8, 1.75])
    assert tree.value[3] * tree.row_count[3] == pytest.approx([0, 49, 5])
    assert tree.impurity[3] == pytest.approx(0.168, abs=5e-4)
    assert model.predict_proba(X[100:101, 2:])[0] == pytest.approx([0, 0.0217, 0.9783], abs=5e-5)
    entropy_model = DecisionTreeClassifier(criterion="entropy", max_depth=2, random_state=29).fit(X[:, 2:], y)
    assert entropy_model.tree_.impurity[3] == pytest.approx(0.445, abs=5e-4)
    length_stump = DecisionTreeClassifier(max_depth=1).fit(X[:, 2:3], y).tree_
    assert length_stump.threshold[0] == pytest.approx(2.45)
    assert length_stump.gain[0] == tree.gain[0]


def test_breast_cancer():
    X, X_test, y, y_test = train_test_split(*load_breast_cancer(return_X_y=True), random_state=157)
    model = DecisionTreeClassifier(max_depth=3, random_state=157).fit(X, y)
    assert f1_score(y_test, model.predict(X_test)) == pytest.approx(0.9441, abs=5e-5)
    assert model.score(X_test, y_test) == pytest.approx(0.9371, abs=5e-5)


def test_diabetes():
    X, X_test, y, y_test = train_test_split(*load_diabetes(return_X_y=True), random_state=157)
    model = DecisionTreeRegressor(max_depth=3, random_state=157).fit(X, y)
    assert mean_absolute_error(y_test, model.predict(X_test)) == pytest.approx(45.28, abs=5e-3)


@pytest.mark.parametrize(
    ("params", "accuracy"), [({}, 0.894), ({"max_depth": 5, "min_samples_leaf": 5}, 0.920)]
)
def test_moons(params, accuracy):
    model = DecisionTreeClassifier(random_state=29, **params).fit(*load_arrays("moons"))
    assert model.score(*load_arrays("moons", size=1000, seed=43)) == pytest.approx(accuracy)


def test_quadratic():
    tree = DecisionTreeRegressor(max_depth=2, min_samples_leaf=5).fit(*load_arrays("quadratic")).tree_
    assert sorted(tree.threshold[tree.split_nodes]) == pytest.approx([-0.408, -0.303, 0.272], abs=5e-4)
    assert tree.row_count[tree.leaves].tolist() == [20, 24, 110, 46]
    assert tree.value[tree.leaves, 0] == pytest.approx([0.213, 0.138, 0.028, 0.154], abs=5e-4)


def test_bag_of_1000_rows_has_about_632_distinct_rows():
    draw_counts = np.bincount(np.random.default_rng(0).choice(1000, 1000), minlength=1000)
    X = np.arange(1000.0)[:, None]
    root = DecisionTreeRegressor(max_depth=1).fit(X, X[:, 0], sample_weight=draw_counts).tree_.nodes[0]
    assert root["row_count"] == 622
    assert root["weight"] == 1000
    assert np.mean([len(set(draw_bag(seed, 1000))) for seed in range(200)]) == pytest.approx(632.3, abs=2)


def test_sine():
    X, y = load_arrays("sine")
    model = GradientBoostingRegressor(learning_rate=0.3, max_depth=2, n_estimators=40).fit(X, y)
    assert np.mean((y - model.ensemble_.intercept) ** 2) == pytest.approx(0.86697, abs=5e-6)
    expected = [0.49189, 0.10329, 0.04882, 0.03073, 0.02490]
    assert model.train_score_[[0, 4, 9, 19, 39]] == pytest.approx(expected, abs=5e-6)


def test_noise():
    model = RandomForestClassifier(300, random_state=42).fit(*load_arrays("noise"))
    assert model.feature_importances_ == pytest.approx([0.5739, 0.0035, 0.4225], abs=5e-5)


def test_line():
    model = RandomForestRegressor(100, random_state=0).fit(*load_arrays("line"))
    assert model.predict([[5], [10], [15], [50]]) == pytest.approx([19.97, 34.92, 34.92, 34.92], abs=5e-3)
