"""The prose of the pruning lesson."""

import math

from explainer.analysis.split_search import IMPURITY_NAMES
from explainer.animation.timeline import StepText
from explainer.datasets.train_test_split import describe_holdout
from explainer.formatting.numbers import NumberFormat, format_compact
from explainer.formatting.scores import ScoreFormat
from explainer.lessons.common.leaf_size import format_rows_per_leaf
from explainer.lessons.pruning.compute import PruningPath, PruningStage
from explainer.text import format_count, join_sentences

SCORE_AXIS_TITLE = "leaves left as α rises"

_MAX_COST_DECIMALS = 15
_MAX_EXTRA_RANGE_DECIMALS = 11


class PruningCaptions:
    def __init__(self, path: PruningPath, criterion: str) -> None:
        self._path = path
        self._full = path.full.evaluation
        self._impurity_name = IMPURITY_NAMES[criterion]
        self._score_format = ScoreFormat(self._full.holdout.train)
        self._score_name = self._score_format.short_name

    def describe_full_tree(self) -> StepText:
        full = self._full
        return StepText(
            f"First grow the whole tree: {format_count(full.leaf_count, 'leaf')}",
            join_sentences(
                "Pruning grows a tree, then cuts it back.",
                describe_holdout(full.holdout),
                f"Training {self._score_name} is {self._score_format(full.train_score)}.",
                self._score_format.definition,
            ),
            format_rows_per_leaf(full),
        )

    def describe_full_tree_test(self) -> StepText:
        full = self._full
        if self._score_format.compute_improvement(full.test_score, full.train_score) > 0:
            conclusion = (
                "It does worse on them, so some branches may follow only quirks of the training rows."
            )
        else:
            conclusion = (
                "It does no worse on them than on its training rows, so pruning may have nothing to fix."
            )
        return StepText(
            f"On unseen rows its {self._score_name} is {self._score_format(full.test_score)}",
            join_sentences(
                f"These {len(full.holdout.test):,} test rows had no part in growing it.", conclusion
            ),
            self._score_format.format_generalization_gap(full),
        )

    def describe_cost_complexity(self) -> StepText:
        if self._full.holdout.train.task.is_classification:
            definition = (
                f"A tree's cost is how mixed its leaves are: their {self._impurity_name}, "
                "averaged over the training rows."
            )
        else:
            definition = (
                f"A tree's cost is how spread out its leaves are: their {self._impurity_name}, "
                "averaged over the training rows."
            )
        cost = self._path.full.cost
        cost_format = _choose_cost_format(cost)
        return StepText(
            "Put a price, α, on every leaf",
            join_sentences(
                definition,
                "Pruning adds α for each leaf and keeps the tree with the lowest total. Now raise α from 0.",
            ),
            f"total  =  cost + α × leaves  =  {cost_format(cost)} + α × {self._full.leaf_count}",
        )

    def describe_weakest_links(self, stage: PruningStage) -> StepText:
        removed_leaf_count = stage.last_link.removed_leaf_count
        cost_format = _choose_cost_format(stage.alpha or stage.cost_after_link)
        cost_after, cost_before, alpha = cost_format.format_operands(
            lambda after, before: (after - before) / removed_leaf_count,
            [stage.cost_after_link, stage.cost_before_link],
            stage.alpha,
        )
        formula = (
            f"α  =  cost added / leaves saved  =  ({cost_after} − {cost_before})/{removed_leaf_count}"
            f"  =  {alpha}"
        )
        if len(stage.links) == 1:
            return StepText(f"The weakest link goes at α = {alpha}", _describe_single_link(stage), formula)
        if stage.number == 1:
            title = f"The {len(stage.links):,} weakest links go by α = {alpha}"
        else:
            title = f"The next {len(stage.links):,} weakest links go by α = {alpha}"
        return StepText(
            title,
            "The weakest link is the branch whose cutting adds the least cost per leaf saved. "
            "The highlighted ones are cut in turn, and the sum shows the last, "
            f"which saves {format_count(removed_leaf_count, 'leaf')}.",
            formula,
        )

    def describe_pruned_tree(self, stage: PruningStage) -> StepText:
        before = stage.before
        after = stage.after
        removed_leaves = format_count(before.leaf_count - after.leaf_count, "leaf")
        train_change = self._score_format.format_change(before.train_score, after.train_score)
        test_change = self._score_format.format_change(before.test_score, after.test_score)
        test_difference = self._score_format.format_difference(after.test_score, before.test_score)
        if len(stage.links) == 1:
            effect = f"The cut saves {removed_leaves}, and training {self._score_name} {train_change}."
        else:
            effect = f"The cuts save {removed_leaves}, and training {self._score_name} {train_change}."
        return StepText(
            f"{format_count(after.leaf_count, 'leaf')}: test {self._score_name} {test_change}",
            join_sentences(effect, self._interpret_test_change(stage)),
            f"change in test {self._score_name}  =  {test_difference}",
        )

    def describe_requested_tree(self) -> StepText:
        subtree = self._path.requested
        leaf_count = subtree.evaluation.leaf_count
        alpha = format_compact(self._path.ccp_alpha)
        penalty = self._path.ccp_alpha * leaf_count
        cost_format = _choose_cost_format(subtree.cost + penalty)
        cost, total = cost_format.format_operands(
            lambda scaled_cost: scaled_cost + penalty / cost_format.unit,
            [subtree.cost],
            subtree.cost + penalty,
        )
        return StepText(
            f"ccp_alpha = {alpha} keeps {format_count(leaf_count, 'leaf')}",
            "The setting ccp_alpha is α, the price of a leaf: pruning stops at the first link worth more. "
            f"Here it makes {format_count(subtree.link_count, 'cut')}, and the test {self._score_name} is "
            f"{self._score_format(subtree.evaluation.test_score)}.",
            f"total  =  cost + α × leaves  =  {cost} + {alpha} × {leaf_count}  =  {total}",
        )

    def describe_best_tree(self) -> StepText:
        full = self._full
        best = self._path.best.evaluation
        formula = f"best against unpruned  =  {self._score_format.format_test_advantage(best, full)}"
        if self._path.best.link_count == 0:
            return StepText(
                "Here pruning does not help",
                "Every smaller tree that was scored tests worse than the whole tree's "
                f"{self._score_format(full.test_score)}. "
                "On this table even the weakest branches are worth keeping.",
                formula,
            )
        alpha_range = format_alpha_range(*self._path.get_alpha_range(self._path.best))
        if self._score_format.compute_improvement(full.test_score, best.test_score) == 0:
            return StepText(
                f"Pruning to {format_count(best.leaf_count, 'leaf')} loses nothing",
                f"An α {alpha_range} gives this tree. It tests as well as the whole tree's "
                f"{full.leaf_count:,} leaves, and no tree that was scored tests better.",
                formula,
            )
        return StepText(
            f"Pruned to {format_count(best.leaf_count, 'leaf')}, the tree tests best",
            f"An α {alpha_range} gives this tree, which beats the whole tree's {full.leaf_count:,} leaves. "
            "Picking it by the test rows flatters its score, "
            "so in practice α is chosen on other rows, held out for that.",
            formula,
        )

    def _interpret_test_change(self, stage: PruningStage) -> str:
        if not stage.after.split_nodes:
            return "Only the root is left, and it gives every row the same answer."
        improvement = self._score_format.compute_improvement(stage.before.test_score, stage.after.test_score)
        if improvement > 0:
            return "The test rows are better off without what was cut."
        if improvement < 0:
            return "What was cut had been helping on the test rows."
        return "The test rows score the same with a smaller tree."


