"""Several detectors on one coil, each with its score against its limits."""

from math import ceil
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FormatStrFormatter, NullLocator

from millbench.benchmarks.plots.twin import ACTIVE_COLOUR
from millbench.methods.plot_style import BLUE, RED, titled

_LIMITS: dict[str, tuple[str, Literal[":", "--"]]] = {
    "shown_limit": ("its own limit", ":"),
    "warning_threshold": ("exceeded by 5 % of healthy coils", "--"),
}


def plot_side_by_side(answers: pd.DataFrame, quality: pd.Series | None = None, title: str = "") -> Figure:
    """A panel for each row of the table of cases, and first one for the ``quality`` that a gauge read, by time."""
    panels = len(answers) + (quality is not None)
    columns = 1 if panels <= 3 else 2
    rows = ceil(panels / columns)
    figure = Figure(figsize=(9, 1.4 + 1.6 * rows), layout="constrained")
    grid = figure.subplots(rows, columns, sharex=True, squeeze=False).ravel()
    for axes in grid[panels:]:
        axes.remove()
    for place, axes in enumerate(grid[:panels]):
        axes.tick_params(labelbottom=place >= panels - columns)
        time_s, active = answers.iloc[0][["shown_time_s", "shown_active"]]
        axes.fill_between(time_s, 0, 1, active, color=ACTIVE_COLOUR, linewidth=0, transform=axes.get_xaxis_transform())
    if quality is not None:
        grid[0].plot(quality.where(quality != 0), color="black", linewidth=0.8)  # a gauge reads 0 without strip
        titled(grid[0], str(quality.name))
    for axes, (_, answer) in zip(grid[panels - len(answers) : panels], answers.iterrows(), strict=True):
        _draw(axes, answer)
    keys = [
        Line2D([], [], color=BLUE, label="score"),
        Line2D([], [], color=RED, marker=".", linestyle="", label="its own alarms"),
        *(
            Line2D([], [], color="black", linewidth=0.8, linestyle=style, label=name)
            for name, style in _LIMITS.values()
        ),
        Patch(color=ACTIVE_COLOUR, label="fault active"),
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False)
    for axes in grid[max(panels - columns, 0) : panels]:
        axes.set_xlabel("time (s)")
    figure.suptitle(title, parse_math=False)
    return figure


def _draw(axes: Axes, answer: pd.Series) -> None:
    time_s, score, alarm = answer[["shown_time_s", "shown_score", "shown_alarm"]]
    limits = {style: answer[name] for name, (_, style) in _LIMITS.items() if np.isfinite(answer.get(name, np.nan))}
    # Linear up to the limits and logarithmic above them, as an obvious fault scores thousands of times as much.
    linear_to = max(map(abs, limits.values()), default=0.0) or 1.0
    axes.set_yscale("symlog", linthresh=linear_to)
    axes.yaxis.set_major_formatter(FormatStrFormatter("%.3g"))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.plot(time_s, score, color=BLUE, linewidth=0.8)
    axes.plot(time_s[alarm], score[alarm], ".", color=RED, markersize=2.5)
    for style, limit in limits.items():
        axes.axhline(limit, color="black", linewidth=0.8, linestyle=style)
    # A power of ten well within the linear part would stand on the label of 0.
    low, high = axes.get_ylim()
    axes.set_yticks([tick for tick in axes.get_yticks() if low <= tick <= high and not 0 < abs(tick) < linear_to / 2])
    unwarned = answer.get("unwarned_rate", np.nan)
    titled(axes, f"{answer['method']}: {unwarned:.0%} unwarned" if np.isfinite(unwarned) else answer["method"])
