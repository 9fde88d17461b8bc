"""Converts other libraries' fitted models to our trees, without importing XGBoost or LightGBM."""

import json
import re
from dataclasses import replace
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from explainer.adapters import lightgbm_adapter, xgboost_adapter
from explainer.adapters.imported_model import ImportedModel, InputEncoder, create_unsupported_error
from explainer.adapters.input_encoder import ColumnEncoder
from explainer.adapters.pipeline import PipelineEncoder
from explainer.adapters.ubjson import decode_ubjson
from explainer.errors import InputError
from explainer.io.limits import check_byte_count
lazy from explainer.adapters import sklearn_adapter

__all__ = ["ImportedModel", "is_model_file", "read_model", "replay"]

_JSON_START = re.compile(rb"\s*\{")
_UBJSON_START = re.compile(rb"\{[iUIlL][\x00-\x1f]")
_LIGHTGBM_START = re.compile(rb"\s*tree\r?\n(version|num_class)=")
# A tree takes about 17 arrays and objects, or as many lines. Each has a fixed memory overhead.
_MAX_CONTAINER_COUNT = 2_000_000


def replay(model: Any, missing: float | None = None) -> ImportedModel:
    """Convert a fitted model, or the path of a saved XGBoost or LightGBM model, to an Ensemble.

    `missing` is a feature value to treat as missing. XGBoost's files and boosters do not store theirs.
    """
    imported = _import_model(model)
    if missing is None:
        return imported
    if not isinstance(missing, Real):
        raise InputError(f"missing must be a number, not {missing!r}.")
    return replace(
        imported, input_encoder=_set_missing(imported.input_encoder, float(missing)), knows_missing_value=True
    )


def _set_missing(encoder: InputEncoder, missing: float) -> InputEncoder:
    if isinstance(encoder, PipelineEncoder):
        return replace(encoder, final_encoder=_set_missing(encoder.final_encoder, missing))
    assert isinstance(encoder, ColumnEncoder)
    return replace(encoder, missing=missing)


def _import_model(model: Any) -> ImportedModel:
    if isinstance(model, ImportedModel):
        return model
    if isinstance(model, str | PathLike):
        path = Path(model).expanduser()
        if not path.is_file():
            raise InputError(f"There is no file {path}.")
        check_byte_count(path.stat().st_size, "The file holds")
        return read_model(path.read_bytes())
    # A subclass from another package may override `predict`.
    library = type(model).__module__.partition(".")[0]
    if library not in ("xgboost", "lightgbm", "sklearn", "explainer"):
        raise create_unsupported_error(type(model).__name__)
    if hasattr(model, "fit"):
        sklearn_adapter.check_fitted(model)
    if hasattr(model, "steps"):
        *transformers, final_estimator = (step for _, step in model.steps)
        imported = sklearn_adapter.prepend_steps(transformers, _import_model(final_estimator))
    elif type(model).__name__ in ("RFE", "RFECV"):
        # The selector is also the transformer for its inner estimator.
        imported = sklearn_adapter.prepend_steps([model], _import_model(model.estimator_))
    elif hasattr(model, "cv_results_"):
        if not hasattr(model, "best_estimator_"):
            raise InputError(f"This {type(model).__name__} has refit=False, so it kept no model.")
        return _import_model(model.best_estimator_)
    else:
        importers = {
            "xgboost": xgboost_adapter.import_estimator,
            "lightgbm": lightgbm_adapter.import_estimator,
        }
        imported = importers.get(library, sklearn_adapter.import_estimator)(model)
        compute_class_weights = sklearn_adapter.read_class_weights(model) or imported.compute_class_weights
        imported = replace(imported, name=type(model).__name__, compute_class_weights=compute_class_weights)
    return replace(imported, estimator=model)


def is_model_file(content: bytes) -> bool:
    """Whether `content` starts as XGBoost JSON, XGBoost UBJSON or LightGBM text does."""
    return bool(_JSON_START.match(content[:64]) or _LIGHTGBM_START.match(content[:64]))


def read_model(content: bytes) -> ImportedModel:
    """Parse a model file in Python. A pickle is rejected, because loading one can run code."""
    if not is_model_file(content):
        raise InputError(
            "This is not an XGBoost JSON or UBJSON model, or a LightGBM text model. Write one with "
            "save_model. Pickles are never loaded, because they can run code."
        )
    try:
        with np.errstate(over="raise", invalid="raise"):
            if _JSON_START.match(content[:64]):
                return xgboost_adapter.parse_model(_decode_document(content))
            _check_container_count(content.count(b"\n"))
            return lightgbm_adapter.parse_model(content.decode())
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        reason = f"it has no {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(
            f"The model file is damaged, or was not written by save_model: {reason[:120]}."
        ) from None


def _check_container_count(container_count: int) -> None:
    if container_count > _MAX_CONTAINER_COUNT:
        raise ValueError(f"it has more than {_MAX_CONTAINER_COUNT:,} arrays, objects or lines")


def _decode_document(content: bytes) -> Any:
    if _UBJSON_START.match(content):
        return decode_ubjson(content, _MAX_CONTAINER_COUNT)
    _check_container_count(content.count(b"[") + content.count(b"{"))
    return json.loads(content)
