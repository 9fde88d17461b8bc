import pytest

from explainer.formatting.abbreviation import strip_common_words


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["sent to team 1", "sent to team 12"], ["team 1", "team 12"]),
        (["North sales office", "Far South sales office"], ["North", "Far South"]),
        (["plan_type_basic", "plan_type_premium"], ["basic", "premium"]),
        (["red wine", "red wine vinegar"], ["wine", "wine vinegar"]),
        (["-1", "-2"], ["-1", "-2"]),
        (["", "a b"], ["", "a b"]),
    ],
)
def test_only_common_words_are_stripped(names, expected):
    assert strip_common_words(names) == expected
