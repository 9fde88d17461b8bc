import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import RandomState

from explainer.training.seeds import draw_bag, draw_seeds


@given(st.integers(0, 2**32 - 1), st.integers(1, 300))
def test_bags_and_seeds_equal_numpy_draws(seed, n_samples):
    weight = np.arange(n_samples) % 3.0
    weight[0] = 0.5
    expected_weighted_bag = RandomState(seed).choice(n_samples, n_samples, p=weight / weight.sum())
    assert np.array_equal(draw_bag(seed, n_samples), RandomState(seed).randint(0, n_samples, n_samples))
    assert np.array_equal(draw_bag(seed, n_samples, weight), expected_weighted_bag)
    assert draw_seeds(seed) == RandomState(seed).randint(0, 2**31 - 1)
