"""Captions for early stopping. On screen, "patience" is the number of recent rounds that a round beats."""

from explainer.animation.timeline import StepText
from explainer.formatting.numbers import format_compact, format_fixed
from explainer.lessons.learning_rate.captions import LossFormat
from explainer.lessons.learning_rate.compute import EarlyStoppingRun, LearningRateRun
from explainer.text import format_count, join_sentences

TRAIN_LOSS_HEADING = "Loss on the rows trained on"
VALIDATION_LOSS_HEADING = "Validation loss"
ROW_SETS_HEADING = "Three sets of rows"
ROW_SET_LABELS = ("training: grow the trees", "validation: say when to stop", "test: judge the result")
WINDOW_NOTE = "One card per round shaded above. Lit: beaten by this round, or still empty (–)."


class EarlyStoppingCaptions:
    """`full_run` has the same learning rate as `run`, and uses every round and every training row."""

    def __init__(self, run: EarlyStoppingRun, full_run: LearningRateRun, loss_format: LossFormat) -> None:
        self.run = run
        self.full_run = full_run
        self.loss_format = loss_format

    def format_window_heading(self, round_number: int) -> str:
        return f"Patience left: {self.run.count_beaten_rounds(round_number)} of {self.run.n_iter_no_change}"

    @property
    def test_loss_heading(self) -> str:
        return f"Test {self.loss_format.name}"

    @property
    def run_labels(self) -> list[str]:
        return [
            f"early stopping, {self.run.last_round} rounds",
            f"full run, {self.full_run.round_count} rounds",
        ]

    def describe_validation_split(self) -> StepText:
        run = self.run
        row_count = run.training_row_count + run.validation_row_count
        return StepText(
            f"Early stopping sets {format_count(run.validation_row_count, 'row')} aside",
            f"Rate {format_compact(run.learning_rate)} starts again without these validation rows. "
            f"Each round's loss on them is compared with the {format_count(run.n_iter_no_change, 'round')} "
            "before it. When a round beats none of them, patience has run out and training stops.",
            f"rows left to train on  =  {row_count} − {run.validation_row_count}  =  "
            f"{run.training_row_count}",
        )

    def describe_round(self, round_number: int) -> StepText:
        run = self.run
        beaten_count = run.count_beaten_rounds(round_number)
        formula = self._format_loss_change(round_number)
        title = f"Round {round_number}: patience stands at {beaten_count} of {run.n_iter_no_change}"
        if beaten_count == 0:
            return StepText(
                f"Round {round_number}: patience hits 0, so training stops",
                f"The validation loss beats none of the last {format_count(run.n_iter_no_change, 'round')}. "
                f"{self._tolerance_rule}",
                formula,
            )
        if round_number == 1:
            return StepText(
                title,
                "The patience left is how many recent rounds this round beats on the validation rows. "
                f"Places still empty count as beaten, so it starts full. {self._tolerance_rule}",
                formula,
            )
        sentences = [self._describe_window(round_number)]
        if run.validation_losses[round_number] == run.validation_losses.min():
            title = f"Round {round_number}: the lowest validation loss of the run"
            if beaten_count < run.n_iter_no_change:
                sentences += ["Being lowest is not enough.", self._tolerance_rule]
        elif len(run.get_window_rounds(round_number)) == run.n_iter_no_change:
            sentences.append("Patience can rise again as well as fall.")
        return StepText(title, join_sentences(*sentences), formula)

    def describe_result(self) -> StepText:
        early_loss = self.run.test_losses[-1]
        full_loss = self.full_run.test_losses[-1]
        early_text = self.loss_format.format_bounded(early_loss)
        full_text = self.loss_format.format_bounded(full_loss)
        difference = self.loss_format.format_difference(full_loss, early_loss)
        formula = f"test loss, full run − early stop  =  {difference}"
        if self.run.last_round == self.full_run.round_count:
            return StepText(
                "Early stopping saves no rounds here",
                f"The run used every round allowed. The test loss is {early_text}, against {full_text} "
                "when the validation rows are trained on too.",
                formula,
            )
        return StepText(
            self._format_result_title(early_loss, full_loss),
            f"The test loss is {early_text}, against {full_text} after all {self.full_run.round_count} "
            "rounds on every training row. As in scikit-learn, the model keeps all "
            f"{self.run.last_round} rounds, not only those up to its best.",
            formula,
        )

    @property
    def _tolerance_rule(self) -> str:
        tolerance = format_fixed(self.run.tolerance, 5).rstrip("0")
        return f"To beat a round, the loss must be lower by more than {tolerance}."

    def _describe_window(self, round_number: int) -> str:
        run = self.run
        beaten_count = run.count_beaten_rounds(round_number)
        empty_count = run.n_iter_no_change - len(run.get_window_rounds(round_number))
        is_last_round = round_number == run.last_round
        if empty_count:
            earlier_rounds = format_count(round_number - 1, "earlier round")
            return join_sentences(
                f"The validation loss beats {beaten_count - empty_count} of the {earlier_rounds}.",
                _describe_empty_slots(empty_count, is_last_round),
            )
        window = format_count(run.n_iter_no_change, "round")
        if is_last_round:
            return (
                f"The validation loss still beats {beaten_count} of the last {window}, "
                "but this is the last round allowed."
            )
        return f"The validation loss still beats {beaten_count} of the last {window}, so training goes on."

    def _format_loss_change(self, round_number: int) -> str:
        losses = self.run.validation_losses
        if round_number == 1:
            return f"validation loss removed  =  {self.loss_format.format_difference(losses[0], losses[1])}"
        worst_loss = losses[self.run.get_window_rounds(round_number)].max()
        difference = self.loss_format.format_difference(worst_loss, losses[round_number], extra_decimals=2)
        return f"worst recent loss − this loss  =  {difference}"

    def _format_result_title(self, early_loss: float, full_loss: float) -> str:
        saved_rounds = format_count(self.full_run.round_count - self.run.last_round, "round")
        if self.loss_format.has_diverged(early_loss):
            return f"Stopping saves {saved_rounds} but comes too late"
        titles = {
            -1: f"Stopping saves {saved_rounds} and tests better",
            0: f"Stopping saves {saved_rounds} and tests the same",
            1: f"Stopping saves {saved_rounds} but tests worse",
        }
        return titles[self.loss_format.number_format.compare_values(early_loss, full_loss)]


def _describe_empty_slots(empty_count: int, is_last_round: bool) -> str:
    if empty_count == 1 and is_last_round:
        return "The 1 place still empty counts as beaten, but this is the last round allowed."
    if empty_count == 1:
        return "The 1 place still empty counts as beaten, so training goes on."
    if is_last_round:
        return f"The {empty_count} places still empty count as beaten, but this is the last round allowed."
    return f"The {empty_count} places still empty count as beaten, so training goes on."
