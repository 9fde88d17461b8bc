"""The prose of the boosting lesson."""

from typing import NamedTuple, Protocol

from explainer.animation.timeline import StepText
from explainer.formatting.formulas import FormulaTemplate
from explainer.formatting.numbers import (
    choose_decimals,
    format_compact,
    format_fixed,
    format_percent,
)
from explainer.formatting.split_conditions import format_node_condition
from explainer.lessons.boosting.compute import BoostingRound, BoostingRun
from explainer.lessons.boosting.formulas import LossChange, RoundFormulas, format_tree_symbol
from explainer.text import format_count

LAST_SUMMED_ROUND = 5  # later rounds show only their increment
MODEL_HEADING = "The model so far"
MODEL_HEADING_WITH_LINES = "The model so far (lines mark a perfect one)"
MODEL_HEADING_WITH_DIAGONAL = "The model so far (dashed: a perfect one)"
RESIDUAL_SIGN_LABELS = ("negative", "positive")
OPEN_TREE_LABEL = "Open this tree"


class RoundText(NamedTuple):
    title: str
    caption: str
    row_formula: FormulaTemplate


class RoundCaptions(Protocol):
    """What the steps and plots of a boosted model need. `explain` supplies its own for an imported model."""

    formulas: RoundFormulas
    residual_axis_title: str

    def describe_start(self) -> StepText: ...
    def describe_residuals(self, round_: BoostingRound) -> RoundText: ...
    def describe_fit(self, round_: BoostingRound) -> RoundText: ...
    def describe_update(self, round_: BoostingRound) -> RoundText: ...
    def format_residual_heading(self, round_: BoostingRound, *, has_tree: bool, is_by_size: bool) -> str: ...


