"""The graph track: what causes what among the features of the segment table?

One graph has no interval. So the campaigns are dealt into several tables, and each is a case with a search of its own.
"""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

import networkx as nx
import pandas as pd

from millbench.benchmarks.scoring.metric import Metric
from millbench.benchmarks.tracks.shape.distances import graph_scores
from millbench.benchmarks.tracks.shape.forms import GRAPH_FORM
from millbench.benchmarks.tracks.shape.true_graph import scored_pairs, true_graph
from millbench.benchmarks.tracks.track import Case, InvalidAnswer, Track
from millbench.methods.graph.line_order import stage_features
from millbench.records.line import Line

METRICS = (
    Metric("f1", "edge F1", "score", classes=None),
    Metric("shd", "pairs wrong", scale="amount", higher_is_better=False, classes=None),
    Metric("precision", "precision", "score", classes=None),
    Metric("recall", "recall", "score", classes=None),
    Metric("upstream_share", "edges against the line", "score", higher_is_better=False, classes=None),
)


class GraphLearner(Protocol):
    def graph(self, line: Line, segments: pd.DataFrame) -> nx.DiGraph:
        """A DAG over some or all of the columns. ``feature_stages(line)`` gives each column's place on the line."""


def ask(method: GraphLearner, segments: pd.DataFrame, line: Line) -> nx.DiGraph:
    features = list(segments.columns)
    answer: object = method.graph(line.model_copy(deep=True), segments)
    if not isinstance(answer, nx.DiGraph):
        raise InvalidAnswer(f"graph must return a networkx.DiGraph, not {type(answer).__name__}")
    if not set(answer) <= set(features):
        raise InvalidAnswer("the graph's nodes must be names of the table's columns")
    if not nx.is_directed_acyclic_graph(answer):
        raise InvalidAnswer("the graph must have no cycle")
    return nx.DiGraph(sorted((str(cause), str(effect)) for cause, effect in answer.edges()))


def oracle(case: Case, line: Line) -> nx.DiGraph:
    return true_graph(line)


def score(cases: Sequence[Case], answers: Iterable[tuple[Line, nx.DiGraph | None]]) -> list[dict[str, Any]]:
    return [_scores(line, found) for line, found in answers]


def _scores(line: Line, found: nx.DiGraph | None) -> dict[str, Any]:
    pairs = scored_pairs(line)
    if found is None:
        return {metric.name: float(not metric.higher_is_better) for metric in METRICS} | {"shd": float(len(pairs))}
    places = {name: place for place, names in enumerate(stage_features(line).values()) for name in names}
    upstream = sum(places[cause] > places[effect] for cause, effect in found.edges if {cause, effect} <= places.keys())
    return graph_scores(found, true_graph(line), pairs) | {
        "upstream_share": upstream / max(len(found.edges), 1),
        "edges": [list(edge) for edge in found.edges],
    }


GRAPH = Track(
    "graph",
    METRICS,
    lambda case: True,
    ask,
    oracle,
    score,
    GRAPH_FORM,
    budget_s=40.0,
    fit=None,
    baselines=("random", "empty", "line-order"),
    slow=True,
    reads_sensors=False,
    group_names=("all",),
)
