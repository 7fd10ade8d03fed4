import re
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.base import clone

from millbench.benchmarks.speed.generated import generate, index_model, network
from millbench.benchmarks.tracks.shape.graph import graph_scores
from millbench.methods import NotearsMLP
from millbench.methods.graph import networks
from millbench.methods.graph.acyclicity import cyclicity, strongest_dag
from millbench.records.errors import InputError

Quick = partial(NotearsMLP, steps=30)


@pytest.fixture(scope="module")
def chain():
    """a -> b -> c, through functions that no line fits, and d apart."""
    a, b, c, d = np.random.default_rng(0).normal(size=(4, 500))
    b = 0.4 * b + np.abs(a) * 2
    return pd.DataFrame({"c": 0.4 * c + 2 * np.cos(2 * b), "a": a, "d": d, "b": b})


def test_the_written_out_gradient_is_autograds(monkeypatch):
    monkeypatch.setattr(networks, "_BLOCK_VALUES", 1)  # several blocks, the last one short
    rng = np.random.default_rng(0)
    rows, allowed = rng.normal(size=(300, 4)), ~np.eye(4, dtype=bool) & (rng.random((4, 4)) < 0.8)
    model = networks.Networks(rows, allowed, 3, rng)
    point = rng.random(len(model.parameters))
    value, gradient = model.objective(point, 0.02, 0.03, cyclicity)

    flat, free = torch.tensor(point, requires_grad=True), 3 * allowed.sum()
    first = torch.zeros(4, 3, 4, dtype=torch.float64)
    first[torch.tensor(allowed.T[:, None, :].repeat(3, axis=1))] = flat[:free] - flat[free : 2 * free]
    bias, second = flat[2 * free : -4].view(2, 4, 3)
    x = torch.tensor(rows)
    predicted = (torch.sigmoid(torch.einsum("ni,jhi->njh", x, first) + bias) * second).sum(2) + flat[-4:]
    h = torch.trace(torch.matrix_power(torch.eye(4) + first.square().sum(1) / 4, 4)) - 4
    expected = (predicted - x).square().mean(0).sum() / 2 + h + 0.02 * flat[: 2 * free].sum()
    expected = expected + 0.015 * (first.square().sum() + second.square().sum())
    expected.backward()
    assert value == pytest.approx(expected.item(), rel=1e-5)
    np.testing.assert_allclose(gradient, flat.grad, atol=1e-5)


@given(arrays(float, (5, 5), elements=st.sampled_from([0.0, 0.0, 0.0, 0.5, 1.0, 2.0])))
def test_cyclicity_is_zero_for_dags_alone_and_pruning_drops_only_what_it_must(strengths):
    assert (cyclicity(strengths**2)[0] < 1e-12) == nx.is_directed_acyclic_graph(nx.DiGraph(strengths))
    kept = strongest_dag(strengths, strengths > 0)
    assert nx.is_directed_acyclic_graph(nx.DiGraph(kept))
    for cause, effect in np.argwhere((strengths > 0) & ~kept):
        assert nx.has_path(nx.DiGraph(kept & (strengths >= strengths[cause, effect])), effect, cause)


def test_it_finds_a_nonlinear_chain_with_its_arrows(chain):
    model = NotearsMLP().fit(chain)
    assert set(model.graph_.edges) == {("a", "b"), ("b", "c")}
    assert np.argwhere(model.adjacency_).tolist() == [[1, 3], [3, 0]]


@pytest.mark.parametrize(("scaling", "most_wrong"), [("none", 2.5), ("noise", 3.5)])
def test_it_recovers_generated_graphs(scaling, most_wrong):
    systems = [generate(1000, 6, 8, kind, seed) for kind in (network, index_model) for seed in (0, 1)]
    found = [graph_scores(NotearsMLP(scaling=scaling).fit(X).graph_, nx.DiGraph(true)) for X, true in systems]
    assert np.mean([each["shd"] for each in found]) <= most_wrong  # the empty graph has 8


@pytest.mark.parametrize("scaling", ["noise", "spread"])
def test_units_change_no_bit(chain, scaling):
    other_units = chain * [1e3, 9.81, 1e-4, 1.8] + [0, 273.15, 0, 32]
    first, second = (Quick(scaling=scaling).fit(table).adjacency_ for table in (chain, other_units))
    np.testing.assert_array_equal(first, second)


def test_it_is_a_dag_even_when_stopped_early_with_no_threshold(chain):
    model = NotearsMLP(steps=1, threshold=0).fit(chain)
    assert model.graph_.edges and nx.is_directed_acyclic_graph(model.graph_)


def test_forbidden_edges_are_absent_and_required_ones_present(chain):
    model = clone(Quick(forbidden=[("a", "b")], required=[("c", "d"), ("d", "b")])).fit(chain)
    assert model.strengths_[1, 3] == 0
    assert {("c", "d"), ("d", "b")} <= set(model.graph_.edges)
    assert model.strengths_[3, 0] < 0.01  # b -> c would close a cycle with the required edges


