"""The three models' predictions for one row, as a dot plot."""

import numpy as np

from explainer.animation.marks import Marks, create_mark, create_span, create_text
from explainer.animation.timeline import Pane, StepName
from explainer.lessons.path.captions import (
    MODEL_NAMES,
    TRUE_VALUE_LABEL,
    ComparisonCaptions,
    format_class_prediction_label,
)
from explainer.lessons.path.compute import ModelComparison
from explainer.lessons.path.ensemble_plots import create_output_axis
from explainer.lessons.path.prediction_format import PredictionFormat
from explainer.lessons.path.row_captions import format_original_row_name
from explainer.plotting.axes import Axis, Box, Plot
from explainer.plotting.text_metrics import measure_text_width, truncate_labels, truncate_text
from explainer.plotting.theme import (
    ACCENT,
    FOREGROUND,
    GRID_COLOR,
    MUTED,
    TRANSPARENT,
    get_class_color,
    get_class_style,
)

# In pixels.
FONT_SIZE = 18
LABEL_OFFSET = 32
MAX_CLASS_NAME_WIDTH = 160


def draw_comparison(
    pane: Pane, comparison: ModelComparison, captions: ComparisonCaptions, seek_targets: list[StepName]
) -> Marks:
    """Draw one band per model, and one for the true value. `seek_targets` has one step per model."""
    prediction_format = captions.prediction_format
    y_true = comparison.sample.y_true
    band_names = list(MODEL_NAMES)
    values = comparison.predictions[:, comparison.class_index]
    classes = comparison.predictions.argmax(axis=1)
    if y_true is not None:
        band_names.append(TRUE_VALUE_LABEL)
        true_output = y_true == comparison.class_index if prediction_format.is_classification else y_true
        values = np.append(values, true_output)
        classes = np.append(classes, y_true)
    if prediction_format.is_classification:
        labels = _format_class_labels(prediction_format, values, classes)
        dot_style = get_class_style(classes)
        label_color = get_class_color(classes)
    else:
        labels = [prediction_format.format_value(value) for value in values]
        dot_style = {"fill": [ACCENT if name in MODEL_NAMES else FOREGROUND for name in band_names]}
        label_color = FOREGROUND

    box = Box.from_pane(pane, left_margin=100)
    original_values = comparison.original_predictions[:, comparison.class_index]
    x_axis = create_output_axis(prediction_format, np.append(values, original_values), box.x_range)
    plot = Plot(box, x_axis, Axis.from_bands([""] * len(band_names), (box.top, box.bottom)))
    x = x_axis(values)
    y = plot.y_axis(np.arange(len(band_names)))
    model_y = y[: len(MODEL_NAMES)]
    half_widths = np.array([measure_text_width(label, FONT_SIZE) / 2 for label in labels])
    label_x = x.clip(box.left + half_widths + 4, pane.width - half_widths)
    start_x = x_axis(original_values) if y_true is None else box.left
    marks = plot.draw_axes(captions.result_heading) | {
        "bands": create_span("rules", box.left, y, box.right, y, stroke=GRID_COLOR, width=2),
        "models": create_text(box.left - 10, y, band_names, align="right", fill=FOREGROUND, size=FONT_SIZE),
        "predictions": create_mark("pins", x, y, size=24, **dot_style).with_start(x=start_x),
        "prediction names": create_text(label_x, y - LABEL_OFFSET, labels, size=FONT_SIZE, fill=label_color),
        "seek": create_span("regions", 0, model_y - 40, box.right, model_y + 40, seek=seek_targets),
    }
    if y_true is None:
        row_name = format_original_row_name(comparison.sample)
        marks |= _draw_original_predictions(pane, x_axis(original_values), x, y, row_name)
    return marks


def _format_class_labels(
    prediction_format: PredictionFormat, probabilities: np.ndarray, classes: np.ndarray
) -> list[str]:
    """Return one label per band. Entries after those of the models are the true class."""
    class_names = prediction_format.data.class_names
    short_names = truncate_labels(class_names, MAX_CLASS_NAME_WIDTH)
    if short_names == list(class_names):
        displayed_class = truncate_text(prediction_format.output_name, MAX_CLASS_NAME_WIDTH)
    else:
        displayed_class = short_names[prediction_format.class_index]
    labels = [short_names[int(class_index)] for class_index in classes]
    for index in range(len(MODEL_NAMES)):
        probability = prediction_format.format_value(probabilities[index])
        labels[index] = format_class_prediction_label(labels[index], probability, displayed_class)
    return labels


def _draw_original_predictions(
    pane: Pane, original_x: np.ndarray, x: np.ndarray, y: np.ndarray, row_name: str
) -> Marks:
    """Draw a ring at each prediction for the row without its overrides, joined to the prediction at `x`."""
    label_x = original_x.clip(None, pane.width - measure_text_width(row_name) / 2)
    return {
        "changes": create_span("rules", original_x, y, x, y, stroke=MUTED, width=4).with_start(x1=original_x),
        "originals": create_mark("dots", original_x, y, size=34, fill=TRANSPARENT, stroke=MUTED, width=2),
        "original names": create_text(label_x, y + LABEL_OFFSET, row_name),
    }
