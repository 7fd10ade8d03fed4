"""Straight lines through data in which some coils had a fault."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from millbench.records.arrays import Floats

_ROUNDS = 20
_CAUCHY_WIDTH = 2.385  # standard deviations: 95 % efficient on normal errors
_RIDGE = 1e-6  # rows' worth, so that columns which say the same share the credit


def spread(residuals: Floats) -> float:
    """A standard deviation about zero that outliers do not widen."""
    return float(np.median(np.abs(residuals)) / ndtri(0.75))


@dataclass(frozen=True)
class RobustFit:
    intercept: float
    slopes: Floats
    standard_errors: Floats

    def __call__(self, inputs: Floats) -> Floats:
        return np.asarray(self.intercept + inputs @ self.slopes)


def robust_fit(inputs: Floats, target: Floats) -> RobustFit:
    """Least squares, reweighted by Cauchy's function. A column that never varies has no slope, and a huge error."""
    centres, scales = inputs.mean(axis=0), inputs.std(axis=0)
    varies = scales > 1e-9 * np.abs(centres)
    scales = np.where(varies, scales, 1.0)
    design = np.column_stack([np.ones(len(target)), varies * (inputs - centres) / scales])
    residuals = target - np.median(target)
    for _ in range(_ROUNDS):
        width = _CAUCHY_WIDTH * spread(residuals) or 1.0
        weighted = design.T / (1.0 + (residuals / width) ** 2)
        inverse = np.linalg.inv(weighted @ design + _RIDGE * np.eye(design.shape[1]))
        coefficients = inverse @ (weighted @ target)
        residuals = target - design @ coefficients
    slopes, free_rows = coefficients[1:] / scales, len(target) - 1 - varies.sum()
    noise = spread(residuals) * np.sqrt(len(target) / free_rows) if free_rows > 0 else np.inf
    return RobustFit(coefficients[0] - centres @ slopes, slopes, noise * np.sqrt(np.diag(inverse)[1:]) / scales)
