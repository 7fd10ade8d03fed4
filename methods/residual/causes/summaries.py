"""Indicators that sum up the relations' residuals, and the stands' own signals, over a coil."""

from collections.abc import Sequence

import numpy as np

from millbench.methods.residual.causes.pooling import Indicator, Indicators
from millbench.methods.residual.relations.relation import Link
from millbench.methods.residual.watched import Watched
from millbench.records.arrays import Floats
from millbench.records.channels import stand_of
from millbench.records.coil import Coil
from millbench.records.views.alignment import LOADED_KN

_STRETCHES = 16
_EARLY, _LATE = slice(0, 4), slice(-5, None)  # before most onsets, and after them
_STILL = 0.1  # of a residual's own noise: keeps the logarithm of one that has stopped moving
# By statistic, the control charts of a relation that call for it.
_CHARTS = {"level": {"level"}, "step": {"step"}, "noise": {"noise", "stillness"}, "sway": {"step"}}
_STAND_SIGNALS = {"force": "force_kn", "gap": "gap_mm", "tension": "tension_mpa", "looper angle": "looper_deg"}


def relation_indicators(residuals: Floats, watched: Sequence[Watched]) -> Indicators:
    """``residuals`` is samples x watched relations. One that has none of the charts gets a level.

    A stand's channel that is merely off its usual value is passed over: it follows any fault, and names none.
    """
    by_statistic, indicators = summarise(residuals), {}
    for column, each in enumerate(watched):
        if each.link is Link.LEFTOVER and stand_of(each.suspects[0]):
            continue
        for statistic in [name for name, charts in _CHARTS.items() if charts.intersection(each.charts)] or ["level"]:
            indicators[Indicator(each.name, each.stand, statistic)] = by_statistic[statistic][column]
    return indicators


def stand_indicators(coil: Coil, stand_count: int) -> Indicators:
    """A broken law does not tell which of its signals moved. These do, while all stands have strip."""
    places = [(name, stand) for name in _STAND_SIGNALS for stand in range(1, stand_count + 1)]
    channels = [f"f{stand}_{_STAND_SIGNALS[name]}" for name, stand in places]
    values = coil.signals.reindex(columns=channels).to_numpy(float)
    by_statistic = summarise(values[~(values[:, :stand_count] < LOADED_KN).any(axis=1)])
    return {
        Indicator(*place, statistic): value
        for statistic in ("step", "sway")
        for place, value in zip(places, by_statistic[statistic], strict=True)
    }


def summarise(values: Floats) -> dict[str, Floats]:
    """For each column: its late level, its step from early to late, and the logarithms of its late noise and sway.

    Each column's known samples are cut into equal stretches, and a median over stretches passes over a transient.
    Noise is from one sample to the next, and sway is within a stretch.
    """
    known = np.isfinite(values)
    stretch = (known.cumsum(axis=0) - 1).clip(0) * _STRETCHES // np.maximum(known.sum(axis=0), 1)
    stretch += _STRETCHES * np.arange(values.shape[1])

    def means(of: Floats) -> Floats:
        used = np.isfinite(of)
        sums, counts = (np.bincount(stretch[used], each, _STRETCHES * of.shape[1]) for each in (of[used], None))
        return (sums / np.where(counts, counts, np.nan)).reshape(-1, _STRETCHES)

    def late(of: Floats) -> Floats:
        return np.median(of[:, _LATE], axis=1)

    levels, noise = means(values), np.sqrt(means(np.diff(values, axis=0, prepend=np.nan) ** 2))
    sway = np.sqrt(means((values - levels.ravel()[stretch]) ** 2))
    floor = _STILL * np.fmax.reduce(noise, axis=1)
    floor[floor == 0] = np.nan
    return {
        "level": late(levels),
        "step": late(levels) - levels[:, _EARLY].mean(axis=1),
        "noise": np.log(late(noise) + floor),
        "sway": np.log(late(sway) + floor),
    }
