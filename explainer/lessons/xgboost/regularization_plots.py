"""Scenes for each regularization parameter, and for tuning them together."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from explainer.animation.marks import Marks, create_mark, create_span, create_text
from explainer.animation.timeline import Scene, StepName
from explainer.formatting.numbers import SCIENTIFIC_THRESHOLD, format_compact, format_significant
from explainer.formatting.scores import ScoreFormat
from explainer.lessons.common.newton.captions import SCORE_LABELS
from explainer.lessons.common.newton.compute import NewtonRound
from explainer.lessons.common.newton.evaluation import ModelEvaluation
from explainer.lessons.common.newton.plots import (
    TEST_STYLE,
    TRAIN_STYLE,
    draw_generalization_gaps,
    draw_zero_line,
    select_colors,
)
from explainer.lessons.xgboost import regularization_captions as labels
from explainer.lessons.xgboost.captions import WEIGHT_AXIS_TITLE
from explainer.lessons.xgboost.plots import (
    BELOW_PANE,
    MAIN_BOX,
    LeafWeightDiagram,
    create_scene,
    draw_rows_by_leaf,
)
from explainer.lessons.xgboost.regularization_captions import DEFAULTS_LABEL, RegularizationCaptions
from explainer.lessons.xgboost.regularization_compute import RegularizationEffects
from explainer.plotting.axes import Axis, Box, Plot, compute_jitter, draw_dashed_line, draw_heading
from explainer.plotting.bar_chart import draw_bar_chart
from explainer.plotting.line_chart import LineChart, Series
from explainer.plotting.scatter import make_hollow
from explainer.plotting.theme import ACCENT, GRID_COLOR, MUTED
from explainer.trees import Tree

GAPS_BOX = Box.from_pane(BELOW_PANE, bottom_margin=4)
MAX_LISTED_FEATURES = 10
MIN_LISTED_UNSAMPLED_FEATURES = 3  # listed whatever their gain
LOG_AXIS_PADDING_FACTOR = 1.5


class RegularizationScenes:
    """`seek_steps` has the step of the default model, and then of each model in `effects.models`."""

    def __init__(
        self, effects: RegularizationEffects, captions: RegularizationCaptions, seek_steps: Sequence[StepName]
    ) -> None:
        self.effects = effects
        self.captions = captions
        self.seek_steps = seek_steps
        self.tree = effects.default_tree
        self.data = effects.default_round.data
        self.models = {DEFAULTS_LABEL: effects.default_model} | effects.models
        trees = [self.tree, effects.reweighted_tree, *(round_.tree for round_ in effects.rounds.values())]
        self.diagram = LeafWeightDiagram(self.data, trees)
        self.default_diagram = self.diagram.draw_tree(self.tree, captions.default_tree_name)

    def draw_defaults(self) -> Scene:
        models = [self.effects.default_model]
        curves = _draw_learning_curves(self.captions.score_format, models, 0, self.seek_steps[0])
        return create_scene(curves, self._draw_gaps(DEFAULTS_LABEL), self.default_diagram)

    def draw_reg_lambda(self) -> Scene:
        tree = self.effects.reweighted_tree
        plot = self._create_leaf_plot(0)
        marks = self._draw_leaves(plot, labels.REWEIGHTED_LEAVES_HEADING, tree, 0)
        x = marks["leaves"].columns["x"]
        y = marks["leaves"].columns["y"]
        old_y = plot.y_axis(self.tree.value[tree.leaves, 0])
        marks["trails"] = create_span("rules", x, old_y, x, y, stroke=GRID_COLOR, width=2).with_start(
            y1=old_y
        )
        diagram = self.diagram.draw_tree(tree, self.captions.reweighted_tree_name)
        return create_scene(marks, self._draw_gaps("reg_lambda"), diagram)

    def draw_weak_splits(self) -> Scene:
        splits = self._draw_splits(self.tree.split_nodes.tolist())
        return create_scene(splits, self._draw_gaps("reg_lambda"), self.default_diagram)

    def draw_gamma(self) -> Scene:
        unpruned_splits = self.effects.unpruned_splits
        diagram = self.diagram.draw_tree(self.tree, self.captions.pruned_tree_name, unpruned_splits)
        return create_scene(self._draw_splits(unpruned_splits), self._draw_gaps("gamma"), diagram)

    def draw_light_leaves(self) -> Scene:
        return create_scene(
            self._draw_weight_limit(self.tree), self._draw_gaps("gamma"), self.default_diagram
        )

    def draw_min_child_weight(self) -> Scene:
        tree = self.effects.rounds["min_child_weight"].tree
        leaves = self._draw_weight_limit(tree)
        diagram = self.diagram.draw_tree(tree, labels.REGROWN_TREE_NAME)
        return create_scene(leaves, self._draw_gaps("min_child_weight"), diagram)

    def draw_subsample(self, feature: int) -> Scene:
        round_ = self.effects.rounds["subsample"]
        marks = draw_rows_by_leaf(round_, feature)
        diagram = self.diagram.draw_tree(round_.tree, labels.ROW_SAMPLE_TREE_NAME)
        return create_scene(marks, self._draw_gaps("subsample"), diagram)

    def draw_colsample_bytree(self) -> Scene:
        tree = self.effects.rounds["colsample_bytree"].tree
        diagram = self.diagram.draw_tree(tree, labels.FEATURE_SAMPLE_TREE_NAME)
        return create_scene(self._draw_root_gains(), self._draw_gaps("colsample_bytree"), diagram)

    def _draw_gaps(self, last_visible_model: str) -> Marks:
        visible_count = list(self.models).index(last_visible_model) + 1
        captions = self.captions
        return draw_generalization_gaps(
            GAPS_BOX,
            captions.gaps_heading,
            captions.score_format,
            self.models,
            visible_count,
            self.seek_steps,
        )

    def _create_leaf_plot(self, min_child_weight: float) -> Plot:
        hessian_sums = [self.tree.weight.min(), self.tree.weight.max()]
        if min_child_weight:
            hessian_sums.append(min_child_weight)
        x_axis = _create_log_axis(hessian_sums, labels.HESSIAN_SUM_AXIS_TITLE)
        y_axis = Axis.from_values(self.diagram.all_weights, MAIN_BOX.y_range, WEIGHT_AXIS_TITLE)
        return Plot(MAIN_BOX, x_axis, y_axis)

    def _draw_leaves(self, plot: Plot, heading: str, tree: Tree, min_child_weight: float) -> Marks:
        """Plot each leaf's weight against its H. Leaves whose H is below `min_child_weight` are hollow."""
        leaves = tree.leaves
        weights = tree.value[leaves, 0]
        dots = create_mark(
            "pins",
            plot.x_axis(tree.weight[leaves]),
            plot.y_axis(weights),
            size=10,
            fill=select_colors(self.data, weights > 0),
            id=self.diagram.thumbnail.get_node_ids(tree)[leaves],
            first_leaf=leaves,
            last_leaf=leaves,
        )
        return _draw_log_axes(plot, heading) | {
            "zero": draw_zero_line(plot),
            "leaves": make_hollow(dots, tree.weight[leaves] < min_child_weight),
        }

    def _draw_weight_limit(self, tree: Tree) -> Marks:
        limit = self.effects.params.min_child_weight
        plot = self._create_leaf_plot(limit)
        heading = labels.LIGHT_LEAVES_HEADING if tree.weight.min() < limit else labels.LEAVES_HEADING
        marks = self._draw_leaves(plot, heading, tree, limit)
        return marks | _draw_limit(plot, limit) if limit else marks

    def _draw_splits(self, unpruned_splits: Collection[int]) -> Marks:
        """Plot each split's depth against its gain. Those below gamma are hollow, and pruned ones faint."""
        gamma = self.effects.params.gamma
        splits = self.tree.split_nodes
        gains = self.effects.default_round.gains[splits]
        depths = self.tree.depth[splits]
        x_axis = _create_log_axis([gains.min(), gains.max(), gamma], labels.GAIN_AXIS_TITLE)
        depth_labels = [str(depth) for depth in range(depths.max() + 1)]
        y_axis = Axis.from_bands(depth_labels, (MAIN_BOX.top, MAIN_BOX.bottom), labels.DEPTH_AXIS_TITLE)
        plot = Plot(MAIN_BOX, x_axis, y_axis)
        dots = create_mark(
            "pins",
            x_axis(gains),
            y_axis(depths + 0.5 * compute_jitter(len(splits))),
            size=11,
            fill=MUTED,
            alpha=np.where(np.isin(splits, list(unpruned_splits)), 1, 0.45),
            first_leaf=splits,
            last_leaf=self.tree.last_descendant[splits],
        )
        marks = _draw_log_axes(plot, labels.SPLITS_HEADING)
        return marks | {"splits": make_hollow(dots, gains < gamma)} | _draw_limit(plot, gamma)

    def _draw_root_gains(self) -> Marks:
        gains = self.effects.root_gains
        sampled = set(self.effects.sampled_features)
        ranking = np.argsort(-gains, kind="stable").tolist()
        unsampled = [feature for feature in ranking if feature not in sampled]
        priority = list(dict.fromkeys([*unsampled[:MIN_LISTED_UNSAMPLED_FEATURES], *ranking]))
        listed = sorted(priority[:MAX_LISTED_FEATURES], key=ranking.index)
        return draw_bar_chart(
            MAIN_BOX,
            labels.format_root_gains_heading(len(listed), len(ranking)),
            [self.data.features[feature].name for feature in listed],
            gains[listed],
            [
                format_significant(gains[feature]) if feature in sampled else labels.UNSAMPLED_LABEL
                for feature in listed
            ],
            [ACCENT if feature in sampled else GRID_COLOR for feature in listed],
        )


