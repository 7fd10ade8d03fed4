"""How long millbench takes to start, and what the first use after installing adds while numba compiles."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from millbench.benchmarks.speed.processes import cost_of_command, cost_of_python
from millbench.benchmarks.speed.rows import Budget, Cost, Step
from millbench.scenarios import Scenario, simulate

MOST_HELP_S = 0.5
_HELP_REPEATS = 5
_SCENARIO = 'mill = "hsm1580"\ncoils = 4\n'
_ROWS = "import numpy; X = numpy.random.default_rng(0).normal(size=(500, 5))"
_COMPILING_CALLS = {
    "KPLSMonitor": "KPLSMonitor().fit(X[:, 1:], X.sum(axis=1))",
    "ResidualMonitor": "ResidualMonitor().fit(X).alarms(X)",
    "lcss_risk": "lcss_risk(X[:, 0], X[:, 1], 0.3)",
    "causal_shapley": "import networkx; causal_shapley(lambda x: x[:, 1], X[:2], X, networkx.DiGraph([(0, 1)]))",
}


def steps(scratch: Path) -> list[Step]:
    (scratch / "scenario.toml").write_text(_SCENARIO, encoding="utf-8")
    uses = {"simulate, 4 coils": partial(cost_of_command, "simulate scenario.toml --out data", scratch)}
    for name, call in _COMPILING_CALLS.items():
        script = f"{_ROWS}; from millbench.methods import {name}; {call}"
        uses[f"Import and call {name}"] = partial(cost_of_python, ["-c", script], scratch)
    return [partial(_help, scratch), *(partial(_first_use, work, use, scratch) for work, use in uses.items())]


def compile_simulator(scratch: Path) -> None:
    """For other parts, whose first command must not pay for it."""
    simulate(Scenario(mill="hsm1580", coils=1), scratch / "compiled")


def _help(scratch: Path) -> list[Budget]:
    cost = min((cost_of_command("--help", scratch) for _ in range(_HELP_REPEATS)), key=lambda each: each.seconds)
    return [Budget("--help", cost.seconds, cost.peak_mb, MOST_HELP_S)]


def _first_use(work: str, use: Callable[..., Cost], scratch: Path) -> list[Budget]:
    """No use needs what another compiles, so one new folder is an empty cache for each."""
    costs = {when: use(NUMBA_CACHE_DIR=str(scratch / "numba")) for when in ("first after installing", "again")}
    return [Budget(f"{work}, {when}", cost.seconds, cost.peak_mb) for when, cost in costs.items()]
