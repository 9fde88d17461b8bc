"""The steps of the `bootstrap` lesson, for selected trees of an imported forest."""

from collections.abc import Iterator, Sequence

import numpy as np

from explainer.adapters.model_with_data import ModelWithData
from explainer.animation.timeline import Step, Timeline
from explainer.lessons.bootstrap.compute import evaluate_bags
from explainer.lessons.bootstrap.lesson import PHASES, create_bag_step, iter_bootstrap_steps
from explainer.lessons.bootstrap.plots import PANES, BootstrapScenes
from explainer.lessons.explain.actions import add_open_tree_actions
from explainer.lessons.explain.forest_captions import ForestVoteCaptions, ImportedBagCaptions


def build_forest_timeline(fitted: ModelWithData, shown_numbers: Sequence[int]) -> Timeline:
    get_bag_indices = fitted.imported_model.get_bag_indices
    if not (get_bag_indices and _has_known_bags(fitted)):
        steps = add_open_tree_actions(_iter_vote_steps(fitted, shown_numbers), "vote", "open_tree")
        return Timeline(steps, PANES, ("vote",), "tree", "")
    trees = fitted.model.trees
    bags = evaluate_bags(fitted.data, trees, map(get_bag_indices, range(len(trees))))
    captions = ImportedBagCaptions(fitted.data, bags, with_replacement=_uses_bootstrap(fitted))
    bag_steps = iter_bootstrap_steps(captions, fitted.model, shown_numbers)
    return Timeline(add_open_tree_actions(bag_steps, "grow", "open_tree"), PANES, PHASES, "bag", "")


def _uses_bootstrap(fitted: ModelWithData) -> bool:
    return bool(fitted.imported_model.hyperparameters.get("bootstrap"))


def _has_known_bags(fitted: ModelWithData) -> bool:
    """Return whether the sample counts are known, and the trees were not all fitted to every row."""
    sample_counts = fitted.get_sample_counts(0)
    return sample_counts is not None and (_uses_bootstrap(fitted) or not sample_counts.all())


def _iter_vote_steps(fitted: ModelWithData, shown_numbers: Sequence[int]) -> Iterator[Step]:
    trees = fitted.model.trees
    # Every row is out of an empty bag, so every tree votes on every row.
    bags = evaluate_bags(fitted.data, trees, [np.empty(0, int)] * len(trees))
    captions = ForestVoteCaptions(fitted, bags)
    scenes = BootstrapScenes(fitted.data, fitted.model, bags, shown_numbers, has_bags=False)
    for number in shown_numbers:
        bag = bags[number - 1]
        yield create_bag_step(
            "vote", bag, captions.describe_vote(bag), scenes.draw_vote(bag), captions.build_row_formula(bag)
        )
