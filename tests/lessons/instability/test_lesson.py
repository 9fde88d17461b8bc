from itertools import combinations

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

import explainer
from explainer.animation.timeline import StepName, find_step_index
from explainer.lessons.instability.compute import TREE_COUNT, run_experiment


def run_lesson_experiment(lesson):
    definition = lesson.definition
    criterion = definition.get_effective_value("criterion")
    return run_experiment(definition.holdout, definition.max_samples, criterion, definition.random_state)


def find_step(lesson, phase, chapter=None):
    return lesson.steps[find_step_index(lesson.steps, StepName(phase, chapter))]


@pytest.fixture(scope="module")
def lesson():
    return explainer.lesson("instability")


@pytest.fixture(scope="module")
def experiment(lesson):
    return run_lesson_experiment(lesson)


def test_mean_distance_increases_with_max_depth(lesson, experiment):
    *limited, unlimited = experiment.fits[: experiment.unlimited_index + 1]
    distances = [fit.mean_distance for fit in limited]
    assert [fit.tree_params.max_depth for fit in limited] == [1, 2, 3, 5, 8, 12]
    assert distances == sorted(distances)
    assert unlimited.mean_distance > 10 * distances[0]
    assert find_step(lesson, "result").title == "Deep trees depend more on their sample"


def test_mean_distance_decreases_with_min_samples_leaf(experiment):
    fits = experiment.fits[experiment.unlimited_index :]
    distances = [fit.mean_distance for fit in fits]
    assert [fit.tree_params.min_samples_leaf for fit in fits] == [1, 5, 20, 50, 150]
    assert distances == sorted(distances, reverse=True)


def test_step_count_is_between_10_and_40(lesson):
    assert 10 <= len(lesson.steps) <= 40


@pytest.mark.parametrize("max_depth", [1, 2, 3])
def test_disagreement_matches_scikit_learn_trees(lesson, experiment, max_depth):
    train = experiment.train
    probabilities = [
        DecisionTreeClassifier(max_depth=max_depth, random_state=0)
        .fit(train.X[rows], train.y[rows])
        .predict_proba(experiment.test.X)[:, 1]
        for rows in experiment.sampled_indices
    ]
    pairs = list(combinations(probabilities, 2))
    expected_rate = np.mean([(first > 0.5) != (second > 0.5) for first, second in pairs])
    expected_distance = np.mean([abs(first - second) for first, second in pairs])
    assert find_step(lesson, "labels", chapter=max_depth).formula.endswith(f" {expected_rate:.1%}")
    assert find_step(lesson, "gap", chapter=max_depth).formula.endswith(f" {expected_distance:.3f}")


def test_trees_on_identical_samples_never_disagree():
    lesson = explainer.lesson("instability", max_samples=1)
    assert {fit.mean_distance for fit in run_lesson_experiment(lesson).fits} == {0}
    assert find_step(lesson, "result").title == "These trees never disagree"
    assert "no better" in find_step(lesson, "result").caption


def test_result_states_when_depth_reduces_mean_distance():
    lesson = explainer.lesson("instability", "line")
    experiment = run_lesson_experiment(lesson)
    assert experiment.fits[experiment.unlimited_index].mean_distance < experiment.fits[0].mean_distance
    assert find_step(lesson, "result").title == "Here depth did not make the trees less stable"


def test_click_on_chart_seeks_to_gap_step_of_that_fit(lesson):
    targets = find_step(lesson, "start").scene["curve"]["seek"].columns["seek"]
    assert list(targets) == [index for index, step in enumerate(lesson.steps) if step.phase == "gap"]


def test_plotted_rows_cover_all_classes_of_sorted_dataset():
    dots = find_step(explainer.lesson("instability", "penguins"), "start").scene["trees"]["table"]
    assert len(set(dots.columns["fill"])) == 3


def test_trees_of_depth_3_are_not_folded(lesson):
    assert "stacks 0" not in find_step(lesson, "grow", chapter=3).scene["trees"]


def test_folded_bar_heights_are_proportional_to_hidden_leaf_counts(lesson, experiment):
    marks = find_step(lesson, "grow", chapter=experiment.unlimited_index + 1).scene["trees"]
    assert "bars" in marks["heading"].columns["text"]
    heights_per_leaf = []
    for index, leaf_count in enumerate(experiment.fits[experiment.unlimited_index].leaf_counts):
        nodes = marks[f"nodes {index}"].columns
        bars = marks[f"stacks {index}"].columns
        hidden_count = leaf_count - np.count_nonzero(nodes["first_leaf"] == nodes["last_leaf"])
        assert marks["names"].columns["text"][index] == f"Tree {index + 1}: {leaf_count} leaves"
        assert len(nodes["x"]) <= 15
        assert hidden_count > 15
        heights_per_leaf.append((bars["y1"] - bars["y"]).sum() / hidden_count)
    assert heights_per_leaf == pytest.approx([heights_per_leaf[0]] * TREE_COUNT)


def test_all_trees_of_a_step_are_folded_or_none_is(lesson):
    folded_counts = {sum(name.startswith("stacks") for name in step.scene["trees"]) for step in lesson.steps}
    assert folded_counts == {0, TREE_COUNT}
