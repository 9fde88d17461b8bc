"""Fitting a random forest, and its out-of-bag predictions."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from explainer._kernel.tree_training import build_bagged_trees
from explainer.training.decision_tree import slice_into_trees
from explainer.training.param_validation import validate_integer
from explainer.training.seeds import RandomSource, compute_cumulative_probabilities, draw_bag, draw_seeds
from explainer.training.training_data import TrainingData
from explainer.training.tree_params import TreeParams
from explainer.trees import Ensemble, Tree

ROWS_PER_KERNEL_CALL = 20_000  # rows × trees: several small trees are built in one call
MAX_SERIAL_ROWS = 50_000  # rows × trees
MAX_DEFAULT_THREAD_COUNT = 4


@dataclass(frozen=True, eq=False)
class Forest:
    ensemble: Ensemble
    seeds: np.ndarray  # one per tree; bags are redrawn from them, to save memory

    def iter_bags(self, data: TrainingData) -> Iterator[np.ndarray]:
        """Yield each tree's row indices in draw order."""
        return (draw_bag(seed, len(data.y), data.sample_weight) for seed in self.seeds)

    def get_sampled_features(
        self, data: TrainingData, params: TreeParams, tree_index: int
    ) -> list[list[int]]:
        """Return the non-constant features that each node drew. The tree must be bagged and unpruned."""
        seed = int(self.seeds[tree_index])
        n_samples = len(data.y)
        draw_counts = np.bincount(draw_bag(seed, n_samples, data.sample_weight), minlength=n_samples)
        builder = data.create_tree_builder(params)
        trace = np.array(builder.trace_sampled_features(data.y, draw_counts.astype(float), draw_seeds(seed)))
        node_traces = np.split(trace, np.flatnonzero(trace < 0)[1:])  # each starts with -1
        return [node_traces[order][1:].tolist() for order in self.ensemble.trees[tree_index].creation_order]

    def compute_out_of_bag_votes(self, data: TrainingData) -> OutOfBagVotes:
        votes = OutOfBagVotes(data)
        for tree, bag in zip(self.ensemble.trees, self.iter_bags(data), strict=True):
            votes.add_tree(tree, bag)
        return votes


class OutOfBagVotes:
    """For each training row, the summed predictions and the count of the trees for which it is out-of-bag."""

    def __init__(self, data: TrainingData) -> None:
        self.totals = np.zeros((len(data.y), data.n_classes or data.n_outputs))
        self.counts = np.zeros(len(data.y), int)
        self._X = np.ascontiguousarray(data.X)  # selecting rows is faster in C order

    def add_tree(self, tree: Tree, bag: np.ndarray) -> None:
        is_out_of_bag = np.bincount(bag, minlength=len(self.counts)) == 0
        rows = np.flatnonzero(is_out_of_bag)
        self.totals[rows] = self.totals.take(rows, axis=0) + tree.predict(self._X.take(rows, axis=0))
        self.counts += is_out_of_bag


def fit_forest(
    data: TrainingData,
    params: TreeParams,
    n_estimators: int,
    random_state: RandomSource,
    bootstrap: bool = True,
    thread_count: int | None = None,
) -> Forest:
    """The trees do not depend on `thread_count`. If it is None, it is chosen from the size of the fit."""
    seeds = draw_seeds(random_state, validate_integer("n_estimators", n_estimators, 1))
    return fit_seeded_forest(data, params, seeds, bootstrap, thread_count)


def fit_seeded_forest(
    data: TrainingData,
    params: TreeParams,
    seeds: np.ndarray,
    bootstrap: bool = True,
    thread_count: int | None = None,
) -> Forest:
    """Fit one tree for each of `seeds`. A tree depends only on its own seed."""
    thread_count = thread_count or _choose_thread_count(len(data.y), len(seeds))
    targets = data.y.ravel()
    cumulative_probabilities = compute_cumulative_probabilities(data.sample_weight)
    batch_size = max(1, min(ROWS_PER_KERNEL_CALL // len(data.y), len(seeds) // (4 * thread_count)))
    pending_starts = iter(range(0, len(seeds), batch_size))  # the threads' shared work queue
    trees_by_start: dict[int, list[Tree]] = {}

    def fit_pending_batches() -> None:
        builder = data.create_tree_builder(params)
        for start in pending_starts:
            batch_seeds = seeds[start : start + batch_size]
            if bootstrap:
                arrays = build_bagged_trees(builder, targets, cumulative_probabilities, batch_seeds)
                trees = slice_into_trees(*arrays)
            else:
                tree_seeds = map(draw_seeds, batch_seeds.tolist())
                trees = [Tree(*builder.build_tree(targets, data.weight, seed)) for seed in tree_seeds]
            trees_by_start[start] = list(map(params.prune_tree, trees))

    with ThreadPoolExecutor(thread_count) as pool:
        try:
            futures = [pool.submit(fit_pending_batches) for _ in range(min(thread_count, len(seeds)) - 1)]
            fit_pending_batches()
            for future in futures:
                future.result()
        finally:
            list(pending_starts)  # drains the queue, so that the other threads stop after an exception
    rounds = tuple((tree,) for start in sorted(trees_by_start) for tree in trees_by_start[start])
    intercept = np.zeros(data.n_classes or data.n_outputs)
    return Forest(Ensemble(rounds, intercept, 1.0, is_averaged=True, classes=data.classes), seeds)


def _choose_thread_count(n_samples: int, tree_count: int) -> int:
    if n_samples * tree_count <= MAX_SERIAL_ROWS:
        return 1
    return min(MAX_DEFAULT_THREAD_COUNT, os.cpu_count() or 1)
