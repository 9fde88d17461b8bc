import numpy as np
import pytest

from explainer.datasets import Task, load_dataset


@pytest.mark.parametrize(
    ("dataset_name", "score_name", "prediction_width", "trees_per_round"),
    [("diabetes", "mean squared error", 1, 1), ("breast-cancer", "AUC", 2, 1), ("iris", "accuracy", 3, 3)],
)
def test_task_depends_on_class_count(dataset_name, score_name, prediction_width, trees_per_round):
    task = load_dataset(dataset_name).task
    assert task.score_name == score_name
    assert task.prediction_width == prediction_width
    assert task.trees_per_round == trees_per_round


@pytest.mark.parametrize(
    ("class_count", "predictions", "expected"),
    [(0, [[2.5], [-1]], [2.5, -1]), (2, [[0.2, 0.8], [0.5, 0.5]], [1, 0])],
)
def test_predictions_are_decoded_like_the_target(class_count, predictions, expected):
    assert Task(class_count).decode_predictions(np.array(predictions)).tolist() == expected
