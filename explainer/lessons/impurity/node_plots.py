"""The node pane: the sampled rows in one node, or in the branches of a split."""

from collections.abc import Sequence

import numpy as np

from explainer.animation.marks import (
    Mark,
    Marks,
    create_mark,
    create_mark_from_rows,
    create_span,
    create_text,
)
from explainer.animation.timeline import Pane
from explainer.formatting.numbers import format_fixed
from explainer.lessons.impurity import captions, split_captions
from explainer.lessons.impurity.compute import BalancedSample, MultiwaySplit
from explainer.plotting.axes import Box, draw_heading
from explainer.plotting.legend import draw_legend
from explainer.plotting.node_link import draw_edge, draw_nodes
from explainer.plotting.text_metrics import measure_text_width, truncate_text, wrap_text
from explainer.plotting.theme import (
    FOREGROUND,
    MUTED,
    PANEL_COLOR,
    get_class_style,
)
from explainer.plotting.tree_layout import TreeLayout

_MAX_ROOT_DOT_PITCH = 80
_ROOT_PADDING = 44
_BRANCH_DOT_PITCH = 36
_MAX_DOTS_PER_LINE = 6
_BRANCH_TOP = 290
_BRANCH_BOTTOM = 450
_BRANCH_LABEL_HEIGHT = 56
_MAX_BRANCH_WIDTH = 250
_MIN_WRAPPED_LABEL_WIDTH = 80
_LINE_HEIGHT = 20


