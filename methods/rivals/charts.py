"""EWMA charts of each residual's level, change and variance, and what they usually read at each age of a coil."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import maximum_filter1d

from millbench.methods.arrays import Codes
from millbench.records.arrays import Floats, Singles
from millbench.records.kernels import cached_kernel

MEANS_S = np.array([0.0, 0.5, 2.0, 8.0, 30.0])  # time constants; the first gives the residual itself
CHANGES = np.array([(1, 3), (2, 3), (2, 4), (3, 4)])  # a quick mean less a slow one
VARIANCES = np.array([(0, 1, 2), (0, 1, 3), (1, 2, 3)])  # the square of such a difference, and the mean that smooths it
LEVELS = len(MEANS_S)
FIRST_VARIANCE = LEVELS + len(CHANGES)
CHARTS = FIRST_VARIANCE + len(VARIANCES) + 1  # the last rises when the first variance vanishes
AGES_S = np.array([1.0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 16, 18, 21, 25, 30, 36, 44])
LEAST_COILS = 8  # that reach a class of age, for it to have a mean and spread of its own
FOLDS = 4
QUICK = 2  # the first charts, which need no memory of the coil
OUTAGE_S, OUTAGE_SHARE = 1.5, 0.15  # a residual that lacks more of its past than their sum has only those
RECOVERY_ROWS = 30  # and none until its model's inputs are whole again
_MEMORIES_S = MEANS_S[[*range(LEVELS), *CHANGES[:, 1], *VARIANCES[:, 2], VARIANCES[0, 2]]]  # by chart
LARGEST = 1e9  # squares stay finite in single precision
_YOUNG_WEIGHT = 2.0  # over the count of rows, so that a slow mean soon forgets the threading
_STILL = 1e-4
_WARM_UPS = np.array([0.5, 6.0])  # before the levels count, and the other charts; in lengths of the quickest mean
_LEAST_SPREAD = 1e-3
_LEAST_SHARE = 0.2  # of the median age's spread


def fit_charts(healthy: Sequence[tuple[Singles, Floats]], period_s: float) -> tuple["Charts", list[Singles]]:
    """From each coil's residuals, rows x residuals, and the rows' ages. Also gives each coil's extremes.

    Those are measured on charts fitted without it and its neighbours, or a rare event would widen its own yardstick.
    """
    weights = (-np.expm1(-period_s / np.maximum(MEANS_S, 1e-9))).astype(np.float32)
    width, folds = healthy[0][0].shape[1], np.arange(len(healthy)) * FOLDS // len(healthy)
    sums = np.zeros((FOLDS, len(AGES_S) + 1, 4, CHARTS + 1, width))  # of rows, the chart, its square, and coils
    for (residuals, age_s), of_fold in zip(healthy, (sums[fold] for fold in folds), strict=True):
        before = of_fold[:, 0].copy()
        _add_moments(residuals, _classes(age_s), age_s / period_s, weights, _start(width), of_fold)
        of_fold[:, 3] += of_fold[:, 0] > before
    whole = Charts(period_s, weights, sums.sum(axis=0))
    without = [Charts(period_s, weights, np.delete(sums, fold, axis=0).sum(axis=0)) for fold in range(FOLDS)]
    judges = [without[fold] if len(healthy) > 1 else whole for fold in folds]
    return whole, [charts.extremes(*coil) for charts, coil in zip(judges, healthy, strict=True)]


class Charts:
    """The charts of one product's residuals, as z-scores among healthy coils of the same age."""

    def __init__(self, period_s: float, weights: Singles, sums: Floats) -> None:
        self._period_s, self._weights, self._width = period_s, weights, sums.shape[-1]
        sums, coils = sums[:, :3], sums[:, 3]
        # A class that few coils reached borrows from the last that enough did, or else from all classes together.
        enough, ages = coils >= LEAST_COILS, np.arange(len(sums))[:, None, None]
        lender = np.maximum.accumulate(np.where(enough, ages, -1))
        sums = np.take_along_axis(np.concatenate([sums, sums.sum(axis=0)[None]]), lender[:, None], axis=0)
        count, total, squares = sums.swapaxes(0, 1)
        mean = total / np.maximum(count, 1)
        spread = np.sqrt(np.maximum(squares / np.maximum(count, 1) - mean**2, 0.0))
        for usual in (mean[:, CHARTS - 1], spread[:, CHARTS - 1]):  # to be calmer than the threading is not to be still
            np.maximum(usual, np.median(usual, axis=0), out=usual)
        # The head reaches a stand a little earlier or later in each coil.
        spread = np.maximum(maximum_filter1d(spread, 3, axis=0), _LEAST_SHARE * np.median(spread, axis=0))
        mature = np.append(0, AGES_S)[:, None, None] >= np.append(_MEMORIES_S, 0)[:, None]
        judged = (count > 0) & ((lender >= 0) | (~enough.any(axis=0) & mature))
        self._mean, self._per_spread = np.array([mean, judged / (spread + _LEAST_SPREAD)], np.float32)

    def start(self) -> Singles:
        """The averages, and the counts of rows since a gap and in all, before a coil's first row."""
        return _start(self._width)

    def extremes(self, residuals: Singles, age_s: Floats) -> Singles:
        """How far up and down each chart went in one coil: 2 x charts x residuals."""
        furthest = np.zeros((2, CHARTS, self._width), np.float32)
        self._run(residuals, age_s, self.start(), furthest.copy(), furthest)
        return furthest

    def ratios(self, residuals: Singles, age_s: Floats, limits: Singles, state: Singles) -> Singles:
        """Rows x residuals: the worst of each one's charts over its limit. `state` is moved on."""
        return self._run(residuals, age_s, state, np.reciprocal(limits), np.zeros_like(limits))

    def _run(self, residuals: Singles, age_s: Floats, state: Singles, per_limit: Singles, furthest: Singles) -> Singles:
        ages, outages = age_s / self._period_s, (OUTAGE_S + OUTAGE_SHARE * age_s) / self._period_s
        norms = self._mean, self._per_spread
        return _judge(residuals, _classes(age_s), ages, outages, self._weights, state, *norms, per_limit, furthest)


