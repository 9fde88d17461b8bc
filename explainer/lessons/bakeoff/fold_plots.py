"""The rows during cross-validation: grouped by fold, and plotted by prediction when they are tested."""

from typing import Any

import numpy as np

from explainer.animation.marks import Marks, create_mark, create_span, create_text
from explainer.animation.timeline import StepName
from explainer.datasets.train_test_split import Holdout
from explainer.lessons.bakeoff import captions
from explainer.lessons.bakeoff.compute import FOLD_COUNT, TRAINING_ONLY, ModelComparison
from explainer.lessons.bakeoff.model_compute import Model
from explainer.lessons.bakeoff.plots import ROWS_PANE, TWEEN_DURATION_MS
from explainer.plotting.axes import Axis, Box, draw_heading
from explainer.plotting.decision_regions import PredictionScatter
from explainer.plotting.legend import draw_target_legend
from explainer.plotting.scatter import FeatureScatter, compute_dot_size, compute_row_style
from explainer.plotting.text_metrics import measure_text_width
from explainer.plotting.theme import ACCENT, FOREGROUND, GRID_COLOR, MUTED

FOLD_GAP = 8


class FoldPlots:
    """A click on a fold seeks to its step in `seek_steps`."""

    def __init__(self, comparison: ModelComparison, seek_steps: list[StepName]) -> None:
        self.comparison = comparison
        self.captions = captions.ComparisonCaptions(comparison)
        self.data = data = comparison.data
        self.seek_steps = seek_steps
        self.fold_indices = comparison.evaluator.folds.fold_indices[data.plotted_indices]
        self.y_true = data.y[data.plotted_indices]
        self.box = Box.from_pane(ROWS_PANE, bottom_margin=26)
        edges = np.linspace(self.box.left, self.box.right + FOLD_GAP, FOLD_COUNT + 1)
        self.fold_left = edges[:-1]
        self.fold_right = edges[1:] - FOLD_GAP
        self.fold_x = (self.fold_left + self.fold_right) / 2
        all_rows = Holdout(data, data)
        self.upper_scatter = PredictionScatter(Box.from_pane(ROWS_PANE, bottom_margin=176), all_rows)
        self.full_scatter = PredictionScatter(Box.from_pane(ROWS_PANE), all_rows)

    def draw_dataset(self, x_feature: int, y_feature: int | None = None) -> Marks:
        scatter = FeatureScatter(self.data, Box.from_pane(ROWS_PANE), x_feature, y_feature)
        axes = scatter.draw_axes_with_legend(captions.format_dataset_heading(self.data))
        return axes | {"rows": scatter.dots.with_columns(alpha=0.88)}

    def draw_folds(self) -> Marks:
        legend, legend_left = draw_target_legend(self.data, self.box.right, 300)
        heading = draw_heading(captions.FOLDS_HEADING, self.box.left, legend_left)
        x, y = self._compute_positions_in_folds(self.box.top)
        rows = self._draw_rows(x, y, size=compute_dot_size(self.data), alpha=0.88)
        return legend | heading | self._draw_fold_boxes(self.box.top, None) | rows

    def draw_test_fold(self, fold: int, model: Model) -> Marks:
        """Plot the rows of `fold` by the predictions of `model`, above the rows of the other folds."""
        folds_top = ROWS_PANE.height - 118
        is_test = self.fold_indices == fold
        predicted = self.upper_scatter.draw_points(self.data, self.comparison.results[model].predictions)
        x, y = self._compute_positions_in_folds(folds_top)
        rows = self._draw_rows(
            np.where(is_test, predicted.columns["x"], x),
            np.where(is_test, predicted.columns["y"], y),
            size=np.where(is_test, 1.25, 0.7) * compute_dot_size(self.data),
            alpha=np.where(is_test, 0.88, 0.45),
        )
        axes = self.upper_scatter.draw_axes_with_legend(self.captions.format_model_heading(model))
        return axes | self._draw_fold_boxes(folds_top, fold) | rows

    def draw_out_of_fold_predictions(self, model: Model) -> Marks:
        points = self.full_scatter.draw_points(self.data, self.comparison.results[model].predictions).columns
        axes = self.full_scatter.draw_axes_with_legend(self.captions.format_model_heading(model))
        return axes | self._draw_rows(points["x"], points["y"], size=points["size"], alpha=0.8)

    def draw_fold_leads(self) -> Marks:
        """Draw a bar per fold: upward where the best ensemble leads, downward where the linear model does."""
        box = self.box
        x = self.fold_x
        leads = self.comparison.ensemble_fold_leads
        max_lead = np.abs(leads).max() or 1
        y_axis = Axis(-max_lead, max_lead, box.bottom - 56, box.top + 56)
        zero_y = y_axis(0)
        bars = create_span("bars", x - 30, zero_y, x + 30, y_axis(leads), fill=ACCENT, seek=self.seek_steps)
        labels = [self.comparison.score_format(abs(lead)) for lead in leads]
        if max(map(measure_text_width, labels)) >= x[1] - x[0]:
            labels = [""] * FOLD_COUNT
        label_y = y_axis(leads) + np.where(leads < 0, 13, -13)
        directions = self.captions.format_lead_direction_labels()
        return draw_heading(self.captions.format_lead_heading(), box.left, box.right) | {
            "zero": create_span("rules", box.left, zero_y, box.right, zero_y, stroke=MUTED, width=1.5),
            "leads": bars.with_start(y1=zero_y),
            "lead numbers": create_text(x, label_y, labels, fill=FOREGROUND),
            "directions": create_text(box.left, [box.top + 14, box.bottom - 14], directions, align="left"),
            **self._draw_fold_names(),
        }

    def _draw_rows(self, x: np.ndarray, y: np.ndarray, **columns: Any) -> Marks:
        style = compute_row_style(self.data, self.y_true) | columns
        if (is_untested := self.fold_indices == TRAINING_ONLY).any():
            style["alpha"] = np.where(is_untested, 0, style["alpha"])
        dots = create_mark("dots", x, y, row=np.arange(len(x)), duration_ms=TWEEN_DURATION_MS, **style)
        return {"rows": dots}

    def _compute_positions_in_folds(self, top: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the x and y pixels of the plotted rows, which are sorted by target within each fold."""
        x, y = np.zeros((2, len(self.fold_indices)))
        for fold in range(FOLD_COUNT):
            rows = np.flatnonzero(self.fold_indices == fold)
            rows = rows[np.argsort(self.y_true[rows], kind="stable")]
            generator = np.random.default_rng(fold)
            x[rows] = generator.uniform(self.fold_left[fold] + 9, self.fold_right[fold] - 9, len(rows))
            y[rows] = np.linspace(self.box.bottom - 9, top + 9, len(rows))
        return x, y

    def _draw_fold_boxes(self, top: float, test_fold: int | None) -> Marks:
        is_test = np.arange(FOLD_COUNT) == test_fold
        bottom = self.box.bottom
        boxes = create_span("cards", self.fold_left, top, self.fold_right, bottom, seek=self.seek_steps)
        boxes = boxes.with_columns(
            stroke=np.where(is_test, ACCENT, GRID_COLOR),
            width=np.where(is_test, 3, 1.5),
            duration_ms=TWEEN_DURATION_MS,
        )
        marks = {"fold boxes": boxes} | self._draw_fold_names()
        if test_fold is not None:
            label = create_text(self.fold_x[test_fold], (top + bottom) / 2, captions.TEST_FOLD_LABEL)
            marks["test label"] = label.with_columns(bold=1, fill=ACCENT, id=0, duration_ms=TWEEN_DURATION_MS)
        return marks

    def _draw_fold_names(self) -> Marks:
        return {"fold names": create_text(self.fold_x, self.box.bottom + 14, list(captions.FOLD_NAMES))}
