"""The text of an imported tree's leaves, and of the finished tree."""

from typing import NamedTuple

import numpy as np

from explainer.animation.timeline import StepText
from explainer.formatting.formulas import FormulaTemplate, format_proportion
from explainer.formatting.numbers import NumberFormat, RoundedNumbers, format_compact, round_operands
from explainer.lessons.common.tree_growth import pane_captions
from explainer.lessons.common.tree_growth.formulas import format_impurity_formula
from explainer.lessons.explain.split_captions import format_row_count, format_tree_name
from explainer.lessons.explain.tree_compute import OpenedTree
from explainer.text import format_count, join_sentences, join_with_conjunction

# Text inside the tree diagram.
BOOSTED_LEAF_VERB = "add"
BOOSTED_STATISTIC_NAME = "mean or leaf value"
STORED_STATISTIC_NAME = "value"
BOOTSTRAP_WEIGHT_UNIT = "draws"
STORED_WEIGHTS_LEGEND = "bars: training rows"

_REGULARIZATION_PARAMETERS = (
    "ccp_alpha",
    "min_impurity_decrease",
    "gamma",
    "min_child_weight",
    "lambda_l1",
    "reg_alpha",
)


class LeafTemplates(NamedTuple):
    """Format strings for what a leaf does with its `{value}`."""

    title: str
    root_title: str
    consequent: str  # ends an if-then rule
    conclusion: str


class StoppingReason(NamedTuple):
    label: str
    leaf_sentence: str
    root_sentence: str


_PREDICTING_TEMPLATES = LeafTemplates(
    "This leaf predicts {value}",
    "{tree} is a single leaf, which predicts {value}",
    "predict {value}",
    "the tree predicts {value}",
)
_VOTING_TEMPLATES = LeafTemplates(
    "This leaf votes {value}",
    "{tree} is a single leaf, which votes {value}",
    "vote {value}",
    "the tree votes {value}",
)
_ADDING_TEMPLATES = LeafTemplates(
    "This leaf adds {value}",
    "{tree} is a single leaf, which adds {value}",
    "add {value}",
    "the tree adds {value}",
)


def get_leaf_templates(opened: OpenedTree) -> LeafTemplates:
    if opened.is_boosted:
        return _ADDING_TEMPLATES
    return _PREDICTING_TEMPLATES if opened.is_whole_model else _VOTING_TEMPLATES


def format_boosted_node(value: str, is_leaf: bool) -> str:
    return f"add {value}" if is_leaf else f"mean {value}"


def format_leaf_label(opened: OpenedTree, leaf: int) -> str:
    reason = _describe_stopping_reason(opened, leaf)
    return reason.label if reason else ""


def build_row_formula(opened: OpenedTree, leaf_decimals: int) -> FormulaTemplate:
    """Return one line for each plotted row."""
    if not opened.is_boosted:
        return pane_captions.build_row_formula(opened.data, opened.tree)
    row_indices = opened.data.plotted_indices
    leaf_values = opened.tree.value[opened.leaf_indices[row_indices], 0]
    row_numbers = RoundedNumbers.from_values(row_indices + 1)
    return FormulaTemplate(
        "row ", row_numbers, ":   its leaf adds ", RoundedNumbers.from_values(leaf_values, leaf_decimals)
    )


def describe_leaf(opened: OpenedTree, leaf: int, value: str) -> StepText:
    """`value` is the leaf's class or number, as the tree diagram displays it."""
    templates = get_leaf_templates(opened)
    if len(opened.tree) == 1:
        title = templates.root_title.format(tree=format_tree_name(opened), value=value)
        sentences = [_explain_unsplit_root(opened)]
    else:
        title = templates.title.format(value=value)
        sentences = [_explain_unsplit_leaf(opened, leaf)]
    if opened.is_boosted:
        sentences.append("Its value is the model's own, with the learning rate included.")
    if not opened.tree.row_count[leaf]:
        return StepText(title, join_sentences(*sentences, "None of these rows reaches it."), "rows  =  0")
    caption = join_sentences(*sentences, f"It holds {format_row_count(opened, leaf)} here.")
    return StepText(title, caption, _format_leaf_formula(opened, leaf, value))


