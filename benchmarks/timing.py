"""Timing of two implementations side by side, and Markdown output."""

import time
from collections.abc import Callable
from statistics import median

type Task = Callable[[], object]


def measure_seconds(task: Task) -> float:
    start = time.perf_counter()
    task()
    return time.perf_counter() - start


def measure_interleaved(task: Task, peer_task: Task, min_total_seconds: float = 1.0) -> tuple[float, float]:
    """Return the median seconds of each task. They alternate, so that background load affects both."""
    samples: list[float] = []
    peer_samples: list[float] = []
    while sum(samples) + sum(peer_samples) < min_total_seconds:
        samples.extend(measure_seconds(task) for _ in range(3))
        is_peer_fast = bool(peer_samples) and sum(peer_samples) <= 0.2
        peer_repeat_count = 3 if is_peer_fast else 1
        peer_samples.extend(measure_seconds(peer_task) for _ in range(peer_repeat_count))
    return median(samples), median(peer_samples)


def find_fastest(tasks: dict[str, Task]) -> str:
    """Return the key of the fastest task. A task that takes under 0.5 s is timed twice."""

    def measure_best_seconds(name: str) -> float:
        seconds = measure_seconds(tasks[name])
        return seconds if seconds > 0.5 else min(seconds, measure_seconds(tasks[name]))

    return min(tasks, key=measure_best_seconds)


def print_header(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    print_row(*columns)
    print("|---|" + "--:|" * (len(columns) - 1), flush=True)


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_comparison_header(title: str) -> None:
    print_header(title, "Work", "Ours (ms)", "Peer (ms)", "Ratio", "Target")


def print_comparison(label: str, seconds: float, peer_seconds: float, target_speedup: float | None) -> None:
    speedup = peer_seconds / seconds
    print_row(
        label,
        f"{seconds * 1e3:.2f}",
        f"{peer_seconds * 1e3:.2f}",
        format_ratio(speedup, misses_target=speedup < (target_speedup or 0)),
        f"{target_speedup}×" if target_speedup else "",
    )


def format_ratio(ratio: float, misses_target: bool = False) -> str:
    return f"{ratio:.1f}× (short)" if misses_target else f"{ratio:.1f}×"


def compare_tasks(label: str, task: Task, peer_task: Task, target_speedup: float) -> None:
    print_comparison(label, *measure_interleaved(task, peer_task), target_speedup)
