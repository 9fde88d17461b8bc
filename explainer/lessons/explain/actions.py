"""The button that opens one tree of an imported ensemble."""

from collections.abc import Iterable
from dataclasses import replace

from explainer.animation.timeline import Action, Step
from explainer.lessons.boosting.captions import OPEN_TREE_LABEL


def add_open_tree_actions(steps: Iterable[Step], phase: str, setting_name: str) -> tuple[Step, ...]:
    """Give each step of `phase` a button that sets `setting_name` to the step's chapter."""

    def add_action(step: Step) -> Step:
        return replace(step, actions=(Action(OPEN_TREE_LABEL, {setting_name: step.chapter}, 0),))

    return tuple(add_action(step) if step.phase == phase else step for step in steps)
