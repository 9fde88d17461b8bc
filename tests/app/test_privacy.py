import gc
import weakref

import pytest

from explainer.app.state import SessionState
from explainer.app.uploads import TableUpload, UploadedFile
from explainer.app.url import format_query, parse_query
from explainer.datasets import Table, synthetic
from explainer.lessons.registry import get_lessons


@pytest.mark.parametrize("name", get_lessons())
def test_no_cache_retains_a_user_table(name):
    table = Table.from_source(synthetic.make_churn(120))
    lesson = get_lessons()[name](table, "tenure_months" if name == "extrapolation" else "churned")
    assert lesson.run_lesson().steps
    references = [weakref.ref(value) for value in (table, lesson.full_dataset, lesson.full_dataset.X)]
    del table, lesson
    gc.collect()
    assert [reference() for reference in references] == [None] * 3


def test_public_query_names_no_file_column_or_class():
    table = TableUpload(UploadedFile("salaries.csv"), target="grade", drop=("surname",))
    state = (
        SessionState("boosting").set_table(table).update_settings({"shown_class": "senior", "max_depth": 3})
    )
    assert format_query(state) == "lesson=boosting&data=upload&max_depth=3"


@pytest.mark.parametrize("parameter", ["data", "chosen"])
def test_query_cannot_name_a_file(parameter, tmp_path):
    synthetic.make_churn(120).to_csv(path := tmp_path / "table.csv")
    state, messages = parse_query({"data": "iris", parameter: str(path)}, SessionState())
    assert state == SessionState()
    assert "data must be one of" in messages[0]
