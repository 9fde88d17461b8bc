"""A model from another library: its trees, its input encoding, and the training metadata that it stores."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from explainer.datasets import Feature
from explainer.errors import InputError
from explainer.trees import Ensemble


def create_unsupported_error(description: str) -> InputError:
    return InputError(
        f"treereel cannot replay {description} exactly. docs/models.md lists the models that it reads."
    )


class FeatureOrigin(NamedTuple):
    """One of the trees' features, traced back to the user's columns and units."""

    feature: Feature
    inverse_transform: Callable[[np.ndarray], np.ndarray] | None = None  # increasing; to the original units
    is_category_code: bool = False  # a category whose only labels are its integer codes
    is_traced: bool = True  # False after a pipeline step whose effect is not known


@dataclass(frozen=True)
class LeafFormula:
    """A boosted leaf holds `learning_rate * shrink(Σ w·residual, l1) / (hessian_scale * Σ w·h + l2)`.

    `h` is 1 for squared error and p(1 − p) for log loss.
    """

    learning_rate: float
    l2: float = 0
    l1: float = 0
    max_delta_step: float = 0  # if positive, bounds the step before the learning rate
    hessian_scale: float = 1
    categorical_l2: float = 0  # added to `l2` under some of LightGBM's category splits
    is_recorded: bool = True  # otherwise these are the library's defaults, and the real values may differ


class InputEncoder(Protocol):
    def encode_values(self, X: Any) -> np.ndarray:
        """Return the (n_samples, n_features) array that the trees compare with their thresholds."""

    def trace_features(
        self, X: Any, input_origins: Sequence[FeatureOrigin] | None = None
    ) -> list[FeatureOrigin]:
        """Return the origin of each encoded column. `input_origins` has that of each column of `X`."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ImportedModel(Ensemble):
    """Accepts `X` as the library's `predict` does. Internal nodes of boosted trees have value 0."""

    input_encoder: InputEncoder
    name: str
    kind: Literal["tree", "forest", "adaboost", "boosting"]
    leaf_ids: Sequence[np.ndarray]  # per tree, the library's ID of each node
    loss: str = ""  # for boosting: "squared_error", "log_loss", or the library's name of any other loss
    # The meaning of a node's `weight`. For "hessian", `gain * weight` is the library's gain.
    node_weight_kind: Literal["rows", "hessian"] = "rows"
    hyperparameters: Mapping[str, Any] = frozendict()  # the known ones, under the library's names
    is_sequential: bool = True  # whether each round was fitted to the residuals of all previous rounds
    get_bag_indices: Callable[[int], np.ndarray] | None = None  # from a tree index to its sampled rows
    estimator_weights: np.ndarray | None = None  # AdaBoost's weight for each tree
    predicts_probability: bool = False  # whether `predict` returns probabilities, as a Booster's does
    zero_margin_is_positive: bool = False  # whether log-odds of exactly 0 predict the second class
    library: str = "sklearn"
    estimator: Any = None  # the library's own object; None for a file
    leaf_formula: LeafFormula | None = None
    # Maps class indices to the row weights that hyperparameters such as `class_weight` imply.
    compute_class_weights: Callable[[np.ndarray], np.ndarray] | None = None
    best_round_count: int | None = None  # set by early stopping
    uses_rounds_after_best: bool = False
    knows_missing_value: bool = True  # XGBoost's files and boosters do not store `missing`
    stores_class_labels: bool = True  # otherwise `classes` are only indices

    @property
    def encoded_ensemble(self) -> Ensemble:
        """The same trees, for input that `input_encoder` has already encoded."""
        return Ensemble(**self.field_values)

    def apply(self, X: Any) -> np.ndarray:
        """Return the library's leaf IDs, with shape (n_samples, n_trees)."""
        values = self._cast_features(X)
        return np.column_stack(
            [ids[tree.apply(values)] for tree, ids in zip(self.trees, self.leaf_ids, strict=True)]
        )

    def apply_inverse_link(self, margin: np.ndarray) -> np.ndarray:
        if self.loss == "reg:quantileerror":  # XGBoost sorts each row's quantiles, so that they cannot cross
            return np.sort(margin, axis=-1)
        return super().apply_inverse_link(margin)

    def predict_from_margin(self, margin: np.ndarray) -> np.ndarray:
        if self.classes is not None and self.link == "logistic" and not self.zero_margin_is_positive:
            return self.classes.take(margin[:, 0] > 0)
        return super().predict_from_margin(margin)

    def predict(self, X: Any) -> np.ndarray:
        if not self.predicts_probability:
            return super().predict(X)
        probabilities = self.predict_proba(X)
        return probabilities[:, 1] if self.link == "logistic" else probabilities

    def _cast_features(self, X: Any) -> np.ndarray:
        values = self.input_encoder.encode_values(X)
        precision = self.rounds[0][0].precision
        if precision is np.float32 and (overflows := np.abs(values) > np.finfo(np.float32).max).any():
            row_number = overflows.any(axis=1).argmax() + 1
            raise InputError(f"Row {row_number} has a value that is infinite or too large.")
        return np.asarray(values, precision)


def weight_positive_class(positive_weight: float, class_indices: np.ndarray) -> np.ndarray:
    return np.where(class_indices == 1, positive_weight, 1.0)
