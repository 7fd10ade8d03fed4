from collections import Counter
from itertools import pairwise, product

import networkx as nx
import numpy as np
import pytest
from scipy.stats import chisquare

from millbench.methods.explanation.orderings import draw_orderings


def dag(nodes, edges):
    graph = nx.empty_graph(nodes, nx.DiGraph)
    graph.add_edges_from(edges)
    return graph


@pytest.mark.parametrize(
    "graph",
    [
        dag(4, []),
        dag(5, [(0, 1), (1, 2), (2, 3)]),  # drawing among ready nodes would put node 4 first half of the time
        dag(5, [(0, 2), (1, 2), (1, 3), (4, 3)]),
        dag(6, [(5, 4), (5, 3), (4, 2), (3, 2), (5, 2), (3, 1), (0, 1)]),
    ],
)
def test_both_orderings_of_a_pair_are_uniform_over_all_that_the_graph_allows(graph):
    allowed = {tuple(ordering) for ordering in nx.all_topological_sorts(graph)}
    orderings = draw_orderings(graph, 4000, np.random.default_rng(0))
    for side in (0, 1):
        counts = Counter(map(tuple, orderings[:, side].tolist()))
        assert set(counts) == allowed
        assert chisquare(list(counts.values())).pvalue > 0.001


def test_without_edges_the_second_ordering_is_the_first_reversed():
    orderings = draw_orderings(dag(54, []), 20, np.random.default_rng(0))
    assert (orderings[:, 0] == orderings[:, 1, ::-1]).all()


def test_a_lone_node_falls_evenly_among_the_stages_of_a_mill():
    stages = [range(first, first + 7) for first in range(0, 49, 7)]
    graph = dag(50, [edge for before, after in pairwise(stages) for edge in product(before, after)])
    places = np.argsort(draw_orderings(graph, 200, np.random.default_rng(0))[:, 0])
    assert all((places[:, cause] < places[:, effect]).all() for cause, effect in graph.edges)
    assert chisquare(np.bincount(places[:, 49] // 10)).pvalue > 0.001
