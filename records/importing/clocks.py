"""Putting readings on one clock: steadying a clock that was set back, holding a reading, following the steel.

These functions take arrays alone. None gives a sample a reading that was taken after it.
"""

import numpy as np
from numpy.typing import NDArray

from millbench.records.arrays import Flags, Floats

Indices = NDArray[np.intp]

SAME_TIME_S = 1e-4
HELD_PERIODS = 1.5  # a slower channel keeps its value this long, in its own periods, so that a real gap stays one
BREAK_S = 5.0  # a clock that jumps on by more, and by more than ten samples, starts another recording
SUMMER_TIME_S = 1_800.0  # clocks are set back by a multiple of this


def usual_step_s(time_s: Floats) -> float:
    steps_s = time_s[1:] - time_s[:-1]
    forward_s = steps_s[steps_s > 0]
    return float(np.partition(forward_s, len(forward_s) // 2)[len(forward_s) // 2]) if len(forward_s) else 0.0


def made_up_s(steps_s: Floats, period_s: float) -> Floats:
    """What to add after each of these steps back, for the clock to run on as if it had not been set."""
    seasonal_s = np.ceil((SAME_TIME_S - steps_s) / SUMMER_TIME_S) * SUMMER_TIME_S
    is_seasonal = (steps_s < -SUMMER_TIME_S / 2) & (np.abs(seasonal_s + steps_s - period_s) < SUMMER_TIME_S / 6)
    return np.where(is_seasonal, seasonal_s, period_s - steps_s)


def steadied(time_s: Floats) -> tuple[Indices | None, Floats]:
    """The order in which the rows were recorded, unless it is theirs, and times in that order that never fall.

    Rows are sorted only if they are shuffled, or if that mends the clock. Otherwise it was set back.
    """
    order, steps_s = None, np.diff(time_s)
    if (steps_s > 0).all():
        return None, time_s
    if (steps_s < 0).sum() > (steps_s > 0).sum():
        order, time_s, steps_s = np.arange(len(time_s))[::-1], time_s[::-1], -steps_s[::-1]
    period_s = usual_step_s(time_s)
    if not (back := steps_s <= 0 if period_s >= SUMMER_TIME_S else steps_s < 0).any():
        return order, time_s
    in_time = np.argsort(time_s, kind="stable")
    sorted_s, forward_s = np.diff(time_s[in_time]), steps_s[steps_s > 0]
    mends = sorted_s.min() > 0.6 * min(forward_s.min(), period_s) and sorted_s.max() < 1.5 * forward_s.max()
    if mends or back.sum() > max(2, len(back) / 4):
        return (in_time if order is None else order[in_time]), time_s[in_time]
    return order, time_s + np.append(0, np.cumsum(np.where(back, made_up_s(steps_s, period_s), 0)))


def breaks(time_s: Floats) -> Indices:
    """The samples with which a recording starts again."""
    steps_s = np.diff(time_s)
    long = np.flatnonzero(steps_s > BREAK_S)
    return long[steps_s[long] > 10 * usual_step_s(time_s)] + 1 if len(long) else long


def latest(own_s: Floats, clock_s: Floats, hold_s: float) -> Indices:
    """The latest reading at each time of the clock, or -1 if there is none so recent."""
    found = np.searchsorted(own_s, clock_s + SAME_TIME_S, side="right") - 1
    return np.where(clock_s - own_s[found] < hold_s, found, -1)


def carried(own_s: Floats, clock_s: Floats, loaded: Flags, speed_mps: Floats | None) -> Indices:
    """At each time, the reading that a station upstream took of the steel that is now in a stand, or -1.

    The station's readings are evenly spread over the bar, and the same share of its length passes both places.
    """
    rolled = np.diff(clock_s, append=clock_s[-1]) * loaded
    if speed_mps is not None and (speed_mps[loaded] > 0).any():
        rolled *= np.where(speed_mps > 0, speed_mps, np.nanmean(speed_mps[loaded]))
    before = np.cumsum(rolled) - rolled
    share = before / max(before[loaded].max(), 1e-9)
    found = np.minimum((share * len(own_s)).astype(np.intp), latest(own_s, clock_s, np.inf))
    return np.where(loaded, found, -1)


def regular_clock(start_s: float, end_s: float, period_s: float) -> Floats:
    """Its last sample is not before the end."""
    return start_s + period_s * np.arange(int(np.ceil((end_s - start_s - SAME_TIME_S) / period_s)) + 1)
