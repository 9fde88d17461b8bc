"""The hyperparameters of one tree, and their conversion to the kernel's arguments."""

import math
from numbers import Integral, Real
from typing import Any, NamedTuple

from explainer._kernel.tree_training import Criterion, FeatureIndex, TreeBuilder
from explainer.training.param_validation import UNLIMITED, validate_float, validate_integer
from explainer.trees import Tree
from explainer.trees.pruning import collapse_nodes, find_nodes_to_prune

# The first entry of each is the default.
_CLASSIFICATION_CRITERIA = frozendict(
    gini=Criterion.GINI,
    entropy=Criterion.ENTROPY,
    log_loss=Criterion.ENTROPY,
    gain_ratio=Criterion.GAIN_RATIO,
)
_REGRESSION_CRITERIA = frozendict(
    squared_error=Criterion.SQUARED_ERROR,
    absolute_error=Criterion.ABSOLUTE_ERROR,
    poisson=Criterion.POISSON,
)


class TreeParams(NamedTuple):
    """Names, defaults and meanings are scikit-learn's. criterion=None selects Gini or squared error."""

    criterion: str | None = None
    max_depth: int | None = None
    min_samples_split: float = 2
    min_samples_leaf: float = 1
    min_weight_fraction_leaf: float = 0.0
    max_features: float | str | None = None
    max_leaf_nodes: int | None = None
    ccp_alpha: float | None = None

    def prune_tree(self, tree: Tree) -> Tree:
        return collapse_nodes(tree, self.find_nodes_to_prune(tree)) if self.ccp_alpha else tree

    def find_nodes_to_prune(self, tree: Tree) -> list[int]:
        return find_nodes_to_prune(tree, validate_float("ccp_alpha", self.ccp_alpha, 0, math.inf))

    def create_tree_builder(self, index: FeatureIndex, n_classes: int, n_outputs: int = 1) -> TreeBuilder:
        """`n_classes` is 0 for regression."""
        return TreeBuilder(
            index,
            n_classes,
            n_outputs,
            _resolve_criterion(self.criterion, n_classes),
            _resolve_max_features(self.max_features, index.n_features),
            UNLIMITED if self.max_depth is None else validate_integer("max_depth", self.max_depth, 1),
            _resolve_row_count("min_samples_split", self.min_samples_split, 2, index.n_samples),
            _resolve_row_count("min_samples_leaf", self.min_samples_leaf, 1, index.n_samples),
            validate_float("min_weight_fraction_leaf", self.min_weight_fraction_leaf, 0, 0.5),
            0 if self.max_leaf_nodes is None else validate_integer("max_leaf_nodes", self.max_leaf_nodes, 2),
        )


def _resolve_criterion(name: Any, n_classes: int) -> Criterion:
    criteria = _CLASSIFICATION_CRITERIA if n_classes else _REGRESSION_CRITERIA
    if name is None:
        return next(iter(criteria.values()))
    if not isinstance(name, str) or name not in criteria:
        raise ValueError(f"criterion must be one of {', '.join(criteria)}, got {name!r}.")
    return criteria[name]


def _is_fraction(value: Any) -> bool:
    return not isinstance(value, int | Integral) and isinstance(value, Real) and 0 < float(value) <= 1


def _resolve_row_count(name: str, value: Any, minimum: int, n_samples: int) -> int:
    if _is_fraction(value):
        return max(minimum, math.ceil(value * n_samples))
    return validate_integer(name, value, minimum)


def _resolve_max_features(value: Any, n_features: int) -> int:
    if value is None:
        return n_features
    if value == "sqrt":
        return max(1, int(math.sqrt(n_features)))
    if value == "log2":
        return max(1, int(math.log2(n_features)))
    if _is_fraction(value):
        return max(1, int(value * n_features))
    return validate_integer("max_features", value, 1)
