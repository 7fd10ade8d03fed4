"""Detection against false alarms."""

from collections import defaultdict
from collections.abc import Mapping
from math import ceil

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from millbench.methods.plot_style import BLUE, RED, as_plain_text, open_frame

_REFERENCES = {"random": ":", "zscore": "--"}  # drawn in grey in every panel, and named in the first
_COLOURS = (BLUE, RED, "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_TICKS = (0.001, 0.01, 0.1, 1)


def plot_curves(false_alarm_rates: NDArray[np.floating], curves: Mapping[str, NDArray[np.floating]]) -> Figure:
    """One panel while the colours last, or else one for each family, which is a name up to its first hyphen."""
    drawn = [method for method in curves if method not in _REFERENCES and len(curves[method])]
    families = defaultdict(list)
    for method in drawn:
        families[method.partition("-")[0]].append(method)
    panels = [drawn] if len(drawn) <= len(_COLOURS) else list(families.values())
    columns = min(3, len(panels))
    rows = ceil(len(panels) / columns)
    figure = Figure(figsize=(max(6, 3 * columns), 0.7 + (3.3 if rows == 1 else 2.0) * rows), layout="constrained")
    for place, methods in enumerate(panels):
        axes = figure.add_subplot(rows, columns, place + 1, xscale="log", xlim=(_TICKS[0], 1), ylim=(0, 1))
        axes.set_prop_cycle(color=_COLOURS)
        references = [method for method in _REFERENCES if method in curves]
        for method in methods:
            axes.plot(false_alarm_rates, curves[method], linewidth=1.4)
        for method in references:
            axes.plot(false_alarm_rates, curves[method], _REFERENCES[method], color="grey", linewidth=1)
        named = methods if place else [*methods, *references]
        legend = axes.legend(axes.lines[: len(named)], named, fontsize="small", frameon=False, labelspacing=0.15)
        as_plain_text(legend)
        axes.set_xticks(_TICKS, [f"{100 * rate:g} %" for rate in _TICKS])
        axes.minorticks_off()
        axes.grid(color="#eeeeee")
        open_frame(axes)
    figure.supxlabel("false alarms on healthy test samples", fontsize="medium")
    figure.supylabel("fault-active samples detected", fontsize="medium")
    return figure
