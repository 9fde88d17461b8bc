"""Brute-force reference implementations for testing the kernel. Nothing here calls the kernel."""

from fractions import Fraction
from math import fsum, log2

import numpy as np
from scipy.special import xlogy

# Scores of float targets are summed in float64, so neither library can order two splits whose gains differ
# by less than this (relative to the mean square of the targets, or in bits).
ROUNDING_TOLERANCE = 1e-12
EPSILON = np.finfo(float).eps


def sum_exactly(values):
    return sum(map(Fraction, values.tolist()))


def compute_impurity(y, weight, criterion):
    if y.ndim == 2:
        return sum(compute_impurity(column, weight, criterion) for column in y.T) / y.shape[1]
    if criterion == "absolute_error":  # one of the targets is always a weighted median
        return min(fsum(weight * abs(y - median)) for median in y) / fsum(weight)
    if criterion == "poisson":
        mean = np.average(y, weights=weight)
        return fsum(weight * xlogy(y, y / mean)) / fsum(weight) if mean else np.inf
    total_weight = sum_exactly(weight)
    if criterion == "squared_error":
        pairs = [(Fraction(w), Fraction(value)) for w, value in zip(weight.tolist(), y.tolist(), strict=True)]
        mean = sum(w * value for w, value in pairs) / total_weight
        return sum(w * (value - mean) ** 2 for w, value in pairs) / total_weight
    proportions = [sum_exactly(weight[y == label]) / total_weight for label in np.unique(y)]
    if criterion == "gini":
        return 1 - sum(p * p for p in proportions)
    return -fsum(p * log2(p) for p in proportions)


def compute_gain(y, weight, is_left, criterion):
    weighted_child_impurity = sum(
        sum_exactly(weight[mask]) * compute_impurity(y[mask], weight[mask], criterion)
        for mask in (is_left, ~is_left)
    )
    return compute_impurity(y, weight, criterion) - weighted_child_impurity / sum_exactly(weight)


def compute_newton_score(gradients, hessians, rows, reg_lambda):
    """Return G² / (H + λ) over `rows`, exactly."""
    return sum_exactly(gradients[rows]) ** 2 / (sum_exactly(hessians[rows]) + Fraction(reg_lambda))


def compute_children_newton_score(gradients, hessians, rows, is_left, reg_lambda):
    return sum(
        compute_newton_score(gradients, hessians, rows[mask], reg_lambda) for mask in (is_left, ~is_left)
    )


def compute_gain_tolerance(y, criterion):
    if criterion == "gini":
        return 0
    if criterion == "entropy":
        return ROUNDING_TOLERANCE
    if criterion in ("absolute_error", "poisson"):
        return ROUNDING_TOLERANCE * 10 * float(np.abs(y).max())
    return ROUNDING_TOLERANCE * float(np.mean(np.square(y)))


def apply_threshold(x, threshold, missing_left):
    """Return a mask of the values that go left."""
    return np.where(np.isnan(x), bool(missing_left), x.astype(np.float32).astype(float) <= threshold)


def apply_node_split(tree, node, X):
    """Return a mask of the rows that go left."""
    x = X[:, tree.feature[node]]
    left_categories = tree.get_left_categories(node)
    if left_categories is None:
        return apply_threshold(x, tree.threshold[node], tree.missing_left[node])
    return np.where(np.isnan(x), bool(tree.missing_left[node]), np.isin(x, np.flatnonzero(left_categories)))


def list_threshold_splits(x, min_samples_leaf=1):
    """Return every valid (threshold, left mask), first with the missing values on the right."""
    values = np.unique(x[~np.isnan(x)].astype(np.float32))
    is_separable = values[1:] > values[:-1] + np.float32(1e-7)
    midpoints = (values[:-1].astype(float) / 2 + values[1:].astype(float) / 2)[is_separable]
    rules = [(threshold, False) for threshold in midpoints]
    if np.isnan(x).any():
        rules += [(np.inf, False)] + [(threshold, True) for threshold in midpoints]
    splits = [(threshold, apply_threshold(x, threshold, missing_left)) for threshold, missing_left in rules]
    return [(threshold, mask) for threshold, mask in splits if count_smaller_child(mask) >= min_samples_leaf]


def list_threshold_masks(x, min_samples_leaf=1):
    return [is_left for _, is_left in list_threshold_splits(x, min_samples_leaf)]


def list_subset_masks(x):
    """Return a left mask for every partition of the categories. NaN counts as one more category."""
    _, codes = np.unique(x, return_inverse=True)
    return [subset >> codes & 1 > 0 for subset in range(1, 2 ** codes.max())]


