"""The headings and labels of the forest lesson's plots."""

import numpy as np

from explainer.datasets import Dataset
from explainer.formatting.numbers import format_fixed
from explainer.formatting.scores import ScoreFormat
from explainer.lessons.forest.feature_captions import CORRELATION_DECIMALS, round_mean_correlation
from explainer.lessons.forest.feature_compute import FeatureSample
from explainer.text import capitalize_first

# The names of series.
BAGGING = "bagging"
FOREST = "forest"
OUT_OF_BAG = "out-of-bag"
SINGLE_TREE = "one tree"

ROOT_GAINS_HEADING = "Impurity that each feature's best first cut removes"
ROOT_COUNTS_HEADING = "Trees that ask about each feature first"
CORRELATION_HEADING = "Pairs of trees"
CORRELATION_AXIS_TITLE = "correlation of test errors"
FIRST_TREE_NAME = "Tree 1"

UNSAMPLED_LABEL = "withheld"
SAMPLED_LABEL = "offered"
SPLIT_FEATURE_LABEL = "taken"
IN_BAG_LABEL = "in the bag"
OUT_OF_BAG_LABEL = "out of bag"
TREE_LABEL = "tree"
TREE_COUNT_LABEL = "judged by"


def format_score_heading(data: Dataset) -> str:
    return f"{capitalize_first(ScoreFormat(data).short_name)} on unseen rows"


def format_predictions_heading(test: Dataset, model_name: str, tree_count: int) -> str:
    """`model_name` is `SINGLE_TREE`, `BAGGING` or `FOREST`."""
    model = capitalize_first(model_name if model_name == SINGLE_TREE else f"{model_name} of {tree_count}")
    if len(test.plotted_indices) < len(test):
        return f"{model}: sampled test rows"
    return f"{model}: test rows"


def format_sample_heading(tree_number: int, split_number: int) -> str:
    return f"Forest tree {tree_number}, split {split_number}: each feature's gain"


def format_samples_heading(tree_number: int) -> str:
    return f"Forest tree {tree_number}: the features at its first splits"


def format_gain_label(sample: FeatureSample, feature: int) -> str:
    gain = sample.gain_format(sample.gains[feature])
    return f"{gain} {SPLIT_FEATURE_LABEL}" if feature == sample.split_feature else gain


def format_feature_subset_note(shown_count: int, feature_count: int) -> str:
    return f"{shown_count} of {feature_count} features shown"


def format_correlation_label(model_name: str, correlations: np.ndarray) -> str:
    return f"{model_name} {format_fixed(round_mean_correlation(correlations), CORRELATION_DECIMALS)}"


def format_bag_membership_heading(row_count: int, shown_count: int, tree_count: int) -> str:
    return f"The first {row_count} training rows, in {shown_count} of {tree_count} bags"


def format_row_label(row_index: int) -> str:
    return f"row {row_index + 1}"
