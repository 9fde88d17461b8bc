"""The impurity of a node as a formula with substituted values."""

import numpy as np

from explainer.analysis.impurity import sum_class_weights
from explainer.analysis.multi_output import get_output_datasets, is_weighted
from explainer.analysis.split_search import NodeSamples
from explainer.formatting.numbers import round_operands

# With more classes in the node than these, the formula is abbreviated.
_MAX_ENTROPY_TERM_COUNT = 3
_MAX_GINI_TERM_COUNT = 5
_ROW_TERMS = frozendict(
    {"variance": "(y − mean)²", "absolute error": "|y − median|", "deviance": "y × ln(y / mean)"}
)


def format_impurity_name(node: NodeSamples, mention_weights: bool = True) -> str:
    """Return the name of the quantity that splits minimize, such as “mean weighted Gini”."""
    name = node.impurity_name
    if mention_weights and is_weighted(node.data):
        name = f"weighted {name}"
    if len(get_output_datasets(node.data)) > 1:
        name = f"mean {name}"
    return name


def format_impurity_formula(node: NodeSamples) -> str:
    name = format_impurity_name(node)
    outputs = get_output_datasets(node.data)
    if len(outputs) > 1:
        first, second, mean = node.impurity_format.format_operands(
            lambda first, second: (first + second) / 2, node.output_impurities, node.impurity
        )
        target_names = " and ".join(output.target_name for output in outputs)
        return f"{name} of {target_names}  =  ({first} + {second})/2  =  {mean}"
    if node.data.task.is_regression:
        return f"{name}  =  {_format_mean_error(node)}"
    return f"{name}  =  {_format_class_terms(node)}  =  {node.impurity_format(node.impurity)}"


def _format_mean_error(node: NodeSamples) -> str:
    number_format = node.impurity_format
    impurity = node.impurity / number_format.unit
    error_sum, weight, result = round_operands(
        np.divide, [impurity * node.total_weight, node.total_weight], impurity, number_format.decimals
    )
    denominator = weight[0] if node.weight_decimals else round(node.total_weight)
    row_term = _ROW_TERMS[node.impurity_name]
    definition = f"Σ w × {row_term} / Σ w" if is_weighted(node.data) else f"Σ {row_term} / n"
    suffix = number_format.suffix
    return f"{definition}  =  {error_sum[0]}{suffix} / {denominator}  =  {result[0]}{suffix}"


def _format_class_terms(node: NodeSamples) -> str:
    class_weights = sum_class_weights(node.data, node.row_mask)
    class_weights = class_weights[class_weights > 0]
    if node.impurity_name != "entropy":
        return _format_gini_terms(node, class_weights)
    if len(class_weights) > _MAX_ENTROPY_TERM_COUNT:
        return "−Σ share × log₂(share)"
    return format_entropy_terms(
        class_weights.tolist(), node.impurity, node.impurity_format.decimals, node.weight_decimals
    )


def _format_gini_terms(node: NodeSamples, class_weights: np.ndarray) -> str:
    if len(class_weights) > _MAX_GINI_TERM_COUNT:
        if node.weight_decimals:
            return "1 − Σ (share of the weight)²"
        return f"1 − {round(class_weights @ class_weights)} / {round(node.total_weight)}²"
    total, *rounded_weights, _ = round_operands(
        lambda total, *weights: 1 - sum((weight / total) ** 2 for weight in weights),
        [node.total_weight, *class_weights],
        node.impurity,
        node.impurity_format.decimals,
        node.weight_decimals,
    )
    return "1 − " + " − ".join(f"({weight[0]}/{total[0]})²" for weight in rounded_weights)


def format_entropy_terms(
    weights: list[float], entropy: float, decimals: int, min_weight_decimals: int
) -> str:
    """Return the sum over `weights` that evaluates to `entropy` when rounded to `decimals`."""
    total, *rounded_weights, _ = round_operands(
        lambda total, *weights: -sum(weight / total * np.log2(weight / total) for weight in weights),
        [sum(weights), *weights],
        entropy,
        decimals,
        min_weight_decimals,
    )
    fractions = [f"{weight[0]}/{total[0]}" for weight in rounded_weights]
    return "−" + " − ".join(f"{fraction} × log₂({fraction})" for fraction in fractions)
