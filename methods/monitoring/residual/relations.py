"""What each column should read, given the other columns and the past: sparse linear relations."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from millbench.methods.monitoring.arrays import Codes
from millbench.methods.monitoring.residual.series import Series
from millbench.records.arrays import Floats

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
        terms = _terms(shallower, n_columns)
        covariance = terms.T @ covariance @ terms
        allowed = ~terms[:n_columns].any(axis=0)
        weights, variances = np.zeros((len(terms), n_columns)), np.zeros(n_columns)
        for column in order:
            chosen, slopes, variance = regress(covariance, column, np.flatnonzero(allowed), n_rows)
            weights[:, column] = terms[:, column] - terms[:, chosen] @ slopes
            variances[column] = max(variance, least_variances[column], LEAST_VARIANCE)
            allowed |= terms[column] != 0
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
    """Forward selection, as a pivoted Cholesky factorisation. Gives the terms, their slopes and the variance left."""
    candidates = candidates[covariance[candidates, candidates] > LEAST_VARIANCE]
    unexplained, shared = covariance[candidates, candidates], covariance[target, candidates]
    variance = covariance[target, target]
    # A term must raise twice the log likelihood by log(candidates), or by up to twice that when rows are few:
    # about as much as the best of that many useless terms would.
    price = np.log(max(len(candidates), 8)) * (1 + min(len(candidates) / n_rows, 1))
    factors = np.zeros(
        (min(MOST_TERMS, max(n_rows - SPARE_ROWS, 0) // ROWS_PER_TERM, len(candidates)), len(candidates))
    )
    taken: list[int] = []
    while len(taken) < len(factors) and variance > LEAST_VARIANCE:
        gains = shared**2 / np.where(unexplained > LEAST_VARIANCE, unexplained, np.inf)
        best = int(np.argmax(gains >= gains.max() * (1 - 1e-6)))  # rounding must not choose between equal terms
        if gains[best] <= -variance * np.expm1(-price / (n_rows - len(taken) - 2)):
            break
        pivot = np.sqrt(unexplained[best])
        factor = (covariance[candidates[best], candidates] - factors[:, best] @ factors) / pivot
        factors[len(taken)] = factor
        shared -= factor * shared[best] / pivot
        unexplained -= factor**2
        variance -= gains[best]
        taken.append(best)
    chosen = candidates[taken]
    slopes = np.linalg.solve(covariance[np.ix_(chosen, chosen)], covariance[chosen, target])
    return chosen, slopes, float(variance * (n_rows - 1) / (n_rows - 1 - len(taken)))


def _terms(shallower: Sequence[Relations], n_columns: int) -> Floats:
    """Window x candidate terms: each value, each change from one row to the next, and the last row's residuals.

    The last two matter where a pair of values tells much and neither does alone, which selection would never find:
    two slow columns that step together, or two fast ones whose difference wanders.
    """
    values = np.eye((1 + len(shallower)) * n_columns)
    residuals = [
        values[:, n_columns : n_columns + len(each.whiten.mean)] @ (each.whiten.weights * np.sqrt(each.variances))
        for each in shallower[:2]
    ]
    return np.hstack([values, values[:, :-n_columns] - values[:, n_columns:], *residuals])


def _directions(effects: Floats) -> Floats:
    directions: Floats = effects.T / np.maximum(np.linalg.norm(effects, axis=1), LEAST_VARIANCE)
    return directions
