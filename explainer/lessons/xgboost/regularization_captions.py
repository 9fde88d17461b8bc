"""Captions for the effect of each regularization parameter, and of tuning them together."""

import numpy as np

from explainer.animation.timeline import StepText
from explainer.formatting.formulas import format_proportion
from explainer.formatting.numbers import (
    SCIENTIFIC_THRESHOLD,
    NumberFormat,
    format_compact,
    format_percent,
    format_significant,
)
from explainer.formatting.scores import ScoreFormat
from explainer.lessons.common.newton.captions import format_test_improvement
from explainer.lessons.common.newton.evaluation import ModelEvaluation
from explainer.lessons.xgboost.captions import format_capacity, format_weight_formula
from explainer.lessons.xgboost.regularization_compute import (
    CAPACITY_PARAMS,
    SAMPLING_PARAMS,
    RegularizationEffects,
)
from explainer.text import capitalize_first, format_count, join_sentences, join_with_conjunction

DEFAULTS_LABEL = "defaults"
TUNING_STAGE_LABELS = (DEFAULTS_LABEL, "+ depth, rate", "+ sampling", "+ penalties")
UNSAMPLED_LABEL = "hidden"
LEAVES_HEADING = "Each dot is a leaf"
LIGHT_LEAVES_HEADING = "Each dot is a leaf; hollow ones are too light"
REWEIGHTED_LEAVES_HEADING = "Each dot is a leaf, with a trail from its old weight"
SPLITS_HEADING = "Each dot is a split; hollow ones gain too little"
HESSIAN_SUM_AXIS_TITLE = "H, the leaf's sum of hessians (log scale)"
GAIN_AXIS_TITLE = "gain (log scale)"
DEPTH_AXIS_TITLE = "depth"
ROUND_AXIS_TITLE = "round"
REGROWN_TREE_NAME = "Grown again"
ROW_SAMPLE_TREE_NAME = "On a sample of the rows"
FEATURE_SAMPLE_TREE_NAME = "On a sample of the features"
FIRST_TREE_NAME = "This model's first tree"


def format_root_gains_heading(listed_count: int, feature_count: int) -> str:
    if listed_count < feature_count:
        return f"Best gain at the root, unsampled, for {listed_count} of {feature_count} features"
    return "Best gain at the root, unsampled"


def format_curves_heading(score_format: ScoreFormat, has_previous_model: bool) -> str:
    score_name = capitalize_first(score_format.short_name)
    return f"{score_name} by round; faint: model before" if has_previous_model else f"{score_name} by round"


def format_tuning_gaps_heading(score_format: ScoreFormat) -> str:
    return f"Gap in {score_format.short_name} at the last round"


def _round_gap(score_format: ScoreFormat, model: ModelEvaluation) -> float:
    """Return the generalization gap as displayed, which is positive if the train score is better."""
    return score_format.compute_improvement(model.test_score, model.train_score)


def _format_changes(
    score_format: ScoreFormat, before: ModelEvaluation, after: ModelEvaluation
) -> tuple[str, str]:
    """Return the changes of the test score and of the generalization gap, as in “rises to 0.812”."""
    return (
        score_format.format_change(before.test_score, after.test_score),
        score_format.format_change(_round_gap(score_format, before), _round_gap(score_format, after)),
    )


