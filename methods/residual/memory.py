"""Filters that look only back, and carry on from one block of samples to the next.

A coil that arrives whole and one that arrives sample by sample go through the same code. Each filter finds its state
by the order of the calls, so every block must make the same calls.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from millbench.records.arrays import Flags, Floats
from millbench.records.gaps import held
from millbench.records.kernels import cached_kernel

_State = TypeVar("_State")
_MOST_MISSED, _MOST_GUESSED = 0.1, 0.02  # of an average's weight: not read, and held for more than a sample


class Memory:
    """All values are samples x columns, with NaN where there is nothing to read."""

    def __init__(self, period_s: float) -> None:
        self.period_s = period_s
        self._states: list[Any] = []
        self._calls = 0

    def next_block(self) -> None:
        self._calls = 0

    def state(self, first: Callable[[], _State]) -> _State:
        """An object of the caller's own, which it changes in place."""
        if self._calls == len(self._states):
            self._states.append(first())
        self._calls += 1
        kept: _State = self._states[self._calls - 1]
        return kept

    def with_past(self, values: Floats, samples: int) -> Floats:
        """The values, after this many earlier ones."""
        past = self.state(lambda: np.full((samples, values.shape[1]), np.nan))
        joined = np.concatenate([past, values])
        past[:] = joined[-samples:]
        return joined

    def lags(self, values: Floats, count: int) -> list[Floats]:
        """The values one sample earlier, two samples earlier, and so on."""
        joined = self.with_past(values, count)
        return [joined[count - lag : -lag] for lag in range(1, count + 1)]

    def change(self, values: Floats) -> Floats:
        """Since the sample before."""
        return values - self.lags(values, 1)[0]

    def first(self, values: Floats) -> Floats:
        """The first value that was not NaN, once there is one."""
        seen = self.summed(np.isfinite(values).astype(float))
        return np.where(seen > 0, self.summed(np.where(seen == 1, values, np.nan)), np.nan)

    def held(self, values: Floats) -> Floats:
        """The last value that was not NaN, once there is one."""
        last = self.state(lambda: np.full(values.shape[1], np.nan))
        filled = held(values, last)
        last[:] = filled[-1]
        return filled

    def smoothed(self, values: Floats, lag_s: float | Floats) -> Floats:
        """An exponential average, which starts as the plain mean of what it has seen. Each column may have its lag."""
        means, counts = self.state(lambda: np.zeros((2, values.shape[1])))
        weights = np.full(values.shape, weight(self.period_s, lag_s))
        smoothed: Floats = smooth(np.ascontiguousarray(values), weights, means, counts)
        return smoothed

    def lead(self, values: Floats, lag_s: float) -> Floats:
        """How far the values are ahead of their average: about their rate times the lag.

        After a gap it is unknown until the average has forgotten most of what it missed.
        """
        filled, unknown = self.held(values), np.isnan(values)
        stale = unknown & np.isnan(self.lags(values, 1)[0]) & ~np.isnan(filled)
        missed, guessed = (self.smoothed(each.astype(float), lag_s) for each in (unknown, stale))
        trusted = (missed <= _MOST_MISSED) & (guessed <= _MOST_GUESSED)
        return np.where(trusted, values - self.smoothed(filled, lag_s), np.nan)

    def highest(self, values: Floats) -> Floats:
        """So far, and at least zero."""
        top = self.state(lambda: np.zeros((1, values.shape[1])))
        tops: Floats = np.fmax.accumulate(np.concatenate([top, values]), axis=0)
        top[:] = tops[-1]
        return tops[1:]

    def repeats(self, values: Floats) -> Floats:
        """How many times in a row each value has come again. NaN neither adds to a run nor ends it."""
        last, counts = self.state(lambda: np.full((2, values.shape[1]), np.nan))
        repeats: Floats = _repeats(np.ascontiguousarray(values), last, counts)
        return repeats

    def seconds(self, where: Flags) -> Floats:
        """For how long in all it has been so."""
        return self.summed(where.astype(float)) * self.period_s

    def summed(self, values: Floats) -> Floats:
        """NaN adds nothing."""
        total = self.state(lambda: np.zeros((1, values.shape[1])))
        sums: Floats = np.cumsum(np.concatenate([total, np.where(np.isnan(values), 0.0, values)]), axis=0)
        total[:] = sums[-1]
        return sums[1:]


def weight(period_s: float, lag_s: float | Floats) -> Floats:
    """Of the newest sample in an exponential average."""
    weights: Floats = -np.expm1(-period_s / np.fmax(lag_s, 1e-3 * period_s))
    return weights


@cached_kernel()
def smooth(values: Floats, weights: Floats, means: Floats, counts: Floats) -> Floats:
    smoothed = np.full(values.shape, np.nan)
    for sample in range(len(values)):
        for column in range(values.shape[1]):
            if np.isfinite(values[sample, column]):
                counts[column] += 1
                share = max(weights[sample, column], 1 / counts[column])
                means[column] += share * (values[sample, column] - means[column])
                smoothed[sample, column] = means[column]
    return smoothed


@cached_kernel()
def _repeats(values: Floats, last: Floats, counts: Floats) -> Floats:
    repeats = np.zeros(values.shape)
    for sample in range(len(values)):
        for column in range(values.shape[1]):
            value = values[sample, column]
            if np.isfinite(value):
                counts[column] = counts[column] + 1 if value == last[column] else 0
                last[column] = value
                repeats[sample, column] = counts[column]
    return repeats
