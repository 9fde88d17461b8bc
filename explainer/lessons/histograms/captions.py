"""Captions for binning and for histogram subtraction."""

import numpy as np

from explainer.animation.timeline import StepText
from explainer.datasets.train_test_split import Holdout, describe_holdout
from explainer.formatting.formulas import FormulaTemplate, format_proportion
from explainer.formatting.numbers import choose_decimals, format_fixed, format_percent, round_operands
from explainer.formatting.scores import ScoreFormat
from explainer.lessons.common.newton.captions import (
    choose_row_decimals,
    format_full_condition,
    format_test_improvement,
)
from explainer.lessons.common.newton.compute import NewtonScan
from explainer.lessons.histograms.compute import BinnedFeature, HistogramSubtraction, MaxBinComparison
from explainer.text import format_count, join_sentences

MAX_LISTED_GRADIENTS = 4  # a bin's other gradients are displayed as one term

ROW_COUNTS_HEADING = "Rows in each bin"
GRADIENT_SUMS_HEADING = "G: the sum of g in each bin"
HESSIAN_SUMS_HEADING = "H: the sum of h"
GAIN_CURVES_HEADING = "Gain of every cut; rings mark the best"
CANDIDATE_COUNTS_HEADING = "Cuts tried at the root"
PARENT_HEADING = "The root: H in each bin"
PARENT_ROWS_HEADING = "Rows read for the root"
SMALLER_CHILD_ROWS_HEADING = "Rows read for the smaller child"
LARGER_CHILD_HEADING = "The larger child, by subtraction: H in each bin"
EXACT_LABEL = "exact"
BINNED_LABEL = "binned"
CHILD_LABELS = ("smaller child", "the rest")


def format_bins_heading(binned: BinnedFeature) -> str:
    if binned.value_bin_count == 1:
        return "Gradients, in one bin"
    return f"Gradients, in {binned.value_bin_count} bins"


def format_bin_axis_title(binned: BinnedFeature) -> str:
    return "bin (the last holds the gaps)" if binned.has_missing else "bin"


def format_score_heading(score_format: ScoreFormat) -> str:
    return f"Test {score_format.name}"


def format_exact_score_label(score_format: ScoreFormat, score: float) -> str:
    return f"exact {score_format(score)}"


def format_max_bin_label(max_bin: int) -> str:
    return f"max_bin {max_bin}"


def describe_exact_search(scan: NewtonScan, holdout: Holdout) -> StepText:
    caption = join_sentences(
        describe_holdout(holdout),
        f"In round {scan.round_.number}, gain comes from each side's sums of gradients G and hessians H, "
        "with a penalty of 1.",
        f"The best is {format_full_condition(scan, scan.best_index)}.",
        "A gap is a missing value." if scan.missing_count else "",
    )
    return StepText(
        f"The exact search tries {format_count(len(scan.distinct_candidates), 'cut')} on one feature",
        caption,
        scan.gain_formula[scan.best_index],
    )


def describe_bin_edges(binned: BinnedFeature) -> StepText:
    bin_count = binned.value_bin_count
    row_count = int(binned.root_histogram.row_counts[:bin_count].sum())
    if binned.has_bin_per_value:
        edge_rule = "There is room for a bin per value."
    else:
        edge_rule = "Edges aim at equal numbers of rows, so bins are narrow where values crowd."
    caption = join_sentences(
        "max_bin caps their number, however many rows there are.",
        edge_rule,
        "They are fixed once, before the first tree.",
        "Gaps get a bin of their own." if binned.has_missing else "",
    )
    return StepText(
        f"Start coarse: cut the range into {format_count(bin_count, 'bin')}",
        caption,
        f"mean rows per bin  =  {row_count} / {bin_count}  =  {format_fixed(row_count / bin_count, 1)}",
    )


def build_bin_row_formula(binned: BinnedFeature) -> FormulaTemplate:
    def format_value(value: float) -> str:
        return format_fixed(value, choose_decimals(value, 4))

    lower_bounds = list(map(format_value, binned.lower_bounds))

    def format_line(value: float, bin_index: int) -> str:
        if bin_index == binned.value_bin_count:
            return "ringed row:   a gap  →  the bin for gaps"
        return (
            f"ringed row:   {format_value(value)}  →  bin {bin_index + 1}, "
            f"which starts at {lower_bounds[bin_index]}"
        )

    rows = binned.round_.data.plotted_indices
    return FormulaTemplate(list(map(format_line, binned.values[rows], binned.bin_indices[rows], strict=True)))


def describe_bin_assignment(binned: BinnedFeature, row_formula: FormulaTemplate) -> StepText:
    feature_name = binned.round_.data.features[binned.feature].name
    return StepText(
        "Every value falls into its bin",
        f"From now on the search knows only each row's bin, not its {feature_name}. Rows in one bin "
        "can never be parted on this feature. Their gradients do not change.",
        row_formula[binned.round_.example_row_index],
    )


def describe_histogram(binned: BinnedFeature) -> StepText:
    bin_number = binned.example_bin + 1
    gradients = binned.round_.gradients[binned.bin_indices == binned.example_bin]
    sentences = [
        "One pass over the rows adds each g and h to its bin, with no sorting.",
        f"Bin {bin_number} has {format_count(len(gradients), 'row')}.",
    ]
    terms = list(gradients[:MAX_LISTED_GRADIENTS])
    if len(gradients) > MAX_LISTED_GRADIENTS:
        terms.append(gradients[MAX_LISTED_GRADIENTS:].sum())
        sentences.append(f"The sum below writes out {MAX_LISTED_GRADIENTS}, then the rest as one term.")
    first_term, *other_terms, total = round_operands(
        lambda *values: sum(values), terms, gradients.sum(), choose_row_decimals(binned.round_)
    )
    addition = " + ".join([first_term[0], *(term.with_parentheses()[0] for term in other_terms)])
    return StepText(
        "A histogram holds two sums for each bin",
        join_sentences(*sentences),
        f"bin {bin_number}:   G  =  {addition}  =  {total[0]}",
    )


