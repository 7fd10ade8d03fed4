"""The Bayesian network over a symptom's subgraph, with tables learned from past cases.

Seventy cases cannot fill a table with a row for each combination of parents. So each table is a noisy OR: every
parent that holds has its own chance of bringing the sign about, and a leak stands for all else. The root causes are
one variable, whose states are each cause alone and each pair, because an off-spec coil has a cause but seldom many.
"""

import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product

import networkx as nx
import numpy as np

from millbench.methods.temperature.graph import Explanation, KnowledgeGraph
from millbench.records.arrays import Floats
from millbench.records.errors import InputError

with warnings.catch_warnings(action="ignore", category=FutureWarning):  # pgmpy warns of its own imports
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.inference import VariableElimination
    from pgmpy.models import DiscreteBayesianNetwork

CAUSES = "root causes"  # no node can have this name
# What is believed before the ledger is read, and how many cases that belief is worth.
PRIOR_CHANCES = {"results_in": 0.8, "influences": 0.35}
PRIOR_INDIRECT, PRIOR_LEAK, PRIOR_CASES = 0.2, 0.05, 2.0
MOST_TABLE_CELLS = 20_000_000
_ROUNDS = 100
_MOST_REMEMBERED = 16
_DIGITS = 10  # pgmpy multiplies in an order that changes from run to run, and with it the last bits


@dataclass(frozen=True)
class NoisyOr:
    links: dict[str, float]  # by parent: its chance of bringing the node about alone
    leak: float


def learn_noisy_or(priors: Mapping[str, float], holding: Sequence[Collection[str]], seen: Sequence[bool]) -> NoisyOr:
    """Expectation-maximisation, with each case's parents that hold, and whether the node was seen in it.

    The prior cases keep every chance above 0 and below 1, so no combination is ever impossible.
    """
    active = np.array([[*(name in case for name in priors), True] for case in holding], float)
    active = active.reshape(len(holding), len(priors) + 1)
    chances = prior = np.array([*priors.values(), PRIOR_LEAK])
    with_node, counts = active[np.array(seen, bool)], active.sum(axis=0)
    for _ in range(_ROUNDS):
        fired = chances * (with_node.T @ (-1 / np.expm1(with_node @ np.log1p(-chances))))
        chances = (fired + PRIOR_CASES * prior) / (counts + PRIOR_CASES)
    return NoisyOr(dict(zip(priors, chances.tolist(), strict=False)), float(chances[-1]))


class CauseNetwork:
    """``cases`` are pairs: the root causes, and which signs and symptoms held. ``judged`` are the nodes to model."""

    def __init__(
        self, graph: KnowledgeGraph, judged: Collection[str], cases: Sequence[tuple[Explanation, Mapping[str, bool]]]
    ) -> None:
        self.graph = graph
        self.tables: dict[str, NoisyOr] = {}
        for name, priors in _prior_links(graph, judged).items():
            known = [(roots, seen) for roots, seen in cases if name in seen]
            holding = [{*roots, *filter(seen.__getitem__, seen)} for roots, seen in known]
            self.tables[name] = learn_noisy_or(priors, holding, [seen[name] for _, seen in known])
        counts = Counter(root for roots, _ in cases for root in roots)
        self._weights = {root: counts[root] + 1.0 for root in graph.roots}  # Laplace's rule
        self._pair_share = (sum(len(roots) > 1 for roots, _ in cases) + 1) / (len(cases) + 2)
        self._engines: dict[tuple[str, ...], VariableElimination] = {}

    def prior(self, roots: Iterable[str]) -> dict[Explanation, float]:
        singles: dict[Explanation, float] = {(root,): self._weights[root] for root in roots}
        pairs = {
            a + b: singles[a] * singles[b] for a, b in combinations(singles, 2) if not self.graph.exclusive(*a, *b)
        }
        prior: dict[Explanation, float] = {}
        for share, weights in ((1 - self._pair_share if pairs else 1, singles), (self._pair_share, pairs)):
            total = sum(weights.values())
            prior |= {explanation: share * weight / total for explanation, weight in weights.items()}
        return prior

    def model(self, subgraph: nx.DiGraph) -> DiscreteBayesianNetwork:
        prior = self.prior(root for root in self.graph.roots if root in subgraph)
        labels = ["+".join(explanation) for explanation in prior]
        model = DiscreteBayesianNetwork()
        model.add_node(CAUSES)
        cpds = [TabularCPD(CAUSES, len(prior), [[chance] for chance in prior.values()], state_names={CAUSES: labels})]
        for name in (name for name in self.tables if name in subgraph):
            signs = [parent for parent in self.tables[name].links if parent in self.tables and parent in subgraph]
            absent = self._absent(name, list(prior), signs).ravel()
            parents, states = [CAUSES, *signs], {each: [False, True] for each in (name, *signs)} | {CAUSES: labels}
            model.add_edges_from((parent, name) for parent in parents)
            cpds.append(TabularCPD(name, 2, [absent, 1 - absent], parents, [len(prior), *[2] * len(signs)], states))
        model.add_cpds(*cpds)
        return model

    def posterior(self, subgraph: nx.DiGraph, seen: Mapping[str, bool]) -> dict[Explanation, float]:
        """A node that is missing from ``seen`` is summed over."""
        key = tuple(subgraph)
        self._engines[key] = engine = self._engines.pop(key, None) or VariableElimination(self.model(subgraph))
        if len(self._engines) > _MOST_REMEMBERED:
            del self._engines[next(iter(self._engines))]
        evidence = {name: state for name, state in seen.items() if name in engine.model}
        found = engine.query([CAUSES], evidence, show_progress=False)
        chances = (float(f"{chance:.{_DIGITS}g}") for chance in found.values)
        return dict(zip((tuple(label.split("+")) for label in found.state_names[CAUSES]), chances, strict=True))

    def _absent(self, name: str, explanations: Sequence[Explanation], signs: Sequence[str]) -> Floats:
        """Explanations x states of the signs: the chance that nothing brings the node about."""
        if len(explanations) * 2 ** len(signs) > MOST_TABLE_CELLS:
            raise InputError(
                f"In the graph, {len(signs)} signs lead straight to {name!r}, which makes its table too large. "
                "Gather some of them in a sign that includes them."
            )
        table = self.tables[name]
        by_cause = [np.prod([1 - table.links.get(root, 0.0) for root in roots]) for roots in explanations]
        by_signs = np.prod(list(product(*((1.0, 1 - table.links[sign]) for sign in signs))), axis=1)
        return (1 - table.leak) * np.outer(by_cause, by_signs)


def _prior_links(graph: KnowledgeGraph, judged: Collection[str]) -> dict[str, dict[str, float]]:
    """For each judged node, its parents and their prior chances.

    A node that nothing measures hands its parents on to its effects. A risk can miss a sign that is really there, so
    each cause also has a weak link to every sign further down.
    """
    links: dict[str, dict[str, float]] = {}
    for name in nx.topological_sort(graph.causal):
        incoming = links[name] = {}
        for parent, edge in graph.causal.pred[name].items():
            chance = PRIOR_CHANCES[edge["relation"]]
            if parent in judged or parent in graph.roots:
                offered = {root: PRIOR_INDIRECT * chance for root in links[parent] if root in graph.roots}
                offered[parent] = chance
            else:
                offered = {earlier: chance * link for earlier, link in links[parent].items()}
            incoming |= {source: max(link, incoming.get(source, 0.0)) for source, link in offered.items()}
    return {name: incoming for name, incoming in links.items() if name in judged}
