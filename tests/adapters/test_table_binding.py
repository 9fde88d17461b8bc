"""A saved model decides how its table is read."""

import pickle

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost

from explainer import InputError, cli
from explainer.adapters import read_model
from explainer.adapters.table_binding import ModelOptions, bind_table, propose_target
from explainer.datasets import Table

ROW_COUNT = 300
rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(ROW_COUNT, 2)).round(3), columns=["load", "wing span"])
y = 10 + 3 * X["load"] + rng.normal(size=ROW_COUNT)


def create_lightgbm(estimator_class=lightgbm.LGBMRegressor):
    return estimator_class(
        n_estimators=8, learning_rate=0.5, min_child_samples=2, min_data_per_group=5, verbose=-1, n_jobs=1
    )


def create_xgboost():
    return xgboost.XGBRegressor(n_estimators=4, enable_categorical=True, n_jobs=1)


def reload_model(model):
    if isinstance(model, xgboost.XGBModel):
        return read_model(bytes(model.get_booster().save_raw("ubj")))
    return read_model(model.booster_.model_to_string().encode())


def create_table(frame, **csv_options):
    return Table.from_bytes("table.csv", frame.to_csv(index=False, **csv_options).encode())


def assert_predictions_equal(model_with_data, expected):
    np.testing.assert_allclose(model_with_data.model.predict(model_with_data.data.X), expected, rtol=1e-5)


@pytest.mark.parametrize("create_model", [create_lightgbm, create_xgboost])
@pytest.mark.parametrize(
    ("labels", "is_ordered", "missing_token"),
    [
        (["01", "02", "1"], False, ""),
        (["Fixed", "fixed", "part"], False, "NA"),
        (["Dr", "Dr.", " Dr"], False, "?"),
        (["NA", "EU", "null"], False, ""),
        ([1, 2, 3], True, "NA"),
        ([30, 10, 20], False, ""),
        (pd.Index(["Oslo", "Zürich", "東京"], object), False, ""),
    ],
)
def test_categories_are_matched_on_raw_cells(create_model, labels, is_ordered, missing_token):
    codes = np.arange(ROW_COUNT) % 4 - 1
    features = X.assign(kind=pd.Categorical.from_codes(codes, labels, is_ordered))
    target = y + np.array([0, 30, 10, 50])[codes]
    model = create_model().fit(features, target)
    table = create_table(features.assign(y=target), na_rep=missing_token)
    model_with_data = bind_table(reload_model(model), table, ModelOptions("y"))
    assert_predictions_equal(model_with_data, model.predict(features))
    assert model_with_data.data.features[2].levels == tuple(map(str, labels))


def test_lightgbm_labels_align_with_ordered_constant_and_integer_columns():
    features = X.assign(
        visits=np.arange(ROW_COUNT) % 3,
        constant=pd.Categorical(["a"] * ROW_COUNT),
        grade=pd.Categorical(rng.integers(1, 4, ROW_COUNT), ordered=True),
        region=rng.integers(0, 3, ROW_COUNT),
    )
    target = y + 9 * features["visits"] + 20 * (features["grade"] == 2) + 7 * features["region"]
    model = create_lightgbm().fit(features, target, categorical_feature=["constant", "region"])
    model_with_data = bind_table(reload_model(model), create_table(features), ModelOptions())
    assert_predictions_equal(model_with_data, model.predict(features))
    with pytest.raises(InputError, match="does not record whether"):
        ambiguous = features.assign(grade=1, region=1, visits=1)[["grade", "visits"]][:1]
        reordered = create_lightgbm().fit(features[["grade", "visits"]], target)
        bind_table(reload_model(reordered), create_table(ambiguous), ModelOptions())


@pytest.mark.parametrize("create_model", [create_lightgbm, create_xgboost])
@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_boolean_columns_are_numbers(create_model, suffix, tmp_path):
    features = pd.get_dummies(X.assign(kind=rng.choice(["own", "rent"], ROW_COUNT)))
    model = create_model().fit(features, y + 9 * features["kind_own"])
    path = tmp_path / f"table.{suffix}"
    getattr(features, f"to_{suffix}".replace("xlsx", "excel"))(path, index=False)
    assert_predictions_equal(
        bind_table(reload_model(model), Table.from_source(path), ModelOptions()), model.predict(features)
    )


