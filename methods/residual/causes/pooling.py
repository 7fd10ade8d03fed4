"""Pooling over stands, so that a case at one stand teaches the same fault at any other."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from millbench.methods.residual.causes.distance import size
from millbench.methods.residual.relations.relation import PROFILE
from millbench.records.arrays import Floats

_LUCK_Z = 1.0  # the farthest of several sound stands is this far out, or more
_UNEVEN_SHARE = 0.25  # of what all stands share, by which one of them may still differ
_ORIGIN_SHARE = 0.5  # of the most unusual stand's size: the strip carries a fault on, where it may show more


class Statistic(NamedTuple):
    chart: str  # the kind that a relation must have for it
    is_signed: bool  # otherwise it is how much a residual moves, which does not turn round with the fault
    words: tuple[str, str]  # for less than usual, and for more


STATISTICS = {
    "level": Statistic("level", True, ("low", "high")),
    "step": Statistic("step", True, ("falls along the coil", "rises along the coil")),
    "dip": Statistic(PROFILE, True, ("has a dip", "has a peak")),
    "head": Statistic(PROFILE, True, ("starts low", "starts high")),
    "depth": Statistic(PROFILE, False, ("has shallow marks", "has deep marks")),
    "noise": Statistic("noise", False, ("too still", "too noisy")),
    "sway": Statistic("step", False, ("too steady", "swings")),
    "jumps": Statistic("noise", False, ("too even", "jumps")),
}


class Indicator(NamedTuple):
    """The name of one number that sums up a whole coil."""

    relation: str
    stand: int | None = None
    statistic: str = "level"


@dataclass(frozen=True)
class Pattern:
    """A coil's pooled z-scores, NaN where one cannot be judged, and where each was read."""

    z: Floats
    places: Sequence[str]
    sides: Floats  # times z, gives the reading to show: -1 restores a sign, and 0 hides a repeat


class Pooling:
    """An indicator of the stands becomes three: what they share, how far the oddest is from that, and the origin's own.

    The origin is one stand for all indicators, so their signs there can be compared. A fault often pushes a relation
    one way at its own stand and the other way at the next, so the oddest has no sign. How much all stands move
    together is left out: it follows the bar's heat, and would outvote the bar's own indicators.
    """

    def __init__(self, indicators: Sequence[Indicator], pooled: bool = True) -> None:
        families: dict[Indicator, dict[int, int]] = defaultdict(dict)
        for column, indicator in enumerate(indicators):
            families[indicator._replace(stand=None) if pooled else indicator][indicator.stand or 0] = column
        several = {name: columns for name, columns in families.items() if len(columns) > 1}
        self._single = [column for columns in families.values() if len(columns) == 1 for column in columns.values()]
        stands = range(max(each.stand or 0 for each in indicators) + 1)
        by_stand = [[columns.get(stand, -1) for stand in stands] for columns in several.values()]
        self._by_stand = np.array(by_stand, int).reshape(-1, len(stands))
        self._shared = {row: name for row, name in enumerate(several) if STATISTICS[name.statistic].is_signed}
        self.indicators = [*(indicators[column] for column in self._single), *self._shared.values(), *several, *several]
        self.signed = np.array([STATISTICS[indicator.statistic].is_signed for indicator in self.indicators])
        self.signed[len(self.indicators) - len(several) :] = False
        self.steps = np.array([indicator.statistic == "step" for indicator in self.indicators])

    def pattern(self, z: Floats) -> Pattern:
        by_stand = np.append(z, np.nan)[self._by_stand]
        shared = np.ma.median(np.ma.masked_invalid(by_stand), axis=1, keepdims=True).filled(np.nan)  # type: ignore[no-untyped-call]
        apart = np.nan_to_num(by_stand - shared)
        beyond = np.sign(apart) * np.maximum(np.abs(apart) - _LUCK_Z - _UNEVEN_SHARE * np.abs(shared), 0.0)
        sizes, oddest = size(np.nan_to_num(beyond).T), np.abs(apart).argmax(axis=1)
        at_origin = beyond[:, np.argmax(sizes >= _ORIGIN_SHARE * sizes.max())]
        at_oddest = beyond[np.arange(len(oddest)), oddest]
        places = [f"F{each.stand}" if each.stand else "" for each in self.indicators[: len(self._single)]]
        places += ["most stands"] * len(self._shared) + [""] * len(oddest) + [f"F{stand}" for stand in oddest]
        whole = np.append(z[self._single], shared[list(self._shared), 0])
        sides = np.concatenate([np.ones(len(whole)), np.zeros(len(oddest)), np.sign(at_oddest)])
        return Pattern(np.concatenate([whole, at_origin, np.abs(at_oddest)]), places, sides)
