"""The text that introduces an imported model, and says how the given rows relate to its training data."""

from numbers import Real

import numpy as np

from explainer.adapters.model_with_data import ModelWithData, TrainingDataMatch
from explainer.animation.timeline import StepText
from explainer.formatting.abbreviation import select_fitting_caption
from explainer.formatting.numbers import choose_decimals, format_compact
from explainer.lessons.explain.compute import StoredStatistics, select_round_numbers
from explainer.text import format_count, join_sentences, join_with_conjunction

BACK_LABEL = "Back to the whole model"
SHOW_MODEL_LABEL = "Show the model too"
DATASET_HEADING = "The table"
HYPERPARAMETERS_HEADING = "Its settings"
UNSTORED_HEADING = "It does not record"
NO_SPLITS_HEADING = "Its questions"
NO_SPLITS_NOTE = "it asks none"

_ATTRIBUTIONS = frozendict(
    {
        TrainingDataMatch.SAME: "training rows",
        TrainingDataMatch.WEIGHTED: "training rows, unweighted",
        TrainingDataMatch.SAME_COUNTS: "training rows unconfirmed",
        TrainingDataMatch.DIFFERENT: "not its training rows",
        TrainingDataMatch.DIFFERENT_OR_WEIGHTED: "maybe not its training rows",
        TrainingDataMatch.UNKNOWN: "maybe not its training rows",
        TrainingDataMatch.NO_TARGET: "rows without a target",
    }
)
_TITLES = frozendict(
    {
        TrainingDataMatch.SAME: "Your {model}, on its training rows",
        TrainingDataMatch.WEIGHTED: "Your {model}, on its training rows, without their weights",
        TrainingDataMatch.SAME_COUNTS: "Your {model}, on rows that match its leaf sizes",
        TrainingDataMatch.DIFFERENT: "Your {model}, on rows that are not its training data",
        TrainingDataMatch.DIFFERENT_OR_WEIGHTED: "Your {model}, on rows that may not be its training data",
        TrainingDataMatch.UNKNOWN: "Your {model}, on rows that may not be its training data",
        TrainingDataMatch.NO_TARGET: "Your {model}, on rows without a target",
    }
)
_EVIDENCE = frozendict(
    {
        TrainingDataMatch.SAME: "These rows match what its first tree recorded, leaf by leaf.",
        TrainingDataMatch.WEIGHTED: (
            "These rows fill its first tree's leaves as recorded; sample_weight supplies weights."
        ),
        TrainingDataMatch.SAME_COUNTS: (
            "These rows fill its first tree's leaves as recorded, but give other leaf values."
        ),
        TrainingDataMatch.DIFFERENT: "These rows do not match what its first tree recorded.",
        TrainingDataMatch.DIFFERENT_OR_WEIGHTED: (
            "Its first tree recorded other rows, a sample, or another sample_weight."
        ),
        TrainingDataMatch.UNKNOWN: "It records too little to tell whether it learned from these rows.",
        TrainingDataMatch.NO_TARGET: "No target was given, so only predictions are shown.",
    }
)
_DISPLAYED_HYPERPARAMETERS = (
    "criterion",
    "learning_rate",
    "max_depth",
    "num_leaves",
    "max_leaf_nodes",
    "min_samples_leaf",
    "min_data_in_leaf",
    "max_features",
    "subsample",
    "gamma",
    "reg_lambda",
    "ccp_alpha",
)


def choose_constant_target_decimals(fitted: ModelWithData) -> int | None:
    """Return the precision of predictions if the target has no variance to set it, as with one row."""
    if fitted.data.task.is_classification or np.ptp(fitted.data.y) > 0:
        return None
    prediction, _ = fitted.predict_row(0)
    return choose_decimals(prediction[0], 4)


def format_attribution(fitted: ModelWithData) -> str:
    attribution = f"{fitted.imported_model.name}, {_ATTRIBUTIONS[fitted.training_data_match]}"
    plotted_count = len(fitted.data.plotted_indices)
    return f"{attribution} ({plotted_count:,} drawn)" if plotted_count < len(fitted.data) else attribution


def describe_model(fitted: ModelWithData, scope: str, row_number: int) -> StepText:
    """`scope` is a sentence on which part of the model the later steps cover."""
    data = fitted.data
    findings = join_sentences(_EVIDENCE[fitted.training_data_match], _describe_early_stopping(fitted))
    method = "Its rules are its own; counts and curves are “reconstructed”, or worked out from these rows."
    summary = (
        format_count(len(data), data.row_noun),
        format_count(len(data.features), "feature"),
        _format_model_size(fitted),
        f"in purple: row {row_number:,}",
    )
    return StepText(
        _TITLES[fitted.training_data_match].format(model=fitted.imported_model.name),
        select_fitting_caption(join_sentences(findings, method, scope), join_sentences(findings, scope)),
        "      ".join(summary),
    )


