"""The first step of the lesson for a fitted model."""

import checks
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble, tree
from sklearn.datasets import load_diabetes

import explainer
from explainer.plotting.theme import ACCENT

X, Y = load_diabetes(return_X_y=True, as_frame=True)


def build_introduction(model, **settings):
    return explainer.explain(model.fit(X, Y), X, Y, **settings).steps[0]


def list_labels(step):
    return [label[0] for marks in step.scene.values() for label in checks.iter_label_boxes(marks)]


def test_leaf_and_split_counts_match_forest():
    model = ensemble.RandomForestRegressor(20, random_state=0)
    labels = list_labels(build_introduction(model))
    for number in (1, 2, 3, 5, 10, 20):
        assert f"Tree {number}: {model.estimators_[number - 1].get_n_leaves()} leaves" in labels
    node_features = np.concatenate([estimator.tree_.feature for estimator in model.estimators_])
    counts = np.bincount(node_features[node_features >= 0])
    assert {X.columns[counts.argmax()], f"{counts.max() / counts.sum():.0%}"} <= set(labels)


def test_decision_path_is_highlighted():
    model = tree.DecisionTreeRegressor(max_depth=5, random_state=0)
    strokes = build_introduction(model, row=9).scene["tree"]["branches 0"].columns["stroke"]
    highlighted_children = 1 + np.flatnonzero(strokes == ACCENT)
    _, *expected = model.decision_path(X[8:9]).indices
    assert highlighted_children.tolist() == expected


def test_only_effective_hyperparameters_are_listed():
    assert "max_features = 1.0" in list_labels(build_introduction(ensemble.RandomForestRegressor(2)))
    for model in (ensemble.GradientBoostingRegressor(), lightgbm.LGBMRegressor(verbose=-1, n_jobs=1)):
        labels = list_labels(build_introduction(model.set_params(n_estimators=2)))
        assert "learning_rate = 0.1" in labels
        assert not {"criterion = deprecated", "max_depth = −1"} & set(labels)


@pytest.mark.parametrize(
    ("model", "class_count"),
    [
        (tree.DecisionTreeClassifier(), 9),
        (ensemble.RandomForestClassifier(7), 9),
        (ensemble.AdaBoostClassifier(n_estimators=4), 9),
        (xgboost.XGBRegressor(n_estimators=7, n_jobs=1), 0),
    ],
    ids=lambda value: type(value).__name__,
)
@pytest.mark.parametrize("view", ["both", "path"])
def test_marks_stay_inside_panes_with_long_names(model, class_count, view):
    frame = checks.create_long_name_table(classes=class_count)
    features = pd.get_dummies(frame.drop(columns=checks.LONG_TARGET_NAME)).fillna(0)
    y = frame[checks.LONG_TARGET_NAME]
    timeline = explainer.explain(model.fit(features, y), features, y, view=view).timeline.select_steps(0)
    checks.assert_legible(timeline)
    for pane in timeline.panes:
        marks = timeline.steps[0].scene[pane.name].values()
        assert all(np.max(mark.columns.get("y1", 0), initial=0) <= pane.height for mark in marks)


def test_first_steps_define_their_terms():
    def list_captions(model, y):
        return [step.caption for step in explainer.explain(model.fit(X, y), X, y).steps]

    first, second, *_ = list_captions(tree.DecisionTreeRegressor(max_depth=2), Y)
    assert "“reconstructed”, or worked out" in first
    assert second.startswith("A node is a group of rows")
    second = list_captions(ensemble.GradientBoostingClassifier(n_estimators=2), Y > 140)[1]
    assert "ln(p / (1 − p))" in second
    assert "log loss, which" in second
    assert "The sum is the prediction." in " ".join(
        list_captions(ensemble.GradientBoostingRegressor(n_estimators=2), Y)
    )
