"""One row's values, and its decision path as a list of rules and in a tree diagram."""

from collections.abc import Mapping, Sequence

import numpy as np

from explainer.animation.marks import Marks, create_mark, create_span, create_text
from explainer.animation.timeline import Pane
from explainer.lessons.path import row_captions
from explainer.lessons.path.decision_path import DecisionPath, QuerySample
from explainer.plotting.axes import draw_heading
from explainer.plotting.legend import draw_target_legend
from explainer.plotting.text_metrics import measure_text_width, truncate_text
from explainer.plotting.theme import ACCENT, FOREGROUND, MUTED, PANEL_COLOR
from explainer.plotting.tree_diagram import TreeDiagram
from explainer.trees import Tree

MAX_VISIBLE_COLUMNS = 8
# In pixels.
FONT_SIZE = 16
TEXT_INDENT = 12
LINE_HEIGHT = 26
VALUE_LINE_HEIGHT = 29
MAX_VALUE_WIDTH = 170
TREE_HEADING_WIDTH = 120


def draw_row_values(
    pane: Pane,
    sample: QuerySample,
    values: Mapping[str, str],
    path: DecisionPath = (),
    highlighted: DecisionPath = (),
) -> Marks:
    """List `values` by column. A wide table keeps the columns that `highlighted` and `path` split on."""
    highlighted_columns = [decision.feature.column for decision in highlighted]
    path_columns = [decision.feature.column for decision in path]
    by_priority = dict.fromkeys([*highlighted_columns, *path_columns, *sample.overridden_columns, *values])
    all_columns = list(values)
    ids = np.sort([all_columns.index(column) for column in list(by_priority)[:MAX_VISIBLE_COLUMNS]])
    columns = [all_columns[index] for index in ids]
    is_highlighted = np.array([column in highlighted_columns for column in columns])

    right = pane.width - TEXT_INDENT
    y = 48 + VALUE_LINE_HEIGHT * np.arange(len(columns))
    value_labels = [truncate_text(values[column], MAX_VALUE_WIDTH, FONT_SIZE, True) for column in columns]
    column_labels = []
    for column, value_label in zip(columns, value_labels, strict=True):
        suffix = row_captions.OVERRIDE_SUFFIX if column in sample.overridden_columns else ""
        available_width = right - 2 * TEXT_INDENT - measure_text_width(value_label, FONT_SIZE, True)
        column_labels.append(truncate_text(column, available_width - measure_text_width(suffix)) + suffix)

    heading = row_captions.format_values_heading(sample, len(columns), len(values))
    flags = is_highlighted.astype(int)
    column_colors = np.where(is_highlighted, FOREGROUND, MUTED)
    value_colors = np.where(is_highlighted, ACCENT, FOREGROUND)
    return draw_heading(heading, 4, pane.width) | {
        "highlights": create_span(
            "regions", 4, y - 13, right + 8, y + 13, fill=PANEL_COLOR, alpha=flags, id=ids
        ),
        "columns": create_text(TEXT_INDENT, y, column_labels, align="left", fill=column_colors, id=ids),
        "values": create_text(right, y, value_labels, align="right", fill=value_colors, bold=flags, id=ids),
    }


def draw_notes(pane: Pane, heading: str, lines: Sequence[str]) -> Marks:
    labels = [truncate_text(line, pane.width - 16) for line in lines]
    notes = create_text(TEXT_INDENT, _compute_line_y(len(lines)), labels, align="left", fill=FOREGROUND)
    return draw_heading(heading, 4, pane.width) | {"notes": notes}


def get_line_capacity(pane: Pane) -> int:
    """Return the number of text lines that fit under the pane's heading."""
    return (pane.height - 28) // LINE_HEIGHT


def draw_rule_list(
    panes: Sequence[Pane], heading: str, path: DecisionPath, consequent: str = "", tree: Tree | None = None
) -> dict[str, Marks]:
    """Draw `path` as an if-then rule across `panes`. If it does not fit, its first decisions are omitted.

    If `tree` is given, each line links to the node that it leads to.
    """
    lines = row_captions.format_rule_lines(path, consequent)
    children = [decision.child for decision in path]
    capacity = sum(map(get_line_capacity, panes))
    if len(lines) > capacity:
        omitted_count = len(lines) - capacity + 1
        lines = [row_captions.format_omitted_rules(omitted_count), *lines[omitted_count:]]
        children = children[omitted_count - 1 :]
    scene = {}
    for pane in panes:
        line_count = get_line_capacity(pane)
        rules = _draw_rules(pane, lines[:line_count], children[:line_count], tree)
        scene[pane.name] = draw_heading(heading, 4, pane.width) | rules
        heading = row_captions.CONTINUATION_HEADING
        lines = lines[line_count:]
        children = children[line_count:]
        if not lines:
            break
    return scene


def draw_tree_path(diagram: TreeDiagram, path: DecisionPath, heading: str) -> Marks:
    """Draw the whole tree, with the branches of `path` highlighted and a marker at its last node."""
    tree = diagram.tree
    node = path[-1].child if path else 0
    marks = diagram.draw_tree(set(tree.split_nodes.tolist()), dict.fromkeys(tree.leaves.tolist(), ""), node)
    for decision in path:
        if (name := f"branch {decision.child}") in marks:
            marks[name] = marks[name].with_columns(stroke=ACCENT)
    cards = marks["cards"].columns
    card_index = cards["id"].index(node)
    # The marker is on a corner, because the branch label occupies the middle of the top edge.
    marks["row"] = create_mark(
        "pins", cards["x"][card_index] + 7, cards["y"][card_index] + 1, fill=ACCENT, size=22, duration_ms=700
    )
    if diagram.data.task.is_classification:
        marks |= _draw_class_legend(diagram, marks)
    return marks | draw_heading(heading, 4, TREE_HEADING_WIDTH)


def _draw_class_legend(diagram: TreeDiagram, tree_marks: Marks) -> Marks:
    """Draw the legend between the heading and the diagram's own annotations."""
    annotations = [tree_marks[name].columns["text"] for name in ("above", "key") if name in tree_marks]
    right = diagram.pane.width - 12 - sum(measure_text_width(text) + 12 for text in annotations)
    legend, _ = draw_target_legend(diagram.data, right, min(480, right - TREE_HEADING_WIDTH))
    return {f"class {name}": mark for name, mark in legend.items()}


def _draw_rules(pane: Pane, lines: Sequence[str], children: Sequence[int], tree: Tree | None) -> Marks:
    """Line `i` leads to `children[i]`. A line after those is the consequent."""
    if not lines:
        return {}
    indices = np.arange(len(lines))
    y = _compute_line_y(len(lines))
    is_consequent = indices == len(children)
    labels = [
        truncate_text(line, pane.width - 16, FONT_SIZE, is_bold)
        for line, is_bold in zip(lines, is_consequent.tolist(), strict=True)
    ]
    colors = np.where(is_consequent, ACCENT, FOREGROUND)
    marks = {
        "rules": create_text(
            TEXT_INDENT, y, labels, align="left", fill=colors, bold=is_consequent.astype(int), id=indices
        )
    }
    if tree is not None and children:
        nodes = np.array(children)
        link_y = y[: len(children)]
        links = create_span(
            "regions", 4, link_y - 12, pane.width - 4, link_y + 12, fill=PANEL_COLOR, id=nodes
        )
        marks["links"] = links.with_columns(first_leaf=nodes, last_leaf=tree.last_descendant[nodes])
    return marks


def _compute_line_y(line_count: int) -> np.ndarray:
    return 44 + LINE_HEIGHT * np.arange(line_count)
