"""The prose about rotation, standardization and PCA, and the labels of their plots."""

from collections.abc import Sequence

import numpy as np

from explainer.animation.timeline import StepText
from explainer.formatting.formulas import format_proportion
from explainer.formatting.numbers import NumberFormat, format_fixed, round_operands
from explainer.lessons.invariance.captions import format_split_count_formula, truncate_name
from explainer.lessons.invariance.compute import FittedTree, MonotoneTransform
from explainer.lessons.invariance.rotation_compute import Rotation, RotationExperiment
from explainer.text import format_count

HORIZONTAL_HEADING = "Level"
STANDARDIZED_HEADING = "Scaled"
PROJECTED_HEADING = "Scaled, then PCA"
REAL_TARGET_HEADING = "The real target"
REAL_TARGET_TREE_HEADING = "The tree after PCA"
BAR_GROUP_TITLE = "The made-up target"
HORIZONTAL_BAR_LABEL = "level"
STANDARDIZED_BAR_LABEL = "then scaled"
PROJECTED_BAR_LABEL = "then PCA"


def format_old_splits_heading(rotation: Rotation) -> str:
    return f"{rotation.degrees}°, old cuts"


def format_new_splits_heading(rotation: Rotation) -> str:
    return f"{rotation.degrees}°, new cuts"


def format_bar_label(rotation: Rotation) -> str:
    return f"turned {rotation.degrees}°"


def describe_synthetic_target(horizontal: FittedTree) -> StepText:
    return StepText(
        f"A new task that takes {format_count(horizontal.split_count, 'cut')}",
        "Rotation needs a clean test. We scale the same rows, lay their cloud level, and give them a made-up "
        "target: above or below a line along the cloud. Trees now grow until they get every row right.",
        format_split_count_formula(horizontal),
    )


def describe_rotation(experiment: RotationExperiment, rotation: Rotation) -> StepText:
    split_count = rotation.previous.split_count
    if rotation.previous is experiment.horizontal:
        caption = (
            "Rotation keeps every distance, and one straight line (dashed) still parts the two sides. "
            "But a tree sees only the rows' order along each axis, and rotation changes that."
        )
    elif split_count == 1:
        caption = (
            "The tree from the last angle got every row right there. "
            "Its 1 cut stays put while the rows and their line turn on."
        )
    else:
        caption = (
            "The tree from the last angle got every row right there. "
            f"Its {split_count:,} cuts stay put while the rows and their line turn on."
        )
    error_count = rotation.misclassified_count
    row_count = len(rotation.refitted.dataset)
    return StepText(
        f"Turned to {rotation.degrees}°, the old tree misses {format_count(error_count, 'row')}",
        caption,
        format_proportion("rows on the wrong side of the old cuts", error_count, row_count),
    )


def describe_refit(rotation: Rotation) -> StepText:
    previous_count = rotation.previous.split_count
    split_count = rotation.refitted.split_count
    formula = format_split_count_formula(rotation.refitted)
    if split_count == 1:
        if previous_count == 1:
            title = f"At {rotation.degrees}° one cut is still enough"
        else:
            title = f"At {rotation.degrees}° one cut is enough"
        caption = (
            "The gap between the two sides is wide enough for a cut parallel to an axis to pass through."
        )
        return StepText(title, caption, formula)
    if previous_count == 1:
        caption = (
            "A cut asks about one feature, so it is always parallel to an axis. The tree can only follow a "
            "slanted line with a staircase, and new rows in the corners of its steps would be misjudged."
        )
    else:
        caption = (
            f"The last angle took {previous_count:,}. The rows, their sides and the distances between them "
            "are all as they were: only the direction of the axes decides how many cuts the line needs."
        )
    title = f"At {rotation.degrees}° one line takes {format_count(split_count, 'cut')}"
    return StepText(title, caption, formula)


def describe_standardization(experiment: RotationExperiment) -> StepText:
    rotated_X = experiment.rotated.dataset.X
    standardized_X = experiment.standardized.dataset.X
    values = rotated_X[:, 0].astype(float)
    maximum, mean, deviation, result = round_operands(
        lambda value, mean, deviation: (value - mean) / deviation,
        [values.max(), values.mean(), values.std()],
        standardized_X[:, 0].max(),
        2,
    )
    if np.allclose(rotated_X, standardized_X, atol=0.01):
        purpose = "These rows are already on that scale, but in general the next step needs it."
    else:
        purpose = "It stops a feature's units from deciding the next step."
    return StepText(
        f"Scaling alone leaves {format_count(experiment.standardized.split_count, 'cut')}",
        "Standard scaling gives each feature a mean of 0 and a standard deviation of 1. It keeps the rows' "
        f"order, so it cannot help a tree. {purpose}",
        "largest scaled x  =  (x − mean) / deviation  "
        f"=  ({maximum[0]} − {mean.with_parentheses()[0]}) / {deviation[0]}  =  {result[0]}",
    )


