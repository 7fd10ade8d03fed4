"""Channels that have stopped moving, as a dead sensor's or a frozen record's does."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from millbench.methods.residual.readings import Readings, only, values_of
from millbench.methods.residual.relations.actuators import FOLLOWING
from millbench.methods.residual.relations.relation import Link
from millbench.methods.residual.watched import Watched
from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.line import Line
from millbench.records.views.alignment import place_of

_SET_BY_THE_MILL = ("_command_", "_shift_", "_flow_")  # these may rest for a whole coil, and nothing is wrong
_MOVING_ONCE_THREADED = ("_m3h", "_tension_mpa", "_looper_deg", "_speed_command_mps")
_KNOWN_DEAD_SHARE = 0.05
_USUAL_SHARE = 0.98  # a sensor may have died in the course of one of the healthy coils
_MARGIN, _LEAST_S = 3, 1.0


def without_dead(line: Line, *groups: Sequence[Coil]) -> tuple[Line, list[Sequence[Coil]]]:
    """A sensor that many healthy coils show dead leaves the line. If few do, they are not healthy, and leave."""
    dead = [[_never_moving(line, coil) for coil in coils] for coils in groups]
    counts = Counter(name for group in dead for names in group for name in names)
    known = {name for name, count in counts.items() if count > _KNOWN_DEAD_SHARE * sum(map(len, groups))}
    stages = tuple(
        stage.model_copy(update={"channels": tuple(name for name in stage.channels if name not in known)})
        for stage in line.stages
    )
    sound = [
        [coil for coil, names in zip(coils, group, strict=True) if names <= known] or coils
        for coils, group in zip(groups, dead, strict=True)
    ]
    return line.model_copy(update={"stages": stages}), sound


def _never_moving(line: Line, coil: Coil) -> set[str]:
    names, values = values_of(coil, line)
    still = np.flatnonzero(np.fmax.reduce(values) == np.fmin.reduce(values))
    return {names[column] for column in still if not _is_set(names[column])}


def _is_set(channel: str) -> bool:
    return any(part in channel for part in _SET_BY_THE_MILL)


def _actuator(channel: str) -> str:
    return channel.replace("_command_m3h", "_flow_m3h").replace("_command", "")


def _stops(line: Line, channel: str) -> tuple[float, float]:
    """Where an actuator or its command rests because it can go no further."""
    unknown = (0.0 if channel.endswith("_m3h") else np.nan, np.nan)
    return line.limits.get(_actuator(channel), unknown) if _is_set(channel) else unknown


def _window(line: Line, channel: str) -> int:
    """The column of the stands' `loaded`, followed by their `steady`, in which the channel should move."""
    place = 1 if "_shift_" in channel else place_of(line, channel)
    later = place > line.stand_count or channel.endswith(_MOVING_ONCE_THREADED)
    return min(int(place), line.stand_count) - 1 + later * line.stand_count


@dataclass(frozen=True)
class Stall:
    channel: str
    column: int  # among the watched channels
    began: int  # samples into the block
    known: int  # from when it is too long to be chance


class Repeats:
    """How often in a row each channel has read the same, while it has strip and is free to move."""

    def __init__(self, line: Line, channels: Sequence[str]) -> None:
        self.channels = channels
        self._windows = [_window(line, name) for name in self.channels]
        self._stops = np.array([_stops(line, name) for name in self.channels]).reshape(-1, 2)

    def of(self, readings: Readings) -> Floats:
        values = readings.channels(self.channels)
        free = (values != self._stops[:, 0]) & (values != self._stops[:, 1])
        has_strip = np.column_stack([readings.loaded, readings.steady])[:, self._windows]
        return readings.memory.repeats(only(has_strip & free, values))


class Stalls:
    """`longest` is healthy coils x channels, of their repeats."""

    def __init__(self, line: Line, repeats: Repeats, longest: Floats, relations: Sequence[Watched]) -> None:
        self._repeats = repeats
        usual = np.quantile(longest, _USUAL_SHARE, axis=0, method="higher")
        self._limits = np.maximum(_MARGIN * (usual + 1), _LEAST_S / line.sample_period_s)
        self.watched = [Watched(f"{name} keeps moving", (name,), link=Link.STALL) for name in repeats.channels]
        self._followers = {
            name: [
                row
                for row, each in enumerate(relations)
                if _actuator(name) in each.suspects[:1] and each.name in FOLLOWING
            ]
            for name in filter(_is_set, repeats.channels)
        }

    def of(self, readings: Readings, held: Floats) -> tuple[Floats, list[Stall]]:
        """Samples x watched channels, a stall's length over its limit once it is beyond that; and the stalls so far.

        `held` is the most that each relation has reached.
        """
        ratios = self._repeats.of(readings) / self._limits
        ratios[ratios <= 1] = 0.0
        overdue, found = readings.memory.highest(ratios) > 0, []
        for column in np.flatnonzero(overdue[-1]):
            (channel,) = self.watched[column].suspects
            stalled = overdue[:, column]
            if channel in self._followers:  # it is free to rest for as long as command and actuator agree
                stalled &= (held[:, self._followers[channel]] > 1).any(axis=1)
                ratios[~stalled, column] = 0.0
            if stalled[-1]:
                values = readings.channels([channel])[: np.argmax(ratios[:, column] > 0) + 1, 0]
                began = np.flatnonzero(np.abs(values - values[-1]) > 0).max(initial=-1) + 1
                found.append(Stall(channel, int(column), int(began), int(stalled.argmax())))
        return ratios, found
