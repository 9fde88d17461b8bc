import checks
import numpy as np
import pytest

from explainer.datasets import registry
from explainer.lessons.registry import get_lessons


@pytest.mark.parametrize("name", ["xgboost", "histograms", "missing", "bakeoff"])
def test_large_target_is_rescaled_and_attributed(name):
    revenue = np.random.default_rng(0).normal(size=80) * 4e8
    settings = {"n_estimators": 3} if "n_estimators" in get_lessons()[name].get_parameters() else {}
    lesson = get_lessons()[name](
        registry.load_frame("gaps", size=80).assign(revenue=revenue), "revenue", **settings
    )
    timeline = lesson.run_lesson()
    assert lesson.dataset.y == pytest.approx(revenue / 1e6)
    assert "target in millions" in timeline.attribution
    checks.assert_valid_numbers(timeline)
    checks.assert_legible(timeline)


def test_ordinary_target_is_not_rescaled():
    lesson = get_lessons()["xgboost"]("diabetes")
    assert lesson.dataset is lesson.full_dataset
