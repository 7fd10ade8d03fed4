"""Straight lines through data in which some coils had a fault."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from millbench.records.arrays import Floats

_ROUNDS = 10
_CAUCHY_WIDTH = 2.385  # standard deviations: 95 % efficient on normal errors


def spread(residuals: Floats) -> float:
    """A standard deviation about zero that outliers do not widen."""
    return float(np.median(np.abs(residuals)) / ndtri(0.75))


@dataclass(frozen=True)
class RobustFit:
    centres: Floats
    coefficients: Floats  # the value at the centres, then the slopes
    covariance: Floats  # of the coefficients, for a noise of 1
    noise: float  # on rows that the fit has not seen

    def __call__(self, inputs: Floats) -> Floats:
        return np.asarray(self.coefficients[0] + (inputs - self.centres) @ self.coefficients[1:])

    def relative_error(self, column: int) -> float:
        """Of this input's slope."""
        slope = abs(self.coefficients[column + 1])
        return float(self.noise * np.sqrt(self.covariance[column + 1, column + 1]) / slope) if slope else np.inf

    def widening(self, row: Floats) -> float:
        """The error for this row, in noises. It grows with the distance from the rows that were fitted."""
        design = np.append(1.0, row - self.centres)
        return float(np.sqrt(1.0 + design @ self.covariance @ design))


def robust_fit(inputs: Floats, target: Floats, ridges: tuple[float, ...] = (0.01, 0.1, 1.0, 10.0)) -> RobustFit:
    """Reweighted by Cauchy's function, with the ridge, in rows' worth, that best predicts rows that are left out."""
    least = (3.0 * inputs.shape[1] / len(inputs)) ** 2  # or half of a few rows are fitted exactly, and outvote the rest
    return min((_fit(inputs, target, max(ridge, least)) for ridge in ridges), key=lambda fit: fit.noise)


def _fit(inputs: Floats, target: Floats, ridge: float) -> RobustFit:
    centres, scales = inputs.mean(axis=0), inputs.std(axis=0)
    design = np.column_stack([np.ones(len(target)), inputs - centres])
    # The floor keeps rounding errors from being scaled up in a column that never varies.
    penalty = np.diag(np.append(0.0, ridge * np.maximum(scales, 1e-3 * (1.0 + np.abs(centres))) ** 2))
    residuals = target - np.median(target)
    for _ in range(_ROUNDS):
        weighted = design.T / (1.0 + (residuals / (_CAUCHY_WIDTH * spread(residuals) or 1.0)) ** 2)
        covariance = np.linalg.inv(weighted @ design + penalty)
        coefficients = covariance @ (weighted @ target)
        leverages = np.einsum("ij,ji->i", design @ covariance, weighted)
        residuals = (target - design @ coefficients) / np.maximum(1.0 - leverages, 1e-6)
    return RobustFit(centres, coefficients, np.asarray(covariance, float), spread(residuals))
