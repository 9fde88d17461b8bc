"""The headings and labels of the bootstrap lesson's plots."""

from explainer.datasets import Dataset
from explainer.formatting.numbers import format_percent
from explainer.formatting.scores import ScoreFormat

ROWS_HEADING = "The rows"
TABLE_HEADING = "The table"
SAMPLE_COUNTS_HEADING = "How often each row was drawn"
BAG_FRACTIONS_HEADING = "Distinct rows in each bag"

ROW_LABEL = "row"
IN_BAG_LABEL = "in bag"
OUT_OF_BAG_LABEL = "out of bag"
ENSEMBLE_VOTE_LABEL = "all votes"
SINGLE_TREE_SERIES = "one tree"
ENSEMBLE_SERIES = "all so far"
TREE_COUNT_AXIS_TITLE = "trees"
BAG_AXIS_TITLE = "bag"
PERCENT_AXIS_TITLE = "% of the rows"
HISTOGRAM_BIN_LABELS = ("0", "1", "2", "3", "4+")


def format_tree_label(number: int) -> str:
    return f"tree {number}"


def get_test_label(data: Dataset) -> str:
    return "right?" if data.task.is_classification else "error"


def format_bag_heading(number: int) -> str:
    return f"Bag {number}: hollow rows were missed"


def format_fit_heading(number: int) -> str:
    return f"Tree {number}, grown on this bag"


def format_test_heading(number: int, outlines_errors: bool) -> str:
    if outlines_errors:
        return f"Tree {number}, tested on the hollow rows; mistakes outlined"
    return f"Tree {number}, tested on the hollow rows"


def format_single_tree_heading(number: int) -> str:
    return f"Tree {number} alone"


def format_projected_bag_heading(data: Dataset, number: int) -> str:
    return f"Tree {number}'s bag (2 of {len(data.features)} features shown)"


def format_projected_errors_heading(data: Dataset, number: int) -> str:
    return f"Tree {number}'s mistakes, outlined (2 of {len(data.features)} features shown)"


def format_average_heading(data: Dataset, tree_count: int) -> str:
    if tree_count == 0:
        return "No tree has voted yet"
    if tree_count == 1:
        return format_single_tree_heading(1)
    heading = "Trees 1 and 2, averaged" if tree_count == 2 else f"Trees 1 to {tree_count}, averaged"
    return f"{heading} (fainter where they disagree)" if data.task.is_classification else heading


def format_score_heading(data: Dataset, has_bags: bool) -> str:
    score_name = ScoreFormat(data).short_name
    return f"Out-of-bag {score_name}" if has_bags else f"These rows' {score_name}"


def format_expected_fraction_label(fraction: float) -> str:
    return f"dashed: the expected {format_percent(fraction)}"


def format_strip_test_heading(number: int) -> str:
    return f"Tree {number} on the rows it never saw"


def format_votes_heading(data: Dataset, shown_count: int, tree_count: int, has_bags: bool) -> str:
    """The votes of the last `shown_count` of `tree_count` trees are drawn."""
    votes = "Out-of-bag votes" if has_bags else "Votes"
    heading = f"{votes} of each tree" if shown_count == tree_count else f"{votes} of the last {shown_count}"
    return f"{heading}; wrong verdicts boxed" if data.task.is_classification else heading


def append_sample_size(heading: str, row_count: int) -> str:
    return f"{heading} ({row_count} rows shown)"


def format_histogram_heading(data: Dataset) -> str:
    return f"All {len(data):,} rows"


def format_histogram_axis_title(number: int) -> str:
    return f"draws into bag {number}"
