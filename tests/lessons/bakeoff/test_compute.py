import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier

from explainer.errors import UnsuitableTable
from explainer.lessons.bakeoff.compute import Folds, assign_folds
from explainer.lessons.bakeoff.lesson import BakeoffLesson
from explainer.lessons.bakeoff.model_compute import Model

REFERENCE_ESTIMATORS = {
    Model.LINEAR: make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), LogisticRegression()),
    Model.XGBOOST: XGBClassifier(
        n_estimators=400, max_depth=3, learning_rate=0.05, subsample=0.8, n_jobs=1, random_state=0
    ),
}


@pytest.mark.parametrize("model", REFERENCE_ESTIMATORS)
def test_fold_scores_match_scikit_learn(model):
    comparison = BakeoffLesson().comparison
    splitter = StratifiedKFold(5, shuffle=True, random_state=0)
    X = comparison.data.X.astype(float)
    expected = cross_val_score(
        REFERENCE_ESTIMATORS[model], X, comparison.data.y, cv=splitter, scoring="roc_auc"
    )
    assert comparison.results[model].scores == pytest.approx(expected)


def test_out_of_fold_predictions_are_in_row_order():
    comparison = BakeoffLesson("line").comparison
    assert comparison.results[Model.LINEAR].predictions[:, 0] == pytest.approx(comparison.data.y, abs=1e-4)


def test_changed_setting_refits_only_affected_model():
    before = BakeoffLesson("moons", min_samples_leaf=7).comparison.results
    after = BakeoffLesson("moons", min_samples_leaf=8).comparison.results
    assert [model for model in before if before[model] is not after[model]] == [Model.TREE]


def test_sample_keeps_rare_class_in_every_fold():
    frame = pd.DataFrame({"x": np.arange(30_000.0), "y": ["rare"] * 6 + ["common"] * 29_994})
    folds = assign_folds(BakeoffLesson(frame, "y").dataset, 0)
    assert len(folds.data) < 3_100
    assert all(holdout.test.y.sum() >= 1 for holdout in folds.holdouts)


def test_sample_shrinks_above_four_classes():
    frame = pd.DataFrame({"x": np.arange(4_000.0), "y": list("abcdefgh") * 500})
    assert len(BakeoffLesson(frame, "y").dataset) == pytest.approx(1_500, abs=8)


def test_class_with_too_few_rows_is_rejected():
    frame = pd.DataFrame({"x": range(12), "y": ["a"] * 8 + ["b"] * 4})
    with pytest.raises(UnsuitableTable, match="at least 5 rows each, and there are too few of “b”"):
        BakeoffLesson(frame, "y").run_lesson()


def test_rebuild_neither_assigns_nor_copies_folds(monkeypatch):
    BakeoffLesson().run_lesson()
    monkeypatch.setattr(StratifiedKFold, "split", None)
    monkeypatch.delattr(Folds, "holdouts")
    start_steps = [step for step in BakeoffLesson().run_lesson().steps if step.phase == "start"]
    assert start_steps[-1].formula.endswith("600 + 600  =  3000")
