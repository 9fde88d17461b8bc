import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from training_cases import DISCRETE_FEATURES, categorical_cases

from explainer.training.random_forest import fit_forest
from explainer.training.tree_params import TreeParams

TASKS = [("squared_error", 0, 1), ("gini", 4, 1), ("squared_error", 0, 2)]


@given(categorical_cases(TASKS), st.sampled_from([1, 2, None]))
def test_packed_margin_equals_the_mean_of_the_trees(case, max_features):
    params = TreeParams(case.criterion, max_features=max_features)
    forest = fit_forest(case.to_training_data(DISCRETE_FEATURES), params, 5, 0).ensemble
    X = np.vstack([case.X, -case.X, 3 * case.X, np.full((1, 7), np.nan)])
    assert np.array_equal(forest.compute_margin(X), sum(tree.predict(X) for tree in forest.trees) / 5)
