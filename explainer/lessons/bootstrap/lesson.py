"""Bagging: sample rows with replacement, fit a tree, test it out of bag, and add it to the vote."""

from collections.abc import Iterator, Sequence

import param

from explainer.animation.timeline import Scene, Step, StepText, Timeline
from explainer.formatting.formulas import FormulaTemplate
from explainer.lessons.base import LessonDefinition
from explainer.lessons.bootstrap.captions import BootstrapCaptions
from explainer.lessons.bootstrap.compute import Bag, evaluate_bags
from explainer.lessons.bootstrap.plots import PANES, BootstrapScenes
from explainer.lessons.fit_budget import FitBudget
from explainer.lessons.parameters import create_max_depth_parameter, create_min_samples_leaf_parameter
from explainer.training.forest_batches import estimate_tree_bytes
from explainer.training.random_forest import fit_forest
from explainer.training.tree_params import TreeParams
from explainer.trees import Ensemble

PHASES = ("draw", "grow", "test", "vote")
MAX_FOREST_BYTES = 64 * 2**20  # every tree has its own steps, so all are in memory together


def iter_bootstrap_steps(
    captions: BootstrapCaptions, forest: Ensemble, shown_numbers: Sequence[int]
) -> Iterator[Step]:
    """Yield the steps of the bags in `shown_numbers`, which includes the last. The scores cover all bags.

    `explain` calls this for an imported model, with its own `captions`.
    """
    bags = captions.bags
    scenes = BootstrapScenes(captions.data, forest, bags, shown_numbers)
    yield Step(text=captions.describe_start(), phase="start", chapter=0, scene=scenes.draw_start())
    for number in shown_numbers:
        bag = bags[number - 1]
        formulas = captions.build_row_formulas(bag)
        yield create_bag_step(
            "draw", bag, captions.describe_sampling(bag), scenes.draw_sampling(bag), formulas.sample_count
        )
        yield create_bag_step(
            "grow", bag, captions.describe_fit(bag), scenes.draw_fit(bag), formulas.prediction
        )
        yield create_bag_step(
            "test", bag, captions.describe_test(bag), scenes.draw_test(bag), formulas.prediction
        )
        yield create_bag_step("vote", bag, captions.describe_vote(bag), scenes.draw_vote(bag), formulas.vote)
    yield Step(
        text=captions.describe_result(),
        phase="result",
        chapter=len(bags) + 1,
        scene=scenes.draw_result(captions.expected_fraction),
        row_formula=formulas.vote,
    )


def create_bag_step(phase: str, bag: Bag, text: StepText, scene: Scene, row_formula: FormulaTemplate) -> Step:
    return Step(
        text=text, phase=phase, chapter=bag.number, scene=scene, tree_id=bag.number, row_formula=row_formula
    )


class BootstrapLesson(LessonDefinition):
    key = "bootstrap"
    question = "How does one table give many different trees?"
    group = "Forests"
    summary = (
        "For each bag: draw, grow, test on the rows left out, vote. The score covers the rows left out so "
        "far."
    )
    default_dataset = "moons"
    default_row_count = 30
    # An unpruned tree has about as many nodes as rows, and every bag's tree stays in memory.
    fit_budget = FitBudget(max_row_count=100_000)
    thumbnail_step = 10
    suggested_settings = frozendict(
        {
            "Does a larger table come closer to 63.2%?": {"n_samples": 1000},
            "Use 40 bags": {"n_estimators": 40},
            "Average noisy curves": {"data": "sine", "n_samples": 60},
        }
    )

    n_estimators = param.Integer(
        10,
        bounds=(1, 100),
        softbounds=(1, 50),
        label="Bags",
        doc="The number of bags, each with its own tree.",
    )
    max_depth = create_max_depth_parameter(None)
    min_samples_leaf = create_min_samples_leaf_parameter()

    def build_timeline(self) -> Timeline:
        data = self.dataset
        forest = fit_forest(data.training_data, self._tree_params, self.n_estimators, self.random_state)
        bags = evaluate_bags(data, forest.ensemble.trees, forest.iter_bags(data.training_data))
        steps = iter_bootstrap_steps(BootstrapCaptions(data, bags), forest.ensemble, range(1, len(bags) + 1))
        return Timeline(tuple(steps), PANES, PHASES, "bag", data.attribution)

    def estimate_budget_fraction(self, row_count: int) -> float:
        tree_bytes = estimate_tree_bytes(row_count, self.full_dataset.task.class_count, self._tree_params)
        return self.n_estimators * tree_bytes / MAX_FOREST_BYTES

    @property
    def _tree_params(self) -> TreeParams:
        return TreeParams(max_depth=self.max_depth, min_samples_leaf=self.min_samples_leaf)
