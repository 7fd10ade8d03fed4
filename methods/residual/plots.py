"""A figure of the relations that broke on a coil."""

from matplotlib.figure import Figure

from millbench.methods.plot_style import BLUE, RED, titled
from millbench.methods.residual.monitor import RelationMonitor
from millbench.records.coil import Coil

MOST_PANELS = 6


def plot_breaks(monitor: RelationMonitor, coil: Coil) -> Figure:
    """A panel for each, likeliest origin first. If none broke, it shows the one that came nearest."""
    ratios = monitor.ratios(coil)
    names = [each.relation for each in monitor.breaks(coil)[:MOST_PANELS]] or [str(ratios.max().idxmax())]
    figure = Figure(figsize=(10, 1.2 + 1.1 * len(names)), layout="constrained")
    panels = figure.subplots(len(names), sharex=True, sharey=True, squeeze=False)[:, 0]
    for axes, name in zip(panels, names, strict=True):
        ratio = ratios[name]
        axes.semilogy(ratio.where(ratio > 0), color=BLUE, linewidth=0.8)
        axes.plot(ratio[ratio > 1], ".", color=RED, markersize=3)
        axes.axhline(1, color="black", linewidth=0.7, linestyle="--")
        titled(axes, name)
    panels[0].set_ylim(0.05, 2 * max(ratios[names].max(axis=None), 2))
    panels[-1].set_xlabel("time since the first bite (s)")
    figure.supylabel("times the limit", fontsize="medium")
    return figure
