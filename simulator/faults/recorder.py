"""Faults of the recorder. They alone change a finished signal, and nothing in the mill responds."""

from collections.abc import Callable

import numpy as np

from millbench.records.arrays import Floats

# From a channel's true record, the fault's strength at each scan, the scan period and a key for noise.
Corruption = Callable[[Floats, Floats, float, int], Floats]

_BIAS_SHARE = 0.1
_NOISE_GROWTH = 8.0
_DELAY_S = 2.0
_HOLD_S = 30.0


def biased(values: Floats, strength: Floats, scan_s: float, key: int) -> Floats:
    return values + strength * _BIAS_SHARE * float(np.median(np.abs(values)))


def noisy(values: Floats, strength: Floats, scan_s: float, key: int) -> Floats:
    steps = np.abs(np.diff(values, prepend=0.0))
    usual_noise = float(np.median(steps[steps > 0.0])) if steps.any() else 0.0
    return values + strength * _NOISE_GROWTH * usual_noise * np.random.default_rng(key).standard_normal(len(values))


def late(values: Floats, strength: Floats, scan_s: float, key: int) -> Floats:
    delays = np.rint(strength * _DELAY_S / scan_s).astype(int)
    delayed: Floats = values[np.maximum(np.arange(len(values)) - delays, 0)]
    return delayed


def frozen(values: Floats, strength: Floats, scan_s: float, key: int) -> Floats:
    """The channel is refreshed less and less often."""
    refreshes = np.floor(np.cumsum(scan_s / np.maximum(strength * _HOLD_S, scan_s)))
    fresh = np.diff(refreshes, prepend=-1.0) > 0.0
    return values[np.maximum.accumulate(np.where(fresh, np.arange(len(values)), 0))]
