"""Tree models against a linear model: five-fold cross-validation, then the shapes that explain the result."""

from collections.abc import Iterator
from functools import cached_property

import param

from explainer.analysis.fit_cache import ScopedFitCache
from explainer.animation.marks import Marks
from explainer.animation.timeline import Step, StepName, StepText, Timeline
from explainer.datasets import Dataset
from explainer.datasets.train_test_split import describe_training_only_classes, find_rare_classes
from explainer.formatting.formulas import FormulaTemplate
from explainer.lessons.bakeoff import captions, trend_captions, trend_compute, trend_plots
from explainer.lessons.bakeoff.captions import ComparisonCaptions
from explainer.lessons.bakeoff.compute import FOLD_COUNT, ModelComparison, ModelEvaluator
from explainer.lessons.bakeoff.fold_plots import FoldPlots
from explainer.lessons.bakeoff.model_compute import Model, create_model_specs
from explainer.lessons.bakeoff.plots import PANES, ROWS_PANE, SCORES_PANE, ScoreChart
from explainer.lessons.common.holdout import HoldoutLesson
from explainer.lessons.common.incremental import IncrementalLesson
from explainer.lessons.common.target_units import RescaledTargetLesson
from explainer.lessons.fit_budget import FitBudget
from explainer.lessons.parameters import create_min_samples_leaf_parameter

PHASES = ("test", "judge", "why")


class BakeoffStepBuilder:
    """Each fold is a chapter, and so is each later part. Steps must be created in display order."""

    def __init__(self, comparison: ModelComparison) -> None:
        self.comparison = comparison
        self.captions = ComparisonCaptions(comparison)
        fold_steps = [StepName("test", chapter=fold + 1) for fold in range(FOLD_COUNT)]
        self.fold_plots = FoldPlots(comparison, fold_steps)
        self.model_steps = {
            model: StepName("test", chapter=1, occurrence=index)
            for index, model in enumerate(comparison.results)
        }
        self.chapter = 0
        self.attribution: str | None = None  # of the displayed dataset, if that is not the lesson's

    def cross_validate(self, ranked_features: list[int], full_row_count: int) -> Iterator[Step]:
        models = list(self.comparison.results)
        chart = ScoreChart(self.comparison, captions.FOLD_SCORES_HEADING, models, seek_steps=self.model_steps)
        rows = self.fold_plots.draw_dataset(*ranked_features[:2])
        yield self._create_step(
            self.captions.describe_start(full_row_count), "start", rows, chart.draw_model_summaries()
        )
        rows = self.fold_plots.draw_folds()
        yield self._create_step(self.captions.describe_folds(), "start", rows, chart.draw_placeholders())

        # The first fold introduces the models one by one. Each later fold shows only its best model.
        self.chapter += 1
        for model_count, model in enumerate(models, 1):
            text = self.captions.describe_first_fold(model)
            yield self._test_model(text, 0, model, chart.draw_fold_scores(0, model_count, model))
        for fold in range(1, FOLD_COUNT):
            self.chapter += 1
            best = self.comparison.rank_on_fold(fold)[0]
            text = self.captions.describe_later_fold(fold)
            yield self._test_model(text, fold, best, chart.draw_fold_scores(fold, len(models), best))

    def compare_mean_scores(self) -> Iterator[Step]:
        self.chapter += 1
        ranking = self.comparison.ranking
        chart = ScoreChart(
            self.comparison, captions.MEAN_SCORES_HEADING, ranking, seek_steps=self.model_steps
        )
        best = ranking[0]
        yield self._create_step(
            self.captions.describe_means(),
            "judge",
            self.fold_plots.draw_out_of_fold_predictions(best),
            chart.draw_mean_scores([best]),
            self.captions.build_row_formula(best),
        )
        scores = chart.draw_mean_scores([self.comparison.best_ensemble, Model.LINEAR])
        yield self._create_step(
            self.captions.describe_conclusion(), "judge", self.fold_plots.draw_fold_leads(), scores
        )

    def compare_curves(self, feature: int) -> Iterator[Step]:
        """Fit the models to `feature` alone."""
        self.chapter += 1
        trend = trend_compute.fit_single_feature(self.comparison.evaluator, feature)
        heading = trend_captions.format_single_feature_heading(trend.feature)
        chart = ScoreChart(trend.comparison, heading, trend_compute.CURVE_MODELS)
        for model in trend_compute.CURVE_MODELS:
            if model == Model.LINEAR:
                text = trend_captions.describe_linear_curve(trend)
            else:
                text = trend_captions.describe_step_curve(trend, model)
            curves = trend_plots.draw_curves(trend, model)
            yield self._create_step(text, "why", curves, chart.draw_mean_scores([model]))

    def compare_surfaces(self, comparison: ModelComparison) -> Iterator[Step]:
        """`comparison` is on the interaction dataset."""
        self.chapter += 1
        self.attribution = comparison.data.attribution
        plot = trend_plots.SurfacePlot(comparison.data)
        chart = ScoreChart(comparison, trend_captions.INTERACTION_SCORES_HEADING, comparison.ranking)
        for model, text in (
            (Model.LINEAR, trend_captions.describe_linear_surface(comparison, self.comparison)),
            (comparison.best_ensemble, trend_captions.describe_ensemble_surface(comparison, self.comparison)),
        ):
            heading = trend_captions.format_surface_heading(comparison, model)
            surface = plot.draw_surface(heading, comparison.evaluator.predict_grid(model, plot.grid))
            row_formula = ComparisonCaptions(comparison).build_row_formula(model)
            yield self._create_step(text, "why", surface, chart.draw_mean_scores([model]), row_formula)

    def add_interaction(
        self, before: ModelComparison, after: ModelComparison, strength: float
    ) -> Iterator[Step]:
        """`before` is on churn, and `after` on churn with an interaction of `strength`."""
        self.chapter += 1
        self.attribution = before.data.attribution
        with_product = trend_compute.add_product_model(after)
        axis_results = [
            comparison.results[model] for comparison in (before, with_product) for model in comparison.ranking
        ]

        def create_step(text: StepText, comparison: ModelComparison, model: Model, heading: str) -> Step:
            chart = ScoreChart(comparison, heading, comparison.ranking, axis_results=axis_results)
            trends = trend_plots.draw_tenure_trends(
                trend_captions.format_tenure_heading(comparison, model),
                comparison.data,
                trend_compute.compute_tenure_trends(comparison, model),
            )
            return self._create_step(text, "why", trends, chart.draw_mean_scores([model]))

        text = trend_captions.describe_additive_churn(before)
        yield create_step(text, before, Model.LINEAR, trend_captions.CHURN_SCORES_HEADING)
        heading = trend_captions.CHURN_INTERACTION_SCORES_HEADING
        text = trend_captions.describe_added_interaction(before, after, strength)
        yield create_step(text, after, Model.LINEAR, heading)
        text = trend_captions.describe_ensemble_on_interaction(after)
        yield create_step(text, after, after.best_ensemble, heading)
        text = trend_captions.describe_product_feature(with_product)
        yield create_step(text, with_product, Model.LINEAR_WITH_PRODUCT, heading)

    def _test_model(self, text: StepText, fold: int, model: Model, scores: Marks) -> Step:
        rows = self.fold_plots.draw_test_fold(fold, model)
        return self._create_step(text, "test", rows, scores, self.captions.build_row_formula(model))

    def _create_step(
        self,
        text: StepText,
        phase: str,
        rows: Marks,
        scores: Marks,
        row_formula: FormulaTemplate | None = None,
    ) -> Step:
        return Step(
            text=text,
            phase=phase,
            chapter=self.chapter,
            scene={ROWS_PANE.name: rows, SCORES_PANE.name: scores},
            row_formula=row_formula,
            attribution=self.attribution,
        )


