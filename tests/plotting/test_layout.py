from itertools import combinations

import pytest

from explainer.animation.timeline import Pane
from explainer.plotting import layout
from explainer.plotting.layout import SPLIT_LEFT, TWO_BY_TWO, TWO_COLUMNS, GridLayout

LAYOUTS = {name: value for name, value in vars(layout).items() if isinstance(value, GridLayout)}


@pytest.fixture(params=LAYOUTS)
def panes(request):
    grid = LAYOUTS[request.param]
    return grid.create_panes(*sorted(set("".join(grid.areas))))


def test_panes_span_content_area(panes):
    assert min(pane.left for pane in panes) == 32
    assert min(pane.top for pane in panes) == 112
    assert max(pane.left + pane.width for pane in panes) == 1248
    assert max(pane.top + pane.height for pane in panes) == 622


def test_panes_are_separated_by_gaps(panes):
    for first, second in combinations(panes, 2):
        x_gap = max(first.left - second.left - second.width, second.left - first.left - first.width)
        y_gap = max(first.top - second.top - second.height, second.top - first.top - first.height)
        assert x_gap == layout.COLUMN_GAP or y_gap == layout.ROW_GAP


def test_panes_are_returned_in_order_of_area_digits():
    assert SPLIT_LEFT.create_panes("plot", "strip", "tree") == (
        Pane("plot", 32, 112, 600, 328),
        Pane("strip", 32, 442, 600, 180),
        Pane("tree", 648, 112, 600, 510),
    )


def test_bottom_height_moves_only_row_boundary():
    panes = TWO_BY_TWO.with_bottom_height(100).create_panes(*"abcd")
    assert [pane.height for pane in panes] == [408, 408, 100, 100]
    assert [pane.width for pane in panes] == [600] * 4


def test_wrong_name_count_is_rejected():
    with pytest.raises(ValueError, match="needs 2 pane names, got 3"):
        TWO_COLUMNS.create_panes("a", "b", "c")
