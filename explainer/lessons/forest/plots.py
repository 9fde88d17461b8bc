"""The three panes of the forest lesson, with its score charts and its plots of the test rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from explainer.analysis.evaluation import TreeEvaluation
from explainer.animation.marks import Marks
from explainer.animation.timeline import StepName
from explainer.datasets import Dataset
from explainer.lessons.forest import plot_captions
from explainer.lessons.forest.compute import ForestComparison, LeafSizeResult
from explainer.lessons.forest.feature_plots import FeatureCharts
from explainer.lessons.forest.plot_captions import BAGGING, FOREST, OUT_OF_BAG, SINGLE_TREE
from explainer.plotting.axes import Axis, Box, Plot, draw_heading, draw_step_line
from explainer.plotting.decision_regions import PredictionScatter
from explainer.plotting.layout import SPLIT_RIGHT
from explainer.plotting.legend import draw_legend, draw_target_legend
from explainer.plotting.line_chart import LineChart, Series
from explainer.plotting.theme import ACCENT, MUTED
from explainer.plotting.tree_thumbnail import TreeOverview

FEATURES_PANE, ROWS_PANE, SCORES_PANE = PANES = SPLIT_RIGHT.create_panes("features", "rows", "scores")

_SERIES_STYLES = frozendict(
    {
        BAGGING: Series(BAGGING, (), MUTED, shape=2, line_width=3),
        FOREST: Series(FOREST, (), ACCENT, shape=0, line_width=4),
        OUT_OF_BAG: Series(OUT_OF_BAG, (), ACCENT, shape=1, line_width=1),
    }
)
_CORRELATION_BIN_COUNT = 55
_LEGEND_HEIGHT = 32


class ForestPlots:
    def __init__(self, comparison: ForestComparison) -> None:
        self._comparison = comparison
        self.features = FeatureCharts(FEATURES_PANE, comparison.train)
        self._scatter = PredictionScatter(Box.from_pane(ROWS_PANE), comparison.single_tree.holdout)
        # One instance draws the tree of every leaf size, so that corresponding nodes have the same ids.
        overview_pane = FEATURES_PANE._replace(height=FEATURES_PANE.height - _LEGEND_HEIGHT)
        self._overview = TreeOverview(overview_pane, plot_captions.FIRST_TREE_NAME)
        forest = comparison.forest
        scores_by_name = {
            BAGGING: list(comparison.bagging.test_scores.values()),
            FOREST: list(forest.test_scores.values()),
            OUT_OF_BAG: [result.score for result in forest.out_of_bag.values()],
        }
        tree_score = comparison.single_tree.test_score
        self._score_chart = _create_score_chart(
            comparison.train, "n_estimators", forest.checkpoints, scores_by_name, tree_score
        )
        self._reference_line = self._score_chart.draw_reference_line(tree_score, SINGLE_TREE)

    def draw_scores(
        self,
        tree_count_by_series: Mapping[str, int],
        seek_steps: Mapping[int, StepName],
        highlight: Sequence[int] = (),
    ) -> Marks:
        chart = replace(self._score_chart, seek_steps=seek_steps)
        return chart.draw_series(tree_count_by_series, highlight) | self._reference_line

    def draw_leaf_size_scores(
        self, results: Sequence[LeafSizeResult], leaf_size: int, seek_steps: Mapping[int, StepName]
    ) -> Marks:
        leaf_sizes = [result.min_samples_leaf for result in results]
        scores_by_name = {FOREST: [result.test_score for result in results]}
        chart = _create_score_chart(self._comparison.train, "min_samples_leaf", leaf_sizes, scores_by_name)
        return replace(chart, seek_steps=seek_steps).draw_series(leaf_size, [leaf_size])

    def draw_predictions(self, model_name: str, tree_count: int, test_predictions: np.ndarray) -> Marks:
        test = self._comparison.test
        heading = plot_captions.format_predictions_heading(test, model_name, tree_count)
        dots = self._scatter.draw_points(test, test_predictions)
        dots = dots.with_columns(row=np.arange(len(test.plotted_indices)))
        return self._scatter.draw_axes_with_legend(heading) | {"rows": dots}

    def draw_root_counts(self, tree_count: int, includes_forest: bool) -> Marks:
        bagging = self._comparison.bagging
        forest = self._comparison.forest
        counts_by_model = {BAGGING: bagging.count_root_features(tree_count)}
        if includes_forest:
            counts_by_model[FOREST] = forest.count_root_features(tree_count)
        priorities = bagging.count_root_features() + forest.count_root_features()
        return self.features.draw_root_counts(counts_by_model, priorities)

    def draw_first_tree(self, result: LeafSizeResult) -> Marks:
        overview = self._overview
        holdout = self._comparison.single_tree.holdout
        legend, _ = draw_target_legend(holdout.train, overview.box.right, 400, overview.box.bottom + 28)
        legend["key"] = legend["key"].with_columns(shape=0)  # the leaves of every class are circles
        return overview.draw_overview(TreeEvaluation.from_full_tree(holdout, result.first_tree)) | legend

    def draw_correlations(self) -> Marks:
        """Draw a histogram of the pairwise error correlations of each model's trees."""
        correlations = {
            BAGGING: self._comparison.bagging.error_correlations,
            FOREST: self._comparison.forest.error_correlations,
        }
        box = Box.from_pane(ROWS_PANE)
        x_values = np.concatenate([*correlations.values(), [0, 1]])
        x_axis = Axis.from_values(x_values, box.x_range, plot_captions.CORRELATION_AXIS_TITLE)
        edges = np.linspace(x_axis.low, x_axis.high, _CORRELATION_BIN_COUNT + 1)
        histograms = {name: np.histogram(values, edges)[0] for name, values in correlations.items()}
        max_count = max(counts.max() for counts in histograms.values())
        y_axis = Axis(0, 1.1 * max_count, *box.y_range, is_integer=True)

        labels = [
            plot_captions.format_correlation_label(name, values) for name, values in correlations.items()
        ]
        style = {
            "fill": np.array([_SERIES_STYLES[name].color for name in correlations]),
            "shape": np.array([_SERIES_STYLES[name].shape for name in correlations]),
        }
        legend, legend_left = draw_legend(labels, style, box.right, 380)
        marks = Plot(box, x_axis, y_axis).draw_axes("") | legend
        marks |= draw_heading(plot_captions.CORRELATION_HEADING, box.left, legend_left)
        for name, counts in histograms.items():
            line = draw_step_line(x_axis(edges), y_axis(counts), stroke=_SERIES_STYLES[name].color, width=3)
            marks[f"{name} pairs"] = line.with_start(y=box.bottom)
        return marks


def _create_score_chart(
    data: Dataset,
    parameter_name: str,
    parameter_values: Sequence[int],
    scores_by_name: Mapping[str, Sequence[float]],
    reference_score: float = np.nan,
) -> LineChart:
    """The y axis covers all scores and `reference_score`. The caller replaces the empty `seek_steps`."""
    box = Box.from_pane(SCORES_PANE)
    x_axis = Axis.from_values_on_log_scale(parameter_values, box.x_range, parameter_name)
    all_scores = np.append(list(scores_by_name.values()), reference_score)
    plot = Plot(box, x_axis, Axis.from_values(all_scores, box.y_range, padding=0.15))
    series = [_SERIES_STYLES[name]._replace(values=scores) for name, scores in scores_by_name.items()]
    return LineChart(plot, plot_captions.format_score_heading(data), parameter_values, series, {})
