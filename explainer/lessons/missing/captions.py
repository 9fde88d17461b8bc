"""The prose about missing values, and the phrases that the lesson's other parts share."""

import numpy as np

from explainer.analysis.split_search import FeatureScan
from explainer.animation.timeline import StepText
from explainer.datasets import Dataset
from explainer.formatting.formulas import format_proportion
from explainer.formatting.numbers import NumberFormat, format_percent
from explainer.formatting.split_conditions import MISSING_SIDE_NAMES
from explainer.lessons.common.tree_growth.captions import choose_ranking_decimals, get_impurity_adjective
from explainer.lessons.missing.compute import (
    MISSING,
    PRESENT,
    RIGHT,
    DirectionSearch,
    GroupMeans,
    MedianImputation,
)
from explainer.text import format_count, join_sentences

LARGE_LOSS_RATIO = 0.9  # an imputed gain below this fraction of the original is called "only"

GROUP_LABELS = frozendict({MISSING: "with a gap", PRESENT: "with a value"})
MISSING_ROWS_HEADING = "With a gap"
CHOSEN_SPLIT_HEADING = "The split that is kept"
GAIN_HEADING = "Gain of every cut"
IMPUTED_ROWS_HEADING = "The same rows, filled"
IMPUTED_TREE_HEADING = "A new tree"
MISSING_LABEL = "gaps"
MEDIAN_LABEL = "median"
MEAN_LEGEND = "— mean"
ORIGINAL_COLUMN_LABEL = "as given"
KEPT_LABEL = "gaps kept"
IMPUTED_LABEL = "filled"


def describe_missing_values(data: Dataset, *, has_other_features: bool) -> StepText:
    missing_count = int(np.isnan(data.X).sum())
    name = data.features[0].name
    sentences = [
        "A gap is a missing value.",
        "It is neither below a cut nor above it, so a split needs a rule for it.",
    ]
    if has_other_features:
        sentences.append(describe_single_feature(name))
    return StepText(
        f"{name} is missing in {missing_count:,} of {format_count(len(data), data.row_noun)}",
        join_sentences(*sentences),
        format_proportion("share with a gap", missing_count, len(data)),
    )


def describe_group_means(groups: GroupMeans) -> StepText:
    missing_mean = format_mean(groups.data, groups.means[MISSING])
    present_mean = format_mean(groups.data, groups.means[PRESENT])
    name = format_mean_name(groups)
    means = f"The {name} is {missing_mean} in rows with a gap, and {present_mean} in the others."
    formula = format_mean_formulas(groups, list(GROUP_LABELS.items()))
    if groups.is_difference_significant:
        caption = f"{means} That a value is absent is itself a clue."
        return StepText("Here, a gap carries meaning", caption, formula)
    caption = f"{means} With this many rows, chance could explain that."
    return StepText("Here, a gap shows no clear meaning", caption, formula)


def describe_side(search: DirectionSearch, side: int) -> StepText:
    scan = search.scans_by_side[side]
    missing_values = format_count(scan.missing_count, "gap")
    candidates = format_count(len(scan.distinct_candidates), "cut")
    if side == RIGHT:
        sentences = [
            "Now the same rows join the high values, and the cut sweeps again.",
            f"The best is “{scan.best_condition}”.",
        ]
        if np.isinf(scan.best_candidate["threshold"]):
            sentences.append("That cut lies past every value, so it sets the gaps apart by themselves.")
    elif search.node == 0:
        sentences = [
            f"The tree puts {missing_values} with the low values and tries {candidates}.",
            f"The best is “{scan.best_condition}”.",
            define_gain(scan),
        ]
    else:
        rows = format_count(len(scan.values), "row")
        sentences = [
            f"The next split decides afresh, for the {rows} in its own node.",
            f"With {missing_values} on the left, the best of {candidates} is “{scan.best_condition}”.",
        ]
    title = f"With the gaps on the {MISSING_SIDE_NAMES[side]}, a cut gains up to {scan.formatted_gain}"
    return StepText(title, join_sentences(*sentences), scan.gain_formula[scan.best_index])


