"""The properties of a dataset that depend only on whether it is for classification or regression."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Task:
    class_count: int  # 0 for regression

    @property
    def is_classification(self) -> bool:
        return self.class_count > 0

    @property
    def is_regression(self) -> bool:
        return self.class_count == 0

    @property
    def is_binary(self) -> bool:
        return self.class_count == 2

    @property
    def is_multiclass(self) -> bool:
        return self.class_count > 2

    @property
    def prediction_width(self) -> int:
        """The column count of `Tree.value` and of a prediction array."""
        return self.class_count or 1

    @property
    def trees_per_round(self) -> int:
        """The number of trees that gradient boosting fits in one round."""
        return self.class_count if self.is_multiclass else 1

    @property
    def default_criterion(self) -> str:
        return "gini" if self.is_classification else "squared_error"

    @property
    def default_max_features(self) -> str | None:
        """scikit-learn's default for a random forest."""
        return "sqrt" if self.is_classification else None

    @property
    def loss_name(self) -> str:
        """The loss that gradient boosting minimizes."""
        return "log loss" if self.is_classification else "mean squared error"

    @property
    def score_name(self) -> str:
        """The metric that `compute_score` returns."""
        if self.is_regression:
            return "mean squared error"
        return "AUC" if self.is_binary else "accuracy"

    @property
    def score_sign(self) -> int:
        """1 if a higher score is better, and -1 if a lower score is."""
        return 1 if self.is_classification else -1

    def decode_predictions(self, predictions: np.ndarray) -> np.ndarray:
        """Reduce an (..., prediction_width) array to class indices or target values, as in `Dataset.y`."""
        return predictions.argmax(axis=-1) if self.is_classification else predictions[..., 0]
