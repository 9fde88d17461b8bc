"""The text of an imported tree's root and splits. It claims only what the model and the rows show."""

from explainer.adapters.model_with_data import TrainingDataMatch
from explainer.analysis.split_search import FeatureScan
from explainer.animation.timeline import StepText
from explainer.formatting.abbreviation import select_fitting_caption
from explainer.formatting.formulas import format_proportion
from explainer.formatting.numbers import choose_distinguishing_decimals, format_significant
from explainer.lessons.common.tree_growth.captions import choose_ranking_decimals, format_title_condition
from explainer.lessons.common.tree_growth.formulas import format_impurity_formula
from explainer.lessons.common.tree_growth.pane_captions import PaneCaptions
from explainer.lessons.explain.tree_compute import OpenedTree
from explainer.text import format_count, join_sentences

PANE_CAPTIONS = PaneCaptions(
    gain_curve_heading="Reconstructed gain of every cut",
    ranking_heading="Reconstructed gains, the model's cut first",
    empty_node_heading="No row gets here",
)
MAX_DECIMALS = 12


def format_tree_name(opened: OpenedTree) -> str:
    return "The tree" if opened.is_whole_model else f"Tree {opened.number}"


def format_row_count(opened: OpenedTree, node: int) -> str:
    return format_count(int(opened.tree.row_count[node]), opened.data.row_noun)


def describe_root(opened: OpenedTree, displayed_split_count: int) -> StepText:
    root = opened.select_node_samples(0)
    split_count = len(opened.tree.split_nodes)
    title, introduction = _introduce_rows(opened)
    sentences = [introduction]
    if opened.is_target_known and split_count:
        sentences.append(_define_gain(opened, root.impurity_name))
    if displayed_split_count < split_count:
        sentences.append(
            f"Shown: {displayed_split_count} of its {split_count:,} splits, at the top and on the row's path."
        )
    if opened.is_target_known:
        return StepText(title, join_sentences(*sentences), format_impurity_formula(root))
    return StepText(title, join_sentences(*sentences), f"rows  =  {round(root.total_weight)}")


def describe_split(opened: OpenedTree, node: int, scan: FeatureScan) -> StepText:
    gains = scan.plotted_candidates["gain"]
    peak_index = int(gains.argmax())
    if len(gains) == 1:
        curve = "The gain curve is reconstructed, and has only this cut."
    elif scan.node.are_tied(gains[peak_index], scan.gain):
        curve = "The gain curve is reconstructed, and the model's own cut, which is marked, is at its peak."
    else:
        curve = (
            "The gain curve is reconstructed. The model's own cut is marked, though on these rows the peak "
            f"is {scan.conditions[peak_index]}."
        )
    caption = join_sentences(_describe_partition(opened, node), curve)
    title_condition = format_title_condition(scan)
    if title_condition != scan.best_condition:
        caption = select_fitting_caption(f"The question is {scan.best_condition}. {caption}", caption)
    return StepText(f"The model splits on {title_condition}", caption, scan.gain_formula[scan.best_index])


def describe_unscored_split(opened: OpenedTree, node: int, condition: str) -> StepText:
    """Describe a split that has no gain curve."""
    tree = opened.tree
    title = f"The model splits on {condition}"
    stored_gain = f"gain recorded in training  =  {_format_stored_gain(opened, node)}"
    if not tree.row_count[node]:
        caption = "None of these rows reaches this node, so there is no gain curve to reconstruct."
        return StepText(title, caption, stored_gain)
    left_count, right_count = tree.row_count[[tree.left[node], tree.right[node]]]
    if not opened.is_target_known:
        reason = ""
    elif left_count and right_count:
        reason = f"They all have one {opened.data.target_name}, so no cut gains here."
    else:
        reason = "A cut that parts none of these rows gains nothing on them."
    caption = join_sentences(_describe_partition(opened, node), reason)
    left_proportion = format_proportion("sent left", left_count, tree.row_count[node])
    return StepText(title, caption, f"{left_proportion}      {stored_gain}")


