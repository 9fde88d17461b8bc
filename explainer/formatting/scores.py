"""Formats and compares the scores that `compute_score` returns."""

from collections.abc import Sequence
from typing import Protocol

from explainer.datasets import Dataset
from explainer.formatting.numbers import NumberFormat

_DEFINITIONS = frozendict(
    {
        "AUC": (
            "AUC is the chance that the model ranks one row of each class in the right order: "
            "0.5 is guessing."
        ),
        "accuracy": "Accuracy is the share of rows whose class the model gets right.",
        "mean squared error": "The error is the mean squared distance from the truth, so lower is better.",
    }
)
_CHANGE_VERBS = frozendict({1: "rises to", 0: "stays at", -1: "falls to"})


class ScoredModel(Protocol):
    @property
    def train_score(self) -> float: ...

    @property
    def test_score(self) -> float: ...


class ScoredTree(ScoredModel, Protocol):
    @property
    def leaf_count(self) -> int: ...


class ScoreFormat:
    """Compares scores after rounding, so that no caption claims a difference that is not displayed."""

    def __init__(self, data: Dataset) -> None:
        self.name = data.task.score_name
        self.short_name = self.name if data.task.is_classification else "error"
        self.definition = _DEFINITIONS[self.name]
        self.sign = data.task.score_sign
        self.number_format = NumberFormat.for_scores(data)

    def __call__(self, score: float) -> str:
        return self.number_format(score)

    def round_value(self, score: float) -> float:
        return self.number_format.round_value(score)

    def compute_improvement(self, before: float, after: float) -> float:
        """Return the difference of the rounded scores, which is positive if `after` is better."""
        return self.sign * (self.round_value(after) - self.round_value(before))

    def select_best[T: ScoredTree](self, evaluations: Sequence[T]) -> T:
        """Return the tree with the best rounded test score, and of those the one with the fewest leaves."""
        return max(
            evaluations, key=lambda tree: (self.sign * self.round_value(tree.test_score), -tree.leaf_count)
        )

    def format_difference(self, minuend: float, subtrahend: float) -> str:
        return self.number_format.format_difference(minuend, subtrahend)

    def format_change(self, before: float, after: float) -> str:
        """Return “rises to”, “stays at” or “falls to”, followed by `after`."""
        return f"{_CHANGE_VERBS[self.number_format.compare_values(after, before)]} {self(after)}"

    def format_generalization_gap(self, model: ScoredModel) -> str:
        if self.sign > 0:
            return f"gap  =  train − test  =  {self.format_difference(model.train_score, model.test_score)}"
        return f"gap  =  test − train  =  {self.format_difference(model.test_score, model.train_score)}"

    def format_test_advantage(self, better: ScoredModel, worse: ScoredModel) -> str:
        """Format the difference of the test scores, in the order that makes it positive."""
        if self.sign > 0:
            return self.format_difference(better.test_score, worse.test_score)
        return self.format_difference(worse.test_score, better.test_score)
