"""How much autocorrelated rows are worth."""

import numpy as np
from scipy import signal, stats

from millbench.records.arrays import Floats


def independent_rows(values: Floats) -> Floats:
    """For each column, from its ranks' autocorrelations.

    They are summed in pairs, up to the first pair that is not positive, so that jitter does not hide a slow wander.
    """
    return np.array([_independent_values(column) for column in values.T])


def _independent_values(values: Floats) -> float:
    ranks = stats.rankdata(values) - (len(values) + 1) / 2
    covariances = signal.correlate(ranks, ranks, method="fft")[len(ranks) - 1 :]
    pairs = covariances[:-1:2] + covariances[1::2]
    long_run = 2 * pairs[: np.argmax(pairs <= 0)].sum() - covariances[0]
    return float(len(values) * covariances[0] / long_run) if long_run > covariances[0] else len(values)
