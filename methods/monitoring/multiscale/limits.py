"""Limits for many statistics at once, from healthy rows that are autocorrelated and too few to show the tails."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from millbench.methods.monitoring.limits import SMALLEST_LIMIT
from millbench.methods.monitoring.multiscale.independence import independent_rows
from millbench.methods.monitoring.multiscale.time_scales import effective_rows
from millbench.records.arrays import Floats

OVERLAP = 2  # statistics that a false alarm is presumed to trip, until the rows show better
ROWS_IN_TAIL = 10
LARGEST_TAIL = 0.2
# The amounts of evidence at which a doubt doubles a limit, or halves a correction. Set on synthetic processes.
FEW_VALUES, FEW_STATES, FEW_ALARMS = 5, 10, 3


@dataclass(frozen=True)
class Ideal:
    """A statistic's law if residuals were white and normal: the largest of `count` chi-square values."""

    family: str  # shared by the statistics that differ only in time scale
    scale_rows: int
    freedom: int
    count: float

    @classmethod
    def of(cls, name: str, n_columns: int, n_outputs: int, view: str) -> "Ideal":
        kind, _, rows = name.rpartition("_") if "_" in name else (name, "", "1")
        freedom, count = {  # a test that looks one way only counts as half of one
            "t2": (n_outputs or n_columns, 1),
            "distance": (n_columns, 1),
            "spe": (n_columns, 1),
            "spike": (1, n_columns),
            "level": (1, 2 * n_columns),
            "noise": (1, n_columns / 2),
            "stuck": (1, n_columns / 2),
            "joint_level": (n_columns, 1),
            "joint_noise": (1, 1 / 2),
        }[kind]
        return cls(view + kind, int(rows), freedom, count)

    def exceeded_by(self, share: float) -> float:
        return float(special.chdtri(self.freedom, -np.expm1(np.log1p(-share) / self.count)))


def cautious_limits(held_out: Floats, ideals: Sequence[Ideal], confidence: float, n_states: float) -> Floats:
    """From held-out statistics of rows that saw about `n_states` independent states of the process."""
    limits = _tail_limits(held_out, ideals, confidence)
    scores = (held_out / limits).max(axis=1)
    n_alarms = independent_rows(scores[:, None])[0] * (1 - confidence)
    limits *= np.clip(np.quantile(scores, confidence, method="lower"), 0.5, 2) ** (n_alarms / (n_alarms + FEW_ALARMS))
    # Held-out rows cannot show how the relations fare where a slow process has not yet been.
    return limits * _doubts(held_out, ideals) * (1 + (FEW_STATES / n_states) ** 2)


def exact_limits(healthy: Floats, ideals: Sequence[Ideal], confidence: float) -> Floats:
    """Limits that `confidence` of these rows keep, all at once."""
    limits = _tail_limits(healthy, ideals, confidence) * _doubts(healthy, ideals)
    factor = np.quantile((healthy / limits).max(axis=1), confidence, method="weibull")
    return np.maximum(limits * float(factor), SMALLEST_LIMIT)


def independent_states(z: Floats, residuals: Floats) -> float:
    """As many as the middle column has, or fewer if a quarter of the residuals are slower, as group offsets are."""
    of_values, of_residuals = (independent_rows(each[:, z.any(axis=0)]) for each in (z, residuals))
    return float(min(np.median(of_values), np.quantile(of_residuals, 0.25)))


def _tail_limits(healthy: Floats, ideals: Sequence[Ideal], confidence: float) -> Floats:
    """An equal share of the false alarms for each. A longer time scale is less well known, so is never tighter."""
    share = OVERLAP * (1 - confidence) / len(ideals)
    limits: list[float] = []
    for values, ideal in zip(healthy.T, ideals, strict=True):
        shorter = [limit for limit, other in zip(limits, ideals, strict=False) if other.family == ideal.family]
        limits.append(max([_tail_limit(values, ideal, share), *shorter]))
    return np.array(limits)


def _tail_limit(healthy: Floats, ideal: Ideal, share: float) -> float:
    """The value that `share` of new healthy rows exceed, and never less than the ideal one.

    The rows give the furthest quantile that they can support. The ideal law gives the shape beyond it, stretched
    by as much as the rows are larger, or more spread out, than it.
    """
    seen = max(share, min(ROWS_IN_TAIL / len(healthy), LARGEST_TAIL))
    middle, high = np.quantile(healthy, [0.5, 1 - seen])
    ideal_middle, ideal_high, ideal_limit = (ideal.exceeded_by(each) for each in (0.5, seen, share))
    stretch = max(1, high / ideal_high, (high - middle) / (ideal_high - ideal_middle))
    return float(max(ideal_limit, high + stretch * (ideal_limit - ideal_high)))


def _doubts(healthy: Floats, ideals: Sequence[Ideal]) -> Floats:
    """Factors for limits that rest on few independent values."""
    at_most = [len(healthy) / effective_rows(ideal.scale_rows) for ideal in ideals]
    factors: Floats = 1 + FEW_VALUES / np.minimum(independent_rows(healthy), at_most)
    return factors
