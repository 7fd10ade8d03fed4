"""Mills, scenarios and suites as TOML, and the labelled data sets that they turn into."""

from typing import TYPE_CHECKING

from millbench.records.lazy import lazy_getattr

if TYPE_CHECKING:
    from millbench.scenarios.rerolling import reroll as reroll
    from millbench.scenarios.rerolling import twin_signals as twin_signals
    from millbench.scenarios.scenario import Scenario as Scenario
    from millbench.scenarios.simulation import simulate as simulate
    from millbench.scenarios.simulation import simulate_study as simulate_study

# Loaded on first use, so that listing mills does not wait for the kernel and for pandas.
_MODULE_OF = {
    "Scenario": "scenario",
    "reroll": "rerolling",
    "simulate": "simulation",
    "simulate_study": "simulation",
    "twin_signals": "rerolling",
}
__all__ = list(_MODULE_OF)
__getattr__ = lazy_getattr(__name__, _MODULE_OF)
