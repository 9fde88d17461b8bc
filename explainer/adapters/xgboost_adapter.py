"""Imports XGBoost's JSON or UBJSON document. A fitted object is serialized to it first."""

import json
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from explainer.adapters.imported_model import (
    ImportedModel,
    LeafFormula,
    create_unsupported_error,
    weight_positive_class,
)
from explainer.adapters.input_encoder import ColumnEncoder
from explainer.adapters.tree_conversion import (
    MAX_SUBSET_CELL_COUNT,
    build_preorder_tree,
    create_node_records,
    create_subset_table,
    divide_by_weight,
    validate_tree_shapes,
)
from explainer.adapters.xgboost_columns import read_columns
from explainer.trees import Tree
from explainer.trees.ensemble import Link

_LINKS: dict[str, Link] = {
    **dict.fromkeys(
        (
            "reg:squarederror",
            "reg:squaredlogerror",
            "reg:pseudohubererror",
            "reg:absoluteerror",
            "reg:quantileerror",
            "rank:ndcg",
            "rank:map",
            "rank:pairwise",
            "binary:logitraw",
        ),
        "identity",
    ),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox"), "log"),
    **dict.fromkeys(("binary:logistic", "reg:logistic"), "logistic"),
    **dict.fromkeys(("multi:softprob", "multi:softmax"), "softmax"),
}
_LOSSES = {
    "reg:squarederror": "squared_error",
    **dict.fromkeys(("binary:logistic", "multi:softprob", "multi:softmax"), "log_loss"),
}
_HYPERPARAMETER_NAMES = (
    "learning_rate",
    "reg_lambda",
    "reg_alpha",
    "gamma",
    "min_child_weight",
    "max_depth",
    "subsample",
    "colsample_bytree",
)
_FORMULA_FIELDS_BY_PARAMETER = {
    "learning_rate": "learning_rate",
    "reg_lambda": "l2",
    "reg_alpha": "l1",
    "max_delta_step": "max_delta_step",
}


def import_estimator(model: Any) -> ImportedModel:
    is_wrapper = hasattr(model, "get_booster")
    booster = model.get_booster() if is_wrapper else model
    if not hasattr(booster, "save_raw"):
        raise create_unsupported_error(type(model).__name__)
    imported = parse_model(json.loads(booster.save_raw("json")), is_wrapper)
    # A reloaded Booster reports default hyperparameters, so only a wrapper's are used.
    return _apply_wrapper_parameters(imported, model) if is_wrapper else imported


def _apply_wrapper_parameters(imported: ImportedModel, wrapper: Any) -> ImportedModel:
    parameters = {name: value for name, value in wrapper.get_params().items() if value is not None}
    is_classifier = type(wrapper).__name__.endswith("Classifier")
    if callable(parameters.get("objective")):
        raise create_unsupported_error("XGBoost with a custom objective")
    if is_classifier and imported.classes is None:
        raise create_unsupported_error(f"an XGBClassifier with the objective {imported.loss}")
    assert isinstance(imported.input_encoder, ColumnEncoder)
    assert imported.leaf_formula is not None
    formula_fields = {
        field: parameters[name] for name, field in _FORMULA_FIELDS_BY_PARAMETER.items() if name in parameters
    }
    return replace(
        imported,
        input_encoder=replace(imported.input_encoder, missing=parameters.get("missing", np.nan)),
        leaf_formula=replace(imported.leaf_formula, **formula_fields),
        predicts_probability=imported.predicts_probability and not is_classifier,
        hyperparameters={name: parameters[name] for name in _HYPERPARAMETER_NAMES if name in parameters},
    )


