"""Imported models against their libraries, which give every expected value."""

import json
import pickle

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn import (
    compose,
    decomposition,
    ensemble,
    feature_selection,
    impute,
    linear_model,
    preprocessing,
    tree,
)
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import explainer
from explainer import InputError, models
from explainer.adapters import read_model
from explainer.adapters.model_with_data import ModelWithData, TrainingDataMatch
from explainer.datasets import synthetic
from explainer.formatting.split_conditions import format_node_condition

SMALL_ENSEMBLE = {"n_estimators": 6}
LIGHTGBM_PARAMS = SMALL_ENSEMBLE | {"verbose": -1, "n_jobs": 1, "min_child_samples": 5}
CATEGORY_COLUMNS = ["contract", "internet_service", "payment_method", "has_dependents"]
NUMERIC_COLUMNS = ["tenure_months", "monthly_charges", "total_charges", "support_calls"]


def make_dataset(class_count, seed=0, has_missing=True):
    """With `class_count=0`, the target is a positive number."""
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.normal(size=(400, 2)), rng.integers(-2, 3, 400), rng.normal(size=400).round(1)])
    y = X[:, 0] + X[:, 2] * X[:, 3] + rng.normal(size=400)
    if has_missing:
        X[:, :3][rng.random((400, 3)) < 0.1] = np.nan
    if not class_count:
        return X, np.abs(y) + 0.1
    return X, np.digitize(y, np.quantile(y, np.arange(1, class_count) / class_count))


def make_categorical_churn(seed=0):
    frame = synthetic.make_churn(900, seed=seed)
    for name in CATEGORY_COLUMNS:  # in an order that is not the sorted one
        frame[name] = pd.Categorical(frame[name], sorted(set(frame[name]), reverse=seed == 0))
    return frame.drop(columns="churned"), (frame["churned"] == "churned").astype(int)


def get_library_leaves(model, X):
    if isinstance(model, lightgbm.LGBMModel):
        return model.predict(X, pred_leaf=True)
    return model.apply(X).reshape(X.shape[0], -1) if hasattr(model, "apply") else None


def assert_matches_library(model, X, y=None):
    imported = explainer.replay(model)
    if hasattr(model, "predict_proba"):
        np.testing.assert_allclose(imported.predict_proba(X), model.predict_proba(X), atol=2e-6)
        assert np.array_equal(imported.predict(X), model.predict(X))
    else:
        np.testing.assert_allclose(imported.predict(X), model.predict(X), rtol=1e-5, atol=2e-6)
    if (expected_leaves := get_library_leaves(model, X)) is not None:
        assert np.array_equal(imported.apply(X), expected_leaves)
    if y is None:
        return imported
    model_with_data = ModelWithData.from_data(imported, X, y)
    np.testing.assert_allclose(
        model_with_data.model.compute_margin(model_with_data.data.X), imported.compute_margin(X), atol=1e-12
    )
    return model_with_data


def list_split_conditions(model_with_data):
    all_rows = np.ones(len(model_with_data.data), bool)
    return {
        format_node_condition(model_with_data.data, imported_tree, node, all_rows)
        for imported_tree in model_with_data.model.trees
        for node in imported_tree.split_nodes
    }


