"""The score pane: the sampled rows, impurity curves, column rankings, and Gini against entropy."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from explainer.animation.marks import Marks, create_mark, create_span, create_text
from explainer.animation.timeline import StepName
from explainer.lessons.impurity import captions, split_captions
from explainer.lessons.impurity.agreement_compute import AgreementTrials, CandidateGains
from explainer.lessons.impurity.compute import BalancedSample, compute_impurity_curve
from explainer.plotting.axes import Axis, Box, Plot, draw_heading
from explainer.plotting.bar_chart import BarChart
from explainer.plotting.layout import TWO_COLUMNS
from explainer.plotting.table import draw_dataset_table, format_column_cells
from explainer.plotting.text_metrics import truncate_text
from explainer.plotting.theme import ACCENT, BACKGROUND, GRID_COLOR, MUTED

NODE_PANE, SCORE_PANE = PANES = TWO_COLUMNS.create_panes("node", "scores")
_CURVE_POINT_COUNT = 121
_SEEK_HALF_WIDTH = 0.06  # on the proportion axis
_RANKING_LABEL_WIDTH = 240
_RANKING_TOP = 42
_RANKING_ROW_HEIGHT = 48
_TRIALS_PER_ROW = 20
_TRIAL_PITCH = 29
_TRIAL_SIZE = 23


def draw_sample_table(sample: BalancedSample, columns: Sequence[str]) -> Marks:
    """Draw the ID, `columns` and the target of the sampled rows."""
    dataset = sample.full_dataset
    cells = {sample.id_column: list(map(str, sample.row_numbers))}
    cells |= {column: format_column_cells(dataset, column, sample.row_indices) for column in columns}
    return draw_dataset_table(SCORE_PANE, captions.TABLE_HEADING, dataset, sample.row_indices, cells)


def draw_impurity_curves(
    sample: BalancedSample, measures: Sequence[str], positive_count: int, seek_steps: Mapping[int, StepName]
) -> Marks:
    """Draw `measures` by class proportion, and highlight the last. `seek_steps` is by positive count."""
    box = Box.from_pane(SCORE_PANE)
    x_axis = Axis(0, 1, *box.x_range, captions.format_proportion_axis_title(sample))
    y_axis = Axis(0, 1.1, *box.y_range, captions.IMPURITY_AXIS_TITLE)
    marks = Plot(box, x_axis, y_axis).draw_axes(captions.CURVE_HEADING)
    proportions = np.linspace(0, 1, _CURVE_POINT_COUNT)
    for measure in measures:
        is_active = measure == measures[-1]
        color = ACCENT if is_active else MUTED
        y = y_axis(compute_impurity_curve(measure, proportions))
        curve = create_mark("curves", x_axis(proportions), y, stroke=color, width=3.5 if is_active else 2)
        marks[measure] = curve.with_start(y=box.bottom)
        marks[f"{measure} name"] = create_text(
            x_axis(0.5), y.min() - 22, measure, fill=color, size=18, bold=1
        )

    proportion = positive_count / sample.rows_per_class
    x = x_axis(proportion)
    y = y_axis(compute_impurity_curve(measures[-1], np.array([proportion]))[0])
    marks["drop line"] = create_span("rules", x, box.bottom, x, y, stroke=GRID_COLOR, width=2)
    marks["marker"] = create_mark("pins", x, y, fill=ACCENT, size=18)
    seek_proportions = np.array(list(seek_steps)) / sample.rows_per_class
    left = x_axis(seek_proportions - _SEEK_HALF_WIDTH)
    right = x_axis(seek_proportions + _SEEK_HALF_WIDTH)
    marks["seek"] = create_span("regions", left, box.top, right, box.bottom, seek=list(seek_steps.values()))
    return marks


@dataclass(frozen=True, eq=False)
class ColumnRanking:
    """A bar per column, sorted by a score in [0, 1]. Columns that have no score yet are last."""

    columns: Sequence[str]
    seek_steps: Mapping[str, StepName]  # by column

    def draw_scores(
        self,
        heading: str,
        score_by_column: Mapping[str, float],
        active_column: str,
        ineligible_columns: Collection[str] = (),
    ) -> Marks:
        scores = np.array([score_by_column.get(column, np.nan) for column in self.columns])
        order = np.argsort(-np.nan_to_num(scores.round(9), nan=-1), kind="stable")
        columns = [self.columns[index] for index in order.tolist()]
        bottom = _RANKING_TOP + _RANKING_ROW_HEIGHT * len(columns)
        box = Box(_RANKING_LABEL_WIDTH, _RANKING_TOP, SCORE_PANE.width - 60, bottom)
        chart = BarChart(box, scores[order], max_value=1, bar_height=26, ids=order)
        colors = dict.fromkeys(ineligible_columns, GRID_COLOR) | {active_column: ACCENT}
        labels = [truncate_text(column, _RANKING_LABEL_WIDTH - 12, 16, True) for column in columns]
        is_bold = [int(column == active_column) for column in columns]
        value_labels = ["?" if np.isnan(score) else captions.format_impurity(score) for score in chart.values]
        seek_steps = [self.seek_steps.get(column, -1) for column in columns]
        marks = draw_heading(heading, 8, SCORE_PANE.width) | {
            "scores": chart.draw_bars([colors.get(column, MUTED) for column in columns]),
            "columns": chart.draw_labels(labels, bold=is_bold),
            "values": chart.draw_value_labels(value_labels),
            "seek": chart.draw_seek_targets(seek_steps, SCORE_PANE.width),
        }
        if ineligible_columns:
            marks["note"] = create_text(
                _RANKING_LABEL_WIDTH, SCORE_PANE.height - 14, split_captions.INELIGIBLE_NOTE, align="left"
            )
        return marks


def draw_candidate_gains(gains: CandidateGains) -> Marks:
    """Draw each candidate's information gain against its Gini gain, and highlight the best by each."""
    box = Box.from_pane(SCORE_PANE)
    max_gini_gain = max(float(gains.gini.max()), 0.005)
    max_gain = max(float(gains.gini.max()), float(gains.entropy.max()), 0.01)
    x_axis = Axis(0, 1.1 * max_gini_gain, *box.x_range, captions.GINI_GAIN_AXIS_TITLE)
    y_axis = Axis(0, 1.1 * max_gain, *box.y_range, captions.INFORMATION_GAIN_AXIS_TITLE)
    pixels = np.array([x_axis(gains.gini), y_axis(gains.entropy)])
    best_indices = gains.jointly_best_indices
    if not gains.criteria_agree:
        best_indices = np.array([gains.gini.argmax(), gains.entropy.argmax()])
    x, y = np.unique(pixels.round(), axis=1)
    best_x, best_y = pixels[:, best_indices]
    return Plot(box, x_axis, y_axis).draw_axes(captions.CANDIDATES_HEADING) | {
        "candidates": create_mark("dots", x, y, fill=MUTED, size=10).with_start(y=box.bottom),
        "best": create_mark("pins", best_x, best_y, fill=ACCENT, size=18).with_start(y=box.bottom),
    }


def draw_trials(trials: AgreementTrials) -> Marks:
    """Draw a square per trial, which is filled if the criteria agree."""
    indices = np.arange(len(trials.agreements))
    row, column = np.divmod(indices, _TRIALS_PER_ROW)
    x = 10 + _TRIAL_PITCH * column
    y = 56 + _TRIAL_PITCH * row
    style = {"fill": np.where(trials.agreements, ACCENT, BACKGROUND), "stroke": ACCENT, "width": 1.5}
    squares = create_span("bars", x, y, x + _TRIAL_SIZE, y + _TRIAL_SIZE, delay=4 * indices, **style)
    return draw_heading(captions.TRIALS_HEADING, 8, SCORE_PANE.width) | {"trials": squares}
