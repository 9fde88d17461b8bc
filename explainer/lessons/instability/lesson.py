"""The variance of a tree: fit one to each of several samples, and compare their test predictions."""

from collections.abc import Iterator
from dataclasses import replace

import param

from explainer.animation.marks import Marks
from explainer.animation.timeline import Step, StepName, StepText, Timeline
from explainer.lessons.common.holdout import HoldoutLesson
from explainer.lessons.fit_budget import FitBudget
from explainer.lessons.instability.captions import InstabilityCaptions
from explainer.lessons.instability.compute import ResamplingExperiment, run_experiment
from explainer.lessons.instability.plots import (
    CURVE_PANE,
    PANES,
    PREDICTION_PANE,
    TREE_PANE,
    DisagreementChart,
    PredictionPlot,
)
from explainer.lessons.instability.tree_plots import TreeGrid
from explainer.lessons.parameters import create_criterion_parameter


class InstabilityStepBuilder:
    """Each fit, which is one limit on depth or leaf size, is a chapter. `index` is into `experiment.fits`."""

    def __init__(self, experiment: ResamplingExperiment) -> None:
        self.experiment = experiment
        self.fits = experiment.fits
        is_classification = experiment.test.task.is_classification
        self.phases = ("grow", "labels", "gap") if is_classification else ("grow", "gap")
        self.captions = InstabilityCaptions(experiment)
        self.tree_grid = TreeGrid(TREE_PANE, experiment)
        self.prediction_plot = PredictionPlot(PREDICTION_PANE, experiment)
        seek_steps = [StepName("gap", index + 1) for index in range(len(self.fits))]
        self.chart = DisagreementChart(CURVE_PANE, experiment, seek_steps)
        self.tree_marks = [self.tree_grid.draw_trees(fit) for fit in self.fits]
        self.row_formulas = [self.captions.build_row_formula(fit) for fit in self.fits]

    def iter_steps(self) -> Iterator[Step]:
        yield self._create_start_step(self.captions.describe_start(), self.tree_grid.draw_training_set())
        yield self._create_start_step(self.captions.describe_samples(), self.tree_grid.draw_samples())
        for index in range(len(self.fits)):
            yield self.fit_trees(index)
            if "labels" in self.phases:
                yield self.compare_labels(index)
            yield self.measure_distances(index)
        yield self.summarize_result()

    def fit_trees(self, index: int) -> Step:
        fit = self.fits[index]
        predictions = self.prediction_plot.draw_predictions(fit)
        chart = self.chart.draw_series(distance_limit=index - 1, mismatch_limit=index - 1, highlight=[index])
        return self._create_step("grow", index, self.captions.describe_fit(fit), predictions, chart)

    def compare_labels(self, index: int) -> Step:
        fit = self.fits[index]
        text = self.captions.describe_label_mismatches(fit)
        chart = self.chart.draw_series(distance_limit=index - 1, mismatch_limit=index, highlight=[index])
        return self._create_step(
            "labels", index, text, self.prediction_plot.draw_label_mismatches(fit), chart
        )

    def measure_distances(self, index: int) -> Step:
        fit = self.fits[index]
        text = self.captions.describe_distances(fit)
        chart = self.chart.draw_series(distance_limit=index, mismatch_limit=index, highlight=[index])
        return self._create_step("gap", index, text, self.prediction_plot.draw_distances(fit), chart)

    def summarize_result(self) -> Step:
        index = self.experiment.unlimited_index
        last_index = len(self.fits) - 1
        predictions = self.prediction_plot.draw_distances(self.fits[index])
        chart = self.chart.draw_series(last_index, last_index, highlight=[index])
        step = self._create_step("result", index, self.captions.describe_result(), predictions, chart)
        return replace(step, chapter=len(self.fits) + 1)

    def _create_start_step(self, text: StepText, rows: Marks) -> Step:
        scene = {
            TREE_PANE.name: rows,
            PREDICTION_PANE.name: self.prediction_plot.draw_placeholders(),
            CURVE_PANE.name: self.chart.draw_series(distance_limit=-1, mismatch_limit=-1),
        }
        return Step(text=text, phase="start", chapter=0, scene=scene)

    def _create_step(self, phase: str, index: int, text: StepText, predictions: Marks, chart: Marks) -> Step:
        return Step(
            text=text,
            phase=phase,
            chapter=index + 1,
            scene={
                TREE_PANE.name: self.tree_marks[index],
                PREDICTION_PANE.name: predictions,
                CURVE_PANE.name: chart,
            },
            tree_id=index,
            row_formula=self.row_formulas[index],
        )


class InstabilityLesson(HoldoutLesson):
    key = "instability"
    question = "How much does a tree depend on its rows?"
    group = "Trees"
    summary = (
        "Six trees on samples of the rows, by depth and leaf size: how many labels differ, and how far "
        "apart their probabilities are."
    )
    default_dataset = "churn"
    thumbnail_step = 15
    # Up to 66 trees, and their predictions, store a probability for each class.
    fit_budget = FitBudget(max_row_count=100_000, max_class_count_at_full_size=2)
    suggested_settings = frozendict(
        {
            "Does keeping 95% of the rows steady them?": {"max_samples": 0.95},
            "Watch the boundaries move": {"data": "moons"},
            "Predict a number instead": {"data": "sine"},
        }
    )

    max_samples = param.Number(
        0.7,
        bounds=(0.1, 1),
        step=0.05,
        label="Sample share",
        doc="The share of the training rows that each tree gets.",
    )
    criterion = create_criterion_parameter()

    def build_timeline(self) -> Timeline:
        criterion = self.get_effective_value("criterion")
        experiment = run_experiment(self.holdout, self.max_samples, criterion, self.random_state)
        builder = InstabilityStepBuilder(experiment)
        return Timeline(tuple(builder.iter_steps()), PANES, builder.phases, "limit", self.dataset.source)