class TuningScenes:
    """`models` and `seek_steps` have one element per stage. Stage 0 is the default model."""

    def __init__(
        self, round_: NewtonRound, models: Sequence[ModelEvaluation], seek_steps: Sequence[StepName]
    ) -> None:
        self.models = models
        self.seek_steps = seek_steps
        self.score_format = ScoreFormat(round_.data)
        self.first_trees = [model.first_trees[round_.output_index] for model in models]
        self.diagram = LeafWeightDiagram(round_.data, self.first_trees[1:])

    def draw_stage(self, stage: int) -> Scene:
        heading = labels.format_tuning_gaps_heading(self.score_format)
        models = dict(zip(labels.TUNING_STAGE_LABELS, self.models, strict=True))
        return create_scene(
            _draw_learning_curves(self.score_format, self.models, stage, self.seek_steps[stage]),
            draw_generalization_gaps(
                GAPS_BOX, heading, self.score_format, models, stage + 1, self.seek_steps
            ),
            self.diagram.draw_tree(self.first_trees[stage], labels.FIRST_TREE_NAME),
        )


def _draw_learning_curves(
    score_format: ScoreFormat, models: Sequence[ModelEvaluation], model_index: int, step: StepName
) -> Marks:
    """Draw one model's scores by round, over the faint ones of the previous model. All set the axes."""
    box = MAIN_BOX
    rounds = sorted({round_number for model in models for round_number in model.rounds})
    x_axis = Axis.from_values_on_log_scale(rounds, box.x_range, labels.ROUND_AXIS_TITLE)
    y_axis = Axis.from_values(np.hstack([model.scores for model in models]), box.y_range)
    model = models[model_index]

    def create_series(name: str, scores: np.ndarray, style: Mapping[str, int], line_width: float) -> Series:
        values = np.full(len(rounds), np.nan)
        values[np.searchsorted(rounds, model.rounds)] = scores
        return Series(name, values, style["fill"], style["shape"], line_width)

    train_label, test_label = SCORE_LABELS
    series = [
        create_series(train_label, model.scores.train, TRAIN_STYLE, 2),
        create_series(test_label, model.scores.test, TEST_STYLE, 4),
    ]
    # The chart's mark names include its heading, which must be constant for the curves to tween.
    heading = labels.format_curves_heading(score_format, has_previous_model=False)
    marks = LineChart(Plot(box, x_axis, y_axis), heading, rounds, series, {rounds[0]: step}).draw_series()
    if model_index == 0:
        return marks
    previous = models[model_index - 1]
    for name, scores in zip(SCORE_LABELS, previous.scores, strict=True):
        marks[f"previous {name}"] = create_mark(
            "curves", x_axis(previous.rounds), y_axis(scores), stroke=GRID_COLOR, width=2
        )
    heading = labels.format_curves_heading(score_format, has_previous_model=True)
    return marks | draw_heading(heading, box.left, box.right - 140)


