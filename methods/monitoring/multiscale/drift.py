"""Columns whose level the healthy rows do not pin down, such as the temperature of a machine that is warming up."""

import numpy as np
from scipy.ndimage import uniform_filter1d

from millbench.methods.monitoring.multiscale.independence import independent_rows
from millbench.records.arrays import Floats

SETTLED_VALUES = 12  # 19 random walks in 20 are worth fewer independent values, however long they are
STEEPNESS = 6  # so that a column at the usual worth of a random walk, 5 values, has all the freedom
MOST_DRIFT = 100  # times the variance seen. A walk gains as much in 16 more lengths of the healthy rows, a trend in 3


def drift_factors(z: Floats) -> Floats:
    """How many times its slow variance each column may yet drift in health. It is 0 for one that has settled."""
    factors: Floats = np.clip((SETTLED_VALUES / independent_rows(z)) ** STEEPNESS - 1, 0, MOST_DRIFT)
    return factors


def drift_covariance(z: Floats, factors: Floats) -> Floats:
    """Of the offsets that the columns may take on.

    Relations that must hold under such offsets use a drifting column's changes and not its level. Columns that drifted
    together get a common offset, so the relation between them is kept.
    """
    slow = uniform_filter1d(z, max(len(z) // SETTLED_VALUES, 1), axis=0) * np.sqrt(factors)
    covariance: Floats = slow.T @ slow / len(z)
    return covariance
