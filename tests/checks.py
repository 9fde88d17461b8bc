"""Invariants of every step of every lesson, and tables that strain them."""

import math
import re
from itertools import combinations, pairwise

import numpy as np
import pandas as pd

from explainer.plotting.text_metrics import measure_text_width

SPECIAL_CHARACTER_NAMES = ["a<b", '"x"', "</script>", "$y$", "$$z$$", "größe", "年齢", "=1+1"]
LONG_TARGET_NAME = "outcome at the end of the study"
_POWERS = str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")


def create_special_character_table(row_count=120, classes=3):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        rng.normal(size=(row_count, len(SPECIAL_CHARACTER_NAMES))), columns=SPECIAL_CHARACTER_NAMES
    )
    labels = np.array(
        ["<b>cat</b>", "dog & co", "$x$", *(f"a rather long class name {k}" for k in range(classes))]
    )
    signal = frame["</script>"] + frame["年齢"] + frame["$$z$$"]
    return frame.assign(kind=labels[pd.qcut(signal, classes, labels=False)])


def create_long_name_table(row_count=400, classes=9):
    """Long names, categories and missing values. With no `classes`, the target is a number."""
    rng = np.random.default_rng(0)
    regions = np.array(
        [
            f"{side} regional distribution centre"
            for side in ("Northern", "Southern", "Eastern", "Western", "Coastal")
        ]
    )
    region, income, age = (
        rng.integers(0, 5, row_count),
        rng.normal(size=row_count),
        rng.normal(size=row_count),
    )
    signal = income + 0.5 * age + np.array([1.5, -1, 0.5, -1.5, 0])[region] + 0.4 * rng.normal(size=row_count)
    frame = pd.DataFrame(
        {
            "household_income_before_tax_last_year": (52_000 + 14_000 * income).round(),
            "Age of the account holder at first contact": (45 + 9 * age).round(),
            "warehouse that handled the first order": regions[region],
            "preferred_way_of_getting_in_touch": rng.choice(
                [f"channel number {k}" for k in range(12)], row_count
            ),
            "concentration_in_moles_per_litre": 1e-4 * rng.lognormal(size=row_count),
        }
    )
    labels = np.array([f"referred to specialist team {k + 1}" for k in range(classes)])
    outcome = labels[pd.qcut(signal, classes, labels=False)] if classes else 250_000 + 40_000 * signal
    return frame.mask(rng.random(frame.shape) < 0.1).assign(**{LONG_TARGET_NAME: outcome})


def _evaluate_arithmetic(expression):
    """The value of a piece of arithmetic as printed, or None if it has words in it."""
    source = expression.replace("−", "-").replace("×", "*").replace("log₂", "log2").replace("%", "/100")
    source = re.sub("⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+", lambda match: "**" + match[0].translate(_POWERS), source).strip()
    if not re.fullmatch(r"([\d\s.+*/()-]|log2|ln)+", source):
        return None
    return eval(source, {"log2": math.log2, "ln": math.log})


def check_equations(formula):
    """Check each `arithmetic = number` in a formula to the digits shown, and count them."""
    equation_count = 0
    for clause in re.split(r" {3,}", formula):
        parts = clause.split("  =  ")
        for left, right in pairwise(parts):
            result = re.fullmatch(r"−?\d+(?:\.(\d+))?(%?)(?:×10([⁰¹²³⁴⁵⁶⁷⁸⁹]+))?", right.strip())
            if result and (value := _evaluate_arithmetic(left)) is not None:
                resolution = 10.0 ** -(len(result[1] or "") + 2 * bool(result[2]))
                resolution *= 10.0 ** int((result[3] or "0").translate(_POWERS))
                assert abs(value - _evaluate_arithmetic(right)) <= 0.5 * resolution * (1 + 1e-6), formula
                equation_count += 1
    return equation_count


def iter_label_boxes(marks):
    """Each label at rest, as (text, left, top, right, bottom)."""
    for mark in marks.values():
        if (
            mark.layer != "text"
            or "text" not in mark.columns
            or mark.columns.get("when") in ("moving", "dragged")
        ):
            continue
        defaults = {"size": 16, "bold": 0, "align": "center", "angle": 0}
        names = ["x", "y", "text", *defaults]
        columns = np.broadcast_arrays(*(np.atleast_1d((defaults | mark.columns)[name]) for name in names))
        for x, y, text, size, bold, align, angle in zip(*columns, strict=True):
            assert size >= 16, text
            width, height = measure_text_width(text, size, bool(bold)), 0.9 * size
            if angle:
                width, height = height, width
            left = x - width * {"left": 0, "center": 0.5, "right": 1}[align]
            if text:
                yield str(text), left, y - height / 2, left + width, y + height / 2


def assert_legible(timeline):
    for index, step in enumerate(timeline.steps):
        for pane in timeline.panes:
            labels = list(iter_label_boxes(step.scene[pane.name]))
            for text, left, top, right, bottom in labels:
                is_inside = left >= -1 and top >= -1 and right <= pane.width + 1 and bottom <= pane.height + 1
                assert is_inside, f"step {index}: “{text}” is clipped in {pane.name}"
            for a, b in combinations(labels, 2):
                is_disjoint = a[3] <= b[1] or b[3] <= a[1] or a[4] <= b[2] or b[4] <= a[2]
                assert is_disjoint, f"step {index}: “{a[0]}” overlaps “{b[0]}” in {pane.name}"


def assert_valid_numbers(timeline):
    """No NaN reaches the screen, and every equation holds, for dragged splits and selected rows too."""
    equation_count = 0
    for step in timeline.steps:
        lines = [step.formula]
        if step.scrub:
            lines += [step.scrub.formula[i] for i in range(0, len(step.scrub.handles[0].positions), 17)]
        if step.row_formula:
            lines += [step.row_formula[i] for i in range(2)]
        assert all(step.text)
        assert not re.search(r"\b(nan|inf)\b", " ".join([step.title, step.caption, *lines])), step
        equation_count += sum(map(check_equations, lines))
    assert equation_count
