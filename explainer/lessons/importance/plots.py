"""The left pane of the importance lesson: the first tree's splits, the table, or the encoded features."""

from collections.abc import Sequence

import numpy as np

from explainer.animation.marks import Mark, Marks, create_span, create_text
from explainer.datasets import Dataset
from explainer.formatting.numbers import format_percent
from explainer.lessons.importance import captions
from explainer.lessons.importance.compute import TABLE_ROW_COUNT, ForestImportances
from explainer.plotting.axes import Box, draw_heading
from explainer.plotting.bar_chart import BarChart
from explainer.plotting.layout import TWO_COLUMNS
from explainer.plotting.legend import draw_legend
from explainer.plotting.table import draw_dataset_table, format_column_cells
from explainer.plotting.text_metrics import measure_text_width, truncate_text
from explainer.plotting.theme import ACCENT, BACKGROUND, FOREGROUND, GRID_COLOR, MUTED

SOURCE_PANE, CHART_PANE = PANES = TWO_COLUMNS.create_panes("source", "importances")
MAX_LEVEL_COUNT = 20
MAX_FEATURE_COUNT = 16
TABLE_COLUMN_COUNT = 3


def draw_icicle_plot(importances: ForestImportances, nodes: np.ndarray, column: int | None) -> Marks:
    """Draw the first tree with a block per split, as wide as its rows.

    The splits `nodes` are filled, and those among them on `column` are highlighted.
    """
    pane = SOURCE_PANE
    tree = importances.first_tree
    marks = draw_heading(captions.format_tree_heading(len(nodes)), 8, pane.width)
    highlighted_features = []
    if column is not None:
        highlighted_features = importances.column_features[column]
        label = truncate_text(importances.column_names[column], 190)
        style = {"fill": np.array([ACCENT]), "shape": np.array([2])}
        marks |= draw_legend([label], style, pane.width - 16, 220)[0]
    level_count = min(MAX_LEVEL_COUNT, int(tree.depth.max()))
    is_visible = tree.depth < level_count
    note = captions.format_tree_note(level_count, is_truncated=not is_visible[nodes].all())
    marks["note"] = create_text(8, pane.height - 12, note, align="left")

    level_height = min(56, (pane.height - 64) / level_count)
    pixels_per_row = (pane.width - 24) / tree.weight[0]
    leaf_weights = np.where(tree.feature < 0, tree.weight, 0)
    left = 8 + pixels_per_row * (leaf_weights.cumsum() - leaf_weights)
    right = left + pixels_per_row * tree.weight
    top = 34 + level_height * tree.depth

    def draw_blocks(layer: str, nodes: np.ndarray) -> Mark:
        block_right = np.maximum(right[nodes] - 1, left[nodes] + 1)
        return create_span(layer, left[nodes], top[nodes], block_right, top[nodes] + level_height - 2)

    all_splits = tree.split_nodes[is_visible[tree.split_nodes]]
    marks["pending splits"] = draw_blocks("regions", all_splits).with_columns(fill=GRID_COLOR, fill_alpha=0.5)
    nodes = nodes[is_visible[nodes]]
    is_highlighted = np.isin(tree.feature[nodes], highlighted_features)
    marks["splits"] = draw_blocks("bars", nodes).with_columns(
        fill=np.where(is_highlighted, ACCENT, MUTED),
        id=nodes,
        first_leaf=nodes,
        last_leaf=tree.last_descendant[nodes],
    )
    names = {node: importances.train.features[tree.feature[node]].column for node in nodes.tolist()}
    labeled = [node for node in names if measure_text_width(names[node]) + 8 < right[node] - left[node]]
    if labeled:
        x = (left + right)[labeled] / 2
        y = top[labeled] + level_height / 2 - 1
        labels = [names[node] for node in labeled]
        marks["split names"] = create_text(x, y, labels, fill=BACKGROUND, id=labeled)
    return marks


def draw_first_rows(
    importances: ForestImportances, data: Dataset, permuted_columns: Sequence[int] = (), repeat: int = 0
) -> Marks:
    """Draw the first rows of `data`, with permutation `repeat` applied to `permuted_columns`."""
    names = importances.column_names
    rows = np.arange(min(TABLE_ROW_COUNT, len(data)))
    columns_by_priority = list(dict.fromkeys([*permuted_columns, *range(len(names))]))
    displayed_names = [names[column] for column in sorted(columns_by_priority[:TABLE_COLUMN_COUNT])]
    source_rows = {names[column]: importances.permutations[repeat, rows] for column in permuted_columns}
    cells = {name: format_column_cells(data, name, source_rows.get(name, rows)) for name in displayed_names}
    heading = captions.format_table_heading(len(rows), len(data), is_test=data is importances.test)
    return draw_dataset_table(SOURCE_PANE, heading, data, rows, cells, source_rows)


def draw_feature_importances(importances: ForestImportances, column: int, column_y: np.ndarray) -> Marks:
    """Draw the encoded features by rank, with those of `column` highlighted.

    A connector joins each to its column in the next pane, at the (n_columns,) pixel heights `column_y`.
    """
    pane = SOURCE_PANE
    averages = importances.average_by_feature(importances.tree_count)
    column_by_feature = {
        feature: index for index, features in enumerate(importances.column_features) for feature in features
    }
    ranking = sorted(column_by_feature, key=lambda feature: -averages[feature])
    required = [feature for feature in ranking if column_by_feature[feature] == column]
    selected = list(dict.fromkeys([*required[: MAX_FEATURE_COUNT // 2], *ranking]))[:MAX_FEATURE_COUNT]
    features = [feature for feature in ranking if feature in selected]
    columns = np.array([column_by_feature[feature] for feature in features])
    is_highlighted = columns == column
    values = averages[features]

    left = 280
    connector_x = pane.width - 76
    chart = BarChart(Box(left, 52, connector_x - 64, pane.height - 20), values, values.max(), bar_height=18)
    y = chart.row_centers
    labels = [truncate_text(importances.train.features[feature].name, left - 16) for feature in features]
    percentages = [format_percent(value) for value in values]
    connectors = create_span("rules", connector_x, y, pane.width, column_y[columns], width=2, duration_ms=800)
    connectors = connectors.with_columns(stroke=np.where(is_highlighted, ACCENT, GRID_COLOR))
    return draw_heading(captions.format_features_heading(len(features), len(averages)), 8, pane.width) | {
        "feature bars": chart.draw_bars(np.where(is_highlighted, ACCENT, MUTED)),
        "feature names": chart.draw_labels(labels, fill=np.where(is_highlighted, ACCENT, FOREGROUND)),
        "feature importances": chart.draw_value_labels(percentages, right=connector_x - 4),
        "connectors": connectors.with_start(x1=connector_x, y1=y),
    }
