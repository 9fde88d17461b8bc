"""The formula for the mean size of a leaf."""

from explainer.analysis.evaluation import TreeEvaluation
from explainer.formatting.numbers import format_fixed


def format_rows_per_leaf(evaluation: TreeEvaluation) -> str:
    row_count = len(evaluation.holdout.train)
    mean_size = format_fixed(row_count / evaluation.leaf_count, 1)
    return f"rows per leaf  =  {row_count}/{evaluation.leaf_count}  =  {mean_size}"
