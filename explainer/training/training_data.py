"""Validated training data, indexed for the kernel."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from explainer._kernel.tree_training import FeatureIndex, Loss, TreeBuilder
from explainer.errors import InputError
from explainer.training.tree_params import TreeParams


def index_feature_matrix(
    X: np.ndarray, categorical_features: Iterable[int] = (), assigned_features: range | None = None
) -> FeatureIndex:
    """Index `X` as Fortran-ordered float32, copying it if needed. That layout is fastest for many trees."""
    return FeatureIndex(
        np.asfortranarray(X, np.float32), categorical_features, assigned_features=assigned_features
    )


@dataclass(frozen=True, eq=False)
class TrainingData:
    """With one output, `y` is float64 of shape (n_samples,): the target, or an index into `classes`.

    With several, `y` has shape (n_samples, n_outputs) for regression. For classification it is one-hot with
    shape (n_samples, n_classes), and `classes` concatenates the classes of all outputs.
    """

    indexed_features: FeatureIndex
    y: np.ndarray
    classes: np.ndarray | None = None
    sample_weight: np.ndarray | None = None
    n_outputs: int = 1

    @property
    def X(self) -> np.ndarray:
        return self.indexed_features.X

    @property
    def n_classes(self) -> int:
        """0 for regression."""
        return 0 if self.classes is None else len(self.classes)

    @property
    def weight(self) -> np.ndarray:
        """`sample_weight`, or ones if that is None."""
        return np.ones(len(self.y)) if self.sample_weight is None else self.sample_weight

    @property
    def loss(self) -> Loss:
        return Loss.LOG_LOSS if self.n_classes else Loss.SQUARED_LOSS

    def select_rows(self, rows: np.ndarray) -> TrainingData:
        return replace(
            self,
            indexed_features=index_feature_matrix(self.X[rows], self.indexed_features.categorical_features),
            y=self.y[rows],
            sample_weight=None if self.sample_weight is None else self.sample_weight[rows],
        )

    def create_tree_builder(self, params: TreeParams) -> TreeBuilder:
        is_poisson = params.criterion == "poisson" and not self.n_classes
        if is_poisson and (self.y.min() < 0 or not np.all(self.weight @ self.y > 0)):
            raise InputError(
                "The poisson criterion needs a target that is never negative, and not always zero."
            )
        return params.create_tree_builder(self.indexed_features, self.n_classes, self.n_outputs)
