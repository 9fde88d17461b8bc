"""The lesson for a fitted model. Expected values come from the model's own library."""

import re

import checks
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import compose, ensemble, impute, preprocessing, tree
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import explainer
from explainer import InputError, models
from explainer.animation.timeline import Click, StepName, find_step_index
from explainer.app.controls import describe_controls
from explainer.datasets import synthetic
from explainer.export.html_page import render_page

THREE_TREES = {"n_estimators": 3}
LIGHTGBM_PARAMS = THREE_TREES | {"verbose": -1, "n_jobs": 1, "min_child_samples": 5, "num_leaves": 8}
XGBOOST_PARAMS = THREE_TREES | {"n_jobs": 1}


def make_data(class_count, seed=0, feature_count=4, row_count=200, has_missing=False):
    """Return X and y. A `class_count` of 0 gives a positive numeric target."""
    rng = np.random.default_rng(seed)
    X = np.column_stack(
        [rng.normal(size=(row_count, 2)), rng.integers(-2, 3, row_count), rng.normal(size=row_count).round(1)]
    )
    y = X[:, 0] + X[:, 2] * X[:, 3] + rng.normal(size=row_count)
    if has_missing:
        X[:, :3][rng.random((row_count, 3)) < 0.1] = np.nan
    if class_count:
        return X[:, :feature_count], np.digitize(y, np.quantile(y, np.arange(1, class_count) / class_count))
    return X[:, :feature_count], np.abs(y) + 0.1


def make_churn_data():
    frame = synthetic.make_churn(600, seed=0)
    frame["contract"] = frame["contract"].astype(str).str.capitalize()
    X = frame.drop(columns="churned")
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    return X, frame["churned"] == "churned"


def fit_and_explain(model, X, y, **settings):
    return explainer.explain(model.fit(X, y), X, y, **settings)


def join_text(lesson):
    return "\n".join(f"{step.title} {step.caption} {step.formula}" for step in lesson.steps)


def list_labels(step, pane):
    return [label[0] for label in checks.iter_label_boxes(step.scene[pane])]


def select_steps(lesson, phase):
    return [step for step in lesson.steps if step.phase == phase]


def get_first_model_step(lesson):
    """Return the step after the introduction, whose phase depends on the kind of model."""
    return lesson.steps[1]


def get_type_name(value):
    return type(value).__name__


def parse_last_number(text):
    return float(text.split()[-1].replace("−", "-"))


def assert_valid_lesson(lesson):
    checks.assert_valid_numbers(lesson.timeline)
    checks.assert_legible(lesson.timeline)
    assert lesson.serialized_timeline


def assert_final_prediction_matches(lesson, model, X, row):
    step = select_steps(lesson, "path")[-1]
    displayed = step.title.partition(" predicts ")[2]
    expected = model.predict(X)[row - 1]
    if hasattr(model, "predict_proba"):
        assert displayed == str(expected)
        assert f"{100 * model.predict_proba(X)[row - 1].max():.1f}%" in step.caption
    else:
        decimals = len(displayed.partition(".")[2])
        assert parse_last_number(displayed) == pytest.approx(expected, abs=0.51 * 10.0**-decimals)


