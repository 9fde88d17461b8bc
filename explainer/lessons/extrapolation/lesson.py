"""Extrapolation: beyond the training range, tree models are constant and a linear model is not."""

from collections.abc import Iterator
from functools import cached_property

import param

from explainer.animation.marks import Marks
from explainer.animation.timeline import Step, StepText, Timeline
from explainer.datasets import Dataset
from explainer.errors import UnsuitableTable
from explainer.lessons.base import LessonDefinition
from explainer.lessons.extrapolation.captions import ExtrapolationCaptions
from explainer.lessons.extrapolation.compute import (
    LINE,
    MIN_DISTINCT_VALUE_COUNT,
    MODEL_NAMES,
    TREE,
    ExtrapolationTest,
    FittedModels,
    choose_query_points,
    evaluate_extrapolation,
    fit_models,
    rank_features_by_correlation,
    select_feature,
    split_by_feature_value,
)
from explainer.lessons.extrapolation.plots import (
    CURVES_PANE,
    PANES,
    TABLE_PANE,
    THRESHOLDS_PANE,
    PredictionPlot,
)
from explainer.lessons.extrapolation.table_plots import draw_error_table, draw_prediction_table
from explainer.lessons.fit_budget import FitBudget
from explainer.lessons.parameters import Choice, create_max_depth_parameter

PHASES = ("fit", "ask")
# Chapters 1 to 4 are the models.
_FAR_QUERY_CHAPTER = len(MODEL_NAMES) + 1
_TEST_CHAPTER = len(MODEL_NAMES) + 2


class ExtrapolationStepBuilder:
    """Queries each model beyond the training range, and then tests them all on the largest feature values."""

    def __init__(self, models: FittedModels) -> None:
        self.models = models
        self.points = choose_query_points(models.x)
        self.captions = ExtrapolationCaptions(models, self.points)
        self._plot = PredictionPlot(models.data, models, self.points.near)
        # By model name, the x value up to which its curve is drawn, and up to which it has been queried.
        self._curve_ends: dict[str, float] = {}
        self._last_queries: dict[str, float] = {}

    def iter_steps(self, full_data: Dataset, test: ExtrapolationTest) -> Iterator[Step]:
        yield self._create_step(
            "start", 0, self.captions.describe_start(full_data), self._plot.draw_curves({})
        )
        for name in MODEL_NAMES:
            yield self.fit_model(name)
            if name == TREE:
                yield self.query_model(name, self.points.middle)
                yield self.query_model(name, self.points.edge)
            yield self.query_model(name, self.points.near)
        yield self.query_far_point()
        yield from self.evaluate_models(test)

    def fit_model(self, name: str) -> Step:
        edge = self.points.edge
        self._curve_ends[name] = edge
        curves = self._plot.draw_curves(self._curve_ends, name)
        if name != TREE:  # the tree's queries within the range have their own steps
            self._last_queries[name] = edge
            curves |= self._plot.draw_query(name, edge)
        return self._create_step("fit", _get_chapter(name), self.captions.describe_fit(name), curves)

    def query_model(self, name: str, x: float) -> Step:
        self._curve_ends[name] = max(x, self.points.edge)
        self._last_queries[name] = x
        curves = self._plot.draw_curves(self._curve_ends, name) | self._plot.draw_query(name, x)
        if name == TREE:
            curves |= self._plot.draw_leaf(x)
        if x == self.points.near:
            text = self.captions.describe_near_query(name)
        else:
            text = self.captions.describe_leaf(x)
        return self._create_step("ask", _get_chapter(name), text, curves)

    def query_far_point(self) -> Step:
        far = self.points.far
        self._plot = PredictionPlot(self.models.data, self.models, far)
        self._curve_ends = dict.fromkeys(MODEL_NAMES, far)
        self._last_queries = dict.fromkeys(MODEL_NAMES, far)
        curves = self._plot.draw_curves(self._curve_ends) | self._plot.draw_query(LINE, far)
        return self._create_step("ask", _FAR_QUERY_CHAPTER, self.captions.describe_far_query(), curves)

    def evaluate_models(self, test: ExtrapolationTest) -> Iterator[Step]:
        plot = PredictionPlot(self.models.data, test.models, self.points.edge)
        curves = plot.draw_curves(dict.fromkeys(MODEL_NAMES, self.points.edge))
        error_format = self.captions.error_format
        row_formula = self.captions.build_row_formula(test.models, MODEL_NAMES)
        scene = {
            CURVES_PANE.name: curves,
            THRESHOLDS_PANE.name: plot.draw_thresholds(MODEL_NAMES),
            TABLE_PANE.name: draw_error_table(test, error_format, reveals_test_errors=False),
        }
        text = self.captions.describe_refit(test)
        yield Step(text=text, phase="fit", chapter=_TEST_CHAPTER, scene=scene, row_formula=row_formula)

        worst_name = MODEL_NAMES[test.test_errors.argmax()]
        scene = scene | {
            CURVES_PANE.name: curves | plot.draw_residuals(worst_name),
            TABLE_PANE.name: draw_error_table(test, error_format, reveals_test_errors=True),
        }
        text = self.captions.describe_result(test)
        yield Step(text=text, phase="result", chapter=_TEST_CHAPTER, scene=scene, row_formula=row_formula)

    def _create_step(self, phase: str, chapter: int, text: StepText, curves: Marks) -> Step:
        scene = {
            CURVES_PANE.name: curves,
            THRESHOLDS_PANE.name: self._plot.draw_thresholds(self._curve_ends),
            TABLE_PANE.name: draw_prediction_table(
                self.models, self.points, self._last_queries, self.captions.prediction_format
            ),
        }
        row_formula = self.captions.build_row_formula(self.models, self._curve_ends)
        return Step(text=text, phase=phase, chapter=chapter, scene=scene, row_formula=row_formula)


