"""NOTEARS-MLP against gCastle's ``NotearsNonlinear``, on a table the size of the shape paper's.

Run as a module, it prints how well each recovers generated graphs. gCastle's side takes several minutes.
"""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from time import process_time

import networkx as nx
import numpy as np
from scipy.stats import zscore
from threadpoolctl import threadpool_limits

from millbench.benchmarks.speed.generated import generate, index_model, network
from millbench.benchmarks.speed.rows import Comparison
from millbench.benchmarks.tracks.shape.graph import graph_scores
from millbench.records.arrays import Flags, Floats

N_ROWS, N_COLUMNS, N_EDGES = 3_843, 9, 14
_RECOVERY_SEEDS = range(100, 104)
_FRESH_SEED = 2027
_Learner = Callable[[Floats], nx.DiGraph]


def gcastle_graph(rows: Floats) -> nx.DiGraph:
    import torch

    usual, usual_level = torch.get_default_dtype(), logging.root.level  # importing it changes both
    logging.disable(logging.INFO)
    try:
        from castle.algorithms import NotearsNonlinear

        torch.set_default_dtype(torch.float64)  # it sets this for everyone when first imported, and relies on it
        torch.manual_seed(0)
        peer = NotearsNonlinear()
        with threadpool_limits(1):
            peer.learn(rows)
    finally:
        torch.set_default_dtype(usual)
        logging.disable(logging.NOTSET)
        logging.root.setLevel(usual_level)
    return nx.DiGraph(np.asarray(peer.causal_matrix))


def our_graph(rows: Floats, **settings: str) -> nx.DiGraph:
    from millbench.methods import NotearsMLP

    return NotearsMLP().set_params(**settings).fit(rows).graph_


def on_its_problem() -> Comparison:
    """Both solve the same problem, on the numbers as they are."""
    rows, true = generate(N_ROWS, N_COLUMNS, N_EDGES, network, seed=0)
    return _compare("as generated", rows, true, partial(our_graph, scaling="none"), 40.0)


def with_defaults() -> Comparison:
    """On another kind of system, which the code was not tuned on."""
    rows, true = generate(N_ROWS, N_COLUMNS, N_EDGES, index_model, _FRESH_SEED)
    return _compare("z-scores, our defaults", zscore(rows), true, our_graph, 20.0)


def _compare(how: str, rows: Floats, true: Flags, ours: _Learner, target_ratio: float) -> Comparison:
    """One fit each, in processor time, since the peer is too slow to repeat."""
    seconds, distances = [], []
    for learn in (gcastle_graph, ours):
        learn(rows[:20, :2])
        start_s = process_time()
        found = learn(rows)
        seconds.append(process_time() - start_s)
        distances.append(graph_scores(found, nx.DiGraph(true))["shd"])
    (peer_s, ours_s), (peer_shd, our_shd) = seconds, distances
    return Comparison(
        work=f"NOTEARS-MLP, {N_ROWS:,} x {N_COLUMNS}, {how}",
        peer="gCastle's NotearsNonlinear",
        peer_s=peer_s,
        ours_s=ours_s,
        target_ratio=target_ratio,
        accuracy=f"{our_shd:.0f} pairs wrong against gCastle's {peer_shd:.0f}",
        accurate=our_shd <= peer_shd + 1,  # other starting weights move the distance by one pair
    )


def recovery() -> Iterator[str]:
    """The generated noise has one size, so the numbers as they are hint at the order. Z-scores do not."""
    systems = [generate(1_000, 6, 8, kind, seed) for seed, kind in product(_RECOVERY_SEEDS, (network, index_model))]
    learners: dict[str, _Learner] = {
        "gCastle, as generated": gcastle_graph,
        "ours, scaling none": partial(our_graph, scaling="none"),
        "gCastle, z-scores": lambda rows: gcastle_graph(zscore(rows)),
        "ours, scaling spread": partial(our_graph, scaling="spread"),
        "ours, scaling noise": our_graph,
    }
    for name, learn in learners.items():
        distances = [int(graph_scores(learn(rows), nx.DiGraph(true))["shd"]) for rows, true in systems]
        yield f"{name}: pairs wrong {distances}, mean {np.mean(distances):.2f}"


if __name__ == "__main__":
    print(*recovery(), sep="\n")
