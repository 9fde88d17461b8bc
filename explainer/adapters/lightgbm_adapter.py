"""Imports LightGBM's text format. Boosters and scikit-learn wrappers are serialized to it first."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import batched
from typing import Any

import numpy as np

from explainer.adapters.imported_model import (
    ImportedModel,
    LeafFormula,
    create_unsupported_error,
    weight_positive_class,
)
from explainer.adapters.lightgbm_columns import ZERO_THRESHOLD, read_columns
from explainer.adapters.tree_conversion import (
    MAX_SUBSET_CELL_COUNT,
    build_preorder_tree,
    check_subset_size,
    create_node_records,
    create_subset_table,
    divide_by_weight,
    unpack_bitset,
    validate_tree_shapes,
)
from explainer.trees import Tree
from explainer.trees.ensemble import Link

_LINKS: dict[str, Link] = {
    **dict.fromkeys(
        (
            "regression",
            "regression_l1",
            "huber",
            "fair",
            "quantile",
            "mape",
            "lambdarank",
            "rank_xendcg",
            "custom",
        ),
        "identity",
    ),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), "log"),
    **dict.fromkeys(("binary", "cross_entropy"), "logistic"),
    "multiclass": "softmax",
}
_LOSSES = {"regression": "squared_error", "binary": "log_loss", "multiclass": "log_loss"}
_HYPERPARAMETER_NAMES = (
    "learning_rate",
    "lambda_l2",
    "lambda_l1",
    "num_leaves",
    "max_depth",
    "min_data_in_leaf",
    "bagging_fraction",
    "pos_bagging_fraction",
    "neg_bagging_fraction",
    "bagging_freq",
    "feature_fraction",
)
# `decision_type` has two flag bits, and the missing type in the next two bits.
_CATEGORICAL_MASK = 1
_DEFAULT_LEFT_MASK = 2
_MISSING_TYPE_ZERO = 1
_MISSING_TYPE_NAN = 2
_INFINITE_THRESHOLD = 1e300

type _Section = dict[str, str]  # the `key=value` lines of the header or of one tree


def import_estimator(model: Any) -> ImportedModel:
    booster = getattr(model, "booster_", model)
    if type(booster).__name__ != "Booster":
        raise create_unsupported_error(type(model).__name__)
    imported = parse_model(booster.model_to_string())  # like `predict`, it stops at the best iteration
    if booster.best_iteration > 0:
        imported = replace(imported, best_round_count=booster.best_iteration)
    if not hasattr(model, "classes_"):
        return imported
    if imported.classes is None:
        raise create_unsupported_error(f"an LGBMClassifier with the objective {imported.loss}")
    return replace(imported, classes=model.classes_, predicts_probability=False, stores_class_labels=True)


def parse_model(text: str) -> ImportedModel:
    header, tree_sections, trailer = _split_sections(text)
    objective, sigmoid = _parse_objective(header)
    output_count = int(header.get("num_tree_per_iteration") or header["num_class"])
    feature_names = header["feature_names"].split(" ")
    is_averaged = "average_output" in header

    trees = []
    leaf_ids = []
    for section in tree_sections:
        tree, record_indices = _parse_tree(section, sigmoid, MAX_SUBSET_CELL_COUNT // len(tree_sections))
        trees.append(tree)
        leaf_ids.append(record_indices - (int(section["num_leaves"]) - 1))
    validate_tree_shapes(trees, len(feature_names), output_count)
    if (output_count > 1) != (objective == "multiclass") and objective != "custom":
        raise ValueError(f"its objective is {objective}, but it has {output_count} trees per round")

    # LightGBM adds the initial score to the first round's leaves. It is moved to the intercept.
    intercept = np.zeros(output_count)
    for output, tree in enumerate(trees[:output_count]):
        if not is_averaged:
            intercept[output] = _parse_initial_score(tree_sections[output]) * sigmoid
        trees[output] = replace(
            tree, value=np.where(tree.feature[:, None] < 0, tree.value - intercept[output], 0)
        )

    parameters = dict(re.findall(r"^\[(\w+): (.*)\]$", trailer, re.MULTILINE))
    is_classifier = _LOSSES.get(objective) == "log_loss"
    return ImportedModel(
        tuple(batched(trees, output_count, strict=True)),
        intercept=intercept,
        scale=1.0,
        link=_LINKS[objective],
        is_averaged=is_averaged,
        classes=np.arange(max(2, output_count)) if is_classifier else None,
        input_encoder=read_columns(feature_names, header["feature_infos"].split(" "), trailer),
        name="LightGBM model",
        kind="boosting",
        leaf_ids=leaf_ids,
        loss=_LOSSES.get(objective, objective) if sigmoid == 1 else header["objective"],
        node_weight_kind="hessian" if "leaf_weight" in tree_sections[0] else "rows",
        hyperparameters={
            name: float(parameters[name]) for name in _HYPERPARAMETER_NAMES if name in parameters
        },
        is_sequential=not is_averaged and parameters.get("boosting") != "dart",
        predicts_probability=is_classifier,
        library="lightgbm",
        leaf_formula=_read_leaf_formula(parameters, output_count),
        compute_class_weights=_read_class_weights(parameters) if objective == "binary" else None,
        stores_class_labels=False,
    )


def _split_sections(text: str) -> tuple[_Section, list[_Section], str]:
    """Return the header, the trees, and the text after the last tree."""
    # Early version 2 files have no "end of trees" line.
    parts = re.split(r"\n(?:end of trees|feature importances:)", text.replace("\r\n", "\n"), maxsplit=1)
    if len(parts) < 2:
        raise ValueError("it ends before its last tree")
    body, trailer = parts
    header, *tree_sections = (
        dict(line.partition("=")[::2] for line in section.split("\n")) for section in body.split("\nTree=")
    )
    return header, tree_sections, trailer


def _parse_objective(header: _Section) -> tuple[str, float]:
    """Return the objective's name and its `sigmoid` parameter, which multiplies the margin."""
    objective, *options = header.get("objective", "custom").split()
    if objective not in _LINKS or "sqrt" in options:
        raise create_unsupported_error(f"LightGBM's objective {header['objective'][:40]}")
    values_by_option = dict(option.partition(":")[::2] for option in options)
    return objective, float(values_by_option.get("sigmoid", 1))


