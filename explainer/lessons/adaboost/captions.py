"""The text of the AdaBoost lesson. On screen, an estimator weight is called a “say”."""

from collections.abc import Sequence

import numpy as np

from explainer.animation.timeline import StepText
from explainer.datasets import Dataset
from explainer.formatting.formulas import FormulaTemplate, format_proportion
from explainer.formatting.numbers import (
    RoundedNumbers,
    choose_decimals,
    choose_distinguishing_decimals,
    format_compact,
    format_percent,
    round_operands,
)
from explainer.formatting.scores import ScoreFormat
from explainer.formatting.split_conditions import format_node_condition
from explainer.lessons.adaboost.compute import (
    AdaBoostRound,
    HoldoutEvaluation,
    WeightUpdate,
    get_true_class_votes,
)
from explainer.text import format_count, join_sentences


class AdaBoostCaptions:
    """`explain` passes a subclass to the step builder, and overrides only public members."""

    rows_heading = "Rows, sized by weight"
    empty_vote_heading = "No votes yet"
    vote_heading = "The weighted vote"
    vote_margin_label = "true class's lead, as a share of all votes"
    error_curve_heading = "Training rows that the vote gets wrong, by round"

    def __init__(self, data: Dataset, rounds: Sequence[AdaBoostRound], learning_rate: float) -> None:
        self.data = data
        self.rounds = rounds
        self.learning_rate = learning_rate
        self.estimator_noun = "stump" if all(round_.is_stump for round_ in rounds) else "tree"
        self._score_format = ScoreFormat(data)
        row_indices = data.plotted_indices
        if data.source_indices is not None:
            row_indices = data.source_indices[row_indices]
        self._row_numbers = RoundedNumbers.from_values(row_indices + 1)

    @property
    def estimator_weights_heading(self) -> str:
        return f"Each {self.estimator_noun}'s say"

    def format_tree_heading(self, round_: AdaBoostRound) -> str:
        return f"{self.format_estimator_name(round_)}, by weight"

    def format_holdout_heading(self, evaluation: HoldoutEvaluation) -> str:
        first_score, last_score = map(self._score_format, evaluation.staged_scores[[0, -1]])
        return f"Held-out {self._score_format.name} by round: {first_score} to {last_score}"

    def format_estimator_name(self, round_: AdaBoostRound) -> str:
        return f"{self.estimator_noun.capitalize()} {round_.number}"

    def format_root_condition(self, round_: AdaBoostRound) -> str:
        return format_node_condition(self.data, round_.tree, 0, np.arange(len(self.data)))

    def describe_start(self) -> StepText:
        row_count = len(self.data)
        return StepText(
            "Every row starts with the same weight",
            "AdaBoost fits stumps, trees with one question, in turn and lets them vote. "
            "A row's weight is what it costs a stump to get it wrong: heavier rows are drawn larger.",
            f"total weight  =  {row_count} × 1  =  {row_count}",
        )

    def describe_fit(self, round_: AdaBoostRound) -> StepText:
        row_count = len(self.data)
        error = round_.weighted_error
        wrong_weight, rounded_error = round_operands(
            lambda weight: weight / row_count, [error * row_count], error, choose_decimals(error), 1
        )
        if round_.tree_error_count:
            wrong_rows = self._format_wrong_rows(round_.tree_error_count)
            outcome = f"It gets {wrong_rows}. Their share of all weight is its error."
        else:
            outcome = "It gets every training row right."
        return StepText(
            f"{self.format_estimator_name(round_)} gets {_format_weight_fraction(error)} of the weight wrong",
            join_sentences(self._describe_split(round_), outcome),
            f"error  =  wrong weight / all weight  =  {wrong_weight[0]} / {row_count}  =  {rounded_error[0]}",
        )

    def _describe_split(self, round_: AdaBoostRound) -> str:
        if len(round_.tree) == 1:
            return "It finds no useful cut, and gives every row the same class."
        condition = self.format_root_condition(round_)
        if not round_.is_stump:
            return f"It asks first “{condition}?” and has {len(round_.tree.leaves):,} leaves."
        left_class, right_class = round_.leaf_classes
        if left_class == right_class:
            return f"It asks “{condition}?”, but the same class weighs most on both sides."
        return f"It asks “{condition}?” and gives each side its heaviest class."

    def describe_vote(self, round_: AdaBoostRound) -> StepText:
        if not round_.weighted_error:
            return self._describe_perfect_vote(round_)
        other_class_count = self.data.task.class_count - 1
        error, estimator_weight = round_operands(
            lambda error: self.learning_rate * np.log((1 - error) / error * other_class_count),
            [round_.weighted_error],
            round_.estimator_weight,
            choose_decimals(round_.estimator_weight),
            choose_decimals(round_.weighted_error),
        )
        expression = f"ln((1 − {error[0]}) / {error[0]})"
        if other_class_count > 1:
            expression = f"{expression} + ln({other_class_count})"
        if self.learning_rate != 1:
            expression = f"{format_compact(self.learning_rate)} × ({expression})"
        chance_error = format_percent(other_class_count / self.data.task.class_count, 0)
        return StepText(
            f"{self.format_estimator_name(round_)} earns a say of {estimator_weight[0]}",
            f"A say is a {self.estimator_noun}'s number of votes: the further its error is below the "
            f"{chance_error} of guessing, the more it gets. Each row goes to the class with the most votes. "
            f"{self.describe_ensemble_errors(round_)}",
            f"say  =  {expression}  =  {estimator_weight[0]}",
        )

    def _describe_perfect_vote(self, round_: AdaBoostRound) -> StepText:
        return StepText(
            f"{self.format_estimator_name(round_)} is perfect, so boosting stops",
            f"A {self.estimator_noun}'s say is its number of votes. With no error the formula has no answer, "
            f"so this one gets a say of 1. {self.describe_ensemble_errors(round_)}",
            "error  =  0      say  =  1",
        )

    def describe_ensemble_errors(self, round_: AdaBoostRound) -> str:
        error_count = round_.ensemble_error_count
        wrong_rows = self._format_wrong_rows(error_count)
        if round_.number == 1:
            return f"So far it votes alone, and gets {wrong_rows}."
        previous_count = self.rounds[round_.number - 2].ensemble_error_count
        if error_count < previous_count:
            return f"The vote now gets {wrong_rows}, down from {previous_count:,}."
        if error_count > previous_count:
            return f"The vote now gets {wrong_rows}, up from {previous_count:,}."
        return f"The vote now gets {wrong_rows}, as before."

    def _format_wrong_rows(self, row_count: int) -> str:
        rows = format_count(row_count, "row")
        if not row_count:
            return f"{rows} wrong"
        if len(self.data.plotted_indices) < len(self.data):
            return f"{rows} wrong (ringed if drawn)"
        return f"{rows} wrong (ringed)"

    def build_vote_row_formula(self, round_: AdaBoostRound) -> FormulaTemplate:
        true_class_votes = get_true_class_votes(self.data, round_)
        total_votes = round_.votes.sum(axis=1)
        numerator, denominator, fraction = round_operands(
            np.divide, [true_class_votes, total_votes], true_class_votes / total_votes, 2
        )
        return FormulaTemplate(
            *("row ", self._row_numbers, ":   true class's share of the vote  =  "),
            *(numerator, " / ", denominator, "  =  ", fraction),
        )

    def describe_reweighting(self, round_: AdaBoostRound, update: WeightUpdate, formula: str) -> StepText:
        fraction = _format_weight_fraction(update.wrong_weight_fraction)
        if round_.tree_error_count == 1:
            title = f"1 wrong row swells to {fraction} of the weight"
        else:
            title = f"{round_.tree_error_count:,} wrong rows swell to {fraction} of the weight"
        decimals = choose_distinguishing_decimals(update.wrong_factor, 1, 2)
        return StepText(
            title,
            f"Each row that {self.estimator_noun} {round_.number} got wrong has its weight multiplied by "
            f"exp(say), a factor of about {update.wrong_factor:,.{decimals}f}. "
            "Then all are divided by their new mean, so the right rows shrink. "
            f"The next {self.estimator_noun} is fitted to these weights.",
            formula,
        )

    def build_reweighting_row_formula(self, update: WeightUpdate) -> FormulaTemplate:
        old_weight, factor, normalizer, new_weight = round_operands(
            lambda weight, factor, normalizer: weight * factor / normalizer,
            [update.old_weights, update.factors, np.array([update.normalizer])],
            update.old_weights * update.factors / update.normalizer,
            2,
        )
        return FormulaTemplate(
            *("row ", self._row_numbers, ":   new weight  =  old × factor / mean  =  "),
            *(old_weight, " × ", factor, " / ", normalizer, "  =  ", new_weight),
        )

    def describe_result(self, evaluation: HoldoutEvaluation, n_estimators: int) -> StepText:
        """`n_estimators` is the requested round count, which early stopping may not reach."""
        first_score, last_score = evaluation.staged_scores[[0, -1]]
        improvement = self._score_format.compute_improvement(first_score, last_score)
        caption = join_sentences(
            f"Test on {format_count(evaluation.row_count, 'held-out row')}.",
            self._score_format.definition,
            self._describe_outcome(improvement, n_estimators),
        )
        return StepText(
            self._format_result_title(improvement), caption, self._format_result_formula(evaluation)
        )

    def _format_result_title(self, improvement: float) -> str:
        round_count = len(self.rounds)
        if round_count == 1:
            return "One stump is the whole vote"
        if improvement > 0:
            return f"{round_count} stumps together beat the first"
        if improvement < 0:
            return f"{round_count} stumps together do worse than the first"
        return f"{round_count} stumps together only match the first"

    def _describe_outcome(self, improvement: float, n_estimators: int) -> str:
        if not self.rounds[-1].weighted_error:
            return "A perfect stump left no wrong rows to work on."
        if len(self.rounds) < n_estimators:
            return "Boosting ended early: the next stump was no better than guessing."
        if improvement > 0:
            return "Each stump worked on the mistakes of those before it."
        if len(self.rounds) > 1:
            return "Here the extra weight on hard rows did not help with new ones."
        return ""

    def _format_result_formula(self, evaluation: HoldoutEvaluation) -> str:
        first_score, last_score = evaluation.staged_scores[[0, -1]]
        accuracy = format_proportion("accuracy", evaluation.correct_count, evaluation.row_count)
        if len(self.rounds) > 1:
            difference = self._score_format.format_difference(last_score, first_score)
            return f"{self._score_format.name} gained  =  {difference}      {accuracy}"
        if self.data.task.is_binary:
            return f"AUC  =  {self._score_format(last_score)}      {accuracy}"
        return accuracy


def _format_weight_fraction(fraction: float) -> str:
    """Format as a percentage that is not rounded to 0% or 100%."""
    if 0 < fraction < 0.001:
        return "under 0.1%"
    if fraction > 0.999:
        return "over 99.9%"
    return format_percent(fraction)
