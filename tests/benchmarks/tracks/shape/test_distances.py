import networkx as nx
import pytest

from millbench.benchmarks.tracks.shape.graph import graph_scores

TRUE = nx.DiGraph(["ab", "bc", "cd"])


def test_a_reversed_arrow_is_one_wrong_pair_but_both_a_false_and_a_missed_edge():
    found = nx.DiGraph(["ab", "cb", "ad", "ac"])
    assert graph_scores(found, TRUE) == pytest.approx({"f1": 2 / 7, "shd": 4, "precision": 1 / 4, "recall": 1 / 3})
    assert graph_scores(found, TRUE, ["ba", "bd"]) == {"f1": 1, "shd": 0, "precision": 1, "recall": 1}
    assert graph_scores(nx.DiGraph(), TRUE) == {"f1": 0, "shd": 3, "precision": 0, "recall": 0}
