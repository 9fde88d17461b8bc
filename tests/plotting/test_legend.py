import checks
import pytest

from explainer.datasets import encode_frame
from explainer.plotting.legend import draw_target_legend

CLASS_NAMES = ["antelope", "anteater", "blackbird", "blackbuck", "caterpillar", "reindeer", "sheepdog"]
CLASS_NAMES += ["bullfrog", "racehorse", "salamander"]


@pytest.mark.parametrize("max_width", [190, 330, 520])
def test_legend_lists_ten_classes(max_width):
    frame = checks.create_long_name_table().assign(**{checks.LONG_TARGET_NAME: CLASS_NAMES * 40})
    marks, legend_left = draw_target_legend(encode_frame(frame, checks.LONG_TARGET_NAME), 588, max_width)
    assert len(set(marks["key names"].columns["text"])) == 10
    assert len(marks["key"].columns["fill"]) == 10
    assert legend_left > 0
