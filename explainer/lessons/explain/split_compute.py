"""The gain curve of an imported tree's split, reconstructed from the given rows."""

from dataclasses import replace

import numpy as np

from explainer._kernel.tree_training import CANDIDATE_DTYPE
from explainer.analysis.split_search import FeatureScan, NodeSamples
from explainer.trees import Tree


def scan_stored_split(samples: NodeSamples, tree: Tree, node: int, search: FeatureScan | None) -> FeatureScan:
    """Return a scan of the node's feature whose `best_candidate` is the stored split, whatever its gain.

    `search` is the ordinary scan of that feature over `samples`, or None if it has no valid split.
    """
    feature = int(tree.feature[node])
    threshold = tree.threshold[node]
    category_ranks = None
    if samples.data.features[feature].is_category:
        codes = np.arange(len(samples.data.features[feature].levels))
        goes_left = np.ones(len(codes), bool)
        if (left_categories := tree.get_left_categories(node)) is not None:
            goes_left = left_categories.take(codes, mode="clip")
            threshold = goes_left.sum() - 0.5
        order = codes if search is None or search.category_ranks is None else search.category_ranks[codes]
        category_ranks = _rank_categories(goes_left, order)

    def create_scan(thresholds: np.ndarray) -> FeatureScan:
        candidates = np.zeros(len(thresholds), CANDIDATE_DTYPE)
        candidates["threshold"] = thresholds
        candidates["missing_left"] = tree.missing_left[node]
        return FeatureScan(samples, feature, candidates, candidates[0], category_ranks)

    stored_scan = create_scan(np.array([threshold]))
    stored = _score_candidates(stored_scan)
    values = stored_scan.values
    distinct_values = np.unique(values[~np.isnan(values)]).astype(float)
    if category_ranks is not None and len(distinct_values) > 1:
        others = _score_candidates(create_scan(distinct_values[:-1] + 0.5))
    elif category_ranks is None and search is not None:
        others = search.all_candidates
    else:
        others = stored[:0]
    # A candidate between the same two values as the stored threshold is the same split.
    intervals = np.searchsorted(distinct_values, others["threshold"], "right")
    stored_interval = np.searchsorted(distinct_values, threshold, "right")
    candidates = np.concatenate([others[intervals != stored_interval], stored], dtype=stored.dtype)
    candidates = candidates[np.argsort(candidates["threshold"], kind="stable")]
    return FeatureScan(samples, feature, candidates, stored[0], category_ranks, tree.is_strict)


def find_better_split(stored: FeatureScan) -> FeatureScan | None:
    """Return the best scan of any feature in the node, unless the `stored` split is at least as good."""
    best = max([stored, *stored.node.scan_features()], key=lambda scan: scan.gain)
    return None if stored.node.are_tied(best.gain, stored.gain) else replace(best, strict=stored.strict)


def _rank_categories(goes_left: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Return the rank of each category code: left ones first, and each side by the sort key `order`.

    `order` is reversed if it starts on the right side.
    """
    if goes_left.any() and not goes_left.all():
        first_right = np.nanmin(np.append(order[~goes_left], np.inf))
        if first_right < order[goes_left].min():
            order = -order
    return np.argsort(np.lexsort((order, ~goes_left))).astype(float)


def _score_candidates(scan: FeatureScan) -> np.ndarray:
    """Return a copy of `scan.all_candidates` with their gains."""
    samples = scan.node
    children = scan.child_statistics[0]
    child_impurity = sum(child.weight / samples.total_weight * child.impurity for child in children)
    candidates = scan.all_candidates.copy()
    candidates["gain"] = np.maximum(0, samples.impurity - child_impurity)
    return candidates