MODELS = [
    *((getattr(tree, name + "Classifier")(), 3) for name in ("DecisionTree", "ExtraTree")),
    (tree.DecisionTreeRegressor(max_leaf_nodes=9), 0),
    *(
        (getattr(ensemble, name + kind)(**SMALL_ENSEMBLE), class_count)
        for name in ("RandomForest", "ExtraTrees", "GradientBoosting", "Bagging")
        for kind, class_count in (("Classifier", 2), ("Classifier", 3), ("Regressor", 0))
    ),
    (ensemble.BaggingClassifier(max_features=2, bootstrap_features=True, max_samples=0.5), 3),
    (ensemble.GradientBoostingClassifier(loss="exponential", **SMALL_ENSEMBLE), 2),
    (ensemble.GradientBoostingRegressor(loss="huber", init="zero", **SMALL_ENSEMBLE), 0),
    (ensemble.AdaBoostClassifier(**SMALL_ENSEMBLE), 2),
    (ensemble.AdaBoostClassifier(tree.DecisionTreeClassifier(max_depth=2), **SMALL_ENSEMBLE), 3),
    *((ensemble.HistGradientBoostingClassifier(max_iter=6), class_count) for class_count in (2, 3)),
    *(
        (ensemble.HistGradientBoostingRegressor(loss=loss, max_iter=6), 0)
        for loss in ("squared_error", "poisson")
    ),
    *(
        (xgboost.XGBClassifier(tree_method=method, **SMALL_ENSEMBLE), class_count)
        for method in ("exact", "hist")
        for class_count in (2, 3)
    ),
    *(
        (xgboost.XGBRegressor(objective=name, **SMALL_ENSEMBLE), 0)
        for name in ("reg:squarederror", "count:poisson", "reg:gamma", "reg:absoluteerror")
    ),
    (xgboost.XGBClassifier(base_score=0.34, gamma=5, tree_method="exact", **SMALL_ENSEMBLE), 2),
    (xgboost.XGBClassifier(objective="multi:softmax", **SMALL_ENSEMBLE), 3),
    (xgboost.XGBRegressor(booster="dart", rate_drop=0.5, **SMALL_ENSEMBLE), 0),
    (xgboost.XGBRegressor(num_parallel_tree=2, **SMALL_ENSEMBLE), 0),
    (xgboost.XGBRegressor(missing=0, **SMALL_ENSEMBLE), 0),
    *((lightgbm.LGBMClassifier(**LIGHTGBM_PARAMS), class_count) for class_count in (2, 3)),
    (lightgbm.LGBMClassifier(sigmoid=0.5, zero_as_missing=True, **LIGHTGBM_PARAMS), 2),
    (lightgbm.LGBMClassifier(use_missing=False, boosting_type="dart", **LIGHTGBM_PARAMS), 2),
    (lightgbm.LGBMRegressor(objective="poisson", **LIGHTGBM_PARAMS), 0),
    (lightgbm.LGBMRegressor(**LIGHTGBM_PARAMS | {"min_child_samples": 999}), 0),
    (models.NewtonBoostingClassifier(**SMALL_ENSEMBLE), 3),
    (models.RandomForestClassifier(**SMALL_ENSEMBLE), 2),
]


@pytest.mark.parametrize(("model", "class_count"), MODELS, ids=lambda value: type(value).__name__)
def test_leaves_and_predictions_match_the_library(model, class_count):
    has_missing = not isinstance(model, ensemble.AdaBoostClassifier) and not type(model).__name__.startswith(
        "Gradient"
    )
    X, y = make_dataset(class_count, has_missing=has_missing)
    if getattr(model, "missing", None) == 0:
        X = np.nan_to_num(X)
    model.set_params(random_state=0).fit(X, y)
    model_with_data = assert_matches_library(model, X, y)
    assert (
        model_with_data.training_data_match is TrainingDataMatch.SAME
        or model_with_data.imported_model.loss
        not in (
            "",
            "squared_error",
            "log_loss",
        )
    )
    X_test, y = make_dataset(class_count, 1, has_missing)
    for imported_tree in model_with_data.imported_model.trees:  # values equal to a threshold
        for row, node in enumerate(
            imported_tree.split_nodes[np.isfinite(imported_tree.threshold[imported_tree.split_nodes])][:20]
        ):
            X_test[row, imported_tree.feature[node]] = imported_tree.threshold[node]
    X_test[-9:, 3] = np.nan if has_missing else 0  # this feature had no missing values in training
    assert_matches_library(model, np.nan_to_num(X_test) if getattr(model, "missing", None) == 0 else X_test)
    assert (
        len(model_with_data.model.trees[0]) == 1
        or ModelWithData.from_data(
            model_with_data.imported_model, make_dataset(class_count, 1, has_missing)[0], y
        ).training_data_match
        is not TrainingDataMatch.SAME
    )


