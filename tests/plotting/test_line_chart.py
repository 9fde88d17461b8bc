from dataclasses import replace

import numpy as np
import pytest

from explainer.animation.timeline import StepName
from explainer.plotting.axes import Axis, Box, Plot
from explainer.plotting.line_chart import LineChart, Series
from explainer.plotting.score_axes import create_round_chart
from explainer.plotting.theme import BLUE, ORANGE

BOX = Box(100, 50, 500, 250)
PLOT = Plot(BOX, Axis(0, 40, *BOX.x_range, "round"), Axis(0, 1, *BOX.y_range))
TRAIN = Series("train", [0.5, 0.75, 1], BLUE)
TEST = Series("test", [0.25, 0.5, 0.25], ORANGE, show_points=False)
CHART = LineChart(PLOT, "Score", [5, 10, 30], [TRAIN, TEST], seek_steps={5: 1, 30: StepName("result")})


def find_columns(marks, suffix):
    return [mark.columns for name, mark in marks.items() if name.endswith(suffix)]


def test_series_are_drawn_in_data_coordinates():
    (points,) = find_columns(CHART.draw_series(), "train points")
    assert points["x"].tolist() == [150, 200, 400]
    assert points["y"].tolist() == [150, 100, 50]


@pytest.mark.parametrize(("limit", "expected_count"), [(0, 0), (5, 1), (29, 2), (30, 3), (np.inf, 3)])
def test_reveal_limit_is_x_value(limit, expected_count):
    (points,) = find_columns(CHART.draw_series(limit), "train points")
    assert np.count_nonzero(points["order"] <= points["reveal_limit"]) == expected_count


def test_mapping_selects_series():
    marks = CHART.draw_series({"test": 10})
    assert marks["key names"].columns["text"] == ["test"]
    assert not find_columns(marks, "train points")


@pytest.mark.parametrize(
    ("limit", "marker_x", "expected_x"), [(0, {}, []), (10, {}, [200]), (30, {"test": 5}, [150])]
)
def test_marker_defaults_to_last_revealed_point(limit, marker_x, expected_x):
    markers = find_columns(CHART.draw_series(limit, marker_x=marker_x), "test marker")
    assert [marker["x"] for marker in markers] == expected_x


@pytest.mark.parametrize(("highlight", "expected_range"), [([10], (175, 300)), ([5, 10], (100, 300))])
def test_highlight_extends_to_midpoints(highlight, expected_range):
    band = CHART.draw_series(highlight=highlight)["now"].columns
    assert (band["x"], band["x1"]) == expected_range


def test_click_seeks_to_nearest_step():
    targets = CHART.draw_series()["seek"].columns
    assert targets["seek"] == [1, StepName("result")]
    assert targets["x1"].tolist() == [275, 500]


def test_legend_shows_only_revealed_values():
    chart = replace(CHART, format_value="{:.2f}".format)
    marks = chart.draw_series({"train": 10, "test": 5}, highlight=[10])
    assert marks["key names"].columns["text"] == ["train 0.75", "test"]


def test_unnamed_series_has_no_legend():
    assert "key" not in replace(CHART, series=[TRAIN._replace(name="")]).draw_series()


@pytest.mark.parametrize(("value", "expected_tip_y"), [(-1, 247), (2, 53)])
def test_value_outside_axis_is_replaced_by_arrow(value, expected_tip_y):
    marks = replace(CHART, series=[TRAIN._replace(values=[np.nan, 0.5, value])]).draw_series()
    (points,) = find_columns(marks, "train points")
    assert points["x"].tolist() == [200]
    assert [name for name in marks if name.startswith("overflow arrow")] == ["overflow arrow 2"]
    assert marks["overflow arrow 2"].columns["y"][1] == expected_tip_y


def test_log_axis_labels_x_values_at_equal_ratios():
    x_axis = Axis.from_values_on_log_scale([1, 10, 100], BOX.x_range, "trees")
    chart = LineChart(replace(PLOT, x_axis=x_axis), "Score", [1, 10, 100], [TRAIN], {1: 0})
    ticks = chart.draw_series()["x ticks"].columns
    positions = dict(zip(ticks["text"], ticks["x"], strict=True))
    assert positions == pytest.approx({"1": 300 - 200 / 1.1, "10": 300, "100": 300 + 200 / 1.1})


def test_overlapping_tick_labels_keep_last():
    chart = replace(CHART, x_values=[5, 29, 30], tick_labels=["first", "second", "third"])
    assert set(chart.draw_series()["x ticks"].columns["text"]) == {"first", "third"}


def test_reference_label_avoids_series():
    marks = replace(CHART, series=[TRAIN._replace(values=[0.56] * 3)]).draw_reference_line(0.5, "baseline")
    assert set(marks["reference line"].columns["y"]) == {150}
    assert marks["reference label"].columns["y"] == 162


def test_diverging_series_ends_at_max_score():
    series = Series("loss", [1.0, 2.0, 9.0, 99.0, np.inf], BLUE)
    chart = create_round_chart(BOX, "Loss", range(5), [series], {0: 0}, max_score=3)
    np.testing.assert_array_equal(chart.series[0].values, [1, 2, 3, np.nan, np.nan])
