import numpy as np
import oracle
import pytest
from training_cases import make_training_data

from explainer.training.gradient_boosting import compute_residuals, fit_boosting
from explainer.training.tree_params import TreeParams


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_each_tree_is_fitted_to_the_residuals_with_missing_values(n_classes):
    X, y = oracle.generate_dataset(3, 40, n_classes, has_missing=True)
    data = make_training_data(X, y, n_classes)
    model, losses = fit_boosting(data, TreeParams(max_depth=2), 2, 0.5, 0)
    margins = [np.tile(model.intercept, (40, 1)), *model.iter_staged_margins(X)]
    for trees, margin, loss in zip(model.rounds, margins, losses, strict=False):
        predictions = model.apply_inverse_link(margin)
        if n_classes:
            residuals = (np.eye(n_classes)[y] - predictions)[:, -len(trees) :]
            row_losses = -np.log(predictions[np.arange(40), y])
        else:
            residuals = y[:, None] - predictions
            row_losses = residuals**2
        assert loss == pytest.approx(row_losses.mean())
        np.testing.assert_allclose(compute_residuals(data, margin), residuals, atol=1e-14)
        for tree, target in zip(trees, residuals.T, strict=True):
            oracle.assert_splits_are_optimal(tree, X, target, np.ones(40), "squared_error", max_depth=2)


def test_training_loss_matches_predictions_with_categorical_splits():
    X, y = oracle.generate_dataset(0, 200, has_missing=True)
    data = make_training_data(X, y, categorical_features=[2])
    model, losses = fit_boosting(data, TreeParams(max_depth=3), 10, 0.3, 0)
    assert any(tree.subset.any() for tree in model.trees)
    assert losses[-1] == pytest.approx(np.mean((model.predict(X) - y) ** 2))
