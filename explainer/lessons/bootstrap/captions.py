"""The titles, captions and formulas of the bootstrap lesson."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from explainer.animation.timeline import StepText
from explainer.datasets import Dataset
from explainer.formatting.formulas import FormulaTemplate
from explainer.formatting.numbers import RoundedNumbers, format_percent, format_superscript
from explainer.formatting.split_conditions import format_node_condition
from explainer.formatting.targets import format_target_values
from explainer.lessons.bootstrap.compute import Bag, compute_expected_fraction, sum_out_of_bag_scores
from explainer.lessons.bootstrap.score_captions import AUC_FORMAT, ScoreCountsFormat, format_auc_formula
from explainer.text import format_count, join_sentences


class BagRowFormulas(NamedTuple):
    sample_count: FormulaTemplate
    prediction: FormulaTemplate
    vote: FormulaTemplate


class BootstrapCaptions:
    """`explain` passes a subclass to the step builder, and overrides only public methods."""

    def __init__(self, data: Dataset, bags: Sequence[Bag], with_replacement: bool = True) -> None:
        self.data = data
        self.bags = bags
        self.with_replacement = with_replacement
        self.row_count = len(data)
        self.draw_count = bags[0].draw_count
        self.expected_fraction = compute_expected_fraction(self.row_count, self.draw_count, with_replacement)
        self._score_format = ScoreCountsFormat(data, bags)

    @property
    def expected_fraction_formula(self) -> str:
        percent = format_percent(self.expected_fraction)
        if self.with_replacement:
            return f"1 − (1 − 1/{self.row_count}){format_superscript(self.draw_count)}  =  {percent}"
        return f"{self.draw_count}/{self.row_count}  =  {percent}"

    def describe_start(self) -> StepText:
        row_count = self.row_count
        probability = format_percent((1 - 1 / row_count) ** row_count)
        return StepText(
            f"One table of {row_count:,} rows, many different trees",
            "Each tree gets a bag of its own: "
            f"{row_count:,} draws from the table, with the row put back after every draw. "
            "So a bag repeats some rows and misses others. This is called a bootstrap sample.",
            "chance that a row is never drawn  =  "
            f"(1 − 1/{row_count}){format_superscript(row_count)}  =  {probability}",
        )

    def describe_sampling(self, bag: Bag) -> StepText:
        distinct_count = bag.distinct_row_count
        if out_of_bag_count := self.row_count - distinct_count:
            caption = (
                f"{format_count(bag.repeated_row_count, 'row')} came up more than once, and "
                f"{out_of_bag_count:,} never did. "
                f"Rows that were missed are “out of bag”, and will test tree {bag.number}."
            )
        else:
            caption = "By chance, every row was drawn exactly once."
        return StepText(
            f"Bag {bag.number} holds {distinct_count:,} of the {self.row_count:,} rows",
            caption,
            f"expected share in a bag  =  {self.expected_fraction_formula}        this bag  "
            f"{distinct_count}/{self.row_count}  =  {format_percent(distinct_count / self.row_count)}",
        )

    def describe_fit(self, bag: Bag) -> StepText:
        if bag.number > 1 and len(bag.tree) > 1:
            condition = format_node_condition(self.data, bag.tree, 0, self.data.plotted_indices)
            introduction = f"It asks first whether {condition}."
        else:
            introduction = (
                "A row counts once for each draw, so repeats are larger. The tree never sees the hollow rows."
            )
        return StepText(
            f"Tree {bag.number} grows {format_count(len(bag.tree.leaves), 'leaf')} on this bag",
            join_sentences(introduction, self._describe_changed_predictions(bag)),
            f"on the distinct rows in its bag:  {self._score_format.format_mean_formula(bag.in_bag_score)}",
        )

    def _describe_changed_predictions(self, bag: Bag) -> str:
        if bag.number == 1:
            return ""
        previous = self.bags[bag.number - 2]
        changed_count = np.count_nonzero(bag.predictions != previous.predictions)
        if not changed_count:
            return ""
        plotted_count = len(bag.predictions)
        fraction = f"{changed_count:,} of {plotted_count:,}"
        if plotted_count < self.row_count:
            return f"It differs from tree {previous.number} on {fraction} rows drawn."
        return f"It differs from tree {previous.number} on {fraction} rows."

    def describe_test(self, bag: Bag) -> StepText:
        score = bag.out_of_bag_score
        if not score.row_count:
            return StepText(
                f"No row is left to test tree {bag.number}",
                "Its bag happens to hold every row.",
                "rows out of bag  =  0",
            )
        score_format = self._score_format
        unseen_rows = format_count(score.row_count, "unseen row")
        if self.data.task.is_classification:
            title = f"Tree {bag.number} gets {score.total:,.0f} of {unseen_rows} right"
        else:
            title = f"Tree {bag.number}'s error on {unseen_rows} is {score_format.format_mean(score)}"
        in_bag_mean = score_format.format_mean(bag.in_bag_score)
        if score_format.is_mean_better(bag.in_bag_score, score):
            comparison = f"In its bag its {score_format.mean_name} is {in_bag_mean}, which flatters it."
        else:
            comparison = (
                f"In its bag its {score_format.mean_name} is {in_bag_mean}, which is no better this time."
            )
        return StepText(
            title,
            f"The rows out of its bag are a fair test, at no cost in data. {comparison}",
            f"on the rows out of its bag:  {score_format.format_mean_formula(score)}",
        )

    def describe_vote(self, bag: Bag) -> StepText:
        score = bag.vote.score
        if not score.row_count:
            return StepText(
                "No row has a vote yet",
                "Every row has been in every bag so far.",
                "rows left out so far  =  0",
            )
        has_impure_leaves = any(earlier.probabilities.min() < 1 for earlier in self.bags[: bag.number])
        caption = join_sentences(
            self._describe_aggregation(bag, has_impure_leaves), *self._list_vote_notes(bag, has_impure_leaves)
        )
        trees = format_count(bag.number, "tree")
        if score.pair_count:
            title = f"Out-of-bag AUC is {AUC_FORMAT(score.auc)} after {trees}"
            return StepText(title, caption, format_auc_formula(score))
        score_format = self._score_format
        title = f"Out-of-bag {score_format.mean_name} is {score_format.format_mean(score)} after {trees}"
        return StepText(title, caption, f"out-of-bag {score_format.format_mean_formula(score)}")

    def _describe_aggregation(self, bag: Bag, has_impure_leaves: bool) -> str:
        if self.data.task.is_regression:
            aggregate_name = "mean"
        elif has_impure_leaves:
            aggregate_name = "mean class shares"
        else:
            aggregate_name = "vote"
        if bag.vote.score.row_count < self.row_count:
            rows = format_count(bag.vote.score.row_count, "row")
            return f"Each row gets the {aggregate_name} of only the trees that never saw it: {rows} so far."
        return (
            f"Each row gets the {aggregate_name} of only the trees that never saw it, "
            "and every row now has one."
        )

    def _list_vote_notes(self, bag: Bag, has_impure_leaves: bool) -> list[str]:
        vote = bag.vote
        had_auc = any(earlier.vote.score.pair_count for earlier in self.bags[: bag.number - 1])
        if vote.score.pair_count and not had_auc:
            return [
                "Pair each row with every row of the other class: AUC is the share of pairs that the "
                "votes put in the right order.",
                "A tie counts half.",
            ]
        notes = []
        if self.data.task.is_binary and not vote.score.pair_count:
            notes.append("AUC must wait for a row of each class.")
        if has_impure_leaves:
            notes.append("Faint marks come from mixed leaves.")
        if vote.tie_count and self.data.task.is_multiclass:
            notes.append(f"Tied votes ({vote.tie_count:,} here) go to the first tied class.")
        elif vote.tie_count:
            notes.append(f"Tied votes ({vote.tie_count:,} here) go to the first class.")
        return notes

    def describe_result(self) -> StepText:
        distinct_total = sum(bag.distinct_row_count for bag in self.bags)
        row_total = self.row_count * len(self.bags)
        percent = format_percent(distinct_total / row_total)
        return StepText(
            f"On average a bag held {percent} of the rows",
            join_sentences(self.describe_mean_fraction(), self._describe_ensemble_effect()),
            f"expected  {self.expected_fraction_formula}        "
            f"observed  {distinct_total}/{row_total}  =  {percent}",
        )

    def describe_mean_fraction(self) -> str:
        return "The larger the table, the closer the expected share comes to 1 − 1/e, or 63.2%."

    def _describe_ensemble_effect(self) -> str:
        ensemble = self.bags[-1].vote.score
        if len(self.bags) == 1 or not ensemble.row_count:
            return ""
        single = sum_out_of_bag_scores(self.bags)
        if single.pair_count:
            name = "AUC"
            single_text = AUC_FORMAT(single.auc)
            ensemble_text = AUC_FORMAT(ensemble.auc)
            is_improved = AUC_FORMAT.compare_values(float(ensemble.auc), float(single.auc)) > 0
        else:
            name = self._score_format.mean_name
            single_text = self._score_format.format_mean(single)
            ensemble_text = self._score_format.format_mean(ensemble)
            is_improved = self._score_format.is_mean_better(ensemble, single)
        if is_improved:
            return (
                f"Out of bag, single trees have {name} {single_text} and together {ensemble_text}, "
                "so combining them helps."
            )
        return (
            f"Out of bag, single trees have {name} {single_text} and together {ensemble_text}, "
            "so combining them does not help here."
        )

    def build_row_formulas(self, bag: Bag) -> BagRowFormulas:
        data = self.data
        row_numbers = RoundedNumbers.from_values(data.plotted_indices + 1)
        targets = format_target_values(data, data.y[data.plotted_indices])
        row_parts = ("row ", row_numbers, " (", targets, "):   ")
        sample_counts = [format_count(count, "time") for count in bag.sample_counts.tolist()]
        sample_count_parts = (*row_parts, "drawn ", sample_counts)
        predictions = format_target_values(data, bag.predictions)
        votes = map(
            self._format_row_vote,
            bag.vote.tree_counts.tolist(),
            format_target_values(data, bag.vote.predictions),
            bag.vote.probabilities.tolist(),
            strict=True,
        )
        return BagRowFormulas(
            sample_count=FormulaTemplate(*sample_count_parts),
            prediction=FormulaTemplate(*sample_count_parts, f";   tree {bag.number} says ", predictions),
            vote=FormulaTemplate(*row_parts, list(votes)),
        )

    def _format_row_vote(self, tree_count: int, prediction: str, probability: float) -> str:
        if not tree_count:
            return "in every bag so far"
        trees = format_count(tree_count, "tree")
        if self.data.task.is_regression:
            return f"left out by {trees}; verdict {prediction}"
        return f"left out by {trees}; verdict {prediction}, with {100 * probability:.0f}%"