def count_smaller_child(is_left):
    return min(is_left.sum(), (~is_left).sum())


def assert_splits_are_optimal(
    tree, X, y, weight, criterion, min_samples_leaf=1, max_depth=None, categorical_features=()
):
    """Assert that every node has the expected rows and impurity, and that no split has a higher gain."""
    stack = [(0, np.flatnonzero(weight))]
    while stack:
        node, rows = stack.pop()
        tolerance = compute_gain_tolerance(y[rows], criterion) + ROUNDING_TOLERANCE
        impurity = compute_impurity(y[rows], weight[rows], criterion)
        assert tree.row_count[node] == len(rows)
        assert abs(tree.impurity[node] - impurity) <= tolerance
        masks = []
        for feature, x in enumerate(X[rows].T):
            is_categorical = feature in categorical_features
            masks += list_subset_masks(x) if is_categorical else list_threshold_masks(x, min_samples_leaf)
        best_gain = max(
            (compute_gain(y[rows], weight[rows], mask, criterion) for mask in masks), default=-np.inf
        )
        if tree.feature[node] < 0:
            assert impurity <= ROUNDING_TOLERANCE or tree.depth[node] == max_depth or best_gain == -np.inf
            continue
        is_left = apply_node_split(tree, node, X[rows])
        gain = compute_gain(y[rows], weight[rows], is_left, criterion)
        assert count_smaller_child(is_left) >= min_samples_leaf
        assert gain >= best_gain - tolerance
        assert abs(tree.gain[node] - gain) <= tolerance
        stack += [(tree.left[node], rows[is_left]), (tree.right[node], rows[~is_left])]


def compare_with_sklearn_tree(actual, expected, X, y, weight, criterion):
    """Return True if the trees are identical, or False if they first differ at a tie. Otherwise fail."""
    stack = [(0, 0, np.flatnonzero(weight))]
    while stack:
        node, expected_node, rows = stack.pop()
        tolerance = compute_gain_tolerance(y[rows], criterion)
        assert actual.row_count[node] == expected.n_node_samples[expected_node] == len(rows)
        np.testing.assert_allclose(actual.weight[node], expected.weighted_n_node_samples[expected_node])
        # Rounding can make a pure node impure in scikit-learn, which then draws features for it.
        if (actual.impurity[node] <= EPSILON) != (expected.impurity[expected_node] <= EPSILON):
            assert compute_impurity(y[rows], weight[rows], criterion) <= tolerance + EPSILON
            return False
        assert (actual.feature[node] < 0) == (expected.feature[expected_node] < 0)
        if actual.feature[node] < 0:
            continue
        rule = actual.threshold[node], actual.missing_left[node]
        expected_rule = expected.threshold[expected_node], expected.missing_go_to_left[expected_node]
        is_left = apply_threshold(X[rows, actual.feature[node]], *rule)
        if actual.feature[node] != expected.feature[expected_node] or rule != expected_rule:
            expected_is_left = apply_threshold(X[rows, expected.feature[expected_node]], *expected_rule)
            gain = compute_gain(y[rows], weight[rows], is_left, criterion)
            expected_gain = compute_gain(y[rows], weight[rows], expected_is_left, criterion)
            if np.any(weight % 1):
                tolerance += ROUNDING_TOLERANCE
            assert abs(gain - expected_gain) <= tolerance
            return False
        stack.append((actual.right[node], expected.children_right[expected_node], rows[~is_left]))
        stack.append((actual.left[node], expected.children_left[expected_node], rows[is_left]))
    return True


def generate_dataset(seed, n_samples, n_classes=0, has_missing=False):
    """Return (X, y) with 7 features: continuous, rounded, 4-valued, constant, and 3 one-hot."""
    rng = np.random.default_rng(seed)
    continuous = rng.normal(size=n_samples)
    rounded = rng.normal(size=n_samples).round(1)
    discrete = rng.integers(0, 4, n_samples)
    one_hot = np.eye(3)[rng.integers(0, 3, n_samples)]
    X = np.column_stack([continuous, rounded, discrete, np.ones(n_samples), one_hot])
    y = continuous + np.sin(3 * rounded) + discrete * one_hot[:, 0] + rng.normal(size=n_samples)
    if has_missing:
        X[rng.random(X.shape) < 0.1] = np.nan
    if n_classes:
        ranks = np.argsort(np.argsort(y))
        y = ranks * n_classes // n_samples
    return X, y
