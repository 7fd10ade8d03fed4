"""Mills, scenarios and suites as TOML, and the labelled data sets that they turn into."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from millbench.scenarios.rerolling import reroll as reroll
    from millbench.scenarios.rerolling import twin_signals as twin_signals
    from millbench.scenarios.scenario import Scenario as Scenario
    from millbench.scenarios.simulation import simulate as simulate
    from millbench.scenarios.simulation import simulate_study as simulate_study

# Loaded on first use, so that listing mills or suites does not wait for the kernel and for pandas.
_MODULE_OF = {
    "Scenario": "scenario",
    "reroll": "rerolling",
    "simulate": "simulation",
    "simulate_study": "simulation",
    "twin_signals": "rerolling",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
