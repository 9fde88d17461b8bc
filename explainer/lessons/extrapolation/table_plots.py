"""Tables with one band per model: its predictions at the query points, or its errors."""

from collections.abc import Mapping

import numpy as np

from explainer.animation.marks import Marks, create_span, create_text
from explainer.formatting.numbers import NumberFormat
from explainer.lessons.extrapolation import captions
from explainer.lessons.extrapolation.compute import MODEL_NAMES, ExtrapolationTest, FittedModels, QueryPoints
from explainer.lessons.extrapolation.plots import MODEL_COLORS, TABLE_PANE
from explainer.plotting.axes import Box, draw_heading
from explainer.plotting.bar_chart import BarChart
from explainer.plotting.text_metrics import measure_text_width, truncate_text
from explainer.plotting.theme import FOREGROUND, GRID_COLOR, MUTED, PANEL_COLOR

# In pixels.
_BAND_HEIGHT = 106
_BAND_CENTERS = 124 + _BAND_HEIGHT * np.arange(len(MODEL_NAMES))
_VALUES_LEFT = 108
_RIGHT = TABLE_PANE.width - 8
_BAR_HEIGHT = 16


def draw_prediction_table(
    models: FittedModels,
    points: QueryPoints,
    max_x_by_model: Mapping[str, float],
    prediction_format: NumberFormat,
) -> Marks:
    """Reveal each model's predictions at the `points` up to its value in `max_x_by_model`."""
    values = np.array(points)
    column_width = (_RIGHT - _VALUES_LEFT) / len(values)
    x = _VALUES_LEFT + column_width * (np.arange(len(values)) + 0.5)
    marks = _draw_bands(captions.PREDICTION_TABLE_HEADING)
    out_of_range_left = _VALUES_LEFT + column_width * QueryPoints._fields.index("near")
    bottom = _BAND_CENTERS[-1] + _BAND_HEIGHT / 2
    marks["out of range"] = create_span("regions", out_of_range_left, 36, _RIGHT, bottom, fill=PANEL_COLOR)
    headers = [truncate_text(captions.format_query_label(value), column_width - 6) for value in values]
    marks["headers"] = create_text(x, 54, headers, fill=FOREGROUND)

    cells = {
        name: [prediction_format(prediction) for prediction in models.predict(name, values)]
        for name in MODEL_NAMES
    }
    max_unit_width = max(measure_text_width(text, 1) for texts in cells.values() for text in texts)
    font_size = int(np.clip((column_width - 12) / max_unit_width, 16, 22))
    for name, y in zip(MODEL_NAMES, _BAND_CENTERS, strict=True):
        is_revealed = values <= max_x_by_model.get(name, -np.inf)
        texts = [truncate_text(text, column_width - 6, font_size) for text in cells[name]]
        texts = np.where(is_revealed, texts, captions.UNKNOWN_LABEL).tolist()
        fill = np.where(is_revealed, FOREGROUND, MUTED)
        marks[f"{name} predictions"] = create_text(x, y, texts, size=font_size, fill=fill)
    return marks


def draw_error_table(test: ExtrapolationTest, error_format: NumberFormat, reveals_test_errors: bool) -> Marks:
    """Draw each model's training and test error, on one scale."""
    marks = _draw_bands(captions.ERRORS_HEADING)
    max_error = max(test.train_errors.max(), test.test_errors.max())
    groups = [
        (captions.TRAIN_ROWS_LABEL, test.train_errors, True),
        (captions.TEST_ROWS_LABEL, test.test_errors, reveals_test_errors),
    ]
    for index, (label, errors, is_revealed) in enumerate(groups):
        if is_revealed:
            texts = [truncate_text(error_format(error), 200, 18) for error in errors]
            bar_values = errors
        else:
            texts = [captions.UNKNOWN_LABEL] * len(errors)
            bar_values = np.zeros(len(errors))
        top = 60 + 46 * index
        box = Box(_VALUES_LEFT, top, _RIGHT, top + _BAND_HEIGHT * len(errors))
        chart = BarChart(box, bar_values, max_error, bar_height=_BAR_HEIGHT)
        bar_top = chart.row_centers - _BAR_HEIGHT / 2
        text_y = bar_top - 13
        text_color = FOREGROUND if is_revealed else MUTED
        marks |= {
            f"{label} name": create_text(box.left, text_y, label, align="left"),
            f"{label} error": create_text(box.right, text_y, texts, align="right", size=18, fill=text_color),
            f"{label} background": create_span(
                "regions", box.left, bar_top, box.right, bar_top + _BAR_HEIGHT, fill=PANEL_COLOR
            ),
            f"{label} bar": chart.draw_bars(list(MODEL_COLORS.values())),
        }
    return marks


def _draw_bands(heading: str) -> Marks:
    top = _BAND_CENTERS - _BAND_HEIGHT / 2
    colors = list(MODEL_COLORS.values())
    return draw_heading(heading, 8, TABLE_PANE.width) | {
        "models": create_text(
            8, _BAND_CENTERS, list(MODEL_NAMES), align="left", bold=1, size=20, fill=colors
        ),
        "rules": create_span("rules", 8, top, _RIGHT, top, stroke=GRID_COLOR, width=1),
    }
