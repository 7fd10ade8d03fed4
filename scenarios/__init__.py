"""Mills, scenarios and suites as TOML, and the labelled data sets that they turn into."""

from typing import TYPE_CHECKING

from millbench.records.lazy import lazy_names

if TYPE_CHECKING:
    from millbench.scenarios.rerolling import reroll as reroll
    from millbench.scenarios.rerolling import twin_signals as twin_signals
    from millbench.scenarios.scenario import Scenario as Scenario
    from millbench.scenarios.simulation import simulate as simulate
    from millbench.scenarios.simulation import simulate_study as simulate_study

# Loaded on first use, so that listing mills does not wait for the kernel and for pandas.
__all__, __getattr__, __dir__ = lazy_names(__name__)
