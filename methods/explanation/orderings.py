"""Orderings that respect a graph, each as likely as any other (Eq. 6).

Picking a ready node at random at each step is not uniform: it puts a lone node far too early. Here each node gets a
time between 0 and 1, later than its parents'. Every ordering owns the same volume of such times, so uniform times give
a uniform ordering. Gibbs sampling draws them, and since its steps are monotone, coupling from the past (Propp and
Wilson 1996) tells when the draw is exact.
"""

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from millbench.methods.arrays import Codes
from millbench.records.arrays import Floats
from millbench.records.kernels import cached_kernel

_Neighbours = tuple[Codes, Codes]  # where each node's run starts, and all the runs
_SIDES = np.array([[0], [1]])


def draw_orderings(graph: nx.DiGraph, pairs: int, rng: np.random.Generator) -> NDArray[np.intp]:
    """Pairs x 2 x nodes, for a DAG over 0, 1, 2... The second of a pair reverses the first as far as the graph lets."""
    if nx.is_empty(graph):  # one sweep would settle every time
        times = rng.random((pairs, len(graph)))
        return np.stack([ranked := times.argsort(), ranked[:, ::-1]], axis=1)
    reduced = nx.transitive_reduction(graph)
    nodes = np.array(list(nx.topological_sort(reduced)))
    parents, children = _packed(reduced.pred), _packed(reduced.succ)
    orderings = np.empty((pairs, 2, len(nodes)), np.intp)
    sweeps = 1
    for pair in orderings:
        draws = rng.random((sweeps, len(nodes)))
        while True:
            early, late = np.zeros(pair.shape), np.ones(pair.shape)
            _sweep(nodes, parents, children, draws, early[0], late[0])
            _sweep(nodes, parents, children, 1.0 - draws, early[1], late[1])
            pair[:] = early.argsort()
            # If the earliest start and the latest end in one ordering, so does every start between them.
            if (late[_SIDES, pair[:, :-1]] < early[_SIDES, pair[:, 1:]]).all():
                break
            # Start further back, and keep the draws of the recent past: fresh ones would favour quick orderings.
            draws = np.vstack([rng.random(draws.shape), draws])
        sweeps = max(sweeps, len(draws) * 3 // 4)
    return orderings


def _packed(neighbours: nx.classes.coreviews.AdjacencyView) -> _Neighbours:
    runs = [sorted(neighbours[node]) for node in range(len(neighbours))]
    return np.cumsum([0, *map(len, runs)]), np.array([node for run in runs for node in run], np.intp)


@cached_kernel()
def _sweep(
    nodes: Codes, parents: _Neighbours, children: _Neighbours, draws: Floats, early: Floats, late: Floats
) -> None:
    """Moves two sets of times with the same draws: each node to somewhere between its parents and its children."""
    for sweep in draws:
        for node in nodes:
            early_from, late_from, early_to, late_to = 0.0, 0.0, 1.0, 1.0
            for place in range(parents[0][node], parents[0][node + 1]):
                parent = parents[1][place]
                early_from, late_from = max(early_from, early[parent]), max(late_from, late[parent])
            for place in range(children[0][node], children[0][node + 1]):
                child = children[1][place]
                early_to, late_to = min(early_to, early[child]), min(late_to, late[child])
            early[node] = early_from + sweep[node] * (early_to - early_from)
            late[node] = late_from + sweep[node] * (late_to - late_from)
