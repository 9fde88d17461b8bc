"""Scatter plots of the rows: sized by sample weight, and against the ensemble's vote."""

import numpy as np

from explainer.animation.marks import Mark, Marks, create_mark, create_span
from explainer.datasets import Dataset
from explainer.lessons.adaboost.captions import AdaBoostCaptions
from explainer.lessons.adaboost.compute import AdaBoostRound, compute_vote_margins, iter_staged_votes
from explainer.plotting.axes import (
    MIN_LABELED_BAND_HEIGHT,
    Axis,
    Box,
    Plot,
    compute_jitter,
    compute_label_margin,
    draw_dashed_line,
)
from explainer.plotting.legend import draw_axes_with_legend
from explainer.plotting.scatter import (
    REGION_FILL_ALPHA,
    FeatureScatter,
    compute_dot_size,
    compute_prediction_colors,
)
from explainer.plotting.theme import ACCENT, FOREGROUND, get_class_color, get_class_style

# In pixels.
_MIN_DOT_SIZE = 3
_MAX_DOT_SIZE = 44
_JITTER_WIDTH = 14


class WeightedRowsPlot:
    """With more than two features, the x axis is the feature of each tree's root split."""

    def __init__(self, box: Box, captions: AdaBoostCaptions) -> None:
        self._box = box
        self._captions = captions
        self._data = captions.data
        self._full_scatter = _create_full_scatter(captions.data, box)

    def draw_rows(self, round_: AdaBoostRound) -> Marks:
        scatter = self._get_scatter(round_)
        dots = self._draw_weighted_dots(scatter, round_.sample_weight)
        return scatter.draw_axes_with_legend(self._captions.rows_heading) | {"rows": _outline_dots(dots)}

    def draw_fitted_tree(self, round_: AdaBoostRound, sample_weight: np.ndarray | None = None) -> Marks:
        """`sample_weight` defaults to the weights to which the tree was fitted."""
        tree = round_.tree
        scatter = self._get_scatter(round_)
        marks = scatter.draw_axes_with_legend(self._captions.format_tree_heading(round_))
        leaves, leaf_boxes = scatter.compute_leaf_boxes(tree)
        fill = get_class_color(tree.value[leaves].argmax(axis=1))
        marks["sides"] = create_span("regions", *leaf_boxes, fill=fill, fill_alpha=0.7 * REGION_FILL_ALPHA)
        if len(tree) > 1:
            _, split_lines = scatter.compute_split_lines(tree, tree.split_nodes.tolist())
            marks["splits"] = create_span("rules", *split_lines, stroke=ACCENT, width=3)
        if sample_weight is None:
            sample_weight = round_.sample_weight
        dots = self._draw_weighted_dots(scatter, sample_weight)
        marks["rows"] = _outline_dots(dots, round_.is_tree_wrong[self._data.plotted_indices])
        return marks

    def _get_scatter(self, round_: AdaBoostRound) -> FeatureScatter:
        root_feature = max(0, int(round_.tree.feature[0]))
        return self._full_scatter or _create_band_scatter(self._data, self._box, root_feature)

    def _draw_weighted_dots(self, scatter: FeatureScatter, sample_weight: np.ndarray) -> Mark:
        sizes = compute_dot_size(self._data) * np.sqrt(sample_weight[self._data.plotted_indices])
        return scatter.dots.with_columns(size=np.clip(sizes, _MIN_DOT_SIZE, _MAX_DOT_SIZE))


