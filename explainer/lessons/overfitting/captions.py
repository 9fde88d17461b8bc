"""The prose of the overfitting lesson: the parameter sweeps, then the class weight comparison."""

from explainer.animation.timeline import StepText
from explainer.formatting.formulas import format_proportion
from explainer.formatting.numbers import format_compact, format_fixed, format_percent
from explainer.lessons.common.leaf_size import format_rows_per_leaf
from explainer.lessons.overfitting.compute import ClassWeightComparison, ParameterSweep, Recall
from explainer.text import format_count, join_sentences, quote_value

ROW_COUNT_HEADING = "Training rows"
WEIGHT_HEADING = "Total weight"
RECALL_HEADING = "Recall on the test rows"
CLASS_LABELS = ("rare class", "the rest")
UNWEIGHTED_RECALL_LABELS = ("rare class, unweighted", "the rest, unweighted")
BALANCED_RECALL_LABELS = ("rare class, balanced", "the rest, balanced")

_PARAMETER_DEFINITIONS = frozendict(
    max_depth="max_depth is the most questions on any path.",
    min_samples_leaf="min_samples_leaf is the fewest rows that a leaf may hold.",
    min_samples_split="min_samples_split is the fewest rows that a node needs to be split.",
    max_leaf_nodes="max_leaf_nodes caps the leaves, and the split that gains most goes first.",
    min_weight_fraction_leaf=(
        "min_weight_fraction_leaf is the least share of all the rows' weight that a leaf may hold."
    ),
    max_features="max_features is how many features, drawn at random, each split is offered.",
)


def format_parameter_values(sweep: ParameterSweep) -> list[str]:
    return ["none" if value is None else format_compact(value) for value in sweep.values]


def format_sweep_axis_title(sweep: ParameterSweep) -> str:
    return f"{sweep.parameter}, from tight to loose"


class SweepCaptions:
    """Each `index` refers to `sweep.values`."""

    def __init__(self, sweep: ParameterSweep) -> None:
        self._sweep = sweep
        self._score_format = sweep.score_format
        self._score_name = sweep.score_format.short_name

    def describe_holdout(self) -> StepText:
        train_count = len(self._sweep.holdout.train)
        test_count = len(self._sweep.holdout.test)
        if self._sweep.is_balanced:
            procedure = (
                f"It learns from {train_count:,} training rows, with class_weight = balanced, "
                f"and is scored on {test_count:,} test rows kept from it."
            )
        else:
            procedure = (
                f"It learns from {train_count:,} training rows "
                f"and is scored on {test_count:,} test rows kept from it."
            )
        return StepText(
            "A tree is judged on rows that it never saw",
            join_sentences(procedure, self._score_format.definition),
            f"rows  =  training + test  =  {train_count} + {test_count}  =  {train_count + test_count}",
        )

    def describe_fit(self, index: int) -> StepText:
        evaluation = self._sweep.evaluations[index]
        if index == 0:
            train_score = self._score_format(evaluation.train_score)
            sentences = [
                _PARAMETER_DEFINITIONS[self._sweep.parameter],
                f"On its own training rows the {self._score_name} is {train_score}.",
            ]
        else:
            previous = self._sweep.evaluations[index - 1]
            sentences = [
                f"The tree goes from {format_count(previous.leaf_count, 'leaf')} "
                f"to {evaluation.leaf_count:,}, "
                f"and its training {self._score_name} {self._format_train_change(index)}."
            ]
        min_leaf_size = int(evaluation.tree.row_count[evaluation.leaf_nodes].min())
        return StepText(
            f"{self._format_setting(index)} grows {self._format_leaf_count(index)}",
            join_sentences(*sentences, f"The smallest leaf rests on {format_count(min_leaf_size, 'row')}."),
            format_rows_per_leaf(evaluation),
        )

    def describe_test(self, index: int) -> StepText:
        evaluation = self._sweep.evaluations[index]
        if index == 0:
            title = f"On the test rows its {self._score_name} is {self._score_format(evaluation.test_score)}"
            caption = (
                "The tree is the same, but these rows had no part in choosing its cuts. "
                "The gap is how much worse it scores on them than on its training rows."
            )
        else:
            title = f"Test {self._score_name} {self._format_test_change(index)}"
            caption = self._describe_score_change(index)
        if self._sweep.has_negative_generalization_gap(index):
            caption = join_sentences(caption, "The gap is below 0 only by chance.")
        return StepText(title, caption, self._score_format.format_generalization_gap(evaluation))

    def describe_fit_and_test(self, index: int) -> StepText:
        evaluation = self._sweep.evaluations[index]
        test_score = self._score_format(evaluation.test_score)
        return StepText(
            f"{self._format_setting(index)}: test {self._score_name} {test_score}",
            self._introduce_next_parameter() if index == 0 else self._describe_score_change(index),
            self._score_format.format_generalization_gap(evaluation),
        )

    def describe_repeated_tree(self, index: int) -> StepText:
        return StepText(
            f"{self._format_setting(index)} changes nothing",
            f"The tree is the one that {self._format_setting(index - 1)} grew, with the same "
            f"{self._format_leaf_count(index)}, so both scores stay where they were.",
            self._score_format.format_generalization_gap(self._sweep.evaluations[index]),
        )

    def describe_best_tree(self) -> StepText:
        sweep = self._sweep
        best = sweep.evaluations[sweep.best_index]
        last = sweep.evaluations[sweep.last_index]
        improvement = sweep.compare_trees(sweep.best_index, sweep.last_index)
        formula = f"best against loosest  =  {self._score_format.format_test_advantage(best, last)}"
        if improvement.test == 0:
            return StepText(
                "Here no tighter limit beats the loosest",
                f"The loosest tree's test {self._score_name} of {self._score_format(last.test_score)} is as "
                f"good as any. On this table, tightening {sweep.parameter} gains nothing on the test rows.",
                formula,
            )
        sentences = [f"It has {self._format_leaf_count(sweep.best_index)}."]
        if improvement.is_overfitting:
            sentences.append(
                f"The loosest tree, with {last.leaf_count:,}, "
                "fits the training rows better and the test rows worse: it overfits."
            )
        else:
            sentences.append(
                f"The loosest tree, with {last.leaf_count:,}, "
                "tests worse, though it fits the training rows no better."
            )
        if sweep.has_underfitting_tree:
            sentences.append("A smaller tree that scores worse on both underfits.")
        return StepText(
            f"{self._format_setting(sweep.best_index)} tests best", join_sentences(*sentences), formula
        )

    def _introduce_next_parameter(self) -> str:
        if self._sweep.evaluations[0].split_nodes:
            effect = f"Here it leaves a tree of {self._format_leaf_count(0)}."
        else:
            effect = "Here it allows no split at all."
        return join_sentences("Now another limit.", _PARAMETER_DEFINITIONS[self._sweep.parameter], effect)

    def _describe_score_change(self, index: int) -> str:
        improvement = self._sweep.compare_trees(index - 1, index)
        if improvement.train <= 0:
            conclusion = "The looser limit did not improve the training score."
        elif improvement.is_overfitting:
            conclusion = "That is overfitting: the new cuts follow quirks of the training rows."
        elif improvement.test == 0:
            conclusion = "The closer fit does nothing for unseen rows."
        elif self._sweep.has_better_earlier_tree(index):
            conclusion = "Even so, a tighter limit tested better."
        else:
            conclusion = "What the new cuts found holds for unseen rows too."
        return join_sentences(
            f"With {self._format_leaf_count(index)}, training {self._score_name} "
            f"{self._format_train_change(index)} and test {self._score_name} "
            f"{self._format_test_change(index)}.",
            conclusion,
        )

    def _format_setting(self, index: int) -> str:
        return f"{self._sweep.parameter} = {format_parameter_values(self._sweep)[index]}"

    def _format_leaf_count(self, index: int) -> str:
        return format_count(self._sweep.evaluations[index].leaf_count, "leaf")

    def _format_train_change(self, index: int) -> str:
        before, after = self._sweep.evaluations[index - 1 : index + 1]
        return self._score_format.format_change(before.train_score, after.train_score)

    def _format_test_change(self, index: int) -> str:
        before, after = self._sweep.evaluations[index - 1 : index + 1]
        return self._score_format.format_change(before.test_score, after.test_score)


