"""Invariance: transform the features, refit the tree, and compare it with the previous one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

import param

from explainer.animation.marks import Marks
from explainer.animation.timeline import Step, StepName, StepText, Timeline
from explainer.datasets import Dataset
from explainer.lessons.base import LessonDefinition
from explainer.lessons.invariance import captions, plots, rotation_captions
from explainer.lessons.invariance.compute import (
    FittedTree,
    MonotoneTransform,
    fit_original_tree,
    iter_monotone_transforms,
)
from explainer.lessons.invariance.plots import PANES, ROWS_PANE, TREE_PANE, SplitCountBar
from explainer.lessons.invariance.rotation_compute import (
    Rotation,
    RotationExperiment,
    run_rotation_experiment,
)
from explainer.lessons.parameters import create_max_depth_parameter
from explainer.training.tree_params import TreeParams

PHASES = ("change", "refit")
MAX_LEAF_COUNT = 20_000  # every leaf of every refitted tree is drawn


class InvarianceStepBuilder:
    """Each transform is a chapter. Its "change" step shows the old tree, and its "refit" step the new one."""

    def __init__(
        self, original: FittedTree, transforms: Sequence[MonotoneTransform], experiment: RotationExperiment
    ) -> None:
        self.original = original
        self.transforms = transforms
        self.experiment = experiment
        self.transform_plot = plots.TransformPlot(original)
        self.rotation_plot = plots.RotationPlot(experiment)
        self.chapter = 0
        self.tree_ids = count()
        # The bars of the result step, which are appended as their steps are created.
        self.transform_bars: list[SplitCountBar] = []
        self.rotation_bars: list[SplitCountBar] = []

    def iter_steps(self, full_dataset: Dataset) -> Iterator[Step]:
        yield self.show_original(full_dataset)
        for transform in self.transforms:
            yield self.apply_transform(transform)
            yield self.refit_transformed(transform)
        yield self.fit_synthetic_target()
        for rotation in self.experiment.rotations:
            yield self.rotate_rows(rotation)
            rotated_step = self.refit_rotated(rotation)
            yield rotated_step
        yield self.standardize_rows()
        yield self.project_rows()
        yield self.refit_projected()
        yield self.refit_real_target()
        yield self.summarize_result(rotated_step)

    def show_original(self, full_dataset: Dataset) -> Step:
        fit = self.original
        self.transform_bars.append(
            SplitCountBar(captions.ORIGINAL_BAR_LABEL, fit.split_count, StepName("start"))
        )
        text = captions.describe_start(fit, full_dataset)
        tree = plots.draw_tree(fit, captions.ORIGINAL_TREE_HEADING)
        return self._create_step("start", text, fit.dataset, self.transform_plot.draw_original(), tree)

    def apply_transform(self, transform: MonotoneTransform) -> Step:
        self.chapter += 1
        text = captions.describe_transform(transform)
        rows = self.transform_plot.draw_transformed(
            transform, self.original.tree, captions.OLD_SPLITS_HEADING
        )
        tree = plots.draw_tree(self.original, captions.ORIGINAL_TREE_HEADING)
        return self._create_step("change", text, transform.refitted.dataset, rows, tree)

    def refit_transformed(self, transform: MonotoneTransform) -> Step:
        fit = transform.refitted
        self.transform_bars.append(self._create_bar(captions.BAR_LABEL_BY_KIND[transform.kind], fit))
        rows = self.transform_plot.draw_transformed(transform, fit.tree, captions.NEW_SPLITS_HEADING)
        tree = plots.draw_tree(fit, captions.NEW_TREE_HEADING)
        return self._create_step("refit", captions.describe_refit(transform), fit.dataset, rows, tree)

    def fit_synthetic_target(self) -> Step:
        self.chapter += 1
        fit = self.experiment.horizontal
        self.rotation_bars.append(self._create_bar(rotation_captions.HORIZONTAL_BAR_LABEL, fit))
        text = rotation_captions.describe_synthetic_target(fit)
        return self._create_synthetic_refit_step(text, fit, rotation_captions.HORIZONTAL_HEADING)

    def rotate_rows(self, rotation: Rotation) -> Step:
        self.chapter += 1
        dataset = rotation.refitted.dataset
        text = rotation_captions.describe_rotation(self.experiment, rotation)
        heading = rotation_captions.format_old_splits_heading(rotation)
        rows = self.rotation_plot.draw_partition(dataset, rotation.previous.tree, heading)
        tree = plots.draw_tree(rotation.previous, captions.OLD_TREE_HEADING)
        return self._create_step("change", text, dataset, rows, tree)

    def refit_rotated(self, rotation: Rotation) -> Step:
        fit = rotation.refitted
        self.rotation_bars.append(self._create_bar(rotation_captions.format_bar_label(rotation), fit))
        text = rotation_captions.describe_refit(rotation)
        return self._create_synthetic_refit_step(
            text, fit, rotation_captions.format_new_splits_heading(rotation)
        )

    def standardize_rows(self) -> Step:
        self.chapter += 1
        fit = self.experiment.standardized
        self.rotation_bars.append(self._create_bar(rotation_captions.STANDARDIZED_BAR_LABEL, fit))
        text = rotation_captions.describe_standardization(self.experiment)
        return self._create_synthetic_refit_step(text, fit, rotation_captions.STANDARDIZED_HEADING)

    def project_rows(self) -> Step:
        dataset = self.experiment.projected.dataset
        text = rotation_captions.describe_projection(self.experiment)
        rows = self.rotation_plot.draw_rows(dataset, rotation_captions.PROJECTED_HEADING)
        tree = plots.draw_tree(self.experiment.standardized, captions.OLD_TREE_HEADING)
        return self._create_step("change", text, dataset, rows, tree)

    def refit_projected(self) -> Step:
        fit = self.experiment.projected
        self.rotation_bars.append(self._create_bar(rotation_captions.PROJECTED_BAR_LABEL, fit, occurrence=-1))
        text = rotation_captions.describe_projected_fit(self.experiment)
        return self._create_synthetic_refit_step(text, fit, rotation_captions.PROJECTED_HEADING)

    def refit_real_target(self) -> Step:
        self.chapter += 1
        fit = self.experiment.real_target
        text = rotation_captions.describe_real_target(self.original, fit)
        rows = self.rotation_plot.draw_real_target(rotation_captions.REAL_TARGET_HEADING)
        tree = plots.draw_tree(fit, rotation_captions.REAL_TARGET_TREE_HEADING)
        return self._create_step("refit", text, fit.dataset, rows, tree)

    def summarize_result(self, rotated_step: Step) -> Step:
        """Show the rows of `rotated_step` beside the split count of each tree."""
        self.chapter += 1
        bars = plots.draw_split_counts(
            {
                captions.BAR_GROUP_TITLE: self.transform_bars,
                rotation_captions.BAR_GROUP_TITLE: self.rotation_bars,
            }
        )
        return replace(
            rotated_step,
            text=rotation_captions.describe_result(self.transforms, self.experiment),
            phase="result",
            chapter=self.chapter,
            scene={**rotated_step.scene, TREE_PANE.name: bars},
        )

    def _create_bar(self, label: str, fit: FittedTree, occurrence: int = 0) -> SplitCountBar:
        """The bar seeks to a "refit" step of the current chapter."""
        return SplitCountBar(label, fit.split_count, StepName("refit", self.chapter, occurrence))

    def _create_synthetic_refit_step(self, text: StepText, fit: FittedTree, heading: str) -> Step:
        rows = self.rotation_plot.draw_partition(fit.dataset, fit.tree, heading)
        tree = plots.draw_tree(fit, captions.NEW_TREE_HEADING)
        return self._create_step("refit", text, fit.dataset, rows, tree)

    def _create_step(self, phase: str, text: StepText, dataset: Dataset, rows: Marks, tree: Marks) -> Step:
        return Step(
            text=text,
            phase=phase,
            chapter=self.chapter,
            scene={ROWS_PANE.name: rows, TREE_PANE.name: tree},
            tree_id=next(self.tree_ids),
            row_formula=captions.build_row_formula(dataset, self.original.dataset),
        )


class InvarianceLesson(LessonDefinition):
    key = "invariance"
    question = "Which changes to the features does a tree notice?"
    group = "Trees"
    summary = (
        "Rescaling, a logarithm and a wild value change nothing. Rotating a made-up target turns one cut "
        "into a staircase, and scaling with PCA can undo that."
    )
    data_requirements = "two numeric features"
    default_dataset = "iris"
    thumbnail_step = 13
    suggested_settings = frozendict(
        {
            "Is a full tree just as unmoved?": {"max_depth": None},
            "Can PCA undo a turn of 20°?": {"angle": 20},
            "Do more rows need more steps?": {"data": "breast-cancer"},
        }
    )

    max_depth = create_max_depth_parameter(2)
    angle = param.Integer(
        45, bounds=(3, 90), label="Rotation", doc="How far the rows are turned, in degrees."
    )

    def estimate_budget_fraction(self, row_count: int) -> float:
        leaf_count = row_count if self.max_depth is None else min(row_count, 2**self.max_depth)
        return leaf_count / MAX_LEAF_COUNT

    def build_timeline(self) -> Timeline:
        tree_params = TreeParams(max_depth=self.max_depth)
        original = fit_original_tree(self.dataset, tree_params, self.random_state)
        transforms = list(iter_monotone_transforms(original, tree_params, self.random_state))
        experiment = run_rotation_experiment(original.dataset, self.angle, tree_params, self.random_state)
        steps = InvarianceStepBuilder(original, transforms, experiment).iter_steps(self.dataset)
        return Timeline(tuple(steps), PANES, PHASES, "change", original.dataset.attribution)
