"""An imported model with a dataset, both in the table's own names and units."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from explainer.adapters.feature_names import apply_feature_names
from explainer.adapters.imported_model import ImportedModel
from explainer.adapters.leaf_values import compute_residuals
from explainer.adapters.library_prediction import predict_with_library
from explainer.adapters.targets import (
    Target,
    encode_target,
    get_class_names,
    validate_base_margin,
    validate_sample_weight,
)
from explainer.adapters.translation import translate_model
from explainer.adapters.verification import TrainingDataMatch, Verification, Verifier, count_draws
from explainer.datasets import Dataset
from explainer.errors import InputError
from explainer.io.limits import check_table_size
from explainer.text import format_count
from explainer.trees import Ensemble

__all__ = ["ModelWithData", "TrainingDataMatch"]


@dataclass(frozen=True, eq=False)
class ModelWithData:
    """`model` routes each row of `data` to the same leaves as the library does."""

    data: Dataset
    model: Ensemble
    imported_model: ImportedModel
    has_target: bool  # otherwise `data.y` holds the model's predictions
    sample_weight: np.ndarray | None
    base_margin: np.ndarray | None  # (rows, outputs), added to the margins of `model`
    has_untraced_features: bool
    library_input: Any  # X as given, if there is a library object to call on it
    input_indices: np.ndarray  # for each row of `data`, its index in X

    @classmethod
    def from_data(
        cls,
        imported_model: ImportedModel,
        X: Any,
        y: Any = None,
        *,
        sample_weight: Any = None,
        base_margin: Any = None,
        feature_names: Sequence[Any] | None = None,
        class_names: Sequence[Any] | None = None,
    ) -> ModelWithData:
        if len(imported_model.intercept) > 1 and imported_model.classes is None:
            raise InputError("A lesson can explain one output, and this model has several.")
        X = _as_2d_input(X)
        input_origins = None
        if feature_names is not None:
            X, input_origins = apply_feature_names(imported_model.input_encoder, X, feature_names)
        encoded = imported_model.input_encoder.encode_values(X)
        origins = imported_model.input_encoder.trace_features(X, input_origins)
        weights = validate_sample_weight(sample_weight, len(encoded))
        offsets = validate_base_margin(imported_model, base_margin, len(encoded))
        if offsets is not None and imported_model.library == "xgboost":  # it replaces `base_score`
            imported_model = replace(imported_model, intercept=np.zeros_like(imported_model.intercept))

        data, model = translate_model(imported_model, encoded, origins)
        margins = model.compute_margin(data.X) + (0 if offsets is None else offsets)
        predictions = _predict_finite(model, margins)
        target = None if y is None else encode_target(imported_model, y, predictions, class_names)
        has_target = target is not None and not np.isnan(target.values).all()
        if target is None or not has_target:
            target = _predict_target(imported_model, margins, class_names)

        classes = np.array(target.class_names) if target.class_names else None
        training_data = replace(data.training_data, y=target.values, classes=classes)
        indices = np.flatnonzero(~np.isnan(target.values))
        notes = target.notes
        if omitted_count := len(encoded) - len(indices):
            training_data = training_data.select_rows(indices)
            notes += (f"Left out {format_count(omitted_count, 'row')} with no “{target.name}”.",)
        return cls(
            data=replace(
                data,
                training_data=training_data,
                target_name=target.name,
                class_names=target.class_names,
                notes=notes,
            ),
            model=replace(model, classes=classes),
            imported_model=imported_model,
            has_target=has_target,
            sample_weight=None if weights is None else validate_sample_weight(weights[indices], len(indices)),
            base_margin=None if offsets is None else offsets[indices],
            has_untraced_features=not all(origin.is_traced for origin in origins),
            library_input=None if imported_model.estimator is None else X,
            input_indices=indices,
        )

    @cached_property
    def _scaled_model(self) -> Ensemble:
        model = self.model
        scale = model.scale / (len(model.rounds) if model.is_averaged else 1)
        rounds = tuple(
            tuple(replace(tree, value=scale * tree.value) for tree in trees) for trees in model.rounds
        )
        return replace(model, rounds=rounds, scale=1.0, is_averaged=False)

    @cached_property
    def _verification(self) -> Verification:
        if not self.has_target:
            return Verification(TrainingDataMatch.NO_TARGET)
        model = self._scaled_model if self.imported_model.kind == "boosting" else self.model
        return Verifier(
            self.imported_model,
            model,
            self.data,
            self.sample_weight,
            self.base_margin,
            self.has_untraced_features,
        ).verify_rows()

    @property
    def scaled_ensemble(self) -> Ensemble:
        """A boosted `model` whose leaf values include the learning rate and any averaging."""
        return self._verification.confirmed_model or self._scaled_model

    @property
    def training_data_match(self) -> TrainingDataMatch:
        return self._verification.match

    @property
    def has_target_distribution(self) -> bool:
        """Whether there are targets to plot and to score splits on, which takes more than one row."""
        return self.has_target and len(self.data) > 1

    @property
    def training_weights(self) -> np.ndarray | None:
        """The row weights that reproduce the model's leaves, if they are not all 1."""
        return self._verification.weights

    @property
    def has_residuals(self) -> bool:
        """Whether these rows' residuals reproduce every leaf value of a boosted model."""
        return self._verification.confirmed_model is not None

    def iter_margins(self) -> Iterator[np.ndarray]:
        """Yield every row's margins, `base_margin` included, before the first round and after each."""
        offsets = 0 if self.base_margin is None else self.base_margin
        yield np.tile(self.scaled_ensemble.intercept, (len(self.data), 1)) + offsets
        for margins in self.scaled_ensemble.iter_staged_margins(self.data.X):
            yield margins + offsets

    def compute_residuals(self, margins: np.ndarray) -> np.ndarray:
        return compute_residuals(self.data, self.model, margins)[0]

    def get_row_model(self, row_index: int) -> Ensemble:
        """Return `scaled_ensemble`, starting at this row's `base_margin`."""
        if self.base_margin is None:
            return self.scaled_ensemble
        return replace(
            self.scaled_ensemble, intercept=self.scaled_ensemble.intercept + self.base_margin[row_index]
        )

    def predict_row(self, row_index: int) -> tuple[np.ndarray, int]:
        """Return a row's class probabilities and predicted class index, or its predicted value and 0."""
        margins = self.model.compute_margin(self.data.X[[row_index]])
        if self.base_margin is not None:
            margins = margins + self.base_margin[row_index]
        outputs = self.model.apply_inverse_link(margins)[0]
        if self.imported_model.classes is None:
            return outputs, 0
        return outputs, int(_predict_class_indices(self.imported_model, margins)[0])

    def compare_with_library(self, row_index: int) -> bool | None:
        """Return whether the library agrees with `predict_row`, or None if it cannot be called."""
        base_margin = None if self.base_margin is None else self.base_margin[[row_index]]
        input_index = int(self.input_indices[row_index])
        expected = predict_with_library(self.imported_model, self.library_input, input_index, base_margin)
        if expected is None:
            return None
        # The library may sum in float32, and a sum near 0 keeps the rounding error of its terms.
        term_size = np.abs(self.model.intercept).max() + np.abs(self.model.rounds[0][0].value).max()
        tolerance = 1e-5 * (term_size if self.model.link == "identity" else 0.1)
        return np.allclose(self.predict_row(row_index)[0], expected, 2e-5, tolerance)

    def get_sample_counts(self, tree_index: int) -> np.ndarray | None:
        """Return each row's count in a tree's bag, or None unless `data` is the training data."""
        if self.training_data_match not in (
            TrainingDataMatch.SAME,
            TrainingDataMatch.WEIGHTED,
            TrainingDataMatch.SAME_COUNTS,
        ):
            return None
        return count_draws(self.imported_model, tree_index, len(self.data))


