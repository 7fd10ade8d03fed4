"""The whole graph in columns, from causes to symptoms. Nodes are buttons, so their text keeps its size."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import networkx as nx

from millbench.benchmarks.output.blocks import template
from millbench.methods.temperature.graph import CAUSAL, KnowledgeGraph

_PITCH_PX, _GAP_PX, _ROW_PX, _NODE_PX, _MARGIN_PX = 130, 24, 36, 30, 14  # across, the page stretches these
_TEMPLATE = template(Path(__file__).with_name("drawing.html.jinja"))


def neighbours(graph: KnowledgeGraph, name: str) -> set[str]:
    return set(nx.all_neighbors(graph.relations, name))


def lineage(graph: KnowledgeGraph, name: str) -> set[str]:
    """A node, its neighbours, all that can lead to it and all that it can lead to."""
    chain = nx.ancestors(graph.causal, name) | nx.descendants(graph.causal, name) if name in graph.causal else set()
    return {name, *neighbours(graph, name), *chain}


def drawing(
    graph: KnowledgeGraph, shown: Collection[str], path: Sequence[str], lit: Collection[str], chosen: str
) -> str:
    """The top row is kept for the ``path``. ``lit`` are further nodes that the coil shows."""
    columns = _columns(graph, shown, path)
    places = {
        name: (_MARGIN_PX + across * _PITCH_PX, _MARGIN_PX + down * _ROW_PX)
        for across, column in enumerate(columns)
        for down, name in enumerate(column, start=bool(path) and column[0] not in path)
    }
    near, steps = neighbours(graph, chosen) if chosen else set(), set(pairwise(path))
    nodes = [
        {"name": name, "node": graph.nodes[name], "x": x, "y": y}
        | {"is_lit": name in path or name in lit, "is_chosen": name == chosen, "is_near": name in near}
        for name, (x, y) in places.items()
    ]
    edges = []
    for start, end, kind in graph.relations.edges(keys=True):
        if start in places and end in places:
            tone = "lit" if (start, end) in steps and kind in CAUSAL else "near" if chosen in (start, end) else "calm"
            curve = _curve(places[start], places[end])
            edges.append({"kind": kind, "tone": tone, "curve": curve, "is_directed": kind in (*CAUSAL, "includes")})
    last_x, last_y = map(max, zip(*places.values(), strict=True))
    size = last_x + _PITCH_PX - _GAP_PX + _MARGIN_PX, last_y + _NODE_PX + _MARGIN_PX
    return _TEMPLATE.render(nodes=nodes, edges=edges, size=size, node_size=(_PITCH_PX - _GAP_PX, _NODE_PX))


def _columns(graph: KnowledgeGraph, shown: Collection[str], path: Sequence[str]) -> list[list[str]]:
    """A sign stands right of what leads to it or includes it, or else beside its like."""
    depths = {name: depth for depth, layer in enumerate(nx.topological_generations(graph.causal)) for name in layer}
    depths |= dict.fromkeys(graph.causes, 0)
    for group, member in graph.pairs("includes"):
        depths.setdefault(member, depths.get(group, 0) + 1)
    by_depth = defaultdict(list)
    for name, node in graph.nodes.items():
        depth = depths.get(name, max((depths.get(other, 0) for other in neighbours(graph, name)), default=0))
        if name in shown:
            by_depth[{"cause": 0, "sign": max(depth, 1), "symptom": len(graph.nodes)}[node.kind]].append(name)
    columns, rows = [by_depth[depth] for depth in sorted(by_depth)], dict[str, int]()
    for column in columns:  # near its neighbours on the left, which spares most crossings
        beside = {
            name: fmean([rows[n] for n in neighbours(graph, name) if n in rows] or [len(rows)]) for name in column
        }
        column.sort(key=lambda name: (name not in path, beside[name]))
        rows |= {name: down for down, name in enumerate(column)}
    return columns


def _curve(start: tuple[int, int], end: tuple[int, int]) -> str:
    """From the side of one node to that of another. Within a column it bows out to the right."""
    (x0, y0), (x1, y1) = ((x, y + _NODE_PX // 2) for x, y in (start, end))
    width = _PITCH_PX - _GAP_PX
    if x0 == x1:
        return f"M{x0 + width} {y0}c{_GAP_PX // 2} 0 {_GAP_PX // 2} {y1 - y0} 0 {y1 - y0}"
    x0, x1 = (x0 + width, x1) if x0 < x1 else (x0, x1 + width)
    middle = (x0 + x1) // 2
    return f"M{x0} {y0}C{middle} {y0} {middle} {y1} {x1} {y1}"
