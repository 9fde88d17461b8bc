"""treereel: see how decision trees, forests and boosting learn."""

from explainer.errors import InputError
lazy import explainer.models as models
lazy from explainer.adapters import replay
lazy from explainer.api import explain, lesson
lazy from explainer.datasets import read_table

__all__ = ["InputError", "explain", "lesson", "models", "read_table", "replay"]
