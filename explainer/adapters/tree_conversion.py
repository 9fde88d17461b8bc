"""Builds and validates our trees from another library's node arrays.

A ValueError describes a damaged file, and `read_model` converts it to an InputError.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from explainer._kernel.tree_predictor import traverse_preorder
from explainer._kernel.tree_training import NO_SUBSETS, NODE_DTYPE
from explainer.adapters.imported_model import create_unsupported_error
from explainer.errors import InputError
from explainer.trees import Tree

MAX_SUBSET_CELL_COUNT = 2 * 10**8  # one byte each, over all trees of a file
_LEAF_FIELD_VALUES = frozendict(feature=-1, left=-1, right=-1, threshold=0, gain=0)


def create_node_records(is_leaf: np.ndarray, **fields: Any) -> np.ndarray:
    """Fields that are not given are 0, except that the creation order defaults to the array order."""
    records = np.zeros(len(is_leaf), NODE_DTYPE)
    records["creation_order"] = np.arange(len(records))
    for name, values in fields.items():
        if np.ndim(values) and len(values) != len(records):
            raise ValueError(f"a tree has {len(records)} nodes but {len(values)} values of {name}")
        records[name] = values
    if (records["feature"][~is_leaf] < 0).any():
        raise ValueError("a split has a negative feature index")
    for name, leaf_value in _LEAF_FIELD_VALUES.items():
        records[name][is_leaf] = leaf_value
    return records


def unpack_bitset(bitset: np.ndarray) -> np.ndarray:
    """Return the indices of the set bits, least significant first."""
    return np.flatnonzero(np.unpackbits(np.ascontiguousarray(bitset).view(np.uint8), bitorder="little"))


def check_subset_size(split_count: int, code_count: int, max_cell_count: int) -> None:
    if split_count * code_count > max_cell_count:
        raise create_unsupported_error(
            f"{split_count:,} category splits in one tree, with codes as high as {code_count:,},"
        )


def create_subset_table(
    records: np.ndarray,
    codes_by_node: Mapping[int, Any],
    *,
    codes_go_left: bool,
    max_cell_count: int = MAX_SUBSET_CELL_COUNT,
) -> np.ndarray:
    """Return a (splits, codes) table that is 1 where a code goes left, and point `records` at its rows.

    The last column stands for every code that is out of range.
    """
    if not codes_by_node:
        return NO_SUBSETS
    column_count = 2 + max(int(np.max(codes, initial=0)) for codes in codes_by_node.values())
    check_subset_size(len(codes_by_node), column_count, max_cell_count)
    table = np.full((len(codes_by_node), column_count), not codes_go_left, np.uint8)
    for table_row, (node, codes) in enumerate(codes_by_node.items()):
        table[table_row, codes] = codes_go_left
        records["subset"][node] = table_row + 1
        records["threshold"][node] = np.nan
    return table


def build_preorder_tree(
    records: np.ndarray, values: np.ndarray, **tree_fields: Any
) -> tuple[Tree, np.ndarray]:
    """Return the tree rooted at `records[0]`, and the index in `records` of each of its nodes."""
    record_indices, depths = traverse_preorder(records)
    node_indices = np.full(len(records) + 1, -1)  # the extra element maps a child index of -1 to itself
    node_indices[record_indices] = np.arange(len(record_indices))
    nodes = records[record_indices]
    nodes["left"] = node_indices[nodes["left"]]
    nodes["right"] = node_indices[nodes["right"]]
    nodes["depth"] = depths
    node_values = values.reshape(len(records), -1)[record_indices].astype(float)
    if not np.isfinite(node_values).all() or not np.isfinite([nodes["weight"], nodes["gain"]]).all():
        raise InputError("The model holds a value that is not a finite number.")
    if np.isnan(nodes["threshold"][nodes["subset"] == 0]).any():
        raise InputError("The model holds a threshold that is not a number.")
    return Tree(nodes, node_values, **tree_fields), record_indices


def divide_by_weight(gains: Any, weights: Any) -> np.ndarray:
    """The result is 0 where the weight is not positive."""
    return np.divide(gains, weights, out=np.zeros(len(gains)), where=np.asarray(weights) > 0)


def validate_tree_shapes(trees: Sequence[Tree], feature_count: int, output_count: int) -> None:
    if not trees:
        raise InputError("The model has no trees.")
    max_feature_index = max(tree.feature.max() for tree in trees)
    if max_feature_index >= feature_count:
        raise ValueError(f"a split uses feature {max_feature_index}, but it has {feature_count} features")
    if output_count < 1 or len(trees) % output_count:
        raise ValueError(f"it has {len(trees)} trees for {output_count} outputs")
