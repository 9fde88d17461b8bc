"""The prose about the dataset and about impurity importance."""

import numpy as np

from explainer.animation.timeline import StepText
from explainer.formatting.numbers import (
    NumberFormat,
    choose_decimals,
    format_percent,
    round_operands,
)
from explainer.lessons.importance.compute import ForestImportances
from explainer.text import format_count, join_sentences

MAX_TERM_COUNT = 4
MIN_VISIBLE_INCREASE = 0.0005  # less rounds to 0.0%
MAX_LOW_CARDINALITY = 10

VALUES_HEADING = "Each column's values"
CARDINALITY_HEADING = "Different values"
CARDINALITY_SUBHEADING = "more values, more cuts to try"
IMPURITY_HEADING = "Impurity importance"
FIRST_TREE_SUBHEADING = "share of the first tree's gain"


class ImpurityCaptions:
    def __init__(self, importances: ForestImportances) -> None:
        self.importances = importances
        self.names = importances.column_names

    def describe_start(self, *, is_noise_dataset: bool) -> StepText:
        importances = self.importances
        sentences = [
            "Which does it rely on?",
            "Two measures will answer: one from its training, and one from rows that it never saw.",
        ]
        if is_noise_dataset:
            sentences.append(
                "By design, only signal is tied to y: id just numbers the rows at random, and coin is a toss."
            )
        if importances.omitted_column_count:
            # After another sentence, the leading space makes two; HTML collapses them.
            sentences.append(f" Only {importances.column_count} are followed here.")
        column_count = importances.column_count + importances.omitted_column_count
        trees = format_count(importances.tree_count, "tree")
        return StepText(
            f"The forest has {column_count:,} columns to choose from",
            join_sentences(*sentences),
            f"{trees}, grown on {format_count(len(importances.train), 'training row')}",
        )

    def describe_split(self, number: int, node: int) -> StepText:
        """Describe `node` of the first tree, which is the `number`th split shown, from 1."""
        tree = self.importances.first_tree
        name = self.importances.train.features[tree.feature[node]].column
        row_count = round(tree.weight[node])
        total_gain = float((tree.gain * tree.weight)[tree.split_nodes].sum())
        gain, total, percent = _format_gain_operands(row_count, float(tree.gain[node]), total_gain)
        if number == 1:
            sentences = [
                "Impurity is how mixed a node's targets are, and a split's gain is how far it lowers that.",
                "Impurity importance credits the column with rows times gain, "
                "as a share of the tree's total.",
            ]
        else:
            sentences = [
                f"It lowers impurity by {gain} over {format_count(row_count, 'row')}.",
                f"The credit is added to whatever {name} has earned so far.",
            ]
        if number == 2 and self.importances.samples_features:
            sentences.append("Each split picks from a random few features, so even a weak one gets turns.")
        return StepText(
            f"Split {number} earns {name} {percent}%",
            join_sentences(*sentences),
            f"rows × gain / tree's total  =  {row_count} × {gain} / {total}  =  {percent}%",
        )

    def describe_further_splits(self, split_count: int, before: np.ndarray, after: np.ndarray) -> StepText:
        """`before` and `after` are the (n_columns,) importances without and with `split_count` splits."""
        column = int((after - before).argmax())
        name = self.names[column]
        increase = after[column] - before[column]
        previous, added, total = round_operands(
            np.add, [100 * before[column], 100 * increase], 100 * after[column], 1
        )
        formula = f"{name}  =  {previous[0]}% + {added[0]}%  =  {total[0]}%"
        splits = format_count(split_count, "more split")
        if increase < MIN_VISIBLE_INCREASE:
            return StepText(
                f"{splits}: the shares barely move",
                "Credit is rows times gain, and these splits add less than 0.1% to any column on show.",
                formula,
            )
        cardinality = self.importances.cardinalities[column]
        sentences = [f"{name} has {format_count(cardinality, 'different value')} in the training rows."]
        if cardinality > MAX_LOW_CARDINALITY:
            sentences.append("Each value offers another cut.")
            sentences.append("A cut earns credit whether it finds a pattern or fits by luck.")
        else:
            sentences.append("Every split earns credit, whether or not it holds on new rows.")
        return StepText(f"{splits}: {name} gains most", join_sentences(*sentences), formula)

    def describe_average(self, tree_count: int) -> StepText:
        averages = self.importances.average_by_column(tree_count)
        first, second = np.argsort(-averages, kind="stable")[:2]
        divisor = self.importances.count_trees_with_splits(tree_count)
        total, mean = round_operands(
            lambda total: 100 * total / divisor,
            [divisor * float(averages[first])],
            100 * averages[first],
            decimals=1,
            min_decimals=2,
        )
        return StepText(
            f"Over {format_count(tree_count, 'tree')}, {self.names[first]} leads",
            "The forest averages its trees' shares. "
            f"{self.names[second]} comes next, with {format_percent(averages[second])}. "
            "All of this was measured on rows that the trees had already seen.",
            f"{self.names[first]}  =  sum of shares / trees  =  {total[0]} / {divisor}  =  {mean[0]}%",
        )

    def describe_one_hot_sum(self, column: int) -> StepText:
        averages = self.importances.average_by_feature(self.importances.tree_count)
        descending = np.sort(averages[self.importances.column_features[column]])[::-1]
        terms = list(descending)
        if len(terms) > MAX_TERM_COUNT:
            terms[MAX_TERM_COUNT - 1 :] = [descending[MAX_TERM_COUNT - 1 :].sum()]
        *percents, total = round_operands(
            lambda *operands: sum(operands), [100 * term for term in terms], 100 * descending.sum(), 1
        )
        addition = " + ".join(f"{percent[0]}%" for percent in percents)
        return StepText(
            f"{len(descending)} one-hot columns add up to {self.names[column]}",
            "The forest sees a yes-or-no column for each category. "
            f"That scatters the credit: the best of these has only {format_percent(descending[0])}. "
            "So add them up, and judge the original column.",
            f"{self.names[column]}  =  {addition}  =  {total[0]}%",
        )


