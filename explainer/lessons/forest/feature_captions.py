"""The text of the steps about feature sampling, and its effect on the diversity of the trees."""

from collections.abc import Sequence

import numpy as np

from explainer.animation.timeline import StepText
from explainer.formatting.formulas import format_proportion
from explainer.formatting.numbers import RoundedNumbers, format_fixed
from explainer.lessons.forest.compute import ForestComparison
from explainer.lessons.forest.feature_compute import FeatureSample
from explainer.text import format_count, join_sentences, quote_value

CORRELATION_DECIMALS = 2
MIN_LARGE_CORRELATION_DROP = 0.05


def round_mean_correlation(correlations: np.ndarray) -> float:
    return round(float(correlations.mean()), CORRELATION_DECIMALS)


class FeatureCaptions:
    def __init__(self, comparison: ForestComparison) -> None:
        self._bagging = comparison.bagging
        self._forest = comparison.forest
        self._max_features = comparison.max_features
        self._features = comparison.train.features

    def describe_bagging_roots(self) -> StepText:
        tree_count = self._bagging.tree_count
        root_counts = self._bagging.count_root_features()
        max_count = int(root_counts.max())
        if 2 * max_count > tree_count:
            reason = "Every split may use every feature, so the same one usually wins, whatever the bag."
        else:
            reason = "Every split may use every feature, yet here none wins in most bags."
        return StepText(
            f"{max_count} of {tree_count} bagged trees open on one feature",
            f"The commonest first question is about {self._quote_feature(int(root_counts.argmax()))}. "
            f"{reason} Averaging cannot cancel an error that all trees share.",
            format_proportion("share of trees", max_count, tree_count),
        )

    def describe_sample(self, tree_number: int, split_number: int, sample: FeatureSample) -> StepText:
        sampled_count = len(sample.sampled_features)
        sentences = [self._describe_sampling_rule(split_number)]
        if sampled_count < self._max_features:
            sentences.append("Those that cannot be cut here are skipped.")
        if split_number == 1:
            sentences.append("A bar is a feature's gain: the impurity that its best cut removes.")
        feature_name = self._quote_feature(sample.split_feature)
        if sample.omits_best_feature:
            sentences.append(f"Tree {tree_number} takes {feature_name}, the best on offer.")
        else:
            sentences.append(f"Tree {tree_number} takes {feature_name}, which no feature beats.")
        difference = sample.gain_format.format_difference(
            sample.gains.max(), sample.gains[sample.split_feature]
        )
        return StepText(
            f"Split {split_number} chooses among {sampled_count} of {len(self._features)} features",
            join_sentences(*sentences),
            f"gain given up  =  best of all − best on offer  =  {difference}",
        )

    def _describe_sampling_rule(self, split_number: int) -> str:
        if split_number > 1:
            return "Each split draws afresh, so a feature withheld from one can win the next."
        if self._max_features < len(self._features):
            features = format_count(self._max_features, "feature")
            return f"A random forest offers each split just {features}, drawn at random."
        return "With max_features this high, every split is offered them all."

    def describe_samples(self, samples: Sequence[FeatureSample]) -> StepText:
        omitted_count = sum(sample.omits_best_feature for sample in samples)
        if omitted_count:
            effect = (
                "A split that is denied its best feature must use another, and so the trees take different "
                "paths."
            )
        else:
            effect = "Each of these splits still had a best feature on offer, so the draw cost them nothing."
        return StepText(
            f"The best feature was withheld from {omitted_count} of {format_count(len(samples), 'split')}",
            f"Each column is one split, from the root down, with a ring on its best feature. {effect}",
            format_proportion("max_features / features", self._max_features, len(self._features)),
        )

    def describe_forest_roots(self) -> StepText:
        tree_count = self._forest.tree_count
        bagging_counts = self._bagging.count_root_features()
        forest_counts = self._forest.count_root_features()
        bagging_max = int(bagging_counts.max())
        forest_max = int(forest_counts.max())
        if forest_max < bagging_max:
            title = "The forest's first questions vary more"
        elif forest_max > bagging_max:
            title = "The forest's first questions vary less"
        else:
            title = "The forest's first questions vary no more"
        forest_features = format_count(int(np.count_nonzero(forest_counts)), "feature")
        return StepText(
            title,
            f"Its trees open on {forest_features}, and bagging's on {np.count_nonzero(bagging_counts)}. The "
            f"commonest choice starts {forest_max} of its {tree_count} trees, against {bagging_max} in "
            "bagging.",
            f"{format_proportion('bagging', bagging_max, tree_count)}      "
            f"{format_proportion('forest', forest_max, tree_count)}",
        )

    def describe_correlation(self) -> StepText:
        bagging_mean = round_mean_correlation(self._bagging.error_correlations)
        forest_mean = round_mean_correlation(self._forest.error_correlations)
        drop = round(bagging_mean - forest_mean, CORRELATION_DECIMALS)
        if drop >= MIN_LARGE_CORRELATION_DROP:
            title = "The forest's trees are less alike"
            effect = "The forest's is lower, so more of its errors cancel."
        elif drop > 0:
            title = "The forest's trees are a little less alike"
            effect = "Here the bags did most of the work of varying them."
        else:
            title = "The forest's trees are no less alike"
            effect = "Here drawing features did not lower it."
        subtrahend = RoundedNumbers.from_values(forest_mean, CORRELATION_DECIMALS).with_parentheses()[0]
        return StepText(
            title,
            "Correlation compares two trees' errors on the test rows: 1 if they go wrong together, "
            f"0 if their errors are unrelated. {effect}",
            f"mean correlation: bagging − forest  =  {format_fixed(bagging_mean, CORRELATION_DECIMALS)} − "
            f"{subtrahend}  =  {format_fixed(drop, CORRELATION_DECIMALS)}",
        )

    def _quote_feature(self, feature: int) -> str:
        return quote_value(self._features[feature].name)
