import pytest
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor
from sklearn.metrics import log_loss

import explainer
from explainer.lessons.learning_rate.compute import BoostingParams, EarlyStoppingRun, LearningRateRun


def load_holdout(data):
    return explainer.lesson("learning-rate", data).definition.holdout


def test_test_losses_match_scikit_learn():
    holdout = load_holdout("moons")
    settings = {"n_estimators": 10, "learning_rate": 0.3, "max_depth": 1}
    reference = GradientBoostingClassifier(**settings).fit(holdout.train.X, holdout.train.y)
    expected = [
        log_loss(holdout.test.y, probabilities)
        for probabilities in reference.staged_predict_proba(holdout.test.X)
    ]
    run = LearningRateRun.fit(holdout, BoostingParams(**settings, random_state=0))
    assert run.test_losses[1:] == pytest.approx(expected)


@pytest.mark.parametrize("n_iter_no_change", [3, 20])
@pytest.mark.parametrize(
    ("data", "estimator_class"), [("dose", GradientBoostingClassifier), ("sine", GradientBoostingRegressor)]
)
def test_beaten_count_reaches_zero_where_scikit_learn_stops(data, estimator_class, n_iter_no_change):
    holdout = load_holdout(data)
    settings = {"n_estimators": 200, "learning_rate": 0.3, "max_depth": 3, "random_state": 0}
    stopping = {"validation_fraction": 0.15, "n_iter_no_change": n_iter_no_change}
    y = holdout.train.y.astype(int) if holdout.train.task.is_classification else holdout.train.y
    reference = estimator_class(**settings, **stopping).fit(holdout.train.X, y)
    run = EarlyStoppingRun.fit(holdout, BoostingParams(**settings), **stopping)
    counts = [run.count_beaten_rounds(round_number) for round_number in range(1, run.last_round + 1)]
    assert run.last_round == reference.n_estimators_
    assert run.last_round < 200
    assert counts[0] == n_iter_no_change
    assert min(counts[:-1]) > 0
    assert counts[-1] == 0
