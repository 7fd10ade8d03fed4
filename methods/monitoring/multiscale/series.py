"""Rows laid out group after group, so that each row's past lies just above it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from millbench.methods.arrays import Codes, blocks
from millbench.methods.monitoring.base import BLOCK_ROWS
from millbench.records.arrays import Floats


@dataclass(frozen=True)
class Series:
    z: Floats  # rows x columns
    ages: Codes  # how many rows of the same group came before each

    @classmethod
    def gather(cls, z: Floats, groups: Codes) -> tuple["Series", Codes]:
        """The series, and the row of z that each of its rows came from. Groups may be interleaved."""
        source = np.argsort(groups, kind="stable")
        return cls(z[source], _ages(np.diff(groups[source], prepend=-1) != 0)), source

    def groups(self) -> Codes:
        codes: Codes = np.cumsum(self.ages == 0) - 1
        return codes

    def in_pieces(self, rows: int | None) -> "Series":
        """A group starts afresh after so many rows."""
        return Series(self.z, self.ages % rows) if rows else self

    def take(self, kept: Codes) -> "Series":
        """Those rows, in rising order. A group starts afresh after a gap."""
        return Series(self.z[kept], _ages((np.diff(kept, prepend=-2) != 1) | (self.ages[kept] == 0)))

    def windows(self, lags: int, rows: Codes | None = None) -> Iterator[tuple[Floats, Codes]]:
        """In blocks, rows x (1 + lags) x columns with the present first, and their ages: of `rows`, or of all.

        Where a lag would reach before its group, the group's first row stands in.
        """
        rows = np.arange(len(self.z)) if rows is None else rows
        for block in blocks(len(rows), BLOCK_ROWS):
            ages = self.ages[rows[block]]
            back = np.minimum(np.arange(lags + 1), ages[:, None])
            yield self.z[rows[block, None] - back], ages

    def moments(self, lags: int) -> tuple[int, Floats, Floats]:
        """The count, mean and covariance of the flattened windows that lie wholly within a group."""
        width = (1 + lags) * self.z.shape[1]
        count, total, products = 0, np.zeros(width), np.zeros((width, width))
        for windows, ages in self.windows(lags):
            rows = windows[ages >= lags].reshape(-1, width)
            count += len(rows)
            total += rows.sum(axis=0)
            products += rows.T @ rows
        return count, total / count, (products - np.outer(total, total) / count) / (count - 1)


def wild_rows(values: Floats) -> NDArray[np.bool_]:
    """Beyond the middle 96 % of a column by 1.5 times its width, which is 8 standard deviations of a normal one.

    One such value would make its column's spread too wide for any fault to show.
    """
    low, high = np.quantile(values, [0.02, 0.98], axis=0)
    reach = np.where(high > low, 1.5 * (high - low), np.inf)
    wild: NDArray[np.bool_] = ((values < low - reach) | (values > high + reach)).any(axis=1)
    return wild


def _ages(starts: NDArray[np.bool_]) -> Codes:
    rows = np.arange(len(starts))
    return rows - np.maximum.accumulate(np.where(starts, rows, 0))
