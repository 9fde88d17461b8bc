"""Our estimators against their peers, on the same arrays, hyperparameters and thread count."""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import lightgbm
import numpy as np
import xgboost
from sklearn import ensemble, inspection, tree
from sklearn.metrics import accuracy_score
from synthetic_data import discretize_target, make_continuous, make_mixed, make_one_hot_churn, make_tied
from threadpoolctl import threadpool_limits
from timing import compare_tasks, find_fastest, print_comparison_header
lazy from sklearnex import ensemble as intel_ensemble

from explainer import models
from explainer.training.permutation_importance import compute_permuted_predictions, draw_permutations

PERMUTATION_COUNT = 15
# For each of our estimator families, its peer's module and family.
PEERS = {
    "DecisionTree": (tree, "DecisionTree"),
    "RandomForest": (ensemble, "RandomForest"),
    "GradientBoosting": (ensemble, "GradientBoosting"),
    "AdaBoost": (ensemble, "AdaBoost"),
    "NewtonBoosting": (xgboost, "XGB"),
}


class Case(NamedTuple):
    label: str
    X: np.ndarray
    y: np.ndarray

    @property
    def is_mixed(self) -> bool:
        return "mixed" in self.label or "churn" in self.label

    @property
    def round_count(self) -> int:
        return 100 if len(self.y) < 50_000 else 10


def iter_cases(has_missing: bool, max_cell_count: int = 10**9) -> Iterator[Case]:
    shapes = [(300, 1), (3_000, 10), (50_000, 20), (200_000, 20), (500, 500)]
    datasets = {f"{shape[0]:,}×{shape[1]}": make_continuous(*shape) for shape in shapes}
    for row_count in (3_000, 50_000):
        datasets[f"{row_count:,} mixed"] = make_mixed(row_count, has_missing=has_missing)
    datasets["8,000×40 with ties"] = make_tied(8_000, 40)
    datasets["churn"] = make_one_hot_churn(has_missing)
    for name, (X, y) in datasets.items():
        if X.size <= max_cell_count:
            yield Case(f"{name}, number", X, y)
            yield Case(f"{name}, 2 classes", X, discretize_target(y, 2))
    for name in ("3,000×10", "3,000 mixed"):
        X, y = datasets[name]
        yield Case(f"{name}, 10 classes", X, discretize_target(y, 10))


def create_estimator(module: Any, family: str, y: np.ndarray, **params: Any) -> Any:
    """Return the family's regressor if `y` has a float dtype, and otherwise its classifier."""
    suffix = "Regressor" if y.dtype.kind == "f" else "Classifier"
    return getattr(module, family + suffix)(random_state=0, **params)


def compare_fits(
    family: str, case: Case, target_speedup: float, peer_module: Any = None, **params: Any
) -> None:
    label, X, y = case
    default_module, peer_family = PEERS[family]
    estimator = create_estimator(models, family, y, **params)
    peer = create_estimator(peer_module or default_module, peer_family, y, **params)
    compare_tasks(label, partial(estimator.fit, X, y), partial(peer.fit, X, y), target_speedup)


def measure_trees() -> None:
    for max_depth in (5, None):
        print_comparison_header(f"One tree, depth {max_depth or 'unlimited'}, against scikit-learn")
        for case in iter_cases(has_missing=True):
            compare_fits("DecisionTree", case, 5 if case.is_mixed else 8, max_depth=max_depth)


def measure_gradient_boosting() -> None:
    print_comparison_header(
        "Gradient boosting, depth 3, against scikit-learn (100 rounds; 10 from 50,000 rows)"
    )
    for case in iter_cases(has_missing=False):  # the peer rejects missing values
        compare_fits("GradientBoosting", case, 10 if case.is_mixed else 25, n_estimators=case.round_count)


def measure_forests() -> None:
    try:
        import_module("sklearnex")
    except ImportError as error:
        print(f"\nForests are not timed: their peer, scikit-learn-intelex, cannot be imported ({error}).")
        return
    print_comparison_header("Forest of 300 on two threads, against scikit-learn-intelex")
    # With missing values the peer falls back to scikit-learn.
    for case in iter_cases(has_missing=False, max_cell_count=1_500_000):
        compare_fits("RandomForest", case, 2, intel_ensemble, n_estimators=300, n_jobs=2)


def measure_adaboost() -> None:
    print_comparison_header("AdaBoost, 50 stumps, against scikit-learn")
    for case in iter_cases(has_missing=False, max_cell_count=1_500_000):
        if case.y.dtype.kind != "f":
            compare_fits("AdaBoost", case, 10)


