"""A boosted model that no plane can show. Rows are plotted by their target, or in a band for each leaf."""

import numpy as np

from explainer.animation.marks import Mark, Marks, create_mark, create_mark_from_rows, create_span
from explainer.formatting.split_conditions import BRANCH_LABELS, format_node_condition
from explainer.lessons.boosting.base_plot import ModelPlot
from explainer.lessons.boosting.captions import (
    MODEL_HEADING_WITH_DIAGONAL,
    MODEL_HEADING_WITH_LINES,
    RoundCaptions,
)
from explainer.lessons.boosting.compute import BoostingRound, BoostingRun
from explainer.plotting.axes import Axis, Box, Plot, compute_jitter, draw_dashed_line
from explainer.plotting.gain_curve import abbreviate_rule
from explainer.plotting.text_metrics import measure_text_width
from explainer.plotting.theme import BLUE, FOREGROUND, GRID_COLOR, MUTED, PANEL_COLOR
from explainer.trees import Tree

MAX_LEAVES_WITH_LINES = 64
MIN_CONDITION_WIDTH = 150
CONDITION_OFFSETS = (37, 16)  # below the plot, in pixels, for the root and for its children


class BandPlot(ModelPlot):
    def __init__(self, box: Box, run: BoostingRun, captions: RoundCaptions) -> None:
        super().__init__(box, run, captions)
        plotted = self.dataset.plotted_indices
        offsets = 0 if run.base_margin is None else run.base_margin[plotted]
        self.predictions = {
            round_count: run.predict_output(margins + offsets)
            for round_count, margins in run.iter_margins(self.dataset.X[plotted])
        }
        y_true = self.dataset.y[plotted]
        x_title = f"true {self.dataset.target_name}"
        if run.is_classifier:
            self.x_axis = Axis.from_bands(self.dataset.class_names, box.x_range, x_title)
            self.y_axis = Axis(-0.05, 1.05, *box.y_range, f"p({run.output_name})")
        else:
            self.x_axis = Axis.from_values(y_true, box.x_range, x_title)
            heights = np.concatenate([[self.x_axis.low, self.x_axis.high], *self.predictions.values()])
            self.y_axis = Axis.from_values(heights, box.y_range, "predicted", padding=0)
        self.model_plot = Plot(box, self.x_axis, self.y_axis)
        self.residual_plot = Plot(box, self.x_axis, self.residual_axis)
        self.x = self.x_axis.scale_with_jitter(y_true)

    def draw_model(self, round_count: int) -> Marks:
        x_axis, y_axis = self.x_axis, self.y_axis
        rows = self.dots.with_columns(x=self.x, y=y_axis(self.predictions[round_count]))
        if self.run.is_classifier:
            classes = np.arange(len(self.dataset.class_names))
            y = y_axis(classes == self.run.class_index)
            ideal = create_span(
                "rules", x_axis(classes - 0.42), y, x_axis(classes + 0.42), y, stroke=FOREGROUND, width=2
            )
            return self.model_plot.draw_axes(MODEL_HEADING_WITH_LINES) | {"rows": rows, "perfect": ideal}
        ideal = draw_dashed_line(
            x_axis.start, float(y_axis(x_axis.low)), x_axis.end, float(y_axis(x_axis.high))
        )
        axes = self.model_plot.draw_axes(MODEL_HEADING_WITH_DIAGONAL)
        return axes | {"rows": rows.with_columns(fill=BLUE), "perfect": ideal}

    def draw_residuals(self, round_: BoostingRound) -> Marks:
        return self.draw_stems(self.residual_plot, self.x, round_, has_tree=False)

    def draw_fitted_tree(self, round_: BoostingRound) -> Marks:
        leaves = round_.tree.leaves
        edges = self._compute_band_edges(round_.tree)
        band_width = edges[1] - edges[0]
        centers = (edges[1:] + edges[:-1]) / 2
        x = centers[np.searchsorted(leaves, round_.leaf_indices)] + 0.72 * band_width * compute_jitter(
            len(self.x)
        )
        plot = Plot(self.box, Axis.from_bands([""] * len(leaves), self.box.x_range), self.residual_axis)
        marks = self.draw_stems(plot, x, round_, has_tree=True)
        marks["leaves"] = self.draw_leaf_regions(edges, leaves)
        marks["dividers"] = create_span(
            "rules", edges[1:-1], self.box.top, edges[1:-1], self.box.bottom, stroke=GRID_COLOR, width=1
        )
        marks |= self._draw_leaf_levels(round_, centers, band_width)
        if self.run.is_classifier:
            marks["steps"] = self.draw_step_labels(round_, edges, leaves)
        return marks | self._draw_conditions(round_.tree, edges)

    def draw_thumbnail(self, round_: BoostingRound, box: Box, color: int) -> Mark:
        tree = round_.tree
        return self.draw_profile(self._compute_band_edges(tree), tree.value[tree.leaves, 0], box, color)

    def _compute_band_edges(self, tree: Tree) -> np.ndarray:
        return np.linspace(*self.box.x_range, len(tree.leaves) + 1)

    def _draw_leaf_levels(self, round_: BoostingRound, centers: np.ndarray, band_width: float) -> Marks:
        """Draw a line across each band. Bands as narrow as a dot get dots, which take one mark in all."""
        leaves = round_.tree.leaves
        heights = self.residual_axis(round_.leaf_levels[leaves])
        has_level = ~np.isnan(heights)
        start = {"y": float(self.residual_axis(0)), "alpha": 0}
        if len(leaves) > MAX_LEAVES_WITH_LINES:
            dots = create_mark("pins", centers[has_level], heights[has_level], fill=self.tree_color, size=5)
            return {f"means {round_.number}": dots.with_start(**start)}
        marks = {}
        for leaf, x, y in zip(
            leaves[has_level].tolist(), centers[has_level], heights[has_level], strict=True
        ):
            ends = [x - 0.44 * band_width, x + 0.44 * band_width]
            line = create_mark("lines", ends, [y, y], stroke=self.tree_color, width=4)
            marks[f"mean {round_.number} {leaf}"] = line.with_start(**start)
        return marks

    def _draw_conditions(self, tree: Tree, edges: np.ndarray) -> Marks:
        """Draw the top levels upside down: each condition is under the border between its two subtrees."""
        labels, brackets = [], []
        for node in tree.split_nodes[tree.depth[tree.split_nodes] < len(CONDITION_OFFSETS)].tolist():
            band_indices = np.searchsorted(
                tree.leaves, [node, tree.right[node], tree.last_descendant[node] + 1]
            )
            left, border, right = edges[band_indices]
            available_width = 2 * min(border - left, right - border) - 8
            if available_width <= MIN_CONDITION_WIDTH:
                continue
            y = self.box.bottom + CONDITION_OFFSETS[tree.depth[node]]
            condition = format_node_condition(self.dataset, tree, node, self.dataset.plotted_indices)
            condition = abbreviate_rule(condition, available_width - 68)
            labels.append({"x": border, "y": y, "text": condition, "fill": FOREGROUND})
            offset = measure_text_width(condition) / 2 + 20
            for x, branch_label in zip((border - offset, border + offset), BRANCH_LABELS, strict=True):
                labels.append({"x": x, "y": y, "text": branch_label, "fill": MUTED})
            brackets.append({"x": left + 3, "y": y - 10, "x1": right - 3, "y1": y + 9})
        return {
            "conditions": create_mark_from_rows("text", labels),
            "brackets": create_mark_from_rows("cards", brackets).with_columns(fill=PANEL_COLOR),
        }
