"""Runs a pipeline's preprocessing steps, and traces their output back to the original columns and units."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from explainer.adapters.imported_model import FeatureOrigin, InputEncoder
from explainer.adapters.input_encoder import create_default_names, format_label
from explainer.datasets import Feature
from explainer.errors import InputError

_MONOTONIC_SCALERS = (
    "StandardScaler",
    "MinMaxScaler",
    "MaxAbsScaler",
    "RobustScaler",
    "PowerTransformer",
    "QuantileTransformer",
)
_IMPUTERS = ("SimpleImputer", "KNNImputer", "IterativeImputer")
_PASSTHROUGH_STEPS = (None, "passthrough")
_TRACE_ROW_COUNT = 1_000
_INFREQUENT_LABEL = "(a rare one)"


@dataclass(frozen=True, eq=False)
class PipelineEncoder:
    steps: Sequence[Any]
    final_encoder: InputEncoder
    column_order: np.ndarray | None = None  # for each of the trees' features, its column in the final output

    def encode_values(self, X: Any) -> np.ndarray:
        for step in self.steps:
            X = _apply_step(step, X)
        values = self.final_encoder.encode_values(X)
        return values if self.column_order is None else values[:, self.column_order]

    def trace_features(
        self, X: Any, input_origins: Sequence[FeatureOrigin] | None = None
    ) -> list[FeatureOrigin]:
        names = getattr(X, "columns", create_default_names(np.shape(X)[1]))
        origins = list(input_origins or (FeatureOrigin(Feature(str(name))) for name in names))
        if isinstance(X, np.ndarray) or hasattr(X, "columns"):
            X = X[:_TRACE_ROW_COUNT]
        origins, X = _trace_steps(self.steps, origins, X)
        origins = self.final_encoder.trace_features(X, origins)
        return origins if self.column_order is None else [origins[index] for index in self.column_order]


def _apply_step(step: Any, X: Any) -> Any:
    try:
        return X if step in _PASSTHROUGH_STEPS else step.transform(X)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"The model's {type(step).__name__} cannot take this table: {error}") from error


def _trace_steps(
    steps: Sequence[Any], origins: list[FeatureOrigin], X: Any
) -> tuple[list[FeatureOrigin], Any]:
    """Return the origins of the last step's output columns, and that output."""
    for step in steps:
        origins = _trace_step(step, origins, X)
        X = _apply_step(step, X)
    return origins, X


def _trace_step(step: Any, origins: list[FeatureOrigin], X: Any) -> list[FeatureOrigin]:
    """Map the `origins` of a step's input columns to those of its output. `X` is a sample of its input."""
    class_name = type(step).__name__
    if step in _PASSTHROUGH_STEPS or (class_name == "FunctionTransformer" and _is_identity_function(step)):
        return origins
    if class_name == "Pipeline":
        return _trace_steps([inner_step for _, inner_step in step.steps], origins, X)[0]
    if class_name == "ColumnTransformer":
        return _trace_column_transformer(step, origins, X)
    if class_name in _MONOTONIC_SCALERS:
        return [_trace_scaled_column(step, index, origin) for index, origin in enumerate(origins)]
    if class_name == "OneHotEncoder":
        return _trace_one_hot_encoder(step, origins)
    if class_name == "OrdinalEncoder" and all(group is None for group in _get_infrequent_categories(step)):
        return list(map(_trace_ordinal_column, origins, step.categories_, strict=True))
    if class_name in _IMPUTERS or hasattr(step, "get_support"):
        return _trace_by_name(step, origins)
    return _create_untraced_origins(step, origins, X)


def _is_identity_function(transformer: Any) -> bool:
    """scikit-learn's tree models wrap their numeric columns in `check_array`, or a partial of it."""
    wrapped_function = getattr(transformer.func, "func", transformer.func)
    return transformer.func is None or getattr(wrapped_function, "__name__", "") == "check_array"


def _trace_column_transformer(step: Any, origins: list[FeatureOrigin], X: Any) -> list[FeatureOrigin]:
    if isinstance(X, list):
        X = np.asarray(X)
    output_origins = []
    for name, transformer, _ in step.transformers_:
        output_slice = step.output_indices_[name]
        if output_slice.start == output_slice.stop:
            continue
        indices = list(step._transformer_to_input_indices[name])
        if hasattr(X, "columns") and hasattr(step, "feature_names_in_"):  # the column order may differ
            indices = pd.Index(X.columns).get_indexer(step.feature_names_in_[indices]).tolist()
        columns = X.iloc[:, indices] if isinstance(X, pd.DataFrame) else X[:, indices]
        output_origins += _trace_step(transformer, [origins[index] for index in indices], columns)
    return output_origins


