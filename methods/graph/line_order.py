"""What the order of the line says about causes, before any data is seen."""

from itertools import pairwise, product

import networkx as nx

from millbench.records.line import Line
from millbench.records.views.shape import feature_stages

INVARIANTS = ("carbon_equivalent_pct", "ordered_width_mm")  # searched with every stand, as causes only


def stage_features(line: Line) -> dict[str, list[str]]:
    """The features of ``entry``, ``f1`` and on, in the order that the strip meets them."""
    stages: dict[str, list[str]] = {}
    for feature, stage in feature_stages(line).items():
        if stage is not None:
            stages.setdefault(stage, []).append(feature)
    return stages


def backbone(line: Line) -> nx.DiGraph:
    """Every feature of a stage causes every feature of the next: 322 edges on seven stands."""
    graph = nx.empty_graph(feature_stages(line), create_using=nx.DiGraph)
    for earlier, later in pairwise(stage_features(line).values()):
        graph.add_edges_from(product(earlier, later))
    return graph