def _create_log_axis(values: Sequence[float], title: str) -> Axis:
    low = min(values) / LOG_AXIS_PADDING_FACTOR
    high = max(values) * LOG_AXIS_PADDING_FACTOR
    return Axis(low, high, *MAIN_BOX.x_range, title, is_log=True)


def _draw_log_axes(plot: Plot, heading: str) -> Marks:
    """Put x ticks at powers of ten, and also at three times each if there are fewer than four."""
    axis = plot.x_axis
    exponents = np.arange(np.floor(np.log10(axis.low)), np.log10(axis.high))
    multiples = [1, 3] if len(exponents) < 4 else [1]
    stride = 1 + len(exponents) // 6
    values = np.outer(10 ** exponents[::stride], multiples).ravel()
    x = axis(values)
    is_inside = (x > axis.start) & (x < axis.end - 30)
    tick_labels = [
        format_compact(value) if value < SCIENTIFIC_THRESHOLD else format_significant(value, 1)
        for value in values[is_inside]
    ]
    return plot.draw_axes(heading) | {"x ticks": create_text(x[is_inside], plot.box.bottom + 14, tick_labels)}


def _draw_limit(plot: Plot, value: float) -> Marks:
    x = float(plot.x_axis(value))
    return {"limit": draw_dashed_line(x, plot.box.top, x, plot.box.bottom, stroke=ACCENT)}
