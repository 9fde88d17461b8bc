import math
import re

import checks
import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import explainer
from explainer import InputError, datasets
from explainer.animation.timeline import Click, StepName, find_step_index
from explainer.formatting.numbers import parse_compact
from explainer.lessons.path.compute import compare_models, fit_models
from explainer.lessons.path.decision_path import QuerySample
from explainer.training.tree_params import TreeParams

STEP_FRAME = pd.DataFrame({"x": range(10), "y": ["low"] * 5 + ["high"] * 5})
INTRODUCTION = StepName("tree")
ROOT = StepName("tree", occurrence=1)
FIRST_DECISION = StepName("tree", occurrence=2)
LEAF = StepName("tree", occurrence=-1)
RESULT = StepName("result")


def get_step(lesson, name):
    return lesson.steps[find_step_index(lesson.steps, name)]


def test_phases_are_in_model_order():
    phases = dict.fromkeys(step.phase for step in explainer.lesson("path").steps)
    assert list(phases) == ["tree", "forest", "boosting", "result"]


def test_leaf_caption_lists_every_decision():
    _, _, *decisions, leaf = (step for step in explainer.lesson("path").steps if step.phase == "tree")
    assert len(decisions) == 3
    for step in decisions:
        assert step.title.partition(":")[0] in leaf.caption


def test_boosted_probability_is_logistic_of_sum():
    formula = get_step(explainer.lesson("path"), StepName("boosting", occurrence=-1)).formula
    exponent, probability = map(parse_compact, re.search(r"exp\((.+)\)\)  =  (.+)", formula).groups())
    assert 1 / (1 + math.exp(exponent)) == pytest.approx(probability, abs=5e-4)


@pytest.mark.parametrize(("row", "title"), [(2, "Two of three get row 2 right"), (7, "All three miss row 7")])
def test_result_counts_correct_models(row, title):
    assert get_step(explainer.lesson("path", row=row), RESULT).title == title


@pytest.mark.parametrize("name", ["sine", "dose"])
def test_predictions_match_scikit_learn(name):
    data = datasets.load_dataset(name)
    is_classification = data.task.is_classification
    options = {"max_depth": 3, "random_state": 0}
    suffix = "Classifier" if is_classification else "Regressor"
    estimators = [
        (DecisionTreeClassifier if is_classification else DecisionTreeRegressor)(**options),
        getattr(ensemble, f"RandomForest{suffix}")(n_estimators=30, **options),
        getattr(ensemble, f"GradientBoosting{suffix}")(n_estimators=30, learning_rate=0.3, **options),
    ]
    for estimator in estimators:
        estimator.fit(np.delete(data.X, 1, axis=0), np.delete(data.y, 1))
    if is_classification:
        expected = np.array([estimator.predict_proba(data.X[1:2])[0, 1] for estimator in estimators])
    else:
        expected = np.array([estimator.predict(data.X[1:2])[0] for estimator in estimators])

    sample = QuerySample.from_dataset(data, 1)
    comparison = compare_models(
        sample, fit_models(sample.reference_data, TreeParams(max_depth=3), 30, 0.3, 0)
    )
    np.testing.assert_allclose(comparison.predictions[:, comparison.class_index], expected, atol=1e-9)

    formula = get_step(explainer.lesson("path", name), RESULT).formula
    displayed = np.array([parse_compact(text) for text in re.findall(r"−?\d+(?:\.\d+)?", formula)])
    np.testing.assert_allclose(displayed / 100 if is_classification else displayed, expected, atol=5.1e-4)


@pytest.mark.parametrize(("label", "side"), [("low", "left"), ("high", "right")])
def test_missing_value_takes_learned_branch(label, side):
    frame = pd.concat([pd.DataFrame({"x": np.nan, "y": [label] * 4}), STEP_FRAME], ignore_index=True)
    lesson = explainer.lesson("path", frame, target="y")
    assert get_step(lesson, FIRST_DECISION).title == f"x is missing: go {side}"
    assert "learned" in get_step(lesson, FIRST_DECISION).caption
    assert get_step(lesson, LEAF).title == f"The tree says {label}"


@pytest.mark.parametrize("low_count", [3, 7])
def test_missing_value_unseen_in_training_goes_to_larger_child(low_count):
    labels = ["low"] * (1 + low_count) + ["high"] * (10 - low_count)
    frame = pd.DataFrame({"x": [np.nan, *range(10)], "y": labels})
    caption = get_step(explainer.lesson("path", frame, target="y", row=1), FIRST_DECISION).caption
    assert "No training row" in caption
    assert "joins 7 rows" in caption


@pytest.mark.parametrize(
    ("data", "settings"),
    [
        ("breast-cancer", {"max_depth": 6, "n_estimators": 100, "learning_rate": 1}),
        ("penguins", {"row": 4, "n_estimators": 1}),
        ("iris", {"min_samples_leaf": 1000}),
        ("iris", {"typed": "petal length = 1e30, petal width = −5"}),
        ("breast-cancer", {"typed": "mean radius = missing"}),
        ("penguins", {"typed": "island = dream, sex =, body_mass_g = 5,200", "categories": "one-hot"}),
        ("diabetes", {"typed": "bmi = 40"}),
        ("dose", {"typed": "dose ="}),
        ("hills", {"learning_rate": 0.01, "n_estimators": 4}),
    ],
    ids=str,
)
def test_formulas_and_labels_at_other_settings(data, settings):
    timeline = explainer.lesson("path", data, **settings).timeline
    checks.assert_valid_numbers(timeline)
    checks.assert_legible(timeline)


