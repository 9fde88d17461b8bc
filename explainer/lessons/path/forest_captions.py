"""The text of a forest's votes on one row."""

from dataclasses import dataclass

from explainer.animation.timeline import StepText
from explainer.formatting.numbers import format_percent, round_operands
from explainer.lessons.path.compute import ForestTrace, TreeBatch
from explainer.lessons.path.prediction_format import PredictionFormat
from explainer.text import format_count, join_sentences

MAX_LISTED_VOTES = 3  # with more, the formula shows only their sum


@dataclass(frozen=True, eq=False)
class ForestPathCaptions:
    trace: ForestTrace
    prediction_format: PredictionFormat
    first_tree_sentence: str
    next_tree_sentence: str
    regression_result_sentence: str = ""  # follows the explanation of the mean
    heading = "A forest: each tree's vote"

    def describe_batch(self, batch: TreeBatch) -> StepText:
        prediction_format = self.prediction_format
        votes = self.trace.votes[: batch.end]
        mean = prediction_format.format_output(votes.mean(axis=0))
        formula = self._format_mean_formula(batch.end)
        if batch.size > 1:
            return StepText(f"{batch.end} trees average {mean}", self._describe_vote_range(batch), formula)
        if batch.end == 1:
            caption = join_sentences(
                self.first_tree_sentence,
                f"A tree's vote is the {prediction_format.statistic_name} in the leaf that the row reaches.",
                "Faint votes are still to come." if len(self.trace.votes) > 1 else "",
            )
        else:
            caption = join_sentences(self.next_tree_sentence, f"The mean of the {batch.end} votes is {mean}.")
        return StepText(
            f"Tree {batch.end} votes {prediction_format.format_output(votes[-1])}", caption, formula
        )

    def describe_prediction(self) -> StepText:
        trace = self.trace
        prediction = self.prediction_format.format_prediction(trace.prediction)
        sentences = ["The forest's answer is the mean of its votes, so their order does not matter."]
        if self.prediction_format.is_classification:
            probability = format_percent(trace.prediction.max())
            trees = format_count(len(trace.votes), "tree")
            sentences.append(f"The class with the highest mean share wins: {prediction}, at {probability}.")
            sentences.append(f"Asked alone, {trace.agreeing_tree_count} of {trees} would name it.")
        else:
            sentences.append(self.regression_result_sentence)
        formula = self._format_mean_formula(len(trace.votes))
        return StepText(f"The forest says {prediction}", join_sentences(*sentences), formula)

    def format_consequent(self, batch: TreeBatch) -> str:
        """Return the end of the if-then rule of the batch's last tree."""
        vote = self.trace.votes[batch.end - 1, self.prediction_format.class_index]
        return f"vote {self.prediction_format.number_format(vote)}"

    def format_mean_label(self, mean: float) -> str:
        return f"mean {self.prediction_format.number_format(mean)}"

    def _describe_vote_range(self, batch: TreeBatch) -> str:
        prediction_format = self.prediction_format
        votes = self.trace.votes[: batch.end, prediction_format.class_index]
        lowest = prediction_format.format_value(votes.min())
        highest = prediction_format.format_value(votes.max())
        previous_mean = prediction_format.format_output(self.trace.votes[: batch.start].mean(axis=0))
        if lowest == highest:
            range_sentence = f"The votes are all {lowest}."
        else:
            range_sentence = f"The votes range from {lowest} to {highest}."
        return join_sentences(
            f"{batch.size} more trees vote.", range_sentence, f"Before these, the mean was {previous_mean}."
        )

    def _format_mean_formula(self, tree_count: int) -> str:
        votes = self.trace.votes[:tree_count, self.prediction_format.class_index]
        operands = list(votes) if tree_count <= MAX_LISTED_VOTES else [votes.sum()]
        first_term, *other_terms, mean = round_operands(
            lambda *terms: sum(terms) / tree_count, operands, votes.mean(), self.prediction_format.decimals
        )
        if not other_terms:
            return f"mean vote  =  {first_term[0]} / {tree_count}  =  {mean[0]}"
        terms = [first_term[0], *(term.with_parentheses()[0] for term in other_terms)]
        return f"mean vote  =  ({' + '.join(terms)}) / {tree_count}  =  {mean[0]}"
