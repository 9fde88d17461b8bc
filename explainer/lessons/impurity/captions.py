"""The prose about impurity measures and their agreement, and the headings of their plots."""

from explainer.animation.timeline import StepText
from explainer.formatting.formulas import FormulaTemplate
from explainer.formatting.numbers import NumberFormat, RoundedNumbers, format_percent
from explainer.lessons.common.tree_growth.formulas import format_impurity_formula
from explainer.lessons.impurity.agreement_compute import (
    MAX_TRIAL_FEATURE_COUNT,
    AgreementTrials,
    CandidateGains,
)
from explainer.lessons.impurity.compute import BalancedSample
from explainer.text import format_count, join_sentences

ROOT_HEADING = "One node"
MIX_HEADING = "The mix in a node"
MIX_REGION_LABELS = ("in the node", "waiting outside")
TABLE_HEADING = "The same rows, with some of their columns"
CURVE_HEADING = "Impurity as the mix changes"
IMPURITY_AXIS_TITLE = "impurity"
CANDIDATES_HEADING = "Every cut, by both measures"
GINI_GAIN_AXIS_TITLE = "Gini gain"
INFORMATION_GAIN_AXIS_TITLE = "information gain"
TRIALS_HEADING = "Fresh draws: filled where they agree"

format_impurity = NumberFormat(3)


def format_attribution(sample: BalancedSample) -> str:
    return f"{sample.full_dataset.source}, {len(sample)} of {len(sample.full_dataset):,} rows"


def format_proportion_axis_title(sample: BalancedSample) -> str:
    return f"share of {sample.dataset.class_names[1]}"


def format_best_split_heading(gains: CandidateGains) -> str:
    return "The best cut" if gains.criteria_agree else "The best cut by entropy"


def build_row_formula(sample: BalancedSample) -> FormulaTemplate:
    class_names = [sample.dataset.class_names[target] for target in sample.y]
    return FormulaTemplate("row ", RoundedNumbers.from_values(sample.row_numbers), " is ", class_names)


def describe_sample(sample: BalancedSample) -> StepText:
    negative_name, positive_name = sample.dataset.class_names
    count = sample.rows_per_class
    if sample.full_dataset.task.is_multiclass:
        origin = (
            "They are drawn at random from the table's two commonest classes, and carry their row numbers."
        )
    else:
        origin = "They are drawn at random from the table, and carry their row numbers."
    return StepText(
        f"{format_count(len(sample), sample.full_dataset.row_noun)}, half of each class",
        f"{origin} A node is a group of rows in a tree. "
        "Its impurity is a number that says how mixed their classes are.",
        f"{count} {negative_name}     {count} {positive_name}     "
        f"share of {positive_name}  =  {count} / {len(sample)}  =  50%",
    )


def describe_gini(sample: BalancedSample, positive_count: int) -> StepText:
    node = sample.create_node("gini", positive_count)
    negative_name, positive_name = sample.dataset.class_names
    row_count = sample.rows_per_class
    if positive_count == 0:
        title = "A node of one class has Gini 0"
        caption = (
            "Gini is the chance that two rows, drawn from the node with replacement, differ in class. "
            f"These {row_count} are all “{negative_name}”, so they never differ: the node is pure."
        )
    elif positive_count == row_count:
        title = "Pure again: Gini is back to 0"
        caption = (
            f"Now all {row_count} are “{positive_name}”. Impurity measures the mix, whichever class leads."
        )
    elif 2 * positive_count == row_count:
        title = f"An even mix is the most impure: {format_impurity(node.impurity)}"
        caption = "Two draws now differ half of the time. With two classes, Gini can go no higher."
    else:
        title = (
            f"At {row_count - positive_count} to {positive_count}, "
            f"Gini rises to {format_impurity(node.impurity)}"
        )
        caption = join_sentences(
            f"One “{negative_name}” row leaves and one “{positive_name}” row joins.",
            f"Two draws now differ {format_percent(node.impurity)} of the time.",
            _describe_gini_increase(sample, positive_count),
        )
    return StepText(title, caption, format_impurity_formula(node))


