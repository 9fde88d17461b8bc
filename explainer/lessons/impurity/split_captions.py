"""The prose about information gain, gain ratio and binary splits, and the labels of their plots."""

from collections import Counter

import numpy as np

from explainer.analysis.split_search import TIE_TOLERANCE
from explainer.animation.timeline import StepText
from explainer.formatting.numbers import round_operands
from explainer.formatting.split_conditions import MAX_LISTED_CATEGORIES, format_thresholds
from explainer.lessons.common.tree_growth.formulas import format_impurity_formula
from explainer.lessons.impurity.captions import format_impurity
from explainer.lessons.impurity.compute import BalancedSample, MultiwaySplit, SplitComparison
from explainer.text import join_sentences, join_with_conjunction

MAX_TERM_COUNT = 4
GAIN_HEADING = "Information gain, in bits"
GAIN_RATIO_HEADING = "Gain ratio"
BINARY_GAIN_HEADING = "Information gain with two branches"
CART_HEADING = "CART: two branches"
INELIGIBLE_NOTE = "faint: below average gain"


def format_c45_heading(split: MultiwaySplit) -> str:
    return "C4.5: a branch per value" if split.branch_count > 2 else "C4.5: two branches"


def format_parent_entropy(split: MultiwaySplit) -> str:
    return f"entropy {format_impurity(split.parent_entropy)}"


def format_branch_note(split: MultiwaySplit) -> str:
    return f"{split.branch_count} branches, each with its entropy beneath"


def format_branch_names(split: MultiwaySplit) -> list[str]:
    if split.threshold is None:
        return [_format_categories(categories) for categories in split.branch_categories]
    threshold = format_thresholds(np.array([split.threshold]), split.values)[0]
    return [f"≤ {threshold}", f"> {threshold}"]


def describe_root(sample: BalancedSample) -> StepText:
    return StepText(
        f"All {len(sample)} together hold 1 bit of entropy",
        "A split deals the rows into branches. Its information gain is the node's entropy less that of the "
        "branches, each weighted by its share of the rows. C4.5, a classic tree algorithm, starts from it.",
        format_impurity_formula(sample.create_node("entropy")),
    )


def describe_gain(splits: SplitComparison, split: MultiwaySplit) -> StepText:
    if split is splits.id_split:
        caption = (
            "Treat the row number as a category, like any ID. Each row gets a branch of its own, so every "
            "branch is pure. Yet a new row has a new number, and no branch to follow."
        )
    elif split.branch_count > 2:
        caption = (
            f"C4.5 gives a category one branch per value: {split.branch_count} here. "
            "More branches hold fewer rows each, and small groups are more often pure by luck."
        )
    else:
        left_name, right_name = format_branch_names(split)
        caption = f"The rows part into “{left_name}” and “{right_name}”. {_describe_purity(split)}"
    title = f"{split.column} gains {format_impurity(split.gain)} bits"
    return StepText(title, caption, _format_gain_formula(split))


def describe_gain_ranking(splits: SplitComparison) -> StepText:
    best = splits.feature_splits[0]
    if best.gain >= splits.id_split.gain - TIE_TOLERANCE:
        title = "Gain cannot tell the ID from a real column"
        finding = f"{best.column} also makes every branch pure, so it ties with the row number."
    else:
        title = "Information gain picks the useless ID"
        finding = f"The best real column, {best.column}, gains only {format_impurity(best.gain)}."
    caption = f"{finding} Nothing can beat a branch per row, because gain charges nothing for extra branches."
    return StepText(title, caption, _format_gain_formula(splits.id_split))


def describe_split_information(id_split: MultiwaySplit) -> StepText:
    row_count = len(id_split.y)
    terms = _format_weighted_terms(id_split, [f"log₂({size}/{row_count})" for size in id_split.branch_sizes])
    information = format_impurity(id_split.split_information)
    return StepText(
        f"The ID's split information is {information} bits",
        "Split information is the entropy of the branch sizes, with the classes ignored. Two equal branches "
        f"cost 1 bit. One branch for each of {row_count} rows costs the most that any split can.",
        f"split information  =  −{' − '.join(terms)}  =  {information}",
    )


def describe_gain_ratio(splits: SplitComparison, split: MultiwaySplit) -> StepText:
    if split is splits.id_split:
        title = f"The ID's gain ratio is only {format_impurity(split.gain_ratio)}"
        caption = (
            "Gain ratio is gain divided by split information: what a split learns for each bit that it "
            "spends on branches. The ID learns everything, but at the highest price."
        )
    else:
        title = f"{split.column} has a ratio of {format_impurity(split.gain_ratio)}"
        caption = (
            f"Its {split.branch_count} branches cost {format_impurity(split.split_information)} bits of "
            f"split information. {_compare_with_id(split, splits.id_split)}"
        )
    return StepText(title, caption, _format_gain_ratio_formula(split))


