"""How fast should boosting learn, and when should it stop?"""

from collections.abc import Iterator, Sequence

import param

from explainer.analysis.staged_scores import list_checkpoints
from explainer.animation.timeline import Scene, Step, StepName, StepText, Timeline
from explainer.lessons.common.holdout import HoldoutLesson
from explainer.lessons.fit_budget import FitBudget
from explainer.lessons.learning_rate.captions import LossFormat, RateCaptions
from explainer.lessons.learning_rate.compute import (
    BoostingParams,
    EarlyStoppingRun,
    ForestComparison,
    RateComparison,
)
from explainer.lessons.learning_rate.early_stopping_captions import EarlyStoppingCaptions
from explainer.lessons.learning_rate.forest_captions import ForestCaptions
from explainer.lessons.learning_rate.plots import PANES, EarlyStoppingPlots, ForestPlots, RatePlots, SeekSteps

PHASES = ("race", "stop", "forest")
# The rounds that get a step, in addition to the last round.
RATE_STEP_ROUNDS = (1, 3, 10, 25, 50, 100)
FOREST_STEP_ROUNDS = (1, 10, 50)


class LearningRateLesson(HoldoutLesson):
    key = "learning-rate"
    question = "How fast should boosting learn, and when should it stop?"
    group = "Boosting"
    summary = "Four rates race, one stops early by scikit-learn's rule, and a forest levels off beside it."
    default_dataset = "churn"
    thumbnail_step = 7
    # Each further class adds a tree to every round.
    fit_budget = FitBudget(max_row_count=50_000, max_class_count_at_full_size=2)
    suggested_settings = frozendict(
        {
            "Do stumps overfit too?": {"max_depth": 1},
            "Be less patient": {"n_iter_no_change": 3},
            "Race on a line with no noise": {"data": "line"},
        }
    )

    learning_rate = param.Number(
        0.3,
        bounds=(0.01, 1),
        step=0.01,
        label="Rate to follow",
        doc="The rate that stops early and meets the forest. It replaces the nearest rate in the race.",
    )
    n_estimators = param.Integer(200, bounds=(2, 300), label="Rounds", doc="The length of the race.")
    max_depth = param.Integer(3, bounds=(1, 6), label="Depth limit", doc="The depth of each boosted tree.")
    validation_fraction = param.Number(
        0.15,
        bounds=(0.05, 0.5),
        step=0.05,
        label="Validation share",
        doc="The share of training rows that decides when to stop.",
    )
    n_iter_no_change = param.Integer(
        20, bounds=(1, 30), label="Patience", doc="Training stops at a round that beats none of this many."
    )

    def build_timeline(self) -> Timeline:
        params = BoostingParams(
            learning_rate=self.learning_rate,
            n_estimators=self.n_estimators,
            max_depth=self.max_depth,
            random_state=self.random_state,
        )
        stopped_run = EarlyStoppingRun.fit(
            self.holdout, params, self.validation_fraction, self.n_iter_no_change
        )
        rates = RateComparison.fit(self.holdout, params)
        forest = ForestComparison.fit(self.holdout, rates.selected_run, self.random_state)
        loss_format = LossFormat(self.holdout.train, rates.initial_test_loss)
        steps = (
            *self._iter_rate_steps(rates, loss_format),
            *self._iter_early_stopping_steps(stopped_run, rates, loss_format),
            *self._iter_forest_steps(forest, rates.selected_index),
        )
        return Timeline(steps, PANES, PHASES, "part", self.holdout.train.source)

    def _iter_rate_steps(self, rates: RateComparison, loss_format: LossFormat) -> Iterator[Step]:
        rounds = list_checkpoints(self.n_estimators, RATE_STEP_ROUNDS)
        captions = RateCaptions(rates, loss_format)
        plots = RatePlots(rates, captions, _name_steps("race", [0, *rounds]))
        yield _create_step("race", captions.describe_start(self.holdout), plots.draw_start())
        for round_number in rounds:
            yield _create_step("race", captions.describe_round(round_number), plots.draw_round(round_number))
        yield _create_step("race", captions.describe_best_losses(), plots.draw_best_losses())

    def _iter_early_stopping_steps(
        self, run: EarlyStoppingRun, rates: RateComparison, loss_format: LossFormat
    ) -> Iterator[Step]:
        rounds = run.select_key_rounds()
        full_run = rates.selected_run
        captions = EarlyStoppingCaptions(run, full_run, loss_format)
        plots = EarlyStoppingPlots(run, captions, rates.selected_index, _name_steps("stop", [0, *rounds]))
        scene = plots.draw_validation_split(len(self.holdout.test))
        yield _create_step("stop", captions.describe_validation_split(), scene)
        for round_number in rounds:
            yield _create_step("stop", captions.describe_round(round_number), plots.draw_round(round_number))
        yield _create_step("stop", captions.describe_result(), plots.draw_result(full_run.test_losses[-1]))

    def _iter_forest_steps(self, comparison: ForestComparison, series_index: int) -> Iterator[Step]:
        rounds = list_checkpoints(self.n_estimators, FOREST_STEP_ROUNDS)
        captions = ForestCaptions(self.holdout, comparison)
        plots = ForestPlots(comparison, captions, series_index, _name_steps("forest", rounds))
        previous_round = None
        for round_number in rounds:
            scene = plots.draw_round(round_number)
            yield _create_step("forest", captions.describe_round(round_number, previous_round), scene)
            previous_round = round_number
        yield _create_step("forest", captions.describe_result(), scene)


def _name_steps(phase: str, rounds: Sequence[int]) -> SeekSteps:
    """Map `rounds` to the first steps of `phase`, in order."""
    return {round_number: StepName(phase, occurrence=index) for index, round_number in enumerate(rounds)}


def _create_step(phase: str, text: StepText, scene: Scene) -> Step:
    return Step(text=text, phase=phase, chapter=PHASES.index(phase), scene=scene)
