"""Pooling over stands, so that a case at one stand teaches the same fault at any other."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from millbench.records.arrays import Floats

_LUCK_Z = 1.0  # the farthest of several sound stands is this far out, or more
_UNEVEN_SHARE = 0.25  # of what all stands share, by which one of them may still differ


# The others measure how much a residual moves, which a fault raises or lowers whichever way it pushes.
SIGNED_STATISTICS = ("level", "step")


class Indicator(NamedTuple):
    """The name of one number that sums up a whole coil."""

    relation: str
    stand: int | None = None
    statistic: str = "level"


Indicators = dict[Indicator, float]


@dataclass(frozen=True)
class Pattern:
    """A coil's pooled z-scores, NaN where one cannot be judged, and where each was read."""

    z: Floats
    places: Sequence[str]


class Pooling:
    """An indicator of the stands becomes two: what they share, and how far the oddest one is from that."""

    def __init__(self, indicators: Sequence[Indicator], pooled: bool = True) -> None:
        families = defaultdict(list)
        for column, indicator in enumerate(indicators):
            families[indicator._replace(stand=None) if pooled else indicator].append(column)
        self._stands, self._families = [indicator.stand for indicator in indicators], list(families.values())
        self.indicators = [indicator for indicator, columns in families.items() for _ in columns[:2]]
        self.signed = np.array([indicator.statistic in SIGNED_STATISTICS for indicator in self.indicators], dtype=bool)
        self.steps = np.array([indicator.statistic == "step" for indicator in self.indicators], dtype=bool)

    def pattern(self, z: Floats) -> Pattern:
        pooled: list[tuple[float, str]] = []
        for columns in self._families:
            if len(columns) == 1:
                pooled.append((z[columns[0]], self._place(columns[0])))
            elif known := [column for column in columns if np.isfinite(z[column])]:
                shared = np.median(z[known])
                oddest = known[np.abs(z[known] - shared).argmax()]
                beyond = max(abs(z[oddest] - shared) - _LUCK_Z - _UNEVEN_SHARE * abs(shared), 0.0)
                pooled += [(shared, "most stands"), (np.copysign(beyond, z[oddest] - shared), self._place(oddest))]
            else:
                pooled += [(np.nan, "")] * 2
        return Pattern(np.array([value for value, _ in pooled]), [place for _, place in pooled])

    def _place(self, column: int) -> str:
        return "" if self._stands[column] is None else f"F{self._stands[column]}"
