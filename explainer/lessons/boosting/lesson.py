"""Gradient boosting: from a constant, repeatedly add a fraction of a tree fitted to the residuals."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import param

from explainer.animation.timeline import Action, Scene, Step, StepName, StepText, Timeline
from explainer.errors import InputError
from explainer.lessons.base import LessonDefinition
from explainer.lessons.boosting import captions
from explainer.lessons.boosting.captions import BoostingCaptions, RoundCaptions, RoundText
from explainer.lessons.boosting.compute import (
    BoostingFit,
    BoostingRound,
    BoostingRun,
    extract_round_tree,
    fit_first_stable_rate,
    replay_rounds,
)
from explainer.lessons.boosting.plots import PANES, BoostingScenes
from explainer.lessons.common.tree_growth.steps import TreeGrowthStepBuilder
from explainer.lessons.fit_budget import estimate_boosting_cost_per_row
from explainer.lessons.parameters import AutomaticNumber, Choice, create_min_samples_leaf_parameter
from explainer.training.tree_params import TreeParams

PHASES = ("residuals", "fit", "add")
# Tried in order. A rare class has a small hessian, so its Newton steps overshoot at the usual rate.
DEFAULT_LEARNING_RATES = (0.3, 0.1, 0.03, 0.01, 0.001)
MAX_FIT_COST = 200_000_000  # see `estimate_boosting_cost_per_row`
MAX_PREVIEW_COST = 1_000_000  # cells × rounds


class BoostingStepBuilder:
    """The steps of the algorithm. `explain` runs them on an imported model, with its own captions."""

    def __init__(
        self, run: BoostingRun, round_captions: RoundCaptions, *, shows_residuals: bool = True
    ) -> None:
        self.captions = round_captions
        self.scenes = BoostingScenes(run, round_captions)
        self.phases = PHASES if shows_residuals else PHASES[1:]
        self.followed_row = run.choose_followed_row()

    def iter_steps(self, rounds: Iterable[BoostingRound]) -> Iterator[Step]:
        yield self.start_from_constant()
        for round_ in rounds:
            if "residuals" in self.phases:
                yield self.compute_residuals(round_)
            yield self.fit_tree(round_)
            yield self.add_tree(round_)

    def start_from_constant(self) -> Step:
        return Step(
            text=self.captions.describe_start(), phase="start", chapter=0, scene=self.scenes.draw_start()
        )

    def compute_residuals(self, round_: BoostingRound) -> Step:
        text = self.captions.describe_residuals(round_)
        return self._create_step("residuals", round_, text, self.scenes.draw_residuals(round_))

    def fit_tree(self, round_: BoostingRound) -> Step:
        step = self._create_step(
            "fit", round_, self.captions.describe_fit(round_), self.scenes.draw_fit(round_)
        )
        open_tree = Action(captions.OPEN_TREE_LABEL, {"open_round": round_.number}, 0)
        return replace(step, actions=(open_tree,))

    def add_tree(self, round_: BoostingRound) -> Step:
        text = self.captions.describe_update(round_)
        return self._create_step("add", round_, text, self.scenes.draw_update(round_))

    def _create_step(self, phase: str, round_: BoostingRound, text: RoundText, scene: Scene) -> Step:
        return Step(
            text=StepText(text.title, text.caption, text.row_formula[self.followed_row]),
            phase=phase,
            chapter=round_.number,
            scene=scene,
            tree_id=0 if phase == "residuals" else round_.number,
            row_formula=text.row_formula,
            row_index=self.followed_row,
        )


def list_followed_classes(lesson: LessonDefinition) -> list[str]:
    """The second class comes first, because that is the one that a two-class model scores."""
    class_names = lesson.dataset.class_names
    return [*class_names[1:], class_names[0]] if lesson.dataset.task.is_multiclass else []


class BoostingLesson(LessonDefinition):
    key = "boosting"
    question = "How do many small trees add up to one good model?"
    group = "Boosting"
    summary = "For each round: residuals, fit, add. In the app, “Open this tree” shows that round's scans."
    default_dataset = "sine"
    thumbnail_step = 9
    suggested_settings = frozendict(
        {
            "Add all of each tree": {"learning_rate": 1},
            "Use stumps": {"max_depth": 1},
            "Boost a classifier": {"data": "moons"},
        }
    )

    learning_rate = AutomaticNumber(
        None,
        bounds=(0.001, 2),
        softbounds=(0.01, 1),
        step=0.01,
        label="Learning rate",
        doc="The fraction of each tree that is added. Unless given, 0.3, or less where that diverges.",
    )
    n_estimators = param.Integer(
        40, bounds=(1, 300), softbounds=(1, 100), label="Rounds", doc="The number of rounds."
    )
    max_depth = param.Integer(
        2, bounds=(1, 8), softbounds=(1, 5), label="Depth limit", doc="The depth of each tree."
    )
    min_samples_leaf = create_min_samples_leaf_parameter()
    shown_class = Choice(
        list_followed_classes,
        label="Class to follow",
        doc="With more than two classes, the one whose trees are shown; the second unless given.",
    )
    open_round = param.Integer(
        None, bounds=(1, 300), precedence=-1, doc="Show how this round's tree was grown, scan by scan."
    )

    def build_timeline(self) -> Timeline:
        if self.open_round:
            return self._build_opened_round(self.open_round)
        run = replay_rounds(self.dataset, self._get_stable_fit(), self._output_index)
        steps = BoostingStepBuilder(run, BoostingCaptions(run)).iter_steps(run.rounds)
        return Timeline(tuple(steps), PANES, PHASES, "round", self.dataset.attribution)

    def build_preview(self, step_index: int) -> Timeline | None:
        """Drawing every round takes ten times as long as fitting them, so only one round is drawn."""
        is_cheap = self.source.is_bundled and self.dataset.X.size * self.n_estimators <= MAX_PREVIEW_COST
        if self.open_round or not is_cheap or not 0 <= step_index <= len(PHASES) * self.n_estimators:
            return None
        run = replay_rounds(self.dataset, self._get_stable_fit(), self._output_index)
        builder = BoostingStepBuilder(run, BoostingCaptions(run))
        if step_index == 0:
            step = builder.start_from_constant()
        else:
            round_index, phase_index = divmod(step_index - 1, len(PHASES))
            build_step = (builder.compute_residuals, builder.fit_tree, builder.add_tree)[phase_index]
            step = build_step(run.rounds[round_index])
        return Timeline(
            (step,), PANES, PHASES, "round", self.dataset.attribution, first_step_index=step_index
        )

    def estimate_budget_fraction(self, row_count: int) -> float:
        cost_per_row = estimate_boosting_cost_per_row(self.full_dataset, self.n_estimators, self.max_depth)
        return row_count * cost_per_row / MAX_FIT_COST

    def get_effective_value(self, name: str) -> Any:
        if name != "learning_rate" or self.learning_rate is not None:
            return super().get_effective_value(name)
        if self.source.replaces_lesson or self.dataset.task.is_regression:
            return DEFAULT_LEARNING_RATES[0]
        return self._fit.model.scale

    @property
    def _tree_params(self) -> TreeParams:
        return TreeParams("squared_error", self.max_depth, min_samples_leaf=self.min_samples_leaf)

    @property
    def _output_index(self) -> int:
        shown_class = self.get_effective_value("shown_class")
        return 0 if shown_class is None else self.dataset.class_names.index(shown_class)

    @cached_property
    def _fit(self) -> BoostingFit:
        rates = DEFAULT_LEARNING_RATES if self.learning_rate is None else (self.learning_rate,)
        return fit_first_stable_rate(
            self.dataset, self._tree_params, self.n_estimators, rates, self.random_state
        )

    def _get_stable_fit(self) -> BoostingFit:
        if self._fit.has_diverged:
            raise InputError(
                f"At learning_rate {self._fit.model.scale} the model diverges on this table. "
                "Choose a lower rate."
            )
        return self._fit

    def _build_opened_round(self, number: int) -> Timeline:
        """Return the steps of the `split` lesson, for one round's tree and residuals."""
        if number > self.n_estimators:
            raise InputError(
                f"open_round must be from 1 to n_estimators ({self.n_estimators}), not {number}."
            )
        dataset, tree = extract_round_tree(
            self.dataset, self._get_stable_fit().model, number, self._output_index
        )
        dataset = replace(dataset, target_name="residual", source=f"{dataset.source}, round {number}")
        timeline = TreeGrowthStepBuilder(dataset, self._tree_params, tree).build_timeline()
        close = Action(
            captions.format_close_round_label(number), {"open_round": None}, StepName("fit", number)
        )
        first_step, *later_steps = (replace(step, actions=(close,)) for step in timeline.steps)
        first_step = first_step.with_text(title=captions.format_opened_round_title(number))
        return replace(timeline, steps=(first_step, *later_steps))
