"""How a tree splits missing values and categories natively, against imputation and one-hot encoding."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import param

from explainer.animation.timeline import Scene, Scrub, Step, StepName, StepText, Timeline
from explainer.datasets import Dataset
from explainer.datasets.dataset import select_single_feature
from explainer.errors import UnsuitableTable
from explainer.formatting.formulas import FormulaTemplate
from explainer.lessons.common.holdout import HoldoutLesson
from explainer.lessons.common.target_units import RescaledTargetLesson
from explainer.lessons.common.tree_growth.step_factory import create_scrub
from explainer.lessons.missing import captions, category_captions
from explainer.lessons.missing.category_compute import (
    MAX_DISPLAYED_SPLIT_COUNT,
    fit_category_splits,
    list_category_columns,
)
from explainer.lessons.missing.category_plots import CategoryScenes
from explainer.lessons.missing.compute import (
    LEFT,
    RIGHT,
    DirectionSearch,
    GroupMeans,
    list_columns_with_missing_values,
    refit_after_imputation,
    search_directions,
)
from explainer.lessons.missing.encoding_captions import EncodingCaptions
from explainer.lessons.missing.encoding_compute import (
    CATEGORY_ENCODINGS,
    MISSING_VALUE_ENCODINGS,
    Encoding,
    EncodingComparison,
    EncodingRun,
    compare_encodings,
)
from explainer.lessons.missing.encoding_plots import EncodingScenes
from explainer.lessons.missing.plots import PANES, MissingValueScenes
from explainer.lessons.parameters import Choice, create_criterion_parameter, create_min_samples_leaf_parameter
from explainer.training.tree_params import TreeParams

PHASES = ("look", "try", "keep", "test")


class MissingStepBuilder:
    """Numbers the chapters and the trees, so steps must be created in display order."""

    def __init__(self, dataset: Dataset, tree_params: TreeParams) -> None:
        self.dataset = dataset
        self.tree_params = tree_params
        self.chapter = -1
        self.tree_id = -1

    def split_missing_values(self, feature_index: int) -> Iterator[Step]:
        data = select_single_feature(self.dataset, feature_index)
        searches = search_directions(data, self.tree_params)
        root = searches[0]
        groups = GroupMeans.from_groups(data, np.isnan(data.X[:, 0]))
        scenes = MissingValueScenes(root)

        self._start_chapter()
        text = captions.describe_missing_values(data, has_other_features=len(self.dataset.features) > 1)
        yield self._create_step(text, "look", scenes.draw_start())
        yield self._create_step(
            captions.describe_group_means(groups), "look", scenes.draw_group_means(groups)
        )
        for search in searches:
            yield self._try_side(scenes, search, LEFT, curve_sides=[LEFT])
            yield self._try_side(scenes, search, RIGHT, curve_sides=[LEFT, RIGHT])
            yield self._keep_better_side(scenes, search, root)

        self._start_chapter()
        imputation = refit_after_imputation(root, self.tree_params)
        text = captions.describe_imputation(imputation, groups)
        yield self._create_step(text, "look", scenes.draw_imputation(imputation))
        scan = imputation.search.best_scan
        scrub = create_scrub(scan, *scenes.create_handles(scan))
        yield self._create_step(
            captions.describe_refit(imputation), "try", scenes.draw_refit(imputation), scrub
        )

    def split_categories(self, feature_index: int) -> Iterator[Step]:
        splits = fit_category_splits(self.dataset, feature_index, self.tree_params)
        scenes = CategoryScenes(splits)

        self._start_chapter()
        text = category_captions.describe_categories(splits)
        yield self._create_step(text, "look", scenes.draw_categories(is_sorted=False))
        text = category_captions.describe_category_order(splits)
        yield self._create_step(text, "look", scenes.draw_categories(is_sorted=True))
        text = category_captions.describe_native_split(splits)
        scrub = create_scrub(splits.scan, *scenes.create_handles())
        yield self._create_step(text, "try", scenes.draw_native_split(), scrub)

        # Each one-hot split has a step, except that the last step shows all the remaining ones.
        self._start_chapter()
        total_count = splits.one_hot_split_count
        step_count = min(total_count, MAX_DISPLAYED_SPLIT_COUNT)
        seek_steps = [
            StepName("try", self.chapter, min(index, step_count - 1)) for index in range(total_count)
        ]
        for previous_count, split_count in pairwise([*range(step_count), total_count]):
            text = category_captions.describe_one_hot_splits(splits, previous_count, split_count)
            yield self._create_step(text, "try", scenes.draw_one_hot_splits(seek_steps[:split_count]))

    def score_encodings(
        self, comparison: EncodingComparison, is_missing: np.ndarray | None = None
    ) -> Iterator[Step]:
        """`is_missing` selects the test rows to highlight."""
        self._start_chapter()
        depth_indices = range(comparison.depth_count)
        seek_steps = [StepName("test", self.chapter, index) for index in depth_indices]
        scenes = EncodingScenes(comparison, seek_steps, is_missing)
        encoding_captions = EncodingCaptions(comparison)

        def create_step(
            text: StepText, runs: Sequence[EncodingRun], depth_index: int, reveal_limit: int
        ) -> Step:
            self.tree_id += 1
            scene = scenes.draw_depth(runs, depth_index, reveal_limit)
            row_formula = encoding_captions.build_row_formula(runs, depth_index)
            return self._create_step(text, "test", scene, row_formula=row_formula)

        pair = (comparison.original, comparison.alternative)
        for index in depth_indices:
            yield create_step(encoding_captions.describe_depth(index), pair, index, index)
        index = comparison.widest_lead_index
        yield create_step(encoding_captions.describe_conclusion(), pair, index, depth_indices[-1])
        if len(comparison.runs) > len(pair):
            text = encoding_captions.describe_indicators(index)
            yield create_step(text, comparison.runs, index, depth_indices[-1])

    def _try_side(
        self, scenes: MissingValueScenes, search: DirectionSearch, side: int, curve_sides: Sequence[int]
    ) -> Step:
        scan = search.scans_by_side[side]
        scene = scenes.draw_side(search, side, curve_sides, is_chosen=False)
        scrub = create_scrub(scan, *scenes.create_handles(scan))
        return self._create_step(captions.describe_side(search, side), "try", scene, scrub)

    def _keep_better_side(
        self, scenes: MissingValueScenes, search: DirectionSearch, root: DirectionSearch
    ) -> Step:
        scan = search.scans_by_side[search.chosen_side]
        scene = scenes.draw_side(search, search.chosen_side, [LEFT, RIGHT], is_chosen=True)
        scrub = create_scrub(scan, *scenes.create_handles(scan))
        return self._create_step(captions.describe_chosen_side(search, root), "keep", scene, scrub)

    def _start_chapter(self) -> None:
        self.chapter += 1
        self.tree_id += 1

    def _create_step(
        self,
        text: StepText,
        phase: str,
        scene: Scene,
        scrub: Scrub | None = None,
        row_formula: FormulaTemplate | None = None,
    ) -> Step:
        return Step(
            text=text,
            phase=phase,
            chapter=self.chapter,
            scene=scene,
            tree_id=self.tree_id,
            scrub=scrub,
            row_formula=row_formula,
        )


class MissingLesson(HoldoutLesson, RescaledTargetLesson):
    key = "missing"
    question = "What does a tree do with gaps and categories?"
    group = "Boosting"
    summary = (
        "A split tries its gaps left and then right, against filling in the median. Then one native "
        "category split meets the one-hot splits that do the same."
    )
    data_requirements = "a number with gaps, or a category"
    default_dataset = "gaps"
    thumbnail_step = 4
    encodings = ("native",)  # the lesson creates its own one-hot features, to compare with the native ones
    suggested_settings = frozendict(
        {
            "What if gaps mean nothing?": {"data": "churn"},
            "Can deeper trees catch up?": {"max_depth": 8, "n_samples": 3_000},
            "Try real penguins": {"data": "penguins"},
        }
    )

    gap_column = Choice(
        lambda lesson: list_columns_with_missing_values(lesson.dataset),
        label="Column with gaps",
        doc="The number whose gaps are followed.",
    )
    category_column = Choice(
        lambda lesson: list_category_columns(lesson.dataset),
        label="Category column",
        doc="The category that is split both ways.",
    )
    criterion = create_criterion_parameter()
    max_depth = param.Integer(
        4, bounds=(2, 8), label="Deepest tree", doc="Trees of every depth up to this one are tested."
    )
    min_samples_leaf = create_min_samples_leaf_parameter()

    def build_timeline(self) -> Timeline:
        builder = MissingStepBuilder(self.dataset, TreeParams(self.get_effective_value("criterion")))
        feature_names = [feature.name for feature in self.dataset.features]
        steps: list[Step] = []
        if (name := self.get_effective_value("gap_column")) is not None:
            feature_index = feature_names.index(name)
            steps += builder.split_missing_values(feature_index)
            is_missing = np.isnan(self.holdout.test.X[:, feature_index])
            steps += builder.score_encodings(self.compare_encodings(MISSING_VALUE_ENCODINGS), is_missing)
        if (name := self.get_effective_value("category_column")) is not None:
            steps += builder.split_categories(feature_names.index(name))
            steps += builder.score_encodings(self.compare_encodings(CATEGORY_ENCODINGS))
        if not steps:
            raise UnsuitableTable("This table has neither a number with gaps nor a category to split on.")
        return Timeline(tuple(steps), PANES, PHASES, "part", self.dataset.attribution)

    def compare_encodings(self, encodings: Sequence[Encoding]) -> EncodingComparison:
        criterion = self.get_effective_value("criterion")
        tree_params = TreeParams(criterion, self.max_depth, min_samples_leaf=self.min_samples_leaf)
        return compare_encodings(self.holdout, encodings, tree_params, self.random_state)
