"""The LCSS risk of two curves, against tslearn."""

import numpy as np

from millbench.benchmarks.speed.rows import Comparison
from millbench.benchmarks.speed.timing import best_times
from millbench.methods import lcss_risk
from millbench.records.views.temperature import CURVE_POINTS

PAIRS, THRESHOLD = 200, 0.43  # the paper's k for the RDT


def compare(points: int = CURVE_POINTS, pair_count: int = PAIRS) -> Comparison:
    """Each call has a pair of its own, because a processor learns the branches of one that is repeated."""
    from tslearn.metrics import lcss

    rng = np.random.default_rng(0)
    shape = (pair_count, 2, points)
    pairs = [tuple(pair) for pair in rng.normal(size=shape).cumsum(axis=2) / points**0.5 + rng.normal(0, 0.3, shape)]

    def ours() -> list[float]:
        return [lcss_risk(a, b, THRESHOLD) for a, b in pairs]

    def peer() -> list[float]:
        return [1 - lcss(a, b, eps=THRESHOLD) for a, b in pairs]

    peer_s, ours_s = best_times(peer, ours, repeats=5)
    error = float(np.abs(np.subtract(ours(), peer())).max())
    return Comparison(
        work=f"LCSS, {points:,} x {points:,}",
        peer="tslearn",
        peer_s=peer_s / pair_count,
        ours_s=ours_s / pair_count,
        target_ratio=80.0,
        accuracy=f"the risks of {pair_count} pairs differ by at most {error:.0e}",
        accurate=error < 1e-12,
    )
