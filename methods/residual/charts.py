"""Control charts of each residual over several time scales: its level, its steps, and how much it moves."""

import numpy as np
from numpy.typing import NDArray

from millbench.records.arrays import Floats, Singles
from millbench.records.kernels import cached_kernel

# Of the averages; the last is the mean of the coil so far.
LAGS_S = np.array([1e-9, 0.4, 1.5, 5.0, 15.0, np.inf])
_LEVELS, _QUICK = len(LAGS_S), 3
_STEPS = np.array([(0, 1), (1, 2), (1, 3), (1, 5), (2, 4), (2, 5), (3, 5)])  # a quick average less a slow one
_NOISES = np.array([(0, 1, 2), (0, 1, 3), (0, 1, 5), (1, 3, 4)])  # the size of such a difference, and a lag for that
_FIRST_NOISE = _LEVELS + len(_STEPS)
# After those: the first two noises less the coil's so far, and the coil's over the first.
KINDS = ("spike", *["level"] * (_LEVELS - 1), *["step"] * len(_STEPS), *["noise"] * (len(_NOISES) + 2), "stillness")
_CHARTS = len(KINDS)
SLOWEST = np.array([*range(_LEVELS), *_STEPS[:, 0], *_NOISES[:, 2], *_NOISES[:2, 2], _NOISES[0, 2]])  # lag, by chart
# Some charts by name: the levels over 1.5 s and 5 s, the step from 1.5 s to 0.4 s, and a quick and a slow noise.
QUICK_LEVEL, LEVEL, QUICK_STEP, NOISE, SWAY = 2, 3, _LEVELS + 1, _FIRST_NOISE + 1, _FIRST_NOISE + 3
_CLEARLY = 3.0  # times the limit
_STILL = 0.02  # of a residual's noise so far

# A chart is held against healthy coils' at the same stage: the age of its averages, which calm down, or the tail.
AGES_S = np.array([0.5, 1.0, 2.0, 4.0, 7.0, 11.0, 16.0, 24.0, 36.0])
BODY, TAIL, SPOILT = 4, len(AGES_S) + 1, len(AGES_S) + 2  # the last is for a record with a missed head or a long gap
SETTLED = 3  # younger averages are not judged in such a record
_COUNT, _AGE, _BREAKS, _BROKEN = -1, -2, -3, -4  # in a residual's state, after its averages


class Charts:
    """Rows have the residuals, then whether the tail is in the mill, and how often the record was spoilt."""

    def __init__(self, residuals: int, period_s: float) -> None:
        self._timing = -np.expm1(-period_s / LAGS_S), AGES_S / period_s
        self._state = np.zeros((residuals, _LEVELS + len(_NOISES) + 4))

    def summary(self, rows: Floats) -> Singles:
        """Each chart's mean, mean square, most and least, x residuals x stages x charts. NaN if it was not reached."""
        rows[:, len(self._state) + 1] = 0  # a plant whose records all start late can only be learned from those
        return _summary(rows, *self._timing, self._state)

    def ratios(self, rows: Floats, bounds: Singles) -> Floats:
        """Samples x residuals: the worst of each one's charts, as a multiple of its limit on that side.

        `bounds` is residuals x stages x (the centre, and one over the way up and down to the limits) x charts.
        """
        return _ratios(rows, *self._timing, self._state, bounds)


@cached_kernel()
def lingering(evidence: Floats, kept: float, most: float, last: Floats) -> tuple[Floats, NDArray[np.intp]]:
    """Each sample's worst evidence and its column, or else the share `kept` of the last, from no more than `most`."""
    scores, behind = np.empty(len(evidence)), np.empty(len(evidence), np.intp)
    for at in range(len(evidence)):
        column, last[0] = evidence[at].argmax(), kept * min(last[0], most)
        if evidence[at, column] > last[0]:
            last[0], last[1] = evidence[at, column], column
        scores[at], behind[at] = last[0], int(last[1])
    return scores, behind


