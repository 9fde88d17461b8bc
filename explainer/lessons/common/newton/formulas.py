"""XGBoost's gain formula with substituted values."""

from typing import Any

import numpy as np

from explainer.formatting.formulas import EQUALS, FormulaPart, FormulaTemplate
from explainer.formatting.numbers import NumberFormat, format_compact, round_operands


def build_gain_formula(
    left_sums: np.ndarray, right_sums: np.ndarray, reg_lambda: float, best_gain: float
) -> FormulaTemplate:
    """Return a line per candidate split, from the (n_candidates, 2) sums G and H of each child."""

    def compute_gain(*sums: Any) -> Any:
        left, right, parent = (G**2 / (H + reg_lambda) for G, H in zip(sums[::2], sums[1::2], strict=True))
        return left + right - parent

    operands = [*left_sums.T, *right_sums.T, *(left_sums + right_sums).T]
    gain_format = NumberFormat.for_magnitude(abs(best_gain))
    gradient_format = NumberFormat(0, gain_format.exponent // 2)  # G is squared, so it has half the exponent
    units = (gradient_format.unit, 1) * 3
    *rounded_sums, rounded_gains = round_operands(
        lambda *sums: compute_gain(*sums) * gradient_format.unit**2 / gain_format.unit,
        [operand / unit for operand, unit in zip(operands, units, strict=True)],
        compute_gain(*operands) / gain_format.unit,
        gain_format.decimals,
        min_decimals=1,
    )
    parts: list[FormulaPart] = []
    prefixes = (f"gain{EQUALS}", " + ", " − ")
    for prefix, G, H in zip(prefixes, rounded_sums[::2], rounded_sums[1::2], strict=True):
        if gradient_format.exponent:
            parts += [prefix, "(", G, f"{gradient_format.suffix})"]
        else:
            parts += [prefix, G.with_parentheses()]
        parts += ["²/(", H, f" + {format_compact(reg_lambda)})"]
    return FormulaTemplate(*parts, EQUALS, rounded_gains, gain_format.suffix)
