"""The lesson for a fitted model claims only what was checked, and takes every input that its library does."""

from dataclasses import replace

import checks
import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble, tree
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import RFECV
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from xgboost import XGBClassifier, XGBRegressor

import explainer
from explainer import InputError
from explainer.formatting.abbreviation import MAX_CAPTION_LENGTH

ROW_COUNT = 300
rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(ROW_COUNT, 3)).round(3), columns=["load", "age", "span"])
y = 20 + 3 * X["load"] + 5 * (X["age"] > 0) + rng.normal(size=ROW_COUNT)
LABELS = (y > 24).astype(int)
WEIGHTS = rng.uniform(0.5, 3, ROW_COUNT) * (rng.random(ROW_COUNT) > 0.1)
OFFSETS = 3 * X["load"].to_numpy()
XGBOOST = {"n_estimators": 3, "max_depth": 3, "n_jobs": 1}
LIGHTGBM = XGBOOST | {"verbose": -1}
CONFIRMED = "The library gives this same answer"


def get_type_name(value):
    return type(value).__name__


def join_text(lesson):
    return " ".join(f"{step.title} {step.caption} {step.formula}" for step in lesson.steps)


def get_residuals(lesson, round_number):
    """Return the residuals on screen in a round, or None if it shows none."""
    for step in lesson.steps:
        if (step.phase, step.chapter) == ("residuals", round_number):
            return [float(step.row_formula[row].split()[-1].replace("−", "-")) for row in range(ROW_COUNT)]
    return None


def assert_renders(lesson):
    checks.assert_legible(lesson.timeline)
    assert max(len(step.caption) for step in lesson.steps) <= MAX_CAPTION_LENGTH + 40
    assert " nan" not in join_text(lesson)
    assert lesson.serialized_timeline


def assert_confirmed_by_library(model, features, target=None, **options):
    lesson = explainer.explain(model, features, target, **options)
    assert_renders(lesson)
    assert CONFIRMED in lesson.steps[-1].caption
    return lesson


def assert_no_residuals(lesson, parameter):
    assert get_residuals(lesson, 1) is None
    assert "fitted to these" not in join_text(lesson)
    assert parameter in lesson.steps[1].caption
    assert not any(step.scrub for step in lesson.but(open_round=2).steps)
    assert_renders(lesson)


@pytest.mark.parametrize("features", [X, X[["age"]]], ids=["three features", "one feature"])
def test_xgboost_base_margin(features):
    model = XGBRegressor(**XGBOOST).fit(features, y, base_margin=OFFSETS)
    assert_no_residuals(explainer.explain(model, features, y), "base_margin")
    lesson = assert_confirmed_by_library(model, features, y, base_margin=OFFSETS)
    expected = y - model.predict(features, base_margin=OFFSETS, iteration_range=(0, 1))
    assert get_residuals(lesson, 2) == pytest.approx(expected, abs=0.051)
    checks.assert_valid_numbers(lesson.timeline)


def test_lightgbm_init_score():
    model = LGBMRegressor(**LIGHTGBM).fit(X, y, init_score=OFFSETS)
    assert_no_residuals(explainer.explain(model, X, y), "init_score")
    lesson = explainer.explain(model, X, y, base_margin=OFFSETS)
    assert get_residuals(lesson, 2) == pytest.approx(
        y - OFFSETS - model.predict(X, num_iteration=1), abs=0.051
    )
    assert CONFIRMED not in join_text(lesson)


BOOSTERS = [
    XGBRegressor(**XGBOOST),
    XGBClassifier(max_delta_step=0.7, **XGBOOST),
    LGBMRegressor(**LIGHTGBM),
    LGBMClassifier(**LIGHTGBM),
    ensemble.GradientBoostingRegressor(n_estimators=3),
    ensemble.HistGradientBoostingClassifier(max_iter=3, max_depth=3, l2_regularization=2),
]


@pytest.mark.parametrize("model", BOOSTERS, ids=get_type_name)
def test_residuals_need_sample_weight(model):
    target = LABELS if hasattr(model, "predict_proba") else y
    model = clone(model).fit(X, target, sample_weight=WEIGHTS)
    assert_no_residuals(explainer.explain(model, X, target), "sample_weight")
    lesson = assert_confirmed_by_library(model, X, target, sample_weight=WEIGHTS)
    assert "fitted to these, with the rows' weights" in join_text(lesson)
    opened = lesson.but(open_round=2)
    assert_renders(opened)
    checks.assert_valid_numbers(opened.timeline)


@pytest.mark.parametrize("model", [BOOSTERS[0], BOOSTERS[2], BOOSTERS[4]], ids=get_type_name)
@pytest.mark.parametrize("transform", [np.log, lambda values: 1.01 * values, lambda values: values + 0.1])
def test_transformed_target_has_no_residuals(model, transform):
    model = clone(model).fit(X, transform(y))
    assert not explainer.explain(model, X, y).definition.data.has_residuals
    assert explainer.explain(model, X, transform(y)).definition.data.has_residuals


