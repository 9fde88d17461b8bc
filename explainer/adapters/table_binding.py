"""Binds a saved model to a table that was read from a file.

The model's column names, types and categories are applied to the raw cells. General cleaning, which merges
spellings and infers types, would change the values that the model was trained on.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from explainer.adapters import replay
from explainer.adapters.feature_names import validate_feature_names
from explainer.adapters.imported_model import ImportedModel
from explainer.adapters.input_encoder import ColumnEncoder
from explainer.adapters.model_with_data import ModelWithData
from explainer.adapters.targets import Target, encode_target
from explainer.datasets import Table
from explainer.errors import InputError
from explainer.text import format_count, join_with_conjunction, quote_value


@dataclass(frozen=True)
class ModelOptions:
    """What a model file does not store. `target`, `sample_weight` and `base_margin` are column names."""

    target: str | None = None
    sample_weight: str | None = None
    base_margin: str | None = None  # for several classes, one column per class, separated by commas
    missing: float | None = None
    feature_names: tuple[str, ...] | None = None
    class_names: tuple[str, ...] | None = None


def bind_table(model: ImportedModel, table: Table, options: ModelOptions) -> ModelWithData:
    """Read `table` as `model` expects it. Raise InputError, naming the cause, if it does not fit."""
    model = replay(model, options.missing)
    feature_columns = _select_feature_columns(model, table, options)
    y = None
    if options.target is not None:
        target_column = table.find_column(options.target, "target")
        if target_column in feature_columns:
            raise InputError(f"“{target_column}” is one of the model's features, so it cannot be the target.")
        y = _read_target(model, table, target_column)
    weight_columns = _find_weight_columns(table, options)
    margin_columns = _find_margin_columns(table, options)
    model_with_data = ModelWithData.from_data(
        model,
        _read_features(model, table, feature_columns, options),
        y,
        sample_weight=_read_matrix(table, weight_columns),
        base_margin=_read_matrix(table, margin_columns),
        feature_names=options.feature_names,
        class_names=options.class_names,
    )
    notes = list(table.raw.notes)
    if _get_required_names(model, table, options) is None:
        notes.append("Matched the columns to the model's features by position.")
    return replace(
        model_with_data,
        data=replace(model_with_data.data, source=table.name, notes=(*notes, *model_with_data.data.notes)),
    )


def propose_target(model: ImportedModel, table: Table, options: ModelOptions = ModelOptions()) -> str | None:
    """Return the column, other than a feature, that the model predicts best, or None if it predicts none.

    A column with a name such as `label` qualifies however poor the predictions, which few rows cannot show.
    """
    model = replay(model, options.missing)
    try:
        reserved = _find_weight_columns(table, options) + _find_margin_columns(table, options)
        columns = [name for name in table.raw.cells.columns if name not in reserved]
        if _get_required_names(model, table, options) is not None:
            feature_columns = _select_feature_columns(model, table, options)
            candidates = [name for name in columns if name not in feature_columns]
            scores = _score_targets(model, table, replace(options, target=None), candidates)
        else:  # by position, the choice of target decides which columns are features
            scores = {}
            for name in dict.fromkeys(
                [*filter(table.is_named_as_target, columns), *columns[-1:], *columns[:1]]
            ):
                scores |= _score_targets(model, table, replace(options, target=name), [name])
    except InputError:  # bind_table reports it
        return None
    is_required = (
        _get_required_names(model, table, options) is None
        and len(columns) == _get_column_encoder(model).feature_count + 1
    )
    qualified = [
        name for name, score in scores.items() if score > 0 or is_required or table.is_named_as_target(name)
    ]
    return max(qualified, key=scores.__getitem__, default=None)


def _score_targets(
    model: ImportedModel, table: Table, options: ModelOptions, candidates: list[str]
) -> dict[str, float]:
    """Return each valid candidate's agreement with the predictions: positive if better than chance."""
    if not candidates:
        return {}
    try:
        features = _read_features(model, table, _select_feature_columns(model, table, options), options)
        margins = model.compute_margin(features.set_axis(range(features.shape[1]), axis=1))
    except InputError:
        return {}
    with np.errstate(over="ignore", invalid="ignore"):
        predictions = model.apply_inverse_link(margins)
    if not (np.abs(predictions) <= np.finfo(np.float32).max).all():
        return {}
    scores = {}
    for name in candidates:
        try:
            target = encode_target(model, _read_target(model, table, name), predictions, options.class_names)
        except InputError:
            continue
        if not np.isnan(target.values).all():
            scores[name] = _compute_agreement(target, predictions)
    return scores


