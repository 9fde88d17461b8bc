"""Feature importance in a random forest: by impurity decrease, then by permuting held-out columns."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
import param

from explainer.animation.marks import Marks
from explainer.animation.timeline import Scene, Step, StepName, StepText, Timeline
from explainer.lessons.common.holdout import HoldoutLesson
from explainer.lessons.fit_budget import FitBudget
from explainer.lessons.importance import captions, plots
from explainer.lessons.importance.comparison_plots import ImportanceCharts, combine_charts
from explainer.lessons.importance.compute import ForestImportances, compute_forest_importances
from explainer.lessons.importance.permutation_captions import PermutationCaptions
from explainer.lessons.parameters import create_min_samples_leaf_parameter

PHASES = ("split", "shuffle", "repeat")
# Each permuted group has a chapter of its own, and the conclusion follows them.
START_CHAPTER, TREE_CHAPTER, FOREST_CHAPTER, BASELINE_CHAPTER, FIRST_GROUP_CHAPTER = range(5)
MAX_FIT_COST = 6_000_000  # rows × trees; a large forest is fitted twice, to rank columns and to permute them
SINGLE_SPLIT_COUNT = 3  # this many splits get a step each
DEPTH_CHECKPOINTS = (5, 10)  # the other splits are added up to each of these depths, and then all
SMALL_FOREST_SIZE = 10


class ImportanceStepBuilder:
    """Holds the state of both charts, so steps must be created in display order."""

    def __init__(self, importances: ForestImportances) -> None:
        self.importances = importances
        self.impurity_captions = captions.ImpurityCaptions(importances)
        self.permutation_captions = PermutationCaptions(importances)
        self.tree_counts = sorted(
            {min(SMALL_FOREST_SIZE, importances.tree_count), importances.tree_count} - {1}
        )
        max_importance = max(importances.average_by_column(count).max() for count in (1, *self.tree_counts))
        self.charts = ImportanceCharts(importances, max_importance)
        tree = importances.first_tree
        self.splits_by_depth = tree.split_nodes[np.argsort(tree.depth[tree.split_nodes], kind="stable")]
        self.impurity_values = np.zeros(importances.column_count)
        self.impurity_subheading = captions.FIRST_TREE_SUBHEADING
        self.repeat_counts = [0] * importances.group_count

    def iter_steps(self, *, is_noise_dataset: bool) -> Iterator[Step]:
        importances = self.importances
        yield self.introduce_columns(is_noise_dataset)

        for previous_count, split_count in pairwise(self._choose_split_counts()):
            yield self.add_splits(previous_count, split_count)
        for tree_count in self.tree_counts:
            yield self.average_trees(tree_count)
        if importances.top_one_hot_column is not None:
            yield self.sum_one_hot_features(importances.top_one_hot_column)

        yield self.score_baseline()
        for column in range(importances.column_count):
            yield self.permute_once(column)
            yield self.permute_repeatedly(column, self.permutation_captions.describe_repeats(column))
        if importances.pair:
            pair_group = importances.column_count
            yield self.permute_repeatedly(
                pair_group, self.permutation_captions.describe_pair(importances.pair)
            )
        yield self.compare_measures()

    def introduce_columns(self, is_noise_dataset: bool) -> Step:
        scene = {
            plots.SOURCE_PANE.name: plots.draw_first_rows(self.importances, self.importances.train),
            plots.CHART_PANE.name: combine_charts(
                self.charts.draw_value_strips(), self.charts.draw_cardinalities([])
            ),
        }
        text = self.impurity_captions.describe_start(is_noise_dataset=is_noise_dataset)
        return Step(text=text, phase="start", chapter=START_CHAPTER, scene=scene)

    def add_splits(self, previous_count: int, split_count: int) -> Step:
        nodes = self.splits_by_depth[:split_count]
        before = self.impurity_values
        self.impurity_values = after = self.importances.compute_split_importances(nodes)
        if split_count <= SINGLE_SPLIT_COUNT:
            text = self.impurity_captions.describe_split(split_count, int(nodes[-1]))
        else:
            text = self.impurity_captions.describe_further_splits(split_count - previous_count, before, after)
        increases = after - before
        column = int(increases.argmax()) if increases.any() else None
        icicle_plot = plots.draw_icicle_plot(self.importances, nodes, column)
        scene = self._draw_scene(icicle_plot, [] if column is None else [column])
        return Step(text=text, phase="split", chapter=TREE_CHAPTER, scene=scene)

    def average_trees(self, tree_count: int) -> Step:
        self.impurity_values = self.importances.average_by_column(tree_count)
        self.impurity_subheading = captions.format_average_subheading(tree_count)
        column = int(self.impurity_values.argmax())
        icicle_plot = plots.draw_icicle_plot(self.importances, self.splits_by_depth, column)
        text = self.impurity_captions.describe_average(tree_count)
        return Step(
            text=text, phase="split", chapter=FOREST_CHAPTER, scene=self._draw_scene(icicle_plot, [column])
        )

    def sum_one_hot_features(self, column: int) -> Step:
        features = plots.draw_feature_importances(self.importances, column, self.charts.column_y)
        text = self.impurity_captions.describe_one_hot_sum(column)
        return Step(
            text=text, phase="split", chapter=FOREST_CHAPTER, scene=self._draw_scene(features, [column])
        )

    def score_baseline(self) -> Step:
        return Step(
            text=self.permutation_captions.describe_baseline(),
            phase="start",
            chapter=BASELINE_CHAPTER,
            scene=self._draw_scene(plots.draw_first_rows(self.importances, self.importances.test), []),
            row_formula=self.permutation_captions.build_row_formula(),
        )

    def permute_once(self, column: int) -> Step:
        self.repeat_counts[column] = 1
        text = self.permutation_captions.describe_first_permutation(column)
        return self._create_permutation_step(text, "shuffle", FIRST_GROUP_CHAPTER + column, column)

    def permute_repeatedly(self, group: int, text: StepText) -> Step:
        self.repeat_counts[group] = self.importances.repeat_count
        return self._create_permutation_step(text, "repeat", FIRST_GROUP_CHAPTER + group, group)

    def compare_measures(self) -> Step:
        text = self.permutation_captions.describe_conclusion()
        chapter = FIRST_GROUP_CHAPTER + self.importances.group_count
        return self._create_permutation_step(text, "result", chapter, self.importances.conclusion_column)

    def _choose_split_counts(self) -> list[int]:
        """Return the increasing numbers of the first tree's splits to show, from 0 to all."""
        depths = self.importances.first_tree.depth[self.splits_by_depth]
        single_counts = range(min(SINGLE_SPLIT_COUNT, len(depths)) + 1)
        return sorted({*single_counts, *np.searchsorted(depths, DEPTH_CHECKPOINTS).tolist(), len(depths)})

    def _create_permutation_step(self, text: StepText, phase: str, chapter: int, group: int) -> Step:
        """The table shows the latest permutation of `group`."""
        columns = self.importances.get_group_columns(group)
        repeat = self.repeat_counts[group] - 1
        table = plots.draw_first_rows(self.importances, self.importances.test, columns, repeat)
        return Step(
            text=text,
            phase=phase,
            chapter=chapter,
            scene=self._draw_scene(table, [*columns, group]),
            row_formula=self.permutation_captions.build_row_formula(group, repeat),
        )

    def _draw_scene(self, source: Marks, highlighted: Sequence[int]) -> Scene:
        is_pair_permuted = any(self.repeat_counts[self.importances.column_count :])
        left = self.charts.draw_impurity_importances(
            self.impurity_values, self.impurity_subheading, highlighted, labels_pair=is_pair_permuted
        )
        if any(self.repeat_counts):
            groups = range(self.importances.group_count)
            seek_steps = [StepName(chapter=FIRST_GROUP_CHAPTER + group) for group in groups]
            right = self.charts.draw_permutation_importances(self.repeat_counts, highlighted, seek_steps)
        else:
            right = self.charts.draw_cardinalities(highlighted)
        return {plots.SOURCE_PANE.name: source, plots.CHART_PANE.name: combine_charts(left, right)}


