"""A block of one coil's samples, laid out as the relations read them."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from millbench.methods.residual.memory import Memory
from millbench.methods.residual.strip import Strip
from millbench.records.arrays import Flags, Floats
from millbench.records.channels import ENTRY_CHANNELS
from millbench.records.coil import Coil
from millbench.records.errors import InputError
from millbench.records.gaps import SKEW_S
from millbench.records.line import Line
from millbench.records.views.alignment import PYROMETERS
from millbench.records.views.temperature import number_fact

LOOPER_SETTLED_S = 2.5
_MOST_SCANS_PER_ROW = 10
_LATE_S = 3.0


class Readings:
    """Every array is samples x stands, or samples x 1. What a plant does not record is NaN.

    In a name, ``{}`` stands for each stand's number. Arrays are shared by all who ask, so are not to be changed.
    """

    def __init__(self, line: Line, coil: Coil, channels: Sequence[str]) -> None:
        self.line, self.memory = line, Memory(line.sample_period_s)
        self.coil, self.columns = coil, {name: column for column, name in enumerate(channels)}
        self.skew_samples = math.ceil(SKEW_S / line.sample_period_s)
        self._pyrometers = [self.columns.get(name, -1) for name in PYROMETERS]
        self._facts: dict[str, Floats] = {}
        self.monitored = np.arange(line.stand_count) >= line.stand_count - 1  # by the monitor AGC; the laws know better

    @classmethod
    def of(cls, line: Line, coil: Coil) -> "Readings":
        """Of a whole coil, with a row of NaN for each scan that the recorder skipped."""
        names, recorded = values_of(coil, line)
        readings = cls(line, coil, names)
        scans = scans_of(coil, line)
        values = np.full((scans.max(initial=-1) + 1, len(names)), np.nan)
        values[scans] = recorded
        readings.advance(values)
        return readings

    def advance(self, values: Floats) -> None:
        """Takes the next samples x channels."""
        self._values = np.column_stack([np.where(np.isfinite(values), values, np.nan), np.full(len(values), np.nan)])
        self._channels: dict[str, Floats] = {}
        self._rolling: dict[str, Floats] = {}
        self.memory.next_block()
        # A pyrometer may lose the tail a moment before its stand does.
        readings_c = self._values[:, self._pyrometers]
        just_dark = (readings_c == 0) & (self.memory.repeats(readings_c) < self.skew_samples)
        self._values[:, self._pyrometers] = only(~just_dark, readings_c)
        force, speed, tension = (self.channel(f"f{{}}_{name}") for name in ("force_kn", "speed_mps", "tension_mpa"))
        self.strip = Strip(self.line, self.memory, force, speed, tension, self.fact("f{}_setup_speed_mps"))
        loaded_s = self.strip.loaded_s
        self.loaded = np.isfinite(loaded_s)
        self.threaded = self.loaded & (after(loaded_s, np.nan) > LOOPER_SETTLED_S)  # the span behind each stand
        self.steady = (loaded_s > LOOPER_SETTLED_S) & before(self.threaded, True)
        self.steady[:, :-1] &= self.threaded[:, :-1]
        # A stand feels the tail leave the one before, whose station may show that late. So go by the one before that.
        self.steady[:, 2:] &= self.loaded[:, :-2]
        self.steady[:, 1:2] &= ~just_dark[:, : len(ENTRY_CHANNELS)].any(axis=1, keepdims=True)

    def names(self, name: str) -> tuple[str, ...]:
        return _names(name, self.line.stand_count)

    def channel(self, name: str) -> Floats:
        if name not in self._channels:
            self._channels[name] = self.channels(self.names(name))
        return self._channels[name]

    def channels(self, names: Sequence[str]) -> Floats:
        return self._values.take([self.columns.get(each, -1) for each in names], axis=1)

    def rolling(self, quantity: str) -> Floats:
        """A stand's channel, such as ``force_kn``, while the stand has strip."""
        if quantity not in self._rolling:
            self._rolling[quantity] = only(self.loaded, self.channel(f"f{{}}_{quantity}"))
        return self._rolling[quantity]

    def limits(self, name: str) -> Floats:
        """The least and the most, for each stand."""
        return np.array([self.line.limits.get(each, (-np.inf, np.inf)) for each in self.names(name)]).T

    def fact(self, name: str) -> Floats:
        if name not in self._facts:
            self._facts[name] = np.array([[number_fact(self.coil, each) for each in self.names(name)]])
        return self._facts[name]


@cache
def _names(name: str, stand_count: int) -> tuple[str, ...]:
    return tuple(name.format(stand + 1) for stand in range(stand_count)) if "{}" in name else (name,)


def values_of(coil: Coil, line: Line) -> tuple[list[str], Floats]:
    """Those of the line's channels that the coil has, and its rows x these."""
    places = {name: place for place, name in enumerate(coil.signals.columns.tolist())}
    names = [name for name in line.channels if name in places]
    values = coil.signals.to_numpy()[:, [places[name] for name in names]].astype(float, copy=False)
    values[np.isinf(values)] = np.nan
    return names, values


def scans_of(coil: Coil, line: Line) -> NDArray[np.intp]:
    """Which of the line's scans each row is, counted from the first bite.

    A recording that starts later has skipped some, of which a few are enough to show it.
    """
    time_s = coil.signals["time_s"].to_numpy(float)
    steps = np.fmax(np.rint(np.diff(time_s, prepend=time_s[:1]) / line.sample_period_s), 1)
    if steps.sum() > _MOST_SCANS_PER_ROW * len(steps):
        raise InputError(
            f"Coil {coil.id!r}: time_s skips most of its samples, one every {line.sample_period_s:g} s. "
            "Check it for a wrong stamp, or export the coil again."
        )
    steps[:1] = time_s[:1].clip(0, _LATE_S) // line.sample_period_s
    scans: NDArray[np.intp] = np.cumsum(steps.astype(np.intp))
    return scans


def only(where: Flags, values: Floats | Flags) -> Floats:
    return np.where(where, values, np.nan)


def before(values: np.ndarray, first: object = np.nan) -> np.ndarray:
    """Each stand gets the column of the stand before it."""
    shifted = np.empty_like(values)
    shifted[:, :1], shifted[:, 1:] = first, values[:, :-1]
    return shifted


def after(values: np.ndarray, last: object = np.nan) -> np.ndarray:
    shifted = np.empty_like(values)
    shifted[:, -1:], shifted[:, :-1] = last, values[:, 1:]
    return shifted


def log(values: Floats) -> Floats:
    """A reading of zero is far too low, not unknown."""
    logs: Floats = np.log(np.maximum(values, 1e-3))
    return logs
