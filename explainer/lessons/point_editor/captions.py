"""The prose of the point editor."""

from explainer.animation.timeline import StepText
from explainer.datasets.drawn_points import POINT_CLASSES
from explainer.formatting.formulas import format_proportion
from explainer.lessons.point_editor.compute import ModelKind, PointsFit
from explainer.text import format_count

EMPTY_TEXT = StepText(
    "Draw your own data",
    "Click the plane to add a point. Put down a few of class A, then pick the B pen and add some more. "
    "The model is fitted again after every click.",
    "no points yet",
)
TOOLS_HEADING = "Pen"
EMPTY_PLANE_HEADING = "An empty plane"
EMPTY_MODEL_NOTE = "It appears with the first point"


def describe_fit(fit: PointsFit) -> StepText:
    point_count = len(fit.dataset)
    correct_count = int((~fit.is_misclassified).sum())
    formula = format_proportion("training accuracy", correct_count, point_count)
    if len(fit.drawn_classes) == 1:
        (name,) = fit.drawn_classes
        reason = f"Every point is {name}, so there is nothing to tell apart."
        if point_count == 1:
            reason = f"The only point is {name}, so there is nothing to tell apart."
        title = f"With one class, the {fit.kind} says {name} everywhere"
        return StepText(title, f"{reason} Pick another pen and add a point of a second class.", formula)
    if correct_count < point_count:
        title = f"The {fit.kind} gets {correct_count} of {point_count} points right"
    elif point_count == 2:
        title = f"The {fit.kind} gets both points right"
    else:
        title = f"The {fit.kind} gets all {point_count} points right"
    return StepText(title, f"{_describe_model(fit)} {_describe_errors(fit)}", formula)


def format_pen_hint(pen: str) -> str:
    return (
        f"Click anywhere to add a point of class {pen}"
        if pen in POINT_CLASSES
        else "Pick a pen to add points"
    )


def format_tree_heading(fit: PointsFit) -> str:
    return f"The {fit.kind}: {format_count(len(fit.tree.leaves), 'leaf')}"


def format_thumbnails_heading(fit: PointsFit, thumbnail_count: int) -> str:
    if fit.kind is ModelKind.BOOSTING:
        return "The sum as it grows"
    tree_count = len(fit.model.rounds)
    return (
        f"The first {thumbnail_count} of its {tree_count} trees"
        if tree_count > thumbnail_count
        else "Its trees"
    )


def format_thumbnail_label(fit: PointsFit, number: int) -> str:
    return f"after {format_count(number, 'round')}" if fit.kind is ModelKind.BOOSTING else f"tree {number}"


def _describe_model(fit: PointsFit) -> str:
    round_count = len(fit.model.rounds)
    if fit.kind is ModelKind.FOREST:
        return (
            f"It averages {format_count(round_count, 'tree')}, each grown on a resample of the points. "
            "Colour fades where the vote is close."
        )
    if fit.kind is ModelKind.BOOSTING:
        return (
            f"Gradient boosting adds up {format_count(round_count, 'round')} of corrections, each scaled by "
            f"{fit.model.scale:g}. Colour fades where it is unsure."
        )
    split_count = len(fit.tree.split_nodes)
    if not split_count:
        return "It makes no cut, so the whole plane gets one answer."
    return (
        f"With {format_count(split_count, 'cut')} it divides the plane into {len(fit.tree.leaves)} boxes, "
        "and each box predicts its commonest class."
    )


def _describe_errors(fit: PointsFit) -> str:
    error_count = fit.is_misclassified.sum()
    if not error_count:
        return "It learned from these points, so new ones may fare worse."
    if not fit.are_errors_at_max_depth:
        return "The ringed point is wrong." if error_count == 1 else "The ringed points are wrong."
    if error_count == 1:
        return f"The ringed point is wrong, and the depth limit of {fit.max_depth} allows no more cuts there."
    return f"The ringed points are wrong, and the depth limit of {fit.max_depth} allows no more cuts there."
