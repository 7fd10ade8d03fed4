"""A learned graph, stand by stand, against the true one."""

from math import ceil
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from millbench.benchmarks.tracks.shape.true_graph import scored_pairs, true_graph
from millbench.methods.graph.line_order import INVARIANTS, stage_features
from millbench.methods.plot_style import BLUE, RED
from millbench.records.line import Line

_COLUMNS = 3  # more would leave the labels too small on A4
_ARROW: dict[str, Any] = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=0.12", "mutation_scale": 11, "zorder": 2}
_STYLES: dict[str, dict[str, Any]] = {
    "right": {"color": BLUE, "linewidth": 1.8},
    "false or reversed": {"color": RED, "linewidth": 1.8},
    "missed": {"color": "#56b4e9", "linewidth": 0.9, "linestyle": ":"},
    "found, not scored": {"color": "#aaaaaa", "linewidth": 0.9},
}


def plot_stand_graphs(found: nx.DiGraph, line: Line, title: str = "") -> Figure:
    """A panel for each stand, with its seven features, carbon equivalent and width."""
    true, scored = true_graph(line), {frozenset(pair) for pair in scored_pairs(line)}
    verdicts = {edge: "missed" for edge in true.edges if frozenset(edge) in scored}
    for edge in found.edges:
        verdict = "right" if true.has_edge(*edge) else "false or reversed"
        verdicts[edge] = verdict if frozenset(edge) in scored else "found, not scored"

    _, *stands = stage_features(line).items()
    rows = ceil((len(stands) + 1) / _COLUMNS)
    figure = Figure(figsize=(2.8 * _COLUMNS, 0.4 + 2.6 * rows), layout="constrained")
    for place, (stand, features) in enumerate(stands, start=1):
        axes = figure.add_subplot(rows, _COLUMNS, place, title=stand.upper(), xlim=(-1.4, 1.4), ylim=(-1.2, 1.2))
        _draw(axes, [*INVARIANTS, *features], verdicts)
    key = figure.add_subplot(rows, _COLUMNS, len(stands) + 1)
    key.legend([Line2D([], [], **style) for style in _STYLES.values()], list(_STYLES), loc="center", frameon=False)
    key.set_axis_off()
    figure.suptitle(title, parse_math=False)
    return figure


def _draw(axes: Axes, features: list[str], verdicts: dict[tuple[str, str], str]) -> None:
    angles = np.pi / 2 - 2 * np.pi * (np.arange(len(features)) - 0.5) / len(features)
    places = dict(zip(features, zip(np.cos(angles), np.sin(angles), strict=True), strict=True))
    box = {"boxstyle": "round", "facecolor": "white", "edgecolor": "#666666"}
    labels = {
        name: axes.text(*place, _short(name), ha="center", va="center", fontsize="small", bbox=box)
        for name, place in places.items()
    }
    for (cause, effect), verdict in verdicts.items():
        if cause in places and effect in places:
            style = _ARROW | _STYLES[verdict]
            style |= {"patchA": labels[cause].get_bbox_patch(), "patchB": labels[effect].get_bbox_patch()}
            axes.add_patch(FancyArrowPatch(places[cause], places[effect], **style))
    axes.set_axis_off()


def _short(feature: str) -> str:
    return "carbon" if feature.startswith("carbon") else feature.split("_")[1]
