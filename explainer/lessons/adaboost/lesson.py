"""AdaBoost: fit a stump to weighted rows, add it to a weighted vote, and reweight the rows."""

from collections.abc import Iterator, Sequence

import param

from explainer.animation.timeline import Step, Timeline
from explainer.datasets.train_test_split import describe_holdout
from explainer.errors import UnsuitableTable
from explainer.lessons.adaboost.captions import AdaBoostCaptions
from explainer.lessons.adaboost.compute import (
    AdaBoostRound,
    HoldoutEvaluation,
    compute_weight_update,
    evaluate_holdout,
    fit_rounds,
)
from explainer.lessons.adaboost.plots import PANES, AdaBoostScenes
from explainer.lessons.common.holdout import HoldoutLesson
from explainer.text import join_sentences

PHASES = ("fit", "vote", "reweight")


class AdaBoostStepBuilder:
    """The steps of the rounds in `shown_numbers`. `explain` runs them with its own captions."""

    def __init__(
        self, captions: AdaBoostCaptions, shown_numbers: Sequence[int], *, shows_reweighting: bool = True
    ) -> None:
        self.captions = captions
        self.rounds = captions.rounds
        self.shown_numbers = shown_numbers
        self.scenes = AdaBoostScenes(captions, shown_numbers)
        self.phases = PHASES if shows_reweighting else PHASES[:-1]

    def iter_steps(self) -> Iterator[Step]:
        yield self.initialize_weights()
        for number in self.shown_numbers:
            round_ = self.rounds[number - 1]
            yield self.fit_tree(round_)
            yield self.add_vote(round_)
            if "reweight" in self.phases and number < len(self.rounds):
                yield self.update_weights(round_, self.rounds[number])

    def initialize_weights(self) -> Step:
        return Step(
            text=self.captions.describe_start(), phase="start", chapter=0, scene=self.scenes.draw_start()
        )

    def fit_tree(self, round_: AdaBoostRound) -> Step:
        return Step(
            text=self.captions.describe_fit(round_),
            phase="fit",
            chapter=round_.number,
            scene=self.scenes.draw_fit(round_),
        )

    def add_vote(self, round_: AdaBoostRound) -> Step:
        return Step(
            text=self.captions.describe_vote(round_),
            phase="vote",
            chapter=round_.number,
            scene=self.scenes.draw_vote(round_),
            row_formula=self.captions.build_vote_row_formula(round_),
        )

    def update_weights(self, round_: AdaBoostRound, next_round: AdaBoostRound) -> Step:
        update = compute_weight_update(self.captions.data, round_, next_round)
        row_formula = self.captions.build_reweighting_row_formula(update)
        return Step(
            text=self.captions.describe_reweighting(round_, update, row_formula[update.example_row_index]),
            phase="reweight",
            chapter=round_.number,
            scene=self.scenes.draw_reweighting(round_, next_round),
            row_formula=row_formula,
            row_index=update.example_row_index,
        )

    def report_result(self, evaluation: HoldoutEvaluation, n_estimators: int) -> Step:
        return Step(
            text=self.captions.describe_result(evaluation, n_estimators),
            phase="result",
            chapter=len(self.rounds) + 1,
            scene=self.scenes.draw_result(evaluation),
            row_formula=self.captions.build_vote_row_formula(self.rounds[-1]),
        )


class AdaBoostLesson(HoldoutLesson):
    key = "adaboost"
    question = "How do weak stumps vote their way to a strong model?"
    group = "Boosting"
    summary = "For each round: fit a stump, add it to the vote, reweight the rows. It ends on held-out rows."
    data_requirements = "classes"
    default_dataset = "moons"
    thumbnail_step = 9
    suggested_settings = frozendict(
        {
            "Halve every say": {"learning_rate": 0.5},
            "Can stumps learn XOR?": {"data": "xor"},
            "Vote among three classes": {"data": "iris"},
        }
    )

    n_estimators = param.Integer(
        12, bounds=(1, 100), softbounds=(1, 50), label="Rounds", doc="The most stumps to fit."
    )
    learning_rate = param.Number(
        1.0, bounds=(0.01, 1.5), step=0.01, label="Learning rate", doc="Multiplies every stump's say."
    )

    def build_timeline(self) -> Timeline:
        if self.dataset.task.is_regression:
            raise UnsuitableTable("AdaBoost's stumps vote for classes, and this table's target is a number.")
        train = self.holdout.train
        rounds = fit_rounds(train, self.n_estimators, self.learning_rate, self.random_state)
        if not rounds:
            raise UnsuitableTable(
                "No stump does better than guessing on this table, so AdaBoost cannot start."
            )
        captions = AdaBoostCaptions(train, rounds, self.learning_rate)
        builder = AdaBoostStepBuilder(captions, range(1, len(rounds) + 1))
        start, *round_steps = builder.iter_steps()
        start = start.with_text(caption=join_sentences(describe_holdout(self.holdout), start.caption))
        result = builder.report_result(evaluate_holdout(self.holdout.test, rounds), self.n_estimators)
        return Timeline((start, *round_steps, result), PANES, PHASES, "round", train.attribution)