def describe_chosen_side(search: DirectionSearch, root: DirectionSearch) -> StepText:
    side_name = MISSING_SIDE_NAMES[search.chosen_side]
    other_name = MISSING_SIDE_NAMES[1 - search.chosen_side]
    chosen = search.scans_by_side[search.chosen_side]
    other = search.scans_by_side[1 - search.chosen_side]
    if chosen.node.are_tied(chosen.gain, other.gain):
        reason = "Both sides gain the same, so the first one found stays."
        formula = (
            f"gain with gaps {side_name}: {chosen.formatted_gain}      "
            f"with gaps {other_name}: {chosen.formatted_gain}"
        )
    else:
        reason = "That side gains more."
        decimals = choose_ranking_decimals([chosen, other])
        operator = ">" if chosen.gain > other.gain else "<"
        formula = (
            f"gain with gaps {side_name}: {chosen.node.format_gain(chosen.gain, decimals)}   {operator}   "
            f"with gaps {other_name}: {chosen.node.format_gain(other.gain, decimals)}"
        )
    title = f"This split sends the gaps {side_name}"
    if search is root:
        title = f"The split sends the gaps {side_name}"
        consequence = (
            "The split stores it, and a new row with a gap goes the same way. "
            "XGBoost and LightGBM treat gaps like this in every tree."
        )
    elif search.chosen_side == root.chosen_side:
        consequence = "The first split chose it too, but each split stores a side of its own."
    else:
        consequence = f"The first split sent them {other_name}: each split stores a side of its own."
    return StepText(title, join_sentences(reason, consequence), formula)


def describe_imputation(imputation: MedianImputation, groups: GroupMeans) -> StepText:
    name = groups.data.features[0].name
    if groups.is_difference_significant:
        effect = "Those rows now look ordinary, and the clue is buried among their neighbours."
    else:
        effect = "Those rows now look ordinary."
    observed_count = imputation.observed_median_count
    imputed_count = imputation.imputed_count
    addition = f"{observed_count} + {imputed_count}"
    return StepText(
        f"The usual repair: fill each gap with the median, {format_median(imputation)}",
        f"Many models cannot take a gap, so it is given the middle value of {name}. {effect}",
        f"rows at the median  =  real + filled  =  {addition}  =  {observed_count + imputed_count}",
    )


def describe_refit(imputation: MedianImputation) -> StepText:
    before = imputation.original_scan
    after = imputation.search.best_scan
    formula = after.gain_formula[after.best_index]
    if before.node.are_tied(before.gain, after.gain):
        return StepText(
            f"After filling, the best cut still gains {after.formatted_gain}",
            "The median lies on the side that the gaps chose anyway, so this split loses nothing.",
            formula,
        )
    if after.gain / before.gain < LARGE_LOSS_RATIO:
        title = f"After filling, the best cut gains only {after.formatted_gain}"
    else:
        title = f"After filling, the best cut gains {after.formatted_gain}"
    gain_format = before.gain_format
    if gain_format == after.gain_format and gain_format.compare_values(before.gain, after.gain) == 0:
        comparison = "With gaps kept it gained slightly more."
    else:
        comparison = f"With gaps kept it gained {before.formatted_gain}."
    if imputation.observed_median_count:
        rows = format_count(imputation.observed_median_count, "row")
        consequence = f"No cut can part the filled rows from the {rows} whose value really is the median."
    else:
        consequence = "To set those rows apart takes a cut on each side of the median."
    reason = "A filled row must go wherever the median goes, so the split has lost its choice."
    return StepText(title, join_sentences(comparison, reason, consequence), formula)


def describe_single_feature(name: str) -> str:
    return f"For now, the tree sees only {name}."


def define_gain(scan: FeatureScan) -> str:
    adjective = get_impurity_adjective(scan.node.data)
    return (
        f"A cut's gain is the fall in {scan.node.impurity_name}, a measure of how {adjective} the rows are."
    )


def format_median(imputation: MedianImputation) -> str:
    return f"{imputation.median:.6g}".replace("-", "−")


def format_mean(data: Dataset, mean: float) -> str:
    return format_percent(mean, 0) if data.task.is_classification else NumberFormat.for_target(data)(mean)


def format_mean_name(groups: GroupMeans) -> str:
    if groups.class_index is None:
        return f"mean {groups.data.target_name}"
    return f"share of “{groups.data.class_names[groups.class_index]}”"


def format_mean_formulas(groups: GroupMeans, labeled_groups: list[tuple[int, str]]) -> str:
    """Return one formula for each (group index, label), on one line."""
    formulas = []
    for group, label in labeled_groups:
        mean = format_mean(groups.data, groups.means[group])
        if groups.class_index is None:
            formulas.append(f"{label}: {mean}")
        else:
            indicators = groups.values[groups.group_indices == group]
            formulas.append(f"{label}: {indicators.sum()} / {len(indicators)}  =  {mean}")
    return "      ".join(formulas)


def format_means_heading(groups: GroupMeans) -> str:
    return f"The {format_mean_name(groups)}"


def format_dataset_heading(data: Dataset) -> str:
    return f"All {format_count(len(data), data.row_noun)}"


def format_node_heading(search: DirectionSearch) -> str:
    if search.node == 0:
        return format_dataset_heading(search.data)
    return f"The {format_count(int(search.row_mask.sum()), search.data.row_noun)} in this node"


def format_side_heading(side: int) -> str:
    return f"If the gaps go {MISSING_SIDE_NAMES[side]}"


def format_side_label(side: int) -> str:
    return f"gaps {MISSING_SIDE_NAMES[side]}"
