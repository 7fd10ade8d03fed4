"""How each channel runs along a healthy coil of a product, and how far a coil departs from that."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple
from warnings import catch_warnings

import numpy as np
import pandas as pd

from millbench.benchmarks.diagnosis.strip import Strip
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

    mean: pd.DataFrame
    spread: pd.DataFrame
    own_spread: pd.DataFrame  # once each coil's level is taken off: coils differ more than a coil does along itself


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
        curves, along = self._of(_product(strip.coil)), (np.arange(PIECES) + 0.5) / PIECES * strip.length
        return (
            curves.mean[channel].set_axis(along).iloc[1:-1]
            if curves and strip.is_whole and channel in curves.mean
            else None
        )

    def departures(self, strip: Strip) -> dict[str, Departure]:
        """Of each channel that comes near its limit. Not following its command comes before being unusual."""
        if not (curves := strip.is_whole and self._of(_product(strip.coil))):  # a part cannot be laid over whole coils
            return {}
        own, middle, found = self._pieces(strip), curves.mean, {}
        errors = (own - middle).iloc[1:-1]  # the first and the last piece hold the bite and the tail-out
        swings = errors - errors.median()
        # Only a swing away from the usual counts, or the sound half of a coil would be taken for the odd one.
        sizes = np.fmax(errors.abs() / curves.spread, swings.abs().clip(upper=errors.abs()) / curves.own_spread)
        sizes = sizes / LIMIT_SD
        for name in own.columns.intersection(sizes.columns[sizes.max() > _NEAR], sort=False):
            channel, error = name.removesuffix(_LESS_COMMAND), errors[name].where(sizes[name] > _NEAR)
            peak = error.abs().idxmax()
            run = errors.index[errors[name] / error[peak] >= 0.5]
            if is_peak := len(run) < _LASTING_SHARE * PIECES:
                run = run[run - np.arange(len(run)) == peak - run.get_loc(peak)]  # the pieces next to the peak
            told = [peak] if is_peak else run
            command = command_of(channel) if name != channel else None
            value, expected = own.loc[told, channel].mean(), (own[command] if command else middle[name])[told].mean()
            start, end = np.array([run[0], run[-1] + 1]) / PIECES * strip.length
            found[channel] = Departure(channel, command, sizes[name].max(), start, end, value, expected, is_peak)
        return found

    def _of(self, product: str) -> _Curves | None:
        if len(coils := self._unlearned.pop(product, [])[-MOST_COILS:]) >= LEAST_COILS:
            self._curves[product] = self._learn([self._pieces(Strip(self._line, coil)) for coil in coils])
        return self._curves.get(product)

    def _pieces(self, strip: Strip) -> pd.DataFrame:
        own = strip.in_pieces(self._line.channels, PIECES)
        for name in [name for name in own if generic(name) == "fn_shift_mm"]:
            own[command_of(name)] = np.full(PIECES, number_fact(strip.coil, set_up_of(name)))
        own |= {name + _LESS_COMMAND: own[name] - own[command_of(name)] for name in own if command_of(name) in own}
        return pd.DataFrame(np.reshape(list(own.values()), (len(own), PIECES)).T, columns=list(own))

    def _learn(self, coils: Sequence[pd.DataFrame]) -> _Curves:
        names = coils[0].columns
        channels = [name.removesuffix(_LESS_COMMAND) for name in names]
        ranges = [np.ptp(self._line.limits.get(_actuator(name), (0, 0))) for name in channels]
        values = np.array([each.reindex(columns=names).to_numpy() for each in coils])  # coils x pieces x channels
        with catch_warnings(action="ignore", category=RuntimeWarning):  # a piece that no coil has a reading of
            means = np.where(names.str.endswith(_LESS_COMMAND), 0.0, np.nanmean(values, axis=0))
            levels = np.nanmedian(np.abs(means), axis=0)[names.get_indexer(channels)]
            errors, least = values - means, _LEAST_SPREAD * np.fmax(levels, ranges) + 1e-9
            swings = errors - np.nanmean(errors, axis=1, keepdims=True)
            spreads = (np.sqrt(np.nanmean(each**2, axis=0)) for each in (errors, swings))
            floored = [np.maximum(each, np.fmax(np.nanmedian(each, axis=0), least)) for each in spreads]
        return _Curves(*(pd.DataFrame(each, columns=names) for each in (means, *floored)))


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
