"""A coil's samples, one row for each scan of the line."""

import numpy as np
from numpy.typing import NDArray

from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.line import Line

_MOST_SCANS_PER_ROW = 10
_LATE_S = 3.0


def by_scan(coil: Coil, line: Line) -> Floats:
    """Scans x the line's channels, with a row of NaN for each scan that the recorder skipped."""
    scans = scans_of(coil, line)
    values = np.full((scans.max(initial=-1) + 1, len(line.channels)), np.nan)
    values[scans] = values_of(coil, line)
    return values


def values_of(coil: Coil, line: Line) -> Floats:
    """Rows x the line's channels, with NaN for one that the coil lacks."""
    places = coil.signals.columns.get_indexer(line.channels)
    values: Floats = coil.signals.to_numpy()[:, places].astype(float, copy=False)
    values[np.isinf(values) | (places < 0)] = np.nan
    return values


def scans_of(coil: Coil, line: Line) -> NDArray[np.intp]:
    """Which of the line's scans each row is, counted from the first bite.

    A recording that starts later has skipped some, of which a few are enough to show it.
    """
    time_s = coil.signals["time_s"].to_numpy(float)
    steps = np.fmax(np.rint(np.diff(time_s, prepend=time_s[:1]) / line.sample_period_s), 1)
    if steps.sum() > _MOST_SCANS_PER_ROW * len(steps):
        raise InputError(
            f"Coil {coil.id!r}: time_s skips most of its samples, one every {line.sample_period_s:g} s. "
            "Check it for a wrong stamp, or export the coil again."
        )
    steps[:1] = time_s[:1].clip(0, _LATE_S) // line.sample_period_s
    scans: NDArray[np.intp] = np.cumsum(steps.astype(np.intp))
    return scans
