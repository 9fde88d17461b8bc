"""The text of one row's path through an imported model, up to its prediction."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from explainer.adapters.model_with_data import ModelWithData
from explainer.animation.timeline import StepText
from explainer.formatting.formulas import format_proportion
from explainer.formatting.numbers import NumberFormat, choose_decimals, format_percent, round_operands
from explainer.lessons.explain.captions import choose_constant_target_decimals
from explainer.lessons.explain.compute import AdaBoostTrace
from explainer.lessons.explain.leaf_captions import get_leaf_templates
from explainer.lessons.explain.split_captions import format_row_count, format_tree_name
from explainer.lessons.explain.tree_compute import OpenedTree
from explainer.lessons.path import boosting_captions
from explainer.lessons.path.compute import BoostingTrace, ForestTrace, TreeBatch, TreeTrace
from explainer.lessons.path.decision_path import PathDecision, QuerySample
from explainer.lessons.path.forest_captions import ForestPathCaptions
from explainer.lessons.path.prediction_format import PredictionFormat
from explainer.lessons.path.row_captions import format_row_name
from explainer.lessons.path.tree_captions import summarize_path
from explainer.text import capitalize_first, format_count, join_sentences

MAX_EXTRA_SUM_DECIMALS = 3
# Both are keyed by the result of `compare_with_library`.
_REGRESSION_COMPARISONS = frozendict(
    {
        True: "The library gives this same answer for {row}.",
        False: "The library gives a different answer. The replayed trees give this one for {row}.",
        None: "The library was not called. The model's trees give this answer for {row}.",
    }
)
_CLASSIFICATION_COMPARISONS = frozendict(
    {
        True: "The library gives this same answer for {row}, with a probability of {probability}.",
        False: (
            "The library gives a different answer. The replayed trees give this one for {row}, with a "
            "probability of {probability}."
        ),
        None: (
            "The library was not called. The model's trees give this answer for {row}, with a probability "
            "of {probability}."
        ),
    }
)


@dataclass(frozen=True, eq=False)
class ImportedTreePathCaptions:
    """Implements `TreePathCaptions`. `leaf_format` formats a boosted tree's leaf values."""

    opened: OpenedTree
    sample: QuerySample
    trace: TreeTrace
    prediction_format: PredictionFormat
    leaf_format: NumberFormat

    @property
    def heading(self) -> str:
        return format_tree_name(self.opened)

    @property
    def consequent(self) -> str:
        return get_leaf_templates(self.opened).consequent.format(value=self._format_leaf_value())

    def describe_root(self) -> StepText:
        row_name = format_row_name(self.sample).capitalize()
        if self.opened.is_whole_model:
            title = f"{row_name} starts at the root of the tree"
        else:
            title = f"{row_name} starts at the root of tree {self.opened.number}"
        caption = "It is the purple marker. Each node asks about one column, and the answer picks the branch."
        return StepText(title, caption, self.format_node_formula(0))

    def describe_missing_value(self, decision: PathDecision) -> str:
        return f"The model sends such gaps along “{decision.branch_label}”."

    def describe_child(self, decision: PathDecision) -> str:
        rows = format_row_count(self.opened, decision.child)
        if self.opened.is_bootstrap_sample:
            return f"That branch holds {rows} of its bag."
        return f"That branch holds {rows} of this table."

    def describe_leaf(self) -> StepText:
        conclusion = get_leaf_templates(self.opened).conclusion.format(value=self._format_leaf_value())
        if self.trace.path:
            caption = summarize_path(self.trace.path, conclusion)
        else:
            caption = "The tree asks no question, so every row gets this answer."
        return StepText(capitalize_first(conclusion), caption, self.format_node_formula(self.trace.leaf))

    def format_node_formula(self, node: int) -> str:
        """Return the node's proportion of the given rows, with what the model stores for the node."""
        opened = self.opened
        row_counts = opened.tree.row_count
        proportion = format_proportion(f"{opened.data.row_noun}s here", row_counts[node], row_counts[0])
        if opened.stored_statistics.has_target_statistics:
            return self._format_stored_value(node, proportion)
        if opened.is_boosted and opened.tree.feature[node] < 0:
            return f"{proportion}      added  =  {self.leaf_format(opened.stored_tree.value[node, 0])}"
        return proportion

    def _format_stored_value(self, node: int, proportion: str) -> str:
        prediction_format = self.prediction_format
        stored = self.opened.stored_tree
        value = stored.value[node, prediction_format.class_index]
        weight = stored.weight[node]
        if self.opened.tree_params.criterion == "absolute_error":
            median = prediction_format.format_value(value)
            return f"{proportion}      in training, median {prediction_format.output_name}  =  {median}"
        class_weight = value * weight
        has_fractional_class_weight = (
            prediction_format.is_classification and abs(class_weight - round(class_weight)) > 1e-6
        )
        if weight % 1 or has_fractional_class_weight:
            output = prediction_format.format_output(stored.value[node])
            return f"{proportion}      in training, by weight  =  {output}"
        return f"in training, {prediction_format.format_mean_formula(round(weight), value)}"

    def _format_leaf_value(self) -> str:
        if self.opened.is_boosted:
            return self.leaf_format(self.trace.prediction[0])
        return self.prediction_format.format_prediction(self.trace.prediction)


