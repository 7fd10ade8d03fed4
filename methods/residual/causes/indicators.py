"""A few numbers for each relation, which sum up its control charts over a coil."""

import warnings
from collections.abc import Sequence

import numpy as np

from millbench.methods.residual.causes.pooling import STATISTICS, Indicator
from millbench.methods.residual.charts import BODY, LEVEL, NOISE, QUICK_LEVEL, QUICK_STEP, SWAY, TAIL
from millbench.methods.residual.relations.relation import PROFILE, Link, Watched
from millbench.records.arrays import Floats, Singles
from millbench.records.channels import stand_of

_RECENCY = 4.0 ** np.arange(TAIL - BODY)  # of the body's stages, as a fault may begin late
_STILL = 0.1  # of the usual noise: keeps the logarithm of a residual that has stopped moving
_LOG_SPREAD = 1 / 8  # about that of a good coil's noise


def indicators_of(watched: Sequence[Watched]) -> list[Indicator | None]:
    """For each statistic of each relation. None where it would tell nothing."""
    told = zip(watched, map(_telling, watched), strict=True)
    return [Indicator(w.name, w.stand, name) if name in names else None for w, names in told for name in STATISTICS]


def _telling(each: Watched) -> list[str]:
    if each.link is Link.LEFTOVER and stand_of(each.suspects[0]):  # it follows any fault, and names none
        return []
    has_profile = PROFILE in each.charts  # whose depth says how much it moves
    kept = {name: s for name, s in STATISTICS.items() if s.is_signed or has_profile == (s.chart == PROFILE)}
    return [name for name, statistic in kept.items() if statistic.chart in each.charts] or ["level"]


def summed_up(summary: Singles, centre: Floats, spread: Floats) -> Floats:
    """Each statistic of each relation, very roughly in standard deviations. The arguments are as ``Norms`` has them."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a relation that never held gives NaN
        scale = np.where(np.isfinite(spread), spread, np.nan)[:, BODY, None]  # one for all stages, or an offset steps
        mean, _, most, least = (summary - centre) / scale
        up, down = np.nanmax(most[:, BODY + 1 : TAIL], axis=1), np.nanmin(least[:, BODY + 1 : TAIL], axis=1)
        levels, sizes = mean[..., LEVEL], summary[0] / np.where(centre > 0, centre, np.nan) + _STILL
        usual = np.nanmedian(mean[:, BODY + 1 : TAIL, QUICK_LEVEL], axis=1)
        by_name = {
            "level": (level := _late(levels)),
            "step": level - np.nanmean(levels[:, BODY - 1 : BODY + 2], axis=1),
            "dip": up[:, QUICK_LEVEL] + down[:, QUICK_LEVEL] - 2 * usual,
            "head": mean[:, :BODY, QUICK_LEVEL].mean(axis=1) - usual,
            "depth": np.log(np.nanmin(sizes[:, BODY + 1 : TAIL, SWAY], axis=1)) / _LOG_SPREAD,  # a lone dip has none
            "noise": np.log(_late(sizes[..., NOISE])) / _LOG_SPREAD,
            "sway": np.log(_late(sizes[..., SWAY])) / _LOG_SPREAD,
            "jumps": up[:, QUICK_STEP] - down[:, QUICK_STEP],
        }
    return np.column_stack([by_name[name] for name in STATISTICS]).ravel()


def _late(by_stage: Floats) -> Floats:
    weights = np.isfinite(body := by_stage[:, BODY:TAIL]) * _RECENCY
    return np.asarray(np.nansum(body * weights, axis=1) / weights.sum(axis=1))
