"""The text for a selected row, in lessons that score one tree on a training set and a test set."""

import numpy as np

from explainer.analysis.evaluation import TreeEvaluation
from explainer.formatting.formulas import FormulaTemplate
from explainer.formatting.numbers import NumberFormat, RoundedNumbers


def build_evaluation_row_formula(evaluation: TreeEvaluation) -> FormulaTemplate:
    """Return one line for each plotted training row, followed by one for each plotted test row."""
    train = evaluation.holdout.train
    y_true, predictions = evaluation.predict_plotted_rows()
    decimals = NumberFormat.for_predictions(train).decimals
    if train.task.is_classification:
        probabilities = predictions[np.arange(len(y_true)), y_true.astype(int)]
        return FormulaTemplate(
            "The tree gives this row's true class a probability of ",
            RoundedNumbers.from_values(probabilities, decimals),
            ".",
        )
    return FormulaTemplate(
        f"This row has {train.target_name} ",
        RoundedNumbers.from_values(y_true, decimals),
        ".   The tree says ",
        RoundedNumbers.from_values(predictions[:, 0], decimals),
        ".",
    )
