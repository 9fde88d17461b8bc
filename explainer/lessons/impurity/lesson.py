"""Impurity measures, and the scores of a split: information gain, gain ratio, and CART's binary gain."""

from collections.abc import Iterator, Sequence

import numpy as np
import param

from explainer.animation.marks import Marks
from explainer.animation.timeline import Step, StepName, StepText, Timeline
from explainer.lessons.base import LessonDefinition
from explainer.lessons.impurity import captions, plots, split_captions
from explainer.lessons.impurity.agreement_compute import AgreementTrials, CandidateGains, run_agreement_trials
from explainer.lessons.impurity.compute import (
    BalancedSample,
    MultiwaySplit,
    compare_splits,
    draw_balanced_sample,
)
from explainer.lessons.impurity.node_plots import NodePlot
from explainer.lessons.impurity.plots import NODE_PANE, PANES, SCORE_PANE

PHASES = ("mix", "gain", "ratio", "CART")
MEASURES = ("Gini", "entropy", "variance")


class ImpurityStepBuilder:
    """Measures the impurity of a sample, and then scores its splits. Each phase is one chapter."""

    def __init__(self, sample: BalancedSample) -> None:
        self.sample = sample
        self.splits = compare_splits(sample)
        self.gain_examples = [*self.splits.example_splits, self.splits.id_split]
        self.row_formula = captions.build_row_formula(sample)
        self.node_plot = NodePlot(NODE_PANE, sample)
        self.table = plots.draw_sample_table(sample, [split.column for split in self.splits.example_splits])
        seek_steps = {
            split.column: StepName("gain", occurrence=index)
            for index, split in enumerate(self.gain_examples, 1)
        }
        self.ranking = plots.ColumnRanking([split.column for split in self.splits.c45_splits], seek_steps)

    def iter_steps(self, trials: AgreementTrials) -> Iterator[Step]:
        yield from self.measure_impurity()
        yield from self.score_by_gain()
        yield from self.score_by_gain_ratio()
        yield from self.score_binary_splits()
        yield from self.compare_criteria(trials)

    def measure_impurity(self) -> Iterator[Step]:
        sample = self.sample
        balanced_count = sample.rows_per_class // 2
        gini_counts = [*range(balanced_count + 1), sample.rows_per_class]
        seek_steps = {count: StepName("mix", occurrence=index) for index, count in enumerate(gini_counts, 1)}

        def create_mix_step(text: StepText, measure: str, positive_count: int) -> Step:
            measures = MEASURES[: MEASURES.index(measure) + 1]
            curves = plots.draw_impurity_curves(sample, measures, positive_count, seek_steps)
            return self._create_step("mix", text, self.node_plot.draw_mix(positive_count), curves)

        yield self._create_step(
            "mix", captions.describe_sample(sample), self.node_plot.draw_root(), self.table
        )
        for count in gini_counts:
            yield create_mix_step(captions.describe_gini(sample, count), "Gini", count)
        yield create_mix_step(captions.describe_entropy(sample, balanced_count), "entropy", balanced_count)
        if balanced_count > 1:
            yield create_mix_step(captions.describe_entropy(sample, 1), "entropy", 1)
        yield create_mix_step(captions.describe_variance(sample, 2), "variance", 2)

    def score_by_gain(self) -> Iterator[Step]:
        text = split_captions.describe_root(self.sample)
        yield self._create_step("gain", text, self.node_plot.draw_root(), self.table)
        for count, split in enumerate(self.gain_examples, 1):
            text = split_captions.describe_gain(self.splits, split)
            yield self._create_gain_step("gain", text, split, self.gain_examples[:count])
        text = split_captions.describe_gain_ranking(self.splits)
        yield self._create_gain_step("gain", text, self.splits.id_split, self.splits.c45_splits)

    def score_by_gain_ratio(self) -> Iterator[Step]:
        splits = self.splits
        text = split_captions.describe_split_information(splits.id_split)
        yield self._create_gain_step("ratio", text, splits.id_split, splits.c45_splits)
        examples = [splits.id_split, *splits.example_splits]
        for count, split in enumerate(examples, 1):
            text = split_captions.describe_gain_ratio(splits, split)
            yield self._create_ratio_step(text, split, examples[:count])
        text = split_captions.describe_gain_ratio_ranking(splits)
        eligible_splits = splits.eligible_splits
        ineligible_columns = [split.column for split in splits.c45_splits if split not in eligible_splits]
        yield self._create_ratio_step(text, splits.best_c45_splits[0], splits.c45_splits, ineligible_columns)

    def score_binary_splits(self) -> Iterator[Step]:
        splits = self.splits
        scored_splits = [split for split in splits.c45_splits if split.branch_count == 2]
        for multiway in self.gain_examples:
            if multiway.branch_count > 2:
                binary = splits.binary_split_by_column[multiway.column]
                scored_splits.append(binary)
                text = split_captions.describe_binary_split(self.sample, multiway, binary)
                yield self._create_cart_step(text, binary, scored_splits)
        text = split_captions.describe_binary_ranking(splits)
        yield self._create_cart_step(text, splits.best_cart_splits[0], splits.cart_splits)

    def compare_criteria(self, trials: AgreementTrials) -> Iterator[Step]:
        gains = CandidateGains.from_dataset(self.sample.dataset)
        node = self.node_plot.draw_split(
            self.splits.best_binary_split, captions.format_best_split_heading(gains)
        )
        text = captions.describe_candidates(gains)
        yield self._create_step("result", text, node, plots.draw_candidate_gains(gains))
        yield self._create_step("result", captions.describe_trials(trials), node, plots.draw_trials(trials))

    def _create_gain_step(
        self, phase: str, text: StepText, split: MultiwaySplit, scored_splits: Sequence[MultiwaySplit]
    ) -> Step:
        gains = {scored.column: scored.gain for scored in scored_splits}
        ranking = self.ranking.draw_scores(split_captions.GAIN_HEADING, gains, split.column)
        node = self.node_plot.draw_split(split, split_captions.format_c45_heading(split))
        return self._create_step(phase, text, node, ranking)

    def _create_ratio_step(
        self,
        text: StepText,
        split: MultiwaySplit,
        scored_splits: Sequence[MultiwaySplit],
        ineligible_columns: Sequence[str] = (),
    ) -> Step:
        ratios = {scored.column: scored.gain_ratio for scored in scored_splits}
        ranking = self.ranking.draw_scores(
            split_captions.GAIN_RATIO_HEADING, ratios, split.column, ineligible_columns
        )
        node = self.node_plot.draw_split(split, split_captions.format_c45_heading(split))
        return self._create_step("ratio", text, node, ranking)

    def _create_cart_step(
        self, text: StepText, split: MultiwaySplit, scored_splits: Sequence[MultiwaySplit]
    ) -> Step:
        gains = {scored.column: scored.gain for scored in scored_splits}
        ranking = self.ranking.draw_scores(split_captions.BINARY_GAIN_HEADING, gains, split.column)
        node = self.node_plot.draw_split(split, split_captions.CART_HEADING)
        return self._create_step("CART", text, node, ranking)

    def _create_step(self, phase: str, text: StepText, node_marks: Marks, score_marks: Marks) -> Step:
        return Step(
            text=text,
            phase=phase,
            chapter=(*PHASES, "result").index(phase),
            scene={NODE_PANE.name: node_marks, SCORE_PANE.name: score_marks},
            row_formula=self.row_formula,
        )


