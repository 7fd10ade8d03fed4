"""The mill beside the outside figures. Red is a miss."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from millbench.benchmarks.validation.check import Section, ValueCheck
from millbench.benchmarks.validation.shape_paper import RangeCheck
from millbench.benchmarks.validation.thickness_paper import FORCE, SPEED
from millbench.methods.plot_style import BLUE, open_frame, titled

_MET, _MISSED, _ALLOWED = BLUE, "#d00000", "#e2e2e2"
_FARTHEST_TOLERANCES = 2.0


def _colour(check: ValueCheck) -> str:
    return _MET if check.met else _MISSED


def plot_table_5(own_schedule: Section, table_2_schedule: Section) -> Figure:
    figure = Figure(figsize=(11, 7), layout="constrained")
    grid = figure.subplots(2, 2, sharey="row")
    schedules = {"schedule derived from these speeds": own_schedule, "schedule of Table 2": table_2_schedule}
    for row, quantity in enumerate((FORCE, SPEED)):
        for column, (schedule, section) in enumerate(schedules.items()):
            axes, checks = grid[row, column], [check for check in section.checks if check.quantity == quantity]
            places, published = [f"{check.place}\n{check.basis}" for check in checks], [c.outside for c in checks]
            widths, lows = [2 * c.tolerance for c in checks], [c.outside - c.tolerance for c in checks]
            axes.use_sticky_edges = False
            axes.bar(places, widths, 0.5, lows, color=_ALLOWED, label="tolerance")
            axes.plot(places, published, "k_", markersize=22, label="Table 5")
            axes.scatter(places, [c.value for c in checks], c=list(map(_colour, checks)), zorder=3, label="simulated")
            titled(axes, schedule)
            axes.tick_params(axis="x", labelsize="small")
        grid[row, 0].set_ylabel(quantity)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    figure.suptitle("hsm1580 against the thickness paper's Table 5")
    return figure


def plot_ranges(section: Section) -> Figure:
    figure = Figure(figsize=(11, 5.5), layout="constrained")
    axes, checks = figure.add_subplot(), [check for check in section.checks if isinstance(check, RangeCheck)]
    axes.axvspan(0.0, 1.0, color=_ALLOWED)
    for row, check in enumerate(checks):
        low, high = check.published
        least, lower, median, upper, most = (np.array(check.simulated) - low) / (high - low)
        axes.hlines([row, row], [least, lower], [most, upper], color=_colour(check), linewidth=[1.5, 8])
        axes.plot(median, row, "w|", markersize=8)
        axes.annotate(check.note, (1.01, row), xycoords=("axes fraction", "data"), va="center", fontsize="small")
    axes.set_yticks(range(len(checks)), [f"{check.quantity}, {check.basis}" for check in checks])
    axes.set_xticks([0.0, 1.0], ["the plant's least", "the plant's most"])
    axes.set_xlabel("simulated segments: least, quartiles and most")
    axes.invert_yaxis()
    open_frame(axes)
    figure.suptitle("Healthy hsm2150 production against the ranges of the shape paper's Table 2")
    return figure


def plot_misses(sections: Sequence[Section]) -> Figure:
    """A row for each quantity, and a dot for each of its checks. One that is off the scale sits at its end."""
    by_section: dict[str, dict[str, list[ValueCheck]]] = defaultdict(lambda: defaultdict(list))
    for section in sections:
        for check in section.checks:
            by_section[section.title][check.quantity].append(check)
    heights = [len(quantities) for quantities in by_section.values()]
    figure = Figure(figsize=(9, 2 + 0.22 * sum(heights)), layout="constrained")
    for place, (title, quantities) in enumerate(by_section.items()):
        grid = figure.axes[0].get_gridspec() if place else figure.add_gridspec(len(heights), height_ratios=heights)
        assert grid is not None
        axes = figure.add_subplot(grid[place], xlim=(-1.05 * _FARTHEST_TOLERANCES, 1.05 * _FARTHEST_TOLERANCES))
        axes.axvspan(-1.0, 1.0, color=_ALLOWED)
        for row, checks in enumerate(quantities.values()):
            misses = np.clip([check.miss for check in checks], -_FARTHEST_TOLERANCES, _FARTHEST_TOLERANCES)
            axes.scatter(misses, [row] * len(checks), s=16, c=list(map(_colour, checks)), alpha=0.7)
        axes.set_yticks(range(len(quantities)), list(quantities), fontsize="small")
        axes.set_ylim(len(quantities) - 0.4, -0.6)
        titled(axes, title)
    figure.supxlabel("the mill less the outside figure, in tolerances", fontsize="medium")
    return figure
