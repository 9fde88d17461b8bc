"""Each scene has a training curve, a test or validation curve, and a summary below them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from explainer.animation.marks import Marks, create_span, create_text
from explainer.animation.timeline import Scene, StepName
from explainer.formatting.numbers import format_percent
from explainer.lessons.learning_rate import captions as rate_captions
from explainer.lessons.learning_rate import early_stopping_captions
from explainer.lessons.learning_rate.captions import LossFormat, RateCaptions, format_rate_label
from explainer.lessons.learning_rate.compute import EarlyStoppingRun, ForestComparison, RateComparison
from explainer.lessons.learning_rate.early_stopping_captions import EarlyStoppingCaptions
from explainer.lessons.learning_rate.forest_captions import FOREST_LABEL, ForestCaptions
from explainer.plotting.axes import Box, draw_heading
from explainer.plotting.bar_chart import draw_bar_chart
from explainer.plotting.layout import SPLIT_TOP
from explainer.plotting.line_chart import LineChart, Series
from explainer.plotting.score_axes import create_round_chart
from explainer.plotting.theme import (
    ACCENT,
    BACKGROUND,
    FOREGROUND,
    GRID_COLOR,
    MUTED,
    PANEL_COLOR,
    get_class_color,
)

TRAIN_PANE, TEST_PANE, SUMMARY_PANE = PANES = SPLIT_TOP.create_panes("train", "test", "standings")
CURVE_BOX = Box.from_pane(TRAIN_PANE)
SUMMARY_BOX = Box.from_pane(SUMMARY_PANE)
# Axis limits as multiples of the initial loss, so that a diverging run does not flatten the others.
MAX_SHARED_AXIS_RATIO = 1.3  # for a chart with several curves
MAX_AXIS_RATIO = 4  # for bars, and for a chart with one curve

type SeekSteps = Mapping[int, StepName]  # by round, ascending


class RatePlots:
    def __init__(self, comparison: RateComparison, captions: RateCaptions, seek_steps: SeekSteps) -> None:
        self.runs = comparison.runs
        self.captions = captions
        self.labels = [format_rate_label(run.learning_rate) for run in self.runs]
        self.colors = get_class_color(range(len(self.runs)))
        self.max_bar_loss = max(run.test_losses[list(seek_steps)].max() for run in self.runs)

        def create_chart(heading: str, losses_by_run: Sequence[np.ndarray]) -> LineChart:
            series = [
                _create_series(run.learning_rate, index, losses_by_run[index])
                for index, run in enumerate(self.runs)
            ]
            rounds = range(len(losses_by_run[0]))
            max_loss = MAX_SHARED_AXIS_RATIO * comparison.initial_test_loss
            return create_round_chart(CURVE_BOX, heading, rounds, series, seek_steps, max_loss)

        self.charts = (
            create_chart(rate_captions.TRAIN_LOSS_HEADING, [run.train_losses for run in self.runs]),
            create_chart(rate_captions.TEST_LOSS_HEADING, [run.test_losses for run in self.runs]),
        )

    def draw_start(self) -> Scene:
        rates = np.array([run.learning_rate for run in self.runs])
        percentages = [format_percent(rate, 0) for rate in rates]
        bars = draw_bar_chart(
            SUMMARY_BOX,
            rate_captions.RATES_HEADING,
            self.labels,
            rates,
            percentages,
            self.colors,
            max_value=1,
        )
        return _create_scene(*(chart.draw_series(0) for chart in self.charts), bars)

    def draw_round(self, round_number: int) -> Scene:
        losses = [run.test_losses[round_number] for run in self.runs]
        bars = self._draw_bars(self.captions.format_round_heading(round_number), losses)
        return _create_scene(*(chart.draw_series(round_number) for chart in self.charts), bars)

    def draw_best_losses(self) -> Scene:
        best_rounds = {label: run.best_round for label, run in zip(self.labels, self.runs, strict=True)}
        bars = self._draw_bars(self.captions.best_loss_heading, [run.best_test_loss for run in self.runs])
        return _create_scene(*(chart.draw_series(marker_x=best_rounds) for chart in self.charts), bars)

    def _draw_bars(self, heading: str, losses: Sequence[float]) -> Marks:
        loss_format = self.captions.loss_format
        return _draw_loss_bars(heading, self.labels, losses, loss_format, self.colors, self.max_bar_loss)


class EarlyStoppingPlots:
    """`series_index` selects the color and shape that this learning rate has in `RatePlots`."""

    def __init__(
        self, run: EarlyStoppingRun, captions: EarlyStoppingCaptions, series_index: int, seek_steps: SeekSteps
    ) -> None:
        self.run = run
        self.captions = captions
        self.color = get_class_color(series_index)
        max_loss = MAX_AXIS_RATIO * max(run.train_losses[0], run.validation_losses[0])

        def create_chart(heading: str, losses: np.ndarray) -> LineChart:
            series = _create_series(run.learning_rate, series_index, losses)
            return create_round_chart(CURVE_BOX, heading, range(len(losses)), [series], seek_steps, max_loss)

        self.train_chart = create_chart(early_stopping_captions.TRAIN_LOSS_HEADING, run.train_losses)
        self.validation_chart = create_chart(
            early_stopping_captions.VALIDATION_LOSS_HEADING, run.validation_losses
        )

    def draw_validation_split(self, test_row_count: int) -> Scene:
        row_counts = [self.run.training_row_count, self.run.validation_row_count, test_row_count]
        bars = draw_bar_chart(
            SUMMARY_BOX,
            early_stopping_captions.ROW_SETS_HEADING,
            early_stopping_captions.ROW_SET_LABELS,
            np.array(row_counts),
            [f"{row_count:,}" for row_count in row_counts],
            MUTED,
            max_value=max(row_counts),
        )
        return _create_scene(self.train_chart.draw_series(0), self.validation_chart.draw_series(0), bars)

    def draw_round(self, round_number: int) -> Scene:
        return _create_scene(
            self.train_chart.draw_series(round_number),
            self.validation_chart.draw_series(round_number, self.run.get_window_rounds(round_number)),
            self._draw_window(round_number),
        )

    def draw_result(self, full_run_loss: float) -> Scene:
        captions = self.captions
        losses = [self.run.test_losses[-1], full_run_loss]
        bars = _draw_loss_bars(
            captions.test_loss_heading,
            captions.run_labels,
            losses,
            captions.loss_format,
            self.color,
            max(losses),
        )
        return _create_scene(self.train_chart.draw_series(), self.validation_chart.draw_series(), bars)

    def _draw_window(self, round_number: int) -> Marks:
        """Draw a card per slot of the window, highlighted if `round_number` beats it."""
        box = SUMMARY_BOX
        slot_count = self.run.n_iter_no_change
        rounds = np.arange(round_number - slot_count, round_number)  # below 1 for an empty slot
        labels = [str(number) if number > 0 else "–" for number in rounds.tolist()]
        is_beaten = self.run.compute_beaten_mask(round_number)
        ids = rounds + slot_count
        pitch = box.width / slot_count
        left = box.left + pitch * np.arange(slot_count)
        right = left + pitch - 4
        top = box.top + 12
        bottom = top + 56
        card_fill = np.where(is_beaten, ACCENT, PANEL_COLOR)
        text_fill = np.where(is_beaten, BACKGROUND, FOREGROUND)
        return draw_heading(self.captions.format_window_heading(round_number), box.left, box.right) | {
            "cards": create_span(
                "cards", left, top, right, bottom, fill=card_fill, stroke=GRID_COLOR, width=1, id=ids
            ),
            "rounds": create_text((left + right) / 2, (top + bottom) / 2, labels, fill=text_fill, id=ids),
            "note": create_text(box.left, bottom + 24, early_stopping_captions.WINDOW_NOTE, align="left"),
        }


class ForestPlots:
    """`series_index` selects the color and shape that the boosted model has in `RatePlots`."""

    def __init__(
        self, comparison: ForestComparison, captions: ForestCaptions, series_index: int, seek_steps: SeekSteps
    ) -> None:
        self.comparison = comparison
        self.captions = captions
        self.colors = np.array([get_class_color(series_index), FOREGROUND])
        self.max_bar_score = max(max(comparison.get_test_scores(number)) for number in seek_steps)

        def create_chart(heading: str, boosting_scores: np.ndarray, forest_scores: np.ndarray) -> LineChart:
            series = [
                _create_series(comparison.learning_rate, series_index, boosting_scores),
                Series(FOREST_LABEL, forest_scores, FOREGROUND, shape=4),
            ]
            return create_round_chart(CURVE_BOX, heading, comparison.rounds, series, seek_steps)

        self.charts = (
            create_chart(captions.train_heading, comparison.boosting.train, comparison.forest.train),
            create_chart(captions.test_heading, comparison.boosting.test, comparison.forest.test),
        )

    def draw_round(self, round_number: int) -> Scene:
        scores = self.comparison.get_test_scores(round_number)
        bars = draw_bar_chart(
            SUMMARY_BOX,
            self.captions.format_round_heading(round_number),
            self.captions.model_labels,
            np.array(scores),
            list(map(self.captions.score_format, scores)),
            self.colors,
            max_value=self.max_bar_score,
        )
        return _create_scene(*(chart.draw_series(round_number) for chart in self.charts), bars)


def _create_scene(*marks_by_pane: Marks) -> Scene:
    return {pane.name: marks for pane, marks in zip(PANES, marks_by_pane, strict=True)}


def _create_series(learning_rate: float, series_index: int, values: np.ndarray) -> Series:
    color = int(get_class_color(series_index))
    return Series(format_rate_label(learning_rate), values, color, shape=series_index)


def _draw_loss_bars(
    heading: str,
    labels: Sequence[str],
    losses: Sequence[float],
    loss_format: LossFormat,
    fill: Any,
    max_loss: float,
) -> Marks:
    value_labels = list(map(loss_format, losses))
    max_value = min(max_loss, MAX_AXIS_RATIO * loss_format.initial_loss)
    return draw_bar_chart(
        SUMMARY_BOX, heading, labels, np.array(losses), value_labels, fill, max_value=max_value
    )
