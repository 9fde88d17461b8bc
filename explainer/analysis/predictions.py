"""Reduces (n_samples, prediction_width) prediction arrays to one number per row."""

import numpy as np

from explainer.datasets import Dataset


def get_true_class_probabilities(data: Dataset, predictions: np.ndarray) -> np.ndarray:
    return predictions[np.arange(len(data)), data.y.astype(int)]


def get_scalar_predictions(data: Dataset, predictions: np.ndarray) -> np.ndarray:
    """Return the predicted value, or the probability of the second class (binary) or of the true class."""
    if data.task.is_multiclass:
        return get_true_class_probabilities(data, predictions)
    return predictions[:, -1]
