"""A forest fitted in batches of trees, so that its memory does not grow with `n_estimators`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from explainer._kernel.tree_training import NODE_DTYPE
from explainer.training.random_forest import Forest, fit_seeded_forest
from explainer.training.seeds import draw_seeds
from explainer.training.training_data import TrainingData
from explainer.training.tree_params import TreeParams
from explainer.trees import Ensemble

MAX_BATCH_BYTES = 48 * 2**20
IN_BAG_FRACTION = 1 - 1 / math.e


def estimate_tree_bytes(row_count: int, class_count: int, params: TreeParams) -> int:
    """Return the size of the largest tree that `params` allow on a typical bag of `row_count` rows."""
    leaf_count = math.ceil(IN_BAG_FRACTION * row_count / params.min_samples_leaf)
    if params.max_depth is not None:
        leaf_count = min(leaf_count, 2**params.max_depth)
    return 2 * leaf_count * (NODE_DTYPE.itemsize + 8 * max(1, class_count))


class ForestBatches:
    """The trees of `fit_forest`, in order. Each iteration refits them, unless they fit in one batch."""

    def __init__(self, data: TrainingData, params: TreeParams, n_estimators: int, random_state: int) -> None:
        self.training_data = data
        self.params = params
        self.seeds = draw_seeds(random_state, n_estimators)
        tree_bytes = estimate_tree_bytes(len(data.y), data.n_classes, params)
        self._batch_size = max(1, MAX_BATCH_BYTES // tree_bytes)
        self._latest_batch: dict[int, Forest] = {}  # by the index of its first tree

    def __iter__(self) -> Iterator[Forest]:
        for start in range(0, len(self.seeds), self._batch_size):
            if start not in self._latest_batch:
                self._latest_batch.clear()
                seeds = self.seeds[start : start + self._batch_size]
                self._latest_batch[start] = fit_seeded_forest(self.training_data, self.params, seeds)
            yield self._latest_batch[start]

    def iter_segments(self, tree_counts: Sequence[int]) -> Iterator[tuple[int, Ensemble]]:
        """Yield (cumulative tree count, trees) for the batches, further divided at each of `tree_counts`."""
        offset = 0
        for batch in self:
            rounds = batch.ensemble.rounds
            boundaries = [count - offset for count in tree_counts if 0 < count - offset < len(rounds)]
            for start, end in pairwise([0, *boundaries, len(rounds)]):
                yield offset + end, replace(batch.ensemble, rounds=rounds[start:end])
            offset += len(rounds)
