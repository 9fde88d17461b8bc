"""The text of the steps about scores. Scores are compared after rounding, as they are displayed."""

import math

import numpy as np

from explainer.analysis.predictions import get_scalar_predictions
from explainer.animation.timeline import StepText
from explainer.formatting.formulas import FormulaTemplate, format_proportion
from explainer.formatting.numbers import NumberFormat, format_fixed, format_percent, round_operands
from explainer.formatting.scores import ScoreFormat
from explainer.formatting.targets import get_prediction_label
from explainer.lessons.forest.compute import (
    PLATEAU_TOLERANCE_FACTOR,
    RELATIVE_ERROR_TOLERANCE,
    SCORE_TOLERANCE,
    ForestComparison,
    ForestEvaluation,
    LeafSizeResult,
    are_scores_close,
)
from explainer.text import format_count, join_sentences


class ScoreCaptions:
    def __init__(self, comparison: ForestComparison) -> None:
        self._single_tree = comparison.single_tree
        self._bagging = comparison.bagging
        self._forest = comparison.forest
        self._train = comparison.train
        self._test = comparison.test
        self._score_format = ScoreFormat(comparison.train)
        self._score_name = self._score_format.short_name

    def describe_single_tree(self) -> StepText:
        tree = self._single_tree
        return StepText(
            f"One tree alone: test {self._score_name} {self._score_format(tree.test_score)}",
            f"It grows {format_count(tree.leaf_count, 'leaf')} on {len(self._train):,} rows, taking the best "
            f"cut of any feature each time, and is tested on {len(self._test):,} others. "
            f"{self._score_format.definition}",
            self._score_format.format_generalization_gap(tree),
        )

    def describe_bagging(self, tree_count: int, previous_count: int | None) -> StepText:
        score = self._bagging.test_scores[tree_count]
        reference = self._single_tree.test_score
        improvement = self._score_format.compute_improvement(reference, score)
        if improvement > 0:
            title = f"Bagging {tree_count} trees beats one tree"
        elif improvement < 0:
            title = f"Bagging {tree_count} trees trails one tree"
        else:
            title = f"Bagging {tree_count} trees ties with one tree"
        if previous_count is None:
            caption = (
                "A bag is a sample of the training rows, drawn with replacement. Bagging grows one tree on "
                "each bag and averages their answers, so that errors which they do not share can cancel."
            )
        else:
            caption = self._describe_added_trees(self._bagging, tree_count, previous_count)
        return StepText(title, caption, self._format_difference("bagging", score, "one tree", reference))

    def describe_forest(self, tree_count: int, previous_count: int | None) -> StepText:
        score = self._forest.test_scores[tree_count]
        reference = self._bagging.test_scores[tree_count]
        improvement = self._score_format.compute_improvement(reference, score)
        if improvement > 0:
            title = f"A forest of {tree_count} trees beats bagging"
        elif improvement < 0:
            title = f"A forest of {tree_count} trees trails bagging"
        else:
            title = f"A forest of {tree_count} trees ties with bagging"
        if previous_count is None:
            caption = (
                "The forest uses the same bags as bagging, and averages its trees in the same way. "
                "Only the features offered to each split can differ."
            )
        else:
            caption = self._describe_added_trees(self._forest, tree_count, previous_count)
        return StepText(title, caption, self._format_difference("forest", score, "bagging", reference))

    def _describe_added_trees(self, model: ForestEvaluation, tree_count: int, previous_count: int) -> str:
        scores = model.test_scores
        change = self._score_format.format_change(scores[previous_count], scores[tree_count])
        return (
            f"From {previous_count} trees to {tree_count}, the test {self._score_name} {change}. "
            "Each tree adds one vote to every row's average, and its first question to the bars."
        )

    def describe_out_of_bag(self, tree_count: int, includes_definition: bool) -> StepText:
        result = self._forest.out_of_bag[tree_count]
        test_score = self._forest.test_scores[tree_count]
        definition = ""
        if includes_definition:
            definition = "A row is out of bag for the trees whose bags missed it, so they can test on it."
        if math.isnan(result.score):
            reason = f"With {tree_count} trees, too few rows have been left out to give a score."
            return StepText(
                "No out-of-bag score yet",
                join_sentences(definition, reason),
                format_proportion("rows covered", result.row_count, len(self._train)),
            )
        if are_scores_close(self._train, result.score, test_score):
            title = f"{tree_count} trees: out-of-bag is close to test"
        elif self._score_format.compute_improvement(test_score, result.score) > 0:
            title = f"{tree_count} trees: out-of-bag is better than test"
        else:
            title = f"{tree_count} trees: out-of-bag is worse than test"
        caption = join_sentences(
            definition,
            f"The out-of-bag score covers the {result.row_count:,} training rows left out so far.",
            f"Each is judged by only some trees, where a test row gets all {tree_count}.",
        )
        return StepText(
            title, caption, self._format_difference("out-of-bag", result.score, "test", test_score)
        )

    def describe_plateau(self, plateau: int) -> StepText:
        forest = self._forest
        name = f"{forest.tree_count} trees"
        if plateau == forest.tree_count:
            previous = forest.checkpoints[-2]
            return StepText(
                f"At {forest.tree_count} trees the score has not settled",
                f"The test {self._score_name} was still moving at the last checkpoint. "
                "Raise n_estimators to see where it levels off.",
                self._format_difference(
                    name, forest.final_score, str(previous), forest.test_scores[previous]
                ),
            )
        if self._train.task.is_classification:
            tolerance = format_fixed(PLATEAU_TOLERANCE_FACTOR * SCORE_TOLERANCE, 2)
        else:
            tolerance = format_percent(PLATEAU_TOLERANCE_FACTOR * RELATIVE_ERROR_TOLERANCE)
        plateau_name = format_count(plateau, "tree")
        return StepText(
            f"The score levels off by {plateau_name}",
            f"From there to {forest.tree_count} trees, the test {self._score_name} stays within {tolerance} "
            "of its final value at every checkpoint. More trees steady the average; they do not make any "
            "tree deeper.",
            self._format_difference(name, forest.final_score, plateau_name, forest.test_scores[plateau]),
        )

    def describe_leaf_size(self, result: LeafSizeResult, previous: LeafSizeResult | None) -> StepText:
        leaf_size = result.min_samples_leaf
        score = result.test_score
        tree_size = f"The average tree has {format_count(result.mean_leaf_count, 'leaf')}."
        if previous is None:
            return StepText(
                f"Leaves of {leaf_size}: test {self._score_name} {self._score_format(score)}",
                "min_samples_leaf is the fewest rows that a leaf may hold. We grow a forest of "
                f"{result.tree_count} trees for each size of leaf. {tree_size}",
                self._format_difference("forest", score, "one tree", self._single_tree.test_score),
            )
        improvement = self._score_format.compute_improvement(previous.test_score, score)
        if improvement > 0:
            reason = "Each leaf averages more rows, and here that removes more noise than detail."
        elif improvement < 0:
            reason = "Each leaf averages more rows, and here that loses more detail than noise."
        else:
            reason = "The larger leaves make no visible difference to the test score."
        change = self._score_format.format_change(previous.test_score, score)
        return StepText(
            f"Leaves of {leaf_size}: test {self._score_name} {change}",
            join_sentences(tree_size, reason),
            self._format_difference(
                f"leaves of {leaf_size}", score, f"leaves of {previous.min_samples_leaf}", previous.test_score
            ),
        )

    def describe_result(self, best: LeafSizeResult) -> StepText:
        score_format = self._score_format
        tree_score = self._single_tree.test_score
        bagging_score = self._bagging.final_score
        forest_score = self._forest.final_score
        averaging_gain = score_format.compute_improvement(tree_score, bagging_score)
        sampling_gain = score_format.compute_improvement(bagging_score, forest_score)
        total_gain = score_format.compute_improvement(tree_score, forest_score)
        if max(averaging_gain, total_gain) <= 0:
            title = "Here many trees do no better than one"
        elif sampling_gain <= 0:
            title = "Averaging helps; drawing features does not"
        elif averaging_gain > sampling_gain:
            title = "Averaging helps most; drawing features adds to it"
        else:
            title = "Here drawing features helps most"
        return StepText(
            title,
            f"Test {self._score_name}: one tree {score_format(tree_score)}, bagging "
            f"{score_format(bagging_score)}, the forest {score_format(forest_score)}. With {best.tree_count} "
            f"trees, leaves of {best.min_samples_leaf} test best, at {score_format(best.test_score)}; a "
            "score picked on the test rows is a little optimistic.",
            self._format_difference("forest", forest_score, "one tree", tree_score),
        )

    def build_row_formula(self, test_predictions: np.ndarray, tree_count: int) -> FormulaTemplate:
        test = self._test
        means = get_scalar_predictions(test, test_predictions)[test.plotted_indices]
        decimals = NumberFormat.for_predictions(self._train).decimals
        total, mean = round_operands(lambda total: total / tree_count, [means * tree_count], means, decimals)
        return FormulaTemplate(
            f"{get_prediction_label(test)}  =  sum of votes / trees  =  ", total, f"/{tree_count}  =  ", mean
        )

    def _format_difference(self, name: str, score: float, reference_name: str, reference: float) -> str:
        difference = self._score_format.format_difference(score, reference)
        return f"{self._score_name}: {name} − {reference_name}  =  {difference}"
