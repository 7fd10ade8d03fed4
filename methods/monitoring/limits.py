"""Control limits for T2 and SPE."""

import numpy as np
from scipy import special

from millbench.records.arrays import Floats

# An empty subspace gives a statistic of pure rounding, which must not raise alarms.
SMALLEST_LIMIT = 1e-12


def hotelling_limit(n_components: int, n_rows: int, confidence: float) -> float:
    """Limit of T2 for a new row with Gaussian scores (Eq. 15)."""
    if n_components == 0:
        return 0.0
    factor = n_components * (n_rows**2 - 1) / (n_rows * (n_rows - n_components))
    return float(factor * special.fdtri(n_components, n_rows - n_components, confidence))


def matched_limit(healthy: Floats, confidence: float) -> float:
    """Limit of the g chi2(h) distribution that has the mean and variance of the healthy values (Eq. 15)."""
    return _chi2_limit(float(healthy.mean()), float(healthy.var(ddof=1)), confidence)


def jackson_mudholkar_limit(residual_variances: Floats, confidence: float) -> float:
    """Limit of PCA's SPE, from the eigenvalues left out of the model."""
    theta1, theta2, theta3 = (float(np.sum(residual_variances**power)) for power in (1, 2, 3))
    if theta1 < SMALLEST_LIMIT:
        return 0.0
    h0 = 1 - 2 * theta1 * theta3 / (3 * theta2**2)
    base = 1 + special.ndtri(confidence) * h0 * np.sqrt(2 * theta2) / theta1 + theta2 * h0 * (h0 - 1) / theta1**2
    if h0 < 1e-3 or base <= 0:  # very uneven eigenvalues, where the power transform breaks down
        return _chi2_limit(theta1, 2 * theta2, confidence)
    return float(theta1 * base ** (1 / h0))


def _chi2_limit(mean: float, variance: float, confidence: float) -> float:
    if mean <= 0 or variance <= 0:
        return mean
    return float(variance / (2 * mean) * special.chdtri(2 * mean**2 / variance, 1 - confidence))
