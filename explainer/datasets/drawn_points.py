"""The points of the point editor, and their URL encoding: `A20-35B70-100` is an A and a B."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from explainer.datasets.dataset import Dataset, Feature, index_features
from explainer.errors import InputError
from explainer.text import quote_value
from explainer.training.training_data import TrainingData

POINTS_DATASET_NAME = "points"
POINT_CLASSES = ("A", "B", "C")
EDITOR_TOOLS = (*POINT_CLASSES, "erase", "off")
MAX_COORDINATE = 100
MAX_POINT_COUNT = 300
MAX_POINTS_TEXT_LENGTH = MAX_POINT_COUNT * len("A100-100 ")
_POINT_PATTERN = re.compile(r"([ABC])([0-9]{1,3})-([0-9]{1,3})")


class ClickPosition(NamedTuple):
    """In data coordinates."""

    x: float
    y: float


class Point(NamedTuple):
    label: str
    x: int
    y: int


def parse_points(text: str) -> list[Point]:
    points = []
    for token in re.findall(r"\S[^\sA-Z]*", text):
        match = _POINT_PATTERN.fullmatch(token)
        if not match or max(int(match[2]), int(match[3])) > MAX_COORDINATE:
            raise InputError(
                f"points cannot hold {quote_value(token)}. Each point is A, B or C and two whole numbers "
                f"from 0 to {MAX_COORDINATE}, as in A20-35B70-100."
            )
        points.append(Point(match[1], int(match[2]), int(match[3])))
    if len(points) > MAX_POINT_COUNT:
        raise InputError(f"The plane holds at most {MAX_POINT_COUNT} points. Erase some to make room.")
    return points


def apply_click(text: str, tool: str, position: ClickPosition) -> str:
    """Return the encoded points `text` after a click with `tool`, one of `EDITOR_TOOLS`."""
    points = parse_points(text)
    if tool in POINT_CLASSES:
        x, y = (round(min(max(coordinate, 0), MAX_COORDINATE)) for coordinate in position)
        points.append(Point(tool, x, y))
    elif tool == "erase" and points:
        distances = [math.dist((point.x, point.y), position) for point in points]
        # Of coincident points, the last one is drawn on top and is erased first.
        del points[min(reversed(range(len(points))), key=distances.__getitem__)]
    return "".join(f"{point.label}{point.x}-{point.y}" for point in points)


def list_point_classes(points: Sequence[Point]) -> tuple[str, ...]:
    return tuple(sorted({point.label for point in points}))


def create_points_dataset(points: Sequence[Point], class_names: tuple[str, ...]) -> Dataset:
    features = (Feature("x"), Feature("y"))
    X = np.reshape([(point.x, point.y) for point in points], (-1, 2))
    y = np.array([class_names.index(point.label) for point in points], float)
    training_data = TrainingData(index_features(X, features), y, np.array(class_names))
    return Dataset(training_data, features, "class", class_names, row_noun="point", source="your points")


# Settings are validated against a dataset, which cannot be empty. This one is used while the points have
# fewer than two classes. It is never fitted or displayed.
PLACEHOLDER_DATASET = create_points_dataset([Point(label, 0, 0) for label in POINT_CLASSES], POINT_CLASSES)
