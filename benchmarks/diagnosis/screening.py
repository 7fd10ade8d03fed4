"""Finding the faulty coils among references that no label describes.

A monitor that learned from faulty coils takes their faults for usual, so it cannot find them. One is therefore fitted
to the core alone, which is the most ordinary half, and every coil on which it raises no alarm is taken back.
"""

import warnings
from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd
from scipy.ndimage import uniform_filter1d
from scipy.special import ndtri

from millbench.benchmarks.diagnosis.part import roll_forces
from millbench.benchmarks.diagnosis.watching import LEAST_COILS, as_watched, has_every_channel
from millbench.benchmarks.tracks.monitoring.episodes import episode_starts
from millbench.methods.arrays import evenly
from millbench.methods.catalogue import DoesNotApplyError
from millbench.methods.residual import products
from millbench.methods.residual.laws import EVERY_FAMILY, Laws
from millbench.methods.residual.monitor import RelationMonitor, has_roll_forces
from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.records.views.alignment import LOADED_KN

_CORE_SHARE, _MOST_OF_A_PRODUCT = 0.5, 100
_ROUNDS = 2  # the first laws are bent by the faulty coils
_SCALE_QUANTILE = 0.6  # of the distances from the median, which is below the share of healthy coils
_LEAST_LOG_SCALE = 0.05
_SMOOTHING_S = 2.0
_USUAL_ALARM_SHARE = 0.05  # of a healthy coil's samples at most, where alarms are not held
_ORDER = ("product", "grade", "thickness_mm", "width_mm")


class Screen:
    """Finds nothing faulty if the coils are too few, or no monitor can learn from them."""

    def __init__(self, line: Line, coils: Sequence[Coil]) -> None:
        self._line, self._is_mill = line, has_roll_forces(line)
        self._monitor: RelationMonitor | None = None
        coils = [self._ready(coil) for coil in coils if has_every_channel(line, coil) and self._was_rolled(coil)]
        if len(coils) < LEAST_COILS or not line.process_channels:
            return
        coils = _some_of_each_product(coils)
        try:
            core = coils
            for _ in range(_ROUNDS):
                oddness = self._oddness(coils, core)
                ranks = oddness.rank(method="first", pct=True)
                # No product is left out whole, or its coils would be judged as strangers.
                among_own = oddness.groupby([str(coil.facts.get("product")) for coil in coils]).rank(pct=True)
                chosen = np.flatnonzero((ranks <= _CORE_SHARE) | (among_own <= _CORE_SHARE))
                core = [coils[index] for index in chosen]
            # A mill's threshold has a sound floor, and one faulty coil among the limit coils would lift it.
            limits = [int(ranks.idxmin())] if self._is_mill else chosen[1::3].tolist()
            monitor = RelationMonitor()
            monitor.fit(line, [coils[each] for each in chosen if each not in limits], [coils[each] for each in limits])
        except (InputError, DoesNotApplyError):
            return  # the parts meet the same lack, and say what it is
        self._monitor = monitor

    def looks_faulty(self, coil: Coil) -> bool:
        if self._monitor is None or not has_every_channel(self._line, coil):
            return False
        try:
            alarm = self._monitor.detect(self._ready(coil)).alarm
        except InputError:  # such as a coil that was never rolled
            return True
        if self._is_mill:
            return bool(episode_starts(alarm, self._line.sample_period_s))
        return bool(alarm.mean() > _USUAL_ALARM_SHARE)

    def _ready(self, coil: Coil) -> Coil:
        return as_watched(self._line, coil)

    def _was_rolled(self, coil: Coil) -> bool:
        return not self._is_mill or bool((roll_forces(coil) > LOADED_KN).any(axis=None))

    def _oddness(self, coils: Sequence[Coil], core: Sequence[Coil]) -> pd.Series:
        """Each coil's furthest figure from the median of its kind, in robust standard deviations."""
        line, width = self._line, max(1, round(_SMOOTHING_S / self._line.sample_period_s))
        groups = products.common_products(core, len(core))
        nearest = list(map(products.Products(groups).place_of, coils))
        if self._is_mill:
            laws = Laws(line, groups, EVERY_FAMILY, len(core))
            resolution = np.array([each.resolution for each in laws.watched]) + 1e-9
            series = (laws.rows(*each)[:, : len(resolution)] for each in zip(coils, nearest, strict=True))
        else:
            resolution = np.full(len(line.process_channels), 1e-9)
            series = (coil.signals[line.process_channels].to_numpy(float) for coil in coils)
        figures = pd.DataFrame([_figures(each, resolution, width).ravel() for each in series])
        distances = (figures - figures.groupby(_kinds(coils, nearest)).transform("median")).abs()
        least = np.append(resolution, np.full(figures.shape[1] - len(resolution), _LEAST_LOG_SCALE))
        scales = distances.quantile(_SCALE_QUANTILE) / ndtri((1 + _SCALE_QUANTILE) / 2) + least
        return (distances / scales).max(axis=1).fillna(np.inf)


def _some_of_each_product(coils: Sequence[Coil]) -> list[Coil]:
    """Evenly spaced, and in their order."""
    places = pd.Series(range(len(coils))).groupby([str(coil.facts.get("product")) for coil in coils])
    return [coils[place] for place in sorted(chain(*(evenly(own.tolist(), _MOST_OF_A_PRODUCT) for _, own in places)))]


def _figures(series: Floats, resolution: Floats, width: int) -> Floats:
    """Of each column: its level, then the logarithms of its spread, noise, worst stretch and worst sample."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a relation that never held gives NaN
        level = np.nanmean(series, axis=0)
        centred = series - level
        sizes = [
            np.nanstd(series, axis=0),
            np.nanstd(np.diff(series, axis=0), axis=0),
            np.abs(uniform_filter1d(np.nan_to_num(centred), width, axis=0)).max(axis=0),
            np.nanmax(np.abs(centred), axis=0),
        ]
    return np.vstack([level, np.log(np.array(sizes) + resolution)])


def _kinds(coils: Sequence[Coil], nearest: Sequence[int]) -> pd.Series:
    """Coils of one order, or where those are few, the leftover coils that share their laws."""
    orders = pd.Series([str([coil.facts.get(name) for name in _ORDER]) for coil in coils])
    return orders.where(orders.map(orders.value_counts()) >= products.LEAST_COILS, pd.Series(map(str, nearest)))
