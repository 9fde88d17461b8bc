"""The lessons by key: the built-in course, and those that other packages register."""

import re
import warnings
from functools import cache
from importlib.metadata import entry_points
from pkgutil import resolve_name

from explainer.errors import InputError
from explainer.lessons.base import LessonDefinition
from explainer.text import quote_value

ENTRY_POINT_GROUP = "treereel.lessons"

# In course order. A lesson is imported when it is first used.
_BUILT_IN_LESSONS = frozendict(
    {
        "impurity": "impurity.lesson:ImpurityLesson",
        "split": "split.lesson:SplitLesson",
        "path": "path.lesson:PathLesson",
        "overfitting": "overfitting.lesson:OverfittingLesson",
        "pruning": "pruning.lesson:PruningLesson",
        "instability": "instability.lesson:InstabilityLesson",
        "invariance": "invariance.lesson:InvarianceLesson",
        "bootstrap": "bootstrap.lesson:BootstrapLesson",
        "forest": "forest.lesson:ForestLesson",
        "boosting": "boosting.lesson:BoostingLesson",
        "adaboost": "adaboost.lesson:AdaBoostLesson",
        "learning-rate": "learning_rate.lesson:LearningRateLesson",
        "xgboost": "xgboost.lesson:XGBoostLesson",
        "histograms": "histograms.lesson:HistogramsLesson",
        "missing": "missing.lesson:MissingLesson",
        "importance": "importance.lesson:ImportanceLesson",
        "bakeoff": "bakeoff.lesson:BakeoffLesson",
        "extrapolation": "extrapolation.lesson:ExtrapolationLesson",
    }
)
_RESERVED_KEYS = frozenset({*_BUILT_IN_LESSONS, "explain", "index"})
_REQUIRED_ATTRIBUTES = ("key", "question", "group", "summary", "default_dataset")


def get_lesson_class(key: str) -> type[LessonDefinition]:
    if key in _BUILT_IN_LESSONS:
        return resolve_name(f"explainer.lessons.{_BUILT_IN_LESSONS[key]}")
    lessons = get_lessons()
    if key not in lessons:
        raise InputError(f"lesson must be one of {', '.join(lessons)}, not {quote_value(key)}.")
    return lessons[key]


@cache
def get_lessons() -> frozendict[str, type[LessonDefinition]]:
    """Return every lesson by key, in course order. A plugin's lesson follows the others of its group."""
    lessons = [*map(get_lesson_class, _BUILT_IN_LESSONS), *_load_plugin_lessons().values()]
    groups = [lesson.group for lesson in lessons]
    lessons.sort(key=lambda lesson: groups.index(lesson.group))
    return frozendict({lesson.key: lesson for lesson in lessons})


def _load_plugin_lessons() -> dict[str, type[LessonDefinition]]:
    """A plugin that fails to load is skipped with a warning, so that the other lessons still work."""
    lessons: dict[str, type[LessonDefinition]] = {}
    for entry_point in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        try:
            lesson = entry_point.load()
            _validate_plugin_lesson(lesson)
            if lesson.key in _RESERVED_KEYS or lesson.key in lessons:
                raise ValueError(f"the key {lesson.key!r} is already in use")
        except Exception as error:
            warnings.warn(f"Skipped the lesson {entry_point.value}: {error}.", stacklevel=2)
        else:
            lessons[lesson.key] = lesson
    return lessons


def _validate_plugin_lesson(lesson: object) -> None:
    if not (isinstance(lesson, type) and issubclass(lesson, LessonDefinition)):
        raise TypeError("it is not a subclass of LessonDefinition")
    if missing_names := [name for name in _REQUIRED_ATTRIBUTES if not hasattr(lesson, name)]:
        raise TypeError(f"it does not define {', '.join(missing_names)}")
    if not re.fullmatch("[a-z0-9-]+", lesson.key):  # it names files and appears in URLs
        raise ValueError(f"its key must consist of lowercase letters, digits and hyphens, not {lesson.key!r}")