def _get_chapter(name: str) -> int:
    return MODEL_NAMES.index(name) + 1


class ExtrapolationLesson(LessonDefinition):
    key = "extrapolation"
    question = "What does a tree predict past the edge of its data?"
    group = "Judging models"
    summary = "Past the training range a tree, a forest and a boosted model go flat, while a line goes on."
    data_requirements = "a numeric target"
    default_dataset = "line"
    thumbnail_step = 10
    fit_budget = FitBudget(max_row_count=30_000)
    suggested_settings = frozendict(
        {
            "Does a deeper tree go further?": {"max_depth": None},
            "Try a trend that turns": {"data": "quadratic"},
            "Try real patients": {"data": "diabetes"},
        }
    )

    feature = Choice(
        lambda lesson: rank_features_by_correlation(lesson.dataset),
        label="Feature",
        doc="The one column that the models learn from.",
    )
    max_depth = create_max_depth_parameter(3)
    n_estimators = param.Integer(
        100,
        bounds=(1, 300),
        label="Trees",
        doc="The number of trees in the forest, and of boosting rounds.",
    )

    def build_timeline(self) -> Timeline:
        data = self.feature_dataset
        train, test = split_by_feature_value(data)
        builder = ExtrapolationStepBuilder(self.fit_models(data))
        steps = builder.iter_steps(self.dataset, evaluate_extrapolation(self.fit_models(train), test))
        return Timeline(tuple(steps), PANES, PHASES, "model", data.attribution)

    @cached_property
    def feature_dataset(self) -> Dataset:
        """The selected feature alone, without the rows where it is missing."""
        data = self.dataset
        if data.task.is_classification:
            raise UnsuitableTable(f"A trend needs a numeric target, and “{data.target_name}” holds classes.")
        name = self.get_effective_value("feature")
        if name is None:
            raise UnsuitableTable(
                f"A trend needs a numeric feature with at least {MIN_DISTINCT_VALUE_COUNT} values."
            )
        return select_feature(data, name)

    def fit_models(self, data: Dataset) -> FittedModels:
        return fit_models(data, self.max_depth, self.n_estimators, self.random_state)
