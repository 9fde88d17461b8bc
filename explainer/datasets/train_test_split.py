"""Splits a dataset into a training set and a test set, and scores predictions."""

from dataclasses import dataclass

import numpy as np
lazy from sklearn.model_selection import train_test_split

from explainer.datasets.dataset import Dataset
from explainer.errors import UnsuitableTable
from explainer.text import format_count, join_with_conjunction, quote_value

TEST_FRACTION = 0.25
MIN_TESTED_CLASS_SIZE = 4
MIN_ROW_COUNT = 8
MAX_NAMED_CLASS_COUNT = 3


@dataclass(frozen=True, eq=False)
class Holdout:
    train: Dataset
    test: Dataset


def count_class_rows(data: Dataset) -> np.ndarray:
    """Return the row count of each class, which is empty for a numeric target."""
    if data.task.is_regression:
        return np.zeros(0, int)
    return np.bincount(data.y.astype(int), minlength=data.task.class_count)


def find_rare_classes(data: Dataset, min_class_size: int) -> np.ndarray:
    return np.flatnonzero(count_class_rows(data) < min_class_size)


def format_class_sizes(data: Dataset, classes: np.ndarray) -> str:
    sizes = count_class_rows(data)
    names = [
        f"{quote_value(data.class_names[index])} ({format_count(sizes[index], 'row')})" for index in classes
    ]
    if len(names) > MAX_NAMED_CLASS_COUNT:
        names[MAX_NAMED_CLASS_COUNT - 1 :] = [f"{len(names) - MAX_NAMED_CLASS_COUNT + 1} more classes"]
    return join_with_conjunction(names)


def describe_training_only_classes(data: Dataset, classes: np.ndarray) -> tuple[str, ...]:
    if not len(classes):
        return ()
    return (f"Too rare to test, so kept in training: {format_class_sizes(data, classes)}.",)


def _partition_rare_classes(data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Return the rare classes that stay in training, and those that give one row to the test set.

    A score such as AUC needs two classes among the test rows, so rare ones are tested only to supply them.
    """
    rare_classes = find_rare_classes(data, MIN_TESTED_CLASS_SIZE)
    needs_test_classes = data.task.class_count - len(rare_classes) < 2
    is_tested = needs_test_classes & (count_class_rows(data)[rare_classes] > 1)
    return rare_classes[~is_tested], rare_classes[is_tested]


def describe_rare_classes(data: Dataset) -> tuple[str, ...]:
    training_only_classes, tested_classes = _partition_rare_classes(data)
    notes = describe_training_only_classes(data, training_only_classes)
    if len(tested_classes):
        notes += (f"The test set has just one row of {format_class_sizes(data, tested_classes)}.",)
    return notes


def describe_holdout(holdout: Holdout) -> str:
    test_count = len(holdout.test)
    return f"{test_count:,} of {len(holdout.train) + test_count:,} rows are held out for testing."


def split_train_test(data: Dataset, random_state: int) -> Holdout:
    """Hold out `TEST_FRACTION` of the rows, stratified except for the classes in `describe_rare_classes`."""
    if len(data) < MIN_ROW_COUNT:
        raise UnsuitableTable(
            f"A test set needs at least {MIN_ROW_COUNT} rows, and this table has {len(data)}."
        )
    training_only_classes, tested_classes = _partition_rare_classes(data)
    if data.task.is_classification and data.task.class_count - len(training_only_classes) < 2:
        raise UnsuitableTable(
            "A test set needs two classes with at least 2 rows each, and there are too few of "
            f"{format_class_sizes(data, training_only_classes)}."
        )
    is_test = np.zeros(len(data), bool)
    common_indices = np.flatnonzero(~np.isin(data.y, [*training_only_classes, *tested_classes]))
    if len(common_indices):
        stratify = data.y[common_indices] if data.task.is_classification else None
        _, test_indices = train_test_split(
            common_indices, test_size=TEST_FRACTION, random_state=random_state, stratify=stratify
        )
        is_test[test_indices] = True
    generator = np.random.default_rng(random_state)
    for class_index in tested_classes:
        is_test[generator.choice(np.flatnonzero(data.y == class_index))] = True
    return Holdout(data.select_rows(np.flatnonzero(~is_test)), data.select_rows(np.flatnonzero(is_test)))


def count_concordant_pairs(y: np.ndarray, scores: np.ndarray) -> tuple[float, int]:
    """Of the (class 0, class 1) row pairs, return how many `scores` ranks in that order, and the total.

    A tie counts as half. The ratio of the two counts is the AUC.
    """
    negative_scores = np.sort(scores[y == 0])
    positive_scores = np.sort(scores[y == 1])
    less_count = int(negative_scores.searchsorted(positive_scores, "left").sum())
    less_or_equal_count = int(negative_scores.searchsorted(positive_scores, "right").sum())
    return (less_count + less_or_equal_count) / 2, len(negative_scores) * len(positive_scores)


def compute_score(data: Dataset, predictions: np.ndarray) -> float:
    """Return the metric `data.task.score_name` for an (n_samples, prediction_width) array.

    The AUC is NaN if `data` has rows of only one class.
    """
    if data.task.is_regression:
        return float(np.mean((predictions[:, 0] - data.y) ** 2))
    if data.task.is_binary:
        concordant_count, pair_count = count_concordant_pairs(data.y, predictions[:, 1])
        return concordant_count / pair_count if pair_count else np.nan
    return float(np.mean(predictions.argmax(axis=1) == data.y))
