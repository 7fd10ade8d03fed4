"""A directed graph in columns, with its labels at full size however narrow the page is."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import networkx as nx

from millbench.benchmarks.output.charts.style import COLOURS, FONT_PX, INK, Option, Tone, base

_ROW_PX = 58


@dataclass(frozen=True)
class Node:
    key: str  # the ``name`` of a click on it
    label: str = ""  # by default, the key
    tone: Tone = "normal"
    column: int | None = None  # unless all have one, each node stands to the right of those that point at it


@dataclass(frozen=True)
class Edge:
    source: str
    target: str
    label: str = ""
    tone: Tone = "reference"
    dashed: bool = False


def node_graph(nodes: Sequence[Node], edges: Sequence[Edge], *, zoom: bool = False, label_px: int = 130) -> Option:
    """Labels wrap at ``label_px``. With ``zoom``, the wheel zooms and a drag moves the graph."""
    index = {node.key: place for place, node in enumerate(nodes)}
    columns = _columns(nodes, edges)
    places = {
        key: [(across + 0.5) / len(columns), (down + 0.5) / len(column)]
        for across, column in enumerate(columns)
        for down, key in enumerate(column)
    }
    hidden = {"type": "value", "show": False, "min": 0, "max": 1}
    halo = {"color": INK, "fontSize": FONT_PX, "textBorderColor": "#fff", "textBorderWidth": 3}
    wrapped = {"show": True, "position": "bottom", "width": label_px, "overflow": "break", "lineHeight": 14}
    series = {
        "type": "graph",
        "coordinateSystem": "cartesian2d",  # on its own, a graph keeps its aspect or squeezes its symbols
        "symbolSize": 14,
        "edgeSymbol": ["none", "arrow"],
        "edgeSymbolSize": 8,
        "label": halo | wrapped | {"formatter": "{@[2]}"},
        "edgeLabel": halo | {"formatter": "{c}"},
        "emphasis": {"focus": "adjacency"},
        "dimensions": ["x", "y", {"name": "label", "type": "ordinal"}],
        "data": [
            {
                "name": node.key,
                "value": [*places[node.key], node.label or node.key],
                "itemStyle": {"color": COLOURS[node.tone]},
            }
            for node in nodes
        ],
        "links": [_link(edge) | {"source": index[edge.source], "target": index[edge.target]} for edge in edges],
    }
    return base("item") | {
        "heightPx": 30 + _ROW_PX * max(map(len, columns), default=1),
        "tooltip": {"show": False},
        "grid": {"left": 8, "right": 8, "top": 0, "bottom": 24, "outerBoundsMode": "none"},
        "xAxis": hidden,
        "yAxis": hidden | {"inverse": True},
        "dataZoom": [{"type": "inside", f"{side}AxisIndex": 0, "filterMode": "none"} for side in "xy" if zoom],
        "series": [series],
    }


def _link(edge: Edge) -> Option:
    line = {"color": COLOURS[edge.tone], "opacity": 1, "width": 1 if edge.tone == "reference" else 2}
    return {
        "value": edge.label,
        "label": {"show": bool(edge.label)},
        "lineStyle": line | {"type": "dashed" if edge.dashed else "solid", "curveness": 0.06},
    }


def _columns(nodes: Sequence[Node], edges: Sequence[Edge]) -> list[list[str]]:
    """In a column, each node stands near its neighbours in earlier columns, which spares most crossings."""
    graph = nx.DiGraph([(edge.source, edge.target) for edge in edges])
    graph.add_nodes_from(node.key for node in nodes)
    column_of = {node.key: node.column for node in nodes if node.column is not None}
    if len(column_of) < len(nodes):
        loops = nx.condensation(graph)
        depths = {loop: depth for depth, layer in enumerate(nx.topological_generations(loops)) for loop in layer}
        column_of = {node.key: depths[loops.graph["mapping"][node.key]] for node in nodes}
    columns = defaultdict(list)
    for key, column in sorted(column_of.items(), key=lambda item: item[1]):
        columns[column].append(key)
    heights: dict[str, float] = {}
    for keys in columns.values():
        keys.sort(key=lambda key: fmean([heights[n] for n in nx.all_neighbors(graph, key) if n in heights] or [0.5]))
        heights |= {key: (down + 0.5) / len(keys) for down, key in enumerate(keys)}
    return list(columns.values())
