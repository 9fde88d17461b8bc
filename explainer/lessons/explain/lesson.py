"""How does your own fitted model work?"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import param

from explainer.adapters.model_with_data import ModelWithData
from explainer.animation.marks import Mark
from explainer.animation.timeline import Action, Click, Clickable, Step, StepName, Timeline
from explainer.datasets import Dataset
from explainer.errors import InputError
from explainer.io.limits import MAX_ROW_COUNT
from explainer.lessons.base import LessonDefinition
from explainer.lessons.data_source import DataSource
from explainer.lessons.explain import captions, path_captions, plots
from explainer.lessons.explain.adaboost_steps import build_adaboost_timeline
from explainer.lessons.explain.boosting_steps import build_boosting_timeline
from explainer.lessons.explain.compute import select_round_numbers
from explainer.lessons.explain.forest_steps import build_forest_timeline
from explainer.lessons.explain.panes import PATH_PANES_BY_LAYOUT
from explainer.lessons.explain.path_steps import iter_ensemble_steps, iter_opened_tree_steps
from explainer.lessons.explain.tree_compute import OpenedTree, open_tree
from explainer.lessons.explain.tree_steps import OpenedTreeStepBuilder
from explainer.lessons.parameters import Choice
from explainer.lessons.path import lesson as path_lesson
from explainer.lessons.path.decision_path import QuerySample
from explainer.lessons.path.row_captions import FOLLOW_ROW_LABEL
from explainer.lessons.path.steps import PathPanes, Section

# The model's steps use the tree ids from 0.
INTRODUCTION = Section("start", chapter=0, tree_id=-2)
PATH_PHASE = "path"
PATH_TREE_ID = -1
_SETTINGS = ("view", "row", "open_tree", "open_round", "shown_class")
_OPEN_SETTING_BY_KIND = frozendict(
    {"forest": "open_tree", "boosting": "open_round", "adaboost": "open_round"}
)


class ExplainLesson(LessonDefinition):
    """Replays a model without fitting anything. The settings only select what is displayed."""

    key = "explain"
    question = "How does your own fitted model work?"
    group = "Your model"
    thumbnail_step = 0

    view = Choice(
        label="Show",
        doc="both; model, for its splits, bags or rounds; or path, for one row's.",
    )
    row = param.Integer(
        1,
        bounds=(1, MAX_ROW_COUNT),
        label="Row",
        doc="The row to follow, counted from 1 among those with a target.",
    )
    open_tree = param.Integer(
        None, bounds=(1, 1_000_000), label="Open tree", doc="Show this tree of a forest, split by split."
    )
    open_round = param.Integer(
        None, bounds=(1, 1_000_000), label="Open round", doc="Show this round's tree, split by split."
    )
    shown_class = Choice(
        label="Class to follow",
        doc="With more than two classes, the one to follow; unless given, the one predicted for the row.",
    )

    def __init__(self, fitted: ModelWithData, /, **settings: Any) -> None:
        super().__init__(fitted, None, **settings)

    def create_source(self) -> DataSource:
        fitted = self.data
        if not isinstance(fitted, ModelWithData):
            raise InputError("data does not apply to a fitted model. Call explain again with the other rows.")
        self._set_maximum("row", len(fitted.data))
        for name in ("open_tree", "open_round"):
            if getattr(self, name) and name != self._open_setting:
                hint = f" Use {self._open_setting}." if self._open_setting else ""
                raise InputError(f"{name} does not apply to this {fitted.imported_model.name}.{hint}")
            self._set_maximum(name, len(fitted.model.rounds))
        return DataSource()

    @classmethod
    def get_parameters(cls) -> dict[str, param.Parameter]:
        return {name: cls.param[name] for name in _SETTINGS}

    def get_choices(self, name: str) -> list[str]:
        if name == "view":
            return ["both", "model", "path"] if self.data.has_target_distribution else ["path"]
        if name != "shown_class" or not self.dataset.task.is_multiclass:
            return []
        class_names = self.dataset.class_names
        _, predicted_index = self.data.predict_row(self.row - 1)
        return list(dict.fromkeys([class_names[predicted_index], *class_names]))

    def is_applicable(self, name: str) -> bool:
        if name in _OPEN_SETTING_BY_KIND.values():
            return name == self._open_setting
        return name in _SETTINGS and (name == "row" or super().is_applicable(name))

    @classmethod
    def depends_on_dataset(cls, name: str) -> bool:
        return name in ("row", "shown_class")

    @cached_property
    def full_dataset(self) -> Dataset:
        return self.data.data

    @cached_property
    def dataset(self) -> Dataset:
        return self.full_dataset

    def with_settings(self, /, data: Any = None, click: Any = None, **settings: Any) -> ExplainLesson:
        if data is None:
            return ExplainLesson(self.data, **(self.get_changed_settings() | settings))
        return ExplainLesson(data, **settings)

    def run_lesson(self) -> Timeline:
        return self.build_timeline().resolve_seek_targets()

    def build_timeline(self) -> Timeline:
        view = self.get_effective_value("view")
        if view == "path":
            timeline = Timeline((), path_lesson.PANES, (), "part", "")
        else:
            timeline = self._build_model_timeline()
        panes = PATH_PANES_BY_LAYOUT[timeline.panes]
        steps = [self._create_introduction(panes), *_offset_seek_targets(timeline, 1)]
        if view != "model":
            section = Section(PATH_PHASE, chapter=steps[-1].chapter + 1, tree_id=PATH_TREE_ID)
            steps += self._iter_path_steps(section, panes)

        first_step = StepName(INTRODUCTION.phase)
        if self._open_setting and self._opened_tree:
            action = Action(captions.BACK_LABEL, {self._open_setting: None}, first_step)
            steps = [replace(step, actions=(action,)) for step in steps]
        elif view == "path" and self.is_applicable("view"):
            action = Action(captions.SHOW_MODEL_LABEL, {"view": None}, first_step)
            steps[-1] = replace(steps[-1], actions=(action,))
        used_phases = {step.phase for step in steps}
        return replace(
            timeline,
            steps=tuple(steps),
            phases=tuple(phase for phase in (*timeline.phases, PATH_PHASE) if phase in used_phases),
            attribution=captions.format_attribution(self.data),
        )

    @property
    def _open_setting(self) -> str | None:
        """The setting that opens one tree of an ensemble. None if the model is a single tree."""
        return _OPEN_SETTING_BY_KIND.get(self.data.imported_model.kind)

    @cached_property
    def _class_index(self) -> int:
        """The class whose probability is displayed: the second of two, and 0 for regression."""
        if self.dataset.task.is_multiclass:
            return self.dataset.class_names.index(self.get_effective_value("shown_class"))
        return self.dataset.task.prediction_width - 1

    @property
    def _output_index(self) -> int:
        """The index of the displayed tree within each round."""
        return self._class_index if len(self.data.model.rounds[0]) > 1 else 0

    @cached_property
    def _opened_tree(self) -> OpenedTree | None:
        number = getattr(self, self._open_setting) if self._open_setting else 1
        return open_tree(self.data, number, self._output_index) if number else None

    @cached_property
    def _sample(self) -> QuerySample:
        return QuerySample.from_dataset(self.dataset, self.row - 1, is_held_out=False)

    @property
    def _round_numbers(self) -> list[int]:
        if self._opened_tree:
            return [self._opened_tree.number]
        return select_round_numbers(len(self.data.model.rounds))

    def _set_maximum(self, name: str, maximum: int) -> None:
        """Validate an integer setting against `maximum`, and end its slider there."""
        value = getattr(self, name)
        if value and value > maximum:
            raise InputError(f"{name} must be from 1 to {maximum:,} here, not {value:,}.")
        self.param[name].softbounds = (1, maximum)

    def _build_model_timeline(self) -> Timeline:
        if self._opened_tree:
            return OpenedTreeStepBuilder(self._opened_tree).build_timeline(self._sample.row_index)
        if self.data.imported_model.kind == "boosting":
            return build_boosting_timeline(self.data, self._round_numbers, self._output_index)
        if self.data.imported_model.kind == "forest":
            return build_forest_timeline(self.data, self._round_numbers)
        return build_adaboost_timeline(self.data, self._round_numbers)

    def _create_introduction(self, panes: PathPanes) -> Step:
        fitted = self.data
        if self.get_effective_value("view") == "path":
            scope = captions.describe_path_scope(self.row)
        elif self._open_setting and self._opened_tree:
            scope = captions.describe_round_scope(fitted, self._opened_tree.number, self._output_index)
        else:
            scope = captions.describe_model_scope(fitted)
        scene = plots.draw_model_summary(panes.rules, fitted)
        scene[panes.row.name] = plots.draw_rows(panes.row, fitted, self._sample)
        scene[panes.model.name] = plots.draw_thumbnails(
            panes.model, fitted, self._round_numbers, self._output_index, self._sample.row_index
        )
        step = INTRODUCTION.create_step(captions.describe_model(fitted, scope, self.row), scene)
        return replace(step, clickable=self._create_clickable(panes))

    def _iter_path_steps(self, section: Section, panes: PathPanes) -> Iterator[Step]:
        fitted = self.data
        sample = self._sample
        opened = self._opened_tree
        prediction_format = path_captions.create_prediction_format(fitted, self._class_index)
        if opened:
            steps = iter_opened_tree_steps(section, panes, opened, sample, prediction_format)
        else:
            steps = iter_ensemble_steps(section, panes, fitted, sample, prediction_format)
        # These fill any pane that a step's rules leave empty.
        dataset_facts = plots.draw_dataset_facts(panes.rules, fitted, self.row)
        for step in steps:
            yield replace(step, scene={**dataset_facts, **step.scene})

        scene = {**dataset_facts, **step.scene}
        if len(self.dataset) > 1:
            scene[panes.row.name] = plots.draw_rows(panes.row, fitted, sample)
        formula = step.formula if opened is None or opened.is_whole_model else None
        text = path_captions.describe_model_prediction(fitted, sample, prediction_format, formula)
        yield replace(section.create_step(text, scene), clickable=self._create_clickable(panes))

    def _create_clickable(self, panes: PathPanes) -> Clickable | None:
        return Clickable(panes.row.name, _create_follow_action) if len(self.dataset) > 1 else None


def _create_follow_action(click: Click) -> Action | None:
    if click.row is None:
        return None
    return Action(FOLLOW_ROW_LABEL, {"row": click.row + 1, "view": "path"}, StepName(PATH_PHASE))


def _offset_seek_targets(timeline: Timeline, offset: int) -> Iterator[Step]:
    """Yield the steps with their seek targets as indices, increased by `offset`.

    Names are resolved within `timeline`, where "start" is not this lesson's introduction.
    """

    @cache
    def offset_mark(mark: Mark) -> Mark:
        if "seek" not in mark.columns:
            return mark
        return mark.with_columns(seek=np.add(mark.columns["seek"], offset))

    for step in timeline.resolve_seek_targets().steps:
        scene = {
            pane: {name: offset_mark(mark) for name, mark in marks.items()}
            for pane, marks in step.scene.items()
        }
        yield replace(step, scene=scene)