def _trace_scaled_column(scaler: Any, column_index: int, origin: FeatureOrigin) -> FeatureOrigin:
    def inverse_transform(values: np.ndarray) -> np.ndarray:
        matrix = np.zeros((len(values), scaler.n_features_in_))
        matrix[:, column_index] = values
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # `matrix` has no column names
            unscaled = np.asarray(scaler.inverse_transform(matrix))[:, column_index]
            return origin.inverse_transform(unscaled) if origin.inverse_transform else unscaled

    return origin._replace(inverse_transform=inverse_transform)


def _trace_ordinal_column(origin: FeatureOrigin, categories: np.ndarray) -> FeatureOrigin:
    levels = tuple(format_label(category) for category in categories if category == category)  # omits NaN
    return FeatureOrigin(Feature(origin.feature.name, levels=levels))


def _trace_by_name(step: Any, origins: list[FeatureOrigin]) -> list[FeatureOrigin]:
    """Trace a selector or an imputer, whose outputs are input columns or their missing indicators."""
    input_names = list(getattr(step, "feature_names_in_", create_default_names(len(origins))))
    origins_by_name = dict(zip(input_names, origins, strict=True))
    indicators_by_name = {
        f"missingindicator_{name}": FeatureOrigin(
            Feature(f"{origin.feature.name} missing", "yes", levels=("no", "yes"))
        )
        for name, origin in origins_by_name.items()
    }
    candidates = indicators_by_name | origins_by_name
    return [candidates[name] for name in step.get_feature_names_out(input_names)]


def _get_infrequent_categories(encoder: Any) -> list[Any]:
    """Return, per input column, the categories that the encoder groups as infrequent, or None."""
    return getattr(encoder, "infrequent_categories_", [None] * len(encoder.categories_))


def _trace_one_hot_encoder(encoder: Any, origins: list[FeatureOrigin]) -> list[FeatureOrigin]:
    drop_indices = [None] * len(origins) if encoder.drop_idx_ is None else encoder.drop_idx_
    columns = zip(
        origins, encoder.categories_, _get_infrequent_categories(encoder), drop_indices, strict=True
    )
    return [origin for column in columns for origin in _trace_one_hot_column(*column)]


def _trace_one_hot_column(
    origin: FeatureOrigin,
    categories: np.ndarray,
    infrequent_categories: np.ndarray | None,
    drop_index: int | None,
) -> list[FeatureOrigin]:
    infrequent_labels = (
        set() if infrequent_categories is None else set(map(format_label, infrequent_categories))
    )

    def format_level(category: Any) -> str:
        if format_label(category) in infrequent_labels:
            return _INFREQUENT_LABEL
        return "missing" if pd.isna(category) else format_label(category)

    # The encoder's columns are the frequent categories, and then one for all the infrequent ones.
    levels = [
        format_level(category) for category in categories if format_label(category) not in infrequent_labels
    ]
    if infrequent_labels:
        levels.append(_INFREQUENT_LABEL)
    # The first level is that of a row whose columns are all 0.
    reference_level = "(another)"
    if drop_index is not None:
        reference_level = format_level(categories[drop_index])
        levels = [level for level in levels if level != reference_level]
    feature = Feature(origin.feature.name, levels=(reference_level, *levels))
    return [FeatureOrigin(replace(feature, level=level)) for level in levels]


def _create_untraced_origins(step: Any, origins: list[FeatureOrigin], X: Any) -> list[FeatureOrigin]:
    """Each name mentions the step, because its values are not in the original units."""
    step_name = getattr(getattr(step, "func", None), "__name__", type(step).__name__)
    try:
        names = [str(name) for name in step.get_feature_names_out()]
    except AttributeError, ValueError:
        output_count = np.shape(_apply_step(step, X))[1]
        if output_count == len(origins):
            names = [origin.feature.name for origin in origins]
        else:
            names = list(map(str, range(output_count)))
    return [FeatureOrigin(Feature(f"{name} (from {step_name})"), is_traced=False) for name in names]
