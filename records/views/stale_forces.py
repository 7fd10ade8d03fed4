"""When a stand really had strip, if its force is out of step with the other stands', as a frozen channel's is.

Head and tail cross every span in about the same length of rolling, so a stand that breaks this pattern is outvoted by
the rest. That takes the whole coil, and so is of no use to a detector.
"""

import numpy as np
from numpy.typing import NDArray

from millbench.records.arrays import Flags, Floats
from millbench.records.gaps import held
from millbench.records.line import Line
from millbench.records.views.alignment import SLOWEST_MPS, Tracking, is_loaded

_LEAST_STANDS = 5  # one stale force spoils two spans, and as many must be left to tell the usual length
_SPAN_DOUBT = 0.15  # of the usual length; forward slip and loopers account for less


def mended_loads(line: Line, tracking: Tracking) -> dict[int, Flags]:
    """By number, for a stand that is out of step, the samples at which it had strip. Needs every force and speed."""
    if line.stand_count < _LEAST_STANDS:
        return {}
    forces_kn, speeds_mps = (
        np.array([tracking.recorded(f"f{stand}_{quantity}") for stand in range(1, line.stand_count + 1)])
        for quantity in ("force_kn", "speed_mps")
    )
    loaded = np.array([is_loaded(force_kn) for force_kn in forces_kn])
    if not loaded.any(axis=1).all():
        return {}
    for index in np.flatnonzero(np.isnan(forces_kn).any(axis=1)).tolist():  # an end may have passed in a gap
        loaded[index] |= np.isnan(forces_kn[index]) & tracking.occupied(index + 1)
    time_s = tracking.time_s
    steps_m = np.fmax(held(speeds_mps.T).T, SLOWEST_MPS) * np.diff(time_s, prepend=time_s[0])
    seen = np.array([loaded.argmax(axis=1), len(time_s) - 1 - loaded[:, ::-1].argmax(axis=1)])
    heads, tails = mended = np.array([_in_step(ends, steps_m) for ends in seen])
    samples = np.arange(len(time_s))
    return {
        index + 1: (samples >= heads[index]) & (samples <= tails[index])
        for index in np.flatnonzero((mended != seen).any(axis=0)).tolist()
    }


def _in_step(ends: NDArray[np.intp], steps_m: Floats) -> NDArray[np.intp]:
    """The sample at which one end of the strip was in each stand, with a lone odd one worked out from its neighbour."""
    if 2 * np.count_nonzero((ends > 0) & (ends < steps_m.shape[1] - 1)) <= len(ends):
        return ends  # the recording does not show this end pass most stands
    travel_m, spans = np.cumsum(steps_m, axis=1), np.arange(len(ends) - 1)
    spans_m = travel_m[spans, ends[1:]] - travel_m[spans, ends[:-1]]
    usual_m = np.median(spans_m)
    odd = np.flatnonzero(np.abs(spans_m - usual_m) > _SPAN_DOUBT * usual_m + steps_m[spans, ends[1:]]).tolist()
    mended = ends.copy()
    if odd == [0]:
        mended[0] = np.abs(travel_m[0] - (travel_m[0, ends[1]] - usual_m)).argmin()
    elif odd == [spans[-1]] or np.diff(odd).tolist() == [1]:
        behind = odd[0]
        mended[behind + 1] = np.abs(travel_m[behind] - (travel_m[behind, ends[behind]] + usual_m)).argmin()
    return mended
