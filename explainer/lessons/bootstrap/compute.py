"""The bags of a forest, with each tree's scores and the cumulative out-of-bag vote."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass

import numpy as np

from explainer.datasets import Dataset
from explainer.datasets.train_test_split import count_concordant_pairs
from explainer.trees import Tree


@dataclass(frozen=True)
class ScoreCounts:
    """The numerators and denominators of a score, which can be displayed as arithmetic or summed."""

    total: float  # the count of correct predictions, or the sum of squared errors
    row_count: int
    # For binary classification, over the pairs of one row from each class. A tied pair counts 0.5.
    concordant_pair_count: float = 0
    pair_count: int = 0

    @classmethod
    def from_predictions(cls, data: Dataset, predictions: np.ndarray, row_mask: np.ndarray) -> ScoreCounts:
        """`predictions` is (n_samples, prediction_width), and `row_mask` selects the rows to score."""
        errors = (data.task.decode_predictions(predictions) - data.y)[row_mask]
        if data.task.is_regression:
            return cls(float(errors @ errors), len(errors))
        correct_count = float(np.count_nonzero(errors == 0))
        if not data.task.is_binary:
            return cls(correct_count, len(errors))
        return cls(
            correct_count, len(errors), *count_concordant_pairs(data.y[row_mask], predictions[row_mask, 1])
        )

    @property
    def mean(self) -> float:
        """The accuracy or the mean squared error, or NaN without rows."""
        return self.total / self.row_count if self.row_count else np.nan

    @property
    def auc(self) -> float:
        return self.concordant_pair_count / self.pair_count if self.pair_count else np.nan


@dataclass(frozen=True, eq=False, kw_only=True)
class OutOfBagVote:
    """For each row, the mean prediction of the trees so far whose bags omit it."""

    tree_counts: np.ndarray  # (n_plotted,)
    predictions: np.ndarray  # (n_plotted,), encoded like `Dataset.y`
    probabilities: np.ndarray  # (n_plotted,), of the predicted class; unused for regression
    score: ScoreCounts  # over all rows that have a vote
    tie_count: int  # over all rows that have a vote


@dataclass(frozen=True, eq=False, kw_only=True)
class Bag:
    number: int  # 1-based
    tree: Tree
    sampled_indices: np.ndarray  # the draws of plotted rows in order, as indices into `plotted_indices`
    sample_counts: np.ndarray  # (n_plotted,)
    sample_count_histogram: np.ndarray  # element k is the number of all rows that were drawn k times
    leaf_indices: np.ndarray  # (n_plotted,)
    predictions: np.ndarray  # (n_plotted,), encoded like `Dataset.y`
    probabilities: np.ndarray  # (n_plotted,), of the predicted class; 1 for regression
    in_bag_score: ScoreCounts
    out_of_bag_score: ScoreCounts
    vote: OutOfBagVote  # of trees 1 to `number`

    @property
    def is_out_of_bag(self) -> np.ndarray:
        return self.sample_counts == 0

    @property
    def distinct_row_count(self) -> int:
        return int(self.sample_count_histogram[1:].sum())

    @property
    def repeated_row_count(self) -> int:
        return int(self.sample_count_histogram[2:].sum())

    @property
    def draw_count(self) -> int:
        histogram = self.sample_count_histogram
        return int(histogram @ np.arange(len(histogram)))

    def compute_sample_count_fractions(self, bin_count: int) -> np.ndarray:
        """Return the fraction of all rows drawn 0, 1, … times. The last bin includes all higher counts."""
        histogram = self.sample_count_histogram
        bin_indices = np.minimum(np.arange(len(histogram)), bin_count - 1)
        return np.bincount(bin_indices, histogram, bin_count) / histogram.sum()


def evaluate_bags(data: Dataset, trees: Sequence[Tree], bag_indices: Iterable[np.ndarray]) -> list[Bag]:
    """`bag_indices` has, for each of `trees`, the row index of each draw."""
    plotted_indices = data.plotted_indices
    plotted_index_by_row = np.full(len(data), -1)
    plotted_index_by_row[plotted_indices] = np.arange(len(plotted_indices))
    prediction_sums = np.zeros((len(data), data.task.prediction_width))
    tree_counts = np.zeros(len(data), int)
    bags = []
    for number, (tree, row_indices) in enumerate(zip(trees, bag_indices, strict=True), 1):
        sample_counts = np.bincount(row_indices, minlength=len(data))
        is_out_of_bag = sample_counts == 0
        leaf_indices = tree.apply(data.X)
        predictions = tree.value[leaf_indices]
        prediction_sums += predictions * is_out_of_bag[:, None]
        tree_counts += is_out_of_bag

        sampled_indices = plotted_index_by_row[row_indices]
        if data.task.is_classification:
            probabilities = predictions[plotted_indices].max(axis=1)
        else:
            probabilities = np.ones(len(plotted_indices))
        bags.append(
            Bag(
                number=number,
                tree=tree,
                sampled_indices=sampled_indices[sampled_indices >= 0],
                sample_counts=sample_counts[plotted_indices],
                sample_count_histogram=np.bincount(sample_counts),
                leaf_indices=leaf_indices[plotted_indices],
                predictions=data.task.decode_predictions(predictions[plotted_indices]),
                probabilities=probabilities,
                in_bag_score=ScoreCounts.from_predictions(data, predictions, ~is_out_of_bag),
                out_of_bag_score=ScoreCounts.from_predictions(data, predictions, is_out_of_bag),
                vote=_compute_vote(data, prediction_sums, tree_counts),
            )
        )
    return bags


def _compute_vote(data: Dataset, prediction_sums: np.ndarray, tree_counts: np.ndarray) -> OutOfBagVote:
    has_vote = tree_counts > 0
    means = prediction_sums / np.maximum(tree_counts, 1)[:, None]
    max_means = means.max(axis=1)
    is_tied = np.count_nonzero(means == max_means[:, None], axis=1) > 1
    return OutOfBagVote(
        tree_counts=tree_counts[data.plotted_indices],
        predictions=data.task.decode_predictions(means[data.plotted_indices]),
        probabilities=max_means[data.plotted_indices],
        score=ScoreCounts.from_predictions(data, means, has_vote),
        tie_count=int(np.count_nonzero(is_tied & has_vote)),
    )


def sum_out_of_bag_scores(bags: Iterable[Bag]) -> ScoreCounts:
    """Pool the scores of the individual trees."""
    return ScoreCounts(*np.sum([astuple(bag.out_of_bag_score) for bag in bags], axis=0))


def compute_expected_fraction(row_count: int, draw_count: int, with_replacement: bool) -> float:
    """Return the expected fraction of the rows that are in a bag of `draw_count` uniform draws."""
    if with_replacement:
        return 1 - (1 - 1 / row_count) ** draw_count
    return draw_count / row_count


def rank_features(bags: Iterable[Bag], feature_count: int) -> list[int]:
    """Return the feature indices by descending total gain."""
    gains = np.sum([bag.tree.sum_gain_by_feature(feature_count) for bag in bags], axis=0)
    return np.argsort(-gains, kind="stable").tolist()
