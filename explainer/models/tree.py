"""Decision tree estimators."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import Bunch

from explainer._kernel.tree_training import FeatureIndex
from explainer.models.base import BaseClassifier, BaseRegressor, BaseTreeEstimator
from explainer.training.decision_tree import fit_tree
from explainer.training.seeds import RandomSource
from explainer.trees import Ensemble
from explainer.trees.pruning import iter_weakest_links


class _DecisionTree(BaseTreeEstimator):
    _supports_multi_output = True

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        data = self._build_training_data(X, y, sample_weight)
        self.tree_ = fit_tree(data, self._get_tree_params(), self.random_state)
        intercept = np.zeros(self.tree_.value.shape[1])
        self.ensemble_ = Ensemble(((self.tree_,),), intercept, 1.0, classes=data.classes)
        return self

    def apply(self, X: Any) -> np.ndarray:
        """Return each row's leaf, numbered in creation order as in scikit-learn."""
        X = self._validate_features(X)
        return self.tree_.creation_order[self.tree_.apply(X)].astype(np.intp)

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """Return the `ccp_alphas` at which the full tree loses a subtree, and the total leaf `impurities`."""
        tree = clone(self).set_params(ccp_alpha=0.0).fit(X, y, sample_weight).tree_
        unpruned_cost = tree.impurity[tree.leaves] @ tree.weight[tree.leaves] / tree.weight[0]
        steps = list(iter_weakest_links(tree))
        return Bunch(
            ccp_alphas=np.array([0.0, *(step.alpha for step in steps)]),
            impurities=np.array([unpruned_cost, *(step.cost for step in steps)]),
        )

    def get_depth(self) -> int:
        return int(self.tree_.depth.max())

    def get_n_leaves(self) -> int:
        return len(self.tree_.leaves)

    def _build_feature_index(self, X: np.ndarray) -> FeatureIndex:
        return FeatureIndex(X, is_single_use=True)

    def _compute_margin(self, X: Any) -> np.ndarray:
        X = self._validate_features(X)
        return self.tree_.predict(X)


class DecisionTreeClassifier(_DecisionTree, BaseClassifier):
    """Equivalent to scikit-learn's DecisionTreeClassifier."""

    def __init__(
        self,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        max_leaf_nodes: int | None = None,
        random_state: RandomSource = None,
        class_weight: dict[Any, float] | str | None = None,
        ccp_alpha: float = 0.0,
    ) -> None:
        self._store_params(locals())


class DecisionTreeRegressor(_DecisionTree, BaseRegressor):
    """Equivalent to scikit-learn's DecisionTreeRegressor."""

    def __init__(
        self,
        *,
        criterion: str = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: float | str | None = None,
        max_leaf_nodes: int | None = None,
        random_state: RandomSource = None,
        ccp_alpha: float = 0.0,
    ) -> None:
        self._store_params(locals())
