"""The text of C4.5's two comparison steps: eligibility by gain, then the choice by gain ratio."""

import numpy as np

from explainer.analysis.multi_output import is_weighted
from explainer.analysis.split_search import TIE_TOLERANCE
from explainer.animation.timeline import StepText
from explainer.formatting.numbers import (
    choose_decimals,
    choose_distinguishing_decimals,
    format_fixed,
    round_operands,
)
from explainer.lessons.common.tree_growth.captions import format_title_condition
from explainer.lessons.common.tree_growth.compute import GainRatioComparison
from explainer.lessons.common.tree_growth.formulas import format_entropy_terms
from explainer.text import join_sentences, join_with_conjunction

_MAX_SUM_TERM_COUNT = 6
_MAX_LISTED_ELIGIBLE_COUNT = 3
_MIN_RATIO_DECIMALS = 3


def choose_gain_decimals(comparison: GainRatioComparison) -> int:
    """Return the decimals that distinguish every ineligible gain from the average."""
    min_decimals = comparison.best.gain_format.decimals
    ineligible_gains = [scan.gain for scan in comparison.scans if scan not in comparison.eligible_scans]
    if not ineligible_gains:
        return min_decimals
    return choose_distinguishing_decimals(max(ineligible_gains), comparison.average_gain, min_decimals)


def choose_ratio_decimals(comparison: GainRatioComparison) -> int:
    """Return the decimals that distinguish the best gain ratio from every lower eligible one."""
    best_ratio = comparison.best.gain_ratio
    min_decimals = _MIN_RATIO_DECIMALS
    if best_ratio > TIE_TOLERANCE:
        min_decimals = max(min_decimals, choose_decimals(best_ratio, 2))
    lower_ratios = [
        scan.gain_ratio for scan in comparison.eligible_scans if scan.gain_ratio < best_ratio - TIE_TOLERANCE
    ]
    if not lower_ratios:
        return min_decimals
    return choose_distinguishing_decimals(best_ratio, max(lower_ratios), min_decimals)


def describe_eligibility(comparison: GainRatioComparison) -> StepText:
    scan_count = len(comparison.scans)
    gains = sorted((scan.gain for scan in comparison.scans), reverse=True)
    terms = gains if scan_count <= _MAX_SUM_TERM_COUNT else [sum(gains)]
    *rounded_terms, average = round_operands(
        lambda *values: sum(values) / scan_count,
        terms,
        comparison.average_gain,
        choose_gain_decimals(comparison),
    )
    numerator = " + ".join(term[0] for term in rounded_terms)
    if len(terms) > 1:
        numerator = f"({numerator})"

    names = [scan.feature_name for scan in comparison.eligible_scans]
    if len(names) == 1:
        title = f"1 of {scan_count} features gains at least the average"
    else:
        title = f"{len(names)} of {scan_count} features gain at least the average"
    if len(names) > _MAX_LISTED_ELIGIBLE_COUNT:
        names[2:] = [f"{len(names) - 2} more"]
    return StepText(
        title,
        f"Each feature offers its best cut, and only those that gain at least the average, {average[0]}, are "
        f"eligible: {join_with_conjunction(names)}. "
        "This keeps a lopsided cut that gains little from winning on its ratio.",
        f"average gain  =  {numerator} / {scan_count}  =  {average[0]}",
    )


def describe_ratio_comparison(comparison: GainRatioComparison) -> StepText:
    best = comparison.best
    decimals = choose_ratio_decimals(comparison)
    gain, information, ratio = round_operands(
        np.divide, [best.gain, best.split_information], best.gain_ratio, decimals
    )
    entropy_terms = format_entropy_terms(
        best.child_weights, best.split_information, int(information.decimals[0]), best.node.weight_decimals
    )
    if is_weighted(best.node.data):
        definition = "Split information is the bits needed to say which side a row is on, by weight."
    else:
        definition = "Split information is the bits needed to say which side a row is on."
    return StepText(
        f"The best eligible ratio: {format_title_condition(best)}",
        join_sentences(
            definition, "The ratio is gain over that.", _describe_competitors(comparison, decimals)
        ),
        f"split information  =  {entropy_terms}  =  {information[0]}     "
        f"ratio  =  {gain[0]} / {information[0]}  =  {ratio[0]}",
    )


def _describe_competitors(comparison: GainRatioComparison, decimals: int) -> str:
    if tied_names := [scan.feature_name for scan in comparison.tied_scans]:
        others = (
            join_with_conjunction(tied_names) if len(tied_names) <= 2 else f"{len(tied_names)} other features"
        )
        return (
            f"It ties with {others}, and the random state settles the tie in favour of "
            f"{comparison.best.feature_name}."
        )
    if scan := comparison.higher_gain_scan:
        return (
            f"The cut on {scan.feature_name} gains more, but splits more evenly, "
            f"so its ratio is only {format_fixed(scan.gain_ratio, decimals)}."
        )
    if scan := comparison.higher_ratio_scan:
        return f"The cut on {scan.feature_name} has a higher ratio, but gains less than the average."
    if scan := comparison.runner_up:
        ratio = format_fixed(scan.gain_ratio, decimals)
        return f"The runner-up, on {scan.feature_name}, has a ratio of {ratio}."
    return "No other feature is eligible."
