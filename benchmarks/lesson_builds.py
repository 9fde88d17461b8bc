"""Building timelines, exporting them, and command startup."""

import subprocess
import sys
import warnings
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from synthetic_data import discretize_target, make_mixed
from timing import (
    format_ratio,
    measure_seconds,
    print_comparison,
    print_comparison_header,
    print_header,
    print_row,
)

import explainer
from explainer.api import Lesson
from explainer.datasets import Table
from explainer.errors import UnsuitableTable
from explainer.export.formats import FORMATS
from explainer.lessons.registry import get_lessons

TREEREEL_COMMAND = Path(sys.executable).with_name("treereel")
BASE_ESTIMATOR_COUNTS = {"boosting": 30, "bootstrap": 4, "forest": 30, "learning-rate": 30, "importance": 30}
DTREEVIZ_SCRIPT = """
import logging, dtreeviz, numpy as np
from sklearn.ensemble import GradientBoostingRegressor
logging.getLogger("matplotlib").setLevel("ERROR")  # it would report a missing font for every label
rng = np.random.default_rng(0)
X = rng.uniform(0, 6, (300, 1))
y = np.sin(1.5 * X[:, 0]) + 0.3 * X[:, 0] + rng.normal(0, 0.2, 300)
model = GradientBoostingRegressor(n_estimators=40, learning_rate=0.3, max_depth=2).fit(X, y)
staged_predictions = [np.full(300, y.mean()), *model.staged_predict(X)]
trees = zip(model.estimators_[:, 0], staged_predictions)
svgs = [dtreeviz.model(tree, X, y - y_pred, ["x"], "residual").view().svg() for tree, y_pred in trees]
open(path, "w").write("".join(svgs))
"""


def measure_property_seconds(lesson: Lesson, name: str) -> float:
    """Time the first access to a cached property."""
    return measure_seconds(partial(getattr, lesson, name))


def measure_timelines() -> None:
    print_header(
        "Each lesson on its defaults, with a new seed each time",
        "Lesson",
        "Fit and timeline (ms)",
        "Serialization (ms)",
        "Page (MB)",
    )
    with TemporaryDirectory() as directory:
        for key in get_lessons():
            (page_path,) = explainer.lesson(key).save(Path(directory, "page.html"))
            lessons = [explainer.lesson(key, random_state=seed) for seed in (1, 2, 3)]
            build_seconds = min(measure_property_seconds(lesson, "timeline") for lesson in lessons)
            serialize_seconds = min(
                measure_property_seconds(lesson, "serialized_timeline") for lesson in lessons
            )
            print_row(
                key,
                f"{build_seconds * 1e3:.0f}",
                f"{serialize_seconds * 1e3:.0f}",
                f"{page_path.stat().st_size / 1e6:.2f}",
            )


def create_table(row_count: int, is_classification: bool) -> Table:
    X, y = make_mixed(row_count, level_counts=())
    frame = pd.DataFrame(X).assign(
        kind=[f"kind {row_index % 7}" for row_index in range(row_count)],
        y=discretize_target(y, 2) if is_classification else y,
    )
    return Table.from_source(frame)


def measure_build(key: str, table: Table) -> tuple[float, int]:
    """Return the seconds to build and serialize the timeline, and its size in bytes."""
    lesson = explainer.lesson(key, table, "y")
    return measure_property_seconds(lesson, "serialized_timeline"), len(lesson.serialized_timeline)


def build_serialized_timeline(key: str, **settings: Any) -> bytes:
    return explainer.lesson(key, **settings).serialized_timeline


def measure_scaling() -> None:
    print_header(
        "Ten times the rows: seven mixed columns",
        "Lesson",
        "50,000 rows (s)",
        "500,000 rows (s)",
        "Time",
        "Timeline size",
    )
    table_pairs = [
        (create_table(50_000, is_classification), create_table(500_000, is_classification))
        for is_classification in (True, False)
    ]
    for key in get_lessons():
        for small_table, large_table in table_pairs:  # only the first pair that the lesson accepts
            try:
                small_seconds, small_bytes = measure_build(key, small_table)
                large_seconds, large_bytes = measure_build(key, large_table)
            except UnsuitableTable:
                continue
            print_row(
                key,
                f"{small_seconds:.2f}",
                f"{large_seconds:.2f}",
                format_ratio(large_seconds / small_seconds),
                format_ratio(large_bytes / small_bytes),
            )
            break
    print_header("Ten times the rounds or trees", "Lesson", "From", "Time", "Timeline size")
    for key, estimator_count in BASE_ESTIMATOR_COUNTS.items():
        build_small = partial(build_serialized_timeline, key, n_estimators=estimator_count)
        build_large = partial(build_serialized_timeline, key, n_estimators=10 * estimator_count)
        time_ratio = measure_seconds(build_large) / measure_seconds(build_small)
        size_ratio = len(build_large()) / len(build_small())
        print_row(key, str(estimator_count), format_ratio(time_ratio), format_ratio(size_ratio))


def measure_command_seconds(*command: str | Path, repeat_count: int = 1) -> float:
    run_command = partial(subprocess.run, command, check=True, capture_output=True)
    return min(measure_seconds(run_command) for _ in range(repeat_count))


def export_boosting_page(path: Path, data_seed: int) -> None:
    explainer.lesson("boosting", data_seed=data_seed).save(path)


def measure_exports() -> None:
    export_command = (TREEREEL_COMMAND, "export", "boosting", "-o")
    print_comparison_header("Exporting 40 rounds to a page, against a dtreeviz loop over the 40 trees")
    with TemporaryDirectory() as directory, warnings.catch_warnings(action="ignore"):
        path = Path(directory, "page.html")
        import_module("dtreeviz")  # excludes the import from the peer's time
        seconds = min(measure_seconds(partial(export_boosting_page, path, seed)) for seed in (1, 2))
        peer_seconds = measure_seconds(partial(exec, DTREEVIZ_SCRIPT, {"path": path}))
        print_comparison("From Python", seconds, peer_seconds, 10)
        seconds = measure_command_seconds(*export_command, path, repeat_count=3)
        peer_seconds = measure_command_seconds(
            sys.executable, "-c", f"path = {str(path)!r}\n{DTREEVIZ_SCRIPT}"
        )
        print_comparison("As a command, with start-up", seconds, peer_seconds, 10)

    print_header(
        "`treereel export boosting`: 121 steps at 1920×1080, with start-up", "Suffix", "Seconds", "MB"
    )
    for suffix in FORMATS:
        with TemporaryDirectory() as directory:
            seconds = measure_command_seconds(*export_command, Path(directory, f"lesson{suffix}"))
            total_bytes = sum(path.stat().st_size for path in Path(directory).iterdir())
            print_row(suffix, f"{seconds:.1f}", f"{total_bytes / 1e6:.1f}")


def measure_startup() -> None:
    print_header("Command start-up", "Command", "Seconds")
    iris_path = Path(__file__).parents[1] / "data" / "iris.csv"
    for arguments in (["--help"], ["lessons"], ["describe", iris_path]):
        seconds = measure_command_seconds(TREEREEL_COMMAND, *arguments, repeat_count=3)
        print_row(f"`treereel {arguments[0]}`", f"{seconds:.2f}")
