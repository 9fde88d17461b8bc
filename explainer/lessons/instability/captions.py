"""The prose of the instability lesson. On screen, `ResampledTrees.mean_distance` is the “mean gap”."""

from explainer.animation.timeline import StepText
from explainer.formatting.formulas import FormulaTemplate
from explainer.formatting.numbers import (
    NumberFormat,
    RoundedNumbers,
    choose_decimals,
    format_fixed,
    format_percent,
    round_operands,
)
from explainer.formatting.scores import ScoreFormat
from explainer.lessons.instability.compute import TREE_COUNT, TREE_PAIRS, ResampledTrees, ResamplingExperiment
from explainer.lessons.instability.plot_captions import format_limit, format_prediction_label
from explainer.text import format_count, join_sentences

# Above this ratio of the label mismatch rate to the mean distance, mismatches are attributed to near ties.
NEAR_TIE_RATIO = 3
_PERCENTAGE_FORMAT = NumberFormat(1)


class InstabilityCaptions:
    def __init__(self, experiment: ResamplingExperiment) -> None:
        self.experiment = experiment
        self.task = experiment.train.task
        self.row_noun = experiment.train.row_noun
        self.test_size = format_count(len(experiment.test), f"test {self.row_noun}")
        decimals = 3 if self.task.is_classification else choose_decimals(float(experiment.train.y.std()) / 2)
        self.format_distance = NumberFormat(decimals)

    def describe_start(self) -> StepText:
        train_count = len(self.experiment.train)
        test_count = len(self.experiment.test)
        return StepText(
            "Six trees will face the same test rows",
            "A model is unstable if a small change in its training rows changes its answers. To find out, "
            f"we grow {TREE_COUNT} trees and ask each about the same {self.test_size}, which none has seen.",
            f"training rows + test rows  =  {train_count} + {test_count}  =  {train_count + test_count}",
        )

    def describe_samples(self) -> StepText:
        sample_size = self.experiment.sample_size
        train_count = len(self.experiment.train)
        shared_count = self.experiment.shared_row_count
        if sample_size == train_count:
            caption = (
                "Every sample is the whole training set, and the settings are the same, "
                "so the trees must agree."
            )
        else:
            caption = (
                f"Each sample is {format_count(sample_size, self.row_noun)}, drawn at random with no "
                "repeats. The settings are the same for all, so any difference between the trees comes from "
                "the rows."
            )
        return StepText(
            f"Each tree gets {format_percent(sample_size / train_count, 0)} of the training rows",
            caption,
            f"share of sample 1 that is also in sample 2  =  {shared_count} / {sample_size}  "
            f"=  {format_percent(shared_count / sample_size)}",
        )

    def describe_fit(self, fit: ResampledTrees) -> StepText:
        leaf_counts = fit.leaf_counts
        if min(leaf_counts) == max(leaf_counts):
            title = f"{format_limit(fit)}: each tree has {format_count(leaf_counts[0], 'leaf')}"
        else:
            title = f"{format_limit(fit)}: each tree has {min(leaf_counts):,} to {max(leaf_counts):,} leaves"
        sample_size = self.experiment.sample_size
        mean_leaf_size = format_fixed(TREE_COUNT * sample_size / sum(leaf_counts), 1)
        formula = f"rows per leaf  =  {TREE_COUNT} × {sample_size} / {sum(leaf_counts)}  =  {mean_leaf_size}"
        return StepText(title, self._explain_limit(fit), formula)

    def describe_label_mismatches(self, fit: ResampledTrees) -> StepText:
        rate = format_percent(fit.label_mismatch_rate)
        count = fit.label_mismatch_count
        if count:
            title = f"{format_limit(fit)}: {rate} of labels differ"
        else:
            title = f"{format_limit(fit)}: every label agrees"
        previous = self.experiment.get_previous_fit(fit)
        if previous is None:
            caption = _define_label_mismatch(fit)
        else:
            sign = _PERCENTAGE_FORMAT.compare_values(
                100 * fit.label_mismatch_rate, 100 * previous.label_mismatch_rate
            )
            change = _describe_change(sign, format_percent(previous.label_mismatch_rate), previous)
            caption = join_sentences(change, self._explain_label_mismatches(fit))
        return StepText(
            title,
            caption,
            f"labels that differ  =  {count} / ({len(TREE_PAIRS)} pairs × {len(fit.test)} rows)  =  "
            f"{count} / {fit.comparison_count}  =  {rate}",
        )

    def describe_distances(self, fit: ResampledTrees) -> StepText:
        distance = self.format_distance(fit.mean_distance)
        if self.task.is_classification:
            title = f"{format_limit(fit)}: probabilities are {distance} apart"
        else:
            title = f"{format_limit(fit)}: predictions are {distance} apart"
        previous = self.experiment.get_previous_fit(fit)
        if previous is None:
            caption = self._define_distance()
        else:
            sign = self.format_distance.compare_values(fit.mean_distance, previous.mean_distance)
            change = _describe_change(sign, self.format_distance(previous.mean_distance), previous)
            caption = join_sentences(change, _explain_distance_change(sign, fit))
        total, mean = round_operands(
            lambda total: total / fit.comparison_count,
            [fit.total_distance],
            fit.mean_distance,
            self.format_distance.decimals,
            min_decimals=1,
        )
        return StepText(
            title,
            caption,
            f"mean gap  =  sum of gaps / (pairs × rows)  =  {total[0]} / {fit.comparison_count}  "
            f"=  {mean[0]}",
        )

    def describe_result(self) -> StepText:
        fits = self.experiment.fits
        stumps = fits[0]
        unlimited = fits[self.experiment.unlimited_index]
        if not any(fit.mean_distance for fit in fits):
            title = "These trees never disagree"
        elif self.format_distance.compare_values(unlimited.mean_distance, stumps.mean_distance) > 0:
            title = "Deep trees depend more on their sample"
        else:
            title = "Here depth did not make the trees less stable"
        score_format = ScoreFormat(self.experiment.train)
        tree_score = unlimited.mean_test_score
        ensemble_score = unlimited.ensemble_test_score
        if score_format.compute_improvement(tree_score, ensemble_score) > 0:
            finding = (
                f"The average of the {TREE_COUNT} unlimited trees' answers scores better than a typical one "
                "alone, which is the idea behind a forest."
            )
        else:
            finding = (
                f"The average of the {TREE_COUNT} unlimited trees' answers scores no better here than a "
                "typical one alone."
            )
        return StepText(
            title,
            f"The mean gap is {self.format_distance(stumps.mean_distance)} at depth 1 and "
            f"{self.format_distance(unlimited.mean_distance)} with no limit. "
            f"{finding} {self._describe_score_direction()}",
            f"test {score_format.short_name}: the {TREE_COUNT} averaged − a typical tree  "
            f"=  {score_format.format_difference(ensemble_score, tree_score)}",
        )

    def build_row_formula(self, fit: ResampledTrees) -> FormulaTemplate:
        parts: list[str | RoundedNumbers] = []
        for predictions in fit.select_scalar_predictions(self.experiment.plotted_test_indices):
            parts += ["   ", RoundedNumbers.from_values(predictions, self.format_distance.decimals)]
        prefix = f"{format_limit(fit)}, {format_prediction_label(fit.test)} for this row, tree by tree:"
        return FormulaTemplate(prefix, *parts)

    def _explain_limit(self, fit: ResampledTrees) -> str:
        if fit is self.experiment.fits[0]:
            definition = "Depth is the most questions on a path; at depth 1 a tree asks just one."
            return join_sentences(definition, _describe_roots(fit))
        if fit.limits_leaf_size:
            leaf_size = format_count(int(fit.tree_params.min_samples_leaf), self.row_noun)
            return (
                f"Depth is still free, but every leaf must now hold at least {leaf_size}, "
                "so no answer can rest on one or two of them."
            )
        if fit.tree_params.max_depth:
            limit = f"A tree may now ask up to {fit.tree_params.max_depth} questions in a row."
        else:
            limit = "Now a tree splits until the rows in each leaf agree, or no cut can part them."
        return f"{limit} Each cut depends on the cuts above it, so an early difference carries down."

    def _explain_label_mismatches(self, fit: ResampledTrees) -> str:
        if fit.label_mismatch_rate > NEAR_TIE_RATIO * fit.mean_distance:
            return "Where a leaf is nearly tied, a small shift in its mix flips all its labels."
        if not fit.label_mismatch_count:
            return ""
        return (
            f"For {int(fit.has_conflicting_labels.sum()):,} of the {self.test_size}, "
            "the label depends on which sample the tree happened to get."
        )

    def _define_distance(self) -> str:
        if self.task.is_regression:
            return (
                "A tree predicts the mean of a row's leaf. The gap is the distance between two trees' "
                f"predictions, averaged over all {len(TREE_PAIRS)} pairs of trees and all test rows."
            )
        if self.task.is_binary:
            definition = (
                "The gap is the distance between two trees' probabilities, "
                "averaged over all pairs and test rows."
            )
        else:
            definition = (
                "The gap is the probability that must change class to turn one tree's answer into another's."
            )
        return f"Behind a label are probabilities: each class's share of the leaf. {definition}"

    def _describe_score_direction(self) -> str:
        if self.task.is_regression:
            return "A lower error is better."
        if self.task.is_binary:
            return "A higher AUC is better; 0.5 is guessing."
        return "A higher accuracy is better."