MODELS = [
    (tree.DecisionTreeClassifier(), 3, 4),
    (tree.DecisionTreeClassifier(max_depth=3, class_weight={0: 1, 1: 2.5}, criterion="entropy"), 2, 2),
    (tree.ExtraTreeClassifier(max_depth=4), 2, 4),
    (tree.DecisionTreeRegressor(max_leaf_nodes=9), 0, 1),
    (tree.DecisionTreeRegressor(max_depth=2, criterion="absolute_error"), 0, 4),
    (ensemble.RandomForestClassifier(12), 2, 4),
    (ensemble.RandomForestRegressor(**THREE_TREES), 0, 1),
    (ensemble.ExtraTreesClassifier(**THREE_TREES), 3, 2),
    (ensemble.ExtraTreesRegressor(**THREE_TREES), 0, 4),
    (ensemble.BaggingClassifier(max_features=2, max_samples=0.5, bootstrap=False, **THREE_TREES), 3, 4),
    (ensemble.GradientBoostingClassifier(**THREE_TREES), 3, 4),
    (ensemble.GradientBoostingRegressor(n_estimators=12, subsample=0.7), 0, 1),
    (ensemble.GradientBoostingClassifier(loss="exponential", **THREE_TREES), 2, 2),
    (ensemble.GradientBoostingRegressor(loss="huber", init="zero", **THREE_TREES), 0, 4),
    (ensemble.AdaBoostClassifier(n_estimators=12), 2, 2),
    (ensemble.AdaBoostClassifier(tree.DecisionTreeClassifier(max_depth=2), **THREE_TREES), 3, 4),
    (ensemble.HistGradientBoostingClassifier(max_iter=3), 2, 1),
    (ensemble.HistGradientBoostingRegressor(loss="poisson", max_iter=3), 0, 1),
    (xgboost.XGBClassifier(**XGBOOST_PARAMS), 2, 4),
    (xgboost.XGBClassifier(tree_method="exact", **XGBOOST_PARAMS), 3, 2),
    (xgboost.XGBRegressor(**XGBOOST_PARAMS), 0, 4),
    (xgboost.XGBRegressor(booster="dart", rate_drop=0.5, **XGBOOST_PARAMS), 0, 2),
    (lightgbm.LGBMClassifier(**LIGHTGBM_PARAMS), 3, 4),
    (lightgbm.LGBMClassifier(boosting_type="rf", subsample=0.6, subsample_freq=1, **LIGHTGBM_PARAMS), 2, 4),
    (lightgbm.LGBMRegressor(objective="poisson", **LIGHTGBM_PARAMS), 0, 4),
    (models.NewtonBoostingClassifier(**THREE_TREES), 3, 4),
    (models.RandomForestClassifier(**THREE_TREES), 2, 2),
]


@pytest.mark.parametrize(("model", "class_count", "feature_count"), MODELS, ids=get_type_name)
def test_every_view_on_training_and_other_rows(model, class_count, feature_count):
    name = type(model).__name__
    has_missing = (
        not name.startswith(("Ada", "Gradient")) and model.get_params().get("criterion") != "absolute_error"
    )
    training_data = make_data(class_count, 0, feature_count, has_missing=has_missing)
    model = clone(model).set_params(random_state=0).fit(*training_data)
    other_data = make_data(class_count, 1, feature_count, 40, has_missing)
    for is_training_data, (X, y) in ((True, training_data), (False, other_data)):
        full_lesson = explainer.explain(model, X, y, row=7)
        open_settings = filter(full_lesson.definition.is_applicable, ("open_tree", "open_round"))
        opened_lessons = [full_lesson.but(**{setting: 3}) for setting in open_settings]
        for lesson in (full_lesson, full_lesson.but(view="path"), *opened_lessons):
            assert_valid_lesson(lesson)
            assert_final_prediction_matches(lesson, model, X, 7)
            assert name in select_steps(lesson, "start")[0].title
            assert lesson.timeline.attribution.startswith(name)
            if not is_training_data:
                assert "not" in select_steps(lesson, "start")[0].title
                assert "not its training" in lesson.timeline.attribution


def test_training_rows_are_recognized_but_a_superset_is_not():
    X, y = make_data(2)
    model = ensemble.RandomForestClassifier(3).fit(X[:150], y[:150])
    assert explainer.explain(model, X[:150], y[:150]).steps[0].title.endswith("on its training rows")
    longer = explainer.explain(model, X, y)
    assert "not its training data" in select_steps(longer, "start")[0].title
    assert not select_steps(longer, "draw")


@pytest.mark.parametrize("labels", [["cat", "dog"], [1, 2, 5]])
def test_class_labels_are_preserved(labels):
    X, y = make_data(len(labels))
    y = np.array(labels)[y]
    for model in (tree.DecisionTreeClassifier(max_depth=3), lightgbm.LGBMClassifier(**LIGHTGBM_PARAMS)):
        for row in (np.flatnonzero(model.fit(X, y).predict(X) == label)[0] + 1 for label in labels):
            lesson = explainer.explain(model, X, y, row=row, view="path")
            assert_final_prediction_matches(lesson, model, X, row)
            assert select_steps(lesson, "path")[-1].caption.endswith(f"is “{y[row - 1]}”.")


def test_special_characters_in_names_are_preserved():
    frame = checks.create_special_character_table()
    X, y = frame.drop(columns="kind"), frame["kind"]
    lesson = fit_and_explain(tree.DecisionTreeClassifier(max_depth=3, random_state=0), X, y)
    assert_valid_lesson(lesson)
    assert set(checks.SPECIAL_CHARACTER_NAMES) <= set(list_labels(select_steps(lesson, "path")[0], "rows"))
    assert all(f"splits on {name} ≤" in join_text(lesson) for name in ("</script>", "$$z$$", "年齢"))
    assert_valid_lesson(fit_and_explain(ensemble.GradientBoostingClassifier(**THREE_TREES), X, y))


def test_threshold_value_follows_displayed_operator():
    X, y = np.arange(10.0)[:, None], np.arange(10) > 4
    for model, expected_title in (
        (tree.DecisionTreeClassifier(), "x0 ≤ 4.5: go left"),
        (xgboost.XGBClassifier(n_estimators=1, tree_method="exact"), "x0 ≥ 4.5: go right"),
    ):
        lesson = explainer.explain(model.fit(X, y), [[4.5], [0], [9]], [0, 0, 1])
        lesson = lesson.but(open_round=1) if lesson.definition.is_applicable("open_round") else lesson
        assert select_steps(lesson, "path")[1].title == expected_title
    assert "splits on x0 < 4.5" in join_text(lesson)
    assert "≤" not in join_text(lesson)
    model = tree.DecisionTreeClassifier().fit([[0.1], [0.2]], ["cat", "dog"])
    step = select_steps(explainer.explain(model, [[0.15], [0.1]], ["dog", "cat"]), "path")[1]
    value, operator, threshold = step.formula.split()[:3]
    assert step.title.endswith("go right")
    assert operator == ">"
    assert float(value) > float(threshold)


@pytest.mark.parametrize("side", [0, 1])
def test_missing_value_takes_learned_branch(side):
    X, y = np.array([*range(10), np.nan, np.nan])[:, None], [0] * 5 + [1] * 5 + [side] * 2
    lesson = fit_and_explain(tree.DecisionTreeClassifier(), X, y, row=12)
    assert select_steps(lesson, "path")[1].title == f"x0 is missing: go {('left', 'right')[side]}"


def test_bags_and_node_counts_match_forest():
    X, y = make_data(2)
    model = ensemble.RandomForestClassifier(30, max_depth=3, oob_score=True, random_state=0)
    lesson = fit_and_explain(model, X, y)
    assert "Shown: trees 1, 2, 3, 5, 10, 20 and 30." in select_steps(lesson, "start")[0].caption
    for step in select_steps(lesson, "draw"):
        assert f"holds {len(set(model.estimators_samples_[step.chapter - 1]))} of" in step.title
    assert f"{round(200 * model.oob_score_)} / 200" in select_steps(lesson, "vote")[-1].formula
    opened = lesson.but(**select_steps(lesson, "grow")[1].actions[0].settings)
    reference_tree = model.estimators_[1].tree_
    root = select_steps(opened, "split")[0]
    left, right = reference_tree.weighted_n_node_samples[[1, reference_tree.children_right[0]]].astype(int)
    assert f"sends {left} draws left, and “no” sends {right} right" in root.caption
    class_counts = {str(round(200 * proportion)) for proportion in reference_tree.value[0, 0]}
    assert class_counts <= set(list_labels(root, "tree"))


def test_reconstructed_gains_are_labelled_and_match_stored_gains():
    model = tree.DecisionTreeClassifier(max_depth=3, random_state=0)
    lesson = fit_and_explain(model, *make_data(3))
    for step in select_steps(lesson, "split") + select_steps(lesson, "compare"):
        assert step.scene["gains"]["heading"].columns["text"].startswith("Reconstructed")
    assert {step.title for step in select_steps(lesson, "compare")} == {
        "No cut on these rows beats the model's"
    }
    stored_tree = lesson.definition.data.model.trees[0]
    displayed = sorted(parse_last_number(step.formula) for step in select_steps(lesson, "split"))
    assert displayed == pytest.approx(sorted(stored_tree.gain[stored_tree.split_nodes]), abs=5e-4)


