"""Captions for the example tree: from a row's gradient and hessian to a leaf's weight and a split's gain."""

import numpy as np

from explainer.animation.timeline import StepText
from explainer.datasets import Dataset
from explainer.datasets.train_test_split import Holdout, describe_holdout
from explainer.formatting.formulas import EQUALS, FormulaTemplate
from explainer.formatting.numbers import (
    choose_decimals,
    format_compact,
    format_fixed,
    format_significant,
    round_operands,
)
from explainer.formatting.split_conditions import BRANCH_LABELS
from explainer.lessons.common.newton.captions import choose_row_decimals
from explainer.lessons.common.newton.compute import GradientSums
from explainer.lessons.xgboost.compute import ExampleTree
from explainer.text import format_count, join_sentences
from explainer.training.newton_params import NewtonParams

MAX_DECIMALS = 6

HESSIANS_HEADING = "Hessians"
UNSAMPLED_ROWS_HEADING = "Hollow rows are hidden"
ROW_LOSS_HEADING = "One row's loss, if it moves"
NODE_LOSS_HEADING = "Change in the node's loss, with the penalty"
RANKING_HEADING = "The best gains at the root"
LEAF_WEIGHTS_HEADING = "The leaves' weights, from left to right"
HESSIAN_AXIS_TITLE = "hessian h"
MARGIN_CHANGE_AXIS_TITLE = "move w"
WEIGHT_AXIS_TITLE = "weight w"
LOSS_LABEL = "loss"
FIRST_ORDER_LABEL = "slope g"
SECOND_ORDER_LABEL = "parabola"
ROOT_LABEL = "the root"
WEIGHT_OPACITY_NOTE = "Fainter leaves have weights nearer 0"


def format_weight_formula(sums: GradientSums, reg_lambda: float) -> str:
    weight = sums.compute_weight(reg_lambda)
    decimals = min(MAX_DECIMALS, choose_decimals(weight))
    G, H, w = round_operands(lambda G, H: -G / (H + reg_lambda), sums, weight, decimals, min_decimals=1)
    return (
        f"w  =  −G / (H + λ)  =  −{G.with_parentheses()[0]} / ({H[0]} + {format_compact(reg_lambda)})"
        f"  =  {w[0]}"
    )


def format_capacity(params: NewtonParams) -> str:
    rounds = format_count(params.n_estimators, "round")
    return f"depth {params.max_depth}, rate {format_compact(params.learning_rate)} and {rounds}"


def format_prediction_axis_title(data: Dataset) -> str:
    if data.task.is_classification:
        return f"p, the probability of {data.class_names[1]} so far"
    return "prediction so far"


def format_table_heading(row_count: int, data: Dataset) -> str:
    return f"{row_count} of the {len(data):,} training rows"


def format_table_columns(example: ExampleTree, rows: np.ndarray, has_hessians: bool) -> dict[str, list[str]]:
    """The gradients are differences of the rounded columns, so that each line is correct as displayed."""
    is_classification = example.round_.data.task.is_classification
    decimals = choose_row_decimals(example.round_)
    predictions = example.predictions[rows]
    y_true = example.y_true[rows]

    def format_cells(values: np.ndarray, decimals: int) -> list[str]:
        return [format_fixed(value, decimals) for value in values]

    columns = {
        "p" if is_classification else "prediction": format_cells(predictions, decimals),
        "truth y": format_cells(y_true, 0 if is_classification else decimals),
        "gradient g": format_cells(predictions.round(decimals) - y_true.round(decimals), decimals),
    }
    if has_hessians:
        columns["hessian h"] = format_cells(example.round_.hessians[rows], 3 if is_classification else 0)
    return columns


def format_node_lines(name: str, row_count: int, sums: GradientSums, reg_lambda: float) -> list[str]:
    G, H = (format_fixed(total, max(1, min(MAX_DECIMALS, choose_decimals(total)))) for total in sums)
    weight = format_significant(sums.compute_weight(reg_lambda))
    return [name, format_count(row_count, "row"), f"G = {G},  H = {H}", f"w = {weight}"]


