"""How a fault's level moves between 0 and 1, over the seconds of a coil or the coils of a campaign."""

from typing import Literal

import numpy as np

from millbench.records.arrays import Floats

Shape = Literal["step", "drift", "intermittent", "periodic", "pulse", "fade"]


def shaped_levels(shape: Shape, since_onset: Floats, duration: float, period: float, swings: bool, key: int) -> Floats:
    """``duration`` and ``period`` are in the unit of ``since_onset``. A periodic level that ``swings`` goes to -1."""
    progress = np.minimum(since_onset / duration, 1.0)
    levels: np.ndarray
    match shape:
        case "step":
            levels = np.ones_like(since_onset)
        case "drift":
            levels = progress
        case "pulse":
            levels = np.where(progress < 1.0, np.sin(np.pi * progress) ** 2, 0.0)
        case "fade":
            levels = 1.0 - progress
        case "periodic":
            angle = np.pi * since_onset / period
            levels = np.round(np.sin(2.0 * angle) if swings else np.sin(angle) ** 2, 12)
        case "intermittent":
            # On and off by turns, for a quarter to three quarters of a period each time.
            spells = np.random.default_rng(key).uniform(0.25, 0.75, int(4.0 * since_onset[-1] / period) + 1)
            levels = 1.0 - np.searchsorted(period * np.cumsum(spells), since_onset - since_onset[0]) % 2
    return np.asarray(levels, np.float64)
