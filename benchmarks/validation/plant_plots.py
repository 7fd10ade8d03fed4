"""A plant's coils beside the mill's."""

import re
from collections import defaultdict
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from millbench.benchmarks.output.charts.style import BAND
from millbench.methods.plot_style import BLUE, titled
from millbench.records.channels import stand_of
from millbench.records.coil import Coil
from millbench.scenarios.plant.replay import Replay, ShownCoil
from millbench.scenarios.plant.verdict import FDT_LIMIT_K, FORCE_LIMIT_PCT
from millbench.simulator.samples import channel_names

_PAIRS_PER_ROW = 2
_MOST_STANDS = 7
_SIDES = {"left": 0.05, "right": 0.99, "wspace": 0.22}
_COLDEST_SHOWN_K = 80.0
_SHOWN_AS_CHANGE = ("gap_mm", "entry_thickness_mm", "shift_mm")  # stands differ far more than any of them moves
_SCALED_BY = (0.015, 0.985)  # quantiles, so that a spike at head or tail does not set a panel's scale


def channels_by_kind(coil: Coil) -> dict[str, list[str]]:
    """Those that the simulator has too. All stands' forces are one kind."""
    kinds = defaultdict(list)
    for name in channel_names(_MOST_STANDS):
        if name in coil.signals:
            kinds[re.sub(r"^[a-z]+\d_", "", name)].append(name)
    return kinds


def _colour(channel: str) -> str:
    return f"C{(stand_of(channel) or 1) - 1}"


def plot_errors(found: Replay) -> Figure:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    forces, fdt, crown = figure.subplots(1, 3, width_ratios=(2, 1, 1))
    stands = [f"F{stand_of(name)}" for name in found.force_error_pct]
    opacity = max(len(found.fdt_error_k) ** -0.5, 0.1)
    forces.plot(stands, found.force_error_pct.T.to_numpy(), ".-", color=BLUE, linewidth=0.8, alpha=opacity)
    titled(forces, "force (%), a line per coil")
    for axes, errors, title in ((fdt, found.fdt_error_k, "FDT (K)"), (crown, found.crown_error_um, "crown (um)")):
        axes.plot(np.arange(1, len(errors) + 1), errors, "o", color=BLUE, markersize=4)
        axes.set_xlabel("coil, in rolling order")
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
        titled(axes, title if errors.notna().any() else f"{title}: not compared")
    for axes in (forces, fdt, crown):
        axes.axhline(0.0, color="black", linewidth=0.7)
    for axes, limit in ((forces, FORCE_LIMIT_PCT), (fdt, FDT_LIMIT_K)):
        band = axes.axhspan(-limit, limit, color=BAND, zorder=0)
    figure.legend([band], ["what calibrate allows, as rms"], loc="outside lower center", frameon=False)
    figure.suptitle(f"Errors of the mill {found.mill}: model less measured, over each coil's body", parse_math=False)
    return figure


def plot_coil(mill: str, shown: ShownCoil) -> Figure:
    kinds = channels_by_kind(shown.real)
    rows = ceil(len(kinds) / _PAIRS_PER_ROW)
    figure = Figure(figsize=(14, 3.5 + 1.7 * rows))  # a layout engine would double the time, with so many panels
    along, beside = np.ravel(np.array(figure.subfigures(2, height_ratios=(2, rows))))
    along.suptitle(f"Coil {shown.real.id}: measured (line), and replayed through {mill} (dots)", parse_math=False)
    replays = along.subplots(1, 3, gridspec_kw={**_SIDES, "top": 0.83, "bottom": 0.25})
    for axes, kind in zip(replays, ("force_kn", "fdt_c", "crown_um"), strict=True):
        for name in kinds.get(kind, ()):
            axes.plot(100.0 * shown.measured.index, shown.measured[name], color=_colour(name), linewidth=1.0)
            axes.plot(100.0 * shown.replayed.index, shown.replayed[name], ".", color=_colour(name), markersize=4)
        axes.set_xlabel("% of the strip's length")
        titled(axes, kind)
    stands = {f"F{stand_of(name)}": Line2D([], [], color=_colour(name)) for name in kinds.get("force_kn", ())}
    along.legend(stands.values(), stands, loc="lower center", ncols=_MOST_STANDS, frameon=False)
    beside.suptitle("Recorded, and simulated with the plant's practice under the mill's own controllers", y=1.0)
    beside.supxlabel("time_s", fontsize="medium", y=0.03 / rows)
    margins = {**_SIDES, "top": 1 - 0.35 / rows, "bottom": 0.3 / rows, "hspace": 0.35}
    grid = beside.subplots(rows, 2 * _PAIRS_PER_ROW, sharex=True, squeeze=False, gridspec_kw=margins).ravel()
    for (kind, names), real, simulated in zip(kinds.items(), grid[::2], grid[1::2], strict=False):
        simulated.sharey(real)
        drawn = _draw(real, shown.real, kind, names, "recorded")
        if shown.simulated is not None:
            drawn += _draw(simulated, shown.simulated, kind, names, "simulated")
        ranges = pd.concat(values.quantile(_SCALED_BY) for values in drawn)
        if (margin := 0.15 * (ranges.max() - ranges.min())) > 0 and kind != "tension_mpa":  # its peaks are the point
            real.set_ylim(ranges.min() - margin, ranges.max() + margin)
    for axes in grid:
        axes.set_visible(axes.has_data())
    return figure


def _draw(axes: Axes, coil: Coil, kind: str, channels: list[str], source: str) -> list[pd.Series]:
    drawn = []
    for name in channels:
        values: pd.Series = coil.signals[name].replace(0.0, np.nan)  # no strip
        if name.endswith("_c"):  # a pyrometer sweeps its whole scale as the head comes into view
            values = values.where(values > values.median() - _COLDEST_SHOWN_K)
        if kind in _SHOWN_AS_CHANGE:
            values = values - values.quantile(0.5)
        axes.plot(coil.signals["time_s"], values, color=_colour(name), linewidth=0.6)
        drawn.append(values)
    titled(axes, f"{kind}{' change' if kind in _SHOWN_AS_CHANGE else ''}, {source}")
    return drawn
