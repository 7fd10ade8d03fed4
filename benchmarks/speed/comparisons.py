"""Every comparison that ``millbench speed`` makes."""

from collections.abc import Callable

from millbench.benchmarks.speed import kpls, notears, simulator
from millbench.benchmarks.speed.timing import Comparison

COMPARISONS: tuple[Callable[[], Comparison], ...] = (simulator.compare, kpls.compare, notears.compare)