class VoteRegionsPlot:
    """The ensemble's decision regions, for at most two features."""

    def __init__(self, scatter: FeatureScatter, captions: AdaBoostCaptions) -> None:
        self._scatter = scatter
        self._captions = captions
        self._grid = scatter.create_grid(round_.tree for round_ in captions.rounds)
        self._grid_votes = list(iter_staged_votes(captions.rounds, self._grid.X))

    def draw_vote(self, last_round: AdaBoostRound | None) -> Marks:
        data = self._captions.data
        plot = self._scatter.plot
        if last_round is None:
            marks = draw_axes_with_legend(plot, data, self._captions.empty_vote_heading)
            return marks | {"rows": _outline_dots(self._scatter.dots)}
        votes = self._grid_votes[last_round.number - 1]
        fill, confidence = compute_prediction_colors(data, votes / votes.sum(axis=1, keepdims=True))
        return draw_axes_with_legend(plot, data, self._captions.vote_heading) | {
            "vote": self._grid.draw_surface(fill, REGION_FILL_ALPHA * (0.5 + confidence)),
            "rows": _outline_dots(self._scatter.dots, last_round.is_ensemble_wrong[data.plotted_indices]),
        }


class VoteMarginPlot:
    """Each row's vote margin, in one band per class."""

    def __init__(self, box: Box, captions: AdaBoostCaptions) -> None:
        data = captions.data
        box = _add_class_label_margin(data, box)
        self._captions = captions
        self._plot = Plot(
            box,
            Axis(-1.08, 1.08, *box.x_range, captions.vote_margin_label),
            Axis.from_bands(data.class_names, box.y_range, data.target_name),
        )

    def draw_vote(self, last_round: AdaBoostRound | None) -> Marks:
        data = self._captions.data
        plot = self._plot
        classes = data.y[data.plotted_indices]
        zero_x = float(plot.x_axis(0))
        jitter = compute_jitter(len(classes))
        if last_round is None:
            heading = self._captions.empty_vote_heading
            is_wrong = None
            x = zero_x + _JITTER_WIDTH * jitter
        else:
            heading = self._captions.vote_heading
            is_wrong = last_round.is_ensemble_wrong[data.plotted_indices]
            # The jitter points away from a margin of 0, so that no row is drawn on the wrong side.
            jitter = jitter + np.where(is_wrong, -0.5, 0.5)
            x = plot.x_axis(compute_vote_margins(data, last_round)) + _JITTER_WIDTH * jitter
        y = plot.y_axis.scale_with_jitter(classes, 1)
        dots = create_mark(
            "dots", x, y, size=compute_dot_size(data), row=np.arange(len(classes)), **get_class_style(classes)
        )
        return draw_axes_with_legend(plot, data, heading) | {
            "tie": draw_dashed_line(zero_x, plot.box.top, zero_x, plot.box.bottom),
            "rows": _outline_dots(dots, is_wrong),
        }


def create_vote_plot(box: Box, captions: AdaBoostCaptions) -> VoteRegionsPlot | VoteMarginPlot:
    scatter = _create_full_scatter(captions.data, box)
    return VoteRegionsPlot(scatter, captions) if scatter else VoteMarginPlot(box, captions)


def _outline_dots(dots: Mark, is_outlined: np.ndarray | None = None) -> Mark:
    if is_outlined is None:
        is_outlined = np.zeros(len(dots.columns["x"]), bool)
    # A small dot gets a thinner outline, so that its class color stays visible.
    width = np.clip(0.3 * dots.columns["size"] - 0.9, 0.6, 1.8)
    return dots.with_columns(
        stroke=FOREGROUND, width=width * is_outlined, alpha=np.where(is_outlined, 0.95, 0.65)
    )


def _create_full_scatter(data: Dataset, box: Box) -> FeatureScatter | None:
    """Return a scatter plot of all features, or None if there are more than two."""
    if len(data.features) == 1:
        return _create_band_scatter(data, box, 0)
    if len(data.features) == 2:
        return FeatureScatter.from_ranked_features(data, box, [0, 1])
    return None


def _create_band_scatter(data: Dataset, box: Box, feature: int) -> FeatureScatter:
    return FeatureScatter(data, _add_class_label_margin(data, box), feature, None, label_class_bands=True)


def _add_class_label_margin(data: Dataset, box: Box) -> Box:
    """Widen the left margin, unless the bands are tall enough to contain their labels."""
    if box.height >= MIN_LABELED_BAND_HEIGHT * data.task.class_count:
        return box
    return box._replace(left=compute_label_margin(data.class_names))