def _as_2d_input(X: Any) -> Any:
    """Return X with two dimensions. A Series, a dict or a flat sequence is one row."""
    if isinstance(X, dict):
        X = pd.DataFrame([X])
    elif isinstance(X, pd.Series):
        X = pd.DataFrame([X.to_dict()], columns=X.index)
    elif not hasattr(X, "shape"):
        X = np.array(X, object)
    if isinstance(X, np.ndarray) and X.ndim == 1:
        X = X[None]
    if len(X.shape) != 2 or not X.shape[0]:
        raise InputError(f"X must be a table with at least one row, and its shape is {X.shape}.")
    check_table_size(*X.shape)
    return X


def _predict_finite(model: Ensemble, margins: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore", invalid="ignore"):
        predictions = model.apply_inverse_link(margins)
    if not (np.abs(predictions) <= np.finfo(np.float32).max).all():
        raise InputError("The model predicts a value that is infinite or too large.")
    return predictions


def _predict_class_indices(imported_model: ImportedModel, margins: np.ndarray) -> np.ndarray:
    assert imported_model.classes is not None
    return replace(imported_model, classes=np.arange(len(imported_model.classes))).predict_from_margin(
        margins
    )


def _predict_target(
    imported_model: ImportedModel, margins: np.ndarray, class_names: Sequence[Any] | None
) -> Target:
    names = get_class_names(imported_model, class_names)
    if imported_model.classes is None:
        return Target("prediction", imported_model.predict_from_margin(margins), names)
    return Target("predicted class", _predict_class_indices(imported_model, margins).astype(float), names)
