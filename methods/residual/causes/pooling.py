"""Pooling over stands, so that a case at one stand teaches the same fault at any other."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from millbench.methods.residual.causes.figure import SIGNED_STATISTICS, Figure
from millbench.records.arrays import Floats

_LUCK_Z = 1.0  # the farthest of several sound stands is this far out, or more
_UNEVEN_SHARE = 0.25  # of what all stands share, by which one of them may still differ


@dataclass(frozen=True)
class Pattern:
    """A coil's pooled z-scores, NaN where one cannot be judged, and where each was read."""

    z: Floats
    places: Sequence[str]


class Pooling:
    """A figure of the stands becomes two: what they share, and how far the oddest one is from that."""

    def __init__(self, figures: Sequence[Figure], pooled: bool = True) -> None:
        families = defaultdict(list)
        for column, figure in enumerate(figures):
            families[figure._replace(stand=None) if pooled else figure].append(column)
        self._stands, self._families = [figure.stand for figure in figures], list(families.values())
        self.figures = [figure for figure, own in families.items() for _ in own[:2]]
        self.signed = np.array([figure.statistic in SIGNED_STATISTICS for figure in self.figures], dtype=bool)
        self.steps = np.array([figure.statistic == "step" for figure in self.figures], dtype=bool)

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
