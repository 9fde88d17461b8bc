"""The text of one row's path through a single tree."""

from dataclasses import dataclass
from typing import Protocol

from explainer.animation.timeline import StepText
from explainer.formatting.abbreviation import select_fitting_caption
from explainer.formatting.numbers import format_compact, parse_compact
from explainer.formatting.split_conditions import MAX_TITLE_CONDITION_LENGTH, list_condition_variants
from explainer.lessons.path.compute import TreeTrace
from explainer.lessons.path.decision_path import DecisionPath, PathDecision, to_shortest_decimal
from explainer.lessons.path.prediction_format import PredictionFormat
from explainer.lessons.path.row_captions import format_clause
from explainer.text import format_count, join_sentences, join_with_conjunction

MAX_SENTENCE_LENGTH = 150  # in characters


class TreePathCaptions(Protocol):
    """The text that differs between a tree that the lesson fitted and an imported one."""

    @property
    def heading(self) -> str: ...

    @property
    def consequent(self) -> str:
        """The end of the path's if-then rule, as in "predict churned"."""

    def describe_root(self) -> StepText: ...

    def describe_missing_value(self, decision: PathDecision) -> str:
        """Return a sentence on why a missing value takes its branch."""

    def describe_child(self, decision: PathDecision) -> str:
        """Return a sentence on the rows in `decision.child`."""

    def describe_leaf(self) -> StepText: ...

    def format_node_formula(self, node: int) -> str: ...


@dataclass(frozen=True, eq=False)
class FittedTreeCaptions:
    """Implements `TreePathCaptions` for a tree whose training rows are known."""

    trace: TreeTrace
    prediction_format: PredictionFormat
    heading = "One tree"

    @property
    def prediction(self) -> str:
        return self.prediction_format.format_prediction(self.trace.prediction)

    @property
    def consequent(self) -> str:
        return f"predict {self.prediction}"

    def describe_root(self) -> StepText:
        return StepText(
            "The row starts at the root of a single tree",
            "Each box is a node, and the root is the top one, which holds every training row. A node asks "
            "one question about one column, and the answer picks the branch to follow.",
            self.format_node_formula(0),
        )

    def describe_missing_value(self, decision: PathDecision) -> str:
        row_counts = self.trace.tree.row_count
        branch = decision.branch_label
        if decision.node_has_missing:
            return f"The tree learned to send such gaps along “{branch}”."
        if 2 * row_counts[decision.child] >= row_counts[decision.node]:
            return f"No training row here had that gap, so it goes with the most rows, along “{branch}”."
        return f"No training row here had that gap, so it goes the default way, along “{branch}”."

    def describe_child(self, decision: PathDecision) -> str:
        prediction_format = self.prediction_format
        values = self.trace.tree.value[:, prediction_format.class_index]
        before = prediction_format.format_value(values[decision.node])
        after = prediction_format.format_value(values[decision.child])
        rows = format_count(int(self.trace.tree.row_count[decision.child]), prediction_format.data.row_noun)
        statistic = prediction_format.statistic_name
        if before == after:
            return f"It joins {rows}, and the {statistic} stays at {after}."
        return f"It joins {rows}, and the {statistic} goes from {before} to {after}."

    def describe_leaf(self) -> StepText:
        if self.trace.path:
            caption = summarize_path(self.trace.path, f"the tree predicts {self.prediction}")
        else:
            caption = "The tree found no question to ask, so every row gets this answer."
        return StepText(
            f"The tree says {self.prediction}", caption, self.format_node_formula(self.trace.leaf)
        )

    def format_node_formula(self, node: int) -> str:
        tree = self.trace.tree
        value = tree.value[node, self.prediction_format.class_index]
        return self.prediction_format.format_mean_formula(int(tree.row_count[node]), value)


def describe_decision(captions: TreePathCaptions, decision: PathDecision, value: str) -> StepText:
    """`value` is the row's value of the split's feature, as displayed."""
    if decision.is_missing and not decision.is_missingness_split:
        reasons = [f"This row has no {decision.feature.column}. {captions.describe_missing_value(decision)}"]
    else:
        reasons = _list_reason_variants(decision, value)
    child_sentence = captions.describe_child(decision)
    caption = select_fitting_caption(*(join_sentences(reason, child_sentence) for reason in reasons))
    formula = captions.format_node_formula(decision.child)
    if decision.rounded_threshold is not None and not decision.is_missing:
        formula = f"{value} {decision.operator} {format_compact(decision.rounded_threshold)}     {formula}"
    return StepText(_format_decision_title(decision), caption, formula)


def summarize_path(path: DecisionPath, conclusion: str) -> str:
    """Return the reasons for `conclusion`, a clause such as "the tree predicts churned"."""
    clauses = join_with_conjunction(list(dict.fromkeys(map(format_clause, path))))
    if len(clauses) > MAX_SENTENCE_LENGTH:
        summary = f"The {len(path)} rules on its path all hold, so {conclusion}."
    else:
        summary = f"Because {clauses}, {conclusion}."
    if len(summary) >= MAX_SENTENCE_LENGTH:
        return summary
    return join_sentences(summary, "The row has reached a leaf, where the questions end.")


def _format_decision_title(decision: PathDecision) -> str:
    clause = format_clause(decision)
    if decision.is_missing or len(clause) <= MAX_TITLE_CONDITION_LENGTH:
        return f"{clause}: go left" if decision.goes_left else f"{clause}: go right"
    return "The answer is yes: go left" if decision.goes_left else "The answer is no: go right"


def _list_reason_variants(decision: PathDecision, value: str) -> list[str]:
    """Return the split's condition with its outcome, from the most detailed variant to the shortest."""
    column = decision.feature.column
    if decision.rounded_threshold is not None:
        shortest = format_compact(to_shortest_decimal(parse_compact(value)))
        if len(shortest) < len(value):
            value = f"{shortest}, which single precision stores as {value}"
    outcome = f"Here {column} is {value}, so the answer is {decision.branch_label}."
    short_outcome = f"Here it is {value}, so the answer is {decision.branch_label}."
    variants = [
        f"The node asks “{condition}?” {sentence}"
        for condition in list_condition_variants(decision.condition)
        for sentence in (outcome, short_outcome)
    ]
    return [*variants, f"The node asks about {column}. {short_outcome}"]
