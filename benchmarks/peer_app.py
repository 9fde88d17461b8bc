"""The boosting lesson as Panel's documentation would build it: a Player widget that drives DynamicMaps."""

from functools import lru_cache
from typing import NamedTuple

import holoviews as hv
import numpy as np
import panel as pn
from sklearn.ensemble import GradientBoostingRegressor

from explainer.datasets import load_dataset

hv.extension("bokeh")
hv.renderer("bokeh").webgl = False  # canvas is faster without a GPU

dataset = load_dataset("sine", size=int(pn.state.session_args["rows"][0]))
x = dataset.X[dataset.plotted_indices, 0]
y = dataset.y[dataset.plotted_indices]
grid = np.linspace(0, 6, 400)


class StagedResults(NamedTuple):
    row_predictions: list[np.ndarray]  # before each round
    grid_predictions: list[np.ndarray]  # after each round
    tree_predictions: list[np.ndarray]
    losses: np.ndarray


@lru_cache(maxsize=1)
def fit_model(learning_rate: float) -> StagedResults:
    model = GradientBoostingRegressor(learning_rate=learning_rate, max_depth=2, n_estimators=40)
    model.fit(dataset.X, dataset.y)
    return StagedResults(
        row_predictions=[np.full(len(y), dataset.y.mean()), *model.staged_predict(x[:, None])],
        grid_predictions=list(model.staged_predict(grid[:, None])),
        tree_predictions=[tree.predict(grid[:, None]) for tree in model.estimators_[:, 0]],
        losses=model.train_score_,
    )


def plot_model(round_index: int, learning_rate: float) -> hv.Overlay:
    return hv.Scatter((x, y)) * hv.Curve((grid, fit_model(learning_rate).grid_predictions[round_index]))


def plot_residuals(round_index: int, learning_rate: float) -> hv.Overlay:
    results = fit_model(learning_rate)
    residuals = hv.Scatter((x, y - results.row_predictions[round_index]), "x", "residual")
    return residuals * hv.Curve((grid, results.tree_predictions[round_index]), "x", "residual")


def plot_loss(round_index: int, learning_rate: float) -> hv.Curve:
    return hv.Curve(fit_model(learning_rate).losses[: round_index + 1], "round", "loss")


def plot_recent_trees(round_index: int, learning_rate: float) -> hv.Path:
    recent_trees = fit_model(learning_rate).tree_predictions[max(0, round_index - 5) : round_index + 1]
    return hv.Path([(grid + 7 * slot, values) for slot, values in enumerate(recent_trees)], ["slot", "value"])


player = pn.widgets.Player(start=0, end=39)
slider = pn.widgets.FloatSlider(start=0.01, end=1, value=0.3)
plots = [
    hv.DynamicMap(pn.bind(create_plot, player, slider)).opts(width=600, height=height)
    for create_plot, height in (
        (plot_model, 368),
        (plot_residuals, 368),
        (plot_loss, 140),
        (plot_recent_trees, 140),
    )
]
pn.Column(pn.Row(*plots[:2]), pn.Row(*plots[2:]), player, slider).servable()
