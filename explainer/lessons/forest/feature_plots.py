"""Charts with one line per feature: root split counts, gains, and the features sampled at each split."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from explainer.animation.marks import Marks, create_mark, create_span, create_text
from explainer.animation.timeline import Pane
from explainer.datasets import Dataset
from explainer.lessons.forest import plot_captions
from explainer.lessons.forest.feature_compute import FeatureSample
from explainer.plotting.axes import Box, draw_heading
from explainer.plotting.bar_chart import BarChart
from explainer.plotting.legend import draw_legend
from explainer.plotting.text_metrics import measure_text_width, truncate_text
from explainer.plotting.theme import ACCENT, FOREGROUND, GRID_COLOR, MUTED

MAX_LINE_COUNT = 15
_TOP = 74
_NOTE_Y = 42
_COLUMN_DELAY_MS = 90

# A feature's state at one split, which indexes the styles below.
_UNSAMPLED, _SAMPLED, _SPLIT = range(3)
_STATE_FILLS = np.array([GRID_COLOR, ACCENT, ACCENT])
_STATE_SHAPES = np.array([0, 0, 3])
_STATE_SIZES = np.array([6, 10, 18])
_STATE_PRIORITIES = np.array([0, 1, 16])


class FeatureCharts:
    """Each chart shows the `MAX_LINE_COUNT` features with the highest priority, in the dataset's order."""

    def __init__(self, pane: Pane, train: Dataset) -> None:
        self._names = [truncate_text(feature.name, 230) for feature in train.features]
        line_count = min(MAX_LINE_COUNT, len(self._names))
        line_height = min(64, (pane.height - _TOP) / line_count)
        left = max(map(measure_text_width, self._names)) + 18
        self._box = Box(left, _TOP, pane.width - 12, _TOP + line_height * line_count)
        self._y = _TOP + line_height * (np.arange(line_count) + 0.5)

    def draw_root_counts(self, counts_by_model: Mapping[str, np.ndarray], priorities: np.ndarray) -> Marks:
        """Draw one or two columns of bars. Equal `priorities` keep the same features across steps."""
        features = self._select_features(priorities)
        marks = self._draw_frame(plot_captions.ROOT_COUNTS_HEADING, features)
        column_width = self._box.width / 2
        for column, (name, counts) in enumerate(counts_by_model.items()):
            left = self._box.left + column * column_width
            color = ACCENT if column else MUTED
            box = self._box._replace(left=left, right=left + column_width - 46)
            chart = BarChart(box, counts[features], counts.sum(), bar_height=18, ids=features)
            labels = [str(count) if count else "" for count in counts[features].tolist()]
            baseline = create_span("rules", left, _TOP, left, self._y[-1] + 14, stroke=GRID_COLOR, width=1)
            marks |= {
                name: chart.draw_bars(color),
                f"{name} baseline": baseline,
                f"{name} name": create_text(left, _TOP - 12, name, align="left", fill=color, bold=1),
                f"{name} numbers": chart.draw_value_labels(labels, fill=color),
            }
        return marks

    def draw_gains(self, heading: str, sample: FeatureSample, highlights_sample: bool = True) -> Marks:
        all_features = np.arange(len(self._names))
        is_sampled = np.isin(all_features, sample.sampled_features)
        relative_gains = sample.gains / (sample.gains.max() or 1)
        is_split_feature = all_features == sample.split_feature
        is_best = relative_gains == 1
        features = self._select_features(relative_gains + 2 * is_sampled + 4 * is_split_feature + 4 * is_best)

        labels = [plot_captions.format_gain_label(sample, feature) for feature in features.tolist()]
        label_width = max(map(measure_text_width, labels)) + 12
        box = self._box._replace(right=self._box.right - label_width)
        chart = BarChart(box, relative_gains[features], 1, bar_height=18, ids=features)
        sampled_color = ACCENT if highlights_sample else FOREGROUND
        marks = self._draw_frame(heading, features) | {
            "gains": chart.draw_bars(np.where(is_sampled[features], sampled_color, GRID_COLOR)),
            "gain numbers": chart.draw_value_labels(labels, bold=is_split_feature[features].astype(int)),
        }
        if not highlights_sample:
            return marks
        # The bar of a sampled feature may be too short to see, so its whole line is shaded.
        y = self._y[is_sampled[features]]
        marks["sampled"] = create_span(
            "regions", 4, y - 13, self._box.right, y + 13, fill=ACCENT, fill_alpha=0.14
        )
        legend_labels = [plot_captions.SAMPLED_LABEL, plot_captions.UNSAMPLED_LABEL]
        return marks | self._draw_legend(legend_labels, fill=[ACCENT, GRID_COLOR], shape=[2, 2])

    def draw_samples(self, heading: str, samples: Sequence[FeatureSample]) -> Marks:
        """Draw a column of dots for each split, with a ring on its best feature."""
        states = np.full((len(self._names), len(samples)), _UNSAMPLED)
        for column, sample in enumerate(samples):
            states[sample.sampled_features, column] = _SAMPLED
            states[sample.split_feature, column] = _SPLIT
        best_features = np.array([sample.best_feature for sample in samples])
        priorities = _STATE_PRIORITIES[states].sum(axis=1)
        priorities += _STATE_PRIORITIES[_SPLIT] * np.bincount(best_features, minlength=len(states))
        features = self._select_features(priorities)

        column_x = self._box.left + self._box.width * (np.arange(len(samples)) + 0.5) / len(samples)
        lines, columns = np.divmod(np.arange(len(features) * len(samples)), len(samples))
        x = column_x[columns]
        y = self._y[lines]
        delays = _COLUMN_DELAY_MS * columns
        cell_states = states[features].ravel()
        dots = create_mark("dots", x, y, delay=delays).with_columns(
            fill=_STATE_FILLS[cell_states], shape=_STATE_SHAPES[cell_states], size=_STATE_SIZES[cell_states]
        )
        is_best = features[lines] == best_features[columns]
        rings = create_mark("pins", x[is_best], y[is_best], delay=delays[is_best])
        labels = [
            plot_captions.UNSAMPLED_LABEL,
            plot_captions.SAMPLED_LABEL,
            plot_captions.SPLIT_FEATURE_LABEL,
        ]
        split_numbers = [str(column + 1) for column in range(len(samples))]
        return {
            **self._draw_frame(heading, features),
            **self._draw_legend(labels, fill=_STATE_FILLS, shape=_STATE_SHAPES),
            "samples": dots.with_start(x=self._box.left),
            "best": rings.with_columns(size=25, fill_alpha=0, stroke=FOREGROUND, width=1.5),
            "splits": create_text(column_x, _TOP - 8, split_numbers),
        }

    def _select_features(self, priorities: np.ndarray) -> np.ndarray:
        by_priority = np.argsort(-priorities, kind="stable")
        return np.sort(by_priority[: len(self._y)])

    def _draw_frame(self, heading: str, features: np.ndarray) -> Marks:
        """Draw `heading` and the names of `features`."""
        names = [self._names[feature] for feature in features]
        marks = draw_heading(heading, 8, self._box.right)
        marks["names"] = create_text(
            self._box.left - 10, self._y, names, align="right", fill=FOREGROUND, id=features
        )
        if len(features) < len(self._names):
            note = plot_captions.format_feature_subset_note(len(features), len(self._names))
            marks["subset note"] = create_text(8, _NOTE_Y, note, align="left")
        return marks

    def _draw_legend(self, labels: list[str], fill: Any, shape: Any) -> Marks:
        style = {"fill": np.array(fill), "shape": np.array(shape)}
        legend, _ = draw_legend(labels, style, self._box.right, 330, _NOTE_Y)
        return legend