def measure_exact_newton() -> None:
    print_comparison_header(
        "Newton boosting, exact, on one thread, against XGBoost (100 rounds; 10 from 50,000 rows)"
    )
    for case in iter_cases(has_missing=True):
        compare_fits("NewtonBoosting", case, 5, tree_method="exact", n_jobs=1, n_estimators=case.round_count)


def create_histogram_peers(y: np.ndarray, thread_count: int) -> dict[str, Any]:
    """Each approximates XGBoost's defaults: 100 rounds of depth 6, with learning rate 0.3 and 255 bins."""
    common_params = {"max_depth": 6, "learning_rate": 0.3}
    return {
        "XGBoost": create_estimator(xgboost, "XGB", y, n_jobs=thread_count),
        "LightGBM": create_estimator(
            lightgbm,
            "LGBM",
            y,
            num_leaves=64,
            reg_lambda=1,
            min_child_samples=1,
            min_child_weight=1,
            n_jobs=thread_count,
            verbose=-1,
            **common_params,
        ),
        "scikit-learn": create_estimator(
            ensemble,
            "HistGradientBoosting",
            y,
            max_leaf_nodes=None,
            l2_regularization=1,
            min_samples_leaf=1,
            early_stopping=False,
            **common_params,
        ),
    }


def measure_histogram_newton() -> None:
    for thread_count, threads_label in ((1, "1 thread"), (2, "2 threads")):
        print_comparison_header(
            f"Newton boosting, histograms, on {threads_label}, against the fastest of three"
        )
        for label, X, y in iter_cases(has_missing=True):
            fit_ours = partial(create_estimator(models, "NewtonBoosting", y, n_jobs=thread_count).fit, X, y)
            peer_fits = {
                name: partial(peer.fit, X, y)
                for name, peer in create_histogram_peers(y, thread_count).items()
            }
            target_speedup = 2 if len(y) <= 10_000 else 1.2
            with threadpool_limits(thread_count):
                peer_name = find_fastest(peer_fits)
                compare_tasks(f"{label} ({peer_name})", fit_ours, peer_fits[peer_name], target_speedup)


def measure_predictions() -> None:
    print_comparison_header("Predicting the training rows on one thread, against each estimator's peer")
    for row_count in (300, 20_000):
        X, y = make_mixed(row_count, has_missing=False)
        y = discretize_target(y, 2)
        for family, (peer_module, peer_family) in PEERS.items():
            peer_params = {"n_jobs": 1} if peer_module is xgboost else {}
            estimator = create_estimator(models, family, y).fit(X, y)
            peer = create_estimator(peer_module, peer_family, y, **peer_params).fit(X, y)
            label = f"{family}, {row_count:,} mixed"
            compare_tasks(label, partial(estimator.predict_proba, X), partial(peer.predict_proba, X), 2)


def score_permutations(forest: Any, X: np.ndarray, y: np.ndarray) -> None:
    feature_groups = [[feature] for feature in range(X.shape[1])]
    permutations = draw_permutations(len(y), PERMUTATION_COUNT, 0)
    _, predictions = compute_permuted_predictions(
        [forest.ensemble_], X.astype(np.float32), feature_groups, permutations
    )
    for probabilities in np.concatenate(predictions):
        accuracy_score(y, probabilities.argmax(axis=1))


def measure_permutation_importance() -> None:
    print_comparison_header(
        f"Permutation importance, {PERMUTATION_COUNT} shuffles of a forest of 300, against scikit-learn"
    )
    datasets = {
        "2,000×3": make_continuous(2_000, 3),
        "churn": make_one_hot_churn(has_missing=False),
        "8,000×10": make_continuous(8_000, 10),
    }
    for label, (X, y) in datasets.items():
        X_test, X_train = np.split(X, [len(y) // 4])
        y_test, y_train = np.split(discretize_target(y, 2), [len(y) // 4])
        forest = models.RandomForestClassifier(n_estimators=300, random_state=0).fit(X_train, y_train)
        peer = ensemble.RandomForestClassifier(n_estimators=300, random_state=0).fit(X_train, y_train)
        compare_tasks(
            label,
            partial(score_permutations, forest, X_test, y_test),
            partial(inspection.permutation_importance, peer, X_test, y_test, n_repeats=PERMUTATION_COUNT),
            10,
        )
