import gc
import weakref

import numpy as np
import pandas as pd
import pytest

import explainer
from explainer.analysis.fit_cache import FitCache, ScopedFitCache
from explainer.datasets import Table, encode_frame, registry
from explainer.errors import UnsuitableTable
from explainer.lessons.bakeoff import compute as bakeoff_compute
from explainer.lessons.common.newton import evaluation
from explainer.lessons.registry import get_lessons
from explainer.player.serialization import serialize_timeline

FAST_SETTINGS = {"xgboost": {"n_estimators": 3}, "histograms": {}, "bakeoff": {"n_estimators": 3}}


@pytest.mark.parametrize("name", FAST_SETTINGS)
def test_cached_fits_have_lifetime_of_user_table(name, monkeypatch):
    table = Table.from_source(registry.load_frame("gaps", size=120))
    definition = get_lessons()[name](table, "loan", **FAST_SETTINGS[name])
    definition.run_lesson()
    monkeypatch.delattr(evaluation, "fit_newton")
    monkeypatch.delattr(bakeoff_compute, "cross_validate")
    assert definition.with_settings().run_lesson().steps

    marker = ScopedFitCache(definition.full_dataset).get_or_compute("marker", lambda: np.zeros(1))
    references = [
        weakref.ref(value) for value in (table, definition.full_dataset, definition.dataset.X, marker)
    ]
    del table, definition, marker
    gc.collect()
    assert [reference() for reference in references] == [None] * 4


def create_dataset():
    return encode_frame(registry.load_frame("iris"), "species")


def cache_array(cache, dataset, key, byte_count):
    return weakref.ref(cache.get_or_compute(dataset, key, lambda: np.zeros(byte_count, np.uint8)))


def test_least_recently_used_results_are_evicted_by_bytes_across_tables():
    cache = FitCache(max_bytes=350_000)
    datasets = [create_dataset() for _ in range(4)]
    results = [cache_array(cache, dataset, "key", 100_000) for dataset in datasets[:3]]
    cache_array(cache, datasets[0], "key", 100_000)
    results.append(cache_array(cache, datasets[3], "key", 200_000))
    assert [result() is not None for result in results] == [True, False, False, True]


def test_result_larger_than_cache_evicts_nothing():
    cache, dataset = FitCache(max_bytes=150_000), create_dataset()
    results = [cache_array(cache, dataset, size, size) for size in (100_000, 200_000)]
    assert [result() is not None for result in results] == [True, False]


def test_eviction_skips_results_of_freed_table():
    cache, dataset = FitCache(max_bytes=150_000), create_dataset()
    results = [
        cache_array(cache, create_dataset(), "key", 100_000),
        cache_array(cache, dataset, "key", 100_000),
    ]
    assert [result() is not None for result in results] == [False, True]


def test_cached_trees_do_not_reference_nodes_of_later_rounds():
    outcome = get_lessons()["xgboost"]("iris").evaluator.evaluate_model(evaluation.DEFAULT_PARAMS)
    assert [tree.nodes.base is None for tree in outcome.first_trees] == [True] * 3


def test_generated_tables_are_evicted_by_bytes():
    datasets = [weakref.ref(registry.load_dataset("churn", size=20_000, seed=seed)) for seed in range(6)]
    gc.collect()
    table_bytes = registry.estimate_dataset_bytes(datasets[-1]())
    assert sum(dataset() is not None for dataset in datasets) == registry.MAX_CACHE_BYTES // table_bytes == 4


@pytest.mark.parametrize("name", FAST_SETTINGS)
def test_table_over_boosting_budget_is_rejected(name):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(2_000, 100)))
    frame["y"] = [f"class {row % 100}" for row in range(len(frame))]
    row_count = "2,000" if name == "histograms" else "1,000"  # the others take a sample first
    with pytest.raises(UnsuitableTable, match=f"{row_count} rows by 100 columns for each of 100 classes"):
        get_lessons()[name](frame, "y").run_lesson()


@pytest.mark.parametrize("name", ["xgboost", "bakeoff"])
def test_preview_equals_step_of_full_timeline(name):
    lesson = explainer.lesson(name, "penguins", n_estimators=20)
    for step_index in (0, len(lesson.steps) // 2, len(lesson.steps) - 2):
        actual = lesson.definition.build_preview(step_index).resolve_seek_targets(is_preview=True)
        expected = lesson.definition.build_timeline().select_steps(step_index)
        assert serialize_timeline(actual) == serialize_timeline(
            expected.resolve_seek_targets(is_preview=True)
        )
    assert lesson.definition.build_preview(len(lesson.steps)) is None
