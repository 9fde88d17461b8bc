import numpy as np

from explainer.datasets import Feature
from explainer.formatting.numbers import parse_compact
from explainer.formatting.split_conditions import (
    format_subset_condition,
    format_thresholds,
    list_condition_variants,
)


def test_formatted_threshold_separates_the_same_values():
    values = np.unique(np.random.default_rng(0).normal(1000, 0.5, 300).astype(np.float32))
    midpoints = values[:-1].astype(float) / 2 + values[1:].astype(float) / 2
    thresholds = [parse_compact(text) for text in format_thresholds(midpoints, values)]
    np.testing.assert_array_equal(np.searchsorted(values, thresholds, "right"), np.arange(1, len(values)))


def list_variants_for_first_two(levels):
    condition = format_subset_condition(Feature("region", levels=levels), np.arange(len(levels)) < 2)
    return list_condition_variants(condition)


def test_abbreviation_strips_common_words():
    prefixes = ("Coastal", "Eastern", "Northern", "Southern", "Western")
    full, abbreviated, *_ = list_variants_for_first_two(
        tuple(f"{prefix} distribution centre" for prefix in prefixes)
    )
    assert full == "region = Coastal distribution centre or Eastern distribution centre"
    assert abbreviated == "region = Coastal or Eastern"


def test_abbreviation_counts_second_long_category():
    variants = list_variants_for_first_two(
        ("north of the river", "beyond the old wall", "east", "west", "hills")
    )
    assert variants[-1] == "region = north of the river or 1 more"
