"""The selection of the target, the task and the features."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest

import explainer
from explainer import InputError
from explainer.cli import main
from explainer.datasets import Table
from explainer.errors import TableNote

GRADES = ["low", "medium", "high", "top"]


def get_feature_names(data):
    return [feature.name for feature in data.features]


def create_headerless_table(first_column):
    rows = [f"{value},{index % 5 / 2},{'ab'[index % 2]}\n" for index, value in enumerate(first_column)]
    return Table.from_bytes("table.data", "".join(rows).encode())


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Day", [f"D{number}" for number in range(1, 15)]),
        ("Day", ["D1", "D2", "D3", "D4"]),
        ("animal", ["ant", "bee", "cat", "dog", "eel", "fox"]),
        ("Example", range(1, 9)),
    ],
)
def test_id_in_small_table_is_left_out(name, values):
    indices = np.arange(len(values))
    data = Table.from_source(pd.DataFrame({name: values, "x": indices % 3, "y": indices % 2})).to_dataset("y")
    assert get_feature_names(data) == ["x"]
    assert data.notes == (f"Left out “{name}” (ID).",)


@pytest.mark.parametrize(
    "values", [range(1, 31), [842_302 + index * 7_919 % 1_009 for index in [0, *range(29)]]]
)
def test_unnamed_id_is_left_out(values):
    assert get_feature_names(create_headerless_table(values).to_dataset(None)) == ["column 2"]


@pytest.mark.parametrize("values", [[39, 50, 38, 53, 28, 37], [215_000, 180_500, 399_900, 250_000]])
def test_unnamed_measurement_is_a_feature(values):
    assert get_feature_names(create_headerless_table(values).to_dataset(None)) == ["column 1", "column 2"]


@pytest.mark.parametrize(
    ("values", "task"),
    [
        ([81, 74, 58, 90, 66, 51], "regression"),
        ([81, 74, 58, 90, 66, 66], "regression"),
        ([10, 20, 50, 10, 20, 50], "classification"),
        ([0, 1, 2, 0], "classification"),
    ],
)
def test_integer_target_is_classes_only_if_values_repeat(values, task):
    table = Table.from_source(pd.DataFrame({"x": range(len(values)), "y": values}))
    assert table.list_tasks("y")[0] == task
    assert table.to_dataset("y").task.is_classification == (task == "classification")


@pytest.fixture
def graded_frame():
    """The best subset is {low, high}, and the best threshold follows “low”."""
    grades = pd.Categorical(GRADES * 20, GRADES, ordered=True)
    return pd.DataFrame({"grade": grades, "y": np.tile([50.5, 0, 30, 0], 20)})


@pytest.mark.parametrize("key", ["split", "path", "boosting", "xgboost"])
def test_ordered_category_is_split_in_order(graded_frame, key):
    steps = explainer.lesson(key, graded_frame, "y").steps
    text = " ".join(f"{step.title} {step.caption}" for step in steps)
    assert set(re.findall(r"grade [≤<] (\w+)", text)) <= set(GRADES)
    assert not re.search(r"grade = \w+ or", text)


@pytest.mark.parametrize("categories", ["native", "one-hot"])
def test_ordered_rule_names_the_last_level_on_the_left(graded_frame, categories):
    lesson = explainer.lesson("split", graded_frame, "y", max_depth=1, categories=categories)
    assert "Split on grade ≤ low" in [step.title for step in lesson.steps]


@pytest.fixture
def unreadable_path(tmp_path):
    path = tmp_path / "table.csv"
    pd.DataFrame({"x": range(30), "years": [*range(29), "90+"], "y": [0, 1] * 15}).to_csv(path, index=False)
    return path


def test_unreadable_column_is_reported_unless_dropped(unreadable_path, capsys):
    message = "“years” holds numbers, but line 31 has “90+”"
    assert Table.from_source(unreadable_path).columns["years"].kind == "unreadable"
    with pytest.raises(InputError, match=re.escape(message)):
        explainer.lesson("split", unreadable_path, "y")
    assert main(["describe", str(unreadable_path)]) == 2
    assert message in capsys.readouterr().err
    assert get_feature_names(
        explainer.lesson("split", unreadable_path, "y", drop="years").definition.dataset
    ) == ["x"]


def test_pickle_omits_the_caches(unreadable_path):
    table = Table.from_source(unreadable_path)
    expected = table.to_dataset("y", drop=("years",))
    restored = pickle.loads(pickle.dumps(table))
    assert "columns" not in vars(restored)
    np.testing.assert_array_equal(restored.to_dataset("y", drop=("years",)).X, expected.X)


def test_target_is_proposed_with_a_note():
    frame = pd.DataFrame({"a": [1, 2, 4, 8], "b": [0, 0, 1, 1], "c": [1.5, 2, 3, 4]})
    with pytest.warns(TableNote, match="Predicting “c”, since no target was given"):
        explainer.lesson("split", frame)
    assert explainer.lesson("split", frame, drop="c", task="regression").definition.dataset.target_name == "b"


def test_export_takes_read_options_and_proposes_the_target(tmp_path, capsys):
    path = tmp_path / "table.csv"
    path.write_bytes("400,410\n1,да\n2,да\n3,нет\n".encode("cp1251"))
    output_path = tmp_path / "lesson.md"
    main(["export", "split", "--data", str(path), "--header", "--encoding", "cp1251", "-o", str(output_path)])
    assert "Predicting “410”" in capsys.readouterr().err
    assert "нет" in output_path.read_text("utf-8")


def test_unknown_target_lists_the_last_columns():
    table = Table.from_source(pd.DataFrame(np.eye(30)).add_prefix("x").assign(price=1))
    with pytest.raises(InputError, match=r"x29, price\), not 'prise'. Did you mean “price”"):
        table.to_dataset("prise")


def test_read_table_frame_gives_the_same_lesson_as_its_file(tmp_path):
    indices = np.arange(24)
    path = tmp_path / "table.csv"
    columns = {
        "code": [f"{index:03}" for index in indices],
        "zip": np.array(["02139", "94110", "?"])[indices % 3],
        "genotype": np.array(["AA", "Aa", "aa", "NA"])[indices % 4],
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(indices, "D"),
        "elapsed": pd.to_timedelta(indices % 7, "h"),
        "y": np.array(["Yes", "yes", "No"])[indices // 8],
    }
    pd.DataFrame(columns).to_csv(path, index=False)
    expected = explainer.lesson("split", path)
    actual = explainer.lesson("split", explainer.read_table(path))
    assert actual.notes == expected.notes
    assert actual.serialized_timeline == expected.serialized_timeline
