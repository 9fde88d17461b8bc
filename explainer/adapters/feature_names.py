"""Applying `feature_names` to a model's input columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from explainer.adapters.imported_model import FeatureOrigin, InputEncoder
from explainer.adapters.input_encoder import ColumnEncoder, convert_frame, has_column_names
from explainer.adapters.pipeline import PipelineEncoder
from explainer.datasets import Feature
from explainer.errors import InputError
from explainer.text import format_count


def get_input_columns(encoder: InputEncoder, X: Any) -> ColumnEncoder:
    """Return the columns that the model, or the first step of its pipeline, was fitted to."""
    if isinstance(encoder, ColumnEncoder):
        return encoder
    assert isinstance(encoder, PipelineEncoder)
    first_step = next(iter(encoder.steps), None)
    names = getattr(first_step, "feature_names_in_", None)
    return ColumnEncoder(
        getattr(first_step, "n_features_in_", np.shape(X)[-1]), None if names is None else list(names)
    )


def validate_feature_names(feature_names: Sequence[Any], feature_count: int) -> list[str]:
    names = list(map(str, feature_names))
    if isinstance(feature_names, str) or not len(names) == len(set(names)) == feature_count:
        raise InputError(
            f"feature_names must list {format_count(feature_count, 'distinct name')}, "
            f"in the model's feature order. It has {len(set(names)):,}."
        )
    return names


def apply_feature_names(
    encoder: InputEncoder, X: Any, feature_names: Sequence[Any]
) -> tuple[Any, list[FeatureOrigin]]:
    """Return X as the model takes it, and its columns under `feature_names`.

    A table that has all those names is selected by them. Otherwise they only rename the model's features.
    """
    columns = get_input_columns(encoder, X)
    names = validate_feature_names(feature_names, columns.feature_count)
    X = convert_frame(X)
    if has_column_names(X):
        frame = pd.DataFrame(X)
        has_given_names = set(names) <= set(map(str, frame.columns))
        if has_given_names or (columns.names is None and frame.shape[1] != columns.feature_count):
            X = frame.iloc[:, columns.find_columns(frame.columns, names)].set_axis(
                columns.names or range(columns.feature_count), axis=1
            )
        else:
            X = columns.select_columns(frame)
    return X, [FeatureOrigin(Feature(name)) for name in names]
