import checks
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import explainer
from explainer import InputError, datasets
from explainer.errors import UnsuitableTable
from explainer.lessons.registry import get_lessons

REGRESSION_DATASETS = {"diabetes", "sine", "quadratic", "line", "hills", "long names, numbers"}
ONE_FEATURE_DATASETS = {"sine", "quadratic", "line", "dose"}
USER_TABLES = {
    "special characters": (checks.create_special_character_table(300, 12), "kind"),
    "long names, 9 classes": (checks.create_long_name_table(classes=9), checks.LONG_TARGET_NAME),
    "long names, 2 classes": (checks.create_long_name_table(classes=2), checks.LONG_TARGET_NAME),
    "long names, numbers": (checks.create_long_name_table(classes=0), checks.LONG_TARGET_NAME),
}
ALL_DATASETS = [*datasets.DATASET_NAMES, *USER_TABLES]
# Every other pair of lesson and dataset must give a timeline.
EXPECTED_REFUSALS = {
    "impurity": REGRESSION_DATASETS,
    "adaboost": REGRESSION_DATASETS,
    "forest": ONE_FEATURE_DATASETS,
    "importance": ONE_FEATURE_DATASETS,
    "invariance": {*ONE_FEATURE_DATASETS, "gaps"},
    "missing": {*datasets.DATASET_NAMES, "special characters"} - {"penguins", "gaps", "churn"},
    "extrapolation": set(ALL_DATASETS) - REGRESSION_DATASETS,
}
LESSONS_THAT_NEVER_REFUSE = ("split", "bootstrap", "boosting")


def assert_refusal_names_default_dataset(lesson, error):
    assert str(error).endswith(f"works on {lesson.definition.default_dataset}.")


@pytest.mark.parametrize("data", ALL_DATASETS)
@pytest.mark.parametrize("name", get_lessons())
def test_lesson_is_true_and_legible_or_is_an_expected_refusal(name, data):
    lesson = explainer.lesson(name, *USER_TABLES.get(data, (data,)))
    if data in EXPECTED_REFUSALS.get(name, ()):
        with pytest.raises(UnsuitableTable) as error:
            lesson.definition.run_lesson()
        assert_refusal_names_default_dataset(lesson, error.value)
        return
    checks.assert_valid_numbers(lesson.timeline)
    checks.assert_legible(lesson.timeline)
    if data not in USER_TABLES:
        assert len(lesson.serialized_timeline) < 2e6


@pytest.mark.parametrize("name", get_lessons())
def test_last_step_suggests_settings_that_work(name):
    lesson = explainer.lesson(name)
    assert 2 <= len(lesson.steps[-1].actions) <= 3
    assert lesson.steps[lesson.definition.thumbnail_step]
    for action in lesson.steps[-1].actions:
        suggested = lesson.but(**action.settings)
        checks.assert_valid_numbers(suggested.timeline)
        checks.assert_legible(suggested.timeline)
        assert suggested.serialized_timeline != lesson.serialized_timeline


@pytest.mark.parametrize(
    ("name", "data", "settings"),
    [
        ("split", "breast-cancer", {"max_depth": None, "criterion": "entropy"}),
        ("split", "churn", {"max_depth": 12}),
        ("split", "penguins", {"max_depth": None, "max_leaf_nodes": 7}),
        ("split", "diabetes", {"max_depth": 5, "min_samples_leaf": 20}),
        ("split", "iris", {"min_samples_leaf": 1000}),
        ("bootstrap", "moons", {"n_estimators": 40, "n_samples": 10}),
        ("bootstrap", "hills", {"n_estimators": 1, "max_depth": 1}),
        ("boosting", "penguins", {"learning_rate": 1, "max_depth": 4, "shown_class": "Gentoo"}),
        ("boosting", "line", {"learning_rate": 1, "max_depth": 8, "n_estimators": 5}),
        ("boosting", "churn", {"open_round": 7}),
        ("boosting", "sine", {"min_samples_leaf": 1000, "n_estimators": 1}),
    ],
    ids=str,
)
def test_core_lesson_is_true_and_legible_at_other_settings(name, data, settings):
    lesson = explainer.lesson(name, data, **settings)
    checks.assert_valid_numbers(lesson.timeline)
    checks.assert_legible(lesson.timeline)
    assert lesson.serialized_timeline


@st.composite
def small_tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    row_count = draw(st.integers(2, 60))
    scale = draw(st.sampled_from([1e-4, 1, 1e6]))
    kinds = {
        "number": rng.normal(size=row_count) * scale,
        "with missing": np.where(rng.random(row_count) < 0.4, np.nan, rng.integers(0, 3, row_count)),
        "constant": np.ones(row_count),
        "empty": np.full(row_count, np.nan),
        "category": rng.choice(["a", "b", None], row_count),
    }
    names = draw(st.lists(st.sampled_from(list(kinds)), min_size=1, max_size=4, unique=True))
    classes = draw(st.sampled_from([0, 2, 5]))
    y = np.arange(row_count) % classes if classes else rng.normal(size=row_count) * scale
    return pd.DataFrame({name: kinds[name] for name in names} | {"y": y})


@pytest.mark.parametrize("name", get_lessons())
@given(frame=small_tables())
def test_lesson_is_true_or_refuses_on_random_tables(name, frame):
    settings = {"n_estimators": 3} if "n_estimators" in get_lessons()[name].get_parameters() else {}
    lesson = explainer.lesson(name, frame, target="y", **settings)
    try:
        timeline = lesson.timeline
    except UnsuitableTable as error:
        assert name not in LESSONS_THAT_NEVER_REFUSE
        assert_refusal_names_default_dataset(lesson, error)
    else:
        checks.assert_valid_numbers(timeline)
        assert lesson.serialized_timeline


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "trees"}, "lesson must be one of .*split"),
        ({"name": "split", "data": "irises"}, "data must be one of iris"),
        ({"name": "split", "depth": 3}, "no setting “depth”. It has criterion, max_depth"),
        ({"name": "split", "max_depth": 2.5}, "max_depth must be a whole number from 1 to 30"),
        ({"name": "split", "noise": 1}, "noise applies only to generated tables"),
        ({"name": "split", "data": "sine", "criterion": "gini"}, "criterion must be one of squared_error"),
        ({"name": "boosting", "learning_rate": "nan"}, "learning_rate must be a number from 0.001 to 2"),
        ({"name": "boosting", "open_round": 41}, r"open_round must be from 1 to n_estimators \(40\)"),
    ],
    ids=str,
)
def test_invalid_setting_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        assert explainer.lesson(**arguments).steps


def test_arithmetic_check_detects_a_wrong_digit():
    assert checks.check_equations("gain  =  0.500  −  1/2 × 0.2  =  0.400") == 1
    with pytest.raises(AssertionError):
        checks.check_equations("gain  =  0.500  −  1/2 × 0.2  =  0.401")
    with pytest.raises(AssertionError):
        checks.check_equations("gap  =  2.500×10⁹ − 1.000×10⁹  =  1.501×10⁹")