def describe_projection(experiment: RotationExperiment) -> StepText:
    variances = experiment.projected.dataset.X.astype(float).var(axis=0)
    first, second, ratio = round_operands(
        lambda first, second: first / (first + second),
        list(variances),
        experiment.explained_variance_ratio,
        2,
    )
    return StepText(
        "PCA turns the cloud to lie along an axis",
        "Principal component analysis (PCA) finds the direction in which the rows spread most, PC1, and "
        "makes it the first axis. PC2 is at right angles to it. PCA never looks at the target.",
        f"PC1's share of the variance  =  {first[0]} / ({first[0]} + {second[0]})  =  {ratio[0]}",
    )


def describe_projected_fit(experiment: RotationExperiment) -> StepText:
    rotated_count = experiment.rotated.split_count
    projected_count = experiment.projected.split_count
    if rotated_count == projected_count == 1:
        title = "One cut before PCA, and one after"
        caption = "There was no staircase to undo."
    elif projected_count == 1:
        title = "After scaling and PCA, one cut again"
        caption = (
            "The staircase is gone. That worked because this boundary runs along the scaled cloud's long "
            "axis, which is the direction that PCA lays level."
        )
    elif projected_count < rotated_count:
        title = f"PCA shortens the staircase to {format_count(projected_count, 'cut')}"
        caption = "Scaling stretched the two axes unequally, so PCA's turn leaves the line a little slanted."
    else:
        title = f"PCA did not help: {format_count(projected_count, 'cut')}"
        caption = (
            "Once scaled, the cloud's long axis does not run along the boundary, so the line stays slanted."
        )
    difference = format_fixed(rotated_count - projected_count, 0)
    return StepText(title, caption, f"cuts saved  =  {rotated_count} − {projected_count}  =  {difference}")


def describe_real_target(original: FittedTree, projected: FittedTree) -> StepText:
    error_before = original.training_error
    error_after = projected.training_error
    if original.dataset.task.is_classification:
        error_name = "training rows misjudged"
        format_error = NumberFormat(0)
    else:
        error_name = "training mean squared error"
        format_error = NumberFormat.for_magnitude(max(error_before, error_after))
    sign = format_error.compare_values(error_after, error_before)
    if sign == 0:
        title = "After PCA, the tree fits the real target just as well"
    elif sign < 0:
        title = "After PCA, the tree fits the real target better"
    else:
        title = "After PCA, the tree fits the real target worse"
    return StepText(
        title,
        f"Here is {truncate_name(projected.dataset.target_name)} again, on PC1 and PC2, with the first "
        "tree's limits. A real boundary may or may not follow the spread, so check on test rows. "
        "Questions about PC1 and PC2 are harder to read.",
        f"{error_name}:   original features  {format_error(error_before)}     "
        f"after scaling and PCA  {format_error(error_after)}",
    )


def describe_result(transforms: Sequence[MonotoneTransform], experiment: RotationExperiment) -> StepText:
    unchanged_count = sum(transform.regrouped_count == 0 for transform in transforms)
    horizontal_count = experiment.horizontal.split_count
    rotated_count = experiment.rotated.split_count
    projected_count = experiment.projected.split_count
    if rotated_count > horizontal_count:
        finding = (
            f"Rotation turned {format_count(horizontal_count, 'cut')} into {rotated_count}, "
            f"and after scaling and PCA the tree needed {projected_count}."
        )
    else:
        finding = f"This rotation added no cuts, and after scaling and PCA the tree needed {projected_count}."
    added_count = rotated_count - horizontal_count
    return StepText(
        "A tree sees only the order along each axis",
        f"{unchanged_count} of the {len(transforms)} changes that keep the rows' order left the partition "
        f"as it was. {finding}",
        f"cuts added by rotation  =  {rotated_count} − {horizontal_count}  =  {added_count}",
    )
