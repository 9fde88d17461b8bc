"""The text of the steps that split a node: the root, each scan, the comparison and the split."""

import numpy as np

from explainer.analysis.multi_output import get_output_datasets, is_weighted
from explainer.analysis.split_search import FeatureScan, NodeSamples
from explainer.animation.timeline import StepText
from explainer.datasets import Dataset
from explainer.formatting.abbreviation import select_fitting_caption
from explainer.formatting.numbers import format_fixed, format_percent
from explainer.formatting.split_conditions import (
    BRANCH_LABELS,
    MAX_TITLE_CONDITION_LENGTH,
    abbreviate_condition,
    list_condition_variants,
)
from explainer.lessons.common.tree_growth.compute import GainComparison
from explainer.lessons.common.tree_growth.formulas import format_impurity_formula, format_impurity_name
from explainer.text import format_count, join_sentences, join_with_conjunction
from explainer.trees import Tree

MAX_EXHAUSTIVE_CATEGORY_COUNT = 8  # as in the kernel
_PREFERRED_TITLE_CONDITION_LENGTH = 38  # characters
# An output dominates the mean impurity if its own is more than this multiple of the other's.
_DOMINANT_IMPURITY_RATIO = 5
_IMPURITY_DEFINITIONS = frozendict(
    {
        "Gini": (
            "Gini measures how mixed a node is: "
            "the chance that two of its rows, drawn with replacement, differ in class."
        ),
        "entropy": (
            "Entropy measures how mixed a node is: the bits needed, on average, to name a row's class."
        ),
        "variance": "Variance measures how wrong that is: the mean squared distance from the mean.",
        "absolute error": "Absolute error measures how wrong that is: the mean distance from the median.",
        "deviance": (
            "Deviance (half of Poisson's) measures how wrong that is, and forgives more at a high mean."
        ),
    }
)


def get_impurity_adjective(data: Dataset) -> str:
    return "mixed" if data.task.is_classification else "spread out"


def format_leaf_statistic(node: NodeSamples) -> str:
    return f"weighted {node.leaf_statistic}" if is_weighted(node.data) else node.leaf_statistic


def format_title_condition(scan: FeatureScan) -> str:
    """Return the best condition, abbreviated for a title, or the feature name if it is still too long."""
    condition = abbreviate_condition(
        scan.best_condition, lambda variant: len(variant) <= _PREFERRED_TITLE_CONDITION_LENGTH
    )
    return condition if len(condition) <= MAX_TITLE_CONDITION_LENGTH else scan.feature_name


def choose_ranking_decimals(scans: list[FeatureScan]) -> int:
    """Return the decimals that distinguish the gain of `scans[0]` from the first untied gain."""
    best = scans[0]
    for scan in scans:
        if not best.node.are_tied(scan.gain, best.gain):
            return best.gain_format.distinguish_values(best.gain, scan.gain).decimals
    return best.gain_format.decimals


def describe_root(root: NodeSamples, prediction: str) -> StepText:
    """`prediction` is the root's formatted prediction."""
    data = root.data
    if len(get_output_datasets(data)) > 1:
        sentences = _describe_joint_objective(root)
    else:
        sentences = _describe_objective(root, prediction)
    if is_weighted(data) and data.task.is_classification:
        sentences.append("Each row counts by its weight.")
    elif is_weighted(data):
        sentences.append("Each row counts by its weight, w.")
    caption = join_sentences(*sentences)
    row_count = int(np.count_nonzero(root.row_mask))
    return StepText(
        f"All {format_count(row_count, data.row_noun)} start in one node",
        select_fitting_caption(f"A node is a group of rows. {caption}", caption),
        format_impurity_formula(root),
    )


def _describe_objective(root: NodeSamples, prediction: str) -> list[str]:
    sentences = []
    if root.data.task.is_regression:
        sentences.append(
            f"With no split, the tree predicts their {format_leaf_statistic(root)} {root.data.target_name}, "
            f"{prediction}."
        )
    sentences.append(_IMPURITY_DEFINITIONS[root.impurity_name])
    if root.uses_gain_ratio:
        sentences.append(
            "C4.5 looks for a question that lowers it by much, for the bits that the answer takes."
        )
    else:
        sentences.append("The tree looks for the yes-or-no question that lowers it most.")
    return sentences


