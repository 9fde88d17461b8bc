import checks
import pytest

from explainer.lessons.importance.lesson import ImportanceLesson


def select_steps(lesson, phase):
    return [step for step in lesson.run_lesson().steps if step.phase == phase]


def get_conclusion(lesson):
    (step,) = select_steps(lesson, "result")
    return step


def test_impurity_overrates_id_and_permutation_does_not():
    lesson = ImportanceLesson()
    importances = lesson.importances
    assert importances.column_names == ["signal", "id", "coin"]
    assert importances.impurity_importances[1] > 0.35
    assert importances.is_significant(0)
    assert not importances.is_significant(1)
    assert 10 <= len(lesson.run_lesson().steps) <= 40
    assert get_conclusion(lesson).title == "Impurity overrates id"


def test_click_on_band_seeks_to_first_permutation_of_its_column():
    lesson = ImportanceLesson(n_estimators=5, n_repeats=2)
    steps = lesson.run_lesson().steps
    targets = get_conclusion(lesson).scene["importances"]["right seek"].columns["seek"]
    actual = [steps[index].title.split(":")[0] for index in targets]
    assert actual == [f"Shuffle {name}" for name in lesson.importances.column_names]


def test_no_column_is_overrated_when_all_are_informative():
    lesson = ImportanceLesson("xor", n_estimators=30)
    assert lesson.importances.overrated_column is None
    assert get_conclusion(lesson).title.endswith(" first")


def test_churn_is_permuted_by_original_column_and_as_pair():
    lesson = ImportanceLesson("churn", n_estimators=60, n_repeats=5, categories="one-hot")
    importances = lesson.importances
    names = importances.column_names
    assert len(importances.column_features[names.index("contract")]) == 3
    assert {names[column] for column in importances.pair.columns} == {"tenure_months", "total_charges"}
    assert select_steps(lesson, "repeat")[-1].title == "The pair costs more than its parts"
    assert get_conclusion(lesson).title == "Shuffling puts contract first"


def test_first_suggestion_sums_one_hot_features_of_churn():
    lesson = ImportanceLesson(n_estimators=5, n_repeats=2)
    settings = get_conclusion(lesson).actions[0].settings
    lesson = lesson.with_settings(**{**settings, "n_estimators": 30, "n_repeats": 2})
    (step,) = (step for step in lesson.run_lesson().steps if "connectors" in step.scene["source"])
    is_contract = [feature.column == "contract" for feature in lesson.importances.train.features]
    expected = lesson.importances.average_by_feature(30)[is_contract].sum()
    assert step.title == "3 one-hot columns add up to contract"
    assert checks.check_equations(step.formula) == 1
    assert step.formula.endswith(f"{expected:.1%}")
    for step in lesson.with_settings(categories="native").run_lesson().steps:
        assert "one-hot" not in step.title + step.caption


@pytest.mark.parametrize("data", ["churn", "penguins", "gaps"])
def test_one_hot_timeline_has_correct_formulas_and_legible_labels(data):
    timeline = ImportanceLesson(data, categories="one-hot", n_estimators=10, n_repeats=2).run_lesson()
    checks.assert_valid_numbers(timeline)
    checks.assert_legible(timeline)


def test_insignificant_pair_is_reported():
    lesson = ImportanceLesson("diabetes")
    assert not lesson.importances.is_significant(-1)
    assert select_steps(lesson, "repeat")[-1].title == "The pair costs little, even together"


def test_both_charts_share_one_phone_sized_pane_with_column_names():
    lesson = ImportanceLesson(n_estimators=5, n_repeats=2)
    labels = {label[0] for label in checks.iter_label_boxes(get_conclusion(lesson).scene["importances"])}
    assert {"signal", "Impurity importance", "Permutation importance"} <= labels
    assert all(pane.width <= 600 for pane in lesson.run_lesson().panes)


def test_legend_names_highlighted_splits():
    first_split = select_steps(ImportanceLesson(n_estimators=5, n_repeats=2), "split")[0]
    assert first_split.title.startswith("Split 1 earns id")
    assert first_split.scene["source"]["key names"].columns["text"] == ["id"]


def test_feature_sampling_is_explained_only_when_it_is_used():
    classification = select_steps(ImportanceLesson(n_estimators=5, n_repeats=2), "split")[1]
    regression = select_steps(ImportanceLesson("diabetes", n_estimators=5, n_repeats=2), "split")[1]
    assert "a random few features" in classification.caption
    assert "random" not in regression.caption


def test_splits_with_negligible_gain_name_no_column():
    lesson = ImportanceLesson(checks.create_long_name_table(400, 0), checks.LONG_TARGET_NAME, n_estimators=2)
    (step,) = (step for step in select_steps(lesson, "split") if "+ 0.0%" in step.formula)
    assert step.title.endswith("the shares barely move")


def test_negative_loss_is_described_as_no_cost():
    lessons = (ImportanceLesson(n_estimators=10, n_repeats=3, random_state=seed) for seed in range(10))
    lesson = next(
        lesson
        for lesson in lessons
        if lesson.importances.mean_losses[lesson.importances.conclusion_column] < -0.0005
    )
    assert "shuffling it costs nothing." in get_conclusion(lesson).caption
