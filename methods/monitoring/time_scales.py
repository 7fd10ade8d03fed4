"""Moving averages of residuals over one time scale, in standard deviations of their healthy spread."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numba import njit

from millbench.methods.monitoring.arrays import Codes, Floats, squared_norms


@dataclass(frozen=True)
class Signs:
    """What is averaged, for a block of rows."""

    levels: Floats  # rows x 3 columns, of mean 0: the residuals, then along each column's onset and settled direction
    sizes: Floats  # rows x (2 columns + 1), of mean 1: each column's noise, then its stillness, then all the noise
    ages: Codes


@dataclass(frozen=True)
class Averages:
    """Where a time scale stands after a group's latest row."""

    levels: Floats
    sizes: Floats


def average(signs: Signs, scale_rows: int, before: Averages | None) -> tuple[Floats, Floats, Averages | None]:
    """Levels, of unit variance if the signs are white; the logarithm of sizes, if above 0; and where both stand.

    The logarithm of an exponentially weighted mean of chi-square values has next to no skew.
    """
    before = before or Averages(np.zeros(signs.levels.shape[1]), np.ones(signs.sizes.shape[1]))
    levels = _moving_average(signs.levels, signs.ages, 1 / scale_rows, 0.0, before.levels)
    sizes = _moving_average(signs.sizes, signs.ages, 1 / scale_rows, 1.0, before.sizes)
    after = Averages(levels[-1].copy(), sizes[-1].copy()) if len(levels) else None
    variances = (1 - (1 - 1 / scale_rows) ** (2 * signs.ages + 2)) / effective_rows(scale_rows)
    return levels / np.sqrt(variances)[:, None], np.log(np.maximum(sizes, 1)), after


def effective_rows(scale_rows: int) -> int:
    """The length of the plain mean that has the same variance as the moving average."""
    return 2 * scale_rows - 1


@dataclass(frozen=True)
class TimeScale:
    rows: int
    level_spreads: Floats
    size_spreads: Floats
    whitening: Floats  # of the averaged residuals

    @classmethod
    def fit(cls, healthy: Iterable[Signs], rows: int, row_spreads: Floats) -> "TimeScale":
        """No spread is taken as less than white signs would give. `row_spreads` are those of single rows' sizes."""
        n_columns = len(row_spreads) // 2
        count, products, before = 0, np.zeros((n_columns, n_columns)), None
        level_squares, size_squares = np.zeros(3 * n_columns), np.zeros(len(row_spreads))
        for signs in healthy:
            levels, sizes, before = average(signs, rows, before)
            count += len(levels)
            level_squares += squared_norms(levels.T)
            size_squares += 2 * squared_norms(sizes.T)  # only the upper half is there
            products += levels[:, :n_columns].T @ levels[:, :n_columns]
        level_spreads = np.sqrt(np.maximum(level_squares / count, 1))
        size_spreads = np.sqrt(np.maximum(size_squares / count, row_spreads**2 / effective_rows(rows)))

        # Slow healthy wander has directions of its own. They are believed as far as the rows can pin them down.
        spreads = level_spreads[:n_columns]
        correlation = products / count / np.outer(spreads, spreads)
        n_varying = np.count_nonzero(correlation.diagonal() > 1e-3)
        correlation *= count / (count + n_varying * rows)
        np.fill_diagonal(correlation, 1)
        whitening = np.linalg.inv(np.linalg.cholesky(correlation)).T / spreads[:, None]

        doubt = np.sqrt(1 + effective_rows(rows) / count)  # the healthy mean is itself an estimate
        return cls(rows, level_spreads * doubt, size_spreads * doubt, whitening / doubt)

    def watch(self, signs: Signs, before: Averages | None) -> tuple[dict[str, Floats], Averages | None]:
        """Squared deviations by kind: rows x columns, or one a row for the kinds that take the columns together."""
        levels, sizes, after = average(signs, self.rows, before)
        n_columns = len(self.whitening)
        _, onset, settled = np.hsplit(np.square(levels / self.level_spreads), 3)
        sizes = np.square(sizes / self.size_spreads)
        return {
            "level": np.maximum(onset, settled),
            "noise": sizes[:, :n_columns],
            "stuck": sizes[:, n_columns:-1],
            "joint_level": squared_norms(levels[:, :n_columns] @ self.whitening),
            "joint_noise": sizes[:, -1],
        }, after


@njit(cache=True)  # type: ignore[untyped-decorator]
def _moving_average(values: Floats, ages: Codes, weight: float, start: float, before: Floats) -> Floats:
    """Exponentially weighted, down the rows. It goes on from `before`, and from `start` wherever a group begins."""
    averages = np.empty(values.shape)
    current = before.copy()
    for row in range(len(values)):
        if ages[row] == 0:
            current[:] = start
        for column in range(len(current)):
            current[column] += weight * (values[row, column] - current[column])
            averages[row, column] = current[column]
    return averages