def _compute_agreement(target: Target, predictions: np.ndarray) -> float:
    """Return R², or for classes the correlation with the probabilities less two standard errors."""
    has_value = ~np.isnan(target.values)
    actual = target.values[has_value, None]
    predictions = predictions[has_value]
    if target.class_names:
        actual = actual == np.arange(len(target.class_names))
    deviations = actual - actual.mean(axis=0)
    if not deviations.any():
        return -np.inf
    if not target.class_names:
        return float(1 - np.sum((actual - predictions) ** 2) / np.sum(deviations**2))
    # Class weights shift probabilities, which would make R² negative for the right column.
    predicted_deviations = predictions - predictions.mean(axis=0)
    scale = np.linalg.norm(deviations) * np.linalg.norm(predicted_deviations)
    return float(np.sum(deviations * predicted_deviations) / (scale or 1) - 2 / np.sqrt(len(actual)))


def _get_column_encoder(model: ImportedModel) -> ColumnEncoder:
    if not isinstance(model.input_encoder, ColumnEncoder):
        raise InputError("A model with preprocessing steps takes a data frame. Pass one to explain.")
    return model.input_encoder


def _find_weight_columns(table: Table, options: ModelOptions) -> list[str]:
    return (
        [] if options.sample_weight is None else [table.find_column(options.sample_weight, "sample_weight")]
    )


def _find_margin_columns(table: Table, options: ModelOptions) -> list[str]:
    if options.base_margin is None:
        return []
    if options.base_margin in table.raw.cells.columns:
        return [options.base_margin]
    return [table.find_column(name, "base_margin") for name in options.base_margin.split(",")]


def _get_required_names(model: ImportedModel, table: Table, options: ModelOptions) -> list[str] | None:
    """Return the names by which to find the features in `table`, or None to match by position."""
    encoder = _get_column_encoder(model)
    if options.feature_names is not None:
        names = validate_feature_names(options.feature_names, encoder.feature_count)
        # For a model without names, one name in the header shows that the others are expected there too.
        present_count = table.raw.cells.columns.isin(names).sum()
        if present_count == len(names) or (present_count and encoder.names is None):
            return names
    return list(encoder.names) if encoder.names is not None and table.raw.has_header else None


def _select_feature_columns(model: ImportedModel, table: Table, options: ModelOptions) -> list[str]:
    """Return the table's column for each of the model's features."""
    encoder = _get_column_encoder(model)
    names = list(table.raw.cells.columns)
    if (required_names := _get_required_names(model, table, options)) is not None:
        return [names[index] for index in encoder.find_columns(names, required_names)]
    reserved = _find_weight_columns(table, options) + _find_margin_columns(table, options)
    if options.target is not None:
        reserved.append(table.find_column(options.target, "target"))
    names = [name for name in names if name not in reserved]
    if len(names) > encoder.feature_count:
        identifiers = [name for name in names if not table.columns[name].is_usable]
        if len(names) - len(identifiers) == encoder.feature_count:
            return [name for name in names if name not in identifiers]
    if len(names) != encoder.feature_count:
        besides = (
            f" besides {join_with_conjunction([quote_value(name) for name in reserved])}" if reserved else ""
        )
        raise InputError(
            f"The model takes {format_count(encoder.feature_count, 'feature')} by position, "
            f"and the table has {format_count(len(names), 'column')}{besides}. "
            "Set the target, or list the columns in feature_names."
        )
    return names


def _read_features(
    model: ImportedModel, table: Table, column_names: list[str], options: ModelOptions
) -> pd.DataFrame:
    """Return the model's category columns as stored, and all its other columns as numbers."""
    encoder = _get_column_encoder(model)
    cells = table.raw.cells[column_names]
    labels = encoder.get_category_labels(cells)
    features = {}
    for index, name in enumerate(column_names):
        column = cells.iloc[:, index]
        has_stored_codes = index in labels and isinstance(column.dtype, pd.CategoricalDtype)
        if labels.get(index) is not None or has_stored_codes:
            features[index] = pd.Categorical(column)
        else:
            features[index] = table.raw.parse_numbers(name)
    # LightGBM replaces spaces in names, so the table's own spelling is shown where there is one.
    names = column_names if table.raw.has_header else encoder.names or column_names
    return pd.DataFrame(features).set_axis(list(options.feature_names or names), axis=1)


def _read_target(model: ImportedModel, table: Table, column_name: str) -> pd.Series:
    if model.classes is None:
        return pd.Series(table.raw.parse_numbers(column_name), name=column_name)
    return table.raw.cells[column_name]


def _read_matrix(table: Table, column_names: list[str]) -> np.ndarray | None:
    return np.column_stack([table.raw.parse_numbers(name) for name in column_names]) if column_names else None