def describe_ranking(
    opened: OpenedTree, node: int, scans: list[FeatureScan], better_split: FeatureScan | None
) -> StepText:
    """`scans[0]` is the stored split. `better_split` is the best on these rows, if it gains more."""
    stored = scans[0]
    decimals = choose_ranking_decimals(scans)
    if better_split is None:
        title = "No cut on these rows beats the model's"
        sentences = [
            f"Reconstructed, it gains {stored.node.format_gain(stored.gain, decimals)}.",
            _describe_runner_up(scans, decimals),
        ]
    else:
        unit = stored.gain_format.unit
        decimals = choose_distinguishing_decimals(better_split.gain / unit, stored.gain / unit, decimals)
        stored_gain = stored.node.format_gain(stored.gain, decimals)
        better_gain = stored.node.format_gain(better_split.gain, decimals)
        title = "The model's cut is not the best on these rows"
        sentences = [
            f"Reconstructed, it gains {stored_gain}, and {better_split.best_condition} would gain "
            f"{better_gain}.",
            _explain_suboptimal_split(opened, is_other_feature=better_split.feature != stored.feature),
        ]
    if opened.stored_statistics.has_hessian_gains:
        sentences.append(f"On its own scale the library recorded {_format_stored_gain(opened, node)}.")
    return StepText(title, join_sentences(*sentences), stored.gain_formula[stored.best_index])


def _introduce_rows(opened: OpenedTree) -> tuple[str, str]:
    """Return the root step's title, and the start of its caption."""
    name = format_tree_name(opened)
    rows = format_row_count(opened, 0)
    if opened.is_bootstrap_sample:
        caption = "A row counts once for each time it was drawn. Hollow rows were never drawn."
        return f"{name} starts from its bag of {rows}", caption
    if not opened.is_target_known:
        caption = "What it was fitted to cannot be confirmed from these rows, so its cuts get no gain curves."
        return f"{name}, by the amount that it adds", caption
    if opened.is_boosted:
        caption = "A residual is the truth less what the rounds before predict."
        if opened.fitted.training_weights is not None:
            caption = join_sentences(caption, "Each row counts by its weight.")
        return f"{name} is drawn over round {opened.number}'s residuals", caption
    return f"All {rows} start in one node", _describe_weights(opened)


def _describe_weights(opened: OpenedTree) -> str:
    fitted = opened.fitted
    if fitted.training_weights is not None:
        return "Each row counts by the weight that it had in training."
    if opened.data.training_data.sample_weight is not None:
        return "Each row counts by its weight in this round, reconstructed from the says before it."
    if fitted.imported_model.kind == "forest" and fitted.get_sample_counts(0) is None:
        return "Its bag is not known for these rows, so each counts once."
    if len(opened.tree.split_nodes):
        return "A node is a group of rows, and a cut is a question that parts it in two."
    return "The tree asks them no question."


def _define_gain(opened: OpenedTree, impurity_name: str) -> str:
    if opened.data.task.is_classification:
        return (
            f"A cut's gain is the fall in {impurity_name} (how mixed the classes are), reconstructed from "
            "these rows."
        )
    return (
        f"A cut's gain is the fall in {impurity_name} (how spread out the {opened.data.target_name} is), "
        "reconstructed from these rows."
    )


def _describe_partition(opened: OpenedTree, node: int) -> str:
    tree = opened.tree
    left_rows = format_row_count(opened, tree.left[node])
    return f"“Yes” sends {left_rows} left, and “no” sends {tree.row_count[tree.right[node]]:,} right."


def _describe_runner_up(scans: list[FeatureScan], decimals: int) -> str:
    if len(scans) == 1:
        return "No other feature can cut these rows."
    stored, runner_up = scans[:2]
    if stored.node.are_tied(runner_up.gain, stored.gain):
        return f"It ties with {runner_up.best_condition}."
    gain = stored.node.format_gain(runner_up.gain, decimals)
    return f"The runner-up, {runner_up.best_condition}, gains {gain}."


def _explain_suboptimal_split(opened: OpenedTree, is_other_feature: bool) -> str:
    match = opened.fitted.training_data_match
    if match is TrainingDataMatch.DIFFERENT:
        return "The model learned from other rows."
    if opened.hyperparameters.get("splitter") == "random":
        return "This kind of tree draws its thresholds at random."
    if is_other_feature and opened.samples_features:
        return "The model was offered only a random subset of the features."
    if match is not TrainingDataMatch.SAME:
        return "The model may have learned from other rows, targets or weights, or under constraints."
    if opened.stored_statistics.has_hessian_gains:
        return "The library picks its own candidates, and scores them with hessians."
    return "The model does not record why it passed that over."


def _format_stored_gain(opened: OpenedTree, node: int) -> str:
    return format_significant(opened.get_stored_gain(node), max_decimals=MAX_DECIMALS)
