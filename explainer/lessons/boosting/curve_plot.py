"""A boosted model of one feature, drawn as a curve."""

import numpy as np

from explainer.animation.marks import Mark, Marks, create_mark, create_text
from explainer.formatting.numbers import format_subscript
from explainer.lessons.boosting.base_plot import ModelPlot
from explainer.lessons.boosting.captions import MODEL_HEADING, RoundCaptions
from explainer.lessons.boosting.compute import BoostingRound, BoostingRun
from explainer.lessons.boosting.formulas import format_tree_symbol
from explainer.plotting.axes import Axis, Box, Plot, draw_step_line
from explainer.plotting.legend import LabelPlacer, draw_axes_with_legend
from explainer.plotting.scatter import FeatureScatter
from explainer.plotting.text_metrics import measure_text_width

LABEL_SIZE = 22


class CurvePlot(ModelPlot):
    def __init__(self, box: Box, run: BoostingRun, captions: RoundCaptions) -> None:
        super().__init__(box, run, captions)
        self.scatter = FeatureScatter(self.dataset, box, 0, None)
        self.grid = self.scatter.create_grid(run.model.trees)
        self.predictions = {
            count: run.predict_output(margins) for count, margins in run.iter_margins(self.grid.X)
        }
        title = f"p({run.output_name})" if run.is_classifier else run.output_name
        heights = np.concatenate([run.plotted_targets, *self.predictions.values()])
        self.y_axis = Axis.from_values(heights, box.y_range, title, padding=0.07)
        self.model_plot = Plot(box, self.scatter.plot.x_axis, self.y_axis)
        self.residual_plot = Plot(box, self.scatter.plot.x_axis, self.residual_axis)
        self.rows = self.dots.with_columns(x=self.scatter.x, y=self.y_axis(run.plotted_targets))

    def draw_model(self, round_count: int) -> Marks:
        curve = self._draw_curve(round_count)
        if self.run.is_classifier:
            axes = draw_axes_with_legend(self.model_plot, self.dataset, MODEL_HEADING)
        else:
            axes = self.model_plot.draw_axes(MODEL_HEADING)
        symbol = ("p" if self.run.is_classifier else "F") + format_subscript(round_count)
        return axes | {"rows": self.rows, "model": curve, "name": self._draw_label(symbol, curve, self.rows)}

    def draw_update(self, round_: BoostingRound) -> Marks:
        corners = self._draw_curve(round_.number).columns
        previous_y = np.repeat(self.y_axis(self.predictions[round_.number - 1]), 2)
        area = create_mark(
            "areas", corners["x"], corners["y"], base=previous_y, fill=self.tree_color, fill_alpha=0.35
        )
        return {"change": area.with_start(y=previous_y)}

    def draw_residuals(self, round_: BoostingRound) -> Marks:
        return self.draw_stems(self.residual_plot, self.scatter.x, round_, has_tree=False)

    def draw_fitted_tree(self, round_: BoostingRound) -> Marks:
        marks = self.draw_stems(self.residual_plot, self.scatter.x, round_, has_tree=True)
        edges, leaves = self._find_intervals(round_)
        levels = self.residual_axis(np.nan_to_num(round_.leaf_levels[leaves]))
        curve = draw_step_line(edges, levels, stroke=self.tree_color, width=3.5)
        marks["leaves"] = self.draw_leaf_regions(edges, leaves)
        marks[f"tree {round_.number}"] = curve.with_start(y=float(self.residual_axis(0)))
        if self.run.is_classifier:
            marks["steps"] = self.draw_step_labels(round_, edges, leaves)
        else:
            marks["name"] = self._draw_label(format_tree_symbol(round_), curve, marks["rows"])
        return marks

    def draw_thumbnail(self, round_: BoostingRound, box: Box, color: int) -> Mark:
        edges, leaves = self._find_intervals(round_)
        return self.draw_profile(edges, round_.tree.value[leaves, 0], box, color)

    def _draw_curve(self, round_count: int) -> Mark:
        heights = self.y_axis(self.predictions[round_count])
        return draw_step_line(self.grid.edges[0], heights, stroke=self.model_color, width=3.5)

    def _find_intervals(self, round_: BoostingRound) -> tuple[np.ndarray, np.ndarray]:
        """Return the pixel edges of the intervals on which the tree is constant, and the leaf of each."""
        leaves = round_.tree.apply(self.grid.X)
        starts = np.flatnonzero(np.diff(leaves, prepend=-1))
        return self.grid.edges[0][[*starts, -1]], leaves[starts]

    def _draw_label(self, text: str, curve: Mark, rows: Mark) -> Mark:
        """Put `text` near `curve`, clear of the curve and of `rows`."""
        x = np.arange(curve.columns["x"][0], curve.columns["x"][-1], 4)
        y = np.interp(x, curve.columns["x"], curve.columns["y"])
        # The curve's points count twice, so the label avoids it more strongly than the rows.
        placer = LabelPlacer(
            self.box, np.concatenate([self.scatter.x, x, x]), np.concatenate([rows.columns["y"], y, y])
        )
        anchor = int(0.6 * len(x))
        position = placer.reserve_position(
            measure_text_width(text, LABEL_SIZE, True), x[anchor], y[anchor] - 24
        )
        return create_text(*position, text, size=LABEL_SIZE, bold=1, fill=curve.columns["stroke"])
