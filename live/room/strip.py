"""One coil as the screens see it: where its strip is, and each channel while there was strip."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from math import ceil, isfinite
from numbers import Real

import numpy as np
import pandas as pd

from millbench.benchmarks.diagnosis.strip import Strip as StripAxis
from millbench.live.room.recent import RecentCoil
from millbench.live.room.state import RoomState
from millbench.records.arrays import Flags, Floats
from millbench.records.channels import EXIT_GAUGES
from millbench.records.coil import Coil
from millbench.records.data_set import DataSet
from millbench.records.errors import InputError
from millbench.records.line import Line
from millbench.records.views.alignment import PYROMETERS, SEES_STRIP_C, Tracking, place_of
from millbench.simulator.spec import Tolerances

_TRACKED = r"^(time_s|f._force_kn|f._speed_mps|f1_tension_mpa|fet_c|fdt_c|thickness_mm)$"
_STALE_S = 2.0  # a reading is shown through a gap this long


class Strip:
    def __init__(self, line: Line, coil: Coil, is_rolling: bool = False, scores: Floats | None = None) -> None:
        self.line, self.coil, self.is_rolling = line, coil, is_rolling
        self.scores = np.empty((0, 3)) if scores is None else scores  # time_s, score, alarm
        self._tracking = Tracking(line, coil)
        self.time_s = self._tracking.time_s

    def fact(self, name: str) -> float | None:
        value = self.coil.facts.get(name)
        return float(value) if isinstance(value, Real) and isfinite(value) else None

    def occupied(self, place: float) -> Flags:
        return self._tracking.occupied(ceil(place))

    def has_strip(self, place: int) -> bool:
        return self.is_rolling and bool(self.occupied(place)[-1])

    def readings(self, channel: str) -> Floats:
        """By sample. NaN without strip."""
        values = self._tracking.recorded(channel)
        if channel in PYROMETERS:
            return np.where(values > SEES_STRIP_C, values, np.nan)
        seen = self.occupied(place_of(self.line, channel))
        if channel in EXIT_GAUGES:  # they read zero until they have found the head, and after the tail
            reads = np.nan_to_num(values) != 0
            seen = seen & np.logical_or.accumulate(reads) & np.logical_or.accumulate(reads[::-1])[::-1]
        return np.where(seen, values, np.nan)

    def now(self, channel: str) -> float | None:
        """None without strip, or without such a channel."""
        if not self.is_rolling or channel not in self.coil.signals:
            return None
        latest = self.readings(channel)[self.time_s.searchsorted(self.time_s[-1] - _STALE_S) :]
        known = latest[np.isfinite(latest)]
        return float(known[-1]) if len(known) and self.has_strip(ceil(place_of(self.line, channel))) else None

    def band(self, channel: str) -> tuple[float, float] | None:
        """The order's tolerance, for the gauges that have one."""
        allowed, ordered_mm = Tolerances().model_dump() | self.line.tolerances, self.fact("thickness_mm")
        thickness_mm = max(allowed["thickness_um"] / 1000, allowed["thickness_share"] * (ordered_mm or 0))
        target, half = {
            "thickness_mm": (ordered_mm, thickness_mm),
            "fdt_c": (self.fact("fdt_target_c"), allowed["fdt_k"]),
            "crown_um": (self.fact("crown_target_um"), allowed["crown_um"]),
            "flatness_iu": (0.0, allowed["flatness_iu"]),
            "quarter_wave_iu": (0.0, allowed["flatness_iu"]),
        }.get(channel, (None, 0.0))
        return None if target is None else (target - half, target + half)

    @cached_property
    def axis(self) -> StripAxis:
        """The diagnosis's metres of finished strip, so that both name the same place."""
        return StripAxis(self.line, replace(self.coil, signals=self.coil.signals.filter(regex=_TRACKED)))

    def along(self, values: Floats, time_s: Floats, channel: str | None) -> tuple[Floats, Floats]:
        """By metres, at the strip that passed this channel's place. What is not yet through has no metres."""
        placed = self.axis.placed(pd.Series(values, time_s), channel)
        placed = placed[placed.index < self.axis.length]
        return placed.index.to_numpy(float), placed.to_numpy(float)


def strip_of(room: RoomState, coil: str | None = None) -> Strip | None:
    """By default the latest. None if there is no such coil."""
    with suppress(InputError):
        for recent in room.recent.coils:
            if coil in (None, recent.id):
                counts = len(recent.samples.rows), len(recent.scores.rows), recent.is_rolling
                return _recent(room, recent, counts)
        for stored in filter(None, [room.line.store.coil(coil)] if coil else room.line.store.coils(1)):
            return _stored(room, stored["coil"], stored["alarm"])
    return None


@lru_cache(2)
def _recent(room: RoomState, recent: RecentCoil, _counts: object) -> Strip:
    """All browsers share it, until more has come."""
    return Strip(room.line.line, recent.so_far(), recent.is_rolling, recent.scores.rows)


@lru_cache(2)
def _stored(room: RoomState, coil: str, _verdict: object) -> Strip:
    """The scores come with the detector's verdict."""
    return Strip(room.line.line, DataSet(room.line.store.folder).coil(coil), scores=room.line.store.scores(coil))
