"""The base class of lessons: validated settings, and a timeline built from them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import param

from explainer.animation.timeline import Action, Timeline
from explainer.errors import InputError, UnsuitableTable
from explainer.lessons.data_parameters import DataParameters
from explainer.lessons.parameters import Choice, ScaledNumber, parse_setting
from explainer.text import quote_value


class LessonDefinition(DataParameters):
    """A subclass declares its settings with `param`, and implements `build_timeline`.

    Widgets, URL parameters, command-line options and validation are derived from the declared settings.
    """

    key: ClassVar[str]
    question: ClassVar[str]
    summary: ClassVar[str]
    data_requirements: ClassVar[str] = ""
    thumbnail_step: ClassVar[int] = 0  # the step that represents the lesson in an index
    # Offered on the last step, by label: the settings (or `data`) that differ from the defaults.
    suggested_settings: ClassVar[Mapping[str, Mapping[str, Any]]] = frozendict()

    def __init__(self, data: Any = None, target: str | None = None, /, **settings: Any) -> None:
        """Settings may be values or text. An invalid one raises InputError, with its name and range."""
        values = {name: self.check_setting(name, value) for name, value in settings.items()}
        super().__init__(self.default_dataset if data is None else data, target, **values)
        for name, parameter in self.get_parameters().items():
            if isinstance(parameter, Choice):
                self._validate_choice(name)

    def build_timeline(self) -> Timeline:
        """Return the steps. Raise UnsuitableTable, with the reason, if the dataset cannot support them."""
        raise NotImplementedError

    def build_preview(self, step_index: int) -> Timeline | None:
        """Return one step alone, if that is much quicker than all. The app shows it during a slider drag."""
        return None

    def run_lesson(self) -> Timeline:
        """Return the timeline as it is played: with its buttons, and with seek targets as indices."""
        try:
            if replacement := self.source.create_replacement_timeline(self):
                return replacement
            timeline = self.build_timeline()
        except UnsuitableTable as error:
            raise UnsuitableTable(f"{error} The {self.key} lesson works on {self.default_dataset}.") from None
        if self.source.allows_suggestions:
            timeline = self._add_suggestions(timeline)
        return self.source.extend_timeline(timeline).resolve_seek_targets()

    @property
    def notes(self) -> tuple[str, ...]:
        return self.dataset.notes

    @classmethod
    def get_parameters(cls) -> dict[str, param.Parameter]:
        """Return the settings in order of precedence. A negative one hides a setting, and lists it last."""
        names = [name for name in cls.param if name != "name"]
        names.sort(key=lambda name: (cls.param[name].precedence or 0) % 100)
        return {name: cls.param[name] for name in names}

    @classmethod
    def check_setting(cls, name: str, value: Any) -> Any:
        """Return `value` in the setting's type. The options of a `Choice` are checked on construction."""
        parameters = cls.get_parameters()
        if name not in parameters:
            raise InputError(
                f"The {cls.key} lesson has no setting {quote_value(name)}. It has {', '.join(parameters)}."
            )
        return parse_setting(name, parameters[name], value)

    def get_changed_settings(self) -> dict[str, Any]:
        return {
            name: getattr(self, name)
            for name, parameter in self.get_parameters().items()
            if getattr(self, name) != parameter.default
        }

    def get_choices(self, name: str) -> list[str]:
        """Return the options of a `Choice` on this dataset, with the default first."""
        return self.param[name].list_options(self)

    def get_effective_value(self, name: str) -> Any:
        """Return a setting's value, with the dataset's default in place of None."""
        value = getattr(self, name)
        if value is not None:
            return value
        if isinstance(self.param[name], Choice):
            return next(iter(self.get_choices(name)), None)
        return self.source.get_default(name)

    def is_applicable(self, name: str) -> bool:
        """Whether changing the setting can change the lesson on this dataset."""
        if not self.is_setting_used(name):
            return False
        return not isinstance(self.param[name], Choice) or len(self.get_choices(name)) > 1

    def get_slider_range(self, name: str) -> tuple[float, float, float]:
        """Return the start, end and step of a numeric setting's slider."""
        parameter = self.param[name]
        start, end = parameter.get_soft_bounds()
        scale = parameter.compute_scale(self.dataset) if isinstance(parameter, ScaledNumber) else 1
        return start * scale, end * scale, (parameter.step or 1) * scale

    def with_settings(self, /, data: Any = None, click: Any = None, **changes: Any) -> Self:
        """Return a copy. New `data` drops the settings that depend on the dataset; `click` edits the data."""
        settings = self.get_changed_settings()
        if data is None:
            return type(self)(
                self.data, self.target, **settings | self.source.apply_click(self, click) | changes
            )
        settings = {name: value for name, value in settings.items() if not self.depends_on_dataset(name)}
        return type(self)(data, None, **settings | changes)

    def _validate_choice(self, name: str) -> None:
        value = getattr(self, name)
        if value is None or value in (options := self.get_choices(name)):
            return
        if not options:
            raise InputError(f"{name} does not apply to this table, so it cannot be {quote_value(value)}.")
        raise InputError(
            f"{name} must be one of {', '.join(options)} for this table, "
            f"so it cannot be {quote_value(value)}."
        )

    def _add_suggestions(self, timeline: Timeline) -> Timeline:
        defaults = {name: parameter.default for name, parameter in self.get_parameters().items()}
        defaults["data"] = self.default_dataset
        actions = tuple(
            Action(label, {**defaults, **settings}, 0) for label, settings in self.suggested_settings.items()
        )
        *steps, last_step = timeline.steps
        return replace(timeline, steps=(*steps, replace(last_step, actions=last_step.actions or actions)))