def _describe_roots(fit: ResampledTrees) -> str:
    if max(fit.leaf_counts) == 1:
        return "No sample can be split."
    if len({int(tree.feature[0]) for tree in fit.trees}) == 1:
        return "All of them ask about the same feature."
    return "Already they start in different ways."


def _define_label_mismatch(fit: ResampledTrees) -> str:
    definition = (
        f"A tree's label for a row is the commonest class in its leaf. {TREE_COUNT} trees make "
        f"{len(TREE_PAIRS)} pairs, and we count how often a pair gives a test row two different labels."
    )
    if fit.predicts_single_class:
        return f"{definition} Here one class gets every label."
    return definition


def _describe_change(sign: int, previous_value: str, previous: ResampledTrees) -> str:
    """`sign` is that of the displayed value minus `previous_value`."""
    limit = format_limit(previous).lower()
    if sign == 0:
        return f"That is the same as with {limit}."
    if sign > 0:
        return f"That is up from {previous_value} with {limit}."
    return f"That is down from {previous_value} with {limit}."


def _explain_distance_change(sign: int, fit: ResampledTrees) -> str:
    if not fit.mean_distance:
        return "All the trees give every test row the same answer."
    if sign == 0:
        return ""
    if fit.has_only_certain_predictions:
        return "These leaves are pure, so every tree is certain, even where the others contradict it."
    if fit.limits_leaf_size and sign < 0:
        return "A larger leaf averages over more rows, so it matters less which ones were drawn."
    if fit.limits_leaf_size:
        return "Larger leaves did not help here: the trees still cut in different places."
    if sign > 0:
        return "Smaller leaves rest on fewer rows, so it matters more which ones were drawn."
    return "Here the extra questions brought the trees' answers closer together."
