"""Moving averages of residuals over one time scale, in standard deviations of their healthy spread."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.linalg.lapack import dtrtri

from millbench.methods.arrays import squared_norms
from millbench.methods.monitoring.multiscale.clearing import moving_average
from millbench.methods.monitoring.multiscale.residuals import STILLEST, Evidence, Signs
from millbench.records.arrays import Floats

LEAST_STILLNESS_SPREAD = 0.1
DOUBT_ROWS = 15  # a variance that rests on this few independent rows is doubled
NOISE_WANDER = 0.07  # no plant holds a variance closer than this share, and 400 rows cannot measure it closer

Averages: TypeAlias = tuple[Floats, Floats]  # where the levels and the sizes stand after a group's latest row


@dataclass(frozen=True)
class HealthySizes:
    """The healthy mean of each size, and the spread of single rows as a share of it."""

    means: Floats
    spreads: Floats
    tail_variances: Floats  # of each column's residual: 1 if it is normal

    @classmethod
    def fit(cls, healthy: Iterable[Signs], n_columns: int, n_free: int) -> "HealthySizes":
        """Noise is never taken as less, or as steadier, than that of white normal residuals."""
        count, total, squares = np.zeros((3, 2 * n_columns + 1))
        for signs in healthy:
            count += np.count_nonzero(~np.isnan(signs.sizes), axis=0)
            total += np.nansum(signs.sizes, axis=0)
            squares += np.nansum(np.square(signs.sizes), axis=0)
        unseen = count == 0  # groups of one row take no steps, so no stillness can be called unusual
        count[unseen], total[unseen] = 1, -np.log(STILLEST)
        kinds = [n_columns, n_columns, 1]
        means = np.maximum(total / count, np.repeat([1, STILLEST, n_free], kinds))
        variances = (squares / count - (total / count) ** 2) / means**2
        least = np.repeat([2, LEAST_STILLNESS_SPREAD**2, 2 / n_free], kinds)
        # A column with heavy tails, such as an analyser that reports every fifth row, is judged by those tails.
        tails = np.maximum(squares / (3 * np.maximum(total, count)), 1)[:n_columns]
        return cls(means, np.sqrt(np.maximum(variances, least)), tails)


def average(
    signs: Signs, scale_rows: int, usual: HealthySizes, before: Averages | None, trust: Floats | None = None
) -> tuple[Signs, Averages]:
    """Levels, of unit variance if the signs are white, and the logarithm of sizes where they are over the usual.

    The logarithm of an exponentially weighted mean of chi-square values has next to no skew. With the `trust` of each
    level and size, an average restarts when its fault has ended.
    """
    n_levels, n_columns = signs.levels.shape[1], signs.levels.shape[1] // 3
    trust = np.zeros(n_levels + len(usual.means)) if trust is None else trust
    if before is None:
        before = np.zeros((3, n_levels)), np.outer([1.0, 0, 0], np.ones(len(usual.means)))
    after = before[0].copy(), before[1].copy()
    levels = moving_average(signs.levels, signs.ages, scale_rows, False, trust[:n_levels], after[0])
    sizes = moving_average(signs.sizes / usual.means, signs.ages, scale_rows, True, trust[n_levels:], after[1])
    # The share of a level that is healthy wander is no noise, or what the levels allow would alarm here.
    wander = np.square(levels[:, : 2 * n_columns]) * (1 - trust[: 2 * n_columns])
    sizes[:, :n_columns] -= wander[:, n_columns:] / usual.means[:n_columns]
    sizes[:, -1] -= wander[:, :n_columns].sum(axis=1) / usual.means[-1]
    levels /= np.sqrt((1 - (1 - 1 / scale_rows) ** (2 * signs.ages + 2)) / effective_rows(scale_rows))[:, None]
    return Signs(levels, np.log(np.maximum(sizes, 1)), signs.ages), after


def effective_rows(scale_rows: int) -> int:
    """The length of the plain mean that has the same variance as the moving average."""
    return 2 * scale_rows - 1


class Tally:
    """Sums of squares of healthy averages."""

    def __init__(self, n_columns: int) -> None:
        self.count = 0
        self.levels, self.sizes = np.zeros(3 * n_columns), np.zeros(2 * n_columns + 1)
        self.products = np.zeros((n_columns, n_columns))

    def add(self, averaged: Signs) -> None:
        residuals = averaged.levels[:, : len(self.products)]
        self.count += len(residuals)
        self.levels += squared_norms(averaged.levels.T)
        self.sizes += 2 * squared_norms(averaged.sizes.T)  # only the upper half is there
        self.products += residuals.T @ residuals


@dataclass(frozen=True)
class TimeScale:
    rows: int
    usual: HealthySizes
    level_spreads: Floats
    size_spreads: Floats
    whitening: Floats  # of the averaged residuals
    trust: Floats  # one over the long-run variance of each level, then of each size

    @classmethod
    def fit(cls, tallies: Sequence[Tally], rows: int, usual: HealthySizes, n_free: int) -> "TimeScale":
        """No spread is taken as less than white signs would give."""
        count = sum(each.count for each in tallies)
        levels = np.maximum(sum(each.levels for each in tallies) / count, 1)
        white = usual.spreads**2 / effective_rows(rows)
        sizes = np.maximum(sum(each.sizes for each in tallies) / count / white, 1)
        level_spreads = np.sqrt(_doubted(levels, count))
        size_spreads = np.sqrt(white * _doubted(sizes, count) + NOISE_WANDER**2)

        # Slow healthy wander has directions of its own. They are believed as far as the rows can pin them down.
        spreads = level_spreads[: len(level_spreads) // 3]
        correlation = sum(each.products for each in tallies) / np.outer(spreads, spreads) / (count + n_free * rows)
        np.fill_diagonal(correlation, 1)
        whitening = dtrtri(np.linalg.cholesky(correlation).T)[0] / spreads[:, None]
        trust = 1 / np.append(level_spreads**2, size_spreads**2 * effective_rows(rows))
        return cls(rows, usual, level_spreads, size_spreads, whitening, trust)

    def watch(self, signs: Signs, before: Averages | None) -> tuple[Evidence, Averages]:
        averaged, after = average(signs, self.rows, self.usual, before, self.trust)
        n_columns = len(self.whitening)
        _, onset, settled = np.hsplit(np.square(averaged.levels / self.level_spreads), 3)
        sizes = np.square(averaged.sizes / self.size_spreads)
        return {
            f"level_{self.rows}": np.maximum(onset, settled),
            f"noise_{self.rows}": sizes[:, :n_columns],
            f"stuck_{self.rows}": sizes[:, n_columns:-1],
            f"joint_level_{self.rows}": squared_norms(averaged.levels[:, :n_columns] @ self.whitening),
            f"joint_noise_{self.rows}": sizes[:, -1],
        }, after


def _doubted(ratios: Floats, count: int) -> Floats:
    """Variances over those of white signs, widened. One that is r times as large rests on r times fewer rows."""
    widened: Floats = ratios * (1 + DOUBT_ROWS * (ratios - 1) / count)
    return widened
