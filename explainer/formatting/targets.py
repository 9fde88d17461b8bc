"""Formats target values, and names predictions."""

from collections.abc import Iterable

from explainer.datasets import Dataset
from explainer.formatting.numbers import NumberFormat


def format_target_values(data: Dataset, values: Iterable[float]) -> list[str]:
    """Format `values`, which are encoded like `data.y`, as class names or numbers."""
    if data.task.is_classification:
        return [data.class_names[int(value)] for value in values]
    number_format = NumberFormat.for_target(data)
    return [number_format(value) for value in values]


def get_prediction_label(data: Dataset) -> str:
    """Return the axis label of the values that `get_scalar_predictions` returns."""
    if data.task.is_regression:
        return "prediction"
    if data.task.is_multiclass:
        return "probability of the true class"
    return f"probability of {data.class_names[1]}"
