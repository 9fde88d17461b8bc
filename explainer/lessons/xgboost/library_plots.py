"""Scenes that compare this package's model with the XGBoost library's."""

from collections.abc import Mapping

import numpy as np

from explainer.animation.marks import Marks, create_mark, create_span, create_text
from explainer.animation.timeline import Scene
from explainer.lessons.xgboost import library_captions
from explainer.lessons.xgboost.library_captions import LibraryCaptions
from explainer.lessons.xgboost.library_compute import LibraryComparison, LibraryComparisons
from explainer.lessons.xgboost.plots import BELOW_BOX, MAIN_BOX, SIDE_PANE, TABLE_ROW_COUNT, create_scene
from explainer.plotting.axes import Axis, Plot
from explainer.plotting.bar_chart import draw_bar_chart
from explainer.plotting.scatter import compute_dot_size
from explainer.plotting.table import draw_table
from explainer.plotting.theme import ACCENT, GRID_COLOR, MUTED

type ComparisonsByLabels = Mapping[tuple[str, str], LibraryComparison]


class LibraryScenes:
    def __init__(self, comparisons: LibraryComparisons, captions: LibraryCaptions) -> None:
        self.comparisons = comparisons
        self.captions = captions
        predictions = [
            (comparison.model.test_predictions, comparison.library.test_predictions)
            for comparison in comparisons
        ]
        self.plot = Plot(
            MAIN_BOX,
            Axis.from_values(predictions, MAIN_BOX.x_range, library_captions.LIBRARY_LABEL),
            Axis.from_values(predictions, MAIN_BOX.y_range, library_captions.MODEL_LABEL),
        )

    def draw_exact_search(self) -> Scene:
        exact = self.comparisons.exact
        return self._draw_scene(exact, {library_captions.EXACT_BAR_LABELS: exact})

    def draw_defaults(self) -> Scene:
        default = self.comparisons.default
        return self._draw_scene(default, {library_captions.DEFAULT_BAR_LABELS: default})

    def draw_tuned(self) -> Scene:
        scored = {
            library_captions.DEFAULT_BAR_LABELS: self.comparisons.default,
            library_captions.TUNED_BAR_LABELS: self.comparisons.tuned,
        }
        return self._draw_scene(self.comparisons.tuned, scored)

    def _draw_scene(self, comparison: LibraryComparison, scored: ComparisonsByLabels) -> Scene:
        return create_scene(
            self._draw_predictions(comparison), self._draw_scores(scored), self._draw_table(comparison)
        )

    def _draw_predictions(self, comparison: LibraryComparison) -> Marks:
        left, top, right, bottom = MAIN_BOX
        model_predictions, library_predictions = comparison.plotted_predictions
        dots = create_mark(
            "dots",
            self.plot.x_axis(library_predictions),
            self.plot.y_axis(model_predictions),
            size=compute_dot_size(comparison.test),
            fill=ACCENT,
            fill_alpha=0.6,
            row=np.arange(len(model_predictions)),
            duration_ms=700,
        )
        return self.plot.draw_axes(self.captions.predictions_heading) | {
            "diagonal": create_span("rules", left, bottom, right, top, stroke=GRID_COLOR, width=2),
            "diagonal note": create_text(left + 12, top + 12, library_captions.DIAGONAL_NOTE, align="left"),
            "predictions": dots,
        }

    def _draw_scores(self, scored: ComparisonsByLabels) -> Marks:
        labels = [label for label_pair in scored for label in label_pair]
        scores = np.ravel(
            [(comparison.model.test_score, comparison.library.test_score) for comparison in scored.values()]
        )
        value_labels = list(map(self.captions.score_format, scores))
        fill = [ACCENT, MUTED] * len(scored)
        return draw_bar_chart(BELOW_BOX, self.captions.scores_heading, labels, scores, value_labels, fill)

    def _draw_table(self, comparison: LibraryComparison) -> Marks:
        row_indices = comparison.ranked_row_indices[:TABLE_ROW_COUNT]
        heading = library_captions.format_table_heading(len(row_indices))
        columns = self.captions.format_table_columns(comparison, row_indices)
        return draw_table(SIDE_PANE, heading, columns, row_indices, {"fill": ACCENT})
