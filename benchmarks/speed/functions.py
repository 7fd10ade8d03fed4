"""Each public function of ``millbench.methods``, on an input of the usual size and on ten times as much."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise, product
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

from millbench import methods
from millbench.benchmarks.speed import kpls, shapley
from millbench.benchmarks.speed.generated import generate, network
from millbench.benchmarks.speed.rows import TIMES, Growth, Step
from millbench.benchmarks.speed.timing import cost_of_call
from millbench.methods.monitoring.base import BaseMonitor
from millbench.records.views.temperature import CURVE_POINTS

MONITORED_ROWS, COIL_ROWS, GRAPH_ROWS, EXPLAINED_ROWS = 3_000, 300, 1_000, 20
WIDE_COLUMNS = 100
SEED = 7  # not that of the comparisons, on which the code was tuned
Work = Callable[[], object]


def steps() -> list[Step]:
    named = sorted(name for name in methods.__all__ if name.endswith("Monitor"))
    monitors = [name for name in named if issubclass(getattr(methods, name), BaseMonitor)]  # the others take coils
    streams = [partial(_stream, name) for name in ("KPLSMonitor", "ResidualMonitor")]  # the most work for a sample
    return [*(partial(_monitor, name) for name in monitors), *streams, _wide, _lcss, _notears, _shapley]


def growth(work: str, size: int, unit: str, of_size: Callable[[int], Work], power: int = 1) -> Growth:
    """``power`` is that of the size in the time that the job needs."""
    usual = of_size(size)
    usual()  # imports and compiling have rows of their own
    small, large = cost_of_call(usual), cost_of_call(of_size(TIMES * size))
    return Growth(work, f"{size:,} and {TIMES * size:,} {unit}", small, large, TIMES**power, TIMES)


def _monitor(name: str) -> list[Growth]:
    """With default settings. One fitted monitor answers for both sizes."""

    def call(method: Callable[..., Any], rows: int, with_quality: bool = False) -> Work:
        X, y = kpls.draw(rows, SEED + with_quality)
        return partial(method, pd.DataFrame(X), *[y] * with_quality, groups=np.arange(rows) // COIL_ROWS)

    monitor = getattr(methods, name)
    fitted = call(monitor().fit, MONITORED_ROWS, with_quality=True)()
    calls = {"fit": partial(call, monitor().fit, with_quality=True)}
    for method in ("statistics", "alarms", "anomaly_score", "contributions", "predict"):
        if hasattr(fitted, method):
            calls[method] = partial(call, getattr(fitted, method))
    return [growth(f"{name}.{method}", MONITORED_ROWS, "rows", of_size) for method, of_size in calls.items()]


def _stream(name: str) -> list[Growth]:
    X, y = kpls.draw(MONITORED_ROWS, SEED)
    stream = getattr(methods, name)().fit(X, y).stream()

    def feed(samples: int) -> None:
        for row in X[:samples]:
            stream.update(row)

    return [growth(f"{name}.stream", COIL_ROWS, "samples", lambda samples: partial(feed, samples))]


def _wide() -> list[Growth]:
    """Every column is predicted from all the others."""

    def of_size(columns: int) -> Work:
        rng = np.random.default_rng(SEED)
        X = rng.normal(size=(MONITORED_ROWS, 10)) @ rng.normal(size=(10, columns))
        return partial(methods.ResidualMonitor().fit, X + rng.normal(size=X.shape))

    return [growth("ResidualMonitor.fit", WIDE_COLUMNS, "columns", of_size, power=2)]


def _lcss() -> list[Growth]:
    def of_size(points: int) -> Work:
        a, b = np.random.default_rng(SEED).normal(size=(2, points)).cumsum(axis=1) / points**0.5
        return partial(methods.lcss_risk, a, b, 0.3)

    return [growth("lcss_risk", CURVE_POINTS, "points", of_size, power=2)]


def _notears() -> list[Growth]:
    def of_size(rows: int) -> Work:
        return partial(methods.NotearsMLP().fit, generate(rows, 6, 8, network, SEED)[0])

    return [growth("NotearsMLP.fit", GRAPH_ROWS, "rows of 6", of_size)]


def _shapley() -> list[Growth]:
    """LightGBM on correlated inputs, with seven stages of seven in order, as on the mill."""
    X = shapley.draw(shapley.N_TRAINING, SEED)[0]
    X = (X + np.roll(X, 1, axis=1)) / np.sqrt(2)
    stages = [range(2), *(range(first, first + 7) for first in range(2, 51, 7)), range(51, 53)]
    graph = nx.DiGraph(edge for before, after in pairwise(stages) for edge in product(before, after))
    explain = partial(methods.causal_shapley, shapley.predictor("LightGBM"), background=X, graph=graph)
    return [growth("causal_shapley", EXPLAINED_ROWS, "rows", lambda rows: partial(explain, X[:rows]))]
