import operator
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from explainer import datasets
from explainer.datasets import Feature
from explainer.formatting.numbers import format_compact, parse_compact
from explainer.lessons.path.decision_path import PathDecision, QuerySample, trace_decision_path
from explainer.lessons.path.row_captions import format_clause, format_row_values
from explainer.training.decision_tree import fit_tree
from explainer.training.tree_params import TreeParams

OPERATORS = {"≤": operator.le, ">": operator.gt, "<": operator.lt, "≥": operator.ge}


def make_strict(tree):
    """Return the tree as XGBoost stores it: x < t in float32, which is x ≤ the float64 just below t."""
    nodes = tree.nodes.copy()
    nodes["threshold"] = np.nextafter(nodes["threshold"].astype(np.float32).astype(float), -np.inf)
    return replace(tree, nodes=nodes, is_strict=True)


def iter_displayed_comparisons(sample, tree):
    """Yield each decision with the value and the threshold that a viewer reads."""
    path = trace_decision_path(sample, tree)
    values = format_row_values(sample, path)
    for decision in path:
        threshold = format_compact(decision.rounded_threshold)
        yield decision, parse_compact(values[decision.feature.column]), parse_compact(threshold)


@pytest.mark.parametrize("name", ["iris", "line", "dose", "diabetes", "breast-cancer"])
def test_displayed_values_agree_with_branch(name):
    data = datasets.load_dataset(name)
    for row_index in range(120):
        sample = QuerySample.from_dataset(data, row_index)
        tree = fit_tree(sample.reference_data.training_data, TreeParams(max_depth=6), 0)
        for decision, value, threshold in iter_displayed_comparisons(sample, tree):
            assert (value <= threshold) == decision.goes_left


@pytest.mark.parametrize(("value", "clause", "goes_left"), [(4.5, "x ≥ 4.5", False), (4.4, "x < 4.5", True)])
def test_strict_tree_sends_threshold_value_right(value, clause, goes_left):
    data = datasets.encode_frame(pd.DataFrame({"x": range(10), "y": ["low"] * 5 + ["high"] * 5}), "y")
    sample = QuerySample.from_dataset(data, 1, {"x": value})
    tree = make_strict(fit_tree(sample.reference_data.training_data, TreeParams(), 0))
    (decision,) = trace_decision_path(sample, tree)
    assert decision.condition == "x < 4.5"
    assert decision.goes_left == goes_left
    assert format_clause(decision) == clause
    assert format_row_values(sample, [decision]) == {"x": str(value)}


@pytest.mark.parametrize("is_strict", [False, True])
@pytest.mark.parametrize("name", ["iris", "sine", "breast-cancer"])
def test_displayed_comparison_holds_within_one_ulp_of_threshold(name, is_strict):
    data = datasets.load_dataset(name)
    tree = fit_tree(data.training_data, TreeParams(max_depth=5), 0)
    if is_strict:
        tree = make_strict(tree)
    leaf_indices = tree.apply(data.X)
    for node in tree.split_nodes:
        column = data.features[tree.feature[node]].column
        row_index = int(tree.is_in_subtree(node, leaf_indices).argmax())
        boundary = np.float32(tree.threshold[node])
        for override in (boundary, *np.nextafter(boundary, np.float32([-np.inf, np.inf]))):
            sample = QuerySample.from_dataset(data, row_index, {column: override})
            for decision, value, threshold in iter_displayed_comparisons(sample, tree):
                assert decision.operator in ("<≥" if is_strict else "≤>")
                assert OPERATORS[decision.operator](value, threshold), decision


@pytest.mark.parametrize(("goes_left", "expected"), [(True, "color is not red"), (False, "color is red")])
def test_clause_resolves_negated_condition(goes_left, expected):
    decision = PathDecision(
        node=0, child=1, feature=Feature("color"), condition="color ≠ red", goes_left=goes_left
    )
    assert format_clause(decision) == expected