def _start(width: int) -> Singles:
    return np.zeros((LEVELS + len(VARIANCES) + 2, width), np.float32)


def _classes(age_s: Floats) -> Codes:
    return AGES_S.searchsorted(age_s + 1e-6)


@cached_kernel(error_model="numpy")
def _advance(row: Singles, age: float, weights: Singles, state: Singles, charts: Singles) -> None:
    """Fills `charts`, with NaN for a missing residual or a young average. A gap leaves the averages as they were.

    After the charts comes how many rows of the coil's `age` each residual has lacked.
    """
    width, unbroken, count = len(row), state[-2], state[-1]
    value, known, young, caught_up = np.empty((4, width), np.float32)
    for each in range(width):
        known[each] = row[each] == row[each]
        value[each] = min(max(row[each], -np.float32(LARGEST)), np.float32(LARGEST)) if known[each] else np.float32(0)
        count[each] += known[each]
        unbroken[each] = known[each] * (unbroken[each] + known[each])
        caught_up[each] = unbroken[each] * weights[1] > np.float32(1)  # until then, a gap shows as a jump
        young[each] = np.float32(_YOUNG_WEIGHT) / (count[each] + np.float32(_YOUNG_WEIGHT - 1))
    for chart in range(LEVELS):
        mean, weight, out = state[chart], weights[chart], charts[chart]
        for each in range(width):
            mean[each] += known[each] * max(weight, young[each]) * (value[each] - mean[each])
            out[each] = mean[each]
    for chart in range(len(CHANGES)):
        quick, slow, out = state[CHANGES[chart, 0]], state[CHANGES[chart, 1]], charts[LEVELS + chart]
        for each in range(width):
            out[each] = quick[each] - slow[each]
    for chart in range(len(VARIANCES)):
        quick, slow, weight = state[VARIANCES[chart, 0]], state[VARIANCES[chart, 1]], weights[VARIANCES[chart, 2]]
        variance, out = state[LEVELS + chart], charts[FIRST_VARIANCE + chart]
        for each in range(width):
            gap = quick[each] - slow[each]
            variance[each] += caught_up[each] * max(weight, young[each]) * (gap * gap - variance[each])
            out[each] = np.sqrt(variance[each])
    spread, out = charts[FIRST_VARIANCE], charts[CHARTS - 1]
    for each in range(width):
        out[each] = np.float32(1) / np.sqrt(np.sqrt(spread[each] + np.float32(_STILL)))
        charts[CHARTS, each] = np.float32(age) - count[each]
    for chart in range(CHARTS):
        least, out = np.float32(_WARM_UPS[0 if chart < LEVELS else 1]) / weights[1], charts[chart]
        for each in range(width):
            out[each] = out[each] if known[each] * count[each] > least else np.float32(np.nan)


@cached_kernel()
def _add_moments(
    residuals: Singles, classes: Codes, ages: Floats, weights: Singles, state: Singles, sums: Floats
) -> None:
    charts = np.empty(sums.shape[2:], np.float32)
    for row in range(len(residuals)):
        _advance(residuals[row], ages[row], weights, state, charts)
        of_age = sums[classes[row]]
        for chart in range(len(charts)):
            values, count, total, squares = charts[chart], of_age[0, chart], of_age[1, chart], of_age[2, chart]
            for each in range(len(values)):
                known = values[each] == values[each]
                value = np.float64(values[each]) if known else 0.0
                count[each] += known
                total[each] += value
                squares[each] += value * value


@cached_kernel()
def _judge(
    residuals: Singles,
    classes: Codes,
    ages: Floats,
    outages: Floats,
    weights: Singles,
    state: Singles,
    means: Singles,
    per_spreads: Singles,
    per_limit: Singles,
    furthest: Singles,
) -> Singles:
    ratios, charts = np.zeros(residuals.shape, np.float32), np.empty(means.shape[1:], np.float32)
    for row in range(len(residuals)):
        _advance(residuals[row], ages[row], weights, state, charts)
        whole = charts[CHARTS] - means[classes[row], CHARTS] <= np.float32(outages[row])
        recovered = whole | (state[-2] > RECOVERY_ROWS)
        for chart in range(CHARTS):
            valid = recovered if chart < QUICK else whole
            z, mean, per_spread = charts[chart], means[classes[row], chart], per_spreads[classes[row], chart]
            for each in range(len(z)):
                counts = (z[each] == z[each]) & valid[each]
                z[each] = (z[each] - mean[each]) * per_spread[each] if counts else np.float32(0)
            for side in range(2):
                sign, worst = np.float32(1 - 2 * side), ratios[row]
                far, scale = furthest[side, chart], per_limit[side, chart]
                for each in range(len(z)):
                    far[each] = max(far[each], sign * z[each])
                    worst[each] = max(worst[each], sign * z[each] * scale[each])
    return ratios
