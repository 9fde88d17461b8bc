"""Labels and formulas of Newton boosting that more than one lesson displays."""

from explainer.formatting.formulas import FormulaTemplate
from explainer.formatting.numbers import NumberFormat
from explainer.formatting.scores import ScoredModel, ScoreFormat
from explainer.formatting.split_conditions import MISSING_SIDE_NAMES
from explainer.lessons.common.newton.compute import NewtonRound, NewtonScan

GRADIENTS_HEADING = "Gradients"
GRADIENT_AXIS_TITLE = "gradient g"
OTHER_CLASSES_LABEL = "other classes"
SCORE_LABELS = ("train", "test")


def choose_row_decimals(round_: NewtonRound) -> int:
    """Return the decimals of one row's prediction or gradient."""
    return NumberFormat.for_predictions(round_.data, probability_decimals=3).decimals


def list_weight_sign_labels(class_name: str | None) -> list[str]:
    """Label negative and positive leaf weights. A positive one raises the probability of `class_name`."""
    return ["down", "up" if class_name is None else f"up, to {class_name}"]


def format_full_condition(scan: NewtonScan, candidate_index: int) -> str:
    """Format the condition of a plotted candidate, with its default direction if it has one."""
    candidate = scan.plotted_candidates[candidate_index]
    condition = scan.conditions[candidate_index]
    if scan.has_default_direction(candidate):
        return f"{condition} (gaps {MISSING_SIDE_NAMES[candidate['missing_left']]})"
    return condition


def build_scrub_formula(scan: NewtonScan) -> FormulaTemplate:
    conditions = [format_full_condition(scan, index) for index in range(len(scan.plotted_candidates))]
    return FormulaTemplate(conditions, ":   ", *scan.gain_formula.parts)


def format_test_improvement(score_format: ScoreFormat, before: ScoredModel, after: ScoredModel) -> str:
    """Format a signed amount, as in “0.004 better”. Without the amount, a small change would seem large."""
    improvement = score_format.compute_improvement(before.test_score, after.test_score)
    if improvement > 0:
        return f"{score_format(improvement)} better"
    if improvement < 0:
        return f"{score_format(-improvement)} worse"
    return "the same"
