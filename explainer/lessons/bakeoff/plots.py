"""The score chart: a band per model, with a dot per fold and a bar for the standard deviation."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from explainer.animation.marks import Mark, Marks, create_mark, create_span, create_text
from explainer.animation.timeline import StepName
from explainer.lessons.bakeoff import captions
from explainer.lessons.bakeoff.compute import FOLD_COUNT, CrossValidationResult, ModelComparison
from explainer.lessons.bakeoff.model_compute import Model
from explainer.plotting.axes import Axis, Box, Plot, draw_heading
from explainer.plotting.layout import TWO_COLUMNS
from explainer.plotting.text_metrics import measure_text_width
from explainer.plotting.theme import ACCENT, FOREGROUND, MUTED, PANEL_COLOR

ROWS_PANE, SCORES_PANE = PANES = TWO_COLUMNS.create_panes("rows", "scores")
NAME_COLUMN_WIDTH = 196
BANDS_RIGHT = SCORES_PANE.width - 4
TWEEN_DURATION_MS = 700


class ScoreChart:
    """Shows `models` from top to bottom. A click on a band seeks to the model's step in `seek_steps`.

    The x axis covers `axis_results`, which default to the results of `models`.
    """

    def __init__(
        self,
        comparison: ModelComparison,
        heading: str,
        models: Iterable[Model],
        *,
        seek_steps: Mapping[Model, StepName] = frozendict(),
        axis_results: Sequence[CrossValidationResult] = (),
    ) -> None:
        self.captions = captions.ComparisonCaptions(comparison)
        self.score_format = comparison.score_format
        self.heading = heading
        self.models = list(models)
        self.model_ids = np.array(self.models)
        self.results = [comparison.results[model] for model in self.models]
        self.seek_steps = [seek_steps.get(model, -1) for model in self.models]
        extents = [
            [*result.scores, result.mean - result.std, result.mean + result.std]
            for result in axis_results or self.results
        ]
        score_width = measure_text_width(self.score_format(np.max(extents)), 17, True)
        self.box = box = Box(
            NAME_COLUMN_WIDTH, 32, SCORES_PANE.width - 20 - score_width, SCORES_PANE.height - 46
        )
        self.x_axis = Axis.from_values(extents, box.x_range, self.captions.format_score_axis_title())
        self.axes = Plot(box, self.x_axis, Axis.from_bands([""], box.y_range)).draw_axes("")
        self.band_height = box.height / len(self.models)
        self.band_y = box.top + self.band_height * (np.arange(len(self.models)) + 0.5)

    def draw_model_summaries(self) -> Marks:
        y = np.add.outer(self.band_y, [-10, 11]).ravel()
        lines = [line for model in self.models for line in captions.MODEL_SUMMARIES[model]]
        summaries = create_text(NAME_COLUMN_WIDTH + 24, y, lines, size=17, align="left", fill=FOREGROUND)
        return self._draw_without_axes(captions.MODELS_HEADING) | {"summaries": summaries}

    def draw_placeholders(self) -> Marks:
        fold_x = np.linspace(NAME_COLUMN_WIDTH + 52, SCORES_PANE.width - 48, FOLD_COUNT)
        x = np.tile(fold_x, len(self.models))
        return self._draw_without_axes(captions.PENDING_SCORES_HEADING) | {
            "placeholders": create_text(x, np.repeat(self.band_y, FOLD_COUNT), "?", size=22),
            "fold names": create_text(fold_x, self.box.bottom + 14, list(captions.FOLD_NAMES)),
        }

    def draw_fold_scores(self, fold: int, model_count: int, highlighted: Model) -> Marks:
        """Draw the scores of the first `model_count` models up to `fold`, which is highlighted."""
        scores = np.array([result.scores[: fold + 1] for result in self.results[:model_count]])
        return self._draw_with_axes([highlighted], captions.FOLD_NAMES[fold]) | {
            "folds": self._draw_dots(scores, fold),
            "numbers": self._draw_score_labels(scores[:, fold]),
        }

    def draw_mean_scores(self, highlighted: Collection[Model]) -> Marks:
        means = np.array([result.mean for result in self.results])
        stds = np.array([result.std for result in self.results])
        left = self.x_axis(means - stds)
        right = self.x_axis(means + stds)
        x = self.x_axis(means)
        y = self.band_y
        fill = np.where(np.isin(self.model_ids, list(highlighted)), ACCENT, MUTED)
        std_bars = create_span("bars", left, y - 18, right, y + 18, fill=fill, fill_alpha=0.22)
        mean_bars = create_span("bars", x - 1.5, y - 22, x + 1.5, y + 22, fill=fill)
        return self._draw_with_axes(highlighted, captions.MEAN_LABEL) | {
            "std": self._add_tween(std_bars),
            "mean": self._add_tween(mean_bars),
            "folds": self._draw_dots(np.array([result.scores for result in self.results]), None),
            "numbers": self._draw_score_labels(means),
        }

    def _draw_without_axes(self, heading: str) -> Marks:
        return self._draw_bands((), "") | draw_heading(heading, 8, SCORES_PANE.width)

    def _draw_with_axes(self, highlighted: Collection[Model], score_label: str) -> Marks:
        heading = draw_heading(self.heading, 8, BANDS_RIGHT - 60)
        return self.axes | heading | self._draw_bands(highlighted, score_label)

    def _draw_bands(self, highlighted: Collection[Model], score_label: str) -> Marks:
        y = self.band_y
        half_height = min(self.band_height / 2 - 3, 40)
        is_highlighted = np.isin(self.model_ids, list(highlighted))
        names = [self.captions.names[model] for model in self.models]
        settings = [self.captions.setting_labels[model] for model in self.models]
        bands = create_span("regions", 0, y - half_height, BANDS_RIGHT, y + half_height, seek=self.seek_steps)
        name_fill = np.where(is_highlighted, ACCENT, FOREGROUND)
        return {
            "bands": self._add_tween(bands).with_columns(
                fill=PANEL_COLOR, fill_alpha=0.3 + 0.7 * is_highlighted
            ),
            "names": self._add_tween(
                create_text(8, y - 10, names, size=17, bold=1, align="left", fill=name_fill)
            ),
            "settings": self._add_tween(create_text(8, y + 11, settings, align="left")),
            "score label": create_text(BANDS_RIGHT - 4, 14, score_label, align="right"),
        }

    def _add_tween(self, mark: Mark) -> Mark:
        """Make a mark that has one row per model follow its model when the models are reordered."""
        return mark.with_columns(id=self.model_ids, duration_ms=TWEEN_DURATION_MS)

    def _draw_dots(self, scores: np.ndarray, highlighted_fold: int | None) -> Mark:
        """`scores` is (n_models, n_folds). Each fold has its own height, so equal scores do not overlap."""
        bands, folds = np.indices(scores.shape).reshape(2, -1)
        is_highlighted = folds == highlighted_fold
        return create_mark(
            "pins",
            self.x_axis(scores.ravel()),
            self.band_y[bands] + 6 * (folds - FOLD_COUNT // 2),
            id=self.model_ids[bands] * FOLD_COUNT + folds,
            fill=np.where(is_highlighted, ACCENT, FOREGROUND),
            size=np.where(is_highlighted, 14, 8),
            duration_ms=TWEEN_DURATION_MS,
        )

    def _draw_score_labels(self, scores: np.ndarray) -> Mark:
        """`scores` has one value for each of the first models."""
        return create_text(
            SCORES_PANE.width - 8,
            self.band_y[: len(scores)],
            [self.score_format(score) for score in scores],
            size=17,
            bold=1,
            align="right",
            fill=FOREGROUND,
            id=self.model_ids[: len(scores)],
            duration_ms=TWEEN_DURATION_MS,
        )
