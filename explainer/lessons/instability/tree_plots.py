"""The tree pane: the training set, its samples, and each sample's tree or decision regions."""

from collections.abc import Sequence

import numpy as np

from explainer.animation.marks import Mark, Marks, create_mark, create_span, create_text
from explainer.animation.timeline import Pane
from explainer.lessons.instability import plot_captions
from explainer.lessons.instability.compute import TREE_COUNT, ResampledTrees, ResamplingExperiment
from explainer.plotting.axes import Box, draw_heading, draw_step_line
from explainer.plotting.folded_tree import FoldedTree
from explainer.plotting.legend import draw_target_legend
from explainer.plotting.scatter import FeatureScatter, compute_row_style, make_hollow
from explainer.plotting.text_metrics import wrap_text
from explainer.plotting.theme import FOREGROUND, GRID_COLOR
from explainer.trees import Tree

_SAMPLE_COLUMN_COUNT = 12
_TRAINING_COLUMN_COUNT = 24
_MAX_GRID_DOT_COUNT = 96
_MAX_SCATTER_DOT_COUNT = 150


def compute_node_offsets(trees: Sequence[Tree]) -> np.ndarray:
    """Return the (n_trees,) offsets that make node indices unique across `trees`, for links between marks."""
    return np.cumsum([0, *map(len, trees[:-1])])


class TreeGrid:
    """A cell per sample. With at most two features and no missing values, trees are drawn as regions."""

    def __init__(self, pane: Pane, experiment: ResamplingExperiment) -> None:
        self.pane = pane
        self.train = train = experiment.train
        self.sampled_indices = experiment.sampled_indices
        pitch = (pane.width + 12) / TREE_COUNT
        self.boxes = [
            Box(index * pitch + 4, 58, (index + 1) * pitch - 16, pane.height - 46)
            for index in range(TREE_COUNT)
        ]
        dot_count = min(len(train), _MAX_GRID_DOT_COUNT)
        self.plotted_indices = np.linspace(0, len(train) - 1, dot_count).round().astype(int)
        self.scatters = []
        if len(train.features) <= 2 and not np.isnan(train.X).any():
            y_feature = 1 if len(train.features) == 2 else None
            self.scatters = [FeatureScatter(train, box, 0, y_feature, hide_axes=True) for box in self.boxes]
        all_trees = [tree for fit in experiment.fits for tree in fit.trees]
        self.diagrams = [
            FoldedTree(box._replace(top=box.top + 6, bottom=box.bottom - 6), train, all_trees)
            for box in self.boxes
        ]

    def draw_training_set(self) -> Marks:
        heading = plot_captions.format_training_heading(len(self.train), len(self.plotted_indices))
        dots = self._draw_dots(*self._compute_training_positions())
        return self._draw_header(heading) | {"table": dots.with_columns(size=18)}

    def draw_samples(self) -> Marks:
        line, column = np.divmod(np.arange(len(self.plotted_indices)), _SAMPLE_COLUMN_COUNT)
        start_x, start_y = self._compute_training_positions()
        marks = self._draw_header(plot_captions.SAMPLES_HEADING)
        for index, (box, rows) in enumerate(zip(self.boxes, self.sampled_indices, strict=True)):
            x = box.left + (column + 0.5) * box.width / _SAMPLE_COLUMN_COUNT
            dots = self._draw_dots(x, box.top + 10 + 20 * line)
            dots = make_hollow(dots, ~np.isin(self.plotted_indices, rows))
            dots = dots.with_columns(size=10, delay=120 * index)
            marks[f"sample {index}"] = dots.with_start(x=start_x, y=start_y)
        return marks | self._draw_cell_titles(plot_captions.SAMPLE_LABELS)

    def draw_trees(self, fit: ResampledTrees) -> Marks:
        is_folded = self.diagrams[0].needs_folding(fit.trees)
        if self.scatters:
            heading = plot_captions.format_regions_heading(self.train)
        elif is_folded:
            heading = plot_captions.FOLDED_TREES_HEADING
        else:
            heading = plot_captions.TREES_HEADING
        marks = self._draw_header(heading)
        for index, (tree, offset) in enumerate(zip(fit.trees, compute_node_offsets(fit.trees), strict=True)):
            if self.scatters:
                cell = self._draw_regions(index, tree, offset)
            else:
                cell = self.diagrams[index].draw_tree(tree, is_folded, offset)
            cell = cell | {"question": self._draw_root_condition(index, tree)}
            marks |= {f"{name} {index}": mark for name, mark in cell.items()}
        return marks | self._draw_cell_titles(plot_captions.format_tree_titles(fit))

    def _draw_header(self, heading: str) -> Marks:
        legend, legend_left = draw_target_legend(self.train, self.pane.width - 12, 520)
        return legend | draw_heading(heading, 4, legend_left)

    def _draw_cell_titles(self, titles: Sequence[str]) -> Marks:
        x = [box.left for box in self.boxes]
        return {"names": create_text(x, 44, list(titles), align="left", fill=FOREGROUND)}

    def _draw_root_condition(self, index: int, tree: Tree) -> Mark:
        box = self.boxes[index]
        condition = plot_captions.format_root_condition(self.train, tree, self.sampled_indices[index])
        lines = wrap_text(condition, box.width)
        return create_text(box.center_x, box.bottom + 13 + 18 * np.arange(len(lines)), lines)

    def _compute_training_positions(self) -> tuple[np.ndarray, np.ndarray]:
        line, column = np.divmod(np.arange(len(self.plotted_indices)), _TRAINING_COLUMN_COUNT)
        x = 16 + column * (self.pane.width - 40) / (_TRAINING_COLUMN_COUNT - 1)
        return x, 66.0 + 42 * line

    def _draw_dots(self, x: np.ndarray, y: np.ndarray) -> Mark:
        return create_mark("dots", x, y, **compute_row_style(self.train, self.train.y[self.plotted_indices]))

    def _draw_regions(self, index: int, tree: Tree, node_offset: int) -> Marks:
        scatter = self.scatters[index]
        regions = scatter.draw_regions(tree, set(tree.split_nodes.tolist()), 0.4)
        nodes = node_offset + regions.columns["first_leaf"]
        dot_indices = np.flatnonzero(np.isin(self.train.plotted_indices, self.sampled_indices[index]))
        dot_indices = dot_indices[:: 1 + len(dot_indices) // _MAX_SCATTER_DOT_COUNT]
        dots = create_mark("dots", scatter.x[dot_indices], scatter.y[dot_indices], size=4)
        marks = {
            "frame": create_span("regions", *scatter.box, fill_alpha=0, stroke=GRID_COLOR, width=1),
            "tree": regions.with_columns(first_leaf=nodes, last_leaf=nodes),
        }
        if scatter.is_curve:
            grid = scatter.create_grid([tree])
            y = scatter.plot.y_axis(tree.predict(grid.X)[:, 0])
            marks["rows"] = dots.with_columns(fill=FOREGROUND, alpha=0.2)
            marks["curve"] = draw_step_line(grid.edges[0], y, stroke=FOREGROUND, width=2)
        else:
            targets = self.train.y[self.train.plotted_indices[dot_indices]]
            marks["rows"] = dots.with_columns(**compute_row_style(self.train, targets))
        return marks
