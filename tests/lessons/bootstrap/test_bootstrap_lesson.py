import re

import checks
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score

import explainer
from explainer import datasets


def get_steps(lesson, phase):
    return [step for step in lesson.steps if step.phase == phase]


def fit_reference(n_estimators):
    data = datasets.load_dataset("moons", size=30)
    forest = RandomForestClassifier(n_estimators, max_features=None, oob_score=True, random_state=0)
    return data, forest.fit(data.X, data.y)


@pytest.mark.filterwarnings("ignore:Some inputs do not have OOB scores")
@pytest.mark.parametrize("n_estimators", [2, 10])
def test_bags_match_scikit_learn(n_estimators):
    _, reference = fit_reference(n_estimators)
    steps = get_steps(explainer.lesson("bootstrap", n_estimators=n_estimators), "draw")
    for step, row_indices in zip(steps, reference.estimators_samples_, strict=True):
        assert step.title == f"Bag {step.chapter} holds {len(set(row_indices))} of the 30 rows"
        assert step.scene["bag"]["stack"].columns["row"].tolist() == row_indices.tolist()


@pytest.mark.filterwarnings("ignore:Some inputs do not have OOB scores")
@pytest.mark.parametrize("n_estimators", [2, 10])
def test_out_of_bag_score_matches_scikit_learn(n_estimators):
    data, reference = fit_reference(n_estimators)
    has_vote = reference.oob_decision_function_.sum(axis=1) > 0
    probabilities = reference.oob_decision_function_[has_vote]
    correct_count = np.sum(probabilities.argmax(axis=1) == data.y[has_vote])
    auc = roc_auc_score(data.y[has_vote], probabilities[:, 1])
    step = get_steps(explainer.lesson("bootstrap", n_estimators=n_estimators), "vote")[-1]
    assert f"{correct_count} / {has_vote.sum()}" in step.formula
    assert step.title == f"Out-of-bag AUC is {auc:.3f} after {n_estimators} trees"


def test_expected_fraction_and_its_limit_are_stated():
    lesson = explainer.lesson("bootstrap")
    assert "63.8%" in get_steps(lesson, "draw")[0].formula
    assert "63.2%" in get_steps(lesson, "result")[0].caption


def test_large_table_shows_thirty_rows_and_a_histogram_of_all():
    marks = get_steps(explainer.lesson("bootstrap", "churn"), "draw")[0].scene["bag"]
    percentages = [float(text.rstrip("%")) for text in marks["histogram percentages"].columns["text"]]
    assert len({*marks["stack"].columns["row"], *marks["out of bag"].columns["row"]}) == 30
    np.testing.assert_allclose(percentages, [36.8, 36.8, 18.4, 6.1, 1.9], atol=2.5)


@pytest.mark.parametrize(
    ("data", "min_samples_leaf", "expected"),
    [("diabetes", 1, "so combining them helps."), ("iris", 1000, "so combining them does not help here.")],
)
def test_result_caption_depends_on_scores(data, min_samples_leaf, expected):
    (result,) = get_steps(explainer.lesson("bootstrap", data, min_samples_leaf=min_samples_leaf), "result")
    assert result.caption.endswith(expected)


def test_more_than_two_features_have_no_decision_regions():
    steps = [step for step in explainer.lesson("bootstrap", "breast-cancer").steps if step.phase != "result"]
    layers = {mark.layer for step in steps for mark in step.scene["tree"].values()}
    assert layers.isdisjoint({"regions", "surface"})


def test_auc_requires_a_vote_for_each_class():
    frame = pd.DataFrame({"x": range(12), "y": [1] + [0] * 11})
    steps = get_steps(explainer.lesson("bootstrap", frame, target="y"), "vote")
    first_auc_index = next(index for index, step in enumerate(steps) if "AUC" in step.title)
    assert first_auc_index > 0
    assert "right order" in steps[first_auc_index].caption
    for step in steps[:first_auc_index]:
        assert "accuracy" in step.title
        assert "AUC must wait" in step.caption


def test_large_errors_use_scientific_notation():
    lesson = explainer.lesson("bootstrap", checks.create_long_name_table(classes=0), checks.LONG_TARGET_NAME)
    test_step = get_steps(lesson, "test")[0]
    assert test_step.title.endswith("is 1.88×10⁹")
    assert "its error is 0," in test_step.caption
    assert not any(re.search(r"\d{8}", "".join(step.text)) for step in lesson.steps)


def test_dense_plot_labels_categories_and_uses_thin_outlines():
    dense_lesson = explainer.lesson("bootstrap", checks.create_long_name_table(), checks.LONG_TARGET_NAME)
    dense = get_steps(dense_lesson, "test")[0].scene["tree"]
    sparse = get_steps(explainer.lesson("bootstrap"), "test")[0].scene["tree"]
    assert len(dense["x ticks"].columns["text"]) == 13
    assert dense["wrong"].columns["width"] < sparse["wrong"].columns["width"]
    assert "outlined" in dense["heading"].columns["text"]
    assert "outlined" in sparse["heading"].columns["text"]
