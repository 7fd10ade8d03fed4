"""Limits for many statistics at once, from healthy rows too few to reach into their tails."""

from dataclasses import dataclass

import numpy as np
from scipy import signal, special, stats

from millbench.methods.monitoring.arrays import Floats

ROWS_IN_TAIL = 10
LARGEST_TAIL = 0.2
DOUBT = 5.0


@dataclass(frozen=True)
class Ideal:
    """A statistic's law if residuals were white and normal: the largest of `count` chi-square values."""

    freedom: int
    count: float

    @classmethod
    def of(cls, name: str, n_columns: int, n_outputs: int) -> "Ideal":
        # A test that looks one way only counts as half of one.
        return {
            "t2": cls(n_outputs or n_columns, 1),
            "spike": cls(1, n_columns),
            "level": cls(1, 2 * n_columns),
            "noise": cls(1, n_columns / 2),
            "stuck": cls(1, n_columns / 2),
            "joint_noise": cls(1, 1 / 2),
        }.get(name.rpartition("_")[0] or name, cls(n_columns, 1))

    def exceeded_by(self, share: float) -> float:
        return float(special.chdtri(self.freedom, -np.expm1(np.log1p(-share) / self.count)))


def tail_limit(healthy: Floats, ideal: Ideal, share: float) -> float:
    """The value that `share` of new healthy rows exceed, and never less than the ideal one.

    The rows give the furthest quantile that they can support. The ideal law gives the shape beyond it, stretched
    by as much as the rows are larger, or more spread out, than it.
    """
    seen = max(share, min(ROWS_IN_TAIL / len(healthy), LARGEST_TAIL))
    middle, high = np.quantile(healthy, [0.5, 1 - seen])
    ideal_middle, ideal_high, ideal_limit = (ideal.exceeded_by(each) for each in (0.5, seen, share))
    stretch = max(1, high / ideal_high, (high - middle) / (ideal_high - ideal_middle))
    limit = max(ideal_limit, high + stretch * (ideal_limit - ideal_high))
    return float(limit * (1 + DOUBT / independent_rows(healthy)))


def independent_rows(values: Floats) -> float:
    """How many independent values the series is worth, from its ranks' autocorrelations up to the first negative."""
    ranks = stats.rankdata(values) - (len(values) + 1) / 2
    covariances = signal.correlate(ranks, ranks, method="fft")[len(ranks) - 1 :]
    positive = covariances[: np.argmax(covariances <= 0)]
    return float(len(values) / (2 * positive.sum() / positive[0] - 1)) if len(positive) else len(values)