@pytest.mark.parametrize(
    "model",
    [
        XGBClassifier(scale_pos_weight=4, **XGBOOST),
        LGBMClassifier(is_unbalance=True, **LIGHTGBM),
        LGBMClassifier(class_weight="balanced", **LIGHTGBM),
        ensemble.HistGradientBoostingClassifier(max_iter=3, class_weight={0: 1, 1: 5}),
    ],
    ids=get_type_name,
)
def test_recorded_class_weights_are_applied(model):
    lesson = explainer.explain(model.fit(X, LABELS), X, LABELS)
    assert "fitted to these, with the rows' weights" in join_text(lesson)


def test_lightgbm_initial_score_excludes_the_first_step():
    lesson = explainer.explain(LGBMClassifier(is_unbalance=True, **LIGHTGBM).fit(X, LABELS), X, LABELS)
    assert get_residuals(lesson, 1) == pytest.approx(LABELS - LABELS.mean(), abs=0.0051)


@pytest.mark.parametrize(
    "model",
    [
        tree.DecisionTreeClassifier(max_depth=3),
        ensemble.ExtraTreesClassifier(3, max_depth=2),
        ensemble.AdaBoostClassifier(n_estimators=3),
    ],
    ids=get_type_name,
)
def test_sample_weight_in_trees_and_adaboost(model):
    model.fit(X, LABELS, sample_weight=WEIGHTS + 0.5)
    assert "sample_weight" in join_text(explainer.explain(model, X, LABELS))
    lesson = assert_confirmed_by_library(model, X, LABELS, sample_weight=WEIGHTS + 0.5)
    assert lesson.steps[0].title.endswith("on its training rows")
    checks.assert_valid_numbers(lesson.timeline)


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(TargetEncoder(), tree.DecisionTreeClassifier(max_depth=3)),
        tree.DecisionTreeClassifier(max_depth=5, monotonic_cst=[-1, 1, 1]),
        ensemble.RandomForestClassifier(3, max_depth=5, monotonic_cst=[1, 1, -1]),
        ensemble.RandomForestClassifier(3, max_depth=2, class_weight="balanced"),
        LGBMClassifier(neg_bagging_fraction=0.5, bagging_freq=1, **LIGHTGBM),
        XGBClassifier(subsample=0.5, **XGBOOST),
    ],
    ids=get_type_name,
)
def test_training_rows_are_not_reported_as_different(model):
    lesson = assert_confirmed_by_library(model.fit(X.round(1), LABELS), X.round(1), LABELS)
    assert "are not its training data" not in lesson.steps[0].title


def test_library_agreement_requires_a_matching_call(tmp_path):
    model = XGBClassifier(**XGBOOST).fit(X, LABELS)
    assert_confirmed_by_library(model.get_booster(), X, LABELS)
    model.save_model(tmp_path / "model.json")
    assert "library was not called" in explainer.explain(tmp_path / "model.json", X, LABELS).steps[-1].caption
    altered = replace(explainer.replay(model), intercept=np.array([2.0]))
    assert "library gives a different answer" in explainer.explain(altered, X, LABELS).steps[-1].caption


@pytest.mark.parametrize(
    "model",
    [
        tree.DecisionTreeClassifier(max_depth=4),
        tree.DecisionTreeRegressor(max_depth=4),
        ensemble.RandomForestRegressor(3, max_depth=3),
        ensemble.AdaBoostClassifier(n_estimators=3),
        XGBClassifier(**XGBOOST),
        LGBMRegressor(**LIGHTGBM),
    ],
    ids=get_type_name,
)
def test_rows_without_a_target_and_single_rows(model):
    target = LABELS if hasattr(model, "predict_proba") else y
    expected = model.fit(X, target).predict(X)[5]
    for features, values, row in ((X, None, 6), (X[5:6], None, 1), (X[5:6], target[5:6], 1)):
        lesson = assert_confirmed_by_library(model, features, values, row=row)
        assert float(lesson.steps[-1].title.split()[-1]) == pytest.approx(expected, abs=0.051)
        assert ("true value" in join_text(lesson)) == (values is not None)
        assert {step.phase for step in lesson.steps} == {"start", "path"}
        for setting in filter(lesson.definition.is_applicable, ("open_tree", "open_round")):
            assert_renders(lesson.but(**{setting: 2}))
    for row in (X.iloc[5], X.iloc[5].to_dict(), X.iloc[5].tolist()):
        assert explainer.explain(model, row).definition.data.compare_with_library(0)


