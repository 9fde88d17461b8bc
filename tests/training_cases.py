"""Training data, Hypothesis strategies and assertions for the tests of the kernel and the training loops."""

from typing import NamedTuple

import numpy as np
import oracle
from hypothesis import strategies as st

from explainer.training.newton_boosting import fit_newton
from explainer.training.newton_params import NewtonParams
from explainer.training.training_data import TrainingData, index_feature_matrix

DISCRETE_FEATURES = (2, 3)  # of `categorical_cases`


def make_training_data(X, y, n_classes=0, weight=None, categorical_features=()):
    index = index_feature_matrix(X, categorical_features)
    classes = np.arange(n_classes) if n_classes else None
    n_outputs = y.size // len(y)
    if y.ndim == 2 and n_classes:
        one_hot = np.hstack([np.eye(n_classes)[column] for column in y.T])
        return TrainingData(index, one_hot, np.tile(classes, n_outputs), weight, n_outputs)
    return TrainingData(index, y.astype(float), classes, weight, n_outputs)


def fit_newton_on_arrays(X, y, n_classes, weight=None, categorical_features=(), **params):
    data = make_training_data(X, y, n_classes, weight, categorical_features)
    return fit_newton(data, NewtonParams(**params), 0)


class Case(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    weight: np.ndarray
    criterion: str
    n_classes: int

    def to_training_data(self, categorical_features=()):
        return make_training_data(self.X, self.y, self.n_classes, self.weight, categorical_features)


def draw_weight(draw, rng, n_samples):
    """Return unit, integer (with zeros) or fractional weights. Row 0 always has weight 1."""
    options = [np.ones(n_samples), rng.integers(0, 3, n_samples) * 1.0, rng.uniform(0.1, 3, n_samples)]
    weight = draw(st.sampled_from(options))
    weight[0] = 1
    return weight


@st.composite
def numeric_cases(draw, tasks):
    """Each of `tasks` is (criterion, n_classes)."""
    criterion, n_classes = draw(st.sampled_from(tasks))
    seed = draw(st.integers(0, 10**6))
    n_samples = draw(st.integers(2, 40))
    X, y = oracle.generate_dataset(seed, n_samples, n_classes, has_missing=draw(st.booleans()))
    return Case(X, y, draw_weight(draw, np.random.default_rng(seed), n_samples), criterion, n_classes)


@st.composite
def categorical_cases(draw, tasks):
    """Each of `tasks` is (criterion, n_classes, n_outputs). DISCRETE_FEATURES hold category codes."""
    criterion, n_classes, n_outputs = draw(st.sampled_from(tasks))
    seed = draw(st.integers(0, 10**6))
    n_samples = draw(st.integers(2, 30))
    has_missing = draw(st.booleans())
    X, y = oracle.generate_dataset(seed, n_samples, n_classes, has_missing)
    rng = np.random.default_rng(seed)
    if n_outputs > 1:
        y = np.column_stack([y, rng.permutation(y)])
    if criterion == "poisson":
        y = np.abs(y).round()
        y[0] = 1
    weight = draw_weight(draw, rng, n_samples)
    is_missing = has_missing & (rng.random(n_samples) < 0.15)
    X[:, 3] = np.where(is_missing, np.nan, rng.integers(0, 5, n_samples))
    return Case(X, y, weight, criterion, n_classes)


def assert_same_trees(actual_ensemble, expected_ensemble):
    for actual, expected in zip(actual_ensemble.trees, expected_ensemble.trees, strict=True):
        assert np.array_equal(actual.nodes, expected.nodes)
        assert np.array_equal(actual.value, expected.value)


def assert_leaf_row_counts_match(tree, X, weight):
    """Assert that prediction routes as many training rows to each leaf as training did."""
    row_counts = np.bincount(tree.apply(X[weight > 0]), minlength=len(tree))
    assert np.array_equal(row_counts[tree.leaves], tree.row_count[tree.leaves])
