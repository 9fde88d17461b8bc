"""The prose about the original tree and the order-preserving transforms, and the labels of their plots."""

import numpy as np

from explainer.animation.timeline import StepText
from explainer.datasets import Dataset
from explainer.formatting.formulas import FormulaTemplate, format_proportion
from explainer.formatting.numbers import RoundedNumbers, choose_decimals, format_fixed, round_operands
from explainer.formatting.split_conditions import format_node_condition
from explainer.lessons.invariance.compute import SCALE_FACTOR, FittedTree, MonotoneTransform, TransformKind
from explainer.text import format_count, join_sentences

MAX_NAME_LENGTH = 24
ORIGINAL_ROWS_HEADING = "As measured"
OLD_SPLITS_HEADING = "Old cuts"
NEW_SPLITS_HEADING = "New cuts"
ORIGINAL_TREE_HEADING = "The first tree"
OLD_TREE_HEADING = "The old tree"
NEW_TREE_HEADING = "The new tree"
OUTLIER_LABEL = "wild →"
SPLIT_COUNT_HEADING = "Cuts in each tree"
SPLIT_COUNT_NOTE = "coloured: unlike the first in its group"
BAR_GROUP_TITLE = "The real target, with the order kept"
ORIGINAL_BAR_LABEL = "as measured"
BAR_LABEL_BY_KIND = frozendict(
    {
        TransformKind.SCALE: "rescaled",
        TransformKind.LOGARITHM: "logarithm",
        TransformKind.OUTLIER: "one wild value",
    }
)
_NOT_REFITTED = "The tree has not been refitted yet."


def truncate_name(name: str) -> str:
    return name if len(name) <= MAX_NAME_LENGTH else f"{name[: MAX_NAME_LENGTH - 1]}…"


def format_split_count_formula(fit: FittedTree) -> str:
    return f"cuts  =  leaves − 1  =  {fit.split_count + 1} − 1  =  {fit.split_count}"


def build_row_formula(dataset: Dataset, original: Dataset) -> FormulaTemplate:
    """List each plotted row's number and feature values. `original` is `dataset` before any transform."""
    rows = dataset.plotted_indices
    source_rows = rows if dataset.source_indices is None else dataset.source_indices[rows]
    parts: list[str | RoundedNumbers] = []
    for feature, values, original_values in zip(dataset.features, dataset.X.T, original.X.T, strict=True):
        # The bound keeps an outlier from reducing the precision of the other rows.
        decimals = choose_decimals(min(float(values.std()), 10 * float(original_values.std())))
        parts += [f"     {feature.name}  ", RoundedNumbers.from_values(values[rows].astype(float), decimals)]
    return FormulaTemplate("row ", RoundedNumbers.from_values(source_rows + 1), ":", *parts)


def describe_start(original: FittedTree, full_dataset: Dataset) -> StepText:
    dataset = original.dataset
    if len(full_dataset.features) == 2:
        sentences = ["It sees these two features."]
    else:
        sentences = ["It sees only the two most useful measurements."]
    sentences.append(
        "This grouping of the rows is its partition. Trees are invariant to a change in the features if a "
        "new tree finds the same partition."
    )
    if len(dataset) < len(full_dataset):
        sentences.append("Rows with gaps are set aside.")
    leaves = format_count(original.split_count + 1, "leaf")
    return StepText(
        f"The tree sorts {format_count(len(dataset), dataset.row_noun)} into {leaves}",
        join_sentences(*sentences),
        format_split_count_formula(original),
    )


def describe_transform(transform: MonotoneTransform) -> StepText:
    name = truncate_name(transform.original.dataset.features[transform.feature_index].name)
    decimals = choose_decimals(float(np.ptp(transform.original_values)))
    match transform.kind:
        case TransformKind.SCALE:
            return _describe_rescaling(transform, name, decimals)
        case TransformKind.LOGARITHM:
            return _describe_logarithm(transform, name, decimals)
        case TransformKind.OUTLIER:
            return _describe_outlier(transform, name, decimals)