@cached_kernel(error_model="numpy", inline="always")
def _advance(rows: Floats, at: int, row: int, weights: Floats, ages: Floats, state: Floats, charts: Floats) -> int:
    """Fills `charts`, and gives the stage.

    While a quick chart is clearly over its limit, the slow averages wait. So a lasting fault does not become the new
    usual, and one that ends leaves nothing behind that would keep the alarm on.
    """
    in_tail, breaks = rows[at, len(state)], rows[at, len(state) + 1]
    if breaks > state[row, _BREAKS]:
        state[row] = 0.0
        state[row, _BREAKS] = breaks
    state[row, _COUNT] += not state[row, _BROKEN]
    age, plain, moving = int(state[row, _AGE]), 1 / state[row, _COUNT], _QUICK if state[row, _BROKEN] else _LEVELS
    if age < len(ages) and state[row, _COUNT] > ages[age]:
        state[row, _AGE] = age = age + 1
    for lag in range(_LEVELS):
        state[row, lag] += (lag < moving) * max(weights[lag], plain) * (rows[at, row] - state[row, lag])
        charts[lag] = state[row, lag]
    for place in range(len(_STEPS)):
        charts[_LEVELS + place] = charts[_STEPS[place, 0]] - charts[_STEPS[place, 1]]
    for place in range(len(_NOISES)):
        size, lag = abs(charts[_NOISES[place, 0]] - charts[_NOISES[place, 1]]), _NOISES[place, 2]
        state[row, _LEVELS + place] += (lag < moving) * max(weights[lag], plain) * (size - state[row, _LEVELS + place])
        charts[_FIRST_NOISE + place] = state[row, _LEVELS + place]
    quick, slow, so_far = charts[_FIRST_NOISE], charts[_FIRST_NOISE + 1], charts[_FIRST_NOISE + 2]
    charts[-3], charts[-2], charts[-1] = quick - so_far, slow - so_far, so_far / (quick + _STILL * so_far + 1e-30)
    return (SPOILT if age >= SETTLED else 0) if breaks else TAIL if in_tail else age


@cached_kernel(error_model="numpy")
def _summary(rows: Floats, weights: Floats, ages: Floats, state: Floats) -> Singles:
    summary, charts = np.full((4, len(state), SPOILT, _CHARTS), np.nan, np.float32), np.empty(_CHARTS)
    for row in range(len(state)):
        sums, counts = np.zeros((SPOILT, 4, _CHARTS)), np.zeros(SPOILT)
        sums[:, 2], sums[:, 3] = -np.inf, np.inf
        for at in range(len(rows)):
            if np.isfinite(rows[at, row]):
                stage = _advance(rows, at, row, weights, ages, state, charts)
                counts[stage] += 1
                for place in range(_CHARTS):
                    sums[stage, 0, place] += charts[place]
                    sums[stage, 1, place] += charts[place] ** 2
                    sums[stage, 2, place] = max(sums[stage, 2, place], charts[place])
                    sums[stage, 3, place] = min(sums[stage, 3, place], charts[place])
        for seen in np.flatnonzero(counts):
            sums[seen, :2] /= counts[seen]
            summary[:, row, seen] = sums[seen]
    return summary


@cached_kernel(error_model="numpy")
def _ratios(rows: Floats, weights: Floats, ages: Floats, state: Floats, bounds: Singles) -> Floats:
    ratios, charts = np.zeros((len(rows), len(state))), np.empty(_CHARTS)
    for at in range(len(rows)):
        for row in range(len(state)):
            if np.isfinite(rows[at, row]):
                stage, worst, quick = _advance(rows, at, row, weights, ages, state, charts), 0.0, 0.0
                if stage == SPOILT or not rows[at, len(state) + 1]:
                    for place in range(_CHARTS):
                        off = charts[place] - bounds[row, stage, 0, place]
                        ratio = max(off * bounds[row, stage, 1, place], -off * bounds[row, stage, 2, place])
                        worst, quick = max(worst, ratio), max(quick, ratio * (SLOWEST[place] < _QUICK))
                ratios[at, row], state[row, _BROKEN] = worst, quick > _CLEARLY
    return ratios
