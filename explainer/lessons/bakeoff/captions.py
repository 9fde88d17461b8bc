"""The prose of the bakeoff lesson's cross-validation, and the model names and formulas of all its parts."""

from explainer.analysis.predictions import get_scalar_predictions
from explainer.animation.timeline import StepText
from explainer.datasets import Dataset
from explainer.formatting.formulas import FormulaTemplate
from explainer.formatting.numbers import NumberFormat, RoundedNumbers
from explainer.formatting.targets import get_prediction_label
from explainer.lessons.bakeoff.compute import FOLD_COUNT, ModelComparison
from explainer.lessons.bakeoff.model_compute import (
    FOREST_MIN_SAMPLES_LEAF,
    HISTOGRAM_PARAMS,
    XGBOOST_PARAMS,
    Model,
)
from explainer.text import capitalize_first, format_count, join_sentences

FOLD_NAMES = tuple(f"fold {fold + 1}" for fold in range(FOLD_COUNT))
FOLDS_HEADING = "The five folds"
TEST_FOLD_LABEL = "on test"
MODELS_HEADING = "The six models"
PENDING_SCORES_HEADING = "Five scores to come for each model"
FOLD_SCORES_HEADING = "Each fold's test score"
MEAN_SCORES_HEADING = "Five folds, their mean and spread"
MEAN_LABEL = "mean"
# Two lines for each model.
MODEL_SUMMARIES = frozendict(
    {
        Model.BASELINE: ("Gives every row the same answer.", "A useful model must beat it."),
        Model.LINEAR: ("Weighs each column and adds them up,", "so each has one steady effect."),
        Model.TREE: ("Asks yes-or-no questions until the row", "reaches a leaf, which holds the answer."),
        Model.FOREST: ("Grows many trees on random draws", "of the rows, and averages them."),
        Model.HISTOGRAM: ("Adds trees one by one, each correcting", "the errors of those before it."),
        Model.XGBOOST: ("Boosting too, from a popular library,", "with more trees and smaller ones."),
    }
)


