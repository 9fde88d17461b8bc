"""One bag's tree, drawn with the rows."""

from collections.abc import Sequence

import numpy as np

from explainer.analysis.evaluation import TreeEvaluation
from explainer.animation.marks import Mark, Marks, create_span
from explainer.datasets import Dataset
from explainer.datasets.train_test_split import Holdout
from explainer.lessons.bootstrap import plot_captions
from explainer.lessons.bootstrap.compute import Bag, rank_features
from explainer.plotting.axes import Box
from explainer.plotting.decision_regions import PredictionScatter, draw_tree_predictions
from explainer.plotting.scatter import FeatureScatter, compute_dot_size, make_hollow
from explainer.plotting.theme import ACCENT

_MAX_THICK_OUTLINE_COUNT = 25


class TreePlot:
    """With at most two features, draws the tree's prediction function.

    With more, draws the rows by their two most important features (classification), or by their
    predicted and true values (regression).
    """

    def __init__(self, box: Box, data: Dataset, bags: Sequence[Bag]) -> None:
        self._data = data
        self._targets = data.y[data.plotted_indices]
        self.shows_all_features = len(data.features) <= 2
        self._is_projection = not self.shows_all_features and data.task.is_classification
        features = [0, 1] if self.shows_all_features else rank_features(bags, len(data.features))
        self.scatter = FeatureScatter.from_ranked_features(data, box, features)
        self._prediction_scatter = PredictionScatter(box, Holdout(data, data))

    def draw_rows(self) -> Marks:
        return self.scatter.plot.draw_axes(plot_captions.ROWS_HEADING) | {"rows": self.scatter.dots}

    def draw_bag(self, bag: Bag) -> Marks:
        marks = self.scatter.plot.draw_axes(plot_captions.format_bag_heading(bag.number))
        return marks | {"rows": _style_dots(self.scatter.dots, bag, bag.sample_counts)}

    def draw_fit(self, bag: Bag) -> Marks:
        if self._is_projection:
            heading = plot_captions.format_projected_bag_heading(self._data, bag.number)
        else:
            heading = plot_captions.format_fit_heading(bag.number)
        return self._draw_tree(bag, heading, bag.sample_counts)

    def draw_test(self, bag: Bag) -> Marks:
        is_classification = self._data.task.is_classification
        if self._is_projection:
            heading = plot_captions.format_projected_errors_heading(self._data, bag.number)
        else:
            heading = plot_captions.format_test_heading(bag.number, outlines_errors=is_classification)
        marks = self._draw_tree(bag, heading, bag.sample_counts, dims_in_bag_rows=True)
        if is_classification:
            marks["wrong"] = self._outline_rows(bag.is_out_of_bag & (bag.predictions != self._targets))
        elif self.shows_all_features and self.scatter.is_curve:
            marks["errors"] = self._draw_residuals(bag)
        return marks

    def draw_without_bag(self, bag: Bag) -> Marks:
        """Draw every row as if it was sampled once."""
        sample_counts = np.ones_like(bag.sample_counts)
        if not self._is_projection:
            return self._draw_tree(bag, plot_captions.format_single_tree_heading(bag.number), sample_counts)
        heading = plot_captions.format_projected_errors_heading(self._data, bag.number)
        marks = self._draw_tree(bag, heading, sample_counts)
        return marks | {"wrong": self._outline_rows(bag.predictions != self._targets)}

    def _draw_tree(
        self, bag: Bag, heading: str, sample_counts: np.ndarray, dims_in_bag_rows: bool = False
    ) -> Marks:
        data = self._data
        if self.shows_all_features or self._is_projection:
            marks = self.scatter.plot.draw_axes(heading)
            dots = self.scatter.dots
        else:
            marks = self._prediction_scatter.draw_axes_with_legend(heading)
            dots = self._prediction_scatter.draw_points(data, bag.tree.predict(data.X))
            dots = dots.with_columns(row=np.arange(len(self._targets)))
        marks = marks | {"rows": _style_dots(dots, bag, sample_counts, dims_in_bag_rows)}
        if self.shows_all_features:
            evaluation = TreeEvaluation.from_full_tree(Holdout(data, data), bag.tree)
            tree_marks = draw_tree_predictions(self.scatter, self.scatter.create_grid([bag.tree]), evaluation)
            # Distinct names make one tree fade into the next, and not tween.
            marks |= {f"{name} {bag.number}": mark for name, mark in tree_marks.items()}
        return marks

    def _draw_residuals(self, bag: Bag) -> Mark:
        x = self.scatter.x[bag.is_out_of_bag]
        target_y = self.scatter.y[bag.is_out_of_bag]
        prediction_y = self.scatter.plot.y_axis(bag.predictions[bag.is_out_of_bag])
        return create_span("rules", x, target_y, x, prediction_y, stroke=ACCENT, width=2)

    def _outline_rows(self, row_mask: np.ndarray) -> Mark:
        """Many outlines are thinner and smaller, so that they do not hide the rows."""
        padding, width = (4, 2.5) if row_mask.sum() <= _MAX_THICK_OUTLINE_COUNT else (1, 1)
        x = self.scatter.x[row_mask]
        y = self.scatter.y[row_mask] - 1
        radius = compute_dot_size(self._data) * 0.75 + padding
        return create_span(
            "cards", x - radius, y - radius, x + radius, y + radius, stroke=ACCENT, width=width
        )


def _style_dots(dots: Mark, bag: Bag, sample_counts: np.ndarray, dims_in_bag_rows: bool = False) -> Mark:
    """Make each dot's area proportional to its sample count, and make it hollow if that is 0."""
    is_out_of_bag = sample_counts == 0
    size = dots.columns["size"] * np.sqrt(np.maximum(sample_counts, 1))
    alpha = np.where(is_out_of_bag, 1, 0.18) if dims_in_bag_rows else np.where(is_out_of_bag, 0.75, 0.9)
    return make_hollow(dots, is_out_of_bag).with_columns(
        size=size, alpha=alpha, first_leaf=bag.leaf_indices, last_leaf=bag.leaf_indices
    )
