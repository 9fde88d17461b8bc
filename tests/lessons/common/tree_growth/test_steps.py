"""The text and the labels of the steps of a growing tree."""

import checks
import numpy as np
import pandas as pd
import pytest

import explainer
from explainer import datasets
from explainer.plotting.legend import draw_target_legend


def select_steps(lesson, phase):
    return [step for step in lesson.steps if step.phase == phase]


def list_labels(step, pane_name):
    return [label[0] for label in checks.iter_label_boxes(step.scene[pane_name])]


@pytest.fixture(scope="module")
def iris_lesson():
    return explainer.lesson("split")


def test_iris_scans_every_feature_at_both_splits(iris_lesson):
    assert len(select_steps(iris_lesson, "scan")) == 8


def test_iris_comparison_text(iris_lesson):
    tie, second = select_steps(iris_lesson, "compare")
    assert tie.title == "A tie between 2 features"
    assert "petal width ≤ 0.8" in tie.caption
    assert "petal length ≤ 2.45" in tie.caption
    assert second.text == (
        "The winner is petal width ≤ 1.75",
        "It lowers Gini by 0.390. The runner-up, petal length ≤ 4.75, comes close, at 0.374.",
        "gain  =  0.500  −  54/100 × 0.168  −  46/100 × 0.043  =  0.390",
    )


def test_iris_result_text(iris_lesson):
    (result,) = select_steps(iris_lesson, "result")
    assert result.title == "The tree gets 144 of 150 flowers right"


def test_root_scan_previews_best_split(iris_lesson):
    labels = list_labels(select_steps(iris_lesson, "scan")[0], "tree")
    assert {"sepal length ≤ 5.45", "52 flowers", "98 flowers", "Gini 0.237"} <= set(labels)


def test_class_labels_are_inside_their_regions(iris_lesson):
    marks = select_steps(iris_lesson, "result")[0].scene["rows"]
    regions = marks["regions"].columns
    labels = sorted(checks.iter_label_boxes({"names": marks["class names"]}), key=lambda label: label[1])
    for _, left, _, right, _ in labels:
        assert np.any((regions["x"] <= left) & (right <= regions["x1"]))
    assert tuple(label[0] for label in labels) == datasets.load_dataset("iris").class_names


def test_xor_ends_with_lookahead_step():
    lesson = explainer.lesson("split", "xor")
    _, lookahead = select_steps(lesson, "result")
    assert "never looks beyond one cut" in select_steps(lesson, "compare")[0].caption
    assert lookahead.title == "The greedy tree is not the best tree"
    assert "every leaf is pure" in lookahead.caption


def test_noisy_xor_has_no_lookahead_step():
    assert len(select_steps(explainer.lesson("split", "xor", noise=0.5), "result")) == 1


@pytest.mark.parametrize(
    ("categories", "title", "sentence"),
    [
        ("native", "Split on island = Dream", "“Yes” sends 3 rows to the left branch, and “no” sends 8"),
        ("one-hot", "Split on island ≠ Dream", "“Yes” sends 8 rows to the left branch, and “no” sends 3"),
    ],
)
def test_category_split_sends_yes_left(categories, title, sentence):
    frame = pd.DataFrame({"island": ["Dream"] * 3 + ["Biscoe", "Torgersen"] * 4, "y": ["a"] * 3 + ["b"] * 8})
    (split,) = select_steps(explainer.lesson("split", frame, target="y", categories=categories), "split")
    assert split.title == title
    assert split.caption.startswith(sentence)


@pytest.mark.parametrize(
    ("settings", "expected_phrases"),
    [
        ({}, ["all of one class", "depth limit of 2", "depth limit of 2"]),
        ({"data": "sine", "max_depth": None, "max_leaf_nodes": 5}, ["limit of 5 leaves"] * 5),
        ({"min_samples_leaf": 100}, ["150 flowers cannot fill two leaves of at least 100"]),
        ({"min_weight_fraction_leaf": 0.4}, ["a leaf needs 40% of all the rows"] * 2),
        ({"min_samples_split": 101}, ["all of one class", "needs 101 rows to be split, and it has 100"]),
    ],
    ids=str,
)
def test_leaf_caption_gives_stop_reason(settings, expected_phrases):
    lesson = explainer.lesson("split", **settings)
    assert len(select_steps(lesson, "split")) == len(expected_phrases) - 1
    for step, phrase in zip(select_steps(lesson, "leaf"), expected_phrases, strict=True):
        assert phrase in step.caption


