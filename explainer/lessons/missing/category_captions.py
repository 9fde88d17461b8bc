"""The prose about native and one-hot splits of a categorical feature."""

import numpy as np

from explainer.animation.timeline import StepText
from explainer.formatting.abbreviation import select_fitting_caption
from explainer.formatting.numbers import format_superscript
from explainer.formatting.split_conditions import format_negated_level, list_condition_variants
from explainer.lessons.missing.captions import (
    define_gain,
    describe_single_feature,
    format_mean,
    format_mean_formulas,
    format_mean_name,
)
from explainer.lessons.missing.category_compute import CategorySplits, DecisionList
from explainer.text import capitalize_first, format_count, join_sentences, join_with_conjunction

MAX_EVALUATED_CATEGORY_COUNT = 20  # above it, the number of subsets is shown only as a power
MAX_LISTED_CATEGORY_COUNT = 3

NATIVE_SPLIT_HEADING = "The native split"
ONE_HOT_SPLITS_HEADING = "One-hot splits"
GAINS_HEADING = "Gain, with a piece for each split"
NATIVE_LABEL = "native"
ONE_HOT_LABEL = "one-hot"
TRUE_BRANCH_LABEL = "yes"
FALSE_BRANCH_LABEL = "no"
_ONE_HOT_DEFINITION = (
    "One-hot encoding makes a yes-or-no column for each category, so a split takes out only one."
)


def describe_categories(splits: CategorySplits) -> StepText:
    feature = splits.feature
    category_count = len(feature.levels)
    sentences = [
        "A cut needs an order, and names have none.",
        "A native category split sends any set of them left, and the rest right.",
        describe_single_feature(feature.name),
    ]
    if splits.missing_count:
        sentences.append(f"Set aside: {format_count(splits.missing_count, 'row')} with a gap.")
    formula = f"ways to make two sets  =  2{format_superscript(category_count - 1)} − 1"
    if category_count <= MAX_EVALUATED_CATEGORY_COUNT:
        formula += f"  =  {2 ** (category_count - 1) - 1}"
    title = f"{feature.name} has {category_count} categories, in no order"
    return StepText(title, join_sentences(*sentences), formula)


def describe_category_order(splits: CategorySplits) -> StepText:
    groups = splits.groups
    levels = splits.feature.levels
    extreme_codes = (int(groups.means.argmin()), int(groups.means.argmax()))
    formula = format_mean_formulas(groups, [(code, levels[code]) for code in extreme_codes])
    if splits.data.task.is_multiclass:
        return StepText(
            "The tree finds an order that suits the classes",
            "With more than two classes, no one share is sure to give the best order. "
            "The tree tries several, and keeps the one with the best cut.",
            formula,
        )
    return StepText(
        "The target gives the categories an order",
        f"Sort them by {format_mean_name(groups)}. "
        "The best of all sets is then always one end of this order, "
        f"so the tree needs to try only {format_count(len(levels) - 1, 'cut')}.",
        formula,
    )


def describe_native_split(splits: CategorySplits) -> StepText:
    scan = splits.scan
    smaller_count = len(splits.smaller_subset)
    larger_count = len(splits.feature.levels) - smaller_count
    findings = [
        f"The best question is “{condition}”." for condition in list_condition_variants(scan.best_condition)
    ]
    variants = [
        join_sentences("The cut sweeps the order as it would a number.", finding, define_gain(scan))
        for finding in [*findings, ""]
    ]
    return StepText(
        f"One native split parts {smaller_count} from {larger_count}, and gains {scan.formatted_gain}",
        select_fitting_caption(*variants),
        scan.gain_formula[scan.best_index],
    )


def describe_one_hot_splits(splits: CategorySplits, previous_count: int, split_count: int) -> StepText:
    """Describe the first `split_count` one-hot splits, of which `previous_count` were already shown."""
    gain_format = splits.scan.gain_format
    formula = _format_cumulative_gain(splits, previous_count, split_count)
    if splits.one_hot_split_count == 1:
        caption = f"{_ONE_HOT_DEFINITION} Here the best set has just one, so nothing is lost."
        return StepText("One-hot does the same in one split", caption, formula)

    names = [splits.feature.levels[code] for code in splits.split_categories[previous_count:split_count]]
    if len(names) <= MAX_LISTED_CATEGORY_COUNT:
        categories = join_with_conjunction(names)
    else:
        categories = f"{len(names)} more categories"
    if split_count == splits.one_hot_split_count:
        leaves = format_count(split_count + 1, "leaf")
        sentences = [
            f"With {categories} out, the two sets are apart at last.",
            f"That took {leaves} in place of 2, and {split_count} levels in place of 1.",
        ]
        if gain_format.compare_values(splits.one_hot_gains.sum(), splits.scan.gain) > 0:
            sentences.append("The extra gain comes from giving each of those categories a leaf of its own.")
        return StepText(
            f"One-hot needs {split_count} splits to do the same", join_sentences(*sentences), formula
        )

    gain = gain_format(splits.one_hot_gains[split_count - 1])
    if split_count == 1:
        sentences = [
            _ONE_HOT_DEFINITION,
            f"To match the native split, it starts with {categories}, which gains {gain}.",
        ]
    else:
        sentences = [f"It goes on with {categories}, which gains {gain}."]
    remaining_count = int(splits.one_hot_tree.row_count[splits.get_remainder_node(split_count)])
    sentences.append(f"The other {remaining_count:,} rows are still together.")
    return StepText(
        f"One-hot split {split_count} takes out {categories}", join_sentences(*sentences), formula
    )


def _format_cumulative_gain(splits: CategorySplits, previous_count: int, split_count: int) -> str:
    gains = splits.one_hot_gains[:split_count]
    previous, added, total = splits.scan.gain_format.format_operands(
        np.add, [gains[:previous_count].sum(), gains[previous_count:].sum()], gains.sum()
    )
    result = f"{previous} + {added}  =  {total}" if previous_count else total
    return f"one-hot gain so far  =  {result}      native: {splits.scan.formatted_gain}"


def format_means_heading(splits: CategorySplits) -> str:
    return capitalize_first(format_mean_name(splits.groups))


def format_leaf_legend(splits: CategorySplits) -> str:
    return f"Each leaf gives its {format_mean_name(splits.groups)}"


def format_level_conditions(splits: CategorySplits, decision_list: DecisionList) -> list[str]:
    feature_indices = splits.one_hot_tree.feature[decision_list.split_nodes]
    conditions = [format_negated_level(splits.one_hot_data.features[index]) for index in feature_indices]
    if decision_list.last_level_split_count > 1:
        conditions[-1] = format_count(decision_list.last_level_split_count, "more split")
    return conditions


def format_leaf_labels(splits: CategorySplits, decision_list: DecisionList) -> list[str]:
    return [
        f"{format_count(row_count, 'row')}: {format_mean(splits.data, mean)}"
        for row_count, mean in zip(decision_list.row_counts, decision_list.means, strict=True)
    ]
