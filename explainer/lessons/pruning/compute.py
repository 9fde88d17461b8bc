"""The cost-complexity pruning path of a tree, and the subtrees on it that the lesson shows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from explainer.analysis.evaluation import TreeEvaluation
from explainer.formatting.scores import ScoreFormat
from explainer.trees.pruning import PruningStep, iter_weakest_links

# A long path is scored at this many subtrees, of which fewer are shown.
MAX_SCORED_SUBTREES = 60
MAX_SHOWN_SUBTREES = 11


@dataclass(frozen=True, eq=False)
class Subtree:
    evaluation: TreeEvaluation
    link_count: int  # weakest links collapsed since the full tree

    @property
    def cost(self) -> float:
        """The impurity of the leaves, averaged over the training rows."""
        tree = self.evaluation.tree
        leaves = self.evaluation.leaf_nodes
        return _clamp_rounding_error(
            float(tree.impurity[leaves] @ tree.weight[leaves] / tree.weight[0]), self.evaluation
        )


@dataclass(frozen=True, eq=False)
class PruningStage:
    """The collapses between two consecutive shown subtrees. The costs and `alpha` are of the last link."""

    number: int  # from 1: the index of `after` in `PruningPath.subtrees`
    before: TreeEvaluation
    after: TreeEvaluation
    links: Sequence[PruningStep]

    @property
    def last_link(self) -> PruningStep:
        return self.links[-1]

    @property
    def alpha(self) -> float:
        return _clamp_rounding_error(self.last_link.alpha, self.before)

    @property
    def cost_after_link(self) -> float:
        return _clamp_rounding_error(self.last_link.cost, self.before)

    @property
    def cost_before_link(self) -> float:
        added_cost = self.alpha * self.last_link.removed_leaf_count
        return _clamp_rounding_error(self.cost_after_link - added_cost, self.before)

    @property
    def pruned_nodes(self) -> list[int]:
        """The internal nodes of `before` that are leaves of `after`."""
        return [node for node in self.after.leaf_nodes.tolist() if node in self.before.split_nodes]


@dataclass(frozen=True, eq=False)
class PruningPath:
    links: Sequence[PruningStep]  # every collapse, in order of increasing alpha
    subtrees: Sequence[Subtree]  # the shown ones, from the full tree to the root alone
    ccp_alpha: float
    requested_index: int  # of the subtree that `ccp_alpha` selects
    best_index: int  # of the subtree with the best test score

    @property
    def full(self) -> Subtree:
        return self.subtrees[0]

    @property
    def requested(self) -> Subtree:
        return self.subtrees[self.requested_index]

    @property
    def best(self) -> Subtree:
        return self.subtrees[self.best_index]

    @property
    def stages(self) -> list[PruningStage]:
        return [
            PruningStage(
                number, before.evaluation, after.evaluation, self.links[before.link_count : after.link_count]
            )
            for number, (before, after) in enumerate(pairwise(self.subtrees), 1)
        ]

    def get_alpha_range(self, subtree: Subtree) -> tuple[float, float]:
        """Return the half-open range of ccp_alpha that selects `subtree`. The root's ends at infinity."""
        bounds = [0.0, *(link.alpha for link in self.links), math.inf]
        low, high = bounds[subtree.link_count : subtree.link_count + 2]
        return _clamp_rounding_error(low, subtree.evaluation), _clamp_rounding_error(high, subtree.evaluation)


def compute_pruning_path(full: TreeEvaluation, ccp_alpha: float) -> PruningPath:
    """A subtree is identified here by its link count: the number of weakest links collapsed."""
    links = list(iter_weakest_links(full.tree))
    leaf_counts = full.leaf_count - np.cumsum([0, *(link.removed_leaf_count for link in links)])
    requested_count = _count_pruned_links(links, ccp_alpha)

    scored_counts = _select_log_spaced(_list_reachable_link_counts(links), leaf_counts, MAX_SCORED_SUBTREES)
    evaluations = {count: _collapse_links(full, links[:count]) for count in {requested_count, *scored_counts}}
    best = ScoreFormat(full.holdout.train).select_best(list(evaluations.values()))
    best_count = next(count for count, evaluation in evaluations.items() if evaluation is best)

    spaced_counts = _select_log_spaced(sorted(evaluations), leaf_counts, MAX_SHOWN_SUBTREES)
    shown_counts = sorted({requested_count, best_count, *spaced_counts})
    return PruningPath(
        links=links,
        subtrees=[Subtree(evaluations[count], count) for count in shown_counts],
        ccp_alpha=ccp_alpha,
        requested_index=shown_counts.index(requested_count),
        best_index=shown_counts.index(best_count),
    )


def _count_pruned_links(links: Sequence[PruningStep], ccp_alpha: float) -> int:
    # As in scikit-learn, 0 disables pruning, even of a split with no gain.
    if ccp_alpha == 0:
        return 0
    return next((index for index, link in enumerate(links) if link.alpha > ccp_alpha), len(links))


def _list_reachable_link_counts(links: Sequence[PruningStep]) -> list[int]:
    """No ccp_alpha separates links with equal alphas, so those are collapsed together."""
    inner_counts = [
        count
        for count, (link, next_link) in enumerate(pairwise(links), 1)
        if not math.isclose(link.alpha, next_link.alpha, rel_tol=1e-9)
    ]
    return [0, *inner_counts, len(links)]


def _select_log_spaced(link_counts: list[int], leaf_counts: np.ndarray, max_count: int) -> list[int]:
    """Return at most `max_count` of `link_counts`, whose leaf counts decrease by about a constant factor.

    A collapse matters more in a smaller tree. `leaf_counts` is (n_links + 1,), indexed by link count.
    """
    if len(link_counts) <= max_count:
        return link_counts
    log_sizes = np.log(leaf_counts[link_counts])
    target_sizes = np.linspace(log_sizes[0], 0, max_count)
    return sorted({link_counts[np.abs(log_sizes - size).argmin()] for size in target_sizes})


def _collapse_links(full: TreeEvaluation, links: Sequence[PruningStep]) -> TreeEvaluation:
    is_split = full.tree.feature >= 0
    for link in links:
        is_split[link.node : full.tree.last_descendant[link.node] + 1] = False
    return replace(full, split_nodes=frozenset(np.flatnonzero(is_split).tolist()))


def _clamp_rounding_error(cost: float, evaluation: TreeEvaluation) -> float:
    """Return 0 for a cost or alpha below 1e-12 of the root impurity. Both are differences of sums."""
    return cost if cost > 1e-12 * evaluation.tree.impurity[0] else 0.0
