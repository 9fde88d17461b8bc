import checks
import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

import explainer
from explainer import InputError
from explainer.animation.timeline import Click
from explainer.errors import UnsuitableTable
from explainer.lessons.point_editor.plots import PLANE_PLOT, TOOL_BOXES
from explainer.lessons.registry import get_lessons
from explainer.plotting.theme import get_class_color


def generate_points(n, classes="AB"):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 101, (n, 2))
    y = [classes[int(k) % len(classes)] for k in (X.sum(axis=1) + rng.normal(0, 12, n)) // 50]
    return X, y, "".join(f"{label}{a}-{b}" for label, (a, b) in zip(y, X, strict=True))


def create_points_lesson(name="split", points="", **settings):
    return explainer.lesson(name, "points", points=points, **settings)


def apply_clicks(lesson, *targets):
    """The first timeline handles every click, as happens when clicks are faster than builds."""
    step = lesson.steps[0]
    for target in targets:
        x, y = (
            np.add(TOOL_BOXES[target][:2], 9)
            if target in TOOL_BOXES
            else (PLANE_PLOT.x_axis(target[0]), PLANE_PLOT.y_axis(target[1]))
        )
        lesson = lesson.but(**step.get_action(Click(float(x), float(y), None)).settings)
    return lesson


def test_clicks_add_erase_and_clear_when_handled_by_a_stale_timeline():
    lesson = apply_clicks(create_points_lesson(), (10, 20), (-2, 102), "B", (70.4, 69.6), "C", (50, 5))
    assert lesson.definition.points == "A10-20A0-100B70-70C50-5"
    assert apply_clicks(lesson, "erase", (60, 60), (60, 60)).definition.points == "A10-20A0-100"
    assert apply_clicks(lesson, "erase", "clear", (1, 2)).definition.points == "A1-2"
    assert apply_clicks(create_points_lesson(pen="erase"), (5, 5)).definition.points == ""
    assert lesson.steps[0].get_action(Click(130, 300, None)) is None


@pytest.mark.parametrize("name", get_lessons())
@pytest.mark.parametrize(
    "points",
    ["B5-5", "A0-0A100-100", "A5-5C5-5", "A5-5B9-9", generate_points(300, "ABC")[2]],
    ids=lambda text: text[:12],
)
def test_every_lesson_shows_the_editor_and_then_runs_or_declines(name, points):
    lesson = create_points_lesson(name, points)
    checks.assert_valid_numbers(lesson.timeline)
    checks.assert_legible(lesson.timeline)
    (step,) = lesson.steps
    assert lesson.serialized_timeline
    assert bool(step.actions) == (len(set(points) & set("ABC")) > 1)
    try:
        running = lesson.but(pen="off").timeline
    except UnsuitableTable:
        assert len(points) < 20 or name in ("extrapolation", "missing")
        return
    checks.assert_valid_numbers(running)
    checks.assert_legible(running)
    assert all(step.actions[-1].label == "Edit the points" for step in running.steps)


@pytest.mark.parametrize("name", get_lessons())
def test_empty_editor_prompts_for_a_click(name):
    lesson = create_points_lesson(name)
    checks.assert_legible(lesson.timeline)
    assert lesson.serialized_timeline
    assert "Click the plane" in lesson.steps[0].caption
    assert not lesson.steps[0].actions


@pytest.mark.parametrize("depth", [1, 3])
def test_the_tree_is_scikit_learns_at_the_lessons_depth(depth):
    X, y, points = generate_points(60)
    correct_count = (DecisionTreeClassifier(max_depth=depth, random_state=0).fit(X, y).predict(X) == y).sum()
    (step,) = create_points_lesson(points=points, max_depth=depth).steps
    assert step.title == f"The tree gets {correct_count} of 60 points right"
    assert f"depth limit of {depth}" in step.caption
    assert len(step.scene["plane"]["errors"].columns["x"]) == 60 - correct_count


def test_error_on_duplicate_points_is_not_attributed_to_max_depth():
    assert "depth" not in create_points_lesson(points="A5-5B5-5B50-50").steps[0].caption


def test_the_model_is_that_of_the_lessons_group():
    assert (
        "averages 7 trees"
        in create_points_lesson("forest", "A5-5B9-9", n_estimators=7, max_features=2).steps[0].caption
    )
    boosted = create_points_lesson("boosting", "A5-5B9-9", n_estimators=3, learning_rate=0.5).steps[0]
    assert "3 rounds of corrections, each scaled by 0.5" in boosted.caption


@pytest.mark.parametrize("name", ["split", "forest", "boosting"])
def test_regions_keep_their_class_color_when_a_class_is_unused(name):
    plane = create_points_lesson(name, "A5-5A9-9C90-90C95-95").steps[0].scene["plane"]
    assert set(plane["surface"].columns["fill"]) == set(get_class_color([0, 2]))


def test_shown_class_can_be_erased():
    lesson = create_points_lesson("boosting", "A5-5B9-9C50-50", shown_class="C", pen="erase")
    assert apply_clicks(lesson, (50, 50)).definition.points == "A5-5B9-9"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"points": "A5-5D9-9"}, "cannot hold “D9-9”"),
        ({"points": "A5-101"}, "cannot hold “A5-101”.*0 to 100"),
        ({"points": "A5.5-1"}, "cannot hold “A5.5-1”"),
        ({"points": "A1-1" * 301}, "at most 300 points"),
        ({"points": "A1-1", "pen": "off"}, "at least two classes"),
        ({"pen": "D"}, "pen must be one of A, B, C, erase, off"),
        ({"data": "iris", "points": "A1-1"}, "points applies only when data is points"),
        ({"data": "iris", "pen": "A"}, "pen does not apply"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_points_are_named(settings, message):
    with pytest.raises(InputError, match=message):
        assert explainer.lesson("split", **({"data": "points"} | settings)).steps


def test_click_beyond_the_point_limit_is_rejected():
    with pytest.raises(InputError, match="Erase some"):
        apply_clicks(create_points_lesson(points="A100-100" * 300), (100, 100))
