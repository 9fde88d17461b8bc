"""The models on a single feature, and on synthetic datasets with an interaction."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from explainer.datasets import Dataset, Feature, load_dataset
from explainer.datasets.dataset import select_single_feature
from explainer.datasets.registry import get_generator_defaults
from explainer.lessons.bakeoff.compute import ModelComparison, ModelEvaluator
from explainer.lessons.bakeoff.model_compute import Model
from explainer.training.decision_tree import fit_tree
from explainer.training.tree_params import TreeParams

CURVE_MODELS = (Model.LINEAR, Model.TREE, Model.XGBOOST)
CURVE_POINT_COUNT = 260
MAX_DISCRETE_VALUE_COUNT = 8  # a feature with more distinct values is treated as continuous
TENURE_BIN_COUNT = 8
# The two columns of the churn dataset that interact.
TENURE_COLUMN = "tenure_months"
DEPENDENTS_COLUMN = "has_dependents"


def is_continuous(data: Dataset, feature: int) -> bool:
    return len(np.unique(data.X[:, feature])) > MAX_DISCRETE_VALUE_COUNT


def rank_features(data: Dataset) -> list[int]:
    """Return the continuous features and then the others, each by descending gain in a tree of depth 4."""
    tree = fit_tree(data.training_data, TreeParams(max_depth=4), 0)
    by_gain = np.argsort(-tree.sum_gain_by_feature(len(data.features)), kind="stable").tolist()
    return sorted(by_gain, key=lambda feature: not is_continuous(data, feature))


def compute_binned_means(x: np.ndarray, values: np.ndarray, bin_count: int) -> np.ndarray:
    """Return the mean of `values` in each quantile bin of `x`. Equal values of `x` share a bin."""
    lower_bounds = np.unique(np.quantile(x, np.linspace(0, 1, bin_count + 1)[:-1]))
    _, bin_indices = np.unique(np.searchsorted(lower_bounds, x, "right"), return_inverse=True)
    return np.bincount(bin_indices, values) / np.bincount(bin_indices)


@dataclass(frozen=True, eq=False, kw_only=True)
class SingleFeatureTrend:
    """CURVE_MODELS on one feature. For classification, a y value is the proportion of one class."""

    comparison: ModelComparison
    output_index: int  # that class, or 0 for regression
    bin_x: np.ndarray  # (n_bins,): the mean feature value in each quantile bin
    bin_y: np.ndarray  # (n_bins,)
    curve_x: np.ndarray  # (CURVE_POINT_COUNT,): evenly spaced over the feature's range
    curve_y: Mapping[Model, np.ndarray]  # (CURVE_POINT_COUNT,) each

    @property
    def feature(self) -> Feature:
        return self.comparison.data.features[0]

    @property
    def has_missing_values(self) -> bool:
        return bool(np.isnan(self.comparison.data.X).any())

    def is_constant(self, model: Model) -> bool:
        return not np.ptp(self.curve_y[model])


def fit_single_feature(evaluator: ModelEvaluator, feature: int) -> SingleFeatureTrend:
    evaluator = evaluator.transform_features(select_single_feature, feature)
    data = evaluator.folds.data
    is_present = ~np.isnan(data.X[:, 0])
    x = data.X[is_present, 0].astype(float)
    y = data.y[is_present]
    output_index = 0
    if data.task.is_classification:
        output_index = _choose_class(x, y, data.task.class_count)
        y = y == output_index
    bin_count = int(np.clip(len(x) // 8, 4, 24))
    axis = (x.min(), x.max(), CURVE_POINT_COUNT)
    return SingleFeatureTrend(
        comparison=evaluator.compare_models(CURVE_MODELS),
        output_index=output_index,
        bin_x=compute_binned_means(x, x, bin_count),
        bin_y=compute_binned_means(x, y, bin_count),
        curve_x=np.linspace(*axis),
        curve_y={model: evaluator.predict_grid(model, (axis,))[:, output_index] for model in CURVE_MODELS},
    )


def _choose_class(x: np.ndarray, y: np.ndarray, class_count: int) -> int:
    """Return the second of two classes, or else the class with the largest absolute covariance with `x`."""
    if class_count == 2:
        return 1
    centered = x - x.mean()
    covariances = [(centered * (y == class_index)).sum() for class_index in range(class_count)]
    return int(np.abs(covariances).argmax())


def load_synthetic_dataset(name: str, **options: float) -> Dataset:
    """Use the generator's defaults, so that cached fits outlast a change of the lesson's dataset or seed."""
    defaults = get_generator_defaults(name)
    return load_dataset(name, None, **({key: defaults[key] for key in ("size", "noise", "seed")} | options))


def find_feature(data: Dataset, column: str) -> int:
    return [feature.column for feature in data.features].index(column)


def add_product_model(comparison: ModelComparison) -> ModelComparison:
    """Return the comparison on churn, with LINEAR_WITH_PRODUCT as a further model."""
    result = comparison.evaluator.transform_features(_add_product_feature).evaluate_model(Model.LINEAR)
    return replace(comparison, results={**comparison.results, Model.LINEAR_WITH_PRODUCT: result})


def _add_product_feature(data: Dataset) -> Dataset:
    product = data.X[:, find_feature(data, TENURE_COLUMN)] * data.X[:, find_feature(data, DEPENDENTS_COLUMN)]
    return data.with_features(np.column_stack([data.X, product]), [*data.features, Feature("product")])


@dataclass(frozen=True, eq=False)
class TenureTrend:
    """Means over quantile bins of tenure, in one group of churn's rows. Each array is (n_bins,)."""

    tenure: np.ndarray
    observed_rate: np.ndarray
    predicted_rate: np.ndarray


def compute_tenure_trends(comparison: ModelComparison, model: Model) -> list[TenureTrend]:
    """Return the trend of the rows without dependents, and that of the rows with them."""
    data = comparison.data
    tenure = data.X[:, find_feature(data, TENURE_COLUMN)].astype(float)
    dependents = data.X[:, find_feature(data, DEPENDENTS_COLUMN)]
    columns = (tenure, data.y, comparison.results[model].predictions[:, 1])
    trends = []
    for has_dependents in (0, 1):
        rows = ~np.isnan(tenure) & (dependents == has_dependents)
        means = [compute_binned_means(tenure[rows], values[rows], TENURE_BIN_COUNT) for values in columns]
        trends.append(TenureTrend(*means))
    return trends
