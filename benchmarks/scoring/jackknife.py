"""95 % intervals from the jackknife over campaigns, with each mill as a stratum.

Coils of one campaign share rolls, adaptation and drift, so the campaign is the unit that is left out. A mill with
more than ``MOST_BLOCKS`` campaigns has them dealt into that many blocks, which keeps the work linear in the coils.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import copysign, log, sqrt
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, ndtri, stdtrit

from millbench.records.arrays import Floats

LEAST_BLOCKS, MOST_BLOCKS = 5, 50
TAIL = 0.025
_ROUNDING = 1e-22  # a smaller variance is none

Interval = tuple[float, float] | tuple[None, None]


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

    def minus(self, other: Self) -> Self:
        """The paired difference from an estimate on the same cases."""
        changes = None if self.changes is None or other.changes is None else self.changes - other.changes
        return replace(self, value=self.value - other.value, changes=changes)

    def standard_error(self) -> float | None:
        return None if self.changes is None else sqrt(_spread(self.changes, self.strata, self.blocks - 1, TAIL)[0])

    def interval(self, scale: str, tail: float = TAIL) -> Interval:
        """``scale`` is a metric's, or ``difference``. ``tail`` is the chance of a miss on each side."""
        if self.changes is None:
            return None, None
        value = self.value
        variance, t_below, t_above = _spread(self.changes, self.strata, self.blocks - 1, tail)
        if scale == "difference":
            return value - t_below * sqrt(variance), value + t_above * sqrt(variance)
        if scale == "correlation":
            return max(-1.0, value - t_below * sqrt(variance)), min(1.0, value + t_above * sqrt(variance))
        if scale == "share":
            # With no variance, all that is known is that each block gave this share: one trial a block.
            t = float(stdtrit(self.blocks - 1, 1 - tail))
            low, high = _wilson(value, self.blocks, -t), _wilson(value, self.blocks, t)
            if variance and 0 < value < 1:  # the logit interval may go that far, and no further
                trials = value * (1 - value) / variance
                low = min(_wilson(value, trials, -t_below), max(low, _logit(value, variance, -t_below)))
                high = max(_wilson(value, trials, t_above), min(high, _logit(value, variance, t_above)))
            return max(0.0, min(low, value)), min(1.0, max(high, value))
        if value == 0:
            return 0.0, -100 * log(tail) / self.cases if scale == "count" else 0.0  # Poisson's bound for no event
        return _poisson(value, variance, -t_below), _poisson(value, variance, t_above)


def _spread(changes: Floats, strata: NDArray[np.intp], most_freedom: int, tail: float) -> tuple[float, float, float]:
    """The variance, and how many standard errors the interval reaches below and above the value.

    False alarms and thresholds hang on the few worst campaigns, and there a plain t interval is too short. So the
    degrees of freedom are Satterthwaite's, and the side that the skewness (by its Cornish-Fisher term) or the
    jackknife's estimate of bias points to is lengthened. No side is ever shortened.
    """
    sizes = np.bincount(strata)[strata]
    centres = np.bincount(strata, changes)[strata] / sizes
    pulls = np.where(sizes > 1, np.sqrt((sizes - 1) / sizes) * (centres - changes), -changes)
    squares = pulls**2
    variance = float(squares.sum())
    if variance < _ROUNDING:
        return 0.0, 0.0, 0.0
    unevenness = float(squares @ squares) / variance**2 - 1 / len(pulls)
    t = float(stdtrit(2 / max(unevenness, 2 / most_freedom), 1 - tail))
    skew = float(squares @ pulls) / variance**1.5 * (2 * float(ndtri(tail)) ** 2 + 1) / 6
    shortfall = -float((sizes - 1) / sizes @ changes) / sqrt(variance)
    return variance, t - min(skew, 0) - min(shortfall, 0), t + max(skew, 0) + max(shortfall, 0)


def _wilson(share: float, trials: float, t: float) -> float:
    """One end of Wilson's score interval, on as many independent trials as would give the jackknife's variance."""
    pull = t**2 / trials
    return (share + pull / 2 + copysign(sqrt(pull * share * (1 - share) + pull**2 / 4), t)) / (1 + pull)


def _logit(share: float, variance: float, t: float) -> float:
    """One end of the interval on the log odds. It reaches further than Wilson's for a rare share that differs many
    times over between campaigns, where the spread grows with the share and not with its root.
    """
    return float(expit(logit(share) + t * sqrt(variance) / (share * (1 - share))))


def _poisson(value: float, variance: float, t: float) -> float:
    """One end of the score interval for a positive quantity whose variance grows in step with its mean."""
    pull = t**2 * variance / value
    return value + pull / 2 + copysign(sqrt(pull * value + pull**2 / 4), t)
