"""The datasets that lessons run on: bundled, synthetic, and encoded from a user's table."""

from explainer.datasets.dataset import Dataset, Feature
from explainer.datasets.encoding import encode_frame
from explainer.datasets.registry import DATASET_NAMES, SYNTHETIC_GENERATORS, load_dataset
from explainer.datasets.table import Table, read_table
from explainer.datasets.task import Task

__all__ = [
    "DATASET_NAMES",
    "SYNTHETIC_GENERATORS",
    "Dataset",
    "Feature",
    "Table",
    "Task",
    "encode_frame",
    "load_dataset",
    "read_table",
]