class RegularizationCaptions:
    def __init__(self, effects: RegularizationEffects) -> None:
        self.effects = effects
        self.params = effects.params
        self.tree = effects.default_tree
        self.data = effects.default_round.data
        self.default_lambda = effects.default_round.params.reg_lambda
        self.round_count = effects.default_model.params.n_estimators
        self.score_format = ScoreFormat(self.data)

    @property
    def gaps_heading(self) -> str:
        return f"Gap in {self.score_format.short_name} after {self.round_count} rounds"

    @property
    def default_tree_name(self) -> str:
        return f"By default, λ = {format_compact(self.default_lambda)}"

    @property
    def reweighted_tree_name(self) -> str:
        return f"With λ = {format_compact(self.params.reg_lambda)}"

    @property
    def pruned_tree_name(self) -> str:
        return f"With gamma {self._gamma}"

    def describe_defaults(self) -> StepText:
        model = self.effects.default_model
        gap = _round_gap(self.score_format, model)
        if gap > 0:
            conclusion = (
                "A wide gap means that it has fitted noise. Five settings hold it back: try each alone."
            )
        else:
            conclusion = (
                "Here it does no worse on new rows. Five settings can hold a model back: try each alone."
            )
        return StepText(
            f"The defaults leave a train-test gap of {self.score_format(gap)}",
            f"The model has {format_capacity(model.params)}. {self.score_format.definition} {conclusion}",
            self.score_format.format_generalization_gap(model),
        )

    def describe_reg_lambda(self) -> StepText:
        round_ = self.effects.default_round
        reg_lambda = self.params.reg_lambda
        hessian_sums = self.tree.weight[self.tree.leaves]
        lightest_sums = round_.sum_gradients(round_.leaf_indices == self.tree.leaves[hessian_sums.argmin()])
        light_ratio = self.effects.compute_weight_ratio(lightest_sums.H)
        heavy_ratio = self.effects.compute_weight_ratio(hessian_sums.max())
        value = format_compact(reg_lambda)
        if reg_lambda == self.default_lambda:
            title = f"reg_lambda {value} is the default"
        elif NumberFormat(0).compare_values(100 * light_ratio, 100 * heavy_ratio) == 0:
            title = f"reg_lambda {value} treats these leaves about alike"
        elif reg_lambda > self.default_lambda:
            title = f"reg_lambda {value} shrinks light leaves most"
        else:
            title = f"reg_lambda {value} lets light leaves grow"
        return StepText(
            title,
            "λ is added to H, so it matters in light leaves: those with a small H. With the same cuts, "
            f"the lightest's weight becomes {format_percent(light_ratio, 0)} of what it was, and the "
            f"heaviest's {format_percent(heavy_ratio, 0)}. {self._describe_model('reg_lambda')}",
            f"lightest leaf:   {format_weight_formula(lightest_sums, reg_lambda)}",
        )

    def describe_weak_splits(self) -> StepText:
        split_count = len(self.tree.split_nodes)
        weak_count = self._count_weak_splits(self.tree.split_nodes.tolist())
        sentences = ["gamma is the price of a split: the least gain that it must bring."]
        if self.effects.is_gamma_automatic:
            sentences.append(f"It is 0 unless set, so try {self._gamma}, near this tree's median gain.")
        sentences.append("The exact search first grows the whole tree, and then asks each split to pay.")
        return StepText(
            f"{weak_count} of {format_count(split_count, 'split')} gain less than gamma",
            join_sentences(*sentences),
            format_proportion(f"splits that gain under {self._gamma}", weak_count, split_count),
        )

    def describe_gamma(self) -> StepText:
        unpruned_splits = self.effects.unpruned_splits
        if pruned_count := len(self.tree.split_nodes) - len(unpruned_splits):
            title = f"gamma {self._gamma} prunes {format_count(pruned_count, 'split')}"
        else:
            title = f"gamma {self._gamma} prunes nothing"
        if weak_count := self._count_weak_splits(unpruned_splits):
            weak_splits = format_count(weak_count, "weak one")
            rule = f"Pruning works upwards, so a strong split below spares {weak_splits}."
        else:
            rule = "Pruning works upwards from the leaves, and here no weak split is left."
        caption = join_sentences(rule, self._describe_model("gamma"))
        return StepText(title, caption, self._format_leaf_count_change(len(unpruned_splits) + 1))

    def describe_light_leaves(self) -> StepText:
        hessian_sums = self.tree.weight[self.tree.leaves]
        light_count = int(np.sum(hessian_sums < self.params.min_child_weight))
        limit = format_compact(self.params.min_child_weight)
        if self.data.task.is_classification:
            meaning = "Rows that the model is sure of add little to H, so a leaf needs more of them."
        else:
            meaning = "Here every hessian is 1, so H is simply the number of rows."
        return StepText(
            f"{light_count} of {format_count(len(hessian_sums), 'leaf')} have H under {limit}",
            f"min_child_weight is the least H that either side of a cut may have. {meaning}",
            format_proportion(f"leaves with H under {limit}", light_count, len(hessian_sums)),
        )

    def describe_min_child_weight(self) -> StepText:
        round_ = self.effects.rounds["min_child_weight"]
        leaves = round_.tree.leaves
        if round_.has_splits:
            result = f"The lightest leaf now has H = {format_significant(round_.tree.weight[leaves].min())}."
        else:
            result = "Here that rules out every cut."
        caption = join_sentences(
            "The search passes over any cut with a lighter side.",
            result,
            self._describe_model("min_child_weight"),
        )
        limit = format_compact(self.params.min_child_weight)
        return StepText(
            f"min_child_weight {limit} leaves a tree of {format_count(len(leaves), 'leaf')}",
            caption,
            self._format_leaf_count_change(len(leaves)),
        )

    def describe_subsample(self) -> StepText:
        subsample = self.params.subsample
        sampled_count = int(self.effects.sampled_row_mask.sum())
        unsampled_rows = format_count(len(self.data) - sampled_count, "row")
        if subsample < 1:
            effect = "Hidden rows add nothing to G or H, so each tree meets different noise."
        else:
            effect = "None is ever hidden, so every tree meets the same noise."
        return StepText(
            f"subsample {format_compact(subsample)} hides {unsampled_rows} from this tree",
            f"Each row joins each tree with a chance of {format_percent(subsample, 0)}. {effect} "
            f"{self._describe_model('subsample')}",
            format_proportion("rows used", sampled_count, len(self.data)),
        )

    def describe_colsample_bytree(self) -> StepText:
        sampled_features = self.effects.sampled_features
        unsampled_count = len(self.data.features) - len(sampled_features)
        if unsampled_count:
            lost_features = np.setdiff1d(self.tree.feature[self.tree.split_nodes], sampled_features)
            effect = f"Unsampled, this tree used {len(lost_features)} of those hidden here."
        else:
            effect = "Here that is all of them."
        value = format_compact(self.params.colsample_bytree)
        return StepText(
            f"colsample_bytree {value} hides {format_count(unsampled_count, 'feature')}",
            f"Each tree draws its own share of the features, and at least one. {effect} "
            f"{self._describe_model('colsample_bytree')}",
            format_proportion("features offered", len(sampled_features), len(self.data.features)),
        )

    @property
    def _gamma(self) -> str:
        """Only an automatic gamma can exceed SCIENTIFIC_THRESHOLD, and it has two significant digits."""
        gamma = self.params.gamma
        return format_significant(gamma, 2) if gamma > SCIENTIFIC_THRESHOLD else format_compact(gamma)

    def _count_weak_splits(self, split_nodes: list[int]) -> int:
        return int(np.sum(self.effects.default_round.gains[split_nodes] < self.params.gamma))

    def _describe_model(self, param_name: str) -> str:
        test_change, gap_change = _format_changes(
            self.score_format, self.effects.default_model, self.effects.models[param_name]
        )
        return (
            f"Over {self.round_count} rounds, test {self.score_format.short_name} {test_change} "
            f"and the gap {gap_change}."
        )

    def _format_leaf_count_change(self, leaf_count: int) -> str:
        default_count = len(self.tree.leaves)
        if leaf_count > default_count:
            return f"leaves gained  =  {leaf_count} − {default_count}  =  {leaf_count - default_count}"
        return f"leaves lost  =  {default_count} − {leaf_count}  =  {default_count - leaf_count}"


