"""The headings and labels of the instability lesson's plots."""

import numpy as np

from explainer.datasets import Dataset
from explainer.formatting.split_conditions import format_node_condition
from explainer.formatting.targets import get_prediction_label
from explainer.lessons.instability.compute import TREE_COUNT, ResampledTrees
from explainer.plotting.text_metrics import truncate_text
from explainer.text import format_count
from explainer.trees import Tree

SAMPLES_HEADING = "One sample for each tree: hollow rows were left out"
TREES_HEADING = "Each tree, with its leaves coloured by their answers; below, its first question"
FOLDED_TREES_HEADING = "Each tree, with deeper leaves stacked into bars; below, its first question"
DISAGREEMENT_HEADING = "Disagreement"
DISTANCE_SERIES_NAME = "mean gap"
MISMATCH_SERIES_NAME = "share of labels that differ"
MAX_DEPTH_AXIS_TITLE = "depth limit"
MIN_SAMPLES_LEAF_AXIS_TITLE = "smallest leaf"
TARGET_LABEL = "truth"
SAMPLE_LABELS = tuple(f"Sample {number}" for number in range(1, TREE_COUNT + 1))
TREE_LABELS = tuple(f"tree {number}" for number in range(1, TREE_COUNT + 1))


def format_limit(fit: ResampledTrees) -> str:
    if fit.limits_leaf_size:
        return f"Leaves of {fit.tree_params.min_samples_leaf}"
    return f"Depth {fit.tree_params.max_depth}" if fit.tree_params.max_depth else "No limit"


def format_limit_tick(fit: ResampledTrees) -> str:
    if fit.limits_leaf_size:
        return str(fit.tree_params.min_samples_leaf)
    return str(fit.tree_params.max_depth or "none")


def format_prediction_label(test: Dataset) -> str:
    return truncate_text(get_prediction_label(test), 270)


def format_training_heading(row_count: int, plotted_count: int) -> str:
    if plotted_count < row_count:
        return f"The {row_count:,} training rows, of which {plotted_count} are shown"
    return f"The {row_count:,} training rows"


def format_regions_heading(train: Dataset) -> str:
    names = [truncate_text(feature.name, 110) for feature in train.features]
    if len(names) == 1:
        return f"What each tree predicts, with {names[0]} across; below, its first question"
    return f"What each tree predicts, with {names[0]} across and {names[1]} up; below, its first question"


def format_tree_titles(fit: ResampledTrees) -> list[str]:
    return [
        f"Tree {number}: {format_count(count, 'leaf')}" for number, count in enumerate(fit.leaf_counts, 1)
    ]


def format_root_condition(train: Dataset, tree: Tree, sampled_indices: np.ndarray) -> str:
    return format_node_condition(train, tree, 0, sampled_indices) if len(tree) > 1 else "no question"


def format_pending_heading(row_count: int) -> str:
    return f"{row_count} test rows, waiting for the trees' answers"


def format_predictions_heading(fit: ResampledTrees, row_count: int) -> str:
    return f"{format_limit(fit)}: each tree's answer for {row_count} test rows"


def format_mismatch_heading(fit: ResampledTrees, row_count: int) -> str:
    return f"{format_limit(fit)}: {row_count} test rows, shaded where labels differ"


def format_distance_heading(fit: ResampledTrees) -> str:
    return f"{format_limit(fit)}: each tree's {format_prediction_label(fit.test)}"
