"""Every comparison that ``millbench speed`` makes."""

from collections.abc import Callable

from millbench.benchmarks.speed import kpls, lcss, notears, shapley, simulator
from millbench.benchmarks.speed.timing import Comparison

COMPARISONS: tuple[Callable[[], Comparison], ...] = (
    simulator.compare,
    kpls.compare,
    lcss.compare,
    notears.compare,
    shapley.compare,
)