class BoostingCaptions:
    residual_axis_title = "residual"

    def __init__(self, run: BoostingRun) -> None:
        self.run = run
        self.formulas = RoundFormulas(run)

    def describe_start(self) -> StepText:
        return self._describe_prior() if self.run.is_classifier else self._describe_mean()

    def describe_residuals(self, round_: BoostingRound) -> RoundText:
        if self.run.is_classifier:
            definition = f"A residual is y (1 for “{self.run.output_name}”, else 0) less the model's p."
            loss_name = "the log loss"
        else:
            definition = "A residual is the true value less the model's prediction."
            loss_name = "half the squared error"
        purpose = "The next tree is fitted to these."
        if round_.number == 1:
            purpose = (
                f"It is also the negative gradient of {loss_name}: the direction in which F should move. "
                "Hence the name gradient boosting."
            )
        error = format_fixed(round_.mean_absolute_residual, self.formulas.choose_residual_decimals(round_))
        return RoundText(
            f"Round {round_.number}: the model is off by {error} on average",
            f"{definition} {purpose}",
            self.formulas.build_residual_formula(round_),
        )

    def describe_fit(self, round_: BoostingRound) -> RoundText:
        dataset, tree = self.run.dataset, round_.tree
        sentences = ["It finds no allowed cut that would help."]
        if len(tree) > 1:
            sentences = [
                describe_root_split(format_node_condition(dataset, tree, 0, dataset.plotted_indices))
            ]
        if self.run.is_classifier:
            sentences += self._explain_newton_step(round_.number)
            formula = self.formulas.build_newton_step_formula(round_)
        else:
            sentences.append("Each leaf predicts the mean residual of its rows.")
            formula = self.formulas.build_mean_formula(round_)
        title = (
            f"Round {round_.number}: a tree with {format_count(len(tree.leaves), 'leaf')} fits the residuals"
        )
        return RoundText(title, " ".join(sentences), formula)

    def describe_update(self, round_: BoostingRound) -> RoundText:
        change = self.formulas.compare_losses(round_.number)
        sentences = [
            self._explain_update(round_, change),
            describe_loss_change(f"Training {self.run.dataset.task.loss_name}", change),
        ]
        if round_.number == LAST_SUMMED_ROUND + 1:
            sentences.append("From here on, the formula shows only how far F moves.")
        if round_.number <= LAST_SUMMED_ROUND:
            formula = self.formulas.build_update_formula(round_)
        else:
            formula = self.formulas.build_increment_formula(round_)
        title = f"Round {round_.number}: add {format_compact(100 * self.run.model.scale)}% of the new tree"
        return RoundText(title, " ".join(sentences), formula)

    def format_residual_heading(self, round_: BoostingRound, *, has_tree: bool, is_by_size: bool) -> str:
        """`is_by_size` is True where a residual sets a point's size, and not its height."""
        if is_by_size:
            return f"Residuals, and {format_tree_symbol(round_)}" if has_tree else "Residuals, by size"
        if not self.run.is_classifier:
            return "What was still wrong, and the tree fitted to it" if has_tree else "What is still wrong"
        if has_tree:
            return f"Residuals for “{self.run.output_name}”; leaf means and steps"
        return f"Residuals for “{self.run.output_name}”"

    def _describe_mean(self) -> StepText:
        mean, formula = self.formulas.format_mean()
        loss = self.formulas.format_initial_loss()
        return StepText(
            f"Start by predicting the mean, {mean}, for every row",
            "Boosting builds a model F from many small trees, each correcting the ones before. "
            "With no trees yet, the best guess is a constant. "
            f"Its mean squared error, the mean of (true value − F)², is {loss}.",
            formula,
        )

    def _describe_prior(self) -> StepText:
        run = self.run
        class_size = int((run.dataset.y == run.class_index).sum())
        row_count = len(run.dataset)
        # Enough decimals that a rare class does not show as 0%.
        decimals = max(2, choose_decimals(min(class_size, row_count - class_size) / row_count, 1))
        if run.output_count == 1:
            definition = (
                f"The model is a score F: the log-odds of “{run.output_name}”, "
                "which gives its probability p = 1 / (1 + exp(−F))."
            )
        else:
            definition = (
                f"Each of the {run.output_count} classes has a score F, and a probability "
                "p = exp(F) / Σ exp(F). We follow this one."
            )
        prior = format_percent(class_size / row_count, decimals - 2)
        return StepText(
            f"Start by giving every row {prior} for “{run.output_name}”",
            f"{definition} The log loss, which is the mean of −ln p over each row's true class, "
            f"starts at {self.formulas.format_initial_loss()}.",
            self.formulas.format_prior(class_size, decimals),
        )

    def _explain_newton_step(self, number: int) -> list[str]:
        class_count = self.run.output_count
        sentences = ["Each leaf turns its residuals into a step for the score F."]
        if number <= 2:
            sentences = ["Each leaf turns its residuals into a step for the score F, by Newton's method."]
        if class_count > 1 and number == 1:
            sentences.append(
                f"It is damped by {class_count - 1}/{class_count}, "
                f"because all {class_count} classes get a tree and move at once."
            )
        elif class_count > 1:
            sentences.append(f"The other {class_count - 1} classes each get a tree too.")
        return sentences

    def _explain_update(self, round_: BoostingRound, change: LossChange) -> str:
        rate = self.run.model.scale
        has_one_output = self.run.output_count == 1
        if change.sign > 0:
            return "The step overshoots."
        if len(round_.tree) == 1 and has_one_output:
            return "A tree with no cut moves every row alike."
        if rate > 1 and (round_.number == 1 or change.sign == 0):
            return f"At a learning rate of {format_compact(rate)}, the step goes further than the tree asks."
        if round_.number > 1:
            return (
                "The tree was fitted to what was still wrong."
                if has_one_output
                else "Every class adds its own tree."
            )
        if rate >= 1:
            return f"At a learning rate of {format_compact(rate)}, nothing is held back."
        if len(self.run.model.rounds) == 1:
            return "Only a fraction, the learning rate, is taken, and no later tree makes up the rest."
        return "Taking only a fraction, the learning rate, leaves room for later trees to correct this one."


def describe_root_split(condition: str) -> str:
    return f"It asks first whether {condition}."


def describe_loss_change(subject: str, change: LossChange) -> str:
    if change.sign > 0:
        return f"{subject} rises from {change.before} to {change.after}."
    if change.sign < 0:
        return f"{subject} falls from {change.before} to {change.after}."
    return f"{subject} stays at {change.after}."


def format_loss_heading(run: BoostingRun) -> str:
    return f"{run.dataset.task.loss_name.capitalize()} by round"


def format_filmstrip_heading(run: BoostingRun) -> str:
    heading = "The trees being added up" if run.output_count == 1 else f"The trees for “{run.output_name}”"
    round_count = len(run.losses) - 1
    return (
        f"{heading} ({len(run.rounds)} of {round_count:,} shown)"
        if len(run.rounds) < round_count
        else heading
    )


def format_opened_round_title(number: int) -> str:
    return f"Round {number}'s tree starts from the residuals"


def format_close_round_label(number: int) -> str:
    return f"Back to round {number}"
