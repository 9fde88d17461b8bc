"""Trees fitted to different samples of one training set, and their disagreement on the test set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from explainer.analysis.predictions import get_scalar_predictions
from explainer.datasets import Dataset
from explainer.datasets.train_test_split import Holdout, compute_score
from explainer.training.decision_tree import fit_tree
from explainer.training.tree_params import TreeParams
from explainer.trees import Tree

TREE_COUNT = 6
TREE_PAIRS = tuple(combinations(range(TREE_COUNT), 2))
MAX_DEPTH_VALUES = (1, 2, 3, 5, 8, 12)
MIN_SAMPLES_LEAF_VALUES = (5, 20, 50, 150)
MAX_PLOTTED_TEST_ROWS = 30


@dataclass(frozen=True, eq=False)
class ResampledTrees:
    """One tree per sample, all with the same `tree_params`. A comparison is two trees on one test row."""

    tree_params: TreeParams
    trees: tuple[Tree, ...]
    test: Dataset

    @cached_property
    def predictions(self) -> np.ndarray:
        """(n_trees, n_test, prediction_width)"""
        return np.array([tree.predict(self.test.X) for tree in self.trees])

    @property
    def labels(self) -> np.ndarray:
        """(n_trees, n_test): the predicted class indices."""
        return self.predictions.argmax(axis=2)

    @property
    def has_conflicting_labels(self) -> np.ndarray:
        """(n_test,) bool: whether any two trees predict different classes."""
        return np.ptp(self.labels, axis=0) > 0

    @property
    def predicts_single_class(self) -> bool:
        return bool(np.ptp(self.labels) == 0)

    @property
    def has_only_certain_predictions(self) -> bool:
        """Whether this is classification and every predicted probability is 0 or 1."""
        return self.test.task.is_classification and bool(np.isin(self.predictions, (0, 1)).all())

    @property
    def comparison_count(self) -> int:
        return len(TREE_PAIRS) * len(self.test)

    @cached_property
    def label_mismatch_count(self) -> int:
        labels = self.labels
        return sum(int((labels[first] != labels[second]).sum()) for first, second in TREE_PAIRS)

    @property
    def label_mismatch_rate(self) -> float:
        return self.label_mismatch_count / self.comparison_count

    @cached_property
    def total_distance(self) -> float:
        """The sum over comparisons of the total variation distance, or for regression the absolute one."""
        differences = (self.predictions[first] - self.predictions[second] for first, second in TREE_PAIRS)
        l1_distance = sum(float(np.abs(difference).sum()) for difference in differences)
        return l1_distance / 2 if self.test.task.is_classification else l1_distance

    @property
    def mean_distance(self) -> float:
        return self.total_distance / self.comparison_count

    @property
    def limits_leaf_size(self) -> bool:
        return self.tree_params.min_samples_leaf > 1

    @property
    def leaf_counts(self) -> list[int]:
        return [len(tree.leaves) for tree in self.trees]

    @property
    def mean_test_score(self) -> float:
        return float(np.mean([compute_score(self.test, predictions) for predictions in self.predictions]))

    @property
    def ensemble_test_score(self) -> float:
        """The score of the trees' mean prediction."""
        return compute_score(self.test, self.predictions.mean(axis=0))

    def select_scalar_predictions(self, rows: np.ndarray) -> np.ndarray:
        """Return the (n_trees, len(rows)) values of `get_scalar_predictions` at these test `rows`."""
        return np.array([get_scalar_predictions(self.test, values)[rows] for values in self.predictions])


@dataclass(frozen=True, eq=False)
class ResamplingExperiment:
    train: Dataset
    test: Dataset
    sampled_indices: Sequence[np.ndarray]  # per tree, (sample_size,): sorted indices into `train`
    fits: Sequence[ResampledTrees]  # by increasing max_depth up to None, then by increasing min_samples_leaf
    plotted_test_indices: np.ndarray  # (n_plotted,): indices into `test`, sorted by target

    @property
    def sample_size(self) -> int:
        return len(self.sampled_indices[0])

    @property
    def shared_row_count(self) -> int:
        """The number of rows that are in both of the first two samples."""
        return len(np.intersect1d(self.sampled_indices[0], self.sampled_indices[1]))

    @property
    def unlimited_index(self) -> int:
        """The index of the fit that limits neither depth nor leaf size."""
        return max(index for index, fit in enumerate(self.fits) if not fit.limits_leaf_size)

    def get_previous_fit(self, fit: ResampledTrees) -> ResampledTrees | None:
        index = self.fits.index(fit)
        return self.fits[index - 1] if index else None


def run_experiment(
    holdout: Holdout, max_samples: float, criterion: str, random_state: int
) -> ResamplingExperiment:
    """Draw TREE_COUNT samples of the fraction `max_samples` without replacement, and fit trees to them."""
    train, test = holdout.train, holdout.test
    rng = np.random.default_rng(random_state)
    sample_size = max(2, round(max_samples * len(train)))
    sampled_indices = [np.sort(rng.choice(len(train), sample_size, replace=False)) for _ in range(TREE_COUNT)]
    samples = [train.select_rows(indices) for indices in sampled_indices]
    fits = tuple(_iter_fits(samples, test, criterion, random_state))
    return ResamplingExperiment(train, test, sampled_indices, fits, _choose_plotted_rows(test))


def _iter_fits(
    samples: Sequence[Dataset], test: Dataset, criterion: str, random_state: int
) -> Iterator[ResampledTrees]:
    """Skip depths above 1 that no tree exceeds, and leaf sizes that allow no split."""

    def fit_trees(tree_params: TreeParams) -> ResampledTrees:
        # All trees have the same `random_state`, so that they differ only through their samples.
        trees = tuple(fit_tree(sample.training_data, tree_params, random_state) for sample in samples)
        return ResampledTrees(tree_params, trees, test)

    unlimited = fit_trees(TreeParams(criterion))
    unlimited_depth = max(tree.depth.max() for tree in unlimited.trees)
    for max_depth in MAX_DEPTH_VALUES:
        if max_depth == 1 or max_depth < unlimited_depth:
            yield fit_trees(TreeParams(criterion, max_depth))
    yield unlimited
    for min_samples_leaf in MIN_SAMPLES_LEAF_VALUES:
        if 2 * min_samples_leaf <= len(samples[0]):
            yield fit_trees(TreeParams(criterion, min_samples_leaf=min_samples_leaf))


def _choose_plotted_rows(test: Dataset) -> np.ndarray:
    indices = np.random.default_rng(0).permutation(len(test))[:MAX_PLOTTED_TEST_ROWS]
    return indices[np.argsort(test.y[indices], kind="stable")]
