"""The order of the steps of the forest lesson."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from explainer.analysis.staged_scores import list_checkpoints
from explainer.animation.marks import Marks
from explainer.animation.timeline import Step, StepName, StepText
from explainer.formatting.formulas import FormulaTemplate
from explainer.lessons.forest import plot_captions
from explainer.lessons.forest.bag_plots import draw_bag_membership
from explainer.lessons.forest.captions import ScoreCaptions
from explainer.lessons.forest.compute import (
    ForestComparison,
    LeafSizeResult,
    select_best_leaf_size,
)
from explainer.lessons.forest.feature_captions import FeatureCaptions
from explainer.lessons.forest.feature_compute import compute_root_gains, list_feature_samples
from explainer.lessons.forest.plot_captions import BAGGING, FOREST, OUT_OF_BAG, SINGLE_TREE
from explainer.lessons.forest.plots import FEATURES_PANE, ROWS_PANE, SCORES_PANE, ForestPlots

PHASES = ("bag", "draw", "forest", "tune")
_CHAPTER_PHASES = ("start", *PHASES, "result")

SHOWN_TREE_COUNTS = (3, 10, 30)  # each gets a step, as does `n_estimators`
DETAILED_SPLIT_COUNT = 3
SUMMARIZED_SPLIT_COUNT = 10


class ForestStepBuilder:
    """Each step redraws some of the panes, and keeps the others from the step before."""

    def __init__(self, comparison: ForestComparison, leaf_size_results: Sequence[LeafSizeResult]) -> None:
        self.comparison = comparison
        self.forest = comparison.forest
        self.leaf_size_results = leaf_size_results
        self.score_captions = ScoreCaptions(comparison)
        self.feature_captions = FeatureCaptions(comparison)
        self.plots = ForestPlots(comparison)
        self.tree_counts = list_checkpoints(self.forest.tree_count, SHOWN_TREE_COUNTS)
        self._bagging_steps = _name_steps("bag", self.tree_counts)
        self._forest_steps = _name_steps("forest", self.tree_counts)
        self._scene: dict[str, Marks] = {}
        self._row_formula: FormulaTemplate | None = None

    def iter_steps(self) -> Iterator[Step]:
        yield self.fit_single_tree()
        yield from self.add_bagged_trees()
        yield from self.sample_features()
        yield from self.add_forest_trees()
        yield from self.compare_diversity()
        yield from self.score_out_of_bag()
        yield self.find_plateau()
        yield from self.vary_leaf_size()
        yield self.report_result()

    def fit_single_tree(self) -> Step:
        comparison = self.comparison
        self._scene[FEATURES_PANE.name] = self.plots.features.draw_gains(
            plot_captions.ROOT_GAINS_HEADING, compute_root_gains(comparison), highlights_sample=False
        )
        self._set_predictions(SINGLE_TREE, 1, comparison.single_tree.predict(comparison.test.X))
        self._scene[SCORES_PANE.name] = self.plots.draw_scores({BAGGING: 0}, self._bagging_steps)
        return self._create_step("start", self.score_captions.describe_single_tree())

    def add_bagged_trees(self) -> Iterator[Step]:
        for previous_count, count in _pair_with_previous(self.tree_counts):
            self._set_predictions(BAGGING, count, self.comparison.bagging.test_predictions[count])
            self._scene[FEATURES_PANE.name] = self.plots.draw_root_counts(count, includes_forest=False)
            self._scene[SCORES_PANE.name] = self.plots.draw_scores(
                {BAGGING: count}, self._bagging_steps, highlight=[count]
            )
            yield self._create_step("bag", self.score_captions.describe_bagging(count, previous_count))
        yield self._create_step("bag", self.feature_captions.describe_bagging_roots())

    def sample_features(self) -> Iterator[Step]:
        """Follow the first tree that has a split."""
        tree_index = int(np.argmax(self.forest.root_features >= 0))
        tree_number = tree_index + 1
        samples = list_feature_samples(self.forest, tree_index, SUMMARIZED_SPLIT_COUNT)
        for number, sample in enumerate(samples[:DETAILED_SPLIT_COUNT], 1):
            heading = plot_captions.format_sample_heading(tree_number, number)
            self._scene[FEATURES_PANE.name] = self.plots.features.draw_gains(heading, sample)
            yield self._create_step(
                "draw", self.feature_captions.describe_sample(tree_number, number, sample)
            )
        heading = plot_captions.format_samples_heading(tree_number)
        self._scene[FEATURES_PANE.name] = self.plots.features.draw_samples(heading, samples)
        yield self._create_step("draw", self.feature_captions.describe_samples(samples))

    def add_forest_trees(self) -> Iterator[Step]:
        for previous_count, count in _pair_with_previous(self.tree_counts):
            self._set_predictions(FOREST, count, self.forest.test_predictions[count])
            self._scene[FEATURES_PANE.name] = self.plots.draw_root_counts(count, includes_forest=True)
            self._scene[SCORES_PANE.name] = self.plots.draw_scores(
                {BAGGING: self.forest.tree_count, FOREST: count}, self._forest_steps, highlight=[count]
            )
            yield self._create_step("forest", self.score_captions.describe_forest(count, previous_count))

    def compare_diversity(self) -> Iterator[Step]:
        yield self._create_step("forest", self.feature_captions.describe_forest_roots())
        if len(self.comparison.bagging.error_correlations) and len(self.forest.error_correlations):
            self._scene[ROWS_PANE.name] = self.plots.draw_correlations()
            yield self._create_step("forest", self.feature_captions.describe_correlation())

    def score_out_of_bag(self) -> Iterator[Step]:
        counts = sorted({self.tree_counts[0], self.forest.tree_count})
        for count in counts:
            self._set_predictions(FOREST, count, self.forest.test_predictions[count])
            self._scene[FEATURES_PANE.name] = draw_bag_membership(FEATURES_PANE, self.forest, count)
            self._scene[SCORES_PANE.name] = self.plots.draw_scores(
                {FOREST: self.forest.tree_count, OUT_OF_BAG: count}, _name_steps("tune", counts), [count]
            )
            text = self.score_captions.describe_out_of_bag(count, includes_definition=count == counts[0])
            yield self._create_step("tune", text)

    def find_plateau(self) -> Step:
        plateau = self.forest.find_plateau()
        self._set_predictions(FOREST, plateau, self.forest.test_predictions[plateau])
        self._scene[FEATURES_PANE.name] = draw_bag_membership(FEATURES_PANE, self.forest, plateau)
        self._scene[SCORES_PANE.name] = self.plots.draw_scores(
            dict.fromkeys([FOREST, OUT_OF_BAG], self.forest.tree_count), self._forest_steps, [plateau]
        )
        return self._create_step("tune", self.score_captions.describe_plateau(plateau))

    def vary_leaf_size(self) -> Iterator[Step]:
        results = self.leaf_size_results
        leaf_sizes = [result.min_samples_leaf for result in results]
        seek_steps = _name_steps("tune", leaf_sizes, first_occurrence=-len(results))  # they end the phase
        for previous, result in _pair_with_previous(results):
            self._set_predictions(FOREST, result.tree_count, result.test_predictions)
            self._scene[FEATURES_PANE.name] = self.plots.draw_first_tree(result)
            self._scene[SCORES_PANE.name] = self.plots.draw_leaf_size_scores(
                results, result.min_samples_leaf, seek_steps
            )
            yield self._create_step("tune", self.score_captions.describe_leaf_size(result, previous))

    def report_result(self) -> Step:
        count = self.forest.tree_count
        self._set_predictions(FOREST, count, self.forest.test_predictions[count])
        self._scene[FEATURES_PANE.name] = self.plots.draw_root_counts(count, includes_forest=True)
        self._scene[SCORES_PANE.name] = self.plots.draw_scores(
            {BAGGING: count, FOREST: count}, self._forest_steps
        )
        best = select_best_leaf_size(self.comparison.train, self.leaf_size_results)
        return self._create_step("result", self.score_captions.describe_result(best))

    def _set_predictions(self, model_name: str, tree_count: int, test_predictions: np.ndarray) -> None:
        self._scene[ROWS_PANE.name] = self.plots.draw_predictions(model_name, tree_count, test_predictions)
        self._row_formula = self.score_captions.build_row_formula(test_predictions, tree_count)

    def _create_step(self, phase: str, text: StepText) -> Step:
        chapter = _CHAPTER_PHASES.index(phase)
        return Step(
            text=text, phase=phase, chapter=chapter, scene=dict(self._scene), row_formula=self._row_formula
        )


def _name_steps(phase: str, values: Iterable[int], first_occurrence: int = 0) -> dict[int, StepName]:
    """Map `values` to consecutive steps of `phase`."""
    return {value: StepName(phase, occurrence=index) for index, value in enumerate(values, first_occurrence)}


def _pair_with_previous[T](items: Sequence[T]) -> Iterator[tuple[T | None, T]]:
    yield None, items[0]
    yield from pairwise(items)
