"""The text of the steps after growth: the training fit, pruning, and the lookahead tree."""

from explainer.analysis.multi_output import get_output_datasets, is_weighted
from explainer.analysis.split_search import NodeSamples, compute_impurity_at_depth
from explainer.animation.timeline import StepText
from explainer.formatting.abbreviation import select_fitting_caption
from explainer.formatting.formulas import format_proportion
from explainer.formatting.numbers import (
    NumberFormat,
    choose_decimals,
    format_compact,
    format_percent,
    round_operands,
)
from explainer.lessons.common.tree_growth.compute import ClassificationFit, GrownTree, RegressionFit
from explainer.lessons.common.tree_growth.formulas import format_impurity_name
from explainer.lessons.common.tree_growth.lookahead import LookaheadTree
from explainer.lessons.common.tree_growth.pruning import PruningDecision
from explainer.text import format_count, join_sentences, join_with_conjunction


def describe_fit(
    fit: ClassificationFit | RegressionFit, skipped_split_count: int = 0, tree_name: str = "tree"
) -> StepText:
    """`skipped_split_count` is the number of splits that had no steps."""
    if isinstance(fit, RegressionFit):
        text = _describe_regression_fit(fit, tree_name)
    elif len(fit.correct_weights) > 1:
        text = _describe_joint_accuracy(fit, tree_name)
    elif is_weighted(fit.root.data):
        text = _describe_weighted_accuracy(fit, tree_name)
    else:
        text = _describe_accuracy(fit, tree_name)
    sentences = [text.caption, "These are the rows it learned from: new ones are harder."]
    if skipped_split_count:
        sentences.insert(0, f"{format_count(skipped_split_count, 'more split')} followed in the same way.")
    return text._replace(caption=join_sentences(*sentences))


def _describe_accuracy(fit: ClassificationFit, tree_name: str) -> StepText:
    data = fit.root.data
    correct_count = round(fit.correct_weights[0])
    baseline_count = round(fit.baseline_accuracies[0] * len(data))
    return StepText(
        f"The {tree_name} gets {correct_count:,} of {format_count(fit.row_count, data.row_noun)} right",
        f"It has {format_count(fit.leaf_count, 'leaf')}. "
        f"Always naming the most common class would get {baseline_count:,}.",
        format_proportion("training accuracy", correct_count, len(data)),
    )


def _describe_weighted_accuracy(fit: ClassificationFit, tree_name: str) -> StepText:
    total, correct, percentage = _format_accuracy_terms(fit)
    rows = format_count(fit.row_count, fit.root.data.row_noun)
    return StepText(
        f"The {tree_name} gets {percentage}% of the weight right",
        f"It has {format_count(fit.leaf_count, 'leaf')}. "
        f"Always naming the heaviest class would get {format_percent(fit.baseline_accuracies[0])}. "
        f"Unweighted, it gets {fit.correct_row_count:,} of {rows} right.",
        f"weighted training accuracy  =  {correct} / {total}  =  {percentage}%",
    )


def _describe_joint_accuracy(fit: ClassificationFit, tree_name: str) -> StepText:
    root = fit.root
    total, first_correct, second_correct, percentage = _format_accuracy_terms(fit)
    accuracies = join_with_conjunction(
        [
            f"{format_percent(weight / root.total_weight)} for {output.target_name}"
            for weight, output in zip(fit.correct_weights, get_output_datasets(root.data), strict=True)
        ]
    )
    baselines = join_with_conjunction([format_percent(accuracy) for accuracy in fit.baseline_accuracies])
    size = f"It has {format_count(fit.leaf_count, 'leaf')}."
    arithmetic = f"({first_correct} + {second_correct}) / (2 × {total})  =  {percentage}%"
    if is_weighted(root.data):
        return StepText(
            f"The {tree_name} gets {percentage}% of its answers right, by weight",
            f"{size} Its weighted accuracy is {accuracies}. "
            f"Always naming the heaviest class would get {baselines}.",
            f"mean weighted training accuracy  =  {arithmetic}",
        )
    return StepText(
        f"The {tree_name} gets {percentage}% of its answers right",
        f"{size} Its accuracy is {accuracies}. Always naming the most common class would get {baselines}.",
        f"mean training accuracy  =  {arithmetic}",
    )


def _format_accuracy_terms(fit: ClassificationFit) -> list[str]:
    """Return the total weight, the correct weight of each output, and the accuracy in percent."""
    terms = round_operands(
        lambda total, *correct_weights: 100 * sum(correct_weights) / len(correct_weights) / total,
        [fit.root.total_weight, *fit.correct_weights],
        100 * fit.accuracy,
        decimals=1,
        min_decimals=fit.root.weight_decimals,
    )
    return [term[0] for term in terms]


