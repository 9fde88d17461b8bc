"""Labels, legends and scales of the shared charts, as lessons draw them."""

import re

import checks
import numpy as np
import pytest
from sklearn import ensemble, tree

import explainer
from explainer.lessons.registry import get_lessons


def create_awkward_lesson(key, class_count):
    return explainer.lesson(key, checks.create_long_name_table(classes=class_count), checks.LONG_TARGET_NAME)


def explain_large_targets(model, **settings):
    X = checks.create_long_name_table(classes=0).select_dtypes("number").fillna(0)
    y = X.pop(checks.LONG_TARGET_NAME)
    return explainer.explain(model.fit(X, y), X, y, **settings)


def select_steps(lesson, phase):
    return [step for step in lesson.steps if step.phase == phase]


def get_texts(marks, name):
    return list(marks[name].columns["text"])


def list_labels(step):
    return [label[0] for marks in step.scene.values() for label in checks.iter_label_boxes(marks)]


@pytest.mark.parametrize("key", get_lessons())
def test_no_label_is_truncated_on_default_dataset(key):
    labels = {label for step in explainer.lesson(key).steps for label in list_labels(step)}
    assert not {label for label in labels if "…" in label}


@pytest.mark.parametrize("key", ["split", "path", "adaboost", "bootstrap"])
def test_every_class_legend_lists_nine_classes(key):
    panes = [marks for step in create_awkward_lesson(key, 9).steps for marks in step.scene.values()]
    legends = [get_texts(marks, name) for marks in panes for name in marks if name.endswith("key names")]
    class_numbers = {"".join(label[-1] for label in labels) for labels in legends if labels[0].endswith("1")}
    assert class_numbers == {"123456789"}


@pytest.mark.parametrize(("dataset", "last_label"), [("iris", "virginica"), ("diabetes", "high")])
def test_narrow_row_picker_has_legend(dataset, last_label):
    step = select_steps(explainer.lesson("path", dataset), "tree")[1]
    assert get_texts(step.scene["rules"], "key names")[-1] == last_label


def test_low_class_bands_are_labeled_in_margin():
    marks = select_steps(create_awkward_lesson("adaboost", 9), "fit")[0].scene["rows"]
    assert get_texts(marks, "y ticks") == [f"team {number}" for number in range(1, 10)]
    assert "y title" in marks


@pytest.mark.parametrize(
    ("key", "phase", "plot_count"), [("overfitting", "grow", 1), ("adaboost", "vote", 2)]
)
def test_tall_class_bands_are_labeled_inside_plot(key, phase, plot_count):
    panes = select_steps(explainer.lesson(key, "iris"), phase)[0].scene.values()
    labels = [get_texts(marks, "band labels") for marks in panes if "band labels" in marks]
    assert labels == [["setosa", "versicolor", "virginica"]] * plot_count


@pytest.mark.parametrize(
    ("key", "pane", "mark_name"), [("boosting", "residuals", "tree 1"), ("adaboost", "rows", "sides")]
)
def test_leaf_regions_cover_rows_with_missing_values(key, pane, mark_name):
    frame = checks.create_long_name_table(classes=2).iloc[:, [0, 1, -1]]
    lesson = explainer.lesson(key, frame, checks.LONG_TARGET_NAME, n_estimators=1)
    marks = select_steps(lesson, "fit")[0].scene[pane]
    regions = marks[mark_name].columns
    x = marks["rows"].columns["x"][:, None]
    y = marks["rows"].columns["y"][:, None]
    is_inside = (regions["x"] <= x) & (x <= regions["x1"]) & (regions["y1"] <= y) & (y <= regions["y"])
    assert is_inside.any(axis=1).all()


def test_abbreviated_condition_keeps_its_categories():
    step = select_steps(create_awkward_lesson("boosting", 0), "fit")[0]
    assert any(label.endswith("= Southern or Western") for label in list_labels(step))


def test_gain_axis_uses_power_of_ten_of_caption():
    step = select_steps(create_awkward_lesson("split", 0), "scan")[0]
    marks = step.scene["gains"]
    assert step.title.endswith("0.99×10⁹")
    assert marks["unit"].columns["text"] == "×10⁹"
    assert get_texts(marks, "y ticks") == ["0", "0.5", "1"]


def test_table_excerpt_shows_both_targets():
    lesson = explainer.lesson("split", "penguins", second_target="island")
    marks = select_steps(lesson, "start")[0].scene["tree"]
    species = marks["excerpt cells of species"].columns
    island = marks["excerpt cells of island"].columns
    assert species["text"][0] == "Adelie"
    assert island["text"][0] == "Torgersen"
    assert set(species["fill"]).isdisjoint(island["fill"])


def test_learning_rate_bars_share_scale_with_values_before_bars():
    # The first step of the phase plots the learning rates, and the others plot losses.
    loss_steps = select_steps(explainer.lesson("learning-rate"), "race")[1:]
    scales = []
    for step in loss_steps:
        bars = step.scene["standings"]["bars"].columns
        value_labels = step.scene["standings"]["bar numbers"].columns
        assert value_labels["x"] < bars["x"] < 300
        scales.extend((bars["x1"] - bars["x"]) / np.array(value_labels["text"], float))
    np.testing.assert_allclose(scales, scales[0], rtol=0.005)


def test_pure_leaves_are_plotted_on_two_features_without_regions():
    marks = select_steps(create_awkward_lesson("pruning", 9), "start")[0].scene["rows"]
    assert np.ptp(marks["training rows"].columns["x"]) > 400
    assert marks["note"].columns["text"] == "2 of 5 features are shown."
    assert {"regions", "surface"}.isdisjoint(marks)


def test_score_of_single_leaf_is_drawn_as_downward_arrow():
    step = select_steps(explainer.lesson("pruning", "breast-cancer"), "cut")[-1]
    marks = step.scene["scores"]
    (arrow,) = (mark.columns for name, mark in marks.items() if name.startswith("overflow arrow"))
    last_point_x = [mark.columns["x"].max() for name, mark in marks.items() if name.endswith("points")]
    assert len(last_point_x) == 2
    assert max(last_point_x) < arrow["x"].min()
    assert arrow["y"][1] > arrow["y"][0]
    assert "test 0.500" in get_texts(marks, "key names")


def test_boosted_path_starts_with_note_on_intercept():
    lesson = explain_large_targets(ensemble.GradientBoostingRegressor(n_estimators=2), view="path")
    step = select_steps(lesson, "path")[0]
    assert get_texts(step.scene["rules"], "notes") == [f"Every row's sum starts at {step.title.split()[-1]}."]


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        (tree.DecisionTreeRegressor(max_depth=2), {}),
        (ensemble.HistGradientBoostingRegressor(max_iter=2, max_depth=2), {"open_round": 2}),
    ],
)
def test_large_errors_of_imported_model_use_powers_of_ten(model, settings):
    lesson = explain_large_targets(model, **settings)
    checks.assert_valid_numbers(lesson.timeline)
    text = " ".join(f"{step.title} {step.caption} {step.formula}" for step in lesson.steps)
    assert "×10⁹" in text
    assert not re.search(r"\d{10}", text)


def test_histograms_lesson_defines_auc_at_first_use():
    step = next(step for step in explainer.lesson("histograms").steps if "AUC" in step.title + step.caption)
    assert "AUC is the chance" in step.caption
