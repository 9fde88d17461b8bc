"""The datasets that can be loaded by name."""

from collections.abc import Callable
from dataclasses import replace
from importlib.resources import files
from inspect import signature
from threading import Lock
from typing import Any, NamedTuple

import pandas as pd
from cachetools import LRUCache, cached

from explainer.datasets import synthetic
from explainer.datasets.dataset import Dataset, Feature
from explainer.datasets.encoding import encode_frame


class BundledDataset(NamedTuple):
    target_name: str
    row_noun: str


BUNDLED_DATASETS = frozendict(
    {
        "iris": BundledDataset("species", "flower"),
        "penguins": BundledDataset("species", "penguin"),
        "breast-cancer": BundledDataset("diagnosis", "tumour"),
        "diabetes": BundledDataset("progression", "patient"),
    }
)
SYNTHETIC_GENERATORS: frozendict[str, Callable[..., pd.DataFrame]] = frozendict(
    sine=synthetic.make_sine,
    quadratic=synthetic.make_quadratic,
    line=synthetic.make_line,
    hills=synthetic.make_hills,
    dose=synthetic.make_dose,
    moons=synthetic.make_moons,
    xor=synthetic.make_xor,
    interaction=synthetic.make_interaction,
    noise=synthetic.make_noise,
    gaps=synthetic.make_gaps,
    churn=synthetic.make_churn,
)
DATASET_NAMES = (*BUNDLED_DATASETS, *SYNTHETIC_GENERATORS)

MAX_CACHE_BYTES = 32 * 2**20
BYTES_PER_CELL = 16  # four each for the value, and for the kernel's sort order, rank and bin
DATASET_OVERHEAD_BYTES = 2**16


def get_generator_defaults(name: str) -> dict[str, Any]:
    """Return the default arguments, such as size, noise and seed, of a synthetic dataset's generator."""
    parameters = signature(SYNTHETIC_GENERATORS[name]).parameters
    return {parameter.name: parameter.default for parameter in parameters.values()}


def load_frame(name: str, **options: Any) -> pd.DataFrame:
    """`options` are the arguments of a synthetic dataset's generator."""
    if name in SYNTHETIC_GENERATORS:
        return SYNTHETIC_GENERATORS[name](**options)
    with (files("explainer.data") / f"{name}.csv").open("rb") as file:
        return pd.read_csv(file)


def estimate_dataset_bytes(data: Dataset) -> int:
    """Return an upper bound that includes the one-hot copy, which `data` caches on first use."""
    column_count = len(data.features)
    if data.training_data.indexed_features.categorical_features:
        column_count += sum(len(feature.levels) or 1 for feature in data.features)
    return len(data) * column_count * BYTES_PER_CELL + data.y.nbytes + DATASET_OVERHEAD_BYTES


@cached(LRUCache(MAX_CACHE_BYTES, getsizeof=estimate_dataset_bytes), lock=Lock())
def load_dataset(name: str, target: str | None = None, **options: Any) -> Dataset:
    """The result is cached, so that refits share its sorted columns."""
    frame = load_frame(name, **options)
    if name in SYNTHETIC_GENERATORS:
        return replace(encode_frame(frame, target or frame.columns[-1]), source=f"{name} (synthetic)")
    bundled = BUNDLED_DATASETS[name]
    data = encode_frame(frame, target or bundled.target_name)
    features = tuple(map(_extract_unit, data.features))
    return replace(data, features=features, row_noun=bundled.row_noun, source=name)


def _extract_unit(feature: Feature) -> Feature:
    name = feature.column.removesuffix(" (cm)")
    return feature if name == feature.column else Feature(name, unit="cm")
