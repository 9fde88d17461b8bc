"""The prose about permutation importance, and its comparison with impurity importance."""

import numpy as np

from explainer.animation.timeline import StepText
from explainer.formatting.formulas import FormulaTemplate
from explainer.formatting.numbers import (
    NumberFormat,
    RoundedNumbers,
    format_fixed,
    format_percent,
)
from explainer.formatting.scores import ScoreFormat
from explainer.formatting.targets import get_prediction_label
from explainer.lessons.importance.compute import CorrelatedPair, ForestImportances
from explainer.text import format_count, join_sentences

PERMUTATION_HEADING = "Permutation importance"


class PermutationCaptions:
    def __init__(self, importances: ForestImportances) -> None:
        self.importances = importances
        self.names = importances.column_names
        self.score_format = ScoreFormat(importances.test)

    def describe_baseline(self) -> StepText:
        score = self.score_format(self.importances.baseline_score)
        rows = format_count(len(self.importances.test), "row")
        return StepText(
            f"On held-out rows, the {self.score_format.short_name} is {score}",
            f"Now use {rows} that no tree saw. {self.score_format.definition}",
            f"{self.score_format.name} before any shuffle  =  {score}",
        )

    def describe_first_permutation(self, column: int) -> StepText:
        importances = self.importances
        score = float(importances.permuted_scores[column, 0])
        sentences = [
            "Each row gets a random row's value, which breaks the column's link to the target.",
            "The same forest predicts again, and the loss is how much worse it scores.",
        ]
        if (feature_count := len(importances.column_features[column])) > 1:
            sentences.append(f"Its {feature_count} one-hot columns move as one.")
        change = self.score_format.format_change(importances.baseline_score, score)
        return StepText(
            f"Shuffle {self.names[column]}: {self.score_format.short_name} {change}",
            join_sentences(*sentences),
            self._format_loss("loss", score, importances.losses[column, 0]),
        )

    def describe_repeats(self, column: int) -> StepText:
        losses = self.importances.losses[column]
        if cost := self._format_positive_loss(column):
            title = f"Shuffling {self.names[column]} costs {cost} on average"
        else:
            title = f"Shuffling {self.names[column]} costs nothing on average"
        if self.importances.is_significant(column):
            finding = "That is clear of zero: on these rows, the column helps."
        else:
            finding = "Against that spread, the mean is not clearly above zero."
        shuffles = format_count(len(losses), "shuffle")
        caption = join_sentences(
            f"Permutation importance is the mean loss over {shuffles}, one dot each.",
            f"They run from {self.score_format(losses.min())} to {self.score_format(losses.max())}.",
            finding,
        )
        return StepText(title, caption, self._format_mean_loss("mean loss", column))

    def describe_pair(self, pair: CorrelatedPair) -> StepText:
        importances = self.importances
        number_format = self.score_format.number_format
        separate_losses = importances.mean_losses[pair.columns].tolist()
        joint_loss = importances.mean_losses[-1]
        is_displayed_equal = number_format.compare_values(sum(separate_losses), joint_loss) == 0
        if not importances.is_significant(-1):
            title = "The pair costs little, even together"
            reason = "The loss is still not clearly above zero."
        elif not importances.pair_excess_sign or is_displayed_equal:
            title = "The pair costs about the sum of its parts"
            reason = "Shuffling them as one reveals nothing new."
        elif importances.is_pair_redundant:
            title = "The pair costs more than its parts"
            reason = "Shuffled alone, each is partly covered by the other."
        else:
            title = "The pair costs less than its parts"
            reason = "The single shuffles count some of the same loss twice."
        first, second, total = number_format.format_operands(np.add, separate_losses, sum(separate_losses))
        return StepText(
            title,
            f"{self.names[pair.first_column]} and {self.names[pair.second_column]} have a correlation of "
            f"{format_fixed(pair.correlation, 2)}, so one can stand in for the other. "
            f"Now both take their values from the same random row. {reason}",
            f"apart  =  {first} + {second}  =  {total}      together  =  {number_format(joint_loss)}",
        )

    def describe_conclusion(self) -> StepText:
        importances = self.importances
        column = importances.conclusion_column
        name = self.names[column]
        formula = self._format_mean_loss(f"mean loss for {name}", column)
        if importances.overrated_column is not None:
            return StepText(f"Impurity overrates {name}", self._explain_overrating(column), formula)
        if importances.is_pair_redundant:
            caption = (
                "But a small loss does not prove a column useless: the pair loses "
                f"{self.score_format(importances.mean_losses[-1])} together, more than the sum of its parts."
            )
        else:
            caption = (
                "Each column with much impurity credit also costs something when shuffled. "
                "Both measures describe this forest, and neither shows a cause."
            )
        top_impurity_column = int(importances.impurity_importances.argmax())
        if top_impurity_column == column:
            return StepText(f"Both measures put {name} first", caption, formula)
        disagreement = f"Impurity preferred {self.names[top_impurity_column]}."
        return StepText(f"Shuffling puts {name} first", join_sentences(disagreement, caption), formula)

    def build_row_formula(self, group: int | None = None, repeat: int = 0) -> FormulaTemplate:
        """Return each table row's prediction, and if `group` is given, its prediction after `repeat`."""
        test = self.importances.test
        decimals = NumberFormat.for_predictions(test).decimals
        prefix = f"this row's {get_prediction_label(test)}:  "
        before = RoundedNumbers.from_values(self.importances.get_table_predictions(), decimals)
        if group is None:
            return FormulaTemplate(prefix, before)
        after = RoundedNumbers.from_values(self.importances.get_table_predictions(group, repeat), decimals)
        return FormulaTemplate(prefix, before, " before the shuffle, ", after, " after")

    def _explain_overrating(self, column: int) -> str:
        percent = format_percent(self.importances.impurity_importances[column], 0)
        if cost := self._format_positive_loss(column):
            finding = f"It took {percent} of the impurity credit, yet shuffling it costs only {cost}."
        else:
            finding = f"It took {percent} of the impurity credit, yet shuffling it costs nothing."
        return join_sentences(
            finding, "Impurity rewards fitting the training rows; shuffling tests what holds on new ones."
        )

    def _format_positive_loss(self, column: int) -> str | None:
        """Return None if the mean loss rounds to zero or less."""
        loss = self.importances.mean_losses[column]
        return self.score_format(loss) if self.score_format.round_value(loss) > 0 else None

    def _format_mean_loss(self, name: str, column: int) -> str:
        mean_score = float(self.importances.permuted_scores[column].mean())
        return self._format_loss(name, mean_score, self.importances.mean_losses[column])

    def _format_loss(self, name: str, permuted_score: float, loss: float) -> str:
        if self.score_format.sign > 0:
            definition = "before − after"
            operands = [self.importances.baseline_score, permuted_score]
        else:
            definition = "after − before"
            operands = [permuted_score, self.importances.baseline_score]
        first, second, result = self.score_format.number_format.format_operands(np.subtract, operands, loss)
        return f"{name}  =  {definition}  =  {first} − {second}  =  {result}"


def format_permutation_subheading(score_format: ScoreFormat) -> str:
    if score_format.sign > 0:
        return f"{score_format.short_name} lost by a shuffle"
    return f"{score_format.short_name} added by a shuffle"