def test_feature_names_and_class_names_label_arrays():
    model = tree.DecisionTreeClassifier(max_depth=1).fit(X.to_numpy(), LABELS)
    names = {"feature_names": ["a", "b", "c"], "class_names": ["light", "heavy"]}
    lesson = assert_confirmed_by_library(model, X.to_numpy(), LABELS, **names)
    assert f"splits on {'abc'[model.tree_.feature[0]]} ≤" in join_text(lesson)
    assert lesson.steps[-1].title.endswith(names["class_names"][model.predict(X.to_numpy())[0]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"feature_names": ["a"]}, "feature_names must list 3"),
        ({"class_names": ["a", "a"]}, "class_names must list 2"),
        ({"sample_weight": -WEIGHTS}, "sample_weight must be non-negative"),
        ({"sample_weight": [1, 2]}, "sample_weight needs 300 rows"),
        ({"base_margin": OFFSETS}, "base_margin applies only"),
    ],
)
def test_invalid_parameter_is_named(options, message):
    with pytest.raises(InputError, match=message):
        explainer.explain(tree.DecisionTreeClassifier(max_depth=1).fit(X, LABELS), X, LABELS, **options)


def test_missing_indicator_is_its_own_feature():
    features = X.assign(load=X["load"].mask(LABELS == 1))
    model = make_pipeline(SimpleImputer(add_indicator=True), tree.DecisionTreeClassifier())
    lesson = assert_confirmed_by_library(model.fit(features, LABELS), features, LABELS)
    assert "splits on load missing ≠ yes" in join_text(lesson)


def test_recursive_feature_elimination():
    model = RFECV(tree.DecisionTreeRegressor(max_depth=3, random_state=0), cv=2).fit(X, y)
    lesson = assert_confirmed_by_library(model, X, y)
    assert [feature.name for feature in lesson.definition.dataset.features] == list(
        model.get_feature_names_out()
    )


@pytest.mark.parametrize("outlier", [1_700_000_000, 0])
def test_lightgbm_timestamps_closer_than_float32_precision(outlier):
    features = X.assign(time=np.append(outlier, 1_700_000_001 + np.arange(ROW_COUNT - 1)))
    model = LGBMRegressor(**LIGHTGBM).fit(features, y + 50 * (X.index > 100))
    fitted = assert_confirmed_by_library(model, features, y + 50 * (X.index > 100)).definition.data
    np.testing.assert_allclose(fitted.model.predict(fitted.data.X), model.predict(features))


@pytest.mark.parametrize("code_count", [4, 150])
def test_lightgbm_large_category_codes(code_count):
    codes = np.linspace(1000, 4000, code_count).astype(int)
    features = X.assign(store=np.append(np.resize(codes[:4], 150), np.resize(codes, 150)))
    target = y + 40 * (features["store"] == 1000)
    model = LGBMRegressor(min_data_per_group=5, **LIGHTGBM).fit(
        features, target, categorical_feature=["store"]
    )
    lesson = assert_confirmed_by_library(model, features, target)
    assert "store = 1000" in join_text(lesson)
    np.testing.assert_allclose(
        lesson.definition.data.model.predict(lesson.definition.dataset.X), model.predict(features)
    )


def test_polars_frames_are_matched_by_name():
    frame = pl.from_pandas(X)
    scaler = make_column_transformer((StandardScaler(), ["age", "load"]))
    for model in (
        tree.DecisionTreeRegressor(max_depth=3),
        make_pipeline(scaler, tree.DecisionTreeRegressor(max_depth=3)),
    ):
        lesson = assert_confirmed_by_library(model.fit(frame, y), frame["span", "age", "load"], pl.Series(y))
        fitted = lesson.definition.data
        np.testing.assert_allclose(fitted.model.predict(fitted.data.X), model.predict(frame))
        assert "splits on age ≤" in join_text(lesson)


def test_xgboost_polars_enum():
    kinds = pl.Series("kind", np.where(LABELS, "zü", "a"), pl.Enum(["zü", "b", "a"]))
    frame = pl.from_pandas(X).with_columns(kinds)
    model = XGBRegressor(enable_categorical=True, **XGBOOST).fit(frame, y)
    np.testing.assert_allclose(explainer.replay(model).predict(frame), model.predict(frame), rtol=1e-6)
    assert assert_confirmed_by_library(model, frame, y).definition.data.has_residuals


def test_tree_from_a_forest_with_text_labels():
    labels = np.where(LABELS, "heavy", "light")
    forest = ensemble.RandomForestClassifier(1, max_depth=3, random_state=0).fit(X, labels)
    lesson = assert_confirmed_by_library(forest.estimators_[0], X, labels)
    assert lesson.steps[-1].title.endswith(f"predicts {forest.predict(X)[0]}")
    assert "are not its training data" not in lesson.steps[0].title


def test_numeric_feature_beside_a_native_category_keeps_its_name():
    features = X.assign(kind=pd.Categorical(np.where(X["age"] > 0, "old", "new")))
    model = tree.DecisionTreeRegressor(max_depth=2, categorical_features=["kind"]).fit(features, y)
    dataset = explainer.explain(model, features, y).definition.dataset
    assert sorted(feature.name for feature in dataset.features) == sorted(features.columns)
