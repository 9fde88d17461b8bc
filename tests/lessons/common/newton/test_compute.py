import json

import numpy as np
import pytest
import xgboost

import explainer
from explainer.lessons.common.newton.compute import NewtonRound


@pytest.mark.parametrize("data", ["churn", "diabetes", "penguins"])
def test_root_split_matches_xgboost(data):
    train = explainer.lesson("xgboost", data).definition.holdout.train
    round_ = NewtonRound.fit(train, 4, random_state=0)
    estimator_class = xgboost.XGBClassifier if train.task.is_classification else xgboost.XGBRegressor
    reference = estimator_class(n_estimators=4, tree_method="exact", n_jobs=1).fit(train.X, train.y)
    dumps = reference.get_booster()[3].get_dump(with_stats=True, dump_format="json")
    expected_root = json.loads(dumps[round_.output_index])
    scan = round_.root_scans[0]
    left_sums, _ = scan.child_sums
    assert float(scan.formatted_gain) == pytest.approx(expected_root["gain"], rel=5e-3)
    assert left_sums[scan.best_index, 1] == pytest.approx(expected_root["children"][0]["cover"], rel=1e-4)
    fitted_tree = round_.newton_fit.ensemble.rounds[3][round_.output_index]
    np.testing.assert_array_equal(round_.tree.value, fitted_tree.value)
