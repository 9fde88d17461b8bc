"""A random forest: one tree, bagging, feature sampling at each split, and the parameters to tune."""

import math

import param

from explainer.analysis.evaluation import TreeEvaluation
from explainer.analysis.fit_cache import ScopedFitCache
from explainer.analysis.staged_scores import list_checkpoints
from explainer.animation.timeline import Timeline
from explainer.errors import UnsuitableTable
from explainer.lessons.base import LessonDefinition
from explainer.lessons.common.holdout import HoldoutLesson
from explainer.lessons.fit_budget import FitBudget
from explainer.lessons.forest.compute import (
    ForestComparison,
    ForestEvaluation,
    LeafSizeResult,
    evaluate_forest,
)
from explainer.lessons.forest.plots import PANES
from explainer.lessons.forest.steps import PHASES, ForestStepBuilder
from explainer.lessons.parameters import Choice, create_min_samples_leaf_parameter
from explainer.training.decision_tree import fit_tree
from explainer.training.tree_params import TreeParams

SCORED_TREE_COUNTS = (1, 2, 3, 5, 10, 30, 100, 300)
LEAF_SIZES = (1, 5, 20, 50, 150)
MAX_LEAF_SIZE_TREE_COUNT = 100


def list_max_features_options(lesson: LessonDefinition) -> list[str]:
    feature_count = len(lesson.dataset.features)
    counts = [*range(1, min(feature_count, 30)), feature_count]
    return ["sqrt", "log2", *map(str, counts)]


class ForestLesson(HoldoutLesson):
    key = "forest"
    question = "Why does a forest hide features from its own trees?"
    group = "Forests"
    summary = (
        "One tree, bagging, then the features offered to each split; how alike the trees are, the "
        "out-of-bag score, the plateau, and leaf sizes on up to 100 trees."
    )
    data_requirements = "two features"
    default_dataset = "churn"
    thumbnail_step = 14
    fit_budget = FitBudget(max_row_count=10_000)
    suggested_settings = frozendict(
        {
            "Offer each split one feature": {"max_features": "1"},
            "Compare them with leaves of 20": {"min_samples_leaf": 20},
            "Predict a number instead": {"data": "diabetes"},
        }
    )

    n_estimators = param.Integer(
        300,
        bounds=(2, 500),
        softbounds=(10, 300),
        label="Trees",
        doc="The number of trees, in bagging and in the forest.",
    )
    max_features = Choice(
        list_max_features_options,
        label="Features per split",
        doc="How many features each split is offered: sqrt, log2 or a number.",
    )
    min_samples_leaf = create_min_samples_leaf_parameter()

    def build_timeline(self) -> Timeline:
        comparison = self.compare_models()
        builder = ForestStepBuilder(comparison, self.evaluate_leaf_sizes(comparison.forest))
        return Timeline(tuple(builder.iter_steps()), PANES, PHASES, "part", self.dataset.source)

    @property
    def sampled_feature_count(self) -> int:
        option = self.get_effective_value("max_features")
        if option.isdigit():
            return int(option)
        function = math.sqrt if option == "sqrt" else math.log2
        return max(1, int(function(len(self.dataset.features))))

    def compare_models(self) -> ForestComparison:
        if len(self.dataset.features) < 2:
            raise UnsuitableTable("A forest draws from several features, and this table has only one.")
        holdout = self.holdout
        checkpoints = list_checkpoints(self.n_estimators, SCORED_TREE_COUNTS)
        tree_params = TreeParams(min_samples_leaf=self.min_samples_leaf)
        forest_params = tree_params._replace(max_features=self.sampled_feature_count)
        tree = fit_tree(holdout.train.training_data, tree_params, self.random_state)
        bagging = evaluate_forest(holdout, tree_params, checkpoints, self.random_state)
        forest = evaluate_forest(holdout, forest_params, checkpoints, self.random_state, oob_score=True)
        if len(tree) == 1 or not (bagging.has_splits and forest.has_splits):
            raise UnsuitableTable(
                f"With min_samples_leaf at {self.min_samples_leaf}, the trees find no split in these "
                "training rows."
            )
        return ForestComparison(
            single_tree=TreeEvaluation.from_full_tree(holdout, tree),
            bagging=bagging,
            forest=forest,
            max_features=self.sampled_feature_count,
        )

    def evaluate_leaf_sizes(self, forest: ForestEvaluation) -> list[LeafSizeResult]:
        """Return one result per leaf size, ascending. `forest` gives the one for `min_samples_leaf`."""
        tree_count = min(MAX_LEAF_SIZE_TREE_COUNT, self.n_estimators)
        results = [forest.summarize_leaf_size(tree_count)]
        for leaf_size in LEAF_SIZES:
            # A bag has about 63% of the rows, so a larger leaf size would allow almost no split.
            if leaf_size != self.min_samples_leaf and 4 * leaf_size <= len(self.holdout.train):
                results.append(self._get_leaf_size_result(leaf_size, tree_count))
        return sorted(results, key=lambda result: result.min_samples_leaf)

    def _get_leaf_size_result(self, leaf_size: int, tree_count: int) -> LeafSizeResult:
        """Cached, because it depends on neither `min_samples_leaf` nor trees beyond `tree_count`."""
        tree_params = TreeParams(max_features=self.sampled_feature_count, min_samples_leaf=leaf_size)

        def compute_result() -> LeafSizeResult:
            forest = evaluate_forest(self.holdout, tree_params, [tree_count], self.random_state)
            return forest.summarize_leaf_size(tree_count)

        cache = ScopedFitCache(self.full_dataset).with_scope(
            self.key, self.get_effective_value("categories"), self.random_state
        )
        return cache.get_or_compute((self.sampled_feature_count, leaf_size, tree_count), compute_result)
