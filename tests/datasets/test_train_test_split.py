import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from explainer.datasets import encode_frame
from explainer.datasets.train_test_split import compute_score


def create_binary_dataset(y):
    return encode_frame(pd.DataFrame({"x": np.arange(len(y)), "y": np.array(["a", "b"])[y]}), "y")


@pytest.mark.parametrize("distinct_count", [1, 2, 7, 10**9])
@pytest.mark.parametrize("row_count", [12, 1_000])
def test_auc_equals_scikit_learn_with_tied_predictions(row_count, distinct_count):
    generator = np.random.default_rng(row_count)
    data = create_binary_dataset(generator.permutation(row_count) % 3 // 2)
    probabilities = generator.integers(0, distinct_count, row_count) / distinct_count
    actual = compute_score(data, np.column_stack([1 - probabilities, probabilities]))
    assert actual == pytest.approx(roc_auc_score(data.y, probabilities), abs=1e-12)


def test_auc_of_single_class_is_nan():
    data = create_binary_dataset(np.arange(12) % 2)
    assert np.isnan(compute_score(data.select_rows(np.flatnonzero(data.y)), np.full((6, 2), 0.5)))