def format_tree_heading(name: str, leaf_count: int) -> str:
    return f"{name}: {format_count(leaf_count, 'leaf')}"


class TreeCaptions:
    """Each `build_*_formula` has a line per plotted row, and is passed to the matching `describe_*`."""

    def __init__(self, example: ExampleTree) -> None:
        self.example = example
        self.round_ = example.round_
        self.data = example.round_.data
        self.task = example.round_.data.task
        self.reg_lambda = example.round_.params.reg_lambda

    @property
    def margin_name(self) -> str:
        if self.task.is_regression:
            return "prediction"
        return "log-odds" if self.task.is_binary else "score"

    @property
    def tree_name(self) -> str:
        return f"Round {self.round_.number}, λ = {format_compact(self.reg_lambda)}"

    def build_gradient_formula(self) -> FormulaTemplate:
        predictions = self.example.predictions[self.data.plotted_indices]
        y_true = self.example.y_true[self.data.plotted_indices]
        decimals = choose_row_decimals(self.round_)
        if self.task.is_classification:
            p, g = round_operands(lambda p: p - y_true, [predictions], predictions - y_true, decimals)
            labels = list(map(format_compact, y_true))
            return FormulaTemplate("ringed row:   g  =  p − y  =  ", p, " − ", labels, EQUALS, g)
        p, y, g = round_operands(np.subtract, [predictions, y_true], predictions - y_true, decimals)
        return FormulaTemplate(
            "ringed row:   g  =  prediction − y  =  ", p, " − ", y.with_parentheses(), EQUALS, g
        )

    def describe_gradient(self, holdout: Holdout, row_formula: FormulaTemplate) -> StepText:
        if self.task.is_multiclass:
            context = f"After {self.round_.number - 1} default rounds, we grow a tree for each class."
        else:
            context = f"After {self.round_.number - 1} default rounds, we grow a tree."
        if self.task.is_classification:
            definition = (
                f"A row's gradient g is its loss's slope as its {self.margin_name} rises: "
                f"the probability p of “{self.data.class_names[1]}” less the truth y, which is 1 or 0."
            )
        else:
            definition = (
                "A row's gradient g is its loss's slope as its prediction rises: "
                "the prediction less the truth y."
            )
        return StepText(
            "Each row has a gradient: which way to move",
            join_sentences(describe_holdout(holdout), context, definition),
            row_formula[self.round_.example_row_index],
        )

    def build_hessian_formula(self) -> FormulaTemplate:
        if self.task.is_regression:
            return FormulaTemplate("every row:   loss  =  (prediction − y)² / 2,   so h  =  1")
        if self.task.is_multiclass:
            factor = 2
            prefix = "ringed row:   h  =  2 × p × (1 − p)  =  2 × "
        else:
            factor = 1
            prefix = "ringed row:   h  =  p × (1 − p)  =  "

        def compute_hessians(probabilities: np.ndarray) -> np.ndarray:
            return factor * probabilities * (1 - probabilities)

        probabilities = self.example.predictions[self.data.plotted_indices]
        p, h = round_operands(compute_hessians, [probabilities], compute_hessians(probabilities), 3)
        return FormulaTemplate(prefix, p, " × (1 − ", p, ")  =  ", h)

    def describe_hessian(self, row_formula: FormulaTemplate) -> StepText:
        sentences = ["Slope and bend make a parabola that stands in for the loss."]
        if self.task.is_regression:
            sentences.append(
                "Squared error is a parabola already, with the same bend everywhere: every hessian h is 1."
            )
        else:
            sentences.append(
                "The hessian h is largest where the model is unsure, and near 0 where it is sure."
            )
        if self.task.is_multiclass:
            sentences.append("With many classes XGBoost doubles it.")
        return StepText(
            "Each row has a hessian: how sharply its loss bends",
            join_sentences(*sentences),
            row_formula[self.round_.example_row_index],
        )

    def describe_root_weight(self) -> StepText:
        return StepText(
            "A node needs only two sums, G and H",
            f"Add up g and h over its {format_count(len(self.data), 'row')}. Moving them all by a weight w "
            "changes their loss by about Gw + ½Hw². XGBoost adds a penalty ½λw², with "
            f"λ = {format_compact(self.reg_lambda)}, and takes the w at the bottom of that parabola.",
            format_weight_formula(self.example.stump_sums[0], self.reg_lambda),
        )

    def describe_child_weight(self, is_left: bool) -> StepText:
        scan = self.example.example_scan
        _, left_sums, right_sums = self.example.stump_sums
        sums = left_sums if is_left else right_sums
        side = "left" if is_left else "right"
        branch_label = BRANCH_LABELS[0 if is_left else 1]
        candidate = scan.best_candidate
        if scan.has_default_direction(candidate) and bool(candidate["missing_left"]) == is_left:
            routing = f"The “{branch_label}” rows, and those with no value, go {side}."
        else:
            routing = f"The “{branch_label}” rows go {side}."
        if sums.G > 0:
            direction = "Their G is positive, so they move down."
        elif sums.G < 0:
            direction = "Their G is negative, so they move up."
        else:
            direction = "Their G is 0."
        structure_score = format_significant(sums.compute_structure_score(self.reg_lambda))
        weight = format_significant(sums.compute_weight(self.reg_lambda))
        return StepText(
            f"The {side} side would take a weight of {weight}",
            f"Try the cut {scan.best_condition}. {routing} {direction} "
            f"The side's worth is G²/(H + λ), twice the depth of its parabola: {structure_score}.",
            format_weight_formula(sums, self.reg_lambda),
        )

    def describe_gain(self) -> StepText:
        scan = self.example.example_scan
        return StepText(
            f"This cut gains {scan.formatted_gain}",
            "A cut's gain is the worth of its two sides less the worth of the node left whole. The search "
            f"works it out for {format_count(len(scan.distinct_candidates), 'cut')} on {scan.feature_name}, "
            "and none gains more.",
            scan.gain_formula[scan.best_index],
        )

    def describe_best_split(self) -> StepText:
        best, *others = self.example.scans
        example_scan = self.example.example_scan
        if not others:
            comparison = "No other feature can be cut, so this one splits the root."
        elif best is example_scan:
            comparison = (
                f"No other feature beats it: the next best is {others[0].best_condition}, "
                f"at {others[0].formatted_gain}."
            )
        else:
            comparison = (
                f"The cut {best.best_condition} gains {best.formatted_gain}, "
                f"against {example_scan.formatted_gain} on {example_scan.feature_name}."
            )
        return StepText(
            f"The root splits on {best.feature_name}",
            f"Every feature is scanned in the same way. {comparison} Then each side is searched in turn.",
            best.gain_formula[best.best_index],
        )

    def build_update_formula(self) -> FormulaTemplate:
        round_ = self.round_
        rate = round_.params.learning_rate
        margins = round_.margins[self.data.plotted_indices, round_.output_index]
        weights = round_.tree.value[round_.leaf_indices[self.data.plotted_indices], 0]
        update_decimals = min(MAX_DECIMALS, choose_decimals(rate * np.abs(weights).max(), 2))
        old_margin, weight, new_margin = round_operands(
            lambda margin, weight: margin + rate * weight,
            [margins, weights],
            margins + rate * weights,
            max(choose_row_decimals(round_), update_decimals),
        )
        return FormulaTemplate(
            f"ringed row:   new {self.margin_name}  =  ",
            old_margin,
            f" + {format_compact(rate)} × ",
            weight.with_parentheses(),
            EQUALS,
            new_margin,
        )

    def describe_update(self, row_formula: FormulaTemplate) -> StepText:
        tree = self.round_.tree
        return StepText(
            f"The finished tree has {format_count(len(tree.leaves), 'leaf')}, each with a weight",
            f"Each row's {self.margin_name} moves by the learning rate, "
            f"{format_compact(self.round_.params.learning_rate)}, times its leaf's weight. The smallest leaf "
            f"has {format_count(tree.row_count[tree.leaves].min(), 'row')} to go on. gamma, "
            "min_child_weight and sampling are still at their defaults, and are tried next.",
            row_formula[self.round_.example_row_index],
        )
