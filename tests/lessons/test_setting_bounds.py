"""At the bounds of every setting, on any table, a lesson is true or raises a clear error."""

import checks
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from explainer import InputError
from explainer.datasets import Table
from explainer.lessons.parameters import Choice, Text
from explainer.lessons.registry import get_lessons
from explainer.player.serialization import serialize_timeline


def assert_timeline_or_error(create_lesson):
    try:
        timeline = create_lesson().run_lesson()
    except InputError as error:
        assert str(error).endswith(".")
        assert "nan" not in str(error).split()
    else:
        checks.assert_valid_numbers(timeline)
        assert serialize_timeline(timeline)


def list_extreme_values(lesson, name):
    parameter = lesson.param[name]
    if isinstance(parameter, Choice):
        return [None, *lesson.get_choices(name)[-3:]]
    return [*parameter.bounds, *[None] * parameter.allow_None, parameter.default]


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    row_count = draw(st.sampled_from([3, 12, 45, 130]))
    scale, center = draw(st.sampled_from([(1, 0), (1e-6, 0), (1e7, 0), (1, 1e5)]))
    x = rng.normal(size=row_count)
    kinds = {
        "number": x * scale + center,
        "tied": (x + rng.normal(size=row_count)).round(),
        "with missing": np.where(rng.random(row_count) < 0.4, np.nan, rng.normal(size=row_count)),
        "constant": np.ones(row_count),
        "category": rng.choice(["a", "b", "a much longer name", None], row_count),
        "many": rng.choice([f"kind {k}" for k in range(14)], row_count),
    }
    names = draw(st.lists(st.sampled_from(list(kinds)), min_size=1, max_size=4, unique=True))
    y = x + draw(st.sampled_from([0, 1, 50])) * rng.normal(size=row_count)
    classes = draw(st.sampled_from([0, 2, 2, 3, 11]))
    y = [f"c{k}" for k in np.argsort(np.argsort(y)) * classes // row_count] if classes else y * scale + center
    return Table.from_source(pd.DataFrame({name: kinds[name] for name in names} | {"y": y}))


@pytest.mark.parametrize("name", get_lessons())
@settings(max_examples=25)
@given(table=tables(), data=st.data())
def test_random_tables_at_setting_bounds(name, table, data):
    def create_lesson():
        lesson = get_lessons()[name](table, "y")
        names = [
            setting
            for setting in lesson.get_parameters()
            if not isinstance(lesson.param[setting], Text) and lesson.is_applicable(setting)
        ]
        chosen = {
            setting: data.draw(st.sampled_from(list_extreme_values(lesson, setting)), label=setting)
            for setting in names
        }
        if (chosen.get("n_estimators") or 0) > 12:  # the upper bound is tested below, once
            chosen["n_estimators"] = 12
        return lesson.with_settings(**chosen)

    assert_timeline_or_error(create_lesson)


@pytest.mark.parametrize("name", get_lessons())
def test_each_setting_alone_at_each_bound(name):
    lesson = get_lessons()[name]()
    if lesson.is_applicable("n_samples"):
        lesson = lesson.with_settings(n_samples=120)
    for setting, parameter in lesson.get_parameters().items():
        if not isinstance(parameter, Text) and lesson.is_applicable(setting):
            for value in dict.fromkeys(list_extreme_values(lesson, setting)):
                if value != parameter.default and (setting != "n_samples" or value == 10):
                    assert_timeline_or_error(
                        lambda setting=setting, value=value: lesson.with_settings(**{setting: value})
                    )
