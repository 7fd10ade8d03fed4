"""The samples and scores of the latest coils. The hub's loop writes them, and any thread may read."""

from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from millbench.live.events import CoilEnd, CoilStart, Event, Notice, Samples
from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.line import Line

_KEPT_COILS = 3  # the detector may be two behind


class _Rows:
    """Rows are only added, so a reader's slice never changes."""

    def __init__(self, width: int) -> None:
        self._room = np.empty((1024, width))
        self.rows: Floats = self._room[:0]

    def add(self, *columns: ArrayLike) -> None:
        new, count = np.column_stack(columns), len(self.rows)
        if count + len(new) > len(self._room):
            self._room = np.concatenate([self.rows, np.empty((count + len(new), new.shape[1]))])
        self._room[count : count + len(new)] = new
        self.rows = self._room[: count + len(new)]


class RecentCoil:
    def __init__(self, start: CoilStart, channels: list[str]) -> None:
        self.id, self.is_rolling = start.coil, True
        self.order: Mapping[str, Any] = start.order
        self._columns = pd.Index(["time_s", *channels])
        self.samples, self.scores = _Rows(len(self._columns)), _Rows(3)  # time_s, score, alarm

    def so_far(self) -> Coil:
        return Coil(self.id, self.order, pd.DataFrame(self.samples.rows, columns=self._columns, copy=False))


class Recent:
    def __init__(self, line: Line) -> None:
        self._channels, self._coils = line.channels, deque[RecentCoil](maxlen=_KEPT_COILS)

    @property
    def coils(self) -> list[RecentCoil]:
        """Those with samples, the latest first."""
        return [coil for coil in list(self._coils)[::-1] if len(coil.samples.rows)]

    def add(self, event: Event) -> None:
        match event:
            case CoilStart():
                self._coils.append(RecentCoil(event, self._channels))
            case Samples() if coil := self._named(event.coil):
                coil.samples.add(event.time_s, event.values)
            case CoilEnd() if coil := self._named(event.coil):
                coil.is_rolling = False
            case Notice("scores", scores) if coil := self._named(scores["coil"]):
                coil.scores.add(scores["time_s"], scores["score"], scores["alarm"])

    def _named(self, name: str | None) -> RecentCoil | None:
        return next((coil for coil in reversed(self._coils) if coil.id == name), None)
