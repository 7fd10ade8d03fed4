"""Indicators that sum up the relations' residuals over a whole coil."""

from collections.abc import Sequence

import numpy as np

from millbench.methods.residual.causes.pooling import Indicator, Indicators
from millbench.methods.residual.relations.relation import Link
from millbench.methods.residual.watched import Watched
from millbench.records.arrays import Floats
from millbench.records.channels import stand_of

_STRETCHES = 8
_EARLY, _LATE = slice(0, 2), slice(-3, None)  # before most onsets, and after them
_STILL = 0.1  # of a residual's own noise: keeps the logarithm of one that has stopped moving
# By statistic, the control charts of a relation that call for it.
_CHARTS = {"level": {"level"}, "step": {"step"}, "noise": {"noise", "stillness"}}


def relation_indicators(residuals: Floats, watched: Sequence[Watched]) -> Indicators:
    """``residuals`` is samples x watched relations. One that has none of the three charts gets a level.

    A stand's channel that is merely off its usual value is passed over: it follows any fault, and names none.
    """
    by_statistic, indicators = summarise(residuals), {}
    for column, each in enumerate(watched):
        if each.link is Link.LEFTOVER and stand_of(each.suspects[0]):
            continue
        for statistic in [name for name, charts in _CHARTS.items() if charts.intersection(each.charts)] or ["level"]:
            indicators[Indicator(each.name, each.stand, statistic)] = by_statistic[statistic][column]
    return indicators


def summarise(values: Floats) -> dict[str, Floats]:
    """For each column: its late level, its step from early to late, and the logarithm of its late noise.

    Each column's known samples are cut into equal stretches, and a median over stretches passes over a transient.
    """
    known = np.isfinite(values)
    stretch = (known.cumsum(axis=0) - 1) * _STRETCHES // np.maximum(known.sum(axis=0), 1)
    stretch += _STRETCHES * np.arange(values.shape[1])

    def means(of: Floats) -> Floats:
        used = np.isfinite(of)
        sums, counts = (np.bincount(stretch[used], each, _STRETCHES * of.shape[1]) for each in (of[used], None))
        return (sums / np.where(counts, counts, np.nan)).reshape(-1, _STRETCHES)

    levels, noise = means(values), np.sqrt(means(np.diff(values, axis=0, prepend=np.nan) ** 2))
    floor = _STILL * np.fmax.reduce(noise, axis=1)
    late = np.median(levels[:, _LATE], axis=1)
    return {
        "level": late,
        "step": late - levels[:, _EARLY].mean(axis=1),
        "noise": np.log(np.median(noise[:, _LATE], axis=1) + np.where(floor > 0, floor, np.nan)),
    }
