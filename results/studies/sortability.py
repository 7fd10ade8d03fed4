"""Learn each stand's causal graph from simulated coils, draw it, and see how much the data gives away.

python results/studies/sortability.py [graph.png]
"""

import sys
from collections.abc import Hashable, Iterable, Mapping
from tempfile import TemporaryDirectory

import numpy as np

from millbench.benchmarks.plots.stand_graphs import plot_stand_graphs
from millbench.benchmarks.tracks.shape.graph import graph_scores
from millbench.benchmarks.tracks.shape.true_graph import scored_pairs, true_graph
from millbench.methods.graph.baselines import CRITERIA
from millbench.methods.graph.hybrid import HybridNotears
from millbench.records.views.shape import feature_stages, segment_table
from millbench.scenarios import Scenario, simulate


def sortability(criterion: Mapping[Hashable, float], edges: Iterable[tuple[Hashable, Hashable]]) -> float:
    """The share of edges along which a criterion rises; a tie counts half. At 0 or 1, sorting gives every arrow."""
    return float(np.mean([(1 + np.sign(criterion[effect] - criterion[cause])) / 2 for cause, effect in edges]))


def main(picture: str = "graph.png", campaigns: int = 20, steps: int = 100) -> None:
    with TemporaryDirectory() as folder:
        data = simulate(Scenario(mill="hsm2150", campaigns=campaigns, coils=10, sample_period_s=0.2), f"{folder}/data")
        line, segments = data.line, segment_table(data)[list(feature_stages(data.line))]

    true, pairs = true_graph(line), scored_pairs(line)
    found = HybridNotears(steps=steps).graph(line, segments)
    print(f"{len(found.edges)} edges from {len(segments):,} healthy segments")
    print(*(f"{name} {value:.2f}" for name, value in graph_scores(found, true, pairs).items()), sep=", ")
    plot_stand_graphs(found, line, "hybrid-notears on hsm2150").savefig(picture)

    scored = [edge for edge in true.edges if tuple(sorted(edge)) in pairs]
    for name, criterion in CRITERIA.items():
        values = dict(zip(segments, criterion(segments.to_numpy()), strict=True))
        on_scored, on_all = sortability(values, scored), sortability(values, true.edges)
        print(f"sortability by {name}: {on_scored:.2f} on the scored edges, {on_all:.2f} on all")


if __name__ == "__main__":
    main(*sys.argv[1:2])