class ImportanceLesson(HoldoutLesson):
    key = "importance"
    question = "Which columns does a forest really rely on?"
    group = "Judging models"
    summary = (
        "Impurity importance piles up split by split. Then held-out columns are shuffled: alone, gathered "
        "from their one-hot parts, and as a pair if two are correlated."
    )
    data_requirements = "two columns"
    default_dataset = "noise"
    thumbnail_step = 16
    fit_budget = FitBudget(max_row_count=20_000)
    suggested_settings = frozendict(
        {
            "Next: churn, with one-hot and related columns": {"data": "churn", "categories": "one-hot"},
            "Do larger leaves curb the ID?": {"min_samples_leaf": 50},
        }
    )

    n_estimators = param.Integer(300, bounds=(1, 500), label="Trees", doc="The number of trees.")
    n_repeats = param.Integer(15, bounds=(2, 30), label="Shuffles", doc="How often each column is shuffled.")
    min_samples_leaf = create_min_samples_leaf_parameter()

    @cached_property
    def importances(self) -> ForestImportances:
        return compute_forest_importances(
            self.holdout,
            n_estimators=self.n_estimators,
            n_repeats=self.n_repeats,
            min_samples_leaf=self.min_samples_leaf,
            random_state=self.random_state,
        )

    def build_timeline(self) -> Timeline:
        is_noise_dataset = self.source.is_bundled and self.data == "noise" and self.target is None
        steps = ImportanceStepBuilder(self.importances).iter_steps(is_noise_dataset=is_noise_dataset)
        return Timeline(tuple(steps), plots.PANES, PHASES, "stage", self.dataset.source)

    def estimate_budget_fraction(self, row_count: int) -> float:
        return row_count * self.n_estimators / MAX_FIT_COST