def _read_leaf_formula(parameters: dict[str, str], output_count: int) -> LeafFormula:
    return LeafFormula(
        float(parameters.get("learning_rate", 0.1)),
        l2=float(parameters.get("lambda_l2", 0)),
        l1=float(parameters.get("lambda_l1", 0)),
        max_delta_step=float(parameters.get("max_delta_step", 0)),
        hessian_scale=output_count / (output_count - 1) if output_count > 1 else 1,
        categorical_l2=float(parameters.get("cat_l2", 10)),
        is_recorded="learning_rate" in parameters,
    )


def _read_class_weights(parameters: dict[str, str]) -> Callable[[np.ndarray], np.ndarray] | None:
    if parameters.get("is_unbalance") == "1":
        return _balance_classes
    positive_weight = float(parameters.get("scale_pos_weight", 1))
    return None if positive_weight == 1 else partial(weight_positive_class, positive_weight)


def _balance_classes(class_indices: np.ndarray) -> np.ndarray:
    """`is_unbalance` raises the minority class to the total weight of the majority class."""
    class_sizes = np.bincount(class_indices.astype(int))
    return class_sizes.max() / class_sizes[class_indices.astype(int)]


def _parse_initial_score(section: _Section) -> float:
    """A tree that includes the initial score has `shrinkage=1`, and that score is its root's value."""
    if section.get("shrinkage") != "1":
        return 0
    score = float((section["internal_value"] or section["leaf_value"]).split()[0])
    if not np.isfinite(score):
        raise ValueError(f"its initial score is {score}")
    return score


def _parse_array(section: _Section, key: str, dtype: type = float) -> np.ndarray:
    return np.array(section.get(key, "").split(), dtype)


def _parse_children(section: _Section, key: str, split_count: int) -> np.ndarray:
    """Return record indices. LightGBM stores leaf `i` as the negative number `~i`."""
    children = _parse_array(section, key, np.int32)
    return np.where(children < 0, split_count + ~children, children)