def describe_tuning_stage(
    score_format: ScoreFormat, param_names: tuple[str, ...], before: ModelEvaluation, after: ModelEvaluation
) -> StepText:
    """`param_names` is the element of TUNING_GROUPS in which `after` differs from `before`."""
    topic, change = _describe_param_change(param_names, after)
    old_gap = _round_gap(score_format, before)
    new_gap = _round_gap(score_format, after)
    narrowing = score_format.round_value(abs(old_gap) - abs(new_gap))
    improvement = format_test_improvement(score_format, before, after)
    if old_gap * new_gap < 0:
        title = f"{topic}: a reversed gap, {improvement} on test"
    elif narrowing > 0:
        title = f"{topic}: a narrower gap, {improvement} on test"
    elif narrowing < 0:
        title = f"{topic}: a wider gap, {improvement} on test"
    else:
        title = f"{topic}: the same gap, {improvement} on test"
    test_change, gap_change = _format_changes(score_format, before, after)
    sentences = [change, f"The test {score_format.short_name} {test_change} and the gap {gap_change}."]
    if narrowing > 0 and score_format.compute_improvement(before.test_score, after.test_score) < 0:
        sentences.append("A narrow gap is no use in itself: the test score is what counts.")
    return StepText(title, join_sentences(*sentences), score_format.format_generalization_gap(after))


def _describe_param_change(param_names: tuple[str, ...], model: ModelEvaluation) -> tuple[str, str]:
    """Return the topic of the title, and the start of the caption."""
    params = model.params
    if param_names == CAPACITY_PARAMS:
        change = f"Now combine settings. From the defaults, change to {format_capacity(params)}."
        return "A new depth and rate", change
    if param_names == SAMPLING_PARAMS:
        rows = format_percent(params.subsample, 0)
        features = format_percent(params.colsample_bytree, 0)
        return "Sampling", f"Also give each tree {rows} of the rows and {features} of the features."
    penalties = [
        f"reg_lambda {format_compact(params.reg_lambda)}",
        f"min_child_weight {format_compact(params.min_child_weight)}",
    ]
    if params.gamma:
        penalties.append(f"gamma {format_compact(params.gamma)}")
    return "Penalties", f"Also set {join_with_conjunction(penalties)}."