def _describe_joint_objective(root: NodeSamples) -> list[str]:
    names = [output.target_name for output in get_output_datasets(root.data)]
    impurities = root.output_impurities
    sentences = [
        f"One tree predicts both {names[0]} and {names[1]}.",
        f"Each has its own {root.impurity_name}, a measure of how {get_impurity_adjective(root.data)} it is, "
        "and the tree looks for the question that lowers the mean of the two most.",
    ]
    if root.data.task.is_regression and max(impurities) > _DOMINANT_IMPURITY_RATIO * min(impurities):
        sentences.append(f"Being on a larger scale, {names[np.argmax(impurities)]} has more say.")
    return sentences


def describe_scan(scan: FeatureScan, is_first: bool, shown_count: int, scanned_count: int) -> StepText:
    """Of the node's `scanned_count` scans, `shown_count` get a step. The lesson's first also defines gain."""
    conditions = list_condition_variants(scan.best_condition)
    if len(scan.distinct_candidates) == 1:
        method = "There is only one way to cut these rows on it."
        findings = [
            f"There is only one way to cut these rows on it: {condition}." for condition in conditions
        ]
    else:
        method = _describe_candidates(scan)
        findings = [f"{method} The best is {condition}." for condition in conditions]
    notes = _list_scan_notes(scan, is_first, shown_count, scanned_count)
    # The plots show the best condition but not the notes, so the first note has priority over the condition.
    caption = select_fitting_caption(
        *(join_sentences(finding, *notes) for finding in findings),
        *(join_sentences(finding, *notes[:1]) for finding in findings),
        join_sentences(method, *notes[:1]),
    )
    return StepText(
        f"A cut on {scan.feature_name} gains up to {scan.formatted_gain}",
        caption,
        scan.gain_formula[scan.best_index],
    )


def _list_scan_notes(scan: FeatureScan, is_first: bool, shown_count: int, scanned_count: int) -> list[str]:
    notes = []
    if is_first:
        notes.append(_define_gain(scan.node))
    if scan.missing_count and np.isfinite(scan.best_candidate["threshold"]):
        left_label, right_label = BRANCH_LABELS
        label = left_label if scan.best_candidate["missing_left"] else right_label
        notes.append(
            f"Gaps ({format_count(scan.missing_count, 'missing value')}) are tried on each side, "
            f"and go with “{label}”."
        )
    if notes or shown_count == scanned_count:
        return notes
    if shown_count == 1:
        return [f"All {scanned_count} usable features are scanned like this; the winner is shown."]
    return [
        f"All {scanned_count} usable features are scanned like this; {shown_count} of the best are shown."
    ]


def _define_gain(node: NodeSamples) -> str:
    name = format_impurity_name(node)
    if is_weighted(node.data):
        return (
            f"A cut's gain is the node's {name} less that of its two sides, each by its share of the weight."
        )
    return f"A cut's gain is the node's {name} less that of its two sides, weighted by size."


def _describe_candidates(scan: FeatureScan) -> str:
    threshold_count = int(np.isfinite(scan.distinct_candidates["threshold"]).sum())
    if scan.category_ranks is not None:
        category_count = int(np.isfinite(scan.category_ranks).sum())
        return _describe_category_order(scan.node.data, category_count, threshold_count)
    if threshold_count == 1:
        return "The tree tries 1 cut, midway between two neighbouring values."
    return f"The tree tries {threshold_count:,} cuts, each midway between two neighbouring values."


def _describe_category_order(data: Dataset, category_count: int, threshold_count: int) -> str:
    """Describe how the kernel enumerates subsets of the `category_count` categories in a node."""
    if category_count <= 2:
        return "Two categories can be parted in only one way, or both from the gaps."
    statistic = "share" if data.task.is_classification else "mean"
    if is_weighted(data):
        statistic = f"weighted {statistic}"
    has_two_outputs = len(get_output_datasets(data)) > 1
    if not has_two_outputs and not data.task.is_multiclass:
        if data.task.is_classification:
            sort_key = f"{statistic} of {data.class_names[1]}"
        else:
            sort_key = f"{statistic} {data.target_name}"
        return (
            f"The {category_count} categories are ordered by their {sort_key}, lowest first, "
            f"and the tree tries {format_count(threshold_count, 'cut')} of that order."
        )
    if category_count <= MAX_EXHAUSTIVE_CATEGORY_COUNT:
        targets = "two targets" if has_two_outputs else "more than two classes"
        subset_count = 2 ** (category_count - 1) - 1
        return (
            f"With {targets}, the tree tries every subset: "
            f"{subset_count} ways to part {category_count} categories."
        )
    owner = "class" if data.task.is_classification else "target"
    return (
        f"{category_count} categories have too many subsets, so the tree orders them by each {owner}'s "
        f"{statistic} in turn, and cuts every order."
    )


