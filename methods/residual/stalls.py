"""Channels that have stopped moving, as a dead sensor's or a frozen record's does."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from millbench.methods.residual.readings import values_of
from millbench.methods.residual.signals import Signal, only
from millbench.records.arrays import Floats
from millbench.records.coil import Coil
from millbench.records.line import Line
from millbench.records.views.alignment import place_of

_SET_BY_THE_MILL = ("_command_", "_flow_")  # these may rest for a whole coil, and nothing is wrong
_RESTING = ("_shift_", "_trim_")
_MOVING_ONCE_THREADED = ("_m3h", "_tension_mpa", "_looper_deg", "_speed_command_mps")
_KNOWN_DEAD_SHARE = 0.05
_USUAL_SHARE = 0.95  # a sensor may have died in the course of some of the healthy coils
_MARGIN, _LEAST_S, _LEAST_FOR_HEAT_S = 3, 1.0, 3.0  # an export may round a slow temperature to whole degrees
_VALVE_SHARE = 0.15  # by which a flow may trail its command
_DISAGREEING = 4.0  # times the usual step of the difference between a command and its actuator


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
    values, names = values_of(coil, line), line.channels
    still = np.flatnonzero(np.fmax.reduce(values) == np.fmin.reduce(values))
    return {names[column] for column in still if not _has(names[column], (*_SET_BY_THE_MILL, *_RESTING))}


def _has(channel: str, parts: Sequence[str]) -> bool:
    return any(part in channel for part in parts)


class Stalls:
    """`lengths` is how often in a row each channel has read the same while it should move, over its limit.

    `steady` has the stands and then the exit. Until the limits are set, no channel counts as dead.
    """

    def __init__(self, line: Line, recorded: Mapping[str, Signal], loaded: Signal, steady: Signal) -> None:
        self.channels = [name for name in line.channels if not _has(name, _RESTING)]
        least_s = [_LEAST_FOR_HEAT_S if name.endswith("_c") else _LEAST_S for name in self.channels]
        self._least = np.divide(least_s, line.sample_period_s)
        self.repeats, is_wrong = loaded[:0], loaded[:0]
        for name in self.channels:
            value, place = recorded[name], place_of(line, name)
            later = place > line.stand_count or name.endswith(_MOVING_ONCE_THREADED)
            has_strip = (steady if later else loaded)[int(place) - 1]
            for stop in _stops(line, name):
                has_strip = has_strip & ~(value == stop)
            repeats = only(has_strip, value).repeats()
            self.repeats = self.repeats.joined(repeats)
            is_wrong = is_wrong.joined(_disagrees(name, recorded, repeats) if _has(name, _SET_BY_THE_MILL) else 1.0)
        self.limits = Signal.given(loaded.trace, len(self.channels), np.inf)
        self.repeats = self.repeats.held() * is_wrong
        self.lengths = self.repeats / self.limits

    def limits_from(self, longest: Floats) -> Floats:
        """`longest` is healthy coils x channels, of their repeats."""
        usual = np.quantile(np.nan_to_num(longest), _USUAL_SHARE, axis=0, method="higher")
        limits: Floats = np.maximum(_MARGIN * (usual + 1), self._least)
        return limits


def _actuator(channel: str) -> str:
    return channel.replace("_command_m3h", "_flow_m3h").replace("_command", "")


def _stops(line: Line, channel: str) -> Sequence[float]:
    """Where an actuator or its command rests because it can go no further."""
    unknown = [0.0] if channel.endswith("_m3h") else []
    return line.limits.get(_actuator(channel), unknown) if _has(channel, _SET_BY_THE_MILL) else []


def _disagrees(channel: str, recorded: Mapping[str, Signal], repeats: Signal) -> Signal | float:
    """A command or a flow may rest while the two agree. Once they have not, that holds until it moves again."""
    actuator, command = _actuator(channel), channel.replace("_flow_", "_command_")
    if actuator not in recorded or command not in recorded:
        return 0.0
    difference = recorded[actuator] - recorded[command]
    slack = _VALVE_SHARE * recorded[command] if channel.endswith("_m3h") else 0.0
    apart = abs(difference.smoothed(0.5)) > slack + _DISAGREEING * abs(difference.change()).smoothed(3.0)
    return only((repeats == 0) | (apart & (abs(difference.change()) > 0)), repeats > 0).held()
