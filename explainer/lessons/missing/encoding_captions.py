"""The prose about the test scores of different encodings."""

from collections.abc import Sequence

import numpy as np

from explainer.analysis.evaluation import TreeEvaluation
from explainer.animation.timeline import StepText
from explainer.datasets import Dataset
from explainer.formatting.formulas import FormulaPart, FormulaTemplate
from explainer.formatting.numbers import NumberFormat, RoundedNumbers
from explainer.formatting.split_conditions import format_node_condition
from explainer.formatting.targets import get_prediction_label
from explainer.lessons.missing.captions import IMPUTED_LABEL, KEPT_LABEL
from explainer.lessons.missing.category_captions import NATIVE_LABEL, ONE_HOT_LABEL
from explainer.lessons.missing.encoding_compute import Encoding, EncodingComparison, EncodingRun
from explainer.text import capitalize_first, format_count, join_sentences, join_with_conjunction

TEST_ROWS_HEADING = "Test rows"
HIGHLIGHTED_TEST_ROWS_HEADING = "Test rows, bright where there is a gap"
DEPTH_AXIS_TITLE = "depth limit"
_ENCODING_LABELS = frozendict(
    {
        Encoding.MISSING_KEPT: KEPT_LABEL,
        Encoding.IMPUTED: IMPUTED_LABEL,
        Encoding.IMPUTED_WITH_INDICATORS: "flagged",
        Encoding.NATIVE_CATEGORIES: NATIVE_LABEL,
        Encoding.ONE_HOT: ONE_HOT_LABEL,
    }
)
_DISADVANTAGES = frozendict(
    {
        Encoding.IMPUTED: "A filled tree must spend splits to find the rows that a gap would have marked.",
        Encoding.ONE_HOT: (
            "One-hot spends a level on each category, which leaves fewer for the other columns."
        ),
    }
)


def get_label(run: EncodingRun) -> str:
    return _ENCODING_LABELS[run.encoding]


