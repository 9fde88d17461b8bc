"""The prose of the bakeoff lesson's later parts: a single feature, and two datasets with an interaction."""

from explainer.animation.timeline import StepText
from explainer.datasets import Dataset, Feature
from explainer.formatting.numbers import format_compact
from explainer.lessons.bakeoff.captions import ComparisonCaptions
from explainer.lessons.bakeoff.compute import ModelComparison
from explainer.lessons.bakeoff.model_compute import Model
from explainer.lessons.bakeoff.trend_compute import SingleFeatureTrend
from explainer.text import join_sentences

CURVES_HEADING = "One column"
INTERACTION_SCORES_HEADING = "Five folds on the interaction table"
CHURN_SCORES_HEADING = "Five folds on churn"
CHURN_INTERACTION_SCORES_HEADING = "Five folds on churn with an interaction"
DEPENDENTS_LABELS = ("no dependents", "has dependents")


def describe_linear_curve(trend: SingleFeatureTrend) -> StepText:
    captions = ComparisonCaptions(trend.comparison)
    subject = captions.format_subject(Model.LINEAR)
    if trend.comparison.data.task.is_classification:
        shape = f"{subject} fits a straight line, bent only to stay between 0 and 1."
    else:
        shape = f"{subject} fits a straight line."
    return StepText(
        f"{subject} draws one smooth line",
        f"To see how they differ, give the models only {trend.feature.name}. "
        f"Each dot is the average of a group of rows with similar values. {shape}",
        captions.format_mean(Model.LINEAR),
    )


def describe_step_curve(trend: SingleFeatureTrend, model: Model) -> StepText:
    """`model` is TREE or XGBOOST."""
    captions = ComparisonCaptions(trend.comparison)
    is_constant = trend.is_constant(model)
    if model == Model.TREE and is_constant:
        title = "The tree stays flat"
        shape = f"It finds no useful cut with {captions.setting_labels[Model.TREE]}."
    elif model == Model.TREE:
        title = "A tree draws a staircase"
        shape = "Each step is a leaf, and is learned from its own rows alone."
    elif is_constant:
        title = "XGBoost stays flat"
        shape = "Its trees find no useful cut among the values."
    else:
        title = "XGBoost adds up to a staircase"
        shape = "Each of its trees adds a few small steps."
    caption = join_sentences(shape, _compare_with_line(trend, model))
    return StepText(title, caption, captions.format_difference(Model.LINEAR, model))


def _compare_with_line(trend: SingleFeatureTrend, model: Model) -> str:
    comparison = trend.comparison
    lead = comparison.compute_lead(model, Model.LINEAR)
    is_within_std = abs(lead) <= comparison.score_format.round_value(comparison.results[Model.LINEAR].std)
    if trend.is_constant(model):
        if is_within_std:
            return "On this column it scores within the spread of the line."
        if lead > 0:
            return "On this column it beats the line by more than the spread."
        return "On this column it trails the line by more than the spread."
    if is_within_std:
        return "On this column it scores within the spread of the line: the steps buy little or nothing."
    if lead < 0:
        return "On this column it trails the line by more than the spread: these steps suit the trend badly."
    if trend.has_missing_values:
        return (
            "On this column it beats the line by more than the spread: "
            "the trend is not straight, or the gaps carry meaning."
        )
    return "On this column it beats the line by more than the spread: the trend is not straight."


def describe_linear_surface(comparison: ModelComparison, main: ModelComparison) -> StepText:
    """`comparison` is on the interaction dataset, and `main` on the lesson's dataset."""
    rank = comparison.ranking.index(Model.LINEAR) + 1
    if rank == len(comparison.ranking):
        title = "With an interaction, logistic regression comes last"
    else:
        title = f"With an interaction, logistic regression ranks {rank} of {len(comparison.ranking)}"
    if main.data.source == comparison.data.source:
        introduction = "Here is the synthetic table."
    else:
        introduction = "Here is a new, synthetic table."
    return StepText(
        title,
        f"{introduction} It has an interaction: the effect of column a depends on column b. "
        "“Yes” lies in two opposite corners, and no straight line parts both from the rest.",
        ComparisonCaptions(comparison).format_mean(Model.LINEAR),
    )


