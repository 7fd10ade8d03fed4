"""A few numbers for each relation, which sum up its control charts over a coil."""

import warnings
from collections.abc import Sequence

import numpy as np

from millbench.methods.residual.causes.pooling import STATISTICS, Indicator
from millbench.methods.residual.charts import BODY, LEVEL, NOISE, QUICK_STEP, SLOW_STEP, SWAY, TAIL
from millbench.methods.residual.relations.relation import Link, Watched
from millbench.records.arrays import Floats, Singles
from millbench.records.channels import stand_of

_RECENCY = 4.0 ** np.arange(TAIL - BODY)  # of the body's stages, as a fault may begin late
_STILL = 0.1  # of the usual noise: keeps the logarithm of a residual that has stopped moving
_LOG_SPREAD = 1 / 8  # about that of a good coil's noise


def indicators_of(watched: Sequence[Watched]) -> list[Indicator | None]:
    """For each statistic of each relation. None where no fault could move it.

    A stand's channel that is merely off its usual value is passed over: it follows any fault, and names none.
    """
    found: list[Indicator | None] = []
    for each in watched:
        fitting = [name for name, statistic in STATISTICS.items() if statistic.chart in each.charts] or ["level"]
        tells = each.link is not Link.LEFTOVER or not stand_of(each.suspects[0])
        found += [Indicator(each.name, each.stand, name) if tells and name in fitting else None for name in STATISTICS]
    return found


def summed_up(summary: Singles, centre: Floats, spread: Floats) -> Floats:
    """In the same order, and very roughly in standard deviations. The arguments are as ``Norms`` has them."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a relation that never held gives NaN
        most, least = (summary[2:] - centre) / (spread := np.where(np.isfinite(spread), spread, np.nan))
        up, down = np.nanmax(most[:, BODY:TAIL], axis=1), np.nanmin(least[:, BODY:TAIL], axis=1)
        levels = (summary[0] - centre)[..., LEVEL] / spread[:, BODY : BODY + 1, LEVEL]  # one scale, or offsets step
        sizes = summary[0] / centre + _STILL
        by_name = {
            "level": _late(levels),
            "step": _late(levels) - np.nanmean(levels[:, BODY - 1 : BODY + 2], axis=1),
            "dip": up[:, SLOW_STEP] + down[:, SLOW_STEP],
            "head": np.nanmax(most[:, :BODY, SLOW_STEP], axis=1) + np.nanmin(least[:, :BODY, SLOW_STEP], axis=1),
            "noise": np.log(_late(sizes[..., NOISE])) / _LOG_SPREAD,
            "sway": np.log(_late(sizes[..., SWAY])) / _LOG_SPREAD,
            "jumps": up[:, QUICK_STEP] - down[:, QUICK_STEP],
        }
    values = np.column_stack([by_name[name] for name in STATISTICS]).ravel()
    return np.where(np.isfinite(values), values, np.nan)


def _late(by_stage: Floats) -> Floats:
    weights = np.isfinite(body := by_stage[:, BODY:TAIL]) * _RECENCY
    late: Floats = np.nansum(body * weights, axis=1) / weights.sum(axis=1)
    return late