@dataclass(frozen=True, eq=False)
class ImportedBoostingPathCaptions:
    """Implements `BoostingPathCaptions` for a model whose leaf values include the learning rate."""

    fitted: ModelWithData
    sample: QuerySample
    trace: BoostingTrace
    prediction_format: PredictionFormat

    @classmethod
    def from_trace(
        cls, fitted: ModelWithData, sample: QuerySample, trace: BoostingTrace, base_format: PredictionFormat
    ) -> Self:
        """Add decimals to `base_format` until a typical leaf has two significant digits."""
        typical_leaf_size = np.median(np.abs(np.diff(trace.sums)))
        max_decimals = base_format.decimals + MAX_EXTRA_SUM_DECIMALS
        decimals = int(np.clip(choose_decimals(typical_leaf_size, 2), base_format.decimals, max_decimals))
        return cls(fitted, sample, trace, replace(base_format, decimals=decimals))

    @property
    def axis_title(self) -> str:
        return boosting_captions.format_margin_title(self.trace.link, self.prediction_format)

    @property
    def initial_sum_note(self) -> str:
        if self.fitted.base_margin is None:
            return boosting_captions.describe_initial_sum(self.trace, self.prediction_format)
        return f"This row's sum starts at {self.prediction_format.number_format(self.trace.sums[0])}."

    def describe_start(self) -> StepText:
        initial_sum = self.prediction_format.number_format(self.trace.sums[0])
        output_name = self.prediction_format.output_name
        if self.fitted.base_margin is None:
            origin = "Every row starts at the model's base value, and each tree adds one leaf."
        else:
            origin = "Every row starts at its own base_margin, and each tree adds one leaf."
        meanings = {
            "identity": "The sum is the prediction.",
            "log": "The sum is the logarithm of the prediction.",
            "logistic": f"The sum is the log-odds of {output_name}.",
            "softmax": f"The sum is the score of {output_name}. Each class has a sum of its own.",
        }
        title = f"{format_row_name(self.sample).capitalize()}'s sum starts at {initial_sum}"
        return StepText(title, join_sentences(origin, meanings[self.trace.link]), f"start  =  {initial_sum}")

    def describe_batch(self, batch: TreeBatch) -> StepText:
        update = boosting_captions.format_sum_update(self.trace, batch, self.prediction_format)
        if batch.size == 1:
            caption = (
                f"The row's leaf in this tree adds {update.leaf_total}, with the learning rate included."
            )
        else:
            caption = join_sentences(
                boosting_captions.describe_update_directions(self.trace, batch),
                f"The row's leaves in them total {update.leaf_total}.",
            )
        return StepText(update.title, caption, _format_sum_formula(update))

    def describe_prediction(self) -> StepText:
        if self.prediction_format.is_classification:
            prediction = _get_predicted_class(self.fitted, self.sample)
        else:
            prediction = self.prediction_format.format_prediction(self.trace.prediction)
        return boosting_captions.describe_inverse_link(self.trace, self.prediction_format, prediction)

    def format_consequent(self, batch: TreeBatch) -> str:
        leaf_value = self.trace.sum_leaf_values(batch.end - 1, batch.end)
        return f"add {self.prediction_format.number_format(leaf_value)}"


