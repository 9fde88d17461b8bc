"""The hyperparameters of Newton boosting, and their conversion to the kernel's arguments."""

from typing import NamedTuple

import numpy as np

from explainer._kernel.tree_training import Criterion, FeatureIndex, TreeBuilder
from explainer.training.param_validation import UNLIMITED, validate_float, validate_integer

MAX_BIN_COUNT = 65_000


class NewtonParams(NamedTuple):
    """Names, meanings and effective defaults are XGBoost's. A max_depth or max_leaves of 0 is no limit."""

    n_estimators: int = 100
    learning_rate: float = 0.3
    max_depth: int = 6
    reg_lambda: float = 1.0
    gamma: float = 0.0
    min_child_weight: float = 1.0
    subsample: float = 1.0
    colsample_bytree: float = 1.0
    tree_method: str = "hist"
    max_bin: int = 256
    grow_policy: str = "depthwise"
    max_leaves: int = 0

    def reindex_features(self, exact_index: FeatureIndex) -> FeatureIndex:
        """Return `exact_index`, or a quantized index of the same matrix if tree_method is "hist"."""
        if self.tree_method == "exact":
            return exact_index
        return self.build_feature_index(exact_index.X, exact_index.categorical_features)

    def build_feature_index(
        self,
        X: np.ndarray,
        categorical_features: tuple[int, ...] = (),
        assigned_features: range | None = None,
    ) -> FeatureIndex:
        if self.tree_method not in ("exact", "hist"):
            raise ValueError(f"tree_method must be exact or hist, got {self.tree_method!r}.")
        if self.tree_method == "exact":
            max_depth = validate_integer("max_depth", self.max_depth, 0)
            return FeatureIndex(
                X, categorical_features, assigned_features=assigned_features, max_depth=max_depth
            )
        if validate_integer("max_bin", self.max_bin, 2) > MAX_BIN_COUNT:
            raise ValueError(f"max_bin must be at most {MAX_BIN_COUNT:,}, got {self.max_bin}.")
        features = assigned_features or range(X.shape[1])
        lower_bounds = {
            feature: compute_bin_lower_bounds(X[:, feature], self.max_bin) for feature in features
        }
        return FeatureIndex(X, categorical_features, lower_bounds, assigned_features=assigned_features)

    def create_tree_builder(self, index: FeatureIndex) -> TreeBuilder:
        if self.grow_policy not in ("depthwise", "lossguide"):
            raise ValueError(f"grow_policy must be depthwise or lossguide, got {self.grow_policy!r}.")
        max_leaves = validate_integer("max_leaves", self.max_leaves, 0)
        if max_leaves and not index.is_quantized:
            raise ValueError(f'max_leaves={max_leaves} needs tree_method="hist": "exact" grows full levels.')
        builder = TreeBuilder(
            index,
            n_classes=0,
            n_outputs=1,
            criterion=Criterion.NEWTON,
            max_features=index.n_features,
            max_depth=validate_integer("max_depth", self.max_depth, 0) or UNLIMITED,
            min_samples_split=2,
            min_samples_leaf=1,
            min_weight_fraction_leaf=0,
            max_leaf_nodes=max_leaves,
        )
        builder.set_newton_params(
            reg_lambda=validate_float("reg_lambda", self.reg_lambda, 0, 1e30),
            gamma=validate_float("gamma", self.gamma, 0, 1e30),
            min_child_weight=validate_float("min_child_weight", self.min_child_weight, 0, 1e30),
            is_depthwise=self.grow_policy == "depthwise",
        )
        return builder

    def count_features_per_tree(self, n_features: int) -> int:
        fraction = np.float32(validate_float("colsample_bytree", self.colsample_bytree, 1e-30, 1))
        return max(1, int(fraction * n_features))


def compute_bin_lower_bounds(values: np.ndarray, max_bin: int) -> np.ndarray:
    """Return the distinct non-NaN `values` if there are at most `max_bin`, otherwise their quantiles."""
    sorted_values = np.sort(values)
    non_missing = sorted_values[: np.searchsorted(sorted_values, np.float32(np.inf))]
    is_first_occurrence = np.empty(len(non_missing), bool)
    is_first_occurrence[:1] = True
    is_first_occurrence[1:] = non_missing[1:] != non_missing[:-1]
    if np.count_nonzero(is_first_occurrence) <= max_bin:
        return non_missing[is_first_occurrence]
    quantiles = non_missing[np.arange(max_bin) * len(non_missing) // max_bin]
    return quantiles[np.append(True, quantiles[1:] != quantiles[:-1])]
