"""The estimators reproduce published five-fold cross-validation results."""

from functools import cache

import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from explainer import datasets
from explainer.lessons.bakeoff import compute as bakeoff_compute
from explainer.lessons.bakeoff import model_compute
from explainer.lessons.bakeoff.model_compute import ModelSpec

SEEDS = range(4)
MODELS = {
    "logistic": ModelSpec(model_compute.fit_linear_model),
    "tree": ModelSpec(model_compute.fit_single_tree, (50,)),
    "unrestricted tree": ModelSpec(model_compute.fit_single_tree, (1,)),
    "forest": ModelSpec(model_compute.fit_random_forest, (300,)),
    "histogram": ModelSpec(model_compute.fit_histogram_boosting),
    "xgboost": ModelSpec(model_compute.fit_xgboost),
}


@cache
def create_folds(dataset_name, seed):
    return bakeoff_compute.assign_folds(datasets.load_dataset(dataset_name, seed=seed).one_hot, 0)


@cache
def cross_validate_model(model, seed=0, dataset_name="churn"):
    return bakeoff_compute.cross_validate(create_folds(dataset_name, seed), MODELS[model])


@pytest.mark.parametrize(("model", "auc"), [("logistic", 0.718), ("histogram", 0.935)])
def test_interaction(model, auc):
    assert cross_validate_model(model, dataset_name="interaction").mean == pytest.approx(auc, abs=0.001)


@pytest.mark.parametrize("seed", SEEDS)
def test_on_churn_no_ensemble_beats_logistic_regression_by_more_than_the_spread(seed):
    logistic = cross_validate_model("logistic", seed)
    assert (
        max(cross_validate_model(model, seed).mean for model in ("forest", "histogram", "xgboost"))
        < logistic.mean + logistic.std
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_on_churn_the_unrestricted_tree_has_much_lower_auc(seed):
    other_aucs = [cross_validate_model(model, seed).mean for model in MODELS if model != "unrestricted tree"]
    assert cross_validate_model("unrestricted tree", seed).mean < min(other_aucs) - 0.1


PUBLISHED_AUC_RANGES = {
    "logistic": (0.80, 0.82),
    "forest": (0.78, 0.81),
    "tree": (0.78, 0.79),
    "histogram": (0.77, 0.78),
    "unrestricted tree": (0.62, 0.62),
}
# By (model, seed): the AUCs on the churn dataset that are outside the published range. scikit-learn's
# estimators have similar AUCs on these rows: see the last test.
OUT_OF_RANGE_AUCS = {
    ("logistic", 2): 0.831,
    ("forest", 2): 0.819,
    ("tree", 2): 0.806,
    ("histogram", 2): 0.793,
    ("histogram", 3): 0.790,
    ("unrestricted tree", 1): 0.614,
    ("unrestricted tree", 2): 0.630,
    ("unrestricted tree", 3): 0.614,
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("model", PUBLISHED_AUC_RANGES)
def test_churn_auc_is_in_the_published_range(model, seed, request):
    if (model, seed) in OUT_OF_RANGE_AUCS:
        assert cross_validate_model(model, seed).mean == pytest.approx(
            OUT_OF_RANGE_AUCS[model, seed], abs=0.001
        )
        request.applymarker(
            pytest.mark.xfail(strict=True, reason=f"it scores {OUT_OF_RANGE_AUCS[model, seed]}")
        )
    low, high = PUBLISHED_AUC_RANGES[model]
    assert low <= round(cross_validate_model(model, seed).mean, 2) <= high


@pytest.mark.parametrize(
    ("model", "create_reference"),
    [
        ("tree", lambda: DecisionTreeClassifier(min_samples_leaf=50, random_state=0)),
        ("unrestricted tree", lambda: DecisionTreeClassifier(random_state=0)),
        ("forest", lambda: RandomForestClassifier(300, min_samples_leaf=5, random_state=0)),
        ("histogram", HistGradientBoostingClassifier),
    ],
)
def test_scikit_learn_agrees_on_the_seed_that_misses_every_range(model, create_reference):
    reference = ModelSpec(lambda data, _: create_reference().fit(data.X, data.y).predict_proba)
    expected = bakeoff_compute.cross_validate(create_folds("churn", 2), reference).mean
    assert cross_validate_model(model, 2).mean == pytest.approx(expected, abs=0.005)
