"""The text for an imported forest: its bags if they are known, and otherwise only its votes."""

from collections.abc import Sequence
from typing import override

import numpy as np

from explainer.adapters.model_with_data import ModelWithData, TrainingDataMatch
from explainer.animation.timeline import StepText
from explainer.formatting.formulas import FormulaPart, FormulaTemplate
from explainer.formatting.numbers import NumberFormat, RoundedNumbers
from explainer.formatting.split_conditions import format_node_condition
from explainer.formatting.targets import format_target_values
from explainer.lessons.bootstrap.captions import BootstrapCaptions
from explainer.lessons.bootstrap.compute import Bag
from explainer.lessons.bootstrap.score_captions import ScoreCountsFormat
from explainer.text import format_count, join_sentences


class ImportedBagCaptions(BootstrapCaptions):
    @override
    def describe_start(self) -> StepText:
        if self.with_replacement:
            sampling = (
                f"The bags are the model's own, drawn from these {self.row_count:,} rows with the row put "
                "back after every draw."
            )
        else:
            sampling = (
                f"The bags are the model's own, drawn from these {self.row_count:,} rows with no row drawn "
                "twice."
            )
        return StepText(
            f"Each tree learned from a bag of {format_count(self.draw_count, 'draw')}",
            f"{sampling} A row that a bag missed is “out of bag”, and can test that tree.",
            "with equal chances, the expected share of the rows in a bag  =  "
            f"{self.expected_fraction_formula}",
        )

    @override
    def describe_mean_fraction(self) -> str:
        return f"This covers all {format_count(len(self.bags), 'bag')}, shown or not."


class ForestVoteCaptions:
    """Each of `bags` is empty, so its out-of-bag scores and votes cover every row."""

    def __init__(self, fitted: ModelWithData, bags: Sequence[Bag]) -> None:
        self._fitted = fitted
        self._data = fitted.data
        self._score_format = ScoreCountsFormat(fitted.data, bags)

    def describe_vote(self, bag: Bag) -> StepText:
        score_format = self._score_format
        if bag.number == 1:
            caption = join_sentences(self._describe_missing_bags(), self._describe_tree(bag))
        else:
            caption = join_sentences(self._describe_tree(bag), self._describe_average(bag.number))
        return StepText(
            f"After {format_count(bag.number, 'tree')}, {score_format.mean_name} on these rows is "
            f"{score_format.format_mean(bag.vote.score)}",
            caption,
            score_format.format_mean_formula(bag.vote.score),
        )

    def _describe_missing_bags(self) -> str:
        if self._fitted.get_sample_counts(0) is not None:
            return (
                "Every tree learned from the whole table, so there are no bags, and only the votes are shown."
            )
        if self._fitted.training_data_match is TrainingDataMatch.DIFFERENT:
            return "The model's bags were drawn from other rows, and only the votes are shown."
        return "The model's bags are not known for these rows, and only the votes are shown."

    def _describe_tree(self, bag: Bag) -> str:
        score = f"{self._score_format.mean_name} {self._score_format.format_mean(bag.out_of_bag_score)}"
        if len(bag.tree) == 1:
            return f"Tree {bag.number} alone has {score}."
        condition = format_node_condition(self._data, bag.tree, 0, self._data.plotted_indices)
        return f"Tree {bag.number} asks first whether {condition}, and alone has {score}."

    def _describe_average(self, tree_count: int) -> str:
        if self._data.task.is_classification:
            return f"The forest averages the class shares of trees 1 to {tree_count}."
        return f"The forest averages the predictions of trees 1 to {tree_count}."

    def build_row_formula(self, bag: Bag) -> FormulaTemplate:
        return FormulaTemplate(
            *("row ", RoundedNumbers.from_values(self._data.plotted_indices + 1)),
            *(f":   tree {bag.number} says ", self._format_predictions(bag.predictions)),
            *(";   all so far say ", self._format_predictions(bag.vote.predictions)),
        )

    def _format_predictions(self, predictions: np.ndarray) -> FormulaPart:
        if self._data.task.is_classification:
            return format_target_values(self._data, predictions)
        return RoundedNumbers.from_values(predictions, NumberFormat.for_target(self._data).decimals)
