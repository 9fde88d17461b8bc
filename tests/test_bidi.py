"""Right-to-left names are isolated wherever text is displayed, and nowhere else."""

import json
import re
import struct

import numpy as np
import pandas as pd
import pytest

import explainer
from explainer.bidi import isolate_rtl_runs

ISOLATE = re.compile("\u2068[^\u2068\u2069]*\u2069")
HEBREW = re.compile("[\u05d0-\u05ea]")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("share of חולה  =  30 / 219", "share of <חולה>  =  30 / 219"),
        ("ضغط الدم ≤ 120", "<ضغط الدم> ≤ 120"),
        ("עיר = חיפה, עכו or לוד", "<עיר> = <חיפה>, <עכו> or <לוד>"),
        ("מחיר (שקל) ≤ 3", "<מחיר (שקל)> ≤ 3"),
        ("größe 年齢 ≤ 30 / 219", "größe 年齢 ≤ 30 / 219"),
    ],
)
def test_isolate_contains_name_but_no_arithmetic(text, expected):
    assert isolate_rtl_runs(text) == expected.replace("<", "\u2068").replace(">", "\u2069")


def test_serialized_text_is_isolated_and_step_text_is_plain(tmp_path):
    values = np.arange(40.0)
    frame = pd.DataFrame({"לחץ דם": values, "מצב": np.where(values > 25, "חולה", "בריא")})
    lesson = explainer.lesson("split", data=frame, target="מצב")
    assert any("לחץ דם ≤ 25.5" in step.title + step.caption for step in lesson.steps)
    (header_length,) = struct.unpack_from("<I", lesson.serialized_timeline)
    # Keys, such as the names of marks, are never displayed.
    values = json.loads(
        lesson.serialized_timeline[4 : 4 + header_length], object_hook=lambda item: list(item.values())
    )
    header = json.dumps(values, ensure_ascii=False)
    (handout_path,) = lesson.save(tmp_path / "lesson.md")
    for text in (header, handout_path.read_text("utf-8")):
        assert HEBREW.search(text)
        assert not HEBREW.search(ISOLATE.sub("", text))
