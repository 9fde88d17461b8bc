"""The text of a leaf's step: why it is not split, and what it predicts."""

import numpy as np

from explainer.analysis.multi_output import get_output_datasets, is_weighted, split_by_output
from explainer.analysis.split_search import NodeSamples
from explainer.animation.timeline import StepText
from explainer.formatting.abbreviation import select_fitting_caption
from explainer.formatting.numbers import choose_distinguishing_decimals, format_compact, format_percent
from explainer.lessons.common.tree_growth.captions import format_leaf_statistic
from explainer.lessons.common.tree_growth.formulas import format_impurity_formula
from explainer.text import format_count, join_sentences, join_with_conjunction
from explainer.trees import StopReason, Tree

STOP_LABELS = frozendict(
    {
        StopReason.PURE: "pure",
        StopReason.MAX_DEPTH: "depth limit",
        StopReason.MIN_SAMPLES_SPLIT: "too few rows",
        StopReason.MIN_SAMPLES_LEAF: "too few rows",
        StopReason.MIN_WEIGHT_LEAF: "too light",
        StopReason.NO_VALID_SPLIT: "no cut",
        StopReason.MAX_LEAF_NODES: "leaf limit",
        StopReason.PRUNED: "pruned",
    }
)


def get_leaf_labels(tree: Tree) -> dict[int, str]:
    return {leaf: STOP_LABELS[StopReason(tree.stop_reason[leaf])] for leaf in tree.leaves.tolist()}


def describe_leaf(samples: NodeSamples, tree: Tree, leaf: int, prediction: str, is_first: bool) -> StepText:
    """`prediction` is the leaf's formatted prediction. The lesson's first leaf also defines the term."""
    stop = StopReason(tree.stop_reason[leaf])
    row_count = int(tree.row_count[leaf])
    sentences = [_describe_stop(stop, samples, row_count)]
    if samples.data.task.is_regression:
        sentences.append(
            f"It predicts the {format_leaf_statistic(samples)} {_join_target_names(samples)} "
            f"of its {format_count(row_count, samples.data.row_noun)}."
        )
    elif stop != StopReason.PURE:
        sentences.append(_describe_majority_class(samples, tree, leaf))
    caption = join_sentences(*sentences)
    if is_first:
        caption = select_fitting_caption(f"A leaf is a node that is not split. {caption}", caption)
    return StepText(f"This leaf predicts {prediction}", caption, format_impurity_formula(samples))


def _describe_majority_class(samples: NodeSamples, tree: Tree, leaf: int) -> str:
    data = samples.data
    output_proportions = [output_tree.value[leaf] for _, output_tree in split_by_output(data, tree)]
    correct_weights = join_with_conjunction(
        [
            _format_weight(samples, proportions.max() * samples.total_weight)
            for proportions in output_proportions
        ]
    )
    owner = "each target's" if len(output_proportions) > 1 else "its"
    is_tied = any(
        np.count_nonzero(proportions == proportions.max()) > 1 for proportions in output_proportions
    )
    tie_note = " (a tie, which goes to the first class)" if is_tied else ""
    if is_weighted(data):
        total_weight = _format_weight(samples, samples.total_weight)
        return (
            f"It predicts {owner} heaviest class, "
            f"with {correct_weights} of its weight of {total_weight}{tie_note}."
        )
    rows = format_count(int(tree.row_count[leaf]), data.row_noun)
    return f"It predicts {owner} most common class, right for {correct_weights} of {rows}{tie_note}."


def _describe_stop(stop: StopReason, samples: NodeSamples, row_count: int) -> str:
    params = samples.tree_params
    match stop:
        case StopReason.PURE:
            return _describe_pure_leaf(samples, row_count)
        case StopReason.MAX_DEPTH:
            return f"It stops because it is at the depth limit of {params.max_depth}."
        case StopReason.MIN_SAMPLES_SPLIT:
            return (
                f"It stops because a node needs {format_compact(params.min_samples_split)} rows to be split, "
                f"and it has {row_count:,}."
            )
        case StopReason.MIN_SAMPLES_LEAF:
            return (
                f"It stops because {format_count(row_count, samples.data.row_noun)} cannot fill two leaves "
                f"of at least {format_compact(params.min_samples_leaf)}."
            )
        case StopReason.MIN_WEIGHT_LEAF:
            fraction = samples.total_weight / samples.data.training_data.weight.sum()
            decimals = choose_distinguishing_decimals(
                100 * fraction, 200 * params.min_weight_fraction_leaf, 1
            )
            return (
                f"It stops because a leaf needs {_format_min_leaf_weight(samples)}, "
                f"and its {format_percent(fraction, decimals)} cannot fill two."
            )
        case StopReason.NO_VALID_SPLIT:
            return _describe_missing_split(samples)
        case StopReason.MAX_LEAF_NODES:
            return f"It stops because the tree has reached its limit of {params.max_leaf_nodes} leaves."
        case StopReason.PRUNED:
            return "It stops because the branch below it was pruned."
    raise ValueError(f"stop must be the stop reason of a leaf, got {stop!r}.")


def _describe_pure_leaf(samples: NodeSamples, row_count: int) -> str:
    data = samples.data
    if row_count == 1:
        return f"It holds a single {data.row_noun}."
    rows = format_count(row_count, data.row_noun)
    if data.task.is_classification and len(get_output_datasets(data)) == 1:
        return f"Its {rows} are all of one class, so there is nothing left to split."
    return f"Its {rows} all have the same {_join_target_names(samples)}, so there is nothing left to split."


def _describe_missing_split(samples: NodeSamples) -> str:
    params = samples.tree_params
    requirements = []
    if params.min_samples_leaf != 1:
        requirements.append(f"{format_compact(params.min_samples_leaf)} rows")
    if params.min_weight_fraction_leaf > 0:
        requirements.append(_format_min_leaf_weight(samples))
    if samples.impurity_name == "deviance" and any(
        0 in output.y[samples.row_mask] for output in get_output_datasets(samples.data)
    ):
        requirements.append("a target above 0")
    if not requirements:
        return "It stops because no cut tells its rows apart."
    return f"It stops because no cut leaves {join_with_conjunction(requirements)} on each side."


def _format_min_leaf_weight(samples: NodeSamples) -> str:
    percentage = format_compact(100 * samples.tree_params.min_weight_fraction_leaf)
    return (
        f"{percentage}% of all the weight" if is_weighted(samples.data) else f"{percentage}% of all the rows"
    )


def _format_weight(samples: NodeSamples, weight: float) -> str:
    return f"{weight:,.{samples.weight_decimals}f}"


def _join_target_names(samples: NodeSamples) -> str:
    return join_with_conjunction([output.target_name for output in get_output_datasets(samples.data)])
