"""Exponentially weighted moving averages that stay within a group."""

import numpy as np
from scipy.signal import lfilter

from millbench.methods.arrays import Codes
from millbench.records.arrays import Floats


def advance(values: Floats, weight: float, previous: Floats) -> Floats:
    """s[i] = weight * values[i] + (1 - weight) * s[i - 1] down the rows, where s[-1] is `previous`."""
    smoothed: Floats = lfilter([weight], [1, weight - 1], values, axis=0, zi=(1 - weight) * previous[None])[0]
    return smoothed


def smooth(values: Floats, groups: Codes, weight: float | None, start: Floats) -> Floats:
    """Each group's rows averaged in their order, from `start`. Groups may be interleaved."""
    if weight is None or len(values) == 0:
        return values
    smoothed = np.empty_like(values)
    for rows in np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1]):
        smoothed[rows] = advance(values[rows], weight, start)
    return smoothed
