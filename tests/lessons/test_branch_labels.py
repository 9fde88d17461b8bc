"""Every split condition is true of the rows that go left."""

import re

import numpy as np
import pandas as pd
import pytest

import explainer
from explainer.lessons.common.tree_growth.panes import TREE_PANE
from explainer.plotting.tree_diagram import TreeDiagram


@pytest.mark.parametrize("categories", ["native", "one-hot"])
def test_yes_branch_is_left_for_category_splits(categories):
    colors = np.repeat(["red", "green", "blue", "black", "white"], 10)
    frame = pd.DataFrame({"color": colors, "price": np.repeat([0.5, 10.5, 11.5, 12.5, 90.5], 10)})
    definition = explainer.lesson(
        "split", data=frame, target="price", task="regression", categories=categories, max_depth=3
    ).definition
    grown = definition.grow_tree()
    tree = grown.tree
    diagram = TreeDiagram(TREE_PANE, grown.data, tree)
    assert diagram.format_rule(0) == "color ≠ white"
    for node in tree.split_nodes.tolist():
        operator, names = re.fullmatch("color ([=≠]) (.*)", diagram.format_rule(node)).groups()
        is_yes = np.isin(colors, re.split(", | or ", names)) == (operator == "=")
        assert np.array_equal(diagram.select_rows(node) & is_yes, diagram.select_rows(tree.left[node]))
    labels = diagram.draw_tree({0}, {}, 0)["words"].columns
    label_x = dict(zip(labels["text"], labels["x"], strict=True))
    assert label_x["yes"] < label_x["no"]
