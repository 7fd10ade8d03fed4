"""Attributions of several methods side by side: over many rows, and for one."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from millbench.methods.plot_style import BLUE, RED
from millbench.records.arrays import Floats

_TOWARD, _AWAY = RED, BLUE
_SWARM_BINS = 60


def plot_summaries(rows: pd.DataFrame, attributions: Mapping[str, Floats], shown: int = 15) -> Figure:
    """A panel for each method, with its most influential inputs. A dot is a row, coloured by the input's rank."""
    figure, panels = _panels(list(attributions), min(shown, rows.shape[1]))
    ranks, span = rows.rank(pct=True).to_numpy(), max(float(np.ptp(values)) for values in attributions.values())
    for axes, values in zip(panels, attributions.values(), strict=True):
        order = np.argsort(-np.abs(values).mean(axis=0), kind="stable")[:shown]
        for height, column in enumerate(order):
            offsets = _swarm(values[:, column], span)
            dots = axes.scatter(values[:, column], height + offsets, 9, ranks[:, column], cmap="coolwarm", linewidths=0)
            dots.set_clim(0, 1)
        axes.axvline(0, color="grey", linewidth=0.6, zorder=0)
        _label(axes, [str(rows.columns[column]) for column in order])
    bar = figure.colorbar(dots, ax=panels, aspect=40, label="value of the input")
    bar.set_ticks([0, 1], labels=["low", "high"])
    figure.supxlabel("attribution to the probability of a defect", fontsize="medium")
    return figure


def plot_waterfalls(row: pd.Series, prediction: float, attributions: Mapping[str, Floats], shown: int = 9) -> Figure:
    """For each method, the way from its base value up to one row's prediction."""
    figure, panels = _panels(list(attributions), min(shown + 1, len(row)), row_height=0.36)
    for axes, values in zip(panels, attributions.values(), strict=True):
        order = np.argsort(-np.abs(values), kind="stable")
        names = [f"{row.index[column]} = {row.iloc[column]:,.5g}" for column in order[:shown]]
        steps = values[order[:shown]]
        if rest := len(order[shown:]):
            names, steps = [*names, f"{rest} others"], np.append(steps, values[order[shown:]].sum())
        starts = prediction - np.cumsum(steps)
        bars = axes.barh(range(len(steps)), steps, 0.65, starts, color=np.where(steps > 0, _TOWARD, _AWAY))
        axes.bar_label(bars, [f"{step:+.3f}" for step in steps], padding=2, fontsize="small")
        for value in (starts[-1], prediction):
            axes.axvline(value, color="grey", linewidth=0.6, linestyle="--", zorder=0)
        axes.use_sticky_edges = False
        axes.margins(x=0.2)
        axes.set_xlabel(f"probability of a defect: from {starts[-1]:.3f} to {prediction:.3f}")
        _label(axes, names)
    return figure


def _panels(titles: Sequence[str], rows: int, row_height: float = 0.3) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(max(6, 0.6 + 4.4 * len(titles)), 1.3 + row_height * rows), layout="constrained")
    panels = list(figure.subplots(1, len(titles), sharex=True, squeeze=False)[0])
    for axes, title in zip(panels, titles, strict=True):
        axes.set_title(title, parse_math=False)
        axes.spines[["top", "right", "left"]].set_visible(False)
    return figure, panels


def _label(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), names, fontsize="small", parse_math=False)
    axes.tick_params(axis="y", length=0)
    axes.set_ylim(len(names) - 0.4, -0.6)


def _swarm(values: Floats, span: float) -> Floats:
    """Heights that stack the dots of a bin to either side, so that the width shows their density."""
    places = pd.Series(values).groupby(np.round(_SWARM_BINS * values / (span or 1.0))).cumcount().to_numpy()
    layers = np.ceil(places / 2) * (-1.0) ** places
    return np.asarray(0.4 * layers / max(np.abs(layers).max(), 4))