def describe_ensemble_surface(comparison: ModelComparison, main: ModelComparison) -> StepText:
    """`comparison` is on the interaction dataset, and `main` on the lesson's dataset."""
    captions = ComparisonCaptions(comparison)
    ensemble = comparison.best_ensemble
    if not comparison.has_clear_ensemble_lead:
        title = "Here the trees have no clear lead"
    elif main.ensemble_lead < 0 and main.ranking[0] == Model.LINEAR:
        title = "The order reverses: now the trees win"
    else:
        title = "Here the trees win"
    score = comparison.score_format(comparison.get_score(ensemble))
    return StepText(
        title,
        "A tree asks about b inside its answer about a, so a corner takes just two questions. "
        f"{captions.format_subject(ensemble)} scores {score}. "
        "Which model wins depends on the shape of the truth.",
        captions.format_difference(Model.LINEAR, ensemble),
    )


def describe_additive_churn(comparison: ModelComparison) -> StepText:
    return StepText(
        "In churn, the truth is a weighted sum",
        "The synthetic churn table was made by a logistic formula, which is the very form that logistic "
        "regression fits, so trees have nothing more to find. "
        "Tenure lowers the risk alike with dependents and without.",
        ComparisonCaptions(comparison).format_difference(Model.LINEAR, comparison.best_ensemble),
    )


def describe_added_interaction(before: ModelComparison, after: ModelComparison, strength: float) -> StepText:
    change = after.score_format.format_change(before.get_score(Model.LINEAR), after.get_score(Model.LINEAR))
    return StepText(
        "Add an interaction to the truth",
        "Now each month of tenure adds to that sum, the log-odds of leaving, but only for customers with "
        "dependents. Logistic regression has one weight for tenure, which must serve both groups. "
        f"Its AUC {change}.",
        f"new log-odds  =  old log-odds + {format_compact(strength)} × has dependents × (tenure − 20)",
    )


def describe_ensemble_on_interaction(comparison: ModelComparison) -> StepText:
    captions = ComparisonCaptions(comparison)
    subject = captions.format_subject(comparison.best_ensemble)
    title = "This interaction is too weak to give trees a clear lead"
    if comparison.has_clear_ensemble_lead:
        title = f"{subject} finds the interaction unaided"
        finding = "It now leads by more than the spread."
    elif comparison.ensemble_lead > 0:
        finding = f"{subject} leads by no more than the spread."
    else:
        finding = f"{subject} still does not lead."
    caption = f"A tree can ask about dependents, then treat tenure differently on each side. {finding}"
    return StepText(title, caption, captions.format_lead_with_threshold())


def describe_product_feature(comparison: ModelComparison) -> StepText:
    model = Model.LINEAR_WITH_PRODUCT
    lead = comparison.compute_lead(model, comparison.best_ensemble)
    if comparison.compute_lead(model, Model.LINEAR) <= comparison.lead_threshold:
        title = "Given it as a column, logistic regression changes little"
    elif lead > 0:
        title = "Given it as a column, logistic regression leads"
    elif -lead <= comparison.lead_threshold:
        title = "Given it as a column, logistic regression is close behind"
    else:
        title = "Given it as a column, logistic regression still trails"
    change = comparison.score_format.format_change(
        comparison.get_score(Model.LINEAR), comparison.get_score(model)
    )
    return StepText(
        title,
        "One new column, has dependents × tenure, gives each group a slope of its own. "
        f"The AUC {change}. But someone had to know which column to make, and trees need no such hint.",
        ComparisonCaptions(comparison).format_difference(model, comparison.best_ensemble),
    )


def format_single_feature_heading(feature: Feature) -> str:
    return f"Five folds on {feature.name} alone"


def format_surface_heading(comparison: ModelComparison, model: Model) -> str:
    return f"Shaded by {ComparisonCaptions(comparison).format_model(model)}"


def format_tenure_heading(comparison: ModelComparison, model: Model) -> str:
    return f"Answers of {ComparisonCaptions(comparison).format_model(model)}"


def format_tenure_axis_title(feature: Feature) -> str:
    return f"{feature.title} (dots: the rows; lines: the model)"


def format_output_axis_title(data: Dataset, output_index: int) -> str:
    if data.task.is_classification:
        return f"share of “{data.class_names[output_index]}”"
    return f"mean {data.target_name}"