def test_training_data_match_for_subsampled_and_weighted_models():
    X, y = make_dataset(2)
    forest = lightgbm.LGBMClassifier(
        boosting_type="rf", subsample=0.6, subsample_freq=1, **LIGHTGBM_PARAMS
    ).fit(X, y)
    assert assert_matches_library(forest, X, y).training_data_match is TrainingDataMatch.UNKNOWN
    weighted = tree.DecisionTreeClassifier(max_depth=2, class_weight={0: 1, 1: 3}).fit(X, y)
    assert assert_matches_library(weighted, X, y).training_data_match is TrainingDataMatch.SAME
    assert (
        assert_matches_library(weighted.fit(X, y, sample_weight=1 + y), X, y).training_data_match
        is TrainingDataMatch.WEIGHTED
    )
    assert (
        assert_matches_library(
            tree.DecisionTreeClassifier(max_depth=2).fit(X, y), X, y[::-1]
        ).training_data_match
        is TrainingDataMatch.SAME_COUNTS
    )


@pytest.mark.parametrize("class_count", [0, 2, 3])
@pytest.mark.parametrize("library", [xgboost, lightgbm])
def test_boosters_and_their_files_match_the_library(library, class_count, tmp_path):
    X, y = make_dataset(class_count)
    prefix, options = ("XGB", SMALL_ENSEMBLE) if library is xgboost else ("LGBM", LIGHTGBM_PARAMS)
    model = getattr(library, prefix + ("Classifier" if class_count else "Regressor"))(**options).fit(X, y)
    booster = model.get_booster() if library is xgboost else model.booster_
    path = tmp_path / "model.json"
    booster.save_model(path)
    for imported in map(explainer.replay, (booster, path)):
        np.testing.assert_allclose(
            imported.predict(X), booster.predict(xgboost.DMatrix(X) if library is xgboost else X), atol=2e-6
        )
        assert library is lightgbm or not imported.hyperparameters


def test_early_stopping_round_count_matches_each_interface():
    X, y = make_dataset(2)
    validation_set = make_dataset(2, 1)
    model = xgboost.XGBClassifier(early_stopping_rounds=3).fit(X, y, eval_set=[validation_set], verbose=False)
    assert len(assert_matches_library(model, X).rounds) + 3 == len(
        explainer.replay(model.get_booster()).rounds
    )
    callbacks = [lightgbm.early_stopping(3, verbose=False)]
    booster = lightgbm.train(
        {"objective": "binary", "verbose": -1},
        lightgbm.Dataset(X, y),
        valid_sets=[lightgbm.Dataset(*validation_set)],
        callbacks=callbacks,
    )
    np.testing.assert_allclose(explainer.replay(booster).predict(X), booster.predict(X))


