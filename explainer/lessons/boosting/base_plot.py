"""What the three ways to draw a boosted model and its residuals have in common."""

from abc import ABC, abstractmethod

import numpy as np

from explainer.animation.marks import Mark, Marks, create_mark, create_mark_from_rows, create_span
from explainer.formatting.numbers import format_fixed
from explainer.lessons.boosting.captions import RoundCaptions
from explainer.lessons.boosting.compute import BoostingRound, BoostingRun
from explainer.plotting.axes import Axis, Box, Plot, draw_step_line
from explainer.plotting.scatter import compute_dot_size
from explainer.plotting.text_metrics import measure_text_width
from explainer.plotting.theme import (
    ACCENT,
    BACKGROUND,
    BLUE,
    GRID_COLOR,
    MUTED,
    ORANGE,
    get_class_color,
    get_class_style,
)

MAX_ROWS_WITH_STEMS = 400


class ModelPlot(ABC):
    """Draws into two panes of the same size: the model so far, and one round's residuals."""

    def __init__(self, box: Box, run: BoostingRun, captions: RoundCaptions) -> None:
        self.box = box
        self.run = run
        self.captions = captions
        self.dataset = dataset = run.dataset
        if run.is_classifier:
            style = get_class_style(dataset.y[dataset.plotted_indices].astype(int)) | {"alpha": 0.7}
            self.tree_color = ACCENT
            self.model_color = int(get_class_color(run.class_index))
        else:
            style = {"fill": MUTED, "alpha": 0.45}
            self.tree_color = ORANGE
            self.model_color = BLUE
        row_indices = np.arange(len(dataset.plotted_indices))
        self.dots = create_mark("dots", 0, 0, size=compute_dot_size(dataset) - 1, row=row_indices, **style)

        # Every round shares these scales, so that residuals and trees are seen to shrink.
        levels = [round_.leaf_levels[round_.leaf_indices] for round_ in run.rounds]
        heights = np.concatenate([*levels, *(round_.residuals for round_ in run.rounds)])
        extent = [heights.min(), heights.max(), 0]
        self.residual_axis = Axis.from_values(extent, box.y_range, captions.residual_axis_title)
        largest_steps = [np.abs(round_.tree.value[round_.tree.leaves]).max() for round_ in run.rounds]
        self.max_step = float(np.quantile(largest_steps, 0.95)) or 1

    @abstractmethod
    def draw_model(self, round_count: int) -> Marks:
        """Draw the model after `round_count` rounds."""

    def draw_update(self, round_: BoostingRound) -> Marks:
        """Return the marks, in addition to `draw_model`'s, that show what this round added."""
        return {}

    @abstractmethod
    def draw_residuals(self, round_: BoostingRound) -> Marks: ...

    @abstractmethod
    def draw_fitted_tree(self, round_: BoostingRound) -> Marks:
        """Draw the residuals with the tree that was fitted to them."""

    @abstractmethod
    def draw_thumbnail(self, round_: BoostingRound, box: Box, color: int) -> Mark: ...

    def draw_pending_residuals(self) -> Marks:
        """Draw the first round's residuals faintly, for the step before they are explained."""
        marks = self.draw_residuals(self.run.rounds[0])
        marks.pop("stems", None)
        return marks | {"rows": marks["rows"].with_columns(alpha=0.14)}

    def draw_stems(self, plot: Plot, x: np.ndarray, round_: BoostingRound, *, has_tree: bool) -> Marks:
        """Draw each residual as a point on a line from zero, at the pixel positions `x`."""
        y = self.residual_axis(round_.residuals)
        zero = float(self.residual_axis(0))
        heading = self.captions.format_residual_heading(round_, has_tree=has_tree, is_by_size=False)
        stem_alpha = 0.16 if len(x) <= MAX_ROWS_WITH_STEMS else 0
        rows = self.dots.with_columns(x=x, y=y)
        return plot.draw_axes(heading) | {
            "zero": create_span(
                "rules", self.box.left, zero, self.box.right, zero, stroke=GRID_COLOR, width=1.5
            ),
            "stems": create_span("rules", x, zero, x, y, stroke=MUTED, width=1, alpha=stem_alpha),
            "rows": link_to_leaves(rows, round_.leaf_indices) if has_tree else rows,
        }

    def draw_leaf_regions(self, edges: np.ndarray, leaves: np.ndarray) -> Mark:
        """Draw a clickable band for each of `leaves`, between consecutive `edges`."""
        return link_to_leaves(
            create_span("regions", edges[:-1], self.box.top, edges[1:], self.box.bottom), leaves
        )

    def draw_step_labels(self, round_: BoostingRound, edges: np.ndarray, leaves: np.ndarray) -> Mark:
        """Label each leaf with its Newton step, which differs from the mean residual that its line shows."""
        labels = []
        middle = (self.box.top + self.box.bottom) / 2
        for left, right, leaf in zip(edges[:-1], edges[1:], leaves, strict=True):
            text = f"step {format_fixed(round_.tree.value[leaf, 0], 2)}"
            y = float(self.residual_axis(np.nan_to_num(round_.leaf_levels[leaf])))
            if measure_text_width(text, 16, True) + 4 <= right - left:
                labels.append({"x": (left + right) / 2, "y": y + 18 if y < middle else y - 18, "text": text})
        return create_mark_from_rows("text", labels).with_columns(
            fill=self.tree_color, stroke=BACKGROUND, bold=1
        )

    def draw_profile(self, edges: np.ndarray, values: np.ndarray, box: Box, color: int) -> Mark:
        """Draw a tree's leaf `values` as a step line, scaled from the main plot into `box`."""
        x_axis = Axis(self.box.left, self.box.right, box.left + 4, box.right - 4)
        y_axis = Axis(-self.max_step, self.max_step, box.bottom - 6, box.top + 6)
        return draw_step_line(x_axis(edges), y_axis(values), stroke=color, width=2.5)


def link_to_leaves(mark: Mark, leaves: np.ndarray) -> Mark:
    return mark.with_columns(first_leaf=leaves, last_leaf=leaves)
