"""What bending each segment of a coil needed in order to be flat, as far as the record tells."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import norm

from millbench.methods.residual.advice.flatness_loop import FlatnessLoop
from millbench.records.arrays import Flags, Floats

_EXCESS_DOUBT = 0.7  # a factor of two
_RUN_UP_SEGMENTS = 2  # a fall may begin in the last sound segment


@dataclass(frozen=True)
class LastStand:
    """By segment, from head to tail."""

    bending_kn: Floats
    trim_kn: Floats
    rejected: Flags

    @property
    def planned_kn(self) -> Floats:
        return self.bending_kn - self.trim_kn


@dataclass(frozen=True)
class Belief:
    delivery: Floats  # by segment: the share of their command that the jacks gave
    needed_kn: Floats  # draws x segments; NaN where flatness is not why the segment was rejected


def weak_segments(loop: FlatnessLoop, stand: LastStand) -> Flags:
    """Low bending is the jacks' fault if the controller cannot have asked for it.

    It cannot ask for more than its limit. Nor does strip go from a free trim straight to rejection: the error of a
    roll that warms or wears must first cross the whole tolerance, with the trim at its limit.
    """
    fallen = stand.trim_kn < loop.low_kn / 2.0
    if not (suspect := fallen & stand.rejected).any():
        return suspect
    first = int(suspect.argmax())
    sudden = (~fallen & ~stand.rejected)[max(first - _RUN_UP_SEGMENTS, 0) : first].any()
    too_deep = np.median(stand.trim_kn[suspect]) < loop.low_kn - loop.margin_kn
    return np.asarray(fallen & (sudden or too_deep))


def with_weak_jacks(loop: FlatnessLoop, stand: LastStand, weak: Flags, quantiles: Floats) -> Belief:
    """The strip needed what it needed before the fall, and the controller was asking for all that it could."""
    before_kn = stand.trim_kn[: max(int(weak.argmax()) - 1, 0)]
    wanted_kn = norm.ppf(quantiles, np.median(before_kn) if len(before_kn) else 0.0, loop.noise_kn)
    asked_kn = np.maximum(stand.planned_kn + loop.high_kn, loop.noise_kn)
    delivery = np.where(weak, np.clip(stand.bending_kn / asked_kn, 0.0, 1.0), 1.0)
    return Belief(delivery, stand.planned_kn + wanted_kn[:, None])


def saturation(loop: FlatnessLoop, stand: LastStand) -> Floats:
    """By segment: 1 with the trim at its upper limit, -1 at its lower, and 0 while it is free."""
    upper = stand.trim_kn > max(loop.high_kn - loop.margin_kn, loop.high_kn / 2.0)
    lower = stand.trim_kn < min(loop.low_kn + loop.margin_kn, loop.low_kn / 2.0)
    return np.asarray(upper.astype(float) - lower)


def with_sound_jacks(
    loop: FlatnessLoop, stand: LastStand, tolerance_kn: Floats, quantiles: Floats, hidden_excess: float
) -> Belief:
    """A free trim leaves no error. One at its limit hides up to a tolerance on sound strip, and more on rejected.

    How much more is in no record. It is taken to be small if much of the coil passed, and else of the size that the
    controller and the tolerance absorb together.
    """
    side, tolerance_kn, quantiles = saturation(loop, stand), tolerance_kn[:, None], quantiles[:, None]
    median_kn = hidden_excess * stand.rejected.mean() ** 2 * (loop.reach_kn + tolerance_kn)
    excess_kn = median_kn * np.exp(_EXCESS_DOUBT * norm.ppf(quantiles))
    error_kn = side * np.where(stand.rejected, tolerance_kn + excess_kn, quantiles * tolerance_kn)
    return Belief(np.ones_like(side), np.where(stand.rejected & (side == 0.0), np.nan, stand.bending_kn + error_kn))
