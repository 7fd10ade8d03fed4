"""Following each piece of strip down the line, so that a row holds what happened to one piece.

Places are numbered along the line: stand i is place i, its sprays lie at i + 0.5, and the exit gauges are one past
the last stand. A process without stands is one place, and its rows stay as they were recorded.

A piece is named by its position: the metres of strip that left the first stand before it, which is proportional to
the mass ahead of it. Each span delays it until the stand behind has rolled one span's length. That length is taken
from the head's own passage, so forward slip is included; integrating speed times thickness at each stand instead
would drift by the unknown slip, several seconds a coil. Everything is worked out from the past alone.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from millbench.records.arrays import Flags, Floats
from millbench.records.channels import EXIT_GAUGES, stand_of
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.line import Line

LOADED_KN = 1000.0  # above an empty stand's reading, below the lightest pass
LOADED_SHARE = 0.25
PULLING_MPA = 4.0
LONGEST_LEAD_IN_S = 30.0  # a recording that is cut short may end before any strip has passed
SLOWEST_MPS = 1e-3  # keeps positions rising through a stop

_Samples = NDArray[np.intp]


def place_of(line: Line, channel: str) -> float:
    """Where a channel acts on the strip. A tension acts in the bite, so it goes with the stand before it."""
    if (stand := stand_of(channel)) is not None:
        return min(stand + (0.5 if channel.startswith("isc") else 0), line.stand_count + 1)
    return line.stand_count + 1 if channel in (*EXIT_GAUGES, *line.gauges, "fdt_c") else 1


def is_loaded(force_kn: Floats) -> Flags:
    """A load cell with an offset does not return to zero, so the threshold follows the force seen so far."""
    loaded: Flags = force_kn > np.fmax(LOADED_KN, LOADED_SHARE * np.fmax.accumulate(force_kn))
    return loaded


def check_time_rises(coil_id: str, time_s: Floats) -> None:
    if not len(time_s) or not (np.diff(time_s) > 0).all():
        raise InputError(f"Coil {coil_id!r}: time_s must have samples and rise from each to the next. Sort it.")


def no_strip_error(coil: Coil) -> InputError:
    return InputError(f"Coil {coil.id!r}: shows no strip in the mill. Check that forces are in kN.")


@dataclass(frozen=True)
class AlignedRows:
    """A row for each sample at which there was strip at the last of some places."""

    values: Floats  # rows x channels
    arrival: _Samples  # the coil's sample that completes the row
    position_m: Floats
    in_tail: Flags  # at one of the places, the piece was rolled after the tail had left the stand before


@dataclass(frozen=True)
class _Passage:
    """The strip's passage through one place, with an entry per sample."""

    occupied: Flags
    position_m: Floats


