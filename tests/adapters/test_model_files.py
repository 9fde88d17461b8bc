"""Reading XGBoost and LightGBM files."""

import re
import struct

import lightgbm
import numpy as np
import pytest
import xgboost

import explainer
from explainer import InputError
from explainer.adapters import is_model_file, read_model

rng = np.random.default_rng(0)
X = rng.normal(size=(300, 3))
y = 5 + X[:, 0] + rng.normal(size=300)


@pytest.mark.parametrize("suffix", ["json", "ubj"])
@pytest.mark.parametrize("class_count", [2, 3])
def test_early_stopped_wrapper_file_uses_best_iteration(suffix, class_count, tmp_path):
    labels = np.digitize(y, [5, 6][: class_count - 1])
    model = xgboost.XGBClassifier(early_stopping_rounds=8, n_jobs=1)
    model.fit(X[:200], labels[:200], eval_set=[(X[200:], labels[200:])], verbose=False)
    model.save_model(path := tmp_path / f"model.{suffix}")
    imported = explainer.replay(path)
    np.testing.assert_allclose(imported.predict_proba(X), model.predict_proba(X), atol=1e-6)
    np.testing.assert_array_equal(imported.predict(X), model.predict(X))
    caption = explainer.explain(path, X, labels).steps[0].caption
    assert f"It stopped early, and predicts with its first {model.best_iteration + 1} round" in caption

    model.get_booster().save_model(path)
    expected = model.get_booster().inplace_predict(X)
    np.testing.assert_allclose(explainer.replay(path).predict(X), expected, atol=1e-6)
    assert "a Booster uses every round" in explainer.explain(path, X, labels).steps[0].caption


@pytest.mark.parametrize("parameters", [{}, {"rate_drop": 0.5}, {"num_parallel_tree": 2}])
def test_ubjson_predicts_as_xgboost_does(parameters):
    model = xgboost.XGBRegressor(n_estimators=4, n_jobs=1, **parameters).fit(X, y)
    content = bytes(model.get_booster().save_raw("ubj"))
    assert is_model_file(content)
    np.testing.assert_allclose(read_model(content).predict(X), model.predict(X), rtol=1e-6)


@pytest.mark.parametrize("has_end_marker", [True, False])
def test_lightgbm_version_2_file(has_end_marker):
    model = lightgbm.LGBMRegressor(n_estimators=4, learning_rate=0.2, verbose=-1, n_jobs=1).fit(X, y)
    text = model.booster_.model_to_string().partition("\nparameters:")[0]
    text = re.sub(r"(?m)^(leaf_weight|internal_weight|is_linear|tree_sizes)=.*\n", "", text)
    text = re.sub(r"version=v\d", "version=v2", text).replace("feature_importances:", "feature importances:")
    imported = read_model((text if has_end_marker else text.replace("end of trees\n", "")).encode())
    np.testing.assert_allclose(imported.predict(X), model.predict(X))
    assert any(step.phase == "residuals" for step in explainer.explain(imported, X, y).steps)


def test_quantiles_are_sorted_as_in_xgboost():
    model = xgboost.XGBRegressor(
        objective="reg:quantileerror", quantile_alpha=[0.4, 0.5, 0.6], n_estimators=9
    )
    imported = explainer.replay(model.fit(X, y))
    assert (np.diff(imported.compute_margin(X)) < 0).any()
    np.testing.assert_allclose(imported.predict(X), model.predict(X), rtol=1e-5)


def test_missing_parameter_restores_what_the_file_omits(tmp_path):
    features = np.where(y[:, None] > 6, -999, X)
    features[:30] = -2000
    model = xgboost.XGBRegressor(n_estimators=4, missing=-999, n_jobs=1).fit(features, y)
    model.save_model(path := tmp_path / "model.json")
    assert not np.allclose(explainer.replay(path).predict(features), model.predict(features))
    np.testing.assert_allclose(
        explainer.replay(path, missing=-999).predict(features), model.predict(features), rtol=1e-6
    )
    assert "the missing parameter" in explainer.explain(path, features, y).steps[-1].caption
    assert explainer.explain(path, features, y, missing=-999).definition.data.has_residuals
    with pytest.raises(InputError, match="missing must be a number"):
        explainer.replay(path, missing="NA")


def test_nan_threshold_is_refused():
    text = lightgbm.LGBMRegressor(n_estimators=1, verbose=-1, n_jobs=1).fit(X, y).booster_.model_to_string()
    with pytest.raises(InputError, match="threshold that is not a number"):
        read_model(re.sub(r"(?m)^threshold=\S+", "threshold=nan", text).encode())


UBJSON_KEY = b"{L" + struct.pack(">q", 1) + b"a"
HUGE_LENGTH = b"L" + struct.pack(">q", 2**60)


@pytest.mark.parametrize(
    "content",
    [
        UBJSON_KEY + b"[$d#" + HUGE_LENGTH,
        UBJSON_KEY + b"[$Z#" + HUGE_LENGTH,
        UBJSON_KEY + b"[#" + HUGE_LENGTH + b"ZZZ",
        UBJSON_KEY + b"S" + HUGE_LENGTH,
        UBJSON_KEY + b"Si\xff",
        UBJSON_KEY + b"[" * 100_000,
        b'{"a":' + b"[" * 100_000,
        b'{"a":[' + b"[]," * 2_100_000 + b"[]]}",
        b"tree\nversion=v4" + b"\nTree=" * 2_100_000,
        b"tree\nversion=v4\nTree=0\n",
    ],
    ids=lambda content: f"{len(content)} bytes",
)
def test_malformed_file_raises_input_error(content):
    with pytest.raises(InputError, match="damaged"):
        read_model(content)
