"""A few rows as a table, with columns whose cells can be animated to a permuted order."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from explainer.animation.marks import Marks, create_mark, create_span, create_text
from explainer.animation.timeline import Pane
from explainer.datasets import Dataset
from explainer.formatting.numbers import choose_decimals, format_fixed
from explainer.formatting.split_conditions import get_row_category
from explainer.plotting.axes import draw_heading
from explainer.plotting.scatter import compute_row_style
from explainer.plotting.text_metrics import measure_text_width, truncate_text
from explainer.plotting.theme import ACCENT, FOREGROUND, PANEL_COLOR, get_class_color

_HEADER_Y = 44
_FIRST_ROW_Y = 76
_MAX_ROW_PITCH = 36


def format_column_cells(data: Dataset, column: str, rows: np.ndarray) -> list[str]:
    """Return the values of a source `column` in `rows`, as they were before encoding."""
    feature_index = [feature.column for feature in data.features].index(column)
    values = data.X[:, feature_index]
    if data.features[feature_index].levels:
        return ["gap" if np.isnan(values[row]) else get_row_category(data, column, row) for row in rows]
    non_missing = values[~np.isnan(values)]
    is_integer = (non_missing % 1 == 0).all()
    decimals = 0 if is_integer else choose_decimals(float(np.abs(non_missing).max()))
    return ["gap" if np.isnan(value) else format_fixed(value, decimals) for value in values[rows].tolist()]


def format_target_cells(data: Dataset, rows: np.ndarray) -> list[str]:
    if data.task.is_classification:
        return [data.class_names[int(class_index)] for class_index in data.y[rows]]
    decimals = choose_decimals(3 * data.y.std())
    return [format_fixed(target, decimals) for target in data.y[rows]]


def draw_table(
    pane: Pane,
    heading: str,
    columns: Mapping[str, Sequence[str]],
    row_links: np.ndarray,
    marker_style: Mapping[str, Any],
    permutations: Mapping[str, np.ndarray] = frozendict(),
) -> Marks:
    """Draw `columns`, and after each row a marker that selects the plotted row given by `row_links`.

    A column in `permutations` is highlighted, and its cell k moves in from row `permutations[name][k]`.
    """
    row_count = len(row_links)
    right = pane.width - 12
    row_pitch = min(_MAX_ROW_PITCH, (pane.height - _FIRST_ROW_Y - 20) / max(1, row_count - 1))
    y = _FIRST_ROW_Y + row_pitch * np.arange(row_count)
    preferred_widths = np.array([_measure_column(name, cells) for name, cells in columns.items()])
    edges = 8 + np.append(0, preferred_widths.cumsum()) * (right - 32) / preferred_widths.sum()
    marks = draw_heading(heading, 8, pane.width) | {
        "stripes": create_span("regions", 8, y[::2] - 13, right, y[::2] + 13, fill=PANEL_COLOR),
        "picks": create_mark("pins", right - 12, y, size=11, row=row_links, id=row_links, **marker_style),
    }
    for (name, cells), start, end in zip(columns.items(), edges[:-1], edges[1:], strict=True):
        text_width = end - start - 6
        style = {"align": "right", "fill": ACCENT if name in permutations else FOREGROUND}
        header = truncate_text(name, text_width, bold=True)
        marks[f"name of {name}"] = create_text(end - 3, _HEADER_Y, header, bold=1, **style)
        texts = [truncate_text(cell, text_width) for cell in cells]
        cell_mark = create_text(end - 3, y, texts, id=row_links, **style)
        if name not in permutations:
            marks[f"cells of {name}"] = cell_mark
            continue
        band = create_span("cards", start, 30, end + 2, y[-1] + 14, fill=ACCENT, fill_alpha=0.08)
        marks[f"band of {name}"] = band
        # A cell whose source row is not displayed starts at the last row.
        source_y = y[np.minimum(permutations[name], row_count - 1)]
        cell_mark = cell_mark.with_columns(duration_ms=800, delay=25 * np.arange(row_count))
        marks[f"cells of {name} from {permutations[name]}"] = cell_mark.with_start(y=source_y)
    return marks


def draw_dataset_table(
    pane: Pane,
    heading: str,
    data: Dataset,
    rows: np.ndarray,
    columns: Mapping[str, Sequence[str]],
    permutations: Mapping[str, np.ndarray] = frozendict(),
) -> Marks:
    """Call `draw_table` for `columns`, followed by the targets of `rows`."""
    columns = {**columns, data.target_name: format_target_cells(data, rows)}
    marker_style = compute_row_style(data, data.y[rows])
    marks = draw_table(pane, heading, columns, np.arange(len(rows)), marker_style, permutations)
    mark_name = f"cells of {data.target_name}"
    fill = get_class_color(data.y[rows]) if data.task.is_classification else FOREGROUND
    marks[mark_name] = marks[mark_name].with_columns(fill=fill)
    return marks


def _measure_column(name: str, cells: Sequence[str]) -> float:
    text_width = max(measure_text_width(name, bold=True), *map(measure_text_width, cells))
    return min(max(text_width, 50), 150) + 8