class ComparisonCaptions:
    def __init__(self, comparison: ModelComparison) -> None:
        self.comparison = comparison
        self.data = comparison.data
        self.score_format = comparison.score_format
        self.names = {
            Model.BASELINE: "baseline",
            Model.LINEAR: "logistic regression" if self.data.task.is_classification else "linear regression",
            Model.TREE: "tree",
            Model.FOREST: "forest",
            Model.HISTOGRAM: "histogram boosting",
            Model.XGBOOST: "XGBoost",
            Model.LINEAR_WITH_PRODUCT: "logistic + column",
        }
        (min_samples_leaf,) = comparison.evaluator.specs[Model.TREE].arguments
        (n_estimators,) = comparison.evaluator.specs[Model.FOREST].arguments
        self.setting_labels = {
            Model.BASELINE: "ignores every column",
            Model.LINEAR: "one weight per column",
            Model.TREE: f"leaves of {min_samples_leaf:,}+ rows",
            Model.FOREST: format_count(n_estimators, "tree"),
            Model.HISTOGRAM: f"{HISTOGRAM_PARAMS.n_estimators} rounds, {HISTOGRAM_PARAMS.max_leaves} leaves",
            Model.XGBOOST: f"{XGBOOST_PARAMS['n_estimators']} rounds, depth {XGBOOST_PARAMS['max_depth']}",
            Model.LINEAR_WITH_PRODUCT: "given the interaction",
        }

    def format_model(self, model: Model) -> str:
        """Return the model's name as it appears inside a sentence, with an article if it needs one."""
        if model in (Model.BASELINE, Model.TREE, Model.FOREST):
            return f"the {self.names[model]}"
        return self.names[model]

    def format_subject(self, model: Model) -> str:
        """Return `format_model` for the start of a sentence."""
        return capitalize_first(self.format_model(model))

    def format_model_heading(self, model: Model) -> str:
        return capitalize_first(self.names[model])

    def format_score_axis_title(self) -> str:
        if self.score_format.sign > 0:
            return f"{self.score_format.name} (higher is better)"
        return f"{self.score_format.name} (lower is better)"

    def format_lead_heading(self) -> str:
        return f"The lead in {self.score_format.short_name}, fold by fold"

    def format_lead_direction_labels(self) -> list[str]:
        return [
            f"↑ {self.format_model(self.comparison.best_ensemble)} is better",
            f"↓ {self.format_model(Model.LINEAR)} is better",
        ]

    def format_difference(self, first: Model, second: Model, fold: int | None = None) -> str:
        """Subtract the lower score from the higher: those on `fold`, or the means if it is None."""
        scores = {model: self.comparison.get_score(model, fold) for model in (first, second)}
        low, high = sorted(scores, key=lambda model: self.score_format.round_value(scores[model]))
        difference = self.score_format.format_difference(scores[high], scores[low])
        return f"{self.names[high]} − {self.names[low]}  =  {difference}"

    def format_lead_with_threshold(self) -> str:
        difference = self.format_difference(Model.LINEAR, self.comparison.best_ensemble)
        return f"{difference}      larger spread: {self.score_format(self.comparison.lead_threshold)}"

    def format_mean(self, model: Model) -> str:
        result = self.comparison.results[model]
        *terms, mean = self.score_format.number_format.format_operands(
            lambda *scores: sum(scores) / FOLD_COUNT, list(result.scores), result.mean
        )
        return f"mean  =  ({' + '.join(terms)}) / {FOLD_COUNT}  =  {mean}"

    def build_row_formula(self, model: Model) -> FormulaTemplate:
        data = self.data
        predictions = get_scalar_predictions(data, self.comparison.results[model].predictions)
        decimals = NumberFormat.for_predictions(data).decimals
        return FormulaTemplate(
            f"{get_prediction_label(data)}, when this row was tested      {self.names[model]}: ",
            RoundedNumbers.from_values(predictions[data.plotted_indices], decimals),
        )

    def describe_start(self, full_row_count: int) -> StepText:
        """`full_row_count` is the number of rows before sampling."""
        data = self.data
        feature_count = len(data.features)
        one_hot_count = sum(feature.level is not None for feature in data.features)
        columns = format_count(feature_count, "column")
        if one_hot_count:
            task = (
                f"Each tries to predict {data.target_name} from the same {columns}, "
                "with yes-or-no (one-hot) columns in place of each category."
            )
        else:
            task = f"Each tries to predict {data.target_name} from the same {columns}."
        if full_row_count > len(data):
            note = f"To stay quick, they use a random sample of {len(data):,} of the {full_row_count:,} rows."
        else:
            note = "A fair score must come from rows that the model has not seen."
        addition = f"{feature_count - one_hot_count} + {one_hot_count}"
        return StepText(
            f"Six models get the same {format_count(len(data), data.row_noun)}",
            join_sentences(task, note),
            f"columns  =  numbers + one-hot  =  {addition}  =  {feature_count}",
        )

    def describe_folds(self) -> StepText:
        sizes = self.comparison.evaluator.folds.sizes
        if self.data.task.is_classification:
            definition = "A fold is a random fifth of the rows, with the same mix of classes."
        else:
            definition = "A fold is a random fifth of the rows."
        return StepText(
            "Deal the rows into five folds",
            f"{definition} Each takes a turn as the test, while the models learn from the other four. "
            "This is cross-validation.",
            f"rows  =  {' + '.join(map(str, sizes))}  =  {sum(sizes)}",
        )

    def describe_first_fold(self, model: Model) -> StepText:
        """Introduce `model`, and compare it with the best of the models before it."""
        comparison = self.comparison
        title = (
            f"Fold 1: {self.format_model(model)} scores {self.score_format(comparison.get_score(model, 0))}"
        )
        explanation = self._explain_model(model)
        if model == Model.BASELINE:
            test_count = comparison.evaluator.folds.sizes[0]
            formula = f"learn from {len(self.data) - test_count:,} rows      test on {test_count:,}"
            return StepText(title, join_sentences(explanation, self.score_format.definition), formula)
        leader = next(other for other in comparison.rank_on_fold(0) if other < model)
        formula = self.format_difference(model, leader, fold=0)
        if model == Model.LINEAR:
            return StepText(title, explanation, formula)
        lead = comparison.compute_lead(model, leader, fold=0)
        if lead > 0:
            finding = f"It passes {self.format_model(leader)}."
        elif lead < 0:
            finding = f"It trails {self.format_model(leader)}."
        else:
            finding = f"It ties with {self.format_model(leader)}."
        return StepText(title, join_sentences(explanation, finding), formula)

    def describe_later_fold(self, fold: int) -> StepText:
        comparison = self.comparison
        best, second_best, *_ = comparison.rank_on_fold(fold)
        tie_count = sum(comparison.compute_lead(best, model, fold) == 0 for model in comparison.results)
        if tie_count > 1:
            title = f"Fold {fold + 1}: {tie_count} models tie for best"
        else:
            title = f"Fold {fold + 1}: {self.format_model(best)} is best"
        previous_score = comparison.get_score(best, fold - 1)
        change = self.score_format.format_change(previous_score, comparison.get_score(best, fold))
        return StepText(
            title,
            f"All six learn afresh without fold {fold + 1}, and are tested on it. "
            f"{self.format_subject(best)} scored {self.score_format(previous_score)} on fold {fold}, "
            f"and its {self.score_format.short_name} now {change}. "
            "The settings are the same: only the rows differ.",
            self.format_difference(best, second_best, fold),
        )

    def describe_means(self) -> StepText:
        score_format = self.score_format
        best = self.comparison.ranking[0]
        result = self.comparison.results[best]
        baseline_score = score_format(self.comparison.get_score(Model.BASELINE))
        return StepText(
            f"{self.format_subject(best)} averages {score_format(result.mean)}, "
            f"give or take {score_format(result.std)}",
            f"Its folds run from {score_format(result.scores.min())} to {score_format(result.scores.max())}. "
            "Each band is the spread: one standard deviation of the five scores, either side of their mean. "
            f"The chart now leaves out the baseline, at {baseline_score}.",
            self.format_mean(best),
        )

    def describe_conclusion(self) -> StepText:
        comparison = self.comparison
        linear_name = self.names[Model.LINEAR]
        ensemble = comparison.best_ensemble
        if comparison.compute_lead(comparison.ranking[0], Model.BASELINE) <= 0:
            title = "No model beats the baseline"
        elif comparison.ensemble_lead <= 0:
            title = f"No ensemble beats {linear_name}"
        elif comparison.has_clear_ensemble_lead:
            title = f"{self.format_subject(ensemble)} clearly beats {linear_name}"
        else:
            title = f"{self.format_subject(ensemble)} leads, but within the spread"
        if abs(comparison.ensemble_lead) > comparison.lead_threshold:
            finding = "Their means differ by more than the larger of their two spreads."
        else:
            finding = "Their means differ by no more than the larger of their two spreads."
        win_count = (comparison.ensemble_fold_leads > 0).sum()
        caption = join_sentences(
            f"An ensemble is a model of many trees, and the best here is {self.format_model(ensemble)}.",
            f"It beats {linear_name} on {win_count} of the {FOLD_COUNT} folds.",
            finding,
        )
        return StepText(title, caption, self.format_lead_with_threshold())

    def _explain_model(self, model: Model) -> str:
        if self.data.task.is_classification:
            weighted_sum = (
                "It adds up the columns, each times a weight, and turns the sum into a probability."
            )
        else:
            weighted_sum = "It adds up the columns, each times a weight."
        explanations = {
            Model.BASELINE: "It gives every row the same answer, so it is the score to beat.",
            Model.LINEAR: (
                f"{weighted_sum} It needs gaps filled and columns scaled, "
                "and both are learned from the four training folds alone."
            ),
            Model.TREE: (
                "Yes-or-no questions lead each row to a leaf, and all the rows in a leaf get the same answer."
            ),
            Model.FOREST: (
                f"It averages {self.setting_labels[Model.FOREST]}. A forest grows each tree on a random draw "
                f"of the rows, with at least {FOREST_MIN_SAMPLES_LEAF} in a leaf."
            ),
            Model.HISTOGRAM: (
                "Each tree corrects the ones before it, and cuts only between bins of values. "
                "The settings follow the defaults of scikit-learn's version, untuned."
            ),
            Model.XGBOOST: (
                "This is the real library, with small trees, "
                f"a slow rate of {XGBOOST_PARAMS['learning_rate']} "
                f"and {XGBOOST_PARAMS['subsample']:.0%} of the rows for each tree."
            ),
        }
        return explanations[model]


def format_dataset_heading(data: Dataset) -> str:
    return f"All {format_count(len(data), data.row_noun)}"
