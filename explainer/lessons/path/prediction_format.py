"""The display format of one row's predictions."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from explainer.datasets import Dataset
from explainer.formatting.numbers import NumberFormat, choose_decimals, format_percent, round_operands

PROBABILITY_DECIMALS = 3


@dataclass(frozen=True, eq=False)
class PredictionFormat:
    """A `prediction` has shape (n_outputs,): the class probabilities, or the one predicted number."""

    data: Dataset
    class_index: int  # the class whose probability is displayed; 0 for regression
    decimals: int

    @classmethod
    def from_dataset(cls, data: Dataset, class_index: int) -> Self:
        if data.task.is_classification:
            return cls(data, class_index, PROBABILITY_DECIMALS)
        return cls(data, class_index, choose_decimals(float(data.y.std())))

    @property
    def is_classification(self) -> bool:
        return self.data.task.is_classification

    @property
    def number_format(self) -> NumberFormat:
        return NumberFormat(self.decimals)

    @property
    def output_name(self) -> str:
        """The name of the displayed class, or of the target for regression."""
        if not self.is_classification:
            return self.data.target_name
        name = self.data.class_names[self.class_index]
        is_numeric = name.lstrip("-").replace(".", "").isdigit()
        return f"class {name}" if is_numeric else name

    @property
    def statistic_name(self) -> str:
        """The name of a node's value."""
        return f"share of {self.output_name}" if self.is_classification else "mean"

    def format_value(self, value: float) -> str:
        return format_percent(value) if self.is_classification else self.number_format(value)

    def are_displayed_equal(self, first: float, second: float) -> bool:
        return self.format_value(first) == self.format_value(second)

    def format_true_value(self, y_true: float) -> str:
        if self.is_classification:
            return f"“{self.data.class_names[int(y_true)]}”"
        return self.format_value(y_true)

    def format_prediction(self, prediction: np.ndarray) -> str:
        """Return the most probable class, or the number."""
        if self.is_classification:
            return self.data.class_names[prediction.argmax()]
        return self.format_value(prediction[0])

    def format_output(self, prediction: np.ndarray) -> str:
        """Return the displayed class with its probability, as in "62.0% churned", or the number."""
        value = self.format_value(prediction[self.class_index])
        return f"{value} {self.output_name}" if self.is_classification else value

    def format_mean_formula(self, row_count: int, mean: float) -> str:
        """Return the division that gives the class proportion or the mean target of `row_count` rows."""
        if self.is_classification:
            class_row_count = round(mean * row_count)
            return f"{self.statistic_name}  =  {class_row_count} / {row_count}  =  {format_percent(mean)}"
        total, result = round_operands(
            lambda total: total / row_count, [mean * row_count], mean, self.decimals
        )
        return f"mean {self.output_name}  =  {total[0]} / {row_count}  =  {result[0]}"
