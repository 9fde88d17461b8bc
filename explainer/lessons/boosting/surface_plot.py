"""A boosted model of two features, drawn as a surface."""

from dataclasses import replace
from functools import cache

import numpy as np

from explainer.animation.marks import Mark, Marks, create_mark_from_rows, create_span
from explainer.formatting.numbers import format_fixed
from explainer.lessons.boosting.base_plot import ModelPlot, link_to_leaves
from explainer.lessons.boosting.captions import MODEL_HEADING, RESIDUAL_SIGN_LABELS, RoundCaptions
from explainer.lessons.boosting.compute import BoostingRound, BoostingRun
from explainer.plotting.axes import Axis, Box, draw_heading
from explainer.plotting.legend import LabelPlacer, draw_legend
from explainer.plotting.scatter import (
    REGION_FILL_ALPHA,
    FeatureScatter,
    compute_dot_size,
    compute_prediction_colors,
)
from explainer.plotting.text_metrics import measure_text_width
from explainer.plotting.theme import BACKGROUND, BLUE, FOREGROUND, MUTED, ORANGE

VALUE_SIZE = 17


class SurfacePlot(ModelPlot):
    def __init__(self, box: Box, run: BoostingRun, captions: RoundCaptions) -> None:
        super().__init__(box, run, captions)
        self.scatter = FeatureScatter(self.dataset, box, 0, 1)
        self._get_leaf_boxes = cache(self.scatter.compute_leaf_boxes)
        grid = self.scatter.create_grid(run.model.trees)
        max_alpha = 0.3 if run.is_classifier else 0.55
        self.surfaces = {}
        for round_count, margins in run.iter_margins(grid.X):
            colors, strengths = compute_prediction_colors(self.dataset, run.model.apply_inverse_link(margins))
            self.surfaces[round_count] = grid.draw_surface(colors, max_alpha * strengths)
        # With two classes, a residual has the color of the class towards which it moves the model.
        self.negative_color = MUTED if run.output_count > 1 else BLUE
        self.positive_color = self.model_color if run.is_classifier else ORANGE

    def draw_model(self, round_count: int) -> Marks:
        return self.scatter.draw_axes_with_legend(MODEL_HEADING) | {
            "model": self.surfaces[round_count],
            "rows": self.scatter.dots.with_columns(alpha=0.9),
        }

    def draw_residuals(self, round_: BoostingRound) -> Marks:
        return self._draw_sized_residuals(round_, has_tree=False)

    def draw_fitted_tree(self, round_: BoostingRound) -> Marks:
        marks = self._draw_sized_residuals(round_, has_tree=True)
        leaves, corners = self._get_leaf_boxes(round_.tree)
        regions = self._draw_regions(round_, corners, alpha_factor=1.5).with_columns(
            stroke=FOREGROUND, width=1.5
        )
        return marks | {
            "rows": link_to_leaves(marks["rows"], round_.leaf_indices),
            f"tree {round_.number}": link_to_leaves(regions, leaves),
            "values": self._draw_leaf_values(round_),
        }

    def draw_thumbnail(self, round_: BoostingRound, box: Box, color: int) -> Mark:
        _, (x, y, x1, y1) = self._get_leaf_boxes(round_.tree)
        x_axis = Axis(*self.box.x_range, box.left + 3, box.right - 3)
        y_axis = Axis(self.box.top, self.box.bottom, box.top + 3, box.bottom - 3)
        corners = np.array([x_axis(x), y_axis(y), x_axis(x1), y_axis(y1)])
        return replace(self._draw_regions(round_, corners, alpha_factor=3), layer="bars")

    def _draw_sized_residuals(self, round_: BoostingRound, *, has_tree: bool) -> Marks:
        max_residual = max(-self.residual_axis.low, self.residual_axis.high)
        sizes = 2.5 + 1.9 * compute_dot_size(self.dataset) * (np.abs(round_.residuals) / max_residual) ** 0.7
        rows = self.dots.with_columns(
            x=self.scatter.x,
            y=self.scatter.y,
            size=sizes,
            alpha=0.8,
            fill=self._color_by_sign(round_.residuals),
        )
        legend_style = {"fill": np.array([self.negative_color, self.positive_color]), "shape": np.zeros(2)}
        legend, legend_left = draw_legend(list(RESIDUAL_SIGN_LABELS), legend_style, self.box.right, 260)
        heading = self.captions.format_residual_heading(round_, has_tree=has_tree, is_by_size=True)
        axes = self.scatter.plot.draw_axes("") | draw_heading(heading, self.box.left, legend_left)
        return legend | axes | {"rows": rows}

    def _draw_regions(self, round_: BoostingRound, corners: np.ndarray, alpha_factor: float) -> Mark:
        """`corners` is (4, n_leaves): each leaf's x, y, x1 and y1 in pixels."""
        leaves, _ = self._get_leaf_boxes(round_.tree)
        values = round_.tree.value[leaves, 0]
        strengths = np.minimum(1, np.abs(values) / self.max_step) ** 0.5
        fill_alpha = alpha_factor * REGION_FILL_ALPHA * strengths
        return create_span("regions", *corners, fill=self._color_by_sign(values), fill_alpha=fill_alpha)

    def _draw_leaf_values(self, round_: BoostingRound) -> Mark:
        """Label each leaf whose region is large enough."""
        labels = []
        leaves, corners = self._get_leaf_boxes(round_.tree)
        for leaf, (left, bottom, right, top) in zip(leaves, corners.T, strict=True):
            text = format_fixed(round_.tree.value[leaf, 0], self.captions.formulas.decimals)
            width = measure_text_width(text, VALUE_SIZE, True)
            if right - left > width + 8 and bottom - top >= 2 * VALUE_SIZE:
                is_inside = round_.leaf_indices == leaf
                placer = LabelPlacer(
                    Box(left, top, right, bottom), self.scatter.x[is_inside], self.scatter.y[is_inside]
                )
                x, y = placer.reserve_position(width, (left + right) / 2, (top + bottom) / 2)
                labels.append({"x": x, "y": y, "text": text})
        return create_mark_from_rows("text", labels).with_columns(
            fill=FOREGROUND, stroke=BACKGROUND, size=VALUE_SIZE, bold=1
        )

    def _color_by_sign(self, values: np.ndarray) -> np.ndarray:
        return np.where(values > 0, self.positive_color, self.negative_color)
