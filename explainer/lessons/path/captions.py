"""The text that introduces the three models and compares their predictions."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explainer.animation.timeline import StepText
from explainer.lessons.path.boosting_captions import FittedBoostingCaptions
from explainer.lessons.path.compute import ModelComparison
from explainer.lessons.path.decision_path import QuerySample
from explainer.lessons.path.forest_captions import ForestPathCaptions
from explainer.lessons.path.prediction_format import PredictionFormat
from explainer.lessons.path.row_captions import format_original_row_name, format_row_name
from explainer.lessons.path.tree_captions import FittedTreeCaptions
from explainer.text import format_count, join_sentences, join_with_conjunction

MODEL_NAMES = ("tree", "forest", "boosting")
MODEL_POSSESSIVES = ("the tree's", "the forest's", "the boosted model's")
MODELS_HEADING = "The three models"
TRUE_VALUE_LABEL = "truth"
TREE_AXIS_TITLE = "tree"
DECISION_BOUNDARY_LABEL = "even chance"
MAX_LISTED_OVERRIDES = 3


@dataclass(frozen=True, eq=False)
class ComparisonCaptions:
    comparison: ModelComparison

    @cached_property
    def prediction_format(self) -> PredictionFormat:
        return PredictionFormat.from_dataset(
            self.comparison.sample.reference_data, self.comparison.class_index
        )

    @property
    def tree(self) -> FittedTreeCaptions:
        return FittedTreeCaptions(self.comparison.tree, self.prediction_format)

    @property
    def forest(self) -> ForestPathCaptions:
        return ForestPathCaptions(
            self.comparison.forest,
            self.prediction_format,
            first_tree_sentence=(
                "A forest grows each tree on a random resample of the rows, and sends this row down them all."
            ),
            next_tree_sentence=(
                "This tree learned from another resample, and the row takes its own path through it."
            ),
            regression_result_sentence=f"The single tree said {self.tree.prediction}.",
        )

    @property
    def boosting(self) -> FittedBoostingCaptions:
        return FittedBoostingCaptions(self.comparison.boosting, self.prediction_format)

    @property
    def result_heading(self) -> str:
        return "Three answers" if self.comparison.sample.y_true is None else "Three answers, and the truth"

    def list_models(self) -> list[str]:
        leaf_count = len(self.comparison.tree.tree.leaves)
        tree_count = len(self.comparison.forest.votes)
        return [
            f"one tree, with {format_count(leaf_count, 'leaf')}",
            f"a forest, which averages {format_count(tree_count, 'tree')}",
            f"boosting, which adds up {format_count(tree_count, 'round')}",
        ]

    def describe_start(self) -> StepText:
        sample = self.comparison.sample
        data = sample.reference_data
        other_rows = format_count(len(data), data.row_noun)
        if columns := sample.overridden_columns:
            is_listed = len(columns) <= MAX_LISTED_OVERRIDES
            overrides = join_with_conjunction(columns) if is_listed else f"{len(columns)} values"
            caption = (
                f"It is {format_original_row_name(sample)} with {overrides} typed in, so it has no true "
                f"answer. Purple marks it among the other {other_rows}, from which the models learned."
            )
        else:
            caption = (
                f"Purple marks it among the other {other_rows}. The models learned from those and have never "
                f"seen this one, so they must work out “{data.target_name}” from its values."
            )
        title = f"Three models are asked about {format_row_name(sample)}"
        return StepText(title, caption, self.tree.format_node_formula(0))

    def describe_result(self) -> StepText:
        prediction_format = self.prediction_format
        outputs = map(prediction_format.format_output, self.comparison.predictions)
        formula = "     ".join(f"{name} {output}" for name, output in zip(MODEL_NAMES, outputs, strict=True))
        y_true = self.comparison.sample.y_true
        if y_true is None:
            return StepText(self._format_agreement_title(), self._describe_override_effect(), formula)
        if prediction_format.is_classification:
            title = self._format_accuracy_title(y_true)
        else:
            title = self._format_closest_title(y_true)
        caption = (
            f"The truth is {prediction_format.format_true_value(y_true)}. A tree reads one leaf, a forest "
            "averages one leaf per tree, and boosting adds them up. One row cannot say which model is best: "
            "that takes many held-out rows."
        )
        return StepText(title, caption, formula)

    def _format_accuracy_title(self, y_true: float) -> str:
        row_name = format_row_name(self.comparison.sample)
        correct_count = np.count_nonzero(self.comparison.predictions.argmax(axis=1) == y_true)
        titles = (
            f"All three miss {row_name}",
            f"One of three gets {row_name} right",
            f"Two of three get {row_name} right",
            f"All three get {row_name} right",
        )
        return titles[correct_count]

    def _format_closest_title(self, y_true: float) -> str:
        errors = np.abs(self.comparison.predictions[:, 0] - y_true)
        names = [MODEL_NAMES[index] for index in np.flatnonzero(errors == errors.min())]
        return f"Closest on this row: {join_with_conjunction(names)}"

    def _format_agreement_title(self) -> str:
        prediction_format = self.prediction_format
        predictions = self.comparison.predictions
        ((mode, model_count),) = Counter(map(prediction_format.format_prediction, predictions)).most_common(1)
        if model_count == len(MODEL_NAMES):
            return f"All three say {mode}"
        if prediction_format.is_classification:
            return f"Two of three say {mode}" if model_count == 2 else "All three disagree"
        lowest = prediction_format.format_value(predictions.min())
        highest = prediction_format.format_value(predictions.max())
        return f"The answers run from {lowest} to {highest}"

    def _describe_override_effect(self) -> str:
        comparison = self.comparison
        changed_models = [
            name
            for name, original, overridden in zip(
                MODEL_POSSESSIVES,
                comparison.original_predictions[:, comparison.class_index],
                comparison.predictions[:, comparison.class_index],
                strict=True,
            )
            if not self.prediction_format.are_displayed_equal(original, overridden)
        ]
        row_name = format_original_row_name(comparison.sample)
        if not changed_models:
            effect = (
                f"The rings are the same models' answers for {row_name} as the table has it: typing moved "
                "none of them."
            )
        elif len(changed_models) == len(MODEL_NAMES):
            effect = (
                f"The rings are the same models' answers for {row_name} as the table has it: typing moved "
                "all three."
            )
        else:
            effect = (
                f"The rings are the same models' answers for {row_name} as the table has it: typing moved "
                f"only {join_with_conjunction(changed_models)}."
            )
        return join_sentences("A typed row has no true answer to check against.", effect)


def format_output_axis_title(prediction_format: PredictionFormat) -> str:
    output_name = prediction_format.output_name
    return f"probability of {output_name}" if prediction_format.is_classification else output_name


def format_class_prediction_label(predicted_class: str, probability: str, displayed_class: str) -> str:
    return f"says {predicted_class} ({probability} {displayed_class})"


def describe_constant_target(sample: QuerySample) -> str:
    row_name = format_original_row_name(sample)
    return f"Without {row_name}, “{sample.dataset.target_name}” has one value: nothing to learn."
