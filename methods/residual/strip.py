"""Where the strip is, from forces and speeds so far.

It reads the same signs as the aligned view of `records`, which needs a whole coil, but carries on from block to block.
"""

import numpy as np
from numba import njit

from millbench.methods.residual.memory import Memory
from millbench.records.arrays import Floats
from millbench.records.line import Line
from millbench.records.views.alignment import LOADED_KN, LOADED_SHARE, PULLING_MPA, SLOWEST_MPS

LONGEST_TRANSIT_S = 40.0  # from the first stand to the exit
_OVERDUE_SPANS = 1.5  # a head that has gone this far is in the next stand, whatever its load cell says


class Strip:
    """For one block of samples. Arguments are samples x stands."""

    def __init__(self, line: Line, memory: Memory, force_kn: Floats, speed_mps: Floats, tension_mpa: Floats) -> None:
        self._memory = memory
        self._kept_samples = int(LONGEST_TRANSIT_S / memory.period_s) + 1
        known = memory.state(lambda: np.zeros((5, line.stand_count)))
        overdue_m = _OVERDUE_SPANS * (line.stand_spacing_m or np.inf)
        loaded_s, self.travel_m, spans_m = _follow(
            force_kn, speed_mps, tension_mpa, memory.period_s, overdue_m, line.exit_gauge_m or 0.0, known
        )
        self.loaded_s: Floats = loaded_s  # since each stand's bite, and NaN while it is empty
        travel_m = np.nan_to_num(memory.with_past(self.travel_m, self._kept_samples), nan=-np.inf)
        found = list(map(np.searchsorted, travel_m.T, (self.travel_m - spans_m).T))
        self._arrived = self.travel_m >= spans_m
        self._left_at = np.where(self._arrived, np.column_stack(found), 0)

        rows = np.arange(len(force_kn)) + self._kept_samples
        delays = memory.with_past(rows[:, None] - self._left_at.astype(float), self._kept_samples)
        self._passed_at = np.empty_like(self._left_at)
        for stand in reversed(range(line.stand_count)):
            self._passed_at[:, stand] = rows = np.fmax(rows - delays[rows, stand], 0).astype(np.intp)

    def carried(self, values: Floats) -> Floats:
        """What each stand read when it rolled the piece that is now at the next place."""
        joined = self._memory.with_past(values, self._kept_samples)
        return np.where(self._arrived, np.take_along_axis(joined, self._left_at, axis=0), np.nan)

    def delivered(self, values: Floats, stand: int | None = None) -> Floats:
        """What each stand read when it rolled the piece that is now at the exit. All columns may be one stand's."""
        joined = self._memory.with_past(values, self._kept_samples)
        passed_at = self._passed_at if stand is None else self._passed_at[:, [stand]]
        return np.where(passed_at > 0, np.take_along_axis(joined, passed_at, axis=0), np.nan)


@njit(cache=True)  # type: ignore[untyped-decorator]
def _follow(
    force_kn: Floats,
    speed_mps: Floats,
    tension_mpa: Floats,
    period_s: float,
    overdue_m: float,
    exit_m: float,
    known: Floats,
) -> tuple[Floats, Floats, Floats]:
    """Also gives each span's length in the travel of the rolls before it, which the head's passage measures."""
    peak_kn, since_s, travel_m, span_m, last_mps = known[0], known[1], known[2], known[3], known[4]
    loaded_s, travels_m = np.full(force_kn.shape, np.nan), np.zeros(force_kn.shape)
    spans_m = np.full(force_kn.shape, np.inf)
    for sample in range(len(force_kn)):
        fed = False
        for stand in range(force_kn.shape[1]):
            force = force_kn[sample, stand]
            if force > peak_kn[stand]:
                peak_kn[stand] = force
            loaded = force > max(LOADED_KN, LOADED_SHARE * peak_kn[stand])
            if since_s[stand]:  # strip that is still in the stand before, or pulls on the next, has not left
                loaded = loaded or fed or (stand == 0 and tension_mpa[sample, 0] > PULLING_MPA)
            elif loaded or (fed and travel_m[stand - 1] > overdue_m):
                loaded = True
                if stand:
                    span_m[stand - 1] = travel_m[stand - 1]
            if loaded or (since_s[stand] and np.isnan(force)):  # time goes on while nothing is recorded
                since_s[stand] += period_s
            if loaded:
                loaded_s[sample, stand] = since_s[stand]
                if np.isfinite(speed_mps[sample, stand]):
                    last_mps[stand] = speed_mps[sample, stand]
            if since_s[stand]:
                travel_m[stand] += max(last_mps[stand], SLOWEST_MPS) * period_s
            travels_m[sample, stand], fed = travel_m[stand], loaded
        span_m[-1] = max(exit_m, SLOWEST_MPS * period_s)
        for stand in range(force_kn.shape[1]):
            if span_m[stand]:
                spans_m[sample, stand] = span_m[stand]
    return loaded_s, travels_m, spans_m