class NodePlot:
    def __init__(self, pane: Pane, sample: BalancedSample) -> None:
        self.pane = pane
        self.sample = sample
        self.center_x = pane.width / 2
        count = sample.rows_per_class
        pitch = min(_MAX_ROOT_DOT_PITCH, (pane.width - 96) / (count - 1))
        # The k-th rows of the two classes have the same x, so that a swap moves both vertically.
        self.dot_x = self.center_x + pitch * (np.arange(len(sample)) % count - (count - 1) / 2)

    def draw_root(self) -> Marks:
        return (
            self._draw_header(captions.ROOT_HEADING)
            | self._draw_node(self._create_node_box(100, 440))
            | self._draw_numbered_rows(185 + 150 * self.sample.y)
        )

    def draw_mix(self, positive_count: int) -> Marks:
        """Draw the rows of `sample.select_mix(positive_count)` in a node, and the others below it."""
        marks = self._draw_header(captions.MIX_HEADING) | self._draw_node(self._create_node_box(100, 220))
        marks["excluded region"] = create_span("regions", *self._create_node_box(320, 440), fill=PANEL_COLOR)
        labels = list(captions.MIX_REGION_LABELS)
        marks["region labels"] = create_text(self.center_x, [82, 302], labels, size=18)
        return marks | self._draw_numbered_rows(np.where(self.sample.select_mix(positive_count), 146, 366))

    def draw_split(self, split: MultiwaySplit, heading: str) -> Marks:
        root_box = self._create_node_box(56, 136)
        layout = TreeLayout.from_parents([-1] + [0] * split.branch_count)
        tree_box = Box(4, root_box.top, self.pane.width - 4, _BRANCH_BOTTOM)
        _, *boxes = layout.compute_boxes(tree_box, _BRANCH_BOTTOM - _BRANCH_TOP, _MAX_BRANCH_WIDTH)
        centers = np.array([box.center_x for box in boxes])
        pitch = tree_box.width / split.branch_count
        marks = self._draw_header(heading) | self._draw_node(root_box)
        marks["question"] = create_text(
            self.center_x,
            [84, 112],
            [
                truncate_text(split.column, root_box.width - 16, 20, True),
                split_captions.format_parent_entropy(split),
            ],
            size=[20, 16],
            bold=[1, 0],
            fill=[FOREGROUND, MUTED],
        )
        for branch, (box, size) in enumerate(zip(boxes, split.branch_sizes, strict=True)):
            labeled_box = box._replace(top=box.top - _BRANCH_LABEL_HEIGHT)
            marks[f"branch {branch}"] = draw_edge(root_box, labeled_box, 1 + 1.2 * size)
        marks["branches"] = draw_nodes(boxes)
        marks["branch names"] = self._draw_branch_names(split, centers, pitch)
        decimals = 3 if pitch > 56 else 2
        entropies = [
            format_fixed(entropy, decimals) if entropy else "0" for entropy in split.branch_entropies
        ]
        marks["entropies"] = create_text(centers, _BRANCH_BOTTOM + 18, entropies)
        note = split_captions.format_branch_note(split)
        marks["footnote"] = create_text(self.center_x, _BRANCH_BOTTOM + 46, note)
        x, y = _compute_dot_positions(split, boxes)
        return marks | {"rows": self._draw_dots(x, y, size=24)}

    def _draw_branch_names(self, split: MultiwaySplit, centers: np.ndarray, pitch: float) -> Mark:
        names = split_captions.format_branch_names(split)
        lines: list[tuple[float, int, str]] = []  # x, line index from the bottom, text
        if pitch >= _MIN_WRAPPED_LABEL_WIDTH:
            for x, name in zip(centers, names, strict=True):
                lines += [(x, index, text) for index, text in enumerate(reversed(wrap_text(name, pitch - 8)))]
        else:
            # Names that are wider than a branch alternate between two lines.
            line_count = 2 if max(map(measure_text_width, names)) > pitch - 4 else 1
            for index, (x, name) in enumerate(zip(centers, names, strict=True)):
                max_width = min(2 * pitch - 6, 2 * x, 2 * (self.pane.width - x))
                lines.append((x, index % line_count, truncate_text(name, max_width)))
        rows = [
            {"x": x, "y": _BRANCH_TOP - 14 - _LINE_HEIGHT * index, "text": text} for x, index, text in lines
        ]
        return create_mark_from_rows("text", rows).with_columns(fill=FOREGROUND)

    def _draw_header(self, heading: str) -> Marks:
        labels = [truncate_text(name, 130) for name in self.sample.dataset.class_names]
        style = get_class_style(self.sample.class_indices)
        legend, legend_left = draw_legend(labels, style, self.pane.width - 12, 320)
        return legend | draw_heading(heading, 8, legend_left)

    def _create_node_box(self, top: float, bottom: float) -> Box:
        return Box(self.dot_x.min() - _ROOT_PADDING, top, self.dot_x.max() + _ROOT_PADDING, bottom)

    def _draw_node(self, box: Box) -> Marks:
        return {"node": draw_nodes([box], active_index=0)}

    def _draw_numbered_rows(self, y: np.ndarray) -> Marks:
        numbers = list(map(str, self.sample.row_numbers))
        return {
            "rows": self._draw_dots(self.dot_x, y, size=38),
            "numbers": create_text(self.dot_x, y + 42, numbers, id=np.arange(len(y))),
        }

    def _draw_dots(self, x: np.ndarray, y: np.ndarray, size: float) -> Mark:
        indices = np.arange(len(x))
        style = get_class_style(self.sample.class_indices[self.sample.y])
        return create_mark("pins", x, y, size=size, id=indices, row=indices, **style)


def _compute_dot_positions(split: MultiwaySplit, boxes: Sequence[Box]) -> tuple[np.ndarray, np.ndarray]:
    """Return the (n_rows,) x and y pixels of a grid of dots that is centered in each branch's box."""
    x, y = np.zeros((2, len(split.y)))
    for branch, (box, size) in enumerate(zip(boxes, split.branch_sizes.tolist(), strict=True)):
        fitting_count = int((box.width - 6) // _BRANCH_DOT_PITCH)
        column_count = max(1, min(fitting_count, _MAX_DOTS_PER_LINE, size))
        line, column = np.divmod(np.arange(size), column_count)
        line_pitch = min(40, 130 / max(1, line[-1]))
        in_branch = split.branch_indices == branch
        x[in_branch] = box.center_x + _BRANCH_DOT_PITCH * (column - (column_count - 1) / 2)
        y[in_branch] = (box.top + box.bottom) / 2 + line_pitch * (line - line[-1] / 2)
    return x, y
