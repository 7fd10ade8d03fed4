"""A coil's twin, and where on the line the coil differs from it."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from millbench.live.room.line.layout import Layout, Station
from millbench.live.room.state import RoomState
from millbench.live.room.strip import Strip
from millbench.live.sources.simulated import SimulatedMill
from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.truth import Truth

_BLOCK_S = 0.6  # medians over this hide a bite that comes a moment later
_FIRST_BLOCKS = 3  # after these, what moves most may be a controller's answer
_LEAST_SHIFT_MM = 5.0  # shift stands still within a coil, so it has no spread to go by
_SPREADS, _LEAST_SHARE = 2.0, 0.005  # a difference counts above both: of the twin's own spread, and of its level


def twin_of(room: RoomState, strip: Strip) -> Strip | None:
    """As far as the coil has come. None for a coil without a fault."""
    source, coil = room.line.source, strip.coil
    signals = source.twin_in_mill(coil.id) if isinstance(source, SimulatedMill) else None
    if signals is None and not strip.is_rolling and room.line.store.coil(coil.id):
        signals = _stored_twin(room, coil.id)
    if signals is None:
        return None
    shown = signals.iloc[: len(strip.time_s)] if strip.is_rolling else signals
    return Strip(strip.line, Coil(coil.id, coil.facts, shown), strip.is_rolling)


@lru_cache(1)
def _stored_twin(room: RoomState, coil: str) -> pd.DataFrame | None:
    try:
        return Truth(room.line.store.folder).twin(coil)
    except InputError:
        return None


@dataclass(frozen=True)
class Difference:
    """Of the station's channel that moved most, against its own spread, as the fault arrived."""

    channel: str
    since_s: float
    largest: float
    now: float | None  # None once it has passed


def differences(layout: Layout, strip: Strip, twin: Strip) -> dict[Station, Difference]:
    size = max(1, round(_BLOCK_S / strip.line.sample_period_s))
    count = min(len(strip.time_s), len(twin.time_s)) // size

    def blocks(of: Strip, channels: list[str]) -> Floats:
        """Channels x blocks. NaN where any sample has no strip."""
        values = np.array([of.readings(name)[: count * size] for name in channels])
        medians: Floats = np.sort(values.reshape(len(channels), count, size))
        return np.where(np.isnan(medians[..., -1]), np.nan, medians[..., size // 2])

    found = {}
    for station in layout.stations if count else ():
        channels = [name for name in station.channels if "_command_" not in name]
        healthy = np.ma.masked_invalid(blocks(twin, channels))
        change = np.ma.masked_invalid(blocks(strip, channels)) - healthy
        counts_from = np.maximum(_SPREADS * healthy.std(axis=1), _LEAST_SHARE * np.abs(healthy).mean(axis=1))
        counts_from += [_LEAST_SHIFT_MM if name.endswith("_shift_mm") else 1e-6 for name in channels]
        ratios = (np.abs(change) / counts_from[:, None]).filled(0.0)
        if (is_over := ratios > 1).any():
            row = int(ratios[:, : is_over.any(axis=0).argmax() + _FIRST_BLOCKS].max(axis=1).argmax())
            block, since_s = ratios[row].argmax(), float(strip.time_s[size * is_over[row].argmax()])
            now = float(change[row, -1]) if is_over[row, -1] and strip.is_rolling else None
            found[station] = Difference(channels[row], since_s, float(change[row, block]), now)
    return found
