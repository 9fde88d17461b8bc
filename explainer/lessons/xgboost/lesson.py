"""What does XGBoost add to boosting?"""

from collections.abc import Iterator
from typing import Any

import param

from explainer.analysis.fit_cache import ScopedFitCache
from explainer.animation.timeline import Scene, Step, StepName, StepText, Timeline
from explainer.errors import UnsuitableTable
from explainer.formatting.numbers import format_compact
from explainer.lessons.common.holdout import HoldoutLesson
from explainer.lessons.common.incremental import IncrementalLesson
from explainer.lessons.common.newton.compute import EXAMPLE_ROUND, NewtonRound
from explainer.lessons.common.newton.evaluation import DEFAULT_PARAMS, ModelEvaluator
from explainer.lessons.common.newton.plots import create_scrub
from explainer.lessons.common.target_units import RescaledTargetLesson
from explainer.lessons.fit_budget import FitBudget, estimate_boosting_cost_per_row
from explainer.lessons.xgboost.captions import TreeCaptions
from explainer.lessons.xgboost.compute import ExampleTree, select_plotted_feature
from explainer.lessons.xgboost.library_captions import LibraryCaptions
from explainer.lessons.xgboost.library_compute import LibraryComparisons
from explainer.lessons.xgboost.library_plots import LibraryScenes
from explainer.lessons.xgboost.plots import BELOW_PANE, MAIN_PANE, PANES, TreeScenes
from explainer.lessons.xgboost.regularization_captions import RegularizationCaptions, describe_tuning_stage
from explainer.lessons.xgboost.regularization_compute import (
    CAPACITY_PARAMS,
    REGULARIZATION_PARAMS,
    TUNING_GROUPS,
    RegularizationEffects,
    evaluate_tuning_stages,
)
from explainer.lessons.xgboost.regularization_plots import RegularizationScenes, TuningScenes
from explainer.training.newton_params import NewtonParams

PHASES = ("sums", "limits", "gap", "library")
# The steps that add the default model, and then the model for each of REGULARIZATION_PARAMS.
MODEL_STEPS = tuple(StepName("limits", occurrence=index) for index in (0, 1, 3, 5, 6, 7))
# `Step.tree_id` of each tree whose nodes can be selected. The first stump has the default, 0.
TREE_IDS = frozendict(
    best_stump=1, default=2, min_child_weight=3, subsample=4, colsample_bytree=5, example=6, tuning_offset=16
)
MAX_FIT_COST = 120_000_000  # see `estimate_boosting_cost_per_row`
MAX_NODE_COUNT = 1_500_000
ROWS_PER_NODE = 4  # a boosted tree has far fewer leaves than rows


def _create_fraction_parameter(label: str, doc: str) -> param.Number:
    return param.Number(0.8, bounds=(0.1, 1), step=0.05, label=label, doc=doc)


def _create_penalty_parameter(default: float, label: str, doc: str) -> param.Number:
    return param.Number(default, bounds=(0, 1_000_000), softbounds=(0, 50), step=0.5, label=label, doc=doc)