def _describe_gini_increase(sample: BalancedSample, positive_count: int) -> str:
    if positive_count == 1:
        return "The first swap matters most."
    before, after = (
        format_impurity.round_value(sample.create_node("gini", count).impurity)
        for count in (positive_count - 1, positive_count)
    )
    return f"This swap adds only {format_impurity(after - before)}."


def describe_entropy(sample: BalancedSample, positive_count: int) -> StepText:
    node = sample.create_node("entropy", positive_count)
    if positive_count == sample.rows_per_class // 2:
        caption = (
            "Entropy is another measure of the mix: the bits, or yes-or-no answers, needed on average to "
            "name a row's class. It is 0 for a pure node and 1 for an even mix of two classes."
        )
    else:
        caption = (
            "A lopsided mix is easier to guess, so it takes fewer bits. Entropy rises and falls with Gini, "
            "but climbs more steeply beside a pure node."
        )
    negative_count = sample.rows_per_class - positive_count
    return StepText(
        f"At {negative_count} to {positive_count}, entropy is {format_impurity(node.impurity)} bits",
        caption,
        format_impurity_formula(node),
    )


def describe_variance(sample: BalancedSample, positive_count: int) -> StepText:
    negative_name, positive_name = sample.dataset.class_names
    variance = format_impurity(sample.compute_variance(positive_count))
    positive_fraction = f"{positive_count}/{sample.rows_per_class}"
    negative_fraction = f"{sample.rows_per_class - positive_count}/{sample.rows_per_class}"
    return StepText(
        f"Variance is {variance}, half of Gini",
        "A tree that predicts a number uses variance: the mean squared distance from the mean. Count "
        f"“{negative_name}” as 0 and “{positive_name}” as 1, and it draws the same arch as Gini, "
        "half as high.",
        f"variance  =  {negative_fraction} × (0 − {positive_fraction})² "
        f"+ {positive_fraction} × (1 − {positive_fraction})²  =  {variance}",
    )


def describe_candidates(gains: CandidateGains) -> StepText:
    if gains.criteria_agree:
        title = "Gini and entropy pick the same cut"
        finding = "The cut furthest to the right is also the highest."
    else:
        title = "Gini and entropy pick different cuts"
        finding = "The cut furthest to the right is not the highest, so here the criterion matters."
    return StepText(
        title,
        f"The points are all {len(gains.gini):,} two-way cuts of these rows, scored by how far they lower "
        f"each measure. Equal cuts overlap. {finding}",
        f"best Gini gain {format_impurity(gains.gini.max())}     "
        f"best information gain {format_impurity(gains.entropy.max())}",
    )


def describe_trials(trials: AgreementTrials) -> StepText:
    agreement_count = int(trials.agreements.sum())
    trial_count = len(trials.agreements)
    if trials.samples_features:
        method = (
            f"Each square is a fresh draw of {trials.row_count} rows and {MAX_TRIAL_FEATURE_COUNT} features "
            "from the table, filled if one cut is best by both Gini and entropy."
        )
    else:
        method = (
            f"Each square is a fresh draw of {trials.row_count} rows "
            "from the table, filled if one cut is best by both Gini and entropy."
        )
    if agreement_count == trial_count:
        finding = "They never differ here."
    else:
        percentage = format_percent(float(trials.relative_information_gains.mean()))
        finding = f"Where they differ, Gini's cut has on average {percentage} of the best information gain."
    return StepText(
        f"The two agree on {agreement_count} of {trial_count} fresh draws",
        join_sentences(method, finding),
        f"agreement  =  {agreement_count} / {trial_count}  "
        f"=  {format_percent(agreement_count / trial_count)}",
    )
