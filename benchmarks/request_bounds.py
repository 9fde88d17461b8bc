"""Peak memory, CPU time and timeline size of the costliest in-range requests on bundled data."""

import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, NamedTuple

from timing import print_header, print_row

from explainer.app.memory import limit_malloc_arenas, release_memory
from explainer.lessons.registry import get_lessons
from explainer.player.serialization import serialize_timeline

ADDRESS_SPACE_LIMIT_BYTES = 6 * 2**30
CPU_LIMIT_SECONDS = 40
COLUMNS = ("Peak RSS (MB)", "CPU (s)", "Timeline (MB)")

# Settings whose cost rises with their value. The defaults of the others cost as much as any value.
COSTLIEST_AT_UPPER_BOUND = {
    "n_samples",
    "noise",
    "n_estimators",
    "max_depth",
    "max_leaves",
    "max_bin",
    "max_samples",
    "n_repeats",
    "n_iter_no_change",
    "rows_per_class",
    "subsample",
    "colsample_bytree",
}
# A low learning_rate delays early stopping and keeps the residuals large.
COSTLIEST_AT_LOWER_BOUND = {
    "min_samples_leaf",
    "min_child_weight",
    "reg_lambda",
    "ccp_alpha",
    "learning_rate",
    "validation_fraction",
}
# Each is a table, a target and settings. churn is the widest generated table, and `support_calls` is the
# target with the most classes. Labels flipped with probability 0.5 give the deepest trees.
DATASETS: dict[str, tuple[str, str | None, dict[str, Any]]] = {
    "multiclass": (
        "churn",
        "support_calls",
        {"categories": "one-hot", "criterion": "entropy", "max_features": "15"},
    ),
    "four classes": ("churn", "payment_method", {"categories": "one-hot", "criterion": "gain_ratio"}),
    "binary": ("churn", None, {"categories": "one-hot", "criterion": "gini"}),
    "regression": ("churn", "monthly_charges", {"categories": "one-hot"}),
    "absolute error": ("churn", "monthly_charges", {"criterion": "absolute_error"}),
    "poisson": ("churn", "monthly_charges", {"criterion": "poisson"}),
    "one feature": ("line", None, {}),
    "two features": ("hills", None, {}),
    "random labels": ("xor", None, {"noise": 0.5, "criterion": "entropy"}),
    "30 features": ("breast-cancer", None, {"n_samples": None, "noise": None}),
}
# The datasets on which each lesson costs the most memory, time or timeline bytes.
DATASETS_BY_LESSON = {
    "impurity": ("multiclass", "30 features"),
    "split": ("four classes", "absolute error", "poisson", "one feature"),
    "path": ("multiclass",),
    "overfitting": ("multiclass", "one feature"),
    "pruning": ("multiclass", "one feature"),
    "instability": ("multiclass", "binary", "two features"),
    "invariance": ("regression",),
    "bootstrap": ("four classes", "random labels"),
    "forest": ("multiclass", "regression"),
    "boosting": ("multiclass", "regression", "two features"),
    "adaboost": ("multiclass",),
    "learning-rate": ("binary", "regression"),
    "xgboost": ("multiclass", "four classes"),
    "histograms": ("multiclass",),
    "missing": ("multiclass",),
    "importance": ("multiclass", "regression"),
    "bakeoff": ("multiclass",),
    "extrapolation": ("one feature",),
}


class Request(NamedTuple):
    lesson_key: str
    dataset_key: str


class Measurement(NamedTuple):
    peak_rss_bytes: int
    cpu_seconds: float
    timeline_bytes: int


def get_costliest_settings(request: Request) -> dict[str, Any]:
    parameters = get_lessons()[request.lesson_key].get_parameters()
    settings = {}
    for name, parameter in parameters.items():
        if name == "max_depth" and parameter.allow_None:
            settings[name] = None
        elif name in COSTLIEST_AT_UPPER_BOUND:
            settings[name] = parameter.bounds[1]
        elif name in COSTLIEST_AT_LOWER_BOUND:
            settings[name] = parameter.bounds[0]
    dataset_settings = DATASETS[request.dataset_key][2]
    if "one-hot" not in get_lessons()[request.lesson_key].encodings:
        del parameters["categories"]
    return settings | {name: value for name, value in dataset_settings.items() if name in parameters}


def build_requests(requests: list[Request]) -> Measurement:
    """Build `requests` in order, in this process. `timeline_bytes` is that of the largest timeline."""
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE_LIMIT_BYTES,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_LIMIT_SECONDS * len(requests),) * 2)
    limit_malloc_arenas()
    timeline_bytes = 0
    for request in requests:
        data, target, _ = DATASETS[request.dataset_key]
        timeline = get_lessons()[request.lesson_key](
            data, target, **get_costliest_settings(request)
        ).run_lesson()
        timeline_bytes = max(timeline_bytes, len(serialize_timeline(timeline)))
        del timeline
        release_memory()
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return Measurement(usage.ru_maxrss * 1024, usage.ru_utime + usage.ru_stime, timeline_bytes)


def report_requests(label: str, requests: list[Request]) -> None:
    """Print one row, measured in a new process. A forked one would not count its libraries in its RSS."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        try:
            measurement = pool.submit(build_requests, requests).result()
        except MemoryError, BrokenProcessPool:
            print_row(label, "over the limit", "", "")
            return
    print_row(
        label,
        f"{measurement.peak_rss_bytes / 1e6:.0f}",
        f"{measurement.cpu_seconds:.1f}",
        f"{measurement.timeline_bytes / 1e6:.1f}",
    )


def measure_requests() -> None:
    print_header("The costliest requests, each in a new process", "Request", *COLUMNS)
    for lesson_key in get_lessons():
        for dataset_key in DATASETS_BY_LESSON[lesson_key]:
            report_requests(f"{lesson_key}, {dataset_key}", [Request(lesson_key, dataset_key)])


def measure_worker() -> None:
    """In reverse order of the course, so that XGBoost and scikit-learn are loaded from the start."""
    print_header("One of those for each lesson, in one process", "Requests", *COLUMNS)
    requests = [Request(key, DATASETS_BY_LESSON[key][-1]) for key in reversed(get_lessons())]
    report_requests(str(len(requests)), requests)
