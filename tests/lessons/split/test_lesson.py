"""The settings of the split lesson, and the trees that they produce."""

from dataclasses import replace

import checks
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from explainer import InputError, datasets
from explainer.analysis.multi_output import get_output_datasets
from explainer.lessons.common.tree_growth.compute import evaluate_fit
from explainer.lessons.common.tree_growth.steps import TreeGrowthStepBuilder
from explainer.lessons.split.lesson import SplitLesson
from explainer.training.random_forest import fit_forest
from explainer.training.tree_params import TreeParams


def assert_valid_timeline(timeline):
    checks.assert_valid_numbers(timeline)
    checks.assert_legible(timeline)
    assert all(checks.check_equations(step.formula) for step in timeline.steps if step.scrub)


@pytest.mark.parametrize(
    ("dataset_name", "setting", "expected"),
    [
        ("iris", "criterion", ["gini", "entropy", "gain_ratio"]),
        ("diabetes", "criterion", ["squared_error", "absolute_error", "poisson"]),
        ("sine", "criterion", ["squared_error", "absolute_error"]),
        ("penguins", "second_target", ["none", "island"]),
        ("sine", "second_target", ["none"]),
        ("iris", "second_target", ["none"]),
    ],
)
def test_choices_depend_on_dataset(dataset_name, setting, expected):
    assert SplitLesson(dataset_name).get_choices(setting) == expected


def test_log_loss_is_synonym_of_entropy():
    assert SplitLesson(criterion="log_loss").criterion == "entropy"


@pytest.mark.parametrize(
    ("dataset_name", "settings", "message"),
    [
        (
            "penguins",
            {"criterion": "gini", "second_target": "sex"},
            "second_target must be one of none, island",
        ),
        ("sine", {"class_weight": "balanced"}, "class_weight does not apply"),
    ],
)
def test_unsupported_choice_is_rejected(dataset_name, settings, message):
    with pytest.raises(InputError, match=message):
        SplitLesson(dataset_name, **settings)


@pytest.mark.parametrize(
    ("dataset_name", "settings"),
    [
        ("diabetes", {"criterion": "absolute_error"}),
        ("diabetes", {"criterion": "poisson"}),
        ("diabetes", {"min_samples_split": 200, "max_depth": 4}),
        ("diabetes", {"ccp_alpha": 150, "max_depth": 5}),
        ("diabetes", {"second_target": "s1"}),
        ("diabetes", {"second_target": "s1", "criterion": "absolute_error"}),
        ("diabetes", {"second_target": "bmi", "criterion": "poisson"}),
        ("breast-cancer", {"class_weight": "balanced", "criterion": "entropy"}),
        ("churn", {"class_weight": "balanced", "min_weight_fraction_leaf": 0.15, "max_depth": 5}),
        ("churn", {"class_weight": "balanced", "ccp_alpha": 0.004, "max_depth": 4}),
        ("churn", {"second_target": "contract"}),
        ("penguins", {"second_target": "island", "class_weight": "balanced", "criterion": "entropy"}),
    ],
    ids=str,
)
def test_tree_equals_scikit_learn(dataset_name, settings):
    definition = SplitLesson(dataset_name, categories="one-hot", **settings)
    data = definition.dataset
    parameters = {"max_depth": 2} | {
        name: value for name, value in settings.items() if name != "second_target"
    }
    estimator_class = DecisionTreeClassifier if data.task.is_classification else DecisionTreeRegressor
    reference_estimator = estimator_class(random_state=0, **parameters)
    reference_estimator.fit(data.X, np.column_stack([output.y for output in get_output_datasets(data)]))

    grown = definition.grow_tree()
    tree = grown.tree_params.prune_tree(grown.tree)
    np.testing.assert_array_equal(tree.apply(data.X), reference_estimator.apply(data.X))
    assert np.allclose(tree.impurity, reference_estimator.tree_.impurity)
    assert evaluate_fit(grown.root, tree).leaf_count == reference_estimator.get_n_leaves()
    timeline = definition.build_timeline()
    assert f"{reference_estimator.get_n_leaves()} leaves" in timeline.steps[-1].caption
    assert_valid_timeline(timeline)


@pytest.mark.parametrize(
    ("dataset_name", "settings"),
    [
        ("iris", {"criterion": "gain_ratio", "class_weight": "balanced"}),
        ("breast-cancer", {"criterion": "gain_ratio", "max_depth": None, "ccp_alpha": 0.03}),
        ("churn", {"criterion": "gain_ratio", "class_weight": "balanced", "max_depth": 4}),
        ("churn", {"criterion": "gain_ratio", "second_target": "payment_method", "max_depth": 4}),
        ("gaps", {"second_target": "trade", "class_weight": "balanced", "max_depth": 3}),
        ("hills", {"second_target": "north", "max_depth": 3, "ccp_alpha": 0.01}),
        ("sine", {"criterion": "absolute_error", "max_depth": 4, "ccp_alpha": 10}),
        ("xor", {"class_weight": "balanced"}),
    ],
    ids=str,
)
def test_combined_settings_give_valid_timeline(dataset_name, settings):
    assert_valid_timeline(SplitLesson(dataset_name, **settings).run_lesson())


@given(st.integers(0, 10**6), st.booleans(), st.integers(0, 2), st.booleans(), st.sampled_from([0, 0.02]))
def test_formulas_are_correct_for_random_weights(
    seed, is_classification, criterion_index, has_two_outputs, ccp_alpha
):
    generator = np.random.default_rng(seed)
    row_count = generator.integers(6, 40)
    if is_classification:
        y = np.arange(row_count) % 3
        second_target_values = ["p", "q"]
    else:
        y = generator.poisson(1, row_count) * 1.5 + (np.arange(row_count) == 0) / 4
        second_target_values = [0, 1.0, 4.0]
    is_missing = generator.random(row_count) < 0.3
    frame = pd.DataFrame(
        {
            "number": np.where(is_missing, np.nan, generator.integers(0, 5, row_count)),
            "category": generator.choice(["a", "b", "c", "d", None], row_count),
            "other": generator.permutation(np.resize(second_target_values, row_count)),
            "y": y,
        }
    )
    definition = SplitLesson(
        frame,
        "y",
        criterion=SplitLesson(frame, "y").get_choices("criterion")[criterion_index],
        second_target="other" if has_two_outputs else "none",
        ccp_alpha=ccp_alpha,
    )
    checks.assert_valid_numbers(definition.run_lesson())
    weighted = replace(definition.dataset.training_data, sample_weight=generator.uniform(0.05, 3, row_count))
    definition.dataset = replace(definition.dataset, training_data=weighted)
    checks.assert_valid_numbers(definition.run_lesson())


@pytest.mark.parametrize("scale", [1e7, 5e8, 1e11])
@pytest.mark.parametrize("seed", range(4))
def test_formulas_are_correct_when_variance_exceeds_float_precision(scale, seed):
    x, noise = np.random.default_rng(seed).normal(size=(2, 130))
    checks.assert_valid_numbers(
        SplitLesson(pd.DataFrame({"x": x, "y": scale * (x + noise)}), "y").run_lesson()
    )


@pytest.mark.parametrize(
    ("dataset_name", "criterion"), [("penguins", "gini"), ("diabetes", "absolute_error")]
)
def test_forest_tree_is_replayed_with_bag_counts_as_weights(dataset_name, criterion):
    data = datasets.load_dataset(dataset_name)
    tree_params = TreeParams(criterion, max_depth=3)
    forest = fit_forest(data.training_data, tree_params, 1, 0)
    bag_counts = np.bincount(next(forest.iter_bags(data.training_data)), minlength=len(data)).astype(float)
    weighted_data = replace(data, training_data=replace(data.training_data, sample_weight=bag_counts))
    builder = TreeGrowthStepBuilder(weighted_data, tree_params, forest.ensemble.trees[0])
    np.testing.assert_array_equal(builder.grown.root.row_mask, bag_counts > 0)
    assert builder.grown.root.total_weight == len(data)
    timeline = builder.build_timeline()
    first_steps = {step.phase: step for step in reversed(timeline.steps)}
    assert f"All {np.count_nonzero(bag_counts)} " in first_steps["start"].title
    assert f"/{len(data)} × " in first_steps["scan"].formula
    assert_valid_timeline(timeline)


def test_second_target_is_removed_from_features():
    data = SplitLesson("penguins", second_target="island").dataset
    assert data.y.ndim == 1
    assert "island" not in [feature.column for feature in data.features]


@pytest.mark.parametrize(("category_count", "class_count"), [(5, 2), (5, 0), (5, 3), (12, 3)])
def test_long_category_names_give_short_titles(category_count, class_count):
    codes = np.arange(120) % category_count
    y = codes % class_count if class_count else codes % 3 + 0.5
    frame = pd.DataFrame({"kind": [f"a long name {code}" for code in codes], "y": y})
    timeline = SplitLesson(frame, "y").run_lesson()
    assert max(len(step.title) for step in timeline.steps) < 55
    assert_valid_timeline(timeline)