def describe_gain_ratio_ranking(splits: SplitComparison) -> StepText:
    best, *tied = splits.best_c45_splits
    if best is splits.id_split:
        title = "Even gain ratio picks the ID here"
        finding = "No real column qualifies and beats the ID, so drop IDs first."
    elif len(tied) > 1:
        title = f"{len(tied) + 1} columns tie on gain ratio"
        finding = f"{best.column} ties with {tied[0].column} and more."
    elif tied:
        title = "2 columns tie on gain ratio"
        finding = f"{best.column} ties with {tied[0].column}."
    else:
        title = f"Gain ratio picks {best.column}"
        finding = "Of the ones that qualify, a real column now beats the ID."
    caption = (
        "A lopsided split can have a high ratio with little gain, so C4.5 ranks only columns with at "
        f"least average gain ({format_impurity(splits.mean_gain)} for those listed). {finding}"
    )
    return StepText(title, caption, _format_gain_ratio_formula(best))


def describe_binary_split(sample: BalancedSample, multiway: MultiwaySplit, binary: MultiwaySplit) -> StepText:
    gain = format_impurity(binary.gain)
    if binary.column == sample.id_column:
        title = f"With two branches, the ID gains {gain}"
        method = (
            "The CART algorithm cannot give each row a branch: it cuts the row number in two, as a number."
        )
    else:
        title = f"CART cuts {binary.column} in two"
        method = join_sentences(
            "CART, the algorithm behind these lessons' trees, always makes two branches.",
            _describe_category_partition(sample, binary.column),
        )
    if multiway.gain - binary.gain <= TIE_TOLERANCE:
        finding = f"The gain stays at {gain}."
    else:
        finding = f"The gain falls from {format_impurity(multiway.gain)} to {gain}."
    return StepText(title, join_sentences(method, finding), _format_gain_formula(binary))


def describe_binary_ranking(splits: SplitComparison) -> StepText:
    best, *tied = splits.best_cart_splits
    if any(split.column == splits.id_split.column for split in (best, *tied)):
        title = "Even with two branches, the ID ties" if tied else "Even with two branches, the ID wins"
        caption = (
            "No real column cuts these rows better than their numbers do. That happens by luck among few "
            "rows, or when the table is sorted by class. Drop IDs before fitting."
        )
        return StepText(title, caption, _format_gain_formula(best))
    if tied:
        finding = (
            f"{best.column} shares the lead on plain gain, "
            "since no column can buy purity with extra branches."
        )
    else:
        finding = f"{best.column} leads on plain gain, since no column can buy purity with extra branches."
    return StepText(
        "With two branches each, the ID loses",
        f"{finding} An ID still offers many cuts, so deep in a tree it can win by luck.",
        _format_gain_formula(best),
    )


def _describe_purity(binary: MultiwaySplit) -> str:
    remainder = format_impurity(binary.parent_entropy - binary.gain)
    if binary.pure_branch_count == 0:
        return f"Neither branch is pure, and {remainder} of the 1 bit is left."
    if binary.pure_branch_count == 1:
        return f"One branch is pure, and {remainder} of the 1 bit is left."
    return f"Both branches are pure, and {remainder} of the 1 bit is left."


def _compare_with_id(split: MultiwaySplit, id_split: MultiwaySplit) -> str:
    id_ratio = format_impurity(id_split.gain_ratio)
    difference = split.gain_ratio - id_split.gain_ratio
    if abs(difference) <= TIE_TOLERANCE:
        return f"That leaves it level with the ID, at {id_ratio}."
    if difference > 0:
        return f"That leaves it ahead of the ID, at {id_ratio}."
    return f"That leaves it still behind the ID, at {id_ratio}."


def _describe_category_partition(sample: BalancedSample, column: str) -> str:
    feature = next(feature for feature in sample.full_dataset.features if feature.column == column)
    if feature.is_ordered:
        return "These categories are ordered, so it sends the lower ones one way."
    if feature.is_category:
        return "It sends the best set of categories one way, and the rest the other."
    return "With one-hot columns, that is one category against the rest."


def _format_categories(categories: list[str]) -> str:
    if len(categories) > MAX_LISTED_CATEGORIES:
        return f"{len(categories)} categories"
    return join_with_conjunction(categories, "or")


def _format_weighted_terms(split: MultiwaySplit, factors: list[str]) -> list[str]:
    """Weight each branch's factor by its fraction of the rows. Above MAX_TERM_COUNT, merge equal terms."""
    terms = [
        f"{size}/{len(split.y)} × {factor}" for size, factor in zip(split.branch_sizes, factors, strict=True)
    ]
    if len(terms) <= MAX_TERM_COUNT:
        return terms
    return [term if count == 1 else f"{count} × {term}" for term, count in Counter(terms).items()]


def _format_gain_formula(split: MultiwaySplit) -> str:
    weights = split.branch_sizes / len(split.y)

    def compute_gain(parent_entropy: np.ndarray, *entropies: np.ndarray) -> np.ndarray:
        return parent_entropy - sum(weight * value for weight, value in zip(weights, entropies, strict=True))

    parent_entropy, *entropies, gain = round_operands(
        compute_gain, [split.parent_entropy, *split.branch_entropies], split.gain, format_impurity.decimals
    )
    terms = _format_weighted_terms(split, [entropy[0] for entropy in entropies])
    return f"gain  =  {parent_entropy[0]} − {' − '.join(terms)}  =  {gain[0]}"


def _format_gain_ratio_formula(split: MultiwaySplit) -> str:
    gain, information, ratio = round_operands(
        np.divide, [split.gain, split.split_information], split.gain_ratio, format_impurity.decimals
    )
    return f"gain ratio  =  gain / split information  =  {gain[0]} / {information[0]}  =  {ratio[0]}"
