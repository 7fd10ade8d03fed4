"""A faulty coil beside its twin: the same coil, rolled without the fault."""

import re
from collections.abc import Iterable, Sequence
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from millbench.methods.plot_style import BLUE, RED, titled
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.scenarios import twin_signals

FAULTY_COLOUR, TWIN_COLOUR, ACTIVE_COLOUR = RED, BLUE, "#fbeec1"
_END_SHARE, _LEAST_ZERO_SHARE = 0.02, 0.1
_MOST_PANELS = 6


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
        low, high = body_range(signals[channel], twin[channel])
        if high > low:
            axes.set_ylim(low, high)
        titled(axes, channel)
        axes.ticklabel_format(axis="y", useOffset=False)
        if place >= len(channels) - columns:
            axes.set_xlabel("time (s)")
    shading = [Patch(color=ACTIVE_COLOUR, label="fault active")] if intervals_s else []
    figure.legend(handles=[*figure.axes[0].lines, *shading], loc="outside lower center", ncols=3, frameon=False)
    figure.suptitle(title, parse_math=False)
    return figure


def _body(values: pd.Series) -> pd.Series:
    """Without the head and the tail, where a channel climbs from the zero that it reads with no strip."""
    reading = np.flatnonzero(values.to_numpy() != 0)
    if not len(reading):
        return values
    margin = round(_END_SHARE * len(reading))
    first, last = reading[0], reading[-1] + 1
    return values.iloc[first + margin if first else 0 : last - margin if last < len(values) else last]


def _bodies(faulty: pd.Series, twin: pd.Series) -> tuple[pd.Series, pd.Series]:
    brought_to_zero = (faulty == 0).mean() > (twin == 0).mean() + _LEAST_ZERO_SHARE  # by the fault itself
    return faulty if brought_to_zero else _body(faulty), _body(twin)


def body_range(faulty: pd.Series, twin: pd.Series) -> tuple[float, float]:
    """The limits of an axis that shows both without their heads and tails."""
    shown = pd.concat(_bodies(faulty, twin))
    low, high = float(shown.min()), float(shown.max())
    return low - 0.1 * (high - low), high + 0.1 * (high - low)


def most_moved(signals: pd.DataFrame, twin: pd.DataFrame) -> list[str]:
    """The channels that the fault changed, most first: root mean square change over the twin's own spread.

    Head and tail are left out, since a strip that leaves a moment later changes every channel there.
    """
    moved = {}
    for channel in twin.columns.drop("time_s"):
        faulty, healthy = _bodies(signals[channel], twin[channel])
        if (change := ((faulty - healthy) ** 2).mean() ** 0.5) > 0:
            moved[channel] = change / (healthy.std() + change)  # finite for a channel that is flat in the twin
    return sorted(moved, key=lambda channel: -moved[channel])


def telling_channels(line: Line, entered: Sequence[str], signals: pd.DataFrame, twin: pd.DataFrame) -> list[str]:
    """Where the fault enters, what the gauges read, and what it moves most."""
    moved = most_moved(signals, twin)
    gauges = [channel for channel in moved if channel in line.gauges]
    kinds = {re.sub(r"\d", "", channel): channel for channel in reversed(moved)}  # the most moved of each kind
    others = [channel for channel in moved if channel in kinds.values()]
    wanted = dict.fromkeys([*entered[:1], line.quality_channel, *gauges[:1], *others])
    return [channel for channel in wanted if channel in signals][:_MOST_PANELS]


def twin_of(data: DataSet, coil: str) -> pd.DataFrame | None:
    """None for a real coil, and for a data set that was passed on without its twins."""
    try:
        return twin_signals(data.folder, coil) if data.line.origin == "simulated" else None
    except InputError:
        return None
