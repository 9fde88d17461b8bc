"""Captions that compare boosting with a random forest as trees are added."""

import numpy as np

from explainer.animation.timeline import StepText
from explainer.datasets.train_test_split import Holdout
from explainer.formatting.scores import ScoreFormat
from explainer.lessons.learning_rate.captions import OVERFITTING_LOSS_RATIO, format_rate_label
from explainer.lessons.learning_rate.compute import FOREST_MIN_SAMPLES_LEAF, ForestComparison
from explainer.text import format_count

# An AUC or accuracy that changes by at most this much is treated as constant.
SCORE_TOLERANCE = 0.005
# Accuracy changes in whole test rows, and a change of one row is noise.
ACCURACY_TOLERANCE_ROWS = 1.5

FOREST_LABEL = "forest"


class ForestCaptions:
    def __init__(self, holdout: Holdout, comparison: ForestComparison) -> None:
        self.holdout = holdout
        self.comparison = comparison
        self.score_format = ScoreFormat(holdout.train)
        self.train_heading = f"Training {self.score_format.short_name}"
        self.test_heading = f"Test {self.score_format.short_name}"
        self.model_labels = [f"boosting, {format_rate_label(comparison.learning_rate)}", FOREST_LABEL]

    def format_round_heading(self, round_number: int) -> str:
        return f"Test {self.score_format.short_name} at round {round_number}"

    def describe_round(self, round_number: int, previous_round: int | None) -> StepText:
        score_format = self.score_format
        boosting_score, forest_score = self.comparison.get_test_scores(round_number)
        forest_advantage = score_format.compute_improvement(boosting_score, forest_score)
        rounds = format_count(round_number, "round")
        if forest_advantage > 0:
            title = f"After {rounds}, the forest leads"
        elif forest_advantage < 0:
            title = f"After {rounds}, boosting leads"
        else:
            title = f"After {rounds}, the two are level"
        if previous_round is None:
            caption = (
                "Now a forest joins in. Each round adds a tree to its average, grown on a resample "
                f"of the rows with leaves of at least {FOREST_MIN_SAMPLES_LEAF}. {score_format.definition}"
            )
        else:
            previous_boosting_score, previous_forest_score = self.comparison.get_test_scores(previous_round)
            caption = (
                f"With more trees, boosting's test {score_format.short_name} "
                f"{score_format.format_change(previous_boosting_score, boosting_score)}, and the forest's "
                f"{score_format.format_change(previous_forest_score, forest_score)}."
            )
        difference = score_format.format_difference(forest_score, boosting_score)
        return StepText(title, caption, f"test {score_format.short_name}, forest − boosting  =  {difference}")

    def describe_result(self) -> StepText:
        score_format = self.score_format
        rounds = self.comparison.rounds
        boosting_scores = self.comparison.boosting.test
        forest_scores = self.comparison.forest.test
        best_index = int(np.argmax(score_format.sign * boosting_scores))
        halfway_index = max(0, int(np.searchsorted(rounds, rounds[-1] / 2, "right")) - 1)
        difference = score_format.format_difference(boosting_scores[-1], boosting_scores[best_index])
        return StepText(
            f"{self._describe_forest_trend(halfway_index)}; {self._describe_boosting_trend(best_index)}",
            f"From round {rounds[halfway_index]} the forest's test {score_format.short_name} goes from "
            f"{score_format(forest_scores[halfway_index])} to {score_format(forest_scores[-1])}. "
            f"Boosting's best of those scored is {score_format(boosting_scores[best_index])}, at round "
            f"{rounds[best_index]}; it ends at {score_format(boosting_scores[-1])}. "
            "New trees steady a forest; in boosting they chase the errors left.",
            f"boosting's test {score_format.short_name}, last − best  =  {difference}",
        )

    def _describe_forest_trend(self, halfway_index: int) -> str:
        scores = self.comparison.forest.test
        change = self.score_format.compute_improvement(scores[halfway_index], scores[-1])
        if len(scores) > 1 and abs(change) <= self._compute_tolerance(scores[halfway_index]):
            return "The forest levels off"
        return "The forest has not settled"

    def _describe_boosting_trend(self, best_index: int) -> str:
        scores = self.comparison.boosting
        decline = self.score_format.compute_improvement(scores.test[-1], scores.test[best_index])
        if decline <= self._compute_tolerance(scores.test[best_index]):
            return "boosting holds up"
        if self.score_format.compute_improvement(scores.train[best_index], scores.train[-1]) >= 0:
            return "boosting overfits"
        return "boosting gets worse"

    def _compute_tolerance(self, score: float) -> float:
        task = self.holdout.train.task
        if task.is_regression:
            return (OVERFITTING_LOSS_RATIO - 1) * score
        if task.is_multiclass:
            return max(SCORE_TOLERANCE, ACCURACY_TOLERANCE_ROWS / len(self.holdout.test))
        return SCORE_TOLERANCE
