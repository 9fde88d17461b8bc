"""Converts an imported model's trees and encoded rows to the table's own names and units."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import batched, pairwise

import numpy as np

from explainer._kernel.tree_training import NO_SUBSETS, FeatureIndex
from explainer.adapters.category_translation import as_binary_category, encode_levels, route_values
from explainer.adapters.imported_model import FeatureOrigin, ImportedModel, InputEncoder
from explainer.adapters.input_encoder import ColumnEncoder
from explainer.adapters.lightgbm_columns import ZERO_THRESHOLD
from explainer.adapters.numeric_translation import convert_numeric_feature
from explainer.adapters.pipeline import PipelineEncoder
from explainer.adapters.tree_conversion import build_preorder_tree
from explainer.datasets import Dataset, Feature
from explainer.errors import InputError
from explainer.training.training_data import TrainingData
from explainer.trees import Ensemble, Tree


def translate_model(
    model: ImportedModel, encoded: np.ndarray, origins: Sequence[FeatureOrigin]
) -> tuple[Dataset, Ensemble]:
    """Return the rows and the trees in original units. Every row reaches the same leaves as in `model`.

    `encoded` has shape (n_samples, n_features). The dataset's target is a placeholder.
    """
    if (overflows := np.abs(encoded) > np.finfo(np.float32).max).any():
        raise InputError(
            f"“{origins[overflows.any(axis=0).argmax()].feature.name}” is infinite "
            f"or too large in row {overflows.any(axis=1).argmax() + 1}."
        )
    translator = _TreeTranslator(model)
    X = np.empty(encoded.shape, np.float32, order="F")
    features = []
    for feature_index, origin in enumerate(origins):
        values = encoded[:, feature_index].astype(float)
        feature, X[:, feature_index] = translator.translate_feature(feature_index, origin, values)
        features.append(feature)
    category_indices = [index for index, feature in enumerate(features) if feature.is_category]
    dataset = Dataset(TrainingData(FeatureIndex(X, category_indices), X[:, 0]), tuple(features), "")
    rounds = tuple(batched(translator.build_trees(), len(model.rounds[0]), strict=True))
    return dataset, replace(model.encoded_ensemble, rounds=rounds)


class _TreeTranslator:
    """Rewrites the splits feature by feature, in one array that holds the nodes of all trees."""

    def __init__(self, model: ImportedModel) -> None:
        self.trees = model.trees
        self.precision = self.trees[0].precision
        self.sparse_fill_value = _get_column_encoder(model.input_encoder).sparse_fill_value
        self.nodes = np.concatenate([tree.nodes for tree in self.trees], dtype=self.trees[0].nodes.dtype)
        self.tree_offsets = np.cumsum([0, *map(len, self.trees)])
        self.goes_left_by_node: dict[int, np.ndarray] = {}  # for category splits, a Boolean per level

    def translate_feature(
        self, feature_index: int, origin: FeatureOrigin, values: np.ndarray
    ) -> tuple[Feature, np.ndarray]:
        """Update the splits on one feature, and return its description and translated `values`."""
        nodes = self.nodes
        split_indices = np.flatnonzero(nodes["feature"] == feature_index)
        if nodes["zero_missing"][split_indices].any():
            values = np.where(np.abs(values) <= ZERO_THRESHOLD, np.nan, values)
        origin = as_binary_category(origin, values, nodes["threshold"][split_indices])
        if origin.feature.levels or origin.is_category_code:
            return self._translate_category(split_indices, origin, values)
        if not origin.inverse_transform and self.precision is np.float32:
            return origin.feature, values
        split_indices = split_indices[np.isfinite(nodes["threshold"][split_indices])]
        feature, values, nodes["threshold"][split_indices] = convert_numeric_feature(
            origin, values, nodes["threshold"][split_indices], self.precision
        )
        return feature, values

    def _translate_category(
        self, split_indices: np.ndarray, origin: FeatureOrigin, values: np.ndarray
    ) -> tuple[Feature, np.ndarray]:
        tree_indices = np.searchsorted(self.tree_offsets, split_indices, "right") - 1
        node_indices = split_indices - self.tree_offsets[tree_indices]
        splits = [
            (self.trees[tree_index], node)
            for tree_index, node in zip(tree_indices.tolist(), node_indices.tolist(), strict=True)
        ]
        left_category_masks = [tree.get_left_categories(node) for tree, node in splits]
        feature, codes, level_values = encode_levels(
            origin, values, self.sparse_fill_value, left_category_masks
        )
        level_values = level_values.astype(self.precision)
        goes_left = np.array([route_values(tree, node, level_values) for tree, node in splits], bool)
        self._set_category_splits(split_indices, feature, goes_left.reshape(len(splits), len(level_values)))
        return feature, codes

    def _set_category_splits(
        self, split_indices: np.ndarray, feature: Feature, goes_left: np.ndarray
    ) -> None:
        """Give a category's splits their subsets, and orient a one-hot column's splits so that 1 goes right.

        `goes_left` has shape (splits, levels).
        """
        nodes = self.nodes
        separates_levels = goes_left.any(axis=1) & ~goes_left.all(axis=1)
        uses_subset = separates_levels & feature.is_category
        swapped = split_indices[~goes_left[:, 0] & ~uses_subset]
        nodes["left"][swapped], nodes["right"][swapped] = nodes["right"][swapped], nodes["left"][swapped]
        nodes["missing_left"][swapped] = 1 - nodes["missing_left"][swapped]
        nodes["subset"][split_indices] = 0
        # A split that separates no levels separates only the missing values.
        nodes["threshold"][split_indices] = np.where(separates_levels, 0.5, np.inf)
        self.goes_left_by_node.update(
            zip(split_indices[uses_subset].tolist(), goes_left[uses_subset], strict=True)
        )

    def build_trees(self) -> list[Tree]:
        self.nodes["zero_missing"] = 0  # such zeros are now NaN
        subsets = self._build_subset_table()
        return [
            build_preorder_tree(
                self.nodes[start:stop], tree.value, subsets=subsets, is_strict=tree.is_strict
            )[0]
            for tree, (start, stop) in zip(self.trees, pairwise(self.tree_offsets), strict=True)
        ]

    def _build_subset_table(self) -> np.ndarray:
        """Return the table that all trees share, and point the category splits at its rows."""
        if not self.goes_left_by_node:
            return NO_SUBSETS
        max_level_count = max(map(len, self.goes_left_by_node.values()))
        table = np.zeros((len(self.goes_left_by_node), max_level_count + 1), np.uint8)
        for table_row, (node, goes_left) in enumerate(self.goes_left_by_node.items()):
            table[table_row, : len(goes_left)] = goes_left
            self.nodes["subset"][node] = table_row + 1
            self.nodes["threshold"][node] = np.nan
        return table


def _get_column_encoder(encoder: InputEncoder) -> ColumnEncoder:
    while isinstance(encoder, PipelineEncoder):
        encoder = encoder.final_encoder
    assert isinstance(encoder, ColumnEncoder)
    return encoder
