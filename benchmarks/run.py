"""Print our time, the peer's time and their ratio, as Markdown. By default every part runs."""

import argparse

import app_latency
import classroom
import estimators
import inputs
import lesson_builds
import request_bounds

PARTS = {
    "trees": estimators.measure_trees,
    "forests": estimators.measure_forests,
    "boosting": estimators.measure_gradient_boosting,
    "adaboost": estimators.measure_adaboost,
    "exact": estimators.measure_exact_newton,
    "histograms": estimators.measure_histogram_newton,
    "predictions": estimators.measure_predictions,
    "importance": estimators.measure_permutation_importance,
    "memory": inputs.measure_fit_memory,
    "tables": inputs.measure_table_reading,
    "replay": inputs.measure_imported_models,
    "timelines": lesson_builds.measure_timelines,
    "growth": lesson_builds.measure_scaling,
    "exports": lesson_builds.measure_exports,
    "start_up": lesson_builds.measure_startup,
    "steps": app_latency.measure_against_peer,
    "app": app_latency.measure_lessons,
    "bounds": request_bounds.measure_requests,
    "worker": request_bounds.measure_worker,
    "classroom": classroom.measure_classroom,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS, metavar="PART", help=", ".join(PARTS))
    for name in parser.parse_args().parts or PARTS:
        PARTS[name]()
