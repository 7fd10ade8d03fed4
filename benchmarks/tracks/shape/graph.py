"""The graph track: what causes what among the features of the segment table?

One graph has no interval. So the campaigns are dealt into several tables, and each is a case with a search of its own.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Protocol

import networkx as nx
import numpy as np
import pandas as pd

from millbench.benchmarks.scoring.metric import Metric
from millbench.benchmarks.tracks.shape.distances import graph_scores
from millbench.benchmarks.tracks.shape.forms import GRAPH_FORM
from millbench.benchmarks.tracks.shape.true_graph import scored_pairs, true_graph
from millbench.benchmarks.tracks.track import Case, InvalidAnswer, Track
from millbench.methods.graph.line_order import stage_features
from millbench.records.arrays import Flags
from millbench.records.line import Line
from millbench.records.views.shape import STAND_QUANTITIES

_metric = partial(Metric, classes=None, proof="f1_lead")
METRICS = (
    _metric("f1", "edge F1", "score"),
    _metric("shd", "pairs wrong", "amount", higher_is_better=False),
    _metric("precision", "precision", "score"),
    _metric("recall", "recall", "score"),
    _metric("upstream_share", "edges against the line", "score", higher_is_better=False),
    _metric("f1_lead", "edge F1 beyond luck", "lead", headline=False, chance=0.0),
)
_SHUFFLES, _LUCKY_QUANTILE = 1000, 0.975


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
        return {metric.name: float(not metric.higher_is_better) for metric in METRICS} | {
            "shd": float(len(pairs)),
            "f1_lead": -1.0,
        }
    places = {name: place for place, names in enumerate(stage_features(line).values()) for name in names}
    upstream = sum(places[cause] > places[effect] for cause, effect in found.edges if {cause, effect} <= places.keys())
    scores = graph_scores(found, true_graph(line), pairs)
    return scores | {
        "f1_lead": scores["f1"] - _lucky_f1(found, line),
        "upstream_share": upstream / max(len(found.edges), 1),
        "edges": [list(edge) for edge in found.edges],
    }


def _lucky_f1(found: nx.DiGraph, line: Line) -> float:
    """What this graph scores with luck when the quantities' names are shuffled, alike in every stand.

    All tables have one true graph, so a fixed guess that happens to fit would otherwise look sure.
    """

    def by_stand(graph: nx.DiGraph) -> Flags:
        """Stands x causes x effects."""
        stands = ([f"f{stand}_{name}" for name in STAND_QUANTITIES] for stand in range(1, line.stand_count + 1))
        return np.array([[[graph.has_edge(one, other) for other in names] for one in names] for names in stands])

    scored = by_stand(nx.Graph(scored_pairs(line)))
    orders = np.random.default_rng(0).random((_SHUFFLES, len(STAND_QUANTITIES))).argsort()
    said = by_stand(found)[:, orders[:, :, None], orders[:, None, :]].swapaxes(0, 1) & scored
    real = by_stand(true_graph(line)) & scored
    f1 = 2 * (said & real).sum(axis=(1, 2, 3)) / (said.sum(axis=(1, 2, 3)) + real.sum())
    return float(np.quantile(f1, _LUCKY_QUANTILE))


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