def describe_unweighted_fit(comparison: ClassWeightComparison) -> StepText:
    row_count = comparison.rare_row_count
    class_name = quote_value(comparison.train.class_names[comparison.class_index])
    min_leaf_size = format_count(comparison.min_samples_leaf, "row")
    if comparison.is_undersampled:
        title = "Now make one class rare"
        procedure = (
            f"Keep just {format_count(row_count, 'training row')} of {class_name}, "
            f"and grow leaves of at least {min_leaf_size}."
        )
    else:
        title = "One class is rare in this table"
        procedure = (
            f"Only {row_count:,} training rows are {class_name}, and grow leaves of at least {min_leaf_size}."
        )
    return StepText(
        title,
        join_sentences(procedure, "Each leaf predicts its commonest class, so rare rows can be outvoted."),
        format_proportion("share of the rare class", row_count, len(comparison.train)),
    )


def describe_unweighted_recall(comparison: ClassWeightComparison) -> StepText:
    rare = comparison.unweighted.rare_recall
    other = comparison.unweighted.other_recall
    return StepText(
        f"Unweighted, it finds {format_recall(rare)} of the rare class",
        "Recall is the share of a class's test rows that the tree gets right: "
        f"{rare.correct_count:,} of {rare.row_count:,} for the rare class, "
        f"and {other.correct_count:,} of {other.row_count:,} for the rest.",
        _format_recall_formula(rare),
    )


def describe_balanced_fit(comparison: ClassWeightComparison) -> StepText:
    train = comparison.train
    return StepText(
        "class_weight makes each rare row count for more",
        "With class_weight = balanced, every class weighs the same in total. "
        "The tree is grown again, and both its cuts and its leaves' votes use those weights.",
        f"weight of a rare row  =  {len(train)}/({train.task.class_count} × {comparison.rare_row_count})"
        f"  =  {format_fixed(comparison.rare_row_weight, 2)}",
    )


def describe_balanced_recall(comparison: ClassWeightComparison) -> StepText:
    before = comparison.unweighted
    after = comparison.balanced
    if not comparison.improves_rare_recall:
        conclusion = "Here the weights do not help the rare class."
    elif comparison.reduces_other_recall:
        conclusion = "The weights trade one kind of mistake for another."
    else:
        conclusion = "Here the gain costs the rest nothing."
    return StepText(
        f"Balanced, it finds {format_recall(after.rare_recall)} of the rare class",
        join_sentences(
            f"Of {format_count(after.rare_recall.row_count, 'rare test row')} it now gets "
            f"{after.rare_recall.correct_count:,} right, where it got {before.rare_recall.correct_count:,}.",
            f"Of the other {after.other_recall.row_count:,} it gets {after.other_recall.correct_count:,}, "
            f"where it got {before.other_recall.correct_count:,}.",
            conclusion,
        ),
        _format_recall_formula(after.rare_recall),
    )


def format_recall(recall: Recall) -> str:
    return format_percent(recall.fraction, 0)


def _format_recall_formula(recall: Recall) -> str:
    return format_proportion("recall of the rare class", recall.correct_count, recall.row_count)
