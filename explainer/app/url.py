"""Conversion between a `SessionState` and a URL query string."""

from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from urllib.parse import urlencode

from explainer.app.state import EXPLAIN, UPLOAD, SessionState
from explainer.datasets.drawn_points import POINTS_DATASET_NAME
from explainer.errors import InputError
from explainer.lessons.registry import get_lesson_class, get_lessons
from explainer.text import quote_value

UPLOAD_NOT_IN_LINK = "A link does not carry an upload"
_NO_CHOICE = "default"  # the value of `chosen` when the visitor has not chosen a dataset
_SETTING_NAMES = {
    "target",
    *(name for lesson in get_lessons().values() for name in lesson.get_parameters()),
}


def format_query(state: SessionState, *, is_public: bool = True) -> str:
    """A public query omits the settings that could name an uploaded column or class."""
    parameters = {"lesson": state.lesson}
    if state.chosen_dataset or state.temporary_dataset:
        parameters["data"] = state.dataset
    if state.temporary_dataset:
        parameters["chosen"] = state.chosen_dataset or _NO_CHOICE
    settings = state.build_request.settings
    hides_dataset_settings = is_public and state.dataset == UPLOAD
    for name in state.lesson_class.get_parameters():
        if name in settings and not (hides_dataset_settings and state.lesson_class.depends_on_dataset(name)):
            parameters[name] = "none" if settings[name] is None else settings[name]
    return urlencode(parameters)


def parse_query(query: Mapping[str, str], current: SessionState) -> tuple[SessionState, list[str]]:
    """Return the state that `query` describes, and a message for each value that was left out.

    `current` supplies what a URL does not hold: the uploads, and the drawing while it is not in use.
    """
    parameters = dict(query)
    state, messages = SessionState(uploads=current.uploads, drawing=current.drawing), []
    lesson = parameters.pop("lesson", state.lesson)
    dataset, chosen_dataset = parameters.pop("data", None), parameters.pop("chosen", None)
    if lesson == EXPLAIN and not (state.uploads.table and state.uploads.model):
        messages.append(f"{UPLOAD_NOT_IN_LINK}. Drop the model and its table here to explain it again.")
        return state.choose_dataset(UPLOAD).drop_missing_uploads(), messages
    try:
        state = state.open_lesson(lesson if lesson == EXPLAIN else get_lesson_class(lesson).key)
    except InputError as error:  # the other values were meant for a lesson that does not exist
        return state, [str(error)]

    if dataset == UPLOAD and not state.uploads.table:
        messages.append(
            f"{UPLOAD_NOT_IN_LINK}, so this is the lesson's own table. Drop the file here to use it again."
        )
    elif dataset is not None and lesson != EXPLAIN:
        try:
            state = _select_datasets(state, dataset, chosen_dataset)
        except InputError as error:
            messages.append(str(error))

    # `categories` comes first because it changes the options of other settings.
    for name in sorted(
        filter(lambda name: _is_setting_name(name, state), parameters), key="categories".__ne__
    ):
        try:
            if state.dataset != UPLOAD:  # the server has no parsed upload, so its build checks the value
                state.lesson_class(state.dataset, **state.build_request.settings | {name: parameters[name]})
            state = state.update_settings({name: parameters[name]})
        except InputError as error:
            messages.append(str(error))
    return state, messages


def parse_embed_flag(query: Mapping[str, str]) -> tuple[bool, list[str]]:
    value = query.get("embed", "0")
    return value == "1", [] if value in ("0", "1") else [f"embed must be 0 or 1, not {quote_value(value)}."]


def _select_datasets(state: SessionState, dataset: str, chosen_dataset: str | None) -> SessionState:
    for name in {dataset, chosen_dataset or dataset} - {UPLOAD, _NO_CHOICE}:
        state.lesson_class(name)  # raises InputError for an unknown name
    if dataset == POINTS_DATASET_NAME:
        state = replace(state, drawing=frozendict())
    if dataset == _NO_CHOICE:
        return state
    if chosen_dataset is None or dataset == UPLOAD:
        return state.choose_dataset(dataset)
    state = state.choose_dataset(None if chosen_dataset == _NO_CHOICE else chosen_dataset)
    return state.substitute_dataset(dataset).drop_missing_uploads()


def _is_setting_name(name: str, state: SessionState) -> bool:
    """True for a setting of any lesson or a misspelling of one. Others, such as `utm_source`, are ignored."""
    names = _SETTING_NAMES | state.lesson_class.get_parameters().keys()
    return bool(get_close_matches(name.lower(), names, n=1, cutoff=0.8))
