from itertools import product
from math import prod

import numpy as np
import pytest
from scipy.optimize import minimize

from millbench.methods.temperature.network import PRIOR_CASES, PRIOR_LEAK, CauseNetwork, learn_noisy_or

NODES = ["rdt_low", "uneven", "fet_low", "fdt_low", "fdt_fluctuating"]
ROOTS = ["early", "cold", "steam"]


@pytest.mark.parametrize("seed", range(6))
def test_posteriors_equal_enumeration(small_graph, seed):
    rng, graph = np.random.default_rng(seed), small_graph()
    cases = [
        (tuple(rng.choice(ROOTS, rng.integers(1, 3), replace=False)), {node: rng.random() < 0.5 for node in NODES})
        for _ in range(30)
    ]
    network = CauseNetwork(graph, NODES, cases)
    seen = {node: bool(rng.integers(2)) for node in rng.permutation(NODES)[: seed + 1].tolist()}

    def chance(node, state):
        table = network.tables[node]
        absent = (1 - table.leak) * prod(1 - link for parent, link in table.links.items() if state[parent])
        return 1 - absent if state[node] else absent

    joint = {}
    for explanation, prior in network.prior(ROOTS).items():
        states = (dict(zip(NODES, each, strict=True)) for each in product([False, True], repeat=len(NODES)))
        states = (state | {root: root in explanation for root in ROOTS} for state in states)
        fitting = [state for state in states if seen.items() <= state.items()]
        joint[frozenset(explanation)] = prior * sum(prod(chance(node, state) for node in NODES) for state in fitting)
    found = {frozenset(roots): value for roots, value in network.posterior(graph.subgraph(["fdt_low"]), seen).items()}
    assert found == pytest.approx({roots: value / sum(joint.values()) for roots, value in joint.items()}, rel=1e-8)
    assert len(found) == 5  # three causes, and the two pairs that are not exclusive


def test_a_table_maximises_its_posterior():
    rng, priors = np.random.default_rng(0), {"a": 0.8, "b": 0.35}
    active = np.column_stack([rng.random((300, 2)) < 0.4, np.ones(300, bool)])
    seen = (active & (rng.random((300, 3)) < [0.6, 0.9, 0.1])).any(axis=1)
    table = learn_noisy_or(priors, [[name for name, on in zip("ab", row, strict=False) if on] for row in active], seen)

    def cost(chances):
        absent, prior = np.prod(1 - active * chances, axis=1), np.array([*priors.values(), PRIOR_LEAK])
        belief = PRIOR_CASES * (prior * np.log(chances) + (1 - prior) * np.log(1 - chances)).sum()
        return -np.log(np.where(seen, 1 - absent, absent)).sum() - belief

    best = minimize(cost, [0.5] * 3, bounds=[(1e-6, 1 - 1e-6)] * 3).x
    assert [*table.links.values(), table.leak] == pytest.approx(best, abs=1e-3)


def test_what_the_ledger_never_saw_stays_possible(small_graph):
    graph = small_graph()
    network = CauseNetwork(graph, NODES, [(("early",), dict.fromkeys(NODES, True))] * 70)
    found = network.posterior(graph.subgraph(["fdt_low"]), dict.fromkeys(NODES, False) | {"fdt_low": True})
    assert min(found.values()) > 0
    assert max(found, key=found.get) == ("steam",)


def test_a_sign_that_is_not_measured_hands_its_parents_on(small_graph):
    network = CauseNetwork(small_graph(), ["fet_low", "fdt_low"], [])
    assert network.tables["fet_low"].links == pytest.approx({"early": 0.64, "cold": 0.64})