def _parse_node_statistic(section: _Section, name: str) -> np.ndarray:
    return np.append(_parse_array(section, f"internal_{name}"), _parse_array(section, f"leaf_{name}"))


def _parse_tree(section: _Section, leaf_scale: float, max_cell_count: int) -> tuple[Tree, np.ndarray]:
    """Return the tree and its nodes' record indices. Records are the splits in order, and then the leaves."""
    if section.get("is_linear", "0") != "0":
        raise create_unsupported_error("LightGBM's linear trees")
    leaf_values = _parse_array(section, "leaf_value") * leaf_scale
    split_count = len(leaf_values) - 1
    node_count = 2 * split_count + 1
    left_children = _parse_children(section, "left_child", split_count)
    right_children = _parse_children(section, "right_child", split_count)
    creation_order = np.zeros(node_count, int)
    creation_order[left_children] = 2 * np.arange(split_count) + 1
    creation_order[right_children] = 2 * np.arange(split_count) + 2

    thresholds = _parse_array(section, "threshold")
    decision_types = _parse_array(section, "decision_type", np.uint8)
    is_categorical = (decision_types & _CATEGORICAL_MASK) > 0
    is_default_left = (decision_types & _DEFAULT_LEFT_MASK) > 0
    missing_types = (decision_types >> 2) & 3
    # For a feature with no missing values in training, LightGBM treats a missing value as zero.
    has_default_direction = np.isin(missing_types, (_MISSING_TYPE_ZERO, _MISSING_TYPE_NAN))
    missing_goes_left = np.where(has_default_direction, is_default_left, thresholds >= 0)

    row_counts = _parse_node_statistic(section, "count")
    # Version 2 stores no hessians.
    weights = _parse_node_statistic(section, "weight") if "leaf_weight" in section else row_counts
    split_fields = {
        "left": left_children,
        "right": right_children,
        "feature": _parse_array(section, "split_feature", np.int32),
        "threshold": np.select(
            [thresholds >= _INFINITE_THRESHOLD, thresholds == -ZERO_THRESHOLD],
            [np.inf, np.nextafter(-ZERO_THRESHOLD, -1)],
            thresholds,
        ),
        "missing_left": missing_goes_left & ~is_categorical,
        "zero_missing": (missing_types == _MISSING_TYPE_ZERO) & ~is_categorical,
        "gain": divide_by_weight(_parse_array(section, "split_gain"), weights[:split_count]),
    }
    leaf_padding = np.zeros(len(leaf_values), int)
    records = create_node_records(
        np.arange(node_count) >= split_count,
        creation_order=creation_order,
        weight=weights if len(weights) else 0,
        row_count=np.nan_to_num(row_counts).clip(0, 2**31 - 1) if len(row_counts) else 0,
        **{name: np.append(values, leaf_padding) for name, values in split_fields.items()},
    )
    codes_by_node = _parse_category_splits(section, is_categorical, thresholds, max_cell_count)
    subsets = create_subset_table(records, codes_by_node, codes_go_left=True, max_cell_count=max_cell_count)
    node_values = np.append(np.zeros(split_count), leaf_values)
    return build_preorder_tree(records, node_values, subsets=subsets, precision=np.float64)


def _parse_category_splits(
    section: _Section, is_categorical: np.ndarray, thresholds: np.ndarray, max_cell_count: int
) -> dict[int, np.ndarray]:
    """Return the codes that go left at each categorical split, whose threshold is the index of a bitset."""
    word_offsets = _parse_array(section, "cat_boundaries", np.int32)
    bitset_words = _parse_array(section, "cat_threshold", np.uint32).astype("<u4")
    max_bit_count = 32 * int(np.abs(np.diff(word_offsets)).max(initial=0))
    check_subset_size(int(is_categorical.sum()), max_bit_count, max_cell_count)
    if (word_offsets < 0).any():
        raise ValueError("cat_boundaries has a negative offset")
    nodes = np.flatnonzero(is_categorical).tolist()
    bitset_indices = map(int, thresholds[is_categorical])
    return {
        node: unpack_bitset(bitset_words[word_offsets[index] : word_offsets[index + 1]])
        for node, index in zip(nodes, bitset_indices, strict=True)
    }
