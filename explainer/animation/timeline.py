"""A timeline is a sequence of steps, and a step is text and a scene."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from explainer.animation.marks import Mark, Marks
from explainer.errors import InputError
from explainer.formatting.formulas import FormulaTemplate

type Scene = Mapping[str, Marks]  # by pane name


class StepText(NamedTuple):
    """The title states the step's finding, the caption gives the reason, and the formula the numbers."""

    title: str
    caption: str
    formula: str = ""


class StepName(NamedTuple):
    """Refers to a step without its index. It selects among the steps with this phase and chapter.

    None matches every phase or chapter. `occurrence` indexes the matches, so -1 is the last.
    """

    phase: str | None = None
    chapter: int | None = None
    occurrence: int = 0


class Pane(NamedTuple):
    """A plot's rectangle in the 1280 × 720 frame. Its marks are measured from its own top left corner."""

    name: str
    left: int
    top: int
    width: int
    height: int


class DragHandle(NamedTuple):
    """`positions` has the pixel coordinate along `axis` of each candidate split, to which a drag snaps."""

    pane: str
    axis: str
    positions: np.ndarray


class Scrub(NamedTuple):
    """A draggable threshold. `formula` has one line per candidate split."""

    handles: tuple[DragHandle, ...]
    formula: FormulaTemplate
    initial_index: int


class Action(NamedTuple):
    """A button that needs Python. It applies `settings`, and goes to `target` in the rebuilt lesson."""

    label: str
    settings: Mapping[str, Any]
    target: int | StepName | None  # None keeps the current step


class Click(NamedTuple):
    """A position in a pane's pixels, with the `row` of the mark there, if any."""

    x: float
    y: float
    row: int | None


class Clickable(NamedTuple):
    """A pane whose clicks go to Python. In an exported page they select marks as usual."""

    pane: str
    get_action: Callable[[Click], Action | None]


@dataclass(frozen=True, eq=False, kw_only=True)
class Step:
    text: StepText
    phase: str
    # The node, bag or round. The viewer can move by whole chapters.
    chapter: int = field(repr=False)
    scene: Scene = field(repr=False)
    # Node indices in marks refer to this tree, so a selected node is cleared when it changes.
    tree_id: int = field(default=0, repr=False)
    # Replaces the formula while a row is selected. `row_index` is highlighted until one is.
    row_formula: FormulaTemplate | None = field(default=None, repr=False)
    row_index: int | None = field(default=None, repr=False)
    scrub: Scrub | None = field(default=None, repr=False)
    actions: tuple[Action, ...] = field(default=(), repr=False)
    clickable: Clickable | None = field(default=None, repr=False)
    attribution: str | None = field(default=None, repr=False)  # overrides the timeline's

    @property
    def title(self) -> str:
        return self.text.title

    @property
    def caption(self) -> str:
        return self.text.caption

    @property
    def formula(self) -> str:
        return self.text.formula

    def with_text(self, **fields: str) -> Step:
        """Return a copy with `title`, `caption` or `formula` replaced."""
        return replace(self, text=self.text._replace(**fields))

    def get_action(self, request: int | Click) -> Action | None:
        """Return the action of a button, by index, or of a click."""
        if isinstance(request, Click):
            return self.clickable.get_action(request) if self.clickable else None
        return self.actions[request] if 0 <= request < len(self.actions) else None


def find_step_index(steps: Sequence[Step], target: int | StepName) -> int:
    """Return the index of `target`. Raise LookupError if no step has that name."""
    if not isinstance(target, StepName):
        return int(target)
    indices = [
        index
        for index, step in enumerate(steps)
        if target.phase in (None, step.phase) and target.chapter in (None, step.chapter)
    ]
    if not -len(indices) <= target.occurrence < len(indices):
        raise LookupError(f"No step matches {target}.")
    return indices[target.occurrence]


def find_action_step(steps: Sequence[Step], target: int | StepName | None) -> int | None:
    """Return the index of an action's target, or None to keep the current step."""
    try:
        return None if target is None else find_step_index(steps, target)
    except LookupError:  # a later change of settings removed that step
        return None


@dataclass(frozen=True, eq=False)
class Timeline:
    steps: tuple[Step, ...]
    panes: tuple[Pane, ...]
    phases: tuple[str, ...]
    chapter_name: str
    attribution: str
    first_step_index: int = 0  # of `steps[0]` in the whole lesson

    def select_steps(self, steps: slice | range | int) -> Timeline:
        if isinstance(steps, slice | range):
            selection = slice(steps.start, steps.stop, steps.step)
        else:
            selection = slice(steps, steps + 1 or None)
        if selection.step not in (None, 1):
            raise InputError("steps must be a plain range such as 3:10, without a stride.")
        indices = range(len(self.steps))[selection]
        if not indices:
            raise InputError(f"steps selects nothing: this lesson has steps 0 to {len(self.steps) - 1}.")
        first_step_index = self.first_step_index + indices.start
        return replace(self, steps=self.steps[selection], first_step_index=first_step_index)

    def resolve_seek_targets(self, is_preview: bool = False) -> Timeline:
        """Replace each `StepName` in a mark's `seek` column by its index. A preview seeks to its own step."""
        indices: dict[int | StepName, int] = {}
        resolved_marks: dict[Mark, Mark] = {}

        def get_index(target: int | StepName) -> int:
            if target not in indices:
                indices[target] = self.first_step_index if is_preview else find_step_index(self.steps, target)
            return indices[target]

        def resolve_mark(mark: Mark) -> Mark:
            targets = mark.columns.get("seek")
            if not isinstance(targets, StepName | list):
                return mark
            if mark not in resolved_marks:
                seek = get_index(targets) if isinstance(targets, StepName) else list(map(get_index, targets))
                resolved_marks[mark] = mark.with_columns(seek=seek)
            return resolved_marks[mark]

        def resolve_scene(scene: Scene) -> Scene:
            return {
                pane: {name: resolve_mark(mark) for name, mark in marks.items()}
                for pane, marks in scene.items()
            }

        return replace(
            self, steps=tuple(replace(step, scene=resolve_scene(step.scene)) for step in self.steps)
        )