def describe_comparison(comparison: GainComparison, decimals: int) -> StepText:
    """`decimals` comes from `choose_ranking_decimals`."""
    best = comparison.best
    gain = best.node.format_gain(best.gain, decimals)
    impurity_name = format_impurity_name(best.node)
    if comparison.tied_scans:
        title = f"A tie between {len(comparison.tied_scans) + 1} features"
        sentences = [
            _describe_tie(comparison, gain),
            f"The random state settles the tie in favour of {best.feature_name}.",
        ]
    else:
        title = f"The winner is {format_title_condition(best)}"
        sentences = [f"It lowers {impurity_name} by {gain}.", _describe_runner_up(comparison, decimals)]
    if comparison.tied_threshold_count:
        sentences.append(
            f"It ties with {format_count(comparison.tied_threshold_count, 'other cut')} on the same feature."
        )
    elif comparison.is_weak:
        sentences.append(
            f"The winner removes only {format_percent(best.gain / best.node.impurity)} of the "
            f"{impurity_name}, but the search never looks beyond one cut."
        )
    return StepText(title, join_sentences(*sentences), best.gain_formula[best.best_index])


def _describe_tie(comparison: GainComparison, gain: str) -> str:
    condition = comparison.best.best_condition
    others = [format_title_condition(scan) for scan in comparison.tied_scans]
    if len(others) == 1:
        return f"The cut {condition} gains {gain}, and so does {others[0]}."
    if len(others) > 2:
        others[1:] = [f"{len(others) - 1} more"]
    return f"The cut {condition} gains {gain}, and so do {join_with_conjunction(others)}."


def _describe_runner_up(comparison: GainComparison, decimals: int) -> str:
    runner_up = comparison.runner_up
    if runner_up is None:
        return "No other feature can cut these rows."
    condition = format_title_condition(runner_up)
    gain = runner_up.node.format_gain(runner_up.gain, decimals)
    if comparison.is_runner_up_close:
        return f"The runner-up, {condition}, comes close, at {gain}."
    return f"The runner-up, {condition}, gains {gain}."


def describe_split(scan: FeatureScan, tree: Tree, node: int) -> StepText:
    left_count = int(tree.row_count[tree.left[node]])
    right_count = int(tree.row_count[tree.right[node]])
    left_label, right_label = BRANCH_LABELS
    caption = join_sentences(
        f"“{left_label.capitalize()}” sends {format_count(left_count, scan.node.data.row_noun)} to the left "
        f"branch, and “{right_label}” sends {right_count:,} to the right.",
        _describe_impurity_change(scan),
    )
    title_condition = format_title_condition(scan)
    if title_condition != scan.best_condition:
        conditions = list_condition_variants(scan.best_condition)
        caption = select_fitting_caption(
            *(f"The question is {condition}. {caption}" for condition in conditions), caption
        )
    return StepText(f"Split on {title_condition}", caption, scan.gain_formula[scan.best_index])


def _describe_impurity_change(scan: FeatureScan) -> str:
    samples = scan.node
    name = format_impurity_name(samples)
    child_impurity = max(0, samples.impurity - scan.gain)
    before, after, _ = scan.gain_format.format_operands(
        np.subtract, [samples.impurity, child_impurity], scan.gain
    )
    if not is_weighted(samples.data):
        if before == after:
            return f"Averaged over the two, {name} stays at {before}."
        return f"Averaged over the two, {name} falls from {before} to {after}."
    left, right = (format_fixed(weight, samples.weight_decimals) for weight in scan.child_weights)
    if before == after:
        return f"They weigh {left} and {right}. Averaged by weight, {name} stays at {before}."
    return f"They weigh {left} and {right}. Averaged by weight, {name} falls from {before} to {after}."
