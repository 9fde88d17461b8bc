"""Which panes show the row, its rules and the model, in each lesson that `explain` reuses."""

from explainer.lessons.adaboost import plots as adaboost
from explainer.lessons.boosting import plots as boosting
from explainer.lessons.bootstrap import plots as bootstrap
from explainer.lessons.common.tree_growth import panes as tree_growth
from explainer.lessons.path import lesson as path
from explainer.lessons.path.steps import PathPanes

# By `Timeline.panes`. A timeline has one set of panes, so the row's path uses those of the model's steps.
PATH_PANES_BY_LAYOUT = frozendict(
    {
        path.PANES: path.PATH_PANES,
        tree_growth.PANES: PathPanes(tree_growth.ROWS_PANE, (tree_growth.GAINS_PANE,), tree_growth.TREE_PANE),
        bootstrap.PANES: PathPanes(bootstrap.TREE_PANE, (bootstrap.FOREST_PANE,), bootstrap.BAG_PANE),
        boosting.PANES: PathPanes(
            boosting.MODEL_PANE, (boosting.LOSS_PANE, boosting.TREES_PANE), boosting.RESIDUALS_PANE
        ),
        adaboost.PANES: PathPanes(
            adaboost.ROWS_PANE, (adaboost.WEIGHTS_PANE, adaboost.ERRORS_PANE), adaboost.VOTE_PANE
        ),
    }
)
