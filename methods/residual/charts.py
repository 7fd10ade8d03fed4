"""Control charts of each residual over several time scales: its level, its steps, and how much it moves."""

from typing import TypeAlias

import numpy as np
from numba import njit
from numpy.typing import NDArray

from millbench.methods.residual.memory import Memory, weight
from millbench.records.arrays import Floats

Singles: TypeAlias = NDArray[np.float32]
Ages: TypeAlias = NDArray[np.int8]
Charts: TypeAlias = tuple[Singles, Ages]

LAGS_S = (0.0, 0.4, 1.5, 5.0, 15.0, np.inf)  # of the averages; the last is the mean of the coil so far
_STEPS = ((1, 3), (1, 5), (2, 4), (2, 5), (3, 5))  # a quick average less a slow one
_POWERS = ((0, 1, 2), (0, 1, 3), (1, 3, 4), (0, 2, 3))  # the square of such a difference, averaged with a third lag
# The last chart is the logarithm of the first power, on which a signal that has stopped moving is far out.
KINDS = ("spike", *["level"] * (len(LAGS_S) - 1), *["step"] * len(_STEPS), *["noise"] * len(_POWERS), "stillness")
_STILL = 1e-4  # of a residual's usual variance
AGES_S = np.array([0.5, 1.0, 2.0, 4.0, 7.0, 11.0, 16.0, 24.0, 36.0])  # averages calm down as they see more


def chart(residuals: Floats, memory: Memory) -> Charts:
    """Samples x residuals x charts, and for each sample of a residual its class of age, or -1 where it is NaN."""
    weights = weight(memory.period_s, np.array(LAGS_S))
    state = memory.state(lambda: np.zeros((residuals.shape[1], 2 + len(LAGS_S) + len(_POWERS))))
    charts: Charts = _chart(residuals, weights, AGES_S / memory.period_s, state)
    return charts


@njit(cache=True, error_model="numpy")  # type: ignore[untyped-decorator]
def _chart(residuals: Floats, weights: Floats, ages: Floats, state: Floats) -> Charts:
    charts = np.zeros((*residuals.shape, len(weights) + len(_STEPS) + len(_POWERS) + 1), np.float32)
    classes = np.full(residuals.shape, -1, np.int8)
    levels = len(weights)
    for row in range(residuals.shape[1]):
        own = state[row]
        for sample in range(len(residuals)):
            value = residuals[sample, row]
            if not np.isfinite(value):
                continue
            own[-1] += 1
            if own[-2] < len(ages) and own[-1] > ages[int(own[-2])]:
                own[-2] += 1
            classes[sample, row], plain = int(own[-2]), 1 / own[-1]
            for lag in range(levels):
                own[lag] += max(weights[lag], plain) * (value - own[lag])
                charts[sample, row, lag] = own[lag]
            for place, (quick, slow) in enumerate(_STEPS):
                charts[sample, row, levels + place] = own[quick] - own[slow]
            for place, (quick, slow, lag) in enumerate(_POWERS):
                own[levels + place] += max(weights[lag], plain) * ((own[quick] - own[slow]) ** 2 - own[levels + place])
                charts[sample, row, levels + len(_STEPS) + place] = np.sqrt(own[levels + place])
            charts[sample, row, -1] = np.log(np.float32(own[levels] + _STILL))
    return charts, classes


@njit(cache=True)  # type: ignore[untyped-decorator]
def add_moments(charts: Singles, classes: Ages, sums: Floats) -> None:
    """``sums`` is 3 x residuals x ages x charts. Each coil counts once in every class of age that it reaches."""
    for row in range(charts.shape[1]):
        counts = np.bincount(classes[:, row] + 1)
        for sample in range(len(charts)):
            age = classes[sample, row]
            if age >= 0:
                share = 1 / counts[age + 1]
                for place in range(charts.shape[2]):
                    value = np.float64(charts[sample, row, place])
                    sums[0, row, age, place] += share
                    sums[1, row, age, place] += share * value
                    sums[2, row, age, place] += share * value * value


@njit(cache=True)  # type: ignore[untyped-decorator]
def extremes(charts: Singles, classes: Ages, mean: Floats, per_spread: Floats) -> Floats:
    """How far up and down each chart went, in spreads: 2 x residuals x charts."""
    furthest = np.zeros((2, charts.shape[1], charts.shape[2]))
    for sample in range(len(charts)):
        for row in range(charts.shape[1]):
            age = classes[sample, row]
            if age >= 0:
                for place in range(charts.shape[2]):
                    z = (charts[sample, row, place] - mean[row, age, place]) * per_spread[row, age, place]
                    furthest[0, row, place] = max(furthest[0, row, place], z)
                    furthest[1, row, place] = max(furthest[1, row, place], -z)
    return furthest


@njit(cache=True)  # type: ignore[untyped-decorator]
def over_limits(charts: Singles, classes: Ages, mean: Floats, per_spread: Floats, per_limit: Floats) -> Floats:
    """Samples x residuals: the worst of each one's charts, as a multiple of its limit on that side."""
    ratios = np.zeros(classes.shape)
    for sample in range(len(charts)):
        for row in range(charts.shape[1]):
            age, worst = classes[sample, row], 0.0
            if age >= 0:
                for place in range(charts.shape[2]):
                    z = (charts[sample, row, place] - mean[row, age, place]) * per_spread[row, age, place]
                    worst = max(worst, z * per_limit[0, row, place], -z * per_limit[1, row, place])
            ratios[sample, row] = worst
    return ratios