def test_suboptimal_stored_split_is_marked():
    model = tree.ExtraTreeRegressor(max_depth=1, random_state=0)
    lesson = fit_and_explain(model, *make_data(0))
    (split,) = select_steps(lesson, "split")
    (compare,) = select_steps(lesson, "compare")
    assert parse_last_number(split.title) == pytest.approx(model.tree_.threshold[0], abs=0.01)
    assert split.title.removeprefix("The model splits on ") in split.scrub.formula[split.scrub.initial_index]
    assert "not the best" in compare.title
    assert "at random" in compare.caption


@pytest.mark.parametrize(
    ("class_count", "model_type"), [(2, tree.DecisionTreeClassifier), (0, tree.DecisionTreeRegressor)]
)
def test_empty_nodes_are_reported(class_count, model_type):
    X, y = make_data(class_count)
    model = model_type(max_depth=4, random_state=0).fit(X, y)
    goes_left = X[:, model.tree_.feature[0]] <= model.tree_.threshold[0]
    lesson = explainer.explain(model, X[goes_left], y[goes_left])
    checks.assert_legible(lesson.timeline)
    assert lesson.serialized_timeline
    assert "None of these rows reaches" in join_text(lesson)


def test_opened_tree_is_plotted_over_round_residuals():
    X, y = make_data(0)
    model = ensemble.GradientBoostingRegressor(n_estimators=12, random_state=0)
    lesson = fit_and_explain(model, X, y)
    residuals = y - list(model.staged_predict(X))[8]
    step = next(step for step in select_steps(lesson, "residuals") if step.chapter == 10)
    assert [parse_last_number(step.row_formula[row]) for row in range(200)] == pytest.approx(
        residuals, abs=0.0051
    )
    opened = lesson.but(open_round=10)
    assert parse_last_number(get_first_model_step(opened).formula) == pytest.approx(
        residuals.var(), rel=0.005
    )
    heights = get_first_model_step(opened).scene["rows"]["rows"].columns["y"]
    assert np.corrcoef(heights, residuals)[0, 1] == pytest.approx(-1)


def test_xgboost_leaf_values_include_learning_rate():
    X, y = make_data(2)
    model = xgboost.XGBClassifier(max_depth=2, base_score=0.34, **XGBOOST_PARAMS)
    lesson = fit_and_explain(model, X, y, open_round=2)
    nodes = model.get_booster().trees_to_dataframe()
    displayed = sorted(parse_last_number(step.title) for step in select_steps(lesson, "leaf"))
    assert displayed == pytest.approx(
        sorted(nodes.query("Tree == 1 and Feature == 'Leaf'")["Gain"]), abs=5e-4
    )
    sums = [
        step for step in select_steps(lesson.but(open_round=None), "path") if step.formula.startswith("sum")
    ]
    assert parse_last_number(sums[-1].formula) == pytest.approx(
        model.predict(X, output_margin=True)[0], abs=5e-4
    )


def test_unconfirmed_losses_have_no_residuals():
    for model in (
        xgboost.XGBRegressor(objective="reg:gamma", **XGBOOST_PARAMS),
        xgboost.XGBRegressor(num_parallel_tree=2, **XGBOOST_PARAMS),
    ):
        lesson = fit_and_explain(model, *make_data(0))
        assert not select_steps(lesson, "residuals")
        assert "no residuals are shown" in get_first_model_step(lesson).caption
        assert not any(step.scrub for step in lesson.but(open_round=2).steps)


def test_adaboost_sample_weights_are_displayed_only_if_confirmed():
    X, y = make_data(2)
    model = ensemble.AdaBoostClassifier(n_estimators=5, random_state=0)
    on_training_rows = fit_and_explain(model, X, y)
    on_other_rows = explainer.explain(model, *make_data(2, 1))
    for lesson in (on_training_rows, on_other_rows):
        estimator_weights = [parse_last_number(step.title) for step in select_steps(lesson, "vote")]
        assert estimator_weights == pytest.approx(model.estimator_weights_, abs=0.005)
    assert select_steps(on_training_rows, "reweight")
    assert not select_steps(on_other_rows, "reweight")
    assert not select_steps(explainer.explain(model.fit(X, y, sample_weight=1 + y), X, y), "reweight")


