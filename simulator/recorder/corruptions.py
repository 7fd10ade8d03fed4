"""How a channel's record goes wrong: for the recorder faults, and for the conditions of vetting."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from millbench.records.arrays import Floats

# From a channel's true record, the fault's strength at each scan, the scan period and a key for noise.
Corruption = Callable[[Floats, Floats, float, int], Floats]
DeadReading = Literal["frozen", "zero", "empty"]

_BIAS_SHARE = 0.1
_NOISE_GROWTH = 8.0
_DELAY_S = 2.0
_HOLD_S = 30.0
_GEOMETRIC_STEP = 0.749  # the geometric mean of the steps of white noise, in standard deviations


def biased(values: Floats, strength: Floats, scan_s: float, key: int) -> Floats:
    """By a share of the usual value so far. Each reading is weighted by its size, so an empty stand does not count."""
    usual = np.cumsum(values**2) / np.maximum(np.cumsum(np.abs(values)), 1e-30)
    return np.where(values == 0.0, 0.0, values + strength * _BIAS_SHARE * usual)


def noisy(values: Floats, strength: Floats, scan_s: float, key: int) -> Floats:
    return noisier(values, strength * _NOISE_GROWTH, key)


def noisier(values: Floats, times: Floats | float, key: int) -> Floats:
    """With this many times the noise so far added. A geometric mean of the steps hardly notices the bite."""
    steps = np.abs(np.diff(values, prepend=values[:1]))
    moved = (steps > 0.0) & (steps != np.abs(values))  # a gauge's first reading is no step
    counts = np.cumsum(moved)
    usual = np.exp(np.cumsum(np.log(np.where(moved, steps, 1.0))) / np.maximum(counts, 1)) / _GEOMETRIC_STEP
    noise = times * usual * np.random.default_rng(key).standard_normal(len(values))
    return np.where((values == 0.0) | (counts == 0), values, values + noise)


def late(values: Floats, strength: Floats, scan_s: float, key: int) -> Floats:
    delays = np.rint(strength * _DELAY_S / scan_s).astype(int)
    delayed: Floats = values[np.maximum(np.arange(len(values)) - delays, 0)]
    return delayed


def frozen(values: Floats, strength: Floats, scan_s: float, key: int) -> Floats:
    """The channel is refreshed less and less often."""
    refreshes = np.floor(np.cumsum(scan_s / np.maximum(strength * _HOLD_S, scan_s)))
    fresh = np.diff(refreshes, prepend=-1.0) > 0.0
    return values[np.maximum.accumulate(np.where(fresh, np.arange(len(values)), 0))]


def dead(usual: float, reading: DeadReading) -> float:
    """What a dead channel shows all the time."""
    return {"frozen": usual, "zero": 0.0, "empty": np.nan}[reading]
