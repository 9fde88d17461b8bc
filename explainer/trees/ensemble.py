"""An additive ensemble of fitted trees."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from explainer.trees.packed_ensemble import PackedEnsemble
from explainer.trees.tree import Tree

Link = Literal["identity", "log", "logistic", "softmax"]
Rounds = tuple[tuple[Tree, ...], ...]


@dataclass(frozen=True, eq=False)
class Ensemble:
    """A row's margin is intercept + scale × (the sum of its leaves' values).

    A round is one tree with a value per output (forests), or one tree per output (boosting). If
    `is_averaged`, the margin is divided by the number of rounds. `intercept` has shape (n_outputs,), and
    margins have shape (n_samples, n_outputs).
    """

    rounds: Rounds
    intercept: np.ndarray
    scale: float
    link: Link = "identity"
    is_averaged: bool = False
    classes: np.ndarray | None = None

    @property
    def trees(self) -> list[Tree]:
        return [tree for trees in self.rounds for tree in trees]

    @property
    def field_values(self) -> dict[str, Any]:
        """The constructor arguments of `Ensemble`, without those of a subclass."""
        return {field.name: getattr(self, field.name) for field in fields(Ensemble)}

    @cached_property
    def packed(self) -> PackedEnsemble:
        return PackedEnsemble(self.trees)

    def compute_margin(self, X: np.ndarray, thread_count: int = 1) -> np.ndarray:
        if len(self.rounds) > 1 and self.packed.is_efficient:
            X = self._cast_features(X)
            totals = np.tile(self.intercept, (len(X), 1))
            self.packed.add_predictions(X, self.scale, totals, thread_count)
        else:
            *_, totals = self._iter_running_totals(X)
        return totals / len(self.rounds) if self.is_averaged else totals

    def iter_staged_margins(self, X: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the margin after each round."""
        for round_count, totals in enumerate(self._iter_running_totals(X), 1):
            yield totals / round_count if self.is_averaged else totals.copy()

    def compute_margins_after(self, round_counts: Sequence[int], X: np.ndarray) -> np.ndarray:
        """Return the margin after each of the ascending `round_counts`, stacked along a new first axis."""
        segment_totals = []
        for start, end in pairwise((0, *round_counts)):
            intercept = self.intercept if start == 0 else np.zeros_like(self.intercept)
            segment = replace(self, rounds=self.rounds[start:end], intercept=intercept, is_averaged=False)
            segment_totals.append(segment.compute_margin(X))
        totals = np.cumsum(segment_totals, axis=0)
        return totals / np.reshape(round_counts, (-1, 1, 1)) if self.is_averaged else totals

    def apply_inverse_link(self, margin: np.ndarray) -> np.ndarray:
        """Return a column of predictions per output, or a column of probabilities per class."""
        if self.link == "identity":
            return margin
        if self.link == "log":
            return np.exp(margin)
        if self.link == "logistic":
            margin = np.concatenate([np.zeros_like(margin), margin], axis=-1)
        exponentials = np.exp(margin - margin.max(axis=-1, keepdims=True))
        probabilities = exponentials / exponentials.sum(axis=-1, keepdims=True)
        return probabilities[..., 1:] if self.classes is None else probabilities

    def predict_from_margin(self, margin: np.ndarray) -> np.ndarray:
        """Return predicted values or classes. As in scikit-learn, log-odds of 0 predict the second class."""
        if self.classes is None:
            predictions = self.apply_inverse_link(margin)
            return predictions[:, 0] if margin.shape[1] == 1 else predictions
        class_indices = margin[:, 0] >= 0 if self.link == "logistic" else margin.argmax(axis=1)
        return self.classes.take(class_indices)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_from_margin(self.compute_margin(X))

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        if self.classes is None:
            raise ValueError("A regression model has no probabilities: use predict.")
        return self.apply_inverse_link(self.compute_margin(X))

    def _cast_features(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(X, self.rounds[0][0].precision)

    def _iter_running_totals(self, X: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the same array after each round, updated in place."""
        X = self._cast_features(X)
        totals = np.tile(self.intercept, (len(X), 1))
        for trees in self.rounds:
            for output, tree in enumerate(trees):
                totals[:, output : output + tree.value.shape[1]] += self.scale * tree.predict(X)
            yield totals
