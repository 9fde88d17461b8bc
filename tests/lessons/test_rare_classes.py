"""Rare classes and held-out rows."""

import checks
import numpy as np
import pandas as pd
import pytest

import explainer
from explainer.datasets import DATASET_NAMES
from explainer.errors import InputError, UnsuitableTable
from explainer.lessons.bakeoff.compute import assign_folds
from explainer.lessons.common.holdout import HoldoutLesson
from explainer.lessons.registry import get_lessons

HOLDOUT_LESSON_KEYS = [key for key, lesson in get_lessons().items() if issubclass(lesson, HoldoutLesson)]
pytestmark = pytest.mark.filterwarnings("ignore::explainer.errors.TableNote")


def create_lesson(key, class_sizes, **settings):
    generator = np.random.default_rng(0)
    codes = np.repeat(np.arange(len(class_sizes)), class_sizes)
    frame = pd.DataFrame(generator.normal(size=(len(codes), 2)) + codes[:, None], columns=["a", "b"])
    frame["color"] = generator.choice(["red", "green", "blue"], len(codes))
    frame["y"] = [f"class {code}" for code in codes]
    if key in ("bakeoff", "xgboost", "learning-rate"):
        settings["n_estimators"] = 5
    return explainer.lesson(key, data=frame, target="y", **settings)


@pytest.mark.parametrize("key", HOLDOUT_LESSON_KEYS)
def test_rare_classes_are_reported_in_notes_and_first_caption(key):
    lesson = create_lesson(key, [3, 50, 50, 1])
    expected = "Too rare to test, so kept in training: “class 0” (3 rows) and “class 3” (1 row)."
    assert expected in lesson.notes
    assert expected in lesson.steps[0].caption
    checks.assert_valid_numbers(lesson.timeline)
    assert lesson.serialized_timeline


def test_rare_class_is_in_every_training_set():
    definition = create_lesson("pruning", [3, 50, 50]).definition
    for holdout in (definition.holdout, *assign_folds(definition.dataset, 0).holdouts):
        assert np.count_nonzero(holdout.train.y == 0) == 3
        assert np.count_nonzero(holdout.test.y == 0) == 0


def test_rare_class_of_binary_target_gives_one_test_row():
    lesson = create_lesson("overfitting", [60, 3])
    assert np.bincount(lesson.definition.holdout.test.y.astype(int)).tolist() == [15, 1]
    assert "just one row of “class 1” (3 rows)" in lesson.steps[0].caption


@pytest.mark.parametrize(("key", "row_count"), [("pruning", 1), ("bakeoff", 3)])
def test_untestable_binary_target_is_refused_with_class_name(key, row_count):
    with pytest.raises(UnsuitableTable, match=f"“class 1” \\({row_count} row"):
        create_lesson(key, [60, row_count]).definition.run_lesson()


def test_adaboost_states_holdout_in_first_step():
    assert "2 of 8 rows are held out" in create_lesson("adaboost", [4, 4]).steps[0].caption


@pytest.mark.parametrize("key", ["pruning", "learning-rate", "xgboost", "histograms"])
def test_first_step_states_holdout(key):
    assert "25 of 100 rows are held out" in create_lesson(key, [50, 50]).steps[0].caption


@pytest.mark.parametrize("class_sizes", [[10] * 40, [5] * 60])
def test_default_learning_rate_converges_on_many_classes(class_sizes):
    lesson = create_lesson("boosting", class_sizes)
    losses = lesson.definition._fit.losses
    assert lesson.definition.get_effective_value("learning_rate") < 0.3
    assert losses[-1] < 0.8 * losses[0]
    assert len(lesson.steps) == 121


def test_explicit_learning_rate_is_not_lowered():
    with pytest.raises(InputError, match="At learning_rate 1"):
        create_lesson("boosting", [5] * 60, learning_rate=1).definition.run_lesson()


@pytest.mark.parametrize("name", DATASET_NAMES)
def test_bundled_data_keeps_usual_learning_rate(name):
    assert get_lessons()["boosting"](name).get_effective_value("learning_rate") == 0.3
