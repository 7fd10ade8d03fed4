"""A faulty coil beside its twin: the same coil, rolled without the fault."""

from collections.abc import Iterable, Sequence
from math import ceil

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

FAULTY_COLOUR, TWIN_COLOUR, ACTIVE_COLOUR = "#d55e00", "#0072b2", "#fbeec1"


def plot_twin(
    signals: pd.DataFrame,
    twin: pd.DataFrame,
    channels: Sequence[str],
    active_s: Iterable[Sequence[float]] = (),
    title: str = "",
) -> Figure:
    """A panel for each channel against ``time_s``, with the ``[start, end]`` pairs of ``active_s`` shaded."""
    columns = 1 if len(channels) <= 3 else 2
    rows = ceil(len(channels) / columns)
    figure = Figure(figsize=(10, 1.1 + 1.7 * rows), layout="constrained")
    intervals_s = list(active_s)
    for place, channel in enumerate(channels):
        axes = figure.add_subplot(rows, columns, place + 1, sharex=figure.axes[0] if place else None)
        for start_s, end_s in intervals_s:
            axes.axvspan(start_s, end_s, color=ACTIVE_COLOUR, linewidth=0)
        axes.plot(signals["time_s"], signals[channel], color=FAULTY_COLOUR, linewidth=1.1, label="with the fault")
        axes.plot(twin["time_s"], twin[channel], color=TWIN_COLOUR, linewidth=0.8, label="twin, without it")
        axes.set_title(channel, loc="left", fontsize="medium", parse_math=False)
        axes.ticklabel_format(axis="y", useOffset=False)
        axes.spines[["top", "right"]].set_visible(False)
        if place >= len(channels) - columns:
            axes.set_xlabel("time (s)")
    shading = [Patch(color=ACTIVE_COLOUR, label="fault active")] if intervals_s else []
    figure.legend(handles=[*figure.axes[0].lines, *shading], loc="outside lower center", ncols=3, frameon=False)
    figure.suptitle(title, parse_math=False)
    return figure


def most_moved(signals: pd.DataFrame, twin: pd.DataFrame) -> list[str]:
    """The channels that the fault changed, most first: root mean square change over the twin's interquartile range."""
    faulty, healthy = signals.set_index("time_s").align(twin.set_index("time_s"), join="inner")
    change = ((faulty - healthy) ** 2).mean() ** 0.5
    spread = healthy.quantile(0.75) - healthy.quantile(0.25)
    # Adding the change keeps a channel that is flat in the twin finite, and leaves the order as it is.
    return list((change / (spread + change))[change > 0].sort_values(ascending=False, kind="stable").index)
