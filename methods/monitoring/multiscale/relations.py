"""What each column should read, given the other columns and the past: sparse linear relations."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from millbench.methods.arrays import Codes, blocks
from millbench.methods.monitoring.multiscale.series import Series
from millbench.records.arrays import Floats
from millbench.records.kernels import cached_kernel

MOST_TERMS = 40
SPARE_ROWS, ROWS_PER_TERM = 10, 5
_CACHED_COLUMNS = 48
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
        cls, series: Series, shallower: Sequence["Relations"], order: Codes, least_variances: Floats, drift: Floats
    ) -> "Relations":
        """With one more lag than the last of `shallower`, which are the relations with 0, 1, ... lags.

        They also hold if the columns take on standing offsets whose covariance is `drift`.
        """
        lags, n_columns = len(shallower), len(order)
        n_rows, mean, covariance = series.moments(lags)
        covariance.reshape(1 + lags, n_columns, 1 + lags, n_columns)[:] += drift[:, None]
        terms = _terms(shallower, len(mean))
        covariance = _product(terms, _product(terms, covariance).T)
        reads_now = terms[:, :n_columns].T.astype(bool).toarray()
        allowed, variances = ~reads_now.any(axis=0), np.zeros(n_columns)
        mixes = np.eye(n_columns, len(covariance))
        for column in order:
            chosen, slopes, variance = regress(covariance, column, np.flatnonzero(allowed), n_rows)
            mixes[column, chosen] = -slopes
            variances[column] = max(variance, least_variances[column], LEAST_VARIANCE)
            allowed |= reads_now[column]
        weights = (sparse.csr_array(mixes) @ terms).T.toarray(order="C") / np.sqrt(variances)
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


def _terms(shallower: Sequence[Relations], width: int) -> sparse.csr_array:
    """Candidate terms x window.

    They are each value, each change from one row to the next, and the last row's residuals. The last two matter where
    a pair of values tells much and neither does alone, which selection would never find: two slow columns that step
    together, or two fast ones whose difference wanders.
    """
    n_columns = width // (1 + len(shallower))
    values = sparse.eye_array(width, format="csr")
    earlier = values[n_columns:]
    to_residuals = [sparse.csr_array((each.whiten.weights * np.sqrt(each.variances)).T) for each in shallower[:2]]
    residuals = [each @ earlier[: each.shape[1]] for each in to_residuals]
    return sparse.vstack([values, values[:-n_columns] - earlier, *residuals], format="csr")


def _product(terms: sparse.csr_array, dense: Floats) -> Floats:
    """By strips that fit the processor's cache, as the terms pick the rows in no order."""
    product = np.empty((terms.shape[0], dense.shape[1]))
    for strip in blocks(dense.shape[1], _CACHED_COLUMNS):
        product[:, strip] = terms @ dense[:, strip]
    return product


def _directions(effects: Floats) -> Floats:
    directions: Floats = effects.T / np.maximum(np.linalg.norm(effects, axis=1), LEAST_VARIANCE)
    return directions
