import subprocess
import sys
from importlib.resources import files

import pytest

from explainer.plotting.text_metrics import measure_text_width, truncate_labels, truncate_rule

ANIMALS = ["antelope", "anteater", "blackbird", "blackbuck", "caterpillar", "reindeer", "sheepdog"]
ANIMALS += ["bullfrog", "racehorse", "salamander"]


def test_width_table_matches_player_fonts(pytestconfig, tmp_path):
    script_path = pytestconfig.rootpath / "scripts" / "generate_font_widths.py"
    output_path = tmp_path / "widths.json"
    subprocess.run([sys.executable, script_path, "--output", output_path], check=True)
    actual = (files("explainer.plotting") / "widths.json").read_bytes()
    assert actual == output_path.read_bytes(), f"widths.json is out of date: run {script_path}"


@pytest.mark.parametrize("labels", [ANIMALS, [f"measurement{index}OfTheSample" for index in range(12)]])
@pytest.mark.parametrize("width", [48, 70, 120])
def test_truncated_labels_stay_distinct(labels, width):
    truncated = truncate_labels(labels, width)
    assert len(set(truncated)) == len(labels)
    assert max(map(measure_text_width, truncated)) <= width


@pytest.mark.parametrize("width", [160, 250, 400])
def test_column_name_is_truncated_before_category(width):
    rule = "warehouse that handled the first order = Southern regional distribution centre"
    truncated = truncate_rule(rule, width)
    assert " = Southern" in truncated
    assert measure_text_width(truncated) <= width


def test_threshold_is_not_truncated():
    assert truncate_rule("household_income_before_tax ≤ 57900.25", 150).endswith(" ≤ 57900.25")
