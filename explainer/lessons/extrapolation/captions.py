"""The text of the extrapolation lesson."""

from collections.abc import Iterable

import numpy as np

from explainer.animation.timeline import StepText
from explainer.datasets import Dataset
from explainer.formatting.formulas import FormulaPart, FormulaTemplate
from explainer.formatting.numbers import (
    NumberFormat,
    RoundedNumbers,
    choose_decimals,
    format_compact,
    format_fixed,
    round_operands,
)
from explainer.lessons.extrapolation.compute import (
    BOOSTING,
    FOREST,
    LINE,
    MODEL_NAMES,
    TREE,
    TREE_MODEL_NAMES,
    ExtrapolationTest,
    FittedModels,
    QueryPoints,
)
from explainer.text import format_count, join_sentences, join_with_conjunction

PREDICTIONS_HEADING = "Predictions"
THRESHOLDS_HEADING = "Where the rows lie, and where the trees cut"
PREDICTION_TABLE_HEADING = "The answers so far"
ERRORS_HEADING = "Mean squared error"
OUT_OF_RANGE_NOTE = "grey: no training rows"
ROWS_LABEL = "rows"
TRAIN_ROWS_LABEL = "training rows"
TEST_ROWS_LABEL = "hidden rows"
UNKNOWN_LABEL = "?"


def format_residuals_note(name: str) -> str:
    return f"thin lines: {name} errors"


def format_query_label(x: float) -> str:
    return f"at {format_compact(x)}"