def test_indicator_columns_use_equality_conditions():
    X, y = make_churn_data()
    X = pd.get_dummies(X)
    for model in (
        tree.DecisionTreeClassifier(max_depth=2),
        xgboost.XGBClassifier(max_depth=2, **XGBOOST_PARAMS),
    ):
        lesson = fit_and_explain(model, X, y, row=2)
        assert "contract_Month-to-month ≠ 1" in join_text(lesson)
        assert_final_prediction_matches(lesson, model, X, 2)


def test_pipeline_conditions_use_input_columns_and_units():
    X, _ = make_churn_data()
    y = (X["contract"] == "Two year") | (X["monthly_charges"] > 80)
    numeric_transformer = make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler())
    preprocessor = compose.make_column_transformer(
        (numeric_transformer, ["tenure_months", "monthly_charges"]),
        (preprocessing.OneHotEncoder(), ["contract"]),
    )
    lesson = fit_and_explain(make_pipeline(preprocessor, tree.DecisionTreeClassifier()), X, y)
    assert_valid_lesson(lesson)
    rules = sorted(step.title.removeprefix("The model splits on ") for step in select_steps(lesson, "split"))
    assert rules[0] == "contract ≠ Two year"
    assert parse_last_number(rules[1]) == pytest.approx(80, abs=0.5)
    assert X["contract"][0] in list_labels(select_steps(lesson, "path")[0], "rows")


@pytest.mark.parametrize(
    "model",
    [
        xgboost.XGBClassifier(enable_categorical=True, max_cat_to_onehot=1, **XGBOOST_PARAMS),
        lightgbm.LGBMClassifier(min_data_per_group=5, max_cat_to_onehot=1, **LIGHTGBM_PARAMS),
    ],
    ids=get_type_name,
)
def test_categorical_splits_list_category_names(model):
    X, churned = make_churn_data()
    positive_categories = sorted(set(X["payment_method"]))[::2]
    lesson = fit_and_explain(model, X, X["payment_method"].isin(positive_categories), open_round=1)
    first = select_steps(lesson, "split")[0]
    category_names = re.search(
        r"payment_method = ([a-z -]+) or ([a-z -]+)", f"{first.caption}. {first.title}."
    ).groups()
    assert set(category_names) in (
        set(positive_categories),
        set(X["payment_method"]) - set(positive_categories),
    )
    assert_valid_lesson(lesson)
    model.fit(X, churned)
    for rows in (slice(None), slice(30)):
        assert_valid_lesson(explainer.explain(model, X[rows], churned[rows], open_round=2))


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (tree.DecisionTreeRegressor(min_samples_split=500), "because min_samples_split is 500"),
        (
            tree.DecisionTreeRegressor(ccp_alpha=9.0),
            "does not record why nothing was split. .* ccp_alpha = 9",
        ),
        (
            xgboost.XGBRegressor(gamma=1e4, **XGBOOST_PARAMS),
            "does not record why nothing was split. .* gamma = 10000",
        ),
        (lightgbm.LGBMRegressor(**LIGHTGBM_PARAMS | {"min_child_samples": 999}), "min_data_in_leaf"),
    ],
    ids=get_type_name,
)
def test_unsplit_root_reports_known_reason(model, reason):
    lesson = fit_and_explain(model, *make_data(0))
    assert_valid_lesson(lesson)
    lesson = lesson.but(open_round=1) if lesson.definition.is_applicable("open_round") else lesson
    (leaf,) = select_steps(lesson, "leaf")
    assert "is a single leaf" in leaf.title
    assert re.search(reason, leaf.caption)
    assert_valid_lesson(lesson)


def test_pruned_nodes_are_omitted_without_a_stopping_reason():
    model = xgboost.XGBClassifier(gamma=5, tree_method="exact", n_estimators=1, max_depth=9)
    lesson = fit_and_explain(model, *make_data(2), open_round=1)
    nodes = model.get_booster().trees_to_dataframe()
    assert len(select_steps(lesson, "split")) + len(select_steps(lesson, "leaf")) == len(nodes)
    assert all("does not record why" in step.caption for step in select_steps(lesson, "leaf"))


