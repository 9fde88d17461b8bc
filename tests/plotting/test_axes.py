import numpy as np
import pytest

from explainer.plotting.axes import Axis, Box, Plot

CHANNELS = [f"channel number {index}" for index in range(40)]


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0, 1.2e5, ["0", "50k", "100k"]),
        (0, 1.2e6, ["0", "0.5×10⁶", "1×10⁶"]),
        (0, 5e8, ["0", "2×10⁸", "4×10⁸"]),
        (0, 1.2e9, ["0", "0.5×10⁹", "1×10⁹"]),
        (2e6, 2e6 + 12, ["2000000", "2000005", "2000010"]),
    ],
)
def test_large_tick_labels_share_one_format(low, high, expected):
    ticks = Axis(low, high, 100, 0).compute_ticks(is_vertical=True)
    assert [tick.label for tick in ticks] == expected


def test_narrow_band_labels_drop_common_words():
    ticks = Axis.from_bands(CHANNELS[:12], (0, 480)).compute_ticks(is_vertical=False)
    assert [tick.label for tick in ticks] == [str(index) for index in range(12)]


def test_very_narrow_bands_are_labeled_at_intervals():
    ticks = Axis.from_bands(CHANNELS, (0, 480)).compute_ticks(is_vertical=False)
    assert 10 <= len(ticks) < 40
    assert [int(tick.label) for tick in ticks] == [tick.position // 12 for tick in ticks]


def test_long_title_takes_power_of_ten_and_keeps_every_tick():
    box = Box(68, 32, 588, 464)
    y_axis = Axis(0, 0.0015, *box.y_range, "concentration_in_moles_per_litre")
    marks = Plot(box, Axis(0, 1, *box.x_range), y_axis).draw_axes("")
    ticks = marks["y ticks"].columns
    assert marks["y title"].columns["text"] == "concentration_in_moles_per_litre (×10⁻³)"
    assert len(ticks["text"]) == 8
    np.testing.assert_allclose(ticks["y"], y_axis(np.array(ticks["text"], float) / 1000))
