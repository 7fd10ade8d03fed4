"""Gaps in a recording. A reading is missing if it is NaN or infinite. Nothing here uses a later sample."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from millbench.records.arrays import Flags, Floats
from millbench.records.coil import Coil

SKEW_S = 0.3  # stations log on their own clocks, so two may show one event this far apart
SHORT_GAP_S = 2.0  # a recorder's hiccup; a longer gap is an outage


def last_known(known: Flags) -> NDArray[np.intp]:
    """For each sample, down the first axis, the latest that is known: itself if it is, and -1 before the first."""
    latest: NDArray[np.intp] = np.maximum.accumulate(np.where(known.T, np.arange(len(known)), -1), axis=-1).T
    return latest


def held(values: Floats, before_first: float | Floats = np.nan) -> Floats:
    """Each missing reading is the last one before it, down the first axis."""
    if (known := np.isfinite(values)).all():
        return values
    latest = last_known(known)
    return np.where(latest < 0, before_first, np.take_along_axis(values, latest, axis=0))


def never_read(channel: str, coils: Sequence[Coil]) -> bool:
    """Whether they all have the channel, and none has a reading in it."""
    return all(channel in coil.signals and not np.isfinite(coil.signals[channel].to_numpy()).any() for coil in coils)


def hold_readings(coil: Coil, before_first: float | Mapping[str, float] = 0.0) -> Coil:
    """The coil with each missing reading replaced by that channel's last one, so from the past alone.

    Until its first reading a channel has ``before_first``: one number, or one by channel, such as its healthy mean.
    The default is what an instrument reads with no strip. ``np.isfinite(coil.signals)`` tells which were really read.
    """
    numbers = coil.signals.select_dtypes("floating")
    gappy = numbers.loc[:, ~np.isfinite(numbers.to_numpy(float, na_value=np.nan)).all(axis=0)]
    first = pd.Series(before_first, gappy.columns, float).fillna(0.0).to_numpy()
    signals = coil.signals.copy()
    signals[gappy.columns] = held(gappy.to_numpy(float, na_value=np.nan), first)
    return replace(coil, signals=signals)
