"""The steps that take one row through an imported model."""

from collections.abc import Iterator
from functools import partial

from explainer.adapters.model_with_data import ModelWithData
from explainer.animation.timeline import Step
from explainer.formatting.numbers import NumberFormat
from explainer.lessons.explain import path_captions
from explainer.lessons.explain.compute import select_round_numbers, trace_adaboost
from explainer.lessons.explain.tree_compute import OpenedTree
from explainer.lessons.explain.tree_plots import OpenedTreeDiagram
from explainer.lessons.path.boosting_captions import BoostingPathCaptions
from explainer.lessons.path.compute import BoostingTrace, trace_boosting, trace_forest, trace_tree
from explainer.lessons.path.decision_path import QuerySample
from explainer.lessons.path.prediction_format import PredictionFormat
from explainer.lessons.path.steps import PathPanes, PathStepBuilder, Section


def iter_opened_tree_steps(
    section: Section,
    panes: PathPanes,
    opened: OpenedTree,
    sample: QuerySample,
    prediction_format: PredictionFormat,
) -> Iterator[Step]:
    trace = trace_tree(sample, opened.tree)
    create_diagram = partial(OpenedTreeDiagram, panes.model, opened)
    leaf_format = NumberFormat(create_diagram().decimals)
    captions = path_captions.ImportedTreePathCaptions(opened, sample, trace, prediction_format, leaf_format)
    builder = PathStepBuilder(panes, sample, [trace.path])
    return builder.iter_tree_steps(section, trace, captions, create_diagram)


def iter_ensemble_steps(
    section: Section,
    panes: PathPanes,
    fitted: ModelWithData,
    sample: QuerySample,
    prediction_format: PredictionFormat,
) -> Iterator[Step]:
    batch_ends = select_round_numbers(len(fitted.model.rounds))
    if fitted.imported_model.kind == "forest":
        forest_trace = trace_forest(sample, fitted.model, batch_ends)
        forest_captions = path_captions.create_forest_captions(forest_trace, prediction_format)
        builder = PathStepBuilder(panes, sample, [batch.path for batch in forest_trace.batches])
        return builder.iter_forest_steps(section, forest_trace, forest_captions)
    trace: BoostingTrace
    captions: BoostingPathCaptions
    class_index = prediction_format.class_index
    if fitted.imported_model.kind == "adaboost":
        trace = trace_adaboost(sample, fitted, class_index, batch_ends)
        captions = path_captions.AdaBoostPathCaptions(fitted, sample, trace, prediction_format)
    else:
        trace = trace_boosting(sample, fitted.get_row_model(sample.row_index), class_index, batch_ends)
        captions = path_captions.ImportedBoostingPathCaptions.from_trace(
            fitted, sample, trace, prediction_format
        )
    builder = PathStepBuilder(panes, sample, [batch.path for batch in trace.batches])
    return builder.iter_boosting_steps(section, trace, captions)
