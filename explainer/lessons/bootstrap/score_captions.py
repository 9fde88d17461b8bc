"""Formats `ScoreCounts` as values and as arithmetic."""

from collections.abc import Iterable

import numpy as np

from explainer.datasets import Dataset
from explainer.formatting.formulas import format_proportion
from explainer.formatting.numbers import NumberFormat, format_compact, format_percent
from explainer.lessons.bootstrap.compute import Bag, ScoreCounts

AUC_FORMAT = NumberFormat(3)


class ScoreCountsFormat:
    def __init__(self, data: Dataset, bags: Iterable[Bag]) -> None:
        self._task = data.task
        self.mean_name = "accuracy" if data.task.is_classification else "error"
        errors = [bag.out_of_bag_score.mean for bag in bags]
        self._error_format = NumberFormat.for_magnitude(np.nanmean([data.y.var() / 100, *errors]))

    def format_mean(self, score: ScoreCounts) -> str:
        if self._task.is_classification:
            return format_percent(score.mean)
        return self._get_error_format(score)(score.mean)

    def is_mean_better(self, score: ScoreCounts, reference: ScoreCounts) -> bool:
        """Return whether `score.mean` is better than `reference.mean`, and differs from it as displayed."""
        is_better = self._task.score_sign * (score.mean - reference.mean) > 0
        return is_better and self.format_mean(score) != self.format_mean(reference)

    def format_mean_formula(self, score: ScoreCounts) -> str:
        if self._task.is_classification:
            return format_proportion("accuracy", int(score.total), score.row_count)
        total, mean = self._get_error_format(score).format_operands(
            lambda total: total / score.row_count, [score.total], score.mean
        )
        return f"mean squared error  =  {total} / {score.row_count}  =  {mean}"

    def _get_error_format(self, score: ScoreCounts) -> NumberFormat:
        """A zero error is displayed without decimals or a power of ten."""
        return self._error_format if score.total else NumberFormat(0)


def format_auc_formula(score: ScoreCounts) -> str:
    return (
        f"{format_proportion('right', int(score.total), score.row_count)}        pairs in order (AUC)  =  "
        f"{format_compact(score.concordant_pair_count)} / {score.pair_count}  =  {AUC_FORMAT(score.auc)}"
    )
