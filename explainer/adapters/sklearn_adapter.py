"""Imports scikit-learn's tree models, and our own estimators."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import check_is_fitted

from explainer.adapters.imported_model import ImportedModel, LeafFormula, create_unsupported_error
from explainer.adapters.input_encoder import ColumnEncoder
from explainer.adapters.pipeline import PipelineEncoder
from explainer.adapters.tree_conversion import (
    build_preorder_tree,
    create_node_records,
    create_subset_table,
    unpack_bitset,
)
from explainer.errors import InputError
from explainer.training.adaboost import WeightedStump, build_voting_ensemble
from explainer.trees import Ensemble, Tree
from explainer.trees.ensemble import Link

_LINKS: frozendict[str, Link] = frozendict(
    IdentityLink="identity",
    LogLink="log",
    LogitLink="logistic",
    HalfLogitLink="logistic",
    MultinomialLogit="softmax",
)
_KINDS_BY_NATIVE_FAMILY = frozendict(DecisionTree="tree", RandomForest="forest", AdaBoost="adaboost")
_BITSET_SPLIT_KIND = 1  # in `tree_.split_kind`, 0 is a threshold, and higher values are hashed subsets


def check_fitted(model: Any) -> None:
    try:
        check_is_fitted(model)
    except NotFittedError:
        raise InputError(f"This {type(model).__name__} is not fitted yet. Call its fit first.") from None


def read_class_weights(model: Any) -> Callable[[np.ndarray], np.ndarray] | None:
    """Return the function from class indices to row weights that `class_weight` defines."""
    class_weight = getattr(model, "class_weight", None)
    if class_weight is None or not hasattr(model, "classes_"):
        return None
    if isinstance(class_weight, dict):
        weights = np.array([class_weight.get(label, 1.0) for label in model.classes_.tolist()])
        return lambda class_indices: weights[class_indices.astype(int)]
    return partial(compute_sample_weight, "balanced")


def prepend_steps(steps: Sequence[Any], model: ImportedModel) -> ImportedModel:
    """Return a copy of `model` that first transforms its input with `steps`."""
    return replace(model, input_encoder=PipelineEncoder(steps, model.input_encoder))


def import_estimator(model: Any) -> ImportedModel:
    name = type(model).__name__
    family = name.removesuffix("Classifier").removesuffix("Regressor")
    if is_classifier(model) and getattr(model, "n_outputs_", 1) > 1:
        raise create_unsupported_error(f"a {name} with several outputs")
    if hasattr(model, "ensemble_"):
        return _import_native_estimator(model, family)
    if family in ("DecisionTree", "ExtraTree"):
        return _import_averaged_trees(model, [model], "tree")
    if family in ("RandomForest", "ExtraTrees", "Bagging"):
        return _import_averaged_trees(model, model.estimators_, "forest")
    if name == "AdaBoostClassifier":
        return _import_adaboost(model)
    if family == "GradientBoosting":
        return _import_gradient_boosting(model)
    if family == "HistGradientBoosting":
        return _import_histogram_boosting(model)
    raise create_unsupported_error(name)


def _create_imported_model(model: Any, ensemble: Ensemble, **fields: Any) -> ImportedModel:
    feature_names = list(model.feature_names_in_) if hasattr(model, "feature_names_in_") else None
    classes = ensemble.classes
    # A forest gives its trees class indices, as floats, instead of the labels.
    has_class_indices = (
        classes is not None and classes.dtype.kind == "f" and np.array_equal(classes, np.arange(len(classes)))
    )
    base_estimator = getattr(model, "estimator_", model)
    return ImportedModel(
        **ensemble.field_values,
        input_encoder=ColumnEncoder(model.n_features_in_, feature_names),
        stores_class_labels=not has_class_indices,
        name=type(model).__name__,
        leaf_ids=[tree.creation_order for tree in ensemble.trees],
        hyperparameters=base_estimator.get_params(deep=False) | model.get_params(deep=False),
        **fields,
    )


def _import_native_estimator(model: Any, family: str) -> ImportedModel:
    """Import an estimator from `explainer.models`."""
    kind = _KINDS_BY_NATIVE_FAMILY.get(family, "boosting")
    return _create_imported_model(
        model,
        model.ensemble_,
        kind=kind,
        loss="log_loss" if is_classifier(model) else "squared_error",
        node_weight_kind="hessian" if family == "NewtonBoosting" else "rows",
        estimator_weights=getattr(model, "estimator_weights_", None),
        get_bag_indices=getattr(model, "_get_bag", None),
        zero_margin_is_positive=True,
        library="explainer",
        leaf_formula=_get_native_leaf_formula(model, family) if kind == "boosting" else None,
    )


def _get_native_leaf_formula(model: Any, family: str) -> LeafFormula:
    output_count = len(model.ensemble_.intercept)
    if family != "NewtonBoosting":
        return _get_gradient_boosting_formula(model.learning_rate, output_count)
    return LeafFormula(
        0.3 if model.learning_rate is None else model.learning_rate,
        l2=1 if model.reg_lambda is None else model.reg_lambda,
        hessian_scale=min(2, output_count),
    )


def _get_gradient_boosting_formula(learning_rate: float, output_count: int) -> LeafFormula:
    hessian_scale = output_count / (output_count - 1) if output_count > 1 else 1
    return LeafFormula(learning_rate, hessian_scale=hessian_scale)


def _convert_tree(estimator: Any, feature_indices: np.ndarray | None = None) -> Tree:
    """`feature_indices` maps the tree's features to the ensemble's, if it was fitted to a subset."""
    if not hasattr(estimator, "tree_") or not type(estimator).__module__.startswith("sklearn."):
        raise create_unsupported_error(f"an ensemble of {type(estimator).__name__}")
    tree = estimator.tree_
    is_leaf = tree.children_left < 0
    weights = tree.weighted_n_node_samples
    total_impurity = weights * tree.impurity
    impurity_decrease = (
        total_impurity - total_impurity[tree.children_left] - total_impurity[tree.children_right]
    )
    records = create_node_records(
        is_leaf,
        left=tree.children_left,
        right=tree.children_right,
        feature=tree.feature if feature_indices is None else feature_indices[tree.feature.clip(0)],
        threshold=tree.threshold,
        missing_left=tree.missing_go_to_left,
        row_count=tree.n_node_samples,
        weight=weights,
        impurity=tree.impurity,
        gain=impurity_decrease / weights,
    )
    split_kinds = np.where(is_leaf, 0, getattr(tree, "split_kind", 0))
    if (split_kinds > _BITSET_SPLIT_KIND).any():
        raise create_unsupported_error("random category splits, which are saved as a hash,")
    codes_by_node = {
        node: unpack_bitset(tree._left_cat_bitset[node]) for node in np.flatnonzero(split_kinds).tolist()
    }
    subsets = create_subset_table(records, codes_by_node, codes_go_left=True)
    return build_preorder_tree(records, tree.value, subsets=subsets)[0]


def _has_categorical_features(estimator: Any) -> bool:
    return getattr(estimator, "is_categorical_", None) is not None


def _convert_trees(model: Any, estimators: Sequence[Any]) -> list[Tree]:
    if (
        hasattr(model, "estimator")
        and not _has_categorical_features(model)
        and any(map(_has_categorical_features, estimators))
    ):
        raise create_unsupported_error(
            f"a {type(model).__name__} whose trees each encode their own categories"
        )
    feature_subsets = getattr(model, "estimators_features_", [None] * len(estimators))
    return list(map(_convert_tree, estimators, feature_subsets, strict=True))


def _import_averaged_trees(model: Any, estimators: Sequence[Any], kind: str) -> ImportedModel:
    trees = _convert_trees(model, estimators)
    classes = model.classes_ if is_classifier(model) else None
    if classes is not None and any(tree.value.shape[1] != len(classes) for tree in trees):
        raise create_unsupported_error(f"a {type(model).__name__} whose trees saw different classes")
    ensemble = Ensemble(
        tuple((tree,) for tree in trees),
        intercept=np.zeros(trees[0].value.shape[1]),
        scale=1.0,
        is_averaged=True,
        classes=classes,
    )
    get_bag_indices = partial(_get_bag_indices, model, {}) if kind == "forest" else None
    imported = _create_imported_model(model, ensemble, kind=kind, get_bag_indices=get_bag_indices)
    if not _has_categorical_features(model):
        return imported
    # The preprocessor moves categorical columns to the front, but the trees use the original column indices.
    column_order = np.argsort(np.argsort(~model.is_categorical_, kind="stable"))
    encoder = PipelineEncoder([model._preprocessor], ColumnEncoder(len(column_order)), column_order)
    return replace(imported, input_encoder=encoder)


def _get_bag_indices(model: Any, cache: dict[int, np.ndarray], tree_index: int) -> np.ndarray:
    """Each access to `estimators_samples_` regenerates every bag, so the result is cached."""
    if not cache:
        cache.update(enumerate([bag.astype(np.int32) for bag in model.estimators_samples_]))
    return cache[tree_index]


def _import_adaboost(model: Any) -> ImportedModel:
    trees = _convert_trees(model, model.estimators_)
    weights = model.estimator_weights_[: len(trees)]
    errors = model.estimator_errors_[: len(trees)]
    ensemble = build_voting_ensemble(
        list(map(WeightedStump, trees, errors, weights, strict=True)), model.classes_
    )
    return _create_imported_model(model, ensemble, kind="adaboost", estimator_weights=weights)


def _create_boosted_model(
    model: Any, rounds: list[list[Tree]], intercept: np.ndarray, scale: float, **fields: Any
) -> ImportedModel:
    link_name = type(model._loss.link).__name__
    if link_name not in _LINKS:
        raise create_unsupported_error(f"a loss with the link {link_name}")
    margin_factor = 2 if link_name == "HalfLogitLink" else 1  # the exponential loss uses half log-odds
    ensemble = Ensemble(
        tuple(map(tuple, rounds)),
        intercept=margin_factor * intercept.ravel(),
        scale=margin_factor * scale,
        link=_LINKS[link_name],
        classes=model.classes_ if is_classifier(model) else None,
    )
    loss = model.loss if isinstance(model.loss, str) else "a custom loss"
    return _create_imported_model(model, ensemble, kind="boosting", loss=loss, **fields)


def _clear_internal_values(tree: Tree) -> Tree:
    return replace(tree, value=tree.value * (tree.feature < 0)[:, None])


def _import_gradient_boosting(model: Any) -> ImportedModel:
    if model.init not in (None, "zero"):
        raise create_unsupported_error(f"gradient boosting that starts from a {type(model.init).__name__}")
    rounds = [
        [_clear_internal_values(_convert_tree(estimator)) for estimator in estimators]
        for estimators in model.estimators_
    ]
    intercept = model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))
    formula = _get_gradient_boosting_formula(model.learning_rate, len(rounds[0]))
    return _create_boosted_model(
        model, rounds, intercept, model.learning_rate, zero_margin_is_positive=True, leaf_formula=formula
    )


def _import_histogram_boosting(model: Any) -> ImportedModel:
    rounds = [list(map(_convert_tree_predictor, predictors)) for predictors in model._predictors]
    formula = LeafFormula(model.learning_rate, l2=model.l2_regularization)
    imported = _create_boosted_model(model, rounds, model._baseline_prediction, 1.0, leaf_formula=formula)
    if model._preprocessor is None:
        return imported
    encoder = PipelineEncoder([model._preprocessor], ColumnEncoder(model.n_features_in_))
    return replace(imported, input_encoder=encoder)


def _convert_tree_predictor(predictor: Any) -> Tree:
    """A TreePredictor stores no hessians, so a node's weight is its row count."""
    nodes = predictor.nodes
    is_leaf = nodes["is_leaf"] > 0
    records = create_node_records(
        is_leaf,
        left=nodes["left"],
        right=nodes["right"],
        feature=nodes["feature_idx"],
        threshold=nodes["num_threshold"],
        missing_left=nodes["missing_go_to_left"],
        row_count=nodes["count"],
        weight=nodes["count"],
        gain=nodes["gain"] / nodes["count"].clip(1),
    )
    codes_by_node = {
        node: unpack_bitset(predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]])
        for node in np.flatnonzero((nodes["is_categorical"] > 0) & ~is_leaf).tolist()
    }
    subsets = create_subset_table(records, codes_by_node, codes_go_left=True)
    return build_preorder_tree(records, nodes["value"] * is_leaf, subsets=subsets, precision=np.float64)[0]
