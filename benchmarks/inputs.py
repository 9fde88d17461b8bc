"""Reading tables and imported models, and peak memory."""

import ctypes
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import xgboost
from estimators import PEERS, create_estimator
from sklearn.ensemble import RandomForestClassifier
from synthetic_data import discretize_target, make_continuous, make_mixed
from timing import (
    Task,
    compare_tasks,
    format_ratio,
    measure_interleaved,
    measure_seconds,
    print_comparison_header,
    print_header,
    print_row,
)

import explainer
from explainer import models
from explainer.datasets.synthetic import make_churn

MAX_MEMORY_RATIO = 1.5


def _read_status_bytes(field: str) -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) * 1024 for line in lines if line.startswith(field))


def _measure_rss_increase(create_task: Callable[[], Task]) -> int:
    task = create_task()
    ctypes.CDLL(None).malloc_trim(0)  # otherwise the task would reuse freed memory without raising the RSS
    Path("/proc/self/clear_refs").write_text("5")  # resets VmHWM, the peak RSS
    initial_bytes = _read_status_bytes("VmRSS")
    task()
    return _read_status_bytes("VmHWM") - initial_bytes


def measure_peak_bytes(create_task: Callable[[], Task]) -> int:
    """Return the peak RSS increase of a task in a new process. `create_task` is not measured."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measure_rss_increase, create_task).result()


def _create_fit_task(estimator: Any, row_count: int, data_kind: str) -> Task:
    X, y = (
        make_mixed(row_count, has_missing=False) if data_kind == "mixed" else make_continuous(row_count, 20)
    )
    if data_kind.endswith("float32"):
        X = X.astype(np.float32)
    estimator.fit(X[:200], discretize_target(y[:200], 2))  # loads its modules
    return partial(estimator.fit, X, discretize_target(y, 2))


def measure_fit_memory() -> None:
    print_header(
        "Peak memory of a fit beyond its input, on 200,000 rows and two classes",
        "Estimator",
        "Ours (MB)",
        "Peer (MB)",
        "Ratio",
        "Target",
    )
    classes = np.arange(2)
    for family, params in (
        ("DecisionTree", {}),
        ("RandomForest", {"n_estimators": 30, "n_jobs": 2}),
        ("GradientBoosting", {"n_estimators": 3}),
        ("AdaBoost", {"n_estimators": 3}),
        ("NewtonBoosting", {"n_estimators": 5, "tree_method": "exact"}),
        ("NewtonBoosting", {"n_estimators": 20, "tree_method": "hist"}),
    ):
        estimator = create_estimator(models, family, classes, **params)
        peer = create_estimator(*PEERS[family], classes, **params)
        name = f"{family} {params.get('tree_method', '')}".strip()
        for data_kind in ("20 continuous", "mixed", "20 continuous in float32"):
            peak_bytes = measure_peak_bytes(partial(_create_fit_task, estimator, 200_000, data_kind))
            peer_bytes = measure_peak_bytes(partial(_create_fit_task, peer, 200_000, data_kind))
            ratio = peak_bytes / peer_bytes
            print_row(
                f"{name}, {data_kind}",
                f"{peak_bytes / 1e6:.0f}",
                f"{peer_bytes / 1e6:.0f}",
                format_ratio(ratio, misses_target=ratio > MAX_MEMORY_RATIO),
                f"≤ {MAX_MEMORY_RATIO}×",
            )


def _create_read_task(path: Path) -> Task:
    return partial(explainer.read_table, path)


def measure_table_reading() -> None:
    formats = {
        ".csv": (pd.DataFrame.to_csv, pd.read_csv),
        ".parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
        ".xlsx": (pd.DataFrame.to_excel, partial(pd.read_excel, engine="calamine")),
    }
    print_header(
        "Reading churn's nine columns, beside pandas, which checks and cleans nothing",
        "File",
        "Ours (ms)",
        "pandas (ms)",
        "Ratio",
        "Our peak (MB)",
    )
    with TemporaryDirectory() as directory:
        for row_count in (3_000, 50_000, 500_000):
            frame = make_churn(row_count)
            for suffix, (write_frame, read_frame) in formats.items():
                if suffix == ".xlsx" and row_count > 50_000:
                    continue
                path = Path(directory, f"table{suffix}")
                write_frame(frame, path, index=False)
                seconds, peer_seconds = measure_interleaved(
                    _create_read_task(path), partial(read_frame, path)
                )
                print_row(
                    f"{row_count:,} rows, {suffix}",
                    f"{seconds * 1e3:.0f}",
                    f"{peer_seconds * 1e3:.0f}",
                    f"{peer_seconds / seconds:.2f}×",
                    f"{measure_peak_bytes(partial(_create_read_task, path)) / 1e6:.0f}",
                )


def _export_explanation(model: Any, X: np.ndarray, y: np.ndarray, path: Path) -> None:
    explainer.explain(model, X, y).save(path)


def measure_imported_models() -> None:
    X, y = make_mixed(20_000)
    y = discretize_target(y, 2)
    fitted_models = {
        "Random forest of 100": RandomForestClassifier().fit(X, y),
        "XGBoost, 1,000 rounds": xgboost.XGBClassifier(n_estimators=1_000, n_jobs=1).fit(X, y),
        "LightGBM, 1,000 rounds": lightgbm.LGBMClassifier(n_estimators=1_000, n_jobs=1, verbose=-1).fit(X, y),
    }
    print_comparison_header(
        "A replayed model's predictions for 20,000 rows, against its own library's, on one thread"
    )
    for label, model in fitted_models.items():
        compare_tasks(
            label, partial(explainer.replay(model).predict_proba, X), partial(model.predict_proba, X), 2
        )
    print_header("Explaining those models", "Model", "`replay` (s)", "`explain` (s)", "Page (MB)")
    with TemporaryDirectory() as directory:
        path = Path(directory, "page.html")
        for label, model in fitted_models.items():
            explain_seconds = measure_seconds(partial(_export_explanation, model, X, y, path))
            replay_seconds = measure_seconds(partial(explainer.replay, model))
            print_row(
                label, f"{replay_seconds:.2f}", f"{explain_seconds:.2f}", f"{path.stat().st_size / 1e6:.2f}"
            )