class ExtrapolationCaptions:
    def __init__(self, models: FittedModels, points: QueryPoints) -> None:
        self._models = models
        self._points = points
        self._data = models.data
        self._feature_name = models.data.features[0].name
        self.prediction_format = NumberFormat(choose_decimals(float(np.ptp(models.data.y)), 4))
        self.error_format = NumberFormat.for_scores(models.data)

    def describe_start(self, full_data: Dataset) -> StepText:
        """`full_data` has all features, and the rows in which the selected one is missing."""
        x = self._models.x
        low = format_compact(round(float(x.min()), choose_decimals(float(np.ptp(x)))))
        edge = format_compact(self._points.edge)
        sentences = [
            "To extrapolate is to predict outside the range of the training rows.",
            f"Four models will learn {self._data.target_name}, then be asked about the grey area.",
        ]
        if other_column_count := len({feature.column for feature in full_data.features}) - 1:
            sentences.append(f"They see this column alone, not the other {other_column_count:,}.")
        formula = f"{format_count(len(self._data), 'row')}, with {self._feature_name} from {low} to {edge}"
        if missing_count := len(full_data) - len(self._data):
            formula += f"     {format_count(missing_count, 'row')} with a gap set aside"
        return StepText(f"No training row lies past {edge}", join_sentences(*sentences), formula)

    def describe_fit(self, name: str) -> StepText:
        models = self._models
        if name == TREE:
            title = f"A tree fits a staircase of {format_count(len(models.tree.leaves), 'step')}"
            caption = (
                "Each step is a leaf, which predicts the mean of its rows. Every cut falls between two "
                "training rows, so inside their range. The error is the squared distance from each row to "
                "its step, averaged."
            )
        elif name == FOREST:
            title = f"A forest averages {format_count(models.forest.tree_count, 'staircase')}"
            caption = (
                "Each tree is grown in full on its own random draw of the rows. Together they make "
                f"{format_count(models.forest.split_count, 'cut')}, all inside the training range."
            )
        elif name == BOOSTING:
            title = f"Boosting adds up {format_count(len(models.boosting.rounds), 'staircase')}"
            split_count = len(models.list_thresholds(BOOSTING))
            caption = (
                "Each tree corrects part of what the earlier ones got wrong. Together they make "
                f"{format_count(split_count, 'cut')}, again all inside the training range."
            )
        else:
            title = "A line learns a slope, and makes no cuts"
            slope = format_fixed(models.slope, choose_decimals(models.slope))
            caption = (
                "Linear regression picks the straight line with the least squared error. It moves by "
                f"{slope} for each unit of {self._feature_name}, anywhere."
            )
        error = self.error_format(models.compute_error(name, self._data))
        return StepText(title, caption, f"{name}: mean squared error on the training rows  =  {error}")

    def describe_leaf(self, x: float) -> StepText:
        """`x` is the middle or the edge of the training range."""
        tree = self._models.tree
        leaf = int(tree.apply(np.array([[x]]))[0])
        row_count = int(tree.row_count[leaf])
        value = float(tree.value[leaf, 0])
        total, mean = round_operands(
            lambda total: total / row_count, [value * row_count], value, self.prediction_format.decimals
        )
        if x == self._points.middle:
            title = f"Inside the range, the tree says {mean[0]}"
            reason = (
                "The value falls in one leaf, the shaded band. The answer is the mean of the training rows "
                "there."
            )
        else:
            title = f"At the edge, the tree says {mean[0]}"
            reason = (
                "The value lies past every cut, so it falls in the last leaf. That leaf has no right wall."
            )
        return StepText(
            title,
            f"Ask about {self._feature_name} = {format_compact(x)}. {reason}",
            f"mean of the leaf's {format_count(row_count, 'row')}  =  {total[0]} / {row_count}  =  {mean[0]}",
        )

    def describe_near_query(self, name: str) -> StepText:
        if name == LINE:
            return self._describe_line_query()
        near_value = self._models.predict_scalar(name, self._points.near)
        edge_value = self._models.predict_scalar(name, self._points.edge)
        prediction = self.prediction_format(near_value)
        near = format_compact(self._points.near)
        edge = format_compact(self._points.edge)
        if name == TREE:
            title = f"At {near}, the tree still says {prediction}"
            caption = (
                f"No cut separates {near} from {edge}, so both get the same leaf and the same answer. "
                "A tree asks which side of a cut a value is on, never how far."
            )
        elif name == FOREST:
            title = f"At {near}, the forest still says {prediction}"
            caption = (
                "Every tree sends the value to its last leaf. An average of leaf means cannot exceed the "
                f"largest training target, {self.prediction_format(self._data.y.max())}, or fall below the "
                "smallest."
            )
        else:
            title = f"At {near}, boosting still says {prediction}"
            caption = (
                f"Every tree adds the same correction at {near} as at {edge}. A sum of flat lines is "
                "flat, however many rounds it has."
            )
        minuend, subtrahend, difference = self.prediction_format.format_operands(
            np.subtract, [near_value, edge_value], near_value - edge_value
        )
        formula = f"{name}({near}) − {name}({edge})  =  {minuend} − {subtrahend}  =  {difference}"
        return StepText(title, caption, formula)

    def _describe_line_query(self) -> StepText:
        near_value = self._models.predict_scalar(LINE, self._points.near)
        edge_value = self._models.predict_scalar(LINE, self._points.edge)
        if self.prediction_format.compare_values(near_value, edge_value):
            title = f"The line goes on, to {self.prediction_format(near_value)}"
        else:
            title = f"The line is level too, at {self.prediction_format(near_value)}"
        return StepText(
            title,
            f"It said {self.prediction_format(edge_value)} at {format_compact(self._points.edge)}. It "
            "assumes that its slope holds for ever, though no row out here confirms that.",
            self._format_line_formula(self._points.near),
        )

    def describe_far_query(self) -> StepText:
        far = self._points.far
        *tree_predictions, line_prediction = (
            self.prediction_format(self._models.predict_scalar(name, far)) for name in MODEL_NAMES
        )
        return StepText(
            f"At {format_compact(far)}, the tree models have not moved",
            f"Zoom out. The tree, forest and boosting say {join_with_conjunction(tree_predictions)}, as they "
            f"did at the edge. The line says {line_prediction}. None warns that it is far from its data.",
            self._format_line_formula(far),
        )

    def _format_line_formula(self, x: float) -> str:
        models = self._models
        prediction = models.predict_scalar(LINE, x)
        decimals = self.prediction_format.decimals
        # The rounding error of the slope is multiplied by x, so a large x needs more decimals in the slope.
        integer_digit_count = len(str(int(abs(x))))
        min_slope_decimals = decimals + max(0, integer_digit_count - 2)
        slope, _ = round_operands(
            lambda slope: models.intercept + slope * x,
            [models.slope],
            prediction,
            decimals,
            min_slope_decimals,
        )
        rounded_slope = slope.scaled_integers / 10.0**slope.decimals
        intercept, result = round_operands(
            lambda intercept: intercept + rounded_slope * x, [models.intercept], prediction, decimals
        )
        argument = format_compact(x)
        factor = f"({argument})" if x < 0 else argument
        return (
            f"line({argument})  =  {intercept[0]} + {slope.with_parentheses()[0]} × {factor}  =  {result[0]}"
        )

    def describe_refit(self, test: ExtrapolationTest) -> StepText:
        return StepText(
            "To see who is right, hide the top of the range",
            f"Set aside the {format_count(test.test_row_count, 'row')} with the largest "
            f"{self._feature_name}, drawn hollow, and fit all four again. The tree models now go flat at the "
            "new edge.",
            f"training rows  =  {len(self._data)} − {test.test_row_count}  =  {len(test.models.data)}",
        )

    def describe_result(self, test: ExtrapolationTest) -> StepText:
        error_format = self.error_format
        errors = dict(zip(MODEL_NAMES, map(error_format.round_value, test.test_errors), strict=True))
        best_name = min(TREE_MODEL_NAMES, key=lambda name: errors[name])
        line_error = errors[LINE]
        best_error = errors[best_name]
        if line_error < best_error:
            title = "Past the edge, the line does best"
            conclusion = "Following the slope paid off here, and a tree cannot do that."
        elif line_error > best_error:
            title = "Here, going flat beats the line"
            conclusion = "The hidden rows do not follow the fitted slope: going on is a guess too."
        else:
            title = "Past the edge, it is a draw"
            conclusion = "The slope neither helped nor hurt."
        return StepText(
            title,
            f"On the hidden rows, the line's mean squared error is {error_format(line_error)}; the best tree "
            f"model's is {error_format(best_error)}. {conclusion}",
            f"{best_name} error − line error  =  {error_format.format_difference(best_error, line_error)}",
        )

    def build_row_formula(self, models: FittedModels, names: Iterable[str]) -> FormulaTemplate:
        """List the predictions for every plotted row, whether or not `models` were fitted to it."""
        plotted_indices = self._data.plotted_indices
        decimals = self.prediction_format.decimals
        x = self._models.x[plotted_indices]
        targets = RoundedNumbers.from_values(self._data.y[plotted_indices], decimals)
        parts: list[FormulaPart] = ["this row: ", targets]
        for name in names:
            parts += [f"     {name}: ", RoundedNumbers.from_values(models.predict(name, x), decimals)]
        return FormulaTemplate(*parts)
