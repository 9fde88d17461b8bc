"""The three panes of the overfitting lesson: the rows, the tree, and a chart of its scores."""

from collections.abc import Sequence

import numpy as np

from explainer.analysis.evaluation import TreeEvaluation
from explainer.animation.marks import Marks
from explainer.animation.timeline import Scene, StepName
from explainer.lessons.overfitting import captions
from explainer.lessons.overfitting.compute import ClassWeightComparison, ParameterSweep, RareClassFit
from explainer.plotting.axes import Box
from explainer.plotting.bar_chart import draw_bar_chart
from explainer.plotting.decision_regions import TreeFitPlot, draw_holdout_rows
from explainer.plotting.layout import SPLIT_RIGHT
from explainer.plotting.score_axes import create_train_test_chart
from explainer.plotting.theme import MUTED, get_class_color
from explainer.plotting.tree_thumbnail import TreeOverview

ROWS_PANE, TREE_PANE, SCORES_PANE = PANES = SPLIT_RIGHT.create_panes("rows", "tree", "scores")


class OverfittingScenes:
    """All trees share their axes and node ids, so that one tweens into the next."""

    def __init__(self, sweeps: Sequence[ParameterSweep], comparison: ClassWeightComparison | None) -> None:
        evaluations = [evaluation for sweep in sweeps for evaluation in sweep.evaluations]
        if comparison:
            evaluations += [comparison.unweighted.evaluation, comparison.balanced.evaluation]
        self._fit_plot = TreeFitPlot(ROWS_PANE, sweeps[0].holdout, evaluations)
        self._overview = TreeOverview(TREE_PANE)

    def draw_tree(self, evaluation: TreeEvaluation, scores: Marks, *, use_test_rows: bool) -> Scene:
        node_ids = self._overview.get_node_ids(evaluation.tree)
        return {
            ROWS_PANE.name: self._fit_plot.draw_fit(evaluation, use_test_rows, node_ids=node_ids),
            TREE_PANE.name: self._overview.draw_overview(evaluation),
            SCORES_PANE.name: scores,
        }


class SweepChart:
    """The training and test scores of a sweep. `seek_steps` has one step per value."""

    def __init__(self, sweep: ParameterSweep, seek_steps: Sequence[StepName]) -> None:
        self._sweep = sweep
        self._chart = create_train_test_chart(
            Box.from_pane(SCORES_PANE),
            sweep.evaluations,
            captions.format_parameter_values(sweep),
            captions.format_sweep_axis_title(sweep),
            seek_steps,
        )

    def draw_unrevealed_scores(self) -> Marks:
        return self._chart.draw_series(-1)

    def draw_train_score(self, index: int) -> Marks:
        return self._chart.draw_series({"train": index, "test": index - 1}, highlight=[index])

    def draw_test_score(self, index: int) -> Marks:
        return self._chart.draw_series(index, highlight=[index])

    def draw_best_score(self) -> Marks:
        return self._chart.draw_series(self._sweep.last_index, highlight=[self._sweep.best_index])


def draw_holdout(sweep: ParameterSweep, scores: Marks) -> Scene:
    """There is no tree yet, so its pane shows the test rows."""
    evaluation = sweep.evaluations[-1]
    return {
        ROWS_PANE.name: draw_holdout_rows(ROWS_PANE, evaluation, use_test_rows=False),
        TREE_PANE.name: draw_holdout_rows(TREE_PANE, evaluation, use_test_rows=True),
        SCORES_PANE.name: scores,
    }


class RareClassCharts:
    """Bar charts whose bars alternate between the rare class and all other classes."""

    def __init__(self, comparison: ClassWeightComparison) -> None:
        self._comparison = comparison
        rare_class = comparison.class_index
        other_color = get_class_color(1 - rare_class) if comparison.train.task.is_binary else MUTED
        self._colors = [int(get_class_color(rare_class)), int(other_color)]

    def draw_row_counts(self) -> Marks:
        counts = self._comparison.row_counts
        value_labels = [f"{count:,}" for count in counts]
        return self._draw_bars(captions.ROW_COUNT_HEADING, captions.CLASS_LABELS, counts, value_labels)

    def draw_total_weights(self) -> Marks:
        weights = self._comparison.total_weights
        value_labels = [f"{weight:,.1f}" for weight in weights]
        return self._draw_bars(captions.WEIGHT_HEADING, captions.CLASS_LABELS, weights, value_labels)

    def draw_unweighted_recalls(self) -> Marks:
        return self._draw_recalls([self._comparison.unweighted], captions.UNWEIGHTED_RECALL_LABELS)

    def draw_all_recalls(self) -> Marks:
        return self._draw_recalls(
            [self._comparison.unweighted, self._comparison.balanced],
            captions.UNWEIGHTED_RECALL_LABELS + captions.BALANCED_RECALL_LABELS,
        )

    def _draw_recalls(self, fits: Sequence[RareClassFit], labels: Sequence[str]) -> Marks:
        recalls = [recall for fit in fits for recall in (fit.rare_recall, fit.other_recall)]
        fractions = np.array([recall.fraction for recall in recalls])
        value_labels = [captions.format_recall(recall) for recall in recalls]
        return self._draw_bars(captions.RECALL_HEADING, labels, fractions, value_labels)

    def _draw_bars(
        self, heading: str, labels: Sequence[str], values: np.ndarray, value_labels: Sequence[str]
    ) -> Marks:
        fill = self._colors * (len(values) // 2)
        return draw_bar_chart(Box.from_pane(SCORES_PANE), heading, labels, values, value_labels, fill)
