"""Random draws that equal scikit-learn's for the same `random_state`."""

import threading
from numbers import Integral
from typing import Any

import numpy as np

from explainer._kernel import tree_training

RandomSource = int | np.random.RandomState | None

_thread_local = threading.local()


def _reseed_thread_generator(seed: int) -> np.random.RandomState:
    # Constructing a RandomState takes longer than fitting a small tree, so each thread reuses one.
    if not hasattr(_thread_local, "generator"):
        _thread_local.generator = np.random.RandomState()
    _thread_local.generator.seed(seed)
    return _thread_local.generator


def get_random_state(source: RandomSource) -> Any:
    """For an integer `source`, the result is valid only until this thread's next call with an integer."""
    if source is None:
        return np.random
    if isinstance(source, np.random.RandomState) or source is np.random:
        return source
    if isinstance(source, int | Integral) and 0 <= source < 2**32:
        return _reseed_thread_generator(source)
    raise ValueError(f"random_state must be None, a RandomState or an integer in [0, 2**32), got {source!r}.")


def draw_seeds(source: RandomSource, count: int | None = None) -> Any:
    """Return a uint32 array of shape (count,), or one integer if `count` is None."""
    if count is None and type(source) is int and 0 <= source < 2**32:
        return tree_training.draw_tree_seed(source)
    return get_random_state(source).randint(0, 2**31 - 1, count, np.uint32)


def compute_cumulative_probabilities(weight: np.ndarray | None) -> np.ndarray | None:
    if weight is None:
        return None
    cumulative = (weight / weight.sum()).cumsum()
    return cumulative / cumulative[-1]


def draw_bag(seed: int, n_samples: int, weight: np.ndarray | None = None) -> np.ndarray:
    """Return the row indices of a bootstrap sample in draw order. `weight` gives relative probabilities."""
    return tree_training.draw_bag(seed, n_samples, compute_cumulative_probabilities(weight))
