"""Many trees in the branchless layout of ext/ensemble_predictor.pyx."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from explainer._kernel import ensemble_predictor
from explainer._kernel.ensemble_predictor import BATCH_SIZE
from explainer.trees.tree import Tree, validate_feature_count

MIN_PARALLEL_TRAVERSALS = 100_000  # rows × trees
MAX_ENCODERS_PER_TREE = 32
PERMUTATIONS_PER_BATCH = BATCH_SIZE - 1  # lane 0 holds the unpermuted row


class PackedEnsemble:
    def __init__(self, trees: Sequence[Tree]) -> None:
        self.nodes, self.values, self.roots, self.encoders, subsets = ensemble_predictor.pack_trees(trees)
        self.min_feature_count = int(self.encoders["feature"].max()) + 1
        self.encoders["subset"] = np.where(self.encoders["subset"], np.arange(len(subsets)) + 1, 0)
        self.subsets = _stack_subsets(subsets)

    @property
    def is_efficient(self) -> bool:
        """Every row evaluates every encoder, so with many category subsets `Tree.apply` is faster."""
        return len(self.encoders) < MAX_ENCODERS_PER_TREE * len(self.roots)

    def add_predictions(self, X: np.ndarray, scale: float, totals: np.ndarray, thread_count: int) -> None:
        """Add scale × the sum of the trees' predictions to `totals`, of shape (n_samples, n_outputs)."""

        def add_rows(rows: slice) -> None:
            ensemble_predictor.add_predictions(
                self.nodes, self.values, self.roots, self.encoders, self.subsets, X[rows], scale, totals[rows]
            )

        validate_feature_count(X, self.min_feature_count)
        if thread_count == 1 or len(X) * len(self.roots) < MIN_PARALLEL_TRAVERSALS:
            add_rows(slice(None))
            return
        chunk_size = math.ceil(len(X) / thread_count)
        chunks = [slice(start, start + chunk_size) for start in range(0, len(X), chunk_size)]
        with ThreadPoolExecutor(thread_count) as pool:
            list(pool.map(add_rows, chunks))

    def sum_permuted_predictions(
        self, X: np.ndarray, groups: Sequence[Sequence[int]], permutations: np.ndarray
    ) -> np.ndarray:
        """Sum the trees' predictions with each group of features permuted by each row of `permutations`.

        The result has shape (n_groups, n_repeats, n_samples, n_outputs).
        """
        lane_masks = np.array([np.isin(self.encoders["feature"], group) for group in groups], np.uint8)
        lane_masks *= BATCH_SIZE - 1
        batch_totals = []
        for start in range(0, len(permutations), PERMUTATIONS_PER_BATCH):
            batch = permutations[start : start + PERMUTATIONS_PER_BATCH]
            permuted_lanes = slice(1, 1 + len(batch))
            donor_rows = np.tile(np.arange(len(X)), (BATCH_SIZE, 1))
            donor_rows[permuted_lanes] = batch
            X_lanes = X[donor_rows.T.ravel()]
            totals = np.zeros((len(X), self.values.shape[1], len(groups) * BATCH_SIZE))
            ensemble_predictor.add_permuted_predictions(
                self.nodes, self.values, self.roots, self.encoders, self.subsets, X_lanes, lane_masks, totals
            )
            batch_totals.append(totals.reshape(*totals.shape[:2], len(groups), -1)[..., permuted_lanes])
        return np.concatenate(batch_totals, axis=-1).transpose(2, 3, 0, 1)


def _stack_subsets(subsets: list[np.ndarray | None]) -> np.ndarray:
    """Return one row per subset, padded with its last flag. None becomes a row of zeros."""
    width = max((len(subset) for subset in subsets if subset is not None), default=1)
    codes = np.arange(width)
    stacked = np.zeros((len(subsets), width), np.uint8)
    for row, subset in zip(stacked, subsets, strict=True):
        if subset is not None:
            row[:] = subset.take(codes, mode="clip")
    return stacked
