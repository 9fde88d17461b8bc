"""Overfitting: relax a limit on tree size and compare training and test scores, then weight a rare class."""

from collections.abc import Iterator, Sequence

from explainer.analysis.evaluation import TreeEvaluation
from explainer.animation.marks import Marks
from explainer.animation.timeline import Step, StepName, StepText, Timeline
from explainer.lessons.common.evaluation_captions import build_evaluation_row_formula
from explainer.lessons.common.holdout import HoldoutLesson
from explainer.lessons.fit_budget import FitBudget
from explainer.lessons.overfitting import captions
from explainer.lessons.overfitting.captions import SweepCaptions
from explainer.lessons.overfitting.compute import (
    ClassWeightComparison,
    ParameterSweep,
    compare_class_weights,
    fit_sweep,
    list_sweep_values,
)
from explainer.lessons.overfitting.plots import (
    PANES,
    OverfittingScenes,
    RareClassCharts,
    SweepChart,
    draw_holdout,
)
from explainer.lessons.parameters import Choice, create_class_weight_parameter

PHASES = ("grow", "test")


class OverfittingStepBuilder:
    """Each tree is a chapter, and so is each return to the best tree of a sweep."""

    def __init__(self, sweeps: Sequence[ParameterSweep], comparison: ClassWeightComparison | None) -> None:
        self._sweeps = sweeps
        self._comparison = comparison
        self._scenes = OverfittingScenes(sweeps, comparison)
        self._chapter = 0

    def iter_steps(self) -> Iterator[Step]:
        for sweep in self._sweeps:
            yield from self._iter_sweep_steps(sweep, is_first=sweep is self._sweeps[0])
        if self._comparison:
            yield from self._iter_class_weight_steps(self._comparison)

    def _iter_sweep_steps(self, sweep: ParameterSweep, *, is_first: bool) -> Iterator[Step]:
        """Only the first sweep fits and tests each tree in separate steps."""
        text = SweepCaptions(sweep)
        seek_steps = [StepName("test", self._chapter + 1 + index) for index in range(len(sweep.values))]
        chart = SweepChart(sweep, seek_steps)
        if is_first:
            scene = draw_holdout(sweep, chart.draw_unrevealed_scores())
            yield Step(text=text.describe_holdout(), phase="start", chapter=0, scene=scene)
        for index, evaluation in enumerate(sweep.evaluations):
            self._chapter += 1
            if sweep.repeats_previous_tree(index):
                test_text = text.describe_repeated_tree(index)
            elif is_first:
                yield self._create_step(
                    "grow", evaluation, text.describe_fit(index), chart.draw_train_score(index)
                )
                test_text = text.describe_test(index)
            else:
                test_text = text.describe_fit_and_test(index)
            yield self._create_step("test", evaluation, test_text, chart.draw_test_score(index))
        self._chapter += 1
        best = sweep.evaluations[sweep.best_index]
        yield self._create_step("result", best, text.describe_best_tree(), chart.draw_best_score())

    def _iter_class_weight_steps(self, comparison: ClassWeightComparison) -> Iterator[Step]:
        charts = RareClassCharts(comparison)

        self._chapter += 1
        unweighted = comparison.unweighted.evaluation
        text = captions.describe_unweighted_fit(comparison)
        yield self._create_step("grow", unweighted, text, charts.draw_row_counts())
        text = captions.describe_unweighted_recall(comparison)
        yield self._create_step("test", unweighted, text, charts.draw_unweighted_recalls())

        self._chapter += 1
        balanced = comparison.balanced.evaluation
        text = captions.describe_balanced_fit(comparison)
        yield self._create_step("grow", balanced, text, charts.draw_total_weights())
        text = captions.describe_balanced_recall(comparison)
        yield self._create_step("test", balanced, text, charts.draw_all_recalls())

    def _create_step(self, phase: str, evaluation: TreeEvaluation, text: StepText, scores: Marks) -> Step:
        return Step(
            text=text,
            phase=phase,
            chapter=self._chapter,
            scene=self._scenes.draw_tree(evaluation, scores, use_test_rows=phase != "grow"),
            tree_id=self._chapter,
            row_formula=build_evaluation_row_formula(evaluation),
        )


class OverfittingLesson(HoldoutLesson):
    key = "overfitting"
    question = "When does a bigger tree become a worse one?"
    group = "Trees"
    summary = (
        "Train and test scores as one limit loosens, then a second; then a rare class with and without "
        "class weights."
    )
    default_dataset = "moons"
    thumbnail_step = 10
    fit_budget = FitBudget(max_row_count=200_000)
    suggested_settings = frozendict(
        {
            "Does it overfit without noise?": {"noise": 0},
            "Grow best first, leaf by leaf": {"limit": "max_leaf_nodes"},
            "Overfit a curve": {"data": "sine"},
        }
    )

    limit = Choice(
        label="Limit to loosen",
        doc=(
            "Loosened first: max_depth, min_samples_leaf, min_samples_split, "
            "max_leaf_nodes, min_weight_fraction_leaf or max_features."
        ),
    )
    class_weight = create_class_weight_parameter()

    def get_choices(self, name: str) -> list[str]:
        if name == "limit":
            return list(list_sweep_values(len(self.dataset.features)))
        if name == "class_weight":
            return ["none", "balanced"] if self.dataset.task.is_classification else []
        return super().get_choices(name)

    def build_timeline(self) -> Timeline:
        first_parameter = self.get_effective_value("limit")
        second_parameter = "max_depth" if first_parameter == "min_samples_leaf" else "min_samples_leaf"
        sweeps = [self.sweep_parameter(first_parameter), self.sweep_parameter(second_parameter)]
        comparison = None
        if self.dataset.task.is_classification:
            comparison = compare_class_weights(self.holdout, self.random_state)
        steps = OverfittingStepBuilder(sweeps, comparison).iter_steps()
        return Timeline(tuple(steps), PANES, PHASES, "tree", self.dataset.source)

    def sweep_parameter(self, parameter: str) -> ParameterSweep:
        is_balanced = self.class_weight == "balanced"
        return fit_sweep(self.holdout, parameter, self.random_state, is_balanced=is_balanced)
