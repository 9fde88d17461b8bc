"""One numeric feature between two strips for its missing values, with a gain curve for each side."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from explainer.analysis.split_search import FeatureScan
from explainer.animation.marks import Marks, create_mark, create_span, create_text
from explainer.animation.timeline import DragHandle, Scene
from explainer.datasets import Dataset
from explainer.lessons.missing import captions
from explainer.lessons.missing.compute import LEFT, RIGHT, DirectionSearch, GroupMeans, MedianImputation
from explainer.plotting.axes import Axis, Box, Plot, compute_jitter, draw_dashed_line, draw_heading
from explainer.plotting.bar_chart import draw_bar_chart, draw_target_distribution
from explainer.plotting.gain_curve import AFTER_SWEEP_TIMING, SWEEP_TIMING
from explainer.plotting.layout import SPLIT_LEFT
from explainer.plotting.legend import draw_axes_with_legend, draw_legend
from explainer.plotting.scatter import REGION_FILL_ALPHA, FeatureScatter, compute_prediction_colors
from explainer.plotting.table import format_column_cells
from explainer.plotting.table_excerpt import TableExcerpt
from explainer.plotting.theme import ACCENT, BACKGROUND, FOREGROUND, GRID_COLOR, MUTED, get_class_color
from explainer.plotting.tree_diagram import TreeDiagram
from explainer.plotting.tree_layout import compute_node_regions
from explainer.trees import Tree

ROWS_PANE, CHART_PANE, TREE_PANE = PANES = SPLIT_LEFT.create_panes("rows", "chart", "tree")
ROWS_BOX = Box.from_pane(ROWS_PANE)
CHART_BOX = Box.from_pane(CHART_PANE, bottom_margin=28)
STRIP_WIDTH = 76
STRIP_X = frozendict({LEFT: ROWS_BOX.left + STRIP_WIDTH / 2, RIGHT: ROWS_BOX.right - STRIP_WIDTH / 2})
MOVE_DURATION_MS = 600
MAX_MOVE_DELAY_MS = 300
# A sweep is delayed, so that the rows with missing values reach their strip first.
_SWEEP_TIMING = {**SWEEP_TIMING, "delay": SWEEP_TIMING["delay"] + 500}
_AFTER_SWEEP_TIMING = {**AFTER_SWEEP_TIMING, "delay": AFTER_SWEEP_TIMING["delay"] + 500}


def create_scene(rows: Marks, chart: Marks, tree: Marks) -> Scene:
    return {ROWS_PANE.name: rows, CHART_PANE.name: chart, TREE_PANE.name: tree}


def draw_tree_heading(heading: str) -> Marks:
    return draw_heading(heading, 4, 240)


def get_mean_color(groups: GroupMeans) -> int:
    return MUTED if groups.class_index is None else get_class_color(groups.class_index)


def compute_region_style(data: Dataset, predictions: np.ndarray) -> dict[str, Any]:
    """Return the fill columns of regions with the (n_regions, prediction_width) `predictions`."""
    fill, confidence = compute_prediction_colors(data, predictions)
    return {"fill": fill, "fill_alpha": REGION_FILL_ALPHA * (0.25 + 0.75 * confidence)}


class MissingValueScenes:
    """A `side` argument is where the rows with missing values are drawn: LEFT, RIGHT, or None if imputed."""

    def __init__(self, root: DirectionSearch) -> None:
        self.root = root
        self.data = data = root.data
        self.is_missing = np.isnan(data.X[:, 0])
        self.scatter = FeatureScatter(data, ROWS_BOX, 0, None)
        x_range = (ROWS_BOX.left + STRIP_WIDTH, ROWS_BOX.right - STRIP_WIDTH)
        self.x_axis = Axis.from_values(data.X[:, 0], x_range, data.features[0].title)
        self.plot = Plot(ROWS_BOX, self.x_axis, self.scatter.plot.y_axis)

    def draw_start(self) -> Scene:
        return self._draw_before_split(self.root.row_mask, self._draw_missing_targets())

    def draw_group_means(self, groups: GroupMeans) -> Scene:
        if groups.means.min() < 0:  # a bar cannot show a negative mean
            return self._draw_before_split(self.is_missing, self._draw_missing_targets())
        means = groups.means[list(captions.GROUP_LABELS)]
        chart = draw_bar_chart(
            CHART_BOX,
            captions.format_means_heading(groups),
            list(captions.GROUP_LABELS.values()),
            means,
            [captions.format_mean(self.data, mean) for mean in means],
            get_mean_color(groups),
        )
        return self._draw_before_split(self.is_missing, chart)

    def draw_side(
        self, search: DirectionSearch, side: int, curve_sides: Sequence[int], *, is_chosen: bool
    ) -> Scene:
        """Draw the best split for `side`, and the gain curves of `curve_sides`."""
        scan = search.scans_by_side[side]
        sweep = not is_chosen
        diagram = TreeDiagram(TREE_PANE, self.data, search.build_tree(side))
        rows = self._draw_rows(captions.format_node_heading(search), side, search.row_mask, diagram)
        rows |= self._draw_threshold(scan, ROWS_BOX, sweep)
        rows |= self._draw_child_regions(diagram.tree, search.node, side)
        scans = {captions.format_side_label(key): search.scans_by_side[key] for key in curve_sides}
        tree = diagram.draw_tree({0, search.node}, {}, search.node, animate_rows=is_chosen)
        heading = captions.CHOSEN_SPLIT_HEADING if is_chosen else captions.format_side_heading(side)
        gains = self._draw_gain_curves(scans, scan, search.best_scan.gain, sweep)
        return create_scene(rows, gains, tree | draw_tree_heading(heading))

    def draw_imputation(self, imputation: MedianImputation) -> Scene:
        imputed = imputation.search.data
        diagram = TreeDiagram(TREE_PANE, imputed, imputation.search.tree)
        excerpt = TableExcerpt(TREE_PANE, imputed, self.is_missing)
        original_cells = format_column_cells(self.data, self.data.features[0].column, excerpt.rows)
        imputed_cells = np.where(
            self.is_missing[excerpt.rows], captions.format_median(imputation), original_cells
        )
        table = excerpt.draw_table(
            {captions.ORIGINAL_COLUMN_LABEL: original_cells, captions.IMPUTED_LABEL: imputed_cells.tolist()}
        )
        scan = imputation.original_scan
        return create_scene(
            self._draw_rows(captions.IMPUTED_ROWS_HEADING, None, self.is_missing, diagram),
            self._draw_gain_curves({captions.KEPT_LABEL: scan}, None, scan.gain, sweep=False),
            diagram.draw_tree((), {}, 0) | draw_tree_heading(captions.IMPUTED_TREE_HEADING) | table,
        )

    def draw_refit(self, imputation: MedianImputation) -> Scene:
        search = imputation.search
        diagram = TreeDiagram(TREE_PANE, search.data, search.tree)
        rows = self._draw_rows(captions.IMPUTED_ROWS_HEADING, None, search.row_mask, diagram)
        rows |= self._draw_threshold(search.best_scan, ROWS_BOX, sweep=True)
        rows |= self._draw_child_regions(search.tree, 0, None)
        scans = {captions.KEPT_LABEL: imputation.original_scan, captions.IMPUTED_LABEL: search.best_scan}
        gains = self._draw_gain_curves(scans, search.best_scan, imputation.original_scan.gain, sweep=True)
        tree = diagram.draw_tree({0}, {}, 0, animate_rows=True)
        return create_scene(rows, gains, tree | draw_tree_heading(captions.IMPUTED_TREE_HEADING))

    def create_handles(self, scan: FeatureScan) -> list[DragHandle]:
        positions = self.x_axis(scan.plotted_candidates["threshold"])
        return [DragHandle(pane.name, "x", positions) for pane in (ROWS_PANE, CHART_PANE)]

    def _draw_missing_targets(self) -> Marks:
        return draw_target_distribution(CHART_BOX, self.data, self.is_missing, captions.MISSING_ROWS_HEADING)

    def _draw_before_split(self, is_highlighted: np.ndarray, chart: Marks) -> Scene:
        diagram = TreeDiagram(TREE_PANE, self.data, self.root.tree)
        rows = self._draw_rows(captions.format_dataset_heading(self.data), RIGHT, is_highlighted, diagram)
        table = TableExcerpt(TREE_PANE, self.data, self.is_missing).draw_table()
        return create_scene(rows, chart, diagram.draw_tree((), {}, 0) | table)

    def _draw_rows(
        self, heading: str, side: int | None, is_highlighted: np.ndarray, diagram: TreeDiagram
    ) -> Marks:
        """`is_highlighted` is (n_samples,). Each row is linked to its leaf in `diagram`."""
        box = ROWS_BOX
        data = self.data
        rows = data.plotted_indices
        missing_x: float | np.ndarray
        if side is None:
            missing_x = float(self.x_axis(np.nanmedian(data.X[:, 0])))
            label = create_text(missing_x, box.top + 8, captions.MEDIAN_LABEL, stroke=BACKGROUND)
            label_name = "median label"
        else:
            missing_x = STRIP_X[side] + (STRIP_WIDTH - 18) * compute_jitter(len(rows))
            label = create_text(STRIP_X[side], box.bottom + 33, captions.MISSING_LABEL)
            label_name = "missing label"
        if data.task.is_classification:
            marks = draw_axes_with_legend(self.plot, data, heading)
        else:
            marks = self.plot.draw_axes(heading)
        is_missing = self.is_missing[rows]
        dots = self.scatter.dots.with_columns(
            x=np.where(is_missing, missing_x, self.x_axis(data.X[rows, 0])),
            alpha=np.where(is_highlighted[rows], 0.88, 0.14),
            first_leaf=diagram.leaf_indices[rows],
            last_leaf=diagram.leaf_indices[rows],
            delay=np.where(is_missing, MAX_MOVE_DELAY_MS * (0.5 + compute_jitter(len(rows), 1)), 0),
            duration_ms=MOVE_DURATION_MS,
        )
        left = self.x_axis.start
        right = self.x_axis.end
        return marks | {
            "rows": dots,
            "left strip": draw_dashed_line(left, box.top, left, box.bottom, stroke=GRID_COLOR),
            "right strip": draw_dashed_line(right, box.top, right, box.bottom, stroke=GRID_COLOR),
            label_name: label.with_columns(bold=1, fill=FOREGROUND),
        }

    def _draw_child_regions(self, tree: Tree, node: int, side: int | None) -> Marks:
        """Draw the predictions of the children of `node`, and of the strip that one of them includes."""
        bounds = dict(compute_node_regions(tree, {0, node}, {0: 0}, ((), ()))[0])
        nodes = np.array([tree.left[node], tree.right[node]])
        left = self.x_axis([bounds[child][0] for child in nodes])
        right = self.x_axis([bounds[child][2] for child in nodes])
        ids = [0, 1]
        if side is not None:
            nodes = np.append(nodes, nodes[0] if side == LEFT else nodes[1])
            left = np.append(left, STRIP_X[side] - STRIP_WIDTH / 2)
            right = np.append(right, STRIP_X[side] + STRIP_WIDTH / 2)
            ids.append(2 + side)  # each strip has its own id, so it fades and does not cross the plot
        links = {"first_leaf": nodes, "last_leaf": tree.last_descendant[nodes], "id": ids}
        if self.data.task.is_classification:
            style = compute_region_style(self.data, tree.value[nodes])
            regions = create_span("regions", left, ROWS_BOX.top, right, ROWS_BOX.bottom, **style, **links)
            return {"regions": regions}
        y = self.plot.y_axis(tree.value[nodes, 0])
        return {
            "means": create_span("bars", left, y - 2, right, y + 2, fill=FOREGROUND, **links),
            "mean name": create_text(
                ROWS_BOX.right, 14, captions.MEAN_LEGEND, align="right", fill=FOREGROUND
            ),
        }

    def _draw_threshold(self, scan: FeatureScan, box: Box, sweep: bool) -> Marks:
        """Draw the best threshold and the dragged one. With `sweep`, a line first passes over them all."""
        x = self.x_axis(scan.plotted_candidates["threshold"])
        dragged = create_span("rules", x, box.top, x, box.bottom, when="dragged", stroke=ACCENT, width=3.5)
        best = dragged.with_columns(x=x[scan.best_index], x1=x[scan.best_index], when="still")
        if not sweep:
            return {"threshold": best, "dragged threshold": dragged}
        moving = best.with_columns(x=x[-1], x1=x[-1], when="moving", **_SWEEP_TIMING)
        return {
            "threshold": best.with_columns(**_AFTER_SWEEP_TIMING).with_start(alpha=0),
            "dragged threshold": dragged,
            "sweep": moving.with_start(x=x[0], x1=x[0]),
        }

    def _draw_gain_curves(
        self, scans: Mapping[str, FeatureScan], active: FeatureScan | None, max_gain: float, sweep: bool
    ) -> Marks:
        """Draw a curve for each of `scans`, by label. The `active` one is highlighted, with its threshold."""
        box = CHART_BOX
        x_axis = Axis(self.x_axis.low, self.x_axis.high, self.x_axis.start, self.x_axis.end)
        y_axis = Axis(0, 1.15 * (max_gain or 1), *box.y_range)
        marks = dict(Plot(box, x_axis, y_axis).draw_axes(""))
        if active:
            marks |= self._draw_threshold(active, box, sweep)
        colors = np.array([ACCENT if scan is active else MUTED for scan in scans.values()])
        for (label, scan), color in zip(scans.items(), colors.tolist(), strict=True):
            x = x_axis(scan.plotted_candidates["threshold"])
            y = y_axis(scan.plotted_candidates["gain"])
            curve = create_mark("lines", x, y, stroke=color, width=3 if scan is active else 1.5)
            peak = create_mark("pins", x[scan.best_index], y[scan.best_index], fill=color, size=12)
            if sweep and scan is active:
                curve = curve.with_columns(order=x, reveal_limit=x[-1], **_SWEEP_TIMING)
                curve = curve.with_start(reveal_limit=x[0] - 1)
                peak = peak.with_columns(**_AFTER_SWEEP_TIMING).with_start(alpha=0)
            marks |= {f"curve {label}": curve, f"peak {label}": peak}
        style = {"fill": colors, "shape": np.zeros_like(colors)}
        legend, legend_left = draw_legend(list(scans), style, box.right, 380)
        return marks | legend | draw_heading(captions.GAIN_HEADING, box.left, legend_left)
