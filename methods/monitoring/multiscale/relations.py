"""What each column should read, given the other columns and the past: sparse linear relations."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from millbench.methods.arrays import Codes
from millbench.methods.monitoring.multiscale.series import Series
from millbench.records.arrays import Floats
from millbench.records.kernels import cached_kernel

MOST_TERMS = 40
SPARE_ROWS, ROWS_PER_TERM = 10, 5
LEAST_VARIANCE = 1e-10  # of a z-scored column; what is left below this is rounding


@dataclass(frozen=True)
class LinearMap:
    """A linear function of a row and of as many rows before it as it was fitted with."""

    mean: Floats  # (1 + lags) columns
    weights: Floats  # (1 + lags) columns x outputs

    def __call__(self, windows: Floats) -> Floats:
        n_rows, n_steps, n_columns = windows.shape
        return (windows.reshape(n_rows, n_steps * n_columns)[:, : len(self.mean)] - self.mean) @ self.weights


@dataclass(frozen=True)
class Relations:
    """Each column is regressed on the past and on the columns before it, so healthy residuals are uncorrelated."""

    whiten: LinearMap  # to residuals of unit variance
    variances: Floats  # of each column's residual, before that scaling
    onset: Floats  # residuals x columns: the unit direction that they take as one column jumps
    settled: Floats  # the same once that column has stayed there for longer than the lags

    @classmethod
    def fit(
        cls, series: Series, shallower: Sequence["Relations"], order: Codes, least_variances: Floats
    ) -> "Relations":
        """With one more lag than the last of `shallower`, which are the relations with 0, 1, ... lags."""
        lags, n_columns = len(shallower), len(order)
        n_rows, mean, covariance = series.moments(lags)
        terms, covariance = _terms(shallower, covariance)
        allowed = ~terms[:, :n_columns].any(axis=1)
        weights, variances = np.zeros((len(mean), n_columns)), np.zeros(n_columns)
        for column in order:
            chosen, slopes, variance = regress(covariance, column, np.flatnonzero(allowed), n_rows)
            weights[:, column] = terms[column] - slopes @ terms[chosen]
            variances[column] = max(variance, least_variances[column], LEAST_VARIANCE)
            allowed |= terms[:, column] != 0
        weights /= np.sqrt(variances)
        by_lag = weights.reshape(1 + lags, n_columns, n_columns)
        return cls(LinearMap(mean, weights), variances, _directions(by_lag[0]), _directions(by_lag.sum(axis=0)))


@dataclass(frozen=True)
class QualityRelations:
    """Quality as a function of the inputs, now and before. Past quality is not used: it is unknown in service."""

    predict: LinearMap
    mean: Floats
    whitening: Floats  # outputs x directions in which the prediction varies

    @classmethod
    def fit(cls, series: Series, y: Floats, lags: int) -> "QualityRelations":
        n_columns = series.z.shape[1]
        n_rows, mean, covariance = Series(np.hstack([series.z, y]), series.ages).moments(lags)
        places = np.arange(len(mean)).reshape(1 + lags, -1)
        inputs, outputs = places[:, :n_columns].ravel(), places[0, n_columns:]
        weights = np.zeros((len(mean), len(outputs)))
        for place, output in enumerate(outputs):
            chosen, slopes, _ = regress(covariance, output, inputs, n_rows)
            weights[chosen, place] = slopes
        variances, axes = np.linalg.eigh(weights.T @ covariance @ weights)
        varying = variances > LEAST_VARIANCE
        return cls(
            LinearMap(mean[inputs], weights[inputs]), mean[outputs], axes[:, varying] / np.sqrt(variances[varying])
        )


def regress(covariance: Floats, target: int, candidates: Codes, n_rows: int) -> tuple[Codes, Floats, float]:
    """By forward selection. Gives the terms, their slopes and the variance left."""
    candidates = candidates[covariance.diagonal()[candidates] > LEAST_VARIANCE]
    most = min(MOST_TERMS, max(n_rows - SPARE_ROWS, 0) // ROWS_PER_TERM, len(candidates))
    chosen, variance = _select(covariance, target, candidates, n_rows, most)
    slopes = np.linalg.solve(covariance[np.ix_(chosen, chosen)], covariance[chosen, target])
    return chosen, slopes, float(variance * (n_rows - 1) / (n_rows - 1 - len(chosen)))


@cached_kernel(error_model="numpy")
def _select(covariance: Floats, target: int, candidates: Codes, n_rows: int, most: int) -> tuple[Codes, float]:
    """A pivoted Cholesky factorisation, which stops when no term is worth its price."""
    unexplained, shared = np.diag(covariance)[candidates], covariance[target][candidates]
    variance, count = covariance[target, target], len(candidates)
    # A term must raise twice the log likelihood by log(candidates), or by up to twice that when rows are few:
    # about as much as the best of that many useless terms would.
    price = np.log(max(count, 8)) * (1 + min(count / n_rows, 1))
    factors, gains, chosen, taken = np.empty((most, count)), np.empty(count), np.empty(most, np.intp), 0
    while taken < most and variance > LEAST_VARIANCE:
        largest, best = 0.0, 0
        for at in range(count):
            gains[at] = shared[at] ** 2 / unexplained[at] if unexplained[at] > LEAST_VARIANCE else 0.0
            largest = max(largest, gains[at])
        while gains[best] < largest * (1 - 1e-6):  # rounding must not choose between equal terms
            best += 1
        if gains[best] <= -variance * np.expm1(-price / (n_rows - taken - 2)):
            break
        pivot, explained = np.sqrt(unexplained[best]), factors[:taken, best].copy() @ factors[:taken]
        row, factor, step = covariance[candidates[best]], factors[taken], shared[best] / pivot
        for at in range(count):
            factor[at] = (row[candidates[at]] - explained[at]) / pivot
            shared[at] -= factor[at] * step
            unexplained[at] -= factor[at] ** 2
        variance -= gains[best]
        chosen[taken] = candidates[best]
        taken += 1
    return chosen[:taken], variance


def _terms(shallower: Sequence[Relations], window_covariance: Floats) -> tuple[Floats, Floats]:
    """Candidate terms x window, and the terms' covariance.

    They are each value, each change from one row to the next, and the last row's residuals. The last two matter where
    a pair of values tells much and neither does alone, which selection would never find: two slow columns that step
    together, or two fast ones whose difference wanders.
    """
    width = len(window_covariance)
    n_columns = width // (1 + len(shallower))
    to_residuals = [(each.whiten.weights * np.sqrt(each.variances)).T for each in shallower[:2]]
    *starts, n_terms = np.cumsum([width, width - n_columns, *map(len, to_residuals)])

    def derive(rows: Floats) -> None:
        """The other terms' rows, from the values' rows at the top. In place, as a wide window takes gigabytes."""
        values, changes, *residuals = np.split(rows, starts)
        np.subtract(values[:-n_columns], values[n_columns:], out=changes)
        for weights, target in zip(to_residuals, residuals, strict=True):
            np.matmul(weights, values[n_columns : n_columns + weights.shape[1]], out=target)

    terms, covariance = np.eye(n_terms, width), np.empty((n_terms, n_terms))
    derive(terms)
    covariance[:width, :width] = window_covariance
    derive(covariance[:, :width])
    covariance[:width, width:] = covariance[width:, :width].T
    derive(covariance[:, width:])
    return terms, covariance


def _directions(effects: Floats) -> Floats:
    directions: Floats = effects.T / np.maximum(np.linalg.norm(effects, axis=1), LEAST_VARIANCE)
    return directions
