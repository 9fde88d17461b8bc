"""How do histograms make boosting fast?"""

from collections.abc import Iterator
from typing import Any

import param

from explainer.analysis.fit_cache import ScopedFitCache
from explainer.animation.timeline import Scene, Step, StepName, StepText, Timeline
from explainer.errors import UnsuitableTable
from explainer.formatting.scores import ScoreFormat
from explainer.lessons.common.holdout import HoldoutLesson
from explainer.lessons.common.newton.compute import EXAMPLE_ROUND, NewtonRound
from explainer.lessons.common.newton.evaluation import ModelEvaluator
from explainer.lessons.common.newton.plots import create_scrub
from explainer.lessons.common.target_units import RescaledTargetLesson
from explainer.lessons.fit_budget import FitBudget
from explainer.lessons.histograms import captions, plots
from explainer.lessons.histograms.compute import (
    BinnedFeature,
    Binning,
    HistogramSubtraction,
    MaxBinComparison,
    rank_numeric_features,
)
from explainer.lessons.histograms.grow_policy_captions import PolicyCaptions
from explainer.lessons.histograms.grow_policy_compute import PolicyComparison
from explainer.lessons.histograms.grow_policy_plots import PolicyScenes
from explainer.lessons.parameters import Choice

PHASES = ("bins", "subtract", "grow")


class HistogramsLesson(HoldoutLesson, RescaledTargetLesson):
    key = "histograms"
    question = "How do histograms make boosting fast?"
    group = "Boosting"
    summary = (
        "Values fall into bins, and the binned gain curve meets the exact one. A sibling's histogram "
        "comes by subtraction. Then trees grow level-wise and leaf-wise."
    )
    data_requirements = "a numeric feature"
    default_dataset = "churn"
    thumbnail_step = 4
    fit_budget = FitBudget(
        max_row_count=100_000,
        max_boosted_cell_count=15_000_000,  # under a minute of fitting
    )
    max_target_std = 1_000  # a gain must fit under each leaf
    encodings = ("one-hot",)
    suggested_settings = frozendict(
        {
            "Use only 3 bins": {"max_bin": 3},
            "Allow 16 leaves": {"max_leaves": 16},
            "Bin a smooth curve": {"data": "sine", "max_bin": 16},
        }
    )

    max_bin = param.Integer(256, bounds=(2, 256), label="max_bin", doc="The most bins for one feature.")
    max_leaves = param.Integer(
        10, bounds=(3, 16), label="max_leaves", doc="The leaves that each way of growing may spend."
    )
    shown_feature = Choice(
        label="Feature to bin", doc="The number whose bins are shown; the one with most values unless given."
    )

    def get_choices(self, name: str) -> list[str]:
        if name == "shown_feature":
            return list(rank_numeric_features(self.dataset))
        return super().get_choices(name)

    def build_timeline(self) -> Timeline:
        numeric_features = rank_numeric_features(self.dataset)
        if not numeric_features:
            raise UnsuitableTable("Bins need a column of numbers that vary.")
        self.fit_budget.check_boosting_cost(self.dataset)
        feature = numeric_features[self.get_effective_value("shown_feature")]
        round_ = NewtonRound.fit(self.holdout.train, EXAMPLE_ROUND, self.random_state)
        binning = Binning.from_round(round_, feature, self.max_bin)
        cache = ScopedFitCache(self.full_dataset).with_scope(self.key)
        evaluator = ModelEvaluator(self.holdout, self.random_state, cache)
        steps = (
            *self._iter_search_steps(binning),
            self._create_max_bin_step(MaxBinComparison.fit(evaluator, binning)),
            *_iter_subtraction_steps(HistogramSubtraction.from_feature(binning.finest_visible)),
            *_iter_policy_steps(PolicyComparison.fit(evaluator, round_, self.max_bin, self.max_leaves)),
        )
        return Timeline(steps, plots.PANES, PHASES, "part", self.holdout.train.attribution)

    def _iter_search_steps(self, binning: Binning) -> Iterator[Step]:
        exact_scan = binning.exact_scan
        exact_curve = plots.create_gain_curve(exact_scan, exact_scan)
        yield _create_step(
            "bins",
            captions.describe_exact_search(exact_scan, self.holdout),
            plots.draw_exact_search(exact_curve, exact_scan),
            scrub=create_scrub(exact_scan, exact_curve.x, plots.PANES),
        )
        yield from _iter_histogram_steps(binning.coarsest)
        for binned in binning.binned_features:
            curve = None
            scrub = None
            if binned.scan:
                curve = plots.create_gain_curve(binned.scan, exact_scan)
                scrub = create_scrub(binned.scan, curve.x, plots.PANES)
            yield _create_step(
                "bins",
                captions.describe_binned_search(binned, exact_scan),
                plots.BinScenes(binned).draw_search(exact_curve, curve),
                scrub=scrub,
                tree_id=len(PHASES) + binned.max_bin,  # a selected bin is cleared when max_bin changes
            )

    def _create_max_bin_step(self, comparison: MaxBinComparison) -> Step:
        score_format = ScoreFormat(self.holdout.train)
        scene = plots.draw_max_bin_scores(comparison, score_format, StepName("bins", occurrence=-1))
        return _create_step("bins", captions.describe_max_bin_scores(comparison, score_format), scene)


def _iter_histogram_steps(binned: BinnedFeature) -> Iterator[Step]:
    scenes = plots.BinScenes(binned)
    yield _create_step("bins", captions.describe_bin_edges(binned), scenes.draw_edges())
    row_formula = captions.build_bin_row_formula(binned)
    yield _create_step(
        "bins",
        captions.describe_bin_assignment(binned, row_formula),
        scenes.draw_assignment(),
        row_formula=row_formula,
        row_index=binned.round_.example_row_index,
    )
    yield _create_step("bins", captions.describe_histogram(binned), scenes.draw_histogram())


def _iter_subtraction_steps(subtraction: HistogramSubtraction) -> Iterator[Step]:
    texts = captions.SubtractionCaptions(subtraction)
    scenes = plots.SubtractionScenes(subtraction)
    yield _create_step("subtract", texts.describe_parent(), scenes.draw_parent())
    yield _create_step("subtract", texts.describe_smaller_child(), scenes.draw_smaller_child())
    yield _create_step("subtract", texts.describe_larger_child(), scenes.draw_larger_child())
    yield _create_step("subtract", texts.describe_example_bin(), scenes.draw_example_bin())


def _iter_policy_steps(comparison: PolicyComparison) -> Iterator[Step]:
    split_numbers = range(1, comparison.split_count + 1)
    seek_steps = {number: StepName("grow", occurrence=index) for index, number in enumerate(split_numbers)}
    texts = PolicyCaptions(comparison)
    scenes = PolicyScenes(comparison, texts, seek_steps)
    for split_number in split_numbers:
        yield _create_step("grow", texts.describe_split(split_number), scenes.draw_split(split_number))
    yield _create_step("grow", texts.describe_result(), scenes.draw_result())


def _create_step(phase: str, text: StepText, scene: Scene, **fields: Any) -> Step:
    chapter = PHASES.index(phase)
    fields.setdefault("tree_id", chapter)
    return Step(text=text, phase=phase, chapter=chapter, scene=scene, **fields)
