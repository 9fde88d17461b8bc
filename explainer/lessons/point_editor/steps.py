"""The single step that replaces a lesson while points are being drawn."""

from collections.abc import Mapping, Sequence
from typing import Any

from explainer.animation.timeline import Action, Click, Clickable, Step, Timeline
from explainer.datasets.drawn_points import POINT_CLASSES, ClickPosition, Point, list_point_classes
from explainer.lessons.point_editor import captions, plots
from explainer.lessons.point_editor.compute import ModelKind, fit_points

RUN_ACTION = Action("Run the lesson on these points", {"pen": "off"}, 0)
EDIT_ACTION = Action("Edit the points", {"pen": POINT_CLASSES[0]}, 0)


def build_editor_timeline(
    points: Sequence[Point], pen: str, kind: ModelKind, settings: Mapping[str, Any]
) -> Timeline:
    if points:
        fit = fit_points(points, kind, settings)
        text = captions.describe_fit(fit)
        scene = plots.draw_editor(pen, fit)
    else:
        text = captions.EMPTY_TEXT
        scene = plots.draw_empty_editor(pen, kind)
    step = Step(
        text=text,
        phase="draw",
        chapter=0,
        scene=scene,
        actions=(RUN_ACTION,) if len(list_point_classes(points)) > 1 else (),
        clickable=Clickable(plots.PLANE_PANE.name, get_click_action),
    )
    return Timeline((step,), plots.PANES, ("draw",), "step", "your points")


def get_click_action(click: Click) -> Action | None:
    """The action holds only the click, because the points and the pen may have changed since this step."""
    match plots.find_click_target(click.x, click.y):
        case ClickPosition() as position:
            return Action("Draw", {"click": position}, None)
        case "clear":
            return Action("Clear", {"points": "", "pen": POINT_CLASSES[0]}, 0)
        case str(pen):
            return Action("Change the pen", {"pen": pen}, 0)
    return None