class ImpurityLesson(LessonDefinition):
    key = "impurity"
    question = "How is a mix of classes measured, and a split scored?"
    group = "Trees"
    summary = (
        "A dozen rows trace Gini, entropy and variance. Then come information gain and gain ratio, C4.5 "
        "against CART on an ID column, and how often Gini and entropy agree."
    )
    data_requirements = "classes; it takes the two commonest"
    default_dataset = "churn"
    thumbnail_step = 13
    suggested_settings = frozendict(
        {
            "Draw a dozen in which the ID gets lucky": {"random_state": 0},
            "Does gain ratio still help with 6 rows?": {"rows_per_class": 3},
            "Try a table that is sorted by class": {"data": "iris"},
        }
    )

    random_state = param.Integer(1, doc="Seeds the draw of rows.")
    rows_per_class = param.Integer(
        6, bounds=(3, 8), label="Rows per class", doc="How many rows are drawn from each of the two classes."
    )

    def build_timeline(self) -> Timeline:
        rng = np.random.default_rng(self.random_state)
        sample = draw_balanced_sample(self.dataset, self.rows_per_class, rng)
        steps = ImpurityStepBuilder(sample).iter_steps(run_agreement_trials(self.dataset, rng))
        return Timeline(tuple(steps), PANES, PHASES, "topic", captions.format_attribution(sample))