def test_constant_and_repeated_columns_do_no_harm(chain):
    graph = NotearsMLP().fit(chain.assign(still=7.1, twin=chain["d"])).graph_
    assert graph.degree("still") == 0 and graph.has_edge("a", "b") and nx.is_directed_acyclic_graph(graph)
    assert not Quick().fit(chain[["a"]]).adjacency_.any()
    assert not Quick().fit(np.ones((20, 3))).adjacency_.any()


@pytest.mark.parametrize(("rows", "columns"), [(30, 5), (100, 15)])
def test_few_rows_of_noise_give_next_to_no_edges(rows, columns, chain):
    tables = np.random.default_rng(0).normal(size=(2, rows, columns))
    assert sum(len(NotearsMLP().fit(table).graph_.edges) for table in tables) <= 1
    assert rows < 100 or NotearsMLP().fit(chain[:rows]).graph_.has_edge("a", "b")


@pytest.fixture(scope="module")
def stand():
    gap, force, crown, _ = np.random.default_rng(1).normal(size=(4, 600))
    force += 2 * gap
    return pd.DataFrame({"gap": gap, "force": force, "crown": crown + np.abs(force)})


@pytest.mark.parametrize(("factor", "offset", "noise"), [(1 / 9.81, 0, 0), (-1.8, 32, 0.02), (1, 0, 0.2)])
def test_a_copied_column_hangs_from_its_original_and_changes_no_other_edge(stand, factor, offset, noise):
    copy = (factor * (stand["force"] + np.random.default_rng(2).normal(0, noise, 600)) + offset).round(4)
    graph = NotearsMLP().fit(stand.assign(copy=copy)).graph_
    assert nx.has_path(graph, "force", "copy") != nx.has_path(graph, "copy", "force")
    merged = nx.contracted_nodes(graph, "force", "copy", self_loops=False)
    assert len(graph.edges) == 3
    assert set(merged.edges) == set(NotearsMLP().fit(stand).graph_.edges) == {("gap", "force"), ("force", "crown")}


def test_a_sum_of_other_columns_keeps_its_effect(stand):
    tilt = np.random.default_rng(2).normal(0, 2, 600)
    table = stand.assign(drive_side=stand["force"] / 2 + tilt, work_side=stand["force"] / 2 - tilt)
    assert {"force", "drive_side", "work_side"} & set(NotearsMLP().fit(table).graph_.predecessors("crown"))


def test_what_a_near_copy_adds_keeps_its_own_effect(stand):
    tilt, noise = np.random.default_rng(2).normal(size=(2, 600))
    table = stand.assign(other_side=stand["force"] + 0.05 * tilt, wedge=2 * np.abs(tilt) + 0.4 * noise)
    assert {"force", "other_side"} & set(NotearsMLP().fit(table).graph_.predecessors("wedge"))


@pytest.mark.parametrize("known", [{"required": [("copy", "force")]}, {"forbidden": [("force", "crown")]}])
def test_the_users_knowledge_says_which_is_the_copy(stand, known):
    graph = NotearsMLP(**known).fit(stand.assign(copy=2 * stand["force"])).graph_
    assert graph.has_edge("copy", "force") and graph.has_edge("copy", "crown")


@pytest.mark.parametrize(
    ("settings", "change", "message"),
    [
        ({"required": [("a", "b"), ("b", "a")]}, None, "closes a cycle"),
        ({"required": [("a", "b")], "forbidden": [("a", "b")]}, None, "forbidden too"),
        ({"forbidden": [("a", "bb")]}, None, "Did you mean 'b'"),
        ({"forbidden": ("a", "b")}, None, "pairs"),
        ({"scaling": "noize"}, None, "Did you mean 'noise'"),
        ({"steps": 0}, None, "steps"),
        ({"l1": -1}, None, "l1"),
        ({}, lambda table: table.head(3), "at least 10 rows"),
        ({}, lambda table: np.ones((20, 201)), "at most 200 columns"),
        ({}, lambda table: table.rename(columns={"a": "b"}), "more than one column"),
        ({}, lambda table: table.assign(b=np.nan), "column 'b'"),
        ({}, lambda table: table.assign(grade="q235"), "real numbers"),
    ],
)
def test_bad_input_is_refused_with_its_cause(chain, settings, change, message):
    with pytest.raises(InputError, match=message):
        NotearsMLP(**settings).fit(change(chain) if change else chain)


def test_a_column_that_moves_in_one_row_of_a_long_table_spoils_nothing():
    a, b = np.random.default_rng(0).normal(size=(2, 8000))
    table = pd.DataFrame({"a": a, "b": 0.4 * b + 2 * np.abs(a), "flag": np.arange(8000) == 17}, dtype=float)
    assert list(Quick().fit(table).graph_.edges) == [("a", "b")]


def test_on_sachs_it_joins_proteins_that_the_reference_joins(reference_data):
    table = pd.read_csv(reference_data / "sachs/data.tsv", sep="\t")
    reference = nx.Graph(re.findall(r"(\w+) --> (\w+)", (reference_data / "sachs/graph.txt").read_text()))
    found = NotearsMLP().fit(table).graph_
    assert len(reference.edges) == 20 and len(found.edges) >= 8
    assert np.mean([reference.has_edge(*edge) for edge in found.edges]) >= 0.5  # chance is 20 of 55
