"""The arithmetic of each round. A `FormulaTemplate` has one line for each plotted row."""

from typing import NamedTuple

import numpy as np

from explainer.formatting.formulas import FormulaTemplate
from explainer.formatting.numbers import (
    SCIENTIFIC_THRESHOLD,
    NumberFormat,
    RoundedNumbers,
    choose_decimals,
    format_compact,
    format_fixed,
    format_subscript,
    round_operands,
)
from explainer.lessons.boosting.compute import BoostingRound, BoostingRun

MAX_EXTRA_DECIMALS = 3
MIN_PRINTED_HESSIAN_SUM = 1e-6  # rows that the model is sure of leave sums too small to print


class LossChange(NamedTuple):
    """The loss before and after a round, as text. `sign` is 0 if they are equal at that precision."""

    before: str
    after: str
    sign: int


class RoundFormulas:
    def __init__(self, run: BoostingRun) -> None:
        self.run = run
        self.decimals = NumberFormat.for_predictions(run.dataset).decimals
        self._targets = run.plotted_targets
        self._row_numbers = RoundedNumbers.from_values(run.dataset.plotted_indices + 1)

    def format_initial_loss(self) -> str:
        loss = self.run.losses[0]
        return NumberFormat.for_magnitude(loss)(loss)

    def compare_losses(self, number: int) -> LossChange:
        before, after = self.run.losses[number - 1 : number + 1]
        magnitude = max(before, after)
        if magnitude < SCIENTIFIC_THRESHOLD:  # the smaller loss sets the precision, down to a floor
            magnitude = max(after, before * 1e-3, self.run.losses[0] * 1e-9)
        number_format = NumberFormat.for_magnitude(magnitude).distinguish_values(before, after)
        return LossChange(
            number_format(before), number_format(after), number_format.compare_values(after, before)
        )

    def choose_residual_decimals(self, round_: BoostingRound) -> int:
        return max(self.decimals, choose_decimals(round_.mean_absolute_residual, 2))

    def format_mean(self) -> tuple[str, str]:
        """Return the mean of a numeric target, and its formula."""
        dataset = self.run.dataset
        row_count = len(dataset)
        intercept = self.run.model.intercept[0]
        total, mean = round_operands(
            lambda total: total / row_count, [dataset.y.sum()], intercept, self.decimals
        )
        return mean[0], f"F₀  =  mean of {dataset.target_name}  =  {total[0]} / {row_count}  =  {mean[0]}"

    def format_prior(self, class_size: int, decimals: int) -> str:
        """Return the formula for the initial probability and score of a class with `class_size` rows."""
        row_count = len(self.run.dataset)
        intercept = self.run.model.intercept[self.run.output_index]
        prior = f"p  =  {class_size} / {row_count}  =  {format_fixed(class_size / row_count, decimals)}"
        if self.run.output_count == 1:
            odds = f"{class_size} / {row_count - class_size}"
            return f"F₀  =  ln({odds})  =  {format_fixed(intercept, 2)}        {prior}"
        log_prior = np.log(class_size / row_count)
        log, mean, score = round_operands(np.subtract, [log_prior, log_prior - intercept], intercept, 2)
        difference = f"{log[0]} − {mean.with_parentheses()[0]}"
        return f"{prior}        F₀  =  ln p − its mean over classes  =  {difference}  =  {score[0]}"

    def build_residual_formula(self, round_: BoostingRound) -> FormulaTemplate:
        decimals = min(self.choose_residual_decimals(round_), self.decimals + MAX_EXTRA_DECIMALS)
        operands = [self._targets, self.run.predict_output(round_.margins_before)]
        y_true, prediction, residual = round_operands(np.subtract, operands, round_.residuals, decimals)
        symbol = f"F{format_subscript(round_.number - 1)}"
        if self.run.is_classifier:
            symbol = "p"
            y_true = RoundedNumbers.from_values(self._targets)
        return self._create_template(
            f"residual  =  y − {symbol}  =  ", y_true, " − ", prediction.with_parentheses(), "  =  ", residual
        )

    def build_mean_formula(self, round_: BoostingRound) -> FormulaTemplate:
        """A regressor's leaf value: the mean of its residuals."""
        row_counts = round_.hessian_sums[round_.leaf_indices]
        total, mean = round_operands(
            lambda total: total / row_counts,
            [round_.residual_sums[round_.leaf_indices]],
            round_.tree_outputs,
            self._choose_step_decimals(round_),
        )
        return self._create_template(
            f"{format_tree_symbol(round_)}  =  mean residual in its leaf  =  ",
            *(total, " / ", RoundedNumbers.from_values(row_counts), "  =  ", mean),
        )

    def build_newton_step_formula(self, round_: BoostingRound) -> FormulaTemplate:
        """A classifier's leaf value. With K > 2 classes it is damped by (K − 1) / K."""
        class_count = self.run.output_count
        damping = (class_count - 1) / class_count if class_count > 1 else 1
        hessian_sums = round_.hessian_sums[round_.leaf_indices]
        numerator, denominator, step = round_operands(
            lambda residual_sum, hessian_sum: damping * residual_sum / hessian_sum,
            [round_.residual_sums[round_.leaf_indices], hessian_sums],
            round_.tree_outputs,
            self._choose_step_decimals(round_),
        )
        symbol = format_tree_symbol(round_)
        if hessian_sums.min() < MIN_PRINTED_HESSIAN_SUM:
            return self._create_template(f"{symbol}  =  the step in its leaf  =  ", step)
        factor = ""
        if class_count > 1:
            factor = f"{class_count - 1}/{class_count} × "
            numerator = numerator.with_parentheses()
        return self._create_template(
            f"{symbol}  =  {factor}Σ residual / Σ p(1 − p)  =  {factor}",
            numerator,
            " / ",
            denominator,
            "  =  ",
            step,
        )

    def build_leaf_value_formula(self, round_: BoostingRound) -> FormulaTemplate:
        """A leaf value that is stated, and not derived."""
        values = RoundedNumbers.from_values(round_.tree_outputs, self._choose_step_decimals(round_))
        return self._create_template(f"{format_tree_symbol(round_)}  =  the value in its leaf  =  ", values)

    def build_update_formula(self, round_: BoostingRound, *, shows_rate: bool = True) -> FormulaTemplate:
        """The whole sum: the previous score plus the scaled tree."""
        rate = self.run.model.scale
        previous, tree_output, score = round_operands(
            lambda previous, tree_output: previous + rate * tree_output,
            [round_.margins_before[:, self.run.output_index], round_.tree_outputs],
            round_.margins_after[:, self.run.output_index],
            self._choose_step_decimals(round_),
        )
        factor = f"{format_compact(rate)} × " if shows_rate else ""
        symbol, previous_symbol = (f"F{format_subscript(round_.number - offset)}" for offset in (0, 1))
        return self._create_template(
            f"{symbol}  =  {previous_symbol} + {factor}{format_tree_symbol(round_)}  =  ",
            *(previous, f" + {factor}", tree_output.with_parentheses(), "  =  ", score),
            *("      (", *self._format_outcome(round_), ")"),
        )

    def build_increment_formula(self, round_: BoostingRound) -> FormulaTemplate:
        """The scaled tree alone, for rounds in which the whole sum would hide it in its last decimals."""
        rate = self.run.model.scale
        tree_output, increment = round_operands(
            lambda tree_output: rate * tree_output,
            [round_.tree_outputs],
            rate * round_.tree_outputs,
            self._choose_step_decimals(round_),
        )
        factor = f"{format_compact(rate)} × "
        score = RoundedNumbers.from_values(round_.margins_after[:, self.run.output_index], self.decimals)
        return self._create_template(
            f"F moves by {factor}{format_tree_symbol(round_)}  =  {factor}",
            *(tree_output.with_parentheses(), "  =  ", increment),
            *(
                f"      to F{format_subscript(round_.number)} = ",
                score,
                " (",
                *self._format_outcome(round_),
                ")",
            ),
        )

    def _create_template(self, *parts: str | RoundedNumbers) -> FormulaTemplate:
        return FormulaTemplate("ringed row ", self._row_numbers, ":   ", *parts)

    def _format_outcome(self, round_: BoostingRound) -> tuple[str, RoundedNumbers]:
        if self.run.is_classifier:
            return "new p = ", RoundedNumbers.from_values(self.run.predict_output(round_.margins_after), 2)
        return "true value ", RoundedNumbers.from_values(self._targets, self.decimals)

    def _choose_step_decimals(self, round_: BoostingRound) -> int:
        """Add decimals once the steps are small, so that they do not all round to zero."""
        typical_step = self.run.model.scale * np.median(np.abs(round_.tree_outputs))
        thresholds = [2 * 10.0 ** -(self.decimals + extra) for extra in range(MAX_EXTRA_DECIMALS)]
        return self.decimals + sum(int(typical_step < threshold) for threshold in thresholds)


def format_tree_symbol(round_: BoostingRound) -> str:
    return f"tree{format_subscript(round_.number)}"
