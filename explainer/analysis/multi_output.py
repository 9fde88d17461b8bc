"""Datasets with two targets, and access to any dataset one output at a time."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from explainer.datasets import Dataset, Feature
from explainer.training.training_data import TrainingData
from explainer.trees import Tree


@dataclass(frozen=True, eq=False, kw_only=True)
class SecondOutputDataset(Dataset):
    class_offset: int  # the class count of the first output


@dataclass(frozen=True, eq=False, kw_only=True)
class TwoOutputDataset(Dataset):
    """`y`, `target_name` and `class_names` belong to the first output."""

    second_target: Feature
    second_y: np.ndarray

    def select_rows(self, row_indices: np.ndarray) -> TwoOutputDataset:
        return TwoOutputDataset(
            **_get_base_fields(super().select_rows(row_indices)),
            second_target=self.second_target,
            second_y=self.second_y[row_indices],
        )

    @cached_property
    def output_datasets(self) -> tuple[Dataset, ...]:
        first = Dataset(**_get_base_fields(self))
        class_names = self.second_target.levels
        classes = np.array(class_names) if class_names else None
        second = replace(
            first,
            training_data=replace(self.training_data, y=self.second_y, classes=classes),
            target_name=self.second_target.column,
            class_names=class_names,
        )
        return first, SecondOutputDataset(**_get_base_fields(second), class_offset=self.task.class_count)

    @cached_property
    def joint_training_data(self) -> TrainingData:
        """Its `y` has one column per output for regression, and one indicator per class of each otherwise."""
        if self.task.is_regression:
            return replace(self.training_data, y=np.column_stack([self.y, self.second_y]), n_outputs=2)
        indicators = np.hstack(
            [np.eye(data.task.class_count)[data.y.astype(int)] for data in self.output_datasets]
        )
        classes = np.array(self.class_names + self.second_target.levels)
        return replace(self.training_data, y=indicators, classes=classes, n_outputs=2)


def _get_base_fields(data: Dataset) -> dict[str, Any]:
    return {field.name: getattr(data, field.name) for field in fields(Dataset)}


def find_second_targets(data: Dataset) -> dict[str, int]:
    """Map name to index for the non-constant features of the target's type that have no missing values."""
    if len(data.features) < 2:
        return {}
    return {
        feature.column: index
        for index, (feature, values) in enumerate(zip(data.features, data.X.T, strict=True))
        # With a missing value, both extremes are NaN and the comparison is false.
        if feature.is_category == data.task.is_classification and values.max() > values.min()
    }


def with_second_target(data: Dataset, feature_index: int) -> TwoOutputDataset:
    """Return a copy in which that feature is the second target instead."""
    remaining_features = data.features[:feature_index] + data.features[feature_index + 1 :]
    first = data.with_features(np.delete(data.X, feature_index, axis=1), remaining_features)
    return TwoOutputDataset(
        **_get_base_fields(first),
        second_target=data.features[feature_index],
        second_y=data.X[:, feature_index].astype(float),
    )


def get_output_datasets(data: Dataset) -> tuple[Dataset, ...]:
    return data.output_datasets if isinstance(data, TwoOutputDataset) else (data,)


def get_joint_training_data(data: Dataset) -> TrainingData:
    return data.joint_training_data if isinstance(data, TwoOutputDataset) else data.training_data


def split_by_output(data: Dataset, tree: Tree) -> list[tuple[Dataset, Tree]]:
    """Return each output's dataset, and `tree` with only that output's columns of `value`."""
    if not isinstance(data, TwoOutputDataset):
        return [(data, tree)]
    values = np.split(tree.value, [data.task.prediction_width], axis=1)
    return [
        (output, replace(tree, value=value))
        for output, value in zip(data.output_datasets, values, strict=True)
    ]


def offset_class_indices(data: Dataset, class_indices: Any) -> Any:
    """Number a second output's classes after those of the first, so that their colors differ."""
    return class_indices + data.class_offset if isinstance(data, SecondOutputDataset) else class_indices


def is_weighted(data: Dataset) -> bool:
    return data.training_data.sample_weight is not None
