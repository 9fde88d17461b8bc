"""The text of a boosted model's running sum for one row."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from explainer.animation.timeline import StepText
from explainer.formatting.abbreviation import select_fitting_caption
from explainer.formatting.numbers import RoundedNumbers, format_fixed, round_operands
from explainer.lessons.path.compute import BoostingTrace, TreeBatch
from explainer.lessons.path.prediction_format import PROBABILITY_DECIMALS, PredictionFormat
from explainer.text import format_count, join_sentences

HEADING = "Boosting: a running sum"
GROUPED_HEADING = "Boosting: a running sum, in runs of trees"


class BoostingPathCaptions(Protocol):
    """The text that differs between a model that the lesson fitted and the kinds of imported model."""

    @property
    def prediction_format(self) -> PredictionFormat: ...

    @property
    def axis_title(self) -> str: ...

    @property
    def initial_sum_note(self) -> str: ...

    def describe_start(self) -> StepText: ...

    def describe_batch(self, batch: TreeBatch) -> StepText: ...

    def describe_prediction(self) -> StepText: ...

    def format_consequent(self, batch: TreeBatch) -> str:
        """Return the end of the if-then rule of the batch's last tree, as in "add 0.3 × 1.2"."""


class SumUpdate(NamedTuple):
    """The text of previous_sum + learning_rate × leaf_total = new_sum, rounded so that it holds."""

    title: str
    previous_sum: str
    leaf_total: str
    leaf_operand: str  # `leaf_total`, in parentheses if negative
    new_sum: str


@dataclass(frozen=True, eq=False)
class FittedBoostingCaptions:
    """Implements `BoostingPathCaptions` for a model whose training rows and learning rate are known."""

    trace: BoostingTrace
    prediction_format: PredictionFormat

    @property
    def axis_title(self) -> str:
        return format_margin_title(self.trace.link, self.prediction_format)

    @property
    def initial_sum_note(self) -> str:
        return describe_initial_sum(self.trace, self.prediction_format)

    def describe_start(self) -> StepText:
        data = self.prediction_format.data
        output_name = self.prediction_format.output_name
        initial_sum = self.prediction_format.number_format(self.trace.sums[0])
        if self.trace.link == "identity":
            reason = "Every row starts at the mean of the training rows, and each tree corrects the sum."
            formula = self.prediction_format.format_mean_formula(len(data), self.trace.sums[0])
        elif self.trace.link == "logistic":
            positive_count = int(data.y.sum())
            reason = (
                f"The sum is in log-odds: the logarithm of the odds of {output_name}, where 0 means an even "
                "chance. Every row starts at the log-odds of the training rows."
            )
            formula = f"start  =  ln({positive_count} / {len(data) - positive_count})  =  {initial_sum}"
        else:
            reason = (
                f"Each class has its own trees and its own sum, or score. We follow {output_name}, which "
                "starts above 0 if it is commoner than a typical class."
            )
            formula = f"start  =  ln(share) − mean of ln(share) over the classes  =  {initial_sum}"
        caption = join_sentences("A boosted model adds its trees up.", reason)
        caption = select_fitting_caption(join_sentences(caption, "Faint bars are still to come."), caption)
        return StepText(f"Boosting starts its sum at {initial_sum}", caption, formula)

    def describe_batch(self, batch: TreeBatch) -> StepText:
        update = format_sum_update(self.trace, batch, self.prediction_format)
        learning_rate = f"{self.trace.learning_rate:g}"
        if batch.size == 1:
            caption = join_sentences(
                _describe_training_target(batch.start),
                f"The row's leaf holds {update.leaf_total}, and the learning rate, {learning_rate}, "
                "scales it first.",
            )
        else:
            caption = join_sentences(
                describe_update_directions(self.trace, batch),
                f"The row's leaves in them total {update.leaf_total}, and each is scaled by the "
                "learning rate.",
            )
        formula = (
            f"sum  =  {update.previous_sum} + {learning_rate} × {update.leaf_operand}  =  {update.new_sum}"
        )
        return StepText(update.title, caption, formula)

    def describe_prediction(self) -> StepText:
        prediction = self.prediction_format.format_prediction(self.trace.prediction)
        return describe_inverse_link(self.trace, self.prediction_format, prediction)

    def format_consequent(self, batch: TreeBatch) -> str:
        leaf_value = self.trace.sum_leaf_values(batch.end - 1, batch.end)
        rounded = RoundedNumbers.from_values(leaf_value, self.prediction_format.decimals)
        return f"add {self.trace.learning_rate:g} × {rounded.with_parentheses()[0]}"


def format_margin_title(link: str, prediction_format: PredictionFormat) -> str:
    output_name = prediction_format.output_name
    match link:
        case "logistic":
            return f"log-odds of {output_name}" if prediction_format.is_classification else "log-odds"
        case "softmax":
            return f"score of {output_name}"
        case "log":
            return f"log of {output_name}"
    return output_name


