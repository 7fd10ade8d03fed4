"""How far a learned graph is from the true one, and how much of the true one the data gives away."""

from collections.abc import Hashable, Iterable, Mapping
from itertools import combinations

import networkx as nx
import numpy as np

Pairs = Iterable[tuple[Hashable, Hashable]]


def graph_scores(found: nx.DiGraph, true: nx.DiGraph, pairs: Pairs | None = None) -> dict[str, float]:
    """On these unordered pairs, or on all. A reversed arrow is a false edge and a missed one, but 1 in ``shd``."""
    pairs = combinations(true, 2) if pairs is None else pairs
    # Each is pairs x the two directions.
    said, real = np.array(
        [[(graph.has_edge(one, other), graph.has_edge(other, one)) for graph in (found, true)] for one, other in pairs]
    ).transpose(1, 0, 2)
    right = (said & real).sum()
    return {
        "f1": float(2 * right / max(said.sum() + real.sum(), 1)),
        "shd": float((said != real).any(axis=1).sum()),
        "precision": float(right / max(said.sum(), 1)),
        "recall": float(right / max(real.sum(), 1)),
    }


def sortability(criterion: Mapping[Hashable, float], edges: Pairs) -> float:
    """The share of edges along which a criterion rises; a tie counts half. At 0 or 1, sorting gives every arrow."""
    return float(np.mean([(1 + np.sign(criterion[effect] - criterion[cause])) / 2 for cause, effect in edges]))
