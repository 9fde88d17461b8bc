"""The Data menu."""

import panel as pn

from explainer import datasets
from explainer.app.session import Session
from explainer.app.state import EXPLAIN, UPLOAD, SessionState
from explainer.app.widgets import WIDGET_LAYOUT, BoundWidget
from explainer.datasets.drawn_points import POINTS_DATASET_NAME

DEFAULT_OPTION, TEMPORARY_OPTION = "default", "temporary"
TABLE_OPTION, MODEL_OPTION = "your table", "your model"


class DatasetPicker:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.widget = pn.widgets.Select(label="Data", groups=_list_options(session.state), **WIDGET_LAYOUT)
        self._binding = BoundWidget(self.widget, self._select_option)
        self.show_state(session.state)

    def show_state(self, state: SessionState) -> None:
        self._binding.set_value(_get_selected_option(state), groups=_list_options(state))

    def _select_option(self, option: str) -> None:
        state = self._session.state
        if option == MODEL_OPTION:
            state = state.open_lesson(EXPLAIN)
        elif option != TEMPORARY_OPTION:
            state = state.choose_dataset({DEFAULT_OPTION: None, TABLE_OPTION: UPLOAD}.get(option, option))
        self._session.navigate_to(state.drop_missing_uploads())


def _get_selected_option(state: SessionState) -> str:
    if state.lesson == EXPLAIN:
        return MODEL_OPTION
    if state.temporary_dataset:
        return TEMPORARY_OPTION
    return {None: DEFAULT_OPTION, UPLOAD: TABLE_OPTION}.get(state.chosen_dataset, state.dataset)


def _list_options(state: SessionState) -> dict[str, dict[str, str]]:
    """Return each group's values by label."""
    default_dataset = state.choose_dataset(None).dataset
    lesson_options = {f"{default_dataset} (lesson default)": DEFAULT_OPTION}
    if state.temporary_dataset:
        lesson_options[f"{state.temporary_dataset} (this lesson only)"] = TEMPORARY_OPTION
    user_options = [POINTS_DATASET_NAME]
    if state.uploads.table:
        user_options += [TABLE_OPTION, MODEL_OPTION] if state.uploads.model else [TABLE_OPTION]
    return {
        "Lesson": lesson_options,
        "Real": {name: name for name in datasets.DATASET_NAMES if name not in datasets.SYNTHETIC_GENERATORS},
        "Synthetic": {name: name for name in datasets.SYNTHETIC_GENERATORS},
        "Your own": {name: name for name in user_options},
    }
