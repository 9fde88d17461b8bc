from dataclasses import replace

import numpy as np
import pytest

import explainer
from explainer.lessons.common.newton.compute import EXAMPLE_ROUND, NewtonRound
from explainer.lessons.common.newton.evaluation import DEFAULT_PARAMS
from explainer.lessons.xgboost.library_compute import LibraryComparison, LibraryComparisons
from explainer.lessons.xgboost.regularization_compute import RegularizationEffects


@pytest.fixture(scope="module")
def definition():
    return explainer.lesson("xgboost").definition


def test_tuning_improves_both_implementations_equally(definition):
    _, default, tuned = LibraryComparisons.fit(definition.evaluator, definition.tuned_params)
    assert tuned.model.test_score == pytest.approx(tuned.library.test_score, abs=0.01)
    worst_tuned_score = min(tuned.model.test_score, tuned.library.test_score)
    assert worst_tuned_score > max(default.model.test_score, default.library.test_score) + 0.03


def test_mismatch_count_counts_differing_predictions():
    evaluator = explainer.lesson("xgboost", "diabetes").definition.evaluator
    comparison = LibraryComparison.fit(evaluator, evaluator.evaluate_model(DEFAULT_PARAMS), "exact")
    assert comparison.mismatch_count == 0
    predictions = comparison.library.test_predictions.copy()
    predictions[:3] += 1
    perturbed = comparison.library._replace(test_predictions=predictions)
    assert replace(comparison, library=perturbed).mismatch_count == 3


def test_unpruned_splits_are_those_of_tree_grown_with_gamma(definition):
    round_ = NewtonRound.fit(definition.holdout.train, EXAMPLE_ROUND, random_state=0)
    effects = RegularizationEffects.fit(definition.evaluator, round_, definition.tuned_params)
    pruned_round = effects.rounds["gamma"]
    expected_gains = pruned_round.gains[pruned_round.tree.split_nodes]
    assert 0 < len(effects.unpruned_splits) < len(round_.tree.split_nodes)
    np.testing.assert_allclose(np.sort(round_.gains[effects.unpruned_splits]), np.sort(expected_gains))
