"""The uncertainty of a figure, from the jackknife over campaigns, with each mill as a stratum.

Coils of one campaign share rolls, adaptation and drift, so the campaign is the unit that is left out. A mill with
more than ``MOST_BLOCKS`` campaigns has them dealt into that many blocks, which keeps the work linear in the coils.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import sqrt
from typing import Self

import numpy as np
from numpy.typing import NDArray

from millbench.benchmarks.scoring.intervals import TAIL, Interval, Scale, interval
from millbench.records.arrays import Floats

LEAST_BLOCKS, MOST_BLOCKS = 5, 50
_ROUNDING = 1e-11  # a smaller standard error is none


def blocks_of(campaigns: Iterable[str]) -> dict[str, int]:
    """The block of each of one mill's test campaigns."""
    return {campaign: place % MOST_BLOCKS for place, campaign in enumerate(sorted(set(campaigns)))}


@dataclass(frozen=True)
class Estimate:
    value: float
    cases: int
    blocks: int  # those that hold a case
    changes: Floats | None  # of the value, as each block is left out; None if there are too few
    strata: NDArray[np.intp]  # each block's mill
    telling_share: float = 1.0  # of the cases; the others hardly bear on the figure

    @property
    def telling_cases(self) -> int:
        return round(self.cases * self.telling_share)

    def minus(self, other: Self) -> Self:
        """The paired difference from an estimate on the same cases."""
        changes = None if self.changes is None or other.changes is None else self.changes - other.changes
        return replace(self, value=self.value - other.value, changes=changes)

    def grown(self, factor: float) -> Self:
        """As it would be with this many times the campaigns, if they were like these."""
        changes = None if self.changes is None else self.changes / sqrt(factor)
        blocks = max(self.blocks, min(round(self.blocks * factor), MOST_BLOCKS))
        return replace(self, cases=round(self.cases * factor), blocks=blocks, changes=changes)

    def standard_error(self) -> float | None:
        if self.changes is None:
            return None
        sizes = np.bincount(self.strata)[self.strata]
        centres = np.bincount(self.strata, self.changes)[self.strata] / sizes
        squares = np.where(sizes > 1, (sizes - 1) / sizes * (self.changes - centres) ** 2, self.changes**2)
        error = sqrt(squares.sum())
        return error if error > _ROUNDING else 0.0

    def interval(self, scale: Scale, tail: float = TAIL) -> Interval:
        """``tail`` is the chance of a miss on each side."""
        if (error := self.standard_error()) is None:
            return None, None
        return interval(scale, self.value, error, self.telling_cases, self.blocks - 1, tail)