class EncodingCaptions:
    def __init__(self, comparison: EncodingComparison) -> None:
        self.comparison = comparison
        self.score_format = comparison.score_format
        self.original_label = get_label(comparison.original)
        self.alternative_label = get_label(comparison.alternative)

    def describe_depth(self, depth_index: int) -> StepText:
        comparison = self.comparison
        depth = depth_index + 1
        lead = comparison.leads[depth_index]
        if lead == 0:
            title = f"At depth {depth}, the two are level"
        else:
            leader = self.original_label if lead > 0 else self.alternative_label
            title = f"At depth {depth}, “{leader}” leads by {self.score_format(abs(lead))}"
        if depth_index == 0:
            holdout = comparison.holdout
            caption = (
                f"Trees on all columns learn from {len(holdout.train):,} rows "
                f"and face {len(holdout.test):,} new ones. {self.score_format.definition}"
            )
        else:
            caption = self._describe_score_changes(depth_index)
        formula = self._format_difference(comparison.original, comparison.alternative, depth_index)
        return StepText(title, caption, formula)

    def describe_conclusion(self) -> StepText:
        comparison = self.comparison
        win_count = comparison.win_count
        depths = format_count(comparison.depth_count, "depth")
        widest_lead = f"The lead is widest at depth {comparison.widest_lead_index + 1}."
        test_rows = format_count(len(comparison.holdout.test), "test row")
        caveat = f"On {test_rows}, a small difference can be luck."
        if win_count > comparison.loss_count:
            title = f"“{capitalize_first(self.original_label)}” wins at {win_count} of {depths}"
            if comparison.has_clear_lead:
                finding = _DISADVANTAGES[comparison.alternative.encoding]
            else:
                finding = "Even there it is slight."
            caption = join_sentences(widest_lead, finding, caveat)
        elif win_count < comparison.loss_count:
            title = f"Here, “{self.alternative_label}” wins at {comparison.loss_count} of {depths}"
            if win_count:
                finding = f"But “{self.original_label}” leads at {format_count(win_count, 'depth')}."
            else:
                finding = "On this table, rewriting the columns does no harm."
            caption = join_sentences(widest_lead, finding, caveat)
        else:
            title = "Here, neither way wins"
            if win_count:
                caption = f"Each leads at {format_count(win_count, 'depth')}. {caveat}"
            else:
                caption = "The scores are the same at every depth, so on this table the choice costs nothing."
        formula = self._format_difference(
            comparison.original, comparison.alternative, comparison.widest_lead_index
        )
        return StepText(title, caption, formula)

    def describe_indicators(self, depth_index: int) -> StepText:
        comparison = self.comparison
        original, imputed, with_indicators = comparison.runs
        if comparison.compute_lead(with_indicators, imputed, depth_index) <= 0:
            title = "Here, a flag does not help"
        elif comparison.leads[depth_index] <= 0:
            title = "Here, a flag helps"
        elif comparison.compute_lead(with_indicators, original, depth_index) >= 0:
            title = "A flag wins back all of the loss"
        else:
            title = "A flag wins back part of the loss"
        scores = [
            f"{self.score_format(run.test_scores[depth_index])} for “{get_label(run)}”"
            for run in reversed(comparison.runs)
        ]
        return StepText(
            title,
            "If you must fill, add a flag: a yes-or-no column that says where the gap was. "
            f"At depth {depth_index + 1}, the test {self.score_format.short_name} is "
            f"{join_with_conjunction(scores)}.",
            self._format_difference(with_indicators, imputed, depth_index),
        )

    def build_row_formula(self, runs: Sequence[EncodingRun], depth_index: int) -> FormulaTemplate:
        test = self.comparison.holdout.test
        decimals = NumberFormat.for_predictions(test).decimals
        parts: list[FormulaPart] = [get_prediction_label(test)]
        for run in runs:
            predictions = RoundedNumbers.from_values(run.predict_plotted_test_rows(depth_index), decimals)
            parts += [f"      {get_label(run)}: ", predictions]
        return FormulaTemplate(*parts)

    def format_score_heading(self) -> str:
        return f"Test {self.score_format.short_name}"

    def format_score_label(self, evaluation: TreeEvaluation) -> str:
        return f"test {self.score_format.short_name} {self.score_format(evaluation.test_score)}"

    def _describe_score_changes(self, depth_index: int) -> str:
        comparison = self.comparison
        original_change, alternative_change = (
            self.score_format.format_change(run.test_scores[depth_index - 1], run.test_scores[depth_index])
            for run in (comparison.original, comparison.alternative)
        )
        changes = (
            f"With a limit of {depth_index + 1} questions on each path, "
            f"the test {self.score_format.short_name} {original_change} for “{self.original_label}”, "
            f"and {alternative_change} for “{self.alternative_label}”."
        )
        previous_lead, lead = comparison.leads[depth_index - 1 : depth_index + 1]
        sign = self.score_format.number_format.compare_values(abs(lead), abs(previous_lead))
        has_same_leader = lead * previous_lead > 0
        if not has_same_leader or sign == 0:
            return changes
        return join_sentences(changes, "The lead grows." if sign > 0 else "The lead shrinks.")

    def _format_difference(self, first: EncodingRun, second: EncodingRun, depth_index: int) -> str:
        """Subtract the lower test score from the higher."""
        first_score = first.test_scores[depth_index]
        second_score = second.test_scores[depth_index]
        if self.score_format.number_format.compare_values(first_score, second_score) < 0:
            return self._format_difference(second, first, depth_index)
        difference = self.score_format.format_difference(first_score, second_score)
        return f"{self.score_format.short_name}:  {get_label(first)} − {get_label(second)}  =  {difference}"


def format_prediction_axis_title(data: Dataset) -> str:
    name = get_prediction_label(data) if data.task.is_classification else data.target_name
    return f"predicted {name}"


def format_tree_heading(run: EncodingRun, depth_index: int) -> str:
    leaves = format_count(run.evaluations[depth_index].leaf_count, "leaf")
    return f"{capitalize_first(get_label(run))}: {leaves}"


def format_root_condition(evaluation: TreeEvaluation) -> str:
    train = evaluation.holdout.train
    return f"first question: {format_node_condition(train, evaluation.tree, 0, np.ones(len(train), bool))}"