def parse_model(document: dict[str, Any], is_wrapper: bool | None = None) -> ImportedModel:
    """A wrapper predicts with the rounds up to `best_iteration`, and a Booster with all rounds.

    With `is_wrapper=None`, the attribute that a wrapper's `save_model` adds decides.
    """
    learner = document["learner"]
    booster = learner["gradient_booster"]
    objective = learner["objective"]["name"]
    if booster["name"] == "gblinear":
        raise create_unsupported_error("XGBoost's linear booster, which has no trees,")
    if objective not in _LINKS:
        raise create_unsupported_error(f"XGBoost's objective {objective[:40]}")
    link = _LINKS[objective]
    model_parameters = learner["learner_model_param"]
    output_count = _parse_output_count(model_parameters, link)
    feature_count = int(model_parameters["num_feature"])
    model = booster.get("gbtree", booster)["model"]
    parallel_tree_count = int(model["gbtree_model_param"].get("num_parallel_tree", 1))

    attributes = learner.get("attributes", {})
    is_wrapper_file = is_wrapper is None and "scikit_learn" in attributes
    best_round_count = int(attributes["best_iteration"]) + 1 if "best_iteration" in attributes else None
    tree_limit = None
    if best_round_count is not None and (is_wrapper or is_wrapper_file):
        tree_limit = best_round_count * output_count * parallel_tree_count
        if not 0 < tree_limit <= len(model["trees"]):
            raise ValueError(f"best_iteration is {best_round_count - 1}, which is not one of its rounds")

    dart_weights = list(booster.get("weight_drop", model.get("weight_drop", [])))
    max_cell_count = MAX_SUBSET_CELL_COUNT // max(1, len(model["trees"]))
    trees = []
    node_ids = []
    for index, tree_document in enumerate(model["trees"][:tree_limit]):
        tree, ids = _parse_tree(
            tree_document, float(dart_weights[index]) if dart_weights else 1, max_cell_count
        )
        trees.append(tree)
        node_ids.append(ids)
    validate_tree_shapes(trees, feature_count, output_count)
    if link == "softmax" and output_count < 2:
        raise ValueError(f"{objective} needs at least 2 classes, but num_class is {output_count}")
    indices_by_round = _group_trees_by_round(model["tree_info"][:tree_limit], len(trees), output_count)

    is_classifier = _LOSSES.get(objective) == "log_loss"
    predicts_classes = objective == "multi:softmax" or (
        is_wrapper_file and "classifier" in attributes["scikit_learn"].lower()
    )
    positive_weight = float(learner["objective"].get("reg_loss_param", {}).get("scale_pos_weight", 1))
    compute_class_weights = None if positive_weight == 1 else partial(weight_positive_class, positive_weight)
    return ImportedModel(
        tuple(tuple(trees[index] for index in indices) for indices in indices_by_round),
        intercept=_parse_intercept(model_parameters["base_score"], link, output_count),
        scale=1.0,
        link=link,
        classes=np.arange(max(2, output_count)) if is_classifier else None,
        input_encoder=read_columns(learner, model, feature_count),
        name="XGBoost model",
        kind="boosting",
        leaf_ids=[node_ids[index] for indices in indices_by_round for index in indices],
        loss=_LOSSES.get(objective, objective),
        node_weight_kind="hessian",
        is_sequential=all(weight == 1 for weight in dart_weights) and parallel_tree_count == 1,
        predicts_probability=is_classifier and not predicts_classes,
        library="xgboost",
        leaf_formula=LeafFormula(0.3, l2=1, hessian_scale=2 if link == "softmax" else 1, is_recorded=False),
        compute_class_weights=compute_class_weights,
        best_round_count=best_round_count,
        uses_rounds_after_best=tree_limit is None,
        knows_missing_value=bool(is_wrapper),
        stores_class_labels=False,
    )


def _parse_output_count(model_parameters: dict[str, str], link: Link) -> int:
    target_count = int(model_parameters.get("num_target", 1))
    if target_count > 1 and link == "logistic":
        raise create_unsupported_error("XGBoost with several labels per row")
    return max(int(model_parameters["num_class"]), target_count)


def _group_trees_by_round(tree_outputs: Any, tree_count: int, output_count: int) -> list[tuple[int, ...]]:
    """Return each round's tree indices, one per output. `tree_outputs` has the output of each tree."""
    indices_by_output: dict[int, list[int]] = {output: [] for output in range(output_count)}
    for index, output in zip(range(tree_count), tree_outputs, strict=True):
        indices_by_output[output].append(index)
    return list(zip(*indices_by_output.values(), strict=True))


def _parse_intercept(base_score: str, link: Link, output_count: int) -> np.ndarray:
    """Convert `base_score`, a prediction such as "[3.4E-1]", to a margin per output."""
    scores = np.broadcast_to(_round_to_float32(base_score.strip("[]").split(",")), output_count)
    with np.errstate(all="raise"):
        if link == "logistic":
            return np.log(scores / (1 - scores))
        return np.log(scores) if link == "log" else scores.copy()


def _round_to_float32(values: Any) -> np.ndarray:
    """The result has dtype float64."""
    with np.errstate(over="raise"):
        return np.array(values, float).astype(np.float32).astype(float)


def _parse_tree(document: dict[str, Any], leaf_scale: float, max_cell_count: int) -> tuple[Tree, np.ndarray]:
    """Return the tree, and XGBoost's ID of each of its nodes."""
    if int(document["tree_param"].get("size_leaf_vector", 1)) > 1:
        raise create_unsupported_error("XGBoost's multi_output_tree")
    left_children = np.array(document["left_children"], np.int32)
    is_leaf = left_children < 0
    conditions = _round_to_float32(document["split_conditions"])  # a split's threshold, or a leaf's value
    records = create_node_records(
        is_leaf,
        left=left_children,
        right=document["right_children"],
        feature=np.array(document["split_indices"], np.int64).clip(max=2**31 - 1),
        threshold=np.nextafter(conditions, -np.inf),  # XGBoost tests `<`, and our trees test `<=`
        missing_left=document["default_left"],
        weight=document["sum_hessian"],
        gain=divide_by_weight(document["loss_changes"], document["sum_hessian"]),
    )
    codes = np.array(document.get("categories", []), np.uint32)
    nodes, offsets, sizes = (
        document.get(f"categories_{name}", []) for name in ("nodes", "segments", "sizes")
    )
    if np.sum(sizes) > len(codes):
        raise ValueError("categories_sizes exceeds the number of categories")
    codes_by_node = {
        node: codes[offset : offset + size]
        for node, offset, size in zip(nodes, offsets, sizes, strict=True)
        if not is_leaf[node]
    }
    subsets = create_subset_table(records, codes_by_node, codes_go_left=False, max_cell_count=max_cell_count)
    leaf_values = np.where(is_leaf, conditions * leaf_scale, 0)
    return build_preorder_tree(records, leaf_values, subsets=subsets, is_strict=True)