def test_row_out_of_range_is_rejected():
    with pytest.raises(InputError, match="row must be from 1 to 150"):
        assert explainer.lesson("path", "iris", row=151).steps


@pytest.mark.parametrize("step_name", [INTRODUCTION, ROOT, RESULT], ids=["introduction", "root", "result"])
def test_click_on_plotted_row_selects_it(step_name):
    lesson = explainer.lesson("path", typed="support_calls = 9")
    step = get_step(lesson, step_name)
    dots = step.scene[step.clickable.pane]["rows"].columns
    row_index = int(dots["row"][-1])
    assert dots["fill"][-1] - dots["fill"].min() == lesson.definition.dataset.y[row_index]
    action = step.get_action(Click(0, 0, row_index))
    assert get_step(lesson.but(**action.settings), action.target).title.endswith(f"row {row_index + 1}")
    assert step.get_action(Click(0, 0, None)) is None


@pytest.mark.parametrize("phase", ["forest", "boosting"])
def test_seek_regions_target_steps_that_add_trees(phase):
    lesson = explainer.lesson("path")
    indices = [index for index, step in enumerate(lesson.steps) if step.phase == phase]
    assert lesson.steps[indices[0]].scene["model"]["seek"].columns["seek"] == indices[:-1]


def test_override_equal_to_threshold_goes_left():
    lesson = explainer.lesson("path", STEP_FRAME, target="y", typed="x = 4.5")
    assert get_step(lesson, FIRST_DECISION).title == "x ≤ 4.5: go left"
    assert get_step(lesson, FIRST_DECISION).formula.startswith("4.5 ≤ 4.5")
    assert get_step(lesson, LEAF).title == "The tree says low"


def test_override_is_compared_in_float32():
    frame = pd.DataFrame({"x": [0.1, 0.1, 0.2], "y": ["low", "low", "high"]})
    lesson = explainer.lesson("path", frame, target="y", typed="x = 0.15")
    reference_estimator = DecisionTreeClassifier().fit([[0.1], [0.2]], ["low", "high"])
    assert reference_estimator.predict([[0.15]])[0] == "high"
    assert get_step(lesson, LEAF).title == "The tree says high"
    step = get_step(lesson, FIRST_DECISION)
    value, operator, threshold = step.formula.split()[:3]
    assert operator == ">"
    assert parse_compact(value) > parse_compact(threshold)
    assert step.title == f"x > {threshold}: go right"
    assert f"0.15, which single precision stores as {value}" in step.caption


@pytest.mark.parametrize("typed", ["x =", "X = Missing"])
@pytest.mark.parametrize("label", ["low", "high"])
def test_missing_override_takes_learned_branch(label, typed):
    frame = pd.concat([STEP_FRAME, pd.DataFrame({"x": np.nan, "y": [label] * 3})], ignore_index=True)
    lesson = explainer.lesson("path", frame, target="y", typed=typed)
    assert "learned" in get_step(lesson, FIRST_DECISION).caption
    assert get_step(lesson, LEAF).title == f"The tree says {label}"


@pytest.mark.parametrize("categories", ["native", "one-hot"])
def test_overrides_equal_editing_the_dataset(categories):
    def list_model_texts(lesson):
        _, *model_steps, _ = lesson.steps
        return [(step.title, step.formula) for step in model_steps]

    frame = datasets.registry.load_frame("churn")
    columns = ["tenure_months", "contract", "has_dependents", "payment_method"]
    frame.loc[1, columns] = [3, "two year", "yes", None]
    typed = "Tenure_Months=3, contract = TWO YEAR, has_dependents = yes, payment_method = missing"
    edited = explainer.lesson("path", frame, target="churned", categories=categories)
    overridden = explainer.lesson("path", typed=typed, categories=categories)
    assert list_model_texts(overridden) == list_model_texts(edited)
    assert get_step(overridden, ROOT).scene["row"]["values"].columns["text"][:2] == ["two year", "3"]


@pytest.mark.parametrize(("data", "typed"), [("churn", "contract = two year"), ("sine", "x = 9")])
def test_overridden_row_has_no_true_value(data, typed):
    step = get_step(explainer.lesson("path", data, typed=typed), RESULT)
    texts = [step.title, step.caption, *(label[0] for label in checks.iter_label_boxes(step.scene["model"]))]
    assert not re.search("truth|right|miss|Closest", " ".join(texts))
    assert "no true answer" in step.caption
    assert step.caption.endswith("moved all three.")


def test_override_without_effect_is_reported():
    step = get_step(explainer.lesson("path", STEP_FRAME, target="y", typed="x = 0.9"), RESULT)
    assert step.title == "All three say low"
    assert step.caption.endswith("moved none of them.")