def test_deep_tree_keeps_current_decision_visible():
    X, y = make_data(2, row_count=900)
    model = tree.DecisionTreeClassifier(random_state=0).fit(X, y)
    depths = np.ravel(model.decision_path(X).sum(axis=1)) - 1
    lesson = explainer.explain(model, X, y, row=depths.argmax() + 1)
    assert_valid_lesson(lesson)
    stored_tree = lesson.definition.data.model.trees[0]
    nodes = stored_tree.get_path(stored_tree.apply(X)[depths.argmax()])
    _, *decision_steps, _, _ = select_steps(lesson, "path")
    assert depths.max() >= 11
    assert len(decision_steps) == depths.max()
    for depth, step in enumerate(decision_steps):
        assert set(nodes[depth : depth + 2]) <= set(step.scene["tree"]["cards"].columns["id"])


def test_thousand_rounds_export_under_one_megabyte():
    X, y = make_data(2, row_count=2_000)
    lesson = fit_and_explain(xgboost.XGBClassifier(n_estimators=1_000, learning_rate=0.02, n_jobs=1), X, y)
    assert len(render_page(lesson.serialized_timeline, "").encode()) < 1e6
    assert (
        "Shown: rounds 1, 2, 3, 5, 10, 20, 50, 100, 200, 500 and 1000."
        in select_steps(lesson, "start")[0].caption
    )
    assert len(get_first_model_step(lesson).scene["loss"]["whole"].columns["x"]) == 1_001
    assert_valid_lesson(lesson)
    assert "Tree 777" in get_first_model_step(lesson.but(open_round=777)).title


@pytest.fixture(scope="module")
def multiclass_lesson():
    X, y = make_data(3)
    return fit_and_explain(ensemble.GradientBoostingClassifier(n_estimators=12), pd.DataFrame(X), y)


def test_click_follows_row(multiclass_lesson):
    action = select_steps(multiclass_lesson, "start")[0].get_action(Click(0, 0, 41))
    steps = multiclass_lesson.but(**action.settings).steps
    assert steps[find_step_index(steps, action.target)].title.startswith("Row 42")


def test_thumbnails_seek_to_their_rounds(multiclass_lesson):
    slots = select_steps(multiclass_lesson, "add")[-1].scene["trees"]["slots"].columns
    targets = [multiclass_lesson.steps[index] for index in slots["seek"]]
    expected = [("fit", round_number) for round_number in slots["id"]]
    assert [(step.phase, step.chapter) for step in targets] == expected


def test_waterfall_seeks_to_path_steps(multiclass_lesson):
    steps = multiclass_lesson.steps
    first_index = find_step_index(steps, StepName("path"))
    targets = steps[first_index].scene["residuals"]["seek"].columns["seek"]
    # The initial sum, and the batches that end at rounds 1, 2, 3, 5, 10 and 12.
    assert targets == list(range(first_index, first_index + 7))


def test_only_applicable_controls_are_listed(multiclass_lesson):
    labels = [control.label for control in describe_controls(multiclass_lesson.definition)]
    assert labels == ["Show", "Row", "Open round", "Class to follow"]


def test_changed_settings_reuse_the_model(multiclass_lesson):
    changed = multiclass_lesson.but(shown_class=2, view="model")
    assert changed.definition.data is multiclass_lesson.definition.data
    assert changed.definition.get_changed_settings() == {"view": "model", "shown_class": "2"}
    assert "“2”" in get_first_model_step(changed).caption
    assert not select_steps(changed, "path")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"row": 201}, "row must be from 1 to 200"),
        ({"open_round": 13}, "open_round must be from 1 to 12"),
        ({"open_tree": 1}, "Use open_round"),
        ({"max_depth": 3}, "no setting “max_depth”"),
        ({"data": "iris"}, "data does not apply"),
    ],
)
def test_invalid_setting_is_rejected(multiclass_lesson, settings, message):
    with pytest.raises(InputError, match=message):
        multiclass_lesson.but(**settings)