def format_sum_label(value: float, prediction_format: PredictionFormat) -> str:
    return f"sum {prediction_format.number_format(value)}"


def describe_initial_sum(trace: BoostingTrace, prediction_format: PredictionFormat) -> str:
    return f"Every row's sum starts at {prediction_format.number_format(trace.sums[0])}."


def format_sum_update(
    trace: BoostingTrace, batch: TreeBatch, prediction_format: PredictionFormat
) -> SumUpdate:
    previous_sum, leaf_total, new_sum = round_operands(
        lambda previous_sum, leaf_total: previous_sum + trace.learning_rate * leaf_total,
        [trace.sums[batch.start], trace.sum_leaf_values(batch.start, batch.end)],
        trace.sums[batch.end],
        prediction_format.decimals,
    )
    direction = prediction_format.number_format.compare_values(trace.sums[batch.end], trace.sums[batch.start])
    return SumUpdate(
        title=_format_update_title(batch, direction, new_sum[0]),
        previous_sum=previous_sum[0],
        leaf_total=leaf_total[0],
        leaf_operand=leaf_total.with_parentheses()[0],
        new_sum=new_sum[0],
    )


def describe_update_directions(trace: BoostingTrace, batch: TreeBatch) -> str:
    updates = np.diff(trace.sums[batch.start : batch.end + 1])
    increase_count = np.count_nonzero(updates > 0)
    decrease_count = np.count_nonzero(updates < 0)
    return f"Of these {batch.size} trees, {increase_count} pushed the sum up and {decrease_count} down."


def describe_inverse_link(
    trace: BoostingTrace, prediction_format: PredictionFormat, prediction: str
) -> StepText:
    """Explain how the final sum becomes `prediction`, the displayed class or number."""
    final_sum = trace.sums[-1]
    output = trace.prediction[prediction_format.class_index]
    outcome = (
        f"A sum of {format_fixed(final_sum, PROBABILITY_DECIMALS)} gives "
        f"{prediction_format.format_output(trace.prediction)}."
    )
    if trace.link == "identity":
        operands = [trace.sums[0], final_sum - trace.sums[0]]
        initial_sum, correction, result = round_operands(
            np.add, operands, final_sum, prediction_format.decimals
        )
        caption = "For a number, the sum is the prediction: the start plus every tree's correction."
        formula = f"prediction  =  {initial_sum[0]} + {correction.with_parentheses()[0]}  =  {result[0]}"
    elif trace.link == "log":
        exponent, result = round_operands(np.exp, [final_sum], output, prediction_format.decimals)
        caption = "The sum is a logarithm, so its exponential is the prediction."
        formula = f"prediction  =  exp({exponent[0]})  =  {result[0]}"
    elif trace.link == "logistic":
        exponent, result = round_operands(
            lambda exponent: 1 / (1 + np.exp(exponent)), [-final_sum], output, PROBABILITY_DECIMALS
        )
        caption = f"The logistic function turns log-odds into a probability: above 0 is above 50%. {outcome}"
        formula = f"probability  =  1 / (1 + exp({exponent[0]}))  =  {result[0]}"
    else:
        operands = [np.exp(final_sum), np.exp(trace.final_margins).sum()]
        numerator, denominator, result = round_operands(np.divide, operands, output, PROBABILITY_DECIMALS)
        caption = f"Softmax turns the scores into probabilities: exp(score), as a share of all. {outcome}"
        formula = (
            f"probability  =  exp(score) / Σ exp(score)  =  {numerator[0]} / {denominator[0]}  =  {result[0]}"
        )
    return StepText(f"The boosted model says {prediction}", caption, formula)


def _format_update_title(batch: TreeBatch, direction: int, new_sum: str) -> str:
    """`direction` is the sign of the displayed change: -1, 0 or 1."""
    if batch.size == 1:
        titles = {
            -1: f"Tree {batch.end} lowers the sum to {new_sum}",
            0: f"Tree {batch.end} leaves the sum at {new_sum}",
            1: f"Tree {batch.end} raises the sum to {new_sum}",
        }
    else:
        titles = {
            -1: f"Trees {batch.start + 1} to {batch.end} lower the sum to {new_sum}",
            0: f"Trees {batch.start + 1} to {batch.end} leave the sum at {new_sum}",
            1: f"Trees {batch.start + 1} to {batch.end} raise the sum to {new_sum}",
        }
    return titles[direction]


def _describe_training_target(previous_tree_count: int) -> str:
    if previous_tree_count == 0:
        return "This tree was fitted to the errors of the start, so its leaves hold corrections."
    trees = format_count(previous_tree_count, "tree")
    return f"This tree was fitted to the errors of the sum after {trees}, so its leaves hold corrections."