@pytest.mark.parametrize(
    "model",
    [
        xgboost.XGBClassifier(enable_categorical=True, max_cat_to_onehot=1, **SMALL_ENSEMBLE),
        lightgbm.LGBMClassifier(min_data_per_group=5, max_cat_to_onehot=1, **LIGHTGBM_PARAMS),
        ensemble.HistGradientBoostingClassifier(max_iter=6),
        *(
            kind(categorical_features="from_dtype", max_depth=4)
            for kind in (tree.DecisionTreeClassifier, ensemble.RandomForestClassifier)
            if "categorical_features" in kind().get_params()
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_categorical_splits_use_category_labels(model):
    X, y = make_categorical_churn()
    X.loc[::11, "payment_method"] = np.nan
    model_with_data = assert_matches_library(model.fit(X, y), X, y)
    assert {"contract = month-to-month", "contract ≠ month-to-month"} & list_split_conditions(model_with_data)
    assert_matches_library(model, *make_categorical_churn(1))


def test_xgboost_non_ascii_and_numeric_categories():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"city": rng.choice(["Zürich", "東京", "Oslo"], 200), "size": rng.choice([9, 5, 7], 200)}
    ).astype("category")
    y = (X["city"] == "東京") | (X["size"] == 7)
    assert list_split_conditions(
        assert_matches_library(
            xgboost.XGBClassifier(enable_categorical=True, max_depth=2, **SMALL_ENSEMBLE).fit(X, y), X, y
        )
    ) >= {"city ≠ 東京", "size ≠ 7"}


@pytest.mark.parametrize("sparse_threshold", [0, 1])
@pytest.mark.parametrize(
    "final_estimator",
    [
        tree.DecisionTreeClassifier(max_depth=5),
        xgboost.XGBClassifier(**SMALL_ENSEMBLE),
        lightgbm.LGBMClassifier(**LIGHTGBM_PARAMS),
    ],
    ids=lambda value: type(value).__name__,
)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_pipeline_accepts_the_raw_frame_and_reports_original_units(final_estimator, sparse_threshold):
    X, y = make_categorical_churn()
    numeric_pipeline = make_pipeline(impute.SimpleImputer(add_indicator=True), preprocessing.StandardScaler())
    preprocessor = compose.make_column_transformer(
        (numeric_pipeline, NUMERIC_COLUMNS),
        (preprocessing.OneHotEncoder(drop="if_binary"), CATEGORY_COLUMNS),
        sparse_threshold=sparse_threshold,
    )
    search = GridSearchCV(make_pipeline(preprocessor, final_estimator), {}, cv=2).fit(X, y)
    model_with_data = assert_matches_library(search, X[X.columns[::-1]], y)
    assert "contract ≠ month-to-month" in list_split_conditions(model_with_data)
    assert model_with_data.training_data_match is TrainingDataMatch.SAME
    tenure = model_with_data.data.X[:, 0]
    has_tenure = X["tenure_months"].notna()
    assert model_with_data.data.features[0].name == "tenure_months"
    assert np.array_equal(tenure[has_tenure], X["tenure_months"][has_tenure])
    assert any(
        condition.startswith("tenure_months") and 2 < float(condition.split()[-1]) < 72
        for condition in list_split_conditions(model_with_data)
        if "=" not in condition
    )


def test_other_pipeline_steps_are_traced_or_named():
    X, y = make_categorical_churn()
    preprocessor = compose.make_column_transformer(
        (preprocessing.OrdinalEncoder(), ["contract"]),
        (preprocessing.OneHotEncoder(max_categories=3, sparse_output=False), ["payment_method"]),
        (make_pipeline(impute.SimpleImputer(), decomposition.PCA(1)), ["total_charges", "monthly_charges"]),
        (make_pipeline(impute.SimpleImputer(), preprocessing.PowerTransformer()), ["tenure_months"]),
        (preprocessing.FunctionTransformer(np.log1p), ["support_calls"]),
    )
    model = make_pipeline(
        preprocessor, feature_selection.VarianceThreshold(), tree.DecisionTreeClassifier(max_depth=4)
    ).fit(X, y)
    model_with_data = assert_matches_library(model, X, y)
    names = [feature.name for feature in model_with_data.data.features]
    assert names[3:] == [
        "payment_method = (a rare one)",
        "pca0 (from PCA)",
        "tenure_months",
        "support_calls (from log1p)",
    ]
    assert "contract = month-to-month" in list_split_conditions(model_with_data)


def test_implicit_sparse_entries_are_missing_only_for_xgboost():
    X, y = make_dataset(2, has_missing=False)
    X = sparse.csr_matrix(X)
    for model in (
        xgboost.XGBClassifier(**SMALL_ENSEMBLE),
        lightgbm.LGBMClassifier(**LIGHTGBM_PARAMS),
        tree.DecisionTreeClassifier(),
    ):
        assert_matches_library(model.fit(X, y), X, y)


def test_value_equal_to_the_threshold_follows_the_displayed_condition():
    X, y = np.arange(10.0)[:, None], np.arange(10) > 4
    for model, condition, expected_class in (
        (tree.DecisionTreeClassifier(), "x0 ≤ 4.5", 0),
        (xgboost.XGBClassifier(n_estimators=1, tree_method="exact"), "x0 < 4.5", 1),
    ):
        model_with_data = assert_matches_library(model.fit(X, y), X, y)
        assert list_split_conditions(model_with_data) == {condition}
        assert model_with_data.imported_model.predict([[4.5]]) == model.predict([[4.5]]) == expected_class
    model = tree.DecisionTreeClassifier().fit([[0.1], [0.2]], ["cat", "dog"])
    assert explainer.replay(model).predict([[0.15]]) == model.predict([[0.15]]) == "dog"


def test_pruned_nodes_are_omitted():
    X, y = make_dataset(2)
    model = xgboost.XGBClassifier(gamma=5, tree_method="exact", n_estimators=1).fit(X, y)
    serialized = json.loads(model.get_booster().save_raw("json"))["learner"]["gradient_booster"]["model"][
        "trees"
    ][0]
    assert (
        len(explainer.replay(model).trees[0])
        == len(model.get_booster().trees_to_dataframe())
        < len(serialized["left_children"])
    )


class CustomClassifier(tree.DecisionTreeClassifier):
    pass


@pytest.mark.parametrize(
    ("model", "description"),
    [
        (linear_model.LogisticRegression(), "LogisticRegression"),
        (CustomClassifier(), "CustomClassifier"),
        (ensemble.AdaBoostRegressor(n_estimators=2), "AdaBoostRegressor"),
        (ensemble.BaggingClassifier(linear_model.LogisticRegression()), "ensemble of LogisticRegression"),
        (
            ensemble.GradientBoostingRegressor(init=linear_model.Ridge(), **SMALL_ENSEMBLE),
            "starts from a Ridge",
        ),
        (xgboost.XGBRegressor(booster="gblinear", **SMALL_ENSEMBLE), "linear booster"),
        (xgboost.XGBClassifier(objective="binary:hinge", **SMALL_ENSEMBLE), "binary:hinge"),
        (lightgbm.LGBMRegressor(linear_tree=True, **LIGHTGBM_PARAMS), "linear trees"),
        (lightgbm.LGBMRegressor(reg_sqrt=True, **LIGHTGBM_PARAMS), "sqrt"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_unsupported_model_is_rejected_by_name(model, description):
    with pytest.raises(InputError, match=f"cannot replay .*{description}"):
        explainer.replay(model.fit(*make_dataset(2, has_missing=False)))


def test_invalid_input_errors_name_the_cause():
    X, y = make_categorical_churn()
    model = tree.DecisionTreeClassifier(max_depth=2)
    with pytest.raises(InputError, match="not fitted"):
        explainer.replay(model)
    imported = explainer.replay(model.fit(X[NUMERIC_COLUMNS], y))
    for invalid_call, message in (
        (lambda: imported.predict(X[NUMERIC_COLUMNS[1:]]), "needs “tenure_months”"),
        (lambda: imported.predict(np.zeros((1, 3))), "4 columns"),
        (lambda: ModelWithData.from_data(imported, X, y + 1), "the class “2”, and the model's are 0, 1"),
        (lambda: ModelWithData.from_data(imported, X, y[1:]), "y needs as many"),
        (lambda: read_model(pickle.dumps(model)), "Pickles are never loaded"),
    ):
        with pytest.raises(InputError, match=message):
            invalid_call()


@pytest.fixture(scope="module")
def model_files():
    X, y = make_categorical_churn()
    xgboost_model = xgboost.XGBClassifier(n_estimators=2, max_depth=2, enable_categorical=True).fit(X, y)
    lightgbm_model = lightgbm.LGBMClassifier(**LIGHTGBM_PARAMS | {"n_estimators": 2, "num_leaves": 4}).fit(
        X, y
    )
    return (
        X[:40],
        y[:40],
        [
            bytes(xgboost_model.get_booster().save_raw("json")),
            bytes(xgboost_model.get_booster().save_raw("ubj")),
            lightgbm_model.booster_.model_to_string().encode(),
        ],
    )


@settings(max_examples=1_500)
@given(
    st.integers(0, 2),
    st.integers(0, 4_500),
    st.integers(0, 6),
    st.sampled_from(
        [
            b"",
            b"0",
            b"7",
            b"-1",
            b"-9",
            b"1e999",
            b"NaN",
            b"4000000000",
            b'"',
            b"[]",
            b",",
            b" ",
            b"\n",
            b"\xff",
            b"\x7f\xff\xff\xff",
        ]
    ),
)
def test_damaged_file_is_parsed_or_raises_input_error(model_files, file_index, offset, length, replacement):
    X, y, serialized = model_files
    try:
        model_with_data = ModelWithData.from_data(
            read_model(
                serialized[file_index][:offset] + replacement + serialized[file_index][offset + length :]
            ),
            X,
            y,
        )
    except InputError as error:
        assert str(error)
    else:
        assert np.isfinite(model_with_data.model.compute_margin(model_with_data.data.X)).all()
        assert model_with_data.training_data_match
