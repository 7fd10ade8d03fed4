"""How each channel runs along a healthy coil of a product, and how far a coil departs from that."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from warnings import catch_warnings

import numpy as np
import pandas as pd

from millbench.benchmarks.diagnosis.strip import Strip
from millbench.records.arrays import Floats
from millbench.records.channels import generic
from millbench.records.coil import Coil
from millbench.records.line import Line
from millbench.records.views.temperature import number_fact

PIECES = 100
LIMIT_SD = 6.0  # a coil has thousands of pieces of channels, and their spread is known from few coils
LEAST_COILS, MOST_COILS = 6, 30  # of a product
_LEAST_SPREAD = 0.002  # of a channel's level or its actuator's range, as a spray may be shut on every reference
_LASTING_SHARE = 0.25  # of the length: a longer departure is told by its mean, and a shorter by its peak
_NEAR = 0.5  # of the limit: enough to tell the readings of a channel whose relation broke
_LESS_COMMAND = " less its command"


@dataclass(frozen=True)
class Departure:
    channel: str
    command: str | None  # the channel that it fails to follow; None if it departs from the usual
    times_limit: float
    start: float
    end: float
    value: float
    expected: float
    is_peak: bool

    @property
    def against(self) -> str:
        return "usual" if not self.command else "its set-up" if "_shift_" in self.channel else "its command"


class _Curves(NamedTuple):
    """Pieces x channels."""

    names: list[str]
    mean: Floats
    spread: Floats
    own_spread: Floats  # once each coil's level is taken off: coils differ more than a coil does along itself


class Usual:
    """It learns a product when it is first asked about one."""

    def __init__(self, line: Line, healthy: Sequence[Coil]) -> None:
        self._line = line
        self._curves: dict[str, _Curves] = {}
        self._unlearned: dict[str, list[Coil]] = defaultdict(list)
        for coil in healthy:
            self._unlearned[_product(coil)].append(coil)

    def learn(self) -> None:
        for product in list(self._unlearned):
            self._of(product)

    def curve(self, strip: Strip, channel: str) -> pd.Series | None:
        """Stretched to this coil's length."""
        curves = self._like(strip)
        if not curves or channel not in curves.names:
            return None
        along = (np.arange(PIECES) + 0.5) / PIECES * strip.length
        return pd.Series(curves.mean[:, curves.names.index(channel)], along).iloc[1:-1]

    def departures(self, strip: Strip) -> dict[str, Departure]:
        """Of each channel that comes near its limit. Not following its command comes before being unusual."""
        if not (curves := self._like(strip)):
            return {}
        own, found = self._pieces(strip), {}
        errors = _table(own, curves.names) - curves.mean
        errors[[0, -1]] = np.nan  # these hold the bite and the tail-out
        # Only a swing away from the usual counts, or the sound half of a coil would be taken for the odd one.
        swings = np.minimum(np.abs(errors - pd.DataFrame(errors).median().to_numpy()), np.abs(errors))
        sizes = np.nan_to_num(np.fmax(np.abs(errors) / curves.spread, swings / curves.own_spread)) / LIMIT_SD
        for column in np.flatnonzero(sizes.max(axis=0) > _NEAR):
            name, error = curves.names[column], errors[:, column]
            channel = name.removesuffix(_LESS_COMMAND)
            peak = int(np.where(sizes[:, column] > _NEAR, np.abs(error), 0).argmax())
            run = np.flatnonzero(error / error[peak] >= 0.5)
            if is_peak := len(run) < _LASTING_SHARE * PIECES:
                run = run[run - np.arange(len(run)) == peak - run.searchsorted(peak)]  # the pieces next to the peak
            told = np.array([peak]) if is_peak else run
            value, command = own[channel][told].mean(), command_of(channel) if name != channel else None
            start, end = np.array([run[0], run[-1] + 1]) / PIECES * strip.length
            expected, size = value - error[told].mean(), sizes[:, column].max()
            found[channel] = Departure(channel, command, size, start, end, value, expected, is_peak)
        return found

    def _like(self, strip: Strip) -> _Curves | None:
        """A part of a coil cannot be laid over whole ones."""
        return self._of(_product(strip.coil)) if strip.is_whole else None

    def _of(self, product: str) -> _Curves | None:
        if len(coils := self._unlearned.pop(product, [])[-MOST_COILS:]) >= LEAST_COILS:
            self._curves[product] = self._learn([self._pieces(Strip(self._line, coil)) for coil in coils])
        return self._curves.get(product)

    def _pieces(self, strip: Strip) -> dict[str, Floats]:
        own = strip.in_pieces(self._line.channels, PIECES)
        for name in [name for name in own if generic(name) == "fn_shift_mm"]:
            own[command_of(name)] = np.full(PIECES, number_fact(strip.coil, set_up_of(name)))
        return own | {
            name + _LESS_COMMAND: own[name] - own[command_of(name)] for name in own if command_of(name) in own
        }

    def _learn(self, coils: Sequence[Mapping[str, Floats]]) -> _Curves:
        names = list(dict.fromkeys(name for each in coils for name in each))
        channels = [name.removesuffix(_LESS_COMMAND) for name in names]
        ranges = [np.ptp(self._line.limits.get(_actuator(name), (0, 0))) for name in channels]
        values = np.array([_table(each, names) for each in coils])  # coils x pieces x channels
        with catch_warnings(action="ignore", category=RuntimeWarning):  # a piece that no coil has a reading of
            means = np.where(np.array(names) != channels, 0.0, np.nanmean(values, axis=0))
            levels = np.nanmedian(np.abs(means), axis=0)[list(map(names.index, channels))]
            errors, least = values - means, _LEAST_SPREAD * np.fmax(levels, ranges) + 1e-9
            swings = errors - np.nanmean(errors, axis=1, keepdims=True)
            spreads = (np.sqrt(np.nanmean(each**2, axis=0)) for each in (errors, swings))
            spread, own_spread = (np.maximum(each, np.fmax(np.nanmedian(each, axis=0), least)) for each in spreads)
        return _Curves(names, means, spread, own_spread)


def _table(pieces: Mapping[str, Floats], names: Sequence[str]) -> Floats:
    return np.array([pieces.get(name, np.full(PIECES, np.nan)) for name in names]).reshape(len(names), PIECES).T


def command_of(channel: str) -> str:
    """The name that its command has, if it has one."""
    quantity, _, unit = channel.replace("_flow_", "_").rpartition("_")
    return f"{quantity}_command_{unit}"


def set_up_of(channel: str) -> str:
    """The name of the coil's fact that has its set-up value, if there is one."""
    return channel.replace("_", "_setup_", 1)


def _product(coil: Coil) -> str:
    return str(coil.facts.get("product"))


def _actuator(channel: str) -> str:
    return channel.replace("_command_m3h", "_flow_m3h").replace("_command", "")
