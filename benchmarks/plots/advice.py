"""The piecewise-linear fits behind advice, and what advice claims beside what it achieves."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from millbench.methods.advice import PiecewiseSteps
from millbench.methods.plot_style import BLUE, RED, open_frame

_KIND_COLOURS = {"positive": RED, "plain": "#555555", "negative": BLUE}
_KIND_ADVICE = {"positive": "positive: lower it", "plain": "plain: leave it", "negative": "negative: raise it"}


def plot_fits(fits: Mapping[str, PiecewiseSteps], features: Sequence[str]) -> Figure:
    """A row for each method and a column for each feature. Dashes mark the change points."""
    figure = Figure(figsize=(max(7, 0.6 + 3.1 * len(features)), 0.8 + 2.5 * len(fits)), layout="constrained")
    grid = figure.subplots(len(fits), len(features), sharex="col", sharey="col", squeeze=False)
    for panels, (method, steps) in zip(grid, fits.items(), strict=True):
        panels[0].set_ylabel(f"{method}\nattribution", parse_math=False)
        intervals = steps.intervals()
        for axes, name in zip(panels, features, strict=True):
            axes.scatter(steps.values_[name], steps.attributions_[name], 7, "#bbbbbb", linewidths=0)
            for piece in intervals[intervals["feature"] == name].itertuples():
                ends = np.array([piece.low, piece.high])
                axes.plot(ends, steps.lines_[name](ends), color=_KIND_COLOURS[piece.kind], linewidth=2)
            for point in steps.lines_[name].change_points:
                axes.axvline(point, color="grey", linewidth=0.7, linestyle="--")
            open_frame(axes)
    for axes, name in zip(grid[-1], features, strict=True):
        axes.set_xlabel(name, parse_math=False)
    keys = [Line2D([], [], color=colour, linewidth=2) for colour in _KIND_COLOURS.values()]
    figure.legend(keys, _KIND_ADVICE.values(), loc="outside upper center", ncols=3, frameon=False)
    return figure


def plot_claims(rows: pd.DataFrame) -> Figure:
    """Each adviser's claimed and re-rolled defect rate, from rows of metric, method, value, low and high."""
    totals = rows.set_index(["metric", "method"])
    methods = totals.loc["defect_rate", "value"].sort_values(kind="stable").index
    figure = Figure(figsize=(7.5, 1.2 + 0.45 * len(methods)), layout="constrained")
    axes = figure.add_subplot(xlim=(-0.02, 1.02), ylim=(len(methods) - 0.5, -0.5))
    for metric, label, colour, offset in (
        ("claimed_defect_rate", "claimed by the predictor", BLUE, -0.14),
        ("defect_rate", "after rolling again", RED, 0.14),
    ):
        rates = totals.loc[metric, ["value", "low", "high"]].reindex(methods).astype(float)
        heights = np.arange(len(methods)) + offset
        axes.hlines(heights, rates["low"], rates["high"], colour)
        axes.plot(rates["value"], heights, "o", color=colour, label=label)
    axes.set_yticks(range(len(methods)), methods, parse_math=False)
    axes.xaxis.set_major_formatter(PercentFormatter(1, symbol=" %"))
    axes.set_xlabel("defective segments of the coils that were given advice")
    axes.grid(axis="x", color="#eeeeee")
    open_frame(axes)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure
