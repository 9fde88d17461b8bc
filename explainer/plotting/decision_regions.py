"""A tree's predictions, with its training or test rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from explainer.analysis.evaluation import TreeEvaluation
from explainer.analysis.predictions import get_scalar_predictions
from explainer.animation.marks import Mark, Marks, create_mark, create_span, create_text
from explainer.animation.timeline import Pane
from explainer.datasets import Dataset
from explainer.datasets.train_test_split import Holdout
from explainer.formatting.targets import get_prediction_label
from explainer.plotting.axes import (
    MIN_LABELED_BAND_HEIGHT,
    Axis,
    Box,
    Plot,
    compute_jitter,
    compute_label_margin,
    draw_dashed_line,
    draw_step_line,
)
from explainer.plotting.legend import draw_axes_with_legend
from explainer.plotting.scatter import (
    MAX_REGION_COUNT,
    REGION_FILL_ALPHA,
    FeatureScatter,
    PredictionGrid,
    compute_dot_size,
    compute_prediction_colors,
    compute_row_style,
)
from explainer.plotting.text_metrics import ELLIPSIS, truncate_labels
from explainer.plotting.theme import ACCENT, FOREGROUND, GRID_COLOR

_MARGIN_WITH_NOTE = 68  # a bottom margin with a line for a note under the x title


def _concatenate_holdout(holdout: Holdout) -> Dataset:
    """Return the training and test rows as one dataset, so that one pair of axes covers both."""
    train = holdout.train
    X = np.asfortranarray(np.vstack([train.X, holdout.test.X]))
    indexed_features = type(train.training_data.indexed_features)(X)
    y = np.append(train.y, holdout.test.y)
    training_data = replace(train.training_data, indexed_features=indexed_features, y=y, sample_weight=None)
    return replace(train, training_data=training_data, source_indices=None)


def _create_scatter(data: Dataset, box: Box, evaluation: TreeEvaluation) -> FeatureScatter:
    """Plot every feature, or the two with the largest total gain if there are more."""
    feature_count = len(data.features)
    if feature_count <= 2:
        return FeatureScatter(data, box, 0, 1 if feature_count == 2 else None)
    gains = evaluation.tree.sum_gain_by_feature(feature_count)
    x_feature, y_feature = np.argsort(-gains, kind="stable")[:2].tolist()
    return FeatureScatter(data, box, x_feature, y_feature)


def _select_rows(holdout: Holdout, use_test_rows: bool) -> tuple[Dataset, str]:
    return (holdout.test, "test rows") if use_test_rows else (holdout.train, "training rows")


def _format_heading(data: Dataset, name: str) -> str:
    if len(data.plotted_indices) < len(data):
        return f"{len(data.plotted_indices):,} of {len(data):,} {name}"
    return f"{len(data):,} {name}"


def _format_projection_note(data: Dataset) -> str:
    return f"2 of {len(data.features)} features are shown."


def _draw_note(box: Box, note: str) -> Mark:
    return create_text(box.left, box.bottom + 56, note, align="left")


def draw_holdout_rows(pane: Pane, evaluation: TreeEvaluation, use_test_rows: bool) -> Marks:
    """Draw the training or test rows without a model. `evaluation` selects the plotted features."""
    box = Box.from_pane(pane) if use_test_rows else Box.from_pane(pane, bottom_margin=_MARGIN_WITH_NOTE)
    scatter = _create_scatter(_concatenate_holdout(evaluation.holdout), box, evaluation)
    data, name = _select_rows(evaluation.holdout, use_test_rows)
    marks = scatter.draw_axes_with_legend(_format_heading(data, name))
    marks[name] = scatter.draw_points(data)
    if len(data.features) > 2 and not use_test_rows:
        marks["note"] = _draw_note(box, _format_projection_note(data))
    return marks


def draw_tree_predictions(
    scatter: FeatureScatter,
    grid: PredictionGrid,
    evaluation: TreeEvaluation,
    max_alpha: float = REGION_FILL_ALPHA,
) -> Marks:
    """Draw regions, a surface or a step line. `scatter` must plot every feature."""
    marks = {}
    if evaluation.leaf_count <= MAX_REGION_COUNT:
        marks["regions"] = scatter.draw_regions(evaluation.tree, evaluation.split_nodes, max_alpha)
    elif not scatter.is_curve:
        fill, intensity = compute_prediction_colors(scatter.data, evaluation.predict(grid.X))
        marks["surface"] = grid.draw_surface(fill, max_alpha * intensity)
    if scatter.is_curve:
        y = scatter.plot.y_axis(evaluation.predict(grid.X)[:, 0])
        marks["curve"] = draw_step_line(grid.edges[0], y, stroke=FOREGROUND, width=2.5)
    return marks


class PredictionScatter:
    """Predictions against true targets, which works for any number of features."""

    def __init__(self, box: Box, holdout: Holdout) -> None:
        data = holdout.train
        if data.task.is_classification:
            are_bands_low = box.height < MIN_LABELED_BAND_HEIGHT * len(data.class_names)
            labels = truncate_labels(data.class_names, box.left - 8)
            if are_bands_low and any(ELLIPSIS in label for label in labels):
                box = box._replace(left=max(box.left, compute_label_margin(data.class_names)))
            x_axis = Axis(-0.06, 1.06, *box.x_range, f"predicted {get_prediction_label(data)}")
            y_axis = Axis.from_bands(data.class_names, box.y_range, "true class")
        else:
            targets = np.append(data.y, holdout.test.y)
            x_title = f"true {data.target_name} (dashed: exactly right)"
            x_axis = Axis.from_values(targets, box.x_range, x_title)
            y_axis = Axis.from_values(targets, box.y_range, "predicted")
        self.data = data
        self.plot = Plot(box, x_axis, y_axis)

    def draw_axes_with_legend(self, heading: str) -> Marks:
        marks = draw_axes_with_legend(self.plot, self.data, heading)
        if self.data.task.is_regression:
            left, top, right, bottom = self.plot.box
            marks["perfect"] = draw_dashed_line(left, bottom, right, top)
        return marks

    def draw_points(self, data: Dataset, predictions: np.ndarray) -> Mark:
        """`predictions` has shape (n_samples, prediction_width), and covers every row of `data`."""
        y_true = data.y[data.plotted_indices]
        y_predicted = get_scalar_predictions(data, predictions)[data.plotted_indices]
        if data.task.is_classification:
            # A tree predicts one probability per leaf, so jitter separates the many ties.
            x = self.plot.x_axis(y_predicted) + 16 * compute_jitter(len(y_true))
            y = self.plot.y_axis.scale_with_jitter(y_true, dimension=1)
        else:
            x = self.plot.x_axis(y_true)
            y = self.plot.y_axis(y_predicted)
        style = compute_row_style(self.data, y_true)
        return create_mark("dots", x, y, size=compute_dot_size(data), alpha=0.8, **style)


class TreeFitPlot:
    """Any of `evaluations` over its rows: regions or a curve, or a PredictionScatter above two features.

    Pure leaves would put every row at a probability of 0 or 1. With `has_pure_leaves`, classification data
    is plotted on two of its features instead, without the model.
    """

    def __init__(
        self,
        pane: Pane,
        holdout: Holdout,
        evaluations: Sequence[TreeEvaluation],
        has_pure_leaves: bool = False,
    ) -> None:
        data = _concatenate_holdout(holdout)
        self.box = Box.from_pane(pane, bottom_margin=_MARGIN_WITH_NOTE)
        self._scatter: FeatureScatter | PredictionScatter
        self._grid: PredictionGrid | None = None  # only if every feature is plotted
        if len(data.features) <= 2:
            self._scatter = _create_scatter(data, self.box, evaluations[0])
            self._grid = self._scatter.create_grid({evaluation.tree for evaluation in evaluations})
        elif has_pure_leaves and data.task.is_classification:
            self._scatter = _create_scatter(data, self.box, evaluations[0])
        else:
            self._scatter = PredictionScatter(self.box, holdout)

    def draw_fit(
        self,
        evaluation: TreeEvaluation,
        use_test_rows: bool = False,
        highlighted_nodes: Sequence[int] = (),
        node_ids: np.ndarray | None = None,
    ) -> Marks:
        """Dim the rows outside `highlighted_nodes`. Regions with equal `node_ids` tween between trees."""
        data, name = _select_rows(evaluation.holdout, use_test_rows)
        # Row links number the test rows after the training rows.
        first_row = len(evaluation.holdout.train.plotted_indices) if use_test_rows else 0
        points = self._draw_points(evaluation, data, highlighted_nodes)
        note = self._format_note(evaluation)
        if np.any(points.columns.get("width")):
            note = f"Ringed: misclassified. {note}"
        marks = self._scatter.draw_axes_with_legend(_format_heading(data, name))
        marks[name] = points.with_columns(row=first_row + np.arange(len(data.plotted_indices)))
        marks["note"] = _draw_note(self.box, note)
        return marks | self._draw_model(evaluation, highlighted_nodes, node_ids)

    def _format_note(self, evaluation: TreeEvaluation) -> str:
        if not evaluation.split_nodes:
            return "A lone leaf gives every row the same answer."
        if isinstance(self._scatter, PredictionScatter):
            return "Rows sit by the tree's prediction."
        if self._grid is None:
            return _format_projection_note(self._scatter.data)
        if self._scatter.is_curve:
            return "The line is the tree's prediction."
        return "Shading is the tree's prediction."

    def _draw_points(
        self, evaluation: TreeEvaluation, data: Dataset, highlighted_nodes: Sequence[int]
    ) -> Mark:
        tree = evaluation.tree
        predictions = evaluation.predict(data.X)
        leaves = tree.apply(data.X[data.plotted_indices])
        if isinstance(self._scatter, PredictionScatter):
            points = self._scatter.draw_points(data, predictions)
        else:
            points = self._scatter.draw_points(data)
        points = points.with_columns(alpha=0.8, first_leaf=leaves, last_leaf=leaves)
        if data.task.is_classification and evaluation.split_nodes:
            is_error = (predictions.argmax(axis=1) != data.y)[data.plotted_indices]
            size = compute_dot_size(data) + 2 * is_error
            points = points.with_columns(
                stroke=FOREGROUND, size=size, width=is_error * size / 7, alpha=np.where(is_error, 1, 0.65)
            )
        if highlighted_nodes:
            is_highlighted = np.any([tree.is_in_subtree(node, leaves) for node in highlighted_nodes], axis=0)
            points = points.with_columns(alpha=np.where(is_highlighted, 1, 0.18))
        return points

    def _draw_model(
        self, evaluation: TreeEvaluation, highlighted_nodes: Sequence[int], node_ids: np.ndarray | None
    ) -> Marks:
        scatter = self._scatter
        if isinstance(scatter, PredictionScatter) or self._grid is None:
            return {}
        marks = draw_tree_predictions(scatter, self._grid, evaluation)
        if "regions" not in marks:
            return marks
        if node_ids is not None:
            columns = marks["regions"].columns
            leaves = columns["first_leaf"]
            marks["regions"] = marks["regions"].with_columns(id=columns["id"] - leaves + node_ids[leaves])
        if not scatter.is_curve:
            marks["regions"] = marks["regions"].with_columns(stroke=GRID_COLOR, width=1)
        if highlighted_nodes:
            nodes, corners = scatter.compute_node_boxes(evaluation.tree, evaluation.split_nodes)
            highlighted_corners = corners[:, np.isin(nodes, highlighted_nodes)]
            width = 3 if len(highlighted_nodes) <= 8 else 1.2
            outlines = create_span("cards", *highlighted_corners, stroke=ACCENT, width=width)
            marks[f"highlight {highlighted_nodes[-1]}"] = outlines
        return marks