@dataclass(frozen=True, eq=False)
class AdaBoostPathCaptions:
    """Implements `BoostingPathCaptions` for the running total of the votes for the displayed class."""

    fitted: ModelWithData
    sample: QuerySample
    trace: AdaBoostTrace
    prediction_format: PredictionFormat

    @property
    def axis_title(self) -> str:
        return f"votes of {self.prediction_format.output_name}"

    @property
    def initial_sum_note(self) -> str:
        return boosting_captions.describe_initial_sum(self.trace, self.prediction_format)

    def describe_start(self) -> StepText:
        class_name = self.prediction_format.output_name
        return StepText(
            f"{format_row_name(self.sample).capitalize()} starts with no votes",
            f"Each tree gives its whole say to one class. The sum counts the votes for {class_name}.",
            "start  =  0",
        )

    def describe_batch(self, batch: TreeBatch) -> StepText:
        prediction_format = self.prediction_format
        if batch.size == 1:
            caption = f"This tree's leaf says to {self.format_consequent(batch)}."
        else:
            vote_count = np.count_nonzero(
                self.trace.votes[batch.start : batch.end, prediction_format.class_index]
            )
            caption = (
                f"Of these {batch.size} trees, {vote_count} vote for {prediction_format.output_name} and add "
                "their says."
            )
        update = boosting_captions.format_sum_update(self.trace, batch, prediction_format)
        return StepText(update.title, caption, _format_sum_formula(update))

    def describe_prediction(self) -> StepText:
        class_votes = self.trace.sums[-1]
        all_votes = self.trace.votes.sum()
        numerator, denominator, fraction = round_operands(
            np.divide, [class_votes, all_votes], class_votes / all_votes, self.prediction_format.decimals
        )
        class_name = self.prediction_format.output_name
        return StepText(
            f"The vote goes to {_get_predicted_class(self.fitted, self.sample)}",
            "The class with the most votes wins. The library's probabilities are a softmax of the votes, "
            "and so differ from their shares.",
            f"share of the votes for {class_name}  =  {numerator[0]} / {denominator[0]}  =  {fraction[0]}",
        )

    def format_consequent(self, batch: TreeBatch) -> str:
        votes = self.trace.votes[batch.end - 1]
        estimator_weight = self.prediction_format.number_format(votes.max())
        return f"vote {self.prediction_format.format_prediction(votes)}, with a say of {estimator_weight}"


def create_prediction_format(fitted: ModelWithData, class_index: int) -> PredictionFormat:
    if (decimals := choose_constant_target_decimals(fitted)) is not None:
        return PredictionFormat(fitted.data, class_index, decimals)
    return PredictionFormat.from_dataset(fitted.data, class_index)


def create_forest_captions(trace: ForestTrace, prediction_format: PredictionFormat) -> ForestPathCaptions:
    """An imported forest may not have been trained on bootstrap samples, so the text claims none."""
    return ForestPathCaptions(
        trace,
        prediction_format,
        first_tree_sentence="The forest sends this row down all of its trees.",
        next_tree_sentence="The row takes its own path through this tree.",
    )


def describe_model_prediction(
    fitted: ModelWithData, sample: QuerySample, prediction_format: PredictionFormat, formula: str | None
) -> StepText:
    """`formula` derives the prediction. It is None if the path covered only one tree of an ensemble."""
    model = fitted.imported_model
    prediction, predicted_index = fitted.predict_row(sample.row_index)
    row_name = format_row_name(sample)
    library_agrees = fitted.compare_with_library(sample.row_index)
    if prediction_format.is_classification:
        title = f"Your {model.name} predicts {fitted.data.class_names[predicted_index]}"
        probability = format_percent(prediction[predicted_index])
        sentences = [
            _CLASSIFICATION_COMPARISONS[library_agrees].format(row=row_name, probability=probability)
        ]
    else:
        title = f"Your {model.name} predicts {prediction_format.format_prediction(prediction)}"
        sentences = [_REGRESSION_COMPARISONS[library_agrees].format(row=row_name)]
    if model.library == "xgboost" and not model.knows_missing_value:
        sentences.append("It assumes that only NaN is missing; the missing parameter changes that.")
    if fitted.has_target:
        true_value = prediction_format.format_true_value(fitted.data.y[sample.row_index])
        sentences.append(f"The true value in the table is {true_value}.")
    if formula is None:
        trees = format_count(len(fitted.model.trees), "tree")
        formula = f"with {trees} in all:   {prediction_format.format_output(prediction)}"
    return StepText(title, join_sentences(*sentences), formula)


def _format_sum_formula(update: boosting_captions.SumUpdate) -> str:
    return f"sum  =  {update.previous_sum} + {update.leaf_operand}  =  {update.new_sum}"


def _get_predicted_class(fitted: ModelWithData, sample: QuerySample) -> str:
    """Return the class by the library's own rule for ties."""
    _, class_index = fitted.predict_row(sample.row_index)
    return fitted.data.class_names[class_index]
