"""The three panes of the pruning lesson: the rows, the tree, and the scores along the pruning path."""

from collections.abc import Sequence

from explainer.analysis.evaluation import TreeEvaluation
from explainer.animation.marks import Marks
from explainer.animation.timeline import Scene, StepName
from explainer.lessons.pruning.captions import SCORE_AXIS_TITLE
from explainer.lessons.pruning.compute import PruningPath, PruningStage
from explainer.plotting.axes import Box
from explainer.plotting.decision_regions import TreeFitPlot
from explainer.plotting.layout import SPLIT_RIGHT
from explainer.plotting.score_axes import create_train_test_chart
from explainer.plotting.tree_thumbnail import TreeOverview

ROWS_PANE, TREE_PANE, SCORES_PANE = PANES = SPLIT_RIGHT.create_panes("rows", "tree", "scores")


class PruningScenes:
    """The x values of the score chart are indices into `path.subtrees`."""

    def __init__(self, path: PruningPath) -> None:
        self._evaluations = [subtree.evaluation for subtree in path.subtrees]
        self._full = path.full.evaluation
        self._fit_plot = TreeFitPlot(ROWS_PANE, self._full.holdout, [self._full], has_pure_leaves=True)
        self._overview = TreeOverview(TREE_PANE)
        self._chart = create_train_test_chart(
            Box.from_pane(SCORES_PANE),
            self._evaluations,
            [str(evaluation.leaf_count) for evaluation in self._evaluations],
            SCORE_AXIS_TITLE,
            [StepName("start", occurrence=-1), *(StepName("cut", stage.number) for stage in path.stages)],
        )

    def draw_full_tree(self) -> Scene:
        return self._draw_scene(self._full, self._chart.draw_series({"train": 0, "test": -1}, highlight=[0]))

    def draw_full_tree_test(self) -> Scene:
        return self._draw_scene(self._full, self._draw_scores(0), use_test_rows=True)

    def draw_cost_complexity(self) -> Scene:
        return self._draw_scene(self._full, self._draw_scores(0))

    def draw_weakest_links(self, stage: PruningStage) -> Scene:
        scores = self._draw_scores(stage.number - 1)
        return self._draw_scene(stage.before, scores, highlighted_nodes=stage.pruned_nodes)

    def draw_pruned_tree(self, stage: PruningStage) -> Scene:
        scores = self._draw_scores(stage.number)
        return self._draw_scene(
            stage.after, scores, highlighted_nodes=stage.pruned_nodes, previous=stage.before
        )

    def draw_result(self, subtree_index: int) -> Scene:
        scores = self._chart.draw_series(highlight=[subtree_index])
        return self._draw_scene(self._evaluations[subtree_index], scores, use_test_rows=True)

    def _draw_scores(self, subtree_index: int) -> Marks:
        return self._chart.draw_series(subtree_index, highlight=[subtree_index])

    def _draw_scene(
        self,
        evaluation: TreeEvaluation,
        scores: Marks,
        *,
        use_test_rows: bool = False,
        highlighted_nodes: Sequence[int] = (),
        previous: TreeEvaluation | None = None,
    ) -> Scene:
        return {
            ROWS_PANE.name: self._fit_plot.draw_fit(evaluation, use_test_rows, highlighted_nodes),
            TREE_PANE.name: self._overview.draw_overview(evaluation, highlighted_nodes, previous),
            SCORES_PANE.name: scores,
        }
