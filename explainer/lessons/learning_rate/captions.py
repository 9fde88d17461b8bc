"""Captions that compare learning rates, and the format of losses."""

from explainer.animation.timeline import StepText
from explainer.datasets import Dataset
from explainer.datasets.train_test_split import Holdout, describe_holdout
from explainer.formatting.numbers import NumberFormat, format_compact
from explainer.lessons.learning_rate.compute import LearningRateRun, RateComparison
from explainer.text import join_sentences, join_with_conjunction

# A loss above this multiple of its own minimum has risen by more than noise.
OVERFITTING_LOSS_RATIO = 1.02
# From this multiple of the initial loss, a loss has diverged and its digits are not displayed.
DIVERGENCE_LOSS_RATIO = 100

TRAIN_LOSS_HEADING = "Training loss"
TEST_LOSS_HEADING = "Test loss"
RATES_HEADING = "Share of each tree that is added"


def format_rate_label(learning_rate: float) -> str:
    return f"rate {format_compact(learning_rate)}"


class LossFormat:
    """Formats and compares losses, of which all diverged ones are equal. Calling it formats a loss."""

    def __init__(self, data: Dataset, initial_loss: float) -> None:
        self.name = data.task.loss_name
        self.initial_loss = initial_loss
        self.divergence_limit = DIVERGENCE_LOSS_RATIO * initial_loss
        self.number_format = NumberFormat.for_scores(data)

    def __call__(self, loss: float) -> str:
        return "diverged" if self.has_diverged(loss) else self.number_format(loss)

    def has_diverged(self, loss: float) -> bool:
        return bool(loss >= self.divergence_limit)

    def are_equal(self, first: float, second: float) -> bool:
        if self.has_diverged(first) or self.has_diverged(second):
            return self.has_diverged(first) == self.has_diverged(second)
        return self.number_format.compare_values(first, second) == 0

    def format_bounded(self, loss: float) -> str:
        """Format a diverged `loss` as a lower bound, for use within a sentence."""
        if self.has_diverged(loss):
            return f"over {self.number_format(self.divergence_limit)}"
        return self.number_format(loss)

    def format_difference(self, minuend: float, subtrahend: float, extra_decimals: int = 0) -> str:
        if self.has_diverged(max(minuend, subtrahend)):
            return f"no useful number: a loss is over {DIVERGENCE_LOSS_RATIO} times the start"
        return self.number_format.add_decimals(extra_decimals).format_difference(minuend, subtrahend)


class RateCaptions:
    def __init__(self, comparison: RateComparison, loss_format: LossFormat) -> None:
        self.runs = comparison.runs
        self.loss_format = loss_format
        self._round_loss = loss_format.number_format.round_value

    def format_round_heading(self, round_number: int) -> str:
        return f"Test {self.loss_format.name} at round {round_number}"

    @property
    def best_loss_heading(self) -> str:
        return f"Lowest test {self.loss_format.name}, at the rounds pinned above"

    def describe_start(self, holdout: Holdout) -> StepText:
        name = self.loss_format.name
        if holdout.train.task.is_classification:
            definition = f"The loss ({name}) punishes confident mistakes: lower is better."
        else:
            definition = f"The loss ({name}) measures the misses: lower is better."
        return StepText(
            "Every learning rate starts from the same loss",
            "Each round of boosting adds a tree, and the learning rate is the fraction of it that is added. "
            f"{definition} {describe_holdout(holdout)}",
            f"test loss with no trees  =  {self.loss_format(self.loss_format.initial_loss)}",
        )

    def describe_round(self, round_number: int) -> StepText:
        best_on_test = min(self.runs, key=lambda run: run.test_losses[round_number])
        best_on_train = min(self.runs, key=lambda run: run.train_losses[round_number])
        best_loss = best_on_test.test_losses[round_number]
        tied_runs = [
            run for run in self.runs if self.loss_format.are_equal(run.test_losses[round_number], best_loss)
        ]
        test_rate = format_compact(best_on_test.learning_rate)
        if len(tied_runs) > 1:
            title = f"Round {round_number}: rate {test_rate} ties on the test rows"
        else:
            title = f"Round {round_number}: rate {test_rate} leads on the test rows"
        train_rate = format_compact(best_on_train.learning_rate)
        if best_on_train in tied_runs:
            best_fit = f"Rate {train_rate} fits the training rows best, and the test rows too."
        else:
            best_fit = f"Rate {train_rate} fits the training rows best, but not the test rows."
        caption = join_sentences(best_fit, self._describe_overfitting(round_number))
        return StepText(title, caption, self._format_loss_reduction(best_on_test, best_loss))

    def describe_best_losses(self) -> StepText:
        fastest = self.runs[0]
        best = min(self.runs, key=lambda run: self._round_loss(run.best_test_loss))
        best_rate = format_compact(best.learning_rate)
        tied_rates = [
            format_compact(run.learning_rate)
            for run in self.runs
            if self._round_loss(run.best_test_loss) == self._round_loss(best.best_test_loss)
        ]
        if len(tied_rates) == 1:
            title = f"Rate {best_rate} reaches the lowest test loss"
        else:
            title = f"Rates {join_with_conjunction(tied_rates)} tie for the lowest test loss"
        if best is fastest:
            smaller_rates = "Smaller steps do no better here in this many rounds."
        else:
            smaller_rates = f"The smaller steps of rate {best_rate} go lower, at round {best.best_round}."
        fastest_rate = format_compact(fastest.learning_rate)
        caption = join_sentences(
            f"Rate {fastest_rate} has its lowest test loss at round {fastest.best_round}.",
            smaller_rates,
            "But picking the round by the test rows would spoil them as a fair test.",
        )
        return StepText(title, caption, self._format_loss_reduction(best, best.best_test_loss))

    def _is_overfitting(self, run: LearningRateRun, round_number: int) -> bool:
        best_round = run.test_losses[: round_number + 1].argmin()
        test_loss_limit = OVERFITTING_LOSS_RATIO * self._round_loss(run.test_losses[best_round])
        has_test_loss_risen = self._round_loss(run.test_losses[round_number]) > test_loss_limit
        return has_test_loss_risen and run.train_losses[round_number] < run.train_losses[best_round]

    def _describe_overfitting(self, round_number: int) -> str:
        rates = [
            format_compact(run.learning_rate) for run in self.runs if self._is_overfitting(run, round_number)
        ]
        if not rates:
            return "No rate's test loss has clearly risen while its training loss fell."
        if len(rates) == 1:
            return (
                f"At rate {rates[0]} the test loss has climbed from its low while the training loss fell. "
                "That is overfitting."
            )
        return (
            f"At rates {join_with_conjunction(rates)} the test loss has climbed from its low while the "
            "training loss fell. That is overfitting."
        )

    def _format_loss_reduction(self, run: LearningRateRun, loss: float) -> str:
        reduction = self.loss_format.format_difference(self.loss_format.initial_loss, loss)
        return f"{format_rate_label(run.learning_rate)}:   test loss removed  =  {reduction}"