def test_columns_are_matched_by_name_or_refused():
    model = create_lightgbm().fit(X, y)
    reordered = create_table(X.assign(y=y, remark="90+").iloc[:, ::-1])
    assert_predictions_equal(bind_table(reload_model(model), reordered, ModelOptions("y")), model.predict(X))
    renamed = create_table(X.set_axis(["ozone", "wind"], axis=1).assign(y=y))
    with pytest.raises(InputError, match="needs “load” and “wing_span”"):
        bind_table(reload_model(model), renamed, ModelOptions("y"))
    model_with_data = bind_table(
        reload_model(model), renamed, ModelOptions("y", feature_names=("ozone", "wind"))
    )
    assert_predictions_equal(model_with_data, model.predict(X))
    with pytest.raises(InputError, match="one of the model's features"):
        bind_table(reload_model(model), reordered, ModelOptions("load"))


def test_model_without_names_takes_columns_by_position_or_feature_names():
    model = create_xgboost().fit(X.to_numpy(), y)
    imported = reload_model(model)
    expected = model.predict(X.to_numpy())
    for table in (create_table(X.assign(price=y)), create_table(X.assign(price=y), header=False)):
        target = propose_target(imported, table)
        assert target == table.raw.cells.columns[-1]
        assert_predictions_equal(bind_table(imported, table, ModelOptions(target)), expected)
    assert propose_target(imported, create_table(X)) is None
    wider = create_table(X.assign(price=y, other=y**2).iloc[:, ::-1])
    with pytest.raises(InputError, match="feature_names"):
        bind_table(imported, wider, ModelOptions("price"))
    assert_predictions_equal(
        bind_table(imported, wider, ModelOptions("price", feature_names=tuple(X))), expected
    )


def test_proposed_target_is_the_column_that_the_model_predicts():
    imported = reload_model(create_xgboost().fit(X, y))
    unrelated = X.assign(serial=np.arange(ROW_COUNT), weight=rng.random(ROW_COUNT), city="Oslo")
    assert propose_target(imported, create_table(unrelated.assign(price=y).iloc[:, ::-1])) == "price"
    assert propose_target(imported, create_table(unrelated)) is None
    assert propose_target(imported, create_table(X)) is None


def test_text_labels_with_a_rare_class():
    labels = np.where(X.index < 3, "medium", np.where(y > 10, "high", "low"))
    model = create_lightgbm(lightgbm.LGBMClassifier).set_params(min_child_samples=40, learning_rate=0.1)
    imported = reload_model(model.fit(X, labels))
    model_with_data = bind_table(imported, create_table(X.assign(y=labels)), ModelOptions("y"))
    np.testing.assert_array_equal(model_with_data.model.predict(model_with_data.data.X), model.predict(X))


def test_class_order_that_contradicts_the_predictions_needs_class_names():
    imported = reload_model(create_lightgbm(lightgbm.LGBMClassifier).fit(X, y > 10))
    table = create_table(X.assign(y=np.where(y > 10, "high", "low")))
    with pytest.raises(InputError, match="class_names"):
        bind_table(imported, table, ModelOptions("y"))
    model_with_data = bind_table(imported, table, ModelOptions("y", class_names=("low", "high")))
    np.testing.assert_array_equal(model_with_data.data.y, y > 10)


def test_model_and_options_survive_pickling():
    model = create_lightgbm(lightgbm.LGBMClassifier).set_params(scale_pos_weight=2).fit(X, y > 10)
    imported, options = pickle.loads(pickle.dumps((reload_model(model), ModelOptions("y"))))
    assert bind_table(imported, create_table(X.assign(y=y > 10)), options).has_residuals


def test_command_line_explains_one_row_without_a_target(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    features = np.where(y.to_numpy()[:, None] > 13, -999, X)
    model = xgboost.XGBClassifier(n_estimators=3, missing=-999, n_jobs=1).fit(features, y > 10)
    model.save_model("model.ubj")
    (tmp_path / "row.csv").write_text("b,a\n-999,-999\n")
    options = ["--missing", "-999", "--feature-names", "a,b", "--class-names", 'low,"high, very"']
    assert cli.main(["export", "--model", "model.ubj", "--data", "row.csv", *options, "-o", "row.md"]) == 0
    markdown = (tmp_path / "row.md").read_text()
    assert "predicts high, very" in markdown
    assert f"{model.predict_proba([[-999, -999]])[0, 1]:.1%}" in markdown
    assert cli.main(["export", "split", "--missing", "0", "-o", "row.md"]) == 2
    assert "--missing applies only with --model" in capsys.readouterr().err
