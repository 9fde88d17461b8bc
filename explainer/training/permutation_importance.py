"""Feature importance by impurity decrease, and the predictions that permutation importance scores."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from explainer.trees import Ensemble, Tree

MAX_CELL_COUNT = 2_000_000  # of the predictions that are summed in one call
# With fewer features, most permuted rows leave the original row's path, so sharing the path saves nothing.
MIN_PATH_SHARING_FEATURES = 5


def compute_importances_by_tree(trees: Sequence[Tree], n_features: int) -> np.ndarray:
    """Return an (n_trees, n_features) array of impurity decreases. Each row sums to 1, or is 0."""
    gains = np.array([tree.sum_gain_by_feature(n_features) for tree in trees])
    totals = gains.sum(axis=1, keepdims=True)
    return gains / np.where(totals > 0, totals, 1)


def compute_impurity_importances(
    trees: Sequence[Tree], groups: Sequence[Sequence[int]], n_features: int
) -> np.ndarray:
    """Sum `compute_importances_by_tree` over each group of features, to shape (n_trees, n_groups)."""
    importances = compute_importances_by_tree(trees, n_features)
    return np.column_stack([importances[:, list(group)].sum(axis=1) for group in groups])


def draw_permutations(n_samples: int, n_repeats: int, random_state: int) -> np.ndarray:
    """Return the row permutations of scikit-learn's `permutation_importance`: (n_repeats, n_samples)."""
    seed = np.random.RandomState(random_state).randint(2**31, dtype=np.int64)
    generator = np.random.RandomState(seed)
    shuffled_indices = np.arange(n_samples)
    permutation = np.arange(n_samples)
    permutations = []
    for _ in range(n_repeats):
        # scikit-learn shuffles the already shuffled column, so its permutations compose.
        generator.shuffle(shuffled_indices)
        permutation = permutation[shuffled_indices]
        permutations.append(permutation)
    return np.array(permutations)


def compute_permuted_predictions(
    batches: Iterable[Ensemble], X: np.ndarray, groups: Sequence[Sequence[int]], permutations: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean predictions of the trees in `batches` for `X`, and for `X` with each group permuted.

    The shapes are (n_samples, n_outputs) and (n_groups, n_repeats, n_samples, n_outputs).
    A group's features are permuted together, so one-hot rows stay valid.
    """
    tree_count = 0
    for batch in batches:
        if not tree_count:
            baseline = np.zeros((len(X), len(batch.intercept)))
            permuted = np.zeros((len(groups), len(permutations), *baseline.shape))
        tree_count += len(batch.rounds)
        summed = replace(batch, is_averaged=False)
        baseline += summed.compute_margin(X)
        for index, totals in enumerate(_iter_permuted_totals(summed, X, groups, permutations)):
            permuted[index] += totals
    permuted /= tree_count
    return baseline / tree_count, permuted


def _iter_permuted_totals(
    forest: Ensemble, X: np.ndarray, groups: Sequence[Sequence[int]], permutations: np.ndarray
) -> Iterator[np.ndarray]:
    """Yield an (n_repeats, n_samples, n_outputs) array for each of `groups`."""
    X = np.asarray(X, forest.trees[0].precision)
    if X.shape[1] < MIN_PATH_SHARING_FEATURES or not forest.packed.is_efficient:
        yield from (_predict_permuted_copies(forest, X, group, permutations) for group in groups)
        return
    chunk_size = max(1, MAX_CELL_COUNT // (permutations.size * len(forest.intercept)))
    for start in range(0, len(groups), chunk_size):
        yield from forest.packed.sum_permuted_predictions(X, groups[start : start + chunk_size], permutations)


def _predict_permuted_copies(
    forest: Ensemble, X: np.ndarray, group: Sequence[int], permutations: np.ndarray
) -> np.ndarray:
    is_in_group = np.isin(np.arange(X.shape[1]), group)
    # Shape (n_samples, n_repeats, n_features): a row's copies are adjacent, so their path stays in the cache.
    copies = np.where(is_in_group, X[permutations.T], X[:, None])
    totals = forest.compute_margin(copies.reshape(-1, X.shape[1]))
    return totals.reshape(len(X), len(permutations), -1).swapaxes(0, 1)
