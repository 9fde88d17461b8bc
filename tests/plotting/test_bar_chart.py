import numpy as np
import pytest

from explainer.animation.timeline import StepName
from explainer.plotting.axes import Box
from explainer.plotting.bar_chart import BarChart, draw_bar_chart
from explainer.plotting.text_metrics import measure_text_width
from explainer.plotting.theme import ACCENT

BOX = Box(100, 20, 500, 140)
PANE_BOX = Box(68, 32, 588, 160)


def test_bar_length_is_proportional_to_value():
    bars = BarChart(BOX, [1, 2, 4], max_value=8).draw_bars(ACCENT)
    assert bars.columns["x"] == 100
    assert bars.columns["x1"].tolist() == [150, 200, 300]
    assert bars.start == {"x1": 100}


def test_rows_divide_height_equally():
    bars = BarChart(BOX, [1, 2, 4], max_value=8, bar_height=10).draw_bars(ACCENT).columns
    assert bars["y"].tolist() == [35, 75, 115]
    assert bars["y1"].tolist() == [45, 85, 125]


@pytest.mark.parametrize(("value", "max_value", "expected_x"), [(np.nan, 1, 100), (5, 1, 500), (0, 0, 100)])
def test_degenerate_value_stays_inside_box(value, max_value, expected_x):
    assert BarChart(BOX, [value], max_value).draw_bars(ACCENT).columns["x1"].tolist() == [expected_x]


def test_value_labels_follow_bars_or_form_column():
    chart = BarChart(BOX, [1, 2], max_value=2)
    assert chart.draw_value_labels(["1", "2"]).columns["x"].tolist() == [306, 506]
    assert chart.draw_value_labels(["1", "2"], right=580).columns["x"] == 580


def test_bars_and_labels_share_ids():
    chart = BarChart(BOX, [2, 1], max_value=2, ids=[7, 3])
    marks = [chart.draw_bars(ACCENT), chart.draw_labels(["a", "b"]), chart.draw_value_labels(["2", "1"])]
    assert [mark.columns["id"] for mark in marks] == [[7, 3]] * 3


def test_seek_targets_cover_rows():
    steps = [4, StepName("fit", 2)]
    targets = BarChart(BOX, [1, 2], max_value=2).draw_seek_targets(steps, pane_width=600).columns
    assert targets["seek"] == steps
    assert targets["y"].tolist() == [20, 80]
    assert targets["y1"].tolist() == [80, 140]


def test_complete_chart_fits_long_labels():
    marks = draw_bar_chart(PANE_BOX, "", ["x" * 200, "y"], np.array([4.0, 1.0]), ["4.000", "1.000"], ACCENT)
    labels = marks["bar names"].columns
    assert measure_text_width(labels["text"][0]) <= labels["x"]
    assert marks["bars"].columns["x1"][0] + measure_text_width("4.000") == pytest.approx(PANE_BOX.right)


def test_only_bar_above_fixed_maximum_is_annotated():
    marks = draw_bar_chart(PANE_BOX, "", ["a", "b"], np.array([1.0, 3.0]), ["1", "3"], ACCENT, max_value=2)
    bars = marks["bars"].columns
    lengths = bars["x1"] - bars["x"]
    assert lengths[1] == pytest.approx(2 * lengths[0])
    assert marks["cut short"].columns["y"].tolist() == [marks["bar names"].columns["y"][1]]
