"""Where the strip is, from forces and speeds so far.

It reads the same signs as the aligned view of `records`, which needs a whole coil, but carries on from block to block.
"""

import numpy as np
from numpy.typing import NDArray

from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.kernels import cached_kernel
from millbench.records.line import Line
from millbench.records.views.alignment import LOADED_KN, LOADED_SHARE, OVERDUE_SPANS, PULLING_MPA, SLOWEST_MPS
from millbench.records.views.temperature import number_fact

_DUE_SPANS = 1.1  # a head that has gone this far is in the next stand, if its load cell is stuck
_SHORT_GAP_S = 0.5  # a bite is still timed well enough
_LONG_GAP_S = 1.5  # what the strip did meanwhile would look like a jump
_TRUSTED_REPEATS, _TRUSTED_S, _FIRST_TRUSTED_S = 3, 0.6, 2.0  # a station holds each reading for a while


class Strip:
    def __init__(self, line: Line, coil: Coil) -> None:
        stands, places = range(1, line.stand_count + 1), {name: place for place, name in enumerate(line.channels)}
        signs = ("force_kn", "tension_mpa", "speed_mps")
        self._places = np.array([[places.get(f"f{stand}_{name}", -1) for stand in stands] for name in signs])
        self._sizes = line.sample_period_s, line.stand_spacing_m or np.nan, line.exit_gauge_m or 0.0
        self._known, self._runs = np.zeros((9, line.stand_count)), np.zeros((2, 2, line.stand_count))
        self._known[0] = [number_fact(coil, f"f{stand}_setup_speed_mps") for stand in stands]  # until one is read

    def followed(self, values: Floats) -> Floats:
        """These samples x channels, and beside them what `Sample` takes as inputs.

        For each stand: the time since its bite, or NaN while it is empty; its rolls' travel; and the length of the span
        behind it in that travel. For the line: whether the head entered a stand unrecorded, and the long gaps so far.
        """
        return _follow(values, self._places, *self._sizes, self._known, self._runs)


@cached_kernel()
def _trusted(value: float, run: Floats, repeats: float, for_good: float) -> float:
    """A stuck reading says nothing of the strip. Nor does a later one, if it stuck above `for_good`."""
    if np.isfinite(value) and not (run[1] > repeats and run[0] > for_good):
        run[0], run[1] = value, run[1] + 1 if value == run[0] else 0.0
    return np.nan if run[1] > repeats or np.isinf(value) else value


@cached_kernel()
def _follow(
    values: Floats,
    places: NDArray[np.intp],
    period_s: float,
    spacing_m: float,
    exit_m: float,
    known: Floats,
    runs: Floats,
) -> Floats:
    last_mps, peak_kn, since_s, travel_m, span_m = known[0], known[1], known[2], known[3], known[4]
    first_kn, head_missed, unread_s, long_gaps = known[5], known[6], known[7], known[8]
    count, width = places.shape[1], values.shape[1]
    inputs = np.full((len(values), width + 3 * count + 2), np.nan)
    for sample in range(len(values)):
        row, fed, headless = inputs[sample], False, False  # its last place, for a channel that the line lacks, is NaN
        for column in range(width):
            row[column] = values[sample, column] if np.isfinite(values[sample, column]) else np.nan
        for stand in range(count):
            # The first stand has none before it to go by, so is trusted longer.
            repeats = max(_TRUSTED_REPEATS, np.rint((_TRUSTED_S if stand else _FIRST_TRUSTED_S) / period_s))
            missing, speed = np.isnan(row[places[0, stand]]), row[places[2, stand]]
            force = _trusted(row[places[0, stand]], runs[0, :, stand], repeats, LOADED_KN)
            tension = _trusted(row[places[1, stand]], runs[1, :, stand], repeats, np.inf)
            if force > peak_kn[stand]:
                peak_kn[stand] = force
            loaded = force > max(LOADED_KN, LOADED_SHARE * peak_kn[stand])
            if not first_kn[stand] and np.isfinite(force):
                first_kn[stand] = max(force, 1.0)
            if since_s[stand]:  # strip that is still in the stand before has not left
                loaded = loaded or fed
            elif stand and loaded and first_kn[stand] > LOADED_KN and not travel_m[stand - 1] > spacing_m / 2:
                # Loaded from the first reading on: the head has gone by, unless the load cell is stuck.
                loaded = force != first_kn[stand]
                head_missed[stand] = loaded
                headless |= since_s[0] <= period_s  # at the first reading it is too soon to tell
            elif loaded:
                head_missed[stand] = unread_s[stand] > _SHORT_GAP_S
            else:
                spans = 1.0 if missing else _DUE_SPANS if np.isnan(force) else OVERDUE_SPANS
                loaded = fed and travel_m[stand - 1] > spacing_m * spans
                head_missed[stand] += loaded and unread_s[stand] > 2 * _LONG_GAP_S
            if not stand and (since_s[0] or np.isnan(force)):  # the first holds strip that pulls on the next
                loaded = loaded or tension > PULLING_MPA
                head_missed[0] += loaded and not since_s[0] and unread_s[0] > _SHORT_GAP_S
            if stand and loaded and not since_s[stand]:  # the head's passage measures the span
                span_m[stand - 1] = spacing_m if head_missed[stand - 1 : stand + 1].any() else travel_m[stand - 1]
            long_gaps[stand] += since_s[stand] > 0 and not missing and unread_s[stand] > _LONG_GAP_S
            unread_s[stand] = unread_s[stand] + period_s if missing else 0.0
            if loaded or (since_s[stand] and np.isnan(force)):  # time goes on while nothing is recorded
                since_s[stand] += period_s
            if (loaded or not since_s[stand]) and speed > 0:
                last_mps[stand] = speed
            if since_s[stand]:
                travel_m[stand] += max(last_mps[stand], SLOWEST_MPS) * period_s
            row[width + stand], row[width + count + stand] = since_s[stand] if loaded else np.nan, travel_m[stand]
            fed, headless = loaded, headless or head_missed[stand] > 0
        span_m[-1] = max(exit_m, SLOWEST_MPS * period_s)
        for stand in range(count):
            row[width + 2 * count + stand] = span_m[stand] if span_m[stand] > 0 else np.inf
        row[-2], row[-1] = headless, long_gaps.sum() + headless
    return inputs
