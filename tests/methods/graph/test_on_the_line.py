from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from millbench.methods.graph.baselines import SortAndRegress, explained_shares
from millbench.methods.graph.hybrid import HybridNotears, WholeTableNotears
from millbench.methods.graph.line_order import INVARIANTS, backbone
from millbench.records.line import Line
from millbench.records.views.shape import feature_stages


def line_of(stand_count):
    names = {"name": "toy", "origin": "imported", "quality_channel": "thickness_mm"}
    return Line(format=1, sample_period_s=1, units={}, stages=(), gauges=(), stand_count=stand_count, **names)


LINE = line_of(2)


@pytest.fixture(scope="module")
def table():
    """Noise, but that width and temperature cause each stand's force."""
    features = list(feature_stages(LINE))
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(400, len(features))), columns=features)
    for stand in ("f1", "f2"):
        table[f"{stand}_force_kn"] += 2 * table["ordered_width_mm"] - 2 * table[f"{stand}_temperature_c"]
    return table


def test_the_backbone_has_the_papers_322_edges():
    graph = backbone(line_of(7))
    assert (len(graph), len(graph.edges), graph.degree("rolling_time_s")) == (54, 322, 0)
    assert graph.has_edge("ordered_width_mm", "f1_gap_mm") and graph.has_edge("f6_gap_mm", "f7_shift_mm")


def test_the_hybrid_keeps_the_strongest_pairs_and_never_points_at_the_order(table):
    graph = HybridNotears(percentile=90, steps=30).graph(LINE, table)
    learned = {(cause, effect) for cause, effect, strength in graph.edges(data="strength") if strength}
    assert nx.is_directed_acyclic_graph(graph) and set(backbone(LINE).edges) <= set(graph.edges)
    assert 4 <= len(learned) <= 8  # a tenth of 72 pairs
    assert not any(effect in INVARIANTS for _, effect in learned)
    for stand, cause in product(("f1", "f2"), ("ordered_width_mm", "{}_temperature_c")):
        assert nx.Graph(learned).has_edge(cause.format(stand), f"{stand}_force_kn")


def test_the_whole_table_search_joins_the_same_pairs(table):
    graph = WholeTableNotears(steps=20).graph(LINE, table)
    assert nx.is_directed_acyclic_graph(graph) and graph.to_undirected().has_edge("f2_temperature_c", "f2_force_kn")


def test_sorting_by_variance_is_right_until_the_units_change(table):
    edge = ("f1_temperature_c", "f1_force_kn")
    assert SortAndRegress("variance").graph(LINE, table).has_edge(*edge)
    in_mn = table.assign(f1_force_kn=table["f1_force_kn"] / 1000, f1_shift_mm=0.0)
    assert SortAndRegress("variance").graph(LINE, in_mn).has_edge(*edge[::-1])
    assert SortAndRegress("r2").graph(LINE, in_mn).has_edge(*edge)


def test_explained_shares_are_those_of_a_regression(table):
    rows = table.to_numpy()
    others = [np.delete(rows, column, axis=1) for column in range(rows.shape[1])]
    expected = [LinearRegression().fit(X, y).score(X, y) for X, y in zip(others, rows.T, strict=True)]
    np.testing.assert_allclose(explained_shares(rows), expected, atol=1e-6)
