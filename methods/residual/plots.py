"""A figure of the relations that broke on a coil."""

from matplotlib.figure import Figure

from millbench.methods.plot_style import draw_ratio, titled
from millbench.methods.residual.report import RelationReport

MOST_PANELS = 6


def plot_breaks(report: RelationReport) -> Figure:
    """A panel for each, likeliest origin first. If none broke, it shows the one that came nearest."""
    ratios = report.ratios()
    names = [each.relation for each in report.breaks()[:MOST_PANELS]] or [str(ratios.max().idxmax())]
    figure = Figure(figsize=(10, 1.2 + 1.1 * len(names)), layout="constrained")
    panels = figure.subplots(len(names), sharex=True, sharey=True, squeeze=False)[:, 0]
    for axes, name in zip(panels, names, strict=True):
        draw_ratio(axes, ratios[name])
        titled(axes, name)
    panels[0].set_ylim(0.05, 2 * max(ratios[names].max(axis=None), 2))
    panels[-1].set_xlabel("time since the first bite (s)")
    figure.supylabel("times the limit", fontsize="medium")
    return figure
