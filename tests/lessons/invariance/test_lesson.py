import tracemalloc

import checks
import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import explainer
from explainer import datasets
from explainer.animation.timeline import StepName, find_step_index
from explainer.errors import UnsuitableTable
from explainer.lessons.invariance.compute import FittedTree, select_feature_pair
from explainer.lessons.invariance.rotation_compute import run_rotation_experiment
from explainer.training.tree_params import TreeParams

SCALE_CHAPTER, LOGARITHM_CHAPTER, OUTLIER_CHAPTER = TRANSFORM_CHAPTERS = (1, 2, 3)
HORIZONTAL_CHAPTER = 4
ROTATION_CHAPTERS = (5, 6, 7)
PCA_CHAPTER = 8
REAL_TARGET_CHAPTER = 9


def build_checked_timeline(*arguments, **settings):
    timeline = explainer.lesson("invariance", *arguments, **settings).timeline
    checks.assert_valid_numbers(timeline)
    return timeline


def find_last_step(timeline, phase, chapter=None):
    return timeline.steps[find_step_index(timeline.steps, StepName(phase, chapter, -1))]


def get_leaf_indices(step):
    return step.scene["rows"]["rows"].columns["first_leaf"].tolist()


@pytest.fixture(scope="module")
def timeline():
    return build_checked_timeline()


@pytest.fixture(scope="module")
def iris_pair():
    return select_feature_pair(datasets.load_dataset("iris"), random_state=0)


@pytest.mark.parametrize("max_depth", [2, None])
def test_refit_after_monotone_transform_keeps_every_row_in_its_leaf(max_depth):
    timeline = explainer.lesson("invariance", max_depth=max_depth).timeline
    expected = get_leaf_indices(find_last_step(timeline, "start"))
    for chapter in TRANSFORM_CHAPTERS:
        assert get_leaf_indices(find_last_step(timeline, "refit", chapter)) == expected
    assert get_leaf_indices(find_last_step(timeline, "change", SCALE_CHAPTER)) != expected
    assert find_last_step(timeline, "result").caption.startswith("3 of the 3")


def test_rotation_adds_splits_and_pca_removes_them(timeline, iris_pair):
    experiment = run_rotation_experiment(iris_pair, 45, TreeParams(max_depth=2), random_state=0)
    assert experiment.horizontal.split_count == 1
    assert experiment.rotated.split_count > 5
    assert experiment.projected.split_count == 1
    assert find_last_step(timeline, "refit", HORIZONTAL_CHAPTER).title == "A new task that takes 1 cut"
    expected_title = f"At 45° one line takes {experiment.rotated.split_count} cuts"
    assert find_last_step(timeline, "refit", ROTATION_CHAPTERS[-1]).title == expected_title
    assert find_last_step(timeline, "refit", PCA_CHAPTER).title == "After scaling and PCA, one cut again"


def test_real_target_errors_match_scikit_learn_pipeline(timeline, iris_pair):
    tree = DecisionTreeClassifier(max_depth=2, random_state=0)
    expected_before, expected_after = (
        (model.fit(iris_pair.X, iris_pair.y).predict(iris_pair.X) != iris_pair.y).sum()
        for model in (tree, make_pipeline(StandardScaler(), PCA(), tree))
    )
    formula = find_last_step(timeline, "refit", REAL_TARGET_CHAPTER).formula
    assert f"features  {expected_before} " in formula
    assert formula.endswith(f"PCA  {expected_after}")


def test_rotation_by_90_degrees_needs_one_split():
    timeline = build_checked_timeline(angle=90)
    assert find_last_step(timeline, "refit", ROTATION_CHAPTERS[-1]).title == "At 90° one cut is enough"
    assert find_last_step(timeline, "refit", PCA_CHAPTER).title != "After scaling and PCA, one cut again"


def test_title_states_when_pca_removes_no_split():
    timeline = build_checked_timeline("xor", angle=5)
    assert find_last_step(timeline, "refit", PCA_CHAPTER).title.startswith("PCA did not help")


def test_title_states_when_rounding_changes_partition():
    # Adjacent values of `a` are distinct in float32, but some of their logarithms are equal.
    indices = np.arange(80)
    noise = np.random.default_rng(0).normal(size=80)
    frame = pd.DataFrame({"a": 1e7 + 2 * indices, "b": noise, "y": np.where(indices > 37, "up", "down")})
    timeline = build_checked_timeline(frame, target="y")
    assert "changed groups" in find_last_step(timeline, "refit", LOGARITHM_CHAPTER).title


def test_dataset_with_one_feature_is_rejected():
    with pytest.raises(UnsuitableTable, match="two numeric features"):
        build_checked_timeline("sine")


def test_rotation_steps_have_distinct_captions(timeline):
    captions = {step.caption for step in timeline.steps if step.chapter in ROTATION_CHAPTERS}
    assert len(captions) == 2 * len(ROTATION_CHAPTERS)


def test_lower_training_error_after_pca_is_qualified_by_need_for_test_rows(timeline):
    step = find_last_step(timeline, "refit", REAL_TARGET_CHAPTER)
    assert step.title == "After PCA, the tree fits the real target better"
    assert "test rows" in step.caption


def test_partition_comparison_uses_memory_linear_in_row_count():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(5_000, 3)), columns=["a", "b", "y"])
    dataset = explainer.lesson("invariance", frame, target="y").definition.dataset
    fit = FittedTree.from_dataset(dataset, TreeParams(), random_state=0)
    assert fit.split_count > 4_900
    assert fit.count_regrouped_rows(fit) == 0
    tracemalloc.start()
    fit.count_regrouped_rows(fit)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 5e6


def test_outlier_marker_is_inside_pane(timeline):
    marker = find_last_step(timeline, "change", OUTLIER_CHAPTER).scene["rows"]["outlier"].columns
    assert marker["x"] + (marker["size"] + marker["width"]) / 2 <= timeline.panes[0].width