def describe_refit(transform: MonotoneTransform) -> StepText:
    fit = transform.refitted
    row_count = len(fit.dataset)
    formula = format_proportion("rows grouped as before", row_count - transform.regrouped_count, row_count)
    if transform.regrouped_count:
        return StepText(
            f"Refitted, {format_count(transform.regrouped_count, 'row')} changed groups",
            "In exact arithmetic none would. But the tree treats values that are extremely close as equal, "
            "and this change altered which values are that close.",
            formula,
        )
    match transform.kind:
        case TransformKind.SCALE:
            title = "The cuts follow: the partition is the same"
            reason = "A cut only asks which rows come before it, so a tree needs no feature scaling."
        case TransformKind.LOGARITHM:
            title = "Same order, so the same partition"
            reason = (
                "The same groups were on offer, with the same gains. Only a new row very near a cut could "
                "fall differently."
            )
        case TransformKind.OUTLIER:
            title = "The wild value changes no row's leaf"
            reason = (
                "A cut counts the rows on each side, not how far away they are. A wild number in the "
                "target would matter, since leaves average it."
            )
    condition = format_node_condition(fit.dataset, fit.tree, 0, np.arange(row_count))
    return StepText(title, f"Refitted, the tree first asks “{condition}?” {reason}", formula)


def _describe_rescaling(transform: MonotoneTransform, name: str, decimals: int) -> StepText:
    maximum = transform.original_values.max()
    operand, result = round_operands(
        lambda value: SCALE_FACTOR * value, [maximum], SCALE_FACTOR * maximum, decimals
    )
    if count := transform.rerouted_count:
        title = f"Rescaling moves {format_count(count, 'row')} across the old cuts"
    else:
        title = "Rescaling moves no row across the old cuts"
    return StepText(
        title,
        f"Multiply {name} by {SCALE_FACTOR}, as a change of units would. {_NOT_REFITTED}",
        f"largest value  =  {SCALE_FACTOR} × {operand.with_parentheses()[0]}  =  {result[0]}",
    )


def _describe_logarithm(transform: MonotoneTransform, name: str, decimals: int) -> StepText:
    maximum = transform.original_values.max()
    shift = transform.shift
    operand, result = round_operands(
        lambda value: np.log(value + shift), [maximum], np.log(maximum + shift), 3, min_decimals=decimals
    )
    if shift:
        instruction = f"Now take the logarithm of {name}, shifted above zero."
        argument = f"{operand[0]} + {format_fixed(shift, choose_decimals(shift, 2))}"
    else:
        instruction = f"Now take the logarithm of {name}."
        argument = operand[0]
    if count := transform.rerouted_count:
        title = f"A logarithm moves {format_count(count, 'row')} across the old cuts"
    else:
        title = "A logarithm moves no row across the old cuts"
    return StepText(
        title,
        f"{instruction} This is a monotone transform: it changes the distances between rows but not their "
        f"order. {_NOT_REFITTED}",
        f"largest value  =  ln({argument})  =  {result[0]}",
    )


def _describe_outlier(transform: MonotoneTransform, name: str, decimals: int) -> StepText:
    row_count = len(transform.original.dataset)
    maximum = transform.original_values[transform.max_row_index]
    outlier = transform.transformed_values[transform.max_row_index]
    old_mean, error, new_mean = round_operands(
        lambda mean, error: mean + error / row_count,
        [transform.original_values.mean(), outlier - maximum],
        transform.transformed_values.mean(),
        decimals,
    )
    return StepText(
        "One wild value drags the mean away",
        f"Back to the original, but a typing error turns the largest {name}, "
        f"{format_fixed(maximum, decimals)}, into {format_fixed(outlier, decimals)}. "
        "That row is now far off the plot, yet it is still just the last in order.",
        f"new mean  =  old mean + error / rows  =  {old_mean[0]} + {error[0]} / {row_count}  "
        f"=  {new_mean[0]}",
    )
