"""Factories that choose the axes of a LineChart of scores."""

from collections.abc import Mapping, Sequence

import numpy as np

from explainer.analysis.evaluation import TreeEvaluation
from explainer.animation.timeline import StepName
from explainer.formatting.scores import ScoreFormat
from explainer.plotting.axes import Axis, Box, Plot
from explainer.plotting.line_chart import LineChart, Series
from explainer.plotting.theme import FOREGROUND, MUTED
from explainer.text import capitalize_first


def create_train_test_chart(
    box: Box,
    evaluations: Sequence[TreeEvaluation],
    tick_labels: Sequence[str],
    x_title: str,
    seek_steps: Sequence[int | StepName],
) -> LineChart:
    """Return the series "train" and "test", where x is an index into `evaluations` and `seek_steps`."""
    score_format = ScoreFormat(evaluations[0].holdout.train)
    scores = np.array([(evaluation.train_score, evaluation.test_score) for evaluation in evaluations])
    # A single leaf scores so badly that an axis including it would flatten the other scores.
    split_scores = scores[[bool(evaluation.split_nodes) for evaluation in evaluations]]
    y_axis = Axis.from_values(split_scores if len(split_scores) > 1 else scores, box.y_range, padding=0.12)
    if np.any((scores < y_axis.low) | (scores > y_axis.high)):
        x_title += " (arrow: off the scale)"
    x_axis = Axis.from_bands([""] * len(evaluations), box.x_range, x_title)
    return LineChart(
        Plot(box, x_axis, y_axis),
        capitalize_first(score_format.name),
        x_values=range(len(evaluations)),
        series=[
            Series("train", scores[:, 0], MUTED, shape=3, line_width=1.5),
            Series("test", scores[:, 1], FOREGROUND, shape=2, line_width=4),
        ],
        seek_steps=dict(enumerate(seek_steps)),
        tick_labels=tick_labels,
        format_value=score_format,
    )


def create_round_chart(
    box: Box,
    heading: str,
    rounds: Sequence[int],
    series: Sequence[Series],
    seek_steps: Mapping[int, int | StepName],
    max_score: float = np.inf,
) -> LineChart:
    """Return scores by boosting round, clipped to `max_score`. `seek_steps` maps rounds to steps."""
    scores = np.minimum([line.values for line in series], max_score)
    x_title = "round (a curve ends where it leaves the top)" if scores.max() >= max_score else "round"
    x_axis = Axis(0, 1.02 * rounds[-1], *box.x_range, x_title, is_integer=True)
    y_axis = Axis.from_values(scores, box.y_range)
    clipped_series = []
    for line, values in zip(series, scores, strict=True):
        # A diverging series ends at its first point on the limit, or it would seem to converge there.
        last_below_limit = np.flatnonzero(values < max_score).max(initial=-1)
        values[last_below_limit + 2 :] = np.nan
        clipped_series.append(line._replace(values=values, show_points=False))
    return LineChart(Plot(box, x_axis, y_axis), heading, rounds, clipped_series, seek_steps)