def test_absolute_error_leaf_names_median():
    frame = pd.DataFrame({"x": [0, 0, 0, 1, 1, 1], "y": [1.5, 2.5, 9.5, 20.5, 21.5, 30.5]})
    left, _ = select_steps(explainer.lesson("split", frame, target="y", criterion="absolute_error"), "leaf")
    assert left.title == "This leaf predicts 2.5"
    assert "the median y" in left.caption


def test_deep_tree_diagram_contains_active_node():
    for step in select_steps(explainer.lesson("split", "noise", max_depth=None), "split"):
        cards = step.scene["tree"]["cards"].columns
        assert list(cards["width"]).count(3) == 1
        assert len(cards["x"]) <= 11


def test_gain_ratio_has_eligibility_and_ratio_steps(gain_ratio_frame):
    lesson = explainer.lesson("split", gain_ratio_frame, target="y", criterion="gain_ratio", max_depth=1)
    eligibility, ratio = select_steps(lesson, "compare")
    assert "eligible: lopsided and even" in eligibility.caption
    assert checks.check_equations(eligibility.formula) == 1
    assert list_labels(eligibility, "gains").count("eligible") == 2
    assert "below average" in list_labels(eligibility, "gains")
    assert ratio.title == "The best eligible ratio: lopsided ≤ 0.5"
    assert "The cut on even gains more" in ratio.caption
    assert "11/40 × log₂(11/40)" in ratio.formula
    assert checks.check_equations(ratio.formula) == 2
    assert {"split info", "0.849", "1.000", "ineligible"} <= set(list_labels(ratio, "gains"))


def test_balanced_classes_are_reported_as_weights():
    lesson = explainer.lesson("split", "churn", class_weight="balanced")
    introduction, root = select_steps(lesson, "start")
    assert introduction.formula.endswith("3000/(2 × 766)  =  1.958")
    assert list_labels(root, "tree").count("1500.0") == 2
    assert all("weight" in step.formula for step in lesson.steps)
    assert all("heaviest class" in step.caption for step in select_steps(lesson, "leaf"))


def test_equal_class_sizes_need_no_balancing():
    introduction, _ = select_steps(explainer.lesson("split", class_weight="balanced"), "start")
    assert introduction.title == "The classes are balanced already"


def test_pruning_steps_end_with_kept_branch():
    *pruned, kept = select_steps(explainer.lesson("split", max_depth=None, ccp_alpha=0.02), "prune")
    assert {step.title.split()[0] for step in pruned} == {"Prune"}
    assert kept.title.startswith("Keep")
    assert kept.caption.endswith("so pruning stops.")


def test_second_target_is_in_formulas_and_plots():
    lesson = explainer.lesson("split", "penguins", second_target="island")
    (start,) = select_steps(lesson, "start")
    assert start.formula.startswith("mean Gini of species and island")
    assert len(set(start.scene["tree"]["bars"].columns["fill"])) == 6
    assert select_steps(lesson, "scan")[0].formula.count(")/2") == 3
    for step in lesson.steps:
        assert {"species", "island"} <= set(" ".join(list_labels(step, "rows")).split())


@pytest.mark.parametrize(
    ("category_count", "class_count", "expected_phrase"),
    [
        (5, 2, "ordered by their share of 1, lowest first"),
        (5, 0, "ordered by their mean y"),
        (5, 3, "every subset: 15 ways"),
        (12, 3, "by each class's share in turn"),
    ],
)
def test_scan_caption_describes_category_order(category_count, class_count, expected_phrase):
    codes = np.arange(120) % category_count
    y = codes % class_count if class_count else codes % 3 + 0.5
    frame = pd.DataFrame({"kind": [f"a long name {code}" for code in codes], "y": y})
    assert expected_phrase in select_steps(explainer.lesson("split", frame, target="y"), "scan")[0].caption


def test_category_names_are_not_truncated():
    (result,) = select_steps(explainer.lesson("split", "gaps"), "result")
    assert "teacher" in list_labels(result, "rows")
    assert "…" not in "".join(list_labels(result, "rows") + list_labels(result, "tree"))


def test_legend_counts_omitted_classes():
    marks, _ = draw_target_legend(
        datasets.encode_frame(checks.create_special_character_table(300, 12), "kind"), 588, 400
    )
    assert marks["key more"].columns["text"] == f"+{12 - len(marks['key names'].columns['text'])} more"