def describe_model_scope(fitted: ModelWithData) -> str:
    if fitted.imported_model.kind == "tree":
        return "Its splits come first, and then one row's path."
    noun = _get_round_noun(fitted)
    numbers = select_round_numbers(len(fitted.model.rounds))
    if len(numbers) == len(fitted.model.rounds):
        return f"Every {noun} is shown."
    return f"Shown: {noun}s {join_with_conjunction(list(map(str, numbers)))}."


def describe_round_scope(fitted: ModelWithData, number: int, output_index: int) -> str:
    rounds = fitted.model.rounds
    noun = _get_round_noun(fitted)
    if len(rounds[0]) > 1:
        return f"Shown: {noun} {number} of {len(rounds):,}, for “{fitted.data.class_names[output_index]}”."
    return f"Shown: {noun} {number} of {len(rounds):,}."


def describe_path_scope(row_number: int) -> str:
    return f"Shown: the path of row {row_number:,}."


def describe_unconfirmed_residuals(fitted: ModelWithData) -> str:
    """Name the parameters of `explain` that could make the rows reproduce the leaf values."""
    parameters = ["y", "sample_weight"]
    if fitted.imported_model.library == "xgboost":
        parameters.append("base_margin")
    elif fitted.imported_model.library == "lightgbm":
        parameters.append("base_margin (init_score)")
    if not fitted.imported_model.knows_missing_value:
        parameters.append("missing")
    return (
        "Its leaf values could not be recomputed, so no residuals are shown. "
        f"That takes the exact rows of each tree, with their {join_with_conjunction(parameters)}."
    )


def list_dataset_facts(fitted: ModelWithData, row_number: int) -> list[str]:
    data = fitted.data
    return [
        f"{format_count(len(data), data.row_noun)}, {format_count(len(data.features), 'feature')}",
        f"to predict: {data.target_name}" if fitted.has_target else "no target given",
        f"following row {row_number:,}",
    ]


def list_hyperparameters(fitted: ModelWithData) -> list[str]:
    """Return a line for each stored hyperparameter that is in effect."""
    model = fitted.imported_model
    lines = [f"loss: {model.loss}"] if model.kind == "boosting" else []
    for name in _DISPLAYED_HYPERPARAMETERS:
        value = model.hyperparameters.get(name)
        if isinstance(value, str) and value != "deprecated":
            lines.append(f"{name} = {value}")
        elif isinstance(value, Real) and float(value) > 0:
            # As max_features, 1 is one feature and 1.0 is all of them.
            lines.append(f"{name} = {value if name == 'max_features' else format_compact(float(value))}")
    return lines or ["none are recorded"]


def list_unstored_statistics(fitted: ModelWithData) -> list[str]:
    model = fitted.imported_model
    lines = ["the gains of the cuts that lost", "why each leaf stopped"]
    if not StoredStatistics.from_tree(model, fitted.model.trees[0]).has_row_counts:
        lines.append("how many rows each node held")
    if model.kind == "boosting":
        lines.append("the residuals of each round")
    elif model.kind == "adaboost":
        lines.append("the rows' weights in each round")
    return lines


def format_thumbnails_heading(fitted: ModelWithData, displayed_count: int) -> str:
    tree_count = len(fitted.model.trees)
    return "Its tree" if tree_count == 1 else f"{displayed_count} of its {tree_count:,} trees"


def format_thumbnail_label(fitted: ModelWithData, number: int, leaf_count: int) -> str:
    return f"{_get_round_noun(fitted).capitalize()} {number}: {format_count(leaf_count, 'leaf')}"


def format_thumbnails_legend(row_number: int, has_stacked_bars: bool) -> str:
    if has_stacked_bars:
        return f"purple: row {row_number:,}'s path; bars stack deeper leaves"
    return f"purple: row {row_number:,}'s path"


def format_split_counts_heading(split_count: int) -> str:
    return f"Share of its {format_count(split_count, 'question')}, by feature"


def _get_round_noun(fitted: ModelWithData) -> str:
    return "tree" if fitted.imported_model.kind in ("tree", "forest") else "round"


def _describe_early_stopping(fitted: ModelWithData) -> str:
    model = fitted.imported_model
    if model.best_round_count is None:
        return ""
    if model.uses_rounds_after_best:
        return f"It stopped early (best round: {model.best_round_count:,}), but a Booster uses every round."
    return f"It stopped early, and predicts with its first {format_count(model.best_round_count, 'round')}."


def _format_model_size(fitted: ModelWithData) -> str:
    model = fitted.model
    if fitted.imported_model.kind == "tree":
        tree = model.trees[0]
        return f"{format_count(len(tree.leaves), 'leaf')}, depth {tree.depth.max()}"
    rounds = format_count(len(model.rounds), _get_round_noun(fitted))
    trees_per_round = len(model.rounds[0])
    return f"{rounds} of {trees_per_round} trees" if trees_per_round > 1 else rounds
