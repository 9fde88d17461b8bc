"""Captions that compare this package's model with the XGBoost library's."""

import numpy as np

from explainer.animation.timeline import StepText
from explainer.datasets import Dataset
from explainer.formatting.formulas import EQUALS, FormulaTemplate
from explainer.formatting.numbers import NumberFormat, RoundedNumbers, format_significant
from explainer.formatting.scores import ScoreFormat
from explainer.formatting.targets import get_prediction_label
from explainer.lessons.xgboost.captions import format_capacity
from explainer.lessons.xgboost.library_compute import LibraryComparison, LibraryComparisons
from explainer.text import format_count, join_sentences

MODEL_LABEL = "ours"
LIBRARY_LABEL = "XGBoost"
EXACT_BAR_LABELS = (MODEL_LABEL, LIBRARY_LABEL)
DEFAULT_BAR_LABELS = ("ours, defaults", "XGBoost, defaults")
TUNED_BAR_LABELS = ("ours, tuned", "XGBoost, tuned")
DIAGONAL_NOTE = "on the line, the two agree"


def format_table_heading(row_count: int) -> str:
    return f"The {row_count} drawn rows that differ most"


class LibraryCaptions:
    def __init__(self, train: Dataset, comparisons: LibraryComparisons) -> None:
        self.comparisons = comparisons
        self.test = comparisons.exact.test
        self.score_format = ScoreFormat(train)
        if self.test.task.is_classification:
            self.prediction_format = NumberFormat(4)
        else:
            self.prediction_format = NumberFormat.for_target(self.test, digits=4)
        self.predictions_heading = f"Test rows: {get_prediction_label(self.test)}"
        self.scores_heading = f"Test {self.score_format.name}"

    def build_row_formula(self, comparison: LibraryComparison) -> FormulaTemplate:
        model, library, difference = (
            RoundedNumbers.from_values(values, self.prediction_format.decimals)
            for values in self._round_predictions(comparison)
        )
        return FormulaTemplate(
            "ringed row:   ours − XGBoost's  =  ",
            model,
            " − ",
            library.with_parentheses(),
            EQUALS,
            difference,
        )

    def format_table_columns(
        self, comparison: LibraryComparison, row_indices: np.ndarray
    ) -> dict[str, list[str]]:
        """`row_indices` are indices into the plotted test rows."""
        names = (MODEL_LABEL, LIBRARY_LABEL, "difference")
        return {
            name: [self.prediction_format(value) for value in values[row_indices]]
            for name, values in zip(names, self._round_predictions(comparison), strict=True)
        }

    def describe_exact_search(self) -> StepText:
        comparison = self.comparisons.exact
        setup = (
            f"Real XGBoost {comparison.library.version} gets our columns, penalties and search of every cut, "
            f"with {format_capacity(comparison.model.params)}."
        )
        quantity = get_prediction_label(self.test)
        max_difference = format_significant(comparison.absolute_differences.max(), 2)
        if comparison.mismatch_count:
            predictions = format_count(len(self.test), "answer")
            title = f"With the exact search, {comparison.mismatch_count:,} of {predictions} differ"
            result = (
                f"The {quantity} differs by at most {max_difference}. "
                "Each side may take a different one of two tied cuts."
            )
        else:
            title = "With the exact search, real XGBoost agrees with ours"
            result = f"The {quantity} differs by at most {max_difference}: rounding."
        return self._create_text(comparison, title, setup, result)

    def describe_defaults(self) -> StepText:
        comparison = self.comparisons.default
        return self._create_text(
            comparison,
            f"By default, XGBoost scores {self.score_format(comparison.library.test_score)} "
            f"and ours {self.score_format(comparison.model.test_score)}",
            "Left to itself, the library saves time by cutting only between bins of values.",
            "One different cut changes the gradients for every later tree.",
            _describe_mean_difference(comparison),
        )

    def describe_tuned(self) -> StepText:
        comparison = self.comparisons.tuned
        params = comparison.model.params
        library_score = comparison.library.test_score
        change = self.score_format.format_change(self.comparisons.default.library.test_score, library_score)
        if min(params.subsample, params.colsample_bytree) < 1:
            differences = "It still uses bins, and draws its own samples."
        else:
            differences = "It still uses bins."
        return self._create_text(
            comparison,
            f"Tuned, XGBoost scores {self.score_format(library_score)} "
            f"and ours {self.score_format(comparison.model.test_score)}",
            f"Both get all our settings, with {format_capacity(params)}.",
            f"The library's test {self.score_format.short_name} {change}.",
            differences,
            _describe_mean_difference(comparison),
        )

    def _round_predictions(self, comparison: LibraryComparison) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the rounded predictions of the model and of the library, and the difference of those."""
        model, library = comparison.plotted_predictions.round(self.prediction_format.decimals)
        return model, library, model - library

    def _create_text(self, comparison: LibraryComparison, title: str, *sentences: str) -> StepText:
        formula = self.build_row_formula(comparison)[comparison.example_row_index]
        return StepText(title, join_sentences(*sentences), formula)


def _describe_mean_difference(comparison: LibraryComparison) -> str:
    if not comparison.mismatch_count:
        return "Even so, every answer agrees."
    mean_difference = format_significant(comparison.absolute_differences.mean(), 2)
    return f"Our answers and its answers are {mean_difference} apart on average."
