"""95 % intervals from the jackknife over campaigns, with each mill as a stratum.

Coils of one campaign share rolls, adaptation and drift, so the campaign is the unit that is left out. A mill with
more than ``MOST_BLOCKS`` campaigns has them dealt into that many blocks, which keeps the work linear in the coils.
"""

from dataclasses import dataclass, replace
from math import exp, log, sqrt
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

LEAST_BLOCKS, MOST_BLOCKS = 5, 50
TAIL = 0.025
_NO_SPREAD = 1e-24  # a variance that is only rounding

Interval = tuple[float, float] | tuple[None, None]


@dataclass(frozen=True)
class Estimate:
    value: float
    cases: int
    blocks: int  # those that hold a case
    changes: NDArray[np.float64] | None  # of the value, as each block is left out; None if there are too few
    strata: NDArray[np.intp]  # each block's mill

    def minus(self, other: Self) -> Self:
        """The paired difference from an estimate on the same cases."""
        changes = None if self.changes is None or other.changes is None else self.changes - other.changes
        return replace(self, value=self.value - other.value, changes=changes)

    def interval(self, scale: str) -> Interval:
        """``scale`` is a metric's, or ``difference``."""
        if self.changes is None:
            return None, None
        variance, freedom = self._spread(self.changes)
        t = float(stdtrit(freedom, 1 - TAIL))
        if scale == "share":
            # Where no campaign differs, all that is known is that each of them gave this share.
            trials = self.value * (1 - self.value) / variance if variance > _NO_SPREAD else 0
            return _wilson(self.value, trials or self.blocks, t)
        if scale == "count" and self.value == 0:
            return 0.0, -100 * log(TAIL) / self.cases  # Poisson's bound for no event
        reach = t * sqrt(variance) if variance > _NO_SPREAD else 0.0
        if scale == "difference" or self.value == 0:
            return self.value - reach, self.value + reach
        return self.value * exp(-reach / self.value), self.value * exp(reach / self.value)

    def _spread(self, changes: NDArray[np.float64]) -> tuple[float, float]:
        """The variance, and its degrees of freedom: Satterthwaite's, which are few if one campaign dominates."""
        sizes = np.bincount(self.strata)[self.strata]
        centres = np.bincount(self.strata, changes)[self.strata] / sizes
        parts = np.where(sizes > 1, (sizes - 1) / sizes * (changes - centres) ** 2, changes**2)
        variance = float(parts.sum())
        variance_of_variance = len(parts) * float(parts.var())
        if variance_of_variance <= 0:
            return variance, self.blocks - 1
        return variance, min(self.blocks - 1, 2 * variance**2 / variance_of_variance)


def _wilson(share: float, trials: float, t: float) -> tuple[float, float]:
    """Wilson's score interval, on as many independent trials as would give the jackknife's variance."""
    pull = t**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    reach = sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return max(0.0, min(share, centre - reach)), min(1.0, max(share, centre + reach))