class XGBoostLesson(HoldoutLesson, RescaledTargetLesson, IncrementalLesson):
    key = "xgboost"
    question = "What does XGBoost add to boosting?"
    group = "Boosting"
    summary = (
        "One tree is worked out from gradients and hessians. Five settings are tried alone and together, "
        "and then the real library is run beside ours."
    )
    data_requirements = "a table that still splits in round 4"
    default_dataset = "churn"
    thumbnail_step = 5
    fit_budget = FitBudget(
        max_row_count=5_000,
        max_boosted_cell_count=1_200_000,  # under a minute of fitting
    )
    encodings = ("one-hot",)
    suggested_settings = frozendict(
        {
            "Penalise too hard": {"reg_lambda": 1000, "min_child_weight": 100},
            "Predict a number": {"data": "diabetes"},
        }
    )

    reg_lambda = _create_penalty_parameter(
        10, "reg_lambda", "λ, which is added to a leaf's H and so shrinks its weight."
    )
    gamma = _create_penalty_parameter(
        0, "gamma", "The least gain of a split. At 0, the steps about gamma try the tree's median gain."
    )
    min_child_weight = _create_penalty_parameter(
        10, "min_child_weight", "The least sum of hessians on each side of a cut."
    )
    subsample = _create_fraction_parameter("subsample", "Each row's chance of joining a tree.")
    colsample_bytree = _create_fraction_parameter(
        "colsample_bytree", "The share of the features that a tree is given."
    )
    max_depth = param.Integer(
        3, bounds=(1, 8), label="max_depth", doc="The depth of the worked tree and the tuned model's trees."
    )
    learning_rate = param.Number(
        0.03,
        bounds=(0.01, 1),
        step=0.01,
        label="learning_rate",
        doc="The rate of the worked tree and the tuned model.",
    )
    n_estimators = param.Integer(
        600, bounds=(1, 1_000), label="n_estimators", doc="The tuned model's rounds."
    )

    def estimate_budget_fraction(self, row_count: int) -> float:
        cost_per_row = estimate_boosting_cost_per_row(self.full_dataset, self.n_estimators, self.max_depth)
        tree_count = self.n_estimators * self.full_dataset.task.trees_per_round
        nodes_per_tree = min(2 ** (self.max_depth + 1), row_count / ROWS_PER_NODE)
        return max(row_count * cost_per_row / MAX_FIT_COST, tree_count * nodes_per_tree / MAX_NODE_COUNT)

    @property
    def evaluator(self) -> ModelEvaluator:
        row_count = len(self.dataset)  # depends on the settings, through `estimate_budget_fraction`
        cache = ScopedFitCache(self.full_dataset).with_scope(self.key, row_count)
        return ModelEvaluator(self.holdout, self.random_state, cache)

    @property
    def tuned_params(self) -> NewtonParams:
        names = CAPACITY_PARAMS + REGULARIZATION_PARAMS
        return DEFAULT_PARAMS._replace(**{name: getattr(self, name) for name in names})

    def iter_steps(self) -> Iterator[Step]:
        """Each part fits its models when it is reached, so a preview skips the fits of later parts."""
        self.fit_budget.check_boosting_cost(self.dataset)
        default_round = NewtonRound.fit(self.holdout.train, EXAMPLE_ROUND, self.random_state)
        yield from self._iter_tree_steps(default_round)
        yield from self._iter_regularization_steps(default_round)
        yield from self._iter_tuning_steps(default_round)
        yield from self._iter_library_steps()

    def create_timeline(self, steps: tuple[Step, ...]) -> Timeline:
        return Timeline(steps, PANES, PHASES, "part", self.holdout.train.attribution)

    def _iter_tree_steps(self, default_round: NewtonRound) -> Iterator[Step]:
        """Derive one tree from gradients and hessians. gamma, min_child_weight and sampling come later."""
        round_ = default_round.replace_params(
            reg_lambda=self.reg_lambda, max_depth=self.max_depth, learning_rate=self.learning_rate
        )
        if not round_.has_splits:
            raise UnsuitableTable(
                f"With reg_lambda {format_compact(self.reg_lambda)}, "
                f"no cut in round {EXAMPLE_ROUND} gains anything."
            )
        example = ExampleTree(round_)
        captions = TreeCaptions(example)
        scenes = TreeScenes(example)
        row_index = round_.example_row_index

        formula = captions.build_gradient_formula()
        text = captions.describe_gradient(self.holdout, formula)
        yield _create_step("sums", text, scenes.draw_gradients(), row_formula=formula, row_index=row_index)

        formula = captions.build_hessian_formula()
        text = captions.describe_hessian(formula)
        yield _create_step("sums", text, scenes.draw_hessians(), row_formula=formula, row_index=row_index)

        yield _create_step("sums", captions.describe_root_weight(), scenes.draw_root_weight())
        for is_left in (True, False):
            yield _create_step(
                "sums", captions.describe_child_weight(is_left), scenes.draw_child_weight(is_left)
            )

        scrub = create_scrub(example.example_scan, scenes.gain_curve.x, (MAIN_PANE, BELOW_PANE))
        yield _create_step("sums", captions.describe_gain(), scenes.draw_gain(), scrub=scrub)
        yield _create_step(
            "sums", captions.describe_best_split(), scenes.draw_best_split(), TREE_IDS["best_stump"]
        )

        formula = captions.build_update_formula()
        text = captions.describe_update(formula)
        scene = scenes.draw_update(select_plotted_feature(default_round), captions.tree_name)
        yield _create_step("sums", text, scene, TREE_IDS["example"], row_formula=formula, row_index=row_index)

    def _iter_regularization_steps(self, default_round: NewtonRound) -> Iterator[Step]:
        """Change each regularization parameter alone."""
        effects = RegularizationEffects.fit(self.evaluator, default_round, self.tuned_params)
        captions = RegularizationCaptions(effects)
        scenes = RegularizationScenes(effects, captions, MODEL_STEPS)

        def create_step(text: StepText, scene: Scene, tree: str = "default") -> Step:
            return _create_step("limits", text, scene, TREE_IDS[tree])

        yield create_step(captions.describe_defaults(), scenes.draw_defaults())
        yield create_step(captions.describe_reg_lambda(), scenes.draw_reg_lambda())
        yield create_step(captions.describe_weak_splits(), scenes.draw_weak_splits())
        yield create_step(captions.describe_gamma(), scenes.draw_gamma())
        yield create_step(captions.describe_light_leaves(), scenes.draw_light_leaves())
        yield create_step(
            captions.describe_min_child_weight(), scenes.draw_min_child_weight(), "min_child_weight"
        )
        feature = select_plotted_feature(default_round)
        yield create_step(captions.describe_subsample(), scenes.draw_subsample(feature), "subsample")
        yield create_step(
            captions.describe_colsample_bytree(), scenes.draw_colsample_bytree(), "colsample_bytree"
        )

    def _iter_tuning_steps(self, default_round: NewtonRound) -> Iterator[Step]:
        """Combine the parameters, adding one group at a time."""
        models = evaluate_tuning_stages(self.evaluator, self.tuned_params)
        stage_steps = [StepName("gap", occurrence=index) for index in range(len(TUNING_GROUPS))]
        scenes = TuningScenes(default_round, models, [MODEL_STEPS[0], *stage_steps])
        for stage, param_names in enumerate(TUNING_GROUPS, 1):
            text = describe_tuning_stage(scenes.score_format, param_names, models[stage - 1], models[stage])
            yield _create_step("gap", text, scenes.draw_stage(stage), TREE_IDS["tuning_offset"] + stage)

    def _iter_library_steps(self) -> Iterator[Step]:
        """Fit the XGBoost library with the same parameters."""
        comparisons = LibraryComparisons.fit(self.evaluator, self.tuned_params)
        captions = LibraryCaptions(self.holdout.train, comparisons)
        scenes = LibraryScenes(comparisons, captions)
        for comparison, text, scene in (
            (comparisons.exact, captions.describe_exact_search(), scenes.draw_exact_search()),
            (comparisons.default, captions.describe_defaults(), scenes.draw_defaults()),
            (comparisons.tuned, captions.describe_tuned(), scenes.draw_tuned()),
        ):
            row_formula = captions.build_row_formula(comparison)
            yield _create_step(
                "library", text, scene, row_formula=row_formula, row_index=comparison.example_row_index
            )


def _create_step(phase: str, text: StepText, scene: Scene, tree_id: int = 0, **fields: Any) -> Step:
    return Step(text=text, phase=phase, chapter=PHASES.index(phase), scene=scene, tree_id=tree_id, **fields)
