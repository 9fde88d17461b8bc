"""Fitted trees and ensembles, as immutable arrays."""

from explainer._kernel.tree_training import StopReason
from explainer.trees.ensemble import Ensemble
from explainer.trees.tree import Tree

__all__ = ["Ensemble", "StopReason", "Tree"]