def _format_gain_operands(row_count: int, gain: float, total_gain: float) -> tuple[str, str, str]:
    """Return the gain, the total and the percentage in `row_count` × `gain` / `total_gain`."""
    percent = 100 * row_count * gain / total_gain
    gain_format = NumberFormat.for_magnitude(gain)
    gain /= gain_format.unit
    total_gain /= gain_format.unit
    # The total is rounded first and separately, because it does not need the many decimals of the gain.
    total, _ = round_operands(
        lambda total: 100 * row_count * gain / total, [total_gain], percent, 1, choose_decimals(total_gain, 4)
    )
    rounded_gain, rounded_percent = round_operands(
        lambda gain: 100 * row_count * gain / float(total[0]), [gain], percent, 1, gain_format.decimals
    )
    formatted_total = f"({total[0]}{gain_format.suffix})" if gain_format.exponent else total[0]
    return rounded_gain[0] + gain_format.suffix, formatted_total, rounded_percent[0]


def format_tree_heading(split_count: int) -> str:
    return f"The first tree: {format_count(split_count, 'split')}"


def format_tree_note(level_count: int, *, is_truncated: bool) -> str:
    if is_truncated:
        return f"Blocks are splits, as wide as their rows. Top {level_count} levels."
    return "Each block is a split, as wide as its rows."


def format_table_heading(displayed_count: int, row_count: int, *, is_test: bool) -> str:
    if is_test:
        return f"Held-out rows: {displayed_count} of {row_count:,}"
    return f"Training rows: {displayed_count} of {row_count:,}"


def format_features_heading(displayed_count: int, feature_count: int) -> str:
    if displayed_count < feature_count:
        return f"The columns as the forest sees them: {displayed_count} of {feature_count:,}"
    return "The columns as the forest sees them"


def format_values_subheading(row_count: int, target_name: str) -> str:
    return f"{row_count} rows; height shows {target_name}"


def format_average_subheading(tree_count: int) -> str:
    return f"mean share in {format_count(tree_count, 'tree')}"
