"""The text of the panes that show the row: its values, its rules and the row picker."""

from collections.abc import Sequence

import numpy as np

from explainer.formatting.numbers import format_compact
from explainer.formatting.split_conditions import (
    MAX_TITLE_CONDITION_LENGTH,
    abbreviate_condition,
    get_row_category,
)
from explainer.lessons.path.decision_path import DecisionPath, PathDecision, QuerySample, round_feature_value
from explainer.text import format_count

OVERRIDE_SUFFIX = " (typed)"
PARTIAL_PATH_HEADING = "Its path so far"
FULL_PATH_HEADING = "Its whole path"
CONTINUATION_HEADING = "…continued"
INITIAL_SUM_HEADING = "Before any tree"
PICKER_HINT = "click one to follow it"
SHORT_PICKER_HINT = "click to follow"
FOLLOW_ROW_LABEL = "Follow this row"


def format_row_name(sample: QuerySample) -> str:
    return "the typed row" if sample.overridden_columns else format_original_row_name(sample)


def format_original_row_name(sample: QuerySample) -> str:
    return f"row {sample.row_index + 1}"


def format_row_values(sample: QuerySample, decisions: Sequence[PathDecision]) -> dict[str, str]:
    """Return the row's values by original column, rounded consistently with `decisions`."""
    values = {}
    for feature, value in zip(sample.dataset.features, sample.X[0], strict=True):
        if np.isnan(value):
            values[feature.column] = "missing"
        elif feature.levels:
            values[feature.column] = get_row_category(sample.row, feature.column, 0)
        else:
            feature_decisions = (decision for decision in decisions if decision.feature == feature)
            values[feature.column] = format_compact(round_feature_value(value, feature_decisions))
    return values


def format_values_heading(sample: QuerySample, visible_count: int, column_count: int) -> str:
    name = format_row_name(sample).capitalize()
    return f"{name}: {visible_count} of {column_count} columns" if visible_count < column_count else name


def format_picker_heading(sample: QuerySample, plotted_count: int, is_wide: bool) -> str:
    other_count = len(sample.dataset) - 1
    others = format_count(other_count, f"other {sample.dataset.row_noun}" if is_wide else "other")
    return f"{plotted_count:,} of {others}" if plotted_count < other_count else others


def format_path_heading(tree_number: int) -> str:
    return f"Its path through tree {tree_number}"


def format_clause(decision: PathDecision, is_abbreviated: bool = False) -> str:
    """Return what is true of the row at this split. Abbreviation names fewer categories."""
    column = decision.feature.column
    if decision.is_missing:
        return f"{column} is missing"
    if decision.rounded_threshold is not None:
        return f"{column} {decision.operator} {format_compact(decision.rounded_threshold)}"
    condition = decision.condition
    if is_abbreviated:
        condition = abbreviate_condition(condition, lambda text: len(text) <= MAX_TITLE_CONDITION_LENGTH)
    for operator, is_member in (("=", decision.goes_left), ("≠", not decision.goes_left)):
        if condition.startswith(prefix := f"{column} {operator} "):
            categories = condition.removeprefix(prefix)
            return f"{column} is {categories}" if is_member else f"{column} is not {categories}"
    return condition


def format_rule_lines(path: DecisionPath, consequent: str = "") -> list[str]:
    """Return the path as an if-then rule: one line per decision, and one for any `consequent`."""
    lines: list[str] = []
    for decision in path:
        clause = format_clause(decision, is_abbreviated=True)
        if decision.is_missing and decision.rounded_threshold is not None:
            clause = f"{clause} (goes “{decision.branch_label}”)"
        lines.append(f"and {clause}" if lines else f"if {clause}")
    if consequent:
        lines.append(f"then {consequent}" if path else f"always {consequent}")
    return lines


def format_omitted_rules(omitted_count: int) -> str:
    return f"if {omitted_count} earlier rules hold"
