import numpy as np
import pytest

import explainer
from explainer.analysis.staged_scores import StagedScores
from explainer.lessons.common.newton.evaluation import DEFAULT_PARAMS, compute_evaluation
from explainer.training.newton_boosting import fit_newton
from explainer.trees import Tree


@pytest.mark.parametrize("data", ["churn", "diabetes", "iris"])
def test_scores_match_staged_scores_without_predicting_tree_by_tree(data, monkeypatch):
    holdout = explainer.lesson("xgboost", data).definition.holdout
    rounds = (1, 3, 10, 30, 100)
    model = fit_newton(holdout.train.training_data, DEFAULT_PARAMS, 0).ensemble
    expected = StagedScores.from_ensemble(model, holdout, rounds)
    predicted_trees = []
    predict = Tree.predict

    def record_predict(tree, X):
        predicted_trees.append(tree)
        return predict(tree, X)

    monkeypatch.setattr(Tree, "predict", record_predict)
    actual = compute_evaluation(holdout, DEFAULT_PARAMS, rounds, random_state=0).scores
    np.testing.assert_allclose(actual, expected, rtol=1e-9)
    assert len(predicted_trees) <= len(model.intercept)
