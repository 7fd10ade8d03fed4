"""The one axis of a diagnosis: metres of finished strip, from its head.

Whatever a stand or an instrument read is put at the metre of strip that was there at the time.
"""

from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from typing import Literal

import numpy as np
import pandas as pd

from millbench.benchmarks.diagnosis.coverage import lacking_ends
from millbench.benchmarks.diagnosis.part import recorded
from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.gaps import held
from millbench.records.importing.cutting import SHOWS_STRIP
from millbench.records.line import Line
from millbench.records.views.alignment import SLOWEST_MPS, Tracking, place_of
from millbench.records.views.stale_forces import mended_loads

LAST_STAND_SLIP = 0.02  # strip leaves the light last pass about this much faster than the rolls turn


class Strip:
    """Without the last stand's speed, or if no strip got there, the axis is seconds since the head."""

    def __init__(self, line: Line, coil: Coil) -> None:
        self.line, self.coil, self.channels = line, coil, recorded(coil)
        read = Coil(coil.id, coil.facts, coil.signals[self.channels])
        self._tracking = tracking = Tracking(line, read)
        with suppress(InputError):  # it takes every stand's force and speed
            if loads := mended_loads(line, tracking):
                self._tracking = tracking = Tracking(line, read, loads)
        last, speed = max(line.stand_count, 1), f"f{line.stand_count}_speed_mps"
        is_delivered = np.count_nonzero(tracking.occupied(last)) > 1
        rows = tracking.rows({"time_s": last if is_delivered else 1})
        steps = np.diff(tracking.time_s[rows.arrival], prepend=tracking.time_s[rows.arrival[:1]])
        self.unit: Literal["m", "s"] = "m" if is_delivered and speed in self.channels else "s"
        if self.unit == "m":
            steps *= np.fmax(held(tracking.recorded(speed), 0.0)[rows.arrival], SLOWEST_MPS) * (1 + LAST_STAND_SLIP)
        self._positions, self._along = np.append(rows.position_m, np.inf), np.append(steps.cumsum(), steps.sum())
        if f"f{last}_force_kn" not in self.channels and len(seen := self._seen_by_gauges()):
            self._along = self._along.clip(seen.min(), seen.max()) - seen.min()
        self.length = float(self._along[-1])
        self.is_cut = "tail" in (lacking := lacking_ends(line, coil))
        self.is_whole = not lacking
        self.reached = max(stand for stand in range(1, last + 1) if stand == 1 or tracking.occupied(stand).any())

    @property
    def label(self) -> str:
        return "metres from the head" if self.unit == "m" else "seconds since the head"

    def readings(self, channel: str) -> pd.Series:
        """Indexed by the axis. It is empty for a channel without readings."""
        if channel not in self.channels:
            return pd.Series(index=pd.Index([], dtype=float), dtype=float)
        rows = self._tracking.rows({channel: place_of(self.line, channel)})
        return pd.Series(rows.values[:, 0], self._at(rows.position_m))

    def placed(self, by_time: pd.Series, channel: str | None) -> pd.Series:
        """Values by ``time_s``, put at the strip that was passing this channel's place, or else the first stand."""
        time_s = by_time.index.to_numpy(float)
        rows = self._tracking.rows({"time_s": place_of(self.line, channel) if channel else 1})
        along = np.interp(time_s, rows.values[:, 0], self._at(rows.position_m)) if len(rows.arrival) else 0 * time_s
        return by_time.groupby(along).max()

    def in_pieces(self, channels: Sequence[str], count: int) -> dict[str, Floats]:
        """The mean of each channel over this many equal lengths, so that coils can be laid over each other."""
        means: dict[str, Floats] = {}
        for place, group in groupby((name for name in channels if name in self.channels), self._place):
            rows = self._tracking.rows(dict.fromkeys(names := list(group), place))
            pieces = (self._at(rows.position_m) / (self.length or 1) * count).astype(int).clip(0, count - 1)
            within, read = (pieces == np.arange(count)[:, None]).astype(float), np.isfinite(rows.values)
            counts, sums = within @ read, within @ np.where(read, rows.values, 0.0)
            means |= dict(zip(names, (sums / np.where(counts, counts, np.nan)).T, strict=True))
        return means

    def _place(self, channel: str) -> float:
        return place_of(self.line, channel)

    def _at(self, position_m: Floats) -> Floats:
        return np.asarray(np.interp(position_m, self._positions, self._along))

    def _seen_by_gauges(self) -> Floats:
        shown = (self.readings(name) > least for name, least in SHOWS_STRIP.items())
        return np.concatenate([each.index[each].to_numpy(float) for each in shown])
