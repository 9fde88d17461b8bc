"""Captions that compare level-wise and leaf-wise growth."""

import numpy as np

from explainer.animation.timeline import StepText
from explainer.formatting.numbers import NumberFormat, choose_decimals, round_operands
from explainer.formatting.scores import ScoreFormat
from explainer.lessons.common.newton.captions import format_test_improvement
from explainer.lessons.histograms.grow_policy_compute import PolicyComparison, PolicyRun
from explainer.text import format_count, join_sentences

# In the order of the fields of `PolicyComparison`.
POLICY_LABELS = ("level-wise", "leaf-wise")
POLICY_HEADINGS = ("Level-wise (depthwise)", "Leaf-wise (lossguide)")
TOTAL_GAIN_HEADING = "Total gain so far"
SPLIT_AXIS_TITLE = "splits"


class PolicyCaptions:
    def __init__(self, comparison: PolicyComparison) -> None:
        self.level_wise, self.leaf_wise = comparison
        self.split_count = comparison.split_count
        self.gain_format = NumberFormat(choose_decimals(self.level_wise.sum_gains(1)))
        self.score_format = ScoreFormat(self.level_wise.round_.data)

    @property
    def scores_heading(self) -> str:
        round_count = self.level_wise.model.params.n_estimators
        return f"Whole models: {self.score_format.name} after {round_count} rounds"

    def format_gain(self, gain: float) -> str:
        return self.gain_format(gain)

    def describe_split(self, split_number: int) -> StepText:
        formula = self._format_gain_difference(split_number)
        if split_number == 1:
            return StepText(
                f"With max_leaves {self.level_wise.round_.params.max_leaves}, which leaf is split next?",
                "Under each leaf is the best gain that it offers; a ring marks the next. Level-wise, "
                "XGBoost's default, finishes each level from the left. Leaf-wise, LightGBM's way, takes the "
                "largest offer. Both start at the root.",
                formula,
            )
        level_gain = self.level_wise.get_split_gain(split_number)
        leaf_gain = self.leaf_wise.get_split_gain(split_number)
        gain_order = self.gain_format.compare_values(leaf_gain, level_gain)
        if gain_order == 0:
            title = f"Split {split_number}: both gain {self.format_gain(level_gain)}"
        else:
            title = (
                f"Split {split_number}: leaf-wise gains {self.format_gain(leaf_gain)}, "
                f"level-wise {self.format_gain(level_gain)}"
            )
        caption = join_sentences(
            self._describe_level_wise_split(split_number),
            self._describe_leaf_wise_split(split_number),
            "Leaf-wise has no offer that large left." if gain_order < 0 else "",
        )
        return StepText(title, caption, formula)

    def describe_result(self) -> StepText:
        score_format = self.score_format
        level_model = self.level_wise.model
        leaf_model = self.leaf_wise.model
        gain_order = self.gain_format.compare_values(
            self.leaf_wise.sum_gains(self.split_count), self.level_wise.sum_gains(self.split_count)
        )
        improvement = format_test_improvement(score_format, level_model, leaf_model)
        titles = {
            1: f"Leaf-wise gains more here, and tests {improvement}",
            0: f"Leaf-wise gains the same here, and tests {improvement}",
            -1: f"Leaf-wise gains less here, and tests {improvement}",
        }
        sentences = [
            f"Its tree has depth {self.leaf_wise.round_.tree.depth.max()} "
            f"against {self.level_wise.round_.tree.depth.max()}.",
            f"Over {format_count(leaf_model.params.n_estimators, 'round')}, test {score_format.name} is "
            f"{score_format(leaf_model.test_score)} leaf-wise and "
            f"{score_format(level_model.test_score)} level-wise.",
        ]
        if (
            gain_order > 0
            and score_format.compute_improvement(level_model.test_score, leaf_model.test_score) < 0
        ):
            sentences.append("Gain is measured on training rows, so more of it can be noise.")
        formula = self._format_gain_difference(self.split_count)
        return StepText(titles[gain_order], join_sentences(*sentences), formula)

    def _describe_level_wise_split(self, split_number: int) -> str:
        node = self.level_wise.get_split_node(split_number)
        if node is None:
            return "Level-wise has no leaf left that gains."
        depth, rows = _format_node_size(self.level_wise, node)
        return f"Level-wise takes the next leaf in line, at depth {depth} with {rows}."

    def _describe_leaf_wise_split(self, split_number: int) -> str:
        node = self.leaf_wise.get_split_node(split_number)
        if node is None:
            return "Leaf-wise has no leaf left that gains."
        depth, rows = _format_node_size(self.leaf_wise, node)
        return f"Leaf-wise takes its best offer, at depth {depth} with {rows}."

    def _format_gain_difference(self, split_count: int) -> str:
        totals = (self.leaf_wise.sum_gains(split_count), self.level_wise.sum_gains(split_count))
        leaf_total, level_total, difference = round_operands(
            np.subtract, totals, totals[0] - totals[1], self.gain_format.decimals
        )
        return (
            f"total gain, leaf-wise − level-wise  =  {leaf_total[0]} − {level_total[0]}  =  {difference[0]}"
        )


def _format_node_size(run: PolicyRun, node: int) -> tuple[str, str]:
    """Return the depth and the row count of `node`."""
    tree = run.round_.tree
    return str(tree.depth[node]), format_count(tree.row_count[node], "row")
