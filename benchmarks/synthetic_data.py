"""Seeded datasets for the benchmarks. Each `make_` function returns X and a numeric y."""

import numpy as np

from explainer.datasets import load_dataset

type Arrays = tuple[np.ndarray, np.ndarray]


def _generate_target(X: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return a noisy function of up to eight features, with a nonlinear term and an interaction."""
    features = np.nan_to_num(X[:, rng.permutation(X.shape[1])[:8]])
    features = (features - features.mean(axis=0)) / features.std(axis=0)
    return (
        features @ rng.normal(0, 0.5, features.shape[1])
        + np.sin(2 * features[:, 0])
        + features[:, 0] * features[:, -1] / 2
        + rng.normal(size=len(features))
    )


def make_continuous(row_count: int, feature_count: int) -> Arrays:
    rng = np.random.default_rng(row_count + feature_count)
    X = rng.normal(size=(row_count, feature_count))
    return X, _generate_target(X, rng)


def make_mixed(
    row_count: int, level_counts: tuple[int, ...] = (2, 3, 3, 4, 8), has_missing: bool = True
) -> Arrays:
    """Three continuous columns, three integer columns, and a one-hot category per entry of `level_counts`."""
    rng = np.random.default_rng(row_count)
    continuous = [
        rng.normal(size=row_count),
        rng.lognormal(size=row_count),
        rng.uniform(20, 120, row_count).round(2),
    ]
    integers = [rng.poisson(1.2, row_count), rng.integers(1, 73, row_count), rng.integers(18, 90, row_count)]
    one_hot = [
        np.eye(level_count)[rng.choice(level_count, row_count, p=rng.dirichlet(np.full(level_count, 4)))]
        for level_count in level_counts
    ]
    X = np.column_stack([*continuous, *integers, *one_hot])
    y = _generate_target(X[:, :12], rng)
    if has_missing:
        X[:, [0, 4]] = np.where(rng.random((row_count, 2)) < 0.05, np.nan, X[:, [0, 4]])
    return X, y


def make_tied(row_count: int, feature_count: int) -> Arrays:
    """Features rounded to two decimals, so that each has a few hundred distinct values."""
    X, y = make_continuous(row_count, feature_count)
    return X.round(2), y


def make_one_hot_churn(has_missing: bool) -> Arrays:
    X = np.array(load_dataset("churn").one_hot.X, float, order="C")
    y = _generate_target(X, np.random.default_rng(0))
    return (X, y) if has_missing else (np.nan_to_num(X), y)


def discretize_target(y: np.ndarray, class_count: int) -> np.ndarray:
    """Return class indices with equal frequencies."""
    return np.searchsorted(np.quantile(y, np.arange(1, class_count) / class_count), y)
