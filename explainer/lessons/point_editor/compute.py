"""The model that is refitted to the drawn points after each click."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np

from explainer.datasets import Dataset
from explainer.datasets.drawn_points import POINT_CLASSES, Point, create_points_dataset, list_point_classes
from explainer.training.decision_tree import fit_tree
from explainer.training.gradient_boosting import fit_boosting
from explainer.training.random_forest import fit_forest
from explainer.training.tree_params import TreeParams
from explainer.trees import Ensemble, Tree


class ModelKind(StrEnum):
    TREE = "tree"
    FOREST = "forest"
    BOOSTING = "boosted model"

    @classmethod
    def from_lesson_group(cls, group: str) -> ModelKind:
        return {"Trees": cls.TREE, "Boosting": cls.BOOSTING}.get(group, cls.FOREST)


_COMMON_SETTINGS: dict[str, Any] = {"max_depth": None, "min_samples_leaf": 1, "random_state": 0}
# The settings that each model takes from a lesson, with the values used where the lesson has none.
DEFAULT_SETTINGS = frozendict(
    {
        ModelKind.TREE: _COMMON_SETTINGS | {"criterion": None, "max_leaf_nodes": None, "ccp_alpha": None},
        ModelKind.FOREST: _COMMON_SETTINGS | {"n_estimators": 100, "max_features": None},
        ModelKind.BOOSTING: _COMMON_SETTINGS | {"n_estimators": 40, "learning_rate": 0.3, "max_depth": 2},
    }
)


@dataclass(frozen=True, eq=False)
class PointsFit:
    """`dataset` and the predictions have a class for every pen, so that no class changes color."""

    kind: ModelKind
    dataset: Dataset
    drawn_classes: Sequence[str]  # the classes of `model`
    model: Ensemble
    max_depth: int | None

    @property
    def is_single_tree(self) -> bool:
        """With one class, every kind of model is a single leaf."""
        return self.kind is ModelKind.TREE or len(self.drawn_classes) == 1

    @cached_property
    def tree(self) -> Tree:
        tree = self.model.trees[0]
        return replace(tree, value=self._expand_classes(tree.value))

    @cached_property
    def is_misclassified(self) -> np.ndarray:
        return self.predict_probabilities(self.model, self.dataset.X).argmax(axis=1) != self.dataset.y

    @property
    def are_errors_at_max_depth(self) -> bool:
        if not self.is_single_tree:
            return False
        leaves = self.tree.apply(self.dataset.X[self.is_misclassified])
        return bool((self.tree.depth[leaves] == self.max_depth).all())

    def predict_probabilities(self, model: Ensemble, X: np.ndarray) -> np.ndarray:
        """Return (n_samples, n_pens) probabilities from `model`, which may be a part of `self.model`."""
        return self._expand_classes(model.apply_inverse_link(model.compute_margin(X)))

    def select_partial_models(self, max_count: int) -> dict[int, Ensemble]:
        """Return a forest's first trees, or a boosted model's sums at geometrically spaced rounds."""
        rounds = self.model.rounds
        numbers = range(1, min(len(rounds), max_count) + 1)
        if self.model.is_averaged:
            return {number: replace(self.model, rounds=rounds[number - 1 : number]) for number in numbers}
        spaced_numbers = np.maximum(numbers, np.geomspace(1, len(rounds), len(numbers)).round())
        return {number: replace(self.model, rounds=rounds[:number]) for number in map(int, spaced_numbers)}

    def _expand_classes(self, values: np.ndarray) -> np.ndarray:
        pen_indices = [POINT_CLASSES.index(name) for name in self.drawn_classes]
        return values @ np.eye(len(POINT_CLASSES))[pen_indices]


def fit_points(points: Sequence[Point], kind: ModelKind, lesson_settings: Mapping[str, Any]) -> PointsFit:
    """`points` must not be empty."""
    settings = DEFAULT_SETTINGS[kind] | dict(lesson_settings)
    if str(settings.get("max_features")).isdigit():
        settings["max_features"] = int(settings["max_features"])
    tree_params = TreeParams(
        **{name: value for name, value in settings.items() if name in TreeParams._fields}
    )
    drawn_classes = list_point_classes(points)
    training_data = create_points_dataset(points, drawn_classes).training_data
    seed = settings["random_state"]
    if kind is ModelKind.TREE or len(drawn_classes) == 1:
        tree = fit_tree(training_data, tree_params, seed)
        model = Ensemble(((tree,),), np.zeros(len(drawn_classes)), 1.0, is_averaged=True)
    elif kind is ModelKind.FOREST:
        model = fit_forest(training_data, tree_params, settings["n_estimators"], seed).ensemble
    else:
        model, _ = fit_boosting(
            training_data, tree_params, settings["n_estimators"], settings["learning_rate"], seed
        )
    return PointsFit(
        kind, create_points_dataset(points, POINT_CLASSES), drawn_classes, model, settings["max_depth"]
    )
