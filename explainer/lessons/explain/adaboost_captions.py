"""The text for an imported AdaBoost model, with or without reconstructed sample weights."""

from typing import override

import numpy as np

from explainer.animation.timeline import StepText
from explainer.formatting.formulas import format_proportion
from explainer.formatting.numbers import choose_decimals, format_fixed
from explainer.lessons.adaboost.captions import AdaBoostCaptions
from explainer.lessons.adaboost.compute import AdaBoostRound
from explainer.text import format_count


class ReconstructedWeightCaptions(AdaBoostCaptions):
    @override
    def describe_start(self) -> StepText:
        caption = (
            f"AdaBoost fits {self.estimator_noun}s in turn and lets them vote. Heavier rows cost more to get "
            "wrong, and are drawn larger. The weights are reconstructed, and give exactly the says that "
            "the model recorded."
        )
        if np.ptp(self.rounds[0].sample_weight) == 0:
            return super().describe_start()._replace(caption=caption)
        return StepText(
            "Each row starts with its sample_weight", caption, f"total weight, rescaled  =  {len(self.data)}"
        )


class UnknownWeightCaptions(AdaBoostCaptions):
    """Describes only the votes and the estimator weights."""

    rows_heading = "The rows"
    error_curve_heading = "Rows that the vote gets wrong, by round"

    @override
    def format_tree_heading(self, round_: AdaBoostRound) -> str:
        return self.format_estimator_name(round_)

    @override
    def describe_start(self) -> StepText:
        total_weight = sum(round_.estimator_weight for round_ in self.rounds)
        return StepText(
            f"A vote among {format_count(len(self.rounds), self.estimator_noun)}, each with its own say",
            "A say is a number of votes, earned in training. The weights that the rows had then cannot be "
            "reconstructed without the training rows and any sample_weight, so only the votes and the "
            "says are shown.",
            f"all the says  =  {format_fixed(total_weight, 2)}",
        )

    @override
    def describe_fit(self, round_: AdaBoostRound) -> StepText:
        error_count = round_.tree_error_count
        row_count = len(self.data)
        if len(round_.tree) == 1:
            split = "It gives every row one class."
        else:
            split = f"It asks first “{self.format_root_condition(round_)}?”"
        return StepText(
            f"{self.format_estimator_name(round_)} gets {error_count:,} of these {row_count:,} rows wrong",
            f"{split} Each leaf votes for one class. Wrong rows are ringed.",
            format_proportion("wrong", error_count, row_count),
        )

    @override
    def describe_vote(self, round_: AdaBoostRound) -> StepText:
        estimator_weight = format_fixed(round_.estimator_weight, choose_decimals(round_.estimator_weight))
        return StepText(
            f"{self.format_estimator_name(round_)} has a say of {estimator_weight}",
            f"Each row goes to the class with the most votes. {self.describe_ensemble_errors(round_)}",
            format_proportion("wrong by the vote", round_.ensemble_error_count, len(self.data)),
        )
