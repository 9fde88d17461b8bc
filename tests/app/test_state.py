from urllib.parse import parse_qsl

import pytest

from explainer.app.state import SessionState
from explainer.app.url import format_query, parse_query


def parse_query_string(query):
    return parse_query(dict(parse_qsl(query)), SessionState())


def reload_state(state):
    reloaded, messages = parse_query_string(format_query(state))
    assert messages == []
    return reloaded


def test_default_dataset_is_not_carried_after_reload():
    assert reload_state(SessionState()).open_lesson("boosting").dataset == "sine"


def test_chosen_dataset_is_carried_after_reload_even_if_it_is_the_default():
    assert reload_state(SessionState().choose_dataset("iris")).open_lesson("boosting").dataset == "iris"


@pytest.mark.parametrize(("chosen_dataset", "expected"), [(None, "sine"), ("hills", "hills")])
def test_prompt_dataset_applies_to_its_lesson_only(chosen_dataset, expected):
    state = SessionState("bootstrap", chosen_dataset).update_settings({"data": "xor", "n_samples": 60})
    assert reload_state(state) == state
    assert state.dataset == "xor"
    assert state.open_lesson("boosting").dataset == expected


def test_opening_the_open_lesson_keeps_its_settings():
    state = SessionState().update_settings({"max_depth": 2})
    assert state.open_lesson("split") == state


def test_drawing_survives_another_dataset_and_another_lesson():
    state, _ = parse_query_string("data=points&pen=off&points=A5-5B9-9&max_depth=4")
    on_iris = state.choose_dataset("iris")
    assert on_iris.build_request.settings == {"max_depth": 4}
    assert on_iris.choose_dataset("points") == state
    assert state.open_lesson("boosting").build_request.settings == {"pen": "off", "points": "A5-5B9-9"}


@pytest.mark.parametrize(
    "name", ["utm_source", "utm_campaign", "fbclid", "gclid", "ref", "mc_cid", "lang", "_"]
)
def test_unrelated_query_parameter_is_ignored(name):
    assert parse_query_string(f"lesson=boosting&{name}=mail") == (SessionState("boosting"), [])


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("max_dpeth=2", "has no setting “max_dpeth”"),
        ("learning_rate=0.1", "has no setting “learning_rate”"),
        ("criterion=squared_error", "criterion must be one of"),
        ("points=A5-5", "points applies only when data is points"),
    ],
)
def test_misspelled_or_inapplicable_setting_is_reported(query, expected):
    state, messages = parse_query_string(query)
    assert state == SessionState()
    assert expected in messages[0]
