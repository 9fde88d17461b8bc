"""The headings and labels inside the panes of a growing tree, and the text for a selected row or split."""

from dataclasses import dataclass

from explainer.analysis.multi_output import split_by_output
from explainer.analysis.split_search import FeatureScan
from explainer.datasets import Dataset
from explainer.formatting.formulas import FormulaPart, FormulaTemplate
from explainer.formatting.numbers import NumberFormat, RoundedNumbers
from explainer.formatting.targets import format_target_values
from explainer.text import format_count
from explainer.trees import Tree

PREVIEW_HEADING = "If it cut here"
SCANNED_GAINS_HEADING = "Best gains so far"
NODE_DISTRIBUTION_HEADING = "In this node"
LEAF_DISTRIBUTION_HEADING = "In this leaf"
ZERO_GAIN_HEADING = "No split gained anything"
NO_SPLIT_HEADING = "The tree has no split"
UNDECIDED_HEADING = "Grey: other features decide"
CHILD_VALUES_LABEL = "each side"
UNPRUNED_HEADING = "Before pruning"
EFFECTIVE_ALPHAS_HEADING = "Cost saved per leaf by the weakest links"
CCP_ALPHA_LABEL = "price, ccp_alpha"
LOOKAHEAD_ROWS_HEADING = "Two levels, planned together"
LOOKAHEAD_TREE_HEADING = "The tree that it missed"


@dataclass(frozen=True)
class PaneCaptions:
    """The text in the panes that a lesson can replace. None selects the default."""

    gain_curve_heading: str | None = None  # in a split step
    ranking_heading: str | None = None
    empty_node_heading: str | None = None


DEFAULT_PANE_CAPTIONS = PaneCaptions()


def format_rows_heading(data: Dataset, row_count: int, is_root: bool, is_leaf: bool) -> str:
    rows = format_count(row_count, data.row_noun)
    if is_root:
        return f"All {rows}"
    return f"The {rows} in this leaf" if is_leaf else f"The {rows} in this node"


def format_undecided_output_heading(output: Dataset) -> str:
    return f"{output.target_name} (grey: see tree)"


def build_drag_formula(scan: FeatureScan) -> FormulaTemplate:
    """Return one line for each plotted candidate of `scan`."""
    return FormulaTemplate("your cut, ", scan.conditions, ":   ", *scan.gain_formula.parts)


def build_row_formula(data: Dataset, tree: Tree, tree_name: str = "finished tree") -> FormulaTemplate:
    """Return one line for each plotted row, with its target and the prediction of `tree`."""
    row_indices = data.plotted_indices
    leaves = tree.apply(data.X[row_indices])
    target_parts: list[FormulaPart] = []
    prediction_parts: list[FormulaPart] = []
    for output, output_tree in split_by_output(data, tree):
        y_true = output.y[row_indices]
        predictions = output.task.decode_predictions(output_tree.value[leaves])
        if prediction_parts:
            prediction_parts.append(" and ")
        if output.task.is_classification:
            target_parts += [" and " if target_parts else " is ", format_target_values(output, y_true)]
            prediction_parts.append(format_target_values(output, predictions))
        else:
            decimals = NumberFormat.for_target(output).decimals
            label = f" and {output.target_name} " if target_parts else f" has {output.target_name} "
            target_parts += [label, RoundedNumbers.from_values(y_true, decimals)]
            prediction_parts.append(RoundedNumbers.from_values(predictions, decimals))
    row_numbers = RoundedNumbers.from_values(row_indices + 1)
    return FormulaTemplate(
        "row ", row_numbers, *target_parts, f".   The {tree_name} says ", *prediction_parts, "."
    )