def describe_binned_search(binned: BinnedFeature, exact_scan: NewtonScan) -> StepText:
    scan = binned.scan
    bins = format_count(binned.value_bin_count, "bin")
    exact_count = len(exact_scan.distinct_candidates)
    if scan is None:
        return StepText(
            f"With {bins}, no cut is left",
            "No edge between them leaves enough rows on both sides, so this feature cannot be cut.",
            format_proportion("cuts left", 0, exact_count),
        )
    if np.array_equal(scan.best_left_mask, exact_scan.best_left_mask):
        title = f"With {bins}, the best cut is still found"
        comparison = "It parts the rows as the exact best does."
    else:
        gain_fraction = max(0, scan.gain) / exact_scan.gain
        percentage = format_percent(gain_fraction) if gain_fraction < 0.9995 else "over 99.9%"
        title = f"With {bins}, the best cut keeps {percentage} of the gain"
        comparison = f"The exact best gains {exact_scan.formatted_gain}."
    caption = join_sentences(
        "Running totals over the bins give G and H at each edge: "
        f"{len(scan.distinct_candidates):,} of the {format_count(exact_count, 'cut')}.",
        "Gaps try both sides." if binned.has_missing else "",
        f"The best is {format_full_condition(scan, scan.best_index)}.",
        comparison,
    )
    return StepText(title, caption, scan.gain_formula[scan.best_index])


def describe_max_bin_scores(comparison: MaxBinComparison, score_format: ScoreFormat) -> StepText:
    model = comparison.models[comparison.max_bin]
    count = comparison.candidate_counts[comparison.max_bin]
    exact_count = comparison.exact_candidate_count
    percentage = "under 1%" if 100 * count < exact_count else format_percent(count / exact_count, 0)
    improvement = format_test_improvement(score_format, comparison.exact_model, model)
    return StepText(
        f"max_bin {comparison.max_bin} tries {percentage} of the cuts, and tests {improvement}",
        f"Whole models of {format_count(model.params.n_estimators, 'round')} reach a test "
        f"{score_format.name} of {score_format(model.test_score)} with these bins and "
        f"{score_format(comparison.exact_model.test_score)} with the exact search. {score_format.definition}",
        format_proportion("cuts at the root, on all features", count, exact_count),
    )


class SubtractionCaptions:
    def __init__(self, subtraction: HistogramSubtraction) -> None:
        self.subtraction = subtraction
        self.binned = subtraction.binned
        self.smaller_side = "left" if subtraction.is_left_smaller else "right"
        self.larger_side = "right" if subtraction.is_left_smaller else "left"
        self.smaller_count = int(subtraction.smaller_child.row_counts.sum())
        self.larger_count = int(subtraction.larger_child.row_counts.sum())
        self.row_count = self.smaller_count + self.larger_count

    def describe_parent(self) -> StepText:
        round_ = self.binned.round_
        best_scan = round_.root_scans[0]
        return StepText(
            "The root's histogram is already known",
            f"Here are its bins of {round_.data.features[self.binned.feature].name} at max_bin "
            f"{self.binned.max_bin}, side by side, each as tall as its H. Over all features the best cut is "
            f"{format_full_condition(best_scan, best_scan.best_index)}, and now both children need "
            "histograms of their own.",
            f"rows  =  {self.smaller_count} + {self.larger_count}  =  {self.row_count}",
        )

    def describe_smaller_child(self) -> StepText:
        return StepText(
            f"Count only the smaller child: {format_count(self.smaller_count, 'row')}",
            f"The {self.smaller_side} child's rows are added up bin by bin, as the root's were. "
            "They make up part of each of the root's bars.",
            format_proportion("rows read", self.smaller_count, self.row_count),
        )

    def describe_larger_child(self) -> StepText:
        rows = format_count(self.larger_count, "row")
        return StepText(
            "What is left over is its sibling's histogram",
            f"Each of the root's rows is in one child or the other. So the {self.larger_side} child's "
            f"histogram is a subtraction in each bin, and none of its {rows} is read.",
            f"{format_count(self.binned.bin_count, 'bin')} subtracted in place of {rows} added",
        )

    def describe_example_bin(self) -> StepText:
        index = self.subtraction.example_bin
        parent = self.subtraction.parent
        child = self.subtraction.smaller_child
        gradient_difference = _format_difference(parent.gradient_sums[index], child.gradient_sums[index])
        hessian_difference = _format_difference(parent.hessian_sums[index], child.hessian_sums[index])
        return StepText(
            f"Bin {index + 1}, worked out: parent less child",
            f"The root has {format_count(int(parent.row_counts[index]), 'row')} in this bin and the "
            f"{self.smaller_side} child {int(child.row_counts[index]):,}. G subtracts just as H does, and "
            f"loses nothing: adding up the {self.larger_side} child's own rows gives the same sums.",
            f"G  =  {gradient_difference}      H  =  {hessian_difference}",
        )


def _format_difference(minuend: float, subtrahend: float) -> str:
    decimals = choose_decimals(max(abs(minuend), abs(subtrahend)))
    first, second, result = round_operands(np.subtract, [minuend, subtrahend], minuend - subtrahend, decimals)
    return f"{first[0]} − {second.with_parentheses()[0]}  =  {result[0]}"
