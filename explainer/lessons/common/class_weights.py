"""The sample weights of class_weight="balanced", and their caption."""

from dataclasses import replace

import numpy as np

from explainer.analysis.multi_output import get_output_datasets
from explainer.animation.timeline import StepText
from explainer.datasets import Dataset
from explainer.formatting.numbers import format_fixed


def apply_balanced_weights(data: Dataset) -> Dataset:
    """As in scikit-learn, the weights of two outputs are multiplied."""
    weights = np.ones(len(data))
    for output in get_output_datasets(data):
        class_indices = output.y.astype(int)
        weights *= len(data) / (output.task.class_count * np.bincount(class_indices)[class_indices])
    return replace(data, training_data=replace(data.training_data, sample_weight=weights))


def describe_balanced_weights(data: Dataset) -> StepText:
    outputs = get_output_datasets(data)
    formula = _format_max_weight(data)
    if all(np.ptp(np.bincount(output.y.astype(int))) == 0 for output in outputs):
        return StepText(
            "The classes are balanced already",
            "Balancing gives each class the same total weight, so here every row weighs 1.",
            formula,
        )
    if len(outputs) > 1:
        title = "Rows of rare classes weigh more"
        definition = (
            "Each target gives a row a weight: the number of rows, over the number of classes times the size "
            "of its own class. The two are multiplied."
        )
    else:
        title = "Every class gets the same total weight"
        definition = (
            "A row weighs the number of rows, over the number of classes times the size of its own class."
        )
    caption = f"{definition} Heavier rows are drawn larger, and from here on every sum is of weights."
    return StepText(title, caption, formula)


def _format_max_weight(data: Dataset) -> str:
    weights = data.training_data.weight
    row_index = int(weights.argmax())
    class_names = []
    factors = []
    for output in get_output_datasets(data):
        class_index = int(output.y[row_index])
        class_sizes = np.bincount(output.y.astype(int))
        class_names.append(output.class_names[class_index])
        factors.append(f"{len(data)}/({len(class_sizes)} × {class_sizes[class_index]})")
    return (
        f"weight of a row of {' and '.join(class_names)}  =  {' × '.join(factors)}"
        f"  =  {format_fixed(weights[row_index], 3)}"
    )
