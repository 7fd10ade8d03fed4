"""Does the order of methods on the simulated mill hold on a plant's own coils with faults added?"""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import pandas as pd

from millbench.benchmarks.scoring.estimates import total_estimate
from millbench.benchmarks.scoring.intervals import TAIL
from millbench.benchmarks.scoring.jackknife import Estimate
from millbench.benchmarks.tracks import TRACKS
from millbench.benchmarks.tracks.track import ORACLE

_NOT_RANKED = (ORACLE, "random")  # they would make any ranking look stable


@dataclass(frozen=True)
class Ranking:
    """Each pair is the better and the worse method in the simulation. Only those that clearly differ there count."""

    track: str
    simulated: list[str]  # best first
    real: list[str]
    confirmed: list[tuple[str, str]]
    reversed: list[tuple[str, str]]
    unclear: list[tuple[str, str]]

    @property
    def outcome(self) -> Literal["holds", "does not hold", "undecided"]:
        return "does not hold" if self.reversed else "holds" if self.confirmed and not self.unclear else "undecided"


def compare_rankings(track: str, simulated_cases: pd.DataFrame, real_cases: pd.DataFrame) -> Ranking:
    """By the track's first metric, on paired intervals that are widened for the number of pairs (Bonferroni)."""
    simulated, real = _headlines(track, simulated_cases), _headlines(track, real_cases)
    sign = TRACKS[track].headline.sign
    order = sorted(sorted(simulated.keys() & real.keys()), key=lambda name: -sign * simulated[name].value)
    pairs = list(combinations(order, 2))

    def lead(estimates: dict[str, Estimate], first: str, second: str) -> int:
        low, high = estimates[first].minus(estimates[second]).interval("difference", TAIL / len(pairs))
        return 0 if low is None or high is None else sign * ((low > 0) - (high < 0))

    found = {pair: lead(real, *pair) for pair in pairs if lead(simulated, *pair) == 1}
    confirmed, reversed_, unclear = ([pair for pair in found if found[pair] == each] for each in (1, -1, 0))
    return Ranking(
        track, order, sorted(order, key=lambda name: -sign * real[name].value), confirmed, reversed_, unclear
    )


def _headlines(track: str, cases: pd.DataFrame) -> dict[str, Estimate]:
    metric = TRACKS[track].headline
    return {
        str(method): estimate
        for method, rows in cases.groupby("method")
        if method not in _NOT_RANKED and not rows["failed"].any() and (estimate := total_estimate(rows, metric))
    }
