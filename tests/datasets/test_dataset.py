import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from explainer import InputError
from explainer import datasets as tables


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("iris", datasets.load_iris()),
        ("breast-cancer", datasets.load_breast_cancer()),
        ("diabetes", datasets.load_diabetes(scaled=False)),
    ],
)
def test_bundled_dataset_equals_scikit_learn(name, expected):
    data = tables.load_dataset(name)
    assert np.array_equal(data.X, expected.data.astype(np.float32))
    if data.task.is_classification:
        assert np.array_equal(
            np.array(data.class_names)[data.y.astype(int)], expected.target_names[expected.target]
        )
    else:
        assert np.array_equal(data.y, expected.target)


def test_category_encodings_preserve_missing_values():
    native = tables.load_dataset("penguins")
    assert native.features[0].levels == ("Biscoe", "Dream", "Torgersen")
    assert set(native.X[:, 0]) == {0, 1, 2}
    data = native.one_hot
    names = [feature.name for feature in data.features]
    assert names[:3] == ["island = Biscoe", "island = Dream", "island = Torgersen"]
    assert np.isnan(data.X[:, names.index("sex = male")]).sum() == 11


def test_churn_has_expected_class_and_missing_rates():
    data = tables.load_dataset("churn")
    assert (len(data), data.class_names[1]) == (3000, "churned")
    assert data.y.mean() == pytest.approx(0.26, abs=0.02)
    assert np.isnan(data.X).any(axis=1).mean() == pytest.approx(0.06, abs=0.01)


def test_integer_class_names_keep_their_values():
    assert tables.encode_frame(pd.DataFrame({"x": range(6), "y": [5, 1, 2] * 2}), "y").class_names == (
        "1",
        "2",
        "5",
    )


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"x": [1, 2], "z": [1, 2]}, "target must name a column"),
        ({"x": [1, 2], "y": [1, 1]}, "fewer than two different values"),
        ({"x": [1, 2, 3], "y": [1, None, None]}, "1 row with a value for “y”. A model needs at least 2"),
        ({"x": [1, np.inf], "y": [1, 2]}, "“x” is infinite or too large in row 2"),
        (
            {"id": [f"a{i}" for i in range(200)], "y": range(200)},
            r"one column besides “y”. Left out “id” \(ID\)",
        ),
        ({"x": range(404), "y": [f"a{i % 101}" for i in range(404)]}, "101 classes, and the limit is 100"),
    ],
)
def test_invalid_table_is_rejected_with_cause(columns, message):
    with pytest.raises(InputError, match=message):
        tables.Table.from_source(pd.DataFrame(columns)).to_dataset("y")
