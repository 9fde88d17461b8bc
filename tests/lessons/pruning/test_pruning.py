import math
import re

import checks
import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from explainer.errors import UnsuitableTable
from explainer.lessons.pruning.captions import format_alpha_range
from explainer.lessons.pruning.lesson import PruningLesson


def select_steps(timeline, phase):
    return [step for step in timeline.steps if step.phase == phase]


def get_best_tree_step(lesson):
    _, best_tree_step = select_steps(lesson.run_lesson(), "result")
    return best_tree_step


def test_test_score_peaks_between_full_tree_and_root_on_moons():
    path = PruningLesson().fit_pruning_path()
    full = path.full.evaluation
    root = path.subtrees[-1].evaluation
    assert full.train_score == 1
    assert root.leaf_count == 1
    assert path.best.evaluation.test_score > full.test_score + 0.02
    assert root.test_score < full.test_score + 0.02


def test_result_reports_best_leaf_count_on_moons():
    lesson = PruningLesson()
    leaf_count = lesson.fit_pruning_path().best.evaluation.leaf_count
    assert get_best_tree_step(lesson).title == f"Pruned to {leaf_count} leaves, the tree tests best"


def test_noiseless_line_reports_no_improvement():
    title = get_best_tree_step(PruningLesson("line")).title
    assert title == "Here pruning does not help" or title.endswith("loses nothing")


def test_path_matches_scikit_learn():
    lesson = PruningLesson()
    train = lesson.holdout.train
    links = lesson.fit_pruning_path().links
    expected = DecisionTreeClassifier(random_state=0).cost_complexity_pruning_path(train.X, train.y)
    assert [link.alpha for link in links] == pytest.approx(expected.ccp_alphas[1:])
    assert [link.cost for link in links] == pytest.approx(expected.impurities[1:])


@pytest.mark.parametrize("ccp_alpha", [0, 0.0005, 0.002, 0.03, 5])
def test_requested_subtree_matches_scikit_learn(ccp_alpha):
    lesson = PruningLesson("sine", ccp_alpha=ccp_alpha)
    train = lesson.holdout.train
    test = lesson.holdout.test
    reference = DecisionTreeRegressor(ccp_alpha=ccp_alpha, random_state=0).fit(train.X, train.y)
    evaluation = lesson.fit_pruning_path().requested.evaluation
    assert evaluation.leaf_count == reference.get_n_leaves()
    np.testing.assert_allclose(evaluation.predict(test.X)[:, 0], reference.predict(test.X))


@pytest.mark.parametrize("data", ["moons", "churn", "diabetes", "noise", "iris"])
def test_path_of_any_length_builds_valid_timeline(data):
    timeline = PruningLesson(data).run_lesson()
    checks.assert_valid_numbers(timeline)
    assert 10 <= len(timeline.steps) <= 40
    assert select_steps(timeline, "cut")[-1].title.startswith("1 leaf")
    assert max(len(step.title) for step in timeline.steps) <= 54
    assert max(len(step.caption) for step in timeline.steps) <= 220


def test_score_chart_seeks_to_clicked_subtree():
    timeline = PruningLesson().run_lesson()
    columns = select_steps(timeline, "start")[0].scene["scores"]["seek"].columns
    highlight_x = [timeline.steps[index].scene["scores"]["now"].columns["x"] for index in columns["seek"]]
    assert highlight_x == columns["x"].tolist()


def test_tree_without_splits_is_refused():
    with pytest.raises(UnsuitableTable, match="nothing to prune"):
        PruningLesson(min_samples_leaf=1_000).run_lesson()


@pytest.mark.parametrize("data", ["moons", "iris", "sine", "diabetes", "churn"])
def test_displayed_alpha_bounds_select_best_subtree(data):
    lesson = PruningLesson(data)
    expected = lesson.fit_pruning_path().best.evaluation.leaf_count
    step = get_best_tree_step(lesson)
    assert f"to {expected} lea" in step.title
    for bound in re.search(r"from (\S+) to (\S+) gives", step.caption).groups():
        path = PruningLesson(data, ccp_alpha=bound).fit_pruning_path()
        assert path.requested.evaluation.leaf_count == expected


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        (0.01, 0.02, "from 0.0101 to 0.0199"),
        (0, 0.02, "from 0.0001 to 0.0199"),
        (0.01, 0.0101, "from 0.01001 to 0.01009"),
        (0.25, math.inf, "from 0.251 up"),
    ],
)
def test_alpha_range_is_rounded_inward(low, high, expected):
    assert format_alpha_range(low, high) == expected


def test_first_stage_with_several_links_has_plural_captions():
    timeline = PruningLesson("diabetes").run_lesson()
    assert re.match(r"The \d+ weakest links", select_steps(timeline, "find")[0].title)
    assert select_steps(timeline, "cut")[0].caption.startswith("The cuts save")
