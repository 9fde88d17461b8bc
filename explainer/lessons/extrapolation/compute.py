"""Four regression models of one feature, and the feature values at which they are queried."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explainer.datasets import Dataset
from explainer.formatting.numbers import choose_decimals
from explainer.lessons.extrapolation.step_function import StepFunction, get_thresholds
from explainer.training.decision_tree import fit_tree
from explainer.training.forest_batches import ForestBatches
from explainer.training.gradient_boosting import fit_boosting
from explainer.training.tree_params import TreeParams
from explainer.trees import Ensemble, Tree

TREE, FOREST, BOOSTING, LINE = MODEL_NAMES = ("tree", "forest", "boosting", "line")
TREE_MODEL_NAMES = (TREE, FOREST, BOOSTING)

MIN_DISTINCT_VALUE_COUNT = 8
TRAINING_VALUE_FRACTION = 0.75
# scikit-learn's defaults for gradient boosting.
BOOSTING_MAX_DEPTH = 3
BOOSTING_LEARNING_RATE = 0.1


class QueryPoints(NamedTuple):
    """Ascending feature values with few digits."""

    middle: float  # of the training range
    edge: float  # its upper end
    near: float  # half a range beyond the edge
    far: float  # four ranges beyond the edge


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedModels:
    """`data` has one feature. Each `name` argument is one of `MODEL_NAMES`."""

    data: Dataset
    tree: Tree
    forest: StepFunction
    boosting: Ensemble
    slope: float
    intercept: float

    @property
    def x(self) -> np.ndarray:
        return get_feature_values(self.data)

    def predict(self, name: str, x: np.ndarray) -> np.ndarray:
        """`x` and the result are (n_samples,)."""
        if name == LINE:
            return self.intercept + self.slope * x
        if name == TREE:
            return self.tree.predict(x[:, None])[:, 0]
        if name == FOREST:
            return self.forest.predict(x)
        return self.boosting.predict(x[:, None])

    def predict_scalar(self, name: str, x: float) -> float:
        return float(self.predict(name, np.array([x]))[0])

    def list_thresholds(self, name: str) -> np.ndarray:
        """Return the split thresholds of one of `TREE_MODEL_NAMES`. The forest's are deduplicated."""
        if name == FOREST:
            return self.forest.thresholds
        trees = [self.tree] if name == TREE else self.boosting.trees
        return np.concatenate([get_thresholds(tree) for tree in trees])

    def find_leaf_interval(self, x: float) -> np.ndarray:
        """Return the lower and upper bound of the single tree's leaf that contains `x`."""
        bounds = np.concatenate([[-np.inf], get_thresholds(self.tree), [np.inf]])
        index = int(np.searchsorted(bounds, x))
        return bounds[index - 1 : index + 1]

    def compute_error(self, name: str, data: Dataset) -> float:
        """Return the mean squared error on `data`."""
        residuals = self.predict(name, get_feature_values(data)) - data.y
        return float(np.mean(residuals**2))


@dataclass(frozen=True, eq=False, kw_only=True)
class ExtrapolationTest:
    """Models fitted without the largest feature values. The mean squared errors follow `MODEL_NAMES`."""

    models: FittedModels
    test_row_count: int
    train_errors: np.ndarray
    test_errors: np.ndarray


def get_feature_values(data: Dataset) -> np.ndarray:
    return data.X[:, 0].astype(float)


def rank_features_by_correlation(data: Dataset) -> list[str]:
    """Return the names of the usable numeric features, by descending absolute correlation with the target."""
    if data.task.is_classification:
        return []
    correlations = {}
    for feature, values in zip(data.features, data.X.T.astype(float), strict=True):
        is_present = ~np.isnan(values)
        x = values[is_present]
        y = data.y[is_present]
        if not feature.levels and len(np.unique(x)) >= MIN_DISTINCT_VALUE_COUNT and np.ptp(y):
            correlations[feature.name] = abs(np.corrcoef(x, y)[0, 1])
    return sorted(correlations, key=lambda name: -correlations[name])


def select_feature(data: Dataset, name: str) -> Dataset:
    """Return a dataset of the feature `name`, without the rows where it is missing."""
    index = [feature.name for feature in data.features].index(name)
    non_missing = data.select_rows(np.flatnonzero(~np.isnan(data.X[:, index])))
    return non_missing.with_features(non_missing.X[:, [index]], [data.features[index]])


def fit_models(data: Dataset, max_depth: int | None, n_estimators: int, random_state: int) -> FittedModels:
    """`max_depth` applies only to the single tree."""
    training_data = data.training_data
    batches = ForestBatches(training_data, TreeParams(), n_estimators, random_state)
    boosting, _ = fit_boosting(
        training_data,
        TreeParams(max_depth=BOOSTING_MAX_DEPTH),
        n_estimators,
        BOOSTING_LEARNING_RATE,
        random_state,
    )
    x = get_feature_values(data)
    slope = float(np.cov(x, data.y, bias=True)[0, 1] / x.var())
    return FittedModels(
        data=data,
        tree=fit_tree(training_data, TreeParams(max_depth=max_depth), random_state),
        forest=StepFunction.from_tree_batches(batch.ensemble.trees for batch in batches),
        boosting=boosting,
        slope=slope,
        intercept=float(data.y.mean() - slope * x.mean()),
    )


def choose_query_points(x: np.ndarray) -> QueryPoints:
    # Converted through the shortest float32 text, so that a stored 42.2 is not rounded up from 42.200001.
    low, high = (float(str(np.float32(bound))) for bound in (x.min(), x.max()))
    points = low + (high - low) * np.array([0.5, 1, 1.5, 5])
    scale = 10.0 ** choose_decimals(high - low)
    # Rounded up, so that the edge exceeds every threshold.
    return QueryPoints(*(np.ceil(points * scale - 1e-6) / scale).tolist())


def split_by_feature_value(data: Dataset) -> tuple[Dataset, Dataset]:
    """Return the rows with the lowest `TRAINING_VALUE_FRACTION` of the distinct values, and the others."""
    distinct_values = np.unique(data.X[:, 0])
    is_train = data.X[:, 0] < distinct_values[int(TRAINING_VALUE_FRACTION * len(distinct_values))]
    return data.select_rows(np.flatnonzero(is_train)), data.select_rows(np.flatnonzero(~is_train))


def evaluate_extrapolation(models: FittedModels, test: Dataset) -> ExtrapolationTest:
    return ExtrapolationTest(
        models=models,
        test_row_count=len(test),
        train_errors=np.array([models.compute_error(name, models.data) for name in MODEL_NAMES]),
        test_errors=np.array([models.compute_error(name, test) for name in MODEL_NAMES]),
    )