class BakeoffLesson(HoldoutLesson, RescaledTargetLesson, IncrementalLesson):
    key = "bakeoff"
    question = "Do trees beat a linear model?"
    group = "Judging models"
    summary = (
        "Six models meet five folds, one by one. Then a line meets a staircase, and two synthetic tables "
        "show what an interaction changes."
    )
    data_requirements = "five rows of each class"
    default_dataset = "churn"
    thumbnail_step = 12
    fit_budget = FitBudget(
        max_row_count=3_000,
        max_class_count_at_full_size=4,  # each class costs a tree in every round of both boosted models
        max_boosted_cell_count=500_000,  # under a minute of fitting
    )
    encodings = ("one-hot",)
    suggested_settings = frozendict(
        {
            "Take the tree's limit away": {"min_samples_leaf": 1},
            "Is a weak interaction enough?": {"interaction": 0.04},
            "Try real patients": {"data": "diabetes"},
        }
    )

    min_samples_leaf = create_min_samples_leaf_parameter()
    min_samples_leaf.default = 50
    min_samples_leaf.softbounds = (1, 150)
    n_estimators = param.Integer(
        300, bounds=(1, 500), label="Trees", doc="The number of trees in the forest."
    )
    interaction = param.Number(
        0.2,
        bounds=(0.01, 0.5),
        step=0.01,
        label="Interaction",
        doc="The log-odds per month of tenure that the last part adds for customers with dependents.",
    )

    @property
    def rare_class_notes(self) -> tuple[str, ...]:
        return describe_training_only_classes(self.dataset, find_rare_classes(self.dataset, FOLD_COUNT))

    @cached_property
    def comparison(self) -> ModelComparison:
        self.fit_budget.check_boosting_cost(self.dataset)
        return self._compare_models(self.dataset, self.random_state, cache_owner=self.full_dataset)

    def iter_steps(self) -> Iterator[Step]:
        """A part is fitted only when its first step is requested, so a preview skips the later parts."""
        builder = BakeoffStepBuilder(self.comparison)
        features = trend_compute.rank_features(self.dataset)
        yield from builder.cross_validate(features, len(self.full_dataset))
        yield from builder.compare_mean_scores()
        if trend_compute.is_continuous(self.dataset, features[0]):
            yield from builder.compare_curves(features[0])
        yield from builder.compare_surfaces(self._compare_on_synthetic_dataset("interaction"))
        yield from builder.add_interaction(
            self._compare_on_synthetic_dataset("churn"),
            self._compare_on_synthetic_dataset("churn", interaction_strength=self.interaction),
            self.interaction,
        )

    def create_timeline(self, steps: tuple[Step, ...]) -> Timeline:
        return Timeline(steps, PANES, PHASES, "part", self.dataset.attribution)

    def _compare_on_synthetic_dataset(self, name: str, **options: float) -> ModelComparison:
        dataset = trend_compute.load_synthetic_dataset(name, **options)
        return self._compare_models(dataset.one_hot, seed=0, cache_owner=dataset)

    def _compare_models(self, data: Dataset, seed: int, cache_owner: Dataset) -> ModelComparison:
        """`cache_owner` is `data` before sampling and encoding. The fits are cached for its lifetime."""
        specs = create_model_specs(self.min_samples_leaf, self.n_estimators)
        cache = ScopedFitCache(cache_owner).with_scope(self.key)
        return ModelEvaluator.from_dataset(data, seed, specs, cache).compare_models(specs)
