"""The knowledge graph: causes, the signs that they leave, and the FDT symptoms that these lead to."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Literal

import networkx as nx

from millbench.methods.temperature.risks import RISK_LIMIT, Direction, Risk, Variable

RELATIONS = ("results_in", "influences", "includes", "similar", "excludes")
CAUSAL = RELATIONS[:2]
# What a node adds to a causal path, by whether it was seen. One that nothing measures is a cheap step.
_PATH_GAIN = {True: 1.0, None: -0.1, False: -2.0}

Explanation = tuple[str, ...]  # the root causes at work


@dataclass(frozen=True)
class Node:
    kind: Literal["cause", "sign", "symptom"]
    text: str
    variable: Variable | None = None
    direction: Direction | None = None
    needs: Literal["any", "most"] = "any"  # of the signs that it includes


class KnowledgeGraph:
    """``relations`` holds every relation, keyed by its kind. ``causal`` holds those that lead from cause to effect."""

    def __init__(self, nodes: Mapping[str, Node], relations: Iterable[tuple[str, str, str]]) -> None:
        self.nodes = dict(nodes)
        self.causes = [name for name, node in nodes.items() if node.kind == "cause"]
        self.relations = nx.MultiDiGraph()
        self.relations.add_nodes_from(nodes)
        self.relations.add_edges_from((start, end, kind, {}) for start, kind, end in relations)
        self.causal = nx.DiGraph()
        self.causal.add_nodes_from(name for name, node in nodes.items() if node.kind == "symptom")
        for kind in CAUSAL:
            self.causal.add_edges_from(self.pairs(kind), relation=kind)
        self.members: dict[str, list[str]] = {}
        for group, member in self.pairs("includes"):
            self.members.setdefault(group, []).append(member)
        self._similar, self._exclusive = nx.Graph(self.pairs("similar")), nx.Graph(self.pairs("excludes"))

    def pairs(self, kind: str) -> list[tuple[str, str]]:
        return [(start, end) for start, end, key in self.relations.edges(keys=True) if key == kind]

    @cached_property
    def roots(self) -> dict[str, str]:
        """Each cause that has effects, and the name that it is reported by: its group's, if it is in one."""
        groups = {member: group for group, member in self.pairs("includes")}
        return {name: groups.get(name, name) for name in self.causes if name in self.causal}

    @cached_property
    def variables(self) -> list[Variable]:
        return list(dict.fromkeys(node.variable for node in self.nodes.values() if node.variable))

    def exclusive(self, first: str, second: str) -> bool:
        return bool(self._exclusive.has_edge(first, second))

    def subgraph(self, symptoms: Iterable[str]) -> nx.DiGraph:
        """All that can lead to these symptoms, and all else that those nodes lead to, whose absence is evidence."""
        behind = {name for symptom in symptoms for name in (symptom, *nx.ancestors(self.causal, symptom))}
        names = {name for layer in nx.bfs_layers(self.causal, list(behind)) for name in layer}
        subgraph = self.causal.copy()  # a view would list its nodes in an order that changes from run to run
        subgraph.remove_nodes_from(set(self.causal) - names)
        return subgraph

    def sign_risks(self, risks: Mapping[Variable, Risk]) -> dict[str, float]:
        """The risk of each sign that can be judged. A variable that departs the other way gives none."""
        found = {
            name: risks[node.variable].risk * (risks[node.variable].direction == node.direction)
            for name, node in self.nodes.items()
            if node.variable and node.variable in risks
        }
        for group, members in self.members.items():
            if ordered := sorted(found[member] for member in members if member in found):
                found[group] = ordered[-1] if self.nodes[group].needs == "any" else ordered[(len(ordered) - 1) // 2]
        # A sign with causal relations of its own cannot also stand in for another: it would be counted twice.
        stand_ins = {name: risk for name, risk in found.items() if name not in self.causal}
        return self._borrowed(stand_ins) | found

    def judged(self, variables: Iterable[Variable]) -> set[str]:
        """The nodes whose state follows from these variables and the FDT."""
        return set(self.settle(self.sign_risks(dict.fromkeys(variables, Risk(0.0, 0.0, 0.0))), ()))

    def settle(self, sign_risks: Mapping[str, float], symptoms: Collection[str]) -> dict[str, bool]:
        """Which signs and symptoms hold. Of two signs that exclude each other, the nearer to a symptom prevails."""
        seen = {name: risk > RISK_LIMIT for name, risk in sign_risks.items()}
        steps = {name: step for step, layer in enumerate(self._layers_behind(symptoms)) for name in layer}
        standing: list[str] = []
        for name in sorted(filter(seen.__getitem__, seen), key=lambda name: (steps.get(name, inf), -sign_risks[name])):
            seen[name] = not any(self.exclusive(name, other) for other in standing)
            standing += [name] * seen[name]
        return seen | {name: name in symptoms for name, node in self.nodes.items() if node.kind == "symptom"}

    def path(self, root: str, seen: Mapping[str, bool]) -> list[str]:
        """From a cause to a symptom that was seen, through as many seen signs and as few unseen ones as can be."""
        known = {name: bool(state) for name, state in self._borrowed(seen).items()} | dict(seen)
        known |= {other: False for name in seen if seen[name] for other in self._exclusive.adj.get(name, ())}
        best = {root: (0.0, [root])}
        for name in nx.topological_sort(self.causal):
            if ways := [best[parent] for parent in self.causal.pred[name] if parent in best]:
                gain, path = max(ways, key=lambda way: way[0])
                step_gain = _PATH_GAIN[known.get(name) if self.nodes[name].kind == "sign" else None]
                best[name] = gain + step_gain, [*path, name]
        ends = [way for name, way in best.items() if self.nodes[name].kind == "symptom" and seen[name]]
        return max(ends, key=lambda way: way[0])[1]

    def first_signs(self, name: str, judged: Collection[str]) -> set[str]:
        """The nearest effects of a node that were judged, symptoms aside."""
        effects = {each for each in self.causal.succ[name] if self.nodes[each].kind == "sign"}
        return {sign for each in effects for sign in ({each} if each in judged else self.first_signs(each, judged))}

    def _borrowed(self, known: Mapping[str, float]) -> dict[str, float]:
        """For each node that is similar to a known one, the largest of those."""
        offers = {name: [known[other] for other in self._similar[name] if other in known] for name in self._similar}
        return {name: max(values) for name, values in offers.items() if values}

    def _layers_behind(self, symptoms: Collection[str]) -> Iterator[list[str]]:
        layers: Iterator[list[str]] = nx.bfs_layers(self.causal.reverse(copy=False), list(symptoms))
        return layers