class Tracking:
    """Which piece of one coil was at each place at each sample.

    It uses the stands' forces and speeds. Without a force, the head is timed by the line's distances; without a
    speed, it keeps the delay that the head had. A stand that never takes load has no rows of its own.
    ``loads`` says when some stands had strip, in place of their forces.
    """

    def __init__(self, line: Line, coil: Coil, loads: Mapping[int, Flags] | None = None) -> None:
        self._coil_id, self._loads = coil.id, loads or {}
        self._columns = {name: column for column, name in enumerate(coil.signals.columns.tolist())}
        self._values: Floats = np.ascontiguousarray(coil.signals.to_numpy(dtype=np.float64).T)  # channels x samples
        self.time_s = self.recorded("time_s")
        check_time_rises(coil.id, self.time_s)
        steps_s = np.diff(self.time_s, prepend=self.time_s[:1])

        loaded = self._loaded(1) if line.stand_count else None
        occupied = np.ones(len(steps_s), dtype=bool) if loaded is None else loaded
        if loaded is not None and "f1_tension_mpa" in self._columns:
            # Strip that pulls on the second stand has not left the first, whatever a failed load cell says.
            occupied = loaded | (np.logical_or.accumulate(loaded) & (self.recorded("f1_tension_mpa") > PULLING_MPA))
        travel_m = self._travel_m(1, occupied, steps_s)
        behind = _Passage(occupied, travel_m - travel_m[occupied.argmax()])
        self._passages = {1: behind}
        distance_m = 0.0
        for place in range(2, line.stand_count + 2):
            span_m = line.stand_spacing_m if place <= line.stand_count else line.exit_gauge_m
            distance_m += (span_m or 0.0) if f"f{place - 1}_speed_mps" in self._columns else 0.0
            passage = self._passages[place] = _carried(behind, travel_m, distance_m, self._loaded(place))
            if place <= line.stand_count and passage.occupied.any():
                behind, travel_m, distance_m = passage, self._travel_m(place, passage.occupied, steps_s), 0.0

    def recorded(self, channel: str) -> Floats:
        """A channel as it was recorded, by sample."""
        values: Floats = self._values[self._column(channel)]
        return values

    def all_recorded(self, channels: Iterable[str]) -> Floats:
        """Channels x samples."""
        return self._values.take([self._column(channel) for channel in channels], axis=0)

    def rows(self, places: Mapping[str, float]) -> AlignedRows:
        """These channels, each read when the row's piece was at the place given for it."""
        last = math.ceil(max(places.values()))
        arrival = np.flatnonzero(self._passages[last].occupied)
        position_m = self._passages[last].position_m[arrival]
        samples = {
            place: arrival if place == last else np.minimum(self.samples_at(place, position_m), arrival)
            for place in set(places.values())
        }
        values = np.empty((len(places), len(arrival)))
        in_tail = np.zeros(len(arrival), dtype=bool)
        for place, when in samples.items():
            here = {column: channel for column, channel in enumerate(places) if places[channel] == place}
            values[list(here)] = self.all_recorded(here.values()).take(when, axis=1)
            if place >= 2:
                behind = self._passages[int(place) - 1].occupied
                in_tail |= (np.logical_or.accumulate(behind) & ~behind)[when]
        return AlignedRows(values.T, arrival, position_m, in_tail)

    def samples_at(self, place: float, position_m: Floats) -> _Samples:
        """The nearest sample to the moment when each of these pieces was at a place."""
        moments = []
        for passage in (self._passages[each] for each in {math.floor(place), math.ceil(place)}):
            samples = np.flatnonzero(passage.occupied) if passage.occupied.any() else np.arange(len(self.time_s))
            moments.append(np.interp(position_m, passage.position_m[samples], samples))
        return np.rint((moments[0] + moments[-1]) / 2).astype(np.intp)

    def _column(self, channel: str) -> int:
        if channel not in self._columns:
            raise InputError(f"Coil {self._coil_id!r}: has no channel {channel!r}. Record it, or leave it out.")
        return self._columns[channel]

    def _loaded(self, stand: int) -> Flags | None:
        force = f"f{stand}_force_kn"
        if stand in self._loads:
            return self._loads[stand]
        return is_loaded(self.recorded(force)) if force in self._columns else None

    def _travel_m(self, stand: int, occupied: Flags, steps_s: Floats) -> Floats:
        """Strip rolled by a stand so far. Once it is empty, the strip ahead keeps its last speed."""
        channel = f"f{stand}_speed_mps"
        if channel not in self._columns:
            return self.time_s
        speed_mps = self.recorded(channel)
        latest = np.maximum.accumulate(np.where(occupied & np.isfinite(speed_mps), np.arange(len(occupied)), 0))
        return np.cumsum(np.fmax(speed_mps[latest], SLOWEST_MPS) * steps_s)


def _carried(behind: _Passage, travel_m: Floats, distance_m: float, loaded: Flags | None) -> _Passage:
    """The passage through the next place, which lies `distance_m` on unless its own bite says otherwise."""
    head = int(behind.occupied.argmax())
    if loaded is not None and (bite := int(loaded.argmax())) > head:
        distance_m = travel_m[bite] - travel_m[head]
    left_at_m = travel_m - distance_m
    if loaded is None:
        # Half a sample of doubt at either end must not let in the reading of an empty place.
        occupied = np.interp(left_at_m, travel_m, behind.occupied, left=0) == 1
    else:
        # The tail cannot leave a stand before it leaves the one behind, whatever a failed load cell says.
        occupied = loaded | (np.logical_or.accumulate(loaded) & behind.occupied)
    return _Passage(occupied, np.interp(left_at_m, travel_m, behind.position_m))


def align(line: Line, coil: Coil, channels: Iterable[str] | None = None) -> pd.DataFrame:
    """A row per piece of strip: `arrival_s`, `position_m`, and those of the channels that the coil has.

    There is a row for each sample at the last place that the channels name, and `arrival_s` is that sample's time.
    """
    wanted = line.channels if channels is None else list(channels)
    places = {channel: place_of(line, channel) for channel in wanted if channel in coil.signals}
    if not places:
        raise InputError(f"Coil {coil.id!r}: has none of the channels {', '.join(wanted)}.")
    tracking = Tracking(line, coil)
    rows = tracking.rows(places)
    table = np.column_stack([tracking.time_s[rows.arrival], rows.position_m, rows.values])
    return pd.DataFrame(table, columns=["arrival_s", "position_m", *places])
