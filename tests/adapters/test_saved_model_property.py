"""Random models, saved with a CSV and opened on the command line, predict what their library does."""

import re

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost

from explainer import cli
from explainer.api import Lesson

ROW_COUNT = 240
CATEGORY_SETS = [
    ["01", "02", "10", "1"],
    ["Fixed", "fixed", "part"],
    ["Dr.", "Dr", " Ms", "Ms"],
    ["NA", "EU", "None"],
    ["Zürich", "東京", "Oslo", "a,b"],
    [3, 1, 2],
    [10, 200, 3000, 0],
]
OBJECTIVES = {
    "xgboost": [
        *("reg:squarederror", "binary:logistic", "multi:softprob", "multi:softmax"),
        *("count:poisson", "reg:tweedie", "reg:absoluteerror"),
    ],
    "lightgbm": ["regression", "binary", "multiclass", "poisson", "huber", "quantile"],
}
CLASS_COUNTS = {"binary:logistic": 2, "binary": 2, "multi:softprob": 3, "multi:softmax": 3, "multiclass": 3}


def choose_option(rng, options):
    return options[rng.integers(len(options))]


def generate_features(rng, library):
    """Return columns of varied types in a random order, and a signal that depends on all of them."""
    columns = {
        "real value": np.where(rng.random(ROW_COUNT) < 0.1, np.nan, rng.normal(size=ROW_COUNT)),
        "single": rng.normal(size=ROW_COUNT).astype(np.float32),
        "count": rng.integers(0, 3, ROW_COUNT),
        "flag": rng.random(ROW_COUNT) < 0.4,
        "timestamp": 1_700_000_000 + rng.integers(0, 5_000, ROW_COUNT),
    }
    signal = np.nan_to_num(columns["real value"]) + columns["single"] + columns["count"] + columns["flag"]
    signal += 2 * (columns["timestamp"] > 1_700_002_500)
    for index in range(rng.integers(0, 4)):
        labels = choose_option(rng, CATEGORY_SETS)
        codes = rng.integers(-rng.integers(2), len(labels), ROW_COUNT)
        is_ordered = library == "lightgbm" and bool(rng.integers(2))
        columns[f"kind {index}"] = pd.Categorical.from_codes(codes, labels, is_ordered)
        signal += 3 * rng.normal(size=len(labels) + 1)[codes]
    return pd.DataFrame(columns)[rng.permutation(list(columns))], signal + rng.normal(size=ROW_COUNT)


def create_model(rng, library, objective):
    parameters = {
        "objective": objective,
        "n_estimators": 4,
        "n_jobs": 1,
        "max_depth": 3,
        "learning_rate": choose_option(rng, [0.1, 0.3, 1.0]),
        "reg_lambda": choose_option(rng, [0, 1, 7.5]),
        "reg_alpha": choose_option(rng, [0, 0, 0.5]),
        "max_cat_to_onehot": choose_option(rng, [1, 8]),
    }
    if CLASS_COUNTS.get(objective) == 2:
        parameters["scale_pos_weight"] = choose_option(rng, [1, 3])
    task = "Classifier" if objective in CLASS_COUNTS else "Regressor"
    if library == "xgboost":
        return getattr(xgboost, f"XGB{task}")(enable_categorical=True, **parameters)
    return getattr(lightgbm, f"LGBM{task}")(
        verbose=-1, min_child_samples=5, min_data_per_group=5, **parameters
    )


def predict_with_offsets(model, X, offsets):
    """Return the library's predictions, with one column per class or one for a number."""
    predict = getattr(model, "predict_proba", model.predict)
    if offsets is None:
        return predict(X).reshape(len(X), -1)
    if isinstance(model, xgboost.XGBModel):
        return predict(X, base_margin=offsets).reshape(len(X), -1)
    margins = (model.predict(X, raw_score=True) + offsets).reshape(len(X), -1)
    if model.objective == "binary":
        margins = np.column_stack([np.zeros(len(X)), margins])
    if model.objective in CLASS_COUNTS:
        return np.exp(margins) / np.exp(margins).sum(axis=1, keepdims=True)
    return np.exp(margins) if model.objective == "poisson" else margins


@pytest.mark.parametrize("seed", range(28))
@pytest.mark.parametrize("library", OBJECTIVES)
def test_command_line_predicts_as_the_library_does(library, seed, tmp_path, monkeypatch):
    rng = np.random.default_rng([seed, len(library)])
    objective = OBJECTIVES[library][seed % len(OBJECTIVES[library])]
    class_count = CLASS_COUNTS.get(objective, 0)
    X, signal = generate_features(rng, library)
    y = pd.qcut(signal, class_count, labels=False) if class_count else signal - signal.min() + 1
    labels = np.array(choose_option(rng, [[0, 1, 2], ["High", "high", "low"], [2, 10, 11]]))
    table = X.assign(outcome=labels[y] if class_count else y, note="unused")
    model = create_model(rng, library, objective)

    arguments = []
    fit_parameters = {}
    offsets = None
    if rng.integers(2):
        fit_parameters["sample_weight"] = table["w"] = rng.uniform(0.2, 3, ROW_COUNT)
        arguments += ["--sample-weight", "w"]
    if rng.integers(3) == 0:
        offsets = rng.normal(0, 0.3, (ROW_COUNT, 3) if class_count == 3 else ROW_COUNT)
        if objective in ("reg:squarederror", "regression"):  # far from y, no split's gain exceeds its penalty
            offsets += y.mean()
        fit_parameters["base_margin" if library == "xgboost" else "init_score"] = offsets
        offset_columns = ["m0", "m1", "m2"] if class_count == 3 else ["m0"]
        table[offset_columns] = offsets.reshape(ROW_COUNT, -1)
        arguments += ["--base-margin", ",".join(offset_columns)]
    if rng.integers(2):
        arguments += ["--target", "outcome"]
    expected = predict_with_offsets(model.fit(X, y, **fit_parameters), X, offsets)

    monkeypatch.chdir(tmp_path)
    model_path = choose_option(rng, ["model.json", "model.ubj"]) if library == "xgboost" else "model.txt"
    getattr(model, "booster_", model).save_model(model_path)
    table[rng.permutation(table.columns)].to_csv(
        "table.csv", index=False, sep=choose_option(rng, ",;\t"), na_rep=choose_option(rng, ["", "NaN"])
    )
    row_index = rng.integers(ROW_COUNT)
    lessons = []
    save = Lesson.save
    monkeypatch.setattr(
        Lesson, "save", lambda self, *args, **options: lessons.append(self) or save(self, *args, **options)
    )
    arguments += ["--model", model_path, "--data", "table.csv", "--set", f"row={row_index + 1}"]
    assert cli.main(["export", *arguments, "-o", "lesson.md"]) == 0

    model_with_data = lessons[0].definition.data
    *_, margins = model_with_data.iter_margins()
    np.testing.assert_allclose(
        model_with_data.model.apply_inverse_link(margins), expected, rtol=2e-5, atol=1e-5
    )
    assert model_with_data.has_residuals == (
        bool(class_count) or objective in ("reg:squarederror", "regression")
    )
    markdown = (tmp_path / "lesson.md").read_text()
    assert "The library gives this same answer" not in markdown
    displayed = re.findall(r"model predicts (\S+)", markdown)[-1].replace("−", "-")
    if class_count:
        assert displayed == str(labels[expected[row_index].argmax()])
    else:
        assert float(displayed) == pytest.approx(
            expected[row_index, 0], abs=0.51 * 10.0 ** -len(displayed.partition(".")[2])
        )
