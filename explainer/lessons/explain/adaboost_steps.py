"""The steps of the `adaboost` lesson, for selected rounds of an imported model."""

from collections.abc import Sequence

from explainer.adapters.model_with_data import ModelWithData
from explainer.animation.timeline import Timeline
from explainer.lessons.adaboost.compute import build_rounds
from explainer.lessons.adaboost.lesson import AdaBoostStepBuilder
from explainer.lessons.adaboost.plots import PANES
from explainer.lessons.explain.actions import add_open_tree_actions
from explainer.lessons.explain.adaboost_captions import ReconstructedWeightCaptions, UnknownWeightCaptions
from explainer.lessons.explain.adaboost_compute import reconstruct_estimators


def build_adaboost_timeline(fitted: ModelWithData, shown_numbers: Sequence[int]) -> Timeline:
    reconstruction = reconstruct_estimators(fitted)
    has_sample_weights = reconstruction.has_sample_weights
    rounds = build_rounds(fitted.data, reconstruction.estimators)
    captions_class = ReconstructedWeightCaptions if has_sample_weights else UnknownWeightCaptions
    captions = captions_class(fitted.data, rounds, fitted.imported_model.hyperparameters["learning_rate"])
    builder = AdaBoostStepBuilder(captions, shown_numbers, shows_reweighting=has_sample_weights)
    steps = add_open_tree_actions(builder.iter_steps(), "fit", "open_round")
    return Timeline(steps, PANES, builder.phases, "round", "")
