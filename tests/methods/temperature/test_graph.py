import json
import re

import networkx as nx
import pytest

from millbench.methods.temperature.export import to_cypher, to_graphml
from millbench.methods.temperature.graph import RELATIONS
from millbench.methods.temperature.graph_file import load_graph
from millbench.methods.temperature.risks import Risk, Variable
from millbench.records.errors import InputError
from millbench.records.views.fdt_symptoms import SYMPTOMS
from millbench.scenarios.cause_study import TEMPERATURE_CAUSES


def test_the_built_in_graph_covers_every_relation_cause_and_symptom():
    graph = load_graph()
    assert graph.relations.number_of_edges() >= 85
    assert all(graph.pairs(kind) for kind in RELATIONS)
    assert set(graph.roots.values()) == set(TEMPERATURE_CAUSES)
    assert all(set(graph.roots) & set(graph.subgraph([symptom])) for symptom in SYMPTOMS)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('fet_low = ["fdt_low"]', 'fet_low = ["fdt_low", "rdt_low"]', "cycle of causes: .*fet_low -> rdt_low"),
        ('"fet_c"', '"fte_c"', r"signs\.fet_low: there is no channel 'fte_c'\. Did you mean 'fet_c'"),
        ('"rdt_head_std_k"', '"rdt_std"', "no head feature 'rdt_std'"),
        ("relations.similar", "relations.resembles", "no relation 'resembles'"),
        ('["spread"]', '["sprad"]', r"relations\.similar\.uneven: there is no node 'sprad'"),
        ('["spread"]', '["cold"]', "joins two causes or two signs"),
        ('dry = ["fdt_high"]', "", r"causes\.dry: leads to no symptom"),
        ('dry = ["fdt_high"]', 'dry = ["steam"]', "'steam', which then is no root cause"),
        ("spread = {", "steam = {", "'steam' names two nodes"),
        ("steam = ", '"a+b" = ', "is no name for a node"),
        (', direction = "low"', "", r"signs\.rdt_low: give a direction"),
        ("relations.similar", "relations.includes", "'uneven' includes others"),
        ("there was steam", r"\u001b[2J", r"causes\.steam"),
        ("format = 1", "format = 2", "format"),
    ],
)
def test_a_bad_graph_is_refused_by_name(small_graph, old, new, message):
    with pytest.raises(InputError, match=rf"plant\.toml: .*{message}"):
        small_graph(old, new)


def test_a_subgraph_holds_the_causes_of_its_symptom_and_their_other_effects(small_graph):
    expected = {"early", "uneven", "fdt_fluctuating", "rdt_low", "fet_low", "fdt_low"}
    assert set(small_graph().subgraph(["fdt_fluctuating"])) == expected


def test_of_two_exclusive_signs_the_nearer_to_the_symptom_prevails(small_graph):
    risks = {"rdt_head_high": 0.9, "fet_low": 0.6}
    seen = small_graph().settle(risks, ["fdt_low"])
    assert (seen["fet_low"], seen["rdt_head_high"]) == (True, False)
    seen = small_graph('steam = ["fdt_low"]', 'steam = ["fdt_low"]\nrdt_head_high = "fdt_high"').settle(
        risks, ["fdt_high"]
    )
    assert (seen["fet_low"], seen["rdt_head_high"]) == (False, True)


def test_a_similar_sign_stands_in_only_for_one_that_was_not_judged(small_graph):
    spread = {Variable("head", "rdt_head_std_k"): Risk(0.8, 9.0, 3.0)}
    assert small_graph().sign_risks(spread)["uneven"] == 0.8
    assert small_graph().sign_risks(spread | {Variable("head", "rdt_head_range_k"): Risk(0.7, 1.0, 9.0)})["uneven"] == 0


@pytest.mark.parametrize(("starved", "any_holds", "most_hold"), [(0, 0, 0), (1, 1, 0), (3, 1, 0), (4, 1, 1)])
def test_groups_need_any_or_most_of_their_members(starved, any_holds, most_hold):
    risks = {Variable("head", f"isc{n}_deviation_m3h"): Risk(float(n <= starved), -9.0, 0.0) for n in range(1, 7)}
    found = load_graph().sign_risks(risks)
    assert (found["a_spray_starved"], found["sprays_starved"]) == (any_holds, most_hold)


def test_the_path_runs_through_what_was_seen(small_graph):
    graph, symptoms = small_graph(), ["fdt_low", "fdt_fluctuating"]
    by_level, by_range = ({"rdt_low": low, "fet_low": low, "uneven": 1 - low} for low in (1, 0))
    assert graph.path("early", graph.settle(by_level, symptoms)) == ["early", "rdt_low", "fet_low", "fdt_low"]
    assert graph.path("early", graph.settle(by_range, symptoms)) == ["early", "uneven", "fdt_fluctuating"]


def test_graphml_reads_back():
    graph = load_graph()
    back = nx.parse_graphml(to_graphml(graph))
    assert sorted(back.edges(data="relation")) == sorted(graph.relations.edges(keys=True))
    assert back.nodes["rdt_low"]["curve"] == "rdt_c"


def test_exported_text_stays_text(small_graph):
    text = 'a "cloud" \\ }) DELETE n; // <b>'
    graph = small_graph('"there was steam"', f"'{text}'")
    assert nx.parse_graphml(to_graphml(graph)).nodes["steam"]["text"] == text
    cypher, string = to_cypher(graph), r'"(?:[^"\\]|\\.)*"'
    assert text in map(json.loads, re.findall(string, cypher))
    assert "DELETE" not in re.sub(string, "", cypher)
    assert 'MATCH (a:Fdt {name: "early"}), (b:Fdt {name: "uneven"}) MERGE (a)-[:RESULTS_IN]->(b);' in cypher
    assert len(cypher.splitlines()) == len(graph.nodes) + graph.relations.number_of_edges()
