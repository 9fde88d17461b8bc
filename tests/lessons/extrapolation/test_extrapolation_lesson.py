import checks
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from explainer.errors import UnsuitableTable
from explainer.lessons.extrapolation.compute import TREE_MODEL_NAMES
from explainer.lessons.extrapolation.lesson import ExtrapolationLesson

QUERY_X = np.array([5.0, 10, 15, 50])


def get_steps(lesson, phase):
    return [step for step in lesson.run_lesson().steps if step.phase == phase]


def test_only_the_line_changes_beyond_the_training_range():
    lesson = ExtrapolationLesson()
    models = lesson.fit_models(lesson.feature_dataset)
    assert models.predict("forest", QUERY_X) == pytest.approx([19.97, 34.92, 34.92, 34.92], abs=0.005)
    assert models.predict("line", QUERY_X) == pytest.approx(3 * QUERY_X + 5)
    for name in TREE_MODEL_NAMES:
        assert np.ptp(models.predict(name, QUERY_X[1:])) == 0


def test_step_count_is_bounded():
    assert 10 <= len(ExtrapolationLesson().run_lesson().steps) <= 40


@pytest.mark.parametrize(
    ("name", "reference_estimator"),
    [
        ("tree", DecisionTreeRegressor(max_depth=3)),
        ("forest", RandomForestRegressor(random_state=0)),
        ("boosting", GradientBoostingRegressor(random_state=0)),
        ("line", LinearRegression()),
    ],
)
def test_predictions_match_scikit_learn(name, reference_estimator):
    lesson = ExtrapolationLesson("sine")
    data = lesson.feature_dataset
    expected = reference_estimator.fit(data.X.astype(float), data.y).predict(QUERY_X[:, None])
    assert lesson.fit_models(data).predict(name, QUERY_X) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("data", "expected_title"),
    [("line", "Past the edge, the line does best"), ("quadratic", "Here, going flat beats the line")],
)
def test_result_names_the_model_with_the_lowest_test_error(data, expected_title):
    (result,) = get_steps(ExtrapolationLesson(data), "result")
    assert result.title == expected_title


def test_class_target_is_rejected():
    with pytest.raises(UnsuitableTable, match="numeric target"):
        ExtrapolationLesson("iris").run_lesson()


def test_line_formula_is_correct_for_large_feature_values():
    rng = np.random.default_rng(0)
    x = rng.uniform(1e10, 9e10, 80)
    frame = pd.DataFrame({"x": x, "y": x / 7e9 + rng.normal(size=80)})
    *_, near_step, far_step = get_steps(ExtrapolationLesson(frame, "y"), "ask")
    assert checks.check_equations(near_step.formula) == 1
    assert checks.check_equations(far_step.formula) == 1


def test_rows_with_missing_values_are_counted():
    frame = checks.create_long_name_table(classes=0)
    lesson = ExtrapolationLesson(frame, checks.LONG_TARGET_NAME)
    missing_count = frame[lesson.get_effective_value("feature")].isna().sum()
    (start,) = get_steps(lesson, "start")
    assert start.formula.endswith(f"{missing_count} rows with a gap set aside")


def test_every_pane_fits_a_phone_without_scrolling():
    assert max(pane.width for pane in ExtrapolationLesson().run_lesson().panes) <= 600