def describe_result(opened: OpenedTree, omitted_split_count: int, leaf_decimals: int) -> StepText:
    tree = opened.tree
    name = format_tree_name(opened)
    caption = _describe_tree_size(opened, omitted_split_count)
    if opened.is_boosted:
        leaf_format = NumberFormat(leaf_decimals)
        leaf_values = tree.value[tree.leaves]
        lowest = leaf_format(leaf_values.min())
        highest = leaf_format(leaf_values.max())
        title = f"{name} adds {lowest}" if lowest == highest else f"{name} adds from {lowest} to {highest}"
        return StepText(title, caption, f"smallest leaf  =  {lowest}      largest leaf  =  {highest}")
    total_loss, row_count = opened.sum_losses()
    if opened.data.task.is_classification:
        correct_count = row_count - round(total_loss)
        title = f"{name} gets {correct_count:,} of {format_row_count(opened, 0)} right"
        return StepText(title, caption, format_proportion("accuracy", correct_count, row_count))
    mean_loss = total_loss / row_count
    loss_format = NumberFormat.for_magnitude(max(mean_loss, opened.data.y.var() * 1e-3))
    total, mean = loss_format.format_operands(lambda total: total / row_count, [total_loss], mean_loss)
    title = f"{name} has a mean squared error of {mean} here"
    return StepText(title, caption, f"mean squared error  =  {total} / {row_count}  =  {mean}")


def _describe_stopping_reason(opened: OpenedTree, leaf: int) -> StoppingReason | None:
    criteria = opened.check_stopping_criteria(leaf)
    stored = opened.stored_tree
    if criteria.is_pure:
        target_name = opened.data.target_name
        return StoppingReason(
            "pure",
            f"It was not split, because its training rows all had the same {target_name}.",
            f"Nothing was split, because its training rows all had the same {target_name}.",
        )
    if criteria.is_at_max_depth:
        depth = stored.depth[leaf]
        return StoppingReason(
            "depth limit",
            f"It was not split, because it is at the depth limit of {depth}.",
            f"Nothing was split, because it is at the depth limit of {depth}.",
        )
    if name := criteria.min_rows_parameter:
        minimum = int(opened.hyperparameters[name])
        count = int(stored.row_count[leaf])
        return StoppingReason(
            "too few rows",
            f"It was not split, because {name} is {minimum:,}, and its training rows were only {count:,}.",
            f"Nothing was split, because {name} is {minimum:,}, and its training rows were only {count:,}.",
        )
    return None


def _explain_unsplit_leaf(opened: OpenedTree, leaf: int) -> str:
    if reason := _describe_stopping_reason(opened, leaf):
        return reason.leaf_sentence
    return "The model does not record why it was not split."


def _explain_unsplit_root(opened: OpenedTree) -> str:
    if reason := _describe_stopping_reason(opened, 0):
        return reason.root_sentence
    sentences = ["The model does not record why nothing was split."]
    settings = [
        f"{name} = {format_compact(value)}"
        for name in _REGULARIZATION_PARAMETERS
        if (value := opened.hyperparameters.get(name))
    ]
    if settings:
        sentences.append(f"A split had to get past {join_with_conjunction(settings)}.")
    return join_sentences(*sentences)


def _format_leaf_formula(opened: OpenedTree, leaf: int, value: str) -> str:
    if not opened.is_boosted:
        return format_impurity_formula(opened.select_node_samples(leaf))
    if not opened.is_target_known:
        return f"added  =  {value}"
    residual_sum, weight_sum = opened.sum_node_targets(leaf)
    residual_format = NumberFormat.for_target(opened.data)
    if opened.fitted.training_weights is not None:
        mean_residual = residual_format(residual_sum / (weight_sum or 1))
        return f"weighted mean residual  =  {mean_residual}        added  =  {value}"
    total, mean = round_operands(
        lambda total: total / weight_sum, [residual_sum], residual_sum / weight_sum, residual_format.decimals
    )
    return f"mean residual  =  {total[0]} / {round(weight_sum)}  =  {mean[0]}        added  =  {value}"


def _describe_tree_size(opened: OpenedTree, omitted_split_count: int) -> str:
    tree = opened.tree
    sentences = []
    if omitted_split_count == 1:
        sentences.append("1 more split completes it.")
    elif omitted_split_count:
        sentences.append(f"{omitted_split_count:,} more splits complete it.")
    sentences.append(f"It has {format_count(len(tree.leaves), 'leaf')} and a depth of {tree.depth.max()}.")
    if empty_leaf_count := int(np.count_nonzero(tree.row_count[tree.leaves] == 0)):
        sentences.append(f"These rows leave {format_count(empty_leaf_count, 'leaf')} empty.")
    if len(tree) > 1:
        sentences.append("The shares of gain are those that it recorded in training.")
    return join_sentences(*sentences)
