import pytest

from explainer.animation.marks import create_mark
from explainer.animation.timeline import Step, StepName, StepText, Timeline, find_action_step, find_step_index


def create_timeline(seek):
    scene = {"pane": {"link": create_mark("dots", 0, 0, seek=seek)}}
    names = [("start", 0), ("fit", 1), ("fit", 1), ("add", 1), ("fit", 2)]
    steps = [
        Step(text=StepText("", ""), phase=phase, chapter=chapter, scene=scene) for phase, chapter in names
    ]
    return Timeline(tuple(steps), (), (), "round", "")


def get_seek_column(timeline):
    return timeline.steps[0].scene["pane"]["link"].columns["seek"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (StepName("fit"), 1),
        (StepName("fit", 2), 4),
        (StepName("fit", 1, -1), 2),
        (StepName(chapter=1, occurrence=-1), 3),
    ],
)
def test_name_selects_a_step(name, expected):
    assert find_step_index(create_timeline(0).steps, name) == expected


def test_unknown_name_fails_a_build_and_is_ignored_by_an_action():
    timeline = create_timeline(StepName("add", 2))
    with pytest.raises(LookupError, match="No step matches"):
        timeline.resolve_seek_targets()
    assert find_action_step(timeline.steps, StepName("add", 2)) is None


def test_seek_targets_resolve_to_indices_and_in_a_preview_to_its_own_step():
    timeline = create_timeline([StepName("add"), StepName("start")])
    assert get_seek_column(timeline.resolve_seek_targets()) == [3, 0]
    assert get_seek_column(timeline.select_steps(2).resolve_seek_targets(is_preview=True)) == [2, 2]
