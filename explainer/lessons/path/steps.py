"""The steps that take one row through a tree, a forest or a boosted model."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from explainer.animation.marks import Marks
from explainer.animation.timeline import Pane, Step, StepText
from explainer.lessons.path import plots, row_captions
from explainer.lessons.path.boosting_captions import BoostingPathCaptions
from explainer.lessons.path.compute import BoostingTrace, ForestTrace, TreeBatch, TreeTrace
from explainer.lessons.path.decision_path import DecisionPath, QuerySample
from explainer.lessons.path.ensemble_plots import draw_votes, draw_waterfall
from explainer.lessons.path.forest_captions import ForestPathCaptions
from explainer.lessons.path.tree_captions import TreePathCaptions, describe_decision
from explainer.plotting.tree_diagram import TreeDiagram


class PathPanes(NamedTuple):
    row: Pane
    rules: tuple[Pane, ...]  # a long path continues in the next pane
    model: Pane


class Section(NamedTuple):
    """The `Step` fields that one model's steps share."""

    phase: str
    chapter: int
    tree_id: int

    def create_step(self, text: StepText, scene: dict[str, Marks]) -> Step:
        return Step(text=text, phase=self.phase, chapter=self.chapter, scene=scene, tree_id=self.tree_id)


class PathStepBuilder:
    def __init__(self, panes: PathPanes, sample: QuerySample, paths: Sequence[DecisionPath]) -> None:
        """`paths` lists every path that will be displayed, so that the row's values are rounded once."""
        self.panes = panes
        self.sample = sample
        decisions = [decision for path in paths for decision in path]
        self.values = row_captions.format_row_values(sample, decisions)

    def iter_tree_steps(
        self,
        section: Section,
        trace: TreeTrace,
        captions: TreePathCaptions,
        create_diagram: Callable[[dict[int, str]], TreeDiagram],
    ) -> Iterator[Step]:
        """`create_diagram` receives the conditions on the path, by node, as rounded for this row."""
        path = trace.path
        diagram = create_diagram({decision.node: decision.condition for decision in path})

        def draw_tree(depth: int) -> dict[str, Marks]:
            return {self.panes.model.name: plots.draw_tree_path(diagram, path[:depth], captions.heading)}

        yield section.create_step(captions.describe_root(), self.draw_row(path) | draw_tree(0))
        for depth, decision in enumerate(path, 1):
            text = describe_decision(captions, decision, self.values[decision.feature.column])
            rules = plots.draw_rule_list(
                self.panes.rules, row_captions.PARTIAL_PATH_HEADING, path[:depth], tree=trace.tree
            )
            yield section.create_step(text, self.draw_row(path, [decision]) | rules | draw_tree(depth))
        rules = plots.draw_rule_list(
            self.panes.rules, row_captions.FULL_PATH_HEADING, path, captions.consequent, trace.tree
        )
        scene = self.draw_row(path, path) | rules | draw_tree(len(path))
        yield section.create_step(captions.describe_leaf(), scene)

    def iter_forest_steps(
        self, section: Section, trace: ForestTrace, captions: ForestPathCaptions
    ) -> Iterator[Step]:
        pane = self.panes.model
        for batch in trace.batches:
            scene = self._draw_batch_path(batch, captions.format_consequent(batch))
            scene[pane.name] = draw_votes(pane, trace, captions, batch, section.phase)
            yield section.create_step(captions.describe_batch(batch), scene)
        yield section.create_step(captions.describe_prediction(), scene)

    def iter_boosting_steps(
        self, section: Section, trace: BoostingTrace, captions: BoostingPathCaptions
    ) -> Iterator[Step]:
        def draw_sum(batch: TreeBatch) -> dict[str, Marks]:
            pane = self.panes.model
            return {pane.name: draw_waterfall(pane, trace, captions, batch, section.phase)}

        notes_pane = self.panes.rules[0]
        notes = plots.draw_notes(notes_pane, row_captions.INITIAL_SUM_HEADING, [captions.initial_sum_note])
        scene = self.draw_row(trace.batches[0].path) | {notes_pane.name: notes}
        yield section.create_step(captions.describe_start(), scene | draw_sum(TreeBatch(0, 0, ())))
        for batch in trace.batches:
            scene = self._draw_batch_path(batch, captions.format_consequent(batch))
            yield section.create_step(captions.describe_batch(batch), scene | draw_sum(batch))
        final_sum = draw_sum(TreeBatch(batch.end, batch.end, ()))
        yield section.create_step(captions.describe_prediction(), scene | final_sum)

    def draw_row(self, path: DecisionPath, highlighted: DecisionPath = ()) -> dict[str, Marks]:
        pane = self.panes.row
        return {pane.name: plots.draw_row_values(pane, self.sample, self.values, path, highlighted)}

    def _draw_batch_path(self, batch: TreeBatch, consequent: str) -> dict[str, Marks]:
        heading = row_captions.format_path_heading(batch.end)
        rules = plots.draw_rule_list(self.panes.rules, heading, batch.path, consequent)
        return self.draw_row(batch.path, batch.path) | rules
