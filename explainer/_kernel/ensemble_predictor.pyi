from collections.abc import Sequence
from typing import Any

import numpy as np

BATCH_SIZE: int

def pack_trees(
    trees: Sequence[Any],
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, list[np.ndarray | None]]: ...
def add_predictions(
    nodes: np.ndarray,
    values: np.ndarray,
    roots: np.ndarray,
    encoders: np.ndarray,
    subsets: np.ndarray,
    X: np.ndarray,
    scale: float,
    totals: np.ndarray,
) -> None: ...
def add_permuted_predictions(
    nodes: np.ndarray,
    values: np.ndarray,
    roots: np.ndarray,
    encoders: np.ndarray,
    subsets: np.ndarray,
    X: np.ndarray,
    lane_masks: np.ndarray,
    totals: np.ndarray,
) -> None: ...
