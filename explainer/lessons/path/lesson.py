"""How does a model reach its answer for one row?"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import param

from explainer.animation.timeline import Action, Click, Clickable, Pane, Step, StepName, Timeline
from explainer.datasets.typed_row import parse_overrides
from explainer.errors import InputError, UnsuitableTable
from explainer.lessons.base import LessonDefinition
from explainer.lessons.parameters import Text, create_min_samples_leaf_parameter
from explainer.lessons.path.captions import MODELS_HEADING, ComparisonCaptions, describe_constant_target
from explainer.lessons.path.comparison_plots import draw_comparison
from explainer.lessons.path.compute import FittedModels, compare_models, fit_models, select_plot_features
from explainer.lessons.path.decision_path import QuerySample
from explainer.lessons.path.plots import draw_notes
from explainer.lessons.path.row_captions import FOLLOW_ROW_LABEL
from explainer.lessons.path.row_picker import draw_row_picker
from explainer.lessons.path.steps import PathPanes, PathStepBuilder, Section
from explainer.plotting.layout import LEFT_SIDEBAR
from explainer.plotting.tree_diagram import TreeDiagram
from explainer.training.tree_params import TreeParams

ROW_PANE, RULES_PANE, MODEL_PANE = PANES = LEFT_SIDEBAR.create_panes("row", "rules", "model")
PATH_PANES = PathPanes(ROW_PANE, (RULES_PANE,), MODEL_PANE)
TREE = Section("tree", chapter=0, tree_id=0)
FOREST = Section("forest", chapter=1, tree_id=1)
BOOSTING = Section("boosting", chapter=2, tree_id=2)
RESULT = Section("result", chapter=3, tree_id=3)
PHASES = (TREE.phase, FOREST.phase, BOOSTING.phase)
MAX_SMALL_PICKER_ROWS = 120


class PathLesson(LessonDefinition):
    key = "path"
    question = "How does a model reach its answer for one row?"
    group = "Trees"
    summary = (
        "One row, picked or typed, and left out of training, goes through a tree rule by rule, a forest "
        "vote by vote, and a boosted sum."
    )
    default_dataset = "churn"
    thumbnail_step = 5
    suggested_settings = frozendict(
        {
            "What if this customer had a two-year contract?": {"typed": "contract = two year"},
            "Follow a customer with a missing value": {"row": 60},
            "Predict a number instead": {"data": "diabetes"},
        }
    )

    row = param.Integer(
        2,
        bounds=(1, 10_000_000),
        softbounds=(1, 100),
        label="Row",
        doc="The row to follow, counted from 1. The models learn from all the others.",
    )
    typed = Text(
        placeholder="column = value, …",
        label="Change its values",
        doc="Changes to the row, as in tenure_months = 3, contract = two year. Blank or missing is a gap.",
    )
    max_depth = param.Integer(
        3, bounds=(1, 6), label="Depth limit", doc="The most questions on any path, in all three models."
    )
    min_samples_leaf = create_min_samples_leaf_parameter()
    n_estimators = param.Integer(
        30, bounds=(1, 100), label="Trees", doc="The trees in the forest, and the rounds of boosting."
    )
    learning_rate = param.Number(
        0.3, bounds=(0.01, 1), step=0.01, label="Learning rate", doc="Scales each boosted tree's correction."
    )

    def __init__(self, data: Any = None, target: str | None = None, /, **settings: Any) -> None:
        super().__init__(data, target, **settings)
        # Parsed on construction, so that the app reports an error while the input still holds the text.
        self.overrides = parse_overrides(self.typed, self.dataset) if self.typed else {}

    @classmethod
    def depends_on_dataset(cls, name: str) -> bool:
        return name == "row" or super().depends_on_dataset(name)

    def build_timeline(self) -> Timeline:
        data = self.dataset
        if self.row > len(data):
            raise InputError(f"row must be from 1 to {len(data):,} for this table, not {self.row:,}.")
        sample = QuerySample.from_dataset(data, self.row - 1, self.overrides)
        if len(np.unique(sample.reference_data.y)) < 2:
            raise UnsuitableTable(describe_constant_target(sample))
        tree_params = TreeParams(max_depth=self.max_depth, min_samples_leaf=self.min_samples_leaf)
        models = fit_models(
            sample.reference_data, tree_params, self.n_estimators, self.learning_rate, self.random_state
        )
        return Timeline(tuple(_iter_steps(sample, models)), PANES, PHASES, "model", data.source)


def _iter_steps(sample: QuerySample, models: FittedModels) -> Iterator[Step]:
    comparison = compare_models(sample, models)
    captions = ComparisonCaptions(comparison)
    builder = PathStepBuilder(PATH_PANES, sample, comparison.paths)
    plot_features = select_plot_features(sample.dataset, models.forest)
    row_values = builder.draw_row(comparison.tree.path)
    small_picker = {
        RULES_PANE.name: draw_row_picker(RULES_PANE, sample, plot_features, MAX_SMALL_PICKER_ROWS)
    }

    def create_diagram(conditions: dict[int, str]) -> TreeDiagram:
        decimals = captions.prediction_format.decimals
        return TreeDiagram(
            MODEL_PANE, sample.reference_data, models.tree, rules=conditions, decimals=decimals
        )

    scene = row_values | {
        RULES_PANE.name: draw_notes(RULES_PANE, MODELS_HEADING, captions.list_models()),
        MODEL_PANE.name: draw_row_picker(MODEL_PANE, sample, plot_features),
    }
    yield _enable_row_selection(TREE.create_step(captions.describe_start(), scene), MODEL_PANE)

    root_step, *path_steps = builder.iter_tree_steps(TREE, comparison.tree, captions.tree, create_diagram)
    yield _enable_row_selection(replace(root_step, scene={**root_step.scene, **small_picker}), RULES_PANE)
    yield from path_steps
    yield from builder.iter_forest_steps(FOREST, comparison.forest, captions.forest)
    yield from builder.iter_boosting_steps(BOOSTING, comparison.boosting, captions.boosting)

    last_steps = [StepName(phase, occurrence=-1) for phase in PHASES]
    scene = row_values | small_picker
    scene[MODEL_PANE.name] = draw_comparison(MODEL_PANE, comparison, captions, last_steps)
    yield _enable_row_selection(RESULT.create_step(captions.describe_result(), scene), RULES_PANE)


def _enable_row_selection(step: Step, picker_pane: Pane) -> Step:
    return replace(step, clickable=Clickable(picker_pane.name, _create_follow_action))


def _create_follow_action(click: Click) -> Action | None:
    if click.row is None:
        return None
    return Action(FOLLOW_ROW_LABEL, {"row": click.row + 1, "typed": ""}, StepName(TREE.phase))
