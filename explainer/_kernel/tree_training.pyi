from collections.abc import Callable, Iterable, Mapping
from enum import IntEnum

import numpy as np

NODE_DTYPE: np.dtype
CANDIDATE_DTYPE: np.dtype
NO_SUBSETS: np.ndarray

class Criterion(IntEnum):
    SQUARED_ERROR = 0
    GINI = 1
    ENTROPY = 2
    GAIN_RATIO = 3
    POISSON = 4
    ABSOLUTE_ERROR = 5
    NEWTON = 6

class StopReason(IntEnum):
    SPLIT = 0
    PURE = 1
    MAX_DEPTH = 2
    MIN_SAMPLES_SPLIT = 3
    MIN_SAMPLES_LEAF = 4
    MIN_WEIGHT_LEAF = 5
    NO_VALID_SPLIT = 6
    MAX_LEAF_NODES = 7
    PRUNED = 8
    MIN_GAIN = 9

class Loss(IntEnum):
    SQUARED_LOSS = 0
    LOG_LOSS = 1

class FeatureIndex:
    X: np.ndarray
    n_samples: int
    n_features: int
    categorical_features: tuple[int, ...]
    is_quantized: bool
    def __init__(
        self,
        X: np.ndarray,
        categorical_features: Iterable[int] = (),
        bin_lower_bounds: Mapping[int, np.ndarray] | None = None,
        is_single_use: bool = False,
        assigned_features: range | None = None,
        max_depth: int = 0,
    ) -> None: ...

class SplitReducer:
    def __init__(self, thread_count: int) -> None: ...
    def abort(self) -> None: ...

class TreeBuilder:
    def __init__(
        self,
        index: FeatureIndex,
        n_classes: int,
        n_outputs: int,
        criterion: Criterion,
        max_features: int,
        max_depth: int,
        min_samples_split: int,
        min_samples_leaf: int,
        min_weight_fraction_leaf: float,
        max_leaf_nodes: int,
    ) -> None: ...
    def set_newton_params(
        self, reg_lambda: float, gamma: float, min_child_weight: float, is_depthwise: bool
    ) -> None: ...
    def attach_reducer(self, reducer: SplitReducer, thread_index: int) -> None: ...
    def build_tree(
        self, targets: np.ndarray, weights: np.ndarray, seed: int
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]: ...
    def trace_sampled_features(self, targets: np.ndarray, weights: np.ndarray, seed: int) -> list[int]: ...
    def find_split_candidates(
        self, targets: np.ndarray, weights: np.ndarray
    ) -> tuple[list[np.ndarray], dict[int, np.ndarray]]: ...

def draw_bag(seed: int, n_samples: int, cumulative_probabilities: np.ndarray | None) -> np.ndarray: ...
def draw_tree_seed(seed: int) -> int: ...
def build_bagged_trees(
    builder: TreeBuilder, targets: np.ndarray, cumulative_probabilities: np.ndarray | None, seeds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[int]]: ...
def run_gradient_boosting(
    builder: TreeBuilder,
    loss: Loss,
    y: np.ndarray,
    weights: np.ndarray,
    margins: np.ndarray,
    learning_rate: float,
    seeds: np.ndarray,
    find_nodes_to_prune: Callable[[np.ndarray], list[int]] | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[int], np.ndarray]: ...
def compute_residuals(
    loss: Loss, y: np.ndarray, weights: np.ndarray, margins: np.ndarray
) -> tuple[np.ndarray, float]: ...
def draw_sample_mask(uniform_draws: np.ndarray, sample_size: int) -> np.ndarray: ...
def run_newton_boosting(
    builder: TreeBuilder,
    loss: Loss,
    y: np.ndarray,
    weights: np.ndarray,
    margins: np.ndarray,
    learning_rate: float,
    subsample: float,
    features_per_tree: int,
    seeds: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[int]]: ...
def compute_gradients(
    loss: Loss, y: np.ndarray, weights: np.ndarray, margins: np.ndarray
) -> tuple[np.ndarray, np.ndarray]: ...
def draw_tree_sample(
    seed: int, weights: np.ndarray, subsample: float, n_features: int, features_per_tree: int
) -> tuple[np.ndarray, list[int]]: ...
