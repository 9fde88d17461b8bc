"""The state to fall back to when a build fails."""

from dataclasses import replace

from explainer.app.state import DEFAULT_LESSON, EXPLAIN, UPLOAD, SessionState
from explainer.datasets.drawn_points import POINTS_DATASET_NAME
from explainer.errors import InputError, UnsuitableTable


def recover_from_build_error(
    failed: SessionState, displayed: SessionState | None, error: InputError
) -> SessionState:
    """A failed change of settings is undone. A choice of dataset, target or columns is always kept.

    Each result has been built before or is closer to the default state, so repeated recovery terminates.
    """
    if displayed and displayed != failed and _differs_only_in_settings(failed, displayed):
        return displayed
    if failed.settings and not isinstance(error, UnsuitableTable):
        return replace(failed, settings=frozendict())
    if failed.lesson == EXPLAIN:
        return failed.open_lesson(
            displayed.lesson if displayed and displayed.lesson != EXPLAIN else DEFAULT_LESSON
        )
    if failed.dataset == POINTS_DATASET_NAME and failed.drawing.get("pen") == "off":
        return failed.update_settings({"pen": None})
    if displayed and displayed.lesson == failed.lesson and displayed.dataset not in (failed.dataset, UPLOAD):
        unchanged = replace(failed, settings=displayed.settings, temporary_dataset=displayed.dataset)
        return unchanged.substitute_dataset(displayed.dataset)
    default_dataset = failed.lesson_class.default_dataset
    if failed.dataset != default_dataset:
        return failed.substitute_dataset(default_dataset)
    return replace(failed, settings=frozendict()) if failed.settings else failed.open_lesson(DEFAULT_LESSON)


def _differs_only_in_settings(first: SessionState, second: SessionState) -> bool:
    return replace(first, settings=second.settings, drawing=second.drawing) == second
