"""Cost-complexity pruning: grow the full tree, then repeatedly collapse its weakest link."""

from collections.abc import Iterator

from explainer.analysis.evaluation import TreeEvaluation
from explainer.animation.timeline import Scene, Step, StepText, Timeline
from explainer.errors import UnsuitableTable
from explainer.lessons.common.evaluation_captions import build_evaluation_row_formula
from explainer.lessons.common.holdout import HoldoutLesson
from explainer.lessons.fit_budget import FitBudget
from explainer.lessons.parameters import (
    create_ccp_alpha_parameter,
    create_criterion_parameter,
    create_max_depth_parameter,
    create_min_samples_leaf_parameter,
)
from explainer.lessons.pruning.captions import PruningCaptions
from explainer.lessons.pruning.compute import PruningPath, compute_pruning_path
from explainer.lessons.pruning.plots import PANES, PruningScenes
from explainer.training.decision_tree import fit_tree
from explainer.training.tree_params import TreeParams

PHASES = ("find", "cut")


def iter_steps(path: PruningPath, criterion: str) -> Iterator[Step]:
    """Chapter 0 is the full tree, each stage is a chapter, and the last chapter has the results."""
    captions = PruningCaptions(path, criterion)
    scenes = PruningScenes(path)

    full = path.full.evaluation
    yield _create_step("start", 0, full, captions.describe_full_tree(), scenes.draw_full_tree())
    yield _create_step("test", 0, full, captions.describe_full_tree_test(), scenes.draw_full_tree_test())
    yield _create_step("start", 0, full, captions.describe_cost_complexity(), scenes.draw_cost_complexity())

    for stage in path.stages:
        text = captions.describe_weakest_links(stage)
        yield _create_step("find", stage.number, stage.before, text, scenes.draw_weakest_links(stage))
        text = captions.describe_pruned_tree(stage)
        yield _create_step("cut", stage.number, stage.after, text, scenes.draw_pruned_tree(stage))

    chapter = len(path.subtrees)
    scene = scenes.draw_result(path.requested_index)
    yield _create_step(
        "result", chapter, path.requested.evaluation, captions.describe_requested_tree(), scene
    )
    scene = scenes.draw_result(path.best_index)
    yield _create_step("result", chapter, path.best.evaluation, captions.describe_best_tree(), scene)


def _create_step(phase: str, chapter: int, evaluation: TreeEvaluation, text: StepText, scene: Scene) -> Step:
    row_formula = build_evaluation_row_formula(evaluation)
    return Step(text=text, phase=phase, chapter=chapter, scene=scene, row_formula=row_formula)


class PruningLesson(HoldoutLesson):
    key = "pruning"
    question = "Which branches are worth keeping?"
    group = "Trees"
    summary = "The full tree loses its weakest link again and again. A long path is scored at about 60 sizes."
    data_requirements = "a tree that splits"
    default_dataset = "moons"
    thumbnail_step = 15
    fit_budget = FitBudget(max_row_count=100_000)
    suggested_settings = frozendict(
        {
            "Does more noise call for more pruning?": {"noise": 0.4},
            "Prune a tree of hundreds of leaves": {"data": "churn", "ccp_alpha": 0.002},
            "Prune a curve": {"data": "sine", "ccp_alpha": 0.002},
        }
    )

    ccp_alpha = create_ccp_alpha_parameter(
        0.03, "The α whose tree is shown once the whole range has been told."
    )
    criterion = create_criterion_parameter()
    max_depth = create_max_depth_parameter(None)
    min_samples_leaf = create_min_samples_leaf_parameter()

    def build_timeline(self) -> Timeline:
        steps = iter_steps(self.fit_pruning_path(), self.get_effective_value("criterion"))
        return Timeline(tuple(steps), PANES, PHASES, "cut", self.dataset.source)

    def fit_pruning_path(self) -> PruningPath:
        tree_params = TreeParams(
            self.get_effective_value("criterion"), self.max_depth, min_samples_leaf=self.min_samples_leaf
        )
        tree = fit_tree(self.holdout.train.training_data, tree_params, self.random_state)
        if len(tree) == 1:
            raise UnsuitableTable(
                "The tree makes no split, so there is nothing to prune. "
                "Lower min_samples_leaf, or use features that vary."
            )
        return compute_pruning_path(TreeEvaluation.from_full_tree(self.holdout, tree), self.ccp_alpha)
