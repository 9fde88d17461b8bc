import checks
import numpy as np
import pytest

from explainer.datasets import Table
from explainer.plotting.axes import Box
from explainer.plotting.scatter import FeatureScatter
from explainer.training.decision_tree import fit_tree
from explainer.training.tree_params import TreeParams

BOX = Box(68, 32, 588, 464)
INCOME, AGE, WAREHOUSE, CHANNEL, CONCENTRATION = range(5)
COLUMN_PAIRS = [(INCOME, AGE), (WAREHOUSE, INCOME), (AGE, WAREHOUSE), (CHANNEL, WAREHOUSE)]


def create_scatter(x_column, y_column):
    frame = checks.create_long_name_table(classes=3).iloc[:, [x_column, y_column, -1]]
    return FeatureScatter(Table.from_source(frame).to_dataset(checks.LONG_TARGET_NAME), BOX, 0, 1)


@pytest.mark.parametrize("columns", COLUMN_PAIRS)
def test_leaf_regions_tile_plot_and_contain_their_rows(columns):
    scatter = create_scatter(*columns)
    tree = fit_tree(scatter.data.training_data, TreeParams(max_depth=5), 0)
    regions = scatter.draw_regions(tree, set(tree.split_nodes.tolist())).columns
    x = scatter.x[:, None]
    y = scatter.y[:, None]
    is_inside = (regions["x"] <= x) & (x <= regions["x1"]) & (regions["y1"] <= y) & (y <= regions["y"])
    is_row_leaf = regions["first_leaf"] == tree.apply(scatter.data.X)[:, None]
    area = (regions["x1"] - regions["x"]) @ (regions["y"] - regions["y1"])
    assert np.isnan(scatter.data.X).all(axis=1).any()
    assert (is_inside & is_row_leaf).any(axis=1).all()
    assert area == pytest.approx(scatter.box.width * BOX.height)


@pytest.mark.parametrize("columns", COLUMN_PAIRS)
def test_grid_cell_has_same_missing_features_as_its_rows(columns):
    scatter = create_scatter(*columns)
    grid = scatter.create_grid([fit_tree(scatter.data.training_data, TreeParams(max_depth=5), 0)])
    x_edges, y_edges = grid.edges
    cell_columns = np.searchsorted(x_edges, scatter.x) - 1
    cell_rows = np.searchsorted(y_edges, scatter.y) - 1
    cell_values = grid.X[cell_rows * (len(x_edges) - 1) + cell_columns]
    np.testing.assert_array_equal(np.isnan(cell_values), np.isnan(scatter.data.X))


def test_left_margin_widens_for_labels_of_low_bands():
    marks = create_scatter(AGE, CHANNEL).draw_axes_with_legend("")
    assert "channel number 11" in marks["y ticks"].columns["text"]


def test_wide_tick_labels_move_power_of_ten_to_title():
    marks = create_scatter(AGE, CONCENTRATION).draw_axes_with_legend("")
    assert marks["y title"].columns["text"] == "concentration_in_moles_per_litre (×10⁻³)"
    assert {"0", "gap"} < set(marks["y ticks"].columns["text"])
