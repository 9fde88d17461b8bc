"""Calling a model's own library on one row, to compare it with the replayed prediction."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from explainer.adapters.imported_model import ImportedModel
from explainer.adapters.input_encoder import ColumnEncoder


def predict_with_library(
    model: ImportedModel, X: Any, row_index: int, base_margin: np.ndarray | None
) -> np.ndarray | None:
    """Return the library's number or class probabilities for a row, or None if it cannot be called.

    A file has no library object. LightGBM's `predict` takes no `base_margin`.
    """
    if model.estimator is None or (base_margin is not None and model.library != "xgboost"):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            output = np.ravel(_call_library(model, _select_row(model, X, row_index), base_margin))
    except ValueError, TypeError, KeyError:  # replay accepts more, such as text for a category column
        return None
    if model.classes is None or len(output) > 1:
        return output
    return np.append(1 - output, output)


def _select_row(model: ImportedModel, X: Any, row_index: int) -> Any:
    if hasattr(X, "tocsr"):
        return X.tocsr()[[row_index]]
    row = X.iloc[[row_index]] if isinstance(X, pd.DataFrame) else X[row_index : row_index + 1]
    return model.input_encoder.select_columns(row) if isinstance(model.input_encoder, ColumnEncoder) else row


def _call_library(model: ImportedModel, row: Any, base_margin: np.ndarray | None) -> Any:
    estimator = model.estimator
    options = {} if base_margin is None else {"base_margin": base_margin}
    if hasattr(estimator, "inplace_predict"):  # an XGBoost Booster
        assert isinstance(model.input_encoder, ColumnEncoder)
        # `multi:softmax` outputs only a class index, so compare that objective's margins.
        if model.classes is not None and not model.predicts_probability:
            margins = estimator.inplace_predict(
                row, predict_type="margin", missing=model.input_encoder.missing, **options
            )
            return model.apply_inverse_link(margins)
        return estimator.inplace_predict(row, missing=model.input_encoder.missing, **options)
    if model.classes is not None and hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(row, **options)
    return estimator.predict(row, **options)