def format_alpha_range(low: float, high: float) -> str:
    """Round the bounds inward, so that either one, given as ccp_alpha, selects the same subtree."""
    coarse_format = _choose_cost_format(low or min(high, 1))
    for extra_decimals in range(_MAX_EXTRA_RANGE_DECIMALS + 1):
        alpha_format = coarse_format.add_decimals(extra_decimals)
        resolution = alpha_format.unit / 10**alpha_format.decimals
        # A link is pruned at its own alpha, which excludes `high`. 0 is excluded as it disables pruning.
        first = (math.floor(low / resolution + 1e-6) + 1) * resolution
        if high == math.inf:
            return f"from {alpha_format(first)} up"
        last = (math.ceil(high / resolution - 1e-6) - 1) * resolution
        if first < last:
            break
    return f"from {alpha_format(first)} to {alpha_format(last)}"


def _describe_single_link(stage: PruningStage) -> str:
    if stage.number == 1:
        reason = "Cutting a branch adds cost. The weakest link, highlighted, adds the least per leaf saved."
    else:
        reason = "Of the branches left, the highlighted one adds the least cost per leaf saved."
    link = stage.last_link
    row_count = int(stage.before.tree.row_count[link.node])
    return join_sentences(
        reason,
        f"It spends {link.removed_leaf_count + 1:,} leaves on {format_count(row_count, 'training row')}; "
        "above this α, one leaf gives the lower total.",
    )


def _choose_cost_format(magnitude: float) -> NumberFormat:
    return NumberFormat.for_magnitude(magnitude, max_decimals=_MAX_COST_DECIMALS)