def _describe_regression_fit(fit: RegressionFit, tree_name: str) -> StepText:
    root = fit.root
    number_format = root.impurity_format
    *impurities, fraction = round_operands(
        lambda leaf_impurity, root_impurity: 1 - leaf_impurity / root_impurity,
        [fit.leaf_impurity / number_format.unit, root.impurity / number_format.unit],
        fit.removed_fraction,
        decimals=3,
        min_decimals=number_format.decimals,
    )
    numerator, denominator = (
        f"({impurity[0]}{number_format.suffix})" if number_format.exponent else impurity[0]
        for impurity in impurities
    )
    has_one_output = len(root.output_impurities) == 1
    percentage = format_percent(fit.removed_fraction)
    if root.impurity_name == "variance" and has_one_output and not is_weighted(root.data):
        title = f"The {tree_name} explains {percentage} of the variance"
        error_name = "mean squared error"
        score_name = "R²"
    else:
        error_name = format_impurity_name(root)
        title = f"The {tree_name} removes {percentage} of the {error_name}"
        score_name = "share removed"
    baseline = root.leaf_statistic if has_one_output else f"{root.leaf_statistic}s"
    return StepText(
        title,
        f"With {format_count(fit.leaf_count, 'leaf')}, "
        f"the {error_name} is {number_format(fit.leaf_impurity)}, "
        f"against {number_format(root.impurity)} for the {baseline} alone.",
        f"{score_name}  =  1 − {numerator} / {denominator}  =  {fraction[0]}",
    )


def choose_alpha_format(decision: PruningDecision) -> NumberFormat:
    """Return the format that distinguishes the branch's effective alpha from `ccp_alpha`."""
    number_format = NumberFormat.for_magnitude(decision.effective_alpha)
    magnitude = (decision.effective_alpha or decision.ccp_alpha) / number_format.unit
    number_format = number_format.with_decimals(choose_decimals(magnitude, 2))
    return number_format.distinguish_values(decision.effective_alpha, decision.ccp_alpha)


def describe_pruning_decision(decision: PruningDecision, root: NodeSamples, condition: str) -> StepText:
    """`condition` is the split condition of `decision.node`."""
    number_format = choose_alpha_format(decision)
    leaf_cost, branch_cost, effective_alpha = number_format.format_operands(
        lambda leaf_cost, branch_cost: (leaf_cost - branch_cost) / decision.extra_leaf_count,
        [decision.leaf_cost, decision.branch_cost],
        decision.effective_alpha,
    )
    ccp_alpha = format_compact(decision.ccp_alpha)
    if number_format.exponent:
        ccp_alpha += f" ({number_format.format_compact(decision.ccp_alpha)})"

    introduction = ""
    if decision.pruned_count:
        if decision.skipped_count:
            introduction = f"{format_count(decision.skipped_count, 'more link')} went in the same way."
        findings = (
            f"The weakest link left is the branch at {condition}. It saves {effective_alpha} per leaf.",
            f"The weakest link left saves {effective_alpha} per leaf.",
        )
    else:
        total_name = "weight" if is_weighted(root.data) else "rows"
        introduction = (
            f"A leaf's cost is its {format_impurity_name(root)} times its share of the {total_name}."
        )
        findings = (
            f"The weakest link, at {condition}, saves the least cost per extra leaf.",
            "The weakest link saves the least cost per extra leaf.",
        )
    if decision.is_pruned:
        title = f"Prune a branch that saves {effective_alpha} per leaf"
        conclusion = f"That is no more than the price, ccp_alpha = {ccp_alpha}, so it becomes a leaf."
    else:
        title = f"Keep a branch that saves {effective_alpha} per leaf"
        conclusion = f"That is more than the price, ccp_alpha = {ccp_alpha}, so pruning stops."
    return StepText(
        title,
        select_fitting_caption(*(join_sentences(introduction, finding, conclusion) for finding in findings)),
        "(cost as a leaf − cost as a branch) / extra leaves  =  "
        f"({leaf_cost} − {branch_cost}) / {decision.extra_leaf_count}  =  {effective_alpha}",
    )


def describe_lookahead(lookahead: LookaheadTree, grown: GrownTree) -> StepText:
    root = grown.root
    scan = lookahead.root_scan
    impurity_name = format_impurity_name(root)
    greedy_impurity = root.impurity_format(compute_impurity_at_depth(grown.tree, 2))
    lookahead_impurity = root.impurity_format(lookahead.impurity)
    if root.are_tied(lookahead.impurity, 0):
        outcome = "Yet one level later every leaf is pure."
    else:
        outcome = f"Yet one level later {impurity_name} is down to {lookahead_impurity}."
    return StepText(
        "The greedy tree is not the best tree",
        f"The cut {scan.conditions[lookahead.candidate_index]} gains only "
        f"{scan.format_candidate_gain(lookahead.candidate_index)}, so it lost to "
        f"{grown.get_scans(0)[0].best_condition}. "
        f"{outcome} A search that judges one cut at a time cannot see that.",
        f"{impurity_name} after two levels:   "
        f"greedy {greedy_impurity}     looking ahead {lookahead_impurity}",
    )
